//! Drivers, checkers and models as plain state machines.

use std::cell::RefCell;
use std::ops::{Deref, Index, IndexMut};
use std::rc::Rc;

use super::{Channel, ChannelId, Run};
use crate::sim::ClockId;

/// A part of a bench that is stepped on its clocks while they are out of reset.
pub trait Component {
    /// Called once before power-on, when the bench is whole and its waivers are known.
    fn start(&mut self, _cx: &mut Cx) {}

    /// Called once the channels have been sampled at a rising edge, and before sequences resume.
    /// What it sends is driven on the next falling edge.
    fn step(&mut self, cx: &mut Cx);

    /// Called after sequences have run, so that what they queued goes out with no cycle lost.
    fn feed(&mut self, _cx: &mut Cx) {}

    /// A reset was asserted in mid-traffic. The channels have dropped what they held.
    fn reset(&mut self, _cx: &mut Cx) {}

    /// Whether it still has something to send, or expects something of the design. The run does
    /// not end while this is true, and the watchdog fires if it stays true while nothing moves.
    fn is_busy(&self) -> bool {
        false
    }

    /// Everything has drained. Start to expect nothing new: the run goes on once more for as long
    /// as anything is busy.
    fn conclude(&mut self) {}

    /// The last check, when the run has drained or is stuck: report what never happened.
    fn finish(&mut self, _cx: &mut Cx) {}

    /// Called at the end of every run, failed ones too, to add counts, notes and artifacts.
    fn report(&mut self, _run: &Run) {}
}

/// Lets sequences and other components share a component.
impl<C: Component> Component for Rc<RefCell<C>> {
    fn start(&mut self, cx: &mut Cx) {
        self.borrow_mut().start(cx);
    }

    #[inline]
    fn step(&mut self, cx: &mut Cx) {
        self.borrow_mut().step(cx);
    }

    #[inline]
    fn feed(&mut self, cx: &mut Cx) {
        self.borrow_mut().feed(cx);
    }

    fn reset(&mut self, cx: &mut Cx) {
        self.borrow_mut().reset(cx);
    }

    fn is_busy(&self) -> bool {
        self.borrow().is_busy()
    }

    fn conclude(&mut self) {
        self.borrow_mut().conclude();
    }

    fn finish(&mut self, cx: &mut Cx) {
        self.borrow_mut().finish(cx);
    }

    fn report(&mut self, run: &Run) {
        self.borrow_mut().report(run);
    }
}

/// What a component works on: the channels, as `cx[id]`, and the [`Run`] that it dereferences to.
pub struct Cx {
    pub(super) run: Run,
    pub(super) channels: Vec<Channel>,
    pub(super) rising: u64,
}

impl Cx {
    /// Every channel.
    pub fn channels(&self) -> &[Channel] {
        &self.channels
    }

    /// Whether `clock` is rising in this step, for a component with several.
    #[inline]
    pub fn rose(&self, clock: ClockId) -> bool {
        self.rising & clock.bit() != 0
    }
}

impl Deref for Cx {
    type Target = Run;

    #[inline]
    fn deref(&self) -> &Run {
        &self.run
    }
}

impl Index<ChannelId> for Cx {
    type Output = Channel;

    #[inline]
    fn index(&self, id: ChannelId) -> &Channel {
        &self.channels[id.0]
    }
}

impl IndexMut<ChannelId> for Cx {
    #[inline]
    fn index_mut(&mut self, id: ChannelId) -> &mut Channel {
        &mut self.channels[id.0]
    }
}
