//! The signals that a rule or a cover point reads, now and in earlier samples.

use std::cell::RefCell;
use std::ops::Range;

use indexmap::IndexMap;

use crate::base::{Bits, Context, Error, Expr, Operand, Result, Scope, SizedExpr, Symbol, bits};
use crate::sim::{ClockId, Pin};
use crate::vip::{ChannelId, Cx, Env, Field};

/// A name, a width, and where the value is for a channel.
type Event = (&'static str, u32, fn(ChannelId) -> Slot);

/// What a channel shows beside its fields.
const EVENTS: [Event; 3] =
    [("transfer", 1, Slot::Transfer), ("offered", 1, Slot::Offered), ("waited", 32, Slot::Waited)];

/// Up to 64 bits of a signal.
enum Slot {
    Pin(Pin),
    /// A word of the item that is transferred, or else of that on offer.
    Item(ChannelId, usize),
    Transfer(ChannelId),
    Offered(ChannelId),
    Waited(ChannelId),
    /// A history, and how many samples ago.
    Past(usize, u64),
    /// A word of what a rule noted when it was triggered.
    Noted(usize),
}

/// The last values of a slot, each at its tick modulo the length, which is a power of two.
struct History {
    slot: usize,
    values: Vec<u64>,
}

/// Where a name's words start among the slots.
#[derive(Clone, Copy)]
struct Place {
    slot: usize,
    width: u32,
    signed: bool,
}

impl Place {
    fn slots(self) -> Range<usize> {
        self.slot..self.slot + bits::words_for(self.width)
    }
}

/// A compiled test, with its text for messages.
pub(super) struct Condition {
    pub text: String,
    pub expr: Expr,
    /// How many samples it looks back.
    pub depth: u64,
}

pub(super) struct Samples {
    /// The clock on whose rising edges they are taken.
    pub clock: ClockId,
    /// If set, only edges with a transfer on this channel are samples.
    pub on: Option<ChannelId>,
    /// How many have been taken since the last reset.
    pub tick: u64,
    slots: Vec<Slot>,
    histories: Vec<History>,
    /// By name and age.
    places: IndexMap<(String, u32), Place>,
}

impl Samples {
    /// Whether this step is a sample.
    #[inline]
    pub fn is_due(&self, cx: &Cx) -> bool {
        cx.rose(self.clock)
            && !cx.in_reset()
            && self.on.is_none_or(|id| cx[id].transfer().is_some())
    }

    /// Ends a sample.
    #[inline]
    pub fn advance(&mut self, cx: &Cx) {
        for index in 0..self.histories.len() {
            let value = self.read(self.histories[index].slot, cx, &[]);
            let values = &mut self.histories[index].values;
            let place = self.tick as usize & (values.len() - 1);
            values[place] = value;
        }
        self.tick += 1;
    }

    #[inline]
    fn read(&self, slot: usize, cx: &Cx, noted: &[u64]) -> u64 {
        match self.slots[slot] {
            Slot::Pin(ref pin) => pin.get(),
            Slot::Item(id, word) => cx[id].transfer().or(cx[id].offered()).map_or(0, |i| i[word]),
            Slot::Transfer(id) => cx[id].transfer().is_some().into(),
            Slot::Offered(id) => cx[id].offered().is_some().into(),
            Slot::Waited(id) => cx[id].waited().into(),
            Slot::Past(history, age) => {
                let values = &self.histories[history].values;
                values[self.tick.wrapping_sub(age) as usize & (values.len() - 1)]
            }
            Slot::Noted(word) => noted[word],
        }
    }

    #[inline]
    pub fn eval(&self, expr: &Expr, cx: &Cx, noted: &[u64]) -> Option<i128> {
        expr.eval(&|slot| self.read(slot, cx, noted).into())
    }

    /// The values that decided `exprs`, as `a = 1, $past(b) = 0x1f`.
    #[cold]
    pub fn describe(&self, exprs: &[&Expr], cx: &Cx, noted: &[u64]) -> String {
        let used = RefCell::new(Vec::new());
        for expr in exprs {
            expr.eval(&|slot| {
                used.borrow_mut().push(slot);
                self.read(slot, cx, noted).into()
            });
        }
        let used = used.into_inner();
        let places = self.places.iter().filter(|(_, place)| {
            matches!(self.slots[place.slot], Slot::Noted(word) if word < noted.len())
                || place.slots().any(|slot| used.contains(&slot))
        });
        let values = places.map(|((name, age), place)| {
            let words: Vec<u64> = place.slots().map(|slot| self.read(slot, cx, noted)).collect();
            let value = match Bits::from_words(place.width, &words) {
                value if value.significant_width() <= 3 => value.low().to_string(),
                value => value.to_string(),
            };
            match age {
                0 => format!("{name} = {value}"),
                1 => format!("$past({name}) = {value}"),
                _ => format!("$past({name}, {age}) = {value}"),
            }
        });
        values.collect::<Vec<_>>().join(", ")
    }
}

/// Compiles the expressions of one rule or cover point.
pub(super) struct Names<'a> {
    env: &'a Env,
    /// What leads the names of pins and channels: nothing, or an instance's path and a dot.
    prefix: String,
    pub parameters: Vec<(String, i128)>,
    samples: Samples,
    /// Whether the clock was given, or follows from a channel that is named.
    clock_is_known: bool,
    /// The pins to look at when it fails.
    pub pins: Vec<String>,
    noted: Vec<String>,
    depth: u64,
}

impl<'a> Names<'a> {
    /// For the rule or cover point called `owner`.
    pub fn new(env: &'a Env, owner: &str, on: Option<&str>, clock: Option<&str>) -> Result<Self> {
        let instance = env.instance_of(owner);
        let (slots, histories, places) = Default::default();
        let samples = Samples {
            clock: env.clock(clock).key("clock")?,
            on: None,
            tick: 0,
            slots,
            histories,
            places,
        };
        let mut names = Self {
            env,
            prefix: if instance.is_empty() { String::new() } else { format!("{instance}.") },
            parameters: env.parameters_for(owner),
            samples,
            clock_is_known: clock.is_some(),
            pins: Vec::new(),
            noted: Vec::new(),
            depth: 0,
        };
        if let Some(on) = on {
            let id = env.channel(&format!("{}{on}", names.prefix)).key("on")?;
            names.use_channel(id).key("on")?;
            names.samples.on = Some(id);
        }
        Ok(names)
    }

    pub fn condition(&mut self, text: String) -> Result<Condition> {
        self.depth = 0;
        let expr = Expr::condition(&text, self)?;
        Ok(Condition { text, expr, depth: self.depth })
    }

    /// A value, and how many samples it looks back.
    pub fn value(&mut self, text: &str) -> Result<(SizedExpr, u64)> {
        self.depth = 0;
        Ok((Expr::sized(text, self)?, self.depth))
    }

    /// Makes `name` stand for a value that is noted from this word on.
    pub fn note(&mut self, name: &str, value: &SizedExpr, word: usize) {
        let slots = (word..word + value.words.len()).map(Slot::Noted).collect();
        self.add(name, 0, slots, value.width, value.signed);
        self.noted.push(name.to_owned());
    }

    pub fn finish(self) -> Samples {
        self.samples
    }

    /// The channel and field that `path` names, by the field's name or its pin's.
    pub fn field(&self, path: &str) -> Option<(ChannelId, Field)> {
        let (env, whole) = (self.env, format!("{}{path}", self.prefix));
        let on_pin = |id: ChannelId| {
            let mut fields = env[id].config().fields.iter().zip(env[id].layout().fields());
            let found = fields.find(|(f, _)| f.pin.as_ref().is_some_and(|pin| pin.name() == whole));
            Some((id, found?.1.1))
        };
        let member = || {
            let (id, name) = self.member(path)?;
            Some((id, env[id].layout().fields().find(|field| field.0 == name)?.1))
        };
        member().or_else(|| env.channels().find_map(on_pin))
    }

    /// The channel and the name of its field or event, unless `path` is a pin or names no channel.
    fn member<'p>(&self, path: &'p str) -> Option<(ChannelId, &'p str)> {
        let (env, whole) = (self.env, format!("{}{path}", self.prefix));
        let has =
            |id: ChannelId, name: &str| env[id].layout().fields().any(|field| field.0 == name);
        if let Some(id) = self.samples.on.filter(|&id| has(id, path)) {
            return Some((id, path));
        }
        let member = env.channels().find_map(|id| {
            let length = whole.strip_prefix(env[id].name())?.strip_prefix('.')?.len();
            let name = path.get(path.len().checked_sub(length)?..)?;
            (has(id, name) || EVENTS.iter().any(|event| event.0 == name)).then_some((id, name))
        });
        member.filter(|_| env.pin(&whole).is_err())
    }

    fn use_channel(&mut self, id: ChannelId) -> Result<()> {
        let channel = &self.env[id];
        if self.clock_is_known && channel.clock() != self.samples.clock {
            let name = channel.name();
            return Err(Error::input(format!("the channel `{name}` is on another clock")).help(
                "set `clock` to the channel's, or read its pins, which any clock can sample",
            ));
        }
        (self.samples.clock, self.clock_is_known) = (channel.clock(), true);
        if channel.pins().iter().any(|pin| !self.pins.contains(pin)) {
            self.pins.extend_from_slice(channel.pins());
        }
        Ok(())
    }

    fn add(&mut self, name: &str, age: u32, slots: Vec<Slot>, width: u32, signed: bool) -> Place {
        let place = Place { slot: self.samples.slots.len(), width, signed };
        self.samples.slots.extend(slots);
        self.samples.places.insert((name.to_owned(), age), place);
        place
    }

    fn place(&mut self, path: &str, age: u32) -> Result<Place> {
        if let Some(place) = self.samples.places.get(&(path.to_owned(), age)) {
            return Ok(*place);
        }
        if age > 0 {
            let now = self.place(path, 0)?;
            let slots = now.slots().map(|slot| self.past(slot, age)).collect();
            return Ok(self.add(path, age, slots, now.width, now.signed));
        }
        if let Some((id, name)) = self.member(path) {
            self.use_channel(id)?;
            let field = self.env[id].layout().fields().find(|field| field.0 == name);
            let event = EVENTS.iter().find(|event| event.0 == name);
            let (slots, width) = match (field, event) {
                (Some((_, field, _)), _) => {
                    (field.range().map(|word| Slot::Item(id, word)).collect(), field.width())
                }
                (None, event) => {
                    event.map(|(_, width, slot)| (vec![slot(id)], *width)).unwrap_or_default()
                }
            };
            let pin = self.env[id].config().fields.iter().find(|f| f.name == name);
            let signed = pin.and_then(|f| f.pin.as_ref()).is_some_and(|pin| self.is_signed(pin));
            return Ok(self.add(path, 0, slots, width, signed));
        }
        let pin =
            self.env.pin(&format!("{}{path}", self.prefix)).map_err(|e| self.unknown(path, e))?;
        let word = |lsb| pin.slice(lsb, (pin.width() - lsb).min(64)).map(Slot::Pin);
        let slots = (0..pin.width()).step_by(64).map(word).collect::<Result<_>>()?;
        self.pins.push(pin.name().to_owned());
        Ok(self.add(path, 0, slots, pin.width(), self.is_signed(&pin)))
    }

    fn is_signed(&self, pin: &Pin) -> bool {
        self.env.model().library().port(pin.name()).is_ok_and(|port| port.is_signed())
    }

    fn past(&mut self, slot: usize, age: u32) -> Slot {
        let histories = &mut self.samples.histories;
        let index =
            histories.iter().position(|history| history.slot == slot).unwrap_or_else(|| {
                histories.push(History { slot, values: Vec::new() });
                histories.len() - 1
            });
        let values = &mut histories[index].values;
        values.resize(values.len().max((age as usize).next_power_of_two()), 0);
        Slot::Past(index, age.into())
    }

    /// Turns the refusal of a pin into one that knows of fields and parameters too.
    fn unknown(&self, path: &str, error: Error) -> Error {
        if !error.message().starts_with("there is no pin") {
            return error;
        }
        let (env, library) = (self.env, self.env.model().library());
        let pins = library.ports().iter().chain(&library.built().extra_pins);
        let mut known: Vec<String> = pins.map(|port| port.name.clone()).collect();
        let mut own: Vec<String> = self.parameters.iter().map(|(name, _)| name.clone()).collect();
        for id in env.channels() {
            let fields = || env[id].layout().fields().map(|field| field.0);
            let members = fields().chain(EVENTS.map(|event| event.0));
            known.extend(members.map(|name| format!("{}.{name}", env[id].name())));
            own.extend(fields().filter(|_| self.samples.on == Some(id)).map(str::to_owned));
        }
        own.extend(self.noted.iter().cloned());
        own.extend(
            known.iter().filter_map(|name| name.strip_prefix(&self.prefix)).map(str::to_owned),
        );
        let error = Error::input(format!("there is no pin, field or parameter `{path}`"));
        if own.iter().any(|name| *name == format!("{path}.transfer")) {
            return error.help(format!("for a transfer on the channel, write `{path}.transfer`"));
        }
        if own.iter().all(|name| strsim::normalized_damerau_levenshtein(name, path) < 0.6) {
            return error.help("to read a signal inside the design, list it in `probes`");
        }
        error.suggest(path, own)
    }

    fn parameter(&self, path: &str) -> Option<i128> {
        self.parameters.iter().find(|(name, _)| name == path).map(|parameter| parameter.1)
    }
}

impl Scope for Names<'_> {
    fn has_parts(&self, path: &str) -> bool {
        !self.noted.iter().any(|name| name == path)
            && self.member(path).is_none()
            && self.parameter(path).is_none()
    }

    fn operand(&mut self, path: &str, age: u32) -> Result<Operand> {
        // What was noted does not change, so its past is itself.
        let is_noted = self.noted.iter().any(|name| name == path);
        let age = if is_noted { 0 } else { age };
        if let Some(value) =
            self.parameter(path).filter(|_| !is_noted && self.member(path).is_none())
        {
            return Ok(Operand::Integer(Symbol::Constant(value)));
        }
        let Place { slot, width, signed } = self.place(path, age)?;
        self.depth = self.depth.max(age.into());
        Ok(Operand::Bits { slot, width, signed })
    }
}
