//! The runs that `run` does in the folder of a regression, so that a report of that folder does
//! not pass over their failures.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use super::manifest::Manifest;
use crate::base::{Error, Result};
use crate::bench::RunRecord;

/// The names of their folders, one a line. It lies with the journals, and goes when they do.
pub(super) const LATER: &str = "later-runs.txt";

/// Tells the regression in `out`, if there is one, of a run whose folder is `dir`.
pub(crate) fn note_later_run(out: &Path, dir: &Path) -> Result<()> {
    let journals = Manifest::load(out).ok().flatten().map(|manifest| out.join(manifest.journals));
    let Some(journals) = journals.filter(|journals| journals.is_dir()) else { return Ok(()) };
    let path = journals.join(LATER);
    let line = format!("{}\n", dir.file_name().unwrap_or_default().display());
    let file = File::options().create(true).append(true).open(&path);
    let written = file.and_then(|mut file| file.write_all(line.as_bytes()));
    written.map_err(|cause| Error::writing(&path, cause))
}

/// Those whose folders now hold a failure that was not expected.
pub(super) fn later_failures(out: &Path, manifest: &Manifest) -> Vec<(RunRecord, PathBuf)> {
    let names = fs::read_to_string(out.join(&manifest.journals).join(LATER)).unwrap_or_default();
    let failed = |name: &str| {
        let dir = out.join(name);
        let record = RunRecord::load(&dir).ok()?;
        let failure = record.outcome.failure.as_ref()?;
        let is_expected = record.expect.iter().any(|known| known.explains(&record.spec, failure));
        (!is_expected).then_some((record, dir))
    };
    BTreeSet::from_iter(names.lines()).into_iter().filter_map(failed).collect()
}
