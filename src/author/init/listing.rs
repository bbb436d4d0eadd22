//! Decides which entry, if any, stands for a service already, and makes or refreshes it.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use serde_json::{Value, json};
use url::Url;

use super::card::{self, CardWriter, Server};
use super::folder::Folder;
use super::names::Names;
use super::{EditError, Note, Plan, Request, Source};
use crate::collect::published;
use crate::document::{Address, Document, Edit, Language, Layout, Node};
use crate::site::artifact::{ArtifactKind, identity, recognise};
use crate::site::media_type;
use crate::site::urn::{self, slug};
use crate::web::hosts;

/// How deep nested catalogs are searched for what they list.
const MAX_NESTING: usize = 4;

/// An entry that stands for a service.
#[derive(Clone)]
struct ListedEntry {
    identifier: String,
    /// Its index among the entries of the root catalog, unless a nested one has it.
    position: Option<usize>,
    /// Its card or document, if that is a file of the site.
    file: Option<Arc<Document>>,
}

/// The catalog's entries while `init` adds to them and refreshes them.
pub struct Listing<'a> {
    request: &'a Request<'a>,
    folder: &'a Folder<'a>,
    published: &'a [Arc<Document>],
    plan: &'a mut Plan,
    entries: Vec<Value>,
    /// The keys are URLs, and all else that tells one service from another.
    listed: HashMap<String, ListedEntry>,
    /// The documents that have been read, by their paths in the site.
    files: HashMap<String, Option<Arc<Document>>>,
    identifiers: Names,
    card_names: Names,
}

impl<'a> Listing<'a> {
    pub fn new(
        request: &'a Request<'a>,
        folder: &'a Folder<'a>,
        published: &'a [Arc<Document>],
        entries: Vec<Value>,
        plan: &'a mut Plan,
    ) -> Self {
        let by_path = |file: &Arc<Document>| Some((folder.path_of(file.address.url.as_ref()?)?, Some(file.clone())));
        let files = published.iter().filter_map(by_path).collect();
        let mut listing = Self {
            request,
            folder,
            published,
            plan,
            entries: Vec::new(),
            listed: HashMap::default(),
            files,
            identifiers: Names::default(),
            card_names: Names::default(),
        };
        let existing = Document::of_json("", Value::from(entries.clone()).to_string());
        for (position, entry) in existing.root().into_iter().flat_map(Node::items).enumerate() {
            listing.remember_entry(entry, Some(position), 0);
        }
        listing.entries = entries;
        listing
    }

    fn remember_entry(&mut self, entry: Node, position: Option<usize>, depth: usize) {
        let identifier = entry.str("identifier").unwrap_or_default();
        self.identifiers.reserve(identifier);
        let url = entry.str("url").and_then(|url| self.folder.base.join(url).ok());
        // What the URL leads to has been looked at.
        if url.as_ref().is_some_and(|url| self.listed.contains_key(&identity::address_key(url))) {
            return;
        }
        let kind = ArtifactKind::of_media_type(entry.str("type").unwrap_or_default());
        let file = match &url {
            Some(url) if kind.is_parsed() || kind.is_generic() => self.file_at(url),
            _ => None,
        };
        let elsewhere = url.as_ref().and_then(|url| self.request.cards_elsewhere.get(url)).cloned();
        let root = entry.get("data").or_else(|| file.as_ref().or(elsewhere.as_ref())?.root());
        self.remember(url.as_ref(), root, ListedEntry { identifier: identifier.into(), position, file: file.clone() });
        if kind == ArtifactKind::Catalog
            && depth < MAX_NESTING
            && let Some(root) = root
        {
            for nested in root.list("entries") {
                self.remember_entry(nested, None, depth + 1);
            }
        }
    }

    fn file_at(&mut self, url: &Url) -> Option<Arc<Document>> {
        let path = self.folder.path_of(url)?;
        if let Some(known) = self.files.get(&path) {
            return known.clone();
        }
        let file = self.folder.read(&path).ok().flatten().map(|text| self.parse(url, &path, text));
        self.files.insert(path, file.clone());
        file
    }

    fn parse(&self, url: &Url, path: &str, json: String) -> Arc<Document> {
        let address = Address { url: Some(url.clone()), ..Address::of_file(self.folder.shown(path)) };
        Document::parse(address, json.into(), Language::Json, self.request.limits.max_nodes())
    }

    fn remember(&mut self, url: Option<&Url>, root: Option<Node>, listed: ListedEntry) {
        if let Some(url) = url
            && listed.file.is_some()
            && root.and_then(recognise).is_some_and(|found| found.kind.is_card())
        {
            self.plan.served.push(url.clone());
        }
        for key in identity::covered_keys(root, url) {
            self.listed.entry(key).or_insert_with(|| listed.clone());
        }
    }

    fn entry_for(&self, url: Option<&Url>, root: Option<Node>) -> Option<ListedEntry> {
        identity::keys(root, url).iter().find_map(|key| self.listed.get(key)).cloned()
    }

    /// Lists each service that the folder describes, once. A skills index stands for its skills.
    pub fn add_published(&mut self) {
        for document in identity::best_first(self.published) {
            if let Some((url, root)) = document.address.url.as_ref().zip(document.root())
                && self.entry_for(Some(url), Some(root)).is_none()
            {
                self.add_entry(url, root, Some(document.clone()));
            }
        }
    }

    pub fn add(&mut self, source: &Source) -> Result<(), EditError> {
        match source {
            Source::Server(server) => self.add_server(server)?,
            Source::Document(url, document) => {
                if let Some(root) = document.root() {
                    self.add_document(url, root);
                }
            }
        }
        Ok(())
    }

    fn add_document(&mut self, url: &Url, root: Node) {
        let addresses = identity::servers(root, Some(url));
        if let Some(address) = addresses.first()
            && addresses.iter().all(hosts::is_local)
        {
            self.plan.notes.push(Note::NamesLocalAddress { url: url.to_string(), address: address.to_string() });
        }
        match self.entry_for(Some(url), Some(root)) {
            Some(ListedEntry { identifier, .. }) => {
                self.plan.notes.push(Note::AlreadyListed { url: url.to_string(), identifier })
            }
            None => {
                let file = self.file_at(url);
                self.add_entry(url, root, file);
            }
        }
    }

    fn add_entry(&mut self, url: &Url, root: Node, file: Option<Arc<Document>>) {
        let Some(found) = recognise(root) else { return };
        let about = root.get("info").or(root.get("serverInfo")).unwrap_or(root);
        let stated = |name: &str| about.str(name).or(root.str(name)).map(str::trim).filter(|text| !text.is_empty());
        let text = |name: &str| stated(name).map(self.request.mask);
        let name =
            text("name").and_then(|name| Some(name.rsplit('/').next()?.to_owned())).filter(|name| !name.is_empty());
        let name = name.or(text("title")).unwrap_or_else(|| found.kind.noun().into());
        let stem = slug(&name).or_else(|| slug(found.kind.noun())).unwrap_or_default();
        let host = self.folder.base.host_str().unwrap_or_default();
        let identifier = self.identifiers.claim(&format!("{}{host}:{stem}", urn::PREFIX));
        let display_name = text("title").unwrap_or(name);
        let mut entry = json!({"identifier": identifier, "displayName": display_name, "type": found.media_type, "url": url.as_str()});
        if let Some(description) = text("description").or_else(|| text("summary")) {
            entry["description"] = description.into();
        }
        self.remember(Some(url), Some(root), ListedEntry { identifier, position: Some(self.entries.len()), file });
        self.entries.push(entry);
        self.plan.notes.push(Note::Added { url: url.to_string(), media_type: found.media_type });
    }

    fn add_server(&mut self, server: &Server) -> Result<(), EditError> {
        let writer = CardWriter { server, mask: self.request.mask };
        let endpoint = &server.endpoint;
        let key = identity::mcp_server_key(endpoint);
        if !self.listed.contains_key(&key) {
            self.list_published_card(&key);
        }
        if let Some(listed) = self.listed.get(&key).cloned() {
            return self.refresh(&writer, listed);
        }
        let beside = format!("{}/server-card", identity::address_key(endpoint).trim_end_matches('/'));
        if let Some(ListedEntry { identifier, .. }) = self.listed.get(&beside).cloned() {
            self.plan.notes.push(Note::AlreadyListed { url: endpoint.to_string(), identifier });
            return Ok(());
        }
        // An entry may name the endpoint itself, or a card that was removed. It keeps its place and its words.
        let cardless = self.listed.get(&identity::address_key(endpoint)).and_then(|listed| listed.position);
        let (url, path, orphan) = self.place_for_card(endpoint);
        let host = self.folder.base.host_str().unwrap_or_default();
        let text = Layout::file(&writer.new_card(host), &card::ORDER);
        self.folder.read(&path)?;
        self.plan.add_change(self.folder.change(&path, "", Some(text.clone()))?);
        let card = self.parse(&url, &path, text);
        self.plan.new_cards.push(card.clone());
        if let Some(position) = cardless.or(orphan) {
            let entry = &mut self.entries[position];
            entry["url"] = url.as_str().into();
            entry["type"] = media_type::MCP_CARD.into();
            let identifier = entry["identifier"].as_str().unwrap_or_default().into();
            self.remember(Some(&url), card.root(), ListedEntry { identifier, position: None, file: None });
        } else if let Some(root) = card.root() {
            self.add_entry(&url, root, None);
        }
        self.plan.served.push(url);
        Ok(())
    }

    fn list_published_card(&mut self, key: &str) {
        for document in identity::best_first(self.published) {
            if let Some((url, root)) = document.address.url.as_ref().zip(document.root())
                && identity::keys(Some(root), Some(url)).iter().any(|own| own == key)
            {
                return self.add_entry(url, root, Some(document.clone()));
            }
        }
    }

    /// A card is named after the address that the user typed, and never after what the server says.
    /// With it comes the entry that lists that place already, though no file is there.
    fn place_for_card(&mut self, endpoint: &Url) -> (Url, String, Option<usize>) {
        let host = endpoint.host_str().filter(|host| Some(*host) != self.folder.base.host_str()).unwrap_or_default();
        let stem = slug(&format!("{host} {}", endpoint.path())).unwrap_or_else(|| "mcp".into());
        loop {
            let path = format!("/cards/{}.json", self.card_names.claim(&stem));
            let url = published::url_of(self.folder.base, Path::new(&path[1..]));
            // A rule may cover every name, so only a route of code counts.
            let is_route =
                self.folder.deployment.other_source(&path).is_some_and(|source| source.destination.is_none());
            let is_taken = self.folder.has(&path) || is_route;
            let listed = self.listed.get(&identity::address_key(&url));
            let is_for_a_card = |&position: &usize| self.entries[position]["type"] == media_type::MCP_CARD;
            let orphan = listed.and_then(|listed| listed.position).filter(is_for_a_card);
            if !is_taken && (listed.is_none() || orphan.is_some()) {
                return (url, path, orphan);
            }
        }
    }

    /// An entry's inline card, or its card's file with the changes that are planned so far.
    fn current_card(&self, listed: &ListedEntry) -> Result<Option<Arc<Document>>, EditError> {
        if let Some(data) = listed.position.and_then(|position| self.entries[position].get("data")) {
            return Ok(Some(Document::of_json("", data.to_string())));
        }
        let Some(url) = listed.file.as_ref().and_then(|file| file.address.url.as_ref()) else { return Ok(None) };
        let Some(path) = self.folder.path_of(url) else { return Ok(None) };
        let text = match self.plan.new_text(&self.folder.shown(&path)) {
            Some(planned) => Some(planned.to_owned()),
            None => self.folder.read(&path)?,
        };
        Ok(text.map(|text| self.parse(url, &path, text)))
    }

    fn refresh(&mut self, writer: &CardWriter, listed: ListedEntry) -> Result<(), EditError> {
        let card = self.current_card(&listed)?;
        let refreshed = card.as_ref().and_then(|card| card.root()).map(|old| (old, writer.refreshed(old)));
        let Some((old, new)) = refreshed.filter(|(old, new)| old.to_value() != *new) else {
            self.plan
                .notes
                .push(Note::AlreadyListed { url: writer.server.endpoint.to_string(), identifier: listed.identifier });
            return Ok(());
        };
        for tool in writer.lost_tools(old) {
            let text = Layout::line(&tool.to_value(), &card::ORDER);
            self.plan.notes.push(Note::RemovedTool { card: listed.identifier.clone(), text });
        }
        if let Some(position) = listed.position {
            let entry = &mut self.entries[position];
            // What the entry only repeats from the card goes on doing so.
            for (own, cards) in [("displayName", "title"), ("description", "description"), ("version", "version")] {
                if entry[own].as_str().is_some_and(|text| old.str(cards) == Some(text)) {
                    entry[own] = new[cards].clone();
                }
            }
            let is_signed = ["digest", "trustManifests"].iter().any(|name| entry.get(name).is_some())
                || entry["trustManifest"].get("subject").is_some();
            if is_signed {
                self.plan.notes.push(Note::BreaksSignature(format!("the card of {}", listed.identifier)));
            }
            if let Some(inline) = entry.get_mut("data") {
                *inline = new.clone();
            }
        }
        let file = old.document();
        if let Some(path) = file.address.url.as_ref().and_then(|url| self.folder.path_of(url)) {
            let after = file.edited(&Edit::to_match(old, &new, &card::ORDER));
            self.plan.add_change(self.folder.change(&path, file.text(), after)?);
        }
        Ok(())
    }

    pub fn finish(self) -> Vec<Value> {
        let is_unlisted = |file: &&Arc<Document>| self.entry_for(file.address.url.as_ref(), file.root()).is_none();
        let note = |file: &Arc<Document>| {
            Some(Note::Unlisted { url: file.address.url.as_ref()?.to_string(), path: file.address.path.clone()? })
        };
        let unlisted: Vec<Note> = self.published.iter().filter(is_unlisted).filter_map(note).collect();
        self.plan.notes.extend(unlisted);
        self.entries
    }
}
