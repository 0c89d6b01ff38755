//! Reads the design out of a bench file, for build scripts. Pinwright checks the whole file when
//! the bench runs.

use std::fs;
use std::path::Path;

use toml::{Table, Value};

use crate::Design;
use crate::error::{Error, IoContext, Result};

/// The keys of `[design]` that take one string or a list of them.
const LISTS: [&str; 6] =
    ["sources", "filelists", "include_dirs", "verilator_flags", "probes", "forces"];

impl Design {
    /// The `[design]` table of a bench file.
    pub fn of_bench_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let located = |cause: &dyn ToString| {
            Error::input(format!("{}: {}", path.display(), cause.to_string()))
        };
        let bytes = fs::read(path).reading(path)?;
        let mut bench: Table =
            encoding_rs::UTF_8.decode(&bytes).0.parse().map_err(|error| located(&error))?;
        let mut design = bench.remove("design").ok_or_else(|| located(&"it has no [design]"))?;
        for key in LISTS {
            if let Some(one) = design.get_mut(key).filter(|value| value.is_str()) {
                *one = Value::Array(vec![one.clone()]);
            }
        }
        let design: Self = design.try_into().map_err(|error| located(&error))?;
        Ok(design.base(path.parent().unwrap_or(path)))
    }
}
