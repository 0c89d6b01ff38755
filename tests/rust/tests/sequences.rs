//! Sequences that users write: on a switch, and with a learning database of their own.

#[path = "../../support/mod.rs"]
mod support;

use support::{Outcome, Project};

fn on_switch(test: &str) -> Outcome {
    let mut command = Project::new().command_of(env!("CARGO_BIN_EXE_own_switch"));
    let folder = tempfile::tempdir().unwrap();
    Outcome::of(command.current_dir(&folder).args(["run", "--json", "--test", test]))
}

#[test]
fn a_lookup_takes_a_learned_station_or_learns_one_or_says_why_not() {
    on_switch("given_station").passes();
    on_switch("empty_database").passes();
    let failed = on_switch("wrong_full_table");
    failed.says("needs a station on port 1").fails_rule("SEQUENCE");
    on_switch("wrong_unmanaged").exits(2).says("managed = true");
}

#[test]
fn a_coverage_worker_that_misses_its_goal_lists_the_holes() {
    on_switch("wrong_goal").says("after 3 rounds").says("route.2>0").fails_rule("COVERAGE");
}

#[test]
fn stimulus_from_a_database_finds_a_ticket_that_works_twice() {
    let project = Project::copy_of("examples/rust");
    let run = || {
        let mut command = project.command_of(env!("CARGO_BIN_EXE_locker"));
        Outcome::of(command.args(["run", ".", "--json", "--cycles", "2000"]))
    };
    assert!(run().passes()["checks"].as_u64().unwrap() > 300);
    project.patch("rust/ticket_works_twice");
    run().fails_rule("ok_o");
}

#[test]
fn a_sequence_takes_the_registers_of_its_bench_file() {
    let project = Project::new();
    let mut command = project.command_of(env!("CARGO_BIN_EXE_own_registers"));
    let json = Outcome::of(command.args(["run", "--json", "--test", "by_name"])).passes();
    assert!(json["checks"].as_u64().unwrap() > 4);
}
