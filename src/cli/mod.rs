//! The command line: arguments, configuration, and a file or folder per subcommand.

mod args;
mod config;
#[cfg(test)]
mod config_schema;
mod credentials;
mod diff;
mod headers;
mod help;
mod init;
mod interrupt;
mod lint;
mod output;
mod rule_list;
mod settings;
mod try_command;
mod values;

use std::ffi::OsString;
use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;

use clap::CommandFactory;

use crate::parallel::STACK_SIZE;
use crate::transport::MemoryTransport;
use crate::{secrets, text};
use args::{Cli, Command, LintArgs};

const WRONG_USAGE: u8 = 2;

/// How a command that ran to its end came out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Passed,
    Failed,
}

impl Status {
    fn passed_if(condition: bool) -> Self {
        if condition { Self::Passed } else { Self::Failed }
    }
}

/// Why a command could not run. Every typed error is put into words here, on its way to standard error.
pub struct CommandError {
    message: String,
}

impl<E: Display> From<E> for CommandError {
    fn from(error: E) -> Self {
        Self { message: error.to_string() }
    }
}

type CommandResult = Result<Status, CommandError>;

/// Runs `ard-lint` with these arguments, the first being the program's name.
///
/// It writes to standard output and standard error, and gives 0 for a pass, 1 for findings and 2 for wrong usage.
/// Ctrl-C ends the process.
pub fn run(args: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> ExitCode {
    let cli = match Cli::from_arguments(args.into_iter().map(Into::into).collect()) {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return if error.use_stderr() { ExitCode::from(WRONG_USAGE) } else { ExitCode::SUCCESS };
        }
    };
    if cfg!(panic = "abort") {
        exit_on_panic();
    }
    interrupt::watch();
    if matches!(&cli.command, Some(Command::Probe(args)) if !args.server_command.is_empty()) {
        interrupt::watch_termination();
    }
    match on_a_deep_stack(move || dispatch(cli)) {
        Ok(Status::Passed) => ExitCode::SUCCESS,
        Ok(Status::Failed) => ExitCode::from(1),
        Err(error) => {
            tell(&format!("error: {}", error.message));
            ExitCode::from(WRONG_USAGE)
        }
    }
}

/// Runs the main command with `web` in place of the network. It gives whether the run passed, or why it could not run.
///
/// It starts no thread for a target, so the caller needs a stack of `STACK_SIZE`, and may pause tokio's clock.
pub async fn lint_in_memory(args: Vec<String>, web: MemoryTransport) -> Result<bool, String> {
    let cli = Cli::from_arguments(args.into_iter().map(OsString::from).collect()).map_err(|error| error.to_string())?;
    let args = LintArgs { transport: Some(Arc::new(web)), ..cli.lint };
    match lint::run_without_threads(args).await {
        Ok(status) => Ok(status == Status::Passed),
        Err(error) => Err(error.message),
    }
}

/// A release build cannot unwind. Without this, a panic would end it by a signal, and leave a stdio server running.
fn exit_on_panic() {
    std::panic::set_hook(Box::new(|panic| {
        // The panic's message is left out, because it may quote a secret.
        let place = panic.location().map(|place| format!(" at {place}")).unwrap_or_default();
        tell(&format!("error: an internal error{place} ended the run"));
        let _servers_stopped = crate::transport::stop_all_servers();
        std::process::exit(WRONG_USAGE.into());
    }));
}

fn on_a_deep_stack(command: impl FnOnce() -> CommandResult + Send + 'static) -> CommandResult {
    let thread = std::thread::Builder::new().stack_size(STACK_SIZE).spawn(command)?;
    thread.join().unwrap_or_else(|_| Err("an internal error ended the run".into()))
}

fn dispatch(cli: Cli) -> CommandResult {
    match cli.command {
        None => with_runtime(|runtime| lint::run(cli.lint, runtime)),
        Some(Command::Try(args)) => with_runtime(|runtime| try_command::run(*args, runtime)),
        Some(Command::Probe(args)) => with_runtime(|runtime| lint::run((*args).try_into()?, runtime)),
        Some(Command::Init(args)) => with_runtime(|runtime| init::run(*args, runtime)),
        Some(Command::Rules { format }) => print_and_pass(&rule_list::render(format)),
        Some(Command::Explain { rule }) => print_and_pass(&rule.page()),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "ard-lint", &mut script);
            print_and_pass(&String::from_utf8_lossy(&script))
        }
    }
}

fn with_runtime(command: impl FnOnce(&tokio::runtime::Handle) -> CommandResult) -> CommandResult {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .enable_all()
        .build()
        .map_err(|error| format!("cannot start: {error}"))?;
    let outcome = command(runtime.handle());
    runtime.shutdown_background();
    outcome
}

/// Writes a message for the user on standard error.
fn tell(message: &str) {
    // Masking comes first, because shortening could hide the shape of a secret.
    let masked = secrets::mask_patterns(message);
    let _ = writeln!(std::io::stderr(), "{}", text::printable(&text::shorten_quotes(&masked)));
}

fn print(text: &str) -> Result<(), CommandError> {
    let mut stdout = output::Stdout::default();
    let written = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush());
    written.map_err(|error| format!("cannot write the output: {error}").into())
}

fn print_and_pass(text: &str) -> CommandResult {
    print(text)?;
    Ok(Status::Passed)
}
