//! Spreads runs over the worker processes of this machine.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::bins::Layouts;
use super::entry::Entry;
use super::process::{Event, Process, is_spent};
use super::protocol::{Job, Reply, Request, Subject};
use crate::base::{Error, Failure, Result};
use crate::bench::RunRecord;

/// Takes the results of runs, in any order.
pub(super) trait Sink {
    fn layouts(&mut self) -> &mut Layouts;
    fn take(&mut self, entry: Entry) -> Result<()>;
    /// Whether to give up the runs that are left. It is asked several times a second.
    fn must_stop(&mut self) -> bool;
    /// Tells the user something.
    fn remark(&mut self, _line: &str) {}
}

/// Somewhere to do runs.
pub(super) trait Runner {
    /// Names the folder of the journals, for runs that write their own.
    fn keep_in(&mut self, _journals: &Path) {}
    /// Returns once every job has its result, or the sink must stop.
    fn run(&mut self, jobs: &mut dyn Iterator<Item = Job>, sink: &mut dyn Sink) -> Result<()>;
}

pub(super) struct Pool {
    subjects: Vec<Subject>,
    out: PathBuf,
    size: usize,
    timeout: Option<Duration>,
    idle: Vec<Process>,
}

struct Busy {
    process: Process,
    job: Job,
    is_second_try: bool,
}

impl Pool {
    pub fn new(subjects: Vec<Subject>, out: &Path, size: usize, timeout: Option<Duration>) -> Self {
        Self { subjects, out: out.to_owned(), size: size.max(1), timeout, idle: Vec::new() }
    }

    fn start(&mut self, job: Job, is_second_try: bool) -> Result<Busy> {
        let mut process = self.idle.pop().map_or_else(Process::start, Ok)?;
        let request = Request::Tally(job.clone(), self.out.clone());
        process.ask(&request, &self.subjects, job.subject, self.timeout)?;
        Ok(Busy { process, job, is_second_try })
    }

    /// Frees the worker of a run that has its verdict.
    fn answered(&mut self, Busy { mut process, job, .. }: Busy, entry: &Entry) -> Result<()> {
        let output = process.take_output();
        if let Some(dir) = entry.dir.as_ref().filter(|_| !output.is_empty()) {
            let mut record = RunRecord::load(&self.out.join(dir))?;
            record.outcome.output += &output;
            record.save(&self.out.join(dir))?;
        }
        if is_spent(&self.subjects[job.subject], entry.outcome.failure.as_ref()) {
            process.dismiss();
        } else {
            self.idle.push(process);
        }
        Ok(())
    }

    /// Records a run that took its worker with it.
    fn cut_off(&self, Busy { mut process, job, .. }: Busy, failure: Failure) -> Result<Entry> {
        let Subject { label, bench } = &self.subjects[job.subject];
        let mut record = bench.cut_off(&job.spec, failure);
        record.outcome.output = process.take_output();
        let folder = record.folder(&self.out);
        record.save(&folder)?;
        let entry = Entry::of(label, job.order, record).stored(Some(&folder), process.elapsed());
        Ok(Entry { layout: None, ..entry })
    }

    /// Moves the runs that have ended from `busy` to `ended`.
    fn collect(
        &mut self,
        busy: &mut Vec<Busy>,
        ended: &mut Vec<Entry>,
        layouts: &mut Layouts,
    ) -> Result<()> {
        for index in (0..busy.len()).rev() {
            let mut event = busy[index].process.next_event();
            while let Some(Event::Reply(Reply::Layout(layout))) = event {
                layouts.insert(layout.id, layout);
                event = busy[index].process.next_event();
            }
            let Some(event) = event else { continue };
            let run = busy.swap_remove(index);
            match event {
                Event::Reply(Reply::Entry(entry)) => {
                    self.answered(run, &entry)?;
                    ended.push(*entry);
                }
                Event::Reply(Reply::Error(error)) => return Err(error.into()),
                Event::Reply(_) => return Err(Error::tool("a worker answered out of turn")),
                Event::Killed(_) if !run.is_second_try => busy.push(self.start(run.job, true)?),
                Event::Failed(failure) | Event::Killed(failure) => {
                    ended.push(self.cut_off(run, failure)?);
                }
            }
        }
        Ok(())
    }
}

impl Runner for Pool {
    fn run(&mut self, jobs: &mut dyn Iterator<Item = Job>, sink: &mut dyn Sink) -> Result<()> {
        let (mut busy, mut ended, mut state) = (Vec::new(), Vec::new(), Ok(()));
        loop {
            // Workers get their next runs before the last ones are written down.
            while state.is_ok() && busy.len() < self.size {
                let Some(job) = jobs.next() else { break };
                state = self.start(job, false).map(|started| busy.push(started));
            }
            ended.drain(..).try_for_each(|entry| sink.take(entry))?;
            if state.is_err() || busy.is_empty() || sink.must_stop() {
                return state;
            }
            Process::wait_for_any(busy.iter().map(|run| &run.process));
            state = self.collect(&mut busy, &mut ended, sink.layouts());
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.idle.drain(..).for_each(Process::dismiss);
    }
}
