//! The command line: arguments in, exit code out.

mod completions;
mod doctor;
mod example;
mod generate;
mod harness;
mod init;
mod list;
mod merge;
mod options;
mod paths;
mod progress;
mod regress;
mod replay;
mod report;
mod rerun;
mod run;
mod shrink;
mod verdict;

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::OnceLock;

use clap::{Parser, Subcommand};

use crate::base::{Error, Result};

/// Verifies SystemVerilog with Verilator and Rust.
#[derive(Parser)]
#[command(name = "pinwright", version, after_help = EXIT_CODES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

const EXIT_CODES: &str = "Exit codes: 0 passed; 1 the design failed a check or a coverage goal was \
                          missed; 2 bad usage or input; 3 a build or a tool failed.";

#[derive(Subcommand)]
enum Command {
    Init(init::Init),
    Run(run::Run),
    Regress(Box<regress::Regress>),
    Merge(merge::Merge),
    Replay(replay::Replay),
    Shrink(shrink::Shrink),
    Report(report::Report),
    #[command(hide = true)]
    Excerpt(report::Excerpt),
    Gen(generate::Generate),
    List(list::List),
    Example(example::Example),
    Doctor(doctor::Doctor),
    Completions(completions::Completions),
    #[command(hide = true)]
    Worker,
    #[command(hide = true)]
    SlurmTask {
        folder: std::path::PathBuf,
    },
    Schema(init::Schema),
}

/// Whether the design passed, which decides between exit codes 0 and 1.
type Passed = bool;

impl Command {
    fn execute(self) -> Result<Passed> {
        match self {
            Self::Init(command) => command.execute(),
            Self::Schema(command) => command.execute(),
            Self::Run(command) => command.execute(),
            Self::Regress(command) => command.execute(),
            Self::Merge(command) => command.execute(),
            Self::Replay(command) => command.execute(),
            Self::Shrink(command) => command.execute(),
            Self::Report(command) => command.execute(),
            Self::Excerpt(command) => command.execute(),
            Self::Gen(command) => command.execute(),
            Self::List(command) => command.execute(),
            Self::Example(command) => command.execute(),
            Self::Doctor(command) => command.execute(),
            Self::Completions(command) => command.execute(),
            Self::Worker => crate::regress::serve().map(|()| true),
            Self::SlurmTask { folder } => crate::regress::run_slurm_task(&folder).map(|()| true),
        }
    }
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let result = match Arguments::try_parse() {
        Ok(arguments) => arguments.command.execute(),
        Err(usage) => {
            if usage.use_stderr() {
                print_error_object(&usage);
            }
            usage.exit()
        }
    };
    let unwritten = |cause| Err(Error::tool(format!("cannot write the result: {cause}")));
    match UNWRITTEN.get().map_or(result, unwritten) {
        Ok(passed) => ExitCode::from(u8::from(!passed)),
        Err(error) => fail(&error),
    }
}

/// Reports an error, and gives its exit code.
fn fail(error: &Error) -> ExitCode {
    remark(error);
    print_error_object(error);
    ExitCode::from(error.exit_code())
}

fn print_error_object(error: &impl Display) {
    if std::env::args_os().any(|argument| argument == "--json") {
        print(serde_json::json!({ "status": "error", "message": error.to_string() }));
    }
}

/// Why a line of the result was lost.
static UNWRITTEN: OnceLock<io::Error> = OnceLock::new();

/// Writes a line of the result. A reader that has gone away does not change the verdict.
fn print(line: impl Display) {
    match writeln!(io::stdout(), "{line}") {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => _ = UNWRITTEN.set(cause),
        _ => {}
    }
}

/// Writes a line that is not part of the result.
fn remark(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}
