//! Results for people and for other programs.

pub mod json;
pub mod terminal;

use std::path::Path;

/// The shell command that applies a subcommand such as `replay` to a run's folder.
pub fn command_for(subcommand: &str, run: &Path) -> String {
    let run = run.to_string_lossy();
    format!("pinwright {subcommand} {}", shlex::try_quote(&run).unwrap_or(run.clone()))
}
