//! Verifies SystemVerilog with Verilator and Rust.

pub mod base;
