//! From a failing seed to its cause: `replay`, the view files, `shrink` and what it saves.

mod support;

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use support::{Outcome, Project, repo, third_party, wave_changes};

fn faulty_fifo(fault: &str) -> Project {
    let project = Project::copy_of("examples/fifo");
    project.patch(fault);
    project
}

fn mend_fifo(project: &Project) {
    fs::copy(repo("examples/fifo/fifo.sv"), project.path("fifo.sv")).unwrap();
}

/// Runs a bench until it fails, and returns the failure with its folder.
fn fail(project: &Project, arguments: &[&str]) -> (Value, String) {
    let failure = project.run(["run", "--json"].iter().chain(arguments)).fails();
    let dir = text(&failure["dir"]).to_owned();
    (failure, dir)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn picoseconds(failure: &Value) -> u64 {
    text(&failure["time"]).parse::<pinwright::base::Time>().unwrap().as_ps()
}

/// Shrinks a run into the folder `small`.
fn shrink(project: &Project, dir: &str, more: &[&str]) -> Value {
    project.run(["shrink", dir, "--json", "--out", "small"].iter().chain(more)).exits(0).json()
}

/// Runs the command for a simulator that the bench in `small` gives in its first comment.
fn run_export(project: &Project, simulator: &str, options: &str) -> Outcome {
    let (bench, start) = (project.read("small/repro.sv"), format!("// $ {simulator}"));
    let rest = bench.lines().find_map(|line| line.strip_prefix(&start)).unwrap();
    let line = format!("{simulator} {options} {rest}");
    Outcome::of(Command::new("sh").args(["-c", &line]).current_dir(project.path("small")))
}

#[track_caller]
fn assert_verdict(outcome: &Outcome, verdict: &str) {
    let is_verdict = |line: &&str| line.starts_with("PASS") || line.starts_with("FAIL");
    let verdicts: Vec<_> =
        outcome.stdout.lines().filter(is_verdict).map(|line| &line[..4]).collect();
    assert_eq!(verdicts, [verdict], "{}\n{}", outcome.stdout, outcome.stderr);
    assert_eq!(outcome.code == 0, verdict == "PASS", "{}", outcome.stdout);
}

#[test]
fn e2e_replay_repeats_the_failure_with_waves_around_it_and_a_log() {
    let project = faulty_fifo("fifo/all_ones_corrupted");
    let run = project.run(["run", "bench.toml", "--test", "traffic"]);
    run.exits(1).says("data.MISSING at ").says("expected 0xffffffff, actual 0x");
    let command =
        run.stdout.lines().find_map(|line| line.split_once("replay: pinwright ")).unwrap();
    let words: Vec<&str> = command.1.split(' ').collect();
    let quiet = project.run(["run", "bench.toml", "--test", "traffic", "--json"]);
    let replay = project.run(words.iter().chain(&["--json", "--window", "20"]));
    assert_eq!(replay.fails(), quiet.fails());
    assert_eq!(replay.json()["digest"], quiet.json()["digest"]);

    let (folder, end) = (project.path(words[1]), picoseconds(&quiet.fails()));
    let clock = wave_changes(&folder.join("waves.fst"), "clk");
    assert_eq!((clock[0].0, *clock.last().unwrap()), (end - 200_000, (end, 1)));
    let log = project.read(folder.join("transactions.log"));
    assert!(log.contains("data=0xffffffff") && log.contains("FAIL data.MISSING"), "{log}");

    project.run(words.iter().chain(&["--whole", "--vcd"])).exits(1).says("waves.vcd");
    let pushed = wave_changes(&folder.join("waves.vcd"), "in_data");
    assert!(pushed[0].0 == 0 && pushed.iter().any(|change| change.1 == 0xffff_ffff));

    mend_fifo(&project);
    project.run(&words).exits(0).says("the RTL has changed").says("pass  fifo traffic");
    project.run(["shrink", words[1]]).exits(2).says("no longer fails on data.MISSING: it passes");
}

#[test]
fn replay_refuses_a_run_that_it_cannot_repeat() {
    let project = faulty_fifo("fifo/all_ones_corrupted");
    let (_, dir) = fail(&project, &["bench.toml", "--test", "traffic"]);
    let record = format!("{dir}/run.json");
    project.write(&record, project.read(&record).replace("\"seed\": 1", "\"seed\": 2"));
    for command in ["replay", "shrink"] {
        project.run([command, &dir]).exits(3).says("did not repeat");
        project.run([command, "nowhere"]).exits(2).says("not the folder of a run");
    }
}

/// What GTKWave itself shows for a save file: the marker's time, and the name of each row.
fn open_in_gtkwave(project: &Project, save_file: &Path) -> (u64, Vec<String>) {
    let script = r#"puts "marker [gtkwave::getNamedMarker A]"
        foreach name [gtkwave::getDisplayedSignals] { puts "row $name" }
        exit"#;
    let mut command = Command::new("xvfb-run");
    command.args(["-a", "gtkwave", "-S"]).arg(project.write("show.tcl", script)).arg(save_file);
    let shown = Outcome::of(&mut command);
    let lines = |start| shown.stdout.lines().filter_map(move |line| line.strip_prefix(start));
    let marker = lines("marker ").next().unwrap_or_else(|| panic!("{}", shown.stderr));
    (marker.parse().unwrap(), lines("row ").map(String::from).collect())
}

#[test]
fn e2e_view_files_show_the_failing_interface_and_mark_the_failure() {
    let project = Project::copy_of("tests/designs/explain");
    let (failure, dir) = fail(&project, &["shaped.toml", "--test", "traffic"]);
    project.run(["replay", &dir]).exits(1).says("gtkwave ").says("view.sucl");
    let moved = project.path("moved on");
    fs::rename(project.path(&dir), &moved).unwrap();

    // Surfer finds a variable by this call of wellen's.
    let commands = project.read(moved.join("view.sucl"));
    let waves = wellen::simple::read(moved.join("waves.fst")).unwrap();
    let names = commands.lines().filter_map(|line| line.strip_prefix("variable_add "));
    let names: Vec<&str> = names.collect();
    for name in &names {
        let mut levels: Vec<&str> = name.split('.').collect();
        let last = levels.pop().unwrap();
        assert!(waves.hierarchy().lookup_var(&levels, last).is_some(), "{name}");
    }
    let expected =
        ["clk", "rst", "in_valid", "in_item.tag", "in_item.value", "out.valid", "out.value"];
    assert!(
        names.len() >= 7 && names.iter().zip(expected).all(|(a, b)| a.contains(b)),
        "{names:?}"
    );
    assert!(commands.contains(&format!("marker_set failure {}\n", picoseconds(&failure))));

    let (marker, rows) = open_in_gtkwave(&project, &moved.join("view.gtkw"));
    assert_eq!(marker, picoseconds(&failure));
    assert_eq!(
        rows.iter().filter(|row| row.contains("shaped") || row.contains("pinwright_top")).count(),
        names.len(),
        "{rows:?}"
    );
}

#[test]
fn e2e_one_write_and_one_read_are_found_among_thousands() {
    let project = Project::with_fault("explain", "rare_write_corrupted").optimised();
    let bench = project.bench_file("axi_ram");
    let (failure, dir) = fail(&project, &[&bench, "--test", "traffic", "--cycles", "2000000"]);
    let shrunk = shrink(&project, &dir, &[]);
    assert!(shrunk["before"].as_u64() > Some(2000), "{shrunk}");
    assert!(shrunk["after"].as_u64() <= Some(4) && shrunk["out_of_time"] == false, "{shrunk}");
    assert_eq!((&shrunk["rule"], text(&shrunk["dir"])), (&failure["rule"], "small"));
}

#[test]
fn each_fifo_fault_shrinks_to_a_test_and_a_bench_that_tell_it_from_the_fix() {
    for (fault, test, most, timing) in [
        ("fifo/all_ones_corrupted", "traffic", 2, "no gaps or stalls"),
        ("fifo/never_full", "traffic", 17, "gaps or stalls on out."),
        ("fifo/pops_without_ready", "traffic", 2, "gaps or stalls on out."),
        ("fifo/read_pointer_not_reset", "traffic", 0, "needs random power-on state"),
        ("fifo/valid_waits_for_ready", "traffic", 2, "gaps or stalls on"),
        ("explain/reset_keeps_a_backlog", "resets", 4, "gaps or stalls on"),
    ] {
        let project = faulty_fifo(fault);
        let regress = ["regress", "bench.toml", "--json", "--cycles", "4000", "--test", test];
        let seeds = if test == "resets" { "30" } else { "3" };
        let result = project.run(regress.iter().chain(&["--seed", "1", "--seeds", seeds]));
        let result = result.exits(1).json();
        let failures = result["failures"].as_array().unwrap().iter();
        let failure = failures.max_by_key(|failure| failure["cycle"].as_u64()).unwrap();
        let (rule, dir) = (text(&failure["rule"]), text(&failure["dir"]));
        let shrink = project.run(["shrink", dir, "--json", "--out", "small", "--save", "found"]);
        shrink.exits(0).says(timing).says(&format!("FAIL   {rule}: "));
        assert!(shrink.json()["after"].as_u64() <= Some(most), "{fault}:\n{}", shrink.stderr);

        let directed = ["run", "bench.toml", "--json", "--test", "found", "--seed", "99"];
        assert_eq!(project.run(directed).fails_rule(rule)["cycle"], shrink.json()["cycle"]);
        assert_verdict(run_export(&project, "iverilog", "").says(rule), "FAIL");
        mend_fifo(&project);
        project.run(directed).passes();
        assert_verdict(&run_export(&project, "iverilog", ""), "PASS");
    }
}

#[test]
fn the_bench_of_a_run_that_passed_demands_the_same_answers() {
    let project = faulty_fifo("fifo/all_ones_corrupted");
    let (_, dir) = fail(&project, &["bench.toml", "--test", "traffic"]);
    shrink(&project, &dir, &[]);
    mend_fifo(&project);
    project.run(["replay", "small", "--export"]).exits(0);
    assert_verdict(&run_export(&project, "iverilog", ""), "PASS");
    for wrong in ["32'h1", "32'hx"] {
        mend_fifo(&project);
        project.write(
            "fifo.sv",
            project.read("fifo.sv").replace("= slots_q[read_q[AW-1:0]]", &format!("= {wrong}")),
        );
        assert_verdict(run_export(&project, "iverilog", "").says("expected 'hffffffff"), "FAIL");
    }
}

#[test]
fn a_fault_in_a_third_party_ram_shows_under_icarus() {
    let project = Project::new();
    let sound = third_party("logikbench").join("benchmarks/blocks/axiram/rtl/axiram.v");
    let sound = fs::read_to_string(sound).unwrap();
    // Unlike Verilator's random bits, Icarus reads a word that was never written as unknown.
    let unset: String = sound.replace("mem[j] = 0;", ";");
    assert_ne!(unset, sound);
    project.write(
        "bench.toml",
        r#"design.sources = "axiram.v"
        clock.clk = {}
        reset.rst = {}
        interface.s = { bus = "axi4_lite", role = "manager", prefix = "s_axil_" }
        waive = { "s.BDEP" = "it answers at once", "s.RDEP" = "it answers at once" }"#,
    );
    for (sound, faulty) in [
        ("s_axil_wstrb[i]", "(s_axil_wstrb[i] || i == 2)"),
        ("s_axil_wstrb[i]", "(s_axil_wstrb[i] && i != 2)"),
        // Two reads of unknown words can show this, but not to Icarus.
        ("mem[s_axil_araddr_valid]", "mem[s_axil_araddr_valid ^ s_axil_arprot[0]]"),
    ] {
        project.write("axiram.v", unset.replace(sound, faulty));
        let (_, dir) = fail(&project, &["bench.toml", "--test", "traffic"]);
        assert!(shrink(&project, &dir, &[])["after"].as_u64() <= Some(3), "{faulty}");
        assert_verdict(&run_export(&project, "iverilog", ""), "FAIL");
        project.write("axiram.v", &unset);
        assert_verdict(&run_export(&project, "iverilog", ""), "PASS");
    }
}

#[test]
fn the_bench_holds_interfaces_arrays_structs_and_parameters() {
    let project = Project::copy_of("tests/designs/explain");
    let (_, dir) = fail(&project, &["shaped.toml", "--test", "traffic"]);
    assert_eq!(shrink(&project, &dir, &[])["after"], 1);
    let quick = "-MAKEFLAGS 'OPT_FAST=-O0 OPT_GLOBAL=-O0'";
    assert_verdict(&run_export(&project, "verilator", quick), "FAIL");
    assert_verdict(&run_export(&project, "verilator", &format!("{quick} -DFIXED")), "PASS");
}

#[test]
fn assertions_shrink_by_their_line_and_report_themselves() {
    let project = Project::copy_of("examples/fifo");
    // The text would end a comment or a string, or call a macro, if it were written as it is.
    let checks = r#"always @(posedge clk) if (!rst && in_valid && in_ready) begin
        if (in_data == 0 && write_q == 0 && $time < 150) $fatal(1, "another fault");
        if (in_data[7:0] == 8'h5a && write_q != 0) $fatal(1, "100%% \"bad\" \140x */ \\");
      end
    endmodule"#;
    project.write("fifo.sv", project.read("fifo.sv").replace("endmodule", checks));
    let (_, dir) = fail(&project, &["bench.toml", "--test", "traffic"]);
    let shrink = project.run(["shrink", &dir, "--json", "--out", "small"]);
    assert_eq!(shrink.exits(0).says(r#"100% "bad""#).json()["after"], 2);
    assert_ne!(run_export(&project, "iverilog", "").says(r#"100% "bad" `x */ \"#).code, 0);
    mend_fifo(&project);
    run_export(&project, "iverilog", "").exits(0).says("The stimulus has ended");
}

#[test]
fn a_candidate_that_crashes_or_hangs_is_passed_over() {
    for plusarg in ["+crash", "+hang"] {
        let project = Project::copy_of("tests/designs/explain");
        let (_, dir) = fail(&project, &["fragile.toml", "--test", "traffic", plusarg]);
        assert!(!project.path("broke_down").exists());
        assert_eq!(shrink(&project, &dir, &["--timeout", "1s"])["after"], 2);
        assert!(project.path("broke_down").exists());
    }
}

#[test]
fn saving_a_test_loses_nothing_and_a_stale_one_is_refused() {
    let project = faulty_fifo("fifo/all_ones_corrupted");
    let bench = project.read("bench.toml").replace('\n', "\r\n");
    project.write("bench.toml", bench.trim_end());
    let (_, dir) = fail(&project, &["bench.toml", "--test", "traffic"]);
    project.run(["shrink", &dir, "--save", "traffic"]).exits(2).says("already has a test");
    project.run(["shrink", &dir, "--save", "../x"]).exits(2).says("cannot name a test");
    shrink(&project, &dir, &["--save", "ones"]);
    let added = "[test.ones]\r\nshrunk = \"shrunk/ones.json\"\r\n";
    assert_eq!(project.read("bench.toml"), bench + added);
    project.run(["list", "bench.toml"]).says("once broke data.MISSING");

    let (_, again) = fail(&project, &["bench.toml", "--test", "ones"]);
    assert_eq!(shrink(&project, &again, &[])["after"], 2);

    mend_fifo(&project);
    let saved = project.read("shrunk/ones.json");
    let run = ["run", "bench.toml", "--test", "ones"];
    project.write("shrunk/ones.json", saved.replace("\"in\": [", "\"old\": ["));
    project.run(run).exits(2).says("no longer has the stimulus `old`");
    project.write("shrunk/ones.json", saved.replace("\"version\": 1", "\"version\": 2"));
    project.run(run).exits(2).says("upgrade Pinwright").says("bench.toml:");
}
