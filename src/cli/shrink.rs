//! `pinwright shrink`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;

use super::options::{Settings, Timeout, duration, open, plusarg, say};
use super::replay::folder_of;
use super::{Passed, print};
use crate::base::Result;
use crate::bench::{DirectedTest, EXPORT_FILE, RunRecord};
use crate::regress::{DIRECTED_FILE, SHRUNK_FOLDER, ShrinkOptions, shrink};
use crate::report::story;
use crate::sim::Variant;

/// Reduce a failed run to the few transactions that matter
#[derive(Args)]
pub(super) struct Shrink {
    /// The folder of the run
    run: PathBuf,
    /// Plusargs, which come before those that the run had
    #[arg(value_name = "+PLUSARG", value_parser = plusarg)]
    plusargs: Vec<String>,
    #[command(flatten)]
    settings: Settings,
    /// Add the result to the bench file as a test of this name
    #[arg(long, value_name = "TEST")]
    save: Option<String>,
    /// How long to search
    #[arg(long, value_name = "TIME", default_value = "1min", value_parser = duration)]
    budget: Duration,
    #[command(flatten)]
    timeout: Timeout,
    /// The folder for the result; by default `shrunk` in the run's own
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print one JSON object; other lines go to standard error
    #[arg(long)]
    json: bool,
}

impl Shrink {
    pub fn execute(self) -> Result<Passed> {
        let recorded = RunRecord::load(&self.run)?;
        let target = self.settings.apply(recorded.target.clone(), &self.plusargs);
        let bench = open(&target, Variant::default())?;
        let home = self.save.as_ref().map(|name| bench.home_for_test(name)).transpose()?;
        let folder = self.out.unwrap_or_else(|| folder_of(&self.run).join(SHRUNK_FOLDER));
        let (options, start) =
            (ShrinkOptions { budget: self.budget, timeout: self.timeout.timeout }, Instant::now());
        let shrunk = shrink(&bench, &recorded, &folder, options)?;
        let mut test = folder.join(DIRECTED_FILE);
        if let Some((name, home)) = self.save.as_ref().zip(home) {
            bench.add_test(name, &DirectedTest::of(&shrunk.record))?;
            test = home;
        }
        let saved = story::Saved { folder: &folder, test: &test, name: self.save.as_deref() };
        say(self.json, story::shrunk(&shrunk, start.elapsed(), &saved));
        if self.json {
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
