//! The parts of a bench file beyond clocks and resets. Each brings tests and adds to a run.

mod amba;
mod generic;
mod hierarchy;
mod occupancy;
mod player;
mod protection;
mod registers;
mod rules;
mod switch;

pub(crate) use amba::AmbaConfig;
pub use generic::Memories;
pub(crate) use switch::SwitchConfig;

use super::{Assembly, Bench, Test};
use crate::base::Result;

pub(super) struct Area {
    /// The tests that it brings, given those of the areas before it.
    pub tests: fn(&Bench, &[Test]) -> Result<Vec<Test>>,
    /// Adds its part to a run of any test. It does nothing if the bench file does not use it.
    pub assemble: fn(&mut Assembly) -> Result<()>,
}

/// In the order of assembly. Those that claim interfaces by name come before those that take what
/// is left, and checks on channels come after all that make channels.
pub(super) const AREAS: &[Area] = &[
    hierarchy::INSTANCES,
    registers::MODEL,
    protection::AREA,
    switch::AREA,
    amba::AREA,
    generic::AREA,
    registers::TRAFFIC,
    player::AREA,
    hierarchy::CONNECTIONS,
    occupancy::AREA,
    rules::AREA,
];
