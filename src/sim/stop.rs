//! The ways in which a design ends or fails a run by itself.

use std::fmt;

use pinwright_build::Built;

use super::ffi::{RawStop, table};

/// Why the design stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopKind {
    /// `$finish`.
    Finish,
    /// `$error` or `$stop`, also as the action of an assertion. Verilator 5.006 reports `$fatal`
    /// in the same way.
    Error,
    /// A failed assertion, `unique` or `priority` check.
    Assertion,
    /// `$fatal`, a missing `$readmemh` file, or an error in Verilator's runtime.
    Fatal,
    /// A combinational loop. The model cannot go on.
    NoSettle,
}

/// The design asked to stop, or cannot go on.
#[derive(Clone, Debug)]
pub struct Stop(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: StopKind,
    file: String,
    line: u32,
    message: String,
}

impl Stop {
    pub(super) fn new(raw: RawStop, built: &Built) -> Option<Self> {
        let kind = match raw.status {
            table::PINWRIGHT_RUNNING => return None,
            table::PINWRIGHT_FINISH => StopKind::Finish,
            table::PINWRIGHT_ERROR => StopKind::Error,
            table::PINWRIGHT_ASSERTION => StopKind::Assertion,
            table::PINWRIGHT_NO_SETTLE => StopKind::NoSettle,
            _ => StopKind::Fatal,
        };
        // Verilator's text starts with a time and a place, which are reported apart.
        let message = match raw.message.split_once("Assertion failed in TOP.") {
            Some((_, rest)) => rest.trim_start_matches("pinwright_top."),
            None => &raw.message,
        };
        let (file, message) =
            (built.restore_paths(&raw.file), built.restore_paths(message.trim_end()));
        Some(Self(Box::new(Details { kind, file, line: raw.line, message })))
    }

    /// Why the design stopped.
    pub fn kind(&self) -> StopKind {
        self.0.kind
    }

    /// The source file. Empty where Verilator does not say.
    pub fn file(&self) -> &str {
        &self.0.file
    }

    /// The line in that file. Zero where Verilator does not say.
    pub fn line(&self) -> u32 {
        self.0.line
    }

    /// What the design said, after the name of the instance that said it.
    pub fn message(&self) -> &str {
        &self.0.message
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            Details { line: 0, message, .. } => f.write_str(message),
            Details { file, line, message, .. } => write!(f, "{file}:{line}: {message}"),
        }
    }
}

impl std::error::Error for Stop {}
