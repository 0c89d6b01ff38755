//! Sequences, and what they build stimulus from.

mod database;

pub use database::{LearningDatabase, Record};
