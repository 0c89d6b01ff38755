//! `pinwright run`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;

use super::options::{Output, Selection, Timeout, open, say};
use super::{Passed, print};
use crate::base::{Error, Result, Time};
use crate::bench::{Keep, RunSpec};
use crate::regress::{Results, Worker, note_later_run};
use crate::report::{json, terminal};
use crate::sim::{Variant, WaveFormat};

/// Run each test of a bench once
#[derive(Args)]
pub(super) struct Run {
    #[command(flatten)]
    selection: Selection,
    /// The seed of all random choices
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Play a stimulus file or a generator configuration in place of the tests; may be repeated
    #[arg(long, value_name = "[INTERFACE=]FILE", value_parser = played, conflicts_with = "test")]
    play: Vec<(String, PathBuf)>,
    /// Write an FST file and a transaction log of each whole run
    #[arg(long)]
    waves: bool,
    #[command(flatten)]
    timeout: Timeout,
    #[command(flatten)]
    output: Output,
}

fn played(text: &str) -> std::io::Result<(String, PathBuf)> {
    let named = text.split_once('=').filter(|(name, _)| !name.contains('/'));
    let (interface, file) = named.unwrap_or(("", text));
    Ok((interface.to_owned(), std::path::absolute(file)?))
}

impl Run {
    pub fn execute(self) -> Result<Passed> {
        let [target] = &mut self.selection.targets()?[..] else {
            return Err(Error::input("`run` takes one bench").help("`regress` takes several"));
        };
        target.play.extend(self.play);
        let waves = self.waves.then_some(WaveFormat::Fst);
        let bench = open(target, Variant { waves, ..Variant::default() })?;
        bench.expectations()?;
        let (mut worker, mut runs, start) = (Worker::new(&bench), Vec::new(), Instant::now());
        for test in bench.select(&self.selection.test)? {
            let spec =
                RunSpec { cycles: self.selection.cycles, ..RunSpec::new(&test.name, self.seed) };
            let folder = bench.run_folder(&self.output.out, &spec);
            let keep = Keep {
                folder: Some(folder.clone()),
                waves: self.waves.then_some(Time::ZERO..Time::NEVER),
                log_from: self.waves.then_some(Time::ZERO),
                ..Keep::default()
            };
            let record = worker.run(&spec, &keep, self.timeout.timeout)?;
            record.save(&folder)?;
            note_later_run(&self.output.out, &folder)?;
            say(self.output.json, terminal::run(&record, &folder));
            runs.push(Ok((record, folder)));
        }
        let summary = Results::of_records(&self.output.out, runs)?.summary;
        say(self.output.json, terminal::summary(&summary, start.elapsed()));
        if self.output.json {
            print(json::summary(&summary));
        }
        Ok(summary.is_pass())
    }
}
