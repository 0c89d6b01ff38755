//! Verifies SystemVerilog with Verilator and Rust.

pub mod base;
pub mod ral;
pub mod sim;
pub mod stimulus;
