//! Chooses the test and the weights of each next run, from the holes that are left.

mod hints;
mod mix;
mod search;

use std::collections::{BTreeSet, HashMap};

use self::hints::Hints;
use self::mix::Mix;
use self::search::Trials;
use super::bins::{Bins, Layouts};
use super::entry::Entry;
use super::plan::Plan;
use super::protocol::Job;
use crate::base::{Choices, Draw, KnobInfo, Weights};
use crate::coverage::Share;

/// For how many runs names alone are trusted to reach a hole.
const PATIENCE: u64 = 3;

/// What is known of one test of the plan.
#[derive(Default)]
struct TestState {
    knobs: Vec<KnobInfo>,
    /// The hits of each bin that it has, over all its runs.
    hits: HashMap<usize, u64>,
    cycles: u64,
    trials: Trials,
    /// Its runs since one last closed a hole.
    dry: u64,
}

pub(super) struct Steering<'a> {
    plan: &'a Plan,
    bins: Bins,
    tests: Vec<TestState>,
    /// How many runs have been aimed at each hole since its point last gained a bin.
    tries: HashMap<usize, u64>,
    hints: Hints,
    draw: Draw,
}

impl<'a> Steering<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let tests = plan.tests.iter().map(|_| TestState::default());
        let (bins, tries, hints) = Default::default();
        let draw = Choices::new(plan.options.base).setup("steering");
        Self { plan, bins, tests: tests.collect(), tries, hints, draw }
    }

    pub fn share(&self) -> Share {
        self.bins.share()
    }

    pub fn learn(&mut self, entry: &Entry, layouts: &Layouts) {
        self.bins.add(entry, layouts);
        self.hints.update(&self.bins);
        let first_hits = self.bins.hit_by(entry).filter(|&(bin, hits)| self.bins.hits[bin] == hits);
        let points: BTreeSet<usize> =
            first_hits.map(|(bin, _)| self.hints.siblings(bin)[0]).collect();
        for bin in points.iter().flat_map(|&first| self.hints.siblings(first)) {
            self.tries.remove(bin);
        }
        let is_it = |(subject, name): &(usize, String)| {
            self.plan.subjects[*subject].label == entry.bench && *name == entry.spec.test
        };
        let Some(test) = self.plan.tests.iter().position(is_it) else { return };
        let state = &mut self.tests[test];
        // Hints refer to knobs by their positions, so a test keeps the first that it is seen with.
        if let Some(layout) = entry.layout.and_then(|id| layouts.get(&id))
            && state.hits.is_empty()
        {
            state.knobs.clone_from(&layout.knobs);
        }
        state.cycles += entry.outcome.cycles;
        if !points.is_empty() {
            state.dry = 0;
        }
        for &bin in self.bins.within(entry) {
            state.hits.entry(bin).or_default();
        }
        for (bin, hits) in self.bins.hit_by(entry) {
            *state.hits.entry(bin).or_default() += hits;
        }
        state.trials.add(&entry.spec.weights, self.bins.hit_by(entry));
    }

    /// Changes the test and the weights of a run.
    pub fn aim(&mut self, job: &mut Job) {
        let mut holes: Vec<usize> =
            (0..self.bins.hits.len()).filter(|&bin| self.bins.is_hole(bin)).collect();
        self.draw.shuffle(&mut holes);
        holes.sort_by_key(|hole| self.tries.get(hole).copied().unwrap_or(0));
        let Some(&lead) = holes.first() else { return };
        let near = self.hints.neighbours(lead, &self.bins);
        let test = self.choose_test(lead, &near);
        self.tests[test].dry += 1;
        (job.subject, job.spec.test) = self.plan.tests[test].clone();
        job.spec.weights = self.weights(test, &holes, &near);
    }

    /// Weights that aim at the first of `holes`, and at as many of the others as names allow.
    fn weights(&mut self, test: usize, holes: &[usize], near: &[usize]) -> Weights {
        let (TestState { knobs, hits, trials, .. }, lead) = (&self.tests[test], holes[0]);
        let tries = self.tries.get(&lead).copied().unwrap_or(0);
        let searches = self.hints.options(lead, &self.bins, test, knobs).is_empty()
            || (tries >= PATIENCE && self.draw.chance(2, 3));
        let mut mix = match searches {
            true => trials.search(knobs, near, &mut self.draw),
            false => Mix::new(knobs, None),
        };
        let mut wanted = Vec::new();
        for &hole in holes.iter().filter(|hole| hits.contains_key(hole)) {
            let options = self.hints.options(hole, &self.bins, test, knobs);
            // One hole's options may shut another out, so a stubborn one gets fewer companions.
            if hole == lead || (!options.is_empty() && self.draw.below(tries / PATIENCE + 1) == 0) {
                *self.tries.entry(hole).or_default() += 1;
                wanted.extend(options);
            }
        }
        mix.favour(&wanted);
        mix.weights()
    }

    /// The test that has come closest to the hole, unless it has long brought nothing new.
    fn choose_test(&mut self, hole: usize, near: &[usize]) -> usize {
        let rate = |state: &TestState, bin| {
            state.hits.get(bin).map_or(0.0, |&hits| hits as f64 / state.cycles.max(1) as f64)
        };
        let share = |state: &TestState, bin| {
            rate(state, bin)
                / self.tests.iter().map(|other| rate(other, bin)).sum::<f64>().max(1e-30)
        };
        let promise = |state: &TestState| {
            let nearness = near.iter().map(|bin| share(state, bin)).sum::<f64>();
            (0.02 + nearness / near.len().max(1) as f64) / (1.0 + state.dry as f64 / 2.0)
        };
        let able =
            self.tests.iter().enumerate().filter(|(_, state)| state.hits.contains_key(&hole));
        let best = able.max_by(|a, b| promise(a.1).total_cmp(&promise(b.1)));
        best.map_or_else(|| self.draw.below(self.tests.len() as u64) as usize, |(test, _)| test)
    }
}
