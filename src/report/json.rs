//! The object that `--json` prints.

use serde_json::{Value, json};

use crate::bench::Summary;

/// The verdict and totals. Commands add keys of their own.
pub fn summary(summary: &Summary) -> Value {
    json!({
        "status": if summary.is_pass() { "pass" } else { "fail" },
        "passed": summary.passed,
        "failed": summary.failures.len(),
        "protocol_only": summary.protocol_only > 0 && summary.protocol_only == summary.passed,
        "cycles": summary.cycles,
        "checks": summary.checks,
        "counts": summary.counts,
        "digest": format!("{:016x}", summary.digest),
        "coverage": { "functional": summary.coverage.percent() },
        "waivers": summary.waivers.values().collect::<Vec<_>>(),
        "failures": summary.failures,
    })
}
