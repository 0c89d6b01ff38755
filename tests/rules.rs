//! The user's temporal rules and cover points.

mod support;

use std::fmt::Write;

use pinwright::base::Draw;
use pinwright::bench::RunRecord;
use support::{Outcome, Project, repo};

/// The worker's bench, with more tables.
fn worker(tables: &str) -> Project {
    let project = Project::copy_of("tests/designs/rules");
    project.write("bench.toml", project.read("worker.toml") + tables);
    project
}

fn run(project: &Project, arguments: &[&str]) -> Outcome {
    project.run(["run", "bench.toml", "--json"].iter().chain(arguments))
}

fn record(project: &Project) -> RunRecord {
    let files = support::files_in(&project.path("pinwright-out"));
    RunRecord::load(files.iter().find(|file| file.ends_with("run.json")).unwrap()).unwrap()
}

/// The tables in the manual's page.
fn documented() -> String {
    let page = std::fs::read_to_string(repo("docs/rules.md")).unwrap();
    page.split("```toml").skip(1).map(|block| block.split("```").next().unwrap()).collect()
}

/// Each rule, the fault that it catches, and what it then says.
const RULES: [(&str, &str, &str); 17] = [
    ("always = '$onehot(status.state)'", "two_states", "is false; status.state = 6"),
    ("never = 'busy && done_valid'", "busy_while_done", "is true; busy = 1, done_valid = 1"),
    ("always = '~(busy & done_valid)'", "busy_while_done", "is false"),
    ("never = 'level < -4'", "level_too_low", "level = 0xb"),
    ("always = 'lamps[1] == done_valid && lamps[4] == busy'", "lamp_stuck", "lamps[1] = 0"),
    ("when = 'status.state[1]'\nthen = 'left <= Longest'", "slow", "although `status.state[1]`"),
    ("when = 'job.transfer'\nthen = 'ack'\nafter = 2", "late_ack", "false 2 cycles after"),
    (
        "when = '$rose(ack)'\nthen = '$past(job.transfer, 2)'",
        "late_ack",
        "$past(job.transfer, 2) = 0",
    ),
    (
        "when = 'job.transfer'\nthen = 'done_valid'\nwithin = 'Longest + 2'",
        "slow",
        "did not come within 9 cycles of `job.transfer` in cycle",
    ),
    ("then = 'booted'\nwithin = 5", "slow_boot", "of the end of reset"),
    (
        "when = 'job.transfer'\nthen = 'busy'\nafter = 1\nuntil = 'done_valid'",
        "busy_blinks",
        "before `done_valid`",
    ),
    (
        "when = '$rose(busy)'\nthen = '!job_ready'\nuntil = '$fell(busy)'\nwithin = 8",
        "slow",
        "`$fell(busy)` did not come within 8 cycles",
    ),
    (
        "when = 'job.transfer'\nlet.tag = 'job.tag'\n\
         then = 'done.transfer && done.tag == tag'\neventually = true",
        "drops",
        "never came after `job.transfer` in cycle",
    ),
    (
        "when = 'job.transfer'\nlet = { tag = 'job_tag', slot = 'status.jobs[1:0]' }\n\
         then = 'tags[slot] == tag'\nafter = 1",
        "wrong_slot",
        "slot = ",
    ),
    (
        "when = '!$past(job.transfer)'\nthen = '$stable(shadow)'",
        "shadow_drifts",
        "$past(shadow) = 0x",
    ),
    (
        "on = 'done'\nalways = \"status.jobs == $past(status.jobs) + 4'd1\"",
        "counts_twice",
        "$past(",
    ),
    (
        "when = 'job.transfer'\nlet.tag = 'job.tag'\nthen = 'done_tag == tag'\nafter = 1\n\
         until = 'done.transfer'\neventually = true\nabout = 'the tag comes back'",
        "wrong_tag",
        "the tag comes back: ",
    ),
];

#[test]
fn e2e_every_form_passes_a_correct_design_through_resets() {
    let tables = RULES.iter().enumerate().map(|(n, rule)| format!("[rule.r{n}]\n{}\n", rule.0));
    let project = worker(&(tables.collect::<String>() + &documented()));
    for seed in ["1", "2", "3"] {
        assert_eq!(run(&project, &["--seed", seed]).passes()["passed"], 2);
    }
    let coverage = record(&project).outcome.coverage;
    assert!(coverage.holes().all(|hole| !hole.point.starts_with("rule.")));
    assert!(coverage.points.contains_key("rule.r5"));
}

#[test]
fn every_form_catches_a_broken_design_and_shows_the_values() {
    for (rule, fault, message) in RULES {
        let project = worker(&format!("[rule.mine]\n{rule}"));
        let outcome = run(&project, &["--test", "traffic", &format!("+fault={fault}")]);
        let failure = outcome.fails_rule("rule.mine");
        assert!(failure["message"].as_str().unwrap().contains(message), "{rule}\n{failure:#}");
    }
}

#[test]
fn deadlines_are_exact() {
    let timed = |timing: &str| {
        let project = worker(&format!("[rule.r]\nwhen = 'job.transfer'\nthen = 'ack'\n{timing}"));
        run(&project, &["--test", "traffic"]).code
    };
    let timings = ["after = 1", "after = 2", "after = 3", "within = 1", "within = 2"];
    assert_eq!(timings.map(timed), [1, 0, 1, 1, 0]);
    assert_eq!(["after = 2\nwithin = 2", "after = 3\nwithin = 4"].map(timed), [0, 1]);
}

#[test]
fn the_run_waits_for_a_deadline_past_its_end_and_past_the_watchdog() {
    let project = worker("[rule.r]\nwhen = '$rose(booted)'\nthen = '!booted'\nwithin = 9000");
    let failure = run(&project, &["--test", "traffic", "--cycles", "100"]).fails_rule("rule.r");
    assert!(failure["cycle"].as_u64().unwrap() > 9000);
    // A rule that is triggered for ever must not keep the run alive.
    run(&worker("[rule.r]\nwhen = 'booted'\nthen = 'booted'\nafter = 6000"), &[]).passes();
}

#[test]
fn unless_count_and_waivers_apply() {
    let blinks = ["--test", "traffic", "+fault=busy_blinks"];
    let rule = "[rule.r]\nwhen = '$rose(busy)'\nthen = 'busy'\nuntil = 'done_valid'\n";
    run(&worker(&format!("{rule}unless = 'left == 5'")), &blinks).passes();
    let waived = worker(&format!("{rule}[waive]\n'rule.r' = 'known'"));
    run(&waived, &blinks).passes();
    assert!(record(&waived).outcome.waivers[0].violations > 1);
    let each = worker("[rule.lamp]\ncount = 4\nnever = 'lamps[{} + 1] && busy'");
    run(&each, &[]).fails_rule("rule.lamp3");
}

#[test]
fn a_rule_that_is_never_triggered_is_a_hole() {
    let project = worker("[rule.idle]\nwhen = 'busy && done_valid'\nthen = '0'");
    run(&project, &["--test", "traffic"]).passes();
    let coverage = record(&project).outcome.coverage;
    assert!(coverage.holes().any(|hole| hole.to_string() == "rule.idle.triggered"));
}

#[test]
fn rules_alone_are_checks_but_do_not_excuse_an_idle_channel() {
    let project = worker("");
    let pins_only = project.read("worker.toml").split("[interface").next().unwrap().to_owned();
    let unfed = "[interface.done]\nbus = 'valid_ready'\nrole = 'sink'\nprefix = 'done_'";
    project.write("bench.toml", format!("{pins_only}{unfed}\n[rule.r]\nnever = 'busy'"));
    run(&project, &[]).fails_rule("EMPTY");
    project.write("bench.toml", format!("{pins_only}[rule.r]\nthen = 'booted'\nwithin = 5"));
    run(&project, &[]).passes();
    project.write("bench.toml", format!("{pins_only}[rule.r]\nwhen = 'busy'\nthen = 'booted'"));
    run(&project, &[]).fails_rule("EMPTY");
}

#[test]
fn bad_tables_are_refused_at_their_line() {
    for (table, cause) in [
        ("[rule.r]\nalways = 'bussy'", "did you mean `busy`?"),
        ("[rule.r]\nalways = 'job'", "write `job.transfer`"),
        ("[rule.r]\nalways = 'boot_counter'", "`probes`"),
        ("[rule.r]\nalways = 'lamps[0]'", "outside [4:1]"),
        ("[rule.r]\nalways = 'job.tag[4]'", "outside [3:0]"),
        ("[rule.r]\nalways = 'shadow + 1'", "at most 127 bits"),
        ("[rule.r]\nalways = 'busy |=> ack'", "`when`, `then`"),
        ("[rule.r]\nalways = '$past(busy, 1025)'", "at most 1024"),
        ("[rule.r]\nalways = 'nope[left][left][left]'", "there is no pin"),
        ("[rule.r]\nthen = 'busy'", "write `always`"),
        ("[rule.r]\nwithin = 3\nnever = 'busy'", "goes with `then`"),
        ("[rule.r]\nwhen = 'busy'", "exactly one of"),
        ("[rule.r]\nwithin = 1\nafter = 2\nthen = 'busy'", "less than `after`"),
        ("[rule.r]\nafter = 1048577\nthen = 'busy'", "over 1048576"),
        ("[cover.c]\nbins = [8]\nvalue = 'job.length'", "from 0 to 7, not 8"),
        ("[cover.c]\nbins = 4097\nvalue = 'job.key'", "1 to 4096"),
        ("[cover.c]\nvalue = 'shadow'", "at most 64 bits"),
        ("[cover.c]\ncross = ['a', 'b']", "no cover point `a`"),
        ("[cover.'job.gap']\nwhen = 'busy'", "already a cover point"),
        (
            "[cover.x]\ncross = ['c', 'c']\n[cover.c]\nvalue = 'job.key'\nbins = 257",
            "at most 65536",
        ),
    ] {
        let project = worker(table);
        let line = project.read("worker.toml").lines().count() + 1;
        let outcome = run(&project, &[]);
        outcome.exits(2).says(cause);
        let at = |line| outcome.stderr.contains(&format!("bench.toml:{line}:"));
        assert!(at(line) || at(line + 1), "{}", outcome.stderr);
    }
}

const COVERS: &str = r#"
[cover.length]
on = "job"
value = "length"
[cover.tag]
on = "job"
value = "tag"
bins = { low = [0, 7], high = [8, 15], odd_low = { values = [1, 3, [5, 5], 7] } }
[cover.both]
cross = ["length", "tag"]
[cover.level]
value = "level"
bins = [-4, [0, "Longest"]]
[cover.stalled]
when = "done.waited > 2"
[cover.key]
on = "job"
value = "key"
bins.magic = 0x5eed_cafe
[cover.byte]
value = "job_key[15:8]"
when = "job.transfer"
bins = 2
"#;

#[test]
fn bins_count_what_the_log_shows() {
    let project = worker(COVERS);
    run(&project, &["--test", "traffic", "--waves"]).passes();
    let files = support::files_in(&project.path("pinwright-out"));
    let log = project.read(files.iter().find(|file| file.ends_with("transactions.log")).unwrap());
    let field = |line: &str, name: &str| {
        let value = line.split_whitespace().find_map(|word| word.strip_prefix(name))?;
        u64::from_str_radix(value.trim_start_matches("=0x"), 16).ok()
    };
    let jobs: Vec<[u64; 3]> = (log.lines())
        .filter_map(|line| Some([field(line, "length")?, field(line, "tag")?, field(line, "key")?]))
        .collect();
    let count =
        |test: &dyn Fn(&[u64; 3]) -> bool| jobs.iter().filter(|job| test(job)).count() as u64;
    let points = record(&project).outcome.coverage.points;
    assert!(jobs.len() > 100);
    for length in 0..8 {
        assert_eq!(points["length"][&length.to_string()], count(&|job| job[0] == length));
        let odd_low = count(&|job| job[0] == length && job[1] < 8 && job[1] % 2 == 1);
        assert_eq!(points["both"][&format!("{length},odd_low")], odd_low);
    }
    assert_eq!(points["tag"]["low"], count(&|job| job[1] < 8));
    assert_eq!(points["byte"]["128..255"], count(&|job| job[2] & 0x8000 != 0));
    assert_eq!((points["both"].len(), points["key"]["magic"], points["level"]["0..7"]), (24, 0, 0));
    assert!(points["level"]["-4"] > 3000 && points["stalled"]["hit"] > 0);
}

#[test]
fn covering_a_field_leaves_the_traffic_alone_until_steering_aims_it() {
    let digest = |tables| run(&worker(tables), &[]).passes()["digest"].clone();
    assert_eq!(digest(""), digest(COVERS));

    let unreachable =
        "[exclude]\n'level.0..7' = 'it is constant'\n'job.*' = 'built in'\n'done.*' = 'too'";
    let closes = |tables: &str, more: &[&str]| {
        let project = worker(&format!("{COVERS}{unreachable}\n{tables}"));
        let goal =
            ["regress", "bench.toml", "--until-coverage", "100", "--seeds", "10", "--seed", "1"];
        project.run(goal.iter().chain(more))
    };
    closes("", &[]).exits(0);
    closes("", &["--blind"]).exits(1).says("magic");
    // Steering stays inside a constraint.
    let within =
        "[interface.job.fields]\nkey = [0, 0xffff]\n[rule.r]\nalways = 'job.key <= 0xffff'";
    let constrained = closes(within, &["--json"]);
    assert_eq!(constrained.exits(1).says("magic").json()["failed"], 0);
}

#[test]
fn steering_aims_an_axi_stream_too() {
    let project = Project::new();
    project.write(
        "t.sv",
        "module t(input clk, input s_tvalid, output s_tready, input [31:0] s_tdata, input [15:0] s_tid);
           assign s_tready = 1;
         endmodule",
    );
    let bench = "design.sources = 't.sv'
        clock.clk = {}
        cycles = 500
        interface.s = { bus = 'axi_stream', role = 'source', prefix = 's_' }
        cover.word = { on = 's', value = 'data', bins = [0x1234_5678] }
        cover.label = { on = 's', value = 'id', bins = [0x4321] }
        exclude.'s.*' = 'built in'";
    project.write("bench.toml", bench);
    let goal = ["regress", "bench.toml", "--until-coverage", "100", "--seeds", "10", "--seed", "1"];
    project.run(goal).exits(0);
    project.run(goal.iter().chain(&["--blind", "--out", "blind"])).exits(1).says("word");
}

/// A random expression over the pins of `sizes`.
fn expression(draw: &mut Draw, depth: u32) -> String {
    const LEAVES: [&str; 14] = [
        "a", "b", "c", "d", "e", "s", "t", "3", "100", "4'hc", "8'sh85", "'hff", "c[9:3]",
        "e[70:60]",
    ];
    const INFIX: [&str; 14] =
        ["+", "-", "*", "&", "|", "^", "==", "!=", "<", ">=", "&&", "||", "+", "-"];
    if depth == 0 {
        return draw.pick(&LEAVES).unwrap().to_string();
    }
    let mut inner = || {
        let depth = draw.below(depth.into()) as u32;
        expression(draw, depth)
    };
    let (x, y, z) = (inner(), inner(), inner());
    match draw.below(12) {
        0 => format!("({}{x})", draw.pick(&["-", "~", "!", "&", "|", "^", "~&"]).unwrap()),
        1 => format!("({x} {} b[2:0])", draw.pick(&["<<", ">>", ">>>"]).unwrap()),
        2 => format!("({x} != 0 ? {y} : {z})"),
        3 => format!("{}({x})", draw.pick(&["$signed", "$unsigned", "$onehot0"]).unwrap()),
        4 => format!("({{b, a[2:0], s}} {} {x})", draw.pick(&["+", "==", "<"]).unwrap()),
        5 => format!("(d[b[3:0] +: 5] {} {x})", draw.pick(&["+", "-"]).unwrap()),
        _ => format!("({x} {} {y})", draw.pick(&INFIX).unwrap()),
    }
}

#[test]
fn expressions_have_the_values_that_verilator_gives_them() {
    let (mut draw, mut rtl, mut rules) = (Draw::new(1), String::new(), String::new());
    for n in 0..200 {
        let text = format!("{} + 1'sb0", expression(&mut draw, 4));
        writeln!(rtl, "  assign r[{n}] = 127'({{{text}}});").unwrap();
        writeln!(rules, "[rule.r{n}]\nalways = \"{{{text}}} == r[{n}]\"").unwrap();
    }
    let project = Project::new();
    let ports = "input clk, input a0, input [7:0] a, input [4:0] b, input [31:0] c, input [63:0] d,
        input [99:0] e, input signed [5:0] s, input signed [39:0] t, output [126:0] r [200]";
    project.write("sizes.sv", format!("module sizes({ports});\n{rtl}endmodule\n"));
    let bench =
        "design = { sources = 'sizes.sv', verilator_flags = ['-Wno-lint', '-Wno-WIDTHCONCAT'] }
        [clock.clk]
        [interface.in]
        bus = 'valid_only'
        role = 'source'
        pins = { a = 'a', b = 'b', c = 'c', d = 'd', e = 'e', s = 's', t = 't' }\n";
    project.write("bench.toml", format!("{bench}{rules}"));
    run(&project, &["--cycles", "2000"]).passes();
}
