//! `pinwright list`.

use clap::Args;

use super::options::open;
use super::{Passed, print};
use crate::base::Result;
use crate::bench::{Bench, RustBench, Target, bundled_names};
use crate::sim::Variant;

/// List the bundled benches, or the tests of one bench
#[derive(Args)]
pub(super) struct List {
    /// A bench file or a bundled name
    bench: Option<String>,
    /// List the tests of this module of the bench's hierarchy
    #[arg(long, value_name = "MODULE", requires = "bench")]
    module: Option<String>,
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
        let target = Target { module: self.module, ..Target::new(bench) };
        let Bench { tests, file, .. } = open(&target, Variant::default())?;
        let modules: Vec<&str> = file.module.keys().map(String::as_str).collect();
        if self.json {
            let tests: Vec<_> = tests.iter().map(|test| &test.name).collect();
            print(serde_json::json!({ "tests": tests, "modules": modules }));
            return Ok(true);
        }
        let width = tests.iter().map(|test| test.name.len()).max().unwrap_or(0);
        for test in tests {
            let skipped = if test.config.skip { " (skipped by default)" } else { "" };
            print(format!("{:width$}  {}{skipped}", test.name, test.about));
        }
        if !modules.is_empty() {
            print(format!("\nmodules for --module: {}", modules.join(", ")));
        }
        Ok(true)
    }
}
