//! One hop of HTTP or DNS: from the network, a directory or memory. Redirects, retries and budgets sit above.

mod connect_to;
mod directory;
mod dns;
mod error;
mod failure;
mod hosted;
mod limiter;
mod local_file;
mod memory;
mod network;
mod options;
mod process;
mod reply;
mod request;
mod router;
mod shared;
mod tls;
mod token;
mod trace;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, ready};
use hickory_resolver::proto::rr::{RData, RecordType};
use url::Url;

pub use connect_to::ConnectTo;
pub use directory::Directory;
pub use error::SetupError;
pub use failure::{Failure, Skip, TlsFault};
pub use hosted::{AddressSource, FolderTransport, HostedFolder};
pub use limiter::{Limiter, REQUESTS_PER_HOST};
pub use local_file::LocalFile;
pub use memory::MemoryTransport;
pub use options::{Mapping, NetworkOptions, Tracer};
pub use process::{ProcessEnd, ServerProcess, stop_all_servers};
pub use reply::{Body, Reply};
pub use request::Request;
pub use router::{Route, RouteKind, Router, SiteSubstitute};
pub use shared::SharedNetwork;
pub use tls::CertificateValidity;
pub use token::{BearerToken, belongs_to_server};

use crate::document::Address;

/// Something that answers single requests. It follows no redirect, and has no time limit of its own.
pub trait Transport: Send + Sync {
    /// Gives the reply as soon as its headers are known.
    fn send<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Failure>>;

    /// The DNS records of one type at a name. A name that has none is no failure.
    fn records<'a>(&'a self, _name: &'a str, _kind: RecordType) -> BoxFuture<'a, Result<Vec<RData>, Failure>> {
        ready(Err(Failure::Skipped(Skip::Offline))).boxed()
    }

    /// What reports call the document at a URL.
    fn address(&self, url: &Url) -> Address {
        Address::named(url.as_str())
    }

    /// Whether it answers this URL from a file of its own, so that no running server need be asked.
    fn holds(&self, _url: &Url) -> bool {
        false
    }
}
