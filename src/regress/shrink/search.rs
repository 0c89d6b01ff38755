//! Looks for the smallest edit of a run's choices that still fails in the same way.
//!
//! Every candidate is a whole run, so what is found is always legal stimulus. The search depends
//! on nothing but the results of those runs, unless it meets its deadline.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::base::{Draw, Kept};
use crate::bench::{RunRecord, RunSpec};

/// The stream of resets in mid-traffic, and the draw that makes the wait for one long.
const RESETS: &str = "reset";
const LONG_WAIT: u64 = 0b10;

/// How many other patterns of gaps and stalls a removal gets, once none works with this one.
const PATTERNS: u64 = 24;
/// How many other transactions are tried in place of each, for one that is shorter.
const SWAPS: u64 = 48;
/// With more transactions than this, they are not worked on one by one.
const FEW: usize = 48;
/// The cycles that guessing may take in all, and those that it counts for starting a run.
const GUESSING_CYCLES: u64 = 4_000_000;
const START_CYCLES: u64 = 1000;
/// A fault may need thousands of transactions. Removing them in ever finer stretches stops after
/// this many cycles with no success.
const FUTILE_CYCLES: u64 = 2_000_000;

/// What became of a candidate.
pub(super) enum Trial {
    Failed(Box<RunRecord>),
    /// It passed, failed in another way, crashed or hung, after this many cycles.
    Other(u64),
    OutOfTime,
}

pub(super) struct Search<'a> {
    run: &'a mut dyn FnMut(&RunSpec) -> Trial,
    pub best: RunRecord,
    pub runs: u64,
    pub out_of_time: bool,
    tried: BTreeSet<[u8; 32]>,
    cycles: u64,
    guessing_left: u64,
    luck: Draw,
}

/// How many transactions a run was handed.
pub(super) fn size(record: &RunRecord) -> u64 {
    record.transactions.values().sum()
}

/// A transaction of a spec: its stream, and its place among those that the stream keeps.
type Place = (String, usize);

impl<'a> Search<'a> {
    /// What to count for a candidate that crashed or hung.
    pub const COSTLY_CYCLES: u64 = GUESSING_CYCLES / 4;

    pub fn new(failed: RunRecord, run: &'a mut dyn FnMut(&RunSpec) -> Trial) -> Self {
        let (runs, out_of_time, tried, cycles) = Default::default();
        let (guessing_left, luck) = (GUESSING_CYCLES, Draw::new(0));
        Self { run, best: failed, runs, out_of_time, tried, cycles, guessing_left, luck }
    }

    pub fn minimise(&mut self) {
        let whole = self.best.clone();
        self.keep_only_the_end();
        if !self.zero_state() {
            self.start_again_from_zero_state(&whole);
        }
        self.reduce();
        if size(&self.best) > size(&whole) {
            self.best = whole;
        }
    }

    fn reduce(&mut self) {
        loop {
            let before = (size(&self.best), self.best.outcome.cycles);
            self.drop_streams();
            self.calm();
            self.hasten_resets();
            self.shorten();
            self.remove(0);
            self.zero_state();
            self.simplify();
            self.remove(PATTERNS);
            self.swap();
            if (size(&self.best), self.best.outcome.cycles) >= before {
                self.calm();
                self.zero_state();
                return;
            }
        }
    }

    /// The best run so far, with each transaction that it used listed, or the last `most` of each
    /// stream.
    fn listing(&self, most: u64) -> RunSpec {
        let mut spec = self.best.spec.clone();
        for (name, &taken) in &self.best.transactions {
            let first = taken.saturating_sub(most);
            let kept = match self.best.spec.edits.streams.get(name) {
                Some(kept) => kept[first as usize..taken as usize].to_vec(),
                None => (first..taken).map(|index| Kept { index, zeroed: 0 }).collect(),
            };
            spec.edits.streams.insert(name.clone(), kept);
        }
        spec
    }

    fn listed(&self) -> RunSpec {
        self.listing(u64::MAX)
    }

    /// Runs a candidate, and keeps it if it fails within `most_cycles` and is no larger.
    fn attempt_within(&mut self, spec: &RunSpec, most_cycles: u64) -> bool {
        let identity = blake3::hash(&serde_json::to_vec(spec).unwrap_or_default());
        if self.out_of_time || *spec == self.best.spec || !self.tried.insert(identity.into()) {
            return false;
        }
        self.runs += 1;
        match (self.run)(spec) {
            Trial::Failed(record) => {
                self.cycles += START_CYCLES + record.outcome.cycles;
                if record.outcome.cycles <= most_cycles && size(&record) <= size(&self.best) {
                    self.best = *record;
                    return true;
                }
            }
            Trial::Other(cycles) => self.cycles += START_CYCLES + cycles,
            Trial::OutOfTime => self.out_of_time = true,
        }
        false
    }

    fn attempt(&mut self, spec: &RunSpec) -> bool {
        self.attempt_within(spec, u64::MAX)
    }

    /// As `attempt_within`, for one of many long shots, which share an allowance.
    fn guess(&mut self, spec: &RunSpec, most_cycles: u64) -> bool {
        let before = self.cycles;
        let kept = self.guessing_left > 0 && self.attempt_within(spec, most_cycles);
        self.guessing_left = self.guessing_left.saturating_sub(self.cycles - before);
        kept
    }

    /// Tries a candidate as it is, and then with the gaps, stalls and resets at other times.
    fn attempt_retimed(&mut self, spec: &RunSpec, patterns: u64) -> bool {
        let mut kept = self.attempt(spec);
        let has_resets = spec.edits.streams.get(RESETS).is_some_and(|resets| !resets.is_empty());
        let patterns = if has_resets || !self.best.paces.is_empty() { patterns } else { 0 };
        for _ in 0..patterns {
            if kept || self.guessing_left == 0 {
                break;
            }
            let mut spec = spec.clone();
            spec.edits.pattern = self.luck.range(1, 1 << 20);
            spec.edits.calm = self.best.paces.clone();
            spec.edits.calm.retain(|_| self.luck.chance(1, 3));
            for reset in spec.edits.streams.get_mut(RESETS).into_iter().flatten() {
                *reset = Kept { index: self.luck.below(1 << 20), zeroed: LONG_WAIT };
            }
            kept = self.guess(&spec, u64::MAX);
        }
        kept
    }

    /// A cause is usually close to its effect, and short candidates are cheap. A failure in the
    /// drain needs the traffic to end at once, so short traffic is tried too.
    fn keep_only_the_end(&mut self) {
        let longest = self.best.transactions.values().copied().max().unwrap_or(0);
        for most in std::iter::successors(Some(4u64), |most| most.checked_mul(4)) {
            let spec = self.listing(most);
            let mut calm = spec.clone();
            calm.edits.calm = self.best.paces.clone();
            let (brief, patterns) = (RunSpec { cycles: Some(most), ..spec.clone() }, PATTERNS / 4);
            if self.attempt(&calm)
                || self.attempt_retimed(&spec, patterns)
                || self.attempt_retimed(&brief, patterns)
                || most >= longest
            {
                break;
            }
        }
    }

    /// A run that starts from zero is one that any two-state simulator can repeat.
    fn zero_state(&mut self) -> bool {
        let mut spec = self.listed();
        spec.edits.zero_state = true;
        self.best.spec.edits.zero_state || self.attempt(&spec)
    }

    /// Random contents show a wrong address sooner than zeros do, but the same fault may still
    /// show later, on values that were written.
    fn start_again_from_zero_state(&mut self, whole: &RunRecord) {
        let cycles = whole.outcome.cycles.saturating_mul(8).saturating_add(10 * START_CYCLES);
        let mut spec = RunSpec { cycles: Some(cycles.min(GUESSING_CYCLES)), ..whole.spec.clone() };
        spec.edits.zero_state = true;
        self.runs += 1;
        if let Trial::Failed(record) = (self.run)(&spec) {
            self.best = *record;
            self.keep_only_the_end();
        }
    }

    fn drop_streams(&mut self) {
        for name in self.best.transactions.clone().into_keys() {
            let mut spec = self.listed();
            spec.edits.streams.insert(name, Vec::new());
            self.attempt(&spec);
        }
    }

    /// Switches off the gaps and stalls that do not matter.
    fn calm(&mut self) {
        let all = self.best.paces.clone();
        for names in [all.clone()].into_iter().chain(all.into_iter().map(|name| [name].into())) {
            let mut spec = self.listed();
            spec.edits.calm.extend(names);
            if self.best.paces.is_subset(&spec.edits.calm) {
                spec.edits.pattern = 0;
            }
            self.attempt(&spec);
        }
    }

    /// A reset that comes late keeps all the traffic before it, so this tries one that comes early.
    fn hasten_resets(&mut self) {
        if self.best.transactions.get(RESETS).is_none_or(|&taken| taken == 0) {
            return;
        }
        for _ in 0..PATTERNS {
            let mut spec = self.listed();
            let reset = Kept { index: self.luck.below(1 << 20), zeroed: LONG_WAIT };
            spec.edits.streams.insert(RESETS.into(), vec![reset]);
            self.guess(&spec, self.best.outcome.cycles.saturating_sub(1));
        }
    }

    /// Ends the random traffic soon after the failure, so that candidates which pass end too.
    fn shorten(&mut self) {
        let (mut spec, cycles) = (self.listed(), self.best.outcome.cycles);
        let enough = cycles.saturating_mul(2).saturating_add(10 * START_CYCLES);
        spec.cycles = Some(spec.cycles.map_or(enough, |own| own.min(enough)));
        self.attempt_within(&spec, cycles);
        // Traffic that is already cut short is how the failure came about: cut it further.
        let own = self.best.spec.cycles.filter(|&own| own < cycles).unwrap_or(0);
        for brief in (0..own.checked_ilog2().map_or(0, |bits| bits + 1)).map(|bit| 1 << bit) {
            if self.attempt_retimed(&RunSpec { cycles: Some(brief), ..self.listed() }, PATTERNS) {
                break;
            }
        }
    }

    /// Removes ever shorter stretches of transactions: of all streams at once, then of each.
    fn remove(&mut self, patterns: u64) {
        let streams = self.best.transactions.iter().filter(|(_, taken)| **taken > 0);
        let streams: Vec<_> = streams.map(|(name, _)| Some(name.clone())).collect();
        let together = (streams.len() > 1).then_some(None);
        for only in together.into_iter().chain(streams) {
            let mut places = self.places(only.as_deref());
            let mut length = places.len().div_ceil(2);
            let mut last_success = self.cycles;
            while length > 0 {
                let mut start = 0;
                while start < places.len() {
                    let is_futile = self.cycles - last_success > FUTILE_CYCLES;
                    if self.out_of_time || (is_futile && places.len() / length > FEW) {
                        break;
                    }
                    let stretch = &places[start..places.len().min(start + length)];
                    let patterns = if places.len() / length <= FEW { patterns } else { 0 };
                    if self.attempt_retimed(&without(self.listed(), stretch), patterns) {
                        (places, last_success) = (self.places(only.as_deref()), self.cycles);
                    } else {
                        start += length;
                    }
                }
                length = (length / 2).min(places.len());
            }
        }
    }

    /// The transactions of one stream or of all, roughly in the order of time.
    fn places(&self, only: Option<&str>) -> Vec<Place> {
        let streams = self.best.transactions.iter();
        let streams = streams.filter(|(name, _)| only.is_none_or(|only| only == *name));
        let mut places: Vec<(f64, Place)> = streams
            .flat_map(|(name, &taken)| {
                (0..taken).map(move |at| (at as f64 / taken as f64, (name.clone(), at as usize)))
            })
            .collect();
        places.sort_by(|a, b| a.0.total_cmp(&b.0));
        places.into_iter().map(|(_, place)| place).collect()
    }

    /// Forces draws to zero: in a whole stream at once, which keeps equal addresses equal, and
    /// then in each transaction.
    fn simplify(&mut self) {
        for name in self.best.transactions.clone().into_keys() {
            self.zero(&name, 0..usize::MAX, 0..64);
        }
        let places = self.places(None);
        for (name, at) in places.iter().filter(|_| places.len() <= FEW) {
            self.zero(name, *at..at + 1, 0..64);
        }
    }

    /// Forces as many of these draws to zero as it can, in these transactions of a stream.
    fn zero(&mut self, stream: &str, among: Range<usize>, draws: Range<u32>) {
        let (mut spec, mut changed) = (self.listed(), false);
        let mask = (u64::MAX >> (64 - draws.len())) << draws.start;
        let kept = spec.edits.streams.get_mut(stream).into_iter().flatten();
        for kept in kept.take(among.end).skip(among.start) {
            changed |= kept.zeroed & mask != mask;
            kept.zeroed |= mask;
        }
        let most_cycles = self.best.outcome.cycles.saturating_mul(2);
        if changed && !self.attempt_within(&spec, most_cycles) && draws.len() > 1 {
            let middle = draws.start.midpoint(draws.end);
            self.zero(stream, among.clone(), middle..draws.end);
            self.zero(stream, among, draws.start..middle);
        }
    }

    /// A length or a delay that cannot be zero may still be less. Another transaction has other
    /// values for the draws that are left, and another pattern has other stalls.
    fn swap(&mut self) {
        let places = self.places(None);
        for (name, at) in places.iter().filter(|_| places.len() <= FEW / 4) {
            for _ in 0..SWAPS {
                let mut spec = self.listed();
                match spec.edits.streams.get_mut(name).and_then(|kept| kept.get_mut(*at)) {
                    Some(kept) if kept.zeroed != u64::MAX => kept.index = self.luck.below(1 << 20),
                    _ => break,
                }
                self.guess(&spec, self.best.outcome.cycles.saturating_sub(1));
            }
        }
        let is_calm = self.best.paces.is_subset(&self.best.spec.edits.calm);
        for _ in 0..if is_calm { 0 } else { SWAPS } {
            let mut spec = self.listed();
            spec.edits.pattern = self.luck.range(1, 1 << 20);
            self.guess(&spec, self.best.outcome.cycles.saturating_sub(1));
        }
    }
}

fn without(mut spec: RunSpec, places: &[Place]) -> RunSpec {
    for (name, kept) in &mut spec.edits.streams {
        // A stretch of time holds one stretch of each stream.
        let mut own = places.iter().filter(|place| place.0 == *name).map(|place| place.1);
        if let Some(first) = own.next() {
            kept.drain(first..=own.next_back().unwrap_or(first));
        }
    }
    spec
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Choices;

    /// Shrinks a run of 5000 values from 0 to 999. `fails` is given the values so far, and whether
    /// the run stalls.
    fn shrunk(seed: u64, fails: impl Fn(&[u64], bool) -> bool) -> (Vec<u64>, RunRecord) {
        let simulate = |spec: &RunSpec| {
            let choices = Choices::edited(spec.seed, spec.edits.clone(), Default::default());
            let (stream, mut stalls) = (choices.stream("in"), choices.pace("out"));
            let (mut values, mut failed) = (Vec::new(), false);
            while let Some(mut draw) = stream.draw().filter(|_| values.len() < 5000) {
                values.push(draw.below(1000));
                failed = fails(&values, stalls.as_mut().is_some_and(|draw| draw.chance(1, 4)));
                if failed {
                    break;
                }
            }
            let (transactions, paces) = (choices.taken(), choices.paces());
            let mut record =
                RunRecord { spec: spec.clone(), transactions, paces, ..RunRecord::default() };
            record.outcome.cycles = values.len() as u64 + values.iter().sum::<u64>();
            (failed, values, record)
        };
        let (failed, _, first) = simulate(&RunSpec::new("test", seed));
        assert!(failed, "seed {seed}");
        let mut run = |spec: &RunSpec| {
            let (failed, values, record) = simulate(spec);
            if failed { Trial::Failed(record.into()) } else { Trial::Other(values.len() as u64) }
        };
        let mut search = Search::new(first, &mut run);
        search.minimise();
        let (failed, values, record) = simulate(&search.best.spec);
        assert!(failed);
        (values, record)
    }

    #[test]
    fn a_cause_far_from_its_effect_is_found_and_the_stalls_are_switched_off() {
        for seed in 0..5 {
            let (values, record) = shrunk(seed, |values, _| {
                matches!(values, [.., 3 | 4]) && values.iter().any(|value| [7, 8].contains(value))
            });
            assert!(matches!(values[..], [7 | 8, 3 | 4]), "{values:?}");
            assert!(record.spec.edits.calm.contains("out"));
        }
    }

    #[test]
    fn a_fault_that_needs_a_stall_keeps_one_transaction_and_the_stall() {
        for seed in 0..10 {
            let (values, record) =
                shrunk(seed, |values, stalls| stalls && matches!(values, [.., (990..)]));
            assert_eq!(values.len(), 1, "seed {seed}");
            assert!(record.spec.edits.calm.is_empty());
        }
    }

    #[test]
    fn values_that_do_not_matter_become_zero_and_others_become_small() {
        let (values, _) = shrunk(1, |values, _| matches!(values, [_, _, .., (100..)]));
        assert!(matches!(values[..], [0, 0, 100..200]), "{values:?}");
    }
}
