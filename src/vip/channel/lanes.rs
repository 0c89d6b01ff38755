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

    #[inline]
    pub fn read(&self, item: &mut [u64]) {
        for (pin, word) in &self.narrow {
            item[*word] = pin.get();
        }
        for (pin, words) in &self.wide {
            pin.read(&mut item[words.clone()]);
        }
    }

    #[inline]
    pub fn write(&self, item: &[u64]) {
        for (pin, word) in &self.narrow {
            pin.put(item[*word]);
        }
        for (pin, words) in &self.wide {
            pin.write(&item[words.clone()]);
        }
    }

    /// Whether the pins hold `item`. Wide pins are read into `scratch`.
    #[inline]
    pub fn hold(&self, item: &[u64], scratch: &mut [u64]) -> bool {
        self.narrow.iter().fold(0, |changed, (pin, word)| changed | (pin.get() ^ item[*word])) == 0
            && self.wide.iter().all(|(pin, words)| {
                pin.read(&mut scratch[words.clone()]);
                scratch[words.clone()] == item[words.clone()]
            })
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
