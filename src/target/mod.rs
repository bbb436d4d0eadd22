//! What the user typed, read as a site, a catalog URL, a file, a directory or a command.

mod command;

use std::fmt;
use std::path::{Path, PathBuf};

use url::{Host, Origin, Url};

pub use command::ServerCommand;

use crate::secrets::{self, mask_target};
use crate::text::quote;
use crate::web::hosts;

/// A missing file with one of these endings is a mistyped path: none of them is a top-level domain.
const FILE_ENDINGS: [&str; 12] =
    ["json", "jsonc", "json5", "jsonld", "yaml", "yml", "toml", "txt", "html", "htm", "xml", "bak"];

/// One thing to check: a site, a catalog or a directory.
#[derive(Clone, Debug)]
pub struct Target {
    /// The text as it was typed, which may hold a secret.
    pub label: String,
    pub location: Location,
    /// Whether it came from a list or a catalog that a stranger may have written. Such a target may not be at a
    /// non-public address.
    pub is_untrusted: bool,
}

/// Where a target is read from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    Web(Url),
    File(PathBuf),
    Stdin,
    Directory(PathBuf),
    /// A program that is started as a stdio MCP server.
    Command(ServerCommand),
}

/// A domain or URL in an error. It can be printed only with its password and the keys in its query masked.
#[derive(Clone)]
pub struct Masked(String);

impl Masked {
    pub fn new(address: impl Into<String>) -> Self {
        Self(address.into())
    }
}

impl fmt::Display for Masked {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&mask_target(&self.0))
    }
}

impl fmt::Debug for Masked {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(&mask_target(&self.0), f)
    }
}

/// Why a text names no target.
#[derive(Debug, thiserror::Error)]
pub enum TargetError {
    #[error("{}: no such file or directory{}", quote(&.0.to_string()), hint_for_bare_word(.0))]
    NoSuchPath(Masked),
    #[error("{} is not a domain or URL: {cause}", quote(&.typed.to_string()))]
    InvalidAddress { typed: Masked, cause: AddressFault },
    #[error("a target may not hold a user name or password; send credentials with --header")]
    HasCredentials,
}

/// What is wrong with a domain or URL.
#[derive(Debug, thiserror::Error)]
pub enum AddressFault {
    #[error(transparent)]
    Syntax(url::ParseError),
    #[error("only http and https are supported")]
    Scheme,
    #[error("a name holds only letters, digits and hyphens between its dots")]
    HostName,
}

fn hint_for_bare_word(typed: &Masked) -> &'static str {
    if typed.0.contains(['.', '/', '\\']) { "" } else { " (a domain has a dot, as in example.com)" }
}

impl Target {
    /// Reads a target that the user typed. `-` is standard input.
    pub fn from_argument(typed: &str) -> Result<Self, TargetError> {
        let location = if typed == "-" { Location::Stdin } else { locate(typed)? };
        Ok(Self { label: typed.into(), location, is_untrusted: false })
    }

    /// Reads a line of a `--targets` list.
    pub fn from_list(line: &str) -> Result<Self, TargetError> {
        Ok(Self { label: line.into(), location: locate(line)?, is_untrusted: true })
    }

    pub fn from_command(command: ServerCommand) -> Self {
        Self { label: command.shown(), location: Location::Command(command), is_untrusted: false }
    }

    /// The text as it was typed, with its secrets masked.
    pub fn shown(&self) -> String {
        if self.url().is_some() { mask_target(&self.label).into() } else { self.label.clone() }
    }

    /// The keys in a URL's query, such as a preview's bypass token, or those that a command is given.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        let spans = if self.url().is_some() { secrets::in_target(&self.label) } else { Vec::new() };
        let in_command = self.command().into_iter().flat_map(ServerCommand::secrets);
        spans.into_iter().map(|span| &self.label[span]).chain(in_command)
    }

    pub fn command(&self) -> Option<&ServerCommand> {
        match &self.location {
            Location::Command(command) => Some(command),
            _ => None,
        }
    }

    pub fn url(&self) -> Option<&Url> {
        match &self.location {
            Location::Web(url) => Some(url),
            _ => None,
        }
    }
}

/// An existing path wins over a domain of the same name.
fn locate(typed: &str) -> Result<Location, TargetError> {
    let path = Path::new(typed);
    match path.metadata() {
        Ok(metadata) if metadata.is_dir() => Ok(Location::Directory(path.into())),
        Ok(_) => Ok(Location::File(path.into())),
        Err(_) if looks_like_path(typed) => Err(TargetError::NoSuchPath(Masked::new(typed))),
        Err(_) => Ok(Location::Web(web_address(typed)?)),
    }
}

/// Whether a bare header, which is meant for one origin, would go to more than one.
pub fn are_several_origins(mut origins: impl Iterator<Item = Origin>) -> bool {
    let Some(first) = origins.next() else { return false };
    origins.any(|other| other != first)
}

fn looks_like_path(typed: &str) -> bool {
    if typed.contains("://") {
        return false;
    }
    let first = typed.split('/').next().unwrap_or_default().to_lowercase();
    let is_host = first.contains(['.', '。', ':']) || first == "localhost";
    let ending = first.rsplit('.').next().unwrap_or_default();
    !is_host
        || first.starts_with(['.', '~'])
        || typed.contains('\\')
        || first.ends_with(':')
        || FILE_ENDINGS.contains(&ending)
}

/// Reads a domain or URL as people type it. A bare name means HTTPS, except on this machine.
pub fn web_address(typed: &str) -> Result<Url, TargetError> {
    let invalid = |cause| TargetError::InvalidAddress { typed: Masked::new(typed), cause };
    let has_scheme = typed.contains("://");
    let absolute = if has_scheme { typed.to_owned() } else { format!("https://{typed}") };
    let mut url = Url::parse(&absolute).map_err(|error| invalid(AddressFault::Syntax(error)))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(invalid(AddressFault::Scheme));
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err(TargetError::HasCredentials);
    }
    if let Some(Host::Domain(name)) = url.host() {
        let name = name.strip_suffix('.').unwrap_or(name).to_owned();
        // Real hosts have underscores in their names, although the standard forbids them.
        let is_label = |label: &str| hosts::is_label(&label.replace('_', "a"));
        if !name.split('.').all(is_label) {
            return Err(invalid(AddressFault::HostName));
        }
        url.set_host(Some(&name)).map_err(|error| invalid(AddressFault::Syntax(error)))?;
    }
    if !has_scheme && hosts::is_local(&url) && !typed.contains(":443") {
        let _ = url.set_scheme("http");
    }
    url.set_fragment(None);
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn domains_are_read_as_people_type_them() {
        for (typed, url) in [
            ("SHOP.Test.", "https://shop.test/"),
            ("shop.test/a/ard.json", "https://shop.test/a/ard.json"),
            ("bücher.test/", "https://xn--bcher-kva.test/"),
            ("HTTP://shop.test:8080/#top", "http://shop.test:8080/"),
            ("localhost:3000", "http://localhost:3000/"),
            ("[::1]:3000", "http://[::1]:3000/"),
        ] {
            assert_eq!(Target::from_argument(typed).unwrap().url().unwrap().as_str(), url);
        }
    }

    #[test]
    fn a_mistyped_path_is_never_a_domain() {
        for typed in
            ["gone.json", "./gone", "gone", "gone/ard.json", "/gone", "..\\gone", "C:/gone", ".well-known/ard.json", ""]
        {
            assert!(Target::from_argument(typed).unwrap_err().to_string().contains("no such file"), "{typed}");
        }
        for typed in ["ftp://shop.test", "a.test,b.test", "a..test", "https://me:hunter2@shop.test"] {
            assert!(!Target::from_argument(typed).unwrap_err().to_string().contains("hunter2"));
        }
    }
}
