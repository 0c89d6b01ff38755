//! Many runs: worker processes, the results folder, merging, closure, ranking and Slurm.
//!
//! [`Results::load`] reads what a regression left.

mod bins;
mod entry;
mod journal;
mod manifest;
mod replay;
mod results;
mod shrink;
mod tally;

pub use replay::{Replay, ReplayOptions, replay, write_excerpt};
pub use results::{CurvePoint, Results, RunResult, Verdict};
pub use shrink::{DIRECTED_FILE, SHRUNK_FOLDER, ShrinkOptions, Shrunk, shrink};
pub use tally::BenchResults;
