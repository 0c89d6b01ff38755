//! The `[module.NAME]` tables of a bench file.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::{Bits, OneOrMany};
use crate::bench::areas::AmbaConfig;
use crate::bench::file::{Scalar, TestConfig};
use crate::ral::RegistersConfig;
use crate::sim::{ClockConfig, ResetConfig};
use crate::vip::{CoverConfig, InterfaceConfig, MemoryConfig, RuleConfig, ScoreboardConfig};

/// A `[module.NAME]` table, for the SystemVerilog module of that name. Its names are those inside
/// the module, wherever it is instantiated.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct ModuleConfig {
    /// Its external interfaces. Each `role` is that of its sibling, which the bench plays when the
    /// module is under test. Inside a larger module, the bench only watches them.
    pub interface: IndexMap<String, InterfaceConfig>,
    /// Interfaces on shells that `bind` puts inside it. The bench keeps its role on these.
    pub bound: IndexMap<String, InterfaceConfig>,
    /// The described modules inside it, by their instance names.
    pub instances: IndexMap<String, InstanceConfig>,
    /// Pairs of interfaces that are wired together: its own, or `INSTANCE.INTERFACE`.
    pub connections: Vec<[String; 2]>,
    /// Signals inside it for its rules and cover points to read.
    pub probes: OneOrMany<String>,
    /// What must come out of it, given what goes in.
    pub scoreboard: IndexMap<String, ScoreboardConfig>,
    /// Its temporal rules.
    pub rule: IndexMap<String, RuleConfig>,
    /// Its cover points and crosses.
    pub cover: IndexMap<String, CoverConfig>,
    /// Its rules that may be broken, each with the reason.
    pub waive: IndexMap<String, String>,
    /// Its cover points and bins that are not part of the goal, each with the reason.
    pub exclude: IndexMap<String, String>,
    /// Its clocks, if they are not those of the file.
    pub clock: IndexMap<String, ClockConfig>,
    /// When it is under test: its resets, if they are not those of the file.
    pub reset: IndexMap<String, ResetConfig>,
    /// When it is under test: its parameters.
    pub parameters: BTreeMap<String, Scalar>,
    /// When it is under test: inputs that hold one value.
    pub tie: IndexMap<String, Bits>,
    /// When it is under test: what lies behind its AXI and APB interfaces.
    pub amba: IndexMap<String, AmbaConfig>,
    /// When it is under test: memories on its described buses.
    pub memory: IndexMap<String, MemoryConfig>,
    /// When it is under test: its registers.
    pub registers: Option<RegistersConfig>,
    /// When it is under test: its own tests.
    pub test: IndexMap<String, TestConfig>,
}

/// One instance of a described module.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "expected a module's name, or a table with `module` and `clocks`")]
pub(crate) enum InstanceConfig {
    /// The module's name.
    Of(String),
    /// The same, where its clocks have other names than those outside it.
    Clocked {
        /// The module's name.
        module: String,
        /// For each of its clocks, the one outside it that drives it.
        clocks: IndexMap<String, String>,
    },
}

impl InstanceConfig {
    pub(super) fn module(&self) -> &str {
        let (Self::Of(module) | Self::Clocked { module, .. }) = self;
        module
    }

    pub(super) fn clocks(&self) -> impl Iterator<Item = (&String, &String)> {
        match self {
            Self::Of(_) => None,
            Self::Clocked { clocks, .. } => Some(clocks),
        }
        .into_iter()
        .flatten()
    }
}
