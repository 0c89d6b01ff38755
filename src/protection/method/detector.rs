//! Congestion detection with hysteresis.

/// The two ends of a hysteresis window, in bytes of credit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Thresholds {
    /// Credit below this declares congestion.
    pub low: f64,
    /// Credit above this clears it.
    pub high: f64,
}

/// Declares congestion below the low threshold, clears it above the high one, and holds its state
/// between them.
#[derive(Clone, Copy, Debug)]
pub struct Detector {
    thresholds: Thresholds,
    congested: bool,
}

impl Detector {
    /// A detector that starts clear.
    pub fn new(thresholds: Thresholds) -> Self {
        Self { thresholds, congested: false }
    }

    /// Looks at the credit, and says whether there is congestion.
    #[inline]
    pub fn update(&mut self, credit: f64) -> bool {
        let Thresholds { low, high } = self.thresholds;
        self.congested = if self.congested { credit <= high } else { credit < low };
        self.congested
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_state_holds_on_and_between_the_thresholds() {
        let mut detector = Detector::new(Thresholds { low: 10.0, high: 20.0 });
        let states =
            [15.0, 10.0, 9.0, 15.0, 20.0, 21.0, 15.0].map(|c| u8::from(detector.update(c)));
        assert_eq!(states, [0, 0, 1, 1, 1, 0, 0]);
    }
}
