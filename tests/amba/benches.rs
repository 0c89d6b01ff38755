//! Bench files with AXI and APB interfaces, on correct designs.

use serde_json::Value;

use crate::designs;
use crate::support::{Outcome, pinwright};

/// Runs a design's bench file with further lines.
fn run_with(design: &str, lines: &str, arguments: &[&str]) -> Outcome {
    let (project, file) = (designs(), format!("{design}.toml"));
    project.write(&file, project.read(&file) + lines);
    project.run(["run", &file, "--json"].iter().chain(arguments))
}

fn coverage(summary: &Value) -> f64 {
    summary["coverage"]["functional"].as_f64().unwrap()
}

#[test]
fn e2e_the_axi_ram_passes_and_closes_its_coverage() {
    // The rarest bins are the 254 lengths of long bursts, each of which comes once in 50,000.
    let summary = pinwright(["run", "axi_ram", "--json", "--cycles", "4000000"]).passes();
    assert_eq!(coverage(&summary), 100.0);
    assert!(summary["checks"].as_u64().unwrap() > 100_000);
}

#[test]
fn the_axi_ram_passes_at_other_widths() {
    for parameters in [["DataWidth=8", "IdWidth=1"], ["DataWidth=1024", "Slots=2"]] {
        let [first, second] = parameters;
        pinwright(["run", "axi_ram", "--json", "-G", first, "-G", second]).passes();
    }
}

#[test]
fn memories_bridges_and_slices_pass_and_close_their_coverage() {
    // The bridge takes a write only once both AWVALID and WVALID are high.
    for design in ["apb_ram", "lite_to_apb", "axi_slice"] {
        let short = if design == "axi_slice" { "amba.s.traffic.max_beats = 16" } else { "" };
        let summary = run_with(design, short, &["--cycles", "200000"]).passes();
        assert_eq!(coverage(&summary), 100.0, "{design}");
    }
}

#[test]
fn a_width_change_keeps_the_bytes_of_frames() {
    run_with("stream_narrower", "", &[]).passes();
}

#[test]
fn a_memory_check_that_compares_nothing_fails() {
    run_with("axi_slice", "amba.s.traffic.reads = false", &["--cycles", "2000"])
        .fails_rule("interconnect.EMPTY");
}

#[test]
fn subordinates_may_be_slow_orderly_or_failing() {
    let answers = [
        "{ latency = [0, 300] }",
        "{ reorder = false, interleave = false }",
        "{ error_rate = 0.2 }",
        "{ errors = [[0x100, 0x3fff]] }",
    ];
    for answers in answers {
        run_with("axi_slice", &format!("amba.m.answers = {answers}\n"), &["--cycles", "10000"])
            .passes();
    }
}

#[test]
fn a_wrong_assumption_names_the_line_that_corrects_it() {
    let project = designs();
    let bench = project.read("apb_ram.toml");
    let (lone, _) = bench.split_once("amba.").unwrap();
    project.write("lone.toml", lone);
    project.run(["run", "lone.toml"]).exits(1).says("set `check = \"protocol\"`");
    project.write("lone.toml", format!("{lone}amba.apb.check = \"protocol\"\n"));
    project.run(["run", "lone.toml"]).exits(0).says("protocol");
}

#[test]
fn a_preloaded_memory_must_hold_its_contents() {
    let project = designs();
    project.write("first.hex", "01234567\n".repeat(48));
    let bench = project.read("apb_ram.toml").replace("size", "preload.file = \"first.hex\", size");
    project.write("apb_ram.toml", bench);
    project.run(["run", "apb_ram.toml", "--json"]).fails_rule("apb.MISMATCH");
}

#[test]
fn stimulus_plays_onto_axi_and_apb() {
    let project = designs();
    let entry = |operation, at| {
        format!(
            "[[entry]]\ncount = 20\ntime = {{ at = {at}, interval = 10 }}\nfields = {{ operation = \"{operation}\", address.fixed = 0 }}\n"
        )
    };
    project.write("sweep.toml", entry("write", 0) + &entry("read", 500));
    for bench in ["axi_ram", "apb_ram.toml"] {
        let outcome = project.run(["run", bench, "--json", "--play", "sweep.toml"]);
        assert_eq!(outcome.passes()["checks"], 20, "{bench}");
    }
    project.run(["run", "axi_ram", "--play", "sweep.toml"]).says("held up none of 40");
    // Three words in four have wait states.
    project.run(["run", "apb_ram.toml", "--play", "sweep.toml"]).says("held up 30 of 40");
    project.write("burst.toml", "[[entry]]\nfields.length = 3\n");
    project.run(["run", "apb_ram.toml", "--play", "burst.toml"]).exits(2).says("1 to 1 beats");
}

#[test]
fn mistakes_in_a_table_are_refused_with_their_line() {
    let cases = [
        ("amba.x.size = 4", "there is no interface"),
        ("amba.s.answers.reorder = false", "is for a port where the bench is the subordinate"),
        ("amba.s.frames.sparse = false", "is for a stream"),
        ("amba.s.traffic.max_beats = 0", "not from 1 to 256"),
        ("amba.apb.answers.latency = [5, 1]", "above the second"),
        ("amba.apb.answers.error_rate = 2", "not from 0 to 1"),
        ("amba.apb.stride = 0", "two ranges hold"),
        ("amba.apb.base = 0x800", "cannot span"),
        ("amba.apb.stride = \"2 ** 64 - 1\"", "past the last address"),
    ];
    for (line, message) in cases {
        run_with("lite_to_apb", line, &[]).exits(2).says(message).says("lite_to_apb.toml:");
    }
}
