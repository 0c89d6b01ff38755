//! Pins whose writes wait for the right instant.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::{Direction, Pin};
use crate::base::{Bits, Result, bits};

/// A pin as sequences and components use it. It reads at once, but what is written to it after a
/// rising edge is driven on that clock's falling edge, so a write can never race with the design.
#[derive(Clone)]
pub struct Signal {
    slot: Rc<Slot>,
    timing: Rc<Timing>,
}

struct Slot {
    pin: Pin,
    narrow: Cell<u64>,
    wide: RefCell<Option<Bits>>,
    /// The clocks whose falling edge drives the value; none if nothing waits.
    due: Cell<u64>,
}

struct Timing {
    /// The clocks whose rising edge is being sampled, or all of them between edges.
    sampling: Cell<u64>,
    waiting: Cell<bool>,
}

impl Signal {
    /// The pin itself, for its name, width and direction.
    pub fn pin(&self) -> &Pin {
        &self.slot.pin
    }

    /// The low 64 bits.
    #[inline]
    pub fn get(&self) -> u64 {
        self.slot.pin.get()
    }

    /// Whether a one-bit signal is 1.
    #[inline]
    pub fn is_high(&self) -> bool {
        self.slot.pin.is_high()
    }

    /// The whole value.
    pub fn bits(&self) -> Bits {
        self.slot.pin.bits()
    }

    /// Drives an input. A value that is too wide, or a pin that is not an input, is an error that
    /// names the pin.
    #[inline]
    pub fn set(&self, value: u64) -> Result<()> {
        let pin = &self.slot.pin;
        if pin.width() > 64 || value > bits::mask(pin.width()) || !self.is_input() {
            return self.set_bits(value);
        }
        self.slot.narrow.set(value);
        self.schedule();
        Ok(())
    }

    /// As [`Signal::set`], for a value of any width.
    pub fn set_bits(&self, value: impl Into<Bits>) -> Result<()> {
        let pin = &self.slot.pin;
        if !self.is_input() {
            // The pin refuses this, and says how such a pin can be driven.
            return pin.set(value);
        }
        let value = value.into().fit(pin.name(), pin.width())?;
        self.slot.narrow.set(value.low());
        self.slot.wide.replace((pin.width() > 64).then_some(value));
        self.schedule();
        Ok(())
    }

    #[inline]
    fn is_input(&self) -> bool {
        self.slot.pin.direction() == Direction::Input
    }

    #[inline]
    fn schedule(&self) {
        self.slot.due.set(self.timing.sampling.get());
        self.timing.waiting.set(true);
    }
}

/// Makes [`Signal`]s, and drives what was written to them.
pub(crate) struct Signals {
    slots: Vec<Rc<Slot>>,
    timing: Rc<Timing>,
}

impl Signals {
    pub fn new() -> Self {
        let timing = Timing { sampling: Cell::new(u64::MAX), waiting: Cell::new(false) };
        Self { slots: Vec::new(), timing: Rc::new(timing) }
    }

    pub fn add(&mut self, pin: Pin) -> Signal {
        let slot = Slot { pin, narrow: Cell::new(0), wide: RefCell::new(None), due: Cell::new(0) };
        let signal = Signal { slot: Rc::new(slot), timing: self.timing.clone() };
        if signal.is_input() {
            self.slots.push(signal.slot.clone());
        }
        signal
    }

    /// Later writes wait for the falling edge of any of these clocks.
    #[inline]
    pub fn wait_for(&self, clocks: u64) {
        self.timing.sampling.set(clocks);
    }

    /// Drives the writes that waited for one of these clocks.
    #[inline]
    pub fn drive(&self, falling: u64) {
        if self.timing.waiting.get() {
            self.drive_where(|due| due & falling != 0);
        }
    }

    /// Drives the writes that were made between edges.
    pub fn drive_untimed(&self) {
        self.drive_where(|due| due == u64::MAX);
    }

    #[inline]
    fn drive_where(&self, is_due: impl Fn(u64) -> bool) {
        let mut left = 0;
        for slot in &self.slots {
            if is_due(slot.due.get()) {
                slot.due.set(0);
                match &*slot.wide.borrow() {
                    None => slot.pin.put(slot.narrow.get()),
                    Some(value) => slot.pin.write(value.words()),
                }
            }
            left |= slot.due.get();
        }
        self.timing.waiting.set(left != 0);
    }
}
