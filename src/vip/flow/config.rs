//! The `[scoreboard.NAME]` table of a bench file.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::{Number, OneOrMany};

/// What must come out of some channels, given what goes into others. With only `from` and `to`,
/// each item must come out unchanged and in order.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct ScoreboardConfig {
    /// The channels that items go into. Each keeps its order; they may mix in any way.
    pub from: OneOrMany<String>,
    /// The channels that they come out of. If this is `from`, its replies are checked.
    pub to: OneOrMany<String>,
    /// Marks the function as a guess, so that a failure points here.
    pub assumed: bool,
    /// The value of each output field that is not a copy of the input field with its name: an
    /// expression over the input's fields, the parameters and `source`, its position in `from`.
    pub expect: IndexMap<String, Number>,
    /// Output fields that are not compared.
    pub ignore: OneOrMany<String>,
    /// An expression that is 0 for inputs that give no output. A frame's first beat decides.
    pub when: Option<Number>,
    /// Where an item goes: `"all"` (the default), `"any"`, or an expression that gives a position
    /// in `to`. Past the last position it goes nowhere. A frame's first beat decides.
    pub route: Option<Number>,
    /// An expression over the output's fields. Only items with the same key keep their order.
    pub key: Option<String>,
    /// The bench does not reuse a `key`, which must be a field, until its item has come out.
    pub unique: bool,
    /// Whether items keep their order.
    pub order: Order,
    /// Compares the bytes of frames rather than beats. This is the default where `data` changes
    /// its width.
    pub frames: bool,
    /// With `frames`, the highest part of `data` comes first.
    pub big_endian: bool,
    /// Frames from different inputs may alternate beat by beat.
    pub interleave: bool,
    /// The C function, marked with `PINWRIGHT_REFERENCE`, that predicts each output.
    pub reference: Option<String>,
    /// Another such function, called with no words at power-on and at each reset.
    pub reference_reset: Option<String>,
    /// The fewest cycles from an input's first offer to its output's.
    pub min_latency: Option<Number>,
    /// The most. Cycles in which the bench stalls that output do not count.
    pub max_latency: Option<Number>,
}

impl ScoreboardConfig {
    /// One between two channels, with nothing else set.
    pub fn between(from: &str, to: &str) -> Self {
        let [from, to] = [from, to].map(|name| OneOrMany::One(name.to_owned()));
        Self { from, to, ..Self::default() }
    }
}

/// Whether a design keeps items in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// Those from one input to one output, with one key, do.
    #[default]
    Kept,
    /// Each must come out once, in any order.
    Any,
}
