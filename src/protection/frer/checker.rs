//! Checks a talker's member streams, and a listener against the recovery model.
//!
//! What recovery does depends on the order of arrival. So that the model knows that order, frames
//! that differ never reach the listener at once, and none comes while the reset timer may or may not
//! have run out. Copies of one frame do come at once.

use super::cover::{Cover, Happening};
use super::delivery::Deliveries;
use super::jump::Jumps;
use super::{
    Algorithm, Finding, FrerAttributes, LatentModel, Recovery, RecoverySettings, Verdict,
    sequence_number, set_sequence_number,
};
use crate::base::{Result, Time};
use crate::protection::checker::{Checker, Surroundings, Values, note_if_untested};
use crate::protection::client::{SameBytes, packet, summary};
use crate::protection::preset::by_seed;
use crate::protection::{ClosedLoop, Feedback, Link, Packet};
use crate::vip::{Line, Rule, Run, Scoreboard};

/// Where the bench numbers the frames, it starts this close to the wraparound.
const NEAR_WRAPAROUND: u16 = u16::MAX - 100;

const STATUS: [&str; 10] = [
    "passed",
    "discarded",
    "rogue",
    "out_of_order",
    "lost",
    "lost_at_reset",
    "tagless",
    "resets",
    "errored",
    "latent_resets",
];

pub(in crate::protection) struct FrerChecker {
    run: Run,
    attributes: FrerAttributes,
    settings: RecoverySettings,
    members: usize,
    first_number: u16,
    /// The talker's frames, if the design has a talker.
    talker: Option<Scoreboard<SameBytes>>,
    recovery: Recovery,
    /// When the reset timer runs out.
    expiry: Time,
    /// How far the design's timers and counters may be from the model's.
    margin: Time,
    frame_time: Time,
    latent: Option<(Line, LatentModel)>,
    balance: i64,
    latent_errors: u64,
    errored: u64,
    jumps: Jumps,
    deliveries: Deliveries,
    latent_rule: Rule,
    cover: Cover,
}

impl FrerChecker {
    pub fn new(
        around: &Surroundings,
        attributes: &FrerAttributes,
        has_talker: bool,
        latent_pin: Option<Line>,
    ) -> Result<Self> {
        let draw = &mut around.run.choices().setup("frer");
        let settings = RecoverySettings {
            algorithm: by_seed("algorithm", &attributes.algorithm, draw)?,
            history: attributes.window(),
            edge: attributes.window_edge,
            take_no_sequence: by_seed("take_no_sequence", &attributes.take_no_sequence, draw)?,
        };
        let usual = [if has_talker { 0 } else { NEAR_WRAPAROUND }];
        let first_numbers = attributes.first_sequence.as_deref().unwrap_or(&usual);
        let wraps = first_numbers.iter().any(|&first| first >= NEAR_WRAPAROUND);
        let (members, paths) = (around.plan.paths.len(), &around.plan.paths);
        let talker =
            || Scoreboard::new(around.run, "frer.talker", around.pins, SameBytes(paths.clone()));
        let margin =
            attributes.scaled(attributes.timer_tolerance) + around.latency + around.frame_time;
        let coverage = around.run.coverage();
        Ok(Self {
            run: around.run.clone(),
            attributes: attributes.clone(),
            settings,
            members,
            first_number: by_seed("first_sequence", first_numbers, draw)?,
            talker: has_talker.then(talker),
            recovery: Recovery::new(settings),
            expiry: Time::NEVER,
            margin,
            frame_time: around.frame_time,
            cover: Cover::new(coverage, attributes, members, wraps, latent_pin.is_some()),
            latent: latent_pin
                .map(|pin| (pin, Self::latent_model(attributes, Time::NEVER, margin))),
            balance: 0,
            latent_errors: 0,
            errored: 0,
            jumps: Jumps::new(members, settings.history),
            deliveries: Deliveries::new(around),
            latent_rule: around.rule("frer.LATENT_ERROR"),
        })
    }

    fn latent_model(attributes: &FrerAttributes, start: Time, margin: Time) -> LatentModel {
        let periods = [attributes.latent_test_period, attributes.latent_reset_period];
        let periods = periods.map(|period| attributes.scaled(period));
        LatentModel::new(start, periods, attributes.latent_difference.into(), margin)
    }

    /// The longest until the design has put out all that it holds, and taken one frame more.
    fn time_to_drain(&self) -> Time {
        self.frame_time * (self.deliveries.outstanding() + self.members) as u64 + self.margin
    }

    fn discarded(&self) -> u64 {
        let counters = self.recovery.counters();
        counters.discarded + counters.rogue * u64::from(self.attributes.discarded_includes_rogue)
    }

    fn expect_delivery(&mut self, now: Time, member: usize, mut packet: Packet) {
        if let Some(time) = self.attributes.reset_time {
            self.expiry = now + self.attributes.scaled(time);
        }
        if self.attributes.strip_tag {
            set_sequence_number(&mut packet.bytes, None);
        }
        self.cover.note(Happening::PredictedDuplicate, self.deliveries.expect(now, member, packet));
    }

    fn judge_latent(&mut self, finding: Finding) {
        let allowed = self.attributes.latent_difference;
        self.cover.finding(finding);
        self.run.count_checks(1);
        match finding {
            Finding::Quiet => {}
            Finding::Signalled => self.latent_errors += 1,
            Finding::FalseAlarm(drift) => self.latent_rule.fail(format!(
                "a latent error was signalled outside a test or with too little drift: at most {drift}, where {allowed} is allowed"
            )),
            Finding::Missed(drift) => self.latent_rule.fail(format!(
                "no latent error was signalled for a drift of at least {drift}, where {allowed} is allowed"
            )),
        }
    }
}

impl Checker for FrerChecker {
    const NAME: &'static str = "frer";

    fn settings(&self) -> Values {
        let attributes = &self.attributes;
        vec![
            ("members", self.members as i128),
            ("sequence_window", self.settings.history.into()),
            ("match", (self.settings.algorithm == Algorithm::Match).into()),
            ("take_no_sequence", self.settings.take_no_sequence.into()),
            ("first_sequence", self.first_number.into()),
            ("reset_time", attributes.reset_time.unwrap_or_default().as_ps().into()),
            ("latent_difference", attributes.latent_difference.into()),
            ("latent_test_period", attributes.latent_test_period.as_ps().into()),
            ("latent_reset_period", attributes.latent_reset_period.as_ps().into()),
        ]
    }

    fn start(&mut self, now: Time) {
        if let Some((_, model)) = &mut self.latent {
            *model = Self::latent_model(&self.attributes, now, self.margin);
        }
    }

    #[inline]
    fn sample(&mut self, now: Time) {
        let step =
            |(pin, model): &mut (Line, LatentModel)| model.step(now, self.balance, pin.get());
        if let Some(finding) = self.latent.as_mut().and_then(step) {
            self.judge_latent(finding);
        }
        if now > self.expiry + self.margin {
            self.expiry = Time::NEVER;
            self.recovery.reset();
            self.cover.note(Happening::Timeout, true);
            self.run.log("frer", || "recovery has timed out".into());
        }
    }

    fn follow(&mut self, now: Time, links: &[Link]) {
        self.deliveries.watch_leader(now, links);
        self.deliveries.check_losses(now);
    }

    fn feedback(&self) -> Feedback {
        Feedback { selected: [self.deliveries.leader as u8; 2], ..Feedback::default() }
    }

    fn offered(&mut self, now: Time, _direction: usize, frame: &[u8], links: &mut [Link]) {
        let (id, mut bytes) = (self.deliveries.ledger.offered, frame.to_vec());
        set_sequence_number(&mut bytes, Some(self.first_number.wrapping_add(id as u16)));
        self.deliveries.offer(now);
        for (member, link) in (0..).zip(links) {
            match &mut self.talker {
                Some(talker) => talker.expect(member, bytes.clone().into()),
                None => link.send(now, packet(&bytes)),
            }
        }
    }

    fn transmitted(&mut self, _during: [Time; 2], link: usize, frame: &[u8]) -> Packet {
        self.talker.iter_mut().for_each(|talker| _ = talker.observe(link as u64, frame));
        packet(frame)
    }

    #[inline]
    fn next_frame(
        &mut self,
        now: Time,
        link: usize,
        links: &mut [Link],
        arriving: &[Option<Packet>],
    ) -> Option<Packet> {
        let (since, next) = links[link].arrived(now)?;
        let waited_longer = |other: &Link| {
            other
                .arrived(now)
                .is_some_and(|(time, packet)| time < since && packet.bytes != next.bytes)
        };
        let differs =
            |other: &Packet| other.bytes != next.bytes || links[link].fault().jump.is_some();
        if now + self.time_to_drain() >= self.expiry
            || arriving.iter().flatten().any(differs)
            || links.iter().any(waited_longer)
        {
            return None;
        }
        self.cover.note(Happening::CopiesTogether, arriving.iter().any(Option::is_some));
        let mut packet = links[link].receive(now)?;
        self.jumps.apply(link, &links[link], self.recovery.latest(), &mut packet.bytes);
        if let (true, Some(last)) = (packet.errored, packet.bytes.last_mut()) {
            *last = !*last;
        }
        Some(packet)
    }

    fn received(&mut self, now: Time, _since: Time, link: usize, packet: Packet) {
        if packet.errored {
            self.errored += 1;
            return self.cover.note(Happening::Errored, true);
        }
        let (number, latest) = (sequence_number(&packet.bytes), self.recovery.latest());
        let before = self.recovery.counters();
        let verdict = self.recovery.judge(number);
        let after = self.recovery.counters();
        self.balance = (after.passed * (self.members as u64 - 1)) as i64 - self.discarded() as i64;
        self.run.log("frer", || format!("member {link}: {verdict:?}: {}", summary(&packet.bytes)));

        self.cover.verdict(self.settings.algorithm, verdict, link);
        let really_lost = after.lost - after.lost_at_reset > before.lost - before.lost_at_reset;
        self.cover.note(Happening::Lost, really_lost);
        self.cover.note(Happening::Wraparound, verdict == Verdict::Next && number == Some(0));
        if let (Algorithm::Vector, Some(number), Some(latest)) =
            (self.settings.algorithm, number, latest)
        {
            self.cover.distance(number.wrapping_sub(latest) as i16, self.settings.history as i16);
        }
        if verdict.passes() {
            self.expect_delivery(now, link, packet);
        } else {
            self.deliveries.dropped(packet.id, verdict);
        }
    }

    fn delivered(&mut self, now: Time, _direction: usize, frame: &[u8]) {
        self.deliveries.observe(now, frame, self.recovery.latest());
    }

    fn longest_stall(&self) -> Time {
        self.deliveries.patience / 2
    }

    fn may_stall(&self, now: Time) -> bool {
        let soon = now + self.time_to_drain() * 2;
        soon < self.expiry
            && self.latent.as_ref().is_none_or(|latent| latent.1.is_quiet_until(soon))
    }

    fn status_names(&self) -> &'static [&'static str] {
        &STATUS[..STATUS.len() - usize::from(self.latent.is_none())]
    }

    fn expects_frames(&self) -> bool {
        self.deliveries.outstanding() + self.talker.as_ref().map_or(0, Scoreboard::outstanding) > 0
    }

    fn status(&self, until: Time) -> Option<Values> {
        let latent = self.latent.as_ref().map(|latent| &latent.1);
        // A timeout that is not far off is waited for, so that every such run checks one.
        let timeout_near = self.expiry < until + self.deliveries.patience * 4;
        if timeout_near || latent.is_some_and(|model| !model.keeps_resets_until(until)) {
            return None;
        }
        let counters = self.recovery.counters();
        let values = [
            counters.passed,
            self.discarded(),
            counters.rogue,
            counters.out_of_order,
            counters.lost,
            counters.lost_at_reset,
            counters.tagless,
            counters.resets,
            self.errored,
            latent.map_or(0, LatentModel::resets),
        ];
        Some(self.status_names().iter().copied().zip(values.map(i128::from)).collect())
    }

    fn finish(&mut self, _closed: &ClosedLoop) {
        self.talker.iter_mut().for_each(Scoreboard::finish);
        self.deliveries.check_losses(Time::NEVER);
    }

    fn report(&self, run: &Run, closed: &ClosedLoop) {
        let (RecoverySettings { algorithm, history, .. }, ledger) =
            (self.settings, &self.deliveries.ledger);
        let (members, weight) = (self.members, self.attributes.weight());
        let algorithm = format!("{algorithm:?}").to_lowercase();
        run.note(format!(
            "frer: {members} members, {algorithm} recovery, window {history}, weight {weight}"
        ));
        let test_period = self.latent.as_ref().map(|_| self.attributes.latent_test_period);
        for (key, time) in
            [("reset_time", self.attributes.reset_time), ("latent_test_period", test_period)]
        {
            note_if_untested(run, key, self.attributes.scaled(time.unwrap_or_default()));
        }
        self.deliveries.report(run, closed);
        let counters = self.recovery.counters();
        run.note(format!(
            "recovery: passed {}, discarded {}, rogue {}, timeouts {}, latent errors {}, predicted duplicates {}",
            counters.passed, counters.discarded, counters.rogue, counters.resets - 1, self.latent_errors, ledger.duplicates
        ));
    }
}
