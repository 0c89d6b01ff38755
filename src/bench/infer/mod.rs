//! Writes a bench file for a design from its ports and its netlist.

mod addressed;
mod amba;
mod draft;
mod fields;
mod handshakes;
mod link;
mod memories;
mod native;
mod signal;
mod status;
mod streams;
mod table;
#[cfg(test)]
mod tests;
mod timing;
mod trial;
mod words;

use std::path::Path;

use pinwright_build::{Builder, Survey};

use self::draft::Draft;
use self::table::Table;
use self::trial::Trials;
use super::BenchFile;
use crate::base::{Error, Result};
use crate::sim::Design;

/// A bench file that was inferred from a design.
#[derive(Clone, Debug)]
pub(crate) struct Inferred {
    /// The name of the top module.
    pub top: String,
    /// The file.
    pub text: String,
    /// One line for each clock, reset and interface.
    pub findings: Vec<String>,
    /// What was assumed, tied off or left unchecked. The file has the same as comments.
    pub remarks: Vec<String>,
    /// Verilator's warnings, if a trial compiled the design, so that no run will show them.
    pub warnings: String,
}

impl Inferred {
    /// Infers the bench of `design`, for a file that will lie in `folder`.
    pub fn new(design: &Design, folder: &Path) -> Result<Self> {
        let (design, survey) = survey(seen_from(design, folder)?)?;
        let (mut draft, trials) = (Draft::new(&design, &survey), Trials::new(&design));
        trials.settle(&mut draft)?;
        let tables = draft.tables();
        let compiled = trials.library.get().filter(|library| library.built().compiled);
        Ok(Self {
            top: survey.elaborated.top.clone(),
            text: text(&tables),
            findings: draft.findings(),
            remarks: tables.into_iter().flat_map(|table| table.remarks).collect(),
            warnings: compiled.map(|library| library.warnings().to_owned()).unwrap_or_default(),
        })
    }
}

fn text(tables: &[Table]) -> String {
    let parts = tables.iter().map(Table::to_string).filter(|part| !part.is_empty());
    parts.fold(format!("version = {}\n", BenchFile::VERSION), |text, part| text + "\n" + &part)
}

/// Surveys a design. Modules and headers that it lacks are looked for beside its sources.
fn survey(design: Design) -> Result<(Design, Survey)> {
    let builder = Builder::from_env()?;
    let error = match builder.survey(&design) {
        Ok(survey) => return Ok((design, survey)),
        Err(error) => error,
    };
    let mut wider = design.clone();
    for folder in design.sources.iter().filter_map(|source| source.parent()) {
        if folder != Path::new("") && !wider.include_dirs.iter().any(|known| known == folder) {
            wider.include_dirs.push(folder.to_owned());
        }
    }
    if wider == design || !error.to_string().contains("Cannot find") {
        return Err(error.into());
    }
    let survey = builder.survey(&wider)?;
    Ok((wider, survey))
}

/// The same design with `folder` as its base. Paths that were absolute stay so.
fn seen_from(design: &Design, folder: &Path) -> Result<Design> {
    let mut moved = design.clone().base(folder);
    if folder == design.base {
        return Ok(moved);
    }
    let real = |path: &Path| {
        Path::new(".").join(path).canonicalize().map_err(|cause| Error::reading(path, cause))
    };
    let base = real(folder)?;
    let lists = [&mut moved.sources, &mut moved.filelists, &mut moved.include_dirs];
    for path in lists.into_iter().flatten().filter(|path| path.is_relative()) {
        let whole = real(&design.base.join(&*path))?;
        let relative = pathdiff::diff_paths(&whole, &base).unwrap_or(whole);
        *path = if relative == Path::new("") { ".".into() } else { relative };
    }
    Ok(moved)
}
