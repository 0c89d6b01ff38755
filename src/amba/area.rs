//! Where in a range of addresses random traffic goes.

use std::ops::RangeInclusive;

use super::classes::Place;
use super::{Burst, BurstKind, PAGE_BYTES};
use crate::base::{Choices, Draw};

/// The places that traffic favours in one range of addresses.
pub(super) struct Area {
    pub first: u64,
    pub last: u64,
    hot: [u64; Area::HOT],
    /// Keys the pages of a range that is too large to use all of.
    key: u64,
}

impl Area {
    const HOT: usize = 8;
    /// Bounds the memory that a scoreboard or a responder needs, however long the run.
    const PAGES: u64 = 64;

    pub fn new(choices: &Choices, range: &RangeInclusive<u64>) -> Self {
        let (first, last) = (*range.start(), *range.end());
        // The name leaves the interface out, so that managers meet at the same places.
        let mut draw = choices.setup(&format!("hot addresses from {first:#x}"));
        Self {
            first,
            last,
            hot: [(); Self::HOT].map(|()| draw.range(first, last)),
            key: draw.word(),
        }
    }

    /// An address for `place`, from two draws.
    pub fn address(&self, place: Place, draw: &mut Draw) -> u64 {
        let (which, detail) = (draw.below(Self::PAGES), draw.word());
        let scaled = |bound: u64| ((u128::from(detail) * u128::from(bound)) >> 64) as u64;
        let (span, hot) = (self.last - self.first, self.hot[which as usize % Self::HOT]);
        let address = match place {
            Place::Hot => hot ^ scaled(32),
            // One bit away from a hot address, to show a bit that the design ignores.
            Place::Alias => self.hot[0] ^ 1 << scaled(u64::from(64 - span.leading_zeros())),
            Place::Anywhere if span < Self::PAGES * PAGE_BYTES => self.first + scaled(span + 1),
            Place::Anywhere => {
                let page = Draw::new(self.key ^ which).range(self.first, self.last);
                page ^ scaled(PAGE_BYTES)
            }
            Place::PageStart => hot & !(PAGE_BYTES - 1),
            Place::PageEnd => hot | (PAGE_BYTES - 1),
            Place::Bottom => self.first,
            Place::Top => self.last,
        };
        address.clamp(self.first, self.last)
    }

    /// Moves and shortens a burst as little as keeps it within its page and this area. The area's
    /// bounds are multiples of the bus width.
    pub fn fit(&self, mut burst: Burst) -> Burst {
        let first = self.first.max(burst.address & !(PAGE_BYTES - 1));
        let last = self.last.min(burst.address | (PAGE_BYTES - 1));
        let within = |burst: Burst| first <= *burst.bytes().start() && *burst.bytes().end() <= last;
        if burst.kind == BurstKind::Wrap && !within(burst) {
            burst.kind = BurstKind::Incr;
        }
        if burst.kind == BurstKind::Incr {
            let room = (last - first + 1) >> burst.size;
            burst.beats = u64::from(burst.beats).min(room) as u16;
            let highest_start = last - (burst.total_bytes() - 1);
            if burst.address > highest_start {
                burst.address = highest_start | burst.address & (burst.beat_bytes() - 1);
            }
        }
        burst
    }
}

/// One of the addresses in `range` that random traffic favours.
pub(super) fn hot_address(choices: &Choices, range: &RangeInclusive<u64>) -> u64 {
    Area::new(choices, range).hot[Area::HOT - 1]
}
