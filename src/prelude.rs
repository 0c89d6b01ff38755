//! All that most Rust benches name: `use pinwright::prelude::*;`.

pub use anyhow::{Context, Result, bail, ensure};

pub use crate::base::{Bits, Draw, Time};
pub use crate::bench::{Assembly, Fixture, RustBench};
pub use crate::coverage::{CoverPoint, Cross};
pub use crate::include_pins;
pub use crate::sim::{ClockConfig, ClockId, Level, ResetConfig};
pub use crate::vip::{
    Bind, Input, Item, Output, Predictions, Receiver, Run, ScoreboardConfig, Sequencer, Task,
};

/// Takes in the typed pins that `build.rs` generated, by the name of the top module:
/// `include_pins!("axi_ram")` defines the struct `AxiRam`.
#[macro_export]
macro_rules! include_pins {
    ($name:literal) => {
        include!(concat!(env!("OUT_DIR"), "/", $name, ".rs"));
    };
}
