//! What the components and sequences of one run share.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;
use std::path::PathBuf;
use std::rc::Rc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::base::{Choices, Digest, Error, Failure, Result, Time};
use crate::coverage::Coverage;
use crate::sim::{ClockId, Scheduler};

/// One run, as components and sequences see it. Clones share it. It dereferences to its
/// [`Scheduler`], for the time and for waiting.
#[derive(Clone)]
pub struct Run(pub(super) Rc<Shared>);

pub(super) struct Shared {
    scheduler: Scheduler,
    choices: Choices,
    coverage: Coverage,
    cycles: u64,
    pub generating: Cell<bool>,
    pub checks: Cell<u64>,
    /// Whether a sequence has read a typed pin.
    pub observed: Cell<bool>,
    pub progress: Cell<u64>,
    pub digest: Cell<Digest>,
    pub ended: Cell<bool>,
    pub ending: RefCell<Option<Result<Failure>>>,
    /// Whether the environment has a request to look at.
    pub attention: Cell<bool>,
    pub reset_wanted: Cell<bool>,
    pub in_reset: Cell<bool>,
    pub resets: Cell<u64>,
    pub stopped_clocks: Cell<u64>,
    pub foreground: Cell<usize>,
    pub rules: RefCell<BTreeMap<String, Rc<RuleState>>>,
    pub log_from: Cell<Time>,
    pub log: RefCell<Vec<LogSink>>,
    pub folder: RefCell<Option<PathBuf>>,
    pub findings: RefCell<Findings>,
}

pub(super) type LogSink = Box<dyn FnMut(LogEntry)>;

/// What a run has to say beside its verdict.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Findings {
    /// Totals such as `frames`, which add up over runs.
    pub counts: IndexMap<String, u64>,
    /// Measurements and remarks, one line each.
    pub notes: Vec<String>,
    /// The names of the files that the run wrote into its folder.
    pub artifacts: Vec<String>,
}

/// One line of the transaction log, which gathers the records of all monitors in time order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct LogEntry {
    /// When it happened.
    pub time: Time,
    /// The cycle of the first clock.
    pub cycle: u64,
    /// The channel or component that saw it.
    pub source: String,
    /// The decoded transaction.
    pub text: String,
}

impl fmt::Display for LogEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:>14} {:>9}  {:<16} {}", self.time, self.cycle, self.source, self.text)
    }
}

impl Run {
    pub(crate) fn new(choices: Choices, cycles: u64) -> Self {
        Self(Rc::new(Shared {
            scheduler: Scheduler::new(),
            choices,
            coverage: Coverage::default(),
            cycles,
            generating: Cell::new(true),
            checks: Cell::default(),
            observed: Cell::default(),
            progress: Cell::default(),
            digest: Cell::default(),
            ended: Cell::default(),
            ending: RefCell::default(),
            attention: Cell::default(),
            reset_wanted: Cell::default(),
            in_reset: Cell::new(true),
            resets: Cell::default(),
            stopped_clocks: Cell::default(),
            foreground: Cell::default(),
            rules: RefCell::default(),
            log_from: Cell::new(Time::NEVER),
            log: RefCell::default(),
            folder: RefCell::default(),
            findings: RefCell::default(),
        }))
    }

    /// The source of all random choices.
    pub fn choices(&self) -> &Choices {
        &self.0.choices
    }

    /// The run's cover points.
    pub fn coverage(&self) -> &Coverage {
        &self.0.coverage
    }

    /// How many cycles of the first clock the random traffic lasts.
    pub fn traffic_cycles(&self) -> u64 {
        self.0.cycles
    }

    /// Whether the run has random traffic that should reach every checker. A directed test and a
    /// shrunk run may leave some idle.
    pub fn has_random_traffic(&self) -> bool {
        self.0.cycles > 0 && self.0.choices.edits().streams.is_empty()
    }

    /// Whether random stimulus should start new transactions. Once it is false, the run finishes
    /// its sequences, drains and gives its verdict.
    #[inline]
    pub fn generating(&self) -> bool {
        self.0.generating.get()
    }

    /// Ends the random traffic early.
    pub fn stop_generating(&self) {
        self.0.generating.set(false);
    }

    /// Counts comparisons of data with a reference. A run that makes none does not pass, unless
    /// its bench checks only the protocol.
    #[inline]
    pub fn count_checks(&self, count: u64) {
        self.0.checks.set(self.0.checks.get() + count);
    }

    /// Tells the watchdog that things are moving, where no channel shows it.
    #[inline]
    pub fn progress(&self) {
        self.0.progress.set(self.0.progress.get() + 1);
    }

    /// Adds something seen on plain pins to the run's digest. Channels add their own transfers.
    #[inline]
    pub fn digest(&self, word: u64) {
        let mut digest = self.0.digest.get();
        digest.add(word);
        self.0.digest.set(digest);
    }

    /// The rule called `name`, such as `s_axi.BDEP`. Make rules before the run starts, so that a
    /// bench file can waive them. `pins` are those to look at when it fails.
    pub fn rule(&self, name: impl Into<String>, pins: &[String]) -> Rule {
        let name = name.into();
        let create = || {
            let (waived, violations) = Default::default();
            Rc::new(RuleState { name: name.clone(), pins: pins.to_vec(), waived, violations })
        };
        let state = self.0.rules.borrow_mut().entry(name.clone()).or_insert_with(create).clone();
        Rule { run: self.clone(), state }
    }

    /// Fails the run on a rule that cannot be waived. Only the first failure is kept.
    #[cold]
    pub fn fail(&self, rule: &str, message: impl Into<String>) {
        self.fail_at(rule, message.into(), &[]);
    }

    pub(super) fn fail_at(&self, rule: &str, message: String, pins: &[String]) {
        let (time, cycle) = (self.now(), self.cycle());
        self.end(Ok(Failure { rule: rule.to_owned(), message, time, cycle, pins: pins.to_vec() }));
    }

    /// Ends the run with no verdict, because its input is wrong or a tool failed.
    #[cold]
    pub fn abort(&self, error: Error) {
        self.end(Err(error));
    }

    fn end(&self, ending: Result<Failure>) {
        self.0.ending.borrow_mut().get_or_insert(ending);
        self.0.ended.set(true);
        self.0.attention.set(true);
    }

    /// Whether the run has failed or been aborted.
    #[inline]
    pub fn has_failed(&self) -> bool {
        self.0.ended.get()
    }

    /// Whether [`Run::log`] keeps anything, now or later.
    #[inline]
    pub(crate) fn keeps_log(&self) -> bool {
        self.0.log_from.get() != Time::NEVER
    }

    /// Whether [`Run::log`] keeps anything now.
    #[inline]
    pub fn is_logging(&self) -> bool {
        self.now() >= self.0.log_from.get()
    }

    /// Adds a line to the transaction log. `text` is called only if the log is being kept.
    #[inline]
    pub fn log(&self, source: &str, text: impl FnOnce() -> String) {
        self.log_at(self.now(), source, text);
    }

    /// As [`Run::log`], for what happens between the rising edges.
    #[inline]
    pub(super) fn log_at(&self, time: Time, source: &str, text: impl FnOnce() -> String) {
        if time >= self.0.log_from.get() {
            self.keep_log_entry(time, source, text());
        }
    }

    #[cold]
    fn keep_log_entry(&self, time: Time, source: &str, text: String) {
        let entry = LogEntry { time, cycle: self.cycle(), source: source.into(), text };
        self.0.log.borrow_mut().iter_mut().for_each(|sink| sink(entry.clone()));
    }

    /// Adds to a total that the summary shows, such as `frames`. It looks up the name, so call it
    /// at the end of a run rather than in each cycle.
    pub fn count(&self, name: &str, amount: u64) {
        *self.0.findings.borrow_mut().counts.entry(name.to_owned()).or_default() += amount;
    }

    /// Adds a line to the summary.
    pub fn note(&self, line: impl Into<String>) {
        self.0.findings.borrow_mut().notes.push(line.into());
    }

    /// Where to write a file that belongs to this run, such as a capture or a plot. `None` if the
    /// run keeps no files, as in a regression. The folder may not exist yet.
    pub fn artifact(&self, name: &str) -> Option<PathBuf> {
        let path = self.0.folder.borrow().as_ref()?.join(name);
        self.0.findings.borrow_mut().artifacts.push(name.to_owned());
        Some(path)
    }

    /// Whether any reset is asserted.
    #[inline]
    pub fn in_reset(&self) -> bool {
        self.0.in_reset.get()
    }

    /// How many resets there have been since power-on.
    #[inline]
    pub fn resets(&self) -> u64 {
        self.0.resets.get()
    }

    /// Waits for the first rising edge of the first clock at which no reset is asserted.
    pub async fn reset_released(&self) {
        while self.in_reset() {
            self.edge(ClockId::default()).await;
        }
    }

    /// Resets the design in mid-traffic, and waits until that is over.
    pub async fn reset(&self) {
        self.reset_released().await;
        self.0.reset_wanted.set(true);
        self.0.attention.set(true);
        while self.0.reset_wanted.get() || self.in_reset() {
            self.edge(ClockId::default()).await;
        }
    }

    /// Stops `clock` low from its next rising edge on, or lets it run again.
    pub fn gate_clock(&self, clock: ClockId, stopped: bool) {
        let others = self.0.stopped_clocks.get() & !clock.bit();
        self.0.stopped_clocks.set(if stopped { others | clock.bit() } else { others });
        self.0.attention.set(true);
    }
}

impl Deref for Run {
    type Target = Scheduler;

    #[inline]
    fn deref(&self) -> &Scheduler {
        &self.0.scheduler
    }
}

pub(super) struct RuleState {
    name: String,
    pins: Vec<String>,
    pub waived: RefCell<Option<String>>,
    pub violations: Cell<u64>,
}

/// A named check; see [`Run::rule`].
#[derive(Clone)]
pub struct Rule {
    run: Run,
    state: Rc<RuleState>,
}

impl Rule {
    /// Fails the run at the end of this cycle, or only counts the violation if the rule is waived.
    /// The caller must be able to carry on either way.
    #[cold]
    pub fn fail(&self, message: impl Into<String>) {
        self.state.violations.set(self.state.violations.get() + 1);
        if !self.is_waived() {
            self.run.fail_at(&self.state.name, message.into(), &self.state.pins);
        }
    }

    /// Fails unless `holds`, which it returns.
    #[inline]
    pub fn check(&self, holds: bool, message: impl FnOnce() -> String) -> bool {
        if !holds {
            self.fail(if self.is_waived() { String::new() } else { message() });
        }
        holds
    }

    /// Whether the bench waives this rule.
    pub fn is_waived(&self) -> bool {
        self.state.waived.borrow().is_some()
    }
}
