//! A server that runs as a child process, within limits. This is the only code that starts a program for a target.

mod group;

use std::collections::VecDeque;
use std::io;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::Mutex;
use tokio::task::JoinHandle;
use tokio::time::timeout;

pub use group::stop_all_servers;

use super::Failure;
use crate::target::ServerCommand;
use group::ProcessGroup;

/// How long a server has to end once its input is closed, and again once it is told to.
const TIME_TO_END: Duration = Duration::from_secs(1);
/// This much of the end of standard error is kept.
const ERROR_BYTES: usize = 16 << 10;

/// A running server. Dropping it kills it, and every process that it started.
pub struct ServerProcess {
    child: Child,
    group: ProcessGroup,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    /// What has been read of the next line. It is kept here, since a read may be given up halfway.
    line: Vec<u8>,
    bytes_read: usize,
    max_output: usize,
    has_closed_output: bool,
    errors: Arc<Mutex<VecDeque<u8>>>,
    error_reader: JoinHandle<()>,
}

/// How a server's process ended.
#[derive(Default)]
pub struct ProcessEnd {
    /// Its status, if it ended while a reply was due.
    pub early_exit: Option<ExitStatus>,
    /// The last whole lines of its standard error.
    pub standard_error: String,
}

impl ServerProcess {
    /// Starts the program, with no shell. At most `max_output` bytes of its standard output will be read.
    pub fn start(command: &ServerCommand, max_output: usize) -> io::Result<Self> {
        let mut program = Command::new(&command.program);
        program.args(&command.arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // These hold the user's credentials for other servers.
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"ARD_LINT_")) {
            program.env_remove(name);
        }
        let (mut child, group) = ProcessGroup::spawn(program.kill_on_drop(true))?;
        let input = child.stdin.take().expect("it is piped");
        let output = BufReader::new(child.stdout.take().expect("it is piped"));
        let errors = Arc::default();
        let error_reader = tokio::spawn(keep_end(child.stderr.take().expect("it is piped"), Arc::clone(&errors)));
        Ok(Self {
            child,
            group,
            input,
            output,
            line: Vec::new(),
            bytes_read: 0,
            max_output,
            has_closed_output: false,
            errors,
            error_reader,
        })
    }

    /// A closed input is no failure here. The server's output, which may still hold its last words, shows that it ended.
    pub async fn write_line(&mut self, line: &str) {
        let _ = self.input.write_all(format!("{line}\n").as_bytes()).await;
    }

    pub async fn read_line(&mut self) -> Result<Bytes, Failure> {
        let room = self.max_output.saturating_sub(self.bytes_read + self.line.len());
        let _ = (&mut self.output).take(room as u64).read_until(b'\n', &mut self.line).await;
        if self.line.ends_with(b"\n") {
            self.bytes_read += self.line.len();
            return Ok(std::mem::take(&mut self.line).into());
        }
        if self.bytes_read + self.line.len() >= self.max_output {
            self.bytes_read = self.max_output;
            self.line = Vec::new();
            return Err(Failure::TooLarge(self.max_output));
        }
        self.has_closed_output = true;
        Err(Failure::Dropped("the server closed its standard output".into()))
    }

    /// Output that no line break has ended.
    pub fn take_unfinished_line(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.line)
    }

    /// Ends the server as MCP asks: by closing its input, then by SIGTERM, and then by SIGKILL.
    pub async fn stop(self) -> ProcessEnd {
        let Self { mut child, group, input, has_closed_output, errors, mut error_reader, .. } = self;
        let mut early_exit = child.try_wait().ok().flatten().filter(|status| !status.success());
        // What the server writes from here on is about our ending it, unless it was ending already.
        let mut standard_error = whole_lines(&errors).await;
        drop(input);
        let exit = timeout(TIME_TO_END, child.wait()).await.ok().and_then(Result::ok);
        if exit.is_none() {
            group.terminate();
            let _ = timeout(TIME_TO_END, child.wait()).await;
        }
        drop(group);
        let _ = child.kill().await;
        if has_closed_output {
            early_exit = exit;
            let _ = timeout(TIME_TO_END, &mut error_reader).await;
            standard_error = whole_lines(&errors).await;
        }
        error_reader.abort();
        ProcessEnd { early_exit, standard_error }
    }
}

/// Reads standard error for as long as it is open, since a full pipe would stop the server.
async fn keep_end(mut stream: ChildStderr, kept: Arc<Mutex<VecDeque<u8>>>) {
    let mut chunk = vec![0; ERROR_BYTES];
    while let Ok(length @ 1..) = stream.read(&mut chunk).await {
        let mut kept = kept.lock().await;
        kept.extend(&chunk[..length]);
        let excess = kept.len().saturating_sub(ERROR_BYTES);
        kept.drain(..excess);
    }
}

/// A line that has lost its start is left out, because a secret in it could no longer be recognised.
async fn whole_lines(kept: &Mutex<VecDeque<u8>>) -> String {
    let mut kept = kept.lock().await;
    let was_cut = kept.len() == ERROR_BYTES;
    let text = String::from_utf8_lossy(kept.make_contiguous()).into_owned();
    if was_cut { text.split_once('\n').unwrap_or_default().1.into() } else { text }
}
