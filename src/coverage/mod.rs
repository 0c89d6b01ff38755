//! Functional coverage: cover points that a run hits, and the counts that runs leave.

mod counts;
mod points;

pub use counts::{CoverageCounts, Hole};
pub use points::{CoverPoint, Coverage, Cross};
