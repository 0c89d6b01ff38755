//! `regress` and `merge`.

mod closure;
mod coverage;
mod docs;
mod failures;
mod plans;
mod slurm;
#[path = "../support/mod.rs"]
mod support;
mod workers;

use std::fs;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use support::{Outcome, Project, files_in};

fn fifo() -> Project {
    Project::copy_of("examples/fifo")
}

fn hazards() -> Project {
    Project::copy_of("tests/designs/regress")
}

impl Project {
    /// Runs a command line with `--json`.
    fn call(&self, line: &str) -> Outcome {
        self.run(shlex::split(line).unwrap().iter().map(String::as_str).chain(["--json"]))
    }

    /// Starts one, and leaves it running.
    fn start(&self, line: &str) -> Running {
        Running::of(self.command().args(shlex::split(line).unwrap()))
    }

    fn append(&self, file: &str, text: &str) {
        self.write(file, self.read(file) + text);
    }

    /// How many runs the journals in `pinwright-out` hold.
    fn journalled(&self) -> usize {
        let folders = fs::read_dir(self.path("pinwright-out")).into_iter().flatten().flatten();
        let files = folders.flat_map(|folder| fs::read_dir(folder.path())).flatten().flatten();
        let journals = files.filter(|file| file.file_name().to_string_lossy().ends_with(".jsonl"));
        let texts = journals.flat_map(|file| fs::read_to_string(file.path()));
        let runs: Vec<String> =
            texts.flat_map(|t| t.lines().map(str::to_owned).collect::<Vec<_>>()).collect();
        runs.iter()
            .filter(|line| line.starts_with("{\"run\""))
            .collect::<std::collections::HashSet<_>>()
            .len()
    }
}

/// A process of the test's own, which is killed if the test fails.
struct Running(Child);

impl Running {
    fn of(command: &mut std::process::Command) -> Self {
        Self(command.arg("--json").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap())
    }

    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    fn workers(&self) -> Vec<u32> {
        let list = fs::read_to_string(format!("/proc/{0}/task/{0}/children", self.0.id())).unwrap();
        list.split_whitespace().map(|pid| pid.parse().unwrap()).collect()
    }

    /// Waits for its end, and gives its JSON.
    fn finish(&mut self) -> Value {
        let json = serde_json::from_reader(self.0.stdout.take().unwrap()).unwrap_or_default();
        self.0.wait().unwrap();
        json
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[track_caller]
fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(300), "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// What must not depend on how a regression was spread.
fn essence(json: &Value) -> Value {
    json!(["passed", "failed", "cycles", "checks", "digest", "coverage"].map(|key| &json[key]))
}

fn has_file(project: &Project, folder: &str, name: &str) -> bool {
    files_in(&project.path(folder)).iter().any(|file| file.ends_with(name))
}
