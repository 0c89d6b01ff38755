//! The totals of any number of runs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::RunRecord;
use crate::base::{Digest, Failure};
use crate::coverage::CoverageCounts;
use crate::vip::Waiver;

/// Totals that do not depend on the order in which runs are added.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    /// How many runs passed.
    pub passed: u64,
    /// How many runs passed on the protocol alone, with no data checked.
    pub protocol_only: u64,
    /// The runs that failed.
    pub failures: Vec<FailedRun>,
    /// Cycles simulated.
    pub cycles: u64,
    /// Checks made.
    pub checks: u64,
    /// Totals such as `frames`.
    pub counts: BTreeMap<String, u64>,
    /// A hash of all that the monitors saw.
    pub digest: u64,
    /// The functional coverage of the runs that passed.
    pub coverage: CoverageCounts,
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
    /// What failed.
    #[serde(flatten)]
    pub failure: Failure,
}

impl Summary {
    /// Adds a run, whose record is saved in `dir` if it failed.
    pub fn add(&mut self, record: &RunRecord, dir: &Path) {
        let RunRecord { name, spec, outcome, .. } = record;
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
            self.waivers.entry(waiver.rule.clone()).or_insert_with(unbroken).violations +=
                waiver.violations;
        }
        match outcome.failure.clone() {
            Some(failure) => self.failures.push(FailedRun {
                bench: name.clone(),
                test: spec.test.clone(),
                seed: spec.seed,
                dir: dir.to_owned(),
                failure,
            }),
            None => {
                self.passed += 1;
                self.protocol_only += u64::from(outcome.protocol_only);
                self.coverage.merge(&outcome.coverage);
            }
        }
    }

    /// Whether something ran and nothing failed.
    pub fn is_pass(&self) -> bool {
        self.passed > 0 && self.failures.is_empty()
    }
}
