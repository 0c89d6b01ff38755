//! The loop on its own, with no design: frames go straight from the shaper onto the links.

use proptest::prelude::*;

use super::*;
use crate::base::{Choices, Result, Time};
use crate::protection::Preset;
use crate::protection::aps::ApsAttributes;
use crate::protection::frer::FrerAttributes;

fn aps(preset: Preset) -> Plan {
    ApsAttributes { preset, time_scale: 100, ..Default::default() }.plan().unwrap()
}

fn frer(preset: Preset) -> Plan {
    FrerAttributes { preset, ..Default::default() }.plan().unwrap()
}

struct Rig {
    closed: ClosedLoop,
    backpressure: bool,
    sent: u64,
}

impl Rig {
    fn new(plan: Plan, seed: u64) -> Self {
        let closed = ClosedLoop::new(plan, &Choices::new(seed), &Default::default());
        Self { closed, backpressure: false, sent: 0 }
    }

    fn step(&mut self) {
        let now = self.closed.next_step();
        let feedback = Feedback { backpressure: self.backpressure, ..Feedback::default() };
        let offer = self.closed.step(feedback);
        self.sent += u64::from(offer.is_some());
        for link in &mut self.closed.links {
            if let Some(offer) = &offer {
                link.send(
                    now,
                    Packet { id: Some(self.sent), cost: offer.length, ..Packet::default() },
                );
            }
            while link.receive(now).is_some() {}
        }
    }

    /// Runs for this many time constants, and shows `watch` each step.
    fn run(&mut self, constants: u64, mut watch: impl FnMut(&ClosedLoop)) {
        let end = self.closed.next_step() + self.closed.plan().time_constant() * constants;
        while self.closed.next_step() < end {
            self.step();
            watch(&self.closed);
        }
    }

    fn faulty(&self) -> usize {
        self.closed.links.iter().filter(|link| link.fault().is_active()).count()
    }
}

/// Prints the figures of docs/protection.md when run with `--nocapture`.
#[test]
fn hysteresis_toggles_ten_times_less_and_misses_no_sustained_congestion() {
    const ROUNDS: u64 = 20;
    let plans = Preset::ALL.into_iter().flat_map(|p| [("aps", p, aps(p)), ("frer", p, frer(p))]);
    for (function, preset, plan) in plans {
        let (low, constant) = (plan.thresholds.low, plan.time_constant());
        let mut detectors = [plan.thresholds, Thresholds { low, high: low }].map(Detector::new);
        let faults = vec![FaultKind::LinkDown];
        let mut rig = Rig::new(Plan { members: None, faults, bytes_per_fault: 0.0, ..plan }, 1);
        let mut watch = |closed: &ClosedLoop| {
            detectors.iter_mut().for_each(|detector| _ = detector.update(closed.credit()));
        };
        for _ in 0..ROUNDS {
            rig.closed.load.stay_near_threshold(Time::NEVER);
            rig.run(40, &mut watch);
            rig.closed.load.relax(Time::NEVER);
            rig.run(5, &mut watch);
            assert_eq!(rig.faulty(), 0, "{function} {preset:?}: a fault outlasts the congestion");
            rig.closed.load.overload(constant * 9);
            rig.run(3, &mut watch);
            assert_ne!(rig.faulty(), 0, "{function} {preset:?}: a congestion has no fault");
            rig.closed.load.relax(Time::NEVER);
            rig.run(10, &mut watch);
        }
        let [with, without] = detectors.map(|detector| detector.toggles());
        let ratio = without as f64 / with as f64;
        println!(
            "{function} {preset:?}: {without} toggles without hysteresis, {with} with: {ratio:.1}"
        );
        assert_eq!(rig.closed.faults_started(), with / 2);
        assert!(ratio >= 10.0, "{function} {preset:?}");
    }
}

/// The same comparison on the load that runs really get, of which about a fifth is near the threshold.
#[test]
fn hysteresis_also_pays_on_the_default_load() {
    let plans = Preset::ALL.into_iter().flat_map(|p| [("aps", p, aps(p)), ("frer", p, frer(p))]);
    for (function, preset, plan) in plans {
        let low = plan.thresholds.low;
        let mut detectors = [plan.thresholds, Thresholds { low, high: low }].map(Detector::new);
        let mut rig = Rig::new(Plan { bytes_per_fault: 0.0, ..plan }, 1);
        rig.run(1000, |closed| {
            detectors.iter_mut().for_each(|detector| _ = detector.update(closed.credit()));
        });
        let [with, without] = detectors.map(|detector| detector.toggles());
        let ratio = without as f64 / with as f64;
        println!("{function} {preset:?}, default load: {without} without, {with} with: {ratio:.1}");
        assert!(ratio >= 3.0, "{function} {preset:?}");
    }
}

#[test]
fn backpressure_alone_lowers_the_credit_and_triggers_a_fault() {
    let mut rig = Rig::new(aps(Preset::Gold), 1);
    rig.closed.load.relax(Time::NEVER);
    rig.run(20, |closed| assert_eq!(closed.faults_started(), 0));
    rig.backpressure = true;
    rig.run(5, |_| ());
    assert_eq!((rig.closed.credit(), rig.closed.faults_started()), (-4000.0, 1));
}

#[test]
fn the_timeline_stays_bounded_and_keeps_each_fault() {
    let mut rig = Rig::new(Plan { bytes_per_fault: 0.0, ..aps(Preset::Gold) }, 3);
    rig.run(1500, |_| ());
    let samples = &rig.closed.timeline().samples;
    let faulty = |sample: &timeline::Sample| sample.faults.iter().any(Fault::is_active);
    let onsets = samples.windows(2).filter(|pair| !faulty(&pair[0]) && faulty(&pair[1])).count();
    assert!(samples.len() <= 4096 && onsets > 50);
    assert_eq!(onsets as u64, rig.closed.faults_started());
}

/// IEEE 802.1AS time sync over one path: the shaper may run ahead by one receipt timeout.
struct TimeSync {
    sync_interval: Time,
    receipt_timeout: u64,
    largest_asymmetry: Time,
}

impl Mapping for TimeSync {
    fn plan(&self) -> Result<Plan> {
        let (cir, pir) = (Rate::mbps(10.0), Rate::mbps(100.0));
        let cbs = cir.bytes_in(self.sync_interval * self.receipt_timeout);
        Plan {
            shaper: ShaperParameters { cir, pir, cbs, initial_credit: cbs, floor: -cbs },
            thresholds: Thresholds { low: cbs / 4.0, high: cbs * 0.75 },
            burst: 512.0,
            frames: FrameSizes::default(),
            paths: vec!["port".into()],
            two_way: true,
            members: None,
            path_delay: Time::us(1),
            faults: vec![FaultKind::Delay],
            added_delay: self.largest_asymmetry,
            double_faults: false,
            bytes_per_fault: 0.0,
        }
        .checked()
    }
}

#[test]
fn a_third_function_needs_only_a_mapping() {
    let sync =
        TimeSync { sync_interval: Time::ms(1), receipt_timeout: 3, largest_asymmetry: Time::us(8) };
    let (mut rig, mut asymmetry) = (Rig::new(sync.plan().unwrap(), 1), Time::ZERO);
    rig.run(200, |closed| {
        asymmetry = asymmetry.max(closed.links[0].fault().delay - closed.links[1].fault().delay);
    });
    assert!(rig.closed.faults_started() > 5 && Time::ZERO < asymmetry && asymmetry <= Time::us(8));
    assert!(rig.closed.timeline().to_svg("<sync>").unwrap().contains("&lt;sync&gt;"));
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    #[test]
    fn the_rate_difference_keeps_skew_within_its_bound_and_drops_nothing(seed: u64, preset in 0..3usize) {
        // A jump leaves the timing of frames alone.
        let plan = Plan { faults: vec![FaultKind::SequenceJump], ..frer(Preset::ALL[preset]) };
        let bound = plan.members.as_ref().unwrap().max_skew;
        let mut rig = Rig::new(plan, seed);
        rig.run(30, |_| ());
        rig.closed.load.overload(Time::NEVER);
        rig.run(30, |_| ());
        prop_assert!((bound / 10..=bound).contains(&rig.closed.largest_skew()));
        prop_assert!(rig.closed.links.iter().all(|link| link.dropped() == 0));
    }

    #[test]
    fn a_member_whose_refill_was_stopped_recovers_and_one_is_always_healthy(seed: u64, preset in 0..3usize) {
        let plan = Plan { faults: vec![FaultKind::StoppedRefill], ..frer(Preset::ALL[preset]) };
        let mut rig = Rig::new(plan, seed);
        rig.run(20, |closed| assert!(closed.links.iter().any(|link| !link.fault().is_active())));
        rig.closed.load.relax(Time::NEVER);
        rig.run(8, |_| ());
        let dropped = |rig: &Rig| rig.closed.links.iter().map(Link::dropped).sum::<u64>();
        let before = dropped(&rig);
        rig.run(10, |_| ());
        prop_assert!(before > 0 && dropped(&rig) == before);
    }

    #[test]
    fn every_run_has_a_fault_and_comes_to_rest(seed: u64, preset in 0..3usize, members: bool) {
        let mut rig = Rig::new([aps, frer][usize::from(members)](Preset::ALL[preset]), seed);
        rig.run(4, |_| ());
        rig.closed.wind_down();
        rig.run(120, |_| ());
        prop_assert!(rig.closed.faults_started() > 0 && rig.closed.is_idle());
    }
}
