//! `pinwright init`, then `pinwright run` with nothing edited.

mod support;

use support::{Outcome, Project, faults, repo, third_party};

fn project() -> Project {
    Project::copy_of("tests/designs/init")
}

fn init(project: &Project, top: &str) -> Outcome {
    let source = if top == "queue" { "queue.sv" } else { "styles.sv" };
    project.run(["init", source, "--top", top])
}

fn run(project: &Project) -> Outcome {
    project.run(["run", "bench.toml", "--cycles", "5000", "--json"])
}

/// Asserts that a design passes with its data checked, and that its bench file has each part.
#[track_caller]
fn assert_verified(top: &str, parts: &[&str]) {
    let project = project();
    init(&project, top).exits(0);
    let text = project.read("bench.toml");
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
    assert!(run(&project).passes()["checks"].as_u64().unwrap() > 200, "{text}");
}

#[test]
fn e2e_a_guarded_fifo_with_registered_reads_is_also_overrun() {
    let read = "data = \"data_o\" }\nlatency = 1\noverrun = true";
    assert_verified(
        "queue",
        &["\"low\"\nasynchronous = true", "\"data_i\" }\noverrun = true", read],
    );
}

#[test]
fn the_level_capacity_and_flush_of_a_fifo_are_checked_at_any_depth() {
    let outputs =
        "outputs = { full_o = \"held >= Depth\", valid_o = \"left\", level_o = \"held\" }";
    assert_verified("queue", &[outputs, "[reset.flush_i]\nactive = \"high\"\nflush = true"]);
    let project = project();
    init(&project, "queue").exits(0);
    project.run(["run", "bench.toml", "--cycles", "5000", "-G", "Depth=3"]).exits(0);
    project.write("queue.sv", project.read("queue.sv").replace("t'(Depth);", "t'(Depth - 1);"));
    run(&project).fails_rule("status.full_o");
    project.run(["init", "queue.sv", "--force"]).exits(0).says("holds only 5 items");
}

#[test]
fn a_fifo_without_guards_is_not_overrun_and_its_reset_polarity_comes_from_the_rtl() {
    let reset = "[reset.RESET]\nactive = \"low\"\n\n";
    assert_verified("trusting", &[reset, "\"DIN\" }\n\n", "\"DOUT\" }\n\n"]);
}

#[test]
fn e2e_clocks_resets_and_domains_come_from_the_netlist() {
    assert_verified(
        "crossing",
        &[
            "[reset.wake]\nactive = \"high\"\nasynchronous = true\nclock = \"south\"",
            "[reset.stir]\nactive = \"low\"\nasynchronous = true\nclock = \"north\"",
            "\"source\"\nclock = \"south\"",
            "\"sink\"\nclock = \"north\"",
        ],
    );
}

#[test]
fn a_trial_tells_the_phases_of_a_handshake_the_order_of_bytes_and_an_enable() {
    assert_verified("toggles", &["bus = \"two_phase\""]);
    assert_verified("halves", &["big_endian = true", "running = 1"]);
}

#[test]
fn structs_and_arrays_are_opened_and_a_destination_routes() {
    assert_verified("router", &["ready = \"down_ready[1]\"", "route = \"dest\""]);
}

#[test]
fn interface_ports_are_opened() {
    let project = Project::new();
    project.write(
        "wire.sv",
        "interface link; logic valid, ready; logic [7:0] data;
           modport rx (input valid, data, output ready); modport tx (output valid, data, input ready);
         endinterface
         module through (input clk, link.rx up, link down);
           assign {down.valid, down.data, up.ready} = {up.valid, up.data, down.ready};
         endmodule",
    );
    project.run(["init", "wire.sv"]).exits(2).says("--interface-port");
    project.run(["init", "wire.sv", "--interface-port", "down=link.tx"]).exits(0);
    assert_eq!(run(&project).passes()["protocol_only"], false);
}

#[test]
fn types_that_contain_themselves_or_are_vast_crash_nothing() {
    for items in [
        "typedef tree; typedef struct { int value; tree children[$]; } tree; tree root;",
        "logic [31:0][32'h0fff_ffff:0] vast; logic cells[32'h7fff_ffff][32'h7fff_ffff][8];",
    ] {
        let project = Project::new();
        project.write("t.sv", format!("module t (input clk); {items} endmodule"));
        // Newer versions of Verilator refuse the first.
        let outcome = project.run(["init", "t.sv"]);
        assert!(outcome.code == 0 || outcome.stderr.contains("%Error"), "{}", outcome.stderr);
    }
}

#[test]
fn an_sram_is_checked_as_a_memory() {
    assert_verified("sram", &["valid = \"!cs_n\"", "latency = 1", "[memory.ram]"]);
}

#[test]
fn registers_that_a_reset_clears_are_held_to_that() {
    let project = project();
    init(&project, "scratch").exits(0).says("a reset clears all of `apb`");
    run(&project).passes();
    project.write("styles.sv", project.read("styles.sv").replace("word <= '0;", ";"));
    run(&project).fails_rule("apb.MISMATCH");
}

#[test]
fn a_design_whose_function_is_unknown_passes_and_its_data_is_said_to_be_unchecked() {
    for top in ["leds", "adder"] {
        let project = project();
        init(&project, top).exits(0).says("is unchecked");
        run(&project).passes();
    }
}

#[test]
fn the_bench_is_the_memory_of_a_manager_whose_write_data_wanders_during_reads() {
    let project = project();
    init(&project, "walker").exits(0).says("The bench is a memory behind `mem`");
    run(&project).passes();
}

#[test]
fn no_trial_explains_a_fault_away() {
    for fault in faults("init") {
        let project = project();
        project.patch(&format!("init/{fault}"));
        init(&project, fault.split('.').next().unwrap()).exits(0);
        assert_eq!(
            project.run(["run", "bench.toml"]).code,
            1,
            "{fault}:\n{}",
            project.read("bench.toml")
        );
    }
}

/// A project with each `[right, wrong]` planted in `lenient.sv`, and what `init` says of `top`.
fn lenient(top: &str, faults: &[[&str; 2]]) -> (Project, Outcome) {
    let project = project();
    for [right, wrong] in faults {
        assert!(project.read("lenient.sv").contains(right), "{right}");
        project.write("lenient.sv", project.read("lenient.sv").replace(right, wrong));
    }
    let outcome = project.run(["init", "lenient.sv", "--top", top]);
    outcome.exits(0);
    (project, outcome)
}

#[test]
fn e2e_a_memory_is_as_large_as_its_arrays_whether_or_not_it_works() {
    for (top, fault) in [
        ("apb_ram", ["paddr[7:2]", "6'(paddr[5:2])"]),
        ("lanes_ram", ["if (we) bytes", "if (we && addr[7:2] != 63) bytes"]),
    ] {
        let (project, said) = lenient(top, &[]);
        said.says("the memory has only 0x100 of");
        run(&project).passes();
        project_fails(&lenient(top, &[fault]).0);
    }
}

#[track_caller]
fn project_fails(project: &Project) {
    assert_eq!(project.run(["run", "bench.toml"]).code, 1, "{}", project.read("bench.toml"));
}

#[test]
fn a_small_broken_memory_is_not_taken_for_registers() {
    project_fails(&lenient("pad", &[["we && !sleep", "we && addr != 7"]]).0);
}

#[test]
fn items_go_to_any_output_only_if_each_carries_one() {
    let (project, said) = lenient("dealer", &[]);
    said.says("by any one of");
    run(&project).passes();
    project_fails(&lenient("dealer", &[["turn <= !rst &&", "turn <= 1'b0 &&"]]).0);
}

#[test]
fn a_pass_names_what_an_assumed_bench_leaves_unchecked() {
    let (project, _) = lenient("dealer", &[]);
    let note = "note: in dealer, nothing checks the field user or the output stalled\n";
    project.run(["run", "bench.toml", "--cycles", "500"]).exits(0).says(note);
    let rule = "[rule.stall]\nalways = \"stalled == (in_valid && !in_ready)\"\n";
    project.write("bench.toml", project.read("bench.toml") + rule);
    project.run(["run", "bench.toml", "--cycles", "500"]).exits(0).says("the field user\n");
}

#[test]
fn a_level_is_checked_though_another_fault_spoils_its_trial() {
    let (stuck, data) = (
        ["used == 0, used}", "used == 0, 4'd0}"],
        ["if (push) slots", "if (push && used != 7) slots"],
    );
    let (project, said) = lenient("flagged", &[stuck, data]);
    said.says("run `init` again");
    project.write("lenient.sv", project.read("lenient.sv").replace(data[1], data[0]));
    run(&project).fails_rule("settled.count");
}

#[test]
fn a_level_that_is_named_after_one_side_must_count_items() {
    let renamed = [["] count", "] wlevel"], ["empty, count}", "empty, wlevel}"]];
    run(&lenient("flagged", &renamed).0).passes();
    let (project, _) =
        lenient("flagged", &[renamed[0], renamed[1], ["0, used}", "0, used & 4'he}"]]);
    run(&project).fails_rule("settled.wlevel");
}

#[test]
fn the_empty_flag_of_the_write_side_may_not_be_stuck() {
    let renamed = ["almost_empty", "wempty"];
    run(&lenient("flagged", &[renamed, ["used < 2", "used == 0"]]).0).passes();
    run(&lenient("flagged", &[renamed, ["used < 2", "1'b1"]]).0).fails_rule("settled.wempty");
}

#[test]
fn an_enable_is_found_though_the_design_takes_items_without_it() {
    let gated = [["rst, push, pop,", "rst, push, pop, awake,"], ["rst ? '0", "rst || !awake ? '0"]];
    let (project, said) = lenient("flagged", &gated);
    said.says("tied to 1: awake");
    run(&project).passes();
}

#[test]
fn an_almost_flag_is_held_to_one_threshold() {
    let (project, _) = lenient("flagged", &[]);
    let flags = ["almost_full = \"held >= 6\"", "almost_empty = \"held < 2\""];
    assert!(flags.iter().all(|flag| project.read("bench.toml").contains(flag)));
    run(&project).passes();
    for (fault, rule) in [
        (["used >= 6", "used[2:0] >= 6"], "settled.almost_full"),
        (["used < 2", "used == 1"], "settled.almost_empty"),
    ] {
        let (project, _) = lenient("flagged", &[fault]);
        project.run(["run", "bench.toml", "--json"]).fails_rule(rule);
        assert!(flags.iter().all(|flag| project.read("bench.toml").contains(flag)));
    }
}

#[test]
fn a_mismatch_shows_the_line_that_was_assumed() {
    let project = project();
    project.patch("init/queue.wraps_late");
    init(&project, "queue").exits(0).says("Outputs that nothing checks: valid_o.");
    let line = project.read("bench.toml").lines().position(|line| line == "assumed = true");
    run(&project).exits(1).says("only assumed").says(&format!("bench.toml:{}", line.unwrap() + 1));
}

#[test]
fn a_file_is_replaced_only_when_asked() {
    let project = project();
    project.write("bench.toml", "mine");
    init(&project, "adder").exits(2).says("--force");
    project.run(["init", "styles.sv", "--force"]).exits(2).says("--top");
    assert_eq!(project.read("bench.toml"), "mine");
    project.run(["init", "styles.sv", "--top", "adder", "--force"]).exits(0);
    assert!(project.read("bench.toml").contains("top = \"adder\""));
}

#[test]
fn options_and_awkward_paths_carry_over_to_a_file_in_another_folder() {
    let project = project();
    project.write("my \"rtl\"/queue.sv", project.read("queue.sv"));
    project.write(
        "my \"rtl\"/é.sv",
        "module outer #(N = 1) (input clk, rst_n, push, pop, input [`W-1:0] din,
           output full, empty, output [`W-1:0] dout);
           queue #(`W, N) u (clk, rst_n, 1'b0, push, din, full, pop, dout, , empty, );
         endmodule",
    );
    std::fs::remove_file(project.path("queue.sv")).unwrap();
    project.run(["init", "my \"rtl\"/é.sv", "-G", "N=3", "-DW=4", "-o", "tb/x.toml"]).exits(0);
    assert!(project.read("tb/x.toml").contains("parameters = { N = 3 }"));
    project.run(["run", "tb/x.toml", "--cycles", "2000"]).exits(0);
    project.write("lists/all.f", "styles.sv\n");
    project.run(["init", "-f", "lists/all.f", "--top", "adder", "-o", "tb"]).exits(0);
}

#[test]
fn rtl_that_does_not_compile_writes_nothing() {
    let project = Project::new();
    project.write("bad.sv", "module bad(input clk;\n");
    project.run(["init", "bad.sv"]).exits(3).says("bad.sv:1");
    assert!(!project.path("bench.toml").exists());
}

#[test]
fn a_third_party_fifo_with_two_clocks_passes() {
    let (project, library) = (Project::new(), third_party("lambdalib"));
    let files = ["ramlib/la_asyncfifo/rtl/la_asyncfifo.v", "auxlib/la_drsync/rtl/la_drsync.v"];
    let files = files.map(|file| library.join(file).display().to_string());
    project.run(["init", &files[0], &files[1]]).exits(0).says("out of the design, on rd_clk");
    assert!(run(&project).passes()["checks"].as_u64().unwrap() > 200);
}

#[test]
fn the_published_schema_is_current() {
    let printed = Project::new().run(["schema"]);
    let published = std::fs::read_to_string(repo("docs/bench.schema.json")).unwrap();
    assert!(
        printed.exits(0).stdout == published,
        "run `pinwright schema > docs/bench.schema.json`"
    );
}

#[test]
fn the_tutorial_runs_and_prints_what_it_shows() {
    let tutorial = std::fs::read_to_string(repo("docs/tutorial.md")).unwrap();
    let blocks =
        |language| tutorial.split("```").filter_map(move |block| block.strip_prefix(language));
    let project = Project::new();
    project.write("fifo.sv", blocks("systemverilog\n").collect::<String>());
    let (pinwright, sessions) = (project.command(), blocks("console").collect::<String>());
    for step in sessions.split("\n$ ").skip(1) {
        let (line, shown) = step.split_once('\n').unwrap_or((step, ""));
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &line.replacen("pinwright ", "\"$0\" ", 1)]).arg(pinwright.get_program());
        shell.envs(pinwright.get_envs().map(|(name, value)| (name, value.unwrap())));
        let outcome = Outcome::of(shell.current_dir(project.root()));
        assert!(outcome.code <= 1, "{line}: {}", outcome.stderr);
        for part in shown.lines().flat_map(|line| line.split("...")) {
            outcome.says(part);
        }
    }
}
