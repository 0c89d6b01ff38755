//! Many runs: worker processes, the results folder, merging, closure, ranking and Slurm.
//!
//! [`Results::load`] reads what a regression left.

mod bins;
mod entry;
mod journal;
mod manifest;
mod results;
mod tally;

pub use results::{CurvePoint, Results, RunResult, Verdict};
pub use tally::BenchResults;
