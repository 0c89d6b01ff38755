//! Results for people and for other programs.

pub mod json;
pub mod terminal;

use std::path::Path;

use crate::bench::RustBench;

/// The shell command that applies a subcommand such as `replay` to a run's folder.
pub fn command_for(subcommand: &str, run: &Path) -> String {
    let quoted = |path: &Path| {
        let text = path.to_string_lossy();
        shlex::try_quote(&text).unwrap_or(text.clone()).into_owned()
    };
    let program = RustBench::program().unwrap_or(Path::new("pinwright"));
    format!("{} {subcommand} {}", quoted(program), quoted(run))
}
