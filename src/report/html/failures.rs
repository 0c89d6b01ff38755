//! Each group of failures, with the end of the run that failed soonest.

use super::diagram::Diagram;
use crate::bench::{Excerpt, FailedRun, FailureGroup, RunRecord};
use crate::regress::SHRUNK_FOLDER;
use crate::report::{Rerun, command_for, story};
use crate::vip::LogEntry;

const MOST_RUNS: usize = 25;
const LOG_LINES: usize = 14;

pub(super) struct Group<'a> {
    pub cause: String,
    pub count: u64,
    pub first: &'a FailedRun,
    pub others: Vec<&'a FailedRun>,
    pub replay: String,
    pub shrink: String,
    /// The end of the first run, or why it cannot be shown.
    pub ending: Result<Ending, String>,
    /// What `shrink` made of the first run.
    pub shrunk: Option<(String, Ending)>,
}

pub(super) struct Ending {
    pub diagram: Option<Diagram>,
    /// The lines that are folded away, and those that show.
    pub earlier: Vec<LogEntry>,
    pub log: Vec<LogEntry>,
    pub output: String,
    pub cycle: u64,
    pub rule: String,
    pub message: String,
}

impl Ending {
    fn new(mut excerpt: Excerpt, record: RunRecord) -> Self {
        let log = excerpt.log.split_off(excerpt.log.len().saturating_sub(LOG_LINES));
        let failure = record.outcome.failure.unwrap_or_default();
        let output: Vec<&str> = record.outcome.output.lines().collect();
        Self {
            diagram: Diagram::new(&excerpt),
            earlier: excerpt.log,
            log,
            output: output[output.len().saturating_sub(LOG_LINES)..].join("\n"),
            cycle: failure.cycle,
            rule: failure.rule,
            message: failure.message.lines().next().unwrap_or_default().to_owned(),
        }
    }
}

impl<'a> Group<'a> {
    pub fn new(group: FailureGroup<'a>, rerun: Rerun) -> Self {
        let first = group.runs[0];
        let record = RunRecord::load(&first.dir).map_err(|error| error.message().to_owned());
        Self {
            cause: group.cause,
            count: group.runs.len() as u64,
            first,
            others: group.runs.into_iter().skip(1).take(MOST_RUNS).collect(),
            replay: command_for("replay", &first.dir),
            shrink: command_for("shrink", &first.dir),
            shrunk: record.as_ref().ok().and_then(|record| shrunk(first, record)),
            ending: record.and_then(|record| ending(first, record, rerun)),
        }
    }
}

fn ending(run: &FailedRun, record: RunRecord, rerun: Rerun) -> Result<Ending, String> {
    let stored = || Excerpt::load(&run.dir, &record).ok().flatten();
    if record.outcome.failure.as_ref() != Some(&run.failure) {
        return Err("its folder now holds a later run, which ended otherwise".into());
    } else if !record.has_verdict() {
        return Err("the run crashed or hung".into());
    } else if stored().is_none() {
        rerun(&run.dir)?;
    }
    let excerpt = stored().ok_or("the run could not be repeated")?;
    Ok(Ending::new(excerpt, record))
}

fn shrunk(run: &FailedRun, original: &RunRecord) -> Option<(String, Ending)> {
    let folder = run.dir.join(SHRUNK_FOLDER);
    let record = RunRecord::load(&folder).ok().filter(|it| it.rtl_hash == original.rtl_hash)?;
    let excerpt = Excerpt::load(&folder, &record).ok()??;
    let [before, after] =
        [original, &record].map(|it| super::count(it.transactions.values().sum::<u64>()));
    let timing = story::needs(&record);
    Some((
        format!("Shrunk from {before} transactions to {after}. {timing}"),
        Ending::new(excerpt, record),
    ))
}
