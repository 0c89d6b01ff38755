//! A quick running hash of what a run observed.

/// Tells runs apart; it is not cryptographic. Stored in run records, so the function never changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Digest(u64);

impl Digest {
    /// Adds a word. Each step is a bijection, so one changed word always changes the result.
    #[inline]
    pub fn add(&mut self, word: u64) {
        self.0 =
            (self.0.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1);
    }

    /// Adds text.
    pub fn add_text(&mut self, text: &str) {
        self.add(text.len() as u64);
        text.bytes().for_each(|byte| self.add(byte.into()));
    }

    /// The hash of everything added so far.
    #[inline]
    pub fn value(self) -> u64 {
        super::draw::mix(self.0)
    }
}
