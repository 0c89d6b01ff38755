//! Compiles SystemVerilog with Verilator into models that Pinwright can drive.
