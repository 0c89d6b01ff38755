//! One direction of one path: its sub-shaper, its delay and its faults.

use std::collections::VecDeque;

use super::{Fault, Gate, Plan, Shaper};
use crate::base::Time;

/// A frame on a link.
#[derive(Clone, Debug, Default)]
pub struct Packet {
    /// The frame, without FCS.
    pub bytes: Vec<u8>,
    /// The position of the client frame in its direction; `None` for the design's own frames.
    pub id: Option<u64>,
    /// What a sub-shaper charges for it: the length that the main shaper paid for.
    pub cost: usize,
    /// Whether a fault has damaged it.
    pub errored: bool,
}

struct SubShaper {
    shaper: Shaper,
    gate: Gate,
    /// What it adds to the committed rate in even periods and takes in odd ones, as a share.
    lead: f64,
    period: Time,
    max_wait: Time,
    /// Each frame with the time when it came.
    waiting: VecDeque<(Time, Packet)>,
    backlog: usize,
}

/// Carries frames in order, from a transmitter of the design to a receiver.
pub struct Link {
    sub_shaper: Option<SubShaper>,
    delay: Time,
    /// Each frame with the time when it arrives.
    in_flight: VecDeque<(Time, Packet)>,
    fault: Fault,
    fault_since: Time,
    since_errored: u8,
    dropped: u64,
}

impl Link {
    pub(super) fn new(plan: &Plan, path: usize, delay: Time) -> Self {
        let sub_shaper = plan.members.as_ref().map(|members| {
            let last = (plan.paths.len() - 1).max(1);
            let spread =
                members.rate_difference.bits_per_second() / plan.shaper.cir.bits_per_second();
            let offset = members.gate.offset * path as u64 / last as u64;
            SubShaper {
                shaper: Shaper::new(plan.shaper, plan.pbs()),
                gate: Gate { offset, ..members.gate },
                lead: spread * (0.5 - path as f64 / last as f64),
                period: plan.time_constant(),
                max_wait: members.max_skew,
                waiting: VecDeque::new(),
                backlog: 0,
            }
        });
        Self {
            sub_shaper,
            delay,
            in_flight: VecDeque::new(),
            fault: Fault::default(),
            fault_since: Time::ZERO,
            since_errored: 0,
            dropped: 0,
        }
    }

    /// Takes a frame from the transmitter.
    pub fn send(&mut self, now: Time, packet: Packet) {
        match &mut self.sub_shaper {
            Some(sub) => {
                sub.backlog += packet.cost;
                sub.waiting.push_back((now, packet));
            }
            None => self.in_flight.push_back((now + self.delay + self.fault.delay, packet)),
        }
    }

    /// Lets `span` pass, up to `now`. `released` hears of each frame that leaves the sub-shaper.
    #[inline]
    pub(super) fn advance(&mut self, now: Time, span: Time, mut released: impl FnMut(&Packet)) {
        if let Some(sub) = &mut self.sub_shaper {
            let leads = (now.as_ps() / sub.period.as_ps()).is_multiple_of(2);
            let factor = if leads { 1.0 + sub.lead } else { 1.0 - sub.lead };
            sub.shaper.refill(span, if self.fault.refill_stopped { 0.0 } else { factor });
            while let Some((since, packet)) = sub.waiting.front() {
                let stale = now - *since > sub.max_wait;
                if !(stale || (sub.gate.is_open(now) && sub.shaper.try_send(packet.cost))) {
                    break;
                }
                let Some((_, packet)) = sub.waiting.pop_front() else { break };
                sub.backlog -= packet.cost;
                if stale {
                    self.dropped += 1;
                } else {
                    released(&packet);
                    self.in_flight.push_back((now + self.delay + self.fault.delay, packet));
                }
            }
        }
        while self.fault.link_down && self.in_flight.front().is_some_and(|next| next.0 <= now) {
            self.in_flight.pop_front();
            self.dropped += 1;
        }
    }

    /// The frame that has reached the receiver, with the time when it did.
    #[inline]
    pub fn arrived(&self, now: Time) -> Option<&(Time, Packet)> {
        self.in_flight.front().filter(|next| next.0 <= now && !self.fault.link_down)
    }

    /// Hands the receiver the frame that has reached it.
    #[inline]
    pub fn receive(&mut self, now: Time) -> Option<Packet> {
        self.arrived(now)?;
        let (_, mut packet) = self.in_flight.pop_front()?;
        if self.fault.errored_one_in > 0 {
            packet.errored = self.since_errored == 0;
            self.since_errored = (self.since_errored + 1) % self.fault.errored_one_in;
        }
        Some(packet)
    }

    /// The sub-shaper's credit, when `shared_backlog` bytes wait for all members.
    #[inline]
    pub(super) fn credit(&self, shared_backlog: usize) -> Option<f64> {
        self.sub_shaper.as_ref().map(|sub| sub.shaper.credit(sub.backlog + shared_backlog))
    }

    pub(super) fn set_fault(&mut self, now: Time, fault: Fault) {
        if !self.fault.is_active() || !fault.is_active() {
            (self.fault_since, self.since_errored) = (now, 0);
        }
        self.fault = fault;
    }

    /// What is wrong with the link now.
    #[inline]
    pub fn fault(&self) -> &Fault {
        &self.fault
    }

    /// When the present fault started, or the last one stopped.
    pub fn fault_since(&self) -> Time {
        self.fault_since
    }

    /// How many frames it has lost.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }

    /// The oldest client frame that it still holds.
    pub fn oldest(&self) -> Option<u64> {
        let waiting = self.sub_shaper.iter().flat_map(|sub| &sub.waiting);
        self.in_flight.iter().chain(waiting).find_map(|(_, packet)| packet.id)
    }
}
