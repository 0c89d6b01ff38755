//! Shows a regression as it goes: a bar on a terminal, and plain lines elsewhere.

use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressStyle};

use super::options::say;
use super::remark;
use crate::bench::FailedRun;
use crate::coverage::Share;
use crate::regress::{Observer, Progress};
use crate::report::command_for;

const BAR_PERIOD: Duration = Duration::from_millis(100);
const LINE_PERIOD: Duration = Duration::from_secs(10);
/// Later failures wait for the groups at the end.
const FAILURES_SHOWN: u64 = 20;

pub(super) struct Display {
    json: bool,
    /// It hides itself if standard error is no terminal.
    bar: ProgressBar,
    shown_at: Instant,
    failures: u64,
}

impl Display {
    pub fn new(json: bool) -> Self {
        let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
        Self { json, bar, shown_at: Instant::now(), failures: 0 }
    }
}

impl Observer for Display {
    fn progress(&mut self, progress: Progress, coverage: &dyn Fn() -> Share) {
        let is_plain = self.bar.is_hidden();
        if self.shown_at.elapsed() < if is_plain { LINE_PERIOD } else { BAR_PERIOD } {
            return;
        }
        self.shown_at = Instant::now();
        let Progress { done, planned, failed } = progress;
        let of = planned.map(|runs| format!(" of {}", HumanCount(runs))).unwrap_or_default();
        let line =
            format!("{}{of} runs, {failed} failed, coverage {} bins", HumanCount(done), coverage());
        if is_plain {
            return remark(line);
        }
        let template = match planned {
            Some(_) => "{elapsed_precise} {wide_bar} {msg}, {eta} left",
            None => "{elapsed_precise} {spinner} {wide_msg}",
        };
        ProgressStyle::with_template(template).into_iter().for_each(|s| self.bar.set_style(s));
        planned.into_iter().for_each(|runs| self.bar.set_length(runs));
        self.bar.set_position(done);
        self.bar.set_message(line);
    }

    fn failed(&mut self, run: &FailedRun) {
        self.failures += 1;
        if self.failures <= FAILURES_SHOWN {
            let FailedRun { bench, test, seed, dir, failure, .. } = run;
            let replay = command_for("replay", dir);
            let line = format!("FAIL  {bench} {test}, seed {seed}: {}; {replay}", failure.rule);
            self.bar.suspend(|| say(self.json, line));
        }
    }

    fn remark(&mut self, line: &str) {
        self.bar.suspend(|| remark(line));
    }
}
