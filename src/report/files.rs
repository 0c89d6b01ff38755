//! Writes the files of a report.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{html, junit, lcov};
use crate::base::{Error, Result, write_atomic};
use crate::regress::{Results, RunResult, Verdict};

/// Makes sure that the folder of a failed run holds its excerpt, or says why it cannot.
pub(crate) type Rerun<'a> = &'a dyn Fn(&Path) -> Result<(), String>;

/// Writes `report.html`, `report.json`, `junit.xml` and, if there is code coverage, `lcov.info`.
/// Returns their paths.
pub(crate) fn write(results: &Results, folder: &Path, rerun: Rerun) -> Result<Vec<PathBuf>> {
    let [page, data, cases, lines] =
        ["report.html", "report.json", "junit.xml", "lcov.info"].map(|name| folder.join(name));
    write_atomic(&data, |out| write_json(results, out))?;
    write_atomic(&cases, |out| junit::write(results, out))?;
    let counts_code = results.benches.iter().any(|bench| bench.code.is_some());
    if counts_code {
        write_atomic(&lines, |out| lcov::write(&results.benches, out))?;
    } else if fs::read_to_string(&lines).is_ok_and(|old| old.starts_with(lcov::HEADING)) {
        fs::remove_file(&lines).map_err(|cause| Error::writing(&lines, cause))?;
    }
    write_atomic(&page, |out| html::write(results, rerun, out))?;
    Ok([page, data, cases].into_iter().chain(counts_code.then_some(lines)).collect())
}

#[derive(serde::Serialize)]
struct Document<'a> {
    version: u32,
    #[serde(flatten)]
    summary: Value,
    curve: Vec<Value>,
    benches: Vec<Value>,
    runs: Vec<Row<'a>>,
}

#[derive(serde::Serialize)]
struct Row<'a> {
    bench: &'a str,
    test: &'a str,
    seed: u64,
    verdict: &'static str,
    cycles: u64,
    checks: u64,
    seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    dir: Option<std::borrow::Cow<'a, str>>,
}

fn row(run: &RunResult) -> Row<'_> {
    let verdict = match run.verdict {
        Verdict::Passed => "pass",
        Verdict::Failed(_) => "fail",
        Verdict::Expected(..) => "expected",
        Verdict::Lost => "lost",
    };
    let RunResult { bench, test, seed, cycles, checks, .. } = run;
    let (seconds, dir) = (run.elapsed.as_secs_f64(), run.dir.as_deref().map(Path::to_string_lossy));
    Row { bench, test, seed: *seed, verdict, cycles: *cycles, checks: *checks, seconds, dir }
}

fn write_json(results: &Results, out: &mut dyn std::io::Write) -> std::io::Result<()> {
    let curve = results.curve.iter();
    let benches = results.benches.iter().map(|bench| {
        let holes: Vec<String> = bench.coverage.holes().map(|hole| hole.to_string()).collect();
        let code = bench.code.iter().flat_map(|code| code.points());
        let code_holes = code.filter(|(_, point)| point.is_hole()).map(|(file, point)| {
            let path = file.path.to_string_lossy();
            json!({ "file": path, "line": point.line, "kind": point.kind, "name": point.name })
        });
        json!({
            "name": bench.label,
            "rtl_hash": bench.rtl_hash,
            "points": bench.coverage.points,
            "excluded": bench.coverage.excluded,
            "holes": holes,
            "code_holes": code_holes.collect::<Vec<_>>(),
        })
    });
    let document = Document {
        version: 1,
        summary: super::json::summary(&results.summary),
        curve: curve
            .map(|p| json!({ "runs": p.runs, "cycles": p.cycles, "percent": p.percent }))
            .collect(),
        benches: benches.collect(),
        runs: results.runs.iter().map(row).collect(),
    };
    serde_json::to_writer(&mut *out, &document)?;
    out.write_all(b"\n")
}
