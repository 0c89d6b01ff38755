//! Feeds the model with the frames that enter, and the scoreboard with those that leave.

use std::collections::VecDeque;

use super::SwitchPorts;
use super::flights::{Flights, lane};
use super::tap::Tap;
use crate::amba::{AxiStream, FrameReceiver};
use crate::ethernet::Features;
use crate::ethernet::bridge::{Bridge, Doubt, Fate, Prediction};
use crate::sim::ClockId;
use crate::vip::{ChannelId, Component, Cx, Env, Rule, Run, Scoreboard};

/// The tolerance of a shorter run is that of this many frames, so that chance does not fail it.
const SHORTEST_RUN: u64 = 200;

struct Port {
    channel: ChannelId,
    receiver: FrameReceiver,
    /// The cycle in which its unfinished frame began.
    began: Option<u64>,
    /// Whether a frame begins when its first beat is offered, and not when that is taken.
    begins_on_offer: bool,
}

impl Port {
    fn new(stream: &AxiStream, begins_on_offer: bool) -> Self {
        Self {
            channel: stream.channel(),
            receiver: stream.receiver(),
            began: None,
            begins_on_offer,
        }
    }

    /// The frame that ends in this cycle, with the cycle in which it began.
    #[inline(always)]
    fn step(&mut self, cx: &Cx, now: u64) -> Option<(&[u8], u64)> {
        let channel = &cx[self.channel];
        if self.begins_on_offer && channel.offered().is_some() {
            self.began.get_or_insert(now);
        }
        let beat = channel.transfer()?;
        let began = *self.began.get_or_insert(now);
        let frame = self.receiver.take(cx, beat)?;
        self.began = None;
        Some((&frame.bytes, began))
    }
}

/// A frame that has left the switch.
#[derive(Default)]
struct Departure {
    port: usize,
    began: u64,
    ended: u64,
    bytes: Vec<u8>,
}

pub(super) struct Checker {
    pub bridge: Bridge,
    pub tap: Tap,
    /// How many frames of each [`Fate`] had no other.
    pub certain: [u64; Fate::NAMES.len()],
    clock: ClockId,
    cut_through: bool,
    ingress: Vec<Port>,
    egress: Vec<Port>,
    board: Scoreboard<Flights>,
    prediction: Prediction,
    /// The model runs behind the pins, so a frame may leave before it is predicted.
    early: VecDeque<Departure>,
    spare: Vec<Departure>,
    frames: u64,
    tolerance: (f64, Rule),
}

impl Checker {
    pub fn new(env: &Env, ports: &SwitchPorts, features: &Features, bridge: Bridge) -> Self {
        let run = env.run();
        let streams = ports.egress.iter().chain(&ports.ingress);
        let pins: Vec<_> = streams.flat_map(|s| env[s.channel()].pins().iter().cloned()).collect();
        let flights = Flights::new(&features.frames, run.rule("switch.PARTIAL", &pins));
        Self {
            bridge,
            tap: Tap::new(env, ports, features.frames.fcs),
            certain: Default::default(),
            clock: env[ports.ingress[0].channel()].clock(),
            cut_through: features.frames.cut_through,
            ingress: ports
                .ingress
                .iter()
                .map(|s| Port::new(s, features.frames.cut_through))
                .collect(),
            egress: ports.egress.iter().map(|stream| Port::new(stream, false)).collect(),
            board: Scoreboard::new(run, "switch", &pins, flights),
            prediction: Prediction::default(),
            early: VecDeque::new(),
            spare: Vec::new(),
            frames: 0,
            tolerance: (features.tolerance, run.rule("switch.TOLERANCE", &pins)),
        }
    }

    /// No frame that the model has yet to hear of can reach the tables before this cycle.
    #[inline]
    fn horizon(&self, now: u64) -> u64 {
        let unfinished = self.ingress.iter().filter_map(|port| port.began);
        if self.cut_through { unfinished.fold(now, u64::min) } else { now }
    }

    fn predict(&mut self, run: &Run, horizon: u64) {
        while let Some(number) = self.bridge.predict(horizon, &mut self.prediction) {
            if let [only] = &self.prediction.outcomes[..] {
                self.certain[only.fate as usize] += 1;
            }
            let copies = self.board.comparer.launch(number, &mut self.prediction);
            copies.for_each(|(key, copy)| self.board.expect(key, copy));
            let flight = self.board.comparer.get(number);
            run.log("switch", || {
                let (port, cycle, prediction) = (flight.port, flight.cycle, &flight.prediction);
                format!("the frame from port {port} in cycle {cycle} is for {prediction}")
            });
        }
    }

    fn check(board: &mut Scoreboard<Flights>, ports: usize, leaving: (usize, u64), frame: &[u8]) {
        board.comparer.leaving = leaving;
        let lanes = (0..ports).map(|ingress| lane(ingress, leaving.0));
        if let Some((_, _, copy)) = board.observe_any(lanes, frame) {
            board.comparer.left(&copy, frame);
        }
    }

    /// The frames that may be tolerated, of those so far.
    fn cap(&self) -> u64 {
        (self.frames.max(SHORTEST_RUN) as f64 * self.tolerance.0 / 100.0).ceil() as u64
    }
}

impl Component for Checker {
    fn step(&mut self, cx: &mut Cx) {
        let (now, ports) = (cx.edges(self.clock), self.ingress.len());
        for (index, port) in self.ingress.iter_mut().enumerate() {
            if let Some((frame, began)) = port.step(cx, now) {
                self.frames += 1;
                self.tap.record(cx, index, frame);
                let number = self.board.comparer.arrive(index, now, frame);
                self.bridge.receive(index, frame, began, now, number);
            }
        }
        let horizon = self.horizon(now);
        if horizon >= self.bridge.next_due() {
            self.predict(cx, horizon);
        }
        // A frame can be checked once all that came in before it began to leave are predicted.
        let is_known = |bridge: &Bridge, began| began < horizon && bridge.has_predicted(began);
        while self.early.front().is_some_and(|first| is_known(&self.bridge, first.began))
            && let Some(first) = self.early.pop_front()
        {
            Self::check(&mut self.board, ports, (first.port, first.ended), &first.bytes);
            self.spare.push(first);
        }
        for (index, port) in self.egress.iter_mut().enumerate() {
            let Some((frame, began)) = port.step(cx, now) else { continue };
            self.tap.record(cx, ports + index, frame);
            self.bridge.transmitted(index);
            if self.early.is_empty() && is_known(&self.bridge, began) {
                Self::check(&mut self.board, ports, (index, now), frame);
            } else {
                let mut bytes = self.spare.pop().unwrap_or_default().bytes;
                frame.clone_into(&mut bytes);
                self.early.push_back(Departure { port: index, began, ended: now, bytes });
            }
        }
    }

    fn reset(&mut self, _: &mut Cx) {
        for port in self.ingress.iter_mut().chain(&mut self.egress) {
            port.receiver.clear();
            port.began = None;
        }
        self.bridge.reset();
        self.board.clear();
        self.board.comparer.clear();
        self.early.clear();
    }

    fn is_busy(&self) -> bool {
        self.board.outstanding() > 0
            || !self.bridge.is_settled()
            || !self.early.is_empty()
            || self.egress.iter().any(|port| port.began.is_some())
    }

    fn finish(&mut self, _: &mut Cx) {
        self.board.finish();
        self.board.comparer.finish();
        // Ageing and flushes are bounded by their stated times, and need no cap.
        let Flights { races, tolerated, .. } = self.board.comparer;
        let full = tolerated[Doubt::FullBucket as usize];
        let ((percent, rule), frames) = (&self.tolerance, self.frames);
        rule.check(races + full <= self.cap(), || {
            format!(
                "{races} races and {full} full buckets were excused, which is over \
                 {percent}% of all {frames} frames\nlearning may be broken; if not, raise `tolerance`"
            )
        });
    }

    fn report(&mut self, run: &Run) {
        self.tap.close(run);
        run.count("frames", self.frames);
        for (why, count) in Doubt::NAMES.iter().zip(self.board.comparer.tolerated) {
            if count > 0 {
                run.count(&format!("tolerated ({why})"), count);
            }
        }
    }
}
