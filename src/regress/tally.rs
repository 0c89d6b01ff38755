//! Adds up runs as they end, in memory that grows only with their failures.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::bins::{Bins, Layouts};
use super::entry::Entry;
use super::manifest::{BenchInfo, Goals, Manifest};
use crate::bench::{FailedRun, RunSpec, Summary, Target};
use crate::coverage::{CodeCoverage, CoverageCounts, Share};

/// The coverage of one bench with one set of parameters, from the runs that passed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BenchResults {
    /// Its name, and what the command line changed: `fifo:DEPTH=4`.
    pub label: String,
    /// How to open it.
    pub target: Target,
    /// Identifies its RTL.
    pub rtl_hash: String,
    /// Its functional coverage, with the holes and exclusions.
    pub coverage: CoverageCounts,
    /// Its code coverage, with the text of its sources.
    pub code: Option<CodeCoverage>,
}

/// The verdict of a regression or a merge.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Totals {
    /// The totals and the failures.
    pub summary: Summary,
    /// The coverage of each bench, in the order of their labels.
    pub benches: Vec<BenchResults>,
    /// The goals that it fell short of.
    pub missed: Goals,
}

#[derive(Default)]
struct BenchTally {
    /// The tests that have a result.
    tests: BTreeSet<String>,
    counters: Vec<u64>,
    /// For each expected failure: how many of its runs passed, and how many showed it.
    expected: Vec<(u64, u64)>,
}

pub(super) struct Tally {
    folder: PathBuf,
    pub summary: Summary,
    pub bins: Bins,
    /// The runs that failed unexpectedly, each with the label of its bench.
    pub failed: Vec<(String, RunSpec)>,
    /// Where each run that failed comes in its plan, by its folder.
    places: BTreeMap<PathBuf, u64>,
    benches: BTreeMap<String, BenchTally>,
}

impl Tally {
    /// `folder` holds the folders of the runs.
    pub fn new(folder: &Path) -> Self {
        let (summary, bins, failed, places, benches) = Default::default();
        Self { folder: folder.to_owned(), summary, bins, failed, places, benches }
    }

    /// Adds a run. If it failed, returns it as the summary has it.
    pub fn add(
        &mut self,
        entry: &Entry,
        benches: &[BenchInfo],
        layouts: &Layouts,
    ) -> Option<&FailedRun> {
        let Entry { bench, spec, outcome, .. } = entry;
        if entry.lost {
            self.summary.lost.push(format!("{bench} {} {}", spec.test, spec.seed));
            return None;
        }
        self.bins.add(entry, layouts);
        let tally = self.benches.entry(bench.clone()).or_default();
        tally.tests.insert(spec.test.clone());
        for (at, count) in entry.code.nonzero() {
            tally.counters.resize(tally.counters.len().max(at + 1), 0);
            tally.counters[at] = tally.counters[at].saturating_add(count);
        }
        let expect =
            benches.iter().find(|info| info.label == *bench).map_or(&[][..], |i| &i.expect);
        tally.expected.resize(tally.expected.len().max(expect.len()), (0, 0));
        let mut reason = None;
        for (expectation, (passed, shown)) in expect.iter().zip(&mut tally.expected) {
            match &outcome.failure {
                None => *passed += u64::from(expectation.concerns(spec)),
                Some(failure) if expectation.explains(spec, failure) => {
                    *shown += 1;
                    reason.get_or_insert_with(|| expectation.reason.clone());
                }
                Some(_) => {}
            }
        }
        let (dir, expected) = (self.dir(entry).unwrap_or_default(), reason.is_some());
        if outcome.failure.is_some() {
            self.places.insert(dir.clone(), entry.order);
            self.failed.extend((!expected).then(|| (bench.clone(), spec.clone())));
        }
        self.summary.add_outcome(bench, spec, outcome, &dir, reason);
        let runs = if expected { &self.summary.expected } else { &self.summary.failures };
        runs.last().filter(|_| outcome.failure.is_some())
    }

    /// The folder of a run, if it has one.
    pub fn dir(&self, entry: &Entry) -> Option<PathBuf> {
        Some(self.folder.join(Path::new(entry.dir.as_ref()?).file_name()?))
    }

    /// The verdict, and the coverage of each bench.
    pub fn close(&self, manifest: &Manifest, layouts: &Layouts) -> Totals {
        let mut summary = self.summary.clone();
        let mut benches: Vec<&BenchInfo> = manifest.benches.iter().collect();
        benches.sort_by_key(|info| &info.label);
        let results: Vec<_> = benches.iter().map(|info| self.bench(info, layouts)).collect();
        for BenchResults { label, coverage, code, .. } in &results {
            let name = |name| if results.len() > 1 { format!("{label}/{name}") } else { name };
            let CoverageCounts { points, excluded } = coverage.clone();
            summary.coverage.points.extend(points.into_iter().map(|(p, bins)| (name(p), bins)));
            summary.coverage.excluded.extend(excluded.into_iter().map(|(b, why)| (name(b), why)));
            code.iter().for_each(|code| code.add_shares(&mut summary.code_coverage));
        }
        for info in benches {
            let counts = self.benches.get(&info.label).into_iter().flat_map(|b| &b.expected);
            for (expectation, &(passed, shown)) in info.expect.iter().zip(counts) {
                if passed > 0 && shown == 0 {
                    summary.now_passing.push(format!("{} {expectation}", info.label));
                }
            }
        }
        for runs in [&mut summary.failures, &mut summary.expected] {
            runs.sort_by_cached_key(|run| (self.places.get(&run.dir), run.dir.clone()));
        }
        summary.lost.sort();
        let missed = self.judge(manifest, &mut summary);
        Totals { summary, benches: results, missed }
    }

    fn bench(&self, info: &BenchInfo, layouts: &Layouts) -> BenchResults {
        let BenchInfo { label, target, rtl_hash, mut code, .. } = info.clone();
        if let (Some(code), Some(tally)) = (&mut code, self.benches.get(&label)) {
            code.count(&tally.counters);
        }
        BenchResults { coverage: self.bins.counts(&label, layouts), label, target, rtl_hash, code }
    }

    /// Names the tests that a budget left with no result. One that always hangs is among them.
    fn never_run(&self, manifest: &Manifest) -> Option<String> {
        const NAMED: usize = 8;
        let planned: BTreeSet<_> = manifest.parts.iter().flat_map(|part| &part.tests).collect();
        let lacking = planned.into_iter().filter(|(bench, test)| {
            self.benches.get(bench).is_none_or(|tally| !tally.tests.contains(test))
        });
        let names: Vec<String> = lacking.map(|(bench, test)| format!("{bench} {test}")).collect();
        match names.len() {
            0 => self.benches.is_empty().then(|| "no run has a result".to_owned()),
            1..=NAMED => Some(format!("no run has finished of {}", names.join(", "))),
            count => Some(format!("no run has finished of {count} tests, such as {}", names[0])),
        }
    }

    /// Holds the totals against the plan and the goals, and gives those that were missed.
    fn judge(&self, manifest: &Manifest, summary: &mut Summary) -> Goals {
        for part in manifest.unfinished() {
            let what = match part.shard.of {
                1 => "the regression".to_owned(),
                _ => format!("shard {}", part.shard),
            };
            summary.shortfalls.push(format!("{what} did not finish; add --resume to its command"));
        }
        summary.notes.extend(manifest.parts.iter().filter_map(|part| part.cut_short.clone()));
        summary.notes.dedup();
        let missing: Vec<String> =
            manifest.missing_shards().iter().map(|s| s.to_string()).collect();
        if !missing.is_empty() {
            // A shard that never reported must not let the whole regression pass.
            let lines = if manifest.merged { &mut summary.shortfalls } else { &mut summary.notes };
            lines.push(format!("these results lack shard {}", missing.join(", ")));
        }
        if summary.failures.is_empty() {
            summary.shortfalls.extend(self.never_run(manifest));
        }
        let code: Share = summary.code_coverage.values().copied().sum();
        let mut miss = |kind: &str, goal: Option<f64>, share: Share| {
            let goal = goal.filter(|&goal| share.percent() < goal)?;
            let line = format!("{kind} coverage is {share}, below the goal of {goal}%");
            summary.shortfalls.push(line);
            Some(goal)
        };
        Goals {
            functional: miss("functional", manifest.goals.functional, self.bins.share()),
            code: miss("code", manifest.goals.code, code),
        }
    }
}
