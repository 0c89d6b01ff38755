//! Results as plain lines.

use std::path::Path;
use std::time::Duration;

use indicatif::HumanCount;

use super::command_for;
use crate::base::Failure;
use crate::bench::{RunRecord, Summary};

/// How much of what the design printed goes with a run.
const OUTPUT_LINES: usize = 20;

/// One run: its verdict, its notes and files, and if it failed, why and how to replay it.
pub fn run(record: &RunRecord, dir: &Path) -> String {
    let RunRecord { name, spec, outcome, .. } = record;
    let verdict = if outcome.failure.is_some() { "FAIL" } else { "pass" };
    let (cycles, checks) = (HumanCount(outcome.cycles), HumanCount(outcome.checks));
    let mut lines = vec![format!(
        "{verdict}  {name} {}, seed {}: {cycles} cycles, {checks} checks",
        spec.test, spec.seed
    )];
    let output: Vec<&str> = outcome.output.lines().collect();
    let hidden = output.len().saturating_sub(OUTPUT_LINES);
    if hidden > 0 {
        lines.push(format!("| ({hidden} earlier lines are in {})", dir.join("run.json").display()));
    }
    lines.extend(output[hidden..].iter().map(|line| format!("| {line}")));
    lines.extend(outcome.findings.notes.iter().cloned());
    let files = outcome.findings.artifacts.iter();
    lines.extend(files.map(|file| format!("wrote {}", dir.join(file).display())));
    lines.extend(outcome.failure.iter().flat_map(|cause| failure(cause, dir)));
    lines.join("\n      ")
}

/// The rule, the time, expected against actual, and the command that replays a failed run.
pub fn failure(failure: &Failure, dir: &Path) -> Vec<String> {
    let Failure { rule, message, time, cycle, .. } = failure;
    let mut lines = vec![format!("{rule} at {time}, cycle {cycle}")];
    lines.extend(message.lines().map(|line| format!("  {line}")));
    lines.push(format!("replay: {}", command_for("replay", dir)));
    lines
}

/// The totals, the waivers and the verdict. `elapsed` is the time spent simulating.
pub fn summary(summary: &Summary, elapsed: Duration) -> String {
    let rate = |count: u64| HumanCount((count as f64 / elapsed.as_secs_f64().max(1e-9)) as u64);
    let counts = summary.counts.iter().map(|(name, &count)| (name.as_str(), count));
    let counts = counts.chain([("checks", summary.checks), ("cycles", summary.cycles)]);
    let totals: Vec<String> =
        counts.map(|(name, count)| format!("{} {name}", HumanCount(count))).collect();
    let mut speed =
        format!("{:.2} s: {} cycles per second", elapsed.as_secs_f64(), rate(summary.cycles));
    if let Some(&frames) = summary.counts.get("frames") {
        speed += &format!(", {} frames per second", rate(frames));
    }
    let mut lines = vec![totals.join(", "), speed];
    if summary.coverage.bins() > 0 {
        let (percent, bins) = (summary.coverage.percent(), summary.coverage.bins());
        // Rounding down keeps a hole from showing as 100%.
        lines.push(format!(
            "functional coverage {:.1}% of {bins} bins",
            (percent * 10.0).floor() / 10.0
        ));
    }
    lines.extend(summary.waivers.values().map(|waiver| {
        format!("waived {} (broken {} times): {}", waiver.rule, waiver.violations, waiver.reason)
    }));
    let (passed, failed) = (summary.passed, summary.failures.len());
    let scope = match summary.protocol_only {
        0 => String::new(),
        all if all == passed => "; protocol only, data is unchecked".to_owned(),
        some => format!("; {some} checked the protocol only"),
    };
    let verdict = if summary.is_pass() { "PASS" } else { "FAIL" };
    lines.push(format!("{verdict}: {passed} passed, {failed} failed{scope}"));
    lines.join("\n")
}
