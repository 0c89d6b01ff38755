//! The `pinwright` command.

fn main() -> std::process::ExitCode {
    pinwright::cli::main()
}
