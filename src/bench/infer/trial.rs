//! Settles, by short simulations, what names and the netlist leave open.
//!
//! A trial only chooses among ways in which a correct design may behave. If the design fails all
//! of them, the one that it gets furthest with is written, and the first run shows the failure.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use super::draft::Draft;
use super::link::{Link, Protocol};
use super::status::{Buffer, SLOW_TEST};
use super::streams::ROUTES;
use super::table::Table;
use super::timing::Reset;
use super::{addressed, text};
use crate::base::{Result, Source};
use crate::bench::{Bench, BenchFile, RunSpec, Target};
use crate::sim::{Design, Library, Variant};
use crate::vip::{ChannelId, Component, Cx, Outcome};

/// How many tied inputs are tried as the enable of a design that stands still.
const MOST_ENABLES: usize = 8;
/// An input with such a word is no enable: it may lead items around the logic that is broken.
const DETOURS: &[&str] =
    &["bypass", "passthrough", "test", "testmode", "scan", "dft", "bist", "debug", "loopback"];
const INCOMPLETE: &str = "The design failed its trials, so checks may be missing from this file. \
                          Once it is fixed, run `init` again with `--force`.";

/// How many cycles a trial lasts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Length {
    Short = 3_000,
    /// Enough to fill a FIFO many times. It has resets in mid-traffic.
    Long = 40_000,
}

pub(super) struct Trials<'a> {
    design: &'a Design,
    /// Built when the first question comes up. The first run then finds it in the cache.
    pub library: OnceCell<Library>,
    /// Whether a fault in the design left a question open.
    is_incomplete: Cell<bool>,
}

impl<'a> Trials<'a> {
    pub fn new(design: &'a Design) -> Self {
        Self { design, library: OnceCell::new(), is_incomplete: Cell::new(false) }
    }

    pub fn settle(&self, draft: &mut Draft) -> Result<()> {
        self.settle_ties(draft)?;
        self.settle_phases(draft)?;
        for at in 0..draft.links.len() {
            if draft.links[at].may_be_late() {
                self.settle_latency(draft, at)?;
            }
        }
        for at in 0..draft.checks.len() {
            let readings = 0..draft.checks[at].len();
            self.choose(draft, readings, |draft, reading| draft.checks[at].swap(0, reading))?;
        }
        (0..draft.links.len()).try_for_each(|at| self.settle_overrun(draft, at))?;
        if let Some(table) = addressed::zeroed(draft) {
            let mut zeroed = draft.clone();
            zeroed.checks.push(vec![vec![table]]);
            if self.holds(draft, &zeroed, false)? {
                *draft = zeroed;
            }
        }
        self.settle_flushes(draft)?;
        self.settle_status(draft)?;
        if self.is_incomplete.get() {
            draft.checks.push(vec![vec![Table::default().remark(INCOMPLETE)]]);
        }
        Ok(())
    }

    /// `flush` may also mean "send what you have", and `clear` may be for statistics. In a FIFO
    /// both must empty it, whatever the trial shows, unless its own assertion forbids that.
    fn settle_flushes(&self, draft: &mut Draft) -> Result<()> {
        if draft.clocks.len() != 1 || draft.resets.is_empty() || !draft.checks_streams() {
            return Ok(());
        }
        let is_fifo = Buffer::of(draft).is_some_and(|buffer| buffer.is_fifo());
        for flush in Vec::from_iter(draft.rest.iter().filter_map(Reset::flush)) {
            let mut flushed = draft.clone();
            flushed.rest.retain(|signal| *signal != flush.signal);
            flushed.resets.push(flush);
            if self.holds(draft, &flushed, is_fifo)? {
                *draft = flushed;
            }
        }
        Ok(())
    }

    fn settle_status(&self, draft: &mut Draft) -> Result<()> {
        let Some(buffer) = Buffer::of(draft).filter(|_| draft.checks_streams()) else {
            return Ok(());
        };
        let mut both = draft.clone();
        both.checks.push(vec![vec![buffer.slow_test()]]);
        let (bench, spec) = self.bench(&both, Length::Long)?;
        let slow = RunSpec { test: SLOW_TEST.into(), ..spec.clone() };
        let (mut recorders, mut passed) = (Vec::new(), true);
        for spec in [spec, slow] {
            let Ok(mut env) = bench.environment(&spec) else { return Ok(()) };
            recorders.push(buffer.record(&mut env)?);
            passed &= env.simulate().is_ok_and(|outcome| outcome.failure.is_none());
        }
        let recorder = &recorders[0];
        recorder.borrow_mut().absorb(&recorders[1].borrow());
        self.is_incomplete.set(self.is_incomplete.get() || !passed);
        let (tables, checked) =
            if passed { buffer.tables(&recorder.borrow()) } else { buffer.tables_by_name() };
        draft.rest.retain(|signal| !checked.contains(&signal.name));
        draft.checks.push(vec![tables]);
        Ok(())
    }

    /// Whether to keep a `harsher` draft: it passes, or it `is_meant` to and no assertion objects
    /// but one that also fails the `milder`.
    fn holds(&self, milder: &Draft, harsher: &Draft, is_meant: bool) -> Result<bool> {
        let Some(outcome) = self.run(harsher, Length::Long)? else { return Ok(false) };
        let Some(failure) = outcome.failure.filter(|it| !is_meant || it.rule.starts_with("rtl."))
        else {
            return Ok(true);
        };
        let anyway = self.run(milder, Length::Long)?.and_then(|outcome| outcome.failure);
        self.is_incomplete.set(self.is_incomplete.get() || anyway.is_some());
        Ok(is_meant
            && anyway.is_some_and(|it| it.rule == failure.rule && it.place() == failure.place()))
    }

    /// A design that stands still may need an enable, or settings other than 0.
    fn settle_ties(&self, draft: &mut Draft) -> Result<()> {
        let inputs = draft.rest.iter().filter(|signal| signal.is_input && !signal.says(DETOURS));
        let (bits, settings): (Vec<_>, Vec<_>) = inputs.partition(|signal| signal.width == 1);
        let mut options: Vec<Vec<String>> = vec![Vec::new()];
        options.extend(bits.iter().take(MOST_ENABLES).map(|bit| vec![bit.name.clone()]));
        options.extend(
            (!settings.is_empty()).then(|| settings.iter().map(|s| s.name.clone()).collect()),
        );
        if options.len() == 1 || draft.links.is_empty() {
            return Ok(());
        }
        if self.stands_still(draft)? {
            self.choose(draft, &options, |draft, names| draft.raised.clone_from(names))?;
        }
        Ok(())
    }

    /// Whether the design takes no item, or takes items and gives none back.
    fn stands_still(&self, draft: &Draft) -> Result<bool> {
        let (bench, spec) = self.bench(draft, Length::Short)?;
        let Ok(mut env) = bench.environment(&spec) else { return Ok(false) };
        let exits = draft.links.iter().filter(|link| link.is_stream() && !link.inward);
        let exits = env.channels_called(&Vec::from_iter(exits.map(|link| link.name.clone())));
        let exits = exits.unwrap_or_default();
        let silent = Rc::new(RefCell::new(Silent(exits.clone())));
        env.add_component(&Vec::from_iter(env.clocks()), silent.clone());
        let Ok(Outcome { failure: Some(failure), checks, .. }) = env.simulate() else {
            return Ok(false);
        };
        let is_mute = checks == 0 || !exits.is_empty() && silent.borrow().0 == exits;
        Ok(is_mute && (failure.rule.ends_with("STUCK") || failure.rule.ends_with("MISSING")))
    }

    /// `req` and `ack` are the names of three handshakes. A design uses one of them throughout.
    fn settle_phases(&self, draft: &mut Draft) -> Result<()> {
        if !draft.links.iter().any(|link| link.is("four_phase")) {
            return Ok(());
        }
        // A two-phase design also passes as four-phase, and only data tells the converse apart.
        let mut order = ["four_phase", "valid_ready", "two_phase"];
        order.rotate_right(draft.checks_streams().into());
        self.choose(draft, order, |draft, handshake| {
            for link in draft.links.iter_mut().filter(|link| link.is("four_phase")) {
                link.protocol = Protocol::Bare(handshake);
                link.remarks.push(format!("Assumed from a trial: `{}` is {handshake}.", link.name));
                if handshake == "valid_ready" {
                    (link.lines[0].key, link.lines[1].key) = ("valid".into(), "ready".into());
                }
            }
        })
    }

    fn settle_latency(&self, draft: &mut Draft, at: usize) -> Result<()> {
        let order = if draft.links[at].is("valid_only") { [1, 0, 2] } else { [0, 1, 2] };
        self.choose(draft, order, |draft, latency| {
            let link = &mut draft.links[at];
            let when = ["in the cycle of", "one cycle after", "two cycles after"][latency as usize];
            let name = &link.name;
            link.remarks
                .push(format!("Assumed from a trial: data on `{name}` comes {when} a read."));
            link.latency = latency;
        })
    }

    /// Some FIFOs ignore a write when full and a read when empty, and others forbid them. One
    /// whose RTL guards either side is held to it, whatever the trial shows, unless its own
    /// assertion forbids it or its guard has exceptions.
    fn settle_overrun(&self, draft: &mut Draft, at: usize) -> Result<()> {
        let link = &draft.links[at];
        let Some((flag, guard)) = guard(link) else { return Ok(()) };
        let mut others = draft.links.iter().filter_map(self::guard);
        let is_meant = guard == Guard::Plain
            || guard == Guard::None && others.any(|(_, guard)| guard == Guard::Plain);
        let mut pushed = draft.clone();
        pushed.links[at].overrun = true;
        let overrun = self.holds(draft, &pushed, is_meant)?;
        let enable = &link.lines[0].signal.name;
        let remark = match overrun {
            true => format!("Assumed: the design ignores `{enable}` while {flag}."),
            false => format!(
                "Assumed: `{enable}` is not allowed while {flag}. If it is, add `overrun = true`."
            ),
        };
        draft.links[at].remarks.push(remark);
        draft.links[at].overrun = overrun;
        Ok(())
    }

    /// Applies the first option that passes, or else the one that gets furthest. One that checks no
    /// data gets no further by failing on the same rule.
    fn choose<T: Copy>(
        &self,
        draft: &mut Draft,
        options: impl IntoIterator<Item = T, IntoIter: Clone>,
        apply: impl Fn(&mut Draft, T),
    ) -> Result<()> {
        let (options, mut best, mut rules) = (options.into_iter(), None, Vec::new());
        for option in options.clone().filter(|_| options.clone().nth(1).is_some()) {
            let mut changed = draft.clone();
            apply(&mut changed, option);
            let outcome = self.run(&changed, Length::Short)?;
            let rule = outcome.as_ref().and_then(|o| Some(o.failure.as_ref()?.rule.clone()));
            let is_repeat = rule.as_ref().is_some_and(|rule| rules.contains(rule));
            rules.extend(rule);
            let score = outcome
                .filter(|o| !(o.protocol_only && is_repeat))
                .map(|o| (o.failure.is_none(), o.checks, o.transfers));
            if best.is_none_or(|(_, best)| score > best) {
                best = Some((option, score));
            }
            if score.is_some_and(|(passed, ..)| passed) {
                break;
            }
        }
        best.into_iter().for_each(|(option, _)| apply(draft, option));
        Ok(())
    }

    /// There is no outcome if the draft does not fit the design. Items may go to "any" output only
    /// if each output carries one, or a select is tied: a fork with a dead output would pass so.
    fn run(&self, draft: &Draft, length: Length) -> Result<Option<Outcome>> {
        let (bench, spec) = self.bench(draft, length)?;
        let Ok(mut env) = bench.environment(&spec) else { return Ok(None) };
        let is_steered = draft.rest.iter().any(|signal| signal.is_input && signal.says(ROUTES));
        let silent = Rc::new(RefCell::new(Silent(Vec::new())));
        for board in bench.file.scoreboard.values().filter(|_| !is_steered) {
            if board.route.as_ref().is_some_and(|route| route.to_string() == "any") {
                silent.borrow_mut().0.extend(env.channels_called(&board.to)?);
            }
        }
        env.add_component(&Vec::from_iter(env.clocks()), silent.clone());
        Ok(env.simulate().ok().filter(|_| silent.borrow().0.is_empty()))
    }

    fn bench(&self, draft: &Draft, length: Length) -> Result<(Bench, RunSpec)> {
        let library = match self.library.get() {
            Some(library) => library.clone(),
            None => Library::build(self.design, Variant::default())?,
        };
        let library = self.library.get_or_init(|| library).clone();
        let source = Source::new(self.design.base.join("bench.toml"), &text(&draft.tables()));
        let (name, file) = (library.top().to_owned(), BenchFile::parse(&source)?);
        let bench = Bench::complete(name, Target::default(), file, source, library)?;
        let tests = bench.select(&[])?;
        let test = tests.iter().find(|test| test.resets == (length == Length::Long));
        let spec = RunSpec::new(&test.unwrap_or(&tests[0]).name, 1);
        Ok((bench, RunSpec { cycles: Some(length as u64), ..spec }))
    }
}

/// Channels that have yet to carry an item.
struct Silent(Vec<ChannelId>);

impl Component for Silent {
    fn step(&mut self, cx: &mut Cx) {
        self.0.retain(|&channel| cx[channel].transfers() == 0);
    }
}

/// How the RTL gates a FIFO's enable with its flag.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Guard {
    None,
    /// As in `push && !full`.
    Plain,
    /// As in `push && (!full || pop)`.
    WithExceptions,
}

/// For a FIFO port whose enable the bench drives: the name of its flag's state, and its guard.
fn guard(link: &Link) -> Option<(&'static str, Guard)> {
    let [enable, flag] = &link.lines[..] else { return None };
    let is_flag = enable.key == "enable" && flag.signal.says(&["full", "empty"]);
    if !is_flag || !enable.signal.is_input {
        return None;
    }
    let has = |level| enable.signal.usage.gated_by.contains(&(flag.signal.name.clone(), level));
    let guard = match (has(None), has(Some(flag.inverted))) {
        (true, _) => Guard::WithExceptions,
        (false, true) => Guard::Plain,
        (false, false) => Guard::None,
    };
    Some((if link.inward { "full" } else { "empty" }, guard))
}
