//! Compiles SystemVerilog with Verilator into models that Pinwright can drive.
//!
//! ```no_run
//! use pinwright_build::{Design, Variant};
//!
//! let built = Design::new().source("rtl/fifo.sv").parameter("DEPTH", 4).build(Variant::default())?;
//! println!("{} has {} ports", built.top, built.ports.len());
//! # Ok::<(), pinwright_build::Error>(())
//! ```
//!
//! From a build script, [`Pins`] generates a design's typed pins for a Rust bench.
//!
//! # Environment
//!
//! | Variable | Meaning |
//! |---|---|
//! | `VERILATOR` | The Verilator to use. By default, the one on `PATH`. |
//! | `CXX`, `CXXFLAGS` | The C++ compiler, and more flags for it. |
//! | `PINWRIGHT_CACHE` | The build cache. By default `~/.cache/pinwright`, or `OUT_DIR` in a build script. |
//! | `PINWRIGHT_OPT` | `0` compiles models unoptimised: sooner ready, slower to run, same results. |

mod bench_file;
mod builder;
mod cache;
mod cargo;
mod compile;
mod design;
mod doctor;
mod elaborate;
mod error;
mod filelist;
mod input_logic;
mod inputs;
mod interfaces;
mod netlist;
mod packages;
mod pins;
mod port;
mod power_on;
mod rewrite;
mod survey;
mod toggles;
mod tools;
mod tree;
mod wrapper;

pub use builder::{Builder, Built};
pub use design::{Design, Variant, WaveFormat};
pub use error::Error;
pub use pins::Pins;
pub use port::{Direction, Port};
// For the `pinwright` crate and its build script alone, and so free to change in any release.
#[doc(hidden)]
pub use {
    cargo::fail_build_script,
    doctor::{Finding, examine},
    elaborate::{Elaborated, Instance, Standalone},
    port::Storage,
    survey::{Survey, Usage},
    tools::{Verilator, find_compiler},
};

/// The C header that declares the table through which a host drives a model.
#[doc(hidden)]
pub const TABLE_HEADER: &str = include_str!("../cpp/pinwright_table.h");
