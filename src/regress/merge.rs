//! Joins the results of several regressions.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::bins::Layouts;
use super::journal::read_once_each;
use super::manifest::{Goals, Manifest};
use super::seed_list;
use super::store::Store;
use super::tally::{Tally, Totals};
use crate::base::{Error, Result, write_atomic};

/// Joins results folders into `out`, which may be one of them. Their order does not matter, and a
/// run that is in several counts once. `goals` replace any that the folders had.
pub(crate) fn merge(folders: &[PathBuf], out: &Path, goals: Goals) -> Result<Totals> {
    let mut manifest =
        Manifest { version: Manifest::VERSION, goals, merged: true, ..Manifest::default() };
    let mut journals = Vec::new();
    for folder in folders {
        let Some(theirs) = Manifest::load(folder)? else {
            return Err(Error::input(format!("there is no regression in {}", folder.display()))
                .help(format!("give the --out folder of `regress`; it holds {}", Manifest::FILE)));
        };
        for bench in theirs.benches {
            manifest.admit(bench).map_err(|cause| {
                Error::input(format!("cannot merge {}: there, {cause}", folder.display()))
                    .help("run every part from the same sources, with the same Verilator")
            })?;
        }
        manifest.parts.extend(theirs.parts);
        journals.push((folder.join(theirs.journals), theirs.runs));
    }
    manifest.parts.sort();
    manifest.parts.dedup();
    manifest.check_code_goal()?;

    let mut store = Store::open(out)?;
    manifest.journals = store.new_journals()?;
    let (mut tally, mut layouts) = (Tally::new(out), Layouts::new());
    let copied = store.journal(&manifest).and_then(|mut journal| {
        read_once_each(&journals, &mut layouts, |entry, from, layouts| {
            tally.add(&entry, &manifest.benches, layouts);
            manifest.runs += 1;
            if let Some(to) = tally.dir(&entry) {
                copy_run(&folders[from].join(to.file_name().unwrap_or_default()), &to)?;
            }
            journal.add(&entry, layouts)
        })
    });
    copied.inspect_err(|_| store.discard(&manifest.journals))?;
    manifest.save(out)?;
    store.drop_previous(&manifest);
    seed_list::write_failed(out, &mut tally.failed)?;
    Ok(tally.close(&manifest, &layouts))
}

/// Copies the files of a run. One whose folder was deleted still counts.
fn copy_run(from: &Path, to: &Path) -> Result<()> {
    if from.canonicalize().ok() == to.canonicalize().ok() {
        return Ok(());
    }
    for entry in fs::read_dir(from).into_iter().flatten().flatten() {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        match entry.file_type() {
            Ok(kind) if kind.is_dir() => copy_run(&from, &to)?,
            Ok(kind) if kind.is_file() => {
                write_atomic(&to, |out| io::copy(&mut fs::File::open(&from)?, out).map(drop))?;
            }
            _ => {}
        }
    }
    Ok(())
}
