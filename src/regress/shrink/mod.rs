//! Reduces a failed run to the few transactions that matter.

mod search;

use std::path::Path;
use std::time::{Duration, Instant};

use self::search::{Search, Trial, size};
use super::Worker;
use super::replay::{EXCERPT_CYCLES, changes_since, check_repeated, period};
use crate::base::{Error, Failure, Result};
use crate::bench::{Bench, DirectedTest, Excerpt, Keep, RunRecord, RunSpec};

/// The folder, in that of a failed run, where its shrunk run goes by default.
pub(crate) const SHRUNK_FOLDER: &str = "shrunk";
/// The name of the directed test in the folder of a shrunk run.
pub(crate) const DIRECTED_FILE: &str = "directed.json";

/// A candidate has hung if it takes this many times as long as the failed run, and this long.
const HUNG_FACTOR: u32 = 20;
const HUNG_AT_LEAST: Duration = Duration::from_secs(2);

/// How long shrinking may take by the wall clock.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ShrinkOptions {
    /// For the search. When it is used up, the smallest run so far is the result.
    pub budget: Duration,
    /// For each run.
    pub timeout: Option<Duration>,
}

/// What shrinking found.
#[derive(Clone, Debug)]
pub(crate) struct Shrunk {
    /// How many transactions the failed run had.
    pub before: u64,
    /// How many cycles it took.
    pub cycles_before: u64,
    /// How many transactions are left.
    pub after: u64,
    /// How many candidates were run.
    pub runs: u64,
    /// Whether the budget ended the search.
    pub out_of_time: bool,
    /// What differs from the recorded run, one sentence each.
    pub changes: Vec<String>,
    /// The smallest run that fails in the same way.
    pub record: RunRecord,
    /// Its transactions.
    pub excerpt: Excerpt,
}

/// Shrinks the run of `recorded`. Into `folder` go the smallest run's record, its transaction
/// log, a directed test and a standalone bench.
pub(crate) fn shrink(
    bench: &Bench,
    recorded: &RunRecord,
    folder: &Path,
    options: ShrinkOptions,
) -> Result<Shrunk> {
    let cause = shrinkable(recorded)?;
    let (changes, mut worker) = (changes_since(bench, recorded), Worker::new(bench));
    let start = Instant::now();
    let first = worker.run(bench.resolve(&recorded.spec)?, &Keep::default(), options.timeout)?;
    if changes.is_empty() {
        check_repeated(recorded, &first)?;
    }
    if !fails_alike(cause, &first) {
        let now = first.outcome.failure.map(|failure| format!("fails on {}", failure.rule));
        let now = now.as_deref().unwrap_or("passes");
        return Err(Error::input(format!("the run no longer fails on {}: it {now}", cause.rule))
            .help(changes.first().map_or("run it again", String::as_str)));
    }
    let hung = (start.elapsed() * HUNG_FACTOR).max(HUNG_AT_LEAST);
    let hung = options.timeout.map_or(hung, |timeout| timeout.min(hung));

    let (before, cycles_before, start) = (size(&first), first.outcome.cycles, Instant::now());
    let mut run = |spec: &RunSpec| {
        let Some(left) = options.budget.checked_sub(start.elapsed()) else {
            return Trial::OutOfTime;
        };
        match worker.run(spec, &Keep::default(), Some(hung.min(left))) {
            Ok(record) if fails_alike(cause, &record) => Trial::Failed(record.into()),
            Ok(record) if record.has_verdict() => Trial::Other(record.outcome.cycles),
            // A crash or a hang is slow, and a sequence may refuse to go on without a transaction.
            Ok(_) => Trial::Other(Search::COSTLY_CYCLES),
            Err(_) => Trial::Other(0),
        }
    };
    let mut search = Search::new(first, &mut run);
    search.minimise();
    let Search { best, runs, out_of_time, .. } = search;

    let from = best.outcome.time - period(bench) * EXCERPT_CYCLES * 10;
    let (log_from, excerpt_from) = (Some(from), Some(from));
    let keep =
        Keep { folder: Some(folder.into()), log_from, excerpt_from, export: true, waves: None };
    let record = worker.run(&best.spec, &keep, options.timeout)?;
    check_repeated(&best, &record)?;
    let excerpt = Excerpt::load(folder, &best)?;
    let excerpt =
        excerpt.ok_or_else(|| Error::tool("the shrunk run crashed or hung when repeated"))?;
    record.save(folder)?;
    DirectedTest::of(&record).save(&folder.join(DIRECTED_FILE))?;
    let after = size(&record);
    Ok(Shrunk { before, cycles_before, after, runs, out_of_time, changes, record, excerpt })
}

fn shrinkable(recorded: &RunRecord) -> Result<&Failure> {
    match &recorded.outcome.failure {
        None => Err(Error::input("this run passed, so there is nothing to shrink")),
        Some(failure) if failure.rule.ends_with("EMPTY") && recorded.outcome.checks == 0 => {
            Err(Error::input("this run failed because it checked nothing, as any part of it would"))
        }
        Some(failure) if !recorded.has_verdict() => Err(Error::input(format!(
            "this run ended in {}, and left no count of its transactions to shrink",
            failure.rule
        ))
        .help("look for the shortest `--cycles` with which the seed still fails")),
        Some(failure) => Ok(failure),
    }
}

/// Whether a run breaks the same rule. Assertions share a rule, and differ in their place.
fn fails_alike(cause: &Failure, run: &RunRecord) -> bool {
    let alike = |failure: &Failure| failure.rule == cause.rule && failure.place() == cause.place();
    run.outcome.failure.as_ref().is_some_and(alike)
}
