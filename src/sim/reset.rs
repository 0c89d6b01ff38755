//! Reset lines.

use schemars::JsonSchema;
use serde::Deserialize;

use super::clock::one_bit_inputs;
use super::{ClockId, Model, Pin};
use crate::base::{Context, Error, OneOrMany, Result};

/// A reset: a `[reset.NAME]` table of a bench file. It is active from time 0.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct ResetConfig {
    /// The inputs that it drives; by default the one called NAME.
    pub pin: Option<OneOrMany<String>>,
    /// The level that resets the design; high by default.
    pub active: Level,
    /// Whether it may be asserted at any instant, not only between edges of its clock.
    pub asynchronous: bool,
    /// The clock on whose falling edge it is released; by default the first.
    pub clock: Option<String>,
    /// It is held until every clock has made this many rising edges; 10 by default.
    pub cycles: u32,
    /// The rising edges that it needs to reach the outputs. Checks start after them; 4 by default.
    pub latency: u32,
    /// The cycles after its release in which the bench stays idle, for a design that synchronises it.
    pub settle: u32,
    /// Whether resets in mid-traffic assert this line too; true by default.
    pub mid_traffic: bool,
    /// It empties the design by itself. It is not asserted at power-on, and in mid-traffic it takes
    /// turns with the resets.
    pub flush: bool,
}

impl Default for ResetConfig {
    fn default() -> Self {
        Self {
            pin: None,
            active: Level::High,
            asynchronous: false,
            clock: None,
            cycles: 10,
            latency: 4,
            settle: 0,
            mid_traffic: true,
            flush: false,
        }
    }
}

impl ResetConfig {
    /// A reset that is active at this level, with nothing else set.
    pub fn active(active: Level) -> Self {
        Self { active, ..Self::default() }
    }
}

/// The level at which a one-bit signal is active.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// Active at 1.
    #[default]
    High,
    /// Active at 0.
    Low,
}

pub(crate) struct Reset {
    pins: Vec<Pin>,
    pub config: ResetConfig,
    pub clock: ClockId,
    asserted: bool,
}

impl Reset {
    /// The line starts inactive, so that asserting it at time 0 makes an edge.
    pub fn new(name: &str, config: &ResetConfig, clock: ClockId, model: &Model) -> Result<Self> {
        if config.cycles == 0 {
            return Err(Error::input("a reset lasts at least one cycle").key("cycles"));
        }
        let pins = one_bit_inputs(name, config.pin.as_deref(), model).key("pin")?;
        let mut reset = Self { pins, config: config.clone(), clock, asserted: false };
        reset.put(false);
        Ok(reset)
    }

    pub fn pins(&self) -> &[Pin] {
        &self.pins
    }

    pub fn is_asserted(&self) -> bool {
        self.asserted
    }

    pub fn put(&mut self, asserted: bool) {
        self.asserted = asserted;
        let high = asserted == (self.config.active == Level::High);
        self.pins.iter().for_each(|pin| pin.put(high.into()));
    }
}
