//! The `main` of a Rust bench: a test harness for Cargo and nextest, and every subcommand.

use std::os::unix::process::{CommandExt, parent_id};
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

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
        let ran = self.install().and_then(|target| match is_subcommand(&target)? {
            true => Ok(super::main()),
            false => test(&target),
        });
        ran.unwrap_or_else(|error| fail(&error))
    }
}

/// Whether the first argument is a subcommand, and not a filter that is spelt like one.
fn is_subcommand(target: &Target) -> Result<bool> {
    let first =
        env::args_os().nth(1).and_then(|first| first.into_string().ok()).unwrap_or_default();
    if first != "help" && Arguments::command().find_subcommand(&first).is_none() {
        return Ok(false);
    }
    let Some(cargo) = cargo_arguments() else { return Ok(true) };
    // `cargo test report` and `cargo test -- report` give this program the same arguments.
    let mut halves = cargo.splitn(2, |word| word == "--");
    let (before, after) = (halves.next().unwrap_or_default(), halves.next().unwrap_or_default());
    if after.first() != Some(&first) {
        return Ok(!before.contains(&first));
    }
    // Taking a filter for a subcommand that runs no test would pass with nothing run.
    let is_in_a_name = || {
        let bench = open(target, Variant::default());
        bench.is_ok_and(|bench| bench.tests.iter().any(|test| test.name.contains(&first)))
    };
    if after.len() == 1 && !["run", "regress"].contains(&&*first) && is_in_a_name() {
        let help =
            format!("to filter, write `cargo test {first}`; for the subcommand, add an option");
        return Err(
            Error::input(format!("`{first}` is a subcommand and part of a test's name")).help(help)
        );
    }
    Ok(true)
}

/// The command line of the Cargo that started this program, if one did.
fn cargo_arguments() -> Option<Vec<String>> {
    let parent = Path::new("/proc").join(parent_id().to_string());
    if parent.join("exe").canonicalize().ok()? != fs::canonicalize(env::var_os("CARGO")?).ok()? {
        return None;
    }
    let line = fs::read(parent.join("cmdline")).ok()?;
    Some(String::from_utf8_lossy(&line).split_terminator('\0').map(str::to_owned).collect())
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
