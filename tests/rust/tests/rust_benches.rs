//! Benches in Rust: typed pins, sequences, reference models, the test harness and subcommands.

#[path = "../../support/mod.rs"]
mod support;

use std::path::Path;

use support::{Outcome, Project, wave_changes};

const CHECKSUM: &str = env!("CARGO_BIN_EXE_checksum");
const CORNERS: &str = env!("CARGO_BIN_EXE_corners");
const DIVIDER: &str = env!("CARGO_BIN_EXE_divider");

fn run(project: &Project, program: &str, arguments: &[&str]) -> Outcome {
    Outcome::of(project.command_of(program).args(arguments))
}

fn corner(test: &str) -> Outcome {
    run(&Project::new(), CORNERS, &["run", "--json", "--test", test])
}

fn example_with(fault: &str) -> Project {
    let project = Project::copy_of("examples/rust");
    project.patch(&format!("rust/{fault}"));
    project
}

#[test]
fn e2e_typed_pins_delays_and_clocks_behave_as_documented() {
    for (test, checks) in [("shapes", 5), ("delays", 3), ("two_clocks", 4)] {
        assert_eq!(corner(test).passes()["checks"], checks, "{test}");
    }
}

#[test]
fn each_way_to_fail_has_its_rule_and_its_line() {
    for (test, rule, text) in [
        ("wrong_assert", "PANIC", "corners.rs:"),
        ("wrong_width", "SEQUENCE", "`in` has 5"),
        ("wrong_empty", "EMPTY", ""),
        ("wrong_value", "answer.MISMATCH", "expected 42, actual 41"),
    ] {
        let failure = corner(test).fails_rule(rule);
        assert!(failure["message"].as_str().unwrap().contains(text), "{failure:#}");
    }
}

#[test]
fn a_test_that_counts_no_check_passes_and_says_so() {
    corner("only_asserts").exits(0).says("data is unchecked");
}

#[test]
fn a_parameter_that_outgrows_a_pins_type_is_refused() {
    let arguments = ["run", "--test", "shapes", "-G", "Width=9"];
    run(&Project::new(), CORNERS, &arguments).exits(2).says("has 9 bits");
}

#[test]
fn the_harness_lists_filters_and_survives_a_crash() {
    let project = Project::new();
    let listed = run(&project, CORNERS, &["--list", "--format", "terse"]);
    assert!(listed.exits(0).stdout.starts_with("shapes: test\ndelays: test\n"));
    run(&project, CORNERS, &["--skip", "wrong"]).exits(0).says("4 passed; 0 failed");
    let failed = run(&project, CORNERS, &["wrong"]);
    failed.exits(101).says("0 passed; 5 failed").says(&format!("replay: {CORNERS} replay /"));
    let mut seeded = project.command_of(CORNERS);
    seeded.args(["--exact", "shapes", "--nocapture"]).env("PINWRIGHT_SEED", "77");
    Outcome::of(&mut seeded).exits(0).says("corners shapes, seed 77");
}

#[test]
fn the_example_passes_with_full_coverage_of_its_own_points() {
    let project = Project::new();
    let json = run(&project, DIVIDER, &["run", "--json"]).passes();
    assert_eq!((&json["passed"], &json["coverage"]["functional"]), (&3.into(), &100.0.into()));
    let again = run(&project, DIVIDER, &["run", "--json", "--waves"]).passes();
    assert_eq!(json["digest"], again["digest"]);
    run(&project, CHECKSUM, &["list"]).says("traffic").says("resets").says("long_packets");
    assert_eq!(run(&project, CHECKSUM, &["run", "--json"]).passes()["passed"], 4);
}

#[test]
fn a_rust_model_catches_faults_in_the_bench_files_traffic() {
    for (fault, test, rule) in [
        ("carry_dropped", "traffic", "checksum.MISMATCH"),
        ("carry_dropped", "e2e_example_of_rfc_1071", "MISMATCH"),
        ("sum_survives_reset", "resets", "checksum.MISMATCH"),
    ] {
        let arguments = ["run", "bench.toml", "--json", "--test", test];
        run(&example_with(fault), CHECKSUM, &arguments).fails_rule(rule);
    }
}

#[test]
fn pinwright_hands_a_rust_benchs_run_to_its_program() {
    let project = example_with("equal_does_not_fit");
    let failure = run(&project, DIVIDER, &["run", ".", "--json"]).fails_rule("result_o.");
    let folder = failure["dir"].as_str().unwrap();
    assert!(project.read(Path::new(folder).join("run.json")).contains(DIVIDER));
    assert_eq!(project.run(["replay", folder, "--json"]).fails(), failure);
    assert!(wave_changes(&project.path(folder).join("waves.fst"), "done_o").len() > 1);

    let record = Path::new(folder).join("run.json");
    project.write(&record, project.read(&record).replace(DIVIDER, "/absent/divider"));
    project.run(["replay", folder]).exits(2).says("cargo test --test");
    run(&project, DIVIDER, &["replay", folder]).exits(1);
}

#[test]
fn a_rust_bench_regresses_alike_on_any_number_of_workers() {
    let project = Project::new();
    let regress = |jobs| {
        let arguments = ["regress", "--json", "--seeds", "3", "--cycles", "900", "--jobs", jobs];
        run(&project, CHECKSUM, &arguments).passes()
    };
    let (one, two) = (regress("1"), regress("2"));
    assert_eq!((&one["passed"], &one["digest"]), (&12.into(), &two["digest"]));
    project.run(["report", "pinwright-out"]).exits(0);

    let arguments =
        ["regress", "--json", "--seeds", "1", "--test", "wrong_crash", "--test", "shapes"];
    let crashed = run(&Project::new(), CORNERS, &arguments);
    crashed.fails_rule("CRASH");
    assert_eq!(crashed.json()["passed"], 1);
}

#[test]
fn a_rust_sequence_shrinks_to_the_transaction_that_matters() {
    let project = example_with("large_divisor_cut");
    let arguments = ["run", ".", "--json", "--test", "e2e_random_operands"];
    let failure = run(&project, DIVIDER, &arguments).fails();
    let shrunk = project.run(["shrink", failure["dir"].as_str().unwrap(), "--json"]).json();
    assert!(shrunk["before"].as_u64().unwrap() > 3, "{shrunk:#}");
    assert_eq!(shrunk["after"], 1);
    let again = project.run(["replay", shrunk["dir"].as_str().unwrap(), "--json"]).fails();
    assert_eq!(again["rule"], failure["rule"]);
}
