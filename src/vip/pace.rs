//! When a source sends and when a sink accepts.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::{Choices, Draw, Knob};

/// How often a channel's driver is willing to move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", expecting = "\"hostile\", \"full\" or a percentage")]
pub enum Pace {
    /// Stretches at full rate and at several lower ones, pauses, stalls that last until the design
    /// is full or empty, and a `ready` that waits for `valid`.
    #[default]
    Hostile,
    /// In every cycle.
    Full,
    /// In this percentage of cycles, at random.
    #[serde(untagged)]
    Percent(u8),
}

/// What the whole run asks of every driver.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Urge {
    #[default]
    None,
    /// Nothing has moved for a while, so a stall has filled or emptied the design.
    Quiet,
    /// Send at full rate, and accept whatever is offered.
    Hurry,
    /// As `Hurry`, and be ready before anything is offered.
    Probe,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mood {
    Full,
    Dense,
    Half,
    Sparse,
    Pause,
    UntilQuiet,
    AfterValid,
}

const MOODS: [(Mood, &str, u32); 7] = [
    (Mood::Full, "full", 10),
    (Mood::Dense, "dense", 4),
    (Mood::Half, "half", 5),
    (Mood::Sparse, "sparse", 2),
    (Mood::Pause, "pause", 3),
    (Mood::UntilQuiet, "until_quiet", 2),
    (Mood::AfterValid, "after_valid", 2),
];

/// Cycles are decided this many at a time, so that most of them cost a shift.
const BLOCK: u32 = 16;
/// A stall fills a design of up to this many items.
const LONGEST_STALL: u32 = 8192;

pub(super) struct Pacer {
    pace: Pace,
    draw: Option<Draw>,
    moods: Knob,
    mood: Mood,
    blocks_left: u32,
    /// One bit for each cycle left in the block, below a marker bit.
    bits: u32,
    urge: Urge,
    /// Whether a sink holds `ready` low until it has seen `valid`.
    pub after_valid: bool,
    /// Whether the design may hold `valid` back until it sees `ready`.
    pub valid_may_wait: bool,
    /// Whether a sink has held `ready` back for this whole block without seeing `valid`.
    starved: bool,
    /// Whether the handshake lets `ready` wait for `valid` without end.
    pub waits_for_valid: bool,
}

impl Pacer {
    pub fn new(name: &str, pace: Pace, is_sink: bool, choices: &Choices) -> Self {
        let moods = MOODS.map(|(mood, name, weight)| {
            (name, if is_sink || mood != Mood::AfterValid { weight } else { 0 })
        });
        Self {
            pace,
            draw: choices.pace(name),
            moods: choices.knob(&format!("{name}.pace"), &moods),
            mood: Mood::Full,
            blocks_left: 0,
            bits: 1,
            urge: Urge::None,
            after_valid: false,
            valid_may_wait: false,
            starved: false,
            waits_for_valid: false,
        }
    }

    pub fn set(&mut self, pace: Pace) {
        (self.pace, self.blocks_left, self.bits) = (pace, 0, 1);
    }

    pub fn urge(&mut self, urge: Urge) {
        self.urge = urge;
    }

    /// Random bits for pins that should not matter, or `None` in a calm run.
    #[inline]
    pub fn noise(&mut self) -> Option<u64> {
        self.draw.as_mut().map(Draw::word)
    }

    /// Whether to move in this cycle.
    #[inline]
    pub fn go(&mut self) -> bool {
        if self.bits == 1 {
            self.bits = u32::from(self.next_block()) | 1 << BLOCK;
        }
        let go = self.bits & 1 != 0;
        self.bits >>= 1;
        go
    }

    /// Whether a sink that wants to take an item is ready, given whether one is `waiting`.
    #[inline(always)]
    pub fn is_ready(&mut self, want: bool, waiting: bool) -> bool {
        if !self.after_valid {
            return want;
        }
        self.starved &= !waiting;
        want & waiting
    }

    #[inline(never)]
    fn next_block(&mut self) -> u16 {
        // A `valid` that waits for `ready` shows only if `ready` outlasts it.
        if self.after_valid && self.starved && self.mood == Mood::AfterValid {
            self.blocks_left = self.blocks_left.max(1);
        }
        self.after_valid = false;
        if matches!(self.urge, Urge::Hurry | Urge::Probe) {
            // Holding `ready` back here is what shows that `valid` does not wait for it.
            self.after_valid =
                self.urge == Urge::Hurry && self.pace == Pace::Hostile && !self.valid_may_wait;
            self.blocks_left = 0;
            return u16::MAX;
        }
        let Some(draw) = &mut self.draw else { return u16::MAX };
        match self.pace {
            Pace::Full => return u16::MAX,
            Pace::Percent(percent) => return bits_at(percent, draw),
            Pace::Hostile => {}
        }
        if self.blocks_left == 0 || (self.mood == Mood::UntilQuiet && self.urge == Urge::Quiet) {
            self.mood = MOODS[self.moods.pick(draw)].0;
            let longest = match self.mood {
                Mood::Full => 64,
                Mood::Sparse | Mood::Pause | Mood::AfterValid => 8,
                Mood::Dense | Mood::Half => 32,
                Mood::UntilQuiet => LONGEST_STALL / BLOCK,
            };
            // Short stretches are common and long ones still happen.
            self.blocks_left = (longest >> draw.below(5)).max(1);
        }
        self.blocks_left -= 1;
        self.starved = self.waits_for_valid;
        let word = draw.word();
        let [a, b, c] = [word as u16, (word >> 16) as u16, (word >> 32) as u16];
        self.after_valid = self.mood == Mood::AfterValid && !self.valid_may_wait;
        match self.mood {
            Mood::Full => u16::MAX,
            Mood::Dense | Mood::AfterValid => a | b | c,
            Mood::Half => a,
            Mood::Sparse => a & b & c,
            Mood::Pause | Mood::UntilQuiet => 0,
        }
    }
}

/// A block of bits, each set in `percent` of cases, to the nearest 256th. Each binary digit of the
/// share, from the lowest up, halves the chance of a 0 or of a 1.
fn bits_at(percent: u8, draw: &mut Draw) -> u16 {
    let share = (u32::from(percent) * 256 + 50) / 100;
    let random = u128::from(draw.word()) << 64 | u128::from(draw.word());
    let bits = (share.trailing_zeros()..8).fold(0, |bits, digit| {
        let coins = (random >> (digit * BLOCK)) as u16;
        if share >> digit & 1 == 1 { bits | coins } else { bits & coins }
    });
    if share > 255 { u16::MAX } else { bits }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentage_is_the_share_of_cycles_that_move() {
        let mut draw = Draw::new(1);
        for (percent, error) in [(0, 0), (1, 300), (33, 500), (90, 500), (100, 0)] {
            let moves: u32 = (0..6250).map(|_| bits_at(percent, &mut draw).count_ones()).sum();
            assert!(moves.abs_diff(u32::from(percent) * 1000) <= error, "{percent}%: {moves}");
        }
    }
}
