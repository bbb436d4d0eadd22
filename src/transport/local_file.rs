//! One file that is not yet published, with the files near it that it may refer to.

use std::fs::File;

use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, ready};
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use url::{Position, Url};

use super::{Body, Directory, Failure, Reply, Request, Transport};
use crate::document::Address;

/// Answers one URL with a file that has been read already, and the other paths of its origin from a folder.
pub struct LocalFile {
    pub url: Url,
    pub address: Address,
    pub content: Bytes,
    /// Standard input has no folder.
    pub folder: Option<Directory>,
}

impl LocalFile {
    fn reply(&self, url: &Url) -> Result<Reply, Failure> {
        let (status, body) = if *url == self.url {
            (StatusCode::OK, Body::whole(self.content.clone()))
        } else if let Some(path) = self.address(url).path {
            let body = File::open(path).and_then(Body::of_file).map_err(|error| Failure::of_file(&error))?;
            (StatusCode::OK, body)
        } else {
            (StatusCode::NOT_FOUND, Body::whole(""))
        };
        Ok(Reply { headers_known: false, ..Reply::new(status, HeaderMap::new(), body) })
    }
}

impl Transport for LocalFile {
    fn send<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Failure>> {
        ready(self.reply(&request.url)).boxed()
    }

    fn address(&self, url: &Url) -> Address {
        if *url == self.url {
            return self.address.clone();
        }
        let below_root = url[Position::BeforePath..Position::AfterPath].trim_start_matches('/');
        match self.folder.as_ref().and_then(|folder| folder.find(below_root)) {
            Some(path) => Address::of_file(path),
            None => Address::named(below_root),
        }
    }

    fn holds(&self, _url: &Url) -> bool {
        true
    }
}
