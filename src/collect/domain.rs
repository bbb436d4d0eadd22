//! Works out a directory's public address from its catalog, when neither `--as` nor a CNAME file gives it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use url::Url;

use crate::document::{Address, Document, Language, Node};
use crate::hosting::{Deployment, FileLookup, PublishedFolder, Request};
use crate::limits::Limits;
use crate::profiles::specs::WELL_KNOWN_PATHS;
use crate::site::did;
use crate::site::urn::Urn;
use crate::web::{below, hosts, under};

/// The most entries of each catalog that are looked at.
const MAX_ENTRIES: usize = 1000;

/// An entry's URL, on a host that belongs to the publisher in its identifier.
struct OwnLink {
    url: Url,
    host: String,
    publisher: String,
}

/// The base URL that the catalog's identifiers and URLs agree on, if there is exactly one.
pub fn infer(deployment: &Deployment, limits: &Limits) -> Option<Url> {
    let documents: Vec<Arc<Document>> =
        WELL_KNOWN_PATHS.iter().filter_map(|path| read_catalog(deployment, path, limits)).collect();
    let catalogs: Vec<Node> = documents.iter().filter_map(|document| document.root()).collect();
    let entries: Vec<Node> = catalogs.iter().flat_map(|catalog| catalog.list("entries").take(MAX_ENTRIES)).collect();
    let links: Vec<OwnLink> = entries.iter().filter_map(|entry| own_link(*entry)).collect();
    let file_counts = count_files_by_base(&deployment.files, &links);
    if !file_counts.is_empty() {
        return base_with_most_files(file_counts);
    }
    let declared_host = catalogs.iter().find_map(|catalog| did::trust_domain(catalog.get("host")?.str("identifier")?));
    base_by_names(&entries, &links, declared_host)
}

fn read_catalog(deployment: &Deployment, path: &str, limits: &Limits) -> Option<Arc<Document>> {
    let request = Request::new("", path);
    let reply = deployment.answer(&request).ok();
    let file = reply.as_ref().and_then(|reply| reply.served_file()).unwrap_or(&request.path);
    let FileLookup::File(file) = deployment.files.look_up(file) else { return None };
    let bytes = deployment.files.tree.read(&file, limits.max_size).ok()?;
    Some(Document::parse(Address::default(), bytes, Language::Json, limits.max_nodes()))
}

/// The domain in an entry's identifier, if it is a real one.
fn publisher_of(entry: Node) -> Option<String> {
    let publisher = Urn::parse(entry.str("identifier")?)?.publisher.to_ascii_lowercase();
    let is_real = hosts::publisher_fault(&publisher).is_none() && !hosts::is_placeholder(&publisher);
    is_real.then_some(publisher)
}

fn own_link(entry: Node) -> Option<OwnLink> {
    let publisher = publisher_of(entry)?;
    let url = Url::parse(entry.str("url")?).ok()?;
    let host = url.domain()?.to_owned();
    if url.scheme() != "https" || hosts::is_local(&url) || !url.username().is_empty() || url.password().is_some() {
        return None;
    }
    let owner = hosts::registrable(&publisher);
    let is_own =
        if hosts::is_shared_namespace(&owner) { has_project_sites(&host) } else { hosts::registrable(&host) == owner };
    is_own.then_some(OwnLink { url, host, publisher })
}

/// Whether a host serves each of its owner's repositories under a path.
fn has_project_sites(host: &str) -> bool {
    host.ends_with(".github.io") || host.ends_with(".gitlab.io")
}

/// For each base URL, how many links would be files of the folder if it were served there.
fn count_files_by_base(folder: &PublishedFolder, links: &[OwnLink]) -> BTreeMap<Url, usize> {
    let mut counts: BTreeMap<Url, usize> = BTreeMap::new();
    let distinct: BTreeSet<&Url> = links.iter().map(|link| &link.url).collect();
    for url in distinct {
        let first_segment = url.path_segments().and_then(|mut segments| segments.next()).unwrap_or_default();
        let holds_file =
            |base: &Url| below(base, url).is_some_and(|rest| folder.has(&Request::new("", rest).decoded()));
        if let Some(base) = [under(url, "/"), under(url, &format!("/{first_segment}/"))].into_iter().find(holds_file) {
            *counts.entry(base).or_default() += 1;
        }
    }
    counts.retain(|base, count| base.path() == "/" || is_site_under_path(folder, links, base, *count));
    counts
}

/// One URL with a folder too many in it is a mistake to report, and does not show that the site is under that path.
fn is_site_under_path(folder: &PublishedFolder, links: &[OwnLink], base: &Url, files: usize) -> bool {
    let host = base.host_str().unwrap_or_default();
    if has_project_sites(host) || folder.tree.root().ends_with(base.path().trim_matches('/')) {
        return true;
    }
    files > 1 && links.iter().filter(|link| link.host == host).all(|link| below(base, &link.url).is_some())
}

fn base_with_most_files(file_counts: BTreeMap<Url, usize>) -> Option<Url> {
    let owners: BTreeSet<String> = file_counts.keys().filter_map(Url::host_str).map(hosts::registrable).collect();
    if owners.len() > 1 {
        return None;
    }
    // In a tie the shorter name wins, as `shop.example` does over `api.shop.example`.
    let best = file_counts.into_iter().max_by_key(|(base, count)| (*count, std::cmp::Reverse(base.as_str().len())));
    best.map(|(base, _)| base)
}

/// With no file to go by, the catalog must have one publisher, and a URL on that very host or its `www` twin.
fn base_by_names(entries: &[Node], links: &[OwnLink], declared_host: Option<String>) -> Option<Url> {
    let publishers = entries.iter().filter_map(|entry| publisher_of(*entry));
    let owners: BTreeSet<String> = publishers.map(|publisher| hosts::registrable(&publisher)).collect();
    if owners.len() != 1 {
        return None;
    }
    let is_on_own_host = |link: &&OwnLink| {
        let own_host = declared_host.as_ref().unwrap_or(&link.publisher);
        link.host.trim_start_matches("www.") == own_host.trim_start_matches("www.") && !has_project_sites(&link.host)
    };
    links.iter().find(is_on_own_host).map(|link| under(&link.url, "/"))
}
