//! The message and help for a stdio server that gives no reply.

use std::sync::LazyLock;

use regex::Regex;

use super::wording::{Wording, request};
use crate::site::mcp::{McpExchange, ProcessLog};
use crate::text::{pattern, quote};
use crate::transport::Failure;

const LINES_SHOWN: usize = 15;
static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;]*m"));
/// The line of a crash that names its cause, such as "KeyError: 'API_KEY'". Node.js prints more after it.
static ERROR_LINE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\W*[A-Za-z0-9_.]*(Error|Exception|ERROR|error|panic|FATAL|fatal)( \[[A-Z_]+\])?:"));

pub fn no_reply(exchange: &McpExchange, log: &ProcessLog) -> Wording {
    let request = request(exchange);
    let has_ended = matches!(exchange.fetched.outcome, Err(Failure::Dropped(_)));
    let mut message = match (log.end.early_exit, &exchange.interruption) {
        (Some(status), _) => format!("the server ended before it answered {request} ({status})"),
        (None, Some(timeout)) => format!("the server does not answer {request}: {timeout}"),
        (None, None) => format!("the server closed its standard output before it answered {request}"),
    };
    let lines = error_lines(log);
    if let Some(cause) = cause_among(&lines) {
        message += &format!("; its standard error says {}", quote(cause.trim()));
    }
    let help = if has_ended || log.end.early_exit.is_some() {
        "Run the command by hand, and mend what it complains of. It gets ard-lint's environment and working directory, so set any key that it needs there. It must keep running until its standard input closes."
    } else {
        "See that the command serves stdio and not HTTP, and that it writes each reply as one line and flushes it. If it is only slow to start, as when npx or uvx must download it, raise --timeout."
    };
    Wording::new(message, help)
}

fn cause_among(lines: &[String]) -> Option<&String> {
    // npm begins with a bare code, gives the cause next, and ends with the path of its log.
    let is_from_npm = |line: &&String| line.starts_with("npm error ") || line.starts_with("npm ERR! ");
    let npm_cause = lines.iter().filter(is_from_npm).find(|line| line.split(' ').nth(2) != Some("code"));
    lines.iter().rfind(|line| ERROR_LINE.is_match(line)).or(npm_cause).or(lines.last())
}

/// The last lines of the server's standard error, under a heading. `None` if the message already quotes all of it.
pub fn end_of_standard_error(log: &ProcessLog) -> Option<String> {
    let lines = error_lines(log);
    if lines.len() < 2 {
        return None;
    }
    let shown = &lines[lines.len().saturating_sub(LINES_SHOWN)..];
    Some(format!("the end of its standard error:\n  {}", shown.join("\n  ")))
}

fn error_lines(log: &ProcessLog) -> Vec<String> {
    let plain = COLOUR.replace_all(&log.end.standard_error, "");
    plain.lines().filter(|line| !line.trim().is_empty()).map(String::from).collect()
}
