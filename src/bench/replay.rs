//! Repeats a recorded run with waves and a transaction log.

use std::path::Path;

use super::{Bench, Keep, RunRecord};
use crate::base::{Error, Result, Time};

/// The log reaches this many times further back than the waves, since a cause often lies well
/// before its effect and lines are cheap.
const LOG_WINDOWS: u64 = 100;

/// What a replay writes.
#[derive(Clone, Copy, Debug)]
pub struct ReplayOptions {
    /// How many cycles before the failure the waves start; `None` for the whole run.
    pub window: Option<u64>,
}

/// A repeated run.
#[derive(Clone, Debug)]
pub struct Replay {
    /// How it went this time.
    pub record: RunRecord,
    /// What differs from the recorded run, one sentence each.
    pub changes: Vec<String>,
}

impl Bench {
    /// Repeats the run of `recorded` on this bench, which was opened for waves, and writes its
    /// files into `folder`. If nothing has changed, it must end exactly as it did before.
    pub fn replay(
        &self,
        recorded: &RunRecord,
        folder: &Path,
        options: ReplayOptions,
    ) -> Result<Replay> {
        let changes = self.changes_since(recorded);
        let mut end = recorded.outcome.time;
        if !changes.is_empty() && options.window.is_some() {
            // The waves belong around the new failure, or where the old one was if there is none.
            let trial = self.run(&recorded.spec, &Keep::default())?.outcome;
            end = trial.failure.map_or(end.min(trial.time), |failure| failure.time);
        }
        let period = self.file.clock.values().next().cloned().unwrap_or_default().cycle_time();
        let window = options.window.map_or(Time::NEVER, |cycles| period * cycles);
        let keep = Keep {
            folder: Some(folder.to_owned()),
            waves: Some(end - window..end + window),
            log_from: Some(end - window * LOG_WINDOWS),
        };
        let record = self.run(&recorded.spec, &keep)?;
        // A run that crashed or hung left no digest to compare.
        let ending = |run: &RunRecord| (run.outcome.digest, run.outcome.cycles);
        if changes.is_empty() && recorded.outcome.digest != 0 && ending(&record) != ending(recorded)
        {
            return Err(Error::tool("the replay did not repeat the recorded run").help(
                "a file that the run reads, DPI code or Pinwright itself has changed, or the bench \
                 uses randomness that does not come from the seed",
            ));
        }
        Ok(Replay { record, changes })
    }

    /// How this bench differs from the one that made `recorded`, one sentence each.
    pub fn changes_since(&self, recorded: &RunRecord) -> Vec<String> {
        let changed = [
            (
                self.library.rtl_hash() != recorded.rtl_hash,
                "the RTL has changed since the run; it gets the same stimulus",
            ),
            (
                self.file_hash() != recorded.file_hash,
                "the bench file has changed since the run; it runs with the same seed",
            ),
        ];
        changed.into_iter().filter(|change| change.0).map(|change| change.1.to_owned()).collect()
    }
}
