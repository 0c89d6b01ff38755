//! The frames and changes whose order inside the switch is open.
//!
//! The model runs a learning latency behind the pins. When it comes to a frame, it therefore knows
//! all that may have overtaken that frame, and it remembers all that the frame may have overtaken.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::table::Belief;
use super::{Change, Fate};
use crate::ethernet::{Header, Station};

/// A register write takes effect within this many cycles of its end, on either side.
pub(super) const WRITE_MARGIN: u64 = 8;

/// The cycles in which something may take effect, both ends included.
#[derive(Clone, Copy, Debug)]
pub(super) struct Window {
    pub begin: u64,
    pub until: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Arrival {
    pub port: usize,
    pub header: Header,
    /// Without the FCS.
    pub length: usize,
    /// Why the frame is dropped before it reaches the tables.
    pub dropped: Option<Fate>,
    pub token: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Event {
    Frame(Arrival),
    Change(Change),
}

/// A table entry as it was before a change that a later frame may yet have overtaken.
pub(super) struct Superseded {
    pub until: u64,
    pub station: Station,
    pub belief: Belief,
    /// The ingress whose frame changed it.
    pub port: Option<usize>,
}

#[derive(Default)]
pub(super) struct Timeline {
    /// In the order of their ends on the pins.
    pending: VecDeque<(Window, Event)>,
    pending_changes: usize,
    superseded: VecDeque<Superseded>,
    /// The changes that would undo those lately made, each with the end of its window.
    undone: VecDeque<(u64, Change)>,
}

impl Timeline {
    #[inline]
    pub fn push(&mut self, window: Window, event: Event) {
        self.pending_changes += usize::from(matches!(event, Event::Change(_)));
        self.pending.push_back((window, event));
    }

    #[inline]
    pub fn first(&self) -> Option<Window> {
        self.pending.front().map(|(window, _)| *window)
    }

    /// The first cycle of each pending window.
    #[inline]
    pub fn begins(&self) -> impl Iterator<Item = u64> {
        self.pending.iter().map(|(window, _)| window.begin)
    }

    #[inline]
    pub fn pop(&mut self) -> Option<(Window, Event)> {
        let (window, event) = self.pending.pop_front()?;
        self.pending_changes -= usize::from(matches!(event, Event::Change(_)));
        Some((window, event))
    }

    pub fn supersede(&mut self, old: Superseded) {
        self.superseded.push_back(old);
    }

    pub fn remember(&mut self, until: u64, undo: Change) {
        self.undone.push_back((until, undo));
    }

    /// Forgets what nothing that is pending, or begins at `horizon` or later, can overtake.
    #[inline]
    pub fn forget(&mut self, horizon: u64) {
        if self.superseded.is_empty() && self.undone.is_empty() {
            return;
        }
        let oldest = self.begins().fold(horizon.saturating_sub(WRITE_MARGIN), u64::min);
        while self.superseded.front().is_some_and(|old| old.until < oldest) {
            self.superseded.pop_front();
        }
        while self.undone.front().is_some_and(|(until, _)| *until < oldest) {
            self.undone.pop_front();
        }
    }

    /// The later frames that may reach the tables within `window`.
    #[inline]
    pub fn rivals(&self, window: Window) -> impl Iterator<Item = &Arrival> {
        self.pending.iter().filter_map(move |(theirs, event)| match event {
            Event::Frame(frame) if theirs.begin <= window.until && frame.dropped.is_none() => {
                Some(frame)
            }
            _ => None,
        })
    }

    /// The table entries that may still have held within `window`.
    #[inline]
    pub fn superseded(&self, window: Window) -> impl Iterator<Item = &Superseded> {
        self.superseded.iter().filter(move |old| old.until >= window.begin)
    }

    /// The changes by which the configuration may differ within `window` from that in force.
    #[inline]
    pub fn changes(&self, window: Window) -> SmallVec<[Change; 2]> {
        if self.pending_changes == 0 && self.undone.is_empty() {
            return SmallVec::new();
        }
        let later = self.pending.iter().filter_map(|(theirs, event)| match event {
            Event::Change(change) if theirs.begin <= window.until => Some(*change),
            _ => None,
        });
        let earlier = self.undone.iter().filter(|(until, _)| *until >= window.begin);
        later.chain(earlier.map(|(_, undo)| *undo)).collect()
    }
}
