//! Verifies SystemVerilog with Verilator and Rust.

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
pub mod report;
pub mod sequence;
pub mod sim;
pub mod stimulus;
pub mod vip;
