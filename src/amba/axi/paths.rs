//! The rule COMB: no input of a port reaches one of its outputs within a cycle.

use super::channels::Channels;
use crate::amba::Wiring;
use crate::vip::{ChannelId, Cx, Env, Rule, Side};

/// An output that moves between the edges follows some input. If the bench drives other
/// interfaces too, this port's inputs are blamed only once they have moved with it this many times
/// running, and no longer once it has moved without them.
const COINCIDENCES: u32 = 64;

struct Output {
    channel: ChannelId,
    /// 0 for VALID, 1 for READY.
    line: usize,
    /// `None` if it follows another interface.
    coincidences: Option<u32>,
}

pub(super) struct Paths {
    rule: Rule,
    outputs: Vec<Output>,
    needed: u32,
}

impl Paths {
    pub fn new(env: &Env, wiring: &Wiring, channels: &Channels) -> Self {
        let output = |channel: ChannelId| {
            let line = usize::from(env[channel].config().side == Side::Source);
            Output { channel, line, coincidences: Some(0) }
        };
        Self {
            rule: env.run().rule(format!("{}.COMB", wiring.name), &wiring.pin_names()),
            outputs: channels.all().map(output).collect(),
            needed: COINCIDENCES,
        }
    }

    pub fn start(&mut self, cx: &Cx) {
        let driven = cx.channels().iter().filter(|channel| channel.config().side != Side::Monitor);
        if driven.count() == self.outputs.len() {
            self.needed = 1;
        }
    }

    #[inline]
    pub fn step(&mut self, cx: &Cx) {
        let moved = |output: &Output| cx[output.channel].moved()[output.line];
        if self.outputs.iter().fold(false, |any, output| any | moved(output)) {
            self.weigh(cx);
        }
    }

    fn weigh(&mut self, cx: &Cx) {
        let lone = self.needed == 1;
        let provoked = lone || self.outputs.iter().any(|o| cx[o.channel].moved()[1 - o.line]);
        for Output { channel, line, coincidences } in &mut self.outputs {
            if !cx[*channel].moved()[*line] {
                continue;
            }
            *coincidences = coincidences.filter(|_| provoked).map(|count| count.saturating_add(1));
            if coincidences.is_some_and(|count| count >= self.needed) {
                self.rule.fail(format!(
                    "`{}` changes between clock edges with the port's inputs, but AXI allows no \
                     combinational path from an input to an output",
                    cx[*channel].pins()[*line]
                ));
            }
        }
    }
}
