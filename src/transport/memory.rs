//! A web that exists only in this process, for tests.

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, ready};
use hickory_resolver::proto::rr::{RData, RecordType};

use super::{Failure, Reply, Request, Transport};

type Http = dyn Fn(Request) -> BoxFuture<'static, Result<Reply, Failure>> + Send + Sync;
type Dns = dyn Fn(&str, RecordType) -> Vec<RData> + Send + Sync;

/// Answers with functions, and opens no socket.
pub struct MemoryTransport {
    http: Box<Http>,
    dns: Box<Dns>,
}

impl MemoryTransport {
    /// `http` answers each request. No name has a DNS record.
    pub fn new<F>(http: impl Fn(Request) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Reply, Failure>> + Send + 'static,
    {
        Self { http: Box::new(move |request| http(request).boxed()), dns: Box::new(|_, _| Vec::new()) }
    }

    /// `dns` gives the records of one type at a name.
    pub fn with_dns(self, dns: impl Fn(&str, RecordType) -> Vec<RData> + Send + Sync + 'static) -> Self {
        Self { dns: Box::new(dns), ..self }
    }
}

impl Transport for MemoryTransport {
    fn send<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Failure>> {
        (self.http)(request.clone())
    }

    fn records<'a>(&'a self, name: &'a str, kind: RecordType) -> BoxFuture<'a, Result<Vec<RData>, Failure>> {
        ready(Ok((self.dns)(name, kind))).boxed()
    }
}
