//! Parses each distinct body once, so that a document served at several URLs is judged at the first.

use std::sync::Arc;

use bytes::Bytes;
use foldhash::HashMap;

use crate::document::{Document, Language};
use crate::hosting::Overlay;
use crate::limits::Limits;
use crate::site::artifact::ArtifactKind;
use crate::site::{Fetched, FetchedDocument};

/// The documents that have been parsed for one site.
pub struct DocumentCache<'a> {
    /// These contents are read in place of the real ones, which is how a repair is tried out.
    overlay: &'a Overlay,
    limits: Limits,
    parsed: HashMap<(Language, Bytes), Arc<Document>>,
    /// The same documents by their body's address in memory, which spares hashing a body for each URL that
    /// redirects to it. The body is kept too, so that no other can take its address.
    by_location: HashMap<(Language, *const u8, usize), (Bytes, Arc<Document>)>,
}

impl<'a> DocumentCache<'a> {
    pub fn new(overlay: &'a Overlay, limits: Limits) -> Self {
        Self { overlay, limits, parsed: HashMap::default(), by_location: HashMap::default() }
    }

    /// Parses a body, if the whole of it was served and it is no web page.
    pub fn load(
        &mut self,
        fetched: &Fetched,
        language: impl FnOnce(&[u8]) -> Option<Language>,
    ) -> Option<Arc<Document>> {
        let body = readable_body(fetched, self.overlay)?;
        let language = language(body)?;
        let parse = || Document::parse(fetched.address.clone(), body.clone(), language, self.limits.max_nodes());
        let location = (language, body.as_ptr(), body.len());
        if let Some((_, document)) = self.by_location.get(&location) {
            return Some(document.clone());
        }
        let document = self.parsed.entry((language, body.clone())).or_insert_with(parse).clone();
        self.by_location.insert(location, (body.clone(), document.clone()));
        Some(document)
    }

    /// Parses a body as a document of its own, even if another URL gave the same bytes.
    pub fn load_unshared(
        &self,
        fetched: &Fetched,
        language: impl FnOnce(&[u8]) -> Option<Language>,
    ) -> Option<Arc<Document>> {
        let body = readable_body(fetched, self.overlay)?;
        Some(Document::parse(fetched.address.clone(), body.clone(), language(body)?, self.limits.max_nodes()))
    }

    pub fn parse_as(&mut self, fetched: Arc<Fetched>, kind: ArtifactKind) -> FetchedDocument {
        FetchedDocument { document: self.load(&fetched, |body| kind.language(body)), fetched }
    }

    pub fn parse_json(&mut self, fetched: Arc<Fetched>) -> FetchedDocument {
        FetchedDocument { document: self.load(&fetched, |_| Some(Language::Json)), fetched }
    }
}

fn readable_body<'b>(fetched: &'b Fetched, overlay: &'b Overlay) -> Option<&'b Bytes> {
    let response = fetched.served()?;
    if !response.complete || response.is_html() {
        return None;
    }
    Some(overlay.get(&fetched.address.uri).unwrap_or(&response.body))
}
