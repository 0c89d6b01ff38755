//! `pinwright init` and `pinwright schema`.

use std::fs;
use std::path::{Path, PathBuf};

use clap::Args;

use super::options::{Overrides, parameter};
use super::{Passed, paths, print, remark};
use crate::base::{Error, Result, write_atomic};
use crate::bench::{BenchFile, Inferred};
use crate::sim::Design;

/// Write a bench file for a design, from its ports
#[derive(Args)]
pub(super) struct Init {
    /// SystemVerilog and Verilog files, and C or C++ files for DPI
    #[arg(value_name = "FILE", required_unless_present = "filelists")]
    sources: Vec<PathBuf>,
    /// A file that lists sources and options, as for Verilator
    #[arg(short = 'f', short_alias = 'F', value_name = "LIST")]
    filelists: Vec<PathBuf>,
    /// The module under test, if several are not instantiated
    #[arg(long, value_name = "MODULE")]
    top: Option<String>,
    #[command(flatten)]
    overrides: Overrides,
    /// A folder in which to look for headers and modules
    #[arg(short = 'I', value_name = "DIR")]
    include_dirs: Vec<PathBuf>,
    /// The type of an interface port whose declaration leaves it open, like `bus=axi_if.slave`
    #[arg(long = "interface-port", value_name = "PORT=TYPE", value_parser = parameter)]
    interface_ports: Vec<(String, String)>,
    /// The bench file to write
    #[arg(short, long, value_name = "FILE", default_value = "bench.toml")]
    #[arg(value_parser = paths::file_or_folder("bench.toml"))]
    output: PathBuf,
    /// Replace the bench file if it exists
    #[arg(long)]
    force: bool,
}

impl Init {
    pub fn execute(self) -> Result<Passed> {
        let path = self.output;
        if path.is_file() && !self.force {
            return Err(Error::input(format!("{} exists", path.display()))
                .help("name another file with `-o`, or replace it with `--force`"));
        }
        let design = Design {
            top: self.top,
            sources: self.sources,
            filelists: self.filelists,
            include_dirs: self.include_dirs,
            defines: self.overrides.settings.defines.into_iter().collect(),
            parameters: self.overrides.settings.parameters.into_iter().collect(),
            interface_ports: self.interface_ports.into_iter().collect(),
            ..Design::new()
        };
        let folder = path.parent().unwrap_or(Path::new(""));
        fs::create_dir_all(folder).map_err(|cause| Error::writing(folder, cause))?;
        let inferred = Inferred::new(&design, folder).map_err(|error| {
            match error.to_string().contains("`interface_ports`") {
                true => error.help("give its type with `--interface-port PORT=INTERFACE.MODPORT`"),
                false => error,
            }
        })?;
        write_atomic(&path, |file| file.write_all(inferred.text.as_bytes()))?;
        if !inferred.warnings.is_empty() {
            remark(inferred.warnings.trim_end());
        }
        print(format!("Wrote {} for `{}`.", path.display(), inferred.top));
        inferred.findings.iter().for_each(|line| print(format!("  {line}")));
        inferred.remarks.iter().for_each(print);
        print(format!(
            "Next: pinwright run {}",
            shlex::try_quote(&path.to_string_lossy()).unwrap_or_default()
        ));
        Ok(true)
    }
}

/// Print the JSON Schema of a bench file
#[derive(Args)]
pub(super) struct Schema;

impl Schema {
    pub fn execute(self) -> Result<Passed> {
        print(format!("{:#}", BenchFile::schema().as_value()));
        Ok(true)
    }
}
