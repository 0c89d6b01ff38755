//! `pinwright gen`.

use std::io::{self, BufWriter};
use std::path::PathBuf;

use clap::Args;

use super::{Passed, paths, print, remark};
use crate::base::{Error, Result};
use crate::stimulus::{Format, Stimulus};

/// Write a stimulus file from a configuration, or convert one between its formats
#[derive(Args)]
pub(super) struct Generate {
    /// A configuration in TOML or JSON, or a stimulus file
    #[arg(value_name = "CONFIG", required_unless_present = "schema")]
    input: Option<PathBuf>,
    /// The file to write; `-` is standard output
    #[arg(short, long, value_name = "FILE", required_unless_present = "schema")]
    #[arg(value_parser = paths::file())]
    output: Option<PathBuf>,
    /// By default `hex` for `-`, *.hex and *.mem, and otherwise `bin`
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    /// The seed of all random choices, in place of the configuration's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Print the JSON Schema of a configuration
    #[arg(long, exclusive = true)]
    schema: bool,
}

impl Generate {
    pub fn execute(self) -> Result<Passed> {
        let (Some(input), Some(output)) = (&self.input, &self.output) else {
            print(format_args!("{:#}", Stimulus::schema().as_value()));
            return Ok(true);
        };
        let stimulus = Stimulus::open(input, self.seed, None)?;
        if self.seed.is_some() && stimulus.seed().is_none() {
            return Err(Error::input("a stimulus file is only converted, so it takes no seed"));
        }
        if output.as_os_str() == "-" {
            let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
            return match stimulus.write(&mut out, self.format.unwrap_or(Format::Hex)) {
                Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
                    Err(Error::writing("standard output".as_ref(), cause))
                }
                _ => Ok(true),
            };
        }
        if output.canonicalize().is_ok_and(|path| input.canonicalize().ok() == Some(path)) {
            return Err(Error::input(format!(
                "{} is the input: write to another file",
                output.display()
            )));
        }
        stimulus.save(output, self.format.unwrap_or(Format::for_path(output)))?;
        let seed = stimulus.seed().map(|seed| format!(", seed {seed}")).unwrap_or_default();
        remark(format_args!("{}: {} vectors{seed}", output.display(), stimulus.count()));
        Ok(true)
    }
}
