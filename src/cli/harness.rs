//! The `main` of a Rust bench: a test harness for Cargo and nextest, and every subcommand.

use std::env;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};

use clap::CommandFactory;
use libtest_mimic::{Failed, Trial};

use super::options::open;
use super::{Arguments, fail, print};
use crate::base::{Error, Result};
use crate::bench::{RustBench, Target};
use crate::sim::Variant;

impl RustBench {
    /// Runs the bench as the `main` of a `harness = false` test. Given a subcommand of
    /// `pinwright`, it does that. Otherwise it runs each test once, with the seed in
    /// `PINWRIGHT_SEED` or else 1, and takes the arguments of Rust's test harness.
    pub fn main(self) -> ExitCode {
        let first = env::args_os().nth(1).unwrap_or_default();
        let is_subcommand =
            first == "help" || Arguments::command().find_subcommand(first).is_some();
        let ran = self
            .install()
            .and_then(|target| if is_subcommand { Ok(super::main()) } else { test(&target) });
        ran.unwrap_or_else(|error| fail(&error))
    }
}

fn test(target: &Target) -> Result<ExitCode> {
    let arguments = libtest_mimic::Arguments::from_args();
    let shows_output = arguments.nocapture || arguments.show_output;
    let trials = open(target, Variant::default())?.tests.into_iter().map(|test| {
        Trial::test(test.name.clone(), move || run_apart(&test.name, shows_output))
            .with_ignored_flag(test.config.skip)
    });
    Ok(libtest_mimic::run(&arguments, trials.collect()).exit_code())
}

/// Runs a test in a process of its own, so that a crash or state in DPI code reaches no other.
fn run_apart(test: &str, shows_output: bool) -> Result<(), Failed> {
    let program = env::current_exe()?;
    let mut command = Command::new(&program);
    command.args(["run", &format!("--test={test}"), "--out"]);
    command.arg(program.with_file_name("pinwright-out"));
    if let Some(seed) = env::var_os("PINWRIGHT_SEED").filter(|seed| !seed.is_empty()) {
        command.arg("--seed").arg(seed);
    }
    let output = command.output()?;
    let printed = [output.stderr, output.stdout].concat();
    let printed = String::from_utf8_lossy(&printed);
    if !output.status.success() {
        return Err(format!("{printed}({})", output.status).into());
    }
    if shows_output {
        print(printed.trim_end());
    }
    Ok(())
}

/// Becomes the Rust bench that a run record names, with the same arguments. It returns only if
/// that cannot be done.
pub(super) fn hand_over(program: &Path) -> Error {
    let cause = match env::current_exe() {
        Ok(own) if own == program => "it no longer holds a bench".to_owned(),
        _ => Command::new(program).args(env::args_os().skip(1)).exec().to_string(),
    };
    Error::input(format!("cannot start the run's Rust bench, {}: {cause}", program.display()))
        .help("build it and give it this command: `cargo test --test NAME -- SUBCOMMAND RUN`")
}
