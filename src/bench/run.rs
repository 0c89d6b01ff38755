//! Simulates one run of a bench.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::evidence::Evidence;
use super::record::run_folder;
use super::{Bench, RunRecord, RunSpec};
use crate::base::{Error, Result, Time};
use crate::sim::WaveFormat;
use crate::vip::Env;

const LOG_FILE: &str = "transactions.log";

/// The files that a run writes into its folder. None of them changes the run.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Keep {
    /// The run's folder. Without one it writes nothing.
    pub folder: Option<PathBuf>,
    /// The times that the wave file covers. The bench must have been opened for waves.
    pub waves: Option<Range<Time>>,
    /// The time at which the transaction log starts.
    pub log_from: Option<Time>,
    /// The earliest time in the excerpt of its waves that reports draw.
    pub excerpt_from: Option<Time>,
    /// Whether it is written as a standalone SystemVerilog bench.
    pub export: bool,
}

impl Bench {
    /// The folder below `out` that belongs to a run.
    pub(crate) fn run_folder(&self, out: &Path, spec: &RunSpec) -> PathBuf {
        run_folder(out, &self.name, &self.target, spec)
    }

    /// Simulates a run. It does not save the record.
    pub fn run(&self, spec: &RunSpec, keep: &Keep) -> Result<RunRecord> {
        self.simulate(self.environment(spec)?, spec, keep)
    }

    /// As [`Bench::run`], for an [environment](Bench::environment) that the caller has added to.
    pub fn simulate(&self, mut env: Env, spec: &RunSpec, keep: &Keep) -> Result<RunRecord> {
        let (mut files, mut log) = (Vec::new(), None);
        if let Some(folder) = &keep.folder {
            env.keep_artifacts(folder.clone());
            if keep.waves.is_some() || keep.log_from.is_some() {
                fs::create_dir_all(folder).map_err(|cause| Error::writing(folder, cause))?;
            }
            if let (Some(times), Some(format)) = (&keep.waves, self.library.built().variant.waves) {
                let name = if format == WaveFormat::Vcd { "waves.vcd" } else { "waves.fst" };
                env.write_waves(&folder.join(name), times.clone())?;
                files.push(name.to_owned());
            }
            if let Some(from) = keep.log_from {
                log = Some(Log::start(&mut env, folder.join(LOG_FILE), from)?);
                files.push(LOG_FILE.to_owned());
            }
        }
        let evidence = Evidence::gather(&mut env, keep)?;
        let choices = env.run().choices().clone();
        let unchecked = self.unchecked(&env);
        let mut outcome = env.simulate().map_err(|error| self.source.locate(error))?;
        outcome.unchecked = unchecked;
        if let Some(failure) = &mut outcome.failure {
            failure.message += &self.assumption(failure).unwrap_or_default();
        }
        if let Some(log) = log {
            log.close(outcome.failure.as_ref().map(|failure| format!("FAIL {failure}")))?;
        }
        outcome.findings.artifacts.extend(files);
        let mut record = RunRecord {
            spec: spec.clone(),
            outcome,
            transactions: choices.taken(),
            paces: choices.paces(),
            knobs: choices.knobs(),
            ..self.blank_record()
        };
        self.vouch_for_directed(&mut record)?;
        if let Some((evidence, folder)) = evidence.zip(keep.folder.as_ref()) {
            evidence.write(self, &mut record, folder)?;
        }
        Ok(record)
    }

    /// What all the records of this bench have in common.
    pub(super) fn blank_record(&self) -> RunRecord {
        RunRecord {
            version: RunRecord::VERSION,
            name: self.name.clone(),
            target: self.target.clone(),
            rtl_hash: self.library.rtl_hash().to_owned(),
            file_hash: self.file_hash(),
            expect: self.file.expect.clone(),
            ..RunRecord::default()
        }
    }
}

/// The transaction log as a file, or the first error in writing it.
struct Log {
    path: PathBuf,
    file: Rc<RefCell<io::Result<BufWriter<File>>>>,
}

impl Log {
    fn start(env: &mut Env, path: PathBuf, from: Time) -> Result<Self> {
        let file = File::create(&path).map_err(|cause| Error::writing(&path, cause))?;
        let file = Rc::new(RefCell::new(Ok(BufWriter::new(file))));
        let shared = file.clone();
        env.keep_log(from, move |entry| {
            let state = &mut *shared.borrow_mut();
            if let Ok(Err(cause)) = state.as_mut().map(|file| writeln!(file, "{entry}")) {
                *state = Err(cause);
            }
        });
        Ok(Self { path, file })
    }

    fn close(self, last_line: Option<String>) -> Result<()> {
        let state = self.file.replace(Err(io::ErrorKind::BrokenPipe.into()));
        let closed = state.and_then(|mut file| {
            last_line.iter().try_for_each(|line| writeln!(file, "{line}"))?;
            file.flush()
        });
        closed.map_err(|cause| Error::writing(&self.path, cause))
    }
}
