//! The head of a results folder: what was run, and how far it got.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::base::{Error, Result, read_json, write_atomic};
use crate::bench::{Expectation, Target};
use crate::coverage::CodeCoverage;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub version: u32,
    /// The name of the folder that holds the journals.
    pub journals: String,
    /// How many runs the journals held when it ended; 0 until then.
    #[serde(default)]
    pub runs: u64,
    /// One for a regression, and one for each regression in a merge.
    pub parts: Vec<Part>,
    pub goals: Goals,
    /// Whether `merge` wrote it, so that it stands for a whole regression.
    #[serde(default)]
    pub merged: bool,
    pub benches: Vec<BenchInfo>,
}

/// One call of `regress`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Part {
    /// A hash of what was to be run, which the shards of one regression share.
    pub plan: String,
    pub shard: Shard,
    /// How many seeds each test was to get; 0 if that was not recorded.
    #[serde(default)]
    pub seeds: u64,
    /// False while it runs, and after it was interrupted.
    pub ended: bool,
    /// The budget that ended it early.
    pub cut_short: Option<String>,
    /// If one did, here or before a resume: each test that was to run, after the label of its bench.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub tests: BTreeSet<(String, String)>,
}

/// The coverage that a regression must reach to pass, in percent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Goals {
    /// Of the bins of all cover points.
    pub functional: Option<f64>,
    /// Of all code coverage points.
    pub code: Option<f64>,
}

/// One of several equal parts of a regression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Shard {
    pub(super) of: u16,
    /// From 1.
    pub(super) number: u16,
}

impl Default for Shard {
    fn default() -> Self {
        Self { number: 1, of: 1 }
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').map(|(number, of)| (number.parse(), of.parse()));
        match numbers {
            Some((Ok(number), Ok(of))) if (1..=of).contains(&number) => Ok(Self { number, of }),
            _ => Err("write it as I/N, with I from 1 to N"),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.of)
    }
}

/// A bench with one set of parameters.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct BenchInfo {
    /// Its name, and what the command line changed: `fifo:DEPTH=4`.
    pub label: String,
    pub target: Target,
    pub rtl_hash: String,
    pub file_hash: String,
    pub expect: Vec<Expectation>,
    /// Its code coverage points, with no hits.
    pub code: Option<CodeCoverage>,
}

impl BenchInfo {
    /// Why runs of `other`, which has the same label, cannot be added to ours.
    fn conflict(&self, other: &Self) -> Option<&'static str> {
        if self.rtl_hash != other.rtl_hash {
            return Some("different RTL");
        }
        if self.file_hash != other.file_hash {
            return Some("a different bench file, or other data in the files that it names");
        }
        let (ours, theirs) = self.code.as_ref().zip(other.code.as_ref())?;
        (!ours.counts_alike(theirs)).then_some("the code coverage of another Verilator")
    }
}

impl Manifest {
    pub const VERSION: u32 = 1;
    pub const FILE: &str = "regression.json";

    /// `None` if the folder has none.
    pub fn load(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(Self::FILE);
        if !path.exists() {
            return Ok(None);
        }
        let manifest: Self = read_json(&path, Self::VERSION)?;
        if !manifest.journals.starts_with("runs-") || manifest.journals.contains('/') {
            return Err(Error::reading(&path, "it is damaged: `journals` is not `runs-...`"));
        }
        Ok(Some(manifest))
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        write_atomic(&folder.join(Self::FILE), |out| Ok(serde_json::to_writer(out, self)?))
    }

    /// Adds a bench, or says why its runs do not go with those that are here.
    pub fn admit(&mut self, bench: BenchInfo) -> Result<(), String> {
        let Some(known) = self.benches.iter_mut().find(|known| known.label == bench.label) else {
            self.benches.push(bench);
            return Ok(());
        };
        if let Some(conflict) = known.conflict(&bench) {
            return Err(format!("`{}` ran with {conflict}", bench.label));
        }
        // Both are the same but for where they lay. The choice must not depend on their order.
        let rank = |info: &BenchInfo| (info.code.is_none(), info.target.bench.clone());
        if rank(&bench) < rank(known) {
            *known = bench;
        }
        Ok(())
    }

    pub fn check_code_goal(&self) -> Result<()> {
        if self.goals.code.is_some() && self.benches.iter().any(|bench| bench.code.is_none()) {
            return Err(Error::input("--code-goal needs runs with --code-coverage"));
        }
        Ok(())
    }

    /// The parts that were interrupted, and that no other part makes up for.
    pub fn unfinished(&self) -> impl Iterator<Item = &Part> {
        let ended = |part: &Part| {
            let same = |other: &&Part| (&other.plan, other.shard) == (&part.plan, part.shard);
            self.parts.iter().filter(same).any(|other| other.ended)
        };
        self.parts.iter().filter(move |part| !ended(part))
    }

    /// The shards that belong with those that are here.
    pub fn missing_shards(&self) -> Vec<Shard> {
        let here: BTreeSet<_> = self.parts.iter().map(|part| (&part.plan, part.shard)).collect();
        let all = here.iter().flat_map(|&(plan, Shard { of, .. })| {
            (1..=of).map(move |number| (plan, Shard { number, of }))
        });
        all.collect::<BTreeSet<_>>().difference(&here).map(|&(_, shard)| shard).collect()
    }
}
