//! What a task of a Slurm array is given, and what it does.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::bins::Layouts;
use super::entry::Entry;
use super::journal::{Journal, Reader, journals_in};
use super::plan::Plan;
use super::pool::{Pool, Runner, Sink};
use super::protocol::{Job, SentError, Subject};
use super::store::JOURNAL;
use crate::base::{Error, Result, write_atomic};

const WORK: &str = "work.json";
const ERROR: &str = "error.json";

/// What all the tasks of an array share.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Work {
    pub subjects: Vec<Subject>,
    /// The results folder, as an absolute path.
    pub out: PathBuf,
    /// The folder that the runs' relative paths start from.
    current_folder: PathBuf,
    timeout: Option<Duration>,
}

impl Work {
    pub fn new(plan: &Plan) -> Result<Self> {
        let out = &plan.options.out;
        let current_folder = env::current_dir().map_err(|cause| Error::reading(out, cause))?;
        let (subjects, timeout) = (plan.subjects.clone(), plan.options.timeout);
        Ok(Self { subjects, out: current_folder.join(out), current_folder, timeout })
    }

    /// Fills the folder of an array, and gives the script to submit. The models go with it, so
    /// that nodes need no compiler and no build cache.
    pub fn write(&self, folder: &Path, jobs: &[Job], batch: usize) -> Result<PathBuf> {
        let mut work = self.clone();
        for (index, subject) in work.subjects.iter_mut().enumerate() {
            subject.bench.copy_model(&folder.join(format!("model-{index}.so")))?;
        }
        save(&folder.join(WORK), &work)?;
        for (task, jobs) in jobs.chunks(batch).enumerate() {
            save(&folder.join(format!("task-{task}.json")), &jobs)?;
        }
        let script = folder.join("task.sh");
        let program = env::current_exe().map_err(|cause| Error::writing(&script, cause))?;
        let words = [&program, Path::new("slurm-task"), folder].map(Path::to_string_lossy);
        let command = shlex::try_join(words.iter().map(|word| &**word));
        let command = command.map_err(|cause| Error::writing(&script, cause))?;
        write_atomic(&script, |out| writeln!(out, "#!/bin/sh\nexec {command}"))?;
        Ok(script)
    }

    /// Fails with the error of any task that met bad input, which a second try would meet too.
    pub fn check(folder: &Path) -> Result<()> {
        let path = folder.join(ERROR);
        if path.exists() { Err(load::<SentError>(&path)?.into()) } else { Ok(()) }
    }
}

/// Does the runs of the task that Slurm started this process as. If the task was requeued, it
/// skips those that it did before.
pub(crate) fn run_slurm_task(folder: &Path) -> Result<()> {
    let number = |name| env::var(name).ok()?.parse::<usize>().ok();
    let task = number("SLURM_ARRAY_TASK_ID")
        .ok_or_else(|| Error::input("only Slurm starts tasks; use `regress --slurm`"))?;
    let Work { subjects, out, current_folder, timeout } = load(&folder.join(WORK))?;
    let jobs: Vec<Job> = load(&folder.join(format!("task-{task}.json")))?;
    env::set_current_dir(&current_folder)
        .map_err(|cause| Error::reading(&current_folder, cause))?;

    let journals = folder.parent().unwrap_or(folder);
    let prefix = format!("{JOURNAL}{}-{task}-", folder.file_name().unwrap_or_default().display());
    let (mut done, mut layouts) = (HashSet::new(), Layouts::new());
    for path in journals_in(journals, &prefix)? {
        Reader::new(path).read(&mut layouts, |entry, _, _| {
            done.insert(entry.order);
            Ok(())
        })?;
    }
    let mut sink = TaskSink { journal: Journal::create(journals, &prefix)?, layouts };
    let mut pool = Pool::new(subjects, &out, number("SLURM_CPUS_PER_TASK").unwrap_or(1), timeout);
    match pool.run(&mut jobs.into_iter().filter(|job| !done.contains(&job.order)), &mut sink) {
        Err(error) if error.kind() == crate::base::ErrorKind::Input => {
            save(&folder.join(ERROR), &SentError::from(error.clone()))?;
            Err(error)
        }
        result => result,
    }
}

struct TaskSink {
    journal: Journal,
    layouts: Layouts,
}

impl Sink for TaskSink {
    fn layouts(&mut self) -> &mut Layouts {
        &mut self.layouts
    }

    fn take(&mut self, entry: Entry) -> Result<()> {
        self.journal.add(&entry, &self.layouts)
    }

    /// Slurm ends a task by a signal, and its workers then end themselves.
    fn must_stop(&mut self) -> bool {
        false
    }
}

fn save(path: &Path, value: &impl Serialize) -> Result<()> {
    write_atomic(path, |out| Ok(serde_json::to_writer(out, value)?))
}

fn load<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs::read(path).map_err(|cause| {
        Error::reading(path, cause).help("--out must be on a file system that the nodes share")
    })?;
    serde_json::from_slice(&bytes).map_err(|cause| Error::reading(path, cause))
}
