//! RTL that others wrote. Each waived rule is first confirmed in the waveform.

use serde_json::Value;

use crate::designs;
use crate::support::{Outcome, Project, third_party, wave_changes};

fn project() -> Project {
    let (project, package) = (designs(), third_party("logikbench"));
    std::os::unix::fs::symlink(package.parent().unwrap(), project.path("third_party")).unwrap();
    project
}

fn changes(project: &Project, failure: &Value, pin: &str) -> Vec<(u64, u128)> {
    wave_changes(&project.path(failure["dir"].as_str().unwrap()).join("waves.fst"), pin)
}

/// What a pin held just before each rising edge, up to the failure.
fn samples(project: &Project, failure: &Value, pin: &str) -> Vec<u128> {
    let changes = changes(project, failure, pin);
    let before =
        |edge: u64| changes.iter().rfind(|change| change.0 < edge * 10_000 + 5_000).unwrap().1;
    (0..failure["cycle"].as_u64().unwrap()).map(before).collect()
}

/// How many cycles before the last had bit `port` of all `pins` high.
fn earlier(project: &Project, failure: &Value, port: usize, pins: &[&str]) -> usize {
    let both = |a: Vec<u128>, b: Vec<u128>| a.iter().zip(b).map(|(a, b)| a & b).collect();
    let all = pins.iter().map(|pin| samples(project, failure, pin)).reduce(both).unwrap();
    all[..all.len() - 1].iter().filter(|bits| *bits >> port & 1 == 1).count()
}

#[test]
fn axiram_passes_but_for_answering_a_cycle_early() {
    let project = project();
    project.run(["run", "axiram.toml", "--json"]).passes();
    let bench = project.read("axiram.toml");
    for (rule, request, response) in [("s.RDEP", "ar", "r"), ("s.BDEP", "aw", "b")] {
        let lines: Vec<_> = bench.lines().filter(|line| !line.contains(rule)).collect();
        project.write("strict.toml", lines.join("\n"));
        let failure = project
            .run(["run", "strict.toml", "--json", "--waves", "--test", "traffic"])
            .fails_rule(rule);
        let [valid, ready] = ["valid", "ready"].map(|line| format!("s_axil_{request}{line}"));
        assert_eq!(earlier(&project, &failure, 0, &[&valid, &ready]), 0);
        assert_eq!(
            samples(&project, &failure, &format!("s_axil_{response}valid")).last(),
            Some(&1)
        );
    }
}

/// Runs the crossbar's bench with one change. With `--waves` it has two ports on each side.
fn crossbar(project: &Project, (from, to): (&str, &str), arguments: &[&str]) -> Outcome {
    let bench = project.read("axicrossbar.toml");
    assert!(bench.contains(from));
    project.write("changed.toml", bench.replace(from, to));
    let small =
        ["-GNS=2", "-GNM=2", "--test", "traffic"].iter().filter(|_| arguments.contains(&"--waves"));
    project.run(["run", "changed.toml", "--json"].iter().chain(arguments).chain(small))
}

const UNMAPPED: &str = "amba.s.errors_outside = true\n";

#[test]
fn axicrossbar_passes_within_its_limits_and_fails_past_them() {
    let project = project().optimised();
    let summary = project.run(["run", "axicrossbar.toml", "--json"]).passes();
    assert!(summary["checks"].as_u64().unwrap() > 50_000);

    let interleaved = crossbar(&project, ("interleave = false", "interleave = true"), &[]).fails();
    let rule = interleaved["rule"].as_str().unwrap().rsplit('.').next().unwrap();
    assert!(["MISMATCH", "ID", "LAST", "RDEP", "RESPONSE"].contains(&rule), "{interleaved:#}");

    // It counts the end of a transaction that gets DECERR but not its start, so the count wraps.
    let reads =
        format!("{UNMAPPED}amba.s.traffic = {{ outstanding = 1, writes = false }}\n[waive]");
    crossbar(&project, ("[waive]", &reads), &[]).fails_rule("ar.STUCK");
}

#[test]
fn the_waveform_confirms_the_rules_that_axicrossbar_breaks() {
    let project = project();
    let port = |failure: &Value| failure["rule"].as_str().unwrap()[1..2].parse().unwrap();

    // With one write at a time, counting transfers shows which one a response is for.
    let lines = format!("{UNMAPPED}amba.s.traffic = {{ outstanding = 1, reads = false }}\n[waive]");
    let run = |seed: u32| {
        crossbar(&project, ("[waive]", &lines), &["--waves", "--seed", &seed.to_string()]).fails()
    };
    let failure = (1..=10)
        .map(run)
        .find(|failure| failure["rule"].as_str().unwrap().ends_with("BDEP"))
        .unwrap();
    let count = |pins: &[&str]| earlier(&project, &failure, port(&failure), pins);
    assert_eq!(
        count(&["s_axi_wvalid", "s_axi_wready", "s_axi_wlast"]),
        count(&["s_axi_bvalid", "s_axi_bready"])
    );
    let last = |pin| samples(&project, &failure, pin).pop().unwrap();
    assert_eq!(last("s_axi_bvalid") >> port(&failure) & 1, 1);
    assert_eq!(last("s_axi_bresp") >> (2 * port(&failure)) & 3, 3);

    // The clock falls at multiples of 10 ns, and the design has no logic on that edge.
    let failure = crossbar(&project, ("\"m*.COMB\"", "# "), &["--waves"]).fails_rule("COMB");
    let pin = failure["message"].as_str().unwrap().split(['`', '[']).nth(1).unwrap();
    let last_change = changes(&project, &failure, pin)
        .into_iter()
        .map(|change| change.0)
        .rfind(|time| time % 10_000 == 0);
    assert_eq!(last_change, Some((failure["cycle"].as_u64().unwrap() - 1) * 10_000));
}

#[test]
fn e2e_picorv32_axi_runs_a_program_from_the_subordinate() {
    let project = project();
    for seed in ["1", "2", "3"] {
        let summary = project.run(["run", "picorv32_axi.toml", "--json", "--seed", seed]).passes();
        assert!(summary["counts"]["reads"].as_u64().unwrap() > 600);
    }
    project.write("picorv32_axi.toml", project.read("picorv32_axi.toml").replace("5050", "5051"));
    project.run(["run", "picorv32_axi.toml", "--json"]).fails_rule("mem.CONTENTS");
}

#[test]
fn apbregs_ignores_its_strobes_and_otherwise_passes() {
    let project = project();
    project.run(["run", "apbregs.toml", "--json"]).passes();
    project.write("apbregs.toml", project.read("apbregs.toml").replace("false", "true"));
    project.run(["run", "apbregs.toml", "--json"]).fails_rule("apb.MISMATCH");
}
