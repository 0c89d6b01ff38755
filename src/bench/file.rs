//! The format of a bench file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::areas::AmbaConfig;
use super::hierarchy::{ModuleConfig, Structure};
use crate::base::{Bits, Error, OneOrMany, Result, Source};
use crate::protection::ProtectionConfig;
use crate::protection::aps::ApsAttributes;
use crate::protection::frer::FrerAttributes;
use crate::ral::RegistersConfig;
use crate::sim::{ClockConfig, Design, ResetConfig};
use crate::vip::{
    BusConfig, CoverConfig, InterfaceConfig, Limits, MemoryConfig, OccupancyConfig, Pace,
    RuleConfig, ScoreboardConfig,
};

/// A Pinwright bench: a design, how to drive it and what to check.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct BenchFile {
    /// The version of this format: 1.
    pub version: Option<u32>,
    /// How many cycles the random traffic of a run lasts; 50000 by default.
    pub cycles: Option<u64>,
    /// What to build.
    pub design: DesignSection,
    /// The clocks, by name. The first one counts the cycles.
    pub clock: IndexMap<String, ClockConfig>,
    /// The resets, by name.
    pub reset: IndexMap<String, ResetConfig>,
    /// Inputs that hold one value. Those that nothing drives hold 0.
    pub tie: IndexMap<String, Bits>,
    /// Bus types, by name.
    pub bus: IndexMap<String, BusConfig>,
    /// The interfaces, by name.
    pub interface: IndexMap<String, InterfaceConfig>,
    /// What lies behind each AXI or APB interface, and limits on its traffic, by its name.
    pub amba: IndexMap<String, AmbaConfig>,
    /// What must come out of the design, given what goes in.
    pub scoreboard: IndexMap<String, ScoreboardConfig>,
    /// Levels and flags that follow from how many items the design holds, by name.
    pub occupancy: IndexMap<String, OccupancyConfig>,
    /// Memories on described buses, and those that only DPI code reaches.
    pub memory: IndexMap<String, MemoryConfig>,
    /// The design's registers and tables.
    pub registers: Option<RegistersConfig>,
    /// The ports and the features of an Ethernet switch.
    pub switch: Option<super::areas::SwitchConfig>,
    /// The requirement and the pin map of an APS or FRER design.
    pub protection: Option<ProtectionConfig>,
    /// The user's own temporal rules, by name.
    pub rule: IndexMap<String, RuleConfig>,
    /// The user's own cover points and crosses, by name.
    pub cover: IndexMap<String, CoverConfig>,
    /// The design as modules within modules, any of which can be the one under test.
    pub module: IndexMap<String, ModuleConfig>,
    #[serde(skip)]
    pub(super) structure: Structure,
    /// Rules that may be broken, each with the reason. A name may hold one `*`.
    pub waive: IndexMap<String, String>,
    /// Cover points and bins that are not part of the goal, each with the reason.
    pub exclude: IndexMap<String, String>,
    /// Code that is not part of the goal, as `FILE[:LINE[-LINE]] [KIND [NAME]]`, with the reason.
    pub exclude_code: IndexMap<String, String>,
    /// Failures that are known, and do not fail a regression.
    pub expect: Vec<super::Expectation>,
    /// When a run ends.
    pub limits: Limits,
    /// Changes to the tests that come with the bench, and further tests.
    pub test: IndexMap<String, TestConfig>,
}

impl BenchFile {
    /// The version of the format that this release writes.
    pub const VERSION: u32 = 1;

    /// Reads a bench file.
    pub fn parse(source: &Source) -> Result<Self> {
        // A newer format would fail on its new keys, so the version is looked at first.
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<u32>,
        }
        if let Some(version) =
            source.parse_toml::<Versioned>()?.version.filter(|&v| v != Self::VERSION)
        {
            let message = format!("this release reads version {}, not {version}", Self::VERSION);
            return Err(
                source.locate(Error::input(message).help("upgrade Pinwright").key("version"))
            );
        }
        source.parse_toml()
    }

    /// The files beside the design's that decide what its runs do.
    pub(super) fn data_files(&self) -> impl Iterator<Item = &PathBuf> {
        let map = self.registers.iter().flat_map(|registers| &registers.import);
        let memories = self.memory.values().map(|memory| &memory.preload);
        let preloads = memories.chain(self.amba.values().map(|port| &port.preload));
        let preloads = preloads.flat_map(|files| files.iter().map(|preload| &preload.file));
        let stimulus = self.test.values().flat_map(|test| test.play.values().chain(&test.shrunk));
        map.chain(preloads).chain(stimulus)
    }

    /// The JSON Schema of a bench file.
    pub fn schema() -> schemars::Schema {
        schemars::schema_for!(BenchFile)
    }
}

/// The `[design]` table. Paths start from the folder of the bench file.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct DesignSection {
    /// The module under test. Needed only if several are not instantiated.
    pub top: Option<String>,
    /// SystemVerilog and Verilog files, and C or C++ files for DPI.
    pub sources: OneOrMany<PathBuf>,
    /// Files that list sources and options, as for Verilator's `-f`.
    pub filelists: OneOrMany<PathBuf>,
    /// Where `` `include `` looks.
    pub include_dirs: OneOrMany<PathBuf>,
    /// Preprocessor macros. An empty string only defines the name.
    pub defines: BTreeMap<String, Scalar>,
    /// Parameters of the top module.
    pub parameters: BTreeMap<String, Scalar>,
    /// Arguments for `$test$plusargs` and `$value$plusargs`, like `"+verbose"`.
    pub plusargs: OneOrMany<String>,
    /// More arguments for Verilator.
    pub verilator_flags: OneOrMany<String>,
    /// Internal signals to read, by their path below the top module. `u_fifo.*` stands for every
    /// port of an instance.
    pub probes: OneOrMany<String>,
    /// Internal signals to read and to force.
    pub forces: OneOrMany<String>,
    /// The type of each interface port whose declaration leaves it open, like `"axi_if.slave"`.
    pub interface_ports: BTreeMap<String, String>,
}

/// The value of a parameter or macro.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, a string, true or false")]
pub(crate) enum Scalar {
    /// Stands for 1 or 0.
    Flag(bool),
    /// A whole number.
    Integer(i64),
    /// A real number.
    Real(f64),
    /// A Verilog literal or any other text.
    Text(String),
}

impl Scalar {
    fn text(&self) -> String {
        match self {
            Self::Flag(flag) => u8::from(*flag).to_string(),
            Self::Integer(number) => number.to_string(),
            Self::Real(number) => format!("{number:?}"),
            Self::Text(text) => text.clone(),
        }
    }
}

impl DesignSection {
    pub(super) fn design(&self, folder: &Path) -> Design {
        let texts = |values: &BTreeMap<String, Scalar>| {
            values.iter().map(|(name, value)| (name.clone(), value.text())).collect()
        };
        let mut design = Design::new().base(folder);
        design.top = self.top.clone().filter(|top| !top.is_empty());
        design.sources = self.sources.to_vec();
        design.filelists = self.filelists.to_vec();
        design.include_dirs = self.include_dirs.to_vec();
        design.defines = texts(&self.defines);
        design.parameters = texts(&self.parameters);
        design.verilator_flags = self.verilator_flags.to_vec();
        design.probes = self.probes.to_vec();
        design.forces = self.forces.to_vec();
        design.interface_ports = self.interface_ports.clone();
        design
    }
}

/// A `[test.NAME]` table: it changes the test of that name, or makes a new one from another.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct TestConfig {
    /// For a new test, the one that it starts from; by default the first.
    pub like: Option<String>,
    /// The file of a shrunk run, from `pinwright shrink`. The test repeats that run.
    pub shrunk: Option<PathBuf>,
    /// What the test is for.
    pub about: Option<String>,
    /// Leaves the test out unless `--test` names it.
    pub skip: bool,
    /// How many cycles its random traffic lasts.
    pub cycles: Option<u64>,
    /// Whether it resets the design in mid-traffic.
    pub resets: Option<bool>,
    /// The pace of each interface that differs in this test.
    pub pace: IndexMap<String, Pace>,
    /// Inputs that are tied differently in this test.
    pub tie: IndexMap<String, Bits>,
    /// The stimulus file or generator configuration to play onto each interface or channel, in
    /// place of its random traffic.
    pub play: IndexMap<String, PathBuf>,
    /// The most cycles for which the design may hold up a vector that is played.
    pub max_hold: Option<u64>,
    /// The attributes of `[protection.aps]` that differ in this test.
    pub aps: Option<ApsAttributes>,
    /// The attributes of `[protection.frer]` that differ in this test.
    pub frer: Option<FrerAttributes>,
    /// More plusargs.
    pub plusargs: OneOrMany<String>,
}

impl TestConfig {
    /// Refuses a key that the others would leave with no effect.
    pub(super) fn check(&self) -> Result<()> {
        if self.max_hold.is_some() && self.play.is_empty() {
            return Err(Error::input("`max_hold` goes with `play`").key("max_hold"));
        }
        let changes = [
            ("like", self.like.is_some()),
            ("cycles", self.cycles.is_some()),
            ("resets", self.resets.is_some()),
            ("pace", !self.pace.is_empty()),
            ("tie", !self.tie.is_empty()),
            ("play", !self.play.is_empty()),
            ("aps", self.aps.is_some()),
            ("frer", self.frer.is_some()),
            ("plusargs", !self.plusargs.is_empty()),
        ];
        match changes.into_iter().find(|&(_, is_set)| is_set && self.shrunk.is_some()) {
            Some((key, _)) => Err(Error::input(format!(
                "a shrunk run is repeated as it was, so it takes no `{key}`"
            ))
            .key(key)),
            None => Ok(()),
        }
    }

    /// This table, with the paces, ties and plusargs of `like` that it does not set itself.
    pub(super) fn on_top_of(&self, like: &Self) -> Self {
        let (mut pace, mut tie) = (like.pace.clone(), like.tie.clone());
        pace.extend(self.pace.clone());
        tie.extend(self.tie.clone());
        Self {
            pace,
            tie,
            plusargs: OneOrMany::Many([&*self.plusargs, &*like.plusargs].concat()),
            ..self.clone()
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn the_bench_files_of_the_manual_and_their_parts_parse() {
        let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs")).unwrap();
        let files = files.map(|file| file.unwrap().path());
        let mut parsed = 0;
        for page in files.filter(|file| file.extension().is_some_and(|kind| kind == "md")) {
            let text = fs::read_to_string(&page).unwrap();
            for block in text.split("```").filter_map(|block| block.strip_prefix("toml\n")) {
                let table: toml::Table = block.parse().unwrap_or_else(|e| panic!("{page:?}: {e}"));
                let whole = match table.keys().next().unwrap().as_str() {
                    // A generator configuration, which `tests/docs` runs.
                    "axi" if page.ends_with("stimulus.md") => continue,
                    "fields" => format!("[interface.it]\nbus = 'it'\nrole = 'source'\n{block}"),
                    "instances" => format!("[module.it]\n{block}"),
                    _ => block.to_owned(),
                };
                BenchFile::parse(&Source::new(&page, &whole)).unwrap_or_else(|e| panic!("{e}"));
                parsed += 1;
            }
        }
        assert!(parsed >= 20, "only {parsed} blocks were recognised");
    }
}
