//! Reads and writes that a sequence, a register model or a stimulus file asks for.

use smallvec::{SmallVec, smallvec};

use super::{Burst, Request, Response};
use crate::vip::Lanes;

/// One transaction for a manager to make; see [`Port::submit`](super::Port::submit).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Operation {
    /// The address, burst and attributes.
    pub request: Request,
    /// A write's data bus, [`Shape::words`](super::Shape::words) for each beat. A list that is too
    /// short repeats, and an empty one gives zeros.
    pub data: SmallVec<[u64; 2]>,
    /// A write's strobes for each beat, less the lanes that the beat may not use. A list that is
    /// too short repeats, and an empty one gives every lane.
    pub strobes: SmallVec<[Lanes; 1]>,
}

impl Operation {
    /// A read with ID 0.
    pub fn read(burst: Burst) -> Self {
        Self { request: Request::read(burst), ..Self::default() }
    }

    /// A write with ID 0 and full strobes.
    pub fn write(burst: Burst, data: &[u64]) -> Self {
        Self { request: Request::write(burst), data: data.into(), strobes: smallvec![] }
    }

    /// Fills in beat `number`, which may use `lanes`, and returns its strobes.
    pub(super) fn beat(&self, number: u16, lanes: Lanes, data: &mut [u64]) -> Lanes {
        let first = usize::from(number) * data.len();
        for (index, word) in (first..).zip(data) {
            *word = index.checked_rem(self.data.len()).map_or(0, |index| self.data[index]);
        }
        let strobes = usize::from(number).checked_rem(self.strobes.len());
        strobes.map_or(lanes, |index| lanes & self.strobes[index])
    }
}

/// How an [`Operation`] ended.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    /// The response, for a read the worst of its beats; `None` if a reset cut the operation short.
    pub response: Option<Response>,
    /// A read's data bus, [`Shape::words`](super::Shape::words) for each beat.
    pub data: SmallVec<[u64; 2]>,
}

/// Claims the [`Reply`] to a submitted operation.
#[derive(Debug, PartialEq, Eq)]
#[must_use = "a reply is kept until it is claimed; `post` keeps none"]
pub struct Ticket(pub(super) u64);
