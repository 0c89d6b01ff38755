//! AXI4 and AXI4-Lite, on five channels.

mod channels;
mod manager;
mod monitor;
mod paths;
mod subordinate;

use self::channels::Channels;
use self::manager::Manager;
use self::monitor::{ReadMonitor, WriteMonitor};
use self::paths::Paths;
use self::subordinate::{WriteGate, answer_reads, answer_writes};
use super::ledger::{Ledger, Part};
use super::steering::Steering;
use super::wiring::Wiring;
use super::{Bus, Port, Rule};
use crate::base::Result;
use crate::vip::{Component, Cx, Env, Pace, Run, Side};

pub(super) fn attach(env: &mut Env, wiring: &Wiring) -> Result<Port> {
    let (channels, shape) = Channels::new(env, wiring)?;
    let paths = (wiring.side != Side::Monitor).then(|| Paths::new(env, wiring, &channels));
    let requests = channels.read.iter().map(|read| read.ar.channel);
    let requests =
        requests.chain(channels.write.iter().flat_map(|write| [write.w.channel, write.aw.channel]));
    let (port, run) = (Port::new(env.run(), wiring, shape, requests.collect()), env.run());
    let gate = channels.write.as_ref().map(|write| {
        let channels = [write.w.channel, write.aw.channel].map(|channel| &env[channel]);
        let rules = channels.map(|c| run.rule(format!("{}.NOWAIT", c.name()), c.pins()));
        let hostile = wiring.side == Side::Sink && wiring.pace == Pace::Hostile;
        let draw = hostile.then(|| run.choices().pace(&format!("{}.wants_both", wiring.name)));
        WriteGate::new(rules, draw.flatten())
    });
    if let Some(read) = &channels.read {
        port.steer(false, Steering::new(&env[read.ar.channel], None, 0));
    }
    if let Some(write) = &channels.write {
        port.steer(true, Steering::new(&env[write.aw.channel], Some(&env[write.w.channel]), 0));
    }
    let (reads, writes, manager) = Default::default();
    let odd_width = shape.bus == Bus::Axi4Lite && ![4, 8].contains(&shape.bus_bytes);
    let axi = Axi { port: port.clone(), channels, reads, writes, manager, gate, paths, odd_width };
    port.step_with(env, axi);
    Ok(port)
}

struct Axi {
    port: Port,
    channels: Channels,
    reads: ReadMonitor,
    writes: WriteMonitor,
    manager: Manager,
    gate: Option<WriteGate>,
    paths: Option<Paths>,
    /// An AXI4-Lite width that is not 32 or 64 bits.
    odd_width: bool,
}

impl Component for Axi {
    fn start(&mut self, cx: &mut Cx) {
        self.paths.iter_mut().for_each(|paths| paths.start(cx));
        self.port.prepare();
        if self.odd_width {
            let ledger = self.port.ledger();
            let bits = 8 * ledger.shape.bus_bytes;
            ledger.rules.fail(Rule::Lite, format_args!("the data has {bits} bits, not 32 or 64"));
        }
    }

    fn step(&mut self, cx: &mut Cx) {
        if let Some(paths) = &mut self.paths {
            paths.step();
        }
        let ledger = &mut *self.port.ledger();
        if let Some(channels) = &self.channels.write {
            self.writes.step(cx, channels, ledger);
        }
        if let Some(channels) = &self.channels.read {
            self.reads.step(cx, channels, ledger);
        }
        match &mut ledger.part {
            Part::Manager(issuer) => self.manager.step(cx, &self.channels, &ledger.shape, issuer),
            Part::Subordinate(responder) => {
                let [reads, writes] = &ledger.open;
                if let Some(channels) = &self.channels.read {
                    answer_reads(cx, channels, &self.reads, reads, responder);
                }
                if let (Some(channels), Some(gate)) = (&self.channels.write, &mut self.gate) {
                    answer_writes(cx, &channels.b, &self.writes, writes, responder);
                    gate.step(cx, channels, &self.writes, writes);
                }
                responder.cycle += 1;
            }
            Part::Monitor => {}
        }
    }

    fn feed(&mut self, cx: &mut Cx) {
        if let Ledger { part: Part::Manager(issuer), shape, .. } = &mut *self.port.ledger() {
            self.manager.feed(cx, &self.channels, shape, issuer);
        }
    }

    fn reset(&mut self, _: &mut Cx) {
        (self.reads, self.writes) = Default::default();
        self.paths.iter().for_each(Paths::reset);
        self.gate.iter_mut().for_each(WriteGate::reset);
        self.port.ledger().reset();
    }

    fn is_busy(&self) -> bool {
        self.port.ledger().is_busy() || self.writes.early_words() > 0
    }

    fn finish(&mut self, _: &mut Cx) {
        let ledger = &mut *self.port.ledger();
        if self.writes.early_words() > 0 {
            ledger.rules.fail(Rule::Missing, format_args!("write data never got its address"));
        }
        ledger.finish();
    }

    fn report(&mut self, _: &Run) {
        self.port.ledger().report();
    }
}
