//! Chooses the test and the weights of each next run, from the holes that are left.

mod hints;
mod mix;

use std::collections::HashMap;

use self::hints::Hints;
use self::mix::Mix;
use super::bins::{Bins, Layouts};
use super::entry::Entry;
use super::plan::Plan;
use super::protocol::Job;
use crate::base::{Choices, Draw, KnobInfo, Weights};
use crate::coverage::Share;

/// What is known of one test of the plan.
#[derive(Default)]
struct TestState {
    knobs: Vec<KnobInfo>,
    /// The hits of each bin that it has, over all its runs.
    hits: HashMap<usize, u64>,
    cycles: u64,
    /// How many seeds it has used.
    seeds: u64,
    /// Its runs since one last closed a hole.
    dry: u64,
}

/// The run that hit a bin most often for its length.
#[derive(Clone)]
struct Best {
    rate: f64,
    test: usize,
    weights: Weights,
}

pub(super) struct Steering<'a> {
    plan: &'a Plan,
    bins: Bins,
    tests: Vec<TestState>,
    best: HashMap<usize, Best>,
    /// How many runs have been aimed at each hole.
    tries: HashMap<usize, u64>,
    hints: Hints,
    draw: Draw,
}

impl<'a> Steering<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let tests = plan.tests.iter().map(|_| TestState { seeds: 1, ..TestState::default() });
        let (bins, best, tries, hints) = Default::default();
        let draw = Choices::new(plan.options.base).setup("steering");
        Self { plan, bins, tests: tests.collect(), best, tries, hints, draw }
    }

    pub fn share(&self) -> Share {
        self.bins.share()
    }

    pub fn learn(&mut self, entry: &Entry, layouts: &Layouts) {
        let before = self.bins.share().covered;
        self.bins.add(entry, layouts);
        let is_it = |(subject, name): &(usize, String)| {
            self.plan.subjects[*subject].label == entry.bench && *name == entry.spec.test
        };
        let Some(test) = self.plan.tests.iter().position(is_it) else { return };
        let state = &mut self.tests[test];
        if let Some(layout) = entry.layout.and_then(|id| layouts.get(&id)) {
            state.knobs.clone_from(&layout.knobs);
        }
        state.cycles += entry.outcome.cycles;
        if self.bins.share().covered > before {
            state.dry = 0;
        }
        for &bin in self.bins.within(entry) {
            state.hits.entry(bin).or_default();
        }
        for (bin, hits) in self.bins.hit_by(entry) {
            *state.hits.entry(bin).or_default() += hits;
            let rate = hits as f64 / entry.outcome.cycles.max(1) as f64;
            if self.best.get(&bin).is_none_or(|best| rate > best.rate) {
                self.best.insert(bin, Best { rate, test, weights: entry.spec.weights.clone() });
            }
        }
    }

    /// Run `number` of the plan, steered.
    pub fn aim(&mut self, number: u64) -> Job {
        self.hints.update(&self.bins);
        let mut holes: Vec<usize> =
            (0..self.bins.hits.len()).filter(|&bin| self.bins.is_hole(bin)).collect();
        self.draw.shuffle(&mut holes);
        holes.sort_by_key(|hole| self.tries.get(hole).copied().unwrap_or(0));
        let (test, weights) = match holes.first() {
            Some(&lead) => self.aim_at(lead, &holes),
            None => (number as usize % self.tests.len(), Weights::new()),
        };
        let state = &mut self.tests[test];
        let mut job = self.plan.seeded(test as u64);
        job.spec.seed = job.spec.seed.wrapping_add(state.seeds);
        job.spec.weights = weights;
        (state.seeds, state.dry) = (state.seeds + 1, state.dry + 1);
        Job { order: self.plan.seeded(number).order, keeps_files: false, ..job }
    }

    fn aim_at(&mut self, lead: usize, holes: &[usize]) -> (usize, Weights) {
        let tries = self.tries.get(&lead).copied().unwrap_or(0);
        let near = self.hints.neighbours(lead, &self.bins);
        let test = self.choose_test(lead, &near);
        let state = &self.tests[test];
        let parent = self.draw.pick(&near).and_then(|bin| self.best.get(bin));
        let parent = parent.filter(|best| best.test == test && tries > 0);
        let mut mix = Mix::new(&state.knobs, parent.map(|best| &best.weights));
        if tries > 0 {
            mix.vary(&mut self.draw);
        }
        let mut wanted = Vec::new();
        for &hole in holes.iter().filter(|hole| state.hits.contains_key(hole)) {
            let options = self.hints.options(hole, &self.bins, &state.knobs);
            if hole == lead || (!options.is_empty() && self.draw.below(tries / 2 + 1) == 0) {
                *self.tries.entry(hole).or_default() += 1;
                wanted.extend(options);
            }
        }
        mix.favour(&wanted);
        (test, mix.weights())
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
