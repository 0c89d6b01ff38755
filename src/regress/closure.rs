//! Runs round after round until functional coverage reaches its goal.
//!
//! A round depends only on the results of whole earlier rounds, so closure takes the same course
//! on any number of workers, on a cluster, and after a resume.

use super::plan::Closure;
use super::pool::{Runner, Sink};
use super::session::Ledger;
use super::steering::Steering;
use crate::base::{Error, Result};

/// A round adds this share to the runs so far: little is wasted after the last hole has closed,
/// and a long regression still fills a large machine.
const GROWTH: u64 = 4;

pub(super) fn close(how: Closure, runner: &mut dyn Runner, ledger: &mut Ledger) -> Result<()> {
    let plan = ledger.plan;
    let (goal, tests) = (plan.options.goals.functional.unwrap_or(100.0), plan.tests.len() as u64);
    let mut steering = Steering::new(plan);
    let (mut runs, mut cycles, mut passed) = (0, 0, 0);
    let mut jobs: Vec<_> = plan.listed().collect();
    loop {
        // Every test runs once as it is, so that all bins are known and no test is left out.
        let size = how.round.unwrap_or((runs / GROWTH).max(2));
        let end = plan.seeded_runs().min(if runs == 0 { tests } else { runs.saturating_add(size) });
        for number in runs..end {
            let mut job = plan.seeded(number);
            // Tests that share a seed share much of their stimulus, which would add no coverage.
            job.spec.seed = plan.options.base.wrapping_add(number);
            if !how.blind && number >= tests {
                steering.aim(&mut job);
            }
            jobs.extend(Some(job).filter(|job| !plan.is_listed(job)));
        }
        runs = end;
        for entry in ledger.run_round(runner, std::mem::take(&mut jobs))? {
            steering.learn(&entry, &ledger.layouts);
            cycles += entry.outcome.cycles;
            passed += u64::from(entry.passed());
        }
        let share = steering.share();
        if passed > 0 && share.total == 0 {
            return Err(Error::input(
                "there are no cover points, so there is no coverage to close",
            ));
        }
        if ledger.cut_short.is_some() || share.percent() >= goal || ledger.must_stop() {
            return Ok(());
        }
        let reason = match () {
            () if runs >= plan.seeded_runs() => "--seeds",
            () if how.max_cycles.is_some_and(|most| cycles >= most) => "--max-cycles",
            () if passed == 0 && runs >= 10 * tests => "a lack of passing runs",
            () => continue,
        };
        ledger.cut_short = Some(format!("{reason} ended closure after {runs} runs"));
        return Ok(());
    }
}
