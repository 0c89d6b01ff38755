//! Moves a model through time, over clock edges and its own `#` delays.
//!
//! One step is [`Kernel::advance`], drive, [`Kernel::observe`], [`Kernel::settle`], sample and
//! [`Kernel::rise`]. Inputs are driven while clocks fall and are sampled before clocks rise, so the
//! two never race.

use std::ops::Range;

use super::clock::Clock;
use super::clock_monitor::ClockMonitor;
use super::{ClockConfig, ClockId, Model, Pin, Stop, Wire};
use crate::base::{Choices, Error, Result, Time, lookup};

/// The clocks that change in a step, one bit each.
#[derive(Clone, Copy, Default)]
pub(crate) struct Edges {
    pub falling: u64,
    pub rising: u64,
}

impl Edges {
    /// A whole cycle of the only clock.
    pub const CYCLE: Self = Self { falling: 1, rising: 1 };
}

/// When a [watcher](crate::vip::Env::watch) is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// Inputs changed or clocks fell, and the model has settled.
    Settled,
    /// Some clocks are about to rise: the pins hold what monitors and flip-flops see.
    Sampled,
    /// Clocks rose, and the model has settled.
    Risen,
}

type Watcher = Box<dyn FnMut(Time, Moment)>;

/// The only clock, while each of its cycles is like the last and nothing watches them.
pub(crate) struct Beat {
    wire: Wire,
    high_ps: u64,
    low_ps: u64,
}

impl Beat {
    /// Whether its pin is high.
    #[inline(always)]
    pub fn is_high(&self) -> bool {
        self.wire.get()
    }
}

pub(crate) struct Kernel {
    pub model: Model,
    clocks: Vec<Clock>,
    monitor: ClockMonitor,
    now: Time,
    /// There is one regular clock and the model has no delays, so a step can be a whole cycle.
    whole_cycles: bool,
    /// Whether combinational logic reads some clock.
    clocks_feed_logic: bool,
    /// What `settle` adds to the time, in a step that is a whole cycle.
    rest_of_step: Time,
    /// Something other than a rising edge happens in this step.
    unsettled: bool,
    /// The times that are still to be dumped.
    waves: Range<Time>,
    watchers: Vec<(Time, Watcher)>,
    /// The earliest time that waves or a watcher wants.
    watched_from: Time,
}

impl Kernel {
    pub fn new(model: Model) -> Self {
        Self {
            model,
            clocks: Vec::new(),
            monitor: ClockMonitor::default(),
            now: Time::ZERO,
            whole_cycles: false,
            clocks_feed_logic: false,
            rest_of_step: Time::ZERO,
            unsettled: true,
            waves: Time::NEVER..Time::NEVER,
            watchers: Vec::new(),
            watched_from: Time::NEVER,
        }
    }

    pub fn add_clock(&mut self, name: &str, config: &ClockConfig, by: &Choices) -> Result<ClockId> {
        if self.clocks.len() == ClockId::LIMIT {
            return Err(Error::input(format!("a bench has at most {} clocks", ClockId::LIMIT)));
        }
        let clock = Clock::new(name, config, &self.model, by)?;
        self.clocks_feed_logic |= clock.pins().iter().any(Pin::feeds_logic);
        self.monitor.add(ClockId(self.clocks.len()).bit(), clock.wires.first());
        self.clocks.push(clock);
        self.choose_path();
        Ok(ClockId(self.clocks.len() - 1))
    }

    pub fn clock(&self, name: &str) -> Result<ClockId> {
        lookup("clock", name, self.clocks.iter().map(|clock| &clock.name)).map(ClockId)
    }

    pub fn clocks(&self) -> impl ExactSizeIterator<Item = ClockId> + use<> {
        (0..self.clocks.len()).map(ClockId)
    }

    pub fn period(&self, clock: ClockId) -> Time {
        self.clocks[clock.0].period()
    }

    pub fn clock_pins(&self, clock: ClockId) -> &[Pin] {
        self.clocks[clock.0].pins()
    }

    /// Stops the clocks in this set, low, and lets the others run.
    pub fn stop_clocks(&mut self, set: u64) {
        for (index, clock) in self.clocks.iter_mut().enumerate() {
            clock.stopped = set & ClockId(index).bit() != 0;
        }
        self.choose_path();
    }

    fn choose_path(&mut self) {
        self.whole_cycles =
            matches!(&self.clocks[..], [only] if only.is_regular()) && !self.model.has_delays();
    }

    /// Dumps the model's open wave file at these times.
    pub fn dump(&mut self, times: Range<Time>) {
        self.watched_from = self.watched_from.min(times.start);
        self.waves = times;
    }

    pub fn watch(&mut self, from: Time, watcher: Watcher) {
        self.watchers.push((from, watcher));
        self.watched_from = self.watched_from.min(from);
    }

    #[inline]
    pub fn now(&self) -> Time {
        self.now
    }

    /// When the first clock next falls.
    pub fn next_fall(&self) -> Time {
        let clock = &self.clocks[0];
        if clock.rises_next { clock.next + clock.high_time } else { clock.next }
    }

    /// The only clock, if it is high and can go on by [`Kernel::fall_on`] and the like. After those,
    /// call [`Kernel::end_beat`].
    #[inline]
    pub fn beat(&self) -> Option<Beat> {
        let clock = self.clocks.first().filter(|clock| self.whole_cycles && !clock.rises_next)?;
        let wire = clock.wires.first().filter(|wire| clock.wires.len() == 1 && wire.get())?.clone();
        let (high_ps, low_ps) = (clock.high_time.as_ps(), clock.low_time.as_ps());
        (clock.next == self.now + clock.high_time).then_some(Beat { wire, high_ps, low_ps })
    }

    /// The time before which the last rise must lie for one more cycle to end before `alarm`.
    #[inline]
    pub fn last_start(&self, beat: &Beat, alarm: Time) -> Time {
        alarm.min(self.watched_from) - Time::ps(beat.high_ps + beat.low_ps)
    }

    /// The short ways of [`Kernel::advance`], [`Kernel::settle`] and [`Kernel::rise`].
    #[inline(always)]
    pub fn fall_on(&mut self, beat: &Beat) {
        self.now = Time::ps(self.now.as_ps() + beat.high_ps);
        beat.wire.drive(false);
    }

    #[inline(always)]
    pub fn settle_on(&mut self, beat: &Beat) -> Result<(), Stop> {
        self.model.eval(self.now)?;
        self.now = Time::ps(self.now.as_ps() + beat.low_ps);
        Ok(())
    }

    #[inline(always)]
    pub fn rise_on(&mut self, beat: &Beat) -> Result<(), Stop> {
        beat.wire.drive(true);
        self.model.eval_edge(self.now, self.clocks_feed_logic)
    }

    /// Lets [`Kernel::observe`] and the rest end a cycle that [`Kernel::fall_on`] began.
    pub fn leave_beat(&mut self, beat: &Beat) {
        (self.rest_of_step, self.unsettled) = (Time::ps(beat.low_ps), true);
    }

    #[inline]
    pub fn end_beat(&mut self, _: Beat) {
        self.clocks[0].skip_to_fall_after(self.now);
    }

    /// Lowers the only clock for a step that is a whole cycle, unless `alarm` falls within that.
    #[inline(always)]
    fn begin_cycle(&mut self, alarm: Time) -> bool {
        let (true, Some(clock)) = (self.whole_cycles, self.clocks.first_mut()) else {
            return false;
        };
        let rise = clock.next + clock.low_time;
        if clock.rises_next || rise >= alarm {
            return false;
        }
        (self.now, self.rest_of_step, self.unsettled) = (clock.next, clock.low_time, true);
        clock.put(false);
        clock.skip_to_fall_after(rise);
        true
    }

    /// Moves to the next edge or model event, or to `alarm` if that is sooner, and lowers the
    /// clocks that fall there.
    #[inline(always)]
    pub fn advance(&mut self, alarm: Time) -> Edges {
        if self.begin_cycle(alarm) {
            return Edges::CYCLE;
        }
        let own = if self.model.has_delays() { self.model.next_event() } else { None };
        let other = own.unwrap_or(Time::NEVER).min(alarm).max(self.now);
        self.now = self.clocks.iter().fold(other, |soonest, clock| soonest.min(clock.next));
        self.rest_of_step = Time::ZERO;
        let mut edges = Edges::default();
        for (index, clock) in self.clocks.iter_mut().enumerate() {
            let rising = clock.rises_next;
            if clock.next != self.now || !clock.pass_edge() {
                continue;
            } else if rising {
                edges.rising |= ClockId(index).bit();
            } else {
                edges.falling |= ClockId(index).bit();
                clock.put(false);
            }
        }
        self.unsettled = edges.falling != 0 || other == self.now;
        edges
    }

    /// The edges that the clocks' pins make in this step, given those that their drivers `meant`.
    #[inline(always)]
    pub fn observe(&mut self, meant: Edges) -> Edges {
        let (seen, early) = self.monitor.observe(meant);
        self.put(early, false);
        self.unsettled |= seen.falling != 0;
        seen
    }

    #[inline(always)]
    fn put(&self, mut clocks: u64, high: bool) {
        while clocks != 0 {
            self.clocks[clocks.trailing_zeros() as usize].put(high);
            clocks &= clocks - 1;
        }
    }

    /// Lets the model respond to what was driven.
    #[inline(always)]
    pub fn settle(&mut self, edges: Edges) -> Result<(), Stop> {
        if !self.unsettled {
            return Ok(());
        }
        self.eval(Moment::Settled, edges.rising == 0 || self.rest_of_step != Time::ZERO)
    }

    /// Moves to the instant of sampling.
    #[inline(always)]
    pub fn approach(&mut self, edges: Edges) {
        self.now += self.rest_of_step;
        if self.now >= self.watched_from && edges.rising != 0 {
            self.show(Moment::Sampled, false);
        }
    }

    /// Raises the clocks that rise in this step.
    #[inline(always)]
    pub fn rise(&mut self, edges: Edges) -> Result<(), Stop> {
        self.put(edges.rising, true);
        self.monitor.note_rise(edges.rising);
        let result = self.model.eval_edge(self.now, self.clocks_feed_logic);
        self.evaluated(result, Moment::Risen, true)
    }

    /// Evaluates the model. A wave file takes one dump for each instant, so only the `last`
    /// evaluation of an instant is dumped, or one that stops the model.
    #[inline(always)]
    pub fn eval(&mut self, moment: Moment, last: bool) -> Result<(), Stop> {
        let result = self.model.eval(self.now);
        self.evaluated(result, moment, last)
    }

    #[inline(always)]
    fn evaluated(
        &mut self,
        result: Result<(), Stop>,
        moment: Moment,
        last: bool,
    ) -> Result<(), Stop> {
        if self.now >= self.watched_from {
            self.show(moment, last || result.is_err());
        }
        result
    }

    #[cold]
    fn show(&mut self, moment: Moment, dump: bool) {
        if dump && self.waves.contains(&self.now) {
            self.model.dump(self.now);
            self.waves.start = self.now + Time::ps(1);
        }
        for (_, watcher) in self.watchers.iter_mut().filter(|(from, _)| self.now >= *from) {
            watcher(self.now, moment);
        }
    }
}
