//! A switch under test: its sequencers, its reference model and its scoreboard.

mod checker;
mod flights;
mod management;
mod packet;
mod tap;

use std::cell::{Cell, Ref, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

pub(super) use management::Fields;
pub use packet::Packet;

use self::checker::Checker;
use super::bridge::{Bridge, Change, Fate, Settings, Stations};
use super::{Features, Station, Tag};
use crate::amba::AxiStream;
use crate::base::{Context, Draw, Error, Result};
use crate::sequence::{FrameSequencer, LearningDatabase};
use crate::sim::{ClockId, Notify};
use crate::vip::{Env, Registers, Rule, Run, Side};

/// Waiting sequences look at the model this often, in cycles.
const POLL: u64 = 16;

/// Where a switch meets the bench.
pub struct SwitchPorts {
    /// The stream into each port.
    pub ingress: Vec<AxiStream>,
    /// The stream out of each port.
    pub egress: Vec<AxiStream>,
    /// The registers, if the switch is managed through them.
    pub registers: Option<Registers>,
}

/// A switch under test, as sequences see it. Clones share it.
///
/// Whatever is sent, each frame on the pins goes to the reference model, and each that leaves is
/// compared with its prediction. Beside those of a [`Scoreboard`](crate::vip::Scoreboard) called
/// `switch`, the rules are `switch.PARTIAL`, `switch.TOLERANCE` and `switch.STATUS`.
#[derive(Clone)]
pub struct Switch(Rc<Shared>);

struct Shared {
    run: Run,
    clock: ClockId,
    features: Features,
    sequencers: Vec<FrameSequencer>,
    checker: Rc<RefCell<Checker>>,
    stations: Stations,
    management: Option<(Registers, Fields)>,
    serial: Cell<u32>,
    notes: Notes,
}

/// What the workers keep between calls.
pub(super) struct Notes {
    /// The static entries that were asked for, filed by whether they are for a group.
    pub statics: LearningDatabase<Station, bool>,
    /// How many generated stations belong in each bucket.
    pub promised: RefCell<FxHashMap<usize, u32>>,
    /// Numbers the streams of directed workers.
    pub calls: Cell<u64>,
    /// Whether shrinking has taken frames out of a directed worker.
    pub thinned: Cell<bool>,
    /// How many workers want random traffic to hold still.
    pub pauses: Cell<u32>,
    pub resumed: Notify,
    pub status: Rule,
}

impl SwitchPorts {
    fn validate(&self, env: &Env, features: &Features) -> Result<()> {
        let lists =
            [("ingress", &self.ingress, Side::Source), ("egress", &self.egress, Side::Sink)];
        for (key, streams, side) in lists {
            if streams.len() != features.ports {
                let (has, ports) = (streams.len(), features.ports);
                return Err(
                    Error::input(format!("there are {has} of them, for {ports} ports")).key(key)
                );
            }
            for stream in streams {
                let (channel, bytes) = (&env[stream.channel()], stream.beat_bytes());
                let has = |field| channel.layout().field(field).is_ok();
                let fault = if channel.config().side != side {
                    format!("has the wrong role: the bench is the {side:?} of an {key}")
                } else if bytes == 0 || !has("last") || (bytes > 1 && !has("keep")) {
                    "needs TDATA of whole bytes, TLAST and, if it is over 8 bits, TKEEP".to_owned()
                } else {
                    continue;
                };
                return Err(Error::input(format!("`{}` {fault}", channel.name())).key(key));
            }
        }
        Ok(())
    }
}

impl Switch {
    /// Adds the sequencers, the model and the scoreboard to a bench. Nothing is sent until a
    /// sequence does so.
    pub fn attach(env: &mut Env, ports: SwitchPorts, features: Features) -> Result<Self> {
        features.validate()?;
        ports.validate(env, &features)?;
        let (run, clock) = (env.run().clone(), env[ports.ingress[0].channel()].clock());
        let find = |registers: &Registers| {
            Ok((registers.clone(), Fields::find(registers.map(), &features)?))
        };
        let management: Result<_> = ports.registers.as_ref().map(find).transpose();
        let management: Option<(Registers, Fields)> = management.key("managed")?;
        let settings = match &management {
            Some((registers, fields)) => fields.at_reset(&registers.model(), &features),
            None => Settings::new(&features),
        };
        let bridge = Bridge::new(features.clone(), settings, management.is_some(), run.coverage());
        let stations = bridge.stations().clone();
        let checker = Rc::new(RefCell::new(Checker::new(env, &ports, &features, bridge)));
        let streams = ports.ingress.iter().chain(&ports.egress);
        let clocks: Vec<_> = streams.map(|stream| env[stream.channel()].clock()).collect();
        env.add_component(&clocks, checker.clone());

        if let Some((registers, fields)) = &management {
            let (checker, fields, run) = (checker.clone(), fields.clone(), run.clone());
            registers.listen(move |model, operation| {
                let meaning = if operation.write { Fields::written } else { Fields::read };
                for change in model
                    .reached(operation)
                    .into_iter()
                    .filter_map(|at| meaning(&fields, model, at))
                {
                    checker.borrow_mut().bridge.configure(change, run.edges(clock));
                }
            });
        }
        let sequencers = ports.ingress.iter().map(|&s| FrameSequencer::new(env, s)).collect();
        let (statics, promised, calls, thinned, pauses, resumed) = Default::default();
        let status = run.rule("switch.STATUS", &[]);
        let notes = Notes { statics, promised, calls, thinned, pauses, resumed, status };
        let serial = Cell::new(0);
        let shared = Shared {
            run,
            clock,
            features,
            sequencers,
            checker,
            stations,
            management,
            serial,
            notes,
        };
        Ok(Self(Rc::new(shared)))
    }

    /// Writes all traffic to `traffic.pcapng` in the run's folder. Without this, it is written
    /// for the time in which a transaction log is kept.
    pub fn capture(&self) {
        self.0.checker.borrow_mut().tap.always = true;
    }

    /// The run.
    #[inline]
    pub fn run(&self) -> &Run {
        &self.0.run
    }

    /// What the switch is stated to do.
    #[inline]
    pub fn features(&self) -> &Features {
        &self.0.features
    }

    /// The sequencer of a port. Each runs beside the others.
    #[inline]
    pub fn port(&self, port: usize) -> Result<&FrameSequencer> {
        let ports = self.features().ports;
        let missing =
            || Error::input(format!("the switch has ports 0 to {}, not {port}", ports - 1));
        self.0.sequencers.get(port).ok_or_else(missing)
    }

    /// The registers, if the switch is managed.
    pub fn registers(&self) -> Option<&Registers> {
        self.0.management.as_ref().map(|(registers, _)| registers)
    }

    /// The reference model. Do not hold it across an `await`.
    #[inline]
    pub fn bridge(&self) -> Ref<'_, Bridge> {
        Ref::map(self.0.checker.borrow(), |checker| &checker.bridge)
    }

    /// The learning database: the stations that the switch must know now, by port.
    #[inline]
    pub fn stations(&self) -> &Stations {
        &self.0.stations
    }

    /// How many frames so far could have no other fate than this.
    pub fn certain(&self, fate: Fate) -> u64 {
        self.0.checker.borrow().certain[fate as usize]
    }

    /// The tag that puts a frame into VLAN `vid` at a port as it is now configured: none if that
    /// is the port's own VLAN.
    pub fn tag_for(&self, port: usize, vid: u16) -> Option<Tag> {
        (vid != 0 && vid != self.bridge().settings().pvid(port)).then_some(Tag::new(0, vid))
    }

    /// The VLAN of a port's untagged frames; 0 in a switch that has no VLANs.
    pub fn own_vlan(&self, port: usize) -> u16 {
        if self.features().frames.vlans { self.bridge().settings().pvid(port) } else { 0 }
    }

    /// Sends a frame, and waits until the switch has taken it. `draw` gives its payload.
    pub async fn send(&self, port: usize, packet: &Packet, draw: &mut Draw) -> Result<()> {
        let serial = self.0.serial.replace(self.0.serial.get().wrapping_add(1));
        let fcs = self.features().frames.fcs;
        self.port(port)?.send_with(|bytes| packet.write(serial, fcs, draw, bytes)).await;
        Ok(())
    }

    /// Makes the register writes for a change, and waits until it is in force. For a flush that
    /// is its start; [`Change::FlushDone`] waits for its end.
    pub async fn configure(&self, change: Change) -> Result<()> {
        let (registers, fields) = self.management()?;
        fields.write(registers, change, self.features().all_ports()).await?;
        self.settle().await;
        Ok(())
    }

    /// How many cycles the first port's clock has made.
    pub(super) fn cycle(&self) -> u64 {
        self.run().edges(self.0.clock)
    }

    /// Waits for some cycles of the first port's clock.
    pub async fn wait(&self, cycles: u64) {
        self.run().cycles(self.0.clock, cycles).await;
    }

    /// Waits until the model and the learning database have taken in every frame and register
    /// access so far.
    pub async fn settle(&self) {
        let now = self.cycle();
        while !self.bridge().has_predicted(now) {
            self.wait(POLL).await;
        }
    }

    /// Waits until all that was sent has left the switch.
    pub async fn drain(&self) {
        use crate::vip::Component;
        for sequencer in &self.0.sequencers {
            sequencer.sent().await;
        }
        while self.0.checker.borrow().is_busy() {
            self.wait(POLL).await;
        }
    }

    pub(super) fn management(&self) -> Result<&(Registers, Fields)> {
        let unmanaged = || Error::input("this sequence needs a switch with `managed = true`");
        self.0.management.as_ref().ok_or_else(unmanaged)
    }

    pub(super) fn notes(&self) -> &Notes {
        &self.0.notes
    }

    /// The names of the ingress ports, then of the egress ports.
    pub(super) fn port_names(&self) -> Vec<String> {
        self.0.checker.borrow().tap.names().to_vec()
    }
}
