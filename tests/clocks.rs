//! Clocks, resets and the timing model, as a design sees them.

mod support;

use support::{Project, wave_changes};

const DESIGN: &str = r#"
module probe (
  input logic a, b, rst, rst_n, other_rst, in_valid,
  input logic [7:0] in_data,
  output logic out_valid,
  output logic [7:0] out_data
);
  always_ff @(posedge a) {out_valid, out_data} <= {in_valid && !rst, in_data};
endmodule
"#;

const BENCH: &str = r#"
design.sources = "probe.sv"
interface.in = { bus = "valid_only", role = "source", prefix = "in_" }
interface.out = { bus = "valid_only", role = "sink", prefix = "out_" }
scoreboard.data = { from = "in", to = "out", min_latency = 1, max_latency = 1 }
"#;

/// The changes of some signals in a passing run of 2,000 cycles.
fn waves<const N: usize>(timing: &str, seed: &str, names: [&str; N]) -> [Vec<(u64, u128)>; N] {
    let project = Project::new();
    project.write("probe.sv", DESIGN);
    project.write("bench.toml", format!("{BENCH}\n{timing}"));
    let run = ["run", "bench.toml", "--json", "--test", "resets", "--cycles", "2000", "--waves"];
    project.run(run.iter().chain(&["--seed", seed])).passes();
    let files = support::files_in(&project.path("pinwright-out"));
    let file = files.iter().find(|file| file.ends_with("waves.fst")).unwrap();
    names.map(|name| wave_changes(file, name))
}

fn times(changes: &[(u64, u128)], level: u128) -> Vec<u64> {
    changes.iter().filter(|change| change.0 > 0 && change.1 == level).map(|c| c.0).collect()
}

#[test]
fn e2e_clocks_keep_their_frequency_phase_and_duty() {
    let timing = r#"
        clock.a = { frequency = "125MHz" }
        clock.b = { period = "7ns", phase = "1ns", duty = 30 }
        reset.rst = {}
    "#;
    let [a, b, data] = waves(timing, "1", ["a", "b", "in_data"]);
    for (changes, first_rise, period, high) in [(a, 4000, 8000, 4000), (b, 5900, 7000, 2100)] {
        let (rises, falls) = (times(&changes, 1), times(&changes, 0));
        assert!(rises.len() > 2000);
        assert!(rises.iter().zip(0..).all(|(&time, n)| time == first_rise + n * period));
        assert!(falls.iter().zip(&rises).all(|(fall, rise)| fall - rise == high));
    }
    assert!(data.len() > 500 && data.iter().all(|(time, _)| time % 8000 == 0));
}

#[test]
fn jitter_is_bounded_and_follows_the_seed() {
    let timing = "clock.a = { jitter = '400ps' }\nreset.rst = {}";
    let [first, again, other] = ["1", "1", "2"].map(|seed| waves(timing, seed, ["a"]));
    assert!(first == again && first != other);
    let errors = times(&first[0], 1).into_iter().map(|time| time as i64 % 10_000 - 5000);
    let (low, high) = (errors.clone().min().unwrap(), errors.max().unwrap());
    assert!((-400..-350).contains(&low) && (351..=400).contains(&high), "{low} to {high}");
}

#[test]
fn a_gated_clock_stops_low_for_whole_cycles() {
    let [a] = waves("clock.a = { gating = { run = 20, stop = 5 } }\nreset.rst = {}", "1", ["a"]);
    let (rises, falls) = (times(&a, 1), times(&a, 0));
    assert!(falls.iter().zip(&rises).all(|(fall, rise)| fall - rise == 5000));
    let gaps: std::collections::BTreeSet<u64> = rises.windows(2).map(|w| w[1] - w[0]).collect();
    assert!(gaps.into_iter().eq((1..=6).map(|cycles| cycles * 10_000)));
}

#[test]
fn resets_of_either_polarity_come_together_in_mid_traffic() {
    let timing = |asynchronous| {
        format!(
            "clock.a = {{}}
             reset.rst = {{ asynchronous = {asynchronous} }}
             reset.rst_n = {{ active = 'low', cycles = 12, asynchronous = {asynchronous} }}
             reset.other_rst = {{ mid_traffic = false }}"
        )
    };
    for asynchronous in [false, true] {
        let [high, low, other] = waves(&timing(asynchronous), "1", ["rst", "rst_n", "other_rst"]);
        assert_eq!((high[0], low[0]), ((0, 1), (0, 0)));
        assert_eq!(other, [(0, 1), (100_000, 0)]);
        let asserted = times(&high, 1);
        assert!(asserted.len() > 2 && asserted == times(&low, 0));
        assert_eq!(asserted.iter().any(|time| time % 10_000 != 0), asynchronous);
        let released = times(&high, 0).into_iter().zip(times(&low, 1));
        assert!(released.into_iter().all(|(a, b)| a % 10_000 == 0 && b == a + 20_000));
    }
}

#[test]
fn traffic_waits_for_a_design_that_synchronises_its_reset() {
    let project = Project::new();
    let late = "logic [1:0] held;
        always_ff @(posedge a) held <= rst ? 2'b11 : held >> 1;
        always_ff @(posedge a) {out_valid, out_data} <= {in_valid && !rst && !held[0], in_data};
        endmodule";
    project.write("probe.sv", format!("{}{late}", DESIGN.split("always_ff").next().unwrap()));
    for (settle, code) in [(0, 1), (2, 0)] {
        project.write("bench.toml", format!("{BENCH}clock.a = {{}}\nreset.rst.settle = {settle}"));
        project.run(["run", "bench.toml", "--cycles", "3000"]).exits(code);
    }
}

#[test]
fn a_sequence_stops_and_restarts_a_clock() {
    use pinwright::base::Choices;
    use pinwright::sim::{ClockConfig, Design, Model};

    let project = Project::new();
    let library = support::library(&Design::new().source(project.write("probe.sv", DESIGN)));
    let model = Model::new(&library, 1, &[]).unwrap();
    let mut env = pinwright::vip::Env::new(model, Choices::new(1), 0);
    let [_, gated] = ["a", "b"].map(|pin| env.add_clock(pin, &ClockConfig::default()).unwrap());
    let run = env.run().clone();
    env.run().spawn(async move {
        for (stopped, edges) in [(false, 10), (true, 10), (false, 20)] {
            run.gate_clock(gated, stopped);
            run.ticks(10).await;
            run.check_eq("edges", run.edges(gated), edges);
        }
        Ok(())
    });
    let outcome = env.simulate().unwrap();
    assert_eq!((outcome.failure, outcome.checks), (None, 3));
}
