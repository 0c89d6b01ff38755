//! Everything in a results folder, for reports.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::bins::Layouts;
use super::entry::{Entry, Layout};
use super::later::later_failures;
use super::manifest::{BenchInfo, Manifest};
use super::store::each_run;
use super::tally::{BenchResults, Tally, Totals};
use crate::base::{Error, Failure, Result};
use crate::bench::{RunRecord, Summary};
use crate::coverage::Share;

/// What a regression or a merge found.
#[derive(Clone, Debug, Default)]
pub struct Results {
    /// The verdict, the totals, the waivers and the failures, which it can group.
    pub summary: Summary,
    /// The coverage of each bench, in the order of their labels.
    pub benches: Vec<BenchResults>,
    /// Every run, in the order of the plan.
    pub runs: Vec<RunResult>,
    /// Functional coverage after each run that raised it, and after the last run.
    pub curve: Vec<CurvePoint>,
}

/// One run of a regression.
#[derive(Clone, Debug)]
pub struct RunResult {
    /// The label of its bench.
    pub bench: String,
    /// The test's name.
    pub test: String,
    /// The seed.
    pub seed: u64,
    /// Whether closure changed its weights.
    pub steered: bool,
    /// How it ended.
    pub verdict: Verdict,
    /// Cycles simulated.
    pub cycles: u64,
    /// Checks made.
    pub checks: u64,
    /// How long it took by the wall clock.
    pub elapsed: Duration,
    /// Its folder, with its [`RunRecord`]. Failed runs have one, as has each test's first seed.
    pub dir: Option<PathBuf>,
    /// The names of the other files that it wrote there, such as timelines.
    pub files: Vec<String>,
    /// Its measurements and remarks, if it has a folder.
    pub notes: Vec<String>,
}

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It passed.
    Passed,
    /// It failed.
    Failed(Box<Failure>),
    /// It failed as the bench file expects, for this reason.
    Expected(Box<Failure>, String),
    /// A cluster never finished it.
    Lost,
}

/// A point of the coverage curve.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CurvePoint {
    /// How many runs there have been.
    pub runs: u64,
    /// How many cycles they simulated.
    pub cycles: u64,
    /// The functional coverage in percent.
    pub percent: f64,
}

impl Results {
    /// Reads the `--out` folder of `regress` or `merge`, and the runs that have failed there under
    /// `run` since. With no regression there, it reads the runs that `run` left in it, or the one
    /// run whose folder it is.
    pub fn load(folder: &Path) -> Result<Self> {
        let Some(manifest) = Manifest::load(folder)? else { return Self::of_run_folders(folder) };
        let (mut loader, mut layouts) = (Loader::new(folder), Layouts::new());
        each_run(folder, &manifest, &mut layouts, |entry, all| loader.add(entry, &manifest, all))?;
        loader.add_later(later_failures(folder, &manifest));
        Ok(loader.close(&manifest, &layouts))
    }

    fn of_run_folders(folder: &Path) -> Result<Self> {
        let is_run = |dir: &Path| dir.join("run.json").is_file();
        let failed = |cause| Error::reading(folder, cause);
        let mut dirs: Vec<PathBuf> = match is_run(folder) {
            true if folder.file_name().is_some() => vec![folder.to_owned()],
            true => vec![folder.canonicalize().map_err(failed)?],
            false => fs::read_dir(folder).map_err(failed)?.flatten().map(|e| e.path()).collect(),
        };
        dirs.retain(|dir| is_run(dir));
        let Some(parent) = dirs.first().and_then(|dir| dir.parent()).map(Path::to_owned) else {
            return Err(Error::input(format!("there are no results in {}", folder.display()))
                .help("give the --out folder of `regress`, `merge` or `run`"));
        };
        // The newest comes first, so that runs of RTL that has changed since are left out.
        let written = |dir: &PathBuf| dir.join("run.json").metadata().ok()?.modified().ok();
        dirs.sort_by_cached_key(|dir| std::cmp::Reverse(written(dir)));
        Self::of_records(&parent, dirs.into_iter().map(|dir| Ok((RunRecord::load(&dir)?, dir))))
    }

    /// Adds up runs whose folders are in `out`, but for those whose RTL is not that of the first.
    pub(crate) fn of_records(
        out: &Path,
        runs: impl IntoIterator<Item = Result<(RunRecord, PathBuf)>>,
    ) -> Result<Self> {
        let (mut manifest, mut layouts) = (Manifest::default(), Layouts::new());
        let mut loader = Loader::new(out);
        for (order, run) in (0..).zip(runs) {
            let (record, dir) = run?;
            let RunRecord { name, target, rtl_hash, file_hash, expect, .. } = record.clone();
            let label = target.label(&name);
            let info = BenchInfo { label, target, rtl_hash, file_hash, expect, code: None };
            if manifest.admit(info.clone()).is_ok() {
                layouts.insert(Layout::id_of(&record), Layout::of(&record));
                let entry =
                    Entry::of(&info.label, order, record).stored(Some(&dir), Duration::ZERO);
                loader.add(entry, &manifest, &layouts);
            }
        }
        Ok(loader.close(&manifest, &layouts))
    }
}

/// Where a run comes in the plan: its order, and for those of different plans, its key.
type Place = (u64, u64);

struct Loader {
    tally: Tally,
    runs: Vec<(Place, RunResult)>,
    /// For each bin, the first run that hit it.
    first_hits: Vec<Option<Place>>,
}

impl Loader {
    fn new(folder: &Path) -> Self {
        Self { tally: Tally::new(folder), runs: Vec::new(), first_hits: Vec::new() }
    }

    fn add(&mut self, entry: Entry, manifest: &Manifest, layouts: &Layouts) {
        let verdict = match self.tally.add(&entry, &manifest.benches, layouts).cloned() {
            None if entry.lost => Verdict::Lost,
            None => Verdict::Passed,
            Some(run) => match run.expected {
                Some(reason) => Verdict::Expected(run.failure.into(), reason),
                None => Verdict::Failed(run.failure.into()),
            },
        };
        let place = (entry.order, entry.key());
        self.first_hits.resize(self.tally.bins.hits.len(), None);
        for (bin, _) in self.tally.bins.hit_by(&entry) {
            self.first_hits[bin] = Some(self.first_hits[bin].map_or(place, |p| p.min(place)));
        }
        let run = RunResult {
            dir: self.tally.dir(&entry),
            bench: entry.bench,
            steered: !entry.spec.weights.is_empty(),
            test: entry.spec.test,
            seed: entry.spec.seed,
            verdict,
            cycles: entry.outcome.cycles,
            checks: entry.outcome.checks,
            elapsed: Duration::from_micros(entry.microseconds),
            files: entry.outcome.findings.artifacts,
            notes: entry.outcome.findings.notes,
        };
        self.runs.push((place, run));
    }

    /// Adds the failures that came after a regression, but for those that it has too.
    fn add_later(&mut self, mut runs: Vec<(RunRecord, PathBuf)>) {
        runs.retain(|(_, dir)| self.tally.summary.failures.iter().all(|known| known.dir != *dir));
        let note = format!("{} of the failures came from `run`, after the regression", runs.len());
        self.tally.summary.notes.extend((!runs.is_empty()).then_some(note));
        for (record, dir) in runs {
            let label = record.target.label(&record.name);
            let entry = Entry::of(&label, u64::MAX, record).stored(Some(&dir), Duration::ZERO);
            // The regression's bins and expected failures may be those of another bench file.
            self.add(Entry { layout: None, ..entry }, &Manifest::default(), &Layouts::new());
        }
    }

    fn close(mut self, manifest: &Manifest, layouts: &Layouts) -> Results {
        self.runs.sort_by_key(|(place, _)| *place);
        let goal = self.first_hits.iter().zip(&self.tally.bins.excluded).filter(|bin| !bin.1);
        let mut first_hits: Vec<Place> = goal.filter_map(|(first, _)| *first).collect();
        first_hits.sort_unstable();
        let total = self.tally.bins.share().total;
        let (mut curve, mut cycles, mut covered) = (Vec::new(), 0, 0);
        for (runs, (place, run)) in (1..).zip(&self.runs) {
            cycles += run.cycles;
            let before = covered;
            covered = first_hits.partition_point(|first| first <= place) as u64;
            if covered > before || runs == self.runs.len() as u64 {
                curve.push(CurvePoint {
                    runs,
                    cycles,
                    percent: Share { covered, total }.percent(),
                });
            }
        }
        let Totals { summary, benches, .. } = self.tally.close(manifest, layouts);
        Results { summary, benches, runs: self.runs.into_iter().map(|run| run.1).collect(), curve }
    }
}
