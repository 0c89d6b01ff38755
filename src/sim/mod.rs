//! A running design: its model, pins, clocks, resets and scheduler.

mod clock;
mod clock_monitor;
mod dpi;
mod driver;
mod ffi;
mod kernel;
mod library;
mod model;
mod pin;
mod reset;
mod scheduler;
mod signal;
mod stdio;
mod stop;
mod tasks;
mod wire;

pub use clock::{ClockConfig, ClockId, Gating};
pub use dpi::{CReference, SharedMemory};
pub use driver::Driver;
pub use kernel::Moment;
pub(crate) use kernel::{Beat, Edges, Kernel};
pub use library::Library;
pub(crate) use library::{Linked, linked};
pub use model::Model;
pub use pin::Pin;
pub use pinwright_build::{Design, Direction, Port, Variant, WaveFormat};
pub use reset::{Level, ResetConfig};
pub(crate) use reset::{Reset, has_driver};
pub use scheduler::{Notify, Scheduler};
pub use signal::Signal;
pub(crate) use signal::Signals;
pub(crate) use stdio::{flush_c_output, write_c_output_by_line};
pub use stop::{Stop, StopKind};
pub(crate) use wire::{Wire, Wires};
