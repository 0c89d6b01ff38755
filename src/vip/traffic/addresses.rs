//! Addresses that come back often enough for reads to find what writes left.

use crate::base::{Choices, Draw, Knob, bits};

/// Draws addresses up to a highest one. Those made for the same name favour the same places.
#[derive(Clone)]
pub(crate) struct Addresses {
    highest: u64,
    /// The low bits that are always zero.
    alignment: u64,
    /// An address, those one bit away from it (which a dropped address bit confuses with it), and
    /// both ends of the range.
    favourites: Vec<u64>,
    kinds: Knob,
}

impl Addresses {
    pub fn new(choices: &Choices, name: &str, highest: u64, step: u64) -> Self {
        let base = choices.setup(name).range(0, highest);
        let alignment = step.max(1) - 1;
        let flipped = (0..u64::BITS).map(|bit| 1 << bit & !alignment).filter(|&bit| bit != 0);
        let neighbours = flipped.map(|bit| base ^ bit).filter(|&address| address <= highest);
        let favourites = [base, 0, highest].into_iter().chain(neighbours).collect();
        let kinds = [("same", 2), ("near", 2), ("favourite", 5), ("any", 3)];
        let kinds = choices.knob(&format!("{name}.addresses"), &kinds);
        Self { highest, alignment, favourites, kinds }
    }

    #[inline]
    pub fn draw(&self, draw: &mut Draw) -> u64 {
        let address = match self.kinds.pick(draw) {
            0 => self.favourites[draw.below(2) as usize],
            1 => self.favourites[0] ^ draw.below(16).wrapping_mul(self.alignment + 1),
            2 => self.favourites[draw.below(self.favourites.len() as u64) as usize],
            _ => draw.range(0, self.highest),
        };
        address.min(self.highest) & !self.alignment
    }

    pub fn for_width(choices: &Choices, name: &str, width: u32) -> Self {
        Self::new(choices, name, bits::mask(width), 1)
    }
}
