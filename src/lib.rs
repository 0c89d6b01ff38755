//! Verifies SystemVerilog with Verilator and Rust.

pub mod base;
pub mod ethernet;
pub mod ral;
pub mod sequence;
pub mod sim;
pub mod stimulus;
pub mod coverage;
pub mod vip;
pub mod protection;
