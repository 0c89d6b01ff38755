//! Cover points that a run hits, the counts that runs leave, and Verilator's code coverage.

mod code;
mod counts;
mod points;

pub use code::{CodeCoverage, CodeFile, CodePoint, Share};
pub use counts::{CoverageCounts, Hole};
pub(crate) use points::SparsePoint;
pub use points::{CoverPoint, Coverage, Cross};
