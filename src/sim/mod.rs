//! A running design: its model, pins, clocks, resets and scheduler.

mod dpi;
mod ffi;
mod library;
mod model;
mod pin;
mod stop;

pub use dpi::{CReference, SharedMemory};
pub use library::{Library, Linked, linked};
pub use model::Model;
pub use pin::Pin;
pub use pinwright_build::{Design, Direction, Port, Variant, WaveFormat};
pub use stop::{Stop, StopKind};
