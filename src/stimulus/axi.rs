//! What the fields of the AXI layout mean, and which of their values are legal.

use super::{AxiWidths, Layout, Vector};

/// Positions in [`Layout::axi`].
pub(super) const OPERATION: usize = 0;
pub(super) const ID: usize = 1;
pub(super) const ADDRESS: usize = 2;
pub(super) const SIZE: usize = 3;
pub(super) const LENGTH: usize = 4;
pub(super) const BURST: usize = 5;
pub(super) const DATA: usize = 6;
pub(super) const STROBES: usize = 7;

pub(super) const FIXED: u64 = 0;
pub(super) const INCR: u64 = 1;
pub(super) const WRAP: u64 = 2;

/// No burst crosses a multiple of this many bytes.
pub(super) const PAGE: u64 = 4096;

/// The value of a word that expressions may use in the AXI layout.
pub(super) fn keyword(name: &str) -> Option<u64> {
    let keywords = [("read", 0), ("write", 1), ("fixed", FIXED), ("incr", INCR), ("wrap", WRAP)];
    keywords.iter().find(|(word, _)| word.eq_ignore_ascii_case(name)).map(|&(_, value)| value)
}

/// The control fields of a vector in the AXI layout, in AXI's own encodings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AxiOperation {
    /// Whether it is a write.
    pub write: bool,
    /// AxID.
    pub id: u64,
    /// AxADDR.
    pub address: u64,
    /// AxSIZE: a beat has `1 << size` bytes.
    pub size: u64,
    /// AxLEN: there are `length + 1` beats.
    pub length: u64,
    /// AxBURST: 0 for FIXED, 1 for INCR, 2 for WRAP.
    pub burst: u64,
}

impl AxiWidths {
    /// The size of a beat that fills the bus.
    pub(super) fn full_size(self) -> u64 {
        (self.data_width / 8).ilog2().into()
    }

    /// The bytes that a burst must stay within: 4 KB, or the address space if that is smaller.
    pub(super) fn page(self) -> u64 {
        PAGE.min(1 << self.address_width.min(63))
    }
}

impl AxiOperation {
    /// Reads `vector`, whose layout must be the AXI one.
    #[inline]
    pub fn of(layout: &Layout, vector: &Vector) -> Self {
        let get = |field: usize| vector.get(&layout.fields()[field]);
        Self {
            write: get(OPERATION) == 1,
            id: get(ID),
            address: get(ADDRESS),
            size: get(SIZE),
            length: get(LENGTH),
            burst: get(BURST),
        }
    }

    /// The bytes from the aligned start of the first beat to the end of the last.
    pub(super) fn total(&self) -> u64 {
        (self.length + 1) << self.size
    }

    /// The rule that the operation breaks, leaving aside where an INCR burst ends.
    pub(super) fn shape_fault(&self, widths: AxiWidths) -> Option<&'static str> {
        Some(match self.burst {
            _ if self.size > widths.full_size() => "a beat cannot be wider than the data bus",
            _ if 1 << self.size > widths.page() => "a beat must fit the address space",
            INCR => return None,
            FIXED if self.length > 15 => "a FIXED burst has at most 16 beats (length 15)",
            WRAP if ![1, 3, 7, 15].contains(&self.length) => {
                "a WRAP burst has 2, 4, 8 or 16 beats (length 1, 3, 7 or 15)"
            }
            WRAP if !self.address.is_multiple_of(1 << self.size) => {
                "a WRAP burst cannot be unaligned"
            }
            WRAP if self.total() > widths.page() => "a WRAP burst must fit the address space",
            FIXED | WRAP => return None,
            _ => "burst 3 is reserved",
        })
    }

    /// The rule that the operation breaks.
    pub(super) fn fault(&self, widths: AxiWidths) -> Option<&'static str> {
        let end = (self.address >> self.size << self.size) % widths.page() + self.total();
        self.shape_fault(widths).or((self.burst == INCR && end > widths.page()).then_some(
            "a burst cannot cross a 4 KB boundary, and only one with a `fixed` address is split",
        ))
    }

    /// The byte lanes that any of the beats uses.
    pub(super) fn lanes(&self, widths: AxiWidths) -> u128 {
        let bus = u64::from(widths.data_width / 8);
        let total = if self.burst == FIXED { 1 << self.size } else { self.total() };
        let (start, skipped) = match self.burst {
            WRAP => (self.address / total * total, 0),
            _ => (self.address, self.address % (1 << self.size)),
        };
        let ones = |count: u64| u128::MAX >> (128 - count);
        let (run, first) = (ones((total - skipped).min(bus)), (start % bus) as u32);
        (run << first | run.checked_shr(bus as u32 - first).unwrap_or(0)) & ones(bus)
    }
}

/// Eight bytes of the data of beat `beat` of a burst, from those of its first beat: each byte
/// counts up by one a beat.
#[inline]
pub fn beat_data(first: u64, beat: u64) -> u64 {
    u64::from_le_bytes(first.to_le_bytes().map(|byte| byte.wrapping_add(beat as u8)))
}

/// Clears the data of a read, and the strobes of lanes that the operation does not use.
pub(super) fn trim_payload(layout: &Layout, widths: AxiWidths, vector: &mut Vector) {
    let operation = AxiOperation::of(layout, vector);
    let lanes = if operation.write { operation.lanes(widths) } else { 0 };
    let lanes = [lanes as u64, (lanes >> 64) as u64];
    vector.map(&layout.fields()[STROBES], |word, strobes| strobes & lanes[word]);
    if !operation.write {
        vector.map(&layout.fields()[DATA], |_, _| 0);
    }
}
