//! What a worker and its parent say to each other: one JSON value a line.

use std::io::{self, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::entry::{Entry, Layout};
use crate::base::{Error, ErrorKind, Time};
use crate::bench::{Frozen, Keep, RunRecord, RunSpec};

/// A bench that is built, as a worker gets it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Subject {
    pub label: String,
    pub bench: Frozen,
}

/// A run to do.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Job {
    /// The position of its [`Subject`].
    pub subject: usize,
    /// Its place in the plan.
    pub order: u64,
    pub spec: RunSpec,
    /// Whether it gets a folder even if it passes.
    pub keeps_files: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    Open(usize, Box<Subject>),
    /// Answered by an entry. The path is the folder for the folders of runs.
    Tally(Job, PathBuf),
    /// A run of the first subject, answered by its record.
    Record(RunSpec, Keep),
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    /// The cycle and the time that the run has reached. It is sent every second.
    Alive(u64, Time),
    Layout(Layout),
    Entry(Box<Entry>),
    Record(Box<RunRecord>),
    Error(SentError),
}

/// An error as another process reported it.
#[derive(Serialize, Deserialize)]
pub(super) struct SentError {
    is_input: bool,
    text: String,
}

impl From<Error> for SentError {
    fn from(error: Error) -> Self {
        let text = error.to_string().trim_start_matches("error: ").to_owned();
        Self { is_input: error.kind() == ErrorKind::Input, text }
    }
}

impl From<SentError> for Error {
    fn from(SentError { is_input, text }: SentError) -> Self {
        if is_input { Self::input(text) } else { Self::tool(text) }
    }
}

pub(super) fn send(mut to: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    to.write_all(&line)
}
