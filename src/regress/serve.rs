//! The inside of a worker process.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Signal, kill_current_process_group};

use super::entry::{Entry, Layout};
use super::protocol::{Job, Reply, Request, send};
use crate::base::{Error, Result};
use crate::bench::{Bench, Keep};
use crate::{sim, vip};

/// Does the runs that the parent asks for. Its socket is standard input, which leaves standard
/// output and error to the design.
pub(crate) fn serve() -> Result<()> {
    let failed = |cause| Error::input(format!("only Pinwright itself starts workers: {cause}"));
    let socket = take_socket().map_err(failed)?;
    let replies = Replies(Arc::new(Mutex::new(socket.try_clone().map_err(failed)?)));
    let watch = (socket.try_clone().map_err(failed)?, replies.clone());
    thread::spawn(move || keep_watch(&watch.0, &watch.1));
    sim::write_c_output_by_line();
    let mut worker = State { replies, benches: HashMap::new(), layouts: HashSet::new() };
    for line in BufReader::new(socket).lines().map_while(Result::ok) {
        let request = serde_json::from_str(&line).map_err(|cause| failed(cause.into()));
        if let Err(error) = request.and_then(|request| worker.answer(request)) {
            worker.replies.send(&Reply::Error(error.into()));
        }
    }
    Ok(())
}

fn take_socket() -> io::Result<UnixStream> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    socket.local_addr()?;
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    Ok(socket)
}

#[derive(Clone)]
struct Replies(Arc<Mutex<UnixStream>>);

impl Replies {
    /// A parent that has gone is noticed by [`keep_watch`].
    fn send(&self, reply: &Reply) {
        let _ = send(&*self.0.lock().unwrap_or_else(PoisonError::into_inner), reply);
    }
}

/// Tells the parent how far the run is. Once the parent has gone, however it went, this ends the
/// worker and all that the design started.
fn keep_watch(socket: &UnixStream, replies: &Replies) {
    let second = Timespec { tv_sec: 1, tv_nsec: 0 };
    while !matches!(poll(&mut [PollFd::new(socket, PollFlags::HUP)], Some(&second)), Ok(1)) {
        let (cycle, time) = vip::pulse();
        replies.send(&Reply::Alive(cycle, time));
    }
    let _ = kill_current_process_group(Signal::KILL);
}

struct State {
    replies: Replies,
    benches: HashMap<usize, (String, Bench)>,
    /// Those that the parent has been told.
    layouts: HashSet<u64>,
}

impl State {
    fn answer(&mut self, request: Request) -> Result<()> {
        let reply = match request {
            Request::Open(index, subject) => {
                self.benches.insert(index, (subject.label, subject.bench.thaw()?));
                return Ok(());
            }
            Request::Tally(job, out) => Reply::Entry(self.tally(&job, &out)?.into()),
            Request::Record(spec, keep) => {
                Reply::Record(self.bench(0)?.1.run(&spec, &keep)?.into())
            }
        };
        sim::flush_c_output();
        self.replies.send(&reply);
        Ok(())
    }

    fn bench(&self, index: usize) -> Result<&(String, Bench)> {
        self.benches.get(&index).ok_or_else(|| Error::tool("the worker has no such bench"))
    }

    fn tally(&mut self, job: &Job, out: &Path) -> Result<Entry> {
        let (started, (label, bench)) = (Instant::now(), self.bench(job.subject)?);
        let folder = || bench.run_folder(out, &job.spec);
        let keep = Keep { folder: job.keeps_files.then(folder), ..Keep::default() };
        let record = bench.run(&job.spec, &keep)?;
        let folder = keep.folder.or_else(|| record.outcome.failure.is_some().then(folder));
        folder.iter().try_for_each(|folder| record.save(folder))?;
        let label = label.clone();
        if self.layouts.insert(Layout::id_of(&record)) {
            self.replies.send(&Reply::Layout(Layout::of(&record)));
        }
        Ok(Entry::of(&label, job.order, record).stored(folder.as_deref(), started.elapsed()))
    }
}
