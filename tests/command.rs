//! The commands around the work: `example`, `doctor` and `completions`, pipes and colour.

mod support;

use std::fs::{self, File};

use support::{Outcome, Project, files_in, pinwright, repo};

#[test]
fn every_example_is_described_and_runs_as_it_says() {
    let listed = pinwright(["example"]);
    let names: Vec<_> =
        listed.exits(0).stdout.lines().map(|line| line.split_once("  ").unwrap()).collect();
    assert_eq!(names.len(), fs::read_dir(repo("examples")).unwrap().count());
    for (name, about) in names {
        assert!(!about.trim().is_empty(), "examples/{name} has no `# ` line at the top of a file");
        let project = Project::new();
        let written = project.run(["example", name, "."]);
        let commands = written.exits(0).stdout.lines().filter_map(|line| line.strip_prefix("  "));
        let commands: Vec<Vec<&str>> = commands.map(|line| line.split(' ').collect()).collect();
        assert!(!commands.is_empty(), "examples/{name} has nothing to run");
        // The Rust project is a member of this workspace, and `tests/docs` builds it apart.
        for command in commands.iter().filter(|command| command[0] == "pinwright") {
            project.run(&command[1..]).exits(0);
        }
    }
}

#[test]
fn the_rust_example_is_whole_and_names_where_pinwright_is() {
    let project = Project::new();
    project.run(["example", "rust", "mine", "--git", "file:///a \"b\""]).exits(0);
    let names = |folder: &std::path::Path| {
        let files = files_in(folder).into_iter();
        Vec::from_iter(files.map(|file| file.strip_prefix(folder).unwrap().to_owned()))
    };
    assert_eq!(names(&project.path("mine")), names(&repo("examples/rust")));
    let manifest: toml::Table = project.read("mine/Cargo.toml").parse().unwrap();
    assert_eq!(manifest["dev-dependencies"]["pinwright"]["git"].as_str(), Some("file:///a \"b\""));
    let own: toml::Table = Project::copy_of("examples/rust").read("Cargo.toml").parse().unwrap();
    assert_eq!(manifest["test"], own["test"]);
}

#[test]
fn an_example_replaces_no_file() {
    let project = Project::new();
    project.write("fifo/fifo.sv", "mine");
    project.run(["example", "fifo"]).exits(2).says("fifo.sv exists already");
    assert_eq!((project.read("fifo/fifo.sv"), files_in(project.root()).len()), ("mine".into(), 1));
    project.write("rust/tests", "mine");
    project.run(["example", "rust"]).exits(2).says("rust/tests exists already");
    project.run(["example", "fifi"]).exits(2).says("did you mean `fifo`?");
}

#[test]
fn e2e_doctor_shows_what_it_found_and_what_to_install() {
    pinwright(["doctor"]).exits(0).says("ok      Verilator     5.0");
    let project = Project::new();
    let without = |variable| Outcome::of(project.command().arg("doctor").env(variable, "/absent"));
    without("VERILATOR").exits(3).says("MISSING Verilator").says("apt-get install verilator");
    without("CXX").exits(3).says("MISSING C++ compiler");
}

#[test]
fn completions_name_the_subcommands_and_bash_reads_them() {
    for shell in ["bash", "zsh", "fish"] {
        pinwright(["completions", shell]).exits(0).says("replay").says("cycles");
    }
    let project = Project::new();
    project.write("script", project.run(["completions", "bash"]).stdout);
    let complete = "source ./script; COMP_WORDS=(pinwright doc) COMP_CWORD=1; \
        _pinwright pinwright doc pinwright; echo ${COMPREPLY[@]}";
    assert_eq!(Outcome::of(project.command_of("bash").args(["-c", complete])).stdout, "doctor\n");
}

#[test]
fn a_closed_pipe_changes_no_exit_code() {
    let project = Project::copy_of("examples/fifo");
    for (arguments, code) in [
        (&["run", "bench.toml", "--cycles", "300"][..], 0),
        (&["run", "absent.toml", "--json"], 2),
        (&["completions", "bash"], 0),
        (&["--help"], 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = project.command();
        command.args(arguments).stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(command.status().unwrap().code(), Some(code), "{arguments:?}");
    }
}

#[test]
fn a_result_that_cannot_be_written_is_an_error() {
    let project = Project::copy_of("examples/fifo");
    let mut command = project.command();
    command.args(["run", "bench.toml", "--cycles", "300", "--json"]);
    let full = File::options().write(true).open("/dev/full").unwrap();
    Outcome::of(command.stdout(full)).exits(3).says("No space left");
}

#[test]
fn no_color_turns_colour_off_on_a_terminal() {
    let project = Project::new();
    let on_a_terminal = |no_color: &str| {
        let mut command = project.command_of("script");
        command.args(["-qc", "\"$PROGRAM\" --help", "/dev/null"]).env("SHELL", "/bin/sh");
        command.env("PROGRAM", env!("CARGO_BIN_EXE_pinwright")).env("TERM", "xterm");
        Outcome::of(command.env("NO_COLOR", no_color)).says("Usage:").stdout.contains('\x1b')
    };
    assert_eq!([on_a_terminal(""), on_a_terminal("1")], [true, false]);
}

#[test]
fn bad_usage_is_json_too_and_a_design_is_not_a_bench() {
    let project = Project::copy_of("examples/fifo");
    let usage = project.run(["run", "bench.toml", "--seed", "x", "--json"]);
    assert_eq!(usage.exits(2).json()["status"], "error");
    project.run(["run", "fifo.sv"]).exits(2).says("pinwright init");
}

#[test]
fn replay_takes_other_parameters() {
    let project = Project::copy_of("tests/designs/buses");
    let failure = project.run(["run", "widen.toml", "-G", "FAULT=1", "--json"]).fails();
    let run = failure["dir"].as_str().unwrap();
    project.run(["replay", run, "-G", "FAULT=0", "+verbose"]).exits(0).says("plusargs differ");
    project.run(["replay", run]).exits(1);
}

#[test]
fn a_path_of_the_wrong_kind_is_bad_input_and_nothing_is_written() {
    let project = Project::copy_of("examples/fifo");
    project.patch("fifo/all_ones_corrupted");
    let regress = ["regress", "bench.toml", "--seeds", "1", "--out", "results", "--json"];
    let failure = project.run(regress).fails();
    let run = failure["dir"].as_str().unwrap();
    project.write("memory.toml", fs::read(repo("examples/stimulus/memory.toml")).unwrap());
    project.write("file", "mine");
    std::os::unix::fs::symlink("absent", project.path("link")).unwrap();
    let (before, long) = (files_in(project.root()), "x".repeat(300));
    let refuses = |command: &str, paths: &[(&str, &str)]| {
        for (path, cause) in paths {
            project.run(command.split(' ').chain([*path])).exits(2).says(cause);
        }
    };

    let below =
        [("file/new", "file is not a folder"), ("link/new", "link is not"), (&long, "too long")];
    let (replay, shrink) = (format!("replay {run} --out"), format!("shrink {run} --out"));
    let simulating = ["run bench.toml --out", "regress bench.toml --out", &replay, &shrink];
    for command in
        simulating.iter().chain(&["merge results --out", "report results --out", "example fifo"])
    {
        refuses(command, &below);
        refuses(command, &[("file", "file is not a folder"), ("link", "link is not a folder")]);
    }
    for command in ["gen memory.toml -o", "regress bench.toml --rank", "merge results --rank"] {
        refuses(command, &below);
        refuses(command, &[("results", "names a folder"), ("new/", "names a folder")]);
    }
    refuses("init fifo.sv -o", &below);

    for command in [
        "run bench.toml --play",
        "regress bench.toml --list",
        "gen -o new",
        "init -o new",
        "init -o new -f",
    ] {
        refuses(command, &[("results", "results"), ("file/new", "file/new")]);
    }
    for command in
        ["merge", "report", "replay", "shrink", "init fifo.sv -o new -I", "example rust --path"]
    {
        refuses(command, &[("file", "file"), ("absent", "absent")]);
    }
    assert_eq!((files_in(project.root()), project.read("file")), (before, "mine".into()));
}
