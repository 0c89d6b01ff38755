//! JUnit XML: a suite for each bench and a case for each run.

use std::io::{self, Write};

use indexmap::IndexMap;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::terminal;
use crate::regress::{Results, RunResult, Verdict};

pub(super) fn write(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let mut suites: IndexMap<&str, TestSuite> = IndexMap::new();
    for run in &results.runs {
        let suite = suites.entry(&run.bench).or_insert_with(|| TestSuite::new(&run.bench));
        suite.time = Some(suite.time.unwrap_or_default() + run.elapsed);
        suite.add_test_case(case(run));
    }
    let mut report = Report::new("pinwright");
    report.add_test_suites(suites.into_values());
    // A missed goal fails a regression whose runs all passed, and must fail it here too.
    let mut whole = TestSuite::new("regression");
    for shortfall in &results.summary.shortfalls {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        status.set_message(shortfall);
        let mut case = TestCase::new(shortfall, status);
        case.set_classname("regression");
        whole.add_test_case(case);
    }
    report.add_test_suites((whole.tests > 0).then_some(whole));
    report.serialize(out).map_err(io::Error::other)
}

fn case(run: &RunResult) -> TestCase {
    let mut status = match &run.verdict {
        Verdict::Passed => TestCaseStatus::success(),
        Verdict::Failed(_) => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Verdict::Expected(..) => TestCaseStatus::skipped(),
        Verdict::Lost => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    match &run.verdict {
        Verdict::Passed => &mut status,
        Verdict::Failed(failure) => {
            let lines = terminal::failure(failure, &run.dir.clone().unwrap_or_default());
            let summary = failure.message.lines().next().unwrap_or_default();
            status.set_type(&failure.rule).set_message(summary).set_description(lines.join("\n"))
        }
        Verdict::Expected(failure, reason) => {
            status.set_message(format!("{} is expected to fail: {reason}", failure.rule))
        }
        Verdict::Lost => status.set_message("the cluster never finished this run"),
    };
    let steered = if run.steered { " steered" } else { "" };
    let mut case = TestCase::new(format!("{} seed {}{steered}", run.test, run.seed), status);
    case.set_classname(format!("{}.{}", run.bench, run.test)).set_time(run.elapsed);
    case
}
