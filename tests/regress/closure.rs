//! Running until coverage reaches a goal.

use pinwright::regress::Results;

use crate::support::Project;
use crate::{essence, fifo};

const LINE: &str = "regress bench.toml --cycles 3000 --until-coverage 100";

/// A FIFO with a cross of fields that the bench drives, whose bins are rare at random.
fn with_rare_values() -> Project {
    let project = fifo();
    let points = r#"
        cover.low = { on = "in", value = "data[15:0]", bins = [0x1234, 0xbeef, [0x7000, 0x7003]] }
        cover.high = { on = "in", value = "data[31:16]", bins = [0xcafe, 0x0bad, 0x5eed] }
        cover.both.cross = ["low", "high"]
    "#;
    project.write("bench.toml", format!("{points}\n{}", project.read("bench.toml")));
    project
}

#[test]
fn steering_closes_sooner_than_blind_seeds_and_alike_on_any_number_of_workers() {
    let project = with_rare_values();
    let steered = project.call(&format!("{LINE} --jobs 1")).passes();
    assert_eq!(steered["coverage"]["functional"], 100.0);
    assert_eq!(essence(&project.call(&format!("{LINE} --jobs 2")).passes()), essence(&steered));

    let budget = 5 * steered["cycles"].as_u64().unwrap();
    let blind = project.call(&format!("{LINE} --blind --max-cycles {budget}"));
    blind.exits(1).says("--max-cycles ended closure").says("below the goal of 100%");
    let runs = Results::load(&project.path("pinwright-out")).unwrap().runs;
    assert!(runs.iter().all(|run| !run.steered));
}

#[test]
fn steering_learns_what_fills_a_deep_fifo_with_no_name_to_go_by() {
    let project = fifo();
    let level = "cover.level = { value = '(write_q - read_q) & 0x7fff', bins = 'BINS' }\n";
    let bins: Vec<String> =
        (0..10).map(|n| format!("[{}, {}]", 1000 * n, 1000 * n + 999)).collect();
    let bench =
        project.read("bench.toml").replace("[design]", "[design]\nprobes = ['write_q', 'read_q']");
    project
        .write("bench.toml", level.replace("'BINS'", &format!("[{}]", bins.join(", "))) + &bench);
    project.append("bench.toml", "[exclude]\n'in.wait' = 'a run is too short to fill it'\n");
    let line =
        "regress bench.toml --cycles 12000 --until-coverage 100 -G DEPTH=16384 --test traffic";
    project.call(&format!("{line} --seeds 100")).passes();
    // A lucky seed can do it blind, so several get the chance to miss.
    let blind = |base| project.call(&format!("{line} --seeds 100 --blind --seed {base}"));
    assert!(
        [1, 1000, 2000, 3000].into_iter().any(|base| blind(base).stderr.contains("hole  level"))
    );
}

#[test]
fn closure_resumes_on_the_same_course() {
    let project = with_rare_values();
    let whole = project.call(&format!("{LINE} --out whole")).passes();
    project.call(&format!("{LINE} --max-cycles 1")).exits(1);
    let resumed = project.call(&format!("{LINE} --resume"));
    assert_eq!(essence(&resumed.says("resuming after").passes()), essence(&whole));
}

#[test]
fn steered_runs_repeat_alone() {
    let project = with_rare_values();
    let closed = project.call(&format!("{LINE} --rank best.seeds")).passes();
    assert!(project.read("best.seeds").contains("\"weights\""));
    let again = project.call("regress bench.toml --list best.seeds").passes();
    assert_eq!(again["coverage"], closed["coverage"]);
    assert_eq!(again["cycles"], closed["ranking"]["cycles"]);
}

#[test]
fn a_missed_goal_lists_the_holes() {
    let outcome = with_rare_values().call(&format!("{LINE} --blind --seeds 3"));
    let json = outcome.exits(1).says("--seeds ended closure after 6 runs").json();
    let holes = json["coverage"]["holes"].as_array().unwrap();
    assert!(json["status"] == "fail" && !holes.is_empty());
    for hole in holes {
        outcome.says(&format!("hole  {}", hole.as_str().unwrap()));
    }
}
