//! Bus types as data, and the channel that an interface of such a type becomes.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IntoDeserializer;

use super::{
    ChannelConfig, ChannelId, Env, FieldConfig, Handshake, Interface, Line, Role, Side, Tristate,
    Vector,
};
use crate::base::{Bits, Context, Error, Number, Result, lookup};
use crate::sim::{Direction, Pin};

/// A `[bus.NAME]` table: one handshake and the signals that it carries.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct BusConfig {
    /// How the two ends agree on a transfer; `valid_ready` by default.
    pub handshake: Handshake,
    /// The cycles from a handshake to the reply, or to the data of a `pull`.
    pub latency: Option<Number>,
    /// The credits that a source has after reset.
    pub credits: Option<Number>,
    /// The signals, by name. A handshake line that is not listed has the name of its role.
    pub signals: IndexMap<String, SignalConfig>,
}

/// One signal of a bus type.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct SignalConfig {
    /// What it is for. By default its name, if that is a role in the handshake, or else `data`.
    pub role: Option<SignalRole>,
    /// Who drives it, as the initiator sees it. By default, the end that sends the items.
    pub direction: Option<SignalDirection>,
    /// Its width, which its pin must have. By default, that of the pin.
    pub width: Option<Number>,
    /// What it holds in reset: the bench drives this, or checks that the design does.
    pub reset: Option<Bits>,
    /// What the bench drives between items, in place of noise. A design may lack the pin of a
    /// signal that has a default.
    pub default: Option<Bits>,
    /// For an `inout`: the one-bit signal that is 1 when the initiator drives it, and 0 when the
    /// responder does. `"!read"` inverts it.
    pub driven_when: Option<String>,
}

/// What a signal is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SignalRole {
    /// The source has an item.
    Valid,
    /// The sink can take one.
    Ready,
    /// The source's line in a two- or four-phase handshake.
    Request,
    /// The sink's line in a two- or four-phase handshake.
    Acknowledge,
    /// The initiator's line in a `push` or `pull`.
    Enable,
    /// The sink of a `push` can take nothing.
    Full,
    /// The source of a `pull` has nothing.
    Empty,
    /// The number of credits that the sink returns.
    Credit,
    /// Edges without it do not count.
    ClockEnable,
    /// Part of the control vector, like an address or an opcode.
    Control,
    /// Part of a data vector.
    Data,
}

/// Who drives a signal, as the initiator sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SignalDirection {
    /// The initiator.
    Out,
    /// The responder.
    In,
    /// Either, as `driven_when` says.
    Inout,
}

/// Which of a channel's lines a role is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Slot {
    Valid,
    Ready,
    Enable,
}

/// The lines of a handshake: each with its role, its usual name, and whether 0 means yes.
fn lines(handshake: Handshake) -> Vec<(SignalRole, &'static str, Slot, bool)> {
    use SignalRole::*;
    let valid = (Valid, "valid", Slot::Valid, false);
    let ready = (Ready, "ready", Slot::Ready, false);
    let mut lines = match handshake {
        Handshake::ValidReady | Handshake::SetupAccess => vec![valid, ready],
        Handshake::ValidOnly => vec![valid],
        Handshake::FourPhase | Handshake::TwoPhase => vec![
            (Request, "request", Slot::Valid, false),
            (Request, "req", Slot::Valid, false),
            (Acknowledge, "acknowledge", Slot::Ready, false),
            (Acknowledge, "ack", Slot::Ready, false),
        ],
        Handshake::Push => {
            vec![(Enable, "enable", Slot::Valid, false), (Full, "full", Slot::Ready, true), ready]
        }
        Handshake::Pull => {
            vec![(Enable, "enable", Slot::Ready, false), (Empty, "empty", Slot::Valid, true), valid]
        }
        Handshake::Credit => vec![valid, (Credit, "credit", Slot::Ready, false)],
    };
    lines.push((ClockEnable, "clock_enable", Slot::Enable, false));
    lines
}

impl BusConfig {
    /// The names of the handshakes, each of which is also a bus type.
    pub const HANDSHAKES: [&str; 9] = [
        "valid_ready",
        "valid_only",
        "four_phase",
        "two_phase",
        "push",
        "pull",
        "credit",
        "fixed_latency",
        "clock_enable",
    ];

    /// The bus type of an interface whose `bus` names a handshake. Its signals are the entries of
    /// `pins`. If those name no field, the other ports that share the interface's prefix and go the
    /// way of its items are the fields.
    pub fn of_handshake(env: &Env, interface: &Interface) -> Option<Self> {
        let name: serde::de::value::StrDeserializer<'_, serde::de::value::Error> =
            interface.config.bus.as_str().into_deserializer();
        let mut bus = Self { handshake: Handshake::deserialize(name).ok()?, ..Self::default() };
        let side = bus.side(interface.config.role);
        let lines = lines(bus.handshake);
        let is_line = |name: &str| lines.iter().any(|line| line.1.eq_ignore_ascii_case(name));
        let source_line = lines.iter().filter(|line| line.2 == Slot::Valid);
        let source_line = source_line.filter_map(|line| interface.line(env, line.1).ok()?).next();
        let forward = match side {
            Side::Source => Some(Direction::Input),
            Side::Sink => Some(Direction::Output),
            Side::Monitor => source_line.map(|line| line.pin.direction()),
        };
        let mut names: Vec<String> = (interface.config.pins.iter())
            .filter(|(name, pin)| !is_line(name) && !pin.is_empty())
            .map(|(name, _)| name.clone())
            .collect();
        if names.is_empty() {
            let goes_forward = |name: &String| {
                let pin = interface.optional(env, name).ok().flatten();
                !is_line(name) && pin.is_some_and(|pin| Some(pin.direction()) == forward)
            };
            names = interface.unnamed_signals(env).into_iter().filter(goes_forward).collect();
        }
        for name in names {
            let pin = interface.optional(env, &name).ok().flatten();
            let backward = pin.zip(forward).is_some_and(|(pin, forward)| {
                pin.direction() != forward && pin.direction() != Direction::Internal
            });
            let direction = backward.then(|| bus.backward());
            bus.signals.insert(name, SignalConfig { direction, ..SignalConfig::default() });
        }
        Some(bus)
    }

    /// The bench's end of the channel, when it has this role.
    pub(crate) fn side(&self, role: Role) -> Side {
        match (self.handshake, role) {
            (Handshake::Pull, Role::Initiator | Role::Responder) => role.side().opposite(),
            _ => role.side(),
        }
    }

    /// The direction of a signal that runs against the items.
    fn backward(&self) -> SignalDirection {
        if self.handshake == Handshake::Pull { SignalDirection::Out } else { SignalDirection::In }
    }

    fn role(&self, name: &str, signal: &SignalConfig) -> SignalRole {
        let named = lines(self.handshake).into_iter().find(|l| l.1.eq_ignore_ascii_case(name));
        signal.role.or(named.map(|line| line.0)).unwrap_or(SignalRole::Data)
    }

    /// Adds the channel of `interface`, which is of this type. A source is idle until something
    /// sends on it.
    pub fn attach(&self, env: &mut Env, interface: &Interface) -> Result<ChannelId> {
        let mut config = interface.channel("", self.side(interface.config.role));
        let parameters = env.parameters_for(&interface.name);
        let number = |own: &Option<Number>, of_bus: &Option<Number>, key: &str| {
            let value = own.as_ref().or(of_bus.as_ref()).map_or(Ok(0), |n| n.value(&parameters));
            let value = value.map_err(|error| interface.blame(error.key(key)))?;
            Ok::<u32, Error>(u32::try_from(value).unwrap_or(u32::MAX))
        };
        config.handshake = self.handshake;
        config.overrun = interface.config.overrun;
        config.latency = number(&interface.config.latency, &self.latency, "latency")?;
        config.credits = number(&interface.config.credits, &self.credits, "credits")?;
        self.find_lines(env, interface, &mut config)?;
        self.find_fields(env, interface, &mut config)?;
        if config.valid.is_none() && config.ready.is_none() && config.fields.is_empty() {
            return Err(interface.missing(lines(self.handshake)[0].1));
        }
        if config.latency > 0 && !config.fields.iter().any(|field| field.late) {
            let error = Error::input(format!("no signal of `{}` comes late", interface.name)).help(
                "`latency` delays the replies, or the data of a `pull`; for the time from \
                       one interface to another, use a scoreboard's `max_latency`",
            );
            return Err(interface.blame(error.key("latency")));
        }
        env.add_channel(config).map_err(|error| interface.blame(error))
    }

    fn find_lines(&self, env: &Env, interface: &Interface, to: &mut ChannelConfig) -> Result<()> {
        let table = lines(self.handshake);
        let mut candidates = Vec::new();
        for (name, signal) in &self.signals {
            let role = self.role(name, signal);
            match table.iter().find(|line| line.0 == role) {
                Some(line) => candidates.push((name.as_str(), line.2, line.3, true)),
                None if matches!(role, SignalRole::Control | SignalRole::Data) => {}
                None => {
                    let error = Error::input("this handshake has no such line")
                        .suggest("", table.iter().map(|line| line.1));
                    return Err(self.blame(interface, name, error.key("role")));
                }
            }
        }
        let unlisted = |line: &&_| {
            let &&(_, name, slot, _): &&(SignalRole, &str, Slot, bool) = line;
            !self.signals.contains_key(name) && !candidates.iter().any(|listed| listed.1 == slot)
        };
        let usual: Vec<_> = table.iter().filter(unlisted).map(|l| (l.1, l.2, l.3, false)).collect();
        candidates.extend(usual);
        let names = candidates.iter().map(|line| line.0);
        if !Self::HANDSHAKES.contains(&interface.config.bus.as_str()) {
            interface.check_signals(names.chain(self.signals.keys().map(String::as_str)))?;
        }

        for slot in [Slot::Valid, Slot::Ready, Slot::Enable] {
            let candidates = candidates.iter().filter(|line| line.1 == slot);
            let mut found = None;
            for &(name, _, inverted, _) in candidates.clone() {
                let line = interface.line(env, name)?;
                let line = line.map(|line| Line { inverted: line.inverted != inverted, ..line });
                found = found.or(line);
            }
            // A line that was only not found must not pass for one that the design lacks.
            let needed = |line: &&(&str, Slot, bool, bool)| {
                let sought = interface.config.prefix.is_some() || interface.config.suffix.is_some();
                let expected =
                    slot != Slot::Enable && (sought || self.handshake != Handshake::ValidOnly);
                (line.3 || expected) && !interface.leaves_out(line.0)
            };
            if let (None, Some(line)) = (&found, candidates.clone().next().filter(needed)) {
                return Err(interface.missing(line.0));
            }
            *match slot {
                Slot::Valid => &mut to.valid,
                Slot::Ready => &mut to.ready,
                Slot::Enable => &mut to.enable,
            } = found;
        }
        Ok(())
    }

    fn find_fields(&self, env: &Env, interface: &Interface, to: &mut ChannelConfig) -> Result<()> {
        let fields = self.signals.iter().filter_map(|(name, signal)| {
            let vector = match self.role(name, signal) {
                SignalRole::Control => Vector::Control,
                SignalRole::Data => Vector::Data,
                _ => return None,
            };
            let is_reply = signal.direction == Some(self.backward());
            Some((name, signal, if is_reply { Vector::Reply } else { vector }))
        });
        let names: Vec<&String> = fields.clone().map(|field| field.0).collect();
        for (name, signal, vector) in fields {
            let pin = interface.optional(env, name)?;
            if pin.is_none() && signal.default.is_none() && !interface.leaves_out(name) {
                return Err(interface.missing(name));
            }
            let blame = |error| self.blame(interface, name, error);
            let width = signal
                .width(&env.parameters_for(&interface.name), pin.as_ref())
                .key("width")
                .map_err(blame)?;
            let tristate = pin.as_ref().map(|pin| signal.tristate(env, pin, &names));
            let default = signal.default.clone().unwrap_or_default();
            to.fields.push(FieldConfig {
                idle: signal.default.clone(),
                reset: signal.reset.clone(),
                late: (vector == Vector::Reply) != (self.handshake == Handshake::Pull),
                tristate: tristate.transpose().map_err(blame)?.flatten(),
                ..FieldConfig::optional(name, pin, width, default).vector(vector)
            });
        }
        Ok(())
    }

    /// Says where the description of a signal is, for the line in the bench file.
    fn blame(&self, interface: &Interface, signal: &str, error: Error) -> Error {
        if Self::HANDSHAKES.contains(&interface.config.bus.as_str()) {
            return interface.blame(error.key(signal).key("pins"));
        }
        error.key(signal).key("signals").key(&interface.config.bus).key("bus")
    }
}

impl SignalConfig {
    fn width(&self, parameters: &[(String, i128)], pin: Option<&Pin>) -> Result<u32> {
        let stated = self.width.as_ref().map(|width| width.value(parameters)).transpose()?;
        match (stated, pin) {
            (Some(width), Some(pin)) if width != u64::from(pin.width()) => {
                Err(Error::input(format!("`{}` has {} bits, not {width}", pin.name(), pin.width())))
            }
            (Some(width), _) if !(1..=crate::base::bits::MAX_WIDTH.into()).contains(&width) => {
                Err(Error::input(format!("a signal cannot have {width} bits")))
            }
            (Some(width), _) => Ok(width as u32),
            (None, _) => Ok(self.default.as_ref().map_or(1, Bits::width)),
        }
    }

    fn tristate(&self, env: &Env, pin: &Pin, fields: &[&String]) -> Result<Option<Tristate>> {
        let is_inout = self.direction == Some(SignalDirection::Inout);
        let condition = match (&self.driven_when, is_inout, pin.direction() == Direction::Inout) {
            (None, false, false) => return Ok(None),
            (Some(condition), true, true) => condition,
            (_, _, false) => {
                return Err(Error::input(format!("`{}` is not an inout", pin.name())));
            }
            _ => {
                return Err(Error::input(format!("`{}` is an inout", pin.name())).help(
                    "describe it in a [bus] with `direction = \"inout\"` and `driven_when`",
                ));
            }
        };
        let name = condition.trim_start_matches(['!', '~']);
        Ok(Some(Tristate {
            drive: env.pin(&format!("{}.drive", pin.name()))?,
            enable: env.pin(&format!("{}.enable", pin.name()))?,
            field: lookup("signal", name, fields).key("driven_when")?,
            source_drives_on: name.len() == condition.len(),
        }))
    }
}
