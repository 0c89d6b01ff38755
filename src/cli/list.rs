//! `pinwright list`.

use clap::Args;

use super::options::open;
use super::{Passed, print};
use crate::base::Result;
use crate::bench::{RustBench, Target, bundled_names};
use crate::sim::Variant;

/// List the bundled benches, or the tests of one bench
#[derive(Args)]
pub(super) struct List {
    /// A bench file or a bundled name
    bench: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl List {
    pub fn execute(self) -> Result<Passed> {
        let Some(bench) = self.bench.as_deref().or(RustBench::default_bench()) else {
            let names = bundled_names();
            print(if self.json {
                serde_json::json!({ "benches": names }).to_string()
            } else {
                names.join("\n")
            });
            return Ok(true);
        };
        let tests = open(&Target::new(bench), Variant::default())?.tests;
        if self.json {
            print(
                serde_json::json!({ "tests": tests.iter().map(|test| &test.name).collect::<Vec<_>>() }),
            );
            return Ok(true);
        }
        let width = tests.iter().map(|test| test.name.len()).max().unwrap_or(0);
        for test in tests {
            let skipped = if test.config.skip { " (skipped by default)" } else { "" };
            print(format!("{:width$}  {}{skipped}", test.name, test.about));
        }
        Ok(true)
    }
}
