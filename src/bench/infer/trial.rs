//! Settles, by short simulations, what names and the netlist leave open.
//!
//! A trial only chooses among ways in which a correct design may behave. If the design fails all
//! of them, the one that it gets furthest with is written, and the first run shows the failure.

use std::cell::OnceCell;

use super::draft::Draft;
use super::link::{Link, Protocol};
use super::text;
use crate::base::{Result, Source};
use crate::bench::{Bench, BenchFile, Keep, RunSpec, Target};
use crate::sim::{Design, Library, Variant};
use crate::vip::Outcome;

const SHORT: u64 = 3_000;
/// Long enough to fill a FIFO many times.
const LONG: u64 = 40_000;

pub(super) struct Trials<'a> {
    design: &'a Design,
    /// Built when the first question comes up. The first run then finds it in the cache.
    pub library: OnceCell<Library>,
}

impl<'a> Trials<'a> {
    pub fn new(design: &'a Design) -> Self {
        Self { design, library: OnceCell::new() }
    }

    pub fn settle(&self, draft: &mut Draft) -> Result<()> {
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
        (0..draft.links.len()).try_for_each(|at| self.settle_overrun(draft, at))
    }

    /// `req` and `ack` are the names of three handshakes. A design uses one of them throughout.
    fn settle_phases(&self, draft: &mut Draft) -> Result<()> {
        if !draft.links.iter().any(|link| link.is("four_phase")) {
            return Ok(());
        }
        // A two-phase design also passes as four-phase, and only data tells the converse apart.
        let checks_data = draft.checks.iter().any(|readings| readings[0][0].is_filled());
        let mut order = ["four_phase", "valid_ready", "two_phase"];
        order.rotate_right(checks_data.into());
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
        let overrun = match self.run(&pushed, LONG)?.map(|outcome| outcome.failure) {
            None => false,
            Some(None) => true,
            Some(Some(failure)) => is_meant && !failure.rule.starts_with("rtl."),
        };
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

    /// Applies the first option that passes, or else the one that gets furthest.
    fn choose<T: Copy>(
        &self,
        draft: &mut Draft,
        options: impl IntoIterator<Item = T, IntoIter: Clone>,
        apply: impl Fn(&mut Draft, T),
    ) -> Result<()> {
        let (options, mut best) = (options.into_iter(), None);
        for option in options.clone().filter(|_| options.clone().nth(1).is_some()) {
            let mut changed = draft.clone();
            apply(&mut changed, option);
            let score =
                self.run(&changed, SHORT)?.map(|o| (o.failure.is_none(), o.checks, o.transfers));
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

    /// Runs the first test of a draft. There is no outcome if the draft does not fit the design.
    fn run(&self, draft: &Draft, cycles: u64) -> Result<Option<Outcome>> {
        let library = match self.library.get() {
            Some(library) => library.clone(),
            None => Library::build(self.design, Variant::default())?,
        };
        let library = self.library.get_or_init(|| library).clone();
        let source = Source::new(self.design.base.join("bench.toml"), &text(&draft.tables()));
        let (name, file) = (library.top().to_owned(), BenchFile::parse(&source)?);
        let bench = Bench::complete(name, Target::default(), file, source, library)?;
        let spec = RunSpec { cycles: Some(cycles), ..RunSpec::new(&bench.select(&[])?[0].name, 1) };
        Ok(bench.run(&spec, &Keep::default()).ok().map(|record| record.outcome))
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
