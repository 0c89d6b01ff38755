//! The reference model of sequence recovery, without time.

use std::collections::VecDeque;

use schemars::JsonSchema;
use serde::Deserialize;

/// How duplicates are found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Algorithm {
    /// By a history of recent numbers.
    #[default]
    Vector,
    /// By the latest number alone.
    Match,
}

/// What happens to a number exactly the history length H from the latest. Implementations differ.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WindowEdge {
    /// It is a rogue, whether ahead or behind.
    #[default]
    Rogue,
    /// H ahead passes, and H behind is a rogue.
    AcceptAhead,
    /// H ahead passes, and H behind is discarded as a duplicate: only greater distances are rogues.
    AcceptBoth,
}

/// The settings of a recovery function.
#[derive(Clone, Copy, Debug)]
pub struct RecoverySettings {
    /// The algorithm.
    pub algorithm: Algorithm,
    /// The history length H of the vector algorithm, at least 2.
    pub history: u16,
    /// The edge of its window.
    pub edge: WindowEdge,
    /// Whether the vector algorithm passes frames without a tag.
    pub take_no_sequence: bool,
}

/// What recovery does with a frame, and why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Passed as the first after a reset.
    First,
    /// Passed as the next in order.
    Next,
    /// Passed, after a gap.
    Ahead,
    /// Passed, late.
    Late,
    /// Passed without a tag.
    TaglessPassed,
    /// Dropped as a duplicate.
    Duplicate,
    /// Dropped as outside the window.
    Rogue,
    /// Dropped for lack of a tag.
    TaglessDropped,
}

impl Verdict {
    /// Whether the frame is delivered.
    pub fn passes(self) -> bool {
        !matches!(self, Self::Duplicate | Self::Rogue | Self::TaglessDropped)
    }
}

/// The counters of IEEE 802.1CB, and one variant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    /// Frames delivered.
    pub passed: u64,
    /// Duplicates dropped. Rogues are not among them.
    pub discarded: u64,
    /// Frames outside the window.
    pub rogue: u64,
    /// Frames passed that were not the next in order.
    pub out_of_order: u64,
    /// Numbers that left the history unseen.
    pub lost: u64,
    /// Those among `lost` that came before the first frame after a reset, and so were never due.
    pub lost_at_reset: u64,
    /// Frames without a tag.
    pub tagless: u64,
    /// Resets, the one at the start included.
    pub resets: u64,
}

/// A sequence recovery function.
///
/// ```
/// use pinwright::protection::frer::{Algorithm, Recovery, RecoverySettings, Verdict, WindowEdge};
///
/// let (algorithm, edge) = (Algorithm::Vector, WindowEdge::Rogue);
/// let settings = RecoverySettings { algorithm, history: 4, edge, take_no_sequence: false };
/// let mut recovery = Recovery::new(settings);
/// let verdicts = [65535, 1, 0, 1, 5].map(|number| recovery.judge(Some(number)));
/// use Verdict::*;
/// assert_eq!(verdicts, [First, Ahead, Late, Duplicate, Rogue]);
/// ```
#[derive(Clone, Debug)]
pub struct Recovery {
    settings: RecoverySettings,
    /// `None` after a reset, when any number is taken.
    latest: Option<u16>,
    /// Whether each of the numbers from the latest back has passed. `None` for one from before the
    /// first frame that has not.
    history: VecDeque<Option<bool>>,
    counters: Counters,
}

impl Recovery {
    /// A function that has just been reset.
    pub fn new(settings: RecoverySettings) -> Self {
        let counters = Counters { resets: 1, ..Counters::default() };
        Self { settings, latest: None, history: VecDeque::new(), counters }
    }

    /// Forgets the history, as a timeout does.
    pub fn reset(&mut self) {
        self.latest = None;
        self.counters.resets += 1;
    }

    /// The highest number that has passed since the last reset; for match, the last.
    pub fn latest(&self) -> Option<u16> {
        self.latest
    }

    /// The counters.
    pub fn counters(&self) -> Counters {
        self.counters
    }

    /// Decides on a frame with this sequence number, or none.
    pub fn judge(&mut self, number: Option<u16>) -> Verdict {
        let RecoverySettings { algorithm, history, take_no_sequence, .. } = self.settings;
        let verdict = match (number, self.latest) {
            (None, _) if take_no_sequence || algorithm == Algorithm::Match => {
                Verdict::TaglessPassed
            }
            (None, _) => Verdict::TaglessDropped,
            (Some(_), None) => {
                self.history = (0..history).map(|back| (back == 0).then_some(true)).collect();
                Verdict::First
            }
            (Some(number), Some(latest)) => match (algorithm, number.wrapping_sub(latest) as i16) {
                (Algorithm::Match, 0) => Verdict::Duplicate,
                (Algorithm::Match, 1) => Verdict::Next,
                (Algorithm::Match, _) => Verdict::Ahead,
                (Algorithm::Vector, distance) => self.judge_by_history(distance.into()),
            },
        };
        if matches!(verdict, Verdict::First | Verdict::Next | Verdict::Ahead) {
            self.latest = number;
        }
        let counters = &mut self.counters;
        counters.passed += u64::from(verdict.passes());
        counters.discarded += u64::from(verdict == Verdict::Duplicate);
        counters.rogue += u64::from(verdict == Verdict::Rogue);
        counters.out_of_order += u64::from(matches!(verdict, Verdict::Ahead | Verdict::Late));
        counters.tagless += u64::from(number.is_none());
        verdict
    }

    fn judge_by_history(&mut self, distance: i32) -> Verdict {
        let (length, edge) = (i32::from(self.settings.history), self.settings.edge);
        let ahead = length - i32::from(edge == WindowEdge::Rogue);
        let behind = length - i32::from(edge != WindowEdge::AcceptBoth);
        if !(-behind..=ahead).contains(&distance) {
            return Verdict::Rogue;
        }
        if distance <= 0 {
            let seen = self.history.get_mut(-distance as usize).map(|seen| seen.replace(true));
            return if matches!(seen, None | Some(Some(true))) {
                Verdict::Duplicate
            } else {
                Verdict::Late
            };
        }
        for step in 1..=distance {
            let leaving = self.history.pop_back().flatten();
            self.counters.lost += u64::from(leaving != Some(true));
            self.counters.lost_at_reset += u64::from(leaving.is_none());
            self.history.push_front(Some(step == distance));
        }
        if distance == 1 { Verdict::Next } else { Verdict::Ahead }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Verdict::*;
    use super::*;

    fn recovery(algorithm: Algorithm, history: u16, edge: WindowEdge) -> Recovery {
        Recovery::new(RecoverySettings { algorithm, history, edge, take_no_sequence: false })
    }

    #[test]
    fn the_window_edge_is_a_setting() {
        let cases = [
            (WindowEdge::Rogue, [Rogue, Rogue, Late, Ahead, Rogue, Rogue]),
            (WindowEdge::AcceptAhead, [Rogue, Rogue, Late, Ahead, Ahead, Rogue]),
            (WindowEdge::AcceptBoth, [Rogue, Duplicate, Late, Ahead, Ahead, Rogue]),
        ];
        for (edge, expected) in cases {
            let verdicts = [-5, -4, -3, 3, 4, 5].map(|distance| {
                let mut recovery = recovery(Algorithm::Vector, 4, edge);
                recovery.judge(Some(1));
                recovery.judge(Some(1u16.wrapping_add_signed(distance)))
            });
            assert_eq!(verdicts, expected, "{edge:?}");
        }
    }

    #[test]
    fn lost_counts_late_and_includes_the_empty_history_after_a_reset() {
        let mut recovery = recovery(Algorithm::Vector, 4, WindowEdge::Rogue);
        let lost = [0, 1, 2, 3, 5, 6, 7, 8].map(|number| {
            recovery.judge(Some(number));
            recovery.counters().lost
        });
        assert_eq!((lost, recovery.counters().lost_at_reset), ([0, 1, 2, 3, 3, 3, 3, 4], 3));
    }

    #[test]
    fn match_recovery_and_a_reset_let_duplicates_through() {
        let mut matching = recovery(Algorithm::Match, 2, WindowEdge::Rogue);
        let verdicts = [Some(7), Some(7), Some(8), Some(7), None].map(|n| matching.judge(n));
        assert_eq!(verdicts, [First, Duplicate, Next, Ahead, TaglessPassed]);

        let mut vector = recovery(Algorithm::Vector, 8, WindowEdge::Rogue);
        assert_eq!([Some(7), None].map(|n| vector.judge(n)), [First, TaglessDropped]);
        vector.reset();
        assert_eq!((vector.judge(Some(7)), vector.counters().resets), (First, 2));
    }

    proptest! {
        #[test]
        fn each_frame_that_one_member_carries_passes_once_when_the_window_covers_the_skew(
            first: u16,
            skews in proptest::collection::vec(0..7u16, 3),
            carriers in proptest::collection::vec(1..8u8, 1..200),
        ) {
            let mut copies = Vec::new();
            for (frame, carriers) in (0..).zip(&carriers) {
                let members = (0..3).filter(|member| carriers >> member & 1 != 0);
                copies.extend(members.map(|member| (frame + skews[member], frame)));
            }
            copies.sort_by_key(|&(time, frame)| (time, std::cmp::Reverse(frame)));
            let mut recovery = recovery(Algorithm::Vector, 6 + 2, WindowEdge::Rogue);
            let mut passes = vec![0; carriers.len()];
            for &(_, frame) in &copies {
                let verdict = recovery.judge(Some(first.wrapping_add(frame)));
                passes[usize::from(frame)] += u8::from(verdict.passes());
            }
            prop_assert!(passes.iter().all(|&count| count == 1), "{passes:?}");
            let counters = recovery.counters();
            prop_assert_eq!(counters.passed + counters.discarded, copies.len() as u64);
            prop_assert_eq!(counters.lost, counters.lost_at_reset);
        }
    }
}
