//! Single runs in a process of their own.

use std::time::Duration;

use super::process::{Event, Process, is_spent};
use super::protocol::{Reply, Request, Subject};
use crate::base::{Error, Result};
use crate::bench::{Bench, Keep, RunRecord, RunSpec};

/// Does the runs of one bench in another process, so that a crash or a hang is a failure like any
/// other. That process is this program, which must hand its arguments to Pinwright's command line.
pub(crate) struct Worker {
    subjects: [Subject; 1],
    process: Option<Process>,
}

impl Worker {
    /// A worker for the bench as it is now. Later changes to its files do not reach it.
    pub fn new(bench: &Bench) -> Self {
        Self {
            subjects: [Subject { label: bench.name.clone(), bench: bench.freeze() }],
            process: None,
        }
    }

    /// As [`Bench::run`], with a limit by the wall clock. A run that fails
    /// [`CRASH`](super::CRASH), [`TIMEOUT`](super::TIMEOUT) or [`FLOOD`](super::FLOOD) has a
    /// digest of 0, and the cycle that it was last known to have reached.
    pub fn run(
        &mut self,
        spec: &RunSpec,
        keep: &Keep,
        timeout: Option<Duration>,
    ) -> Result<RunRecord> {
        let mut process = self.process.take().map_or_else(Process::start, Ok)?;
        process.ask(&Request::Record(spec.clone(), keep.clone()), &self.subjects, 0, timeout)?;
        let (mut record, is_alive) = loop {
            match process.next_event() {
                None => Process::wait_for_any([&process].into_iter()),
                Some(Event::Reply(Reply::Record(record))) => break (*record, true),
                Some(Event::Reply(Reply::Error(error))) => return Err(error.into()),
                Some(Event::Reply(_)) => return Err(Error::tool("a worker answered out of turn")),
                Some(Event::Failed(failure) | Event::Killed(failure)) => {
                    break (self.subjects[0].bench.cut_off(spec, failure), false);
                }
            }
        };
        record.outcome.output += &process.take_output();
        if is_alive && !is_spent(&self.subjects[0], record.outcome.failure.as_ref()) {
            self.process = Some(process);
        } else {
            process.dismiss();
        }
        Ok(record)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.process.take().into_iter().for_each(Process::dismiss);
    }
}
