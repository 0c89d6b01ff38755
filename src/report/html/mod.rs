//! One page that needs nothing else: no script, no font and no other file.
//!
//! Its size does not grow with the number of runs. Templates escape all text that they are given.

mod coverage;
mod curve;
mod diagram;
mod failures;

use std::io::{self, Write};
use std::time::Duration;

use askama::Template;
use indexmap::IndexMap;
use indicatif::HumanCount;

use self::coverage::BenchCoverage;
use self::curve::Curve;
use self::failures::Group;
use super::Rerun;
use crate::bench::Summary;
use crate::coverage::Share;
use crate::regress::{Results, Verdict};

const MOST_GROUPS: usize = 50;
const MOST_TESTS: usize = 2000;
const MOST_LOST: usize = 100;
const MOST_MEASURED: usize = 200;
/// Pictures past this total are named but not shown.
const PICTURE_BYTES: u64 = 8 << 20;

#[derive(Template)]
#[template(path = "report/page.html")]
struct Page<'a> {
    title: String,
    summary: &'a Summary,
    /// The headline figures, each with what it counts.
    figures: Vec<(String, String)>,
    groups: Vec<Group<'a>>,
    more_groups: usize,
    tests: Vec<TestRow<'a>>,
    more_tests: usize,
    curve: Option<Curve>,
    coverage: Vec<BenchCoverage<'a>>,
    exclusions: Vec<(String, &'a str)>,
    measured: Vec<Measured<'a>>,
}

#[derive(Default)]
struct TestRow<'a> {
    bench: &'a str,
    test: &'a str,
    passed: u64,
    failed: u64,
    expected: u64,
    cycles: u64,
    checks: u64,
    elapsed: Duration,
}

/// A run that left measurements or pictures, such as the timeline of a protected link.
struct Measured<'a> {
    title: String,
    notes: &'a [String],
    /// Each picture's path, and its SVG text if there is room.
    pictures: Vec<(String, Option<String>)>,
}

pub(super) fn write(results: &Results, rerun: Rerun, out: &mut dyn Write) -> io::Result<()> {
    let summary = &results.summary;
    let mut groups = summary.groups();
    groups.extend(summary.expected_groups());
    let more_groups = groups.len().saturating_sub(MOST_GROUPS);
    let mut tests = tests(results);
    let more_tests = tests.len().saturating_sub(MOST_TESTS);
    tests.truncate(MOST_TESTS);
    let page = Page {
        title: title(results),
        summary,
        figures: figures(summary),
        groups: groups.into_iter().take(MOST_GROUPS).map(|it| Group::new(it, rerun)).collect(),
        more_groups,
        tests,
        more_tests,
        curve: Curve::new(&results.curve).filter(|_| summary.coverage.bins() > 0),
        coverage: coverage::of(&results.benches),
        exclusions: coverage::exclusions(results),
        measured: measured(results),
    };
    page.write_into(out)
}

fn count(number: impl std::borrow::Borrow<u64>) -> HumanCount {
    HumanCount(*number.borrow())
}

/// Rounded down, so that a hole never shows as 100%.
fn percent(share: Share) -> String {
    let tenths = 1000 * share.covered / share.total.max(1);
    format!("{}.{}%", tenths / 10, tenths % 10)
}

fn title(results: &Results) -> String {
    const NAMED: usize = 4;
    let names = results.benches.iter().filter_map(|bench| bench.label.split(':').next());
    let mut names: Vec<&str> = names.collect();
    names.dedup();
    match names.len() {
        ..=NAMED => names.join(", "),
        all => format!("{} and {} more", names[..NAMED].join(", "), all - NAMED),
    }
}

fn figures(summary: &Summary) -> Vec<(String, String)> {
    let [failed, expected, lost] =
        [summary.failures.len(), summary.expected.len(), summary.lost.len()].map(|n| n as u64);
    let mut totals = vec![("passed", summary.passed), ("failed", failed)];
    totals.extend([("failed as expected", expected), ("lost", lost)].iter().filter(|it| it.1 > 0));
    totals.extend([("cycles", summary.cycles), ("checks", summary.checks)]);
    totals.extend(summary.counts.iter().map(|(name, amount)| (name.as_str(), *amount)));
    let totals = totals.into_iter().map(|(name, total)| (count(total).to_string(), name.into()));
    let functional = super::share(&summary.coverage);
    let code = summary.code_coverage.iter().map(|(kind, share)| (kind.as_str(), *share));
    let shares = [("functional", functional)].into_iter().chain(code).filter(|it| it.1.total > 0);
    totals.chain(shares.map(|(kind, share)| (percent(share), format!("{kind} coverage")))).collect()
}

fn tests(results: &Results) -> Vec<TestRow<'_>> {
    let mut rows: IndexMap<(&str, &str), TestRow> = IndexMap::new();
    for run in &results.runs {
        let (bench, test) = (run.bench.as_str(), run.test.as_str());
        let row =
            rows.entry((bench, test)).or_insert(TestRow { bench, test, ..TestRow::default() });
        match run.verdict {
            Verdict::Passed => row.passed += 1,
            Verdict::Expected(..) => row.expected += 1,
            Verdict::Failed(_) | Verdict::Lost => row.failed += 1,
        }
        row.cycles += run.cycles;
        row.checks += run.checks;
        row.elapsed += run.elapsed;
    }
    rows.sort_by(|a, a_row, b, b_row| (a_row.failed == 0, a).cmp(&(b_row.failed == 0, b)));
    rows.into_values().collect()
}

/// The first run of each test that has something to show.
fn measured(results: &Results) -> Vec<Measured<'_>> {
    let (mut shown, mut room) = (IndexMap::new(), PICTURE_BYTES);
    for run in results.runs.iter().filter(|run| run.dir.is_some()) {
        let files = run.files.iter().filter(|file| file.ends_with(".svg") && !file.contains('/'));
        let has_nothing = run.notes.is_empty() && files.clone().next().is_none();
        if has_nothing || shown.len() == MOST_MEASURED {
            continue;
        }
        shown.entry((&run.bench, &run.test)).or_insert_with(|| {
            let picture = |path: std::path::PathBuf| {
                let left = path.metadata().ok().and_then(|file| room.checked_sub(file.len()));
                room = left.unwrap_or(room);
                (path.display().to_string(), left.and_then(|_| std::fs::read_to_string(path).ok()))
            };
            Measured {
                title: format!("{} {}, seed {}", run.bench, run.test, run.seed),
                notes: &run.notes,
                pictures: files
                    .filter_map(|it| Some(run.dir.as_ref()?.join(it)))
                    .map(picture)
                    .collect(),
            }
        });
    }
    shown.into_values().collect()
}
