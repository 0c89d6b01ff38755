//! Takes the design through power-on reset and resets in mid-traffic.

use std::collections::BTreeSet;

use super::{Cx, Run};
use crate::base::{Stream, Time};
use crate::sim::{ClockId, Kernel, Reset, ResetConfig};

/// Sets of clocks are bit masks.
pub(super) struct Resets {
    pub lines: Vec<Reset>,
    /// Each clock's count of edges when the resets were last asserted.
    baseline: Vec<u64>,
    /// The clocks whose channels and components run.
    pub live: u64,
    /// The clocks whose channels are driven: none until every reset is over.
    pub driven: u64,
    /// The clocks that have not yet risen since their reset was released.
    fresh: u64,
    /// Whether everything is out of reset, so that steps need not come here.
    pub steady: bool,
    /// When the next reset in mid-traffic is due.
    pub due: Time,
    pub random: Option<Stream>,
}

impl Resets {
    pub fn new() -> Self {
        Self {
            lines: Vec::new(),
            baseline: Vec::new(),
            live: 0,
            driven: 0,
            fresh: 0,
            steady: false,
            due: Time::NEVER,
            random: None,
        }
    }

    pub fn can_reset_in_traffic(&self) -> bool {
        self.lines.iter().any(|line| line.config.mid_traffic)
    }

    /// What takes turns in mid-traffic: the resets together (`None`), and each flush by itself.
    fn turns(&self) -> Vec<Option<usize>> {
        let lines = self.lines.iter().enumerate().filter(|(_, line)| line.config.mid_traffic);
        let turns = lines.map(|(at, line)| line.config.flush.then_some(at));
        Vec::from_iter(BTreeSet::from_iter(turns))
    }

    /// Asserts every reset, or after power-on the lines whose turn it is.
    pub fn assert(&mut self, kernel: &Kernel, run: &Run, power_on: bool) {
        let is_random = !power_on && !run.0.reset_wanted.get();
        let turn = if is_random { run.resets() as usize } else { 0 };
        let turns = self.turns();
        let flush = turns.get(turn % turns.len().max(1)).filter(|_| !power_on).copied().flatten();
        for (at, line) in self.lines.iter_mut().enumerate() {
            let resets = !line.config.flush && (power_on || line.config.mid_traffic);
            line.put(flush.map_or(resets, |flush| flush == at));
        }
        self.baseline = kernel.clocks().map(|clock| run.edges(clock)).collect();
        self.fresh = kernel.clocks().filter(|&c| self.holds(c)).fold(0, |set, c| set | c.bit());
        (self.live, self.driven, self.steady, self.due) = (!self.fresh, 0, false, Time::NEVER);
        run.0.in_reset.set(self.lines.iter().any(Reset::is_asserted));
    }

    /// The lines that reset the domain of `clock`: its own, or all of them if it has none.
    fn domain(&self, clock: ClockId) -> impl Iterator<Item = &Reset> {
        let has_own = self.lines.iter().any(|line| line.clock == clock);
        self.lines.iter().filter(move |line| !has_own || line.clock == clock)
    }

    fn holds(&self, clock: ClockId) -> bool {
        self.domain(clock).any(Reset::is_asserted)
    }

    /// The edges that the slowest running clock has made since the resets were asserted.
    fn edges_made(&self, kernel: &Kernel, run: &Run) -> u64 {
        let running = kernel.clocks().filter(|c| run.0.stopped_clocks.get() & c.bit() == 0);
        running.map(|clock| run.edges(clock) - self.baseline[clock.0]).min().unwrap_or(0)
    }

    /// Releases the lines that have been held long enough and whose clock is falling.
    pub fn before_drive(&mut self, falling: u64, kernel: &mut Kernel, run: &Run) {
        let edges = self.edges_made(kernel, run);
        let reached = |line: &Reset| edges >= line.config.latency.min(line.config.cycles).into();
        if self.lines.iter().all(reached) {
            kernel.model.set_checks_armed(true);
        }
        for line in &mut self.lines {
            if falling & line.clock.bit() != 0 && edges >= line.config.cycles.into() {
                line.put(false);
            }
        }
        self.live = kernel.clocks().filter(|&c| !self.holds(c)).fold(0, |set, c| set | c.bit());
        let settles = |line: &Reset| {
            let ResetConfig { cycles, settle, .. } = line.config;
            settle > 0 && edges < u64::from(cycles) + u64::from(settle)
        };
        if !self.lines.iter().any(|line| line.is_asserted() || settles(line)) {
            run.0.in_reset.set(false);
            self.driven = self.live & !self.fresh;
            if self.fresh & !run.0.stopped_clocks.get() == 0 {
                (self.steady, self.driven) = (true, self.live);
                self.schedule(kernel, run);
            }
        }
    }

    /// Checks that the design's outputs rest, once the reset has had time to reach them.
    pub fn before_sample(&mut self, rising: u64, kernel: &Kernel, cx: &Cx) {
        let edges = self.edges_made(kernel, cx);
        for channel in cx.channels.iter().filter(|c| rising & self.fresh & c.clock().bit() != 0) {
            if self.live & channel.clock().bit() != 0 {
                channel.check_after_reset();
            } else if self.domain(channel.clock()).all(|line| edges > line.config.latency.into()) {
                channel.check_in_reset();
            }
        }
        self.fresh &= !(rising & self.live);
    }

    /// Draws the time of the next random reset. The last eighth of the traffic has none, so that
    /// the final drain has something to check.
    fn schedule(&mut self, kernel: &Kernel, run: &Run) {
        let stream = self.random.as_ref().filter(|_| run.generating());
        let Some(mut draw) = stream.and_then(Stream::draw) else { return };
        let cycles = run.traffic_cycles();
        // Short gaps give many resets, and long ones let the design fill up between them.
        let longest = (cycles / 2).min(200_000) >> draw.below(6);
        let gap = 2 + draw.below(64) + draw.below(longest);
        let period = kernel.period(ClockId::default());
        let within_cycle = Time::ps(draw.below(period.as_ps()));
        if run.cycle() + gap < cycles - cycles / 8 {
            let mut lines = self.lines.iter().filter(|line| line.config.mid_traffic);
            let any_instant = lines.all(|line| line.config.asynchronous);
            self.due = kernel.next_fall() + period * gap;
            self.due += if any_instant { within_cycle } else { Time::ZERO };
        }
    }
}
