//! Takes the design through power-on reset and resets in mid-traffic.
//!
//! What the checkers learn of a reset comes from its pins, whoever drives them.

use std::collections::BTreeSet;

use super::{Cx, Run};
use crate::base::{Stream, Time};
use crate::sim::{ClockId, Kernel, Reset, ResetConfig, Wire};

/// Sets of clocks are bit masks.
pub(super) struct Resets {
    pub lines: Vec<Reset>,
    /// The pins of all lines.
    wires: Vec<Wire>,
    /// Whether the design makes some line.
    pub any_made: bool,
    /// For each line, the edges for which it was, or is to be, asserted.
    lengths: Vec<u64>,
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
            wires: Vec::new(),
            any_made: false,
            lengths: Vec::new(),
            baseline: Vec::new(),
            live: 0,
            driven: 0,
            fresh: 0,
            steady: false,
            due: Time::NEVER,
            random: None,
        }
    }

    pub fn add(&mut self, line: Reset) {
        self.wires.extend_from_slice(line.wires());
        self.any_made |= !line.is_driven();
        self.lines.push(line);
    }

    pub fn can_reset_in_traffic(&self) -> bool {
        !self.turns().is_empty()
    }

    /// What takes turns in mid-traffic: the resets together (`None`), and each flush by itself.
    fn turns(&self) -> Vec<Option<usize>> {
        let lines = self.lines.iter().enumerate().filter(|(_, line)| comes_in_traffic(line));
        let turns = lines.map(|(at, line)| line.config.flush.then_some(at));
        Vec::from_iter(BTreeSet::from_iter(turns))
    }

    /// Asserts every reset.
    pub fn power_on(&mut self, kernel: &Kernel, run: &Run) {
        for line in &mut self.lines {
            line.hold(!line.config.flush);
            line.observe();
        }
        self.begin(kernel, run);
    }

    /// Asserts the lines whose turn it is.
    pub fn assert_in_traffic(&mut self, run: &Run) {
        let turn = if run.0.reset_wanted.take() { 0 } else { run.resets() as usize };
        let turns = self.turns();
        let flush = turns.get(turn % turns.len().max(1)).copied().flatten();
        for (at, line) in self.lines.iter_mut().enumerate() {
            let resets = !line.config.flush && line.config.mid_traffic;
            line.hold(flush.map_or(resets, |flush| flush == at));
        }
        (self.steady, self.due) = (false, Time::NEVER);
    }

    /// Whether some pin is active now.
    #[inline(always)]
    pub fn any_active(&self) -> bool {
        self.wires.iter().any(Wire::get)
    }

    /// The name of a line that has outlasted `cycles` edges without the bench holding it.
    pub fn stuck_line(&self, kernel: &Kernel, run: &Run, cycles: u64) -> Option<&str> {
        let line = self.lines.iter().find(|line| line.is_asserted() && !line.is_held())?;
        (self.edges_made(kernel, run) > cycles).then_some(&line.name)
    }

    /// Reads the pins and logs what has changed. Says whether a reset has begun.
    #[inline]
    pub fn observe(&mut self, kernel: &Kernel, run: &Run) -> bool {
        (!self.steady || self.any_active()) && self.observe_lines(kernel, run)
    }

    fn observe_lines(&mut self, kernel: &Kernel, run: &Run) -> bool {
        let was_in_reset = self.lines.iter().any(Reset::is_asserted);
        let edges = self.edges_made(kernel, run);
        for (line, length) in self.lines.iter_mut().zip(&mut self.lengths) {
            if observe_line(line, kernel.now(), run, !was_in_reset) && !line.is_held() {
                *length = edges;
            }
        }
        let begins = !was_in_reset && self.lines.iter().any(Reset::is_asserted);
        if begins {
            self.begin(kernel, run);
        }
        self.live = !self.held_clocks(kernel);
        self.fresh |= !self.live;
        begins
    }

    fn begin(&mut self, kernel: &Kernel, run: &Run) {
        self.baseline = kernel.clocks().map(|clock| run.edges(clock)).collect();
        self.lengths = self.lines.iter().map(|line| line.config.cycles.into()).collect();
        self.fresh = self.held_clocks(kernel);
        (self.live, self.driven, self.steady, self.due) = (!self.fresh, 0, false, Time::NEVER);
        run.0.in_reset.set(self.lines.iter().any(Reset::is_asserted));
    }

    /// The lines that reset the domain of `clock`: its own, or all of them if it has none. One that
    /// the design makes is for every domain, unless it names a clock.
    fn domain(&self, clock: ClockId) -> impl Iterator<Item = &Reset> {
        let is_for_all =
            |line: &Reset| self.any_made && line.config.clock.is_none() && !line.is_driven();
        let has_own = self.lines.iter().any(|line| line.clock == clock && !is_for_all(line));
        self.lines.iter().filter(move |line| !has_own || line.clock == clock || is_for_all(line))
    }

    /// The clocks whose domains are in reset.
    fn held_clocks(&self, kernel: &Kernel) -> u64 {
        let held = kernel.clocks().filter(|&clock| self.domain(clock).any(Reset::is_asserted));
        held.fold(0, |set, clock| set | clock.bit())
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
        for line in self.lines.iter_mut().filter(|line| line.is_held()) {
            if falling & line.clock.bit() != 0 && edges >= line.config.cycles.into() {
                line.hold(false);
                observe_line(line, kernel.now(), run, false);
            }
        }
        self.live = !self.held_clocks(kernel);
        let waits = |(line, length): (&Reset, &u64)| {
            let ResetConfig { settle, .. } = line.config;
            line.is_asserted() || settle > 0 && edges < length + u64::from(settle)
        };
        if !self.lines.iter().zip(&self.lengths).any(waits) {
            run.0.in_reset.set(false);
            self.driven = self.live & !self.fresh;
            if self.fresh & !run.0.stopped_clocks.get() == 0 {
                (self.steady, self.driven) = (true, self.live);
                kernel.model.set_checks_armed(true);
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
            let mut lines = self.lines.iter().filter(|line| comes_in_traffic(line));
            let any_instant = lines.all(|line| line.config.asynchronous);
            self.due = kernel.next_fall() + period * gap;
            self.due += if any_instant { within_cycle } else { Time::ZERO };
        }
    }
}

fn comes_in_traffic(line: &Reset) -> bool {
    line.config.mid_traffic && line.is_driven()
}

/// Says whether the line has changed, and logs that unless it is part of power-on.
fn observe_line(line: &mut Reset, now: Time, run: &Run, may_begin: bool) -> bool {
    let changed = line.observe();
    if changed && (may_begin || run.resets() > 0) {
        let change = if line.is_asserted() { "asserted" } else { "released" };
        run.log_at(now, "reset", || format!("{} {change}", line.name));
    }
    changed
}
