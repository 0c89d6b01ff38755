//! One regression, from its plan to its verdict.

use std::collections::HashMap;
use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use super::bins::Layouts;
use super::closure;
use super::entry::Entry;
use super::journal::Journal;
use super::manifest::{Manifest, Part};
use super::plan::{Options, Plan};
use super::pool::{Pool, Runner, Sink};
use super::protocol::Job;
use super::seed_list;
use super::slurm::{self, Slurm};
use super::store::{Store, each_run};
use super::tally::{Tally, Totals};
use crate::base::{Error, Result};
use crate::bench::{Bench, FailedRun};
use crate::coverage::Share;

/// How far a regression is.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Progress {
    /// The runs that have a result, with those from before a resume.
    pub done: u64,
    /// How many there will be, unless coverage decides that.
    pub planned: Option<u64>,
    /// The unexpected failures.
    pub failed: u64,
}

/// Shows a regression as it goes.
pub(crate) trait Observer {
    /// Called after each run, and several times a second. `coverage` costs time to call.
    fn progress(&mut self, progress: Progress, coverage: &dyn Fn() -> Share);
    /// A run has failed unexpectedly.
    fn failed(&mut self, run: &FailedRun);
    /// Something else has happened.
    fn remark(&mut self, line: &str);
}

/// Runs a regression of `benches`. It stops soon after `signal` is set to anything but 0.
///
/// Its workers are this program, which must hand its arguments to Pinwright's command line.
pub(crate) fn regress(
    benches: &[Bench],
    options: &Options,
    observer: &mut dyn Observer,
    signal: &Arc<AtomicUsize>,
) -> Result<Totals> {
    let mut plan = Plan::new(benches, options)?;
    if plan.jobs().next().is_none() && !options.failed_first {
        return Err(Error::input("there is nothing to run")
            .help("give more seeds, fewer shards or a list that has runs"));
    }
    let mut store = Store::open(&options.out)?;
    let mut manifest = manifest(&plan, &store)?;
    let mut runner: Box<dyn Runner> = match &options.slurm {
        Some(_) => Box::new(Slurm::new(&plan)?),
        None => {
            let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
            let size = options.jobs.unwrap_or_else(cores);
            Box::new(Pool::new(plan.subjects.clone(), &options.out, size, options.timeout))
        }
    };
    if let Some((previous, journals)) = store.previous.as_ref().zip(store.previous_journals()) {
        slurm::cancel_leftovers(&journals);
        if options.failed_first {
            let mut tally = Tally::new(&store.folder);
            // It is about to be replaced, so it need not be whole.
            let previous = &Manifest { runs: 0, ..previous.clone() };
            each_run(&store.folder, previous, &mut Layouts::new(), |entry, layouts| {
                tally.add(&entry, &previous.benches, layouts);
            })?;
            plan.put_first(tally.failed);
        }
    }
    if manifest.journals.is_empty() {
        manifest.journals = store.new_journals()?;
    }
    manifest.save(&options.out)?;

    let mut ledger = Ledger {
        plan: &plan,
        manifest: &manifest,
        journal: store.journal(&manifest)?,
        store: &mut store,
        tally: Tally::new(&options.out),
        layouts: Layouts::new(),
        earlier: HashMap::new(),
        round: None,
        progress: Progress::default(),
        observer,
        signal,
        started: Instant::now(),
        cut_short: None,
    };
    runner.keep_in(&options.out.join(&manifest.journals));
    let ran = ledger.resume().and_then(|()| match options.closure {
        Some(how) => closure::close(how, &mut *runner, &mut ledger),
        None => ledger.run_plan(&mut *runner),
    });
    drop(runner);
    // A mistake that shows before the first result must not cost the last regression.
    ran.inspect_err(|_| ledger.store.restore_previous(&manifest))?;

    let Ledger { mut tally, layouts, cut_short, progress, .. } = ledger;
    manifest.runs = progress.done;
    let part = manifest.parts.last_mut().expect("the manifest has this regression's part");
    part.tests.extend(cut_short.iter().flat_map(|_| plan.own_tests()));
    (part.ended, part.cut_short) = (signal.load(Ordering::Relaxed) == 0, cut_short);
    manifest.save(&store.folder)?;
    store.drop_previous(&manifest);
    seed_list::write_failed(&store.folder, &mut tally.failed)?;
    Ok(tally.close(&manifest, &layouts))
}

/// The manifest that a plan starts with. It names no journals unless there are some to resume.
fn manifest(plan: &Plan, store: &Store) -> Result<Manifest> {
    let Options { resume, shard, seeds, goals, .. } = plan.options;
    let previous = store.previous.clone().filter(|_| resume && store.previous_journals().is_some());
    let mut manifest =
        Manifest { version: Manifest::VERSION, goals, runs: 0, ..previous.unwrap_or_default() };
    for info in &plan.infos {
        let refuse = |cause: String| {
            Error::input(format!("cannot resume in {}: there, {cause}", store.folder.display()))
                .help("leave out --resume to start again")
        };
        let earlier = manifest.benches.iter().find(|earlier| earlier.label == info.label);
        if earlier.is_some_and(|earlier| earlier.code.is_some() != info.code.is_some()) {
            return Err(refuse("--code-coverage was set otherwise".into()));
        }
        manifest.admit(info.clone()).map_err(refuse)?;
    }
    manifest.check_code_goal()?;
    // What an earlier plan left undone stays a shortfall, unless this one does it.
    let is_replaced = |part: &mut Part| plan.includes(part) || part.shard == shard && part.ended;
    let tests = manifest.parts.extract_if(.., is_replaced).flat_map(|part| part.tests).collect();
    manifest.parts.push(Part { plan: plan.id(), shard, seeds, tests, ..Part::default() });
    Ok(manifest)
}

/// Writes down and adds up each result.
pub(super) struct Ledger<'a> {
    pub plan: &'a Plan,
    manifest: &'a Manifest,
    journal: Journal,
    store: &'a mut Store,
    tally: Tally,
    pub layouts: Layouts,
    /// The keys of the runs from before a resume. Closure needs their entries too.
    earlier: HashMap<u64, Option<Box<Entry>>>,
    /// The entries of the round in progress.
    round: Option<Vec<Entry>>,
    progress: Progress,
    observer: &'a mut dyn Observer,
    signal: &'a AtomicUsize,
    started: Instant,
    /// The budget that ended the regression.
    pub cut_short: Option<String>,
}

impl Ledger<'_> {
    fn resume(&mut self) -> Result<()> {
        let Options { out, closure, .. } = &self.plan.options;
        each_run(out, self.manifest, &mut self.layouts, |entry, layouts| {
            if !entry.lost {
                self.tally.add(&entry, &self.manifest.benches, layouts);
                self.earlier.insert(entry.key(), closure.is_some().then(|| entry.into()));
            }
        })?;
        self.progress.done = self.earlier.len() as u64;
        self.progress.failed = self.tally.summary.failures.len() as u64;
        if !self.earlier.is_empty() {
            self.observer.remark(&format!("resuming after {} runs", self.earlier.len()));
        }
        Ok(())
    }

    fn run_plan(&mut self, runner: &mut dyn Runner) -> Result<()> {
        let (plan, earlier) = (self.plan, std::mem::take(&mut self.earlier));
        self.progress.planned = Some(plan.count());
        let is_new = |job: &Job| earlier.is_empty() || !earlier.contains_key(&plan.key(job));
        runner.run(&mut plan.jobs().filter(is_new), self)
    }

    /// The results of `jobs` in the order of the plan, whether they run now or ran before.
    pub fn run_round(&mut self, runner: &mut dyn Runner, mut jobs: Vec<Job>) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        jobs.retain(|job| match self.earlier.remove(&self.plan.key(job)).flatten() {
            Some(entry) => {
                entries.push(Entry { order: job.order, ..*entry });
                false
            }
            None => true,
        });
        self.round = Some(entries);
        runner.run(&mut jobs.into_iter(), self)?;
        let mut entries = self.round.take().unwrap_or_default();
        entries.sort_by_key(|entry| entry.order);
        Ok(entries)
    }

    fn show_progress(&mut self) {
        self.observer.progress(self.progress, &|| self.tally.bins.share());
    }
}

impl Sink for Ledger<'_> {
    fn layouts(&mut self) -> &mut Layouts {
        &mut self.layouts
    }

    fn take(&mut self, entry: Entry) -> Result<()> {
        self.journal.add(&entry, &self.layouts)?;
        self.store.drop_previous(self.manifest);
        let failed = self.tally.add(&entry, &self.manifest.benches, &self.layouts);
        if let Some(run) = failed.filter(|run| run.expected.is_none()) {
            self.progress.failed += 1;
            self.observer.failed(run);
        }
        self.progress.done += 1;
        self.round.iter_mut().for_each(|round| round.push(entry.clone()));
        self.show_progress();
        Ok(())
    }

    fn must_stop(&mut self) -> bool {
        self.show_progress();
        let Options { max_time, max_failures, .. } = self.plan.options;
        let budget = match (max_time, max_failures) {
            (Some(most), _) if self.started.elapsed() >= most => Some("--max-time"),
            (_, Some(most)) if self.progress.failed >= most => Some("--max-failures"),
            _ => None,
        };
        if let Some(budget) = budget {
            let Progress { done, planned, .. } = self.progress;
            let of = planned.map(|planned| format!(" of {planned}")).unwrap_or_default();
            self.cut_short = Some(format!("{budget} ended the regression after {done}{of} runs"));
        }
        budget.is_some() || self.signal.load(Ordering::Relaxed) != 0
    }

    fn remark(&mut self, line: &str) {
        self.observer.remark(line);
    }
}
