//! `pinwright example`.

use std::path::{Path, PathBuf};

use clap::Args;

use super::{Passed, paths, print};
use crate::base::{Error, Result};
use crate::bench::examples::{self, Dependency};

/// Write out a working project, or list the examples
#[derive(Args)]
pub(super) struct Example {
    /// The example
    name: Option<String>,
    /// The folder to write it into; by default its name. No file in it is replaced
    dir: Option<PathBuf>,
    /// For a Rust project: take Pinwright from this git repository
    #[arg(long, value_name = "URL")]
    git: Option<String>,
    /// For a Rust project: take Pinwright from this folder
    #[arg(long, value_name = "DIR", conflicts_with = "git")]
    path: Option<PathBuf>,
}

impl Example {
    pub fn execute(self) -> Result<Passed> {
        let Some(name) = self.name else {
            let all = examples::all();
            let width = all.iter().map(|example| example.name.len()).max().unwrap_or(0);
            all.iter().for_each(|it| print(format!("{:width$}  {}", it.name, it.about())));
            return Ok(true);
        };
        let example = examples::find(&name)?;
        let dependency = self.git.map(Dependency::Git).or(self.path.map(Dependency::Path));
        let folder = self.dir.as_deref().unwrap_or(Path::new(&name));
        paths::check_folder(folder).map_err(Error::input)?;
        for file in example.write(folder, &dependency.unwrap_or_else(Dependency::own))? {
            print(format!("wrote {}", file.display()));
        }
        print(format!("\nIn {}, run:", folder.display()));
        example.commands().iter().for_each(|command| print(format!("  {command}")));
        Ok(true)
    }
}
