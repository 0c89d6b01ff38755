//! Watches a channel's pins, checks its handshake and records its transfers.

use std::collections::VecDeque;

use super::lanes::Lanes;
use super::{ChannelConfig, FieldConfig, Handshake, Line, Side};
use crate::base::{Bits, Digest, Time};
use crate::coverage::CoverPoint;
use crate::sim::{Pin, Wire};
use crate::vip::items::{ANY, Items, sized};
use crate::vip::{Field, Layout, Rule, Run, Vector};

/// A gap or a wait of this many cycles is a long one.
const LONG: usize = 16;

/// What the last rising edge showed, as flags.
#[derive(Clone, Copy, Default)]
pub(super) struct Sample(u32);

impl Sample {
    pub const ENABLED: u32 = 1;
    pub const OFFERED: u32 = 2;
    pub const NEW_OFFER: u32 = 4;
    pub const ACCEPTED: u32 = 8;
    pub const COMPLETE: u32 = 16;

    #[inline(always)]
    pub fn has(self, flag: u32) -> bool {
        self.0 & flag != 0
    }
}

pub(super) struct Rules {
    pub reset: Rule,
    pub hold: Rule,
    pub stable: Rule,
    pub no_wait: Rule,
    pub stuck: Rule,
    /// The rule that is particular to the handshake.
    own: Rule,
    latency: Rule,
}

/// A field that means nothing in items whose field `when` holds `value`.
#[derive(Clone, Copy)]
pub(super) struct Unused {
    pub field: Field,
    pub when: Field,
    pub value: u64,
}

pub(super) struct Monitor {
    run: Run,
    pub config: ChannelConfig,
    pub layout: Layout,
    pub pins: Vec<String>,
    pub rules: Rules,
    forward: Lanes,
    replies: Lanes,
    late: Lanes,
    reset_values: Vec<(Pin, Bits)>,
    /// The `valid` and `ready` of a [level](Handshake::is_level) handshake with no clock enable and
    /// no latency. Most channels are like that, and they take a shorter way.
    pub lines: Option<[Wire; 2]>,
    /// For those, the `N` of their fields, unless an offer takes more than reading them.
    pub words: Option<usize>,
    /// From when transfers are logged.
    log_from: Time,
    /// The count of waited cycles at which `WAIT` is broken, or 0.
    wait_limit: u32,
    pub now: Sample,
    /// The item on offer.
    pub seen: Vec<u64>,
    /// The item that was completed by its late fields.
    pub finished: Vec<u64>,
    scratch: Vec<u64>,
    in_flight: Items,
    /// The tick at which each item in flight completes.
    pub due: VecDeque<u64>,
    /// Edges on which the clock was enabled.
    pub ticks: u64,
    pub waited: u32,
    idled: u64,
    /// Two-phase: the level of both lines at rest. Four-phase: whether acknowledge is up.
    pub phase: bool,
    pub last_request: bool,
    pub credits: u64,
    pub transfers: u64,
    pub digest: Digest,
    pub unused: Option<Unused>,
    gap: Point,
    wait: Point,
}

impl Monitor {
    pub fn new(config: ChannelConfig, layout: Layout, template: &[u64], run: &Run) -> Self {
        let [mut forward, mut replies, mut late]: [Lanes; 3] = Default::default();
        let mut reset_values = Vec::new();
        for (field, (_, place, vector)) in config.fields.iter().zip(layout.fields()) {
            let Some(pin) = &field.pin else { continue };
            match (field.late, vector) {
                (true, _) => late.add(pin, place),
                (false, Vector::Reply) => replies.add(pin, place),
                (false, _) if field.tristate.is_some() => {
                    replies.add(pin, place);
                    // What the bench drives is known from the offer on.
                    if config.side == Side::Source {
                        forward.add(pin, place);
                    }
                }
                (false, _) => forward.add(pin, place),
            }
            reset_values.extend(field.reset.clone().map(|value| (pin.clone(), value)));
        }
        let lines = [&config.valid, &config.ready, &config.enable].into_iter().flatten();
        let pins = lines.map(|line| &line.pin).chain(config.fields.iter().flat_map(|f| &f.pin));
        let pins: Vec<String> = pins.map(|pin| pin.name().to_owned()).collect();
        let rule = |name: &str| run.rule(format!("{}.{name}", config.name), &pins);
        let apb = config.handshake == Handshake::SetupAccess;
        let rules = Rules {
            reset: rule("RESET"),
            hold: rule(if apb { "PSETUP" } else { "HOLD" }),
            stable: rule(if apb { "PSTABLE" } else { "STABLE" }),
            no_wait: rule("NOWAIT"),
            stuck: rule("STUCK"),
            latency: rule("WAIT"),
            own: rule(match config.handshake {
                Handshake::ValidReady | Handshake::ValidOnly => "HOLD",
                Handshake::FourPhase | Handshake::TwoPhase => "PHASE",
                Handshake::Push | Handshake::Pull => "OVERRUN",
                Handshake::Credit => "CREDIT",
                Handshake::SetupAccess => "PSETUP",
            }),
        };
        let (gap, wait) = cover_points(&config, run);
        let is_level =
            config.handshake.is_level() && config.enable.is_none() && config.latency == 0;
        let lines = config.valid.as_ref().filter(|_| is_level).map(Line::wire).map(|valid| {
            let ready = config.ready.as_ref().map_or_else(|| valid.always_true(), Line::wire);
            [valid, ready]
        });
        Self {
            run: run.clone(),
            lines,
            words: (!apb && replies.is_empty()).then(|| forward.short_way(layout.words())),
            log_from: Time::NEVER,
            wait_limit: config.max_wait.map_or(0, |limit| limit.wrapping_add(1)),
            credits: config.credits.into(),
            config,
            layout,
            pins,
            rules,
            forward,
            replies,
            late,
            reset_values,
            now: Sample::default(),
            seen: template.to_vec(),
            finished: template.to_vec(),
            scratch: template.to_vec(),
            in_flight: Items::new(template.len()),
            due: VecDeque::new(),
            ticks: 0,
            waited: 0,
            idled: 0,
            phase: false,
            last_request: false,
            transfers: 0,
            digest: Digest::default(),
            unused: None,
            gap,
            wait,
        }
    }

    pub fn restart(&mut self) {
        self.now = Sample::default();
        (self.waited, self.idled, self.phase, self.last_request) = (0, 0, false, false);
        self.credits = self.config.credits.into();
        self.in_flight.clear();
        self.due.clear();
    }

    pub fn start(&mut self) {
        self.log_from = self.run.0.log_from.get();
    }

    /// Samples a channel with [`Monitor::words`] whose `valid` is up.
    #[inline(always)]
    pub fn sample_offer<const N: usize>(&mut self, ready: bool, now: Time) {
        self.observe_offer::<N>(ready, Sample::COMPLETE);
        if ready {
            self.record::<N>(false, now);
        }
    }

    /// Samples any channel. `presenting` stands in for a missing `valid` pin.
    pub fn sample(&mut self, presenting: bool, now: Time) {
        let valid = self.config.valid.as_ref().map_or(presenting, Line::get);
        let ready = self.config.ready.as_ref().is_none_or(Line::get);
        if !self.config.enable.as_ref().is_none_or(Line::get) {
            self.now = Sample::default();
            return;
        }
        self.ticks += 1;
        let (offered, taken) = self.decode(valid, ready);
        if offered {
            let complete = if self.config.latency == 0 { Sample::COMPLETE } else { 0 };
            self.observe_offer::<ANY>(taken, complete);
            if taken {
                self.replies.read::<ANY>(&mut self.seen);
            }
        } else {
            self.observe_rest();
        }
        if self.config.latency > 0 {
            if offered && taken {
                self.in_flight.push().copy_from_slice(&self.seen);
                self.due.push_back(self.ticks + u64::from(self.config.latency));
            }
            if let Some(item) = self.in_flight.front().filter(|_| self.due[0] == self.ticks) {
                self.finished.copy_from_slice(item);
                self.late.read::<ANY>(&mut self.finished);
                self.in_flight.pop();
                self.due.pop_front();
                self.now.0 |= Sample::COMPLETE;
            }
        }
        if self.now.has(Sample::COMPLETE) {
            self.record::<ANY>(self.config.latency > 0, now);
        }
    }

    /// Turns the two lines of any handshake into whether an item is offered, and taken.
    #[inline]
    fn decode(&mut self, valid: bool, ready: bool) -> (bool, bool) {
        let (rule, side) = (&self.rules.own, self.config.side);
        match self.config.handshake {
            Handshake::ValidReady | Handshake::ValidOnly => (valid, ready),
            Handshake::SetupAccess => (valid, ready && self.waited > 0),
            Handshake::Push => {
                let allowed = self.config.overrun || side == Side::Source;
                rule.check(ready || !valid || allowed, || "wrote while full".into());
                (valid && ready, ready)
            }
            Handshake::Pull => {
                let allowed = self.config.overrun || side == Side::Sink;
                rule.check(valid || !ready || allowed, || "read while empty".into());
                (valid, ready)
            }
            Handshake::TwoPhase => {
                let (offered, taken) = (valid != self.phase, ready != self.phase);
                rule.check(offered || !taken, || "acknowledge toggled with no request".into());
                self.phase ^= offered && taken;
                (offered, taken)
            }
            Handshake::FourPhase => {
                let was_requesting = std::mem::replace(&mut self.last_request, valid);
                if self.phase {
                    let early_fall = valid && was_requesting && !ready;
                    rule.check(!early_fall, || "acknowledge fell before request did".into());
                    let early_rise = valid && !was_requesting && ready;
                    rule.check(!early_rise, || "request rose before acknowledge fell".into());
                    self.phase = ready;
                    return (valid && !ready, false);
                }
                rule.check(valid || !ready, || "acknowledge rose with no request".into());
                self.phase = ready;
                (valid, ready)
            }
            Handshake::Credit => {
                let returned = self.config.ready.as_ref().map_or(0, |line| {
                    if line.pin.width() == 1 { ready.into() } else { line.pin.get() }
                });
                let (held, most) = (self.credits.saturating_add(returned), self.config.credits);
                rule.check(held > 0 || !valid, || "sent with no credit".into());
                self.credits = held.saturating_sub(valid.into());
                rule.check(most == 0 || self.credits <= most.into(), || {
                    format!("a credit came back although the source held all {most}")
                });
                (valid, true)
            }
        }
    }

    #[inline(always)]
    pub fn observe_rest(&mut self) {
        self.now = Sample(Sample::ENABLED);
        self.idled += 1;
        if self.waited > 0 {
            self.withdrawn();
        }
    }

    /// `when_taken` is a further flag of an item that is taken.
    #[inline(always)]
    fn observe_offer<const N: usize>(&mut self, taken: bool, when_taken: u32) {
        let mut flags = Sample::ENABLED | Sample::OFFERED;
        if self.waited == 0 {
            flags |= Sample::NEW_OFFER;
            self.forward.read::<N>(&mut self.seen);
        } else if self.config.side != Side::Source
            && !self.forward.hold::<N>(&self.seen, &mut self.scratch)
        {
            self.changed();
        }
        if taken {
            self.now = Sample(flags | Sample::ACCEPTED | when_taken);
            count_delay(&self.gap, std::mem::take(&mut self.idled));
            count_delay(&self.wait, std::mem::take(&mut self.waited).into());
        } else {
            self.now = Sample(flags);
            self.waited = self.waited.saturating_add(1);
            if self.waited == self.wait_limit {
                self.waited_too_long();
            }
        }
    }

    #[inline(always)]
    fn record<const N: usize>(&mut self, late: bool, now: Time) {
        let item = if late { &self.finished } else { &self.seen };
        self.transfers += 1;
        let mut digest = self.digest;
        digest.add(now.as_ps());
        sized::<N, _>(item).iter().for_each(|&word| digest.add(word));
        self.digest = digest;
        if now >= self.log_from {
            self.log(item);
        }
    }

    #[cold]
    fn log(&self, item: &[u64]) {
        if self.config.log {
            self.run.log(&self.config.name, || self.layout.describe(item));
        }
    }

    #[cold]
    fn withdrawn(&mut self) {
        let (item, waited) = (self.layout.describe(&self.seen), self.waited);
        self.rules
            .hold
            .fail(format!("an offer was withdrawn after {waited} cycles, untaken: {item}"));
        self.waited = 0;
    }

    #[cold]
    fn changed(&mut self) {
        let mut before = self.seen.clone();
        self.forward.read::<ANY>(&mut self.seen);
        if let Some(Unused { field, .. }) =
            self.unused.filter(|it| it.when.get(&before) == it.value)
        {
            before[field.range()].copy_from_slice(&self.seen[field.range()]);
            if before == self.seen {
                return;
            }
        }
        let differences = self.layout.differences(&before, &self.seen);
        self.rules.stable.fail(format!("an item changed while it waited; {differences}"));
    }

    #[cold]
    fn waited_too_long(&self) {
        if self.config.side != Side::Sink {
            let (item, limit) = (self.layout.describe(&self.seen), self.waited - 1);
            self.rules.latency.fail(format!("not taken within {limit} cycles: {item}"));
        }
    }

    /// Checks that the design is at rest, `when` it should be.
    pub fn check_at_rest(&self, when: &str, advice: &str) {
        let ChannelConfig { side, handshake, valid, ready, .. } = &self.config;
        let phased = matches!(handshake, Handshake::TwoPhase | Handshake::FourPhase);
        let valid = valid.as_ref().filter(|_| *side != Side::Source);
        let ready = ready.as_ref().filter(|_| *side != Side::Sink && phased);
        for line in valid.into_iter().chain(ready) {
            self.rules.reset.check(!line.get(), || {
                let (pin, idle) = (line.pin.name(), u8::from(line.inverted));
                format!("`{pin}` {when}: expected {idle}, actual {}{advice}", 1 - idle)
            });
        }
    }

    pub fn check_reset_values(&self) {
        for (pin, expected) in &self.reset_values {
            self.rules.reset.check(pin.bits() == *expected, || {
                format!("`{}` in reset: expected {expected}, actual {}", pin.name(), pin.bits())
            });
        }
    }
}

/// A cover point of delays. Only one that the bench controls has a bin for long ones.
struct Point {
    point: CoverPoint,
    /// The bin of each delay up to a long one.
    bins: [u8; LONG + 1],
}

#[inline(always)]
fn count_delay(Point { point, bins }: &Point, cycles: u64) {
    point.hit(bins[cycles.min(LONG as u64) as usize].into());
}

/// The idle cycles before an item, and the cycles that it waited. Only delays that the bench
/// controls have a bin for long ones, and a handshake has no bins that it cannot reach.
fn cover_points(config: &ChannelConfig, run: &Run) -> (Point, Point) {
    let point = |name: &str, ours: bool, wanted: bool| {
        let bins: &[&str] = if ours { &["none", "short", "long"] } else { &["none", "some"] };
        let point = match config.cover && wanted && (ours || config.cover_design) {
            true => run.coverage().point(&format!("{}.{name}", config.name), bins),
            false => CoverPoint::default(),
        };
        let bin = |cycles| u8::from(cycles > 0) + u8::from(ours && cycles == LONG);
        Point { point, bins: std::array::from_fn(bin) }
    };
    let is_reply = |field: &FieldConfig| field.vector == Vector::Reply || field.tristate.is_some();
    let has_gaps = config.valid.is_some() && config.handshake != Handshake::FourPhase;
    let has_waits = config.ready.is_some()
        && matches!(config.handshake, Handshake::ValidReady | Handshake::Pull)
        && !(config.side == Side::Sink && config.fields.iter().any(is_reply));
    (
        point("gap", config.side == Side::Source, has_gaps),
        point("wait", config.side == Side::Sink, has_waits),
    )
}
