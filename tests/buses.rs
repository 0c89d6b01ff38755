//! Buses that are described in bench files alone: correct designs pass, and faults are caught.

mod support;

use support::{Outcome, Project, third_party};

const RUN: [&str; 6] = ["run", "--json", "--seed", "1", "--cycles", "6000"];

fn run(project: &Project, bench: &str, more: &[&str]) -> Outcome {
    project.run(RUN.iter().chain(&[bench]).chain(more))
}

/// The example passes, and each fault breaks its rule.
fn verify(example: &str, faults: &[(&str, &str)]) {
    let folder = format!("examples/{example}");
    let result = run(&Project::copy_of(&folder), "bench.toml", &[]).passes();
    assert!(result["checks"].as_u64().unwrap() > 300, "{result}");
    assert_eq!(support::faults(example).len(), faults.len());
    for (fault, rule) in faults {
        let project = Project::copy_of(&folder);
        project.patch(&format!("{example}/{fault}"));
        println!("{fault}");
        run(&project, "bench.toml", &[]).fails_rule(rule);
    }
}

fn designs() -> Project {
    Project::copy_of("tests/designs/buses")
}

#[test]
fn e2e_a_fifo_passes_its_data_through() {
    verify(
        "fifo",
        &[
            ("never_full", "out.STABLE"),
            ("read_pointer_not_reset", "out.RESET"),
            ("all_ones_corrupted", "data.MIS"),
            ("valid_waits_for_ready", "out.NOWAIT"),
            ("pops_without_ready", "out."),
        ],
    );
}

#[test]
fn tagged_results_come_out_of_order() {
    verify(
        "tagged",
        &[
            ("product_truncated", "alu.MISMATCH"),
            ("finished_jobs_all_cleared", "alu.MISSING"),
            ("result_comes_early", "alu.LATENCY"),
        ],
    );
    let project = Project::copy_of("examples/tagged");
    project.edit("bench.toml", "max_latency = 64", "max_latency = 6");
    run(&project, "bench.toml", &[]).fails_rule("alu.LATENCY");
}

#[test]
fn e2e_a_memory_behind_four_phases_and_an_inout() {
    verify(
        "async_ram",
        &[
            ("address_bit_dropped", "ram.DATA"),
            ("acknowledge_is_a_pulse", "port.PHASE"),
            ("reset_clears_a_word", "ram.DATA"),
            ("answer_is_late", "port.WAIT"),
        ],
    );
}

#[test]
fn credits_feed_two_phase_links() {
    verify(
        "credits",
        &[
            ("credit_not_returned", "flit.STUCK"),
            ("credit_returned_twice", "flit.CREDIT"),
            ("port_from_the_input", "route.MISROUTED"),
            ("load_changes_while_waiting", "STABLE"),
        ],
    );
}

#[test]
fn equal_items_from_different_inputs_are_no_false_failure() {
    let project = designs();
    run(&project, "merge.toml", &[]).passes();
    run(&project, "merge.toml", &["-G", "LOCK=0"]).fails_rule("data.");
    project.edit("merge.toml", "to = \"out\"", "to = \"out\", interleave = true");
    run(&project, "merge.toml", &["-G", "LOCK=0"]).passes();
    project.edit("merge.toml", "interleave = true", "order = \"any\"");
    run(&project, "merge.toml", &["-G", "LOCK=0"]).passes();
}

#[test]
fn frames_compare_across_a_change_of_width() {
    let project = designs();
    run(&project, "widen.toml", &[]).passes();
    run(&project, "widen.toml", &["-G", "FAULT=1"]).fails_rule("data.");
    project.edit("widen.toml", "\"out_\"", "\"out_\", pins.keep = \"\"");
    run(&project, "widen.toml", &[]).passes();
    run(&project, "widen.toml", &["-G", "FAULT=1"]).fails_rule("data.");
}

#[test]
fn a_stallable_pipeline_follows_a_model_in_c() {
    let project = designs();
    run(&project, "pipeline.toml", &[]).passes();
    run(&project, "pipeline.toml", &["-G", "FAULT=1"]).fails_rule("sum.");
}

#[test]
fn a_responder_answers_out_of_order_from_a_memory_that_dpi_shares() {
    let project = designs();
    run(&project, "copier.toml", &[]).passes();
    run(&project, "copier.toml", &["-G", "IN_ORDER=1"]).fails_rule("rtl.ASSERTION");
    project.edit("copier.toml", "0xfbfcfdfe", "0");
    run(&project, "copier.toml", &[]).fails_rule("main.CONTENTS");
}

#[test]
fn a_mismatch_against_an_assumed_function_shows_the_line() {
    let project = Project::copy_of("examples/fifo");
    project.patch("fifo/all_ones_corrupted");
    project.edit("bench.toml", "to = \"out\"", "to = \"out\"\nassumed = true");
    let failure = run(&project, "bench.toml", &[]).fails();
    let message = failure["message"].as_str().unwrap();
    assert!(message.contains("expected 0xffffffff, actual 0x0"), "{message}");
    assert!(message.contains("bench.toml:24: assumed = true"), "{message}");
}

#[test]
fn a_bench_with_no_scoreboard_says_that_it_checked_only_the_protocol() {
    let project = Project::copy_of("examples/fifo");
    project.edit("bench.toml", "[scoreboard.data]\nfrom = \"in\"\nto = \"out\"\n", "");
    project.run(["run", "bench.toml", "--cycles", "500"]).exits(0).says("protocol");
}

#[test]
fn mistakes_in_a_description_point_at_their_line() {
    for (old, new, cause) in [
        ("bus = \"jobs\"", "bus = \"job\"", "did you mean `jobs`?"),
        ("a = { width = 16 }", "a = { width = 8 }", "`job_a_i` has 16 bits, not 8"),
        ("take = {", "taken = {", "no pin was found for `taken`"),
        ("role = \"initiator\"", "role = \"responder\"", "the design must drive `job_go_i`"),
        ("a + b", "a + c", "there is no field `c`"),
        ("expect.value", "expect.valeu", "did you mean `value`?"),
        ("expect.value", "# ", "nothing on `job` predicts the field `value`"),
        ("[0, 2]", "[0, 4]", "does not fit the 2 bits of `op`"),
        ("to = \"done\"", "to = \"dune\"", "did you mean `done`?"),
    ] {
        let project = Project::copy_of("examples/tagged");
        project.edit("bench.toml", old, new);
        project.run(["run", "bench.toml"]).exits(2).says(cause).says("bench.toml:");
    }
}

const FIFO_ENDS: &str = r#"
scoreboard.data = { from = "wr", to = "rd" }
[interface.wr]
bus = "push"
role = "source"
prefix = "wr_"
pins.enable = "wr_en"
overrun = true
[interface.rd]
bus = "pull"
role = "sink"
prefix = "rd_"
pins.enable = "rd_en"
overrun = true
"#;

fn lambdalib(files: &[&str], timing: &str) -> Project {
    let project = Project::new();
    let sources: Vec<_> = files.iter().map(|file| third_party("lambdalib").join(file)).collect();
    project.write("bench.toml", format!("design.sources = {sources:?}\n{timing}\n{FIFO_ENDS}"));
    project
}

#[test]
fn lambdalib_sync_fifo() {
    let timing = "clock.clk = {}\nreset.nreset = { active = 'low', asynchronous = true }";
    let project = lambdalib(&["ramlib/la_syncfifo/rtl/la_syncfifo.v"], timing);
    assert!(run(&project, "bench.toml", &[]).passes()["checks"].as_u64().unwrap() > 1000);
    project.edit("bench.toml", "pins.enable = \"rd_en\"", "pins.enable = \"rd_en\"\nlatency = 1");
    run(&project, "bench.toml", &[]).fails_rule("data.");
}

#[test]
fn e2e_lambdalib_async_fifo() {
    let timing = r#"
        clock.wr_clk = { period = "10ns", jitter = "500ps" }
        clock.rd_clk = { frequency = "137MHz" }
        reset.wr_nreset = { active = "low", asynchronous = true }
        reset.rd_nreset = { active = "low", asynchronous = true, clock = "rd_clk" }
    "#;
    let files = ["ramlib/la_asyncfifo/rtl/la_asyncfifo.v", "auxlib/la_drsync/rtl/la_drsync.v"];
    let project = lambdalib(&files, timing);
    project.edit("bench.toml", "prefix = \"rd_\"", "prefix = \"rd_\"\nclock = \"rd_clk\"");
    assert!(run(&project, "bench.toml", &[]).passes()["checks"].as_u64().unwrap() > 1000);
}

#[test]
fn picorv32_runs_a_program_from_the_responder() {
    let project = Project::new();
    // Adds 10 down to 1, stores the sum as a word and as a byte, and copies the result.
    let program = "00000093 00a00113 002080b3 fff10113 fe011ce3 10102023 101000a3 10002183 \
                   10302223 0000006f";
    project.write("sum.hex", program);
    let source = third_party("pythondata_cpu_picorv32").join("verilog/picorv32.v");
    let bench = r#"
        clock.clk = {}
        reset.resetn = { active = "low" }
        [interface.mem]
        bus = "valid_ready"
        role = "responder"
        prefix = "mem_"
        pins = { addr = "mem_addr", wdata = "mem_wdata", wstrb = "mem_wstrb", rdata = "mem_rdata" }
        [memory.main]
        preload.file = "sum.hex"
        latency = [0, 3]
        expect = [{ address = 0x104, value = 0x3737 }]
        adapter = { request = "mem", address = "addr", write_data = "wdata", strobes = "wstrb", read_data = "rdata" }
    "#;
    project.write(
        "bench.toml",
        format!("design = {{ top = 'picorv32', sources = {source:?} }}{bench}"),
    );
    run(&project, "bench.toml", &[]).passes();
    project.edit("sum.hex", "00a00113", "00900113");
    run(&project, "bench.toml", &[]).fails_rule("main.CONTENTS");
}
