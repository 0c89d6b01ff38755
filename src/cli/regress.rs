//! `pinwright regress`.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use clap::Args;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::Passed;
use super::options::{Output, Selection, Timeout, duration, open};
use super::progress::Display;
use super::verdict::{Judging, percent};
use crate::base::{Error, Result};
use crate::bench::Target;
use crate::regress::{self, Closure, Options, Shard, SlurmOptions};
use crate::sim::Variant;

const SEEDS: u64 = 10;
const CLOSURE_SEEDS: u64 = 1000;
const MOST_CONFIGURATIONS: usize = 1024;

/// Run many seeds of each test, and merge their coverage
#[derive(Args)]
pub(super) struct Regress {
    #[command(flatten)]
    selection: Selection,
    /// How many seeds each test gets [default: 10; with --list 0; with --until-coverage at most 1000]
    #[arg(long, value_name = "N")]
    seeds: Option<u64>,
    /// The first seed
    #[arg(long, value_name = "BASE", default_value_t = 1)]
    seed: u64,
    /// Run with each of these values of a parameter; several sweeps give every combination
    #[arg(long, value_name = "NAME=A,B,...", value_parser = sweep)]
    sweep: Vec<(String, Vec<String>)>,
    /// Do the runs in a seed list, before any --seeds; may be repeated
    #[arg(long, value_name = "FILE")]
    list: Vec<PathBuf>,
    /// Start with the runs that failed last time in this --out folder
    #[arg(long)]
    failed_first: bool,
    /// Keep the results in the --out folder, and do only the runs that are missing
    #[arg(long)]
    resume: bool,
    /// How many workers, or Slurm tasks, run at a time [default: one for each core]
    #[arg(short, long, value_name = "J")]
    jobs: Option<NonZeroUsize>,
    /// Do only this part of the runs, for `pinwright merge` to join
    #[arg(long, value_name = "I/N", conflicts_with_all = ["until_coverage", "goal", "code_goal"])]
    shard: Option<Shard>,
    /// Stop after so long, such as 90s or 8h
    #[arg(long, value_name = "TIME", value_parser = duration)]
    max_time: Option<Duration>,
    /// Stop after so many failures
    #[arg(long, value_name = "N")]
    max_failures: Option<NonZeroU64>,
    #[command(flatten)]
    timeout: Timeout,
    #[command(flatten)]
    output: Output,
    #[command(flatten, next_help_heading = "Coverage")]
    coverage: CoverageOptions,
    #[command(flatten, next_help_heading = "Coverage")]
    judging: Judging,
    #[command(flatten, next_help_heading = "Slurm")]
    cluster: Cluster,
}

#[derive(Args)]
struct CoverageOptions {
    /// Count line, branch and toggle coverage too
    #[arg(long)]
    code_coverage: bool,
    /// Steer new seeds toward the holes until functional coverage reaches this goal
    #[arg(long, value_name = "PERCENT", value_parser = percent, conflicts_with = "goal")]
    until_coverage: Option<f64>,
    /// Do not steer: only try new seeds
    #[arg(long, requires = "until_coverage")]
    blind: bool,
    /// How many runs come between two looks at the holes [default: a quarter of those so far]
    #[arg(long, value_name = "N", requires = "until_coverage")]
    round: Option<NonZeroU64>,
    /// Give up on the goal after so many cycles in all
    #[arg(long, value_name = "N", requires = "until_coverage")]
    max_cycles: Option<u64>,
}

#[derive(Args)]
struct Cluster {
    /// Submit the runs to Slurm as job arrays
    #[arg(long)]
    slurm: bool,
    /// More arguments for sbatch, such as "-p short --mem=2G"; may be repeated
    #[arg(long, value_name = "ARGUMENTS", requires = "slurm", allow_hyphen_values = true)]
    sbatch: Vec<String>,
    /// How many runs a task does [default: 10, or more to fit in one array]
    #[arg(long, value_name = "N", requires = "slurm")]
    batch: Option<NonZeroUsize>,
    /// How often the runs of a task that died are submitted again
    #[arg(long, value_name = "N", requires = "slurm", default_value_t = 1)]
    retries: u32,
}

fn sweep(text: &str) -> Result<(String, Vec<String>), &'static str> {
    let (name, values) = text.split_once('=').unwrap_or_default();
    let values: Vec<String> = values.split(',').map(|value| value.trim().to_owned()).collect();
    if name.trim().is_empty() || values.iter().any(String::is_empty) {
        return Err("write it as NAME=A,B,...");
    }
    Ok((name.trim().to_owned(), values))
}

impl Cluster {
    fn options(&self) -> Result<Option<SlurmOptions>> {
        let words = self.sbatch.iter().map(|text| shlex::split(text)).collect::<Option<Vec<_>>>();
        let words = words.ok_or_else(|| Error::input("a quote in --sbatch is not closed"))?;
        let (batch, retries) = (self.batch.map(Into::into), self.retries);
        Ok(self.slurm.then_some(SlurmOptions { arguments: words.concat(), batch, retries }))
    }
}

impl Regress {
    pub fn execute(self) -> Result<Passed> {
        let options = self.options()?;
        let variant = Variant { code_coverage: self.coverage.code_coverage, ..Variant::default() };
        let targets = self.targets()?;
        let benches = targets.iter().map(|target| open(target, variant));
        let benches = benches.collect::<Result<Vec<_>>>()?;

        let signal = catch_signals()?;
        let (start, mut display) = (Instant::now(), Display::new(self.output.json));
        let totals = regress::regress(&benches, &options, &mut display, &signal)?;
        drop(display);
        // The speed of a resumed regression is unknown.
        let elapsed = (!self.resume).then(|| start.elapsed());
        let passed = self.judging.announce(&totals, elapsed, &self.output)?;
        if let signal @ 1.. = signal.load(Ordering::Relaxed) {
            // A shell script stops at Ctrl-C only if its command dies of it.
            let _ = signal_hook::low_level::emulate_default_handler(signal as i32);
        }
        Ok(passed)
    }

    fn targets(&self) -> Result<Vec<Target>> {
        let mut targets = self.selection.targets()?;
        for (name, values) in &self.sweep {
            if targets.iter().any(|target| target.parameters.contains_key(name)) {
                return Err(Error::input(format!("`{name}` is set twice by -G and --sweep")));
            }
            if targets.len() * values.len() > MOST_CONFIGURATIONS {
                let limit = format!("the limit of {MOST_CONFIGURATIONS} combinations");
                return Err(Error::input(format!("the sweeps go past {limit}")));
            }
            let with = |target: &Target, value: &String| {
                let mut target = target.clone();
                target.parameters.insert(name.clone(), value.clone());
                target
            };
            targets = targets.iter().flat_map(|t| values.iter().map(|v| with(t, v))).collect();
        }
        Ok(targets)
    }

    fn options(&self) -> Result<Options> {
        let CoverageOptions { until_coverage, blind, round, max_cycles, .. } = self.coverage;
        let closure = Closure { blind, round: round.map(Into::into), max_cycles };
        let seeds = match until_coverage {
            Some(_) => CLOSURE_SEEDS,
            None if self.list.is_empty() => SEEDS,
            None => 0,
        };
        let mut goals = self.judging.goals();
        goals.functional = goals.functional.or(until_coverage);
        Ok(Options {
            tests: self.selection.test.clone(),
            seeds: self.seeds.unwrap_or(seeds),
            base: self.seed,
            cycles: self.selection.cycles,
            lists: self.list.clone(),
            failed_first: self.failed_first,
            shard: self.shard.unwrap_or_default(),
            goals,
            closure: until_coverage.map(|_| closure),
            max_time: self.max_time,
            max_failures: self.max_failures.map(Into::into),
            timeout: self.timeout.timeout,
            jobs: self.jobs.map(Into::into),
            slurm: self.cluster.options()?,
            out: self.output.out.clone(),
            resume: self.resume,
        })
    }
}

/// Gives the number of the last signal that asked this process to stop, or 0.
fn catch_signals() -> Result<Arc<AtomicUsize>> {
    let caught = Arc::new(AtomicUsize::new(0));
    // A hang-up is left alone, so that `nohup` keeps its effect.
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_usize(signal, caught.clone(), signal as usize)
            .map_err(|cause| Error::tool(format!("cannot catch signals: {cause}")))?;
    }
    Ok(caught)
}
