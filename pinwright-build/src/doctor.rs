//! Looks for all that a build needs.

use std::process::Command;

use serde::Serialize;

use crate::error::{Error, Result};
use crate::{Builder, Verilator, cache, tools};

/// Whether one thing that Pinwright uses is there.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// What was looked for.
    pub name: &'static str,
    /// Whether it is there and works.
    pub found: bool,
    /// Whether building designs needs it.
    pub required: bool,
    /// Its version and place, or what is wrong and what to do.
    pub detail: String,
}

impl Finding {
    fn new(name: &'static str, required: bool, result: Result<String>) -> Self {
        let found = result.is_ok();
        let detail = result.unwrap_or_else(|error| match error.help() {
            Some(help) => format!("{error}\n{help}"),
            None => error.to_string(),
        });
        Self { name, found, required, detail }
    }

    /// Whether it is needed and not there.
    pub fn is_fault(&self) -> bool {
        self.required && !self.found
    }
}

/// Looks for the tools, the libraries that waves need, and a cache that can be written.
pub fn examine() -> Vec<Finding> {
    let verilator = Verilator::find();
    let needs_lz4 = verilator.as_ref().is_ok_and(Verilator::needs_lz4);
    let version = |found: Verilator| {
        format!("{}.{:03} at {}", found.version / 1000, found.version % 1000, found.path.display())
    };
    vec![
        Finding::new("Verilator", true, verilator.map(version)),
        Finding::new("C++ compiler", true, compiler_version()),
        Finding::new("zlib", true, library("zlib.h", "-lz", "zlib1g-dev")),
        Finding::new("lz4", needs_lz4, library("lz4.h", "-llz4", "liblz4-dev")),
        Finding::new("build cache", true, writable_cache()),
        Finding::new("wave viewer", false, program(&["surfer", "gtkwave"], "to look at waves")),
        Finding::new("Slurm", false, program(&["sbatch"], "for `regress --slurm`")),
    ]
}

fn compiler_version() -> Result<String> {
    let path = tools::find_compiler()?;
    let printed = tools::run(Command::new(&path).arg("--version"), "the C++ compiler")?.stdout;
    Ok(format!("{} at {}", printed.lines().next().unwrap_or_default(), path.display()))
}

fn library(header: &str, flag: &str, package: &str) -> Result<String> {
    let mut command = tools::compiler()?.to_command();
    command.args([
        "-shared",
        "-include",
        header,
        "-x",
        "c++",
        "/dev/null",
        flag,
        "-o",
        "/dev/null",
    ]);
    tools::run(&mut command, "the C++ compiler").map(|_| "for FST waves".to_owned()).map_err(|_| {
        Error::tool(format!("the compiler finds no {header} or {flag}, which FST waves need"))
            .with_help(format!("install it (`sudo apt-get install {package}`)"))
    })
}

fn writable_cache() -> Result<String> {
    let builder = Builder::from_env()?;
    let scratch = builder.cache.scratch()?;
    cache::write(&scratch.path().join("trial"), "trial")?;
    Ok(builder.cache_dir().display().to_string())
}

fn program(names: &[&str], purpose: &str) -> Result<String> {
    let path = names.iter().find_map(|name| which::which(name).ok());
    path.map(|path| path.display().to_string())
        .ok_or_else(|| Error::tool(format!("{} is needed only {purpose}", names.join(" or "))))
}
