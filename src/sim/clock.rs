//! Clock drivers.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Model, Pin, Wire};
use crate::base::{Choices, Context, Draw, Error, Frequency, OneOrMany, Result, Time};

/// A clock: a `[clock.NAME]` table of a bench file. It starts low.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct ClockConfig {
    /// The inputs that it drives; by default the one called NAME. With `[]` it only paces the
    /// bench, for a design that has no clock.
    pub pin: Option<OneOrMany<String>>,
    /// The length of a cycle; 10 ns unless this or `frequency` is given.
    pub period: Option<Time>,
    /// The rate, in place of `period`.
    pub frequency: Option<Frequency>,
    /// A delay of all its edges.
    pub phase: Time,
    /// The percentage of a cycle that it is high; 50 by default.
    pub duty: Option<f64>,
    /// Each edge moves by up to this much either way, by seed. The error does not accumulate.
    pub jitter: Time,
    /// Stops the clock, low, at random times.
    pub gating: Option<Gating>,
}

/// How a clock is stopped at random.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Gating {
    /// The most cycles that it runs between stops.
    pub run: u32,
    /// The most cycles that a stop lasts.
    pub stop: u32,
}

impl ClockConfig {
    /// A clock with this period and nothing else set.
    pub fn with_period(period: Time) -> Self {
        Self { period: Some(period), ..Self::default() }
    }

    /// The length of a cycle, from whichever setting gives it.
    pub fn cycle_time(&self) -> Time {
        self.period.or(self.frequency.map(Frequency::period)).unwrap_or(Time::ns(10))
    }
}

/// Names one of a bench's clocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClockId(pub(crate) usize);

impl ClockId {
    /// The most clocks that a bench can have.
    pub const LIMIT: usize = 64;

    /// This clock as a member of a set of clocks.
    #[inline]
    pub(crate) fn bit(self) -> u64 {
        1 << self.0
    }
}

pub(super) struct Clock {
    pub name: String,
    pins: Vec<Pin>,
    pub wires: Vec<Wire>,
    pub high_time: Time,
    pub low_time: Time,
    jitter: Time,
    gating: Option<Gating>,
    draw: Draw,
    /// Whether the next edge is a rising one.
    pub rises_next: bool,
    /// When the next edge would be without jitter.
    ideal: Time,
    pub next: Time,
    /// Stopped by a sequence.
    pub stopped: bool,
    /// Whether random gating holds the clock, and for how many more cycles that stays so.
    gate: (bool, u64),
    /// The level that the driver last gave it.
    high: bool,
}

impl Clock {
    pub fn new(name: &str, config: &ClockConfig, model: &Model, choices: &Choices) -> Result<Self> {
        if config.period.is_some() && config.frequency.is_some() {
            return Err(Error::input("give `period` or `frequency`, not both").key("frequency"));
        }
        let period = config.cycle_time();
        if !(Time::ps(2)..=Time::ms(1000)).contains(&period) {
            return Err(Error::input(format!("a period of {period} is not from 2 ps to 1 s")));
        }
        let duty = config.duty.unwrap_or(50.0);
        let high_time = Time::ps((period.as_ps() as f64 * duty / 100.0).round() as u64);
        let low_time = period - high_time;
        if high_time.min(low_time) == Time::ZERO {
            let message = format!("a duty of {duty}% leaves the clock no time high or no time low");
            return Err(Error::input(message).key("duty"));
        }
        if config.jitter * 2 >= high_time.min(low_time) {
            let error = Error::input("this much jitter would let edges overtake each other");
            let limit = high_time.min(low_time) / 2;
            return Err(error.help(format!("keep it below {limit}")).key("jitter"));
        }
        let pins = one_bit_pins(name, config.pin.as_deref(), model).key("pin")?;
        pins.iter().try_for_each(|pin| pin.set(false)).key("pin")?;
        Ok(Self {
            name: name.to_owned(),
            wires: pins.iter().map(|pin| pin.wire(false)).collect(),
            pins,
            high_time,
            low_time,
            jitter: config.jitter,
            gating: config.gating,
            draw: choices.setup(&format!("clock.{name}")),
            rises_next: true,
            ideal: config.phase + low_time,
            next: config.phase + low_time,
            stopped: false,
            gate: (true, 0),
            high: false,
        })
    }

    pub fn period(&self) -> Time {
        self.high_time + self.low_time
    }

    /// Whether every cycle is like the last.
    pub fn is_regular(&self) -> bool {
        self.jitter == Time::ZERO && self.gating.is_none() && !self.stopped
    }

    pub fn pins(&self) -> &[Pin] {
        &self.pins
    }

    #[inline]
    pub fn put(&self, high: bool) {
        match &self.wires[..] {
            [only] => only.drive(high),
            all => all.iter().for_each(|wire| wire.drive(high)),
        }
    }

    /// Schedules the fall that follows a whole regular cycle, which ended with a rise at `now`.
    #[inline]
    pub fn skip_to_fall_after(&mut self, now: Time) {
        self.high = true;
        self.next = now + self.high_time;
        self.ideal = self.next;
    }

    /// Schedules the edge after the one that is due. Returns false if gating swallows that one.
    #[inline]
    pub fn pass_edge(&mut self) -> bool {
        let rising = self.rises_next;
        self.rises_next = !rising;
        self.ideal += if rising { self.high_time } else { self.low_time };
        self.next = self.ideal;
        if self.jitter != Time::ZERO || self.gating.is_some() {
            let offset = Time::ps(self.draw.range(0, self.jitter.as_ps() * 2));
            self.next = self.ideal + offset - self.jitter;
        }
        let level = rising && !self.gated() && !self.stopped;
        std::mem::replace(&mut self.high, level) != level
    }

    fn gated(&mut self) -> bool {
        let Some(Gating { run, stop }) = self.gating else { return false };
        if self.gate.1 == 0 {
            let longest = if self.gate.0 { run } else { stop };
            self.gate = (!self.gate.0, self.draw.range(1, longest.into()));
        }
        self.gate.1 -= 1;
        self.gate.0
    }
}

/// The pins of a clock or reset: those listed, or else the one that shares its name.
pub(super) fn one_bit_pins(
    name: &str,
    listed: Option<&[String]>,
    model: &Model,
) -> Result<Vec<Pin>> {
    let resolve = |name: &String| {
        let pin = model.pin(name)?;
        if pin.width() != 1 {
            let error = Error::input(format!("`{name}` has {} bits, not one", pin.width()));
            return Err(error.help(format!("list its bits: pin = [\"{name}[0]\", \"{name}[1]\"]")));
        }
        Ok(pin)
    };
    listed.unwrap_or(&[name.to_owned()]).iter().map(resolve).collect()
}
