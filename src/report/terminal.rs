//! Results as plain lines.

use std::path::Path;
use std::time::Duration;

use indexmap::IndexMap;
use indicatif::HumanCount;

use super::{command_for, share};
use crate::base::Failure;
use crate::bench::{FailedRun, FailureGroup, RunRecord, Summary};
use crate::coverage::{CodeCoverage, CodePoint};
use crate::regress::BenchResults;

/// How much of what the design printed goes with a run.
const OUTPUT_LINES: usize = 20;
/// How many runs of a group are named.
const SEEDS: usize = 10;

/// One run: its verdict, its notes and files, and if it failed, why and how to replay it.
pub(crate) fn run(record: &RunRecord, dir: &Path) -> String {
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
pub(crate) fn failure(failure: &Failure, dir: &Path) -> Vec<String> {
    let Failure { rule, message, time, cycle, .. } = failure;
    let mut lines = vec![format!("{rule} at {time}, cycle {cycle}")];
    lines.extend(message.lines().map(|line| format!("  {line}")));
    lines.push(format!("replay: {}", command_for("replay", dir)));
    lines
}

/// Each group of failures, with the run that is best to debug.
pub(crate) fn groups(summary: &Summary) -> Vec<String> {
    let describe = |FailureGroup { cause, runs }: FailureGroup| {
        let mut seeds: Vec<String> = runs.iter().take(SEEDS).map(|r| r.seed.to_string()).collect();
        seeds.extend((runs.len() > SEEDS).then(|| "...".to_owned()));
        let FailedRun { bench, test, seed, dir, failure: first, .. } = runs[0];
        let mut lines = vec![match runs.len() {
            1 => format!("FAIL  {cause}: 1 run"),
            count => format!("FAIL  {cause}: {count} runs, with seeds {}", seeds.join(", ")),
        }];
        lines.push(format!("{bench} {test}, seed {seed}:"));
        lines.extend(failure(first, dir));
        lines.join("\n      ")
    };
    summary.groups().into_iter().map(describe).collect()
}

/// The code that no passing run reached, as `[exclude_code]` takes it. The bits of a signal, and
/// the copies of a point for other parameters, share a line.
pub(crate) fn code_holes(benches: &[BenchResults]) -> Vec<String> {
    let mut lines = Vec::new();
    for BenchResults { label, code, .. } in benches {
        let mut holes: IndexMap<String, Vec<&str>> = IndexMap::new();
        let points = code.iter().flat_map(CodeCoverage::points);
        for (file, point) in points.filter(|(_, point)| point.is_hole()) {
            let CodePoint { line, kind, name, .. } = point;
            let (name, bit) = name.split_at(name.find(['[', ':']).unwrap_or(name.len()));
            let bench = if benches.len() > 1 { format!("{label}/") } else { String::new() };
            let file = file.path.file_name().unwrap_or_default().display();
            let bits = holes.entry(format!("{bench}{file}:{line} {kind} {name}")).or_default();
            bits.extend(Some(bit).filter(|bit| !bit.is_empty()));
        }
        lines.extend(holes.into_iter().map(|(place, bits)| match bits[..] {
            [] | [_] => place + &bits.concat(),
            [first, .., last] => format!("{place} ({} from {first} to {last})", bits.len()),
        }));
    }
    lines
}

/// The totals, the waivers and the verdict. `elapsed` is the time spent simulating, if known.
pub(crate) fn summary(summary: &Summary, elapsed: impl Into<Option<Duration>>) -> String {
    let counts = summary.counts.iter().map(|(name, &count)| (name.as_str(), count));
    let counts = counts.chain([("checks", summary.checks), ("cycles", summary.cycles)]);
    let totals: Vec<String> =
        counts.map(|(name, count)| format!("{} {name}", HumanCount(count))).collect();
    let mut lines = vec![totals.join(", ")];
    lines.extend(elapsed.into().map(|elapsed| speed(summary, elapsed)));
    let functional = share(&summary.coverage);
    lines.extend((functional.total > 0).then(|| format!("functional coverage {functional} bins")));
    let kinds = summary.code_coverage.iter().map(|(kind, share)| format!("{kind} {share}"));
    if kinds.len() > 0 {
        lines.push(format!("code coverage: {}", kinds.collect::<Vec<_>>().join(", ")));
    }
    lines.extend(summary.waivers.values().map(|waiver| {
        format!("waived {} (broken {} times): {}", waiver.rule, waiver.violations, waiver.reason)
    }));
    lines.extend(summary.expected_groups().iter().map(|FailureGroup { cause, runs }| {
        let reason = runs[0].expected.as_deref().unwrap_or_default();
        format!("expected {cause} ({} of the runs): {reason}", runs.len())
    }));
    let now_passing = summary.now_passing.iter();
    lines.extend(now_passing.map(|line| format!("now passes, though expected to fail: {line}")));
    lines.extend(summary.lost.iter().take(SEEDS).map(|run| format!("lost: {run}")));
    lines.extend(summary.notes.iter().map(|note| format!("note: {note}")));
    lines.extend(summary.shortfalls.iter().cloned());
    lines.push(verdict(summary));
    lines.join("\n")
}

fn speed(summary: &Summary, elapsed: Duration) -> String {
    let seconds = elapsed.as_secs_f64();
    let rate = |count: u64| HumanCount((count as f64 / seconds.max(1e-9)) as u64);
    let mut speed = format!("{seconds:.2} s: {} cycles per second", rate(summary.cycles));
    if let Some(&frames) = summary.counts.get("frames") {
        speed += &format!(", {} frames per second", rate(frames));
    }
    speed
}

fn verdict(summary: &Summary) -> String {
    let verdict = if summary.is_pass() { "PASS" } else { "FAIL" };
    let (passed, failed) = (summary.passed, summary.failures.len());
    let mut line = format!("{verdict}: {passed} passed, {failed} failed");
    let others = [(summary.expected.len(), "failed as expected"), (summary.lost.len(), "lost")];
    line.extend(others.iter().filter(|o| o.0 > 0).map(|(count, fate)| format!(", {count} {fate}")));
    match summary.protocol_only {
        0 => line,
        all if all == passed => line + "; protocol only, data is unchecked",
        some => format!("{line}; {some} checked the protocol only"),
    }
}
