//! The random numbers of one transaction.

use super::bits::{mask, words_for};

const GOLDEN_GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

/// The SplitMix64 output function.
#[inline]
pub(super) fn mix(mut z: u64) -> u64 {
    z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

/// A SplitMix64 generator whose draws the shrinker can force to zero, one by one.
///
/// Every method maps a zero draw to its simplest result: the low end of a range, `false`, the
/// first option. Stored seeds rely on these mappings, so they never change.
#[derive(Clone, Debug)]
pub struct Draw {
    state: u64,
    /// Bit n forces draw n to zero; the top bit stands for all later draws too.
    zeroed: i64,
}

impl Draw {
    /// A generator that depends on `seed` alone. Stimulus takes its generators from a
    /// [`Stream`](super::Stream) instead, so that it can be shrunk.
    #[inline]
    pub fn new(seed: u64) -> Self {
        Self { state: seed, zeroed: 0 }
    }

    #[inline]
    pub(super) fn for_transaction(key: u64, index: u64, zeroed: u64) -> Self {
        let state = mix(key.wrapping_add(index.wrapping_mul(GOLDEN_GAMMA)));
        Self { state, zeroed: zeroed as i64 }
    }

    /// 64 random bits.
    #[inline]
    pub fn word(&mut self) -> u64 {
        self.state = self.state.wrapping_add(GOLDEN_GAMMA);
        let keep = (self.zeroed & 1).wrapping_sub(1) as u64;
        self.zeroed >>= 1;
        mix(self.state) & keep
    }

    /// A number from 0 up to but not including `bound`; 0 if `bound` is 0.
    #[inline]
    pub fn below(&mut self, bound: u64) -> u64 {
        ((u128::from(self.word()) * u128::from(bound)) >> 64) as u64
    }

    /// A number from `low` to `high`, both included; `low` if `high` is below it.
    #[inline]
    pub fn range(&mut self, low: u64, high: u64) -> u64 {
        let span = u128::from(high.saturating_sub(low)) + 1;
        low + ((u128::from(self.word()) * span) >> 64) as u64
    }

    /// True `times` out of `out_of`.
    #[inline]
    pub fn chance(&mut self, times: u64, out_of: u64) -> bool {
        self.below(out_of) >= out_of.saturating_sub(times)
    }

    /// A number from 0 up to but not including 1.
    #[inline]
    pub fn fraction(&mut self) -> f64 {
        (self.word() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// One of `options`, or `None` if there are none.
    #[inline]
    pub fn pick<'a, T>(&mut self, options: &'a [T]) -> Option<&'a T> {
        options.get(self.below(options.len() as u64) as usize)
    }

    /// Puts `items` in a random order. Zero draws leave the order alone.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for index in 0..items.len().saturating_sub(1) {
            items.swap(index, index + self.below((items.len() - index) as u64) as usize);
        }
    }

    /// A generator for bulk data that costs this one a single draw. If that draw is forced to
    /// zero, so is all the data.
    #[inline]
    pub fn fork(&mut self) -> Self {
        let zeroed = -(self.zeroed & 1);
        Self { state: self.word(), zeroed }
    }

    /// Fills `bytes` with random data, for one draw.
    #[inline]
    pub fn fill_bytes(&mut self, bytes: &mut [u8]) {
        let mut data = self.fork();
        let (words, rest) = bytes.as_chunks_mut::<8>();
        words.iter_mut().for_each(|word| *word = data.word().to_le_bytes());
        rest.copy_from_slice(&data.word().to_le_bytes()[..rest.len()]);
    }

    /// A value of 1 to 64 bits, for one draw: a corner value one time in four, otherwise uniform.
    /// Corners are zero, all ones, one bit set or clear, low or high runs of ones, small numbers
    /// and those just below the top.
    #[inline]
    pub fn value(&mut self, width: u32) -> u64 {
        let word = self.word();
        // The selector comes from a product, so that it is not just some bits of the value.
        let selector = word.wrapping_mul(GOLDEN_GAMMA) >> 32;
        let bit = ((selector & 0xffff) * u64::from(width.min(64))) >> 16;
        let (one, small) = (1u64 << bit, selector >> 16 & 7);
        // No branch, because one on random data is mispredicted.
        let kind = selector >> 27;
        let corner = [0, one, one - 1, small][kind as usize >> 1 & 3] ^ (kind & 1).wrapping_neg();
        std::hint::select_unpredictable(kind < 8, corner, word) & mask(width)
    }

    /// As [`Draw::value`], for a value of any width.
    #[inline]
    pub fn wide_value(&mut self, width: u32, words: &mut [u64]) {
        if let [word] = words {
            *word = self.value(width);
            return;
        }
        let mut data = self.fork();
        let (shape, bit) = (data.below(16), data.below(width.into()));
        for (index, word) in words.iter_mut().enumerate().take(words_for(width)) {
            let one = u64::from(bit / 64 == index as u64) << (bit % 64);
            let value = match shape {
                0 => 0,
                1 => !0,
                2 => one,
                3 => !one,
                4 | 5 => data.value(64),
                _ => data.word(),
            };
            *word = value & mask(width - index as u32 * 64);
        }
    }
}

/// Lets `rand`'s distributions use a transaction's draws. Their results may change between
/// versions of `rand`, and with them what a stored seed means.
impl rand::RngCore for Draw {
    fn next_u32(&mut self) -> u32 {
        (self.word() >> 32) as u32
    }

    fn next_u64(&mut self) -> u64 {
        self.word()
    }

    fn fill_bytes(&mut self, bytes: &mut [u8]) {
        Draw::fill_bytes(self, bytes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_generator_is_splitmix64() {
        // The published outputs for seed 1234567.
        let mut draw = Draw::new(1_234_567);
        let outputs = [draw.word(), draw.word(), draw.word()];
        assert_eq!(outputs, [6457827717110365317, 3203168211198807973, 9817491932198370423]);
    }

    #[test]
    fn zeroed_draws_give_the_simplest_results_and_leave_the_others_alone() {
        let mut all = Draw::for_transaction(1, 2, u64::MAX);
        let mut bytes = [1; 11];
        all.fill_bytes(&mut bytes);
        assert_eq!(
            (all.range(3, 9), all.chance(9, 10), all.value(17), bytes),
            (3, false, 0, [0; 11])
        );

        let (mut plain, mut edited) =
            (Draw::for_transaction(1, 2, 0), Draw::for_transaction(1, 2, 2));
        assert_eq!(plain.word(), edited.word());
        assert_eq!((plain.word() != 0, edited.word()), (true, 0));
        assert_eq!(plain.word(), edited.word());
    }

    #[test]
    fn values_reach_the_corners_and_everything_else() {
        let mut draw = Draw::new(1);
        let narrow: std::collections::BTreeSet<u64> = (0..20_000).map(|_| draw.value(8)).collect();
        assert_eq!(narrow.len(), 256);
        let wide: Vec<u64> = (0..20_000).map(|_| draw.value(64)).collect();
        for corner in [0, 1, u64::MAX, u64::MAX - 1, 1 << 63, u64::MAX >> 1] {
            assert!(wide.contains(&corner), "{corner:#x}");
        }
    }
}
