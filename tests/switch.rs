//! Ethernet switches: correct ones pass, planted faults are caught, and captures are sound.

mod support;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use support::{Outcome, Project, faults, pinwright, run_fault, wave_changes};

/// Each fault, the test that catches it, and the rule that it breaks.
const FAULTS: &[(&str, &str, &str)] = &[
    ("address_bit_left_out_of_key", "addresses", "switch.MISSING"),
    ("ageing_keeps_port_count", "ageing", "switch.STATUS"),
    ("ageing_keeps_vlan_count", "ageing", "switch.STATUS"),
    ("ages_in_half_the_time", "ageing", "switch.MISROUTED"),
    ("fcs_top_byte_unchecked", "lengths", "switch.MISROUTED"),
    ("flood_leaves_vlan", "vlans", "switch.MISROUTED"),
    ("flood_skips_busy_port", "traffic", "switch.MISSING"),
    ("flush_ignores_vlan", "flush", "switch.STATUS"),
    ("flush_leaves_a_way", "flush", "switch.STATUS"),
    ("full_buffer_overwritten", "overload", "switch.MIS"),
    ("group_source_accepted", "addresses", "switch.MIS"),
    ("header_overwritten", "overload", "switch.MIS"),
    ("hit_on_ingress_not_filtered", "learning", "switch.MISROUTED"),
    ("last_way_never_used", "static", "switch.STATUS"),
    ("learning_moves_static", "static", "switch.MISROUTED"),
    ("learns_outside_vlan", "vlans", "switch.STATUS"),
    ("move_keeps_port_count", "moves", "switch.STATUS"),
    ("oversize_counted_as_runt", "lengths", "switch.STATUS"),
    ("padding_not_zero", "lengths", "switch.MISMATCH"),
    ("port_limit_off_by_one", "port_limits", "switch.MISSING"),
    ("priority_lost_on_retag", "lengths", "switch.MISMATCH"),
    ("refresh_forgotten", "ageing", "switch.MISROUTED"),
    ("reserved_range_too_wide", "addresses", "switch.MISSING"),
    ("runt_of_63_accepted", "lengths", "switch.MISROUTED"),
    ("station_does_not_move", "moves", "switch.MISROUTED"),
    ("sweep_removes_static", "flush", "switch.STATUS"),
    ("table_survives_reset", "resets", "switch."),
    ("untagged_1522_accepted", "lengths", "switch.MISROUTED"),
    ("valid_dropped_while_stalled", "traffic", "HOLD"),
    ("vlan_left_out_of_key", "vlans", "switch.MISSING"),
    ("vlan_limit_off_by_one", "vlan_limits", "switch.MISSING"),
];

const RANDOM_TESTS: [&str; 8] =
    ["--test", "traffic", "--test", "managed", "--test", "overload", "--test", "resets"];

fn small_switch() -> Project {
    Project::copy_of("examples/small_switch")
}

fn run(project: &Project, more: &[&str]) -> Outcome {
    project.run(["run", "bench.toml", "--json", "--cycles", "30000"].iter().chain(more))
}

fn capture_of(project: &Project, test: &str) -> PathBuf {
    let is_wanted = |file: &PathBuf| {
        file.ends_with("traffic.pcapng") && file.to_string_lossy().contains(&format!("-{test}-"))
    };
    support::files_in(project.root()).into_iter().find(is_wanted).unwrap()
}

/// Some fields of each frame of a capture, as tshark decodes them.
fn tshark(file: &Path, fields: &[&str]) -> Vec<Vec<String>> {
    let mut command = Command::new("tshark");
    command.arg("-r").arg(file).args(["-o", "eth.check_fcs:TRUE", "-o", "eth.fcs:Always"]);
    command.args(["-T", "fields", "-E", "occurrence=f"]);
    let output = Outcome::of(command.args(fields.iter().flat_map(|field| ["-e", field])));
    output.exits(0).stdout.lines().map(|row| row.split('\t').map(String::from).collect()).collect()
}

#[test]
fn e2e_the_switch_passes_every_test_and_covers_every_bin() {
    let result = pinwright(["run", "switch", "--seed", "1", "--json"]).passes();
    assert_eq!(result["coverage"]["functional"], 100.0);
    assert_eq!(result["passed"], 21);
    assert!(result["checks"].as_u64().unwrap() > 100_000 && result["digest"].is_string());
}

#[test]
fn the_2_and_8_port_builds_pass_under_overload_and_resets() {
    for ports in ["Ports=2", "Ports=8"] {
        let run = ["run", "switch", "--json", "--cycles", "20000", "-G", ports];
        let directed = ["learning", "moves", "vlans", "flush", "static", "port_limits"];
        let directed = directed.into_iter().flat_map(|test| ["--test", test]);
        pinwright(run.into_iter().chain(RANDOM_TESTS).chain(directed)).passes();
    }
}

fn catch_every_other_fault(first: usize) {
    assert!(faults("switch").iter().eq(FAULTS.iter().map(|fault| fault.0)));
    for (fault, test, rule) in FAULTS.iter().skip(first).step_by(2) {
        println!("{fault}");
        run_fault("switch", fault, &["--test", test]).fails_rule(rule);
    }
}

#[test]
fn half_of_the_planted_faults_are_caught() {
    catch_every_other_fault(0);
}

#[test]
fn the_other_planted_faults_are_caught() {
    catch_every_other_fault(1);
}

/// Follows docs/debugging.md.
#[test]
fn e2e_a_failure_replays_to_waves_and_a_log_and_then_confirms_its_fix() {
    let outcome = run_fault("switch", "station_does_not_move", &["--test", "moves"]);
    let (failure, project) = (outcome.fails_rule("switch.MISROUTED"), outcome.project());
    let (dir, message) = (failure["dir"].as_str().unwrap(), failure["message"].as_str().unwrap());
    let page = std::fs::read_to_string(support::repo("docs/debugging.md")).unwrap();
    let mut wording = message.split(|c: char| c.is_ascii_digit() || c == '\n');
    assert!(wording.all(|words| words.len() < 8 || page.contains(words)), "{message}");

    let replayed = project.run(["replay", dir, "--json"]);
    assert_eq!(replayed.fails(), failure);
    assert_eq!(replayed.json()["digest"], outcome.json()["digest"]);
    let log = project.read(format!("{dir}/transactions.log"));
    assert!(log.contains("is for port 1 (unicast)") && log.contains("FAIL switch.MISROUTED"));

    // The frame is on port 0's pins when the message says, and no entry was written for the move.
    let waves = project.path(format!("{dir}/waves.fst"));
    let value_at = |signal, time| {
        let changes = wave_changes(&waves, signal);
        changes.into_iter().take_while(|&(at, _)| at <= time).last().unwrap().1
    };
    let left: u64 = message.rsplit(' ').next().unwrap().parse().unwrap();
    let sampled = left * 6400 - 3201;
    assert_eq!(value_at("tx_tvalid_o", sampled) & value_at("tx_tlast_o", sampled) & 1, 1);
    let writes = wave_changes(&waves, "u_lookup.mac_write_q");
    let moved = log.lines().rfind(|line| line.contains(" rx1 ")).unwrap();
    let moved: u64 = moved.split_whitespace().nth(2).unwrap().parse().unwrap();
    assert!(writes.iter().any(|&(_, high)| high == 1));
    assert!(!writes.iter().any(|&(at, _)| (moved..moved + 8).contains(&(at / 6400))));

    let lookup = "rtl/switch/switch_lookup.sv";
    project.write(lookup, std::fs::read(support::repo(lookup)).unwrap());
    project.run(["replay", dir]).exits(0).says("changed");
}

#[test]
fn e2e_an_unlike_switch_is_verified_from_its_bench_file() {
    let result = run(&small_switch(), &[]).passes();
    assert_eq!(result["coverage"]["functional"], 100.0);
    let planted = [
        ("forgets_moves", "moves", "switch.MISROUTED"),
        ("learns_nothing", "learning", "switch.MISROUTED"),
        ("one_entry_short", "capacity", "switch.MISROUTED"),
        ("ports_interleave", "overload", "switch.MIS"),
    ];
    assert!(faults("small_switch").iter().eq(planted.iter().map(|fault| fault.0)));
    for (fault, test, rule) in planted {
        let project = small_switch();
        project.patch(&format!("small_switch/{fault}"));
        run(&project, &["--test", test]).fails_rule(rule);
    }
}

#[test]
fn tolerance_is_counted_and_does_not_hide_broken_learning() {
    // With no hash stated, any flood might be due to a full bucket.
    let project = small_switch();
    project.edit("bench.toml", "size = \"Entries\"", "size = \"Entries\", ways = 1");
    let longer = ["run", "bench.toml", "--json", "--test", "traffic", "--cycles", "100000"];
    project.run(longer).says("tolerated (").passes();
    run(&project, &["--test", "coverage"]).passes();
    project.patch("small_switch/learns_nothing");
    project.run(longer).fails_rule("switch.TOLERANCE");

    let project = small_switch();
    project.edit("bench.toml", "[switch]", "[switch]\ntolerance = 0");
    project.run(longer).fails_rule("switch.TOLERANCE");
}

#[test]
fn a_wrong_description_is_refused_with_its_cause() {
    for (old, new, cause) in [
        ("ingress = \"in\"", "ingress = \"inn\"", "inn"),
        ("ingress = \"in\"\negress = \"out\"", "ingress = \"out\"\negress = \"in\"", "wrong role"),
        ("[\"bad_source\"]", "[\"runt\"]", "cuts through"),
        ("size = \"Entries\"", "size = 32, ways = 5", "must divide"),
        ("size = \"Entries\"", "size = 0", "entries"),
        ("[switch]", "[switch]\nmanaged = true", "needs a [registers]"),
        ("[switch]", "[switch]\ntolerance = 90", "from 0 to 25"),
    ] {
        let project = small_switch();
        project.edit("bench.toml", old, new);
        run(&project, &[]).exits(2).says(cause).says("bench.toml:");
    }
}

#[test]
fn tshark_agrees_on_every_frame_and_a_capture_plays_back() {
    let project = Project::new();
    support::copy_folder(&support::repo("rtl"), &project.path("rtl"));
    let bench = project.bench_file("switch");
    project
        .run(["run", &bench, "--json", "--test", "managed", "--cycles", "15000", "--waves"])
        .passes();
    let capture = capture_of(&project, "managed");
    let log = project.read(capture.with_file_name("transactions.log"));
    let is_frame = |line: &&str| line.contains(" rx") || line.contains(" tx");
    let logged: Vec<&str> = log.lines().filter(|l| l.contains(" bytes")).filter(is_frame).collect();
    let fields =
        ["frame.interface_name", "frame.len", "eth.fcs.status", "eth.src", "frame.time_epoch"];
    let decoded = tshark(&capture, &fields);
    assert!(decoded.len() == logged.len() && decoded.len() > 1000);
    let mut bad = 0;
    for (row, line) in
        decoded.iter().zip(&logged).filter(|(row, _)| row[1].parse::<u32>().unwrap() >= 64)
    {
        let words: Vec<&str> = line.split_whitespace().collect();
        let (cycle, seconds) = (words[2].parse::<f64>().unwrap(), row[4].parse::<f64>().unwrap());
        assert!((seconds * 1e9 - (cycle - 0.5) * 6.4).abs() < 1.1, "{line}: {row:?}");
        assert_eq!((words[3], words[4]), (&*row[0], &*row[3]));
        assert_eq!(row[2], if line.ends_with("bad FCS") { "0" } else { "1" }, "{line}");
        assert!(row[2] == "1" || row[0].starts_with("rx"));
        bad += usize::from(row[2] == "0");
    }
    assert!(bad > 0);

    let played = project.run(["run", "switch", "--json", "--play", capture.to_str().unwrap()]);
    let received = decoded.iter().filter(|row| row[0].starts_with("rx")).count();
    assert_eq!(played.passes()["counts"]["frames"], received);
}

#[test]
fn a_capture_from_another_tool_is_padded_sealed_and_spread_over_the_ports() {
    let project = small_switch();
    let frame = |to: &str, from: &str| format!("0000 {to} {from} 08 06 00 01 08 00 06 04\n");
    let (a, b) = ("02 00 00 00 00 0a", "02 00 00 00 00 0b");
    let talk = frame("ff ff ff ff ff ff", a) + &frame(a, b) + &frame(b, a) + &frame(b, a);
    project.write("talk.txt", talk);
    project.edit("bench.toml", "[switch]", "[switch]\ncapture = true");
    for format in ["pcap", "pcapng"] {
        let mut convert = Command::new("text2pcap");
        convert.current_dir(project.root()).args(["-F", format, "talk.txt", "talk.cap"]);
        Outcome::of(&mut convert).exits(0);
        let checks = |result: Value| result["checks"].as_u64().unwrap();
        assert_eq!(
            checks(project.run(["run", "switch", "--json", "--play", "talk.cap"]).passes()),
            6
        );
        assert_eq!(checks(run(&project, &["--play", "in1=talk.cap"]).passes()), 2);
    }
    let ports = tshark(&capture_of(&project, "play"), &["frame.interface_name", "frame.len"]);
    assert_eq!(ports.iter().filter(|row| row[..] == ["in1", "60"]).count(), 4);
    run(&project, &["--play", "talk.txt"]).exits(2).says("pcap or pcapng");
}

#[test]
#[ignore = "thousands of runs"]
fn a_thousand_seeds_give_no_false_failure() {
    let project = small_switch().optimised();
    let regress = ["regress", "--json", "--seeds", "1000"];
    project.run(regress.into_iter().chain(["switch"]).chain(RANDOM_TESTS)).passes();
    project.run(regress.into_iter().chain(["bench.toml", "--cycles", "30000"])).passes();
    for ports in ["Ports=2", "Ports=4", "Ports=8"] {
        project.run(["regress", "switch", "--json", "--seeds", "50", "-G", ports]).passes();
    }
}

#[test]
fn coverage_closes_on_a_seed_whose_frames_would_race_for_the_last_entry() {
    small_switch()
        .run(["run", "bench.toml", "--json", "--test", "coverage", "--seed", "44"])
        .passes();
}

#[test]
fn a_table_that_replaces_stations_passes_only_if_the_bench_says_so() {
    let project = small_switch();
    let replacing = "stored_q + 1;\nend else begin\n\
        station_q[source[4:0]] <= source;\nhome_q[source[4:0]] <= turn_q;";
    let rtl = project.read("small_switch.sv").replace("stored_q + 1;", replacing);
    project.write("small_switch.sv", rtl);
    run(&project, &["--test", "capacity"]).fails_rule("switch.MISSING");
    project.edit("bench.toml", "learning_latency", "when_full = \"replace\", learning_latency");
    run(&project, &["--test", "capacity", "--test", "coverage"]).passes();
}

/// The small switch, sweeping every `real` cycles, with a bench file that states `stated`.
fn ageing_switch(stated: u32, real: u32) -> Project {
    let project = small_switch();
    let sweep = format!(
        "timer_q <= timer_q + 1;
         if (timer_q + 1 == {real}) {{timer_q, held_q, fresh_q}} <= {{32'd0, held_q & fresh_q, 32'd0}};
         turn_q <= turn_q =="
    );
    let state = "int unsigned stored_q, timer_q;
        logic [31:0] held_q, fresh_q;
        assign stored_q = $countones(held_q & ~(held_q + 1));";
    for (old, new) in [
        ("int unsigned stored_q;", state),
        ("entry < stored_q", "held_q[entry]"),
        ("turn_q <= turn_q ==", &sweep),
        ("home_q[known] <=", "held_q[known] <= 1; fresh_q[known] <= 1; home_q[known] <="),
        ("stored_q <= stored_q + 1;", "held_q[stored_q] <= 1; fresh_q[stored_q] <= 1;"),
        ("stored_q <= 0;", "{timer_q, held_q} <= '0;"),
    ] {
        project.edit("small_switch.sv", old, new);
    }
    let stated = format!("age_cycles = {stated}, learning_latency");
    project.edit("bench.toml", "learning_latency", &stated);
    project
}

#[test]
fn a_switch_that_always_ages_is_held_to_its_stated_time() {
    for age in [1000, 20_000] {
        let outcome = run(&ageing_switch(age, age), &[]);
        assert!(outcome.passes()["counts"]["tolerated (ageing)"].as_u64() > Some(0));
    }
    run(&ageing_switch(20_000, 10_000), &["--test", "ageing"]).fails_rule("switch.MISROUTED");
    run(&ageing_switch(20_000, 25_000), &["--test", "ageing"]).fails_rule("switch.MISSING");
    let never = ageing_switch(2_000_000, 0);
    never.run(["run", "bench.toml", "--test", "coverage"]).exits(0).says("ageing is not tested");
}

#[test]
fn ports_may_have_clocks_of_their_own() {
    let project = small_switch();
    let read = |name| std::fs::read(support::repo(format!("tests/designs/switch/{name}"))).unwrap();
    project.write("two_clocks.sv", read("two_clocks.sv"));
    project.write("bench.toml", read("two_clocks.toml"));
    let tests = ["traffic", "overload", "resets", "learning"].map(|test| ["--test", test]);
    run(&project, tests.as_flattened()).passes();
    project.edit("bench.toml", "3.7 ns", "37 ns");
    run(&project, tests.as_flattened()).passes();
    project.patch("small_switch/forgets_moves");
    run(&project, &["--test", "moves"]).fails_rule("switch.MISROUTED");
}

#[test]
fn copies_that_are_each_allowed_must_also_fit_one_outcome() {
    // Where a unicast or a flood is allowed, a frame on two of three ports is neither.
    let project = small_switch();
    project.edit("bench.toml", "size = \"Entries\"", "size = \"Entries\", ways = 1");
    let rtl = project.read("small_switch.sv").replace("(1) << home_q", "(3) << home_q");
    project.write("small_switch.sv", rtl);
    run(&project, &["-G", "Ports=4", "--test", "learning"]).fails_rule("switch.PARTIAL");
}

#[test]
fn the_test_plan_names_every_fault() {
    let plan = std::fs::read_to_string(support::repo("docs/switch-test-plan.md")).unwrap();
    for (fault, test, _) in FAULTS {
        let row = plan.lines().find(|row| row.contains(&format!("`{fault}`")));
        assert!(row.is_some_and(|row| row.contains(&format!("`{test}`"))), "{fault}");
    }
}

#[test]
fn the_tests_reach_every_line_and_branch() {
    let regress =
        ["regress", "switch", "--json", "--seeds", "1", "--cycles", "3000", "--code-coverage"];
    let tests = ["overload", "resets", "lengths", "moves", "vlans", "ageing", "static", "flush"];
    let tests = tests.into_iter().chain(["register_read_write", "register_aliasing"]);
    let result =
        pinwright(regress.into_iter().chain(tests.flat_map(|test| ["--test", test]))).passes();
    let coverage = &result["coverage"];
    assert!(coverage["line"] == 100.0 && coverage["branch"] == 100.0, "{coverage}");
}

#[test]
fn a_switch_that_ages_a_fifth_early_is_caught_on_every_seed() {
    let regress = ["regress", "bench.toml", "--json", "--test", "ageing", "--seeds", "8"];
    assert_eq!(ageing_switch(20_000, 16_000).run(regress).exits(1).json()["failed"], 8);
}

#[test]
fn a_table_may_have_fewer_entries_than_ports() {
    let project = small_switch();
    for entries in ["Entries=1", "Entries=2", "Entries=4"] {
        run(&project, &["-G", entries]).passes();
    }
    project.patch("small_switch/learns_nothing");
    run(&project, &["-G", "Entries=2", "--test", "learning"]).fails_rule("switch.MISROUTED");
}
