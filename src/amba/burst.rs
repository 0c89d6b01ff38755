//! The addresses and byte lanes of an AXI burst.

use std::fmt;
use std::ops::RangeInclusive;

use crate::vip::Lanes;

/// No burst may cross a multiple of this many bytes.
pub const PAGE_BYTES: u64 = 4096;

/// Whether two ranges of addresses share one.
#[inline]
pub(super) fn overlap(a: &RangeInclusive<u64>, b: &RangeInclusive<u64>) -> bool {
    (a.start() <= b.end()) & (b.start() <= a.end())
}

/// How the address moves from beat to beat: AxBURST.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BurstKind {
    /// It stays.
    Fixed = 0,
    /// It rises.
    #[default]
    Incr = 1,
    /// It rises, and wraps at a multiple of the burst's total size.
    Wrap = 2,
    /// The encoding that no manager may use.
    Reserved = 3,
}

impl BurstKind {
    /// The kind that the low two bits of `bits` encode.
    #[inline]
    pub fn from_bits(bits: u64) -> Self {
        [Self::Fixed, Self::Incr, Self::Wrap, Self::Reserved][bits as usize & 3]
    }
}

impl fmt::Display for BurstKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["FIXED", "INCR", "WRAP", "reserved"][*self as usize])
    }
}

/// Where the beats of a transaction go. An AXI4-Lite or APB transaction is a burst of one beat.
///
/// ```
/// use pinwright::amba::Burst;
/// let burst = Burst::incr(1, 0, 3);
/// let lanes: Vec<_> = (0..3).map(|beat| burst.lanes(burst.beat_address(beat), 4)).collect();
/// assert_eq!(lanes, [0b0010, 0b0100, 0b1000]);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Burst {
    /// The address of the first beat.
    pub address: u64,
    /// The number of beats: AxLEN + 1.
    pub beats: u16,
    /// Each beat moves 2 to the power of this many bytes: AxSIZE, 0 to 7.
    pub size: u8,
    /// How the address moves.
    pub kind: BurstKind,
}

impl Burst {
    /// An incrementing burst.
    pub fn incr(address: u64, size: u8, beats: u16) -> Self {
        Self { address, beats, size, kind: BurstKind::Incr }
    }

    /// The bytes in an aligned beat.
    #[inline]
    pub fn beat_bytes(&self) -> u64 {
        1 << (self.size & 7)
    }

    /// The bytes in all beats, were they aligned.
    #[inline]
    pub fn total_bytes(&self) -> u64 {
        self.beat_bytes() * u64::from(self.beats.max(1))
    }

    /// Whether the address is a multiple of the beat size.
    #[inline]
    pub fn is_aligned(&self) -> bool {
        self.address & (self.beat_bytes() - 1) == 0
    }

    /// The address of beat number `beat`, counted from 0.
    #[inline]
    pub fn beat_address(&self, beat: u16) -> u64 {
        let aligned = self.address & !(self.beat_bytes() - 1);
        let rising = aligned.wrapping_add(u64::from(beat) * self.beat_bytes());
        // The address bits that move.
        let moving = [0, u64::MAX, self.total_bytes() - 1, u64::MAX][self.kind as usize];
        if beat == 0 || moving == 0 { self.address } else { aligned & !moving | rising & moving }
    }

    /// The byte lanes that the beat at `address` may use, on a bus of `bus_bytes`, a power of two.
    #[inline]
    pub fn lanes(&self, address: u64, bus_bytes: u64) -> Lanes {
        let low = address & (bus_bytes - 1);
        let high = (low | (self.beat_bytes() - 1)) & (bus_bytes - 1);
        if bus_bytes <= 64 {
            return ((u64::MAX << low) & (u64::MAX >> (63 - high))).into();
        }
        (Lanes::MAX << low) & (Lanes::MAX >> (127 - high))
    }

    /// The lowest to the highest byte that the burst touches.
    #[inline]
    pub fn bytes(&self) -> RangeInclusive<u64> {
        let (first_beat_end, total) = (self.address | (self.beat_bytes() - 1), self.total_bytes());
        match self.kind {
            BurstKind::Fixed => self.address..=first_beat_end,
            BurstKind::Wrap => self.address & !(total - 1)..=self.address | (total - 1),
            _ => self.address..=first_beat_end.saturating_add(total - self.beat_bytes()),
        }
    }

    /// Whether an incrementing burst runs into the next 4 KB page. No other kind can.
    #[inline]
    pub fn crosses_page(&self) -> bool {
        let offset = (self.address % PAGE_BYTES) & !(self.beat_bytes() - 1);
        self.kind == BurstKind::Incr && offset + self.total_bytes() > PAGE_BYTES
    }
}

impl fmt::Display for Burst {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { address, beats, kind, .. } = self;
        write!(f, "{address:#x} {kind} {beats}x{}B", self.beat_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn from_3841_on_a_32_bit_bus_64_beats_fit_the_page_and_65_do_not() {
        assert!(!Burst::incr(3841, 2, 64).crosses_page());
        assert!(Burst::incr(3841, 2, 65).crosses_page());
    }

    #[test]
    fn three_single_bytes_from_address_1_climb_the_lanes() {
        let burst = Burst::incr(1, 0, 3);
        let lanes = [0, 1, 2].map(|beat| burst.lanes(burst.beat_address(beat), 4));
        assert_eq!(lanes, [0b0010, 0b0100, 0b1000]);
    }

    /// The right-hand sides are the specification's formulas, with division in place of masks.
    #[test]
    fn addresses_lanes_and_bounds_follow_the_specification() {
        let floor = |value: u64, multiple: u64| value / multiple * multiple;
        let mut draw = crate::base::Draw::new(1);
        for _ in 0..3000 {
            let bus = draw.below(8);
            let (size, kind) = (draw.range(0, bus) as u8, BurstKind::from_bits(draw.below(3)));
            let (bus, step, wraps) = (1 << bus, 1u64 << size, kind == BurstKind::Wrap);
            let beats = if wraps { 2 << draw.below(4) } else { draw.range(1, 16) };
            let start = floor(draw.below(1 << 40), if wraps { step } else { 1 });
            let burst = Burst { address: start, beats: beats as u16, size, kind };
            let (mut lowest, mut highest) = (u64::MAX, 0);
            for beat in 0..beats {
                let address = match kind {
                    BurstKind::Incr if beat > 0 => floor(start, step) + beat * step,
                    BurstKind::Wrap => {
                        floor(start, step * beats) + (start + beat * step) % (step * beats)
                    }
                    _ => start,
                };
                let lanes = address % bus..floor(address, step) % bus + step;
                assert_eq!(burst.beat_address(beat as u16), address, "{burst}");
                assert_eq!(burst.lanes(address, bus), lanes.map(|lane| 1 << lane).sum(), "{burst}");
                lowest = lowest.min(address);
                highest = highest.max(floor(address, step) + step - 1);
            }
            assert_eq!(burst.bytes(), lowest..=highest, "{burst}");
        }
    }
}
