//! One worker process, from the outside.

use std::collections::HashSet;
use std::io::{self, PipeReader, Read};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
use signal_hook::consts::{SIGHUP, SIGINT, SIGKILL, SIGTERM};

use super::protocol::{Reply, Request, Subject, send};
use crate::base::{Error, Failure, Result, Time};

/// The rule of a run whose process died.
pub(crate) const CRASH: &str = "CRASH";
/// The rule of a run that went past its time limit, or hung.
pub(crate) const TIMEOUT: &str = "TIMEOUT";
/// The rule of a run that printed without end.
pub(crate) const FLOOD: &str = "FLOOD";

/// With no time limit, a run has hung if simulated time stands still for this many seconds.
const HANG_SECONDS: u32 = 60;
/// Reports that are read sooner than this after the last have queued up, while the worker had no
/// run or this process was suspended. They say nothing of how long a run has stood still.
const QUEUED: Duration = Duration::from_millis(500);
const FLOOD_BYTES: u64 = 256 << 20;
/// This much of the newest output is kept.
const OUTPUT_BYTES: usize = 64 << 10;
/// The longest that a wait lasts, so that limits and signals are looked at.
const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };

/// What became of a request.
pub(super) enum Event {
    Reply(Reply),
    /// The process is gone, and the run has failed.
    Failed(Failure),
    /// Something outside ended the process, which need not be the run's fault.
    Killed(Failure),
}

pub(super) struct Process {
    child: Child,
    status: Option<ExitStatus>,
    socket: UnixStream,
    /// Its standard output and error, until they are closed.
    pipe: Option<PipeReader>,
    /// The subjects that it has been given.
    opened: HashSet<usize>,
    received: Vec<u8>,
    run: Watch,
}

/// What is known of the run in progress.
struct Watch {
    started: Instant,
    timeout: Option<Duration>,
    reached: (u64, Time),
    still_seconds: u32,
    /// When `still_seconds` last changed.
    counted_at: Instant,
    printed: u64,
    output: Vec<u8>,
}

impl Watch {
    fn new(timeout: Option<Duration>) -> Self {
        let (reached, still_seconds, printed, output) = Default::default();
        let started = Instant::now();
        Self { started, timeout, reached, still_seconds, counted_at: started, printed, output }
    }

    /// Takes the report of how far the run is, which the worker sends every second.
    fn hear(&mut self, reached: (u64, Time), now: Instant) {
        if std::mem::replace(&mut self.reached, reached).1 != reached.1 {
            (self.still_seconds, self.counted_at) = (0, now);
        } else if now - self.counted_at >= QUEUED {
            (self.still_seconds, self.counted_at) = (self.still_seconds + 1, now);
        }
    }
}

impl Process {
    /// Starts this program again, in a process group of its own: Ctrl-C is for the parent.
    pub fn start() -> Result<Self> {
        let start = || {
            let ((socket, theirs), (pipe, output)) = (UnixStream::pair()?, io::pipe()?);
            rustix::io::ioctl_fionbio(&pipe, true)?;
            // This name still works after the program has been rebuilt or upgraded.
            let child = Command::new("/proc/self/exe")
                .arg0(std::env::args_os().next().unwrap_or_default())
                .arg("worker")
                .stdin(OwnedFd::from(theirs))
                .stdout(output.try_clone()?)
                .stderr(output)
                .process_group(0)
                .spawn()?;
            let (opened, received, run) = (HashSet::new(), Vec::new(), Watch::new(None));
            io::Result::Ok(Self {
                child,
                status: None,
                socket,
                pipe: Some(pipe),
                opened,
                received,
                run,
            })
        };
        start().map_err(|cause| Error::tool(format!("cannot start a worker: {cause}")))
    }

    /// Starts a run of `subjects[index]`.
    pub fn ask(
        &mut self,
        request: &Request,
        subjects: &[Subject],
        index: usize,
        timeout: Option<Duration>,
    ) -> Result<()> {
        let open = self.opened.insert(index).then(|| subjects[index].clone());
        let open = open.map(|subject| Request::Open(index, subject.into()));
        self.run = Watch::new(timeout);
        match open.iter().chain([request]).try_for_each(|request| send(&self.socket, request)) {
            Err(cause) if cause.kind() == io::ErrorKind::InvalidData => {
                Err(Error::input(format!("cannot hand a run to a worker: {cause}")))
            }
            // A worker that has died is found by `next_event`.
            _ => Ok(()),
        }
    }

    /// Waits a short while for any of `processes` to have something to say.
    pub fn wait_for_any<'a>(processes: impl Iterator<Item = &'a Self>) {
        let mut watched = Vec::new();
        for process in processes {
            watched.push(PollFd::new(&process.socket, PollFlags::IN));
            watched.extend(process.pipe.iter().map(|pipe| PollFd::new(pipe, PollFlags::IN)));
        }
        let _ = poll(&mut watched, Some(&TICK));
    }

    /// The next thing that has happened to the run, if any. It does not wait.
    pub fn next_event(&mut self) -> Option<Event> {
        loop {
            let Some(end) = self.received.iter().position(|&byte| byte == b'\n') else {
                match self.receive() {
                    Some(0) => return Some(self.died()),
                    Some(_) => continue,
                    None => return self.enforce_limits().map(Event::Failed),
                }
            };
            let reply = serde_json::from_slice(&self.received[..end]);
            self.received.drain(..=end);
            match reply {
                Ok(Reply::Alive(cycle, time)) => self.run.hear((cycle, time), Instant::now()),
                Ok(reply) => return Some(Event::Reply(reply)),
                Err(_) => {
                    return Some(Event::Failed(self.fail(CRASH, "the run damaged its worker")));
                }
            }
        }
    }

    /// How many bytes came, 0 at the end of the stream, or `None` if there are none now.
    fn receive(&mut self) -> Option<usize> {
        let mut watched = [PollFd::new(&self.socket, PollFlags::IN)];
        poll(&mut watched, Some(&Timespec::default())).ok().filter(|&ready| ready > 0)?;
        self.received.reserve(1 << 16);
        let spare = rustix::buffer::spare_capacity(&mut self.received);
        Some(rustix::io::read(&self.socket, spare).unwrap_or(0))
    }

    fn read_output(&mut self) {
        let Some(pipe) = &mut self.pipe else { return };
        let (output, most) = (&mut self.run.output, 4 * OUTPUT_BYTES);
        let before = output.len();
        if pipe.take(most as u64).read_to_end(output).is_ok_and(|length| length < most) {
            self.pipe = None;
        }
        self.run.printed += (output.len() - before) as u64;
        output.drain(..output.len().saturating_sub(OUTPUT_BYTES));
    }

    fn enforce_limits(&mut self) -> Option<Failure> {
        self.read_output();
        let Watch { started, timeout, still_seconds, printed, .. } = self.run;
        let (rule, message) = match timeout {
            _ if printed > FLOOD_BYTES => {
                (FLOOD, format!("the run printed more than {} MiB", FLOOD_BYTES >> 20))
            }
            Some(limit) if started.elapsed() > limit => {
                (TIMEOUT, format!("the run took longer than {}", humantime::format_duration(limit)))
            }
            None if still_seconds >= HANG_SECONDS => {
                let help = "if the design needs that long, give a --timeout";
                (TIMEOUT, format!("simulated time stood still for {HANG_SECONDS} s\n{help}"))
            }
            _ => return None,
        };
        Some(self.fail(rule, &message))
    }

    fn died(&mut self) -> Event {
        let status = self.end(Duration::from_secs(1));
        let message = match (status.and_then(|s| s.signal()), status.and_then(|s| s.code())) {
            (Some(signal), _) => {
                let name = signal_hook::low_level::signal_name(signal).unwrap_or("a signal");
                let hint = if signal == SIGKILL { ", as when memory runs out" } else { "" };
                format!("the run was ended by {name}{hint}")
            }
            (_, code) => format!("the run called exit({}) before its verdict", code.unwrap_or(0)),
        };
        let failure = self.fail(CRASH, &message);
        match status.and_then(|status| status.signal()) {
            Some(SIGKILL | SIGTERM | SIGINT | SIGHUP) => Event::Killed(failure),
            _ => Event::Failed(failure),
        }
    }

    fn fail(&mut self, rule: &str, message: &str) -> Failure {
        self.end(Duration::ZERO);
        let (cycle, time) = self.run.reached;
        Failure { rule: rule.into(), message: message.into(), time, cycle, ..Failure::default() }
    }

    /// Gives the process some time to exit, then kills it and all that it started.
    fn end(&mut self, grace: Duration) -> Option<ExitStatus> {
        if self.status.is_none() {
            let (pid, since) = (Pid::from_child(&self.child), Instant::now());
            // Until it is reaped, its number cannot go to another process.
            let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
            while since.elapsed() < grace && matches!(waitid(WaitId::Pid(pid), peek), Ok(None)) {
                std::thread::sleep(Duration::from_micros(200));
            }
            let _ = kill_process_group(pid, Signal::KILL);
            self.status = self.child.wait().ok();
        }
        self.status
    }

    /// Lets a worker that has no run exit by itself, so that C code can close its files.
    pub fn dismiss(mut self) {
        let _ = self.socket.shutdown(Shutdown::Write);
        self.end(Duration::from_secs(2));
    }

    /// The end of what the run's own code wrote to standard output and error.
    pub fn take_output(&mut self) -> String {
        self.read_output();
        String::from_utf8_lossy(&std::mem::take(&mut self.run.output)).into_owned()
    }

    pub fn elapsed(&self) -> Duration {
        self.run.started.elapsed()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end(Duration::ZERO);
    }
}

/// Whether a worker that did a run of `subject` may hold state that would change its next one.
pub(super) fn is_spent(subject: &Subject, failure: Option<&Failure>) -> bool {
    let spoils = |rule: &str| matches!(rule, "rtl.FATAL" | "rtl.NO_SETTLE" | "PANIC");
    subject.bench.has_user_code() || failure.is_some_and(|failure| spoils(&failure.rule))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How long a run counts as still after 100 equal reports that are read `apart`.
    fn still_seconds(apart: Duration) -> u32 {
        let mut watch = Watch::new(None);
        (0..100).for_each(|report| watch.hear((7, Time::ns(70)), watch.started + apart * report));
        watch.still_seconds
    }

    #[test]
    fn reports_that_queued_up_are_no_hang() {
        assert_eq!(still_seconds(Duration::from_secs(1)), 99);
        assert_eq!(still_seconds(Duration::from_micros(10)), 0);
    }
}
