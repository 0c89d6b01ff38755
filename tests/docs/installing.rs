//! The pages whose commands call Cargo. `make test-install` runs these.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::Page;
use crate::commands::shell;
use crate::support::{Outcome, Project, repo};

/// A shell with a home of its own, whose builds are unoptimised and share their dependencies.
fn shell_with_cargo(project: &Project, bin: &Path, block: &str) -> Command {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("manual");
    fs::create_dir_all(target.join("debug")).unwrap();
    let _ = symlink("debug", target.join("release"));
    let mut shell = shell(project, bin, block);
    shell.env("CARGO_TARGET_DIR", target).env("CARGO_INSTALL_ROOT", project.root());
    for profile in ["DEV", "RELEASE"] {
        for (key, value) in [
            ("OPT_LEVEL", "0"),
            ("DEBUG", "false"),
            ("DEBUG_ASSERTIONS", "false"),
            ("OVERFLOW_CHECKS", "false"),
            ("LTO", "false"),
            ("INCREMENTAL", "false"),
        ] {
            shell.env(format!("CARGO_PROFILE_{profile}_{key}"), value);
        }
    }
    for (variable, folder) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
        let usual = || env::home_dir().unwrap().join(folder).into();
        shell.env(variable, env::var_os(variable).unwrap_or_else(usual));
    }
    // Building the tests has fetched every crate.
    shell.env("HOME", project.root()).env("CARGO_NET_OFFLINE", "true");
    shell
}

#[test]
#[ignore = "builds Pinwright again"]
fn the_installed_command_does_what_the_readme_shows() {
    let project = Project::new();
    project.write("fifo.sv", fs::read(repo("examples/fifo/fifo.sv")).unwrap());
    for page in ["docs/install.md", "README.md"].map(Page::read) {
        for block in page.blocks("sh") {
            let mut shell = shell_with_cargo(&project, &project.path("bin"), block);
            if block.starts_with("make ") || block.starts_with("scripts/") {
                shell.current_dir(repo(""));
            }
            Outcome::of(&mut shell).exits(0);
        }
    }
    assert!(project.path("bin/pinwright").is_file());
    assert!(project.read(".zfunc/_pinwright").contains("regress"));
}

#[test]
#[ignore = "builds Pinwright again"]
fn the_rust_example_passes_and_cargo_filters_its_tests() {
    let project = Project::new();
    let bin = Path::new(env!("CARGO_BIN_EXE_pinwright")).parent().unwrap();
    let run = |block: &str| Outcome::of(&mut shell_with_cargo(&project, bin, block));
    project.write("benches/Cargo.lock", fs::read(repo("Cargo.lock")).unwrap());
    for block in Page::read("docs/rust.md").blocks("sh") {
        run(block).exits(0).says("test start_is_ignored_while_busy ... ok");
    }

    project.edit("benches/tests/divider.rs", "\"start_is_ignored_while_busy\"", "\"list_report\"");
    let test = |arguments: &str| run(&format!("cd benches && cargo test {arguments}"));
    for filter in ["report", "list", "--quiet list", "report -- --nocapture"] {
        test(filter).exits(0).says("1 passed; 0 failed");
    }
    test("--test divider worker").exits(0).says("3 filtered out");
    test("--test divider -- list").exits(2).says("cargo test list");
    test("--test divider -- list --json").exits(0).says("\"list_report\"");
    test("--test locker -- list").exits(0).says("a random test in Rust");
    test("--test divider -- regress --seeds 2 --cycles 200").exits(0).says("PASS: 6 passed");
}
