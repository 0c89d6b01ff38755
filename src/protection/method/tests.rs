//! The loop on its own, with no design: frames go straight from the shaper onto the links.

use proptest::prelude::*;

use super::load::Load;
use super::*;
use crate::base::{Choices, Time};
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

/// Each preset's plan, and the same with one threshold. Their faults leave the traffic alone.
fn with_and_without_hysteresis() -> impl Iterator<Item = (String, [Plan; 2])> {
    let functions =
        [("aps", aps as fn(_) -> _, FaultKind::LinkDown), ("frer", frer, FaultKind::SequenceJump)];
    functions.into_iter().flat_map(|(function, plan, fault)| {
        Preset::ALL.map(|preset| {
            let plan = Plan { faults: vec![fault], bytes_per_fault: 0.0, ..plan(preset) };
            let thresholds = Thresholds { high: plan.thresholds.low, ..plan.thresholds };
            (format!("{function} {preset:?}"), [plan.clone(), Plan { thresholds, ..plan }])
        })
    })
}

/// How many times fewer faults the first rig has started than the second, on the same traffic.
fn gain(name: &str, rigs: &[Rig; 2]) -> f64 {
    assert_eq!((rigs[0].sent, rigs[0].closed.credit()), (rigs[1].sent, rigs[1].closed.credit()));
    let [with, without] = rigs.each_ref().map(|rig| rig.closed.faults_started());
    let gain = without as f64 / with as f64;
    println!("{name}: {without} faults with one threshold, {with} with hysteresis: {gain:.1}");
    gain
}

/// Prints figures of docs/protection.md when run with `--nocapture`.
#[test]
fn hysteresis_toggles_ten_times_less_and_misses_no_sustained_congestion() {
    for (name, plans) in with_and_without_hysteresis() {
        let rigs = plans.map(|plan| {
            let mut rig = Rig::new(plan, 1);
            for _ in 0..20 {
                rig.closed.load.stay_near_threshold(Time::NEVER);
                rig.run(40, |_| ());
                rig.closed.load.relax(Time::NEVER);
                rig.run(5, |_| ());
                assert_eq!(rig.faulty(), 0, "{name}: a fault outlasts the congestion");
                rig.closed.load.overload(Time::NEVER);
                rig.run(3, |_| ());
                assert_ne!(rig.faulty(), 0, "{name}: a congestion has no fault");
                rig.closed.load.relax(Time::NEVER);
                rig.run(10, |_| ());
            }
            rig
        });
        assert!(gain(&format!("{name}, near the threshold"), &rigs) >= 10.0);
    }
}

/// The same comparison on the load that runs really get, of which only a part is near the threshold.
#[test]
fn hysteresis_also_pays_on_the_default_load() {
    for (name, plans) in with_and_without_hysteresis() {
        // Light phases end at the high threshold, so both loads need the same one.
        let load = Load::new(&plans[0], &Choices::new(1), &Default::default());
        let mut rigs = plans.map(|plan| Rig::new(plan, 1));
        rigs[1].closed.load = load;
        rigs.iter_mut().for_each(|rig| rig.run(1000, |_| ()));
        assert!(gain(&format!("{name}, default load"), &rigs) >= 2.0);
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

#[test]
fn a_title_stays_text_in_the_plot() {
    let mut rig = Rig::new(aps(Preset::Gold), 1);
    rig.run(1, |_| ());
    assert!(rig.closed.timeline().to_svg("<a & b>").unwrap().contains("&lt;a &amp; b&gt;"));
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
        rig.step();
        rig.closed.wind_down();
        rig.run(120, |_| ());
        prop_assert!(rig.closed.faults_started() > 0 && rig.closed.is_idle());
    }
}
