//! Files to which each finished run adds a line, so that a kill loses none.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::bins::Layouts;
use super::entry::{Entry, Line};
use crate::base::{Error, Result};

const EXTENSION: &str = "jsonl";

/// Writes one journal. Each process has its own, since appending is not atomic on NFS.
pub(super) struct Journal {
    path: PathBuf,
    file: File,
    layouts: HashSet<u64>,
}

impl Journal {
    /// Starts a new file in `folder`, whose name starts with `prefix`.
    pub fn create(folder: &Path, prefix: &str) -> Result<Self> {
        let suffix = format!(".{EXTENSION}");
        let mut names = tempfile::Builder::new();
        let created = names.prefix(prefix).suffix(&suffix).make_in(folder, |p| File::create_new(p));
        let kept = created.and_then(|file| Ok(file.keep()?));
        let (file, path) = kept.map_err(|cause| Error::writing(folder, cause))?;
        Ok(Self { path, file, layouts: HashSet::new() })
    }

    pub fn add(&mut self, entry: &Entry, layouts: &Layouts) -> Result<()> {
        let mut bytes = Vec::with_capacity(2048);
        let layout = entry.layout.filter(|&id| self.layouts.insert(id));
        let mut write = || {
            if let Some(layout) = layout.and_then(|id| layouts.get(&id)) {
                serde_json::to_writer(&mut bytes, &HashMap::from([("layout", layout)]))?;
                bytes.push(b'\n');
            }
            serde_json::to_writer(&mut bytes, &HashMap::from([("run", entry)]))?;
            bytes.push(b'\n');
            self.file.write_all(&bytes)
        };
        write().map_err(|cause| Error::writing(&self.path, cause))
    }
}

/// Reads a journal, which may still be growing.
pub(super) struct Reader {
    path: PathBuf,
    offset: u64,
    lines: u64,
}

impl Reader {
    pub fn new(path: PathBuf) -> Self {
        Self { path, offset: 0, lines: 0 }
    }

    /// Hands over each run that is new since the last call, with its text. A last line with no
    /// end is one that is being written, or whose writer was killed.
    pub fn read(
        &mut self,
        layouts: &mut Layouts,
        mut visit: impl FnMut(Entry, &[u8], &Layouts) -> Result<()>,
    ) -> Result<()> {
        let failed = |cause| Error::reading(&self.path, cause);
        let mut file = BufReader::new(File::open(&self.path).map_err(failed)?);
        file.seek(SeekFrom::Start(self.offset)).map_err(failed)?;
        let mut text = Vec::new();
        while file.read_until(b'\n', &mut text).map_err(failed)? > 0 && text.ends_with(b"\n") {
            (self.offset, self.lines) = (self.offset + text.len() as u64, self.lines + 1);
            match serde_json::from_slice(&text) {
                Ok(Line::Layout(layout)) => drop(layouts.insert(layout.id, layout)),
                Ok(Line::Run(entry)) => visit(*entry, &text, layouts)?,
                Err(cause) => {
                    let cause = format!("line {} is damaged: {cause}", self.lines);
                    let help = "delete that line; `regress --resume` runs its seed again";
                    return Err(Error::reading(&self.path, cause).help(help));
                }
            }
            text.clear();
        }
        Ok(())
    }
}

/// The journals in a folder whose names start with `prefix`.
pub(super) fn journals_in(folder: &Path, prefix: &str) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let entries = entries.map_err(|cause| Error::reading(folder, cause))?;
    let named = entries.iter().filter(|e| e.file_name().to_string_lossy().starts_with(prefix));
    let mut paths: Vec<PathBuf> = named.map(fs::DirEntry::path).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
    paths.sort();
    Ok(paths)
}

/// Hands over each run in some folders of journals once, with the position of its folder. Each
/// folder comes with the number of runs that it must hold.
///
/// Of several results of one run it takes a failure before a pass, one with code coverage before
/// one without, and any before a lost one, so that the order of the folders does not matter.
pub(super) fn read_once_each(
    folders: &[(PathBuf, u64)],
    layouts: &mut Layouts,
    mut visit: impl FnMut(Entry, usize, &Layouts) -> Result<()>,
) -> Result<()> {
    let merit = |entry: &Entry, text: &[u8]| {
        let tie_break = BuildHasherDefault::<DefaultHasher>::default().hash_one(text) as u32;
        let failed = entry.outcome.failure.is_some();
        (failed, !entry.lost, !entry.code.is_empty(), !entry.order, tie_break)
    };
    let (mut best, mut files) = (HashMap::new(), Vec::new());
    for (index, (folder, written)) in folders.iter().enumerate() {
        let mut found = 0;
        for path in journals_in(folder, "")? {
            Reader::new(path.clone()).read(layouts, |entry, text, _| {
                let merit = merit(&entry, text);
                let known = best.entry(entry.key()).or_insert(merit);
                (*known, found) = (merit.max(*known), found + 1);
                Ok(())
            })?;
            files.push((index, path));
        }
        if found < *written {
            let cause = format!("it holds only {found} of the {written} runs that were done");
            let help = "copy the whole folder again, or do the rest with `regress --resume`";
            return Err(Error::reading(folder, cause).help(help));
        }
    }
    for (index, path) in files {
        Reader::new(path).read(layouts, |entry, text, layouts| {
            let key = entry.key();
            if best.get(&key) != Some(&merit(&entry, text)) {
                return Ok(());
            }
            best.remove(&key);
            visit(entry, index, layouts)
        })?;
    }
    Ok(())
}
