//! What identifies a run, and what is stored of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Target;
use crate::base::{Edits, Error, KnobInfo, Result, Weights, read_json, write_json};
use crate::vip::Outcome;

/// Everything that decides a run of a given bench.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunSpec {
    /// The test's name.
    pub test: String,
    /// The seed of all random choices and of the design's initial state.
    pub seed: u64,
    /// How long the random traffic lasts, if not as the bench says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cycles: Option<u64>,
    /// What shrinking changed.
    pub(crate) edits: Edits,
    /// What steering changed.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) weights: Weights,
}

impl RunSpec {
    /// A plain run of a test.
    pub fn new(test: &str, seed: u64) -> Self {
        Self { test: test.to_owned(), seed, ..Self::default() }
    }
}

/// A finished run, with all that is needed to repeat it. A run's folder holds it as `run.json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunRecord {
    /// The version of this format.
    pub version: u32,
    /// The bench's name.
    pub name: String,
    /// How to open the bench.
    pub target: Target,
    /// Identifies the RTL that ran.
    pub rtl_hash: String,
    /// Identifies the text of the bench file, and the data files that it names.
    pub file_hash: String,
    /// The failures that the bench file expected.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) expect: Vec<super::Expectation>,
    /// Which run it was.
    pub spec: RunSpec,
    /// How it went.
    pub outcome: Outcome,
    /// How many transactions each stream handed out.
    pub(crate) transactions: BTreeMap<String, u64>,
    /// The sources of gaps and stalls.
    pub(crate) paces: BTreeSet<String>,
    /// The weighted choices that it made, for steering. They are not stored.
    #[serde(skip)]
    pub(crate) knobs: Vec<KnobInfo>,
}

impl RunRecord {
    /// The version of the format that this release writes.
    pub(crate) const VERSION: u32 = 1;
    const FILE: &str = "run.json";

    /// Reads the record in a run's folder.
    pub fn load(run: &Path) -> Result<Self> {
        let path = if run.is_file() { run.to_owned() } else { run.join(Self::FILE) };
        if !path.exists() {
            return Err(Error::input(format!("{} is not the folder of a run", run.display()))
                .help("give the folder that a failure printed; it holds run.json"));
        }
        read_json(&path, Self::VERSION)
    }

    /// Whether it came to its own verdict. One that crashed or hung left no digest.
    pub(crate) fn has_verdict(&self) -> bool {
        self.outcome.digest != 0
    }

    /// The folder below `out` that belongs to this run.
    pub(crate) fn folder(&self, out: &Path) -> PathBuf {
        run_folder(out, &self.name, &self.target, &self.spec)
    }

    /// Writes the record into a run's folder.
    pub(crate) fn save(&self, run: &Path) -> Result<()> {
        write_json(&run.join(Self::FILE), self)
    }
}

/// The folder below `out` for a run. Runs that differ in anything get different folders.
pub(super) fn run_folder(out: &Path, name: &str, target: &Target, spec: &RunSpec) -> PathBuf {
    let plain = |c: char| if c.is_ascii_alphanumeric() || c == '_' { c } else { '-' };
    let [name, test] =
        [name, &spec.test].map(|text| text.chars().take(64).map(plain).collect::<String>());
    let identity = serde_json::json!([target, spec]).to_string();
    let tag = &blake3::hash(identity.as_bytes()).to_hex()[..6];
    out.join(format!("{name}-{test}-{}-{tag}", spec.seed))
}
