//! Moves fields between items and pins.

use std::ops::Range;

use crate::sim::Pin;
use crate::vip::Field;
use crate::vip::items::{ANY, sized};

/// The pins of some fields. Most fit a word, and those take the short way.
///
/// An `N` other than [`ANY`] must be what [`Lanes::short_way`] gave.
#[derive(Clone, Default)]
pub(super) struct Lanes {
    narrow: Vec<(Pin, usize)>,
    wide: Vec<(Pin, Range<usize>)>,
}

impl Lanes {
    pub fn add(&mut self, pin: &Pin, field: Field) {
        match field.range() {
            words if words.len() == 1 => self.narrow.push((pin.clone(), words.start)),
            words => self.wide.push((pin.clone(), words)),
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.narrow.is_empty() && self.wide.is_empty()
    }

    /// `words`, if each word of an item has a pin of its own here; otherwise [`ANY`].
    pub fn short_way(&self, words: usize) -> usize {
        let is_dense = self.wide.is_empty() && self.narrow.iter().map(|lane| lane.1).eq(0..words);
        if is_dense { words } else { ANY }
    }

    /// Each narrow pin, with the position of its word.
    #[inline(always)]
    fn narrow<const N: usize>(&self) -> impl Iterator<Item = (&Pin, usize)> {
        let lanes = sized::<N, _>(&self.narrow).iter().enumerate();
        lanes.map(|(at, (pin, word))| (pin, if N == ANY { *word } else { at }))
    }

    #[inline(always)]
    fn has_wide<const N: usize>(&self) -> bool {
        N == ANY && !self.wide.is_empty()
    }

    #[inline(always)]
    pub fn read<const N: usize>(&self, item: &mut [u64]) {
        assert!(item.len() >= N);
        for (pin, word) in self.narrow::<N>() {
            item[word] = pin.get();
        }
        if self.has_wide::<N>() {
            self.read_wide(item);
        }
    }

    #[inline(never)]
    fn read_wide(&self, item: &mut [u64]) {
        self.wide.iter().for_each(|(pin, words)| pin.read(&mut item[words.clone()]));
    }

    #[inline(always)]
    pub fn write<const N: usize>(&self, item: &[u64]) {
        let item = sized::<N, _>(item);
        for (pin, word) in self.narrow::<N>() {
            pin.drive(item[word]);
        }
        if self.has_wide::<N>() {
            self.write_wide(item);
        }
    }

    #[inline(never)]
    fn write_wide(&self, item: &[u64]) {
        self.wide.iter().for_each(|(pin, words)| pin.write(&item[words.clone()]));
    }

    /// Whether the pins hold `item`. Wide pins are read into `scratch`.
    #[inline(always)]
    pub fn hold<const N: usize>(&self, item: &[u64], scratch: &mut [u64]) -> bool {
        let (item, mut changed) = (sized::<N, _>(item), 0);
        for (pin, word) in self.narrow::<N>() {
            changed |= pin.get() ^ item[word];
        }
        changed == 0 && (!self.has_wide::<N>() || self.hold_wide(item, scratch))
    }

    #[inline(never)]
    fn hold_wide(&self, item: &[u64], scratch: &mut [u64]) -> bool {
        self.read_wide(scratch);
        self.wide.iter().all(|(_, words)| scratch[words.clone()] == item[words.clone()])
    }

    /// Drives bits derived from `noise` on every pin.
    #[inline(always)]
    pub fn scramble<const N: usize>(&self, mut noise: u64, scratch: &mut [u64]) {
        for (pin, _) in self.narrow::<N>() {
            pin.drive(stir(&mut noise));
        }
        if self.has_wide::<N>() {
            self.scramble_wide(noise, scratch);
        }
    }

    #[inline(never)]
    fn scramble_wide(&self, mut noise: u64, scratch: &mut [u64]) {
        for (pin, words) in &self.wide {
            scratch[words.clone()].fill_with(|| stir(&mut noise));
            pin.write(&scratch[words.clone()]);
        }
    }
}

#[inline(always)]
fn stir(noise: &mut u64) -> u64 {
    *noise = noise.rotate_left(19);
    *noise
}
