//! `pinwright report`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use clap::Args;

use super::options::{duration, open, say};
use super::{Passed, paths, print};
use crate::base::Result;
use crate::bench::RunRecord;
use crate::regress::{Results, write_excerpt};
use crate::report::{self, json};
use crate::sim::Variant;

/// Write an HTML page, JSON, JUnit XML and lcov from a folder of results
#[derive(Args)]
pub(super) struct Report {
    /// The --out folder of `regress`, `merge` or `run`, or the folder of one run
    #[arg(value_name = "DIR", default_value = "pinwright-out")]
    results: PathBuf,
    /// The folder for the files; by default that of the results
    #[arg(long, value_name = "DIR", value_parser = paths::folder())]
    out: Option<PathBuf>,
    /// How long to spend repeating failed runs for their timing diagrams
    #[arg(long, value_name = "TIME", default_value = "1min", value_parser = duration)]
    budget: Duration,
    /// Print one JSON object; other lines go to standard error
    #[arg(long)]
    json: bool,
}

impl Report {
    pub fn execute(self) -> Result<Passed> {
        let (results, start) = (Results::load(&self.results)?, Instant::now());
        let rerun = |run: &Path| match self.budget.checked_sub(start.elapsed()) {
            Some(left) if !left.is_zero() => Excerpt::in_new_process(run, left),
            _ => Err("the --budget ran out; `replay` the run, and report again".into()),
        };
        let files = report::write(&results, self.out.as_ref().unwrap_or(&self.results), &rerun)?;
        files.iter().for_each(|file| say(self.json, format!("wrote {}", file.display())));
        if self.json {
            let mut object = json::summary(&results.summary);
            object["files"] = files.iter().map(|path| path.display().to_string()).collect();
            print(object);
        }
        Ok(true)
    }
}

/// Repeat a run to record its last cycles, for `report`
#[derive(Args)]
pub(super) struct Excerpt {
    run: PathBuf,
    #[arg(long, value_parser = duration)]
    timeout: Duration,
}

impl Excerpt {
    /// The runs of one report may belong to several Rust benches, each a program of its own.
    fn in_new_process(run: &Path, timeout: Duration) -> Result<(), String> {
        let timeout = format!("--timeout={}", humantime::format_duration(timeout));
        let output = std::env::current_exe().and_then(|program| {
            let mut command = Command::new(program);
            command.args(["excerpt", &timeout, "--"]).arg(run).stdin(Stdio::null()).output()
        });
        let output = output.map_err(|cause| cause.to_string())?;
        let printed = String::from_utf8_lossy(&output.stderr);
        let cause = printed.lines().find_map(|line| line.strip_prefix("error: "));
        output.status.success().then_some(()).ok_or_else(|| cause.unwrap_or("a tool failed").into())
    }

    pub fn execute(self) -> Result<Passed> {
        let recorded = RunRecord::load(&self.run)?;
        let bench = open(&recorded.target, Variant::default())?;
        write_excerpt(&bench, &recorded, &self.run, Some(self.timeout)).map(|()| true)
    }
}
