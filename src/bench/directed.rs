//! A shrunk run, saved as a test that a bench file can name.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Bench, RunRecord, RunSpec, Test};
use crate::base::{Context, Error, Result, read_json, write_atomic, write_json};

/// The file that `shrunk` names in a `[test.NAME]` table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct DirectedTest {
    version: u32,
    /// The rule that it broke when it was saved.
    pub rule: String,
    /// The parameters and macros that the command line had set then, as `-G` and `-D` options.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    options: Vec<String>,
    /// The run.
    pub spec: RunSpec,
}

impl DirectedTest {
    const VERSION: u32 = 1;

    /// The test that repeats a failed run.
    pub fn of(record: &RunRecord) -> Self {
        let rule = record.outcome.failure.as_ref().map(|failure| failure.rule.clone());
        let (options, spec) = (options(&record.target), record.spec.clone());
        Self { version: Self::VERSION, rule: rule.unwrap_or_default(), options, spec }
    }

    /// Writes it to a file.
    pub fn save(&self, path: &Path) -> Result<()> {
        write_json(path, self)
    }
}

fn file_for(test: &str) -> String {
    format!("shrunk/{test}.json")
}

fn options(target: &super::Target) -> Vec<String> {
    let each = |flag: &str, values: &BTreeMap<String, String>| -> Vec<String> {
        values.iter().map(|(name, value)| format!("{flag}{name}={value}")).collect()
    };
    [each("-G", &target.parameters), each("-D", &target.defines), target.plusargs.clone()].concat()
}

impl Bench {
    /// Makes each of `tests` that names a file the test in that file.
    pub(super) fn load_directed(&self, tests: &mut [Test]) -> Result<()> {
        let own = tests.iter().filter(|test| test.config.shrunk.is_none());
        let own: Vec<String> = own.map(|test| test.name.clone()).collect();
        for test in tests {
            let Some(file) = &test.config.shrunk else { continue };
            let load = || {
                let saved: DirectedTest =
                    read_json(&self.source.folder().join(file), DirectedTest::VERSION)?;
                match own.contains(&saved.spec.test) {
                    true => Ok(saved),
                    false => Err(Error::unknown("test", &saved.spec.test, &own)
                        .append(", which this one was shrunk from")),
                }
            };
            let saved = load().key("shrunk").key(&test.name).key("test")?;
            let about = format!("a shrunk run that once broke {}", saved.rule);
            test.about = test.config.about.clone().unwrap_or(about);
            (test.directed, test.saved) = (true, Some(saved));
        }
        Ok(())
    }

    /// Where [`Bench::add_test`] would put a test called `name`, if it can add one.
    pub(crate) fn home_for_test(&self, name: &str) -> Result<PathBuf> {
        let home = self.source.folder().join(file_for(name));
        if !Path::new(&self.target.bench).is_file() {
            Err(Error::input(format!(
                "`{}` has no bench file of yours to add a test to",
                self.name
            ))
            .help("leave out --save"))
        } else if name.is_empty() || name.contains(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        {
            Err(Error::input(format!("`{name}` cannot name a test"))
                .help("use letters, digits and _"))
        } else if self.test(name).is_ok() {
            Err(Error::input(format!("the bench already has a test `{name}`")))
        } else if home.exists() {
            Err(Error::input(format!("{} already exists", home.display())))
        } else {
            Ok(home)
        }
    }

    /// Saves a test beside the bench file, and adds its table to the end of that file.
    pub(crate) fn add_test(&self, name: &str, test: &DirectedTest) -> Result<()> {
        let home = self.home_for_test(name)?;
        let path = self.source.path();
        let path = &path.canonicalize().map_err(|cause| Error::reading(path, cause))?;
        let old = std::fs::read(path).map_err(|cause| Error::reading(path, cause))?;
        // Another module of a hierarchy has other interfaces, so it cannot run this test.
        let module = self.file.design.top.as_ref().filter(|_| !self.file.module.is_empty());
        let owner = module.map(|module| format!("module.{module}.")).unwrap_or_default();
        let mut table = format!("\n[{owner}test.{name}]\nshrunk = \"{}\"\n", file_for(name));
        if old.contains(&b'\r') {
            table = table.replace('\n', "\r\n");
        }
        // Another encoding or an inline `test` table would make the sum unreadable.
        let sum = String::from_utf8([&old, table.as_bytes()].concat()).ok();
        let sum = sum.filter(|text| text.parse::<toml::Table>().is_ok()).ok_or_else(|| {
            Error::input(format!("a table cannot be added to the end of {}", path.display()))
                .help("leave out --save, and add the test by hand")
        })?;
        test.save(&home)?;
        write_atomic(path, |out| out.write_all(sum.as_bytes()))
    }

    /// The run that `spec` stands for: itself, unless it names a saved test.
    pub fn resolve<'a>(&'a self, spec: &'a RunSpec) -> Result<&'a RunSpec> {
        Ok(self.test(&spec.test)?.saved.as_ref().map_or(spec, |saved| &saved.spec))
    }

    /// Refuses the pass of a saved test that no longer has its stimulus, and notes other options.
    pub(super) fn vouch_for_directed(&self, record: &mut RunRecord) -> Result<()> {
        let name = &record.spec.test;
        let Some(saved) = &self.test(name)?.saved else { return Ok(()) };
        if saved.options.iter().any(|option| !options(&self.target).contains(option)) {
            let note = format!("this test was shrunk with {}", saved.options.join(" "));
            record.outcome.findings.notes.push(note);
        }
        let mut streams = saved.spec.edits.streams.iter().filter(|(_, kept)| !kept.is_empty());
        match streams.find(|(stream, _)| !record.transactions.contains_key(*stream)) {
            Some((stream, _)) if record.outcome.failure.is_none() => {
                let error =
                    Error::input(format!("the bench no longer has the stimulus `{stream}`"))
                        .help("shrink the failure again, or rename the stream in the test's file");
                Err(self.source.locate(error.key("shrunk").key(name).key("test")))
            }
            _ => Ok(()),
        }
    }
}
