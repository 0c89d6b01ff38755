//! What hand-written sequences do most: wait on the first clock, draw stimulus and compare.

use std::fmt::Debug;
use std::panic::Location;

use super::Run;
use crate::base::Draw;
use crate::sim::ClockId;

impl Run {
    /// Waits for the next rising edge of the first clock; see [`Scheduler::edge`](crate::sim::Scheduler::edge).
    #[inline]
    pub fn tick(&self) -> impl Future<Output = ()> {
        self.ticks(1)
    }

    /// Waits for `count` rising edges of the first clock.
    #[inline]
    pub fn ticks(&self, count: u64) -> impl Future<Output = ()> {
        self.cycles(ClockId::default(), count)
    }

    /// Waits for the next rising edge of the first clock at which `condition` holds.
    #[inline]
    pub async fn until(&self, mut condition: impl FnMut() -> bool) {
        self.tick().await;
        while !condition() {
            self.tick().await;
        }
    }

    /// The random numbers of one transaction after another, for as long as the random traffic
    /// lasts. Shrinking removes and simplifies these, so draw all of a transaction from one.
    pub fn transactions(&self, name: &str) -> impl Iterator<Item = Draw> + use<> {
        let (run, stream) = (self.clone(), self.choices().stream(name));
        std::iter::from_fn(move || run.generating().then(|| stream.draw())?)
    }

    /// Counts a check, and fails the run on the rule `NAME.MISMATCH` unless the two are equal.
    #[inline]
    #[track_caller]
    pub fn check_eq<T: PartialEq + Debug>(&self, name: &str, actual: T, expected: T) {
        self.count_checks(1);
        if actual != expected {
            let place = Location::caller();
            let rule = self.rule(format!("{name}.MISMATCH"), &[]);
            rule.fail(format!("{place}: {name}: expected {expected:?}, actual {actual:?}"));
        }
    }
}
