//! The totals of any number of runs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{RunRecord, RunSpec};
use crate::base::{Digest, Failure};
use crate::coverage::{CoverageCounts, Share};
use crate::vip::{Outcome, Waiver};

/// Totals that do not depend on the order in which runs are added.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    /// How many runs passed.
    pub passed: u64,
    /// How many runs passed on the protocol alone, with no data checked.
    pub protocol_only: u64,
    /// The runs that failed, but for those that were expected to.
    pub failures: Vec<FailedRun>,
    /// The runs that failed as the bench file expects.
    pub expected: Vec<FailedRun>,
    /// The expected failures that no run showed, one line each.
    pub now_passing: Vec<String>,
    /// The runs that a cluster was given and never finished, each as `BENCH TEST SEED`.
    pub lost: Vec<String>,
    /// What else keeps this from being a pass, such as a missed goal, one line each.
    pub shortfalls: Vec<String>,
    /// What the reader should know beside the verdict, one line each.
    pub notes: Vec<String>,
    /// Cycles simulated.
    pub cycles: u64,
    /// Checks made.
    pub checks: u64,
    /// Totals such as `frames`.
    pub counts: BTreeMap<String, u64>,
    /// A hash of all that the monitors saw.
    pub digest: u64,
    /// The functional coverage of the runs that passed. With several benches, the name of each
    /// point starts with `BENCH/`.
    pub coverage: CoverageCounts,
    /// The code coverage of the runs that passed, by kind of point.
    pub code_coverage: BTreeMap<String, Share>,
    /// The waived rules, by name.
    pub waivers: BTreeMap<String, Waiver>,
}

/// A run that failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FailedRun {
    /// The bench's name.
    pub bench: String,
    /// The test's name.
    pub test: String,
    /// The seed.
    pub seed: u64,
    /// The folder that `replay` and `shrink` take.
    pub dir: PathBuf,
    /// Why the failure is accepted, if the bench file expects it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<String>,
    /// What failed.
    #[serde(flatten)]
    pub failure: Failure,
}

/// Failures that seem to have one cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FailureGroup<'a> {
    /// The bench and the rule, and for an assertion or a panic its place in the source.
    pub cause: String,
    /// Its runs. The first is the one that failed soonest, and so the best to debug.
    pub runs: Vec<&'a FailedRun>,
}

impl FailedRun {
    /// Leaves out what differs between two showings of one fault: parameters, ports and values.
    fn cause(&self) -> String {
        let rule = &self.failure.rule;
        let bench = self.bench.split(':').next().unwrap_or_default();
        let is_index = |c: char| c.is_ascii_digit();
        let (owner, name) = rule.split_at(rule.rfind('.').unwrap_or(0));
        let mut owner: Vec<char> =
            owner.chars().map(|c| if is_index(c) { '*' } else { c }).collect();
        owner.dedup_by(|a, b| *a == '*' && *b == '*');
        let place = self.failure.place().map(|place| format!(" at {place}")).unwrap_or_default();
        format!("{bench} {}{name}{place}", String::from_iter(owner))
    }
}

impl Summary {
    /// Adds a run, whose record is saved in `dir` if it failed.
    pub fn add(&mut self, record: &RunRecord, dir: &Path) {
        self.add_outcome(&record.name, &record.spec, &record.outcome, dir, None);
    }

    pub(crate) fn add_outcome(
        &mut self,
        bench: &str,
        spec: &RunSpec,
        outcome: &Outcome,
        dir: &Path,
        expected: Option<String>,
    ) {
        self.cycles += outcome.cycles;
        self.checks += outcome.checks;
        for (count, amount) in &outcome.findings.counts {
            *self.counts.entry(count.clone()).or_default() += amount;
        }
        let mut digest = Digest::default();
        digest.add_text(&spec.test);
        digest.add(spec.seed);
        digest.add(outcome.digest);
        self.digest = self.digest.wrapping_add(digest.value());
        for waiver in &outcome.waivers {
            let unbroken = || Waiver { violations: 0, ..waiver.clone() };
            let total = self.waivers.entry(waiver.rule.clone()).or_insert_with(unbroken);
            total.violations += waiver.violations;
            if waiver.reason < total.reason {
                total.reason.clone_from(&waiver.reason);
            }
        }
        if let Some(unchecked) = &outcome.unchecked {
            let note = format!("in {bench}, nothing checks {unchecked}");
            if let Err(at) = self.notes.binary_search(&note) {
                self.notes.insert(at, note);
            }
        }
        let Some(failure) = outcome.failure.clone() else {
            self.passed += 1;
            self.protocol_only += u64::from(outcome.protocol_only);
            return self.coverage.merge(&outcome.coverage);
        };
        let runs = if expected.is_some() { &mut self.expected } else { &mut self.failures };
        let (bench, test, dir) = (bench.to_owned(), spec.test.clone(), dir.to_owned());
        runs.push(FailedRun { bench, test, seed: spec.seed, dir, expected, failure });
    }

    /// Whether something ran, nothing failed unexpectedly and nothing is missing.
    pub fn is_pass(&self) -> bool {
        (self.passed > 0 || !self.expected.is_empty())
            && self.failures.is_empty()
            && self.lost.is_empty()
            && self.shortfalls.is_empty()
    }

    /// The unexpected failures by cause, the largest group first.
    pub(crate) fn groups(&self) -> Vec<FailureGroup<'_>> {
        group(&self.failures)
    }

    /// The same for the expected failures.
    pub(crate) fn expected_groups(&self) -> Vec<FailureGroup<'_>> {
        group(&self.expected)
    }
}

fn group(failures: &[FailedRun]) -> Vec<FailureGroup<'_>> {
    let mut groups: IndexMap<String, Vec<&FailedRun>> = IndexMap::new();
    failures.iter().for_each(|run| groups.entry(run.cause()).or_default().push(run));
    groups.values_mut().for_each(|runs| runs.sort_by_key(|run| run.failure.cycle));
    groups.sort_by(|a, a_runs, b, b_runs| b_runs.len().cmp(&a_runs.len()).then(a.cmp(b)));
    groups.into_iter().map(|(cause, runs)| FailureGroup { cause, runs }).collect()
}
