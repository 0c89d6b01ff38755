//! Matches the records of outputs with those predicted, when several inputs could explain one.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::record::Record;
use crate::base::Error;
use crate::vip::{Comparer, Field, Layout, Run, Scoreboard};

/// The most explanations of an output that are kept open at once.
const MAX_READINGS: usize = 1 << 14;

/// An output's counts of cycles when a prediction was made for it.
#[derive(Clone, Copy, Default)]
pub(super) struct Stamp {
    pub cycles: u64,
    pub stalls: u64,
}

/// Describes records and lanes. A lane holds the predictions of one key, output and input.
pub(super) struct Records {
    pub layout: Layout,
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    /// The text of the key, if that is worth showing.
    pub key: Option<String>,
}

impl Records {
    /// Keys from here up would not leave room for the output and the input.
    pub const KEYS: u64 = 1 << 40;

    /// The lane of the first input. Those of the others follow it.
    #[inline]
    pub fn group(&self, key: u64, output: usize) -> u64 {
        (key * self.outputs.len() as u64 + output as u64) * self.inputs.len() as u64
    }

    /// The output of a lane or a group.
    #[inline]
    fn output_of(&self, lane: u64) -> usize {
        lane as usize / self.inputs.len() % self.outputs.len()
    }
}

impl Comparer for Records {
    type Expected = (Record, Stamp);
    type Actual = [u64];

    #[inline]
    fn matches(&self, expected: &Self::Expected, actual: &[u64]) -> bool {
        expected.0.iter().zip(actual).all(|(expected, actual)| expected == actual)
    }

    fn describe_expected(&self, expected: &Self::Expected) -> String {
        self.layout.describe(&expected.0)
    }

    fn describe_actual(&self, actual: &[u64]) -> String {
        self.layout.describe(actual)
    }

    fn differences(&self, expected: &Self::Expected, actual: &[u64]) -> String {
        self.layout.differences(&expected.0, actual)
    }

    fn describe_key(&self, lane: u64) -> String {
        let (inputs, outputs) = (self.inputs.len() as u64, self.outputs.len() as u64);
        let input = &self.inputs[(lane % inputs) as usize];
        let output = &self.outputs[self.output_of(lane)];
        let key = self.key.as_ref().map(|key| format!(", {key} = {:#x}", lane / inputs / outputs));
        format!("{input} to {output}{}", key.unwrap_or_default())
    }
}

/// One explanation of what an output has shown: how many predictions of each input it used up, and
/// the input whose frame it is in the middle of. Inputs go by their positions in its feeders.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Reading {
    taken: SmallVec<[u32; 8]>,
    within: Option<usize>,
}

pub(super) struct Matcher {
    pub board: Scoreboard<Records>,
    /// The field that ends a frame, if frames must not alternate.
    last: Option<Field>,
    /// Equal items from two inputs cannot be told apart when they come out, and guessing would
    /// fail a correct design later. So each group keeps every reading that still fits.
    groups: FxHashMap<u64, Vec<Reading>>,
    next: Vec<Reading>,
    /// For each output, the inputs that have had predictions for it. Only they can explain it.
    feeders: Vec<Vec<u64>>,
    /// The observations that are not yet charged to an input.
    undecided: usize,
}

impl Matcher {
    pub fn new(board: Scoreboard<Records>, last: Option<Field>) -> Self {
        let feeders = vec![Vec::new(); board.comparer.outputs.len()];
        Self { board, last, groups: FxHashMap::default(), next: Vec::new(), feeders, undecided: 0 }
    }

    /// Predicts a record with this key, for an output and from an input.
    #[inline(always)]
    pub fn expect(&mut self, key: u64, [input, output]: [u64; 2], expected: (Record, Stamp)) {
        let feeders = &mut self.feeders[output as usize];
        if !feeders.contains(&input) {
            feeders.push(input);
        }
        self.board.expect(self.board.comparer.group(key, output as usize) + input, expected);
    }

    #[inline]
    pub fn outstanding(&self) -> usize {
        self.board.outstanding() - self.undecided
    }

    /// Checks a record. Gives the stamp of its prediction if there is no doubt which that was.
    #[inline]
    pub fn observe(&mut self, run: &Run, group: u64, actual: &[u64]) -> Option<Stamp> {
        if self.board.comparer.inputs.len() == 1 {
            return self.board.observe(group, actual).map(|(_, (_, stamp))| stamp);
        }
        self.observe_among_inputs(run, group, actual)
    }

    fn observe_among_inputs(&mut self, run: &Run, group: u64, actual: &[u64]) -> Option<Stamp> {
        let feeders = &self.feeders[self.board.comparer.output_of(group)];
        let (board, inputs) = (&mut self.board, feeders.len());
        let readings = self.groups.entry(group).or_insert_with(|| vec![Reading::default()]);
        readings.iter_mut().for_each(|reading| reading.taken.resize(inputs, 0));
        let goes_on = self.last.is_some_and(|last| last.get(actual) == 0);
        let mut stamp = None;
        self.next.clear();
        for reading in readings.iter() {
            for input in reading.within.map_or(0..inputs, |input| input..input + 1) {
                let expected = board.peek(group + feeders[input], reading.taken[input] as usize);
                if let Some(expected) = expected.filter(|e| board.comparer.matches(e, actual)) {
                    let mut next = Reading { within: goes_on.then_some(input), ..reading.clone() };
                    next.taken[input] += 1;
                    self.next.push(next);
                    stamp = Some(expected.1);
                }
            }
        }
        if self.next.is_empty() {
            let within = readings[0].within.map(|input| feeders[input]..feeders[input] + 1);
            let inputs = within.unwrap_or(0..board.comparer.inputs.len() as u64);
            self.decide(group);
            self.board.observe_any(inputs.map(|input| group + input), actual);
            return None;
        }
        run.count_checks(1);
        let certain = self.next.len() == 1;
        self.next.sort_unstable();
        self.next.dedup();
        if self.next.len() > MAX_READINGS {
            run.abort(
                Error::input("the scoreboard cannot tell which input its items came from").help(
                    "check a field that names the input, like `expect.id = \"source\"`, or give \
                       each input its own range of values in `fields`",
                ),
            );
        }
        std::mem::swap(readings, &mut self.next);
        self.undecided += 1;
        for (input, feeder) in feeders.iter().enumerate() {
            let agreed = readings.iter().map(|reading| reading.taken[input]).min().unwrap_or(0);
            readings.iter_mut().for_each(|reading| reading.taken[input] -= agreed);
            (0..agreed).for_each(|_| board.accept(group + feeder));
            self.undecided -= agreed as usize;
        }
        if readings.len() == 1 && !goes_on && self.groups.len() > 1024 {
            self.groups.remove(&group);
        }
        stamp.filter(|_| certain)
    }

    /// Whether `record` could come next in a group.
    pub fn could_be_next(&self, group: u64, record: &[u64]) -> bool {
        let feeders = &self.feeders[self.board.comparer.output_of(group)];
        let fits = |input: u64, position: u32| {
            let expected = self.board.peek(group + input, position as usize);
            expected.is_some_and(|expected| self.board.comparer.matches(expected, record))
        };
        match self.groups.get(&group) {
            Some(readings) => {
                readings.iter().any(|r| r.within.is_some_and(|i| fits(feeders[i], r.taken[i])))
            }
            None => fits(0, 0),
        }
    }

    /// Settles a group on its first reading.
    fn decide(&mut self, group: u64) {
        let readings = self.groups.remove(&group).unwrap_or_default();
        let feeders = &self.feeders[self.board.comparer.output_of(group)];
        for (input, &taken) in feeders.iter().zip(readings.iter().take(1).flat_map(|r| &r.taken)) {
            (0..taken).for_each(|_| self.board.accept(group + input));
            self.undecided -= taken as usize;
        }
    }

    pub fn finish(&mut self) {
        let groups: Vec<u64> = self.groups.keys().copied().collect();
        groups.into_iter().for_each(|group| self.decide(group));
        self.board.finish();
    }

    pub fn clear(&mut self) {
        self.board.clear();
        self.groups.clear();
        self.undecided = 0;
    }
}
