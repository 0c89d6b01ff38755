//! Hands a bench that is built to another process.

use std::fs;
use std::path::{Path, PathBuf};

use pinwright_build::Built;
use serde::{Deserialize, Serialize};

use super::{Bench, RunRecord, RunSpec};
use crate::base::{Error, Failure, Result, Source};
use crate::sim::{Library, Variant};
use crate::vip::Outcome;

/// A bench that opens with no build, and as it was even if its file or its RTL has been edited.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Frozen {
    /// What all its records have in common.
    record: RunRecord,
    path: PathBuf,
    text: String,
    /// `None` for a design that is linked into this program.
    built: Option<Built>,
}

impl Bench {
    pub(crate) fn freeze(&self) -> Frozen {
        Frozen {
            record: self.blank_record(),
            path: self.source.path().to_owned(),
            text: self.source.text().to_owned(),
            built: (!self.is_linked).then(|| self.library.built().clone()),
        }
    }
}

impl Frozen {
    pub fn thaw(self) -> Result<Bench> {
        let Self { record: RunRecord { name, target, rtl_hash, file_hash, .. }, path, text, built } =
            self;
        let bench = match built {
            Some(built) => {
                let mut source = Source::new(path, &text);
                let file = Bench::parse(&mut source, &target)?;
                Bench::complete(name, target, file, source, Library::load(built)?)?
            }
            None => Bench::open(&target, Variant::default())?,
        };
        if bench.library.rtl_hash() != rtl_hash {
            return Err(Error::tool("Pinwright has been replaced since this regression began"));
        }
        Ok(Bench { file_hash: file_hash.into(), ..bench })
    }

    /// Whether the design holds C or C++, which may keep state from one run to the next.
    pub fn has_user_code(&self) -> bool {
        self.built.as_ref().is_some_and(|built| built.has_user_code)
    }

    /// Makes it use a copy of the model, for a machine that cannot see the build cache.
    pub fn copy_model(&mut self, to: &Path) -> Result<()> {
        if let Some(built) = &mut self.built {
            fs::copy(&built.library, to).map_err(|cause| Error::writing(to, cause))?;
            built.library = to.to_owned();
        }
        Ok(())
    }

    /// The record of a run that never gave a verdict of its own.
    pub fn cut_off(&self, spec: &RunSpec, failure: Failure) -> RunRecord {
        let (time, cycles) = (failure.time, failure.cycle);
        let outcome = Outcome { time, cycles, failure: Some(failure), ..Outcome::default() };
        RunRecord { spec: spec.clone(), outcome, ..self.record.clone() }
    }
}
