//! Merged coverage, its exclusions and its ranking.

use pinwright::regress::{Results, Verdict};
use serde_json::Value;

use crate::fifo;
use crate::support::Project;

/// A FIFO with a branch that nothing reaches, in line 40, and a signal that never moves.
fn with_dead_code() -> Project {
    let project = fifo();
    let dead = "  logic [1:0] stuck_q = '0;\n  always @(posedge clk) begin\n    \
                if (!rst && !in_ready && !out_valid) stuck_q <= ~stuck_q;\n  end\nendmodule";
    project.write("fifo.sv", project.read("fifo.sv").replace("endmodule", dead));
    project
}

const CODE: &str = "regress bench.toml --seeds 3 --cycles 3000 --code-coverage";

#[test]
fn e2e_code_holes_are_listed_until_they_are_excluded() {
    let project = with_dead_code();
    let outcome = project.call(&format!("{CODE} --code-goal 100"));
    outcome.exits(1).says("hole  fifo.sv:40 branch if").says("hole  fifo.sv:38 toggle stuck_q (");
    assert_eq!(outcome.json()["coverage"]["line"], 100.0);

    let bench = project.read("bench.toml");
    let exclude = |lines: &str| {
        project.write("bench.toml", format!("{bench}[exclude_code]\n{lines}"));
        project.call(&format!("{CODE} --code-goal 100"))
    };
    exclude("'fifo.sv:300' = 'gone'").exits(2).says("no code coverage point").says("bench.toml:");
    exclude("'fofo.sv' = 'misspelt'").exits(2).says("did you mean `fifo.sv`");
    exclude("'fifo.sv' = ' '").exits(2).says("needs a reason");
    exclude("'fifo.sv:39-41' = 'never both full and empty'").exits(1);
    exclude("'fifo.sv:39-41' = 'never both full and empty'\n'* toggle stuck_q' = 'the same'")
        .passes();
    let code =
        Results::load(&project.path("pinwright-out")).unwrap().benches.remove(0).code.unwrap();
    let reasons = code.points().filter(|(_, point)| point.line == 40).map(|(_, p)| &p.excluded);
    assert!(reasons.flatten().any(|reason| reason == "never both full and empty"));
}

#[test]
fn a_block_counts_every_cycle_of_every_run() {
    let project = fifo();
    let json = project.call(CODE).passes();
    let code =
        Results::load(&project.path("pinwright-out")).unwrap().benches.remove(0).code.unwrap();
    let always = code.files[0].text.lines().position(|line| line.contains("always_ff")).unwrap();
    assert_eq!(json["cycles"], code.files[0].lines()[&(always as u32 + 1)]);
}

#[test]
fn only_runs_that_pass_add_coverage() {
    let project = fifo();
    project.patch("fifo/all_ones_corrupted");
    let line = "regress bench.toml --cycles 100 --code-coverage";
    project.call(&format!("{line} --seeds 20 --out mixed")).exits(1);
    let mixed = Results::load(&project.path("mixed")).unwrap();
    let passed = mixed.runs.iter().filter(|run| run.verdict == Verdict::Passed);
    project.write(
        "passed.seeds",
        passed.map(|r| format!("{} {}\n", r.test, r.seed)).collect::<String>(),
    );
    project.call(&format!("{line} --list passed.seeds --out clean")).passes();
    assert_eq!(Results::load(&project.path("clean")).unwrap().benches, mixed.benches);
}

#[test]
fn the_ranked_list_has_the_same_coverage_and_no_run_to_spare() {
    let project = fifo();
    let line = "regress bench.toml --cycles 100 --code-coverage";
    let all = project.call(&format!("{line} --seeds 40 --rank best.seeds")).passes();
    let coverage = |list: &[&str]| -> Value {
        project.write("some.seeds", list.join("\n"));
        project.call(&format!("{line} --list some.seeds")).passes()["coverage"].take()
    };
    let text = project.read("best.seeds");
    let runs: Vec<&str> = text.lines().skip(1).collect();
    assert!((2..10).contains(&runs.len()) && all["ranking"]["runs"] == runs.len(), "{text}");
    assert_eq!(coverage(&runs), all["coverage"]);
    for spared in 0..runs.len() {
        assert_ne!(coverage(&[&runs[..spared], &runs[spared + 1..]].concat()), all["coverage"]);
    }
}
