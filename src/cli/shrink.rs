//! `pinwright shrink`.

use std::time::{Duration, Instant};

use clap::Args;

use super::options::{duration, say};
use super::rerun::Rerun;
use super::{Passed, print};
use crate::base::Result;
use crate::bench::{DirectedTest, EXPORT_FILE};
use crate::regress::{DIRECTED_FILE, SHRUNK_FOLDER, ShrinkOptions, shrink};
use crate::report::story;
use crate::sim::Variant;

/// Reduce a failed run to the few transactions that matter
#[derive(Args)]
pub(super) struct Shrink {
    #[command(flatten)]
    rerun: Rerun,
    /// Add the result to the bench file as a test of this name
    #[arg(long, value_name = "TEST")]
    save: Option<String>,
    /// How long to search
    #[arg(long, value_name = "TIME", default_value = "1min", value_parser = duration)]
    budget: Duration,
}

impl Shrink {
    pub fn execute(self) -> Result<Passed> {
        let (recorded, bench) = self.rerun.open(Variant::default())?;
        let home = self.save.as_ref().map(|name| bench.home_for_test(name)).transpose()?;
        let folder =
            self.rerun.out.clone().unwrap_or_else(|| self.rerun.folder().join(SHRUNK_FOLDER));
        let (options, start) = (
            ShrinkOptions { budget: self.budget, timeout: self.rerun.timeout.timeout },
            Instant::now(),
        );
        let shrunk = shrink(&bench, &recorded, &folder, options)?;
        let mut test = folder.join(DIRECTED_FILE);
        if let Some((name, home)) = self.save.as_ref().zip(home) {
            bench.add_test(name, &DirectedTest::of(&shrunk.record))?;
            test = home;
        }
        let saved = story::Saved { folder: &folder, test: &test, name: self.save.as_deref() };
        say(self.rerun.json, story::shrunk(&shrunk, start.elapsed(), &saved));
        if self.rerun.json {
            let outcome = &shrunk.record.outcome;
            let exported = outcome.findings.artifacts.iter().find(|file| *file == EXPORT_FILE);
            print(serde_json::json!({
                "before": shrunk.before,
                "after": shrunk.after,
                "dir": folder,
                "rule": outcome.failure.as_ref().map(|failure| &failure.rule),
                "cycle": outcome.failure.as_ref().map(|failure| failure.cycle),
                "runs": shrunk.runs,
                "out_of_time": shrunk.out_of_time,
                "test": test,
                "export": exported.map(|file| folder.join(file)),
                "log": shrunk.excerpt.log,
            }));
        }
        Ok(true)
    }
}
