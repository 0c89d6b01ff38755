//! Clocks, resets and the timing model, as a design sees them.

mod support;

use pinwright::base::{Choices, Time};
use pinwright::bench::{Bench, RunSpec, Target};
use pinwright::sim::{ClockConfig, Design, Model, Variant};
use pinwright::vip::Env;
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

fn environment(design: &str, variant: Variant) -> Env {
    let project = Project::new();
    let design = Design::new().source(project.write("design.sv", design));
    Env::new(
        Model::new(&support::library_as(&design, variant), 1, &[]).unwrap(),
        Choices::new(1),
        0,
    )
}

#[test]
fn a_sequence_stops_and_restarts_a_clock() {
    let mut env = environment(DESIGN, Variant::default());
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

const COUNTER: &str = "module counter (input logic clk, output logic [7:0] count = 0);
  always_ff @(posedge clk) count <= count + 1;
endmodule";

#[test]
fn the_edges_that_count_are_those_on_the_pin() {
    let mut env = environment(COUNTER, Variant::default());
    let clock = env.add_clock("clk", &ClockConfig::default()).unwrap();
    let [clk, count] = ["clk", "count"].map(|pin| env.signal(pin).unwrap());
    let run = env.run().clone();
    env.run().spawn(async move {
        run.ticks(20).await;
        // This keeps the pin high through one whole cycle.
        clk.set(1)?;
        let before = run.now();
        run.tick().await;
        run.check_eq("time", run.now() - before, Time::ns(20));
        run.gate_clock(clock, true);
        for level in [0, 1, 0, 1, 0, 1, 0] {
            run.sleep(Time::ns(33)).await;
            clk.set(level)?;
        }
        run.check_eq("edges", (run.edges(clock), count.get()), (24, 24));
        run.gate_clock(clock, false);
        Ok(())
    });
    let outcome = env.simulate().unwrap();
    assert_eq!((outcome.failure, outcome.checks), (None, 2));
}

#[test]
fn checkers_learn_of_a_reset_that_a_sequence_drives() {
    for (fault, passes) in [("", true), ("read_q  <= '0;", false)] {
        let project = Project::copy_of("examples/fifo");
        if !passes {
            project.edit("fifo.sv", fault, "if ($time < 200) read_q <= '0;");
        }
        let target = Target::new(project.path("bench.toml").to_str().unwrap());
        let bench = Bench::open(&target, Variant::default()).unwrap();
        let mut env = bench.environment(&RunSpec::new("traffic", 1)).unwrap();
        let (rst, run) = (env.signal("rst").unwrap(), env.run().clone());
        env.run().spawn(async move {
            for cycles in [1, 2, 30] {
                run.ticks(500).await;
                rst.set(1)?;
                run.ticks(cycles).await;
                assert!(run.in_reset());
                rst.set(0)?;
            }
            assert_eq!(run.resets(), 3);
            Ok(())
        });
        let outcome = env.simulate().unwrap();
        assert_eq!(outcome.failure.is_none(), passes, "{:?}", outcome.failure);
        assert!(outcome.checks > 100 && outcome.cycles > 500);
    }
}

#[test]
fn e2e_a_reset_that_the_design_makes_is_watched() {
    let design = "module probe (
          input logic a, rst, in_valid, input logic [7:0] in_data,
          output logic out_valid, output logic [7:0] out_data);
        logic [8:0] age;
        logic soft_n;
        always_ff @(posedge a) age <= rst ? 0 : age + 1;
        assign soft_n = age < 500;
        always_ff @(posedge a) {out_valid, out_data} <= {in_valid && !rst && soft_n, in_data};
        endmodule";
    let timing = "design.probes = ['soft_n']\nclock.a = {}\nreset.rst = {}\n";
    let watched = format!("{timing}reset.soft_n.active = 'low'");
    let run = |design: &str, timing: &str| {
        let project = Project::new();
        project.write("probe.sv", design);
        project.write("bench.toml", format!("{BENCH}{timing}"));
        project.run(["run", "bench.toml", "--json", "--cycles", "3000", "--seed", "1"])
    };
    run(design, timing).fails();
    run(design, &watched).passes();
    run(&design.replace("in_valid && !rst && soft_n", "in_valid && !rst || !soft_n"), &watched)
        .fails_rule("out.RESET");

    let endless = format!("limits.overtime = 5000\n{watched}");
    let outcome = run(&design.replace("age < 500", "age > 511"), &endless);
    outcome.says("`soft_n` is not released").fails_rule("WATCHDOG");
}

#[test]
fn a_reset_that_the_design_makes_is_for_every_domain() {
    let design = "module probe (
          input logic a, b, rst, other_rst, in_valid, input logic [7:0] in_data,
          output logic out_valid, output logic [7:0] out_data, output logic clear);
        logic [7:0] age;
        always_ff @(posedge b) age <= rst ? 0 : age + 1;
        assign clear = age == 255;
        always_ff @(posedge b) {out_valid, out_data} <= {in_valid && !rst && !clear, in_data};
        endmodule";
    let timing = "clock.a = {}\nclock.b.period = '7ns'
        reset = { other_rst.clock = 'a', rst.clock = 'b', clear = {} }";
    let project = Project::new();
    project.write("probe.sv", design);
    project.write("bench.toml", BENCH.replace("prefix", "clock = 'b', prefix") + timing);
    project.run(["run", "bench.toml", "--json", "--cycles", "5000"]).passes();
}

#[test]
fn assertions_count_in_a_bench_whose_only_reset_is_a_flush() {
    let project = Project::new();
    let check = "always @(posedge a) if (in_valid) assert (in_data != 0);\nendmodule";
    project.write(
        "probe.sv",
        DESIGN.replace("endmodule", check).replace("out_valid,\n", "out_valid = 0,\n"),
    );
    project.write("bench.toml", format!("{BENCH}clock.a = {{}}\nreset.rst.flush = true"));
    project.run(["run", "bench.toml", "--json", "--test", "traffic"]).fails_rule("rtl.ASSERTION");
}

#[test]
fn a_sequence_cannot_ask_for_a_reset_that_the_bench_lacks() {
    let mut env = environment(COUNTER, Variant::default());
    env.add_clock("clk", &ClockConfig::default()).unwrap();
    let run = env.run().clone();
    env.run().spawn(async move {
        run.reset().await;
        Ok(())
    });
    assert!(env.simulate().unwrap_err().to_string().contains("drives none"));
}

#[test]
fn e2e_logic_behind_the_inputs_is_up_to_date_at_each_rising_edge() {
    for (edge, code_coverage) in [("clk", false), ("clk", true), ("gated", false)] {
        let design = format!(
            "module late (input logic clk, en, input logic [7:0] d, output logic [7:0] q, sum);
               wire gated = clk & en;
               assign sum = d + 8'd1;
               always_ff @(posedge {edge}) q <= sum;
             endmodule"
        );
        let mut env = environment(&design, Variant { waves: None, code_coverage });
        env.add_clock("clk", &ClockConfig::default()).unwrap();
        env.tie("en", 1u8).unwrap();
        let ([d, q], run) = (["d", "q"].map(|pin| env.pin(pin).unwrap()), env.run().clone());
        env.run().spawn(async move {
            for value in 0..50 {
                // A bare pin is written at once, so this comes just before the edge.
                run.tick().await;
                d.put(value);
                run.tick().await;
                run.check_eq("q", q.get(), value + 1);
            }
            Ok(())
        });
        let outcome = env.simulate().unwrap();
        assert_eq!((outcome.failure, outcome.checks), (None, 50), "{edge}");
    }
}

#[test]
fn e2e_a_clock_toggles_in_code_coverage() {
    let project = Project::new();
    project.write("probe.sv", DESIGN);
    project.write("bench.toml", format!("{BENCH}clock.a = {{}}\nreset.rst = {{}}"));
    project.run(["regress", "bench.toml", "--seeds", "1", "--code-coverage"]).exits(0);
    let results = pinwright::regress::Results::load(&project.path("pinwright-out")).unwrap();
    let toggles = |signal: &str| {
        let points = results.benches[0].code.iter().flat_map(|code| code.points());
        let own = points.filter(|(_, point)| point.name.split(':').next() == Some(signal));
        own.map(|(_, point)| point.hits > 0).reduce(|a, b| a && b)
    };
    assert_eq!([toggles("a"), toggles("b")], [Some(true), Some(false)]);
}
