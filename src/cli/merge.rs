//! `pinwright merge`.

use std::path::PathBuf;

use clap::Args;

use super::Passed;
use super::options::Output;
use super::verdict::Judging;
use crate::base::Result;
use crate::regress::merge;

/// Join the results of several regressions or shards
#[derive(Args)]
pub(super) struct Merge {
    /// The --out folders of `regress` or `merge`
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    #[command(flatten)]
    judging: Judging,
    #[command(flatten)]
    output: Output,
}

impl Merge {
    pub fn execute(self) -> Result<Passed> {
        let totals = merge(&self.folders, &self.output.out, self.judging.goals())?;
        self.judging.announce(&totals, None, &self.output)
    }
}
