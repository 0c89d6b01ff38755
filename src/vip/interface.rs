//! An interface of the design: a bus type, the bench's role on it, and its pins.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{ChannelConfig, Env, Line, Pace, Side};
use crate::base::{Context, Error, Number, Result};
use crate::sim::{ClockId, Pin, Port};
use crate::stimulus::Constraint;

/// The bench's part on an interface. The design has the other one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// The bench starts the transactions.
    #[serde(alias = "manager")]
    Initiator,
    /// The design starts them, and the bench answers.
    #[serde(alias = "subordinate")]
    Responder,
    /// The bench sends the data. Except on a `pull` bus, this is the initiator.
    Source,
    /// The bench takes the data. Except on a `pull` bus, this is the responder.
    Sink,
    /// The bench only watches.
    Monitor,
}

impl Role {
    /// The bench's side of the channel that starts a transaction.
    pub fn side(self) -> Side {
        match self {
            Self::Initiator | Self::Source => Side::Source,
            Self::Responder | Self::Sink => Side::Sink,
            Self::Monitor => Side::Monitor,
        }
    }
}

/// An `[interface.NAME]` table of a bench file.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InterfaceConfig {
    /// `axi4`, `axi4_lite`, `axi_stream`, `apb`, the name of a handshake, or of a `[bus.NAME]`.
    pub bus: String,
    /// The bench's part.
    pub role: Role,
    /// Its clock; by default the first.
    pub clock: Option<String>,
    /// What the names of its pins start with. The rest is the bus's name for the signal, in any
    /// letter case, with or without `_i` or `_o`.
    pub prefix: Option<String>,
    /// What the names of its pins end with.
    pub suffix: Option<String>,
    /// The pin of each signal that `prefix` does not find. `"!full"` inverts a handshake line, and
    /// `""` leaves a signal out. On a bare handshake, each further entry is a field.
    #[serde(default)]
    pub pins: IndexMap<String, String>,
    /// `[INDEX, COUNT]`: each pin holds COUNT ports side by side, and this is port INDEX.
    pub slice: Option<[Number; 2]>,
    /// Makes this many interfaces, NAME0 and up. `{}` in a prefix, suffix or pin stands for the
    /// index; other pins hold all the ports side by side.
    pub count: Option<Number>,
    /// How often the bench's end moves.
    #[serde(default)]
    pub pace: Pace,
    /// The most cycles that the design may keep an offer waiting.
    pub max_wait: Option<u32>,
    /// The cycles from a handshake to the reply, or to the data of a `pull`.
    pub latency: Option<Number>,
    /// The credits that a source has after reset.
    pub credits: Option<Number>,
    /// Also push when full and pull when empty, which the design must ignore.
    #[serde(default)]
    pub overrun: bool,
    /// Constraints on the random fields that the bench drives, as the generator takes them.
    #[serde(default)]
    pub fields: IndexMap<String, Constraint>,
}

impl InterfaceConfig {
    /// The most interfaces that `count` makes.
    pub(crate) const MAX_COUNT: u64 = 1024;

    /// An interface whose pins are `prefix` and the bus's names for its signals.
    pub fn new(bus: &str, role: Role, prefix: &str) -> Self {
        Self {
            bus: bus.to_owned(),
            role,
            clock: None,
            prefix: Some(prefix.to_owned()),
            suffix: None,
            pins: IndexMap::new(),
            slice: None,
            count: None,
            pace: Pace::default(),
            max_wait: None,
            latency: None,
            credits: None,
            overrun: false,
            fields: IndexMap::new(),
        }
    }
}

/// One interface, bound to a model.
#[derive(Clone)]
pub struct Interface {
    /// Its name, with its index if it is one of several.
    pub name: String,
    /// The name of its table in the bench file.
    pub table: String,
    /// Its description.
    pub config: InterfaceConfig,
    /// Its clock.
    pub clock: ClockId,
    /// Its position among the interfaces that its table makes.
    pub index: u32,
    /// Which of how many equal parts of each pin it has.
    part: Option<(u32, u32)>,
}

impl Interface {
    /// The interfaces that a table describes: one, or `count` of them.
    pub fn expand(env: &Env, table: &str, config: &InterfaceConfig) -> Result<Vec<Self>> {
        let parameters = env.parameters_for(table);
        let number = |number: &Number| match number.value(&parameters)? {
            value if value <= InterfaceConfig::MAX_COUNT => Ok(value as u32),
            value => Err(Error::input(format!("{value} is over {}", InterfaceConfig::MAX_COUNT))),
        };
        let clock = env.clock(config.clock.as_deref()).key("clock")?;
        let one = |name, index, part| Self {
            name,
            table: table.to_owned(),
            config: config.clone(),
            clock,
            index,
            part,
        };
        match (&config.count, &config.slice) {
            (None, None) => Ok(vec![one(table.to_owned(), 0, None)]),
            (None, Some([index, count])) => {
                match (number(index).key("slice")?, number(count).key("slice")?) {
                    (index, count) if index < count => {
                        Ok(vec![one(table.to_owned(), 0, Some((index, count)))])
                    }
                    _ => Err(Error::input("the index must be below the count").key("slice")),
                }
            }
            (Some(count), None) => {
                let count = number(count).key("count")?;
                Ok((0..count).map(|i| one(format!("{table}{i}"), i, Some((i, count)))).collect())
            }
            (Some(_), Some(_)) => {
                Err(Error::input("give `count` or `slice`, not both").key("slice"))
            }
        }
    }

    /// Says that `error` lies in this interface's table, for the line in the bench file.
    pub(crate) fn blame(&self, error: Error) -> Error {
        if error.keys().first().is_some_and(|key| key == "interface") {
            return error;
        }
        error.key(&self.table).key("interface")
    }

    /// Refuses an entry of `pins` that is none of the bus's `signals`.
    pub(crate) fn check_signals<'a>(
        &self,
        signals: impl Iterator<Item = &'a str> + Clone,
    ) -> Result<()> {
        let is_known = |name: &&String| signals.clone().any(|s| s.eq_ignore_ascii_case(name));
        match self.config.pins.keys().find(|name| !is_known(name)) {
            Some(name) => {
                Err(self.blame(Error::unknown("signal", name, signals).key(name).key("pins")))
            }
            None => Ok(()),
        }
    }

    /// The pin of a signal that the design must have.
    pub fn pin(&self, env: &Env, signal: &str) -> Result<Pin> {
        self.optional(env, signal)?.ok_or_else(|| self.missing(signal))
    }

    /// The pin of a signal that the design may lack.
    pub fn optional(&self, env: &Env, signal: &str) -> Result<Option<Pin>> {
        match self.line(env, signal)? {
            Some(Line { inverted: true, .. }) => {
                let error = Error::input("only a handshake line can be inverted");
                Err(self.blame(error.key(signal).key("pins")))
            }
            line => Ok(line.map(|line| line.pin)),
        }
    }

    /// The pin and polarity of a handshake signal that the design may lack.
    pub fn line(&self, env: &Env, signal: &str) -> Result<Option<Line>> {
        let indexed = |text: &str| text.replace("{}", &self.index.to_string());
        let InterfaceConfig { pins, prefix, suffix, .. } = &self.config;
        if let Some((key, given)) = pins.iter().find(|(key, _)| key.eq_ignore_ascii_case(signal)) {
            let name = given.trim_start_matches(['!', '~']);
            let line = |pin| Line { pin, inverted: name.len() != given.len() };
            let pin = (!name.is_empty()).then(|| self.own_part(env.pin(&indexed(name))?, name));
            return pin
                .transpose()
                .map(|pin| pin.map(line))
                .map_err(|e| self.blame(e.key(key).key("pins")));
        }
        if prefix.is_none() && suffix.is_none() {
            return Ok(None);
        }
        let [prefix, suffix] = [prefix, suffix].map(|part| part.as_deref().unwrap_or(""));
        let pattern = format!("{prefix}{signal}{suffix}");
        let pin = find_pin(env, &indexed(&pattern)).map(|pin| self.own_part(pin, &pattern));
        pin.transpose().map(|pin| pin.map(Line::from)).map_err(|error| self.blame(error))
    }

    /// Whether `pins` says that the design lacks this signal.
    pub(crate) fn leaves_out(&self, signal: &str) -> bool {
        self.config.pins.iter().any(|(key, pin)| key.eq_ignore_ascii_case(signal) && pin.is_empty())
    }

    /// The rest of the name of each port that has the interface's prefix and suffix, and that is
    /// no clock or reset and is not named in `pins`.
    pub(super) fn unnamed_signals(&self, env: &Env) -> Vec<String> {
        let indexed = |text: &str| text.replace("{}", &self.index.to_string()).to_ascii_lowercase();
        let InterfaceConfig { pins, prefix, suffix, .. } = &self.config;
        let [prefix, suffix] = [prefix, suffix].map(|part| indexed(part.as_deref().unwrap_or("")));
        let clocks = env.clocks().flat_map(|clock| env.clock_pins(clock));
        let mut taken: Vec<String> =
            clocks.chain(env.reset_pins()).map(|p| indexed(p.name())).collect();
        taken.extend(pins.values().map(|pin| indexed(pin.trim_start_matches(['!', '~']))));
        let signal = |port: &str| {
            let port = Some(port.to_ascii_lowercase()).filter(|port| !taken.contains(port))?;
            let rest = port.strip_prefix(&prefix)?;
            let rest =
                MARKS.iter().rev().find_map(|m| rest.strip_suffix(m)?.strip_suffix(&suffix))?;
            Some(rest.to_owned()).filter(|name| !name.is_empty() && !self.leaves_out(name))
        };
        let ports = env.model().ports().iter().filter(|_| !prefix.is_empty() || !suffix.is_empty());
        ports.filter_map(|port| signal(&port.name)).collect()
    }

    /// The error for a signal that the design must have and that was not found.
    pub(crate) fn missing(&self, signal: &str) -> Error {
        let error = Error::input(format!("no pin was found for `{signal}` of `{}`", self.name));
        self.blame(error.help(format!(
            "set `prefix`, or name it: pins = {{ {signal} = \"PIN\" }} (\"\" if there is none)"
        )))
    }

    /// A valid/ready channel on this interface's clock and at its pace, with no pins yet. `name`
    /// is like `aw`, or empty if it is the only one.
    pub fn channel(&self, name: &str, side: Side) -> ChannelConfig {
        let name =
            if name.is_empty() { self.name.clone() } else { format!("{}.{name}", self.name) };
        let InterfaceConfig { pace, max_wait, .. } = self.config;
        ChannelConfig { pace, max_wait, ..ChannelConfig::new(name, self.clock, side) }
    }

    fn own_part(&self, pin: Pin, pattern: &str) -> Result<Pin> {
        let Some((index, count)) = self.part.filter(|_| !pattern.contains("{}")) else {
            return Ok(pin);
        };
        let (name, width) = (pin.name(), pin.width());
        if width % count != 0 {
            let error = Error::input(format!(
                "`{name}` has {width} bits, which {count} ports cannot share"
            ));
            return Err(
                error.help("name it in `pins`, with `{}` for the index, or leave it out with \"\"")
            );
        }
        pin.slice(index * (width / count), width / count)
    }
}

/// The endings that show a port's direction.
const MARKS: [&str; 6] = ["", "_i", "_o", "_io", "_in", "_out"];

/// The pin called `name`, or a port that differs from it only in letter case and a direction mark.
fn find_pin(env: &Env, name: &str) -> Option<Pin> {
    let model = env.model();
    match find_port(model.ports().iter().chain(&model.library().built().extra_pins), name) {
        Some(port) => model.pin(&port.name).ok(),
        // A member of a struct or an element of an array.
        None => name.contains(['.', '[']).then(|| model.pin(name).ok())?,
    }
}

/// The port that a prefix and a signal's name find.
pub(crate) fn find_port<'a>(
    ports: impl Iterator<Item = &'a Port> + Clone,
    name: &str,
) -> Option<&'a Port> {
    let ports = || ports.clone();
    let lower = name.to_ascii_lowercase();
    let is_marked = |port: &str, mark: &str| {
        port.len() == lower.len() + mark.len()
            && port.to_ascii_lowercase().strip_prefix(&lower).is_some_and(|rest| rest == mark)
    };
    let led = |port: &str| {
        // A mark leads the first name of a struct or interface, or the last one of a path.
        let places = [0, name.rfind('.').map_or(0, |dot| dot + 1)].map(|at| name.split_at(at));
        let mut marked = places.iter().flat_map(|(path, own)| ["i_", "o_"].map(|m| [path, m, own]));
        marked.any(|parts| port.eq_ignore_ascii_case(&parts.concat()))
    };
    (ports().find(|port| port.name == name))
        .or_else(|| MARKS.iter().find_map(|mark| ports().find(|port| is_marked(&port.name, mark))))
        .or_else(|| ports().find(|port| port.name.len() == name.len() + 2 && led(&port.name)))
}
