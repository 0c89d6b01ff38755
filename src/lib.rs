//! Verifies SystemVerilog with Verilator and Rust.

pub mod base;
pub mod sim;
pub mod ral;
pub mod stimulus;
