//! Faults that users of other tools have reported. Two models with DPI context calls are dropped
//! in either order in `projects.rs`.

mod support;

use std::cell::Cell;
use std::rc::Rc;

use pinwright::base::{Choices, Time};
use pinwright::sim::{ClockConfig, Design, Level, Model, ResetConfig};
use pinwright::vip::{ChannelConfig, Env, FieldConfig, Pace, Side};
use support::{Outcome, Project, files_in, library, repo, wave_changes};

const FOLDER: &str = "tests/designs/reported";

fn run(project: &Project, more: &[&str]) -> Outcome {
    project.run(["run", "bench.toml", "--test", "traffic", "--json"].iter().chain(more))
}

fn changes(signal: &str, seed: &str) -> Vec<(u64, u128)> {
    let project = Project::copy_of(FOLDER);
    run(&project, &["--waves", "--seed", seed]).passes();
    let files = files_in(&project.path("pinwright-out"));
    wave_changes(files.iter().find(|file| file.ends_with("waves.fst")).unwrap(), signal)
}

#[test]
fn a_new_define_rebuilds_and_a_clocked_assert_fails_with_its_line() {
    let project = Project::copy_of(FOLDER);
    run(&project, &[]).passes();
    let failure = run(&project, &["-D", "ASSERT"]).fails_rule("rtl.ASSERTION");
    assert!(failure["message"].as_str().unwrap().contains("reported.sv:27"), "{failure:#}");
    run(&project, &[]).passes();
}

#[test]
fn an_asynchronous_reset_reaches_a_flop_whose_clock_never_runs() {
    for seed in ["1", "2", "3"] {
        assert_eq!(changes("gated_q", seed), [(0, 0b101)]);
    }
}

#[test]
fn a_delayed_assignment_lands_three_nanoseconds_after_the_edge() {
    let changes = changes("late_q", "1");
    assert!(changes.len() > 4, "{changes:?}");
    // The clock rises at 5 ns, 15 ns and so on.
    assert!(changes[1..].iter().all(|(time, _)| time % 10_000 == 8_000), "{changes:?}");
}

#[test]
fn a_transfer_queued_in_reset_waits_for_its_release() -> anyhow::Result<()> {
    let library = library(&Design::new().base(repo(FOLDER)).source("reported.sv"));
    let mut env = Env::new(Model::new(&library, 1, &[])?, Choices::new(1), 0);
    let clock = env.add_clock("clk", &ClockConfig::default())?;
    env.add_reset("rst_n", &ResetConfig::active(Level::Low))?;
    env.tie("out_ready", true)?;
    let (valid, released) = (env.pin("in_valid")?, env.pin("rst_n")?);
    let channel = env.add_channel(ChannelConfig {
        valid: Some(valid.clone().into()),
        ready: Some(env.pin("in_ready")?.into()),
        fields: vec![FieldConfig::new("data", env.pin("in_data")?)],
        pace: Pace::Full,
        ..ChannelConfig::new("in", clock, Side::Source)
    })?;
    let sequencer = env.sequencer(channel)?;
    sequencer.queue(sequencer.item().with("data", 7u8)?);
    env.check_protocol_only();
    let offered_in_reset = Rc::new(Cell::new(false));
    let seen = offered_in_reset.clone();
    env.watch(Time::ZERO, move |_, _| {
        seen.set(seen.get() | (valid.is_high() & !released.is_high()))
    });
    let outcome = env.simulate()?;
    assert_eq!((outcome.failure, outcome.transfers, offered_in_reset.get()), (None, 1, false));
    Ok(())
}

#[test]
fn rtl_that_does_not_compile_exits_3_with_verilators_message() {
    let project = Project::copy_of(FOLDER);
    project.write("reported.sv", project.read("reported.sv").replace("&& gate;", "&& gait;"));
    run(&project, &[]).exits(3).says("reported.sv:19").says("Can't find definition of variable");
}
