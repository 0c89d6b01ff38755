//! The rule COMB: no input of a port reaches one of its outputs within a cycle.

use std::cell::Cell;
use std::rc::Rc;

use super::channels::Channels;
use crate::amba::Wiring;
use crate::sim::{Pin, Wires};
use crate::vip::{Cx, Env, Rule, Side};

/// An output that moves between the edges follows some input. If the bench drives other
/// interfaces too, this port's inputs are blamed only once they have moved with it this many times
/// running, and no longer once it has moved without them.
const COINCIDENCES: u32 = 64;

/// One VALID or READY of each channel. A port with fewer than five repeats some.
type Lines = Wires<5>;

/// The lines, and their levels as the last rising edge left them.
struct Before {
    outputs: (Lines, Cell<Option<u64>>),
    /// These are read only once an output has moved.
    inputs: (Lines, Cell<Option<u64>>),
    suspicious: Cell<bool>,
}

pub(super) struct Paths {
    rule: Rule,
    before: Rc<Before>,
    output_names: Vec<String>,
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
            (
                Lines::new(std::array::from_fn(|n| ends[n % ends.len()][end].wire(false))),
                Cell::new(None),
            )
        });
        let paths = Self {
            rule: env.run().rule(format!("{}.COMB", wiring.name), &wiring.pin_names()),
            before: Rc::new(Before { outputs, inputs, suspicious: Cell::new(false) }),
            output_names: ends.iter().map(|[output, _]| output.name().to_owned()).collect(),
            coincidences: vec![Some(0); ends.len()],
            lone: false,
        };
        let before = paths.before.clone();
        env.before_drive(wiring.clock, move || {
            before.outputs.1.set(Some(before.outputs.0.snapshot()));
            if before.suspicious.get() {
                before.inputs.1.set(Some(before.inputs.0.snapshot()));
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
        match before.get().map(|before| before ^ outputs.snapshot()) {
            None | Some(0) => {}
            Some(moved) => self.weigh(moved),
        }
    }

    #[cold]
    fn weigh(&mut self, moved: u64) {
        let Before { inputs, suspicious, .. } = &*self.before;
        suspicious.set(!self.lone);
        let provoked = inputs.1.get().map(|before| before != inputs.0.snapshot());
        let Some(provoked) = provoked.or(self.lone.then_some(true)) else { return };
        for (line, count) in self
            .coincidences
            .iter_mut()
            .enumerate()
            .filter(|(line, _)| moved.to_le_bytes()[*line] != 0)
        {
            *count = count.filter(|_| provoked).map(|count| count.saturating_add(1));
            let is_blamed = count.is_some_and(|count| self.lone || count >= COINCIDENCES);
            self.rule.check(!is_blamed, || {
                format!(
                    "`{}` changes between clock edges with the port's inputs, but AXI allows no \
                     combinational path from an input to an output",
                    self.output_names[line]
                )
            });
        }
    }
}
