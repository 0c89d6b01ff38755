//! Options that several commands share.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use clap::Args;

use super::{paths, print, remark};
use crate::base::{Error, Result};
use crate::bench::{Bench, RustBench, Target};
use crate::sim::Variant;

/// Changes to how the design is built.
#[derive(Args)]
pub(super) struct Overrides {
    /// Test this module of the bench's hierarchy; `regress` takes several
    #[arg(long = "module", value_name = "MODULE")]
    pub modules: Vec<String>,
    #[command(flatten)]
    pub settings: Settings,
}

/// Parameters and macros.
#[derive(Args)]
pub(super) struct Settings {
    /// Set a parameter of the top module
    #[arg(short = 'G', value_name = "NAME=VALUE", value_parser = parameter)]
    pub parameters: Vec<(String, String)>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = define)]
    pub defines: Vec<(String, String)>,
}

pub(super) fn parameter(text: &str) -> Result<(String, String), &'static str> {
    define(text).ok().filter(|(_, value)| !value.is_empty()).ok_or("write it as NAME=VALUE")
}

fn define(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=').unwrap_or((text, "")) {
        ("", _) => Err("the name is missing"),
        (name, value) => Ok((name.to_owned(), value.to_owned())),
    }
}

impl Settings {
    /// The first of two plusargs with one name counts, so the new ones go first.
    pub fn apply(&self, mut target: Target, plusargs: &[String]) -> Target {
        target.parameters.extend(self.parameters.iter().cloned());
        target.defines.extend(self.defines.iter().cloned());
        target.plusargs.splice(0..0, plusargs.iter().cloned());
        target
    }
}

/// The tests that `run` and `regress` simulate, and for how long.
#[derive(Args)]
pub(super) struct Selection {
    /// A bench file or a bundled name (`regress` takes several), and any +PLUSARGS
    #[arg(value_name = "BENCH")]
    words: Vec<String>,
    /// Run only this test; may be repeated
    #[arg(long, value_name = "TEST")]
    pub test: Vec<String>,
    /// How many cycles the random traffic of each run lasts
    #[arg(long, value_name = "N")]
    pub cycles: Option<u64>,
    #[command(flatten)]
    overrides: Overrides,
}

impl Selection {
    /// The benches that it names. A word that starts with `+` is a plusarg for all of them.
    pub fn targets(&self) -> Result<Vec<Target>> {
        let (plusargs, mut benches): (Vec<_>, Vec<_>) =
            self.words.iter().cloned().partition(|w| w.starts_with('+'));
        if benches.is_empty() {
            benches.extend(RustBench::default_bench().map(str::to_owned));
        }
        if benches.is_empty() {
            return Err(
                Error::input("name a bench file or a bundled bench").help("see `pinwright list`")
            );
        }
        let mut modules: Vec<_> = self.overrides.modules.iter().cloned().map(Some).collect();
        modules.resize(modules.len().max(1), None);
        let target = |bench: &String, module: &Option<String>| {
            self.overrides
                .settings
                .apply(Target { module: module.clone(), ..Target::new(bench) }, &plusargs)
        };
        Ok(benches.iter().flat_map(|bench| modules.iter().map(move |m| target(bench, m))).collect())
    }
}

/// A limit by the wall clock.
#[derive(Args)]
pub(super) struct Timeout {
    /// Fail a run that takes longer, such as 30s or 5m; by default only one that hangs for a minute
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub timeout: Option<Duration>,
}

/// A bare number counts seconds.
pub(super) fn duration(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let time = seconds.or_else(|| humantime::parse_duration(text).ok());
    time.filter(|time| !time.is_zero()).ok_or("give a time above zero, such as 30s, 5m or 2h")
}

/// Where results go.
#[derive(Args)]
pub(super) struct Output {
    /// The folder for records, waves and reports
    #[arg(long, value_name = "DIR", default_value = "pinwright-out", value_parser = paths::folder())]
    pub out: PathBuf,
    /// Print one JSON object; other lines go to standard error
    #[arg(long)]
    pub json: bool,
}

/// Prints a line for people, keeping it out of the way of JSON.
pub(super) fn say(json: bool, line: impl Display) {
    if json { remark(line) } else { print(line) }
}

/// A build that lasts this long says what the wait is for.
const SLOW_BUILD: Duration = Duration::from_secs(3);

/// Opens a bench, and shows Verilator's warnings if its design had to be compiled. If the bench is
/// another program, that takes over the whole command.
pub(super) fn open(target: &Target, variant: Variant) -> Result<Bench> {
    if let (Some(program), None) = (&target.program, RustBench::program()) {
        return Err(super::harness::hand_over(program));
    }
    let (finished, waiting) = mpsc::channel::<()>();
    thread::spawn(move || {
        if waiting.recv_timeout(SLOW_BUILD) == Err(RecvTimeoutError::Timeout) {
            remark("compiling the design; the next run will find it in the cache");
        }
    });
    let bench = Bench::open(target, variant)?;
    drop(finished);
    let built = bench.library.built();
    if built.compiled && !built.warnings.is_empty() {
        remark(built.warnings.trim_end());
    }
    Ok(bench)
}
