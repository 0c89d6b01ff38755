//! The rule COMB: no input of a port reaches one of its outputs within a cycle.

use std::cell::Cell;
use std::rc::Rc;

use super::channels::Channels;
use crate::amba::Wiring;
use crate::sim::Pin;
use crate::vip::{Cx, Env, Rule, Side};

/// An output that moves between the edges follows some input. If the bench drives other
/// interfaces too, this port's inputs are blamed only once they have moved with it this many times
/// running, and no longer once it has moved without them.
const COINCIDENCES: u32 = 64;

/// One VALID or READY of each channel. A port with fewer than five repeats some.
type Lines = [Pin; 5];

#[inline(always)]
fn levels(lines: &Lines) -> u8 {
    lines.iter().rev().fold(0, |levels, pin| levels << 1 | u8::from(pin.is_high()))
}

/// The lines, and their levels as the last rising edge left them.
struct Before {
    outputs: (Lines, Cell<Option<u8>>),
    /// These are read only once an output has moved.
    inputs: (Lines, Cell<Option<u8>>),
    suspicious: Cell<bool>,
}

pub(super) struct Paths {
    rule: Rule,
    before: Rc<Before>,
    /// For each channel; `None` if its output follows another interface.
    coincidences: Vec<Option<u32>>,
    /// Whether the bench drives no other interface.
    lone: bool,
}

impl Paths {
    pub fn new(env: &mut Env, wiring: &Wiring, channels: &Channels) -> Self {
        let ends = channels.all().filter_map(|channel| {
            let config = env[channel].config();
            let (valid, ready) = (&config.valid.as_ref()?.pin, &config.ready.as_ref()?.pin);
            Some(if config.side == Side::Source { [ready, valid] } else { [valid, ready] })
        });
        let ends: Vec<[&Pin; 2]> = ends.collect();
        let [outputs, inputs] = [0, 1].map(|end| {
            (std::array::from_fn(|n| ends[n % ends.len()][end].clone()), Cell::new(None))
        });
        let paths = Self {
            rule: env.run().rule(format!("{}.COMB", wiring.name), &wiring.pin_names()),
            before: Rc::new(Before { outputs, inputs, suspicious: Cell::new(false) }),
            coincidences: vec![Some(0); ends.len()],
            lone: false,
        };
        let before = paths.before.clone();
        env.before_drive(wiring.clock, move || {
            before.outputs.1.set(Some(levels(&before.outputs.0)));
            if before.suspicious.get() {
                before.inputs.1.set(Some(levels(&before.inputs.0)));
            }
        });
        paths
    }

    pub fn start(&mut self, cx: &Cx) {
        let driven = cx.channels().iter().filter(|channel| channel.config().side != Side::Monitor);
        self.lone = driven.count() == self.coincidences.len();
    }

    pub fn reset(&self) {
        self.before.outputs.1.set(None);
    }

    #[inline]
    pub fn step(&mut self) {
        let (outputs, before) = &self.before.outputs;
        match before.get().map(|before| before ^ levels(outputs)) {
            None | Some(0) => {}
            Some(moved) => self.weigh(moved),
        }
    }

    #[cold]
    fn weigh(&mut self, moved: u8) {
        let Before { outputs, inputs, suspicious } = &*self.before;
        suspicious.set(!self.lone);
        let provoked = inputs.1.get().map(|before| before != levels(&inputs.0));
        let Some(provoked) = provoked.or(self.lone.then_some(true)) else { return };
        for (line, count) in
            self.coincidences.iter_mut().enumerate().filter(|(line, _)| moved >> line & 1 == 1)
        {
            *count = count.filter(|_| provoked).map(|count| count.saturating_add(1));
            if count.is_some_and(|count| self.lone || count >= COINCIDENCES) {
                self.rule.fail(format!(
                    "`{}` changes between clock edges with the port's inputs, but AXI allows \
                         no combinational path from an input to an output",
                    outputs.0[line].name()
                ));
            }
        }
    }
}
