//! APS and FRER under the closed loop: the bundled designs, planted faults and users' own blocks.

mod support;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

use pinwright::amba::{Bus, Wiring};
use pinwright::base::{Choices, Number, Result, Time};
use pinwright::protection::{
    FaultKind, FrameSizes, Function, Mapping, Plan, ProtectionConfig, Rate, ShaperParameters,
    Thresholds, Wirings, attach,
};
use pinwright::sim::{ClockConfig, Design, Model};
use pinwright::vip::{Env, Interface, InterfaceConfig, Role};
use support::{Outcome, Project, faults, files_in, library, pinwright, repo};

/// The file of this name that a command's only run wrote.
fn artifact(outcome: &Outcome, name: &str) -> PathBuf {
    let files = files_in(outcome.project().root());
    files.into_iter().find(|file| file.ends_with(name)).unwrap_or_else(|| panic!("no {name}"))
}

/// The number that follows `lead` in each line of the output that has it.
fn figures(outcome: &Outcome, lead: &str) -> Vec<f64> {
    let rests = outcome.stdout.lines().filter_map(|line| Some(line.split_once(lead)?.1));
    rests.filter_map(|rest| rest.split(' ').next()?.parse().ok()).collect()
}

/// What tshark reads in some fields of the frames that match a filter.
fn tshark(capture: PathBuf, filter: &str, fields: &[&str]) -> Vec<String> {
    let mut command = Command::new("tshark");
    command.arg("-r").arg(capture).args(["-Y", filter, "-T", "fields", "-E", "separator=,"]);
    command.args(fields.iter().flat_map(|field| ["-e", field]));
    Outcome::of(&mut command).exits(0).stdout.lines().map(str::to_owned).collect()
}

#[test]
fn aps_passes_and_prints_its_measurements_against_the_limits() {
    let outcome = pinwright(["run", "aps"]);
    outcome.exits(0).says("shaper: CIR 80 Mb/s").says(": detection ").says("hold-off 100.00 ms");
    for (time, loss) in [("50 ms", "2%"), ("100 ms", "5%"), ("250 ms", "10%")] {
        outcome
            .says(&format!("ms (limit {time}) to protection"))
            .says(&format!("%), limit {loss}"));
    }
    outcome.says("90.0 Mb/s while they held frames back, set to 90 Mb/s");
}

#[test]
fn frer_passes_and_prints_its_measurements_against_the_limits() {
    let outcome = pinwright(["run", "frer"]);
    outcome.exits(0).says("switch time: at most").says("within the window, limit 0");
    for skew in [200, 350, 550] {
        outcome.says(&format!("us (limit {skew} us)"));
    }
}

#[test]
fn the_50_ms_limit_holds_in_unscaled_time() {
    let outcome = pinwright(["run", "aps", "--test", "unscaled"]);
    let times = figures(outcome.exits(0).says("unscaled time"), "switch time: ");
    assert!(!times.is_empty() && times.iter().all(|&ms| 0.0 < ms && ms <= 50.0), "{times:?}");

    // The timeline is in simulated time, so it shows the switch without the checker's help.
    let csv = std::fs::read_to_string(artifact(&outcome, "timeline.csv")).unwrap();
    let first = |wanted: fn(&str) -> bool| -> f64 {
        csv.lines()
            .skip(1)
            .find(|row| wanted(row))
            .unwrap()
            .split(',')
            .next()
            .unwrap()
            .parse()
            .unwrap()
    };
    let onset = first(|row| row.contains("errored_frames") || row.contains("link_down"));
    let switched = first(|row| row.ends_with("protection,protection"));
    assert!(onset <= switched && switched - onset <= times[0] * 1e3 + 10.0, "{onset} {switched}");
}

#[test]
fn frer_loses_and_repeats_nothing_while_members_fail() {
    let counts = &pinwright(["run", "frer", "--test", "outages", "--json"]).passes()["counts"];
    assert!(counts["faults"].as_u64() > Some(2) && counts["frames"].as_u64() > Some(500));
    assert_eq!((&counts["frames lost"], &counts["duplicates"]), (&0.into(), &0.into()));
}

#[test]
fn a_run_with_no_fault_does_not_pass() {
    for design in ["aps", "frer"] {
        let run =
            |cycles| pinwright(["run", design, "--test", "gold", "--json", "--cycles", cycles]);
        run("10").fails_rule("protection.NO_FAULT");
        assert_ne!(run("1000").passes()["counts"]["faults"], 0);
    }
}

#[test]
fn the_timeline_shows_that_credit_starts_and_stops_the_faults() {
    let outcome = pinwright(["run", "aps", "--test", "defects"]);
    let mut reader = csv::Reader::from_path(artifact(outcome.exits(0), "timeline.csv")).unwrap();
    assert_eq!(&reader.headers().unwrap()[4], "credit_shaper");
    let (mut was_faulty, mut changes) = (false, 0);
    for row in reader.records().map(|row| row.unwrap()) {
        let [low, high, floor, credit] = [1, 2, 3, 4].map(|i| row[i].parse::<i64>().unwrap());
        let faulty = (6..10).any(|column| !row[column].is_empty());
        assert!(credit >= floor && faulty == (&row[5] == "1"), "{row:?}");
        if std::mem::replace(&mut was_faulty, faulty) != faulty {
            assert!(if faulty { credit <= low } else { credit >= high }, "{row:?}");
            changes += 1;
        }
    }
    assert!(changes >= 10, "{changes}");

    let svg = std::fs::read_to_string(artifact(&outcome, "timeline.svg")).unwrap();
    let plot = roxmltree::Document::parse(&svg).unwrap();
    let labels: Vec<_> = plot.descendants().filter_map(|node| node.text()).map(str::trim).collect();
    for label in ["credit (bytes)", "low", "high", "working A>Z fault", "A selects", "protection"] {
        assert!(labels.contains(&label), "{label}");
    }
}

#[test]
fn tshark_decodes_the_aps_frames() {
    let outcome = pinwright(["run", "aps", "--test", "commands"]);
    let capture = || artifact(outcome.exits(0), "aps.pcapng");
    assert_eq!(tshark(capture(), "_ws.malformed", &["frame.number"]), [""; 0]);
    let fields = ["frame.interface_name", "cfm.raps.req.st", "cfm.aps.req.sgnl"];
    let frames: BTreeSet<_> = tshark(capture(), "cfm.opcode == 39", &fields).into_iter().collect();
    assert!(frames.iter().all(|frame| frame.starts_with("protection")), "{frames:?}");
    // No request on working, and signal fail and forced switch on protection.
    for message in [",0,0x00", ",11,0x01", ",13,0x01"] {
        assert!(frames.iter().any(|frame| frame.ends_with(message)), "{message}: {frames:?}");
    }
    let checked = tshark(capture(), "cfm.opcode == 1", &["frame.interface_name"]);
    assert_eq!(checked.iter().collect::<BTreeSet<_>>().len(), 4);
}

#[test]
fn tshark_decodes_the_r_tags() {
    let outcome = pinwright(["run", "frer", "--test", "outages", "--json"]);
    let (frames, capture) =
        (&outcome.passes()["counts"]["frames"], artifact(&outcome, "frer.pcapng"));
    let tags = tshark(capture, "", &["ieee8021cb.seq", "ieee8021cb.etype"]);
    let number = |tag: &String| u16::from_str_radix(&tag.strip_suffix(",0x88b5").unwrap()[2..], 16);
    let numbers: Vec<u16> = tags.iter().map(|tag| number(tag).unwrap()).collect();
    let offsets: BTreeSet<_> =
        numbers.iter().map(|number| number.wrapping_sub(numbers[0])).collect();
    assert!(offsets.into_iter().eq(0..frames.as_u64().unwrap() as u16));
}

/// Runs one test of a bench with one seed after another, until it breaks `rule`.
#[track_caller]
fn assert_caught(project: &Project, bench: &str, test: &str, rule: &str, what: &str) {
    let mut seen = Vec::new();
    for seed in 1..=16 {
        let outcome =
            project.run(["run", bench, "--json", "--test", test, "--seed", &seed.to_string()]);
        if outcome.code != 0 {
            seen.push(outcome.fails()["rule"].clone());
        }
        if seen.last().is_some_and(|last| last == rule) {
            return println!("{what}: seed {seed}, after {seen:?}");
        }
    }
    panic!("{what} never broke {rule}, only {seen:?}");
}

/// Each fault with the test and the rule that catch it.
fn assert_all_caught(design: &str, table: &[(&str, &str, &str)]) {
    assert_eq!(faults(design), table.iter().map(|row| row.0).collect::<Vec<_>>());
    for (fault, test, rule) in table {
        let project = Project::with_fault(design, fault);
        assert_caught(&project, &project.bench_file(design), test, rule, fault);
    }
}

#[test]
fn every_planted_aps_fault_is_caught() {
    let table = [
        ("aps_frame_sent_twice", "gold", "aps.CADENCE"),
        ("bridge_stays_on_working", "gold", "aps.BRIDGE"),
        ("bridged_signal_wrong", "silver", "aps.MESSAGE"),
        ("command_remembered", "commands", "aps.MESSAGE"),
        ("continuity_checks_late", "gold", "aps.CONTINUITY"),
        ("continuity_lost_early", "defects", "aps.PRIORITY"),
        ("degrade_never_clears", "gold", "aps.MESSAGE"),
        ("errored_aps_frame_heeded", "commands", "aps.PRIORITY"),
        ("errored_frame_delivered", "gold", "aps.selector.EXTRA"),
        ("far_end_degrade_ignored", "gold", "aps.PRIORITY"),
        ("forced_switch_beats_protection_fail", "commands", "aps.PRIORITY"),
        ("hold_off_ignored", "bronze", "aps.HOLD_OFF"),
        ("non_revertive_reverts", "hold_off", "aps.PRIORITY"),
        ("one_error_degrades", "gold", "aps.CAUSELESS"),
        ("shaper_too_fast", "gold", "protection.SHAPER_ENVELOPE"),
        ("shaper_too_slow", "gold", "protection.SHAPER_RATE"),
        ("wait_to_restore_not_restarted", "defects", "aps.PRIORITY"),
        ("wait_to_restore_short", "gold", "aps.WAIT_TO_RESTORE"),
    ];
    assert_all_caught("aps", &table);
}

#[test]
fn every_planted_frer_fault_is_caught() {
    let table = [
        ("drops_restart_the_timer", "gold", "frer.LOSS"),
        ("errored_frame_never_judged", "outages", "protection.STUCK"),
        ("history_shifts_by_one", "gold", "frer.LOSS"),
        ("history_survives_timeout", "hostile", "frer.LOSS"),
        ("last_byte_cut", "gold", "frer.listener.MISMATCH"),
        ("late_frame_forgotten", "gold", "frer.DUPLICATE"),
        ("latent_base_never_saved", "gold", "frer.LATENT_ERROR"),
        ("latent_threshold_off_by_one", "hostile", "frer.LATENT_ERROR"),
        ("lost_counts_gaps", "bronze", "protection.READBACK"),
        ("no_wraparound", "silver", "frer.LOSS"),
        ("number_skips_zero", "silver", "frer.talker.MISMATCH"),
        ("rogue_counted_as_discarded", "gold", "frer.LATENT_ERROR"),
        ("shaper_ignored", "gold", "protection.SHAPER_ENVELOPE"),
        ("simultaneous_copy_uncounted", "gold", "frer.LATENT_ERROR"),
        ("tag_before_vlan", "gold", "frer.talker.MISMATCH"),
        ("tagless_frame_passes", "silver", "frer.TAGLESS"),
        ("window_edge_ahead", "gold", "frer.ROGUE"),
        ("window_edge_behind", "gold", "frer.ROGUE"),
    ];
    assert_all_caught("frer", &table);
}

#[test]
fn a_group_that_follows_its_protocol_too_slowly_misses_the_limits() {
    let project = Project::copy_of("rtl/protection");
    let slow = "[test.slow]\naps = { degrade_frames = 100, faults = ['errored_frames'], max_loss = '1%' }\n";
    project.write("aps.toml", project.read("aps.toml") + slow);
    assert_caught(&project, "aps.toml", "slow", "aps.SWITCH_TIME", "slow detection");
    project.write(
        "aps.toml",
        project.read("aps.toml") + "[waive]\n'aps.SWITCH_TIME' = 'to see the loss'",
    );
    assert_caught(&project, "aps.toml", "slow", "aps.LOSS", "slow detection");
}

#[test]
fn ends_that_disagree_are_caught() {
    let project = Project::with_fault("aps", "far_end_degrade_ignored");
    let bench = project.bench_file("aps");
    let waivers =
        ["PRIORITY", "MESSAGE", "SWITCH_TIME"].map(|rule| format!("'aps.{rule}' = 'to go on'\n"));
    project.write(&bench, project.read(&bench) + "[waive]\n" + &waivers.concat());
    assert_caught(&project, &bench, "gold", "aps.AGREEMENT", "an end that does not follow");
}

#[test]
fn e2e_a_second_eliminator_passes_from_a_bench_file_alone() {
    let project = Project::copy_of("examples/frer_eliminator");
    let counts = &project.run(["run", "bench.toml", "--json"]).passes()["counts"];
    assert!(counts["faults"].as_u64() > Some(0) && counts["frames"].as_u64() > Some(500));
    project.edit("bench.toml", "window_edge = \"accept_ahead\"", "");
    assert_caught(&project, "bench.toml", "protection", "frer.ROGUE", "another window edge");
}

#[test]
fn e2e_a_second_aps_block_passes_from_a_bench_file_alone() {
    let project = Project::copy_of("examples/aps_selector");
    let json = project.run(["run", "bench.toml", "--json"]).passes();
    assert!(json["passed"] == 2 && json["counts"]["switches timed"].as_u64() > Some(0));
    project.edit("bench.toml", "wait_to_restore / cycle", "wait_to_restore / cycle / 2");
    assert_caught(&project, "bench.toml", "protection", "aps.WAIT_TO_RESTORE", "half the wait");
}

#[test]
fn a_wrong_bench_file_is_refused_at_its_line() {
    let eliminator = [
        ("members = 2", "members = 3", "`receive` must give 3 interfaces, not 2", "receive = "),
        ("members = 2", "member = 2", "did you mean `members`?", "member = 2"),
        ("= 32", "= 16", "use a window of 32, or lower max_skew", "sequence_window = 16"),
        ("\"50 MHz\"", "\"5 MHz\"", "lower link_bandwidth to 14.4 Mb/s", "link_bandwidth"),
        ("100 Mb/s", "100 MB/s", "write bits per second", "link_bandwidth"),
        ("strip_tag = false", "faults = ['errored_frames']", "`red` has no TUSER", "receive = "),
        (", tlast = \"red_eof\"", "", "`red` has no TLAST", "receive = "),
        ("\"blue\"]", "\"merged\"]", "`merged` is already in use", "output = "),
        ("\"blue\"]", "\"bleu\"]", "did you mean `blue`?", "receive = "),
        ("+ rogue", "+ rouge", "did you mean `rogue`?", "n_dropped"),
        ("n_passed", "n_past", "did you mean `n_passed`?", "n_past"),
        (
            "[protection.pins]",
            "[protection.aps]\n[protection.pins]",
            "of one function",
            "[protection.",
        ),
        ("[protection.pins]", "[protection.egress]\n[protection.pins]", "no shapers", "egress"),
        ("output = ", "selected = 'red_rdy'\noutput = ", "no use for `pins.selected`", "selected"),
        (
            "[protection.pins]",
            "[test.a]\nfrer.priority = 9\n[protection.pins]",
            "use 0 to 7",
            "priority = 9",
        ),
        (
            "[protection.pins]",
            "[test.a]\naps.commands = true\n[protection.pins]",
            "no [protection.aps]",
            "aps.commands",
        ),
    ];
    let selector = [
        ("\"1+1 unidirectional\"", "\"1:1\"", "the ends cannot switch together", "aps_frames"),
        ("\"1+1 unidirectional\"", "\"1+1 unidirectonal\"", "`1+1 unidirectional`", "architecture"),
        (
            "time_scale",
            "hold_off = '100 ms'\ntime_scale",
            "alone can take 103 ms",
            "max_switch_time",
        ),
        (
            "link_up = \"!signal_lost\"",
            "",
            "nothing shows that a link is down",
            "continuity_interval",
        ),
        ("!signal_lost", "send_tvalid", "send_tvalid", "link_up"),
        ("\"on_spare\"", "\"west_command\"", "but it is an input", "selected"),
        ("selected = \"on_spare\"", "", "`selected` must give 2 bits, not 0", "[protection.pins]"),
        ("input = \"add\"", "input = \"add0\"", "must hold both ends", "add0"),
        ("/ cycle", "/ ns", "does not fit in 24 bits", "restore_cycles"),
        (
            "[protection.aps]",
            "[protection]\nlatency = 100_000\n[protection.aps]",
            "no shorter than a whole congestion",
            "latency",
        ),
        ("clear = 1, ", "", "`clear` has no code", "codes"),
        ("[test.commands]", "[test.commands]\nresets = true", "cannot be reset", "resets"),
    ];
    let mut wrong = Vec::new();
    for (example, cases) in [("frer_eliminator", &eliminator[..]), ("aps_selector", &selector)] {
        for (from, to, cause, line) in cases {
            let project = Project::copy_of(&format!("examples/{example}"));
            project.edit("bench.toml", from, to);
            let Outcome { code, stderr, .. } =
                project.run(["run", "bench.toml", "--cycles", "1000"]);
            if code != 2 || !["bench.toml:", cause, line].iter().all(|text| stderr.contains(text)) {
                wrong.push(format!("`{to}` should say `{cause}` at `{line}`:\n{stderr}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_setup_value_must_lie_in_writable_fields() {
    for (line, cause) in [
        ("degrade = 0x100", "outside the fields, which are 0xffff00ff"),
        ("'status.request' = 1", "no bit that can be written"),
    ] {
        let project = Project::copy_of("rtl/protection");
        project.edit("aps.toml", "enable = 1", line);
        project.run(["run", "aps.toml", "--test", "gold"]).exits(2).says(cause);
    }
}

#[test]
fn a_timer_that_outlasts_the_run_is_reported_as_not_tested() {
    let project = Project::copy_of("examples/aps_selector");
    let run = || project.run(["run", "bench.toml", "--test", "protection"]);
    assert!(!run().exits(0).stdout.contains("not tested"));
    project.edit("bench.toml", "\"300 ms\"", "\"1 min\"");
    run().exits(0).says("not tested: `wait_to_restore`");
}

/// IEEE 802.1AS time sync over one link: the shaper may run ahead by one receipt timeout, and a
/// fault delays one direction by up to the asymmetry that the clocks must tolerate.
struct TimeSync {
    sync_interval: Time,
    receipt_timeout: u64,
    largest_asymmetry: Time,
}

impl Mapping for TimeSync {
    fn plan(&self) -> Result<Plan> {
        let (cir, pir) = (Rate::mbps(200.0), Rate::mbps(400.0));
        let cbs = cir.bytes_in(self.sync_interval * self.receipt_timeout);
        Ok(Plan {
            shaper: ShaperParameters { cir, pir, cbs, initial_credit: cbs, floor: -cbs },
            thresholds: Thresholds { low: cbs / 4.0, high: cbs * 0.75 },
            burst: 512.0,
            frames: FrameSizes::default(),
            paths: vec!["port".into()],
            two_way: true,
            members: None,
            path_delay: Time::us(1),
            faults: vec![FaultKind::Delay, FaultKind::LinkDown],
            silent_outages: true,
            added_delay: self.largest_asymmetry,
            double_faults: false,
            bytes_per_fault: 0.0,
        })
    }
}

fn run_time_sync(mask: &str) -> Result<pinwright::vip::Outcome> {
    let mut design = Design::new();
    design.sources.push(repo("tests/designs/protection/wires.sv"));
    design.parameters.insert("MASK".into(), mask.into());
    let mut env = Env::new(Model::new(&library(&design), 1, &[])?, Choices::new(1), 300_000);
    env.add_clock("clk", &ClockConfig::default())?;
    let wire = |name: &str, role| -> Result<Vec<Wiring>> {
        let config = InterfaceConfig::new(Bus::AxiStream.name(), role, &format!("{name}_"));
        let config = InterfaceConfig { count: Some(Number::Literal(2)), ..config };
        Interface::expand(&env, name, &config)?.iter().map(|end| Wiring::of(&env, end)).collect()
    };
    let wirings = Wirings {
        input: wire("in", Role::Source)?,
        transmit: wire("tx", Role::Sink)?,
        receive: wire("rx", Role::Source)?,
        output: wire("out", Role::Sink)?,
    };
    let sync = TimeSync {
        sync_interval: Time::us(40),
        receipt_timeout: 3,
        largest_asymmetry: Time::us(8),
    };
    attach(&mut env, &ProtectionConfig::default(), &Function::Other(sync.plan()?), wirings, None)?;
    env.simulate()
}

#[test]
fn a_third_function_needs_only_a_mapping() {
    let outcome = run_time_sync("8'hff").unwrap();
    let counts = &outcome.findings.counts;
    assert_eq!(outcome.failure, None);
    assert!(counts["faults"] > 1 && counts["frames"] > counts["frames lost"], "{counts:?}");
    let broken = run_time_sync("8'hfe").unwrap().failure.unwrap();
    assert!(broken.rule.starts_with("relay.receiver."), "{broken}");
}

#[test]
fn a_short_regression_covers_everything() {
    let aps =
        ["silver", "defects", "hold_off", "commands", "register_reset", "register_read_write"];
    for (design, tests) in [("aps", &aps[..]), ("frer", &[])] {
        let tests = tests.iter().flat_map(|test| ["--test", test]);
        let command = ["regress", design, "--json", "--until-coverage", "100", "--seeds", "40"];
        let json = pinwright(command.into_iter().chain(tests)).passes();
        assert_eq!(json["coverage"]["functional"], 100.0);
    }
}

#[test]
#[ignore = "500 seeds of each test take about 25 CPU-minutes"]
fn five_hundred_seeds_pass_and_cover_everything() {
    pinwright(["regress", "aps", "frer", "--json", "--seeds", "500", "--goal", "100"]).passes();
}
