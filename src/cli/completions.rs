//! `pinwright completions`.

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::{Arguments, Passed, print};
use crate::base::Result;

/// Print a shell's completion script
#[derive(Args)]
pub(super) struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub fn execute(self) -> Result<Passed> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "pinwright", &mut script);
        print(String::from_utf8_lossy(&script).trim_end());
        Ok(true)
    }
}
