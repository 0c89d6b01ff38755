//! Sequences, and what they build stimulus from.

mod database;
mod register_tests;

pub use database::{LearningDatabase, Record};
pub use register_tests::{register_tests, test_registers};
