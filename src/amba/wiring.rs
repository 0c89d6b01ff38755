//! Turns the pins of an interface into channels.

use std::cell::RefCell;
use std::rc::Rc;

use super::{Bus, BusSignal};
use crate::base::bits::mask;
use crate::base::{Context, Error, Result};
use crate::sim::{ClockId, Pin};
use crate::vip::{
    Channel, ChannelConfig, ChannelId, Env, Field, FieldConfig, Interface, InterfaceConfig, Memory,
    Pace, Side,
};

/// The pins of one AMBA interface, and the bench's part on it.
#[derive(Clone)]
pub struct Wiring {
    /// Leads the names of its channels, rules and cover points.
    pub name: String,
    /// The protocol.
    pub bus: Bus,
    /// The clock that it is sampled on.
    pub clock: ClockId,
    /// [`Side::Source`] makes the bench the manager, or the transmitter of a stream.
    pub side: Side,
    /// How the bench's end of each channel is paced.
    pub pace: Pace,
    /// The most cycles that the design may keep an offer waiting.
    pub max_wait: Option<u32>,
    /// The memory that a subordinate answers from, if it is to share one.
    pub memory: Option<Rc<RefCell<Memory>>>,
    /// APB only: whether PADDR counts words rather than bytes.
    pub word_addresses: bool,
    pins: Vec<(&'static BusSignal, Pin)>,
}

impl Wiring {
    /// Asks `find` for the pin of each of the [signals](Bus::signals) of `bus`.
    pub fn new(
        name: &str,
        bus: Bus,
        clock: ClockId,
        side: Side,
        mut find: impl FnMut(&str) -> Result<Option<Pin>>,
    ) -> Result<Self> {
        let mut pins = Vec::new();
        for signal in bus.signals() {
            let Some(pin) = find(signal.name)? else { continue };
            if pin.width() > signal.max_width {
                let (pin, width, BusSignal { name, max_width, .. }) =
                    (pin.name(), pin.width(), signal);
                return Err(Error::input(format!(
                    "`{pin}` has {width} bits, but {name} has at most {max_width}"
                ))
                .help("if it holds several ports, say how many with `count`"));
            }
            pins.push((signal, pin));
        }
        if pins.is_empty() {
            return Err(Error::input(format!("the design has no {bus} pin for `{name}`"))
                .help("check its `prefix`"));
        }
        Ok(Self {
            name: name.to_owned(),
            bus,
            clock,
            side,
            pace: Pace::Hostile,
            max_wait: None,
            memory: None,
            word_addresses: false,
            pins,
        })
    }

    /// The wiring of the ports of the design whose names are `prefix` and then a signal's name.
    pub fn by_prefix(env: &Env, name: &str, bus: Bus, side: Side, prefix: &str) -> Result<Self> {
        Self::new(name, bus, env.clock(None)?, side, |signal| {
            Ok(env.pin(&format!("{prefix}{signal}")).ok())
        })
    }

    /// The wiring of an interface of a bench file.
    pub fn of(env: &Env, interface: &Interface) -> Result<Self> {
        let Interface { name, config, clock, .. } = interface;
        let unknown = || Error::unknown("AMBA bus", &config.bus, Bus::ALL.map(Bus::name));
        let bus = Bus::named(&config.bus)
            .ok_or_else(unknown)
            .key("bus")
            .map_err(|e| interface.blame(e))?;
        interface.check_signals(bus.signals().iter().map(|signal| signal.name))?;
        // Several APB subordinates may share all that their manager drives but PSEL.
        let whole = InterfaceConfig { count: None, slice: None, ..config.clone() };
        let whole = Interface::expand(env, &interface.table, &whole)?.remove(0);
        let shares = bus == Bus::Apb
            && whole
                .optional(env, "penable")
                .is_ok_and(|pin| pin.is_some_and(|pin| pin.width() == 1));
        let shared = ["penable", "paddr", "pwrite", "pwdata", "pstrb", "pprot"];
        let find = |signal: &str| {
            if shares && shared.contains(&signal) { &whole } else { interface }
                .optional(env, signal)
        };
        let wiring = Self::new(name, bus, *clock, config.role.side(), find)
            .map_err(|e| interface.blame(e))?;
        Ok(Self { pace: config.pace, max_wait: config.max_wait, ..wiring })
    }

    /// The pin of a signal such as `tdata`, if the design has it.
    pub fn pin(&self, signal: &str) -> Option<&Pin> {
        self.pins.iter().find(|(known, _)| known.name == signal).map(|(_, pin)| pin)
    }

    pub(super) fn pin_names(&self) -> Vec<String> {
        self.pins.iter().map(|(_, pin)| pin.name().to_owned()).collect()
    }

    pub(super) fn has_channel(&self, channel: &str) -> bool {
        self.pins.iter().any(|(signal, _)| signal.channel == channel)
    }

    pub(super) fn required(&self, signal: &str) -> Result<&Pin> {
        self.pin(signal).ok_or_else(|| {
            Error::input(format!(
                "`{}` has no pin for {signal}, which {} needs",
                self.name, self.bus
            ))
            .help(format!("name it with `pins.{signal} = \"...\"`"))
        })
    }

    /// The width in bytes that the `data` signals and their `strobes` must agree on.
    pub(super) fn bus_bytes(&self, data: [&str; 2], strobes: &str) -> Result<u64> {
        let pin = self.pin(data[0]).map_or_else(|| self.required(data[1]), Ok)?;
        if pin.width() < 8 || !pin.width().is_power_of_two() {
            let (name, width) = (pin.name(), pin.width());
            return Err(Error::input(format!(
                "`{name}` has {width} bits, not a power of two of bytes"
            )));
        }
        self.check_width(data[1], pin.width(), pin)?;
        self.check_width(strobes, pin.width() / 8, pin)?;
        Ok((pin.width() / 8).into())
    }

    /// Refuses a pin for `signal` unless it has the `width` that the pin `because` calls for.
    pub(super) fn check_width(&self, signal: &str, width: u32, because: &Pin) -> Result<()> {
        let Some(pin) = self.pin(signal).filter(|pin| pin.width() != width) else { return Ok(()) };
        Err(Error::input(format!(
            "`{}` has {} bits, but the {} bits of `{}` call for {width}",
            pin.name(),
            pin.width(),
            because.width(),
            because.name()
        )))
    }

    /// The description of a valid/ready channel whose fields are named without its prefix.
    pub(super) fn channel(&self, channel: &str) -> Result<ChannelConfig> {
        let mut config = ChannelConfig::new(&self.name, self.clock, self.side);
        (config.pace, config.max_wait, config.idle_after_reset) = (self.pace, self.max_wait, true);
        config.cover_design = self.side == Side::Monitor;
        for signal in self.bus.signals().iter().filter(|signal| signal.channel == channel) {
            let pin = if signal.required {
                Some(self.required(signal.name)?)
            } else {
                self.pin(signal.name)
            };
            let Some(pin) = pin.cloned() else { continue };
            match signal.field() {
                "valid" | "sel" => {
                    config.valid = Some(pin.into());
                    config.side =
                        if signal.from_manager { self.side } else { self.side.opposite() };
                }
                "ready" => config.ready = Some(pin.into()),
                "enable" => {}
                field => config.fields.push(FieldConfig::new(field, pin)),
            }
        }
        Ok(config)
    }

    /// Adds one of the five channels of AXI.
    pub(super) fn add_channel(&self, env: &mut Env, channel: &str) -> Result<ChannelId> {
        let name = format!("{}.{channel}", self.name);
        env.add_channel(ChannelConfig { name, log: false, ..self.channel(channel)? })
    }
}

/// The low 64 bits of a signal in a channel's items, or the default of one that has no pin.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    /// Out of any item's range if there is no pin, so that one test serves for both.
    offset: usize,
    mask: u64,
    default: u64,
}

impl Slot {
    pub fn new(channel: &Channel, field: &str, default: u64) -> Self {
        let absent = Self { offset: usize::MAX, mask: 0, default };
        channel.layout().field(field).map_or(absent, |field: Field| Self {
            offset: field.range().start,
            mask: mask(field.width()),
            default,
        })
    }

    /// The bits that it has, of the low 64.
    #[inline]
    pub fn mask(&self) -> u64 {
        self.mask
    }

    /// How many those are; 0 if there is no pin.
    #[inline]
    pub fn width(&self) -> u32 {
        self.mask.trailing_ones()
    }

    #[inline]
    pub fn get(&self, item: &[u64]) -> u64 {
        item.get(self.offset).copied().unwrap_or(self.default)
    }

    #[inline]
    pub fn put(&self, item: &mut [u64], value: u64) {
        if let Some(word) = item.get_mut(self.offset) {
            *word = value & self.mask;
        }
    }
}
