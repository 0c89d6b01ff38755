//! Verifies SystemVerilog with Verilator and Rust.
//!
//! To write tests in Rust, start from [`prelude`] and [`bench::RustBench`]. [`vip`] is the generic
//! verification IP that they and every bench file run on. To run a bench file from a program:
//!
//! ```no_run
//! use pinwright::bench::{Bench, Keep, RunSpec, Target};
//!
//! let bench = Bench::open(&Target::new("bench.toml"), Default::default())?;
//! let record = bench.run(&RunSpec::new("traffic", 1), &Keep::default())?;
//! assert!(record.outcome.failure.is_none());
//! # Ok::<(), pinwright::base::Error>(())
//! ```

// Without the command, what only it calls is unused. The default build checks for dead code.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

pub mod amba;
pub mod base;
pub mod bench;
#[cfg(feature = "cli")]
pub mod cli;
pub mod coverage;
pub mod ethernet;
pub mod prelude;
pub mod protection;
pub mod ral;
pub mod regress;
#[cfg(feature = "cli")]
mod report;
pub mod sequence;
pub mod sim;
pub mod stimulus;
pub mod vip;
