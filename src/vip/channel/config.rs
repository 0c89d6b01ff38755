//! The description of a channel.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::Bits;
use crate::sim::{ClockId, Pin, Wire};
use crate::vip::{Pace, Vector};

/// Which end of a channel the bench is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The bench sends items to the design.
    Source,
    /// The bench takes items from the design.
    Sink,
    /// The bench drives nothing.
    Monitor,
}

impl Side {
    /// The side of a channel that runs the other way, as a response does.
    pub fn opposite(self) -> Self {
        match self {
            Self::Source => Self::Sink,
            Self::Sink => Self::Source,
            Self::Monitor => Self::Monitor,
        }
    }
}

/// How the two ends of a channel agree on a transfer. Each has a line from the source, called
/// `valid` here, and one from the sink, called `ready`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Handshake {
    /// A transfer is an edge with `valid` and `ready`. An offer holds until then.
    #[default]
    ValidReady,
    /// Each edge with `valid` is a transfer. With a latency and a clock enable, this also
    /// describes fixed-latency and stallable pipelines.
    #[serde(alias = "fixed_latency", alias = "clock_enable")]
    ValidOnly,
    /// Request rises, acknowledge rises, request falls, acknowledge falls.
    FourPhase,
    /// Request toggles, then acknowledge toggles to match.
    TwoPhase,
    /// The source raises an enable while the sink is not full, as in writing a FIFO.
    Push,
    /// The sink raises an enable while the source is not empty, as in reading a FIFO.
    Pull,
    /// Each edge with `valid` is a transfer and spends a credit, which the sink later returns.
    Credit,
    /// As `ValidReady`, but `ready` does not count in the first cycle of an offer, as on APB.
    #[serde(skip)]
    SetupAccess,
}

impl Handshake {
    /// Whether an item is on offer just while `valid` is up, and the lines mean nothing otherwise.
    pub(super) fn is_level(self) -> bool {
        matches!(self, Self::ValidReady | Self::ValidOnly | Self::SetupAccess)
    }
}

/// A handshake pin and its polarity.
#[derive(Clone)]
pub struct Line {
    /// The pin.
    pub pin: Pin,
    /// Whether 0 means yes, as it does when `full` stands for `ready`.
    pub inverted: bool,
}

impl Line {
    /// Whether it says yes.
    #[inline]
    pub fn get(&self) -> bool {
        self.pin.is_high() != self.inverted
    }

    #[inline]
    pub(super) fn put(&self, active: bool) {
        self.pin.put((active != self.inverted).into());
    }

    pub(super) fn wire(&self) -> Wire {
        self.pin.wire(self.inverted)
    }
}

impl From<Pin> for Line {
    fn from(pin: Pin) -> Self {
        Self { pin, inverted: false }
    }
}

/// How the bench drives a field that is on an `inout`. The field is sampled at the transfer.
#[derive(Clone)]
pub struct Tristate {
    /// The value that the bench puts on the pin.
    pub drive: Pin,
    /// The bits of the pin that the bench drives.
    pub enable: Pin,
    /// The position of the field that says which end drives.
    pub field: usize,
    /// Whether the source drives when that field is set, or when it is clear.
    pub source_drives_on: bool,
}

/// One field of a channel's items.
#[derive(Clone)]
pub struct FieldConfig {
    /// Its name in logs, expressions and messages.
    pub name: String,
    /// The pin, if the design has one.
    pub pin: Option<Pin>,
    /// Its width in bits.
    pub width: u32,
    /// The vector that it belongs to, which says who drives it.
    pub vector: Vector,
    /// What it holds when the design has no such pin, and in a new item.
    pub default: Bits,
    /// What the bench drives between items. Without one it drives noise, which must not matter.
    pub idle: Option<Bits>,
    /// What it holds in reset: the bench drives this, or checks that the design does.
    pub reset: Option<Bits>,
    /// Whether it follows the handshake by the channel's latency.
    pub late: bool,
    /// Set if its pin is an `inout`.
    pub tristate: Option<Tristate>,
}

impl FieldConfig {
    /// A data field on a pin.
    pub fn new(name: &str, pin: Pin) -> Self {
        Self::optional(name, Some(pin), 0, Bits::default())
    }

    /// A data field that has `width` bits and always holds `default` if there is no pin.
    pub fn optional(name: &str, pin: Option<Pin>, width: u32, default: impl Into<Bits>) -> Self {
        Self {
            name: name.to_owned(),
            width: pin.as_ref().map_or(width, Pin::width),
            pin,
            vector: Vector::Data,
            default: default.into(),
            idle: None,
            reset: None,
            late: false,
            tristate: None,
        }
    }

    /// Moves the field to another vector.
    #[must_use]
    pub fn vector(self, vector: Vector) -> Self {
        Self { vector, ..self }
    }
}

/// Everything about a channel. Start from [`ChannelConfig::new`].
#[derive(Clone)]
pub struct ChannelConfig {
    /// Leads the names of its rules and cover points, like `s_axi.aw`.
    pub name: String,
    /// The clock that it is sampled on.
    pub clock: ClockId,
    /// The bench's end.
    pub side: Side,
    /// How a transfer happens.
    pub handshake: Handshake,
    /// The source's line: valid, request, write enable or not empty. Without one, the design takes
    /// or gives an item in every cycle.
    pub valid: Option<Line>,
    /// The sink's line: ready, acknowledge, not full, read enable or the count of credits returned.
    /// Without one, the sink is always ready.
    pub ready: Option<Line>,
    /// A clock enable: edges without it do not count. The channel reads it but does not drive it.
    pub enable: Option<Line>,
    /// The fields of an item, in order.
    pub fields: Vec<FieldConfig>,
    /// The cycles from the handshake to the [late](FieldConfig::late) fields.
    pub latency: u32,
    /// The credits that a source has after reset. With 0, the sink hands out all of them.
    pub credits: u32,
    /// Whether the bench also pushes when full and pulls when empty, which the design must ignore.
    pub overrun: bool,
    /// The most cycles that an offer may wait while the bench is not holding it up itself.
    pub max_wait: Option<u32>,
    /// Whether `valid` must still be low at the first edge after reset, as AXI demands.
    pub idle_after_reset: bool,
    /// How the bench's end is paced.
    pub pace: Pace,
    /// Whether each transfer goes into the transaction log. Turn it off for beats of larger
    /// transactions that a component logs.
    pub log: bool,
    /// Whether it has the cover points `NAME.gap` and `NAME.wait`.
    pub cover: bool,
    /// Whether it has those of them that the design's pace decides, which may be out of reach.
    pub cover_design: bool,
}

impl ChannelConfig {
    /// A valid/ready channel with no pins yet.
    pub fn new(name: impl Into<String>, clock: ClockId, side: Side) -> Self {
        Self {
            name: name.into(),
            clock,
            side,
            handshake: Handshake::ValidReady,
            valid: None,
            ready: None,
            enable: None,
            fields: Vec::new(),
            latency: 0,
            credits: 0,
            overrun: false,
            max_wait: None,
            idle_after_reset: false,
            pace: Pace::Hostile,
            log: true,
            cover: true,
            cover_design: true,
        }
    }
}
