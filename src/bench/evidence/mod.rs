//! What a run writes down to explain itself: an excerpt, view files and a standalone bench.

mod excerpt;
mod export;
mod recording;
mod views;

use std::path::Path;

pub(crate) use excerpt::{Excerpt, Trace};
pub(crate) use views::{GTKWAVE_FILE, SURFER_FILE};

use self::excerpt::Tail;
use self::recording::Recorder;
use super::{Bench, Keep, RunRecord};
use crate::base::{Failure, Result};
use crate::sim::Pin;
use crate::vip::Env;

/// The name of the standalone bench in a run's folder.
pub(crate) const EXPORT_FILE: &str = "repro.sv";

/// Watches a run for the files that [`Keep`] asks for.
pub(super) struct Evidence {
    groups: Groups,
    tail: Option<Tail>,
    recorder: Option<Recorder>,
}

impl Evidence {
    /// `None` if there is nothing to write.
    pub fn gather(env: &mut Env, keep: &Keep) -> Result<Option<Self>> {
        let wanted = keep.waves.is_some() || keep.excerpt_from.is_some() || keep.export;
        if keep.folder.is_none() || !wanted {
            return Ok(None);
        }
        let groups = Groups::of(env)?;
        let tail = keep.excerpt_from.map(|from| Tail::start(env, &groups, from));
        let recorder = keep.export.then(|| Recorder::start(env)).transpose()?;
        Ok(Some(Self { groups, tail, recorder }))
    }

    /// Writes the files into `folder`, and adds those for people to the record's artifacts.
    pub fn write(self, bench: &Bench, record: &mut RunRecord, folder: &Path) -> Result<()> {
        let failure = record.outcome.failure.clone();
        let is_waves = |name: &&String| ["waves.fst", "waves.vcd"].contains(&name.as_str());
        if let Some(waves) = record.outcome.findings.artifacts.iter().find(is_waves) {
            views::write(&folder.join(waves), &bench.library, &self.groups, failure.as_ref())?;
            record.outcome.findings.artifacts.extend([GTKWAVE_FILE, SURFER_FILE].map(String::from));
        }
        if let Some(tail) = self.tail {
            tail.finish(&self.groups, record).save(folder)?;
        }
        if let Some(recorder) = self.recorder {
            let plusargs = bench.plusargs(bench.test(&bench.resolve(&record.spec)?.test)?);
            match recorder.finish(&bench.library, &plusargs) {
                Some(recording) => {
                    export::write(&folder.join(EXPORT_FILE), bench, &recording, record, &plusargs)?;
                    record.outcome.findings.artifacts.push(EXPORT_FILE.into());
                }
                None => record.outcome.findings.notes.push(recording::TOO_LONG.into()),
            }
        }
        Ok(())
    }
}

/// The design's pins as a person would sort them.
struct Groups {
    /// The first pin of each clock, or `None` for a clock with no pin.
    clocks: Vec<Option<Pin>>,
    resets: Vec<Pin>,
    /// Each interface, then the pins that belong to none.
    interfaces: Vec<(String, Vec<Pin>)>,
}

impl Groups {
    const REST: &str = "other pins";

    fn of(env: &Env) -> Result<Self> {
        let clocks = env.clocks().map(|clock| env.clock_pins(clock).first().cloned()).collect();
        let resets: Vec<Pin> = env.reset_pins().cloned().collect();
        let mut interfaces: indexmap::IndexMap<String, Vec<Pin>> = Default::default();
        for channel in env.channels() {
            let config = env[channel].config();
            let lines = [&config.valid, &config.ready, &config.enable].into_iter().flatten();
            let fields = config.fields.iter().flat_map(|field| &field.pin);
            let pins = interfaces.entry(interface_of(&config.name).to_owned()).or_default();
            for pin in lines.map(|line| &line.pin).chain(fields) {
                if pins.iter().all(|known| known.name() != pin.name()) {
                    pins.push(pin.clone());
                }
            }
        }
        let clock_pins = env.clocks().flat_map(|clock| env.clock_pins(clock));
        let used: Vec<&Pin> =
            clock_pins.chain(&resets).chain(interfaces.values().flatten()).collect();
        let mut rest = all_pins(env)?;
        rest.retain(|port| used.iter().all(|pin| pin.offset_in(port).is_none()));
        interfaces.insert(Self::REST.into(), rest);
        interfaces.retain(|_, pins| !pins.is_empty());
        Ok(Self { clocks, resets, interfaces: interfaces.into_iter().collect() })
    }

    /// The pins to look at: those that the rule names, then the rest of their interfaces.
    fn failing(&self, failure: &Failure) -> Vec<&Pin> {
        let rank = |pin: &Pin| failure.pins.iter().position(|name| name == pin.name());
        let mut pins: Vec<&Pin> = Vec::new();
        for (name, group) in &self.interfaces {
            let is_named = group.iter().any(|pin| rank(pin).is_some());
            let whole = name == interface_of(&failure.rule) || (is_named && name != Self::REST);
            pins.extend(group.iter().filter(|pin| whole || rank(pin).is_some()));
        }
        pins.sort_by_key(|pin| rank(pin).is_none());
        pins
    }
}

/// The interface that leads the name of a channel or a rule.
fn interface_of(name: &str) -> &str {
    name.split('.').next().unwrap_or(name)
}

/// Every port and probe, whole.
fn all_pins(env: &Env) -> Result<Vec<Pin>> {
    let built = env.model().library().built();
    built.ports.iter().chain(&built.extra_pins).map(|port| env.pin(&port.name)).collect()
}
