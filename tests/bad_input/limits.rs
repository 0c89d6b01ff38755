//! Tries each limit of docs/limits.md, at its edge and past it, under caps on memory and time.

use std::fs::File;
use std::process::Command;

use crate::support::{Outcome, Project, cache};

/// Runs `pinwright` with 20 s of processor time and 2 GiB of address space.
fn capped(project: &Project, arguments: &[&str]) -> Outcome {
    let mut command = Command::new("prlimit");
    command.args(["--cpu=20", "--as=2147483648", env!("CARGO_BIN_EXE_pinwright")]).args(arguments);
    command.current_dir(project.root()).env("PINWRIGHT_CACHE", cache()).env("PINWRIGHT_OPT", "0");
    Outcome::of(&mut command)
}

/// The largest size that is accepted, the text for a size, and part of the refusal.
type Limit = (usize, fn(usize) -> String, &'static str);

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

fn assert_limits(limits: &[Limit], attempt: impl Fn(&str) -> Outcome) {
    for (most, text, refusal) in limits {
        let at_limit = attempt(&text(*most));
        assert!(matches!(at_limit.code, 0 | 1), "{refusal}: {:.600}", at_limit.stderr);
        attempt(&text(most + 1)).exits(2).says(refusal);
    }
}

fn run_worker(project: &Project, tables: &str) -> Outcome {
    project.write("bench.toml", project.read("worker.toml") + tables);
    capped(project, &["run", "bench.toml", "--test", "traffic", "--cycles", "10"])
}

fn always(expression: String) -> String {
    format!("[rule.r]\nalways = \"{expression}\"")
}

#[test]
fn expressions_rules_and_cover_points() {
    let project = Project::copy_of("tests/designs/rules");
    let limits: [Limit; 10] = [
        (4096, |n| always(format!("{:n$}", 1)), "4096 bytes"),
        (199, |n| always("(".repeat(n) + "1" + &")".repeat(n)), "200 levels"),
        (127, |n| always(format!("shadow[{}:0] + 1", n - 1)), "127 bits"),
        (65536, |n| always(format!("{n}'h0 == 0")), "fits its size"),
        (1024, |n| always(format!("$past(shadow, {n}) == shadow")), "1024 samples"),
        (15, |n| always("$stable(".repeat(n) + "ack" + &")".repeat(n)), "100000 operations"),
        (1024, |n| format!("[rule.r]\ncount = {n}\nalways = '{{}} >= 0'"), "over 1024"),
        (1 << 20, |n| format!("[rule.r]\nwhen = '0'\nthen = '1'\nafter = {n}"), "over 1048576"),
        (4096, |n| format!("[cover.c]\nvalue = 'job.key'\nbins = {n}"), "1 to 4096"),
        (
            256,
            |n| format!("[cover]\nc = {{ value = 'job.key', bins = {n} }}\nx.cross = ['c', 'c']"),
            "at most 65536",
        ),
    ];
    assert_limits(&limits, |tables| run_worker(&project, tables));
}

#[test]
fn a_rule_that_waits_for_ever_more_is_stopped() {
    let project = Project::copy_of("tests/designs/rules");
    let rule = "[rule.r]\nwhen = '1'\nlet.n = '{job_key, status, left, done.waited}'\nthen = '0'\neventually = true";
    project.write("bench.toml", project.read("worker.toml") + rule);
    let outcome =
        capped(&project, &["run", "bench.toml", "--test", "traffic", "--cycles", "30000"]);
    outcome.exits(2).says("4096 triggers open");
}

#[test]
fn files_and_their_nesting() {
    let project = Project::copy_of("tests/designs/rules");
    File::create(project.path("huge")).unwrap().set_len((64 << 20) + 1).unwrap();
    capped(&project, &["run", "./huge"]).exits(2).says("64 MiB");
    capped(&project, &["gen", "huge", "-o", "out"]).exits(2).says("64 MiB");
    run_worker(&project, "[memory.m]\npreload.file = 'huge'").exits(2).says("64 MiB");
    run_worker(&project, &format!("[rule]\nr = {}", "[".repeat(100_000))).exits(2).says("recurs");
    project
        .write("deep.json", "{\"entry\": [{\"fields\": {\"a\": ".to_owned() + &"[".repeat(100_000));
    capped(&project, &["gen", "deep.json", "-o", "out"]).exits(2);

    let limits: [Limit; 2] = [
        (
            128,
            |n| format!("[memory.m]\npreload = {{ file = 'a.hex', word_bytes = {n} }}"),
            "1 to 128",
        ),
        (64, |n| each(n - 1, |i| format!("[clock.c{i}]\npin = []\n")), "at most 64"),
    ];
    project.write("a.hex", "1234");
    assert_limits(&limits, |tables| run_worker(&project, tables));
    let jumps: Limit = (1 << 16, |n| each(n, |i| format!("@{:x} 01\n", (i + 1) << 12)), "distant");
    assert_limits(&[jumps], |text| {
        project.write("a.hex", text);
        run_worker(&project, "[memory.m]\npreload = { file = 'a.hex', word_bytes = 1 }")
    });
}

#[test]
fn interfaces_arrays_and_crosses() {
    let project = Project::new();
    project.write(
        "t.sv",
        "module t(input clk, input v, output r, input [12:0] i, input [4096:0] big, input [4095:0] fits,
           input [70:64] high, input [70:65] higher); assign r = v; endmodule",
    );
    let run = |tables: &str| {
        project.write("bench.toml", format!("design.sources = 't.sv'\nclock.clk = {{}}\n{tables}"));
        capped(&project, &["run", "bench.toml", "--cycles", "10"])
    };
    const BUS: &str = "[interface.a]\nbus = 'valid_only'\nrole = 'monitor'\n";
    let limits: [Limit; 5] = [
        (0, |n| always(format!("!{}[i]", ["fits", "big"][n])), "4096 elements"),
        (0, |n| always(format!("!{}[i + 65]", ["high", "higher"][n])), "outside [70:65]"),
        (1024, |n| format!("{BUS}count = {n}\npins.valid = 'fits[{{}}]'"), "over 1024"),
        (
            1 << 16,
            |n| format!("{BUS}latency = {n}\npins = {{ valid = 'v', answer = 'r' }}"),
            "65536",
        ),
        (16, |n| format!("[cover]\nc.when = 'v'\nx.cross = [{}]", "'c',".repeat(n)), "16 points"),
    ];
    assert_limits(&limits, run);
}

#[test]
fn filelists() {
    let project = Project::copy_of("tests/designs/rules");
    let bench = project.read("worker.toml").replace("sources = \"worker.sv\"", "filelists = '0.f'");
    project.write("bench.toml", bench);
    let run = || capped(&project, &["run", "bench.toml", "--cycles", "100"]);
    for (depth, code) in [(32, 0), (33, 2)] {
        (0..depth).for_each(|n| _ = project.write(format!("{n}.f"), format!("-f {}.f", n + 1)));
        project.write(format!("{depth}.f"), "worker.sv");
        run().exits(code);
    }
    project.write("0.f", "-DA ".repeat(1_000_001));
    run().exits(2).says("1000000 words");
}

#[test]
fn generator_configurations() {
    let project = Project::new();
    let limits: [Limit; 5] = [
        (256, |n| each(n, |i| format!("fields.f{i} = 1\n")) + "[[entry]]", "256 fields"),
        (65536, |n| format!("fields.f = {n}\n[[entry]]"), "65536"),
        (64, |n| format!("fields.{} = 1\n[[entry]]", "f".repeat(n)), "64 characters"),
        (65536, |n| format!("[[entry]]\nshuffle = true\nsub_vectors = {n}"), "sub-vectors"),
        (
            4096,
            |n| format!("[[entry]]\nfields.data.values = [{}]", each(n, |i| format!("{i},"))),
            "4096",
        ),
    ];
    let generate = |text: &str| {
        project.write("config.toml", text);
        capped(&project, &["gen", "config.toml", "-o", "out.bin"])
    };
    assert_limits(&limits, generate);
    generate("[[entry]]\ncount = 1_000_000_001").exits(2).says("1000000000 vectors");
}

#[test]
fn register_maps() {
    let project = Project::copy_of("examples/registers");
    let bench = project.read("bench.toml");
    let bench = bench.split("[registers.register]").next().unwrap();
    let list = |tables: &str| {
        project.write("bench.toml", format!("{bench}{tables}"));
        capped(&project, &["list", "bench.toml"])
    };
    let limits: [Limit; 3] = [
        (
            512,
            |n| format!("[registers.register.r]\noffset = 0\nfields.f.bits = 0\nwidth = {}", 8 * n),
            "4096",
        ),
        (
            64,
            |n| {
                format!(
                    "[registers.register.r]\noffset = 0\nwidth = 128\nfields.f.bits = '{}:0'",
                    n - 1
                )
            },
            "64",
        ),
        (
            1 << 20,
            |n| format!("[registers.register.r]\noffset = 0\nstride = 8\ncount = {n}"),
            "1048576",
        ),
    ];
    assert_limits(&limits, list);
    project.write("map.xml", "<a>".repeat(100_000) + &"</a>".repeat(100_000));
    project.write("bench.toml", bench.replace("unmapped =", "import = 'map.xml'\nunmapped ="));
    capped(&project, &["list", "bench.toml"]).exits(2).says("64 levels");
}

#[test]
fn hierarchies() {
    let project = Project::copy_of("tests/designs/rules");
    let chain =
        |n| each(n, |i| format!("m{i}.instances.u = 'm{}'\n", i + 1)) + &format!("m{n} = {{}}");
    let wide = |n| each(n, |i| format!("m0.instances.u{i} = 'm1'\n")) + "m1 = {}";
    // At each limit, the description is accepted and Verilator is asked for its top module.
    for (modules, cause) in [
        (chain(32), "'m0' was not found"),
        (chain(33), "32 deep"),
        (wide(4096), "'m0' was not found"),
        (wide(4097), "4096 instances"),
    ] {
        run_worker(&project, &format!("[module]\n{modules}")).exits(2).says(cause);
    }
}
