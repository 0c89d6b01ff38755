//! Drives what is not a plain input: an inout port, or a forced internal signal.

use super::{Model, Pin};
use crate::base::{Bits, Error, Result};

/// The bench's side of an inout or of a force. It starts released.
#[derive(Clone, Debug)]
pub struct Driver {
    value: Pin,
    enable: Pin,
}

impl Driver {
    /// Drives or forces the signal from the next evaluation on.
    pub fn drive(&self, value: impl Into<Bits>) -> Result<()> {
        self.value.set(value)?;
        self.enable.write(&vec![u64::MAX; self.enable.words()]);
        Ok(())
    }

    /// Leaves the signal to the design.
    pub fn release(&self) {
        self.enable.put(0);
    }
}

impl Model {
    /// The driver of an inout, of some bits of one, or of a signal in the design's `forces`.
    pub fn driver(&self, name: &str) -> Result<Driver> {
        let of = |whole: &str, part: &str| {
            let pin = |side| self.pin(&format!("{whole}.{side}{part}")).ok();
            let is_whole = part.is_empty();
            let is_inout =
                self.pin(whole).is_ok_and(|pin| pin.direction() == super::Direction::Inout);
            (is_whole || is_inout)
                .then_some(Driver { value: pin("drive")?, enable: pin("enable")? })
        };
        let bits = name.rfind('[').map(|at| name.split_at(at));
        of(name, "").or_else(|| bits.and_then(|(whole, part)| of(whole, part))).ok_or_else(|| {
            Error::input(format!("`{name}` is neither an inout nor a forced signal"))
                .help("to force a signal inside the design, list it in the design's `forces`")
        })
    }
}
