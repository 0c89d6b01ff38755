//! Says which edges really reach the clock pins, which a sequence may drive too.

use super::{Edges, Wire};

/// Sets of clocks are bit masks.
#[derive(Default)]
pub(super) struct ClockMonitor {
    /// The first pin of each clock that has one, with the clock.
    wires: Vec<(Wire, u64)>,
    /// The other clocks, for which the driver's word must do.
    pinless: u64,
    /// The clocks that were high when the design was last evaluated.
    high: u64,
}

impl ClockMonitor {
    pub fn add(&mut self, clock: u64, wire: Option<&Wire>) {
        match wire {
            Some(wire) => self.wires.push((wire.clone(), clock)),
            None => self.pinless |= clock,
        }
    }

    #[inline(always)]
    fn levels(&self, meant_high: u64) -> u64 {
        let level = |(wire, clock): &(Wire, u64)| if wire.get() { *clock } else { 0 };
        match &self.wires[..] {
            [a, b] => level(a) | level(b) | self.pinless & meant_high,
            all => all.iter().map(level).fold(self.pinless & meant_high, |set, clock| set | clock),
        }
    }

    /// The edges of a step, once its falls are on the pins, given those that the drivers `meant`.
    /// Also gives the clocks that are high already, and must be lowered until sampling is over.
    #[inline(always)]
    pub fn observe(&mut self, meant: Edges) -> (Edges, u64) {
        let high = self.levels(self.high & !meant.falling);
        let (falling, early) = (self.high & !high, high & !self.high);
        self.high &= high;
        (Edges { falling, rising: early | meant.rising & !high }, early)
    }

    /// Notes the levels that the design is about to see, once `rising` have been raised.
    #[inline(always)]
    pub fn note_rise(&mut self, rising: u64) {
        self.high = self.levels(self.high | rising);
    }
}
