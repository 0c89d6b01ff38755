//! Results for people and for other programs.

mod files;
mod html;
pub(crate) mod json;
mod junit;
mod lcov;
pub(crate) mod story;
pub(crate) mod terminal;
#[cfg(test)]
mod tests;

pub(crate) use files::{Rerun, write};

use std::path::Path;

use crate::bench::RustBench;
use crate::coverage::{CoverageCounts, Share};

/// The shell command that applies a subcommand such as `replay` to a run's folder.
pub(crate) fn command_for(subcommand: &str, run: &Path) -> String {
    let program = RustBench::program().unwrap_or(Path::new("pinwright"));
    format!("{} {subcommand} {}", quoted(program), quoted(run))
}

/// A path as one word of a shell command.
fn quoted(path: &Path) -> String {
    let text = path.to_string_lossy();
    shlex::try_quote(&text).unwrap_or(text.clone()).into_owned()
}

/// The bins that have a hit, of those that are part of the goal.
fn share(counts: &CoverageCounts) -> Share {
    let total = counts.bins() as u64;
    Share { covered: total - counts.holes().count() as u64, total }
}
