//! Described buses, with the traffic, scoreboards and memories that need no code.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::Area;
use crate::amba::Bus;
use crate::base::{Context, Error, Result};
use crate::bench::{Assembly, Bench, Test};
use crate::vip::{AllNeeds, BusConfig, ChannelId, Flow, Interface, Memory, ScoreboardConfig};

pub(super) const AREA: Area = Area { tests, assemble };

/// The memories that the bench holds, by name, for back-door access.
#[derive(Default)]
pub struct Memories(pub BTreeMap<String, Rc<RefCell<Memory>>>);

fn tests(bench: &Bench, earlier: &[Test]) -> Result<Vec<Test>> {
    if earlier.iter().any(|test| !test.directed) {
        return Ok(Vec::new());
    }
    let mut tests = vec![Test::random("traffic", "hostile random traffic")];
    if bench.can_reset_in_traffic() {
        tests.push(Test::random("resets", "the same, with resets in mid-traffic").with_resets());
    }
    Ok(tests)
}

fn assemble(assembly: &mut Assembly) -> Result<()> {
    let (file, test) = (assembly.file, assembly.test);
    let interfaces = assembly.claim_rest(|_| true);
    let channels = interfaces.iter().map(|interface| attach(assembly, interface));
    let channels = channels.collect::<Result<Vec<_>>>()?;
    let is_tied = |pin: &str| file.tie.contains_key(pin) || test.config.tie.contains_key(pin);
    assembly.env.drive_clock_enables(is_tied)?;

    let (mut needs, mut answered) = (AllNeeds::new(), Vec::new());
    for (name, config) in &file.memory {
        let folder = assembly.bench.source.folder();
        let attached = config.attach(&mut assembly.env, name, folder, &mut needs);
        let (memory, channels) = attached.key(name).key("memory")?;
        assembly.shared::<Memories>().0.insert(name.clone(), memory);
        answered.extend(channels);
    }
    for (name, config) in &file.scoreboard {
        add_scoreboard(assembly, name, config, &mut needs).key(name).key("scoreboard")?;
    }
    for (interface, channel) in interfaces.iter().zip(channels) {
        if !answered.contains(&channel) && !assembly.is_directed(interface) {
            let needs = needs.swap_remove(&channel).unwrap_or_default();
            let added = assembly.env.add_traffic_for(channel, &interface.config.fields, needs);
            added.map_err(|error| interface.blame(error.key("fields")))?;
        }
    }
    // A bench that does compare data has rules of its own against an empty pass.
    assembly.env.check_protocol_only();
    Ok(())
}

fn attach(assembly: &mut Assembly, interface: &Interface) -> Result<ChannelId> {
    let (name, described) = (&interface.config.bus, &assembly.file.bus);
    let bus = described.get(name).cloned();
    let bus =
        bus.or_else(|| BusConfig::of_handshake(&assembly.env, interface)).ok_or_else(|| {
            let built_in = Bus::ALL.map(Bus::name).into_iter().chain(BusConfig::HANDSHAKES);
            let known = described.keys().map(String::as_str).chain(built_in);
            interface.blame(Error::unknown("bus", name, known).key("bus"))
        })?;
    bus.attach(&mut assembly.env, interface)
}

fn add_scoreboard(
    assembly: &mut Assembly,
    name: &str,
    config: &ScoreboardConfig,
    needs: &mut AllNeeds,
) -> Result<()> {
    let mut tags = None;
    if config.unique {
        let key = config
            .key
            .as_ref()
            .ok_or_else(|| Error::input("`unique` needs a `key`").key("unique"))?;
        for channel in assembly.env.channels_called(&config.from).key("from")? {
            assembly.env[channel].layout().field(key).key("key")?;
            let tags = Rc::clone(tags.get_or_insert_default());
            needs.entry(channel).or_default().tags = Some((key.clone(), tags));
        }
    }
    Flow::new(name, config).tags(tags).attach(&mut assembly.env)
}
