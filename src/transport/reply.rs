//! What a transport answers, with the body still unread.

use std::fs::File;
use std::io::{self, Read};

use bytes::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt};
use reqwest::StatusCode;
use reqwest::header::HeaderMap;

use super::{CertificateValidity, Failure};

const FILE_CHUNK: u64 = 64 << 10;

/// A response whose headers have arrived.
pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// This is false for a file when nothing says which headers its host will add.
    pub headers_known: bool,
    /// The dates of the certificate that the server showed.
    pub certificate: Option<CertificateValidity>,
    pub body: Body,
}

impl Reply {
    pub fn new(status: StatusCode, headers: HeaderMap, body: Body) -> Self {
        Self { status, headers, headers_known: true, certificate: None, body }
    }
}

/// Decoded bytes, as they arrive.
pub struct Body {
    chunks: BoxStream<'static, Result<Bytes, Failure>>,
    /// The length, if it was announced.
    pub length: Option<u64>,
}

impl Body {
    pub fn streaming(chunks: impl Stream<Item = Result<Bytes, Failure>> + Send + 'static, length: Option<u64>) -> Self {
        Self { chunks: chunks.fuse().boxed(), length }
    }

    pub fn whole(bytes: impl Into<Bytes>) -> Self {
        let bytes: Bytes = bytes.into();
        let length = bytes.len() as u64;
        let chunks = if bytes.is_empty() { Vec::new() } else { vec![Ok(bytes)] };
        Self::streaming(stream::iter(chunks), Some(length))
    }

    /// Only as much of the file is read as is asked for.
    pub fn of_file(file: File) -> io::Result<Self> {
        let length = file.metadata()?.len();
        let chunks = std::iter::from_fn(move || {
            let mut chunk = Vec::with_capacity(length.min(FILE_CHUNK) as usize);
            match (&file).take(FILE_CHUNK).read_to_end(&mut chunk) {
                Ok(0) => None,
                Ok(_) => Some(Ok(chunk.into())),
                Err(error) => Some(Err(Failure::of_file(&error))),
            }
        });
        Ok(Self::streaming(stream::iter(chunks), Some(length)))
    }

    /// Gives the next chunk, or `None` at the end.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Failure> {
        self.chunks.next().await.transpose()
    }
}
