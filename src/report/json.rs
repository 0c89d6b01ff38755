//! The object that `--json` prints.

use serde_json::{Value, json};

use crate::bench::{FailureGroup, Summary};
use crate::coverage::Share;

/// The verdict and totals. Commands add keys of their own.
pub(crate) fn summary(summary: &Summary) -> Value {
    json!({
        "status": if summary.is_pass() { "pass" } else { "fail" },
        "passed": summary.passed,
        "failed": summary.failures.len(),
        "protocol_only": summary.protocol_only > 0 && summary.protocol_only == summary.passed,
        "cycles": summary.cycles,
        "checks": summary.checks,
        "counts": summary.counts,
        "digest": format!("{:016x}", summary.digest),
        "coverage": coverage(summary),
        "waivers": summary.waivers.values().collect::<Vec<_>>(),
        "failures": summary.failures,
        "groups": summary.groups().iter().map(group).collect::<Vec<_>>(),
        "expected": summary.expected,
        "now_passing": summary.now_passing,
        "lost": summary.lost,
        "shortfalls": summary.shortfalls,
        "notes": summary.notes,
    })
}

fn group(group: &FailureGroup) -> Value {
    json!({ "cause": group.cause, "runs": group.runs.len(), "dir": group.runs[0].dir })
}

fn coverage(summary: &Summary) -> Value {
    let Summary { coverage, code_coverage, .. } = summary;
    let mut object = json!({
        "functional": coverage.percent(),
        "bins": coverage.bins(),
        "holes": coverage.holes().map(|hole| hole.to_string()).collect::<Vec<_>>(),
        "excluded": coverage.excluded,
    });
    if !code_coverage.is_empty() {
        object["code"] = code_coverage.values().copied().sum::<Share>().percent().into();
        object["code_points"] = json!(code_coverage);
    }
    for (kind, share) in code_coverage {
        object[kind] = share.percent().into();
    }
    object
}
