//! What `replay` and `shrink` share: a recorded run, and changes to it.

use std::path::PathBuf;

use clap::Args;

use super::options::{Settings, Timeout, open};
use super::paths;
use crate::base::Result;
use crate::bench::{Bench, RunRecord};
use crate::sim::Variant;

#[derive(Args)]
pub(super) struct Rerun {
    /// The folder of the run
    run: PathBuf,
    /// Plusargs, which come before those that the run had
    #[arg(value_name = "+PLUSARG", value_parser = plusarg)]
    plusargs: Vec<String>,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    pub timeout: Timeout,
    /// The folder for the files; by default the run's own, and for `shrink` its folder `shrunk`
    #[arg(long, value_name = "DIR", value_parser = paths::folder())]
    pub out: Option<PathBuf>,
    /// Print one JSON object; other lines go to standard error
    #[arg(long)]
    pub json: bool,
}

fn plusarg(text: &str) -> Result<String, &'static str> {
    if text.starts_with('+') { Ok(text.to_owned()) } else { Err("a plusarg starts with +") }
}

impl Rerun {
    /// Reads the record, and opens its bench with the changes.
    pub fn open(&self, variant: Variant) -> Result<(RunRecord, Bench)> {
        let recorded = RunRecord::load(&self.run)?;
        let bench = open(&self.settings.apply(recorded.target.clone(), &self.plusargs), variant)?;
        Ok((recorded, bench))
    }

    /// The folder of the run, which users may also name by its `run.json`.
    pub fn folder(&self) -> PathBuf {
        if self.run.is_file() { self.run.with_file_name("") } else { self.run.clone() }
    }
}
