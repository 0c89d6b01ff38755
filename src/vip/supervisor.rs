//! Decides when traffic stops, when the run has drained, and when it is stuck.

use schemars::JsonSchema;
use serde::Deserialize;

use super::pace::Urge;
use super::{Channel, Cx};
use crate::base::Time;

/// When a run ends. All are in cycles of the slowest clock.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Limits {
    /// The run is stuck if work is outstanding and nothing moves for this long; 4000 by default.
    pub watchdog: u64,
    /// After draining, the run watches this long for stray output; 100 by default.
    pub quiet: u64,
    /// The run fails if it lasts this much longer than its random traffic; 20 million by default.
    pub overtime: u64,
    /// The design ends the run with `$finish`, and the run waits for that.
    pub design_finishes: bool,
}

impl Default for Limits {
    fn default() -> Self {
        Self { watchdog: 4000, quiet: 100, overtime: 20_000_000, design_finishes: false }
    }
}

/// A stall has filled the design, or a pause has emptied it, when nothing moves for this long.
const SETTLED: u64 = 24;
/// How long the watchdog offers `ready` everywhere before it gives up.
const PROBE: u64 = 256;
/// A drain may take this many watchdog periods while things still move.
const DRAIN_PERIODS: u64 = 100;

pub(super) enum Verdict {
    GoOn,
    Drained,
    /// Work is outstanding that will never end; the text says why we know.
    Stuck(String),
}

#[derive(Default)]
pub(super) struct Supervisor {
    pub limits: Limits,
    /// The period of the slowest clock.
    pub unit: Time,
    /// The cycle at which random traffic ends, known once power-on reset is over.
    traffic_end: Option<u64>,
    activity: u64,
    moved_at: Time,
    /// When something last moved or nothing was outstanding.
    healthy_at: Time,
    draining_since: Option<Time>,
    drained_since: Option<Time>,
    /// While draining: when each channel's transfers were last counted, and the counts.
    counted: Option<(Time, Vec<u64>)>,
    /// While probing: the channels whose `ready` had been withheld, with their transfer counts.
    probed: Option<Vec<(usize, u64)>>,
    urge: Urge,
}

impl Supervisor {
    /// The steps until the next look.
    pub fn interval(&self, cycle: u64) -> u32 {
        let left = self.traffic_end.map_or(1, |end| end.saturating_sub(cycle));
        if (1..16).contains(&left) { left as u32 } else { 16 }
    }

    pub fn restart(&mut self, now: Time) {
        (self.moved_at, self.healthy_at, self.probed) = (now, now, None);
    }

    fn cycles_since(&self, then: Time, now: Time) -> u64 {
        (now - then).as_ps() / self.unit.as_ps()
    }

    pub fn look(&mut self, cx: &mut Cx, reset_due: bool, busy: impl Fn() -> bool) -> Verdict {
        let (now, Limits { watchdog, quiet, overtime, design_finishes }) = (cx.now(), self.limits);
        if now > self.unit * cx.traffic_cycles().saturating_add(overtime) {
            return Verdict::Stuck(format!("the run went on {overtime} cycles past its traffic"));
        }
        if cx.in_reset() {
            self.restart(now);
            return Verdict::GoOn;
        }
        let end = *self.traffic_end.get_or_insert(cx.cycle().saturating_add(cx.traffic_cycles()));
        if cx.cycle() >= end {
            cx.stop_generating();
        }
        let activity = cx.channels.iter().map(Channel::activity).sum::<u64>() + cx.0.progress.get();
        let moved = std::mem::replace(&mut self.activity, activity) != activity;
        if moved {
            self.blame_waiting_valid(cx);
            self.restart(now);
            if cx.generating() {
                self.set_urge(cx, Urge::None);
                return Verdict::GoOn;
            }
        }

        let sequences = cx.0.foreground.get() > 0;
        let expects = busy();
        let busy = expects || cx.channels.iter().any(Channel::is_busy);
        if !busy && (!sequences || cx.has_sleepers()) {
            self.healthy_at = now;
        }
        let idle = self.cycles_since(self.moved_at, now);
        let stalled = self.cycles_since(self.healthy_at, now);
        if idle >= quiet && !busy && !reset_due && cx.choices().exhausted() {
            cx.stop_generating();
        }
        let draining = !cx.generating() && !sequences && !design_finishes;
        if draining {
            let began = *self.draining_since.get_or_insert(now);
            if !busy {
                // A design that runs by itself never goes quiet.
                let drained = *self.drained_since.get_or_insert(now);
                if idle >= quiet || self.cycles_since(drained, now) >= quiet.saturating_mul(4) {
                    return Verdict::Drained;
                }
            } else if !expects && self.keeps_itself_busy(cx) {
                return Verdict::Drained;
            } else if self.cycles_since(began, now) / DRAIN_PERIODS > watchdog {
                return Verdict::Stuck("the design kept moving but never drained".into());
            }
        }
        if stalled >= watchdog.saturating_add(PROBE) {
            cx.channels.iter().for_each(|channel| channel.report_stuck(stalled));
            return Verdict::Stuck(format!("nothing moved for {stalled} cycles"));
        }
        let urge = match () {
            () if stalled >= watchdog => Urge::Probe,
            () if draining || stalled >= watchdog / 2 => Urge::Hurry,
            () if idle >= SETTLED => Urge::Quiet,
            () => Urge::None,
        };
        if urge == Urge::Probe && self.probed.is_none() {
            let withheld = cx.channels.iter().enumerate().filter(|(_, c)| c.withholds_ready());
            self.probed = Some(withheld.map(|(index, c)| (index, c.transfers())).collect());
        }
        self.set_urge(cx, urge);
        Verdict::GoOn
    }

    /// Whether every busy channel has moved in the last watchdog period. The bench has long stopped
    /// making traffic by then, so this is the design's own, which may never pause.
    fn keeps_itself_busy(&mut self, cx: &Cx) -> bool {
        let is_recent =
            |(at, _): &(Time, _)| self.cycles_since(*at, cx.now()) < self.limits.watchdog;
        if self.counted.as_ref().is_some_and(is_recent) {
            return false;
        }
        let counts = cx.channels.iter().map(Channel::transfers).collect();
        self.counted.replace((cx.now(), counts)).is_some_and(|(_, before)| {
            let mut channels = cx.channels.iter().zip(before);
            channels.all(|(channel, before)| !channel.is_busy() || channel.transfers() > before)
        })
    }

    /// A channel that moves only once it is offered `ready` had been waiting for that.
    fn blame_waiting_valid(&self, cx: &Cx) {
        for &(index, transfers) in self.probed.iter().flatten() {
            if cx.channels[index].transfers() != transfers {
                cx.channels[index].report_waiting_valid(self.limits.watchdog);
            }
        }
    }

    fn set_urge(&mut self, cx: &mut Cx, urge: Urge) {
        if std::mem::replace(&mut self.urge, urge) != urge {
            cx.channels.iter_mut().for_each(|channel| channel.urge(urge));
        }
    }
}
