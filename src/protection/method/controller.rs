//! The stimulus controller: starts and stops faults as the detectors say.

use super::{Detector, Fault, FaultKind, Jump, Link, Plan, Thresholds};
use crate::base::{Choices, Draw, Knob, Stream, Time};
use crate::coverage::{CoverPoint, Coverage};

/// A knob and the cover point that counts its picks.
struct Choice {
    knob: Knob,
    cover: CoverPoint,
}

impl Choice {
    fn new(name: &str, options: &[(&str, u32)], choices: &Choices, coverage: &Coverage) -> Self {
        let cover = coverage.point(name, options.iter().map(|option| option.0));
        Self { knob: choices.knob(name, options), cover }
    }

    fn pick(&self, draw: &mut Draw) -> usize {
        let option = self.knob.pick(draw);
        self.cover.hit(option);
        option
    }
}

/// A signal that can hold a fault on one path.
#[derive(Clone, Copy, Default)]
struct Trigger {
    /// Whether it has had its fault since the signal rose.
    served: bool,
    path: Option<usize>,
}

pub(super) struct Controller {
    kinds: Vec<FaultKind>,
    paths: usize,
    added_delay: Time,
    longest_stop: Time,
    double_faults: bool,
    silent_outages: bool,
    stream: Stream,
    kind: Choice,
    target: Option<Choice>,
    direction: Option<Choice>,
    jump: Option<Choice>,
    /// One for each member; otherwise one for congestion and one for deep congestion.
    triggers: Vec<Trigger>,
    deep: Detector,
    /// Whether the members' faults of this congestion may leave none healthy.
    all_members: bool,
    pub started: u64,
}

impl Controller {
    pub fn new(plan: &Plan, choices: &Choices, coverage: &Coverage) -> Self {
        let choice = |name: &str, options: &[(&str, u32)]| {
            Choice::new(&format!("protection.{name}"), options, choices, coverage)
        };
        let mut kinds: Vec<_> = plan.faults.iter().map(|kind| (kind.name(), 2)).collect();
        kinds.extend((kinds.len() > 1).then_some(("combined", 1)));
        let chooses_path = plan.members.is_none() && plan.paths.len() > 1;
        let directions = [("forward", 1), ("backward", 1), ("both", 1)];
        Self {
            kinds: plan.faults.clone(),
            paths: plan.paths.len(),
            added_delay: plan.added_delay,
            longest_stop: plan.time_constant() * 2,
            double_faults: plan.double_faults,
            silent_outages: plan.silent_outages,
            stream: choices.stream("protection.fault"),
            kind: choice("fault", &kinds),
            target: chooses_path.then(|| choice("target", &[("in_use", 3), ("standby", 1)])),
            direction: plan.two_way.then(|| choice("direction", &directions)),
            jump: (plan.faults.contains(&FaultKind::SequenceJump))
                .then(|| choice("jump", &Jump::ALL.map(|jump| (jump.1, 1)))),
            triggers: vec![Trigger::default(); plan.paths.len().max(2)],
            deep: Detector::new(Thresholds { low: 0.0, high: plan.thresholds.low }),
            all_members: false,
            started: 0,
        }
    }

    /// With one shaper: congestion holds a fault on some path. Where double faults are allowed,
    /// credit that goes on to fall below zero adds one on the next path.
    #[inline]
    pub fn follow_shaper(
        &mut self,
        now: Time,
        (congested, credit): (bool, f64),
        path_in_use: usize,
        links: &mut [Link],
    ) {
        let deep = self.deep.update(credit) && congested && self.double_faults && self.paths > 1;
        if let Some(mut draw) = self.follow(now, 0, congested, links) {
            let standby =
                self.started > 0 && self.target.as_ref().is_some_and(|t| t.pick(&mut draw) == 1);
            self.start(now, 0, (path_in_use + usize::from(standby)) % self.paths, draw, links);
        }
        if let Some(mut draw) = self.follow(now, 1, deep, links)
            && let Some(first) = self.triggers[0].path
            && draw.chance(2, 3)
        {
            self.start(now, 1, (first + 1) % self.paths, draw, links);
        }
    }

    /// With sub-shapers: a member that is abnormal gets the fault, the poorest first.
    #[inline]
    pub fn follow_members(&mut self, now: Time, members: &[(bool, f64)], links: &mut [Link]) {
        let mut poorest: Option<usize> = None;
        for (member, &(abnormal, credit)) in members.iter().enumerate() {
            let link = &mut links[member];
            // Without tokens the credit could never rise to end the fault.
            if link.fault().refill_stopped && now - link.fault_since() >= self.longest_stop {
                link.set_fault(now, Fault { refill_stopped: false, ..*link.fault() });
            }
            if !abnormal {
                self.follow(now, member, false, links);
            } else if !self.triggers[member].served && poorest.is_none_or(|p| credit < members[p].1)
            {
                poorest = Some(member);
            }
        }
        let Some(member) = poorest else { return };
        let faulty = self.triggers.iter().filter(|trigger| trigger.path.is_some()).count();
        if (faulty + 1 < self.paths.max(2) || self.all_members)
            && let Some(mut draw) = self.follow(now, member, true, links)
        {
            if faulty == 0 {
                self.all_members = draw.chance(1, 2) && self.double_faults;
            }
            self.start(now, member, member, draw, links);
        }
    }

    /// Ends a trigger's fault when its signal falls, and hands out a draw when it has risen.
    #[inline]
    fn follow(&mut self, now: Time, index: usize, high: bool, links: &mut [Link]) -> Option<Draw> {
        let trigger = &mut self.triggers[index];
        if std::mem::replace(&mut trigger.served, high) == high {
            return None;
        }
        if let Some(path) = trigger.path.take() {
            let of_path = links.iter_mut().skip(path).step_by(self.paths);
            of_path.for_each(|link| link.set_fault(now, Fault::default()));
        }
        if high { self.stream.draw() } else { None }
    }

    fn start(&mut self, now: Time, index: usize, path: usize, mut draw: Draw, links: &mut [Link]) {
        let mut kinds = self.kinds.clone();
        match self.kind.pick(&mut draw) {
            alone if alone < kinds.len() => kinds = vec![kinds[alone]],
            _ => {
                draw.shuffle(&mut kinds);
                kinds.truncate(draw.range(2, kinds.len() as u64) as usize);
            }
        }
        let mut fault = Fault::default();
        for kind in kinds {
            match kind {
                FaultKind::ErroredFrames => fault.errored_one_in = draw.range(1, 2) as u8,
                FaultKind::LinkDown => {
                    (fault.link_down, fault.valid_low) =
                        (true, !(draw.chance(1, 2) && self.silent_outages))
                }
                FaultKind::Delay => fault.delay = self.added_delay * draw.range(1, 8) / 8,
                FaultKind::StoppedRefill => fault.refill_stopped = true,
                FaultKind::SequenceJump => {
                    fault.jump = self.jump.as_ref().map(|jump| Jump::ALL[jump.pick(&mut draw)].0);
                }
            }
        }
        let directions = self.direction.as_ref().map_or(1, |choice| choice.pick(&mut draw) + 1);
        for (direction, link) in links.iter_mut().skip(path).step_by(self.paths).enumerate() {
            if directions >> direction & 1 != 0 {
                link.set_fault(now, fault);
            }
        }
        self.triggers[index].path = Some(path);
        self.started += 1;
    }
}
