use std::process::ExitCode;

fn main() -> ExitCode {
    ard_lint::run(std::env::args_os())
}
