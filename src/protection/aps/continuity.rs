//! Checks that each end sends its continuity checks in time.

use super::traffic::ENDS;
use super::{Path, Timing};
use crate::base::Time;
use crate::vip::Rule;

pub(super) struct Continuity {
    /// The longest from one check to when the next falls due.
    period: Time,
    latency: Time,
    /// The longest from when a check falls due until it has left.
    longest_wait: Time,
    /// For each link, when its next check falls due.
    due: [Time; 4],
    /// For each end, when it last finished sending a frame.
    idle_since: [Time; 2],
    rule: Rule,
}

impl Continuity {
    pub fn new(timing: &Timing, longest_wait: Time, rule: Rule) -> Self {
        let interval = timing.continuity_interval;
        let period = if interval == Time::ZERO { Time::NEVER } else { interval + timing.tolerance };
        let (latency, due, idle_since) = (timing.latency, [Time::NEVER; 4], [Time::ZERO; 2]);
        Self { period, latency, longest_wait, due, idle_since, rule }
    }

    pub fn start(&mut self, now: Time) {
        self.due = [now + self.period; 4];
    }

    /// A frame has left on a link. A check that is due may wait only for other frames.
    pub fn sent(&mut self, link: usize, [began, now]: [Time; 2], is_check: bool) {
        let idle_since = std::mem::replace(&mut self.idle_since[link / 2], now);
        if is_check {
            if began > self.due[link].max(idle_since) + self.latency {
                self.fail(link);
            }
            self.due[link] = now + self.period;
        }
    }

    pub fn check(&mut self, now: Time) {
        for link in 0..self.due.len() {
            if now > self.due[link] + self.longest_wait {
                self.fail(link);
            }
        }
    }

    fn fail(&mut self, link: usize) {
        let (end, path) = (ENDS[link / 2], Path::BOTH[link % 2]);
        let due = std::mem::replace(&mut self.due[link], Time::NEVER);
        self.rule.fail(format!(
            "end {end} is late with the continuity check on the {path} path that was due at {due}"
        ));
    }
}
