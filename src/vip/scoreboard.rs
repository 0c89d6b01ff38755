//! Matches what a design did against what a reference model expects.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::{Rule, Run};
use crate::base::Time;

/// Compares and describes the transactions of a [`Scoreboard`].
pub trait Comparer {
    /// What the reference model predicts.
    type Expected;
    /// What a monitor saw.
    type Actual: ?Sized;

    /// Whether `actual` is the transaction that was predicted.
    fn matches(&self, expected: &Self::Expected, actual: &Self::Actual) -> bool;

    /// Whether the design may also leave this transaction out.
    fn is_optional(&self, _expected: &Self::Expected) -> bool {
        false
    }

    /// A prediction on one line.
    fn describe_expected(&self, expected: &Self::Expected) -> String;

    /// An observation on one line.
    fn describe_actual(&self, actual: &Self::Actual) -> String;

    /// The fields in which the two differ.
    fn differences(&self, expected: &Self::Expected, actual: &Self::Actual) -> String;

    /// What a key stands for, such as `port 2 from port 0`; empty if there is only one key.
    fn describe_key(&self, key: u64) -> String;

    /// Why an observation that matched nothing should not be where it is, if the comparer can tell
    /// where it came from.
    fn stray(&self, _actual: &Self::Actual) -> Option<String> {
        None
    }

    /// Takes back an optional prediction that the design left out.
    fn skipped(&mut self, _key: u64, _expected: Self::Expected) {}
}

/// Keys below this index a table, and larger ones are hashed.
const DENSE_KEYS: u64 = 1024;

type Lane<T> = VecDeque<(Time, T)>;

/// Holds predictions until they are observed. Transactions with the same key must keep their
/// order, and those with different keys need not: one key makes it an in-order scoreboard.
///
/// Its rules are `NAME.MISMATCH` (corrupt), `NAME.MISSING` (lost or overtaken), `NAME.EXTRA`
/// (unexpected) and `NAME.MISROUTED` (expected, but under another key).
pub struct Scoreboard<C: Comparer> {
    /// The comparer, which may keep state of its own.
    pub comparer: C,
    run: Run,
    dense: Vec<Lane<C::Expected>>,
    sparse: FxHashMap<u64, Lane<C::Expected>>,
    spare_lanes: Vec<Lane<C::Expected>>,
    required: usize,
    matched: u64,
    mismatch: Rule,
    missing: Rule,
    extra: Rule,
    misrouted: Rule,
}

impl<C: Comparer> Scoreboard<C> {
    /// An empty scoreboard. `pins` are those to look at when it fails.
    pub fn new(run: &Run, name: &str, pins: &[String], comparer: C) -> Self {
        let rule = |rule: &str| run.rule(format!("{name}.{rule}"), pins);
        Self {
            comparer,
            run: run.clone(),
            dense: Vec::new(),
            sparse: FxHashMap::default(),
            spare_lanes: Vec::new(),
            required: 0,
            matched: 0,
            mismatch: rule("MISMATCH"),
            missing: rule("MISSING"),
            extra: rule("EXTRA"),
            misrouted: rule("MISROUTED"),
        }
    }

    /// The reference model's side: predicts a transaction.
    #[inline]
    pub fn expect(&mut self, key: u64, expected: C::Expected) {
        self.expect_since(self.run.now(), key, expected);
    }

    #[inline]
    pub(super) fn expect_since(&mut self, time: Time, key: u64, expected: C::Expected) {
        self.required += usize::from(!self.comparer.is_optional(&expected));
        let lane = if key < DENSE_KEYS {
            if self.dense.len() <= key as usize {
                self.dense.resize_with(key as usize + 1, Lane::new);
            }
            &mut self.dense[key as usize]
        } else {
            self.sparse.entry(key).or_insert_with(|| self.spare_lanes.pop().unwrap_or_default())
        };
        lane.push_back((time, expected));
    }

    /// The monitor's side: checks a transaction. Returns the prediction that it matched and when
    /// that was made; otherwise a rule has failed.
    #[inline]
    pub fn observe(&mut self, key: u64, actual: &C::Actual) -> Option<(Time, C::Expected)> {
        self.observe_any(std::iter::once(key), actual).map(|(_, time, expected)| (time, expected))
    }

    /// As [`Scoreboard::observe`], where the transaction could belong to any of `keys`, as the
    /// output of an arbiter does. The first key that it matches is taken, and returned.
    #[inline]
    pub fn observe_any(
        &mut self,
        keys: impl Iterator<Item = u64> + Clone,
        actual: &C::Actual,
    ) -> Option<(u64, Time, C::Expected)> {
        self.run.count_checks(1);
        let found = keys.clone().find_map(|key| Some((key, self.position(key, actual)?)));
        let Some((key, position)) = found else {
            self.report(&keys.collect::<Vec<_>>(), actual);
            return None;
        };
        for _ in 0..position {
            let (_, skipped) = self.pop(key)?;
            self.comparer.skipped(key, skipped);
        }
        self.matched += 1;
        self.pop(key).map(|(time, expected)| (key, time, expected))
    }

    /// When `actual` was predicted, if it is what may come next under `key`.
    pub fn predicted_at(&self, key: u64, actual: &C::Actual) -> Option<Time> {
        Some(self.lane(key)?[self.position(key, actual)?].0)
    }

    /// Changes the prediction that `actual` would match next under `key`, as to make it optional.
    pub fn amend(&mut self, key: u64, actual: &C::Actual, change: impl FnOnce(&mut C::Expected)) {
        let Some(position) = self.position(key, actual) else { return };
        let lane = self.dense.get_mut(key as usize).or(self.sparse.get_mut(&key));
        if let Some((_, expected)) = lane.map(|lane| &mut lane[position]) {
            self.required -= usize::from(!self.comparer.is_optional(expected));
            change(expected);
            self.required += usize::from(!self.comparer.is_optional(expected));
        }
    }

    /// The prediction that is `position` places behind the next one under `key`.
    #[inline]
    pub fn peek(&self, key: u64, position: usize) -> Option<&C::Expected> {
        Some(&self.lane(key)?.get(position)?.1)
    }

    /// Takes the next prediction under `key` as observed, for a caller that has compared it.
    pub fn accept(&mut self, key: u64) {
        self.matched += u64::from(self.pop(key).is_some());
    }

    /// How many predictions must still be observed.
    #[inline]
    pub fn outstanding(&self) -> usize {
        self.required
    }

    /// How many observations have matched.
    pub fn matched(&self) -> u64 {
        self.matched
    }

    /// Forgets every prediction, as a reset does.
    pub fn clear(&mut self) {
        self.dense.iter_mut().for_each(Lane::clear);
        self.sparse.clear();
        self.required = 0;
    }

    /// Fails on the oldest prediction that was never observed, if there is one.
    pub fn finish(&mut self) {
        let required = self.entries().filter(|entry| !self.comparer.is_optional(entry.2));
        if let Some((key, time, expected)) = required.min_by_key(|&(key, time, _)| (time, key)) {
            let (place, expected) = (self.place(key), self.comparer.describe_expected(expected));
            self.missing.fail(format!(
                "{} never arrived; the oldest{place}, predicted at {time}\nexpected: {expected}",
                self.required
            ));
        }
    }

    #[inline]
    fn lane(&self, key: u64) -> Option<&Lane<C::Expected>> {
        if key < DENSE_KEYS { self.dense.get(key as usize) } else { self.sparse.get(&key) }
    }

    /// Where `actual` is in its lane, if only optional predictions are ahead of it.
    #[inline]
    fn position(&self, key: u64, actual: &C::Actual) -> Option<usize> {
        for (position, (_, expected)) in self.lane(key)?.iter().enumerate() {
            if self.comparer.matches(expected, actual) {
                return Some(position);
            } else if !self.comparer.is_optional(expected) {
                break;
            }
        }
        None
    }

    #[inline]
    fn pop(&mut self, key: u64) -> Option<(Time, C::Expected)> {
        let entry = if key < DENSE_KEYS {
            self.dense.get_mut(key as usize)?.pop_front()?
        } else {
            let lane = self.sparse.get_mut(&key)?;
            let entry = lane.pop_front()?;
            if lane.is_empty() {
                self.spare_lanes.extend(self.sparse.remove(&key));
            }
            entry
        };
        self.required -= usize::from(!self.comparer.is_optional(&entry.1));
        Some(entry)
    }

    fn entries(&self) -> impl Iterator<Item = (u64, Time, &C::Expected)> {
        let lanes =
            (0..).zip(&self.dense).chain(self.sparse.iter().map(|(&key, lane)| (key, lane)));
        lanes.flat_map(|(key, lane)| lane.iter().map(move |(time, entry)| (key, *time, entry)))
    }

    fn place(&self, key: u64) -> String {
        let key = self.comparer.describe_key(key);
        if key.is_empty() { key } else { format!(" ({key})") }
    }

    /// Names what went wrong, and drops the prediction at fault so that a waived run can go on.
    #[cold]
    fn report(&mut self, keys: &[u64], actual: &C::Actual) {
        let comparer = &self.comparer;
        let seen = format!("\nactual:   {}", comparer.describe_actual(actual));
        if let Some(reason) = comparer.stray(actual) {
            return self.misrouted.fail(format!("{reason}{seen}"));
        }
        let head = |key: u64| {
            let mut entries = self.lane(key)?.iter();
            entries
                .find(|entry| !comparer.is_optional(&entry.1))
                .map(|entry| (key, entry.0, &entry.1))
        };
        let elsewhere = (self.entries().filter(|entry| comparer.matches(entry.2, actual)))
            .min_by_key(|&(key, time, _)| (!keys.contains(&key), time, key))
            .map(|(key, ..)| key);
        let closest = keys.iter().filter_map(|&key| head(key));
        let closest =
            closest.min_by_key(|entry| (comparer.differences(entry.2, actual).len(), entry.1));
        let here = if let [key] = keys { self.place(*key) } else { String::new() };
        let at_fault = match (elsewhere, closest) {
            (Some(key), _) if !keys.contains(&key) => {
                let there = self.place(key);
                self.misrouted
                    .fail(format!("a transaction{here} was expected elsewhere{there}{seen}"));
                None
            }
            (Some(key), _) => head(key).map(|(key, time, expected)| {
                self.missing.fail(format!(
                    "a transaction{} predicted at {time} was lost, overtaken or corrupted (what came \
                     equals a later one); {}\n\
                     expected: {}{seen}",
                    self.place(key),
                    comparer.differences(expected, actual),
                    comparer.describe_expected(expected),
                ));
                key
            }),
            (None, Some((key, time, expected))) => {
                self.mismatch.fail(format!(
                    "a transaction{} predicted at {time} differs; {}\nexpected: {}{seen}",
                    self.place(key),
                    comparer.differences(expected, actual),
                    comparer.describe_expected(expected),
                ));
                Some(key)
            }
            (None, None) => {
                self.extra.fail(format!("a transaction{here} arrived with none expected{seen}"));
                None
            }
        };
        at_fault.and_then(|key| self.pop(key));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Choices;

    /// Negative predictions are optional.
    struct Numbers;

    impl Comparer for Numbers {
        type Expected = i32;
        type Actual = i32;

        fn matches(&self, expected: &i32, actual: &i32) -> bool {
            expected.abs() == *actual
        }
        fn is_optional(&self, expected: &i32) -> bool {
            *expected < 0
        }
        fn describe_expected(&self, expected: &i32) -> String {
            expected.to_string()
        }
        fn describe_actual(&self, actual: &i32) -> String {
            actual.to_string()
        }
        fn differences(&self, _: &i32, _: &i32) -> String {
            String::new()
        }
        fn describe_key(&self, key: u64) -> String {
            key.to_string()
        }
    }

    fn verdict(observed: &[(u64, i32)]) -> Option<String> {
        let run = Run::new(Choices::new(1), 0);
        let mut board = Scoreboard::new(&run, "sb", &[], Numbers);
        for (key, value) in [(0, 1), (0, -2), (0, 3), (5000, 4)] {
            board.expect(key, value);
        }
        for (key, value) in observed {
            board.observe(*key, value);
        }
        board.finish();
        run.0.ending.take().map(|failure| failure.unwrap().rule)
    }

    #[test]
    fn keys_may_interleave_and_optional_predictions_may_be_left_out() {
        assert_eq!(verdict(&[(0, 1), (5000, 4), (0, 2), (0, 3)]), None);
        assert_eq!(verdict(&[(5000, 4), (0, 1), (0, 3)]), None);
    }

    #[test]
    fn each_kind_of_fault_has_its_rule() {
        assert_eq!(verdict(&[(0, 9)]).unwrap(), "sb.MISMATCH");
        assert_eq!(verdict(&[(0, 3)]).unwrap(), "sb.MISSING");
        assert_eq!(verdict(&[(0, 1), (0, 3)]).unwrap(), "sb.MISSING");
        assert_eq!(verdict(&[(0, 4)]).unwrap(), "sb.MISROUTED");
        assert_eq!(verdict(&[(5000, 4), (5000, 4)]).unwrap(), "sb.EXTRA");
    }
}
