//! The `[protection]` section of a bench file.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::aps::{ApsAttributes, Command};
use super::frer::FrerAttributes;
use super::{Plan, Rate};
use crate::base::{Number, OneOrMany};

/// A protection function, and how the design that has it is reached.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ProtectionConfig {
    /// The attributes, if the design is both ends of an APS protection group.
    pub aps: Option<ApsAttributes>,
    /// The attributes, if the design is a FRER listener, with or without its talker.
    pub frer: Option<FrerAttributes>,
    /// Which interface and pin is which.
    pub pins: PinMap,
    /// The most cycles from an input to its effect on a selector, a counter or a link; 32 by default.
    pub latency: u32,
    /// Whether client frames have a VLAN tag. Each frame takes one of the list; both by default.
    pub vlan_tags: OneOrMany<bool>,
    /// The design's shaper on each link, if it has them. An empty table takes the mapping's values.
    pub egress: Option<EgressConfig>,
    /// Register fields and inputs to write after reset, in order. Each value is an expression over
    /// the attributes. A register array without an index gets the value in each element.
    pub setup: IndexMap<String, Number>,
    /// Register fields and outputs to read at the end. Each must equal its expression over the
    /// model's counters.
    pub readback: IndexMap<String, Number>,
    /// How an operator's commands reach the ends of an APS group.
    pub command: Option<CommandConfig>,
}

impl Default for ProtectionConfig {
    fn default() -> Self {
        Self {
            aps: None,
            frer: None,
            pins: PinMap::default(),
            latency: 32,
            vlan_tags: OneOrMany::Many(vec![false, true]),
            egress: None,
            setup: IndexMap::new(),
            readback: IndexMap::new(),
            command: None,
        }
    }
}

/// `[protection.pins]`. The first four name AXI-Stream interfaces, or tables of several. For APS,
/// end A comes before end Z, and within an end the working path before the protection path.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PinMap {
    /// Client frames into the design. A FRER design without a talker has none.
    pub input: OneOrMany<String>,
    /// Frames from the design to the links. A FRER design without a talker has none.
    pub transmit: OneOrMany<String>,
    /// Frames from the links to the design. TUSER marks an errored frame.
    pub receive: OneOrMany<String>,
    /// Client frames out of the design.
    pub output: OneOrMany<String>,
    /// For each `receive` interface, an input that is high while its link is up. A pin of several
    /// bits stands for as many links, and `"!los"` inverts one.
    pub link_up: OneOrMany<String>,
    /// APS: for each end, a bit that is high while it selects the protection path, or with `!` low.
    pub selected: OneOrMany<String>,
    /// FRER: an output that pulses when a latent error test finds one.
    pub latent_error: Option<String>,
}

/// `[protection.egress]`: the token bucket that the design has on each link.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct EgressConfig {
    /// Its rate; by default halfway from CIR to PIR.
    pub rate: Option<Rate>,
    /// Its size in bytes; by default two of the longest frames.
    pub burst: Option<u32>,
    /// The bytes that it charges for each frame beyond those on the stream: 24 for FCS, preamble
    /// and gap.
    pub overhead: u8,
}

impl EgressConfig {
    /// The rate and the size.
    pub(super) fn bucket(self, plan: &Plan) -> (Rate, usize) {
        (
            self.rate.unwrap_or(plan.egress_rate()),
            self.burst.map_or(plan.egress_burst(), |bytes| bytes as usize),
        )
    }
}

/// `[protection.command]`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CommandConfig {
    /// The register field or input of each end. An input holds a code for one cycle, and otherwise 0.
    pub to: [String; 2],
    /// The code of each command that the design has. `clear` is needed.
    pub codes: IndexMap<Command, u64>,
}
