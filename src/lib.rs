//! Verifies SystemVerilog with Verilator and Rust.
