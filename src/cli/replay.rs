//! `pinwright replay`.

use clap::Args;

use super::options::say;
use super::rerun::Rerun;
use super::{Passed, print};
use crate::base::Result;
use crate::bench::Summary;
use crate::regress::{ReplayOptions, replay};
use crate::report::{json, story, terminal};
use crate::sim::{Variant, WaveFormat};

/// Repeat a run, and write its waves and transaction log
#[derive(Args)]
pub(super) struct Replay {
    #[command(flatten)]
    rerun: Rerun,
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
}

impl Replay {
    pub fn execute(self) -> Result<Passed> {
        let waves = Some(if self.vcd { WaveFormat::Vcd } else { WaveFormat::Fst });
        let (recorded, bench) = self.rerun.open(Variant { waves, ..Variant::default() })?;
        let own = self.rerun.folder();
        let folder = self.rerun.out.clone().unwrap_or(own.clone());
        let window = (!self.whole).then_some(self.window);
        let options = ReplayOptions {
            window,
            // A cause often lies well before its effect, and lines are cheaper than waves.
            log: self.log.or(window.map(|cycles| cycles.saturating_mul(100))),
            export: self.export,
            timeout: self.rerun.timeout.timeout,
        };
        let replay = replay(&bench, &recorded, &folder, options)?;
        if folder != own {
            replay.record.save(&folder)?;
        }
        replay.changes.iter().for_each(|change| say(self.rerun.json, format!("note: {change}")));
        say(self.rerun.json, terminal::run(&replay.record, &folder));
        story::viewers(&replay.record, &folder).iter().for_each(|line| say(self.rerun.json, line));
        let mut summary = Summary::default();
        summary.add(&replay.record, &folder);
        if self.rerun.json {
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
