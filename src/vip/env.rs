//! A bench as it is put together: a model with its clocks, resets, channels and components.

use std::ops::{Index, IndexMut, Range};
use std::path::{Path, PathBuf};

use wildmatch::WildMatch;

use super::resets::Resets;
use super::supervisor::Supervisor;
use super::{Channel, ChannelConfig, ChannelId, Component, Cx, Limits, LogEntry, Run};
use crate::base::{Bits, Choices, Context, Error, Result, Time, lookup};
use crate::sim::{
    ClockConfig, ClockId, Kernel, Model, Moment, Pin, Reset, ResetConfig, Signal, Signals,
};

/// The environment of one run. Add clocks first, then the rest, then call [`Env::simulate`].
/// With only clocks and resets it is a clock and reset generator for sequences that drive pins.
pub struct Env {
    pub(super) kernel: Kernel,
    pub(super) cx: Cx,
    /// Each component with the set of clocks that step it.
    pub(super) components: Vec<(u64, Box<dyn Component>)>,
    /// The same for what is to look at the pins before they are driven.
    pub(super) early: Vec<(u64, Box<dyn Fn()>)>,
    pub(super) signals: Signals,
    pub(super) resets: Resets,
    pub(super) supervisor: Supervisor,
    pub(super) protocol_only: bool,
}

impl Env {
    /// An environment whose random traffic lasts `cycles` cycles of its first clock.
    pub fn new(model: Model, choices: Choices, cycles: u64) -> Self {
        Self {
            kernel: Kernel::new(model),
            cx: Cx { run: Run::new(choices, cycles), channels: Vec::new(), rising: 0 },
            components: Vec::new(),
            early: Vec::new(),
            signals: Signals::new(),
            resets: Resets::new(),
            supervisor: Supervisor::default(),
            protocol_only: false,
        }
    }

    /// The run, to clone into components and sequences.
    pub fn run(&self) -> &Run {
        &self.cx.run
    }

    /// The model.
    pub fn model(&self) -> &Model {
        &self.kernel.model
    }

    /// The model, to share a memory with it.
    pub fn model_mut(&mut self) -> &mut Model {
        &mut self.kernel.model
    }

    /// The top module's parameters, for [`Number::value`](crate::base::Number::value).
    pub fn parameters(&self) -> Vec<(String, i128)> {
        self.model().library().parameters()
    }

    /// The instance whose path leads a name like `u_fifo.in`, or nothing for the top module.
    pub(super) fn instance_of<'a>(&self, name: &'a str) -> &'a str {
        let (path, _) = name.rsplit_once('.').unwrap_or_default();
        if self.model().library().built().instances.contains_key(path) { path } else { "" }
    }

    /// The parameters of the module that an interface or a check of this name belongs to.
    pub(super) fn parameters_for(&self, name: &str) -> Vec<(String, i128)> {
        self.model().library().parameters_of(self.instance_of(name))
    }

    /// A pin, for a channel or for reading. To drive one, use [`Env::signal`].
    pub fn pin(&self, name: &str) -> Result<Pin> {
        self.model().pin(name)
    }

    /// A pin that sequences and components can drive with no race.
    pub fn signal(&mut self, name: &str) -> Result<Signal> {
        Ok(self.signal_on(self.pin(name)?))
    }

    /// As [`Env::signal`], for a pin that is already found or sliced.
    pub fn signal_on(&mut self, pin: Pin) -> Signal {
        self.signals.add(pin)
    }

    /// Holds an input at a value from time 0. Inputs that nothing drives are 0.
    pub fn tie(&mut self, name: &str, value: impl Into<Bits>) -> Result<()> {
        self.pin(name)?.set(value)
    }

    /// Adds a clock. The first one counts the run's cycles.
    pub fn add_clock(&mut self, name: &str, config: &ClockConfig) -> Result<ClockId> {
        let clock = self.kernel.add_clock(name, config, self.cx.run.choices())?;
        self.supervisor.unit = self.supervisor.unit.max(self.kernel.period(clock));
        Ok(clock)
    }

    /// The clock called `name`, or the first one.
    pub fn clock(&self, name: Option<&str>) -> Result<ClockId> {
        let first = || self.clocks().next().ok_or_else(|| Error::input("the bench has no clock"));
        name.map_or_else(first, |name| self.kernel.clock(name))
    }

    /// Every clock.
    pub fn clocks(&self) -> impl ExactSizeIterator<Item = ClockId> + use<> {
        self.kernel.clocks()
    }

    /// The length of a cycle of `clock`.
    pub fn period(&self, clock: ClockId) -> Time {
        self.kernel.period(clock)
    }

    /// The pins that `clock` drives.
    pub fn clock_pins(&self, clock: ClockId) -> &[Pin] {
        self.kernel.clock_pins(clock)
    }

    /// The pins of the resets.
    pub fn reset_pins(&self) -> impl Iterator<Item = &Pin> {
        self.resets.lines.iter().flat_map(Reset::pins)
    }

    /// Adds a reset, which is asserted at power-on.
    pub fn add_reset(&mut self, name: &str, config: &ResetConfig) -> Result<()> {
        let clock = self.clock(config.clock.as_deref()).key("clock")?;
        self.resets.add(Reset::new(name, config, clock, &self.kernel.model)?);
        Ok(())
    }

    /// Whether it drives a reset that may come in mid-traffic.
    pub(crate) fn can_reset_in_traffic(&self) -> bool {
        self.resets.can_reset_in_traffic()
    }

    /// Resets the design at random times during the random traffic, if it has a reset for that.
    pub fn reset_at_random(&mut self) {
        if self.can_reset_in_traffic() {
            self.resets.random = Some(self.run().choices().stream("reset"));
        }
    }

    /// Adds a channel. `env[id]` gives it back.
    pub fn add_channel(&mut self, config: ChannelConfig) -> Result<ChannelId> {
        if self.find_channel(&config.name).is_some() {
            return Err(Error::input(format!("there are two channels called `{}`", config.name)));
        }
        self.cx.channels.push(Channel::new(config, &self.cx.run)?);
        Ok(ChannelId(self.cx.channels.len() - 1))
    }

    /// The channel called `name`.
    pub fn channel(&self, name: &str) -> Result<ChannelId> {
        lookup("channel", name, self.channel_names()).map(ChannelId)
    }

    /// The channels with these names. `port` also stands for `port0`, `port1` and so on.
    pub(crate) fn channels_called(&self, names: &[String]) -> Result<Vec<ChannelId>> {
        let mut found = Vec::new();
        for name in names {
            let numbered = (0..).map_while(|index| self.find_channel(&format!("{name}{index}")));
            let channels = match (self.channel(name), numbered.collect::<Vec<_>>()) {
                (Err(_), numbered) if !numbered.is_empty() => numbered,
                (channel, _) => vec![channel?],
            };
            if channels.iter().any(|channel| found.contains(channel)) {
                return Err(Error::input(format!("`{name}` is named twice")));
            }
            found.extend(channels);
        }
        if found.is_empty() {
            return Err(Error::input("no channel is named").suggest("", self.channel_names()));
        }
        Ok(found)
    }

    /// As [`Env::channel`], without the cost of a suggestion.
    fn find_channel(&self, name: &str) -> Option<ChannelId> {
        self.channel_names().position(|known| known == name).map(ChannelId)
    }

    fn channel_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.cx.channels.iter().map(Channel::name)
    }

    /// Every channel.
    pub fn channels(&self) -> impl Iterator<Item = ChannelId> + Clone + use<> {
        (0..self.cx.channels.len()).map(ChannelId)
    }

    /// Adds a component that is stepped when any of `clocks` rises, after those added before it.
    /// List the clock of every channel that it reads.
    pub fn add_component(&mut self, clocks: &[ClockId], component: impl Component + 'static) {
        let clocks = clocks.iter().fold(0, |set, clock| set | clock.bit());
        self.components.push((clocks, Box::new(component)));
    }

    /// Calls `look` as `clock` falls out of reset, while the pins are still as its rising edge left
    /// them. It must only read them.
    pub(crate) fn before_drive(&mut self, clock: ClockId, look: impl Fn() + 'static) {
        self.early.push((clock.bit(), Box::new(look)));
    }

    /// When the run ends, to read or change.
    pub fn limits(&mut self) -> &mut Limits {
        &mut self.supervisor.limits
    }

    /// Lets the run pass on observed transfers although it compares no data. Its verdict says so.
    pub fn check_protocol_only(&mut self) {
        self.protocol_only = true;
    }

    /// Turns violations of a rule into a count, for a reason that the report lists. `name` is a
    /// whole name like `out.HOLD`, or has `*` for any text, like `*.HOLD`.
    pub fn waive(&mut self, name: &str, reason: &str) -> Result<()> {
        if reason.trim().is_empty() {
            return Err(Error::input(format!("the waiver of `{name}` needs a reason")));
        }
        let rules = self.cx.run.0.rules.borrow();
        let pattern = WildMatch::new(name);
        let mut waived = rules.iter().filter(|(rule, _)| pattern.matches(rule)).peekable();
        waived.peek().ok_or_else(|| Error::unknown("rule", name, rules.keys()))?;
        waived.for_each(|(_, rule)| *rule.waived.borrow_mut() = Some(reason.to_owned()));
        Ok(())
    }

    /// Writes a wave file that covers `times`. The model must be built for waves.
    pub fn write_waves(&mut self, path: &Path, times: Range<Time>) -> Result<()> {
        self.kernel.model.open_waves(path)?;
        self.kernel.dump(times);
        Ok(())
    }

    /// Hands each line of the transaction log to `sink`, from time `from` on.
    pub(crate) fn keep_log(&mut self, from: Time, mut sink: impl FnMut(LogEntry) + 'static) {
        let run = &self.cx.run.0;
        run.log_from.set(from.min(run.log_from.get()));
        run.log.borrow_mut().push(Box::new(move |entry| {
            if entry.time >= from {
                sink(entry);
            }
        }));
    }

    /// Lets components write [artifacts](Run::artifact) into `folder`.
    pub fn keep_artifacts(&mut self, folder: PathBuf) {
        self.cx.run.0.folder.replace(Some(folder));
    }

    /// Calls `watcher` whenever pins may have changed, from time `from` on. It must only read them.
    pub fn watch(&mut self, from: Time, watcher: impl FnMut(Time, Moment) + 'static) {
        self.kernel.watch(from, Box::new(watcher));
    }
}

impl Index<ChannelId> for Env {
    type Output = Channel;

    fn index(&self, id: ChannelId) -> &Channel {
        &self.cx[id]
    }
}

impl IndexMut<ChannelId> for Env {
    fn index_mut(&mut self, id: ChannelId) -> &mut Channel {
        &mut self.cx[id]
    }
}

impl Drop for Env {
    fn drop(&mut self) {
        self.cx.run.shut_down();
        self.cx.run.0.log.take();
        self.kernel.model.close_waves();
    }
}
