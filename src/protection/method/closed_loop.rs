//! Load, shaper, detectors, controller and links, stepped together.

use std::collections::VecDeque;

use super::controller::Controller;
use super::load::Load;
use super::{Detector, Link, Offer, Packet, Plan, Shaper, Thresholds, Timeline};
use crate::base::{Choices, Draw, Time};
use crate::coverage::{CoverPoint, Coverage};

/// What the loop learns from the design at each step.
#[derive(Clone, Copy, Debug, Default)]
pub struct Feedback {
    /// Whether the design is still taking the last frame.
    pub backpressure: bool,
    /// The path that each receiving end takes its traffic from.
    pub selected: [u8; 2],
    /// Whether a measurement needs frames to keep coming.
    pub measuring: bool,
}

/// Skew is measured among the copies of this many recent frames.
const RECENT_FRAMES: usize = 1 << 16;

/// The shaper sends the traffic, and its credit starts and stops the faults of the links.
///
/// ```
/// use pinwright::base::{Choices, Time};
/// use pinwright::protection::aps::ApsAttributes;
/// use pinwright::protection::{ClosedLoop, Feedback, Mapping};
///
/// let plan = ApsAttributes::default().plan()?;
/// let mut closed = ClosedLoop::new(plan, &Choices::new(1), &Default::default());
/// while closed.faults_started() == 0 {
///     let _frame_for_the_design = closed.step(Feedback::default());
/// }
/// assert!(closed.links.iter().any(|link| link.fault().is_active()));
/// # Ok::<(), pinwright::base::Error>(())
/// ```
pub struct ClosedLoop {
    /// The links: the forward one of each path, then any backward ones.
    pub links: Vec<Link>,
    plan: Plan,
    step: Time,
    now: Time,
    pub(super) load: Load,
    shaper: Shaper,
    controller: Controller,
    /// For each sub-shaper, or else the shaper: a detector on its credit, and one on how far that
    /// is below the best.
    detectors: Vec<(Detector, Detector)>,
    /// For each of them, whether it is abnormal, and its credit.
    signals: Vec<(bool, f64)>,
    winding_down: bool,
    /// Whether faults may start.
    armed: bool,
    sent_bytes: f64,
    last_sent: Time,
    /// Recent frames, and when the first copy of each left its sub-shaper.
    first_released: VecDeque<(u64, Time)>,
    largest_skew: Time,
    timeline: Timeline,
    credit_cover: CoverPoint,
    cause_cover: CoverPoint,
}

impl ClosedLoop {
    /// A loop at time zero.
    pub fn new(plan: Plan, choices: &Choices, coverage: &Coverage) -> Self {
        let (paths, mut delays) = (plan.paths.len(), choices.setup("protection.path_delay"));
        let links = (0..paths << u8::from(plan.two_way)).map(|link| {
            Link::new(&plan, link % paths, Time::ps(delays.range(0, plan.path_delay.as_ps())))
        });
        let (watched, difference) = match &plan.members {
            Some(members) => (paths, members.credit_difference),
            None => (1, f64::INFINITY),
        };
        let lag = Thresholds { low: -difference, high: -difference / 2.0 };
        let causes = ["low_credit", "credit_difference"];
        let regions = ["floor", "negative", "low", "between", "high"];
        Self {
            links: links.collect(),
            step: plan.step(),
            now: Time::ZERO,
            load: Load::new(&plan, choices, coverage),
            shaper: Shaper::new(plan.shaper, plan.pbs()),
            controller: Controller::new(&plan, choices, coverage),
            detectors: vec![(Detector::new(plan.thresholds), Detector::new(lag)); watched],
            signals: vec![(false, plan.shaper.initial_credit); watched],
            winding_down: false,
            armed: true,
            sent_bytes: 0.0,
            last_sent: Time::ZERO,
            first_released: VecDeque::new(),
            largest_skew: Time::ZERO,
            timeline: Timeline::new(&plan),
            credit_cover: coverage.point("protection.credit", regions),
            cause_cover: coverage.point("protection.cause", &causes[..watched.min(2)]),
            plan,
        }
    }

    /// Starts the loop's time at `now` instead of zero.
    pub fn start_at(&mut self, now: Time) {
        (self.now, self.last_sent) = (now, now);
    }

    /// The plan that it follows.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// When the last step ended.
    #[inline]
    pub fn now(&self) -> Time {
        self.now
    }

    /// When the next step is due.
    #[inline]
    pub fn next_step(&self) -> Time {
        self.now + self.step
    }

    /// Lets one step pass, and returns the frame to send into the design, if there is one.
    pub fn step(&mut self, feedback: Feedback) -> Option<Offer> {
        self.now += self.step;
        if self.winding_down {
            self.armed &=
                self.controller.started == 0 && self.sent_bytes > 0.0 && self.load.may_overload();
        }
        self.shaper.refill(self.step, 1.0);
        if !self.is_finished() {
            self.load.advance(self.step, self.credit(), self.armed && !self.in_debt());
        }
        let pause = self.plan.shaper.cir.time_for(self.plan.frames.mean());
        if feedback.measuring && self.load.backlog() == 0 && self.now - self.last_sent > pause {
            self.load.push(Offer { length: self.plan.frames.0, draw: Draw::new(self.now.as_ps()) });
        }
        let offer =
            self.load.pop_if(|length| !feedback.backpressure && self.shaper.try_send(length));
        if let Some(offer) = &offer {
            (self.sent_bytes, self.last_sent) = (self.sent_bytes + offer.length as f64, self.now);
            self.cover_credit();
        }
        self.advance_links();
        self.detect();
        if self.plan.members.is_some() {
            self.controller.follow_members(self.now, &self.signals, &mut self.links);
        } else {
            let path = feedback.selected[0].into();
            self.controller.follow_shaper(self.now, self.signals[0], path, &mut self.links);
        }
        self.timeline.record(self.now, &self.signals, &self.links, feedback.selected);
        offer
    }

    fn advance_links(&mut self) {
        let (now, first, largest) = (self.now, &mut self.first_released, &mut self.largest_skew);
        let mut released = |packet: &Packet| {
            let Some(id) = packet.id else { return };
            match first.binary_search_by_key(&id, |entry| entry.0) {
                Ok(position) => *largest = (*largest).max(now - first[position].1),
                Err(position) => first.insert(position, (id, now)),
            }
            if first.len() > RECENT_FRAMES {
                first.pop_front();
            }
        };
        self.links.iter_mut().for_each(|link| link.advance(now, self.step, &mut released));
    }

    fn detect(&mut self) {
        let (shared, backlog) = (self.credit(), self.load.backlog());
        let mut best = f64::NEG_INFINITY;
        for (signal, link) in self.signals.iter_mut().zip(&self.links) {
            signal.1 = link.credit(backlog).unwrap_or(shared);
            best = best.max(signal.1);
        }
        for ((abnormal, credit), (level, lag)) in self.signals.iter_mut().zip(&mut self.detectors) {
            let (congested, lags) = (level.update(*credit), lag.update(*credit - best));
            let was = *abnormal;
            // Once disarmed, a signal can fall but not rise.
            *abnormal = (congested || lags) && (self.armed || was);
            if *abnormal && !was {
                self.cause_cover.hit(usize::from(!congested));
            }
        }
    }

    fn cover_credit(&self) {
        let Thresholds { low, high } = self.plan.thresholds;
        let near_floor = self.plan.shaper.floor + self.plan.frames.1 as f64;
        let credit = self.credit();
        self.credit_cover.hit([near_floor, 0.0, low, high].iter().filter(|&&c| credit > c).count());
    }

    /// The main shaper's credit.
    #[inline]
    pub fn credit(&self) -> f64 {
        self.shaper.credit(self.load.backlog())
    }

    /// Starts no more faults, once traffic that has begun has had its first. Traffic goes on below
    /// CIR until the faults have ended and the run has sent [`Plan::bytes_per_fault`] for each.
    pub fn wind_down(&mut self) {
        self.winding_down = true;
    }

    /// Whether the run has yet to send the traffic that goes with its faults.
    pub fn in_debt(&self) -> bool {
        self.sent_bytes < self.controller.started as f64 * self.plan.bytes_per_fault
    }

    /// Whether it has wound down, and offers no more load.
    #[inline]
    pub fn is_finished(&self) -> bool {
        !self.armed && (!self.in_debt() || self.load.exhausted())
    }

    /// Whether it has finished, and no fault, backlog or client frame is left.
    pub fn is_idle(&self) -> bool {
        let clear = |link: &Link| !link.fault().is_active() && link.oldest().is_none();
        self.is_finished() && self.load.backlog() == 0 && self.links.iter().all(clear)
    }

    /// How many faults have started.
    pub fn faults_started(&self) -> u64 {
        self.controller.started
    }

    /// The longest time between two copies of a frame leaving their sub-shapers.
    pub fn largest_skew(&self) -> Time {
        self.largest_skew
    }

    /// What has happened so far.
    pub fn timeline(&self) -> &Timeline {
        &self.timeline
    }
}
