//! Reset lines: the driver of each, and the monitor that says what is on its pins.

use schemars::JsonSchema;
use serde::Deserialize;

use super::clock::one_bit_pins;
use super::{ClockId, Direction, Model, Pin, Wire};
use crate::base::{Context, Error, OneOrMany, Result};

/// A reset: a `[reset.NAME]` table of a bench file. It is active from time 0.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct ResetConfig {
    /// The inputs that it drives; by default the one called NAME. An output or a probe is only
    /// watched, for a reset that the design makes itself.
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

/// Whether the bench drives a reset whose pins go these ways. Otherwise the design makes it.
pub(crate) fn has_driver(pins: impl Iterator<Item = Direction>) -> bool {
    let is_made = |pin| matches!(pin, Direction::Output | Direction::Internal);
    !pins.map(is_made).reduce(|a, b| a && b).unwrap_or(false)
}

pub(crate) struct Reset {
    pub name: String,
    pins: Vec<Pin>,
    /// The pins again, true when active.
    wires: Vec<Wire>,
    pub config: ResetConfig,
    pub clock: ClockId,
    /// Whether the driver asserts it.
    held: bool,
    /// Whether the monitor last saw it asserted.
    seen: bool,
}

impl Reset {
    /// A driven line starts inactive, so that asserting it at time 0 makes an edge.
    pub fn new(name: &str, config: &ResetConfig, clock: ClockId, model: &Model) -> Result<Self> {
        if config.cycles == 0 {
            return Err(Error::input("a reset lasts at least one cycle").key("cycles"));
        }
        let pins = one_bit_pins(name, config.pin.as_deref(), model).key("pin")?;
        let wires = pins.iter().map(|pin| pin.wire(config.active == Level::Low)).collect();
        let (name, config) = (name.to_owned(), config.clone());
        let reset = Self { name, pins, wires, config, clock, held: false, seen: false };
        if reset.is_driven() {
            let inactive = reset.config.active == Level::Low;
            reset.pins.iter().try_for_each(|pin| pin.set(inactive)).key("pin")?;
        }
        Ok(reset)
    }

    pub fn pins(&self) -> &[Pin] {
        &self.pins
    }

    pub fn wires(&self) -> &[Wire] {
        &self.wires
    }

    /// Whether it [has a driver](has_driver).
    pub fn is_driven(&self) -> bool {
        has_driver(self.pins.iter().map(Pin::direction))
    }

    /// Whether the driver asserts it.
    pub fn is_held(&self) -> bool {
        self.held
    }

    /// Asserts or releases it, if it has a driver.
    pub fn hold(&mut self, held: bool) {
        if self.is_driven() && std::mem::replace(&mut self.held, held) != held {
            let high = held == (self.config.active == Level::High);
            self.pins.iter().for_each(|pin| pin.put(high.into()));
        }
    }

    /// Whether any of its pins was active when it was last [observed](Reset::observe).
    pub fn is_asserted(&self) -> bool {
        self.seen
    }

    /// Reads the pins, and says whether it has changed.
    #[inline]
    pub fn observe(&mut self) -> bool {
        let asserted = self.wires.iter().any(Wire::get) || self.wires.is_empty() && self.held;
        // A sequence may have released it early.
        self.held &= asserted;
        std::mem::replace(&mut self.seen, asserted) != asserted
    }
}
