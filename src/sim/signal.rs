//! Pins whose writes wait for the right instant.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::{Direction, Pin};
use crate::base::{Bits, Result, bits};

/// A pin as sequences and components use it. It reads at once, but what is written to it after a
/// rising edge is driven on that clock's falling edge, so a write can never race with the design.
#[derive(Clone)]
pub struct Signal {
    pin: Pin,
    /// The values below this need no further check: it is 0 unless this is an input of one word.
    plain_below: u64,
    /// Where its first word is in [`Signals::words`].
    first_word: usize,
    queue: Rc<Queue>,
}

struct Queue {
    /// The clocks whose rising edge is being sampled, or all of them between edges.
    sampling: Cell<u64>,
    /// In the order in which they were made, since two signals may share bits.
    writes: RefCell<Vec<Write>>,
}

#[derive(Clone, Copy)]
struct Write {
    word: usize,
    value: u64,
    /// The clocks whose falling edge drives the value.
    due: u64,
}

impl Signal {
    /// The pin itself, for its name, width and direction.
    #[inline]
    pub fn pin(&self) -> &Pin {
        &self.pin
    }

    /// The low 64 bits.
    #[inline]
    pub fn get(&self) -> u64 {
        self.pin.get()
    }

    /// Whether a one-bit signal is 1.
    #[inline]
    pub fn is_high(&self) -> bool {
        self.pin.is_high()
    }

    /// The whole value.
    pub fn bits(&self) -> Bits {
        self.pin.bits()
    }

    /// Drives an input. A value that is too wide, or a pin that is not an input, is an error that
    /// names the pin.
    #[inline]
    pub fn set(&self, value: u64) -> Result<()> {
        if value >= self.plain_below {
            return self.set_bits(value);
        }
        self.schedule(0, value);
        Ok(())
    }

    /// As [`Signal::set`], for a value of any width.
    #[inline(never)]
    pub fn set_bits(&self, value: impl Into<Bits>) -> Result<()> {
        if self.pin.direction() != Direction::Input {
            // The pin refuses this, and says how such a pin can be driven.
            return self.pin.set(value);
        }
        let value = value.into().fit(self.pin.name(), self.pin.width())?;
        value.words().iter().enumerate().for_each(|(index, &word)| self.schedule(index, word));
        Ok(())
    }

    #[inline]
    fn schedule(&self, index: usize, value: u64) {
        let write = Write { word: self.first_word + index, value, due: self.queue.sampling.get() };
        self.queue.writes.borrow_mut().push(write);
    }
}

/// Makes [`Signal`]s, and drives what was written to them.
pub(crate) struct Signals {
    /// Each input's bits, 64 at a time.
    words: Vec<Pin>,
    queue: Rc<Queue>,
}

impl Signals {
    pub fn new() -> Self {
        let queue = Queue { sampling: Cell::new(u64::MAX), writes: RefCell::default() };
        Self { words: Vec::new(), queue: Rc::new(queue) }
    }

    pub fn add(&mut self, pin: Pin) -> Signal {
        let (first_word, width) = (self.words.len(), pin.width());
        let is_input = pin.direction() == Direction::Input;
        if is_input {
            let word = |lsb| pin.slice(lsb, (width - lsb).min(64)).ok();
            self.words.extend((0..width).step_by(64).filter_map(word));
        }
        let plain_below =
            if is_input && width <= 64 { bits::mask(width).saturating_add(1) } else { 0 };
        Signal { pin, plain_below, first_word, queue: self.queue.clone() }
    }

    /// Later writes wait for the falling edge of any of these clocks.
    #[inline]
    pub fn wait_for(&self, clocks: u64) {
        self.queue.sampling.set(clocks);
    }

    /// Drives the writes that waited for one of these clocks.
    #[inline(always)]
    pub fn drive(&self, falling: u64) {
        if !self.queue.writes.borrow().is_empty() {
            self.drive_where(|due| due & falling != 0);
        }
    }

    /// As [`Signals::drive`], where there is only one clock.
    #[inline(always)]
    pub fn drive_all(&self) {
        let writes = &mut *self.queue.writes.borrow_mut();
        writes.iter().for_each(|write| self.words[write.word].drive(write.value));
        writes.clear();
    }

    /// Drives the writes that were made between edges.
    pub fn drive_untimed(&self) {
        self.drive_where(|due| due == u64::MAX);
    }

    #[inline(never)]
    fn drive_where(&self, is_due: impl Fn(u64) -> bool) {
        let (writes, mut kept) = (&mut *self.queue.writes.borrow_mut(), 0);
        for at in 0..writes.len() {
            let write = writes[at];
            if is_due(write.due) {
                self.words[write.word].drive(write.value);
                // An earlier write that is still waiting must not undo this one.
                let overtaken = writes[..kept].iter_mut().filter(|old| old.word == write.word);
                overtaken.for_each(|old| old.value = write.value);
            } else {
                writes[kept] = write;
                kept += 1;
            }
        }
        writes.truncate(kept);
    }
}
