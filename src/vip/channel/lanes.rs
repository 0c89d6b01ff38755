//! Moves fields between items and pins.

use std::ops::Range;

use crate::sim::Pin;
use crate::vip::Field;

/// The pins of some fields. Most fit a word, and those take the short way.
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

    #[inline(always)]
    pub fn read(&self, item: &mut [u64]) {
        for (pin, word) in &self.narrow {
            item[*word] = pin.get();
        }
        if !self.wide.is_empty() {
            self.read_wide(item);
        }
    }

    #[inline(never)]
    fn read_wide(&self, item: &mut [u64]) {
        self.wide.iter().for_each(|(pin, words)| pin.read(&mut item[words.clone()]));
    }

    #[inline(always)]
    pub fn write(&self, item: &[u64]) {
        for (pin, word) in &self.narrow {
            pin.put(item[*word]);
        }
        if !self.wide.is_empty() {
            self.write_wide(item);
        }
    }

    #[inline(never)]
    fn write_wide(&self, item: &[u64]) {
        self.wide.iter().for_each(|(pin, words)| pin.write(&item[words.clone()]));
    }

    /// Whether the pins hold `item`. Wide pins are read into `scratch`.
    #[inline(always)]
    pub fn hold(&self, item: &[u64], scratch: &mut [u64]) -> bool {
        let mut changed = 0;
        for (pin, word) in &self.narrow {
            changed |= pin.get() ^ item[*word];
        }
        changed == 0 && (self.wide.is_empty() || self.hold_wide(item, scratch))
    }

    #[inline(never)]
    fn hold_wide(&self, item: &[u64], scratch: &mut [u64]) -> bool {
        self.read_wide(scratch);
        self.wide.iter().all(|(_, words)| scratch[words.clone()] == item[words.clone()])
    }

    /// Drives bits derived from `noise` on every pin.
    #[inline]
    pub fn scramble(&self, mut noise: u64, scratch: &mut [u64]) {
        let mut next = || {
            noise = noise.rotate_left(19);
            noise
        };
        for (pin, _) in &self.narrow {
            pin.put(next());
        }
        for (pin, words) in &self.wide {
            scratch[words.clone()].fill_with(&mut next);
            pin.write(&scratch[words.clone()]);
        }
    }
}
