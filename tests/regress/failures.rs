//! Groups of failures, failures that ran before, and failures that are expected.

use pinwright::regress::{Results, Verdict};

use crate::support::Project;
use crate::{fifo, hazards};

const LINE: &str = "regress bench.toml --cycles 100 --seeds 20";

/// A FIFO that fails on some seeds.
fn faulty() -> Project {
    let project = fifo();
    project.patch("fifo/all_ones_corrupted");
    project
}

#[test]
fn failures_are_grouped_by_cause_with_the_soonest_first() {
    let json = faulty().call(LINE).exits(1).json();
    let failures = json["failures"].as_array().unwrap();
    assert!((2..40).contains(&failures.len()));
    let groups = json["groups"].as_array().unwrap();
    assert_eq!(groups.len(), 2);
    for (group, rule) in groups.iter().zip(["data.MISMATCH", "data.MISSING"]) {
        let runs: Vec<_> = failures.iter().filter(|failure| failure["rule"] == rule).collect();
        let soonest = runs.iter().min_by_key(|failure| failure["cycle"].as_u64()).unwrap();
        assert_eq!((&group["runs"], &group["dir"]), (&runs.len().into(), &soonest["dir"]));
    }

    let json =
        hazards().call("regress hazards.toml --test crash --test flood --seeds 1").exits(1).json();
    assert_eq!(
        [&json["groups"][0]["cause"], &json["groups"][1]["cause"]],
        ["hazards CRASH", "hazards FLOOD"]
    );
}

#[test]
fn a_failure_replays_from_a_merged_folder() {
    let project = faulty();
    project.call(&format!("{LINE} --out shard")).exits(1);
    let failure = project.call("merge shard --out all").fails();
    std::fs::remove_dir_all(project.path("shard")).unwrap();
    let again = project.call(&format!("replay {}", failure["dir"])).fails();
    assert_eq!((&again["rule"], &again["cycle"]), (&failure["rule"], &failure["cycle"]));
}

#[test]
fn the_report_of_a_regression_holds_what_has_failed_in_its_folder_since() {
    let project = fifo();
    let (mended, broken) = (project.read("fifo.sv"), faulty().read("fifo.sv"));
    let regression = project.call(LINE).passes();
    project.write("fifo.sv", &broken);
    let run = project.call("run bench.toml --cycles 3000").exits(1).json();
    let report = project.call("report").exits(0).json();
    assert_eq!((&report["status"], &report["failed"]), (&run["status"], &run["failed"]));
    assert_eq!(report["passed"], regression["passed"]);
    project.write("fifo.sv", &mended);
    project.call("run bench.toml --cycles 3000").passes();
    assert_eq!(project.call("report").passes()["digest"], regression["digest"]);

    // The other way round, the run that passed is not drawn as the regression's failure.
    project.write("fifo.sv", &broken);
    project.call("regress bench.toml --cycles 3000 --seeds 1").exits(1);
    project.write("fifo.sv", &mended);
    project.call("run bench.toml --cycles 3000").passes();
    assert_eq!(project.call("report").json()["status"], "fail");
    assert!(project.read("pinwright-out/report.html").contains("now holds a later run"));
}

#[test]
fn seeds_that_failed_can_run_first_or_alone() {
    let project = faulty();
    let before = project.call(LINE).exits(1).json();
    let alone = project.call("regress bench.toml --list pinwright-out/failed.seeds --out alone");
    assert_eq!((&alone.json()["failed"], &alone.json()["passed"]), (&before["failed"], &0.into()));

    let line = format!("{LINE} --seed 1000 --failed-first --max-failures 1 --jobs 1");
    let outcome = project.call(&line);
    assert_eq!(outcome.says("--max-failures ended").json()["passed"], 0);
    assert_eq!(outcome.fails()["seed"], before["failures"][0]["seed"]);
}

#[test]
fn an_expected_failure_passes_and_is_reported_once_it_is_fixed() {
    let project = faulty();
    let (before, bench) = (project.call(LINE).exits(1).json(), project.read("bench.toml"));
    let (rule, seed) = ("'data.*'", &before["failures"][0]["seed"]);
    let expect = |keys: &str| {
        project.write("bench.toml", format!("{bench}[[expect]]\nreason = 'all ones'\n{keys}"));
        project.call(LINE)
    };
    expect("rule = 'out.HOLD'").exits(1);
    expect(&format!("rule = {rule}\nmessage = 'some other text'")).exits(1);
    expect(&format!("rule = {rule}\nseeds = [{seed}]")).exits(1).says("failed as expected");
    expect(&format!("rule = {rule}\ntest = 'reset'")).exits(2).says("bench.toml:");

    let json = expect(&format!("rule = {rule}")).passes();
    assert_eq!(json["expected"].as_array().unwrap().len(), before["failed"]);
    assert_eq!((&json["coverage"], &json["now_passing"][0]), (&before["coverage"], &().into()));
    let runs = Results::load(&project.path("pinwright-out")).unwrap().runs;
    assert!(
        runs.iter()
            .any(|run| matches!(&run.verdict, Verdict::Expected(_, why) if why == "all ones"))
    );
    project
        .call(&format!("run bench.toml --cycles 100 --seed {seed}"))
        .says("as expected")
        .passes();

    project.write("fifo.sv", fifo().read("fifo.sv"));
    let json = project.call(LINE).says("now passes").passes();
    assert!(json["now_passing"][0].as_str().unwrap().contains("all ones"));
}
