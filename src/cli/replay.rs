//! `pinwright replay`.

use std::path::PathBuf;

use clap::Args;

use super::options::{open, say};
use super::{Passed, print};
use crate::base::Result;
use crate::bench::{ReplayOptions, RunRecord, Summary};
use crate::report::{json, terminal};
use crate::sim::{Variant, WaveFormat};

/// Repeat a run, and write its waves and transaction log
#[derive(Args)]
pub(super) struct Replay {
    /// The folder of the run
    run: PathBuf,
    /// How many cycles before the failure the waves start
    #[arg(long, value_name = "CYCLES", default_value_t = 1000)]
    window: u64,
    /// Write the waves of the whole run
    #[arg(long, conflicts_with = "window")]
    whole: bool,
    /// Write VCD in place of FST
    #[arg(long)]
    vcd: bool,
    /// The folder for the files; by default the run's own
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print one JSON object; other lines go to standard error
    #[arg(long)]
    json: bool,
}

impl Replay {
    pub fn execute(self) -> Result<Passed> {
        let recorded = RunRecord::load(&self.run)?;
        let waves = Some(if self.vcd { WaveFormat::Vcd } else { WaveFormat::Fst });
        let bench = open(&recorded.target, Variant { waves, ..Variant::default() })?;
        let own = if self.run.is_file() { self.run.with_file_name("") } else { self.run };
        let folder = self.out.unwrap_or(own.clone());
        let options = ReplayOptions { window: (!self.whole).then_some(self.window) };
        let replay = bench.replay(&recorded, &folder, options)?;
        if folder != own {
            replay.record.save(&folder)?;
        }
        replay.changes.iter().for_each(|change| say(self.json, format!("note: {change}")));
        say(self.json, terminal::run(&replay.record, &folder));
        let mut summary = Summary::default();
        summary.add(&replay.record, &folder);
        if self.json {
            let mut object = json::summary(&summary);
            let files =
                replay.record.outcome.findings.artifacts.iter().map(|file| folder.join(file));
            object["files"] = files.map(|path| path.display().to_string()).collect();
            object["changes"] = replay.changes.into();
            print(object);
        }
        Ok(summary.is_pass())
    }
}
