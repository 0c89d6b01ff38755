//! Single bits of a model, reached without a branch: clocks, resets and handshake lines.

#![allow(unsafe_code)]

use std::rc::Rc;

use super::model::Running;

/// One bit of a model. It keeps its model's memory alive.
#[derive(Clone)]
pub(crate) struct Wire {
    /// A byte inside the model, which is only ever used by this thread.
    address: *mut u8,
    mask: u8,
    /// The other bits of the byte.
    others: u8,
    /// The masked byte that stands for false, and for true.
    levels: [u8; 2],
    _running: Rc<Running>,
}

impl Wire {
    /// If `inverted`, 0 reads as true.
    ///
    /// # Safety
    ///
    /// `address` must be inside the model that `running` holds.
    pub(super) unsafe fn new(
        running: Rc<Running>,
        address: *mut u8,
        bit: u8,
        inverted: bool,
    ) -> Self {
        let mask = 1 << bit;
        let levels = if inverted { [mask, 0] } else { [0, mask] };
        Self { address, mask, others: !mask, levels, _running: running }
    }

    /// A stand-in for a line that a design lacks: it reads as true.
    pub fn always_true(&self) -> Self {
        Self { mask: 0, others: !0, levels: [0; 2], ..self.clone() }
    }

    #[inline(always)]
    fn byte(&self) -> u8 {
        // SAFETY: see `address`.
        unsafe { *self.address }
    }

    #[inline(always)]
    pub fn get(&self) -> bool {
        self.byte() & self.mask == self.levels[1]
    }

    /// For the drive step, or for a clock; see [`Pin::drive`](super::Pin::drive).
    #[inline(always)]
    pub fn drive(&self, active: bool) {
        // SAFETY: see `address`.
        unsafe { *self.address = self.byte() & self.others | self.levels[usize::from(active)] }
    }
}

/// Up to eight wires that are watched for changes together.
pub(crate) struct Wires<const N: usize> {
    wires: [Wire; N],
    masks: u64,
}

impl<const N: usize> Wires<N> {
    pub fn new(wires: [Wire; N]) -> Self {
        const { assert!(N <= 8) };
        let masks = wires.iter().rev().fold(0, |masks, wire| masks << 8 | u64::from(wire.mask));
        Self { wires, masks }
    }

    /// A word whose byte n changes when wire n does.
    #[inline(always)]
    pub fn snapshot(&self) -> u64 {
        self.wires.iter().rev().fold(0, |all, wire| all << 8 | u64::from(wire.byte())) & self.masks
    }
}
