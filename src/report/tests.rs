use std::fs;
use std::process::Command;
use std::time::Duration;

use crate::base::Failure;
use crate::bench::FailedRun;
use crate::regress::{CurvePoint, Results, RunResult, Verdict};

#[test]
fn the_page_stays_small_at_100_000_runs_and_junit_misses_nothing() {
    let mut results = Results::default();
    for seed in 0..100_000 {
        let (bench, test) = ("big".to_owned(), format!("test{}", seed % 7));
        let rule = format!("rule.R{}", seed % 300);
        let failure = Failure { rule, message: "wrong".into(), ..Failure::default() };
        let verdict = match seed % 5 {
            0 => Verdict::Failed(failure.clone().into()),
            _ if seed == 1 => Verdict::Lost,
            _ if seed == 2 => Verdict::Expected(failure.clone().into(), "known".into()),
            _ => Verdict::Passed,
        };
        if seed % 5 == 0 {
            let (bench, test, dir) = (bench.clone(), test.clone(), format!("out/{seed}").into());
            results.summary.failures.push(FailedRun {
                bench,
                test,
                seed,
                dir,
                expected: None,
                failure,
            });
        }
        results.curve.push(CurvePoint { runs: seed + 1, cycles: seed, percent: seed as f64 / 1e3 });
        results.runs.push(RunResult {
            bench,
            test,
            seed,
            verdict,
            steered: false,
            cycles: 100,
            checks: 10,
            elapsed: Duration::from_millis(1),
            dir: None,
            files: Vec::new(),
            notes: Vec::new(),
        });
    }
    results.summary.coverage.points.insert("point".into(), [("bin".into(), 1)].into());
    results.summary.shortfalls.push("coverage is below the goal".into());
    let folder = tempfile::tempdir().unwrap();
    super::write(&results, folder.path(), &|_| Err("no".into())).unwrap();

    let page = fs::read_to_string(folder.path().join("report.html")).unwrap();
    assert!(page.len() < 400_000, "{}", page.len());
    assert!(
        page.contains("10 more groups")
            && page.contains("20,000")
            && page.contains("below the goal")
    );
    let counts = "concat(count(//testcase), ' ', count(//failure), ' ', count(//error), ' ', count(//skipped))";
    let junit = folder.path().join("junit.xml");
    let read = Command::new("xmllint").args(["--huge", "--xpath", counts]).arg(junit).output();
    assert_eq!(String::from_utf8_lossy(&read.unwrap().stdout).trim(), "100001 20001 1 1");
}
