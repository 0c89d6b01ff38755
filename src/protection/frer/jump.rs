//! Applies the sequence number jumps of the members' faults.

use super::{sequence_number, set_sequence_number};
use crate::base::Time;
use crate::protection::{Jump, Link};

/// A fault jumps again after this many frames.
const FRAMES_PER_JUMP: usize = 12;

/// The present fault of a member.
#[derive(Clone, Copy, Default)]
struct Shift {
    since: Time,
    frames: usize,
    offset: u16,
}

pub(super) struct Jumps {
    history: u16,
    shifts: Vec<Shift>,
}

impl Jumps {
    pub fn new(members: usize, history: u16) -> Self {
        Self { history, shifts: vec![Shift::default(); members] }
    }

    /// Moves the number of a frame as its member's fault says. `latest` is the listener's number.
    pub fn apply(&mut self, member: usize, link: &Link, latest: Option<u16>, frame: &mut Vec<u8>) {
        let (Some(first), Some(number)) = (link.fault().jump, sequence_number(frame)) else {
            return;
        };
        let shift = &mut self.shifts[member];
        if shift.since != link.fault_since() {
            *shift = Shift { since: link.fault_since(), ..Shift::default() };
        }
        let position = shift.frames;
        shift.frames += 1;
        let distance = match first.after(position / FRAMES_PER_JUMP) {
            Jump::Far => 0x4000 + self.history,
            Jump::Opposite => 0x8000,
            Jump::Tagless => return set_sequence_number(frame, None),
            Jump::InsideAhead => self.history - 1,
            Jump::EdgeAhead => self.history,
            Jump::InsideBehind => (self.history - 1).wrapping_neg(),
            Jump::EdgeBehind => self.history.wrapping_neg(),
        };
        if position.is_multiple_of(FRAMES_PER_JUMP) {
            shift.offset = latest.unwrap_or(number).wrapping_add(distance).wrapping_sub(number);
        }
        set_sequence_number(frame, Some(number.wrapping_add(shift.offset)));
    }
}
