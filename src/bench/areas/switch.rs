//! The `[switch]` section: an Ethernet switch, its stated features and its tests.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::Area;
use crate::amba::{AxiStream, Wiring};
use crate::base::{Context, Error, Number, OneOrMany, Result, lookup};
use crate::bench::{Assembly, Bench, Fixture, Test};
use crate::ethernet::{
    Features, Framing, Hash, Switch, SwitchPorts, SwitchTest, TableShape, WhenFull, workers,
};
use crate::vip::{Interface, Pace, Registers};

/// Shares the switch with later areas as an `Option<Switch>`.
pub(super) const AREA: Area = Area { tests, assemble };

/// An Ethernet switch whose ports are AXI4-Streams.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SwitchConfig {
    /// The interfaces that carry frames in, in the order of the ports, or a table with a `count`.
    pub ingress: OneOrMany<String>,
    /// The interfaces that carry frames out, likewise.
    pub egress: OneOrMany<String>,
    /// Whether `[registers]` holds the management registers, under the bundled switch's names.
    #[serde(default)]
    pub managed: bool,
    /// The percentage of a run's frames that races and full buckets may excuse; 5 by default.
    pub tolerance: Option<f64>,
    /// Whether each run that keeps its files writes `traffic.pcapng`.
    #[serde(default)]
    pub capture: bool,
    /// How it treats frames.
    #[serde(default)]
    pub frames: Framing,
    /// Its MAC table.
    pub table: TableConfig,
}

/// The size and timing of a MAC table. Times are in cycles of the first ingress port's clock.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct TableConfig {
    /// How many entries it has.
    pub size: Number,
    /// How many of them share a bucket. Left out, all do, as in a CAM.
    pub ways: Option<Number>,
    /// How a bucket is chosen. Left out, any new station may find its bucket full, and each
    /// frame that is then flooded counts against the tolerance.
    pub hash: Option<Hash>,
    /// What a new station does to a full bucket.
    #[serde(default)]
    pub when_full: WhenFull,
    /// A frame's source is learned, and its destination looked up, at most this long after its
    /// last beat was taken.
    pub learning_latency: Number,
    /// The ageing time, if no register sets it. A silent station stays for at least that long,
    /// and at most twice that plus three sweeps. Left out, stations stay.
    pub age_cycles: Option<Number>,
    /// The longest that an ageing or flush sweep of an empty table takes.
    pub sweep_cycles: Option<Number>,
    /// How much longer a sweep may take for each station stored since reset.
    pub sweep_cycles_per_station: Option<Number>,
}

impl TableConfig {
    fn shape(&self, parameters: &[(String, i128)]) -> Result<TableShape> {
        let optional = |key, number: &Option<Number>| {
            number.as_ref().map(|number| number.value(parameters)).transpose().key(key)
        };
        Ok(TableShape {
            size: self.size.value(parameters).key("size")? as usize,
            ways: optional("ways", &self.ways)?.map(|ways| ways as usize),
            hash: self.hash,
            when_full: self.when_full,
            learning_latency: self.learning_latency.value(parameters).key("learning_latency")?,
            age_cycles: optional("age_cycles", &self.age_cycles)?,
            sweep_cycles: optional("sweep_cycles", &self.sweep_cycles)?.unwrap_or(0),
            sweep_cycles_per_station: optional(
                "sweep_cycles_per_station",
                &self.sweep_cycles_per_station,
            )?
            .unwrap_or(0),
        })
    }
}

impl SwitchConfig {
    fn features(&self, bench: &Bench) -> Result<Features> {
        let (parameters, interfaces) = (bench.library.parameters(), &bench.file.interface);
        let count = |name: &String| {
            let table = &interfaces[lookup("interface", name, interfaces.keys())?];
            table.count.as_ref().map_or(Ok(1), |count| count.value(&parameters))
        };
        let counts: Vec<u64> =
            self.ingress.iter().map(count).collect::<Result<_>>().key("ingress")?;
        let features = Features {
            ports: counts.into_iter().fold(0, u64::saturating_add) as usize,
            frames: self.frames.clone(),
            table: self.table.shape(&parameters).key("table")?,
            tolerance: self.tolerance.unwrap_or(Features::TOLERANCE),
        };
        features.validate().map(|()| features)
    }
}

impl Assembly<'_> {
    /// Whether `name` is an ingress of the switch, on which what is played is a capture.
    pub(super) fn takes_captures(&self, name: &str) -> bool {
        let is_ingress = |interface: &Interface| {
            self.file
                .switch
                .as_ref()
                .is_some_and(|config| config.ingress.contains(&interface.table))
        };
        self.interfaces(name).is_ok_and(|named| named.iter().all(is_ingress))
    }
}

/// A Rust test can take the switch that its bench file describes.
impl Fixture for Switch {
    fn attach(bench: &mut Assembly) -> anyhow::Result<Self> {
        let missing = || Error::input("the bench file has no [switch] section");
        Ok(bench.shared::<Option<Self>>().clone().ok_or_else(missing)?)
    }
}

fn tests(bench: &Bench, _: &[Test]) -> Result<Vec<Test>> {
    let Some(config) = &bench.file.switch else { return Ok(Vec::new()) };
    let resettable = bench.can_reset_in_traffic();
    let all = SwitchTest::all(&config.features(bench).key("switch")?, config.managed);
    let test = |test: SwitchTest| Test {
        directed: !test.random,
        resets: test.resets,
        ..Test::random(test.name, test.about)
    };
    Ok(all.into_iter().filter(|test| resettable || !test.resets).map(test).collect())
}

fn assemble(assembly: &mut Assembly) -> Result<()> {
    let Some(config) = &assembly.file.switch else { return Ok(()) };
    let features = config.features(assembly.bench).key("switch")?;
    let (ingress, egress) =
        (claim(assembly, "ingress", &config.ingress)?, claim(assembly, "egress", &config.egress)?);
    let (test, captures) = (assembly.test, captures(assembly, &ingress));
    let own =
        SwitchTest::all(&features, config.managed).into_iter().find(|own| own.name == test.kind);
    let own = own.filter(|_| captures.is_empty());

    let registers = assembly.shared::<Option<Registers>>().clone().filter(|_| config.managed);
    if config.managed && registers.is_none() {
        return Err(
            Error::input("a managed switch needs a [registers] section").key("switch.managed")
        );
    }
    let mut attach = |interfaces: &[Interface], full_rate: bool| {
        let one = |interface: &Interface| {
            let mut wiring = Wiring::of(&assembly.env, interface)?;
            if full_rate && wiring.pace == Pace::Hostile {
                wiring.pace = Pace::Full;
            }
            AxiStream::attach_for_frames(&mut assembly.env, &wiring).map_err(|e| interface.blame(e))
        };
        interfaces.iter().map(one).collect::<Result<Vec<_>>>()
    };
    let ingress = attach(&ingress, own.is_some_and(|own| own.full_rate))?;
    let ports = SwitchPorts { ingress, egress: attach(&egress, false)?, registers };
    let switch = Switch::attach(&mut assembly.env, ports, features).key("switch")?;
    if config.capture {
        switch.capture();
    }
    own.map(|own| switch.run().spawn(own.sequence(&switch)));
    for (path, port) in captures {
        // The capture is all the traffic, however long it is.
        switch.run().stop_generating();
        assembly.env.limits().overtime = u64::MAX;
        let own = switch.clone();
        switch.run().spawn(async move { workers::play(&own, &path, port).await });
    }
    *assembly.shared() = Some(switch);
    Ok(())
}

fn claim(assembly: &mut Assembly, key: &str, names: &[String]) -> Result<Vec<Interface>> {
    let claimed = names.iter().map(|name| assembly.claim(name)).collect::<Result<Vec<_>>>();
    let claimed = claimed.and_then(|claimed| {
        match claimed.iter().flatten().find(|i| i.config.bus != "axi_stream") {
            Some(other) => Err(Error::input(format!("`{}` is not an `axi_stream`", other.name))),
            None => Ok(claimed.concat()),
        }
    });
    claimed.key(key).key("switch")
}

/// The captures that the test plays, each with its port unless it is for them all.
fn captures(assembly: &Assembly, ingress: &[Interface]) -> Vec<(PathBuf, Option<usize>)> {
    let played = assembly.test.config.play.iter().filter(|(name, _)| assembly.takes_captures(name));
    let port = |name: &str| ingress.iter().position(|interface| interface.name == name);
    played.map(|(name, path)| (assembly.bench.source.folder().join(path), port(name))).collect()
}
