//! Memories on described buses: the design's, which the bench checks, and the bench's own.

mod check;
mod respond;

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use self::check::MemoryCheck;
use self::respond::Responder;
use super::routes::Routes;
use super::traffic::{Addresses, Hint, Needs, Tags};
use super::{ChannelId, Component, Cx, Env, Field, Lanes, Memory, Preload, Rule, Side};
use crate::base::{Bits, Context, Error, Number, OneOrMany, Result, bits};
use crate::ral::AdapterConfig;

/// A `[memory.NAME]` table. Where the bench makes the requests, the design is the memory and its
/// answers are checked. Where the design makes them, the bench is the memory.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct MemoryConfig {
    /// The channels and fields of each port. A memory with no port is reached only through DPI.
    pub adapter: OneOrMany<AdapterConfig>,
    /// Whether addresses count bus words rather than bytes.
    pub word_addressed: bool,
    /// How many addresses it has. Random requests stay below this.
    pub size: Option<Number>,
    /// The field that pairs a response with its request. Responses may then come in any order.
    pub tag: Option<String>,
    /// Files with its first contents.
    pub preload: OneOrMany<Preload>,
    /// Whether the design's memory keeps its contents through a reset. The bench's always does.
    pub survives_reset: bool,
    /// The fewest and most cycles that the bench's memory adds before it answers.
    pub latency: Option<[u32; 2]>,
    /// Ranges of byte addresses, both ends included, that answer with an error and store nothing.
    pub errors: Vec<[u64; 2]>,
    /// What the bench's memory must hold when the run ends.
    pub expect: Vec<Content>,
}

/// A little-endian value in a memory.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Content {
    /// The address of its first byte.
    pub address: u64,
    /// The value.
    pub value: Bits,
    /// Its length; 4 by default.
    pub bytes: Option<u16>,
}

/// One port of a memory.
#[derive(Clone, Copy)]
struct Port {
    routes: Routes,
    /// Where the tag is in a read request, a write request and a response.
    tags: Option<[Field; 3]>,
}

impl Port {
    fn new(env: &Env, adapter: &AdapterConfig, config: &MemoryConfig) -> Result<Self> {
        let mut routes = Routes::new(env, adapter, 1).key("adapter")?;
        if routes.shape.bytes > Lanes::BITS.into() {
            return Err(Error::input(format!("a word has at most {} bytes", Lanes::BITS)));
        }
        routes.address_unit = if config.word_addressed { routes.shape.bytes } else { 1 };
        let [reads, writes] = routes.by_direction;
        let tags = match (&config.tag, reads.answers.channel) {
            (None, _) => None,
            (Some(_), None) => return Err(Error::input("a tag needs a `response`").key("tag")),
            (Some(tag), Some(response)) => {
                let field = |channel: ChannelId| env[channel].layout().field(tag).key("tag");
                let answered = if writes.answers.channel.is_some() { writes } else { reads };
                let [reads, writes] = [reads, answered].map(|route| route.requests.channel);
                Some([field(reads)?, field(writes)?, field(response)?])
            }
        };
        Ok(Self { routes, tags })
    }

    /// The lanes that a write request stores, or all that a read returns.
    #[inline]
    fn lanes(&self, write: bool, item: &[u64]) -> Lanes {
        let all = Lanes::MAX >> (u64::from(Lanes::BITS) - self.routes.shape.bytes);
        let strobes = self.routes.by_direction[1].requests.strobes.filter(|_| write);
        strobes.map_or(all, |strobes| strobes.number(item) as Lanes)
    }

    /// Tells the random requests what their fields mean.
    fn explain(&self, env: &Env, name: &str, size: Option<u64>, tags: &Tags, needs: &mut AllNeeds) {
        let Routes { by_direction: [reads, writes], shape, address_unit } = self.routes;
        let highest = bits::mask(shape.address_width).min(u64::MAX / address_unit);
        let highest = size.map_or(highest, |size| highest.min(size.saturating_sub(1)));
        let addresses =
            Addresses::new(env.run().choices(), name, highest, shape.bytes / address_unit);
        let shared = reads.requests.channel == writes.requests.channel;
        for (position, route) in [reads, writes].into_iter().enumerate() {
            let requests = route.requests;
            let layout = env[requests.channel].layout();
            let name = |field: Field| Some(layout.fields().find(|f| f.1 == field)?.0.to_owned());
            let codes = if shared { vec![reads.code, writes.code] } else { vec![writes.code] };
            let zero_reads = shared && requests.direction.is_none();
            let hints = [
                (Some(requests.address), Hint::Address(addresses.clone())),
                (requests.direction, Hint::OneOf(codes)),
                (requests.strobes, Hint::Strobes { zero_reads }),
            ];
            let needs = needs.entry(requests.channel).or_default();
            needs.hints.extend(hints.into_iter().filter_map(|(f, hint)| Some((name(f?)?, hint))));
            // A posted write has no response to free its tag.
            if let Some(fields) = self.tags.filter(|_| writes.answers.channel.is_some()) {
                needs.tags = name(fields[position]).map(|name| (name, tags.clone()));
            }
        }
    }
}

/// What checkers need of the random items of each channel.
pub(crate) type AllNeeds = IndexMap<ChannelId, Needs>;

impl MemoryConfig {
    fn is_error(&self, address: u64) -> bool {
        self.errors.iter().any(|&[low, high]| (low..=high).contains(&address))
    }

    /// Adds the memory to a bench that already has its channels, and shares it with DPI code as
    /// `name`. Gives back door access to the bench's memory, and the channels that it answers on.
    pub(crate) fn attach(
        &self,
        env: &mut Env,
        name: &str,
        folder: &Path,
        needs: &mut AllNeeds,
    ) -> Result<(Rc<RefCell<Memory>>, Vec<ChannelId>)> {
        let ports = self.adapter.iter().map(|adapter| Port::new(env, adapter, self));
        let ports = ports.collect::<Result<Vec<_>>>()?;
        let side = |port: &Port| env[port.routes.by_direction[0].requests.channel].config().side;
        let responds = ports.iter().all(|port| side(port) == Side::Sink);
        if !responds && ports.iter().any(|port| side(port) == Side::Sink) {
            let message = "the bench answers on some of these ports and not on others";
            return Err(Error::input(message).key("adapter"));
        } else if !responds && (self.latency.is_some() || !self.expect.is_empty()) {
            return Err(Error::input(
                "`latency` and `expect` are for a memory that the bench holds",
            ));
        }
        let seed = env.run().choices().setup(&format!("{name}.contents")).word();
        let mut memory = if responds { Memory::with_noise(seed) } else { Memory::default() };
        let bytes = ports.first().map_or(1, |port| port.routes.shape.bytes as u32);
        for (index, preload) in self.preload.iter().enumerate() {
            preload.load(folder, bytes, &mut memory).key(index).key("preload")?;
        }
        let channels: Vec<_> = ports.iter().flat_map(|port| port.routes.channels()).collect();
        if !responds {
            let size = self.size.as_ref().map(|size| size.value(&env.parameters()));
            let size = size.transpose().key("size")?;
            let tags: Vec<Tags> = ports.iter().map(|_| Tags::default()).collect();
            ports
                .iter()
                .zip(&tags)
                .for_each(|(port, tags)| port.explain(env, name, size, tags, needs));
            let clocks: Vec<_> = channels.iter().map(|&id| env[id].clock()).collect();
            let check = MemoryCheck::new(env, name, self, ports.into_iter().zip(tags), memory);
            env.add_component(&clocks, check);
            return Ok((Rc::default(), Vec::new()));
        }

        let memory = Rc::new(RefCell::new(memory));
        env.model_mut().share_memory(name, memory.clone());
        for (index, port) in ports.into_iter().enumerate() {
            let clocks: Vec<_> = port.routes.channels().iter().map(|&id| env[id].clock()).collect();
            let responder =
                Responder::new(env, &format!("{name}{index}"), self, port, memory.clone());
            env.add_component(&clocks, responder);
        }
        env.expect_contents(name, &memory, &self.expect);
        Ok((memory, channels))
    }
}

impl Env {
    /// Checks, on the rule `NAME.CONTENTS`, that `memory` holds these values when the run ends.
    pub(crate) fn expect_contents(
        &mut self,
        name: &str,
        memory: &Rc<RefCell<Memory>>,
        expect: &[Content],
    ) {
        if !expect.is_empty() {
            let rule = self.run().rule(format!("{name}.CONTENTS"), &[]);
            self.add_component(
                &[],
                LastLook { memory: memory.clone(), expect: expect.to_vec(), rule },
            );
        }
    }
}

/// Checks the bench's memory at the end of a run.
struct LastLook {
    memory: Rc<RefCell<Memory>>,
    expect: Vec<Content>,
    rule: Rule,
}

impl Component for LastLook {
    fn step(&mut self, _: &mut Cx) {}

    fn finish(&mut self, cx: &mut Cx) {
        let memory = self.memory.borrow();
        for Content { address, value, bytes } in &self.expect {
            let offsets = 0..u64::from(bytes.unwrap_or(4).clamp(1, (bits::MAX_WIDTH / 8) as u16));
            let held: Option<Vec<u8>> =
                offsets.map(|n| memory.byte(address.wrapping_add(n))).collect();
            let held = held.map(|bytes| Bits::from_bytes(&bytes));
            cx.count_checks(1);
            self.rule.check(held.as_ref() == Some(value), || {
                let actual = held.map_or("never written".into(), |held| format!("{held:#x}"));
                format!("at {address:#x}: expected {value:#x}, actual {actual}")
            });
        }
    }
}
