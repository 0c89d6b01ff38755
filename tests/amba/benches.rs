//! Bench files with AXI and APB interfaces, on correct designs.

use pinwright::amba::Bus;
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
    let arguments = ["regress", "axi_ram", "--json", "--until-coverage", "100", "--seed", "1"];
    let summary = pinwright(arguments).passes();
    assert_eq!(coverage(&summary), 100.0);
    assert!(summary["checks"].as_u64().unwrap() > 10_000);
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
fn random_errors_excuse_only_the_writes_that_meet_one() {
    let project = designs();
    let run = |design: &str| project.run(["run", &format!("{design}.toml"), "--json"]);
    project.edit("axi_slice.toml", "amba.m.size", "amba.m.answers.error_rate = 0.01\namba.m.size");
    project.edit("axi_slice.sv", "{s_wlast, s_wstrb,", "{s_wlast, s_wstrb & 16'h7fff,");
    run("axi_slice").fails_rule("interconnect.MISMATCH");

    // A bridge that answers a write before it makes it cannot pass an error on.
    for (old, new) in [
        ("state_q <= Setup;", "s_rresp <= 0; state_q <= pwrite && !s_awaddr[13] ? Answer : Setup;"),
        ("]]) state_q <= Answer;", "]]) state_q <= pwrite ? Idle : Answer;"),
        ("s_rready) state_q <= Idle;", "s_rready) state_q <= pwrite && !page_q[1] ? Setup : Idle;"),
    ] {
        project.edit("lite_to_apb.sv", old, new);
    }
    let errors = "amba.apb.answers.error_rate = 0.2\namba.apb.size";
    project.edit("lite_to_apb.toml", "amba.apb.size", errors);
    run("lite_to_apb").passes();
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

#[test]
fn a_port_may_lack_a_direction_or_optional_signals() {
    let project = designs();
    for absent in [&["aw", "w", "b"][..], &["ar", "r"]] {
        let signals = Bus::Axi4.signals().iter().filter(|signal| absent.contains(&signal.channel));
        let pins: Vec<_> = signals.map(|signal| format!("{} = \"\"", signal.name)).collect();
        let pins = format!("pins = {{ {} }}, prefix", pins.join(", "));
        project.write("half.toml", project.read("axi_slice.toml").replace("prefix", &pins));
        let counts =
            &project.run(["run", "half.toml", "--json", "--cycles", "5000"]).passes()["counts"];
        assert_ne!(counts["reads"] == 0, counts["writes"] == 0);
    }
    project.patch("axi_slice/data_inverted_both_ways");
    project.run(["run", "half.toml", "--json"]).fails_rule("interconnect.MISMATCH");

    let bench = project.read("lite_to_apb.toml");
    let bench = bench.replace("count", "pins = { pready = \"\", pslverr = \"\" }, count");
    project.write("apb2.toml", bench + "tie.pready = 3");
    project.run(["run", "apb2.toml", "--json", "--cycles", "5000"]).passes();
}

#[test]
fn steering_reaches_a_users_bins_with_legal_requests() {
    let project = designs();
    let covers = "amba.s.traffic.max_beats = 4\n\
        cover.address = { on = \"s.aw\", value = \"addr\", bins = { odd = 0x1235 } }\n";
    project.write("steered.toml", project.read("axi_slice.toml") + covers);
    let arguments =
        ["regress", "steered.toml", "--json", "--until-coverage", "100", "--seeds", "20"];
    assert_eq!(coverage(&project.run(arguments).passes()), 100.0);
}

#[test]
#[ignore = "1,000 seeds of each test on five designs"]
fn correct_designs_pass_a_thousand_seeds() {
    let project = designs().optimised();
    let benches =
        ["axi_ram", "apb_ram.toml", "lite_to_apb.toml", "axi_slice.toml", "stream_narrower.toml"];
    project
        .run(["regress", "--json", "--seeds", "1000", "--cycles", "10000"].iter().chain(&benches))
        .passes();
}

#[test]
fn errors_inside_do_not_excuse_a_memory_that_refuses_nearly_everything() {
    let run = |refused: &str| {
        let project = designs();
        project.edit("apb_ram.toml", "errors_outside", "errors_inside");
        project.edit("apb_ram.sv", "index >= 48", refused);
        project.run(["run", "apb_ram.toml", "--json"])
    };
    run("pwrite && index[0]").passes();
    for refused in ["pwrite", "pwrite && $time % 97 != 0", "!pwrite && $time % 97 != 0"] {
        let outcome = run(refused);
        outcome.says("got no error").fails_rule("EMPTY");
    }
}
