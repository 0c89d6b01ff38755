//! Token buckets and the time-aware gate. Sizes are in bytes.

use super::Rate;
use crate::base::Time;

/// One token bucket.
#[derive(Clone, Copy, Debug)]
pub struct Bucket {
    /// What it holds. Negative after spending more than that.
    pub tokens: f64,
    /// The most that it can hold.
    pub size: f64,
}

impl Bucket {
    /// A bucket that starts full.
    pub fn full(size: f64) -> Self {
        Self { tokens: size, size }
    }

    /// Adds tokens, and returns those that overflow.
    #[inline]
    pub fn refill(&mut self, tokens: f64) -> f64 {
        let total = self.tokens + tokens;
        self.tokens = total.min(self.size);
        total - self.tokens
    }
}

/// What a protection requirement becomes. Sizes are in bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ShaperParameters {
    /// The committed information rate.
    pub cir: Rate,
    /// The peak information rate.
    pub pir: Rate,
    /// The committed burst size.
    pub cbs: f64,
    /// The committed tokens at the start.
    pub initial_credit: f64,
    /// The lowest credit, zero or less.
    pub floor: f64,
}

/// A two-rate token bucket. A frame waits until both buckets hold its length.
#[derive(Clone, Debug)]
pub struct Shaper {
    parameters: ShaperParameters,
    committed: Bucket,
    peak: Bucket,
}

impl Shaper {
    /// `pbs` is the peak burst size, which like the committed one must hold the longest frame.
    pub fn new(parameters: ShaperParameters, pbs: f64) -> Self {
        let committed = Bucket { tokens: parameters.initial_credit, size: parameters.cbs };
        Self { parameters, committed, peak: Bucket::full(pbs) }
    }

    /// Lets `span` pass, with the committed rate multiplied by `factor`.
    #[inline]
    pub fn refill(&mut self, span: Time, factor: f64) {
        self.committed.refill(self.parameters.cir.bytes_in(span) * factor);
        self.peak.refill(self.parameters.pir.bytes_in(span));
    }

    /// Pays for a frame, if both buckets can.
    #[inline]
    pub fn try_send(&mut self, length: usize) -> bool {
        let length = length as f64;
        let can_pay = self.committed.tokens >= length && self.peak.tokens >= length;
        if can_pay {
            self.committed.tokens -= length;
            self.peak.tokens -= length;
        }
        can_pay
    }

    /// The committed tokens left, less the backlog waiting, down to the floor.
    #[inline]
    pub fn credit(&self, backlog: usize) -> f64 {
        (self.committed.tokens - backlog as f64).max(self.parameters.floor)
    }
}

/// A time-aware gate. A frame may start while it is open.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gate {
    /// The length of its schedule; zero for a gate that never closes.
    pub cycle: Time,
    /// How long it is closed at the end of each cycle.
    pub closed: Time,
    /// When the first cycle starts.
    pub offset: Time,
}

impl Gate {
    /// Whether (`now` − offset) mod cycle lies in the open part.
    #[inline]
    pub fn is_open(&self, now: Time) -> bool {
        let phase = (now + self.cycle - self.offset).as_ps().checked_rem(self.cycle.as_ps());
        phase.is_none_or(|phase| phase < (self.cycle - self.closed).as_ps())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const PARAMETERS: ShaperParameters = ShaperParameters {
        cir: Rate::mbps(80.0),
        pir: Rate::mbps(160.0),
        cbs: 1000.0,
        initial_credit: 1000.0,
        floor: -500.0,
    };

    #[test]
    fn credit_is_tokens_less_backlog_down_to_the_floor() {
        let mut shaper = Shaper::new(PARAMETERS, 300.0);
        assert!(shaper.try_send(300) && !shaper.try_send(1));
        assert_eq!([0, 800, 5000].map(|backlog| shaper.credit(backlog)), [700.0, -100.0, -500.0]);
    }

    #[test]
    fn a_gate_is_closed_at_the_end_of_each_shifted_cycle() {
        let gate = Gate { cycle: Time::us(10), closed: Time::us(2), offset: Time::us(1) };
        let closed: Vec<u64> = (0..22).filter(|&us| !gate.is_open(Time::us(us))).collect();
        assert_eq!(closed, [0, 9, 10, 19, 20]);
    }

    proptest! {
        #[test]
        fn every_interval_keeps_both_envelopes_and_the_rate_is_reached(
            lengths in proptest::collection::vec(60..=280usize, 100..200),
        ) {
            let (mut shaper, mut now, mut sent) = (Shaper::new(PARAMETERS, 300.0), 0.0, Vec::new());
            for &length in &lengths {
                while !shaper.try_send(length) {
                    shaper.refill(Time::us(1), 1.0);
                    now += 1.0;
                }
                sent.push((now, length as f64));
            }
            for (first, &(start, _)) in sent.iter().enumerate() {
                let mut bytes = 0.0;
                for &(end, length) in &sent[first..] {
                    bytes += length;
                    let span = end - start;
                    prop_assert!(bytes <= f64::min(1000.0 + 10.0 * span, 300.0 + 20.0 * span) + 0.01);
                }
            }
            prop_assert!(lengths.iter().sum::<usize>() as f64 >= 10.0 * now);
        }
    }
}
