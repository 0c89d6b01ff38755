//! A sparse memory that knows which bytes were never written.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use crate::base::Draw;
use crate::sim::SharedMemory;

/// One bit per byte lane of a bus of up to 1024 bits. Bit 0 is the lowest byte.
pub type Lanes = u128;

const PAGE_WORDS: usize = 512;
const RECENT_PAGES: usize = 64;

/// For each set of eight lanes, a word with those bytes all ones.
static BYTE_MASKS: [u64; 256] = {
    let mut masks = [0; 256];
    let mut lanes = 1;
    while lanes < 256 {
        masks[lanes] = masks[lanes & (lanes - 1)] | 0xff << (8 * lanes.trailing_zeros());
        lanes += 1;
    }
    masks
};

/// A word with all ones in the bytes that `lanes` names.
#[inline]
pub(crate) fn byte_mask(lanes: u8) -> u64 {
    BYTE_MASKS[usize::from(lanes)]
}

/// Some of the bytes of an aligned 64-bit word.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Word {
    pub data: u64,
    pub lanes: u8,
}

impl Word {
    #[inline]
    pub fn only(self, lanes: u8) -> Self {
        Self { data: self.data, lanes: self.lanes & lanes }
    }

    /// Takes the bytes that `newer` has.
    #[inline]
    pub fn overlay(&mut self, newer: Self) {
        self.data ^= (self.data ^ newer.data) & byte_mask(newer.lanes);
        self.lanes |= newer.lanes;
    }

    /// The lanes of `self` that hold the same byte in `data`.
    #[inline]
    pub fn agrees(self, data: u64) -> u8 {
        const LOW_BITS: u64 = 0x7f7f_7f7f_7f7f_7f7f;
        let difference = self.data ^ data;
        let zero_bytes = !(((difference & LOW_BITS) + LOW_BITS) | difference | LOW_BITS);
        // The product gathers the top bit of each byte into the top byte.
        ((zero_bytes >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8 & self.lanes
    }
}

/// Cuts a bus word at `address`, which is a multiple of the bus width, into aligned 64-bit words,
/// and visits each with its address divided by eight.
#[inline(always)]
pub(super) fn each_word(
    address: u64,
    data: &[u64],
    lanes: Lanes,
    mut visit: impl FnMut(u64, Word),
) {
    let (first, skew) = (address / 8, address % 8);
    let word = |data: u64, lanes: u8| Word { data: data << (8 * skew), lanes: lanes << skew };
    if let [only] = data {
        let word = word(*only, lanes as u8);
        return if word.lanes != 0 {
            visit(first, word)
        };
    }
    let words = data.iter().zip(lanes.to_le_bytes()).map(|(&data, lanes)| word(data, lanes));
    (first..).zip(words).filter(|(_, word)| word.lanes != 0).for_each(|(at, word)| visit(at, word));
}

#[derive(Clone)]
struct Page {
    data: [u64; PAGE_WORDS],
    written: [u8; PAGE_WORDS],
}

/// Bytes in a 64-bit address space. Only pages that were written take room.
///
/// Share one between a responder and a test with `Rc<RefCell<Memory>>`; the test's reads and writes
/// are then back-door accesses.
///
/// ```
/// use pinwright::vip::Memory;
/// let mut memory = Memory::default();
/// memory.write_lanes(0x1000, &[0x4433_2211], 0b0110);
/// assert_eq!((memory.byte(0x1000), memory.byte(0x1001)), (None, Some(0x22)));
/// ```
#[derive(Clone)]
pub struct Memory {
    pages: Vec<Box<Page>>,
    positions: FxHashMap<u64, usize>,
    /// Page numbers with their positions, so that the beats of a burst need no hashing.
    recent: [Cell<(u64, usize)>; RECENT_PAGES],
    noise: Option<u64>,
}

/// A memory whose unwritten bytes read as zero.
impl Default for Memory {
    fn default() -> Self {
        let recent = std::array::from_fn(|_| Cell::new((u64::MAX, 0)));
        Self { pages: Vec::new(), positions: FxHashMap::default(), recent, noise: None }
    }
}

impl SharedMemory for Memory {
    fn load(&mut self, address: u64, data: &mut [u8]) {
        self.read(address, data);
    }

    fn store(&mut self, address: u64, data: &[u8]) {
        self.write(address, data);
    }
}

impl Memory {
    /// A memory whose unwritten bytes read as random values that `seed` and the address fix.
    pub fn with_noise(seed: u64) -> Self {
        Self { noise: Some(seed), ..Self::default() }
    }

    /// Makes every byte unwritten.
    pub fn clear(&mut self) {
        self.pages.iter_mut().for_each(|page| page.written.fill(0));
    }

    /// The byte at `address`, if it was written.
    pub fn byte(&self, address: u64) -> Option<u8> {
        let (word, lane) = (self.word(address / 8), address % 8);
        (word.lanes >> lane & 1 == 1).then_some((word.data >> (8 * lane)) as u8)
    }

    /// Stores `bytes` from `address` up.
    pub fn write(&mut self, address: u64, bytes: &[u8]) {
        for (offset, &byte) in bytes.iter().enumerate() {
            self.write_lanes(address.wrapping_add(offset as u64), &[byte.into()], 1);
        }
    }

    /// Fills `bytes` from `address` up.
    pub fn read(&self, address: u64, bytes: &mut [u8]) {
        for (offset, byte) in bytes.iter_mut().enumerate() {
            let mut word = [0];
            self.read_lanes(address.wrapping_add(offset as u64), &mut word);
            *byte = word[0] as u8;
        }
    }

    /// Stores the `lanes` of a bus word. The bus is a power of two of bytes wide, and `address`,
    /// that of lane 0, is a multiple of its width.
    #[inline]
    pub fn write_lanes(&mut self, address: u64, data: &[u64], lanes: Lanes) {
        each_word(address, data, lanes, |index, word| {
            self.exchange(index, word, 0);
        });
    }

    /// Fills a bus word, addressed as for [`Memory::write_lanes`]. Bits above the width of a bus
    /// narrower than 64 bits hold the bytes that follow.
    #[inline]
    pub fn read_lanes(&self, address: u64, data: &mut [u64]) {
        for (index, data) in (address / 8..).zip(data) {
            let stored = self.word(index);
            let mut word = Word::default();
            if let Some(seed) = self.noise.filter(|_| stored.lanes != u8::MAX) {
                word.data = Draw::new(seed.wrapping_add(index)).word();
            }
            word.overlay(stored);
            *data = word.data >> (8 * (address % 8));
        }
    }

    /// The written bytes of the word at eight times `index`.
    #[inline]
    pub(super) fn word(&self, index: u64) -> Word {
        let (number, offset) = (index / PAGE_WORDS as u64, index as usize % PAGE_WORDS);
        self.position(number).map_or_else(Word::default, |position| {
            let page = &self.pages[position];
            Word { data: page.data[offset], lanes: page.written[offset] }
        })
    }

    /// Stores `word`, then makes the `forget` lanes unwritten. Returns what was there before.
    #[inline]
    pub(super) fn exchange(&mut self, index: u64, word: Word, forget: u8) -> Word {
        let (number, offset) = (index / PAGE_WORDS as u64, index as usize % PAGE_WORDS);
        let position = self.position(number).unwrap_or_else(|| self.add_page(number));
        let page = &mut self.pages[position];
        let before = Word { data: page.data[offset], lanes: page.written[offset] };
        let mut after = before;
        after.overlay(word);
        (page.data[offset], page.written[offset]) = (after.data, after.lanes & !forget);
        before
    }

    #[inline]
    fn position(&self, number: u64) -> Option<usize> {
        let recent = &self.recent[number as usize % RECENT_PAGES];
        if recent.get().0 != number {
            recent.set((number, *self.positions.get(&number)?));
        }
        Some(recent.get().1)
    }

    #[cold]
    fn add_page(&mut self, number: u64) -> usize {
        self.pages.push(Box::new(Page { data: [0; PAGE_WORDS], written: [0; PAGE_WORDS] }));
        self.positions.insert(number, self.pages.len() - 1);
        self.pages.len() - 1
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn it_behaves_as_a_map_of_bytes_at_every_bus_width() {
        let (mut memory, mut model, mut draw) = (Memory::default(), BTreeMap::new(), Draw::new(1));
        let places = [0, 0xf80, 0x40_000, 1 << 40, u64::MAX - 0xff];
        for _ in 0..2000 {
            let width = 1u64 << draw.below(8);
            let address = (draw.pick(&places).unwrap() + draw.below(0x100)) & !(width - 1);
            let mut data: Vec<u64> = (0..width.div_ceil(8)).map(|_| draw.word()).collect();
            let byte =
                |data: &[u64], lane: u64| data[lane as usize / 8].to_le_bytes()[lane as usize % 8];
            let lanes =
                (Lanes::from(draw.word()) << 64 | Lanes::from(draw.word())) >> (128 - width);
            memory.write_lanes(address, &data, lanes);
            for lane in (0..width).filter(|lane| lanes >> lane & 1 == 1) {
                model.insert(address + lane, byte(&data, lane));
            }
            memory.read_lanes(address, &mut data);
            for lane in 0..width {
                let expected = model.get(&(address + lane)).copied();
                assert_eq!(memory.byte(address + lane), expected);
                assert_eq!(byte(&data, lane), expected.unwrap_or(0));
            }
        }
    }

    #[test]
    fn noise_is_steady_takes_no_room_and_yields_to_writes() {
        let mut memory = Memory::with_noise(7);
        let (mut before, mut after) = ([0; 16], [0; 16]);
        memory.read(0xffb, &mut before);
        assert!(before != [0; 16] && memory.pages.is_empty());
        memory.write(0xfff, &[1, 2]);
        memory.read(0xffb, &mut after);
        before[4..6].copy_from_slice(&[1, 2]);
        assert_eq!(before, after);
        memory.clear();
        assert_eq!(memory.byte(0xfff), None);
    }

    #[test]
    fn words_agree_lane_by_lane() {
        let word = Word { data: 0x8000_7f01_ff00_0180, lanes: 0b1111_1110 };
        assert_eq!(word.agrees(0x0000_7f00_ff01_0180), 0b0110_1010);
    }
}
