//! The ways in which a request can fail, and the words for each.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use crate::hosting::UnknownAnswer;
use crate::text;

/// Why a request gave no response.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    NoSuchHost(String),
    /// The name's lookup or the connection failed.
    Unreachable(String),
    /// The connection ended early, which is worth a retry.
    Dropped(String),
    Timeout(Duration),
    Tls {
        host: String,
        fault: TlsFault,
    },
    /// The address policy refused this host.
    Private {
        host: String,
        reason: String,
    },
    RedirectLoop,
    TooManyRedirects,
    BadRedirect(String),
    TooLarge(usize),
    /// Nothing is known about the URL.
    Skipped(Skip),
    /// The folder has no file for the URL, but code or a build step may still answer it.
    NoFile(Arc<UnknownAnswer>),
}

/// Why a TLS handshake failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TlsFault {
    Expired,
    NotYetValid,
    WrongName,
    Untrusted,
    Other(String),
}

/// Why a request was not made, or not finished. None of these is the server's fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    Offline,
    Requests(usize),
    Deadline(Duration),
    TotalSize(usize),
    /// This machine could open no more sockets or files.
    Descriptors,
}

impl Failure {
    pub fn redirect_to_private(host: String) -> Self {
        Self::Private { host, reason: "is a local or non-public address, and the URL redirects to it".into() }
    }

    pub fn of_file(error: &std::io::Error) -> Self {
        if super::limiter::is_descriptor_shortage(error) {
            return Self::Skipped(Skip::Descriptors);
        }
        Self::Unreachable(format!("the file cannot be read: {error}"))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoSuchHost(host) => write!(f, "the name {host} does not resolve"),
            Self::Unreachable(cause) | Self::BadRedirect(cause) => f.write_str(cause),
            Self::Dropped(cause) => write!(f, "the connection was dropped ({cause})"),
            Self::Timeout(limit) => write!(f, "it timed out after {} (--timeout)", text::duration(*limit)),
            Self::Tls { host, fault } => match fault {
                TlsFault::Expired => write!(f, "the certificate of {host} has expired"),
                TlsFault::NotYetValid => write!(f, "the certificate of {host} is not valid yet"),
                TlsFault::WrongName => write!(f, "the certificate of {host} is for the wrong name"),
                TlsFault::Untrusted => {
                    write!(f, "the certificate of {host} is untrusted: it is self-signed or its issuer is unknown")
                }
                TlsFault::Other(cause) => write!(f, "the TLS handshake with {host} failed: {cause}"),
            },
            Self::Private { host, reason } => write!(f, "{host} {reason}"),
            Self::RedirectLoop => f.write_str("it redirects in a loop"),
            Self::TooManyRedirects => f.write_str("it redirects more than 10 times"),
            Self::TooLarge(limit) => write!(f, "it is larger than the limit of {} (--max-size)", text::size(*limit)),
            Self::Skipped(skip) => skip.fmt(f),
            Self::NoFile(unknown) => unknown.fmt(f),
        }
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Offline => f.write_str("offline; pass --online to follow links"),
            Self::Descriptors => f.write_str("this machine ran out of file descriptors (ulimit -n)"),
            Self::Requests(limit) => {
                write!(f, "the budget of {} ran out (--max-requests)", text::count(*limit, "request"))
            }
            Self::Deadline(limit) => write!(f, "the deadline of {} passed (--deadline)", text::duration(*limit)),
            Self::TotalSize(limit) => {
                write!(f, "the budget of {} for one target ran out (four times --max-size)", text::size(*limit))
            }
        }
    }
}
