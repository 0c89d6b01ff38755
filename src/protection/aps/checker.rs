//! Checks both ends of a protected link against their models and the attributes.

use super::continuity::Continuity;
use super::cover::Cover;
use super::pdu::{damage, malformed};
use super::switch_log::SwitchLog;
use super::switching::Stopwatch;
use super::traffic::{ENDS, Selector, Traffic};
use super::{
    ApsAttributes, Architecture, Command, EndModel, Input, Message, Mode, Oam, Path, Request,
    Timing, Violation,
};
use crate::base::{Result, Time};
use crate::protection::checker::{Checker, Surroundings, Values, note_if_untested};
use crate::protection::client::{Loss, packet};
use crate::protection::preset::{by_seed, require};
use crate::protection::{ClosedLoop, FaultKind, Feedback, Link, Packet};
use crate::vip::{Line, Rule, Run};

/// A new message is sent three times, this far apart.
const REPEAT_INTERVAL: Time = Time::us(3300);

/// The APS frames of one end.
#[derive(Clone, Copy, Default)]
struct Announcements {
    last: Message,
    /// How many more must follow quickly.
    repeats: u8,
    due: Time,
    /// The last that reached the far end unharmed.
    heard: Message,
}

struct Rules {
    /// In the order of [`Violation`].
    violations: [Rule; 5],
    cadence: Rule,
    agreement: Rule,
    switch_time: Rule,
    loss: Rule,
}

pub(in crate::protection) struct ApsChecker {
    run: Run,
    attributes: ApsAttributes,
    architecture: Architecture,
    mode: Mode,
    hold_off: Time,
    level: u8,
    timing: Timing,
    /// The longest from when an OAM frame is due until it has left.
    oam_wait: Time,
    frame_time: Time,
    pins: [Line; 2],
    ends: [EndModel; 2],
    selectors: [Selector; 2],
    announcements: [Announcements; 2],
    continuity: Continuity,
    /// When the ends last agreed, or had an excuse not to.
    agreed_at: Time,
    traffic: Traffic,
    stopwatch: Stopwatch,
    switches: SwitchLog,
    rules: Rules,
    cover: Cover,
}

impl ApsChecker {
    /// `pins` are the selectors of the two ends.
    pub fn new(
        around: &Surroundings,
        attributes: &ApsAttributes,
        pins: [Line; 2],
        has_link_pins: bool,
    ) -> Result<Self> {
        let draw = &mut around.run.choices().setup("aps");
        let architecture = by_seed("architecture", &attributes.architecture, draw)?;
        let mode = architecture.mode(by_seed("revertive", &attributes.revertive, draw)?);
        let hold_off = by_seed("hold_off", &attributes.hold_off, draw)?;
        let outages = attributes.faults.contains(&FaultKind::LinkDown);
        require(
            has_link_pins || attributes.has_continuity() || !outages,
            "continuity_interval",
            || {
                let cause =
                    "without continuity checks or link pins, nothing shows that a link is down";
                (cause.into(), "name the pins as `link_up` in [protection.pins]".into())
            },
        )?;
        let oam_wait = around.latency + ApsAttributes::oam_wait(around.plan);
        let timing = Timing {
            continuity_interval: attributes.scaled(attributes.continuity_interval),
            degrade_frames: attributes.degrade_frames,
            degrade_window: attributes.scaled(attributes.degrade_window),
            hold_off: attributes.scaled(hold_off),
            wait_to_restore: attributes.scaled(attributes.wait_to_restore),
            tolerance: attributes.scaled(attributes.timer_tolerance),
            latency: around.latency,
            send_latency: attributes.aps_frames.then_some(oam_wait),
        };
        let rule = |name| around.rule(&format!("aps.{name}"));
        Ok(Self {
            run: around.run.clone(),
            attributes: attributes.clone(),
            architecture,
            mode,
            hold_off,
            level: by_seed("maintenance_level", &attributes.maintenance_level, draw)?,
            timing,
            oam_wait,
            frame_time: around.frame_time,
            pins,
            ends: [(); 2]
                .map(|()| EndModel::new(timing, mode.revertive, (Time::ZERO, Time::NEVER))),
            selectors: Default::default(),
            announcements: Default::default(),
            continuity: Continuity::new(&timing, oam_wait, rule("CONTINUITY")),
            agreed_at: Time::ZERO,
            traffic: Traffic::new(around, mode.one_to_one),
            stopwatch: Stopwatch::new(has_link_pins),
            switches: SwitchLog::new(attributes, timing.hold_off),
            rules: Rules {
                violations: ["PRIORITY", "CAUSELESS", "HOLD_OFF", "WAIT_TO_RESTORE", "MESSAGE"]
                    .map(rule),
                cadence: rule("CADENCE"),
                agreement: rule("AGREEMENT"),
                switch_time: rule("SWITCH_TIME"),
                loss: rule("LOSS"),
            },
            cover: Cover::new(
                around.run.coverage(),
                attributes,
                (architecture, mode),
                has_link_pins,
            ),
        })
    }

    /// A command is on its way to an end, or has just reached it.
    pub fn command(&mut self, end: usize, command: Command, arrived: bool) {
        let (now, input) = (self.run.now(), Input::Command(command));
        if arrived {
            self.ends[end].complete_input(now, input);
        } else {
            self.run.log("aps", || format!("end {} is given {}", ENDS[end], command.name()));
            self.ends[end].begin_input(now, input);
        }
        (self.stopwatch.running, self.agreed_at) = (None, now);
    }

    fn blame(&self, end: usize, verdict: Result<(), (Violation, String)>) {
        if let Err((violation, message)) = verdict {
            self.rules.violations[violation as usize].fail(format!("end {}: {message}", ENDS[end]));
        }
    }

    /// When a frame that is sent every `interval` is next due.
    fn due(&self, now: Time, interval: Time) -> Time {
        now + interval + self.timing.tolerance + self.oam_wait
    }

    fn announced(&mut self, now: Time, link: usize, frame: &[u8], message: Message) {
        let (end, on_working) = (link / 2, link.is_multiple_of(2));
        self.run.log("aps", || format!("end {} sends {message}", ENDS[end]));
        self.run.count_checks(1);
        let wrong = on_working.then(|| "it is on the working path".to_owned());
        let verdict = match wrong.or_else(|| malformed(frame, message, self.mode, self.level)) {
            Some(why) => Err((Violation::Message, format!("sent {message}, but {why}"))),
            None => self.ends[end].check_sent(now, message),
        };
        self.blame(end, verdict);

        let Announcements { last, repeats, heard, .. } = self.announcements[end];
        if message != last {
            self.cover.transition(last, message);
        }
        let repeats = if message == last { repeats.saturating_sub(1) } else { 2 };
        let interval = if repeats > 0 { REPEAT_INTERVAL } else { self.attributes.refresh_interval };
        let due = self.due(now, self.attributes.scaled(interval));
        self.announcements[end] = Announcements { last: message, repeats, due, heard };
    }

    fn check_cadence(&mut self, now: Time) {
        for (end, sent) in ENDS.iter().zip(&mut self.announcements).filter(|end| now > end.1.due) {
            let verb = if sent.repeats > 0 { "send its three quick" } else { "refresh its" };
            self.rules
                .cadence
                .fail(format!("end {end} did not {verb} {} frames by {}", sent.last, sent.due));
            sent.due = Time::NEVER;
        }
    }

    /// Once each end has heard the other's last word, they must agree within T_max.
    fn check_agreement(&mut self, now: Time) {
        let [a, z] = self.selectors.map(|selector| selector.path);
        let unheard = self.announcements.iter().any(|sent| sent.heard != sent.last);
        let limit = self.attributes.scaled(self.attributes.switch_limit());
        if a == z || unheard || !self.mode.bidirectional {
            self.agreed_at = now;
        } else if now - self.agreed_at > limit {
            let since = std::mem::replace(&mut self.agreed_at, now);
            self.rules
                .agreement
                .fail(format!("since {since}, end A is on the {a} path and end Z on {z}"));
        }
    }

    /// Whether the ends are in step and have no request but to stay where they are.
    fn at_rest(ends: &[EndModel; 2], bidirectional: bool) -> Option<[Message; 2]> {
        let machines = [ends[0].settled()?, ends[1].settled()?];
        let rests = |end: usize| {
            let in_step = !bidirectional || machines[end].remote() == machines[1 - end].state();
            in_step
                && ends[end].is_healthy()
                && machines[end].state().request < Request::ManualSwitch
        };
        (rests(0) && rests(1)).then(|| machines.map(|machine| machine.state()))
    }

    fn time_switches(&mut self, now: Time, links: &[Link]) {
        let (selected, paired) = (self.selectors.map(|s| s.path), self.mode.bidirectional);
        let at_rest = || Self::at_rest(&self.ends, paired).is_some();
        self.stopwatch.follow(links, &self.ends, selected, paired, at_rest);
        let mut done = None;
        self.traffic.catch_up(now, self.selectors, |time, end, path| {
            done = done.or(self.stopwatch.delivered(time, end, path));
        });
        let limit = self.attributes.scaled(self.attributes.switch_limit());
        let seen_until = now - self.timing.latency;
        let overdue = self.stopwatch.running.take_if(|switch| seen_until - switch.onset > limit);
        if let Some(switch) = done.or(overdue.map(|switch| switch.cut_short(now))) {
            self.rules.switch_time.check(switch.time() <= limit, || {
                let (onset, took) = (switch.onset, self.switches.describe(&switch));
                format!("after the fault at {onset}, traffic did not flow again in time: at least {took}")
            });
            self.run.count_checks(1);
            self.cover.switch(&switch);
            self.switches.add(switch);
        }
    }
}

impl Checker for ApsChecker {
    const NAME: &'static str = "aps";

    fn settings(&self) -> Values {
        let attributes = &self.attributes;
        vec![
            ("one_to_one", self.mode.one_to_one.into()),
            ("bidirectional", self.mode.bidirectional.into()),
            ("revertive", self.mode.revertive.into()),
            ("maintenance_level", self.level.into()),
            ("hold_off", self.hold_off.as_ps().into()),
            ("wait_to_restore", attributes.wait_to_restore.as_ps().into()),
            ("continuity_interval", attributes.continuity_interval.as_ps().into()),
            ("degrade_frames", attributes.degrade_frames.into()),
            ("degrade_window", attributes.degrade_window.as_ps().into()),
            ("refresh_interval", attributes.refresh_interval.as_ps().into()),
        ]
    }

    fn start(&mut self, now: Time) {
        self.continuity.start(now);
        let refresh = self.attributes.scaled(self.attributes.refresh_interval);
        let due = self.due(now, if self.attributes.aps_frames { refresh } else { Time::NEVER });
        self.announcements.iter_mut().for_each(|sent| sent.due = due);
    }

    #[inline]
    fn sample(&mut self, now: Time) {
        for (end, name) in ENDS.iter().enumerate() {
            let path = Path::BOTH[usize::from(self.pins[end].get())];
            if path != self.selectors[end].path {
                self.selectors[end] = Selector { path, since: now };
                self.run.digest(now.as_ps());
                self.run.log("aps", || format!("end {name} selects the {path} path"));
            }
            let verdict = self.ends[end].check(now, path);
            self.blame(end, verdict);
        }
    }

    fn follow(&mut self, now: Time, links: &[Link]) {
        self.continuity.check(now);
        self.check_cadence(now);
        self.check_agreement(now);
        self.time_switches(now, links);
    }

    fn link_changed(&mut self, now: Time, link: usize, up: bool) {
        self.ends[1 - link / 2].input(now, Input::LinkUp(Path::BOTH[link % 2], up));
    }

    fn feedback(&self) -> Feedback {
        let selected = self.selectors.map(|selector| selector.path as u8);
        Feedback { selected, measuring: self.stopwatch.running.is_some(), backpressure: false }
    }

    fn offered(&mut self, now: Time, direction: usize, frame: &[u8], _links: &mut [Link]) {
        self.traffic.offered(now, direction, frame);
    }

    fn transmitted(&mut self, [began, now]: [Time; 2], link: usize, frame: &[u8]) -> Packet {
        let oam = Oam::parse(frame, self.level);
        self.continuity.sent(link, [began, now], oam == Some(Oam::Continuity));
        match oam {
            None => self.traffic.transmitted(link, frame, self.selectors[link / 2]),
            Some(Oam::Aps(message)) if self.attributes.aps_frames => {
                self.announced(now, link, frame, message)
            }
            Some(_) => {}
        }
        packet(frame)
    }

    #[inline]
    fn next_frame(
        &mut self,
        now: Time,
        link: usize,
        links: &mut [Link],
        _: &[Option<Packet>],
    ) -> Option<Packet> {
        let mut packet = links[link].receive(now)?;
        if packet.errored && packet.id.is_none() {
            damage(&mut packet.bytes);
        }
        Some(packet)
    }

    fn received(&mut self, now: Time, since: Time, link: usize, packet: Packet) {
        let (end, path) = (&mut self.ends[1 - link / 2], Path::BOTH[link % 2]);
        match Oam::parse(&packet.bytes, self.level) {
            _ if packet.errored => end.input(now, Input::Errored(path)),
            None => self.traffic.received(now, since, link, packet),
            Some(Oam::Continuity) => end.input(now, Input::Continuity(path)),
            Some(Oam::Aps(message)) if path == Path::Protection && self.mode.bidirectional => {
                end.input(now, Input::Remote(message));
                self.announcements[link / 2].heard = message;
            }
            Some(_) => {}
        }
    }

    fn delivered(&mut self, now: Time, direction: usize, frame: &[u8]) {
        self.traffic.delivered(now, direction, frame);
    }

    fn longest_stall(&self) -> Time {
        // A design may have no buffer, and its continuity checks then wait behind the stall.
        if self.attributes.has_continuity() {
            self.timing.continuity_interval / 2
        } else {
            self.frame_time
        }
    }

    fn may_stall(&self, _now: Time) -> bool {
        self.stopwatch.running.is_none()
    }

    fn status_names(&self) -> &'static [&'static str] {
        &["a_request", "z_request", "a_selected", "z_selected"]
    }

    fn expects_frames(&self) -> bool {
        self.traffic.expects_frames() || self.stopwatch.running.is_some()
    }

    fn status(&self, until: Time) -> Option<Values> {
        let [a, z] = Self::at_rest(&self.ends, self.mode.bidirectional)?;
        let values = [a.request as i128, z.request as i128, a.path as i128, z.path as i128];
        let steady = self.ends.iter().all(|end| !end.may_restore_by(until));
        steady.then(|| self.status_names().iter().copied().zip(values).collect())
    }

    fn finish(&mut self, closed: &ClosedLoop) {
        self.traffic.finish();
        let (loss, limit) = (Loss::of(&self.traffic.ledgers), self.attributes.loss_limit());
        // Only a shrunk run, which has had its traffic taken away, ends in debt.
        self.rules.loss.check(loss.share() <= limit || closed.in_debt(), || {
            format!("lost {loss} in {} faults, but max_loss is {limit}", closed.faults_started())
        });
    }

    fn report(&self, run: &Run, _closed: &ClosedLoop) {
        let reverts = if self.mode.revertive { "revertive" } else { "non-revertive" };
        let (name, scale) = (self.architecture.name(), self.attributes.time_scale);
        let timers = if scale == 1 {
            "unscaled time".into()
        } else {
            format!("timers {scale} times as fast")
        };
        run.note(format!("aps: {name}, {reverts}, hold-off {}, {timers}", self.hold_off));
        if self.mode.revertive {
            note_if_untested(run, "wait_to_restore", self.timing.wait_to_restore);
        }
        self.switches.report(run);
        let loss = Loss::of(&self.traffic.ledgers);
        run.note(format!("loss: {loss}, limit {}", self.attributes.loss_limit()));
        run.count("frames", loss.offered);
        run.count("frames lost", loss.lost);
    }
}
