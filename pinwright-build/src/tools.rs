//! Finds and runs Verilator and the C++ compiler.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

const OLDEST: u32 = 5006;
const INSTALL: &str = "install Verilator 5.006 or later (`sudo apt-get install verilator`, \
    `sudo dnf install verilator` or `conda install -c conda-forge verilator`), \
    or set VERILATOR to its path";

/// An installation of Verilator.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Verilator {
    /// The program.
    pub path: PathBuf,
    /// The folder of its runtime's sources.
    pub include: PathBuf,
    /// 5006 for version 5.006.
    pub version: u32,
}

impl Verilator {
    /// Finds the Verilator that `VERILATOR` names, or else the one on `PATH`.
    pub fn find() -> Result<Self> {
        let path = verilator_path()?;
        let root = run(Command::new(&path).args(["--getenv", "VERILATOR_ROOT"]), "Verilator")
            .map_err(|error| error.with_help(INSTALL))?;
        let include = Path::new(root.stdout.trim()).join("include");
        let config = fs::read_to_string(include.join("verilated_config.h")).unwrap_or_default();
        let version = config
            .split_once("#define VERILATOR_VERSION \"")
            .and_then(|(_, rest)| rest.get(..5)?.replace('.', "").parse().ok());
        let problem = match version {
            Some(version) if version >= OLDEST => return Ok(Self { path, include, version }),
            Some(old) => format!("is version {}.{:03}, which is too old", old / 1000, old % 1000),
            None => format!("has no runtime in {}", include.display()),
        };
        Err(Error::tool(format!("{} {problem}", path.display())).with_help(INSTALL))
    }

    /// Whether its FST writer links with the system's lz4.
    pub(crate) fn needs_lz4(&self) -> bool {
        self.include.join("fstcpp").exists()
    }
}

fn named_by(variable: &str, default: &str) -> OsString {
    env::var_os(variable).filter(|name| !name.is_empty()).unwrap_or_else(|| default.into())
}

fn verilator_path() -> Result<PathBuf> {
    let name = named_by("VERILATOR", "verilator");
    which::which(&name).ok().and_then(|path| std::path::absolute(path).ok()).ok_or_else(|| {
        Error::tool(format!("Verilator was not found: there is no program `{}`", name.display()))
            .with_help(INSTALL)
    })
}

/// Text that changes when the tools do. It runs none of them, so that a cache hit is quick.
pub(crate) fn fingerprint() -> Result<String> {
    let verilator = verilator_path()?;
    let compiler = which::which(named_by("CXX", "c++")).unwrap_or_default();
    let stamps = [verilator.with_file_name("verilator_bin"), verilator, compiler].map(|path| {
        let stamp = fs::metadata(&path).ok().map(|meta| (meta.len(), meta.modified().ok()));
        (path, stamp)
    });
    let settings = ["VERILATOR_ROOT", "VERILATOR_BIN", "CXX", "CXXFLAGS"].map(env::var_os);
    Ok(format!("{stamps:?} {settings:?}"))
}

/// The C++ compiler, with the flags that the platform and `CXXFLAGS` ask for.
pub(crate) fn compiler() -> Result<cc::Tool> {
    let triple = format!("{}-unknown-linux-gnu", env::consts::ARCH);
    let tool = cc::Build::new()
        .cpp(true)
        .host(&triple)
        .target(&triple)
        .opt_level(0)
        .debug(false)
        .pic(true)
        .warnings(false)
        .inherit_rustflags(false)
        .cargo_metadata(false)
        .cargo_warnings(false)
        .emit_rerun_if_env_changed(false)
        .try_get_compiler();
    tool.ok().filter(|tool| which::which(tool.path()).is_ok()).ok_or_else(|| {
        Error::tool("no C++ compiler was found")
            .with_help("install one (`sudo apt-get install g++`), or set CXX to its path")
    })
}

/// What a program printed.
pub(crate) struct Printed {
    pub stdout: String,
    pub stderr: String,
}

/// Runs a program to its end. If it fails, the error holds what it printed.
pub(crate) fn run(command: &mut Command, name: &str) -> Result<Printed> {
    let output = command.stdin(Stdio::null()).output().map_err(|error| {
        Error::tool(format!("cannot run {}: {error}", command.get_program().display()))
    })?;
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    if output.status.success() {
        Ok(Printed { stdout, stderr })
    } else {
        Err(Error::tool(format!("{name} failed ({}):\n{}", output.status, stderr.trim_end())))
    }
}

/// Finds the C++ compiler that `CXX` names, or else the system's.
pub fn find_compiler() -> Result<PathBuf> {
    let name = compiler()?.path().to_owned();
    Ok(which::which(&name).unwrap_or(name))
}
