//! Runs an environment and gives its verdict.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use serde::{Deserialize, Serialize};

use super::{Channel, ChannelConfig, Env, Findings, Side};
use crate::base::{Failure, Result, Time};
use crate::coverage::CoverageCounts;
use crate::sim::{Direction, Stop, StopKind};

/// What one run did and found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    /// Why it failed; `None` if it passed.
    pub failure: Option<Failure>,
    /// Rising edges of the first clock.
    pub cycles: u64,
    /// The simulated time at its end.
    pub time: Time,
    /// Comparisons of data, or checked transfers if it checked only the protocol.
    pub checks: u64,
    /// Transfers on all channels.
    pub transfers: u64,
    /// Whether it compared no data with a reference.
    pub protocol_only: bool,
    /// What a bench that `init` wrote leaves unchecked, as a phrase.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unchecked: Option<String>,
    /// A hash of all that the monitors saw.
    pub digest: u64,
    /// Counts, notes and artifacts.
    pub findings: Findings,
    /// The rules that were waived.
    pub waivers: Vec<Waiver>,
    /// Functional coverage.
    pub coverage: CoverageCounts,
    /// What the design printed.
    pub output: String,
    /// The model's code coverage counters, if it was built with any. They are not stored.
    #[serde(skip)]
    pub code_counters: Vec<u32>,
}

/// A waived rule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Waiver {
    /// The rule's name.
    pub rule: String,
    /// Why it is waived.
    pub reason: String,
    /// How often it was broken.
    pub violations: u64,
}

impl Env {
    /// Runs from power-on to the verdict. A failed check is an [`Outcome`] with a failure; an
    /// error means that there is no verdict.
    pub fn simulate(mut self) -> Result<Outcome> {
        self.clock(None)?;
        match catch_panic(|| self.step_to_the_end()) {
            Ok(Ok(())) => {}
            Ok(Err(stop)) => self.stopped(&stop),
            Err(message) => self.cx.fail("PANIC", message),
        }
        self.cx.set_time(self.kernel.now());
        let run = self.cx.run.clone();
        self.components.iter_mut().for_each(|(_, component)| component.report(&run));

        let transfers = self.cx.channels.iter().map(Channel::transfers).sum();
        // A sequence may have compared what it read with `assert_eq!`, which cannot be counted.
        // A run that was shrunk on a protocol rule, or on a rule of reset, has no data to compare.
        let kept = &run.choices().edits().streams;
        let is_shrunk = !kept.is_empty() && (transfers > 0 || kept.values().all(Vec::is_empty));
        let observed = run.0.observed.get() || is_shrunk;
        let protocol_only = (self.protocol_only || observed) && run.0.checks.get() == 0;
        if !observed {
            self.refuse_empty_pass(protocol_only, transfers);
        }
        self.cx.channels.iter().for_each(|channel| run.digest(channel.digest()));
        run.digest(run.cycle());
        let waivers = (run.0.rules.borrow().iter())
            .filter_map(|(rule, state)| {
                let (reason, violations) = (state.waived.borrow().clone()?, state.violations.get());
                Some(Waiver { rule: rule.clone(), reason, violations })
            })
            .collect();
        let model = &mut self.kernel.model;
        Ok(Outcome {
            failure: run.0.ending.take().transpose()?,
            cycles: run.cycle(),
            time: run.now(),
            checks: if protocol_only { transfers } else { run.0.checks.get() },
            transfers,
            protocol_only,
            unchecked: None,
            digest: run.0.digest.get().value(),
            findings: run.0.findings.take(),
            waivers,
            coverage: run.coverage().counts(),
            output: model.take_output(),
            code_counters: model.coverage_counts(),
        })
    }

    fn stopped(&mut self, stop: &Stop) {
        self.cx.set_time(self.kernel.now());
        let rule = match stop.kind() {
            StopKind::Finish if self.supervisor.limits.design_finishes => {
                let unfinished = self.cx.run.0.foreground.get() > 0;
                if let Err(stop) = self.finish(unfinished.then(|| "the design finished".into())) {
                    self.cx.fail("rtl.ERROR", stop.to_string());
                }
                return;
            }
            StopKind::Finish => {
                let help =
                    "if the design should end the run, set `design_finishes = true` in [limits]";
                return self.cx.fail("rtl.FINISH", format!("{stop}\n{help}"));
            }
            StopKind::Error => "rtl.ERROR",
            StopKind::Assertion => "rtl.ASSERTION",
            StopKind::Fatal => "rtl.FATAL",
            StopKind::NoSettle => "rtl.NO_SETTLE",
        };
        self.cx.fail(rule, stop.to_string());
    }

    fn refuse_empty_pass(&self, protocol_only: bool, transfers: u64) {
        let from_design = |channel: &&Channel| {
            let ChannelConfig { side, valid, .. } = channel.config();
            // What moves inside the design need not ever come out of it.
            let is_inside =
                valid.as_ref().is_some_and(|v| v.pin.direction() == Direction::Internal);
            *side != Side::Source && !is_inside
        };
        let outputs: Vec<&Channel> = self.cx.channels.iter().filter(from_design).collect();
        if !protocol_only && self.cx.run.0.checks.get() == 0 {
            self.cx.fail("EMPTY", format!("the run compared nothing, in {transfers} transfers"));
        } else if protocol_only && transfers == 0 {
            self.cx.fail("EMPTY", "the run saw no transfer");
        } else if protocol_only && !outputs.is_empty() && outputs.iter().all(|c| c.transfers() == 0)
        {
            let names = outputs.iter().map(|channel| channel.name()).collect::<Vec<_>>().join(", ");
            self.cx.fail("EMPTY", format!("the design never sent anything on {names}"));
        }
    }
}

thread_local! {
    /// `Some` while this thread simulates, and then the text of a panic.
    static PANIC: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Turns a panic, such as a failed `assert_eq!` in a sequence, into its place and message.
fn catch_panic<T>(body: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let outer = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if PANIC.with_borrow(Option::is_none) {
                return outer(info);
            }
            let place = info.location().map(|at| format!("{}:{}: ", at.file(), at.line()));
            let message = info.payload_as_str().unwrap_or("a panic");
            PANIC.set(Some(place.unwrap_or_default() + message));
        }));
    });
    PANIC.set(Some(String::new()));
    let result = panic::catch_unwind(AssertUnwindSafe(body));
    let message = PANIC.take().unwrap_or_default();
    result.map_err(|_| message)
}
