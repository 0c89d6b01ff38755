//! Repeats a recorded run with waves and a transaction log.

use std::path::Path;
use std::time::Duration;

use super::Worker;
use crate::base::{Error, Result, Time};
use crate::bench::{Bench, Keep, RunRecord};

/// How many cycles before a failure its excerpt may reach: past the longest default watchdog.
pub(super) const EXCERPT_CYCLES: u64 = 20_000;

/// What a replay writes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ReplayOptions {
    /// How many cycles before the failure the waves start; `None` for the whole run.
    pub window: Option<u64>,
    /// The same for the transaction log.
    pub log: Option<u64>,
    /// Whether to write the run as a standalone SystemVerilog bench too.
    pub export: bool,
    /// How long the run may take by the wall clock.
    pub timeout: Option<Duration>,
}

/// A repeated run.
#[derive(Clone, Debug)]
pub(crate) struct Replay {
    /// How it went this time.
    pub record: RunRecord,
    /// What differs from the recorded run, one sentence each.
    pub changes: Vec<String>,
}

/// Repeats the run of `recorded` on `bench`, which was opened for waves, and writes its files into
/// `folder`. If nothing has changed, it must end exactly as it did before.
pub(crate) fn replay(
    bench: &Bench,
    recorded: &RunRecord,
    folder: &Path,
    options: ReplayOptions,
) -> Result<Replay> {
    let (changes, mut worker) = (changes_since(bench, recorded), Worker::new(bench));
    let mut end = recorded.outcome.time;
    if !changes.is_empty() && options.window.or(options.log).is_some() {
        // The waves belong around the new failure, or where the old one was if there is none.
        let trial = worker.run(&recorded.spec, &Keep::default(), options.timeout)?.outcome;
        end = trial.failure.map_or(end.min(trial.time), |failure| failure.time);
    }
    let [window, log] = [options.window, options.log]
        .map(|cycles| cycles.map_or(Time::NEVER, |cycles| period(bench) * cycles));
    let keep = Keep {
        folder: Some(folder.to_owned()),
        waves: Some(end - window..end + window + Time::ps(1)),
        log_from: Some(end - log),
        excerpt_from: changes.is_empty().then(|| end - period(bench) * EXCERPT_CYCLES),
        export: options.export,
    };
    let record = worker.run(&recorded.spec, &keep, options.timeout)?;
    if changes.is_empty() {
        check_repeated(recorded, &record)?;
    }
    Ok(Replay { record, changes })
}

/// Repeats a run only to write its [`Excerpt`](crate::bench::Excerpt), which needs no waves.
pub(crate) fn write_excerpt(
    bench: &Bench,
    recorded: &RunRecord,
    folder: &Path,
    timeout: Option<Duration>,
) -> Result<()> {
    if !changes_since(bench, recorded).is_empty() {
        return Err(Error::input("the RTL or the bench file has changed since the run"));
    }
    let from = recorded.outcome.time - period(bench) * EXCERPT_CYCLES;
    let scratch = tempfile::tempdir().map_err(|cause| Error::writing(folder, cause))?;
    let scratch = scratch.path();
    let keep = Keep { folder: Some(scratch.into()), excerpt_from: Some(from), ..Keep::default() };
    let record = Worker::new(bench).run(&recorded.spec, &keep, timeout)?;
    check_repeated(recorded, &record)?;
    match crate::bench::Excerpt::load(scratch, recorded)? {
        Some(excerpt) => excerpt.save(folder),
        None => Err(Error::input("the run crashed or took too long")),
    }
}

/// A cycle of the first clock.
pub(super) fn period(bench: &Bench) -> Time {
    bench.file.clock.values().next().cloned().unwrap_or_default().cycle_time()
}

pub(super) fn check_repeated(recorded: &RunRecord, again: &RunRecord) -> Result<()> {
    let ending = |run: &RunRecord| {
        let rule = run.outcome.failure.as_ref().map(|failure| failure.rule.clone());
        (run.outcome.digest, run.outcome.cycles, rule)
    };
    if recorded.has_verdict() && again.has_verdict() && ending(recorded) != ending(again) {
        return Err(Error::tool("the run did not repeat as it was recorded").help(
            "a file that the run reads, DPI code or Pinwright itself has changed, or the bench \
             uses randomness that does not come from the seed",
        ));
    }
    Ok(())
}

/// How a bench differs from the one that made `recorded`, one sentence each.
pub(super) fn changes_since(bench: &Bench, recorded: &RunRecord) -> Vec<String> {
    let changed = [
        (
            bench.library.rtl_hash() != recorded.rtl_hash,
            "the RTL has changed since the run; it gets the same stimulus",
        ),
        (
            bench.file_hash() != recorded.file_hash,
            "the bench file or its data has changed since the run; it runs with the same seed",
        ),
        (
            bench.target.plusargs != recorded.target.plusargs,
            "the plusargs differ from those of the run; it gets the same stimulus",
        ),
    ];
    changed.into_iter().filter(|change| change.0).map(|change| change.1.to_owned()).collect()
}
