//! The main loop.

use super::supervisor::Verdict;
use super::{Channel, Env};
use crate::base::{Error, Time};
use crate::sim::{Beat, Edges, Moment, Stop};

impl Env {
    /// Runs from power-on until the run has drained, failed or been stopped by the design.
    pub(super) fn step_to_the_end(&mut self) -> Result<(), Stop> {
        self.power_on()?;
        let mut stopped_clocks = 0;
        loop {
            let run = &self.cx.run.0;
            run.attention.set(false);
            super::pulse::beat(self.cx.cycle(), self.kernel.now());
            if run.ended.get() {
                return Ok(());
            }
            if stopped_clocks != run.stopped_clocks.get() {
                stopped_clocks = run.stopped_clocks.get();
                self.kernel.stop_clocks(stopped_clocks);
            }
            if run.reset_wanted.get() && !self.resets.can_reset_in_traffic() {
                let cause = "a sequence asks for a reset, but the bench drives none in mid-traffic";
                self.cx.abort(Error::input(cause));
                continue;
            } else if run.reset_wanted.get() && self.resets.steady {
                self.resets.due = self.resets.due.min(self.kernel.next_fall());
            }
            let (components, reset_due) = (&self.components, self.resets.due != Time::NEVER);
            let busy = || components.iter().any(|(_, component)| component.is_busy());
            match self.supervisor.look(&mut self.cx, reset_due, busy) {
                Verdict::GoOn => {}
                Verdict::Drained => {
                    self.components.iter_mut().for_each(|(_, component)| component.conclude());
                    if !self.components.iter().any(|(_, component)| component.is_busy()) {
                        return self.finish(None);
                    }
                }
                Verdict::Stuck(evidence) => return self.finish(Some(evidence)),
            }
            self.steps(self.supervisor.interval(self.cx.cycle()))?;
        }
    }

    /// Takes `count` steps, or fewer if something needs attention.
    fn steps(&mut self, mut count: u32) -> Result<(), Stop> {
        loop {
            let mut taken = 0;
            let is_steady = self.resets.steady && !self.resets.any_made;
            if let Some(beat) = self.kernel.beat().filter(|_| is_steady) {
                taken = count - self.steady_cycles(&beat, count)?;
                self.kernel.end_beat(beat);
            }
            if taken == 0 {
                self.step()?;
            }
            count -= taken.max(1);
            if count == 0 || self.cx.run.0.attention.get() {
                return Ok(());
            }
        }
    }

    fn alarm(&self) -> Time {
        self.cx.alarm().min(self.resets.due)
    }

    /// Takes up to `count` whole cycles of the only clock, out of reset. Returns how many are left.
    #[inline(never)]
    fn steady_cycles(&mut self, beat: &Beat, mut count: u32) -> Result<u32, Stop> {
        let mut last_start = self.kernel.last_start(beat, self.alarm());
        while count > 0 && self.kernel.now() < last_start {
            count -= 1;
            self.kernel.fall_on(beat);
            self.drive::<true>(Edges::CYCLE.falling);
            if beat.is_high() | self.resets.any_active() {
                return self.end_disturbed_cycle(beat).map(|()| count);
            }
            self.kernel.settle_on(beat)?;
            if self.sample::<true>(Edges::CYCLE.rising) {
                last_start = self.kernel.last_start(beat, self.alarm());
            }
            self.kernel.rise_on(beat)?;
            if self.cx.run.0.attention.get() {
                break;
            }
        }
        Ok(count)
    }

    #[cold]
    fn end_disturbed_cycle(&mut self, beat: &Beat) -> Result<(), Stop> {
        self.kernel.leave_beat(beat);
        self.end_step(Edges::CYCLE)
    }

    fn power_on(&mut self) -> Result<(), Stop> {
        self.cx.channels.iter_mut().for_each(Channel::start);
        self.components.iter_mut().for_each(|(_, component)| component.start(&mut self.cx));
        self.kernel.model.set_checks_armed(self.resets.lines.is_empty());
        self.cx.run.0.in_reset.set(!self.resets.lines.is_empty());
        self.resume_sequences();
        self.signals.drive_untimed();
        self.kernel.stop_clocks(self.cx.run.0.stopped_clocks.get());
        // The model first settles out of reset, so that asynchronous resets see an edge even
        // where their clock never runs.
        self.kernel.eval(Moment::Settled, false)?;
        self.resets.power_on(&self.kernel, &self.cx);
        self.kernel.eval(Moment::Settled, true)
    }

    /// Moves to the next edge or event: drives, settles, samples and raises the clocks.
    #[inline(never)]
    fn step(&mut self) -> Result<(), Stop> {
        let alarm = self.alarm();
        let edges = self.kernel.advance(alarm);
        if self.kernel.now() >= alarm {
            self.ring();
        }
        if !self.resets.steady {
            self.resets.before_drive(edges.falling, &mut self.kernel, &self.cx);
        }
        if edges.falling != 0 {
            self.drive::<false>(edges.falling);
        }
        self.end_step(edges)
    }

    /// All that follows the drive. From here on only the edges and resets on the pins count, and not
    /// those that the drivers `meant`.
    #[inline(always)]
    fn end_step(&mut self, meant: Edges) -> Result<(), Stop> {
        let edges = self.kernel.observe(meant);
        if edges.falling & !meant.falling != 0 {
            self.drive_out_of_turn(edges.falling & !meant.falling);
        }
        self.observe_resets();
        self.kernel.settle(edges)?;
        if self.resets.any_made && self.observe_resets() {
            self.kernel.eval(Moment::Settled, false)?;
        }
        self.kernel.approach(edges);
        if edges.rising == 0 {
            return Ok(());
        }
        self.sample::<false>(edges.rising);
        self.kernel.rise(edges)
    }

    #[cold]
    fn drive_out_of_turn(&mut self, falling: u64) {
        self.drive::<false>(falling);
    }

    /// Tells the channels and components of a reset that has begun, and says whether one has.
    #[inline]
    fn observe_resets(&mut self) -> bool {
        let begins = self.resets.observe(&self.kernel, &self.cx);
        if begins {
            self.cx.set_time(self.kernel.now());
            self.cx.run.0.resets.set(self.cx.resets() + 1);
            self.cx.channels.iter_mut().for_each(Channel::restart);
            self.components.iter_mut().for_each(|(_, component)| component.reset(&mut self.cx));
        }
        begins
    }

    /// `STEADY` says that this is a whole cycle of the only clock, out of reset, so that everything
    /// takes part.
    #[inline(always)]
    fn drive<const STEADY: bool>(&mut self, falling: u64) {
        let driven = falling & self.resets.driven;
        let early = self.early.iter().filter(|(clock, _)| STEADY || driven & clock != 0);
        early.for_each(|(_, look)| look());
        for channel in &mut self.cx.channels {
            if STEADY || driven & channel.clock().bit() != 0 {
                channel.drive();
            }
        }
        if STEADY { self.signals.drive_all() } else { self.signals.drive(falling) }
    }

    /// Samples the channels, steps the components and resumes sequences. Says whether any ran.
    #[inline(always)]
    fn sample<const STEADY: bool>(&mut self, rising: u64) -> bool {
        let now = self.kernel.now();
        self.cx.set_time(now);
        self.cx.count_edges(rising);
        if !STEADY && !self.resets.steady {
            self.resets.before_sample(rising, &self.kernel, &self.cx);
        }
        let sampled = rising & if STEADY { !0 } else { self.resets.live };
        for channel in &mut self.cx.channels {
            if STEADY || sampled & channel.clock().bit() != 0 {
                channel.sample(now);
            } else {
                channel.skip();
            }
        }
        self.cx.rising = sampled;
        self.signals.wait_for(rising);
        for (clocks, component) in &mut self.components {
            if sampled & *clocks != 0 {
                component.step(&mut self.cx);
            }
        }
        self.resume_sequences()
    }

    #[inline(always)]
    fn resume_sequences(&mut self) -> bool {
        let any = self.cx.poll();
        if any {
            self.components.iter_mut().for_each(|(_, component)| component.feed(&mut self.cx));
        }
        any
    }

    /// Serves the timers and the reset that are due.
    #[cold]
    fn ring(&mut self) {
        let now = self.kernel.now();
        self.cx.set_time(now);
        self.signals.wait_for(u64::MAX);
        if now >= self.resets.due {
            self.resets.assert_in_traffic(&self.cx);
            self.observe_resets();
        }
        self.cx.wake_timers();
        self.resume_sequences();
        self.signals.drive_untimed();
    }

    /// Makes the last checks. `stuck` is the evidence that outstanding work will never end.
    pub(super) fn finish(&mut self, stuck: Option<String>) -> Result<(), Stop> {
        let violations = |env: &Self| -> u64 {
            env.cx.run.0.rules.borrow().values().map(|rule| rule.violations.get()).sum()
        };
        let watchdog = self.supervisor.limits.watchdog;
        if let Some(evidence) = &stuck
            && let Some(line) = self.resets.stuck_line(&self.kernel, &self.cx, watchdog)
        {
            self.cx.fail("WATCHDOG", format!("{evidence}, and the reset `{line}` is not released"));
        }
        let before = violations(self);
        self.components.iter_mut().for_each(|(_, component)| component.finish(&mut self.cx));
        let sequences = self.cx.run.0.foreground.get();
        // A waived rule may account for work that is left, but not for a run that stopped short.
        let explained = violations(self) > before && !self.cx.generating() && sequences == 0;
        if let (Some(evidence), false) = (stuck, explained) {
            let waiting = match sequences {
                0 if self.supervisor.limits.design_finishes => "the design has not called $finish",
                0 => "work is outstanding",
                _ => "a sequence has not finished",
            };
            self.cx.fail("WATCHDOG", format!("{evidence}, and {waiting}"));
        }
        self.kernel.model.finish()
    }
}
