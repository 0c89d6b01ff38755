//! The build cache: files that are complete and checked, or else made again.
//!
//! A reader takes no lock and writes nothing that it needs, so a hit works on a read-only disk.
//! A writer holds a lock that the system drops if it dies, works in a scratch folder, and
//! publishes by renaming.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tempfile::TempDir;

use crate::error::{IoContext, Result};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// A short name for some bytes.
pub(crate) fn hash(bytes: impl AsRef<[u8]>) -> String {
    shorten(blake3::hash(bytes.as_ref()))
}

pub(crate) fn hash_file(path: &Path) -> io::Result<String> {
    Ok(shorten(blake3::Hasher::new().update_reader(File::open(path)?)?.finalize()))
}

fn shorten(hash: blake3::Hash) -> String {
    hash.to_hex()[..32].to_owned()
}

pub(crate) fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    fs::write(path, contents).in_cache(path)
}

/// Reads a file that a tool wrote.
pub(crate) fn read(path: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&fs::read(path).in_cache(path)?).into_owned())
}

/// The paths in a folder; none if it cannot be read.
pub(crate) fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Marks a folder as used today.
pub(crate) fn touch(folder: &Path) {
    // On a read-only disk nothing is evicted either.
    let _ = File::open(folder).and_then(|folder| folder.set_modified(SystemTime::now()));
}

/// Waits until no other thread or process is making `path`.
pub(crate) fn lock(path: &Path) -> Result<File> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).in_cache(folder)?;
    let file = File::create(beside(path, "lock")).in_cache(folder)?;
    file.lock().in_cache(folder)?;
    Ok(file)
}

fn beside(path: &Path, extension: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(format!(".{extension}"));
    name.into()
}

#[derive(Clone, Debug)]
pub(crate) struct Cache {
    pub root: PathBuf,
}

impl Cache {
    /// The folder for all that depends on the tools alone.
    pub fn runtime(&self, key: &str) -> PathBuf {
        self.root.join("pinwright-runtime").join(key)
    }

    /// The folder for the builds of one command line, which differ in the files that they include.
    pub fn models(&self, key: &str) -> PathBuf {
        self.root.join("pinwright-models").join(key)
    }

    pub fn scratch(&self) -> Result<TempDir> {
        let folder = self.root.join("pinwright-scratch");
        fs::create_dir_all(&folder).and_then(|()| TempDir::new_in(&folder)).in_cache(&self.root)
    }

    /// Makes sure that `path` is whole, calling `make` with a place to write it if it is not.
    pub fn ensure(&self, path: &Path, make: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        let sum = beside(path, "sum");
        let whole =
            || fs::read_to_string(&sum).is_ok_and(|sum| hash_file(path).is_ok_and(|is| is == sum));
        if whole() {
            return Ok(());
        }
        let _lock = lock(path)?;
        if whole() {
            return Ok(());
        }
        let scratch = self.scratch()?;
        let made = scratch.path().join("made");
        make(&made)?;
        write(&sum, hash_file(&made).in_cache(&made)?)?;
        fs::rename(&made, path).in_cache(path)
    }

    /// Removes what killed builds left, and what has not been used for a month.
    pub fn evict(&self) {
        for (area, age) in [("scratch", DAY), ("models", 30 * DAY), ("runtime", 30 * DAY)] {
            for folder in entries(&self.root.join(format!("pinwright-{area}"))) {
                let used = fs::metadata(&folder).and_then(|meta| meta.modified());
                if used.is_ok_and(|used| used.elapsed().is_ok_and(|idle| idle > age)) {
                    // Another process may be at it too; what stays goes next time.
                    let _ = fs::remove_dir_all(folder);
                }
            }
        }
    }
}
