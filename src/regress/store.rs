//! Writes a results folder. It removes nothing but the journals that it replaces.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use super::bins::Layouts;
use super::entry::Entry;
use super::journal::{Journal, journals_in, read_once_each};
use super::later::LATER;
use super::manifest::Manifest;
use crate::base::{Error, Result};

/// How the name of each journal starts.
pub(super) const JOURNAL: &str = "journal-";

pub(super) struct Store {
    pub folder: PathBuf,
    /// What the folder held before.
    pub previous: Option<Manifest>,
    _lock: File,
}

impl Store {
    /// Makes the folder if need be, and keeps other regressions out of it.
    pub fn open(folder: &Path) -> Result<Self> {
        let opened = fs::create_dir_all(folder).and_then(|()| File::open(folder));
        let lock = opened.map_err(|cause| Error::writing(folder, cause))?;
        // Some network file systems cannot lock, and a cluster's results lie on those.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::input(format!("a regression is running in {}", folder.display()))
                .help("wait for it, or choose another --out"));
        }
        let previous = Manifest::load(folder)
            .map_err(|error| error.help("it is left as it is: move it, or choose another --out"))?;
        Ok(Self { folder: folder.to_owned(), previous, _lock: lock })
    }

    /// The folder of the earlier journals.
    pub fn previous_journals(&self) -> Option<PathBuf> {
        Some(self.folder.join(&self.previous.as_ref()?.journals)).filter(|path| path.is_dir())
    }

    /// Makes a new, empty folder of journals, and gives its name.
    pub fn new_journals(&self) -> Result<String> {
        let made = tempfile::Builder::new().prefix("runs-").tempdir_in(&self.folder);
        let path = made.map_err(|cause| Error::writing(&self.folder, cause))?.keep();
        Ok(path.file_name().unwrap_or_default().to_string_lossy().into_owned())
    }

    /// Lets go of the earlier results, once `manifest` is saved in their place.
    pub fn drop_previous(&mut self, manifest: &Manifest) {
        if let Some(old) = self.previous.take().filter(|old| old.journals != manifest.journals) {
            self.discard(&old.journals);
        }
    }

    /// Puts the earlier results back in place of `manifest`, unless they have been let go.
    pub fn restore_previous(&mut self, manifest: &Manifest) {
        let Some(old) = self.previous.take() else { return };
        if old.save(&self.folder).is_ok() && old.journals != manifest.journals {
            self.discard(&manifest.journals);
        }
    }

    /// Removes journals that no manifest names. What cannot be removed does no harm.
    pub fn discard(&self, journals: &str) {
        let folder = self.folder.join(journals);
        for journal in journals_in(&folder, JOURNAL).unwrap_or_default() {
            let _ = fs::remove_file(journal);
        }
        let _ = fs::remove_file(folder.join(LATER));
        let _ = fs::remove_dir(folder);
    }

    pub fn journal(&self, manifest: &Manifest) -> Result<Journal> {
        Journal::create(&self.folder.join(&manifest.journals), JOURNAL)
    }
}

/// Hands over each run of a results folder once.
pub(super) fn each_run(
    folder: &Path,
    manifest: &Manifest,
    layouts: &mut Layouts,
    mut visit: impl FnMut(Entry, &Layouts),
) -> Result<()> {
    let journals = [(folder.join(&manifest.journals), manifest.runs)];
    read_once_each(&journals, layouts, |entry, _, all| {
        visit(entry, all);
        Ok(())
    })
}
