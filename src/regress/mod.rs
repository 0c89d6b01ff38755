//! Many runs: worker processes, the results folder, merging, closure, ranking and Slurm.
//!
//! [`regress`] runs a regression, [`merge`] joins several, and [`Results::load`] reads what they
//! left. A [`Worker`] does single runs that may crash or hang.

mod bins;
mod closure;
mod entry;
mod journal;
mod manifest;
mod merge;
mod plan;
mod pool;
mod process;
mod protocol;
mod rank;
mod replay;
mod results;
mod seed_list;
mod serve;
mod session;
mod shrink;
mod slurm;
mod slurm_task;
mod steering;
mod store;
mod tally;
mod worker;

pub use manifest::{Goals, Shard};
pub use merge::merge;
pub use plan::{Closure, Options};
pub use process::{CRASH, FLOOD, TIMEOUT};
pub use rank::{Ranking, rank};
pub use replay::{Replay, ReplayOptions, replay, write_excerpt};
pub use results::{CurvePoint, Results, RunResult, Verdict};
#[doc(hidden)]
pub use serve::serve;
pub use session::{Observer, Progress, regress};
pub use shrink::{DIRECTED_FILE, SHRUNK_FOLDER, ShrinkOptions, Shrunk, shrink};
pub use slurm::SlurmOptions;
#[doc(hidden)]
pub use slurm_task::run_slurm_task;
pub use tally::{BenchResults, Totals};
pub use worker::Worker;
