//! A queue of items, and short ways for items of a few words.
//!
//! Loops over one to four words cost more than the work in them. So the busiest functions take the
//! count as a constant `N`, which [`with_words!`] picks. [`ANY`] stands for every other count.

/// As `N`: the count is not known until the run.
pub(super) const ANY: usize = 0;

/// Evaluates the body with the constant set to `words`, or to [`ANY`].
macro_rules! with_words {
    ($words:expr, $n:ident => $body:expr) => {
        with_words!($words, $n => $body, 1 2 3 4)
    };
    ($words:expr, $n:ident => $body:expr, $($count:literal)*) => {
        match $words {
            $($count => {
                const $n: usize = $count;
                $body
            })*
            _ => {
                const $n: usize = $crate::vip::items::ANY;
                $body
            }
        }
    };
}
pub(super) use with_words;

/// `all`, whose length is `N`.
#[inline(always)]
pub(super) fn sized<const N: usize, T>(all: &[T]) -> &[T] {
    if N == ANY { all } else { &all[..N] }
}

/// A queue of items of one length that allocates only to grow.
#[derive(Clone, Debug, Default)]
pub(super) struct Items {
    words: Vec<u64>,
    stride: usize,
    /// Where the first item starts, and where the next will.
    head: usize,
    tail: usize,
    len: usize,
    capacity: usize,
}

impl Items {
    pub fn new(stride: usize) -> Self {
        Self { stride, ..Self::default() }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn front(&self) -> Option<&[u64]> {
        (self.len > 0).then(|| &self.words[self.head..self.head + self.stride])
    }

    /// Appends an item that holds whatever its slot last held.
    #[inline(always)]
    pub fn push(&mut self) -> &mut [u64] {
        if self.len == self.capacity {
            self.grow();
        }
        let slot = self.tail..self.tail + self.stride;
        (self.tail, self.len) = (self.wrapped(slot.end), self.len + 1);
        &mut self.words[slot]
    }

    #[inline(always)]
    pub fn pop(&mut self) {
        if self.len > 0 {
            (self.head, self.len) = (self.wrapped(self.head + self.stride), self.len - 1);
        }
    }

    #[inline(always)]
    fn wrapped(&self, place: usize) -> usize {
        std::hint::select_unpredictable(place == self.words.len(), 0, place)
    }

    pub fn clear(&mut self) {
        (self.head, self.len) = (self.tail, 0);
    }

    #[cold]
    fn grow(&mut self) {
        self.words.rotate_left(self.head);
        (self.head, self.tail, self.capacity) = (0, self.words.len(), (self.capacity * 2).max(4));
        self.words.resize(self.capacity * self.stride, 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Draw;

    #[test]
    fn items_leave_in_the_order_in_which_they_came() {
        let (mut items, mut model) = (Items::new(2), std::collections::VecDeque::new());
        let mut draw = Draw::new(1);
        for _ in 0..2000 {
            if draw.chance(1, 200) {
                model.clear();
                items.clear();
            } else if draw.chance(3, 5) {
                model.push_back([draw.word(), draw.word()]);
                items.push().copy_from_slice(model.back().unwrap());
            } else {
                model.pop_front();
                items.pop();
            }
            assert_eq!(items.front(), model.front().map(|item| &item[..]));
        }
    }
}
