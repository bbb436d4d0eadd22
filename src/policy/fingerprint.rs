//! Names for findings that survive reordering, reformatting, rewording and a new preview host.
//! Baselines store them, so every recipe that was ever released is still computed for matching.

use std::sync::Arc;

use foldhash::HashMap;
use url::Position;

use crate::document::{Address, Document, Node, Place};
use crate::facts::Subject;
use crate::rules::{Finding, Rule, SharedCause};
use crate::secrets::mask_patterns;
use crate::site::Site;
use crate::trust::digest::sha256;
use crate::web::below;

/// An earlier release may have reported a document under any URL that served it. This many of those are tried.
const MAX_COPIES: usize = 64;

/// What a baseline files a target under.
pub fn site_name(site: &Site) -> String {
    // An edit to the catalog can change an inferred address, and must not lose the baseline.
    if let Some(host) = site.scope.host()
        && !site.has_inferred_address()
    {
        return host.into();
    }
    if let Some(path) = path_name(site) {
        return path;
    }
    if site.scope.base.is_some() { "localhost".into() } else { "-".into() }
}

pub fn path_name(site: &Site) -> Option<String> {
    site.address.path.as_ref().map(|path| plain_path(&path.to_string_lossy()))
}

/// A document's name within the site, the same for its build, its preview and production.
pub fn relative_name(site: &Site, address: &Address) -> String {
    if site.has_inferred_address()
        && let (Some(base), Some(url)) = (&site.scope.base, &address.url)
        && let Some(rest) = below(base, url)
    {
        return mask_patterns(&format!("/{rest}")).into();
    }
    let is_own = |url: &url::Url| site.scope.base.as_ref().is_some_and(|base| base.origin() == url.origin());
    match &address.url {
        Some(url) if is_own(url) => mask_patterns(&url[Position::BeforePath..]).into(),
        Some(url) => mask_patterns(url.as_str()).into(),
        None if address.uri.starts_with("dns:") => {
            address.uri.trim_end_matches(site.scope.host().unwrap_or_default()).into()
        }
        None => plain_path(&address.uri),
    }
}

fn plain_path(path: &str) -> String {
    path.replace('\\', "/").trim_start_matches("./").trim_end_matches('/').into()
}

fn hash(parts: &[&str]) -> String {
    hex::encode(&sha256(parts.join("\0").as_bytes()).as_ref()[..8])
}

/// Makes equal hashes distinct, by numbering them in order.
pub fn number_repeats<'a>(hashes: impl Iterator<Item = &'a mut String>) {
    let mut counts: HashMap<String, usize> = HashMap::default();
    for hash in hashes {
        let count = counts.entry(hash.clone()).or_default();
        *count += 1;
        hash.push_str(&format!(":{count}"));
    }
}

/// Computes the fingerprints of one site's findings.
pub struct Fingerprints<'a> {
    site: &'a Site,
    /// The URLs that served each artifact, where several served the same bytes. They are sorted.
    copies: HashMap<usize, Vec<&'a Address>>,
}

/// A place, named by the entry that holds it and not by that entry's position.
struct StablePlace<'a> {
    identifier: &'a str,
    version: &'a str,
    pointer: String,
}

impl<'a> Fingerprints<'a> {
    pub fn new(site: &'a Site) -> Self {
        let mut copies: HashMap<_, Vec<&Address>> = HashMap::default();
        for (document, fetched) in
            site.artifacts.iter().filter_map(|artifact| artifact.document().zip(artifact.fetched()))
        {
            copies.entry(identity(document)).or_default().push(&fetched.address);
        }
        for catalog in site.catalogs.iter().filter(|catalog| catalog.depth == 0) {
            copies.remove(&identity(&catalog.document));
        }
        copies.retain(|_, addresses| addresses.len() > 1);
        for addresses in copies.values_mut() {
            addresses.sort_by_key(|address| &address.url);
        }
        Self { site, copies }
    }

    /// A finding's fingerprint, without the number that `number_repeats` adds.
    pub fn of(&self, finding: &Finding) -> String {
        let rule = finding.rule;
        let place = &finding.place;
        if let Some(SharedCause::AnyPlace(cause)) = &finding.attachments().shared_cause {
            return hash_cause(rule, cause);
        }
        let stable = match self.entry_holding(finding.subject, place) {
            Some(stable) => stable,
            None => place.node().and_then(enclosing_entry).unwrap_or_else(|| from_root(place)),
        };
        // Identical documents are judged at the first that is listed, which changes with the order of entries.
        let address = self.addresses_of_copies(place).first().copied().unwrap_or(&place.document.address);
        hash_place(rule, &relative_name(self.site, address), &stable, &finding.attachments().key)
    }

    /// The fingerprints that earlier releases could have given this finding, in any order of the entries.
    /// The first release masked the `secrets` in the names of documents.
    pub fn legacy(&self, finding: &Finding, secrets: &[String]) -> Vec<String> {
        let attached = finding.attachments();
        let earlier = attached.legacy_identities.iter().map(|legacy| (legacy.rule, &legacy.place, &legacy.key));
        let mut hashes = Vec::new();
        if let Some(SharedCause::AnyPlace(cause)) = &attached.shared_cause {
            hashes.extend(attached.legacy_identities.iter().map(|legacy| hash_cause(legacy.rule, cause)));
        }
        for (rule, place, key) in [(finding.rule, &finding.place, &attached.key)].into_iter().chain(earlier) {
            let stable = self.entry_holding(finding.subject, place).unwrap_or_else(|| from_root(place));
            let address = &place.document.address;
            for address in [address].into_iter().chain(self.addresses_of_copies(place).iter().copied().take(MAX_COPIES))
            {
                let name = relative_name(self.site, address);
                let name = if address.url.is_some() { masked_as_first_released(name, secrets) } else { name };
                hashes.push(hash_place(rule, &name, &stable, key));
            }
        }
        hashes
    }

    fn addresses_of_copies(&self, place: &Place) -> &[&'a Address] {
        self.copies.get(&identity(&place.document)).map_or(&[], Vec::as_slice)
    }

    /// The place within the subject's own entry, if it is there.
    fn entry_holding(&self, subject: Subject, place: &Place) -> Option<StablePlace<'a>> {
        let entry = self.site.entry(*subject.entries(self.site).first()?);
        if !Place::from(entry.node).contains(place) {
            return None;
        }
        let (identifier, version) = entry.key().unwrap_or_default();
        let pointer = place.node().map(|node| node.pointer_from(Some(entry.node))).unwrap_or_default();
        Some(StablePlace { identifier, version: version.unwrap_or_default(), pointer })
    }
}

fn identity(document: &Arc<Document>) -> usize {
    Arc::as_ptr(document) as usize
}

fn hash_cause(rule: Rule, cause: &str) -> String {
    hash(&[rule.id(), &mask_patterns(cause)])
}

fn hash_place(rule: Rule, document: &str, stable: &StablePlace, key: &str) -> String {
    hash(&[rule.id(), document, stable.identifier, stable.version, &stable.pointer, key])
}

fn from_root(place: &Place) -> StablePlace<'static> {
    StablePlace { identifier: "", version: "", pointer: place.node().map(Node::pointer).unwrap_or_default() }
}

/// Names a node by the entry around it. A finding about the document, such as a repeated key, can lie in an entry.
fn enclosing_entry(node: Node<'_>) -> Option<StablePlace<'_>> {
    let is_listed = |entry: &Node| entry.parent().and_then(Node::own_key).is_some_and(|key| key.text() == "entries");
    let entry = std::iter::successors(Some(node), |node| node.parent()).find(is_listed)?;
    Some(StablePlace {
        identifier: entry.str("identifier")?,
        version: entry.str("version").unwrap_or_default(),
        pointer: node.pointer_from(Some(entry)),
    })
}

fn masked_as_first_released(mut name: String, secrets: &[String]) -> String {
    let forms = secrets.iter().flat_map(|value| [value.as_str(), value.rsplit([' ', '=']).next().unwrap_or(value)]);
    for form in forms.filter(|form| form.len() >= 5) {
        name = name.replace(form, &"*".repeat(form.len()));
    }
    name
}
