//! The reference model of latent error detection.
//!
//! The design's counters lag the model's and its timers have a tolerance, so each quantity is known
//! only as a range: all the values that it had around the moment when the design looked.

use crate::base::Time;

/// The values that the balance, Passed × (members − 1) − Discarded, had during some time.
#[derive(Clone, Copy, Debug, Default)]
struct Range(i64, i64);

impl Range {
    fn with(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.max(other.1))
    }
}

/// A timer that repeats, and the balance around its next expiry.
struct Period {
    length: Time,
    due: Time,
    seen: Option<Range>,
}

impl Period {
    fn look(&mut self, now: Time, margin: Time, balance: Range) {
        if now + margin >= self.due {
            self.seen = Some(self.seen.map_or(balance, |seen| seen.with(balance)));
        }
    }

    /// The balance around an expiry that is now surely past.
    fn close(&mut self, now: Time, margin: Time) -> Option<Range> {
        let seen = self.seen.take_if(|_| now > self.due + margin)?;
        self.due += self.length;
        Some(seen)
    }
}

/// The result of a latent error test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Finding {
    /// The design rightly signalled nothing.
    Quiet,
    /// The design rightly signalled.
    Signalled,
    /// It signalled outside a test, or with a drift of at most this.
    FalseAlarm(u64),
    /// It did not signal a drift of at least this.
    Missed(u64),
}

/// Says when a design must, may and must not signal a latent error.
pub(crate) struct LatentModel {
    difference: u64,
    margin: Time,
    test: Period,
    reset: Period,
    base: Range,
    /// The bases that the design may use in the test that is under way.
    bases: Option<Range>,
    signalled: bool,
    resets: u64,
}

impl LatentModel {
    /// Detection that starts at `start` with these test and reset periods. The design's timers and
    /// counters are within `margin` of the model's.
    pub fn new(start: Time, [test, reset]: [Time; 2], difference: u64, margin: Time) -> Self {
        let period = |length| Period { length, due: start + length, seen: None };
        Self {
            difference,
            margin,
            test: period(test),
            reset: period(reset),
            base: Range::default(),
            bases: None,
            signalled: false,
            resets: 1,
        }
    }

    /// Looks at one cycle: the model's balance, and the design's signal.
    #[inline]
    pub fn step(&mut self, now: Time, balance: i64, signal: bool) -> Option<Finding> {
        if !signal && self.is_quiet_until(now) {
            return None;
        }
        let balance = Range(balance, balance);
        self.test.look(now, self.margin, balance);
        self.reset.look(now, self.margin, balance);
        let possible = self.reset.seen.map_or(self.base, |new| self.base.with(new));
        if let Some(base) = self.reset.close(now, self.margin) {
            (self.base, self.resets) = (base, self.resets + 1);
        }
        if self.test.seen.is_none() {
            return signal.then_some(Finding::FalseAlarm(balance.0.abs_diff(self.base.0)));
        }
        let bases = self.bases.map_or(possible, |bases| bases.with(possible));
        (self.bases, self.signalled) = (Some(bases), self.signalled || signal);

        let seen = self.test.close(now, self.margin)?;
        self.bases = None;
        let least = (seen.0 - bases.1).max(bases.0 - seen.1).max(0) as u64;
        let most = (seen.1 - bases.0).max(bases.1 - seen.0) as u64;
        Some(match std::mem::take(&mut self.signalled) {
            true if most <= self.difference => Finding::FalseAlarm(most),
            false if least > self.difference => Finding::Missed(least),
            true => Finding::Signalled,
            false => Finding::Quiet,
        })
    }

    /// Whether neither timer can expire by `time`.
    #[inline]
    pub fn is_quiet_until(&self, time: Time) -> bool {
        time + self.margin < self.test.due.min(self.reset.due)
    }

    /// Whether the count of resets cannot change by `time`.
    pub fn keeps_resets_until(&self, time: Time) -> bool {
        time + self.margin < self.reset.due
    }

    /// How often detection has been reset, the start included.
    pub fn resets(&self) -> u64 {
        self.resets
    }
}

#[cfg(test)]
mod tests {
    use super::Finding::*;
    use super::*;

    /// Tests come at 100 us and 200 us, and a reset at 150 us. The balance steps from 0 to `to`.
    fn findings(step_at: u64, to: i64, signals: &[u64]) -> Vec<Finding> {
        let mut model = LatentModel::new(Time::ZERO, [100, 150].map(Time::us), 5, Time::us(3));
        let balance = |us| if us < step_at { 0 } else { to };
        (0..250)
            .filter_map(|us| model.step(Time::us(us), balance(us), signals.contains(&us)))
            .collect()
    }

    #[test]
    fn only_a_drift_beyond_the_difference_since_the_last_reset_is_an_error() {
        assert_eq!(findings(50, 5, &[]), [Quiet, Quiet]);
        assert_eq!(findings(50, -6, &[101]), [Signalled, Quiet]);
        assert_eq!(findings(50, 6, &[]), [Missed(6), Quiet]);
        assert_eq!(findings(50, 5, &[99]), [FalseAlarm(5), Quiet]);
        assert_eq!(findings(50, 6, &[100, 200]), [Signalled, FalseAlarm(0)]);
        assert_eq!(findings(50, 6, &[60, 100]), [FalseAlarm(6), Signalled, Quiet]);
    }

    #[test]
    fn a_drift_that_races_a_timer_may_go_either_way() {
        assert_eq!(findings(101, 6, &[]), [Quiet, Quiet]);
        assert_eq!(findings(101, 6, &[102]), [Signalled, Quiet]);
        assert_eq!(findings(150, 6, &[]), [Quiet, Quiet]);
        assert_eq!(findings(150, 6, &[200]), [Quiet, Signalled]);
    }
}
