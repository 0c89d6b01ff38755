//! AXI4, AXI4-Lite, AXI4-Stream and APB interfaces, and the `[amba.NAME]` tables.

mod config;

pub(crate) use config::AmbaConfig;
use indexmap::IndexMap;

use self::config::{Check, Kind};
use super::Area;
use super::generic::Memories;
use crate::amba::{
    AxiStream, Bus, MemoryMap, Port, Route, Wiring, check_interconnect, check_memory,
};
use crate::base::{Context, Error, Result};
use crate::bench::Assembly;
use crate::vip::{Interface, Memory, Pace, Side};

pub(super) const AREA: Area = Area { tests: |_, _| Ok(Vec::new()), assemble };

/// The memory-mapped ports, for later areas.
#[derive(Default)]
struct Ports(Vec<Port>);

/// A memory-mapped interface with its table.
struct Attached {
    port: Port,
    config: AmbaConfig,
    /// The keys that lead to its table.
    place: String,
    /// Its position among the interfaces that share the table.
    position: u32,
    holds_registers: bool,
}

impl Assembly<'_> {
    /// The AXI4, AXI4-Lite or APB interface called `name`, once it is attached.
    pub fn port(&mut self, name: &str) -> Option<Port> {
        self.shared::<Ports>().0.iter().find(|port| port.name() == name).cloned()
    }
}

fn assemble(assembly: &mut Assembly) -> Result<()> {
    for name in assembly.file.amba.keys() {
        let named = assembly.interfaces(name).key(name).key("amba")?;
        if named.iter().any(|interface| Bus::named(&interface.config.bus).is_none()) {
            return Err(Error::input(format!("`{name}` is not an AXI or APB interface"))
                .key(name)
                .key("amba"));
        }
    }
    let mut interfaces =
        assembly.claim_rest(|interface| Bus::named(&interface.config.bus).is_some());
    // A request may pass through the design within a cycle, and must be seen to enter first.
    interfaces.sort_by_key(|interface| interface.config.role.side() == Side::Sink);
    let mut ports = Vec::new();
    for interface in &interfaces {
        ports.extend(attach(assembly, interface)?);
    }
    add_checks(assembly, &ports)?;
    ports.iter().for_each(|attached| attached.port.prepare());
    assembly.shared::<Ports>().0.extend(ports.into_iter().map(|attached| attached.port));
    Ok(())
}

fn attach(assembly: &mut Assembly, interface: &Interface) -> Result<Option<Attached>> {
    let tables = &assembly.file.amba;
    let table =
        [&interface.name, &interface.table].into_iter().find(|name| tables.contains_key(*name));
    let config = table.map(|name| tables[name].clone()).unwrap_or_default();
    let place =
        table.map_or(format!("interface.{}", interface.table), |name| format!("amba.{name}"));
    let mut wiring = Wiring::of(&assembly.env, interface)?;
    let kind = match wiring.side {
        _ if wiring.bus == Bus::AxiStream => Kind::Stream,
        Side::Source => Kind::Manager,
        Side::Sink => Kind::Subordinate,
        Side::Monitor => Kind::Monitor,
    };
    if let Some((key, owner)) = config.stray_key(kind) {
        return Err(Error::input(format!("`{key}` is for {owner}")).key(key).key(place));
    }
    if assembly.is_played(interface) {
        wiring.pace = Pace::Full;
    }
    let random = wiring.side == Side::Source && !assembly.is_directed(interface);
    if kind == Kind::Stream {
        let limits = config.frames.unwrap_or_default();
        limits.check().key("frames").key(&place)?;
        let stream = AxiStream::attach_limited(&mut assembly.env, &wiring, &limits)
            .map_err(|e| interface.blame(e))?;
        if random {
            stream.make_random_traffic(&mut assembly.env, &limits)?;
        }
        return Ok(None);
    }

    let holds_registers = assembly.holds_registers(interface);
    let map = assembly.bench.register_map.as_ref().filter(|_| holds_registers);
    wiring.word_addresses =
        config.word_addresses.unwrap_or(map.is_some_and(|map| map.address_unit() > 1));
    let memory = config.memory.clone().unwrap_or_else(|| interface.name.clone());
    wiring.memory = assembly.shared::<Memories>().0.get(&memory).cloned();
    let port = Port::attach(&mut assembly.env, &wiring).map_err(|error| interface.blame(error))?;
    port.make_random_traffic(random);
    if let Some(limits) = &config.traffic {
        port.limit(limits.clone()).key("traffic").key(&place)?;
    }
    if let Some(answers) = &config.answers {
        let answers = answers.answers(&assembly.env.parameters()).key("answers").key(&place)?;
        port.answer(|old| *old = answers);
    }
    let position = if table == Some(&interface.name) { 0 } else { interface.index };
    let attached = Attached { port, config, place, position, holds_registers };
    if kind == Kind::Subordinate {
        let contents = attached.port.memory();
        attached.preload(assembly, &mut contents.borrow_mut())?;
        assembly.env.expect_contents(&memory, contents, &attached.config.expect);
        assembly.env.model_mut().share_memory(&memory, contents.clone());
        assembly.shared::<Memories>().0.insert(memory, contents.clone());
    }
    Ok(Some(attached))
}

impl Attached {
    fn preload(&self, assembly: &Assembly, memory: &mut Memory) -> Result<()> {
        let (folder, bytes) =
            (assembly.bench.source.folder(), self.port.shape().bus_bytes() as u32);
        let loaded =
            self.config.preload.iter().try_for_each(|file| file.load(folder, bytes, memory));
        loaded.key("preload").key(&self.place)
    }

    fn range(&self, assembly: &Assembly, position: u32) -> Result<std::ops::RangeInclusive<u64>> {
        let (top, parameters) = (self.port.shape().last_address(), assembly.env.parameters());
        self.config.range(position, top, &parameters).key(&self.place)
    }
}

/// What the tables of the ports that reach one memory or interconnect say of it.
fn memory_map(assembly: &Assembly, group: &[&Attached]) -> Result<MemoryMap> {
    let mut map = MemoryMap::default();
    for attached in group {
        let config = &attached.config;
        map.errors_outside |= config.errors_outside;
        map.errors_inside |= config.errors_inside;
        map.survives_reset |= config.survives_reset;
        map.resets_to_zero |= config.resets_to_zero;
        attached.preload(assembly, &mut map.contents)?;
        if config.base.is_some() || config.size.is_some() {
            let range = attached.range(assembly, 0)?;
            if !map.ranges.contains(&range) {
                map.ranges.push(range);
            }
        }
    }
    Ok(map)
}

fn add_checks(assembly: &mut Assembly, ports: &[Attached]) -> Result<()> {
    let is_mapped =
        |attached: &&Attached| attached.port.side() == Side::Sink && attached.config.size.is_some();
    let has_map = ports.iter().any(|attached| is_mapped(&attached));
    let (mut memories, mut managers) = (IndexMap::<&str, Vec<&Attached>>::new(), Vec::new());
    for attached in ports.iter().filter(|attached| !attached.holds_registers) {
        let Attached { port, config, place, .. } = attached;
        let assumed = match port.side() {
            Side::Sink => Check::Protocol,
            _ if config.memory.is_some() => Check::Memory,
            Side::Source if has_map => Check::Interconnect,
            Side::Source if ports.len() == 1 && port.shape().is_two_way() => Check::Memory,
            _ => Check::Protocol,
        };
        match config.check.unwrap_or(assumed) {
            Check::Memory => {
                let name = config.memory.as_deref().unwrap_or(port.name());
                memories.entry(name).or_default().push(attached);
            }
            Check::Interconnect if has_map => managers.push(attached),
            Check::Interconnect => {
                return Err(Error::input("the interconnect has no address map")
                    .help(
                        "give each subordinate interface a `base` and a `size` in its [amba.NAME]",
                    )
                    .key("check")
                    .key(place));
            }
            Check::Protocol if has_map && port.side() == Side::Sink => {}
            Check::Protocol => {
                assembly.env.check_protocol_only();
                if port.side() != Side::Sink {
                    port.confine(&[attached.range(assembly, 0)?], config.errors_outside)
                        .key(place)?;
                }
            }
        }
    }
    let ports_of = |group: &[&Attached]| group.iter().map(|a| a.port.clone()).collect::<Vec<_>>();
    for (name, group) in &memories {
        let (mut map, first) = (memory_map(assembly, group)?, group[0]);
        map.hint = (first.config.check.is_none() && first.config.memory.is_none()).then(|| {
            format!(
                "`{name}` is assumed to be a memory. If it is smaller, set `size` in [amba.{name}]; \
                 if it is no memory, set `check = \"protocol\"` there, or add [registers]"
            )
        });
        check_memory(name, &ports_of(group), map).key(&first.place)?;
    }
    let Some(first) = ports.iter().find(is_mapped) else { return Ok(()) };
    let route = |attached: &Attached| {
        let AmbaConfig { relative, reshaped, .. } = attached.config;
        let range = attached.range(assembly, attached.position)?;
        Ok(Route { port: attached.port.clone(), range, relative, reshaped })
    };
    let routes = ports.iter().filter(is_mapped).map(route).collect::<Result<Vec<_>>>()?;
    if managers.is_empty() {
        assembly.env.check_protocol_only();
        return routes
            .iter()
            .try_for_each(|route| route.port.confine(std::slice::from_ref(&route.range), false))
            .key(&first.place);
    }
    let map = memory_map(assembly, &managers)?;
    check_interconnect(&mut assembly.env, "interconnect", &ports_of(&managers), &routes, map)
        .key(&first.place)
}
