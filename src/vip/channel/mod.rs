//! One handshake and the fields that it carries: the unit that every bus is made of.

mod config;
mod driver;
mod lanes;
mod monitor;

pub use config::{ChannelConfig, FieldConfig, Handshake, Line, Side, Tristate};

use self::driver::{Driver, drives};
use self::monitor::{Monitor, Sample, Unused};
use super::items::with_words;
use super::pace::Urge;
use super::{Aims, Field, Layout, Pace, Run, Vector};
use crate::base::{Error, Result, Time};
use crate::sim::{ClockId, Direction, Pin};

/// Names a channel of an [`Env`](super::Env).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ChannelId(pub(super) usize);

/// A driver and a monitor for one handshake. The monitor records what really was on the pins,
/// and checks the rules `RESET`, `HOLD`, `STABLE`, `NOWAIT`, `WAIT` and `STUCK`, and `PHASE`,
/// `OVERRUN` or `CREDIT` where the handshake has them.
///
/// Its accessors describe the last rising edge of its clock. An item is a slice of words as its
/// [`Layout`] gives them.
pub struct Channel {
    monitor: Monitor,
    driver: Driver,
    template: Vec<u64>,
    aims: Aims,
    /// The flag of [`Sample`] that makes an item certain. An offer is as good as a transfer if it
    /// must hold and is already whole.
    commits_on: u32,
    /// Whether it has a sequencer.
    pub(super) sequenced: bool,
}

impl Channel {
    /// The longest latency that a channel can have.
    pub const MAX_LATENCY: u32 = 1 << 16;

    pub(super) fn new(mut config: ChannelConfig, run: &Run) -> Result<Self> {
        let latency = config.latency;
        config.fields.iter_mut().for_each(|field| field.late &= latency > 0);
        validate(&config)?;
        let (mut layout, mut template) = (Layout::default(), Vec::new());
        for field in &config.fields {
            let width = layout.add(&field.name, field.width, field.vector).width();
            template.extend(field.default.slice(0, width).words());
            for value in [&field.idle, &field.reset].into_iter().flatten() {
                value.fit(&field.name, width)?;
            }
        }
        let comes_with_offer =
            |field: &FieldConfig| field.vector != Vector::Reply && field.tristate.is_none();
        let offers_bind = latency == 0 && config.fields.iter().all(comes_with_offer);
        let driver = Driver::new(&config, &layout, run);
        let monitor = Monitor::new(config, layout, &template, run);
        let mut channel = Self {
            monitor,
            driver,
            template,
            aims: Aims::default(),
            commits_on: if offers_bind { Sample::NEW_OFFER } else { Sample::COMPLETE },
            sequenced: false,
        };
        channel.restart();
        Ok(channel)
    }

    /// The description that it was made from.
    pub fn config(&self) -> &ChannelConfig {
        &self.monitor.config
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.monitor.config.name
    }

    /// Its clock.
    #[inline]
    pub fn clock(&self) -> ClockId {
        self.monitor.config.clock
    }

    /// Where each field lies in an item.
    pub fn layout(&self) -> &Layout {
        &self.monitor.layout
    }

    /// The names of its pins.
    pub fn pins(&self) -> &[String] {
        &self.monitor.pins
    }

    /// An item with every field at its default.
    pub fn template(&self) -> &[u64] {
        &self.template
    }

    /// What steering wishes of its items, for whoever makes them at random.
    pub(crate) fn aims(&self) -> &Aims {
        &self.aims
    }

    #[inline(always)]
    fn seen_if(&self, flag: u32) -> Option<&[u64]> {
        self.monitor.now.has(flag).then_some(&self.monitor.seen)
    }

    /// The item on offer, taken or not. Its replies and late fields are not yet known.
    #[inline]
    pub fn offered(&self) -> Option<&[u64]> {
        self.seen_if(Sample::OFFERED)
    }

    /// The item on offer, in the first cycle of its offer.
    #[inline]
    pub fn new_offer(&self) -> Option<&[u64]> {
        self.seen_if(Sample::NEW_OFFER)
    }

    /// The item whose handshake completed. Its late fields are not yet known.
    #[inline]
    pub fn accepted(&self) -> Option<&[u64]> {
        self.seen_if(Sample::ACCEPTED)
    }

    /// The item that was transferred, with all its fields.
    #[inline]
    pub fn transfer(&self) -> Option<&[u64]> {
        self.whole_if(Sample::COMPLETE)
    }

    #[inline(always)]
    fn whole_if(&self, flag: u32) -> Option<&[u64]> {
        let Monitor { now, config, seen, finished, .. } = &self.monitor;
        now.has(flag).then(|| if config.latency == 0 { &seen[..] } else { finished })
    }

    /// Each whole item once, as soon as it is certain. Predict from this rather than from
    /// [`Channel::transfer`]: a design may pass part of an item on before it takes it.
    #[inline]
    pub fn committed(&self) -> Option<&[u64]> {
        self.whole_if(self.commits_on)
    }

    /// Whether the clock enable, if there is one, was on.
    #[inline]
    pub fn enabled(&self) -> bool {
        self.monitor.now.has(Sample::ENABLED)
    }

    /// How many cycles the item on offer has gone untaken.
    #[inline]
    pub fn waited(&self) -> u32 {
        self.monitor.waited
    }

    /// How many transfers there have been.
    pub fn transfers(&self) -> u64 {
        self.monitor.transfers
    }

    /// Queues an item for a source to send, or the reply of a sink to the item on offer, and gives
    /// it to be filled in. It holds stale data: set every field that has a pin, or start from
    /// [`Channel::template`]. A reset empties the queue; what is queued during one waits for its end.
    #[inline]
    pub fn send(&mut self) -> &mut [u64] {
        self.driver.queue.push()
    }

    /// How many items are queued, counting one that is on the pins.
    #[inline]
    pub fn queued(&self) -> usize {
        self.driver.queue.len()
    }

    /// Whether random traffic should queue an item: none is queued, and no sequencer owns it.
    #[inline]
    pub fn wants_traffic(&self) -> bool {
        self.queued() == 0 && !self.sequenced
    }

    /// While false, a source starts no new item and a sink takes none.
    #[inline]
    pub fn allow(&mut self, allowed: bool) {
        self.driver.allowed = allowed;
    }

    /// Keeps its transfers out of the transaction log, for a caller that logs larger ones.
    pub(crate) fn mute(&mut self) {
        self.monitor.config.log = false;
    }

    /// Changes how the bench's end is paced.
    pub fn set_pace(&mut self, pace: Pace) {
        self.driver.pacer.set(pace);
    }

    /// Lets `field` change while an item waits if its field `when` holds `value`, as the write data
    /// of a read may.
    pub(super) fn leave_unused(&mut self, field: Field, when: Field, value: u64) {
        self.monitor.unused = Some(Unused { field, when, value });
    }

    /// Applies waivers that change how the channel is driven or read.
    pub(super) fn start(&mut self) {
        self.monitor.start();
        let rules = &self.monitor.rules;
        self.driver.pacer.valid_may_wait = rules.no_wait.is_waived();
        if rules.hold.is_waived() || rules.stable.is_waived() {
            self.commits_on = Sample::COMPLETE;
        }
    }

    pub(super) fn restart(&mut self) {
        self.monitor.restart();
        self.driver.restart(&self.monitor.config);
    }

    #[inline(always)]
    pub(super) fn drive(&mut self) {
        self.driver.drive(&self.monitor);
    }

    #[inline(always)]
    pub(super) fn sample(&mut self, now: Time) {
        match (&self.monitor.lines, self.monitor.words) {
            (Some([valid, _]), _) if !valid.get() => self.monitor.observe_rest(),
            (Some([_, ready]), Some(words)) => {
                let ready = ready.get();
                with_words!(words, N => self.monitor.sample_offer::<N>(ready, now));
                if ready & self.driver.presenting {
                    self.driver.release();
                }
            }
            _ => self.sample_in_general(now),
        }
    }

    #[inline(never)]
    fn sample_in_general(&mut self, now: Time) {
        let presenting = self.driver.presenting || self.monitor.config.side != Side::Source;
        self.monitor.sample(presenting, now);
        self.driver.advance(&self.monitor);
    }

    /// Shows no transfer at an edge that is not this channel's.
    #[inline]
    pub(super) fn skip(&mut self) {
        self.monitor.now = Default::default();
    }

    pub(super) fn check_in_reset(&self) {
        let advice = "\nif reset is meant to take longer to get there, raise the reset's `latency`";
        self.monitor.check_at_rest("in reset", advice);
        self.monitor.check_reset_values();
    }

    pub(super) fn check_after_reset(&self) {
        if self.monitor.config.idle_after_reset {
            self.monitor.check_at_rest("at the first edge after reset", "");
        }
    }

    pub(super) fn urge(&mut self, urge: Urge) {
        self.driver.pacer.urge(urge);
    }

    /// Transfers that show progress. A design with no `valid` pin gives an item in every cycle.
    pub(super) fn activity(&self) -> u64 {
        let config = &self.monitor.config;
        if config.valid.is_some() || config.side == Side::Source { self.transfers() } else { 0 }
    }

    pub(super) fn digest(&self) -> u64 {
        self.monitor.digest.value()
    }

    fn credits_owed(&self) -> u64 {
        let config = &self.monitor.config;
        let spent = u64::from(config.credits).saturating_sub(self.monitor.credits);
        if config.handshake == Handshake::Credit { spent } else { 0 }
    }

    /// Whether the channel has work that must end before the run does.
    pub(super) fn is_busy(&self) -> bool {
        let sends = self.monitor.config.side == Side::Source;
        (sends && (self.queued() > 0 || !self.monitor.due.is_empty()))
            || (self.monitor.waited > 0 && self.monitor.config.valid.is_some())
            || self.credits_owed() > 0
    }

    /// Fails the run if this channel is where things have stopped.
    pub(super) fn report_stuck(&self, cycles: u64) {
        let cause = if self.monitor.waited > 0 {
            format!("this item was never taken: {}", self.layout().describe(&self.monitor.seen))
        } else if self.credits_owed() > 0 {
            format!("{} credits were never returned", self.credits_owed())
        } else if let (Some(item), true) = (self.driver.queue.front(), self.driver.allowed) {
            format!("the design never let this item start: {}", self.layout().describe(item))
        } else {
            return;
        };
        self.monitor.rules.stuck.fail(format!("nothing moved for {cycles} cycles; {cause}"));
    }

    /// Whether the bench is holding `ready` low until it sees `valid`.
    pub(super) fn withholds_ready(&self) -> bool {
        let config = &self.monitor.config;
        (config.side, config.handshake) == (Side::Sink, Handshake::ValidReady)
            && config.ready.is_some()
            && self.driver.pacer.after_valid
    }

    pub(super) fn report_waiting_valid(&self, cycles: u64) {
        self.monitor.rules.no_wait.fail(format!(
            "valid stayed low for {cycles} cycles while ready was low, and rose once ready did"
        ));
    }
}

fn validate(config: &ChannelConfig) -> Result<()> {
    let ChannelConfig { name, side, handshake, .. } = config;
    if config.latency > Channel::MAX_LATENCY {
        return Err(Error::input(format!("the latency is at most {}", Channel::MAX_LATENCY)));
    }
    let apb = *handshake == Handshake::SetupAccess;
    let optional_lines = apb || matches!(handshake, Handshake::ValidReady | Handshake::ValidOnly);
    if !optional_lines && (config.valid.is_none() || config.ready.is_none()) {
        return Err(Error::input(format!("the handshake of `{name}` needs both of its lines")));
    }
    let counted = config.ready.as_ref().filter(|_| *handshake != Handshake::Credit);
    if let Some(Line { pin, .. }) = [config.valid.as_ref(), counted, config.enable.as_ref()]
        .into_iter()
        .flatten()
        .find(|line| line.pin.width() != 1)
    {
        let (pin, width) = (pin.name(), pin.width());
        return Err(Error::input(format!(
            "`{pin}` has {width} bits, but a handshake line has one"
        ))
        .help("if it holds several ports, give `slice = [INDEX, COUNT]`"));
    }
    let lines = [(&config.valid, Vector::Data), (&config.ready, Vector::Reply)];
    let lines = lines.into_iter().filter_map(|(line, vector)| Some((&line.as_ref()?.pin, vector)));
    let fields = config.fields.iter().filter_map(|field| Some((field.pin.as_ref()?, field.vector)));
    for (pin, vector) in lines.chain(fields).filter(|_| *side != Side::Monitor) {
        check_direction(pin, drives(*side, vector))?;
    }
    let prompt_reply = |field: &FieldConfig| {
        field.vector == Vector::Reply && !field.late || field.tristate.is_some()
    };
    let no_time = *side == Side::Sink && config.ready.is_none() && !apb;
    if no_time && config.fields.iter().any(prompt_reply) {
        return Err(Error::input(format!("`{name}` cannot reply in the cycle of the request"))
            .help("a responder needs a ready line, or a latency of at least 1"));
    }
    Ok(())
}

/// Refuses a pin that points the wrong way for whoever is to drive it.
pub(crate) fn check_direction(pin: &Pin, bench_drives: bool) -> Result<()> {
    let name = pin.name();
    let message = match (pin.direction(), bench_drives) {
        (Direction::Output | Direction::Internal, true) => {
            format!("the bench must drive `{name}`, but it is not an input of the design")
        }
        (Direction::Input, false) => format!("the design must drive `{name}`, but it is an input"),
        _ => return Ok(()),
    };
    Err(Error::input(message)
        .help("check the interface's `role`: it is the bench's, not the design's"))
}
