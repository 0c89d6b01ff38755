//! The offered load: phases of bursts, which wait in the shaper's backlog.

use std::collections::VecDeque;

use super::{FrameSizes, Plan, Rate, Thresholds};
use crate::base::{Choices, Draw, Knob, Stream, Time};
use crate::coverage::{CoverPoint, Coverage};

/// A frame that waits for the shaper.
#[derive(Clone, Debug)]
pub struct Offer {
    /// Its length in bytes.
    pub length: usize,
    /// The random numbers for its content.
    pub draw: Draw,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Phase {
    /// Above CIR, until some time after congestion is declared.
    Overload,
    /// Well below CIR, until some time after congestion is cleared.
    Light,
    Busy,
    /// Just above or just below CIR, whichever keeps the credit at the low threshold.
    NearThreshold,
}

const PHASES: [(Phase, &str, u32); 4] = [
    (Phase::Overload, "overload", 4),
    (Phase::Light, "light", 4),
    (Phase::Busy, "busy", 1),
    (Phase::NearThreshold, "near_threshold", 1),
];

/// How far from CIR the load strays to hold the credit at the threshold.
const NEAR: f64 = 0.1;

pub(super) struct Load {
    cir: Rate,
    thresholds: Thresholds,
    floor: f64,
    burst: f64,
    frames: FrameSizes,
    time_constant: Time,
    phases: Stream,
    bursts: Stream,
    knob: Knob,
    cover: CoverPoint,
    phase: Phase,
    /// The offered rate as a multiple of CIR.
    factor: f64,
    /// What is left of the phase.
    left: Time,
    has_overloaded: bool,
    until_burst: Time,
    backlog: VecDeque<Offer>,
    backlog_bytes: usize,
}

impl Load {
    pub fn new(plan: &Plan, choices: &Choices, coverage: &Coverage) -> Self {
        Self {
            cir: plan.shaper.cir,
            thresholds: plan.thresholds,
            floor: plan.shaper.floor,
            burst: plan.burst,
            frames: plan.frames,
            time_constant: plan.time_constant(),
            phases: choices.stream("protection.load"),
            bursts: choices.stream("protection.burst"),
            knob: choices.knob("protection.load", &PHASES.map(|phase| (phase.1, phase.2))),
            cover: coverage.point("protection.load", PHASES.map(|phase| phase.1)),
            phase: Phase::Light,
            factor: 0.5,
            left: plan.time_constant() / 4,
            has_overloaded: false,
            until_burst: Time::ZERO,
            backlog: VecDeque::new(),
            backlog_bytes: 0,
        }
    }

    /// Lets `span` pass. Unless `may_congest`, new phases stay below CIR.
    #[inline]
    pub fn advance(&mut self, span: Time, credit: f64, may_congest: bool) {
        let counts_down = match self.phase {
            Phase::Overload => credit < self.thresholds.low || !may_congest,
            Phase::Light => credit > self.thresholds.high || !self.has_overloaded,
            Phase::Busy | Phase::NearThreshold => true,
        };
        if counts_down {
            self.left = self.left - span;
        }
        if self.left == Time::ZERO {
            self.next_phase(may_congest);
        }
        let mut span = span;
        while self.until_burst <= span {
            span = span - self.until_burst;
            self.next_burst(credit);
        }
        self.until_burst = self.until_burst - span;
    }

    fn next_phase(&mut self, may_congest: bool) {
        let Some(mut draw) = self.phases.draw() else {
            (self.phase, self.factor, self.left) = (Phase::Light, 0.5, Time::NEVER);
            return;
        };
        let drawn = PHASES[self.knob.pick(&mut draw)].0;
        // The first phase is a long overload, so that every run has a fault that needs an answer.
        let first = !std::mem::replace(&mut self.has_overloaded, true);
        self.phase = match drawn {
            Phase::Overload | Phase::NearThreshold if !may_congest => Phase::Busy,
            _ if first && may_congest => Phase::Overload,
            // Most congestions are short, so that a run has many.
            Phase::Overload if self.phase == Phase::Overload => Phase::Light,
            phase => phase,
        };
        let (least, most) = match self.phase {
            Phase::Overload => (1.4, 2.5),
            Phase::Light => (0.3, 0.6),
            Phase::Busy => (0.65, 0.85),
            Phase::NearThreshold => (1.0, 1.0),
        };
        self.factor = least + (most - least) * draw.fraction();
        let eighths = match self.phase {
            Phase::Overload if first => draw.range(8, 12),
            Phase::Overload => 12 >> draw.below(5),
            Phase::Light => 24 >> draw.below(5),
            Phase::Busy => draw.range(4, 16),
            Phase::NearThreshold => draw.range(16, 48),
        };
        self.left = self.time_constant * eighths / 8 + Time::ps(1);
        self.cover.hit(self.phase as usize);
    }

    fn next_burst(&mut self, credit: f64) {
        let Some(mut draw) = self.bursts.draw() else {
            self.until_burst = Time::NEVER;
            return;
        };
        let FrameSizes(shortest, longest) = self.frames;
        let mut room = draw.range(longest as u64, self.burst as u64) as usize;
        let mut bytes = 0;
        while room >= shortest {
            let length = draw.range(shortest as u64, longest.min(room) as u64) as usize;
            let offer = Offer { length, draw: draw.fork() };
            (room, bytes) = (room - length, bytes + length);
            // What is offered at the floor is turned away.
            if credit > self.floor {
                self.push(offer);
            }
        }
        let factor = match self.phase {
            Phase::NearThreshold if credit > self.thresholds.low => 1.0 + NEAR,
            Phase::NearThreshold => 1.0 - NEAR,
            _ => self.factor,
        };
        let gap = (self.cir * factor).time_for(bytes as f64 * (0.5 + draw.fraction()));
        self.until_burst = gap.max(Time::ps(1));
    }

    pub fn push(&mut self, offer: Offer) {
        self.backlog_bytes += offer.length;
        self.backlog.push_back(offer);
    }

    /// Takes the oldest frame, if `pay` can pay for its length.
    #[inline]
    pub fn pop_if(&mut self, pay: impl FnOnce(usize) -> bool) -> Option<Offer> {
        let length = self.backlog.front()?.length;
        pay(length).then(|| self.backlog_bytes -= length)?;
        self.backlog.pop_front()
    }

    #[inline]
    pub fn backlog(&self) -> usize {
        self.backlog_bytes
    }

    /// Whether an overload may still come. Only a shrunk run runs out of them.
    pub fn may_overload(&self) -> bool {
        !self.exhausted() && (self.phase == Phase::Overload || !self.phases.exhausted())
    }

    /// Whether a shrunk run has no more traffic to offer.
    pub fn exhausted(&self) -> bool {
        self.bursts.exhausted()
    }

    /// Holds the credit at the low threshold from now on.
    #[cfg(test)]
    pub fn stay_near_threshold(&mut self, span: Time) {
        (self.phase, self.left) = (Phase::NearThreshold, span);
    }

    /// Offers twice CIR until `span` after congestion is declared.
    #[cfg(test)]
    pub fn overload(&mut self, span: Time) {
        (self.phase, self.factor, self.left) = (Phase::Overload, 2.0, span);
    }

    /// Offers half of CIR for `span`.
    #[cfg(test)]
    pub fn relax(&mut self, span: Time) {
        (self.phase, self.factor, self.left) = (Phase::Light, 0.5, span);
    }
}
