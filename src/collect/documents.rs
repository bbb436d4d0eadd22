//! Parses each distinct body once, so that a document served at several URLs is judged at the first.

use std::sync::Arc;

use bytes::Bytes;
use foldhash::HashMap;

use crate::document::{Document, Language};
use crate::limits::Limits;
use crate::site::artifact::ArtifactKind;
use crate::site::{Fetched, FetchedDocument};

/// Contents to read in place of the real ones, by `uri`. Repairs are tried out this way.
pub type Overlay = HashMap<String, Bytes>;

pub struct Documents<'a> {
    overlay: &'a Overlay,
    limits: Limits,
    parsed: HashMap<(Language, Bytes), Arc<Document>>,
    /// By where a body lies, which spares hashing it for each URL that redirects to it. The body is held there.
    by_location: HashMap<(Language, *const u8, usize), (Bytes, Arc<Document>)>,
}

impl<'a> Documents<'a> {
    pub fn new(overlay: &'a Overlay, limits: Limits) -> Self {
        Self { overlay, limits, parsed: HashMap::default(), by_location: HashMap::default() }
    }

    /// `None` unless the whole body was served and is no web page.
    pub fn load(
        &mut self,
        fetched: &Fetched,
        language: impl FnOnce(&[u8]) -> Option<Language>,
    ) -> Option<Arc<Document>> {
        let response = fetched.served().filter(|response| response.complete && !response.is_html())?;
        let body = self.overlay.get(&fetched.address.uri).unwrap_or(&response.body);
        let language = language(body)?;
        let parse = || Document::parse(fetched.address.clone(), body.clone(), language, self.limits.max_nodes());
        let find = || (body.clone(), self.parsed.entry((language, body.clone())).or_insert_with(parse).clone());
        Some(self.by_location.entry((language, body.as_ptr(), body.len())).or_insert_with(find).1.clone())
    }

    pub fn resource(&mut self, fetched: Arc<Fetched>, kind: ArtifactKind) -> FetchedDocument {
        FetchedDocument { document: self.load(&fetched, |body| kind.language(body)), fetched }
    }

    pub fn json(&mut self, fetched: Arc<Fetched>) -> FetchedDocument {
        FetchedDocument { document: self.load(&fetched, |_| Some(Language::Json)), fetched }
    }
}
