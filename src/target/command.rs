//! The command that starts a stdio MCP server.

use std::ffi::OsString;

use crate::secrets::{self, Secrets};

/// A shorter value in the environment is more likely a word or a switch than a key.
const MIN_KEY_LENGTH: usize = 8;

/// A program and its arguments. Only the words after `probe --` on the command line become one.
#[derive(Clone, PartialEq, Eq)]
pub struct ServerCommand {
    pub program: OsString,
    pub arguments: Vec<OsString>,
    /// The keys in its arguments and its environment, which the server may repeat in an error.
    secrets: Vec<String>,
}

impl ServerCommand {
    pub fn new(program: OsString, arguments: Vec<OsString>) -> Self {
        let words: Vec<String> = arguments.iter().map(|word| word.to_string_lossy().into()).collect();
        let mut secrets = secrets_in_arguments(&words);
        for (name, value) in std::env::vars_os() {
            if names_a_secret(&name.to_string_lossy()) && value.len() >= MIN_KEY_LENGTH {
                secrets.push(value.to_string_lossy().into());
            }
        }
        Self { program, arguments, secrets }
    }

    /// Whether it is only one word, and that word is a URL.
    pub fn is_a_url(&self) -> bool {
        self.arguments.is_empty() && self.program.to_string_lossy().contains("://")
    }

    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.secrets.iter().map(String::as_str)
    }

    /// The command line, with its secrets masked.
    pub fn shown(&self) -> String {
        let words: Vec<_> =
            [&self.program].into_iter().chain(&self.arguments).map(|word| word.to_string_lossy()).collect();
        Secrets::new(self.secrets()).mask(&words.join(" ")).into_owned()
    }
}

impl std::fmt::Debug for ServerCommand {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.shown().fmt(f)
    }
}

fn names_a_secret(name: &str) -> bool {
    let last_word = name.rsplit(['-', '_']).next().unwrap_or_default().to_lowercase();
    secrets::is_credential(name) || ["key", "pat", "pass"].contains(&last_word.as_str())
}

/// Finds the values in `--token VALUE`, `--token=VALUE`, `TOKEN=VALUE`, `Authorization: VALUE` and URLs.
fn secrets_in_arguments(words: &[String]) -> Vec<String> {
    let mut found = Vec::new();
    let mut previous = "";
    for word in words {
        if previous.starts_with('-') && !previous.contains('=') && names_a_secret(previous) && !word.starts_with('-') {
            found.push(word.clone());
        } else if let Some((name, value)) = word.split_once(['=', ':'])
            && names_a_secret(name)
        {
            found.push(value.trim().into());
        } else if word.contains("://") {
            found.extend(secrets::in_target(word).into_iter().map(|span| word[span].to_owned()));
        }
        previous = word;
    }
    found
}
