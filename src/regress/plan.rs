//! Which runs a regression does.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use super::entry::key;
use super::manifest::{BenchInfo, Goals, Part, Shard};
use super::protocol::{Job, Subject};
use super::seed_list::{self, Known};
use super::slurm::SlurmOptions;
use crate::base::{Error, Result, Source, lookup};
use crate::bench::{Bench, RunSpec};

/// What to run. All of it but the budget of time is the same on any number of workers.
#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    /// The tests to run, in each bench that has them; by default all that are not skipped.
    pub tests: Vec<String>,
    /// How many seeds each test gets. With `closure` it is a budget.
    pub seeds: u64,
    /// The first seed.
    pub base: u64,
    /// How long the random traffic of each run lasts.
    pub cycles: Option<u64>,
    /// Lists of runs to do first.
    pub lists: Vec<PathBuf>,
    /// Whether the runs that failed last time in this folder come before all others.
    pub failed_first: bool,
    /// The part of the runs to do.
    pub shard: Shard,
    /// The coverage that it must reach.
    pub goals: Goals,
    /// How to run until the functional goal is reached.
    pub closure: Option<Closure>,
    /// Stops it after so long.
    pub max_time: Option<Duration>,
    /// Stops it after so many unexpected failures.
    pub max_failures: Option<u64>,
    /// The limit of each run by the wall clock.
    pub timeout: Option<Duration>,
    /// How many workers, or Slurm tasks, run at a time; by default all that there is room for.
    pub jobs: Option<usize>,
    /// How to run on a cluster in place of this machine.
    pub slurm: Option<SlurmOptions>,
    /// The results folder.
    pub out: PathBuf,
    /// Whether to keep the results that are there, and skip their runs.
    pub resume: bool,
}

/// How to close coverage.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Closure {
    /// Whether to try new seeds only, and leave the weights alone.
    pub blind: bool,
    /// How many runs a round has, if it is not to grow by itself.
    pub round: Option<u64>,
    /// No round starts once so many cycles have been simulated.
    pub max_cycles: Option<u64>,
}

pub(super) struct Plan {
    pub subjects: Vec<Subject>,
    pub infos: Vec<BenchInfo>,
    /// Each test to run, with the position of its bench.
    pub tests: Vec<(usize, String)>,
    /// The tests of each bench, selected or not.
    known: Vec<Vec<String>>,
    /// The runs that come first, and their keys.
    listed: Vec<(usize, RunSpec)>,
    listed_keys: HashSet<u64>,
    pub options: Options,
}

impl Plan {
    pub fn new(benches: &[Bench], options: &Options) -> Result<Self> {
        let (subjects, infos, tests, known, listed, listed_keys) = Default::default();
        let options = options.clone();
        let mut plan = Self { subjects, infos, tests, known, listed, listed_keys, options };
        for name in &plan.options.tests {
            lookup("test", name, benches.iter().flat_map(|b| &b.tests).map(|test| &test.name))?;
        }
        for (index, bench) in benches.iter().enumerate() {
            if benches[..index].iter().all(|earlier| earlier.target != bench.target) {
                plan.add_bench(bench, label(bench, benches))?;
            }
        }
        if plan.options.base.checked_add(plan.options.seeds.saturating_sub(1)).is_none() {
            return Err(Error::input(format!("the seeds would go past {}", u64::MAX)));
        }
        for list in plan.options.lists.clone() {
            plan.add_list(&Source::read(list)?)?;
        }
        Ok(plan)
    }

    fn add_bench(&mut self, bench: &Bench, label: String) -> Result<()> {
        let names = bench.tests.iter().map(|test| test.name.clone());
        let selected: Vec<String> = match &self.options.tests[..] {
            [] => bench.select(&[])?.iter().map(|test| test.name.clone()).collect(),
            wanted => names.clone().filter(|name| wanted.contains(name)).collect(),
        };
        self.tests.extend(selected.into_iter().map(|test| (self.subjects.len(), test)));
        self.known.push(names.collect());
        self.infos.push(BenchInfo {
            label: label.clone(),
            target: bench.target.clone(),
            rtl_hash: bench.library.rtl_hash().to_owned(),
            file_hash: bench.file_hash(),
            expect: bench.expectations()?,
            code: bench.code_points()?,
        });
        self.subjects.push(Subject { label, bench: bench.freeze() });
        Ok(())
    }

    fn add_list(&mut self, source: &Source) -> Result<()> {
        let of_bench = |index| self.tests.iter().filter(move |test| test.0 == index);
        let selected: Vec<Vec<String>> = (0..self.subjects.len())
            .map(|index| of_bench(index).map(|test| test.1.clone()).collect())
            .collect();
        let benches: Vec<Known> = (self.subjects.iter().zip(&self.known).zip(&selected))
            .map(|((subject, tests), selected)| Known { label: &subject.label, tests, selected })
            .collect();
        for (subject, spec) in seed_list::read(source, &benches)? {
            self.list(subject, RunSpec { cycles: spec.cycles.or(self.options.cycles), ..spec });
        }
        Ok(())
    }

    fn list(&mut self, subject: usize, spec: RunSpec) {
        if self.listed_keys.insert(key(&self.subjects[subject].label, &spec)) {
            self.listed.push((subject, spec));
        }
    }

    /// Puts runs before all others. Those of benches and tests that are not to run are left out.
    pub fn put_first(&mut self, runs: Vec<(String, RunSpec)>) {
        let place = |(label, spec): (String, RunSpec)| {
            let subject = self.subjects.iter().position(|subject| subject.label == label)?;
            self.tests.contains(&(subject, spec.test.clone())).then_some((subject, spec))
        };
        let all: Vec<_> = runs.into_iter().filter_map(place).chain(self.listed.drain(..)).collect();
        self.listed_keys.clear();
        all.into_iter().for_each(|(subject, spec)| self.list(subject, spec));
    }

    /// A hash that the shards of this plan share, on any machine.
    pub fn id(&self) -> String {
        self.id_with(self.options.seeds)
    }

    /// Whether it has every run of `part`, because it differs at most by more seeds.
    pub fn includes(&self, part: &Part) -> bool {
        let Options { seeds, shard, .. } = self.options;
        let ids = [self.id(), self.id_with(part.seeds.min(seeds))];
        (shard == part.shard || shard.of == 1) && ids.contains(&part.plan)
    }

    fn id_with(&self, seeds: u64) -> String {
        let Options { base, cycles, .. } = self.options;
        let labels: Vec<&String> = self.subjects.iter().map(|subject| &subject.label).collect();
        let text = serde_json::json!([labels, self.tests, seeds, base, cycles, self.listed]);
        let text = text.to_string();
        blake3::hash(text.as_bytes()).to_hex()[..16].to_owned()
    }

    pub fn key(&self, job: &Job) -> u64 {
        key(&self.subjects[job.subject].label, &job.spec)
    }

    /// How many runs of the seeds there are, in all shards.
    pub fn seeded_runs(&self) -> u64 {
        self.options.seeds.saturating_mul(self.tests.len() as u64)
    }

    /// Run `number` of the seeds. Each test has its first seed before any has its second.
    pub fn seeded(&self, number: u64) -> Job {
        let tests = self.tests.len() as u64;
        let (subject, test) = &self.tests[(number % tests) as usize];
        let spec = RunSpec::new(test, self.options.base + number / tests);
        Job {
            subject: *subject,
            order: self.listed.len() as u64 + number,
            spec: RunSpec { cycles: self.options.cycles, ..spec },
            keeps_files: number < tests,
        }
    }

    /// The listed runs of this shard. Each goes by its seed, as seeded runs do.
    pub fn listed(&self) -> impl Iterator<Item = Job> {
        let jobs = (0..).zip(&self.listed).map(|(order, (subject, spec))| Job {
            subject: *subject,
            order,
            spec: spec.clone(),
            keeps_files: spec.seed == self.options.base,
        });
        // Each shard knows only its own earlier failures, so it keeps all that it has.
        jobs.filter(|job| self.options.failed_first || self.is_ours(job))
    }

    pub fn is_listed(&self, job: &Job) -> bool {
        !self.listed.is_empty() && self.listed_keys.contains(&self.key(job))
    }

    /// Deals each test's seeds out in turn, so that shards take about as long as each other.
    fn is_ours(&self, job: &Job) -> bool {
        let Shard { number, of } = self.options.shard;
        let position = self.tests.iter().position(|t| (t.0, &t.1) == (job.subject, &job.spec.test));
        let turn = job.spec.seed.wrapping_sub(self.options.base);
        turn.wrapping_add(position.unwrap_or(0) as u64) % u64::from(of) + 1 == u64::from(number)
    }

    /// Every run of this shard.
    pub fn jobs(&self) -> impl Iterator<Item = Job> {
        let seeded = (0..self.seeded_runs()).map(|number| self.seeded(number));
        self.listed().chain(seeded.filter(|job| self.is_ours(job) && !self.is_listed(job)))
    }

    /// The label and the name of each test that this shard has a run of. Some come twice.
    pub fn own_tests(&self) -> impl Iterator<Item = (String, String)> {
        let first = self.jobs().take(self.listed.len() + self.tests.len());
        first.map(|job| (self.subjects[job.subject].label.clone(), job.spec.test))
    }

    /// How many runs [`Plan::jobs`] has. Of very many it is a close guess.
    pub fn count(&self) -> u64 {
        match self.seeded_runs() {
            ..=100_000 => self.jobs().count() as u64,
            runs => runs / u64::from(self.options.shard.of) + self.listed.len() as u64,
        }
    }
}

/// Benches of one name are told apart by the folders that they lie in.
fn label(bench: &Bench, all: &[Bench]) -> String {
    let ending = |bench: &Bench, folders: usize| {
        let above = bench.source.folder().iter().rev().take(folders);
        above.fold(bench.name.clone(), |name, folder| format!("{}/{name}", folder.display()))
    };
    let others = all.iter().filter(|other| other.target.bench != bench.target.bench);
    let is_unique = |&folders: &usize| {
        others.clone().all(|other| ending(other, folders) != ending(bench, folders))
    };
    let folders = (0..=bench.source.folder().iter().count()).find(is_unique);
    bench.target.label(&folders.map_or(bench.target.bench.clone(), |count| ending(bench, count)))
}
