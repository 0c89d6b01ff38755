//! How steering sends random traffic toward the bins of the user's cover points.

use std::cell::RefCell;
use std::rc::Rc;

use smallvec::SmallVec;

use super::bins::Span;
use crate::base::{Draw, Knob, bits};
use crate::vip::Field;

/// Some bits of a field, at most 64.
#[derive(Clone, Copy, Debug)]
pub(super) struct Part {
    pub field: Field,
    pub lsb: u32,
    pub width: u32,
}

/// A range that steering wants some bits of a field to lie in.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wish {
    part: Part,
    low: u64,
    /// How far the range reaches above `low`. It wraps if it holds negative numbers.
    reach: u64,
}

impl Wish {
    /// The field that it is about.
    pub fn field(&self) -> Field {
        self.part.field
    }

    /// Puts a value of the range into an item. Use this only where any value is legal.
    pub fn grant(&self, item: &mut [u64], draw: &mut Draw) {
        let Part { field, lsb, width } = self.part;
        bits::insert(&mut item[field.range()], lsb, width, self.draw(draw));
    }

    /// `value` with its bits in the range, for a field of up to 64 bits that is not in an item yet.
    pub fn applied_to(&self, value: u64, draw: &mut Draw) -> u64 {
        let (Part { lsb, width, .. }, mut words) = (self.part, [value]);
        bits::insert(&mut words, lsb, width, self.draw(draw));
        words[0]
    }

    fn draw(&self, draw: &mut Draw) -> u64 {
        self.low.wrapping_add(draw.range(0, self.reach))
    }

    /// Whether an item has a value of the range.
    pub fn is_met(&self, item: &[u64]) -> bool {
        let Part { field, lsb, width } = self.part;
        let value = bits::extract(&item[field.range()], lsb, width);
        value.wrapping_sub(self.low) & bits::mask(width) <= self.reach
    }
}

/// A point's knob, and the bins of each part that it covers: one, or several for a cross.
pub(super) struct Aim {
    pub knob: Knob,
    pub parts: Vec<(Part, Vec<Vec<Span>>)>,
}

/// The cover points on a channel's fields that this run is steered toward. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct Aims(Rc<RefCell<Vec<Aim>>>);

impl Aims {
    pub(super) fn add(&self, aim: Aim) {
        self.0.borrow_mut().push(aim);
    }

    /// Whether the run is steered toward none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    /// What is wished of the next item. It draws nothing unless the run is steered. Whoever makes
    /// the item meets the wishes that leave it legal, and drops the others.
    pub fn wishes(&self, draw: &mut Draw) -> SmallVec<[Wish; 4]> {
        let mut wishes = SmallVec::new();
        for Aim { knob, parts } in &*self.0.borrow() {
            // The first option leaves the fields free. The last part of a cross changes fastest.
            let Some(mut option) = knob.pick(draw).checked_sub(1) else { continue };
            for (part, bins) in parts.iter().rev() {
                let wish = |&(low, high): &Span| Wish {
                    part: *part,
                    low: low as u64,
                    reach: (high - low) as u64,
                };
                wishes.extend(draw.pick(&bins[option % bins.len()]).map(wish));
                option /= bins.len();
            }
        }
        wishes
    }
}
