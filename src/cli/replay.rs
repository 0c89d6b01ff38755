//! `pinwright replay`.

use std::path::{Path, PathBuf};

use clap::Args;

use super::options::{Settings, Timeout, open, plusarg, say};
use super::{Passed, print};
use crate::base::Result;
use crate::bench::{RunRecord, Summary};
use crate::regress::{ReplayOptions, replay};
use crate::report::{json, story, terminal};
use crate::sim::{Variant, WaveFormat};

/// Repeat a run, and write its waves and transaction log
#[derive(Args)]
pub(super) struct Replay {
    /// The folder of the run
    run: PathBuf,
    /// Plusargs, which come before those that the run had
    #[arg(value_name = "+PLUSARG", value_parser = plusarg)]
    plusargs: Vec<String>,
    #[command(flatten)]
    settings: Settings,
    /// How many cycles before the failure the waves start
    #[arg(long, value_name = "CYCLES", default_value_t = 1000)]
    window: u64,
    /// How many cycles before the failure the log starts; by default 100 windows
    #[arg(long, value_name = "CYCLES")]
    log: Option<u64>,
    /// Write the waves and the log of the whole run
    #[arg(long, conflicts_with = "window")]
    whole: bool,
    /// Write VCD in place of FST
    #[arg(long)]
    vcd: bool,
    /// Also write the run as a standalone SystemVerilog bench
    #[arg(long)]
    export: bool,
    #[command(flatten)]
    timeout: Timeout,
    /// The folder for the files; by default the run's own
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print one JSON object; other lines go to standard error
    #[arg(long)]
    json: bool,
}

/// The folder of a run, which users may also name by its `run.json`.
pub(super) fn folder_of(run: &Path) -> PathBuf {
    if run.is_file() { run.with_file_name("") } else { run.to_owned() }
}

impl Replay {
    pub fn execute(self) -> Result<Passed> {
        let recorded = RunRecord::load(&self.run)?;
        let target = self.settings.apply(recorded.target.clone(), &self.plusargs);
        let waves = Some(if self.vcd { WaveFormat::Vcd } else { WaveFormat::Fst });
        let bench = open(&target, Variant { waves, ..Variant::default() })?;
        let own = folder_of(&self.run);
        let folder = self.out.unwrap_or(own.clone());
        let window = (!self.whole).then_some(self.window);
        let options = ReplayOptions {
            window,
            // A cause often lies well before its effect, and lines are cheaper than waves.
            log: self.log.or(window.map(|cycles| cycles.saturating_mul(100))),
            export: self.export,
            timeout: self.timeout.timeout,
        };
        let replay = replay(&bench, &recorded, &folder, options)?;
        if folder != own {
            replay.record.save(&folder)?;
        }
        replay.changes.iter().for_each(|change| say(self.json, format!("note: {change}")));
        say(self.json, terminal::run(&replay.record, &folder));
        story::viewers(&replay.record, &folder).iter().for_each(|line| say(self.json, line));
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
