//! Reads a surface from what was collected.

mod copy;
mod operations;
mod other_lists;
mod security;
mod skills;
mod tools;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use url::Url;

use super::model::{Api, Entry, SourcePlace, Surface, UnreadReason};
use crate::document::Node;
use crate::site::artifact::{ArtifactKind, mcp_card, skills::is_known_version};
use crate::site::{Artifact, Catalog, EntryView, FetchOutcome, Fetched, Placeholders, Site};
use crate::transport::{Failure, Skip};
use crate::web::hosts;
use copy::Copier;

/// Reads what agents can call on a site. Each text is recorded as `mask` gives it.
pub fn read(site: &Site, mask: &dyn Fn(&str) -> String) -> Surface {
    let mut reader =
        Reader { site, copier: Copier::new(mask), by_artifact: HashMap::default(), by_servers: HashMap::default() };
    let mut entries = Vec::new();
    let mut seen = HashSet::default();
    for view in (0..site.entries.len()).map(|index| site.entry(index)) {
        // How entries are spread over catalogs does not matter to a caller.
        if reader.kind_of(&view) != ArtifactKind::Catalog && view.key().is_some_and(|key| seen.insert(key)) {
            entries.extend(reader.entry(&view));
        }
    }
    entries.sort_by(|a, b| (&a.identifier, &a.version).cmp(&(&b.identifier, &b.version)));
    entries.dedup_by_key(|entry| entry.label());
    let list = site.catalogs.iter().find_map(|catalog| catalog.root()?.key("entries"));
    let mut unread = list_unread_catalogs(site);
    if reader.copier.is_full() {
        unread.push(UnreadCatalog { reason: UnreadReason::TooLarge, url: None });
    }
    let is_foreign = |catalog: &UnreadCatalog| catalog.url.as_ref().and_then(|url| foreign_domain(site, url)).is_some();
    Surface {
        entries,
        unread: unread.iter().map(|catalog| catalog.reason).max(),
        lacks_only_foreign_catalogs: site.scope.host().is_some() && unread.iter().all(is_foreign),
        is_first_revision: false,
        source: SourcePlace(list.map(Into::into)),
    }
}

/// The registrable domain of a URL, unless it is known to be the site's own.
fn foreign_domain(site: &Site, url: &Url) -> Option<String> {
    let domain = hosts::registrable(url.host_str()?);
    let own_domain = site.scope.base.as_ref().and_then(Url::host_str).map(hosts::registrable);
    if own_domain.as_ref() == Some(&domain) { None } else { Some(domain) }
}

/// A catalog that may hold entries which were not seen.
struct UnreadCatalog {
    reason: UnreadReason,
    url: Option<Url>,
}

/// Why there may be entries that were not seen.
pub fn unread_catalogs(site: &Site) -> Option<UnreadReason> {
    list_unread_catalogs(site).iter().map(|catalog| catalog.reason).max()
}

fn list_unread_catalogs(site: &Site) -> Vec<UnreadCatalog> {
    if !site.has_catalog() || site.truncated || !site.catalogs.iter().all(Catalog::is_readable) {
        return vec![UnreadCatalog { reason: UnreadReason::Failed, url: None }];
    }
    let opened: HashSet<usize> =
        site.catalogs.iter().flat_map(|catalog| &catalog.children).map(|child| child.entry).collect();
    let unopened = (0..site.entries.len())
        .map(|index| site.entry(index))
        .filter(|entry| entry.kind() == ArtifactKind::Catalog && !opened.contains(&entry.index));
    let nested = unopened.map(|entry| {
        let url = entry.link().and_then(|link| site.scope.check_absolute_url(link.text(), Placeholders::Refused).ok());
        let fetched = url.as_ref().and_then(|url| site.catalog_urls.get(url)).map(|(fetched, _)| &**fetched);
        UnreadCatalog { reason: why_unread(fetched), url }
    });
    let is_well_known = |fetched: &Fetched| fetched.url.path().contains("/.well-known/");
    // An address that plainly has no catalog hides none. One that gave no clear answer may.
    let may_hide_one = |fetched: &Fetched| match fetched.classify() {
        FetchOutcome::OtherStatus(status) => status.is_server_error(),
        // A build might write the other well-known copy, but that would hold the same entries.
        FetchOutcome::Skipped(_) if matches!(fetched.outcome, Err(Failure::NoFile(_))) => !is_well_known(fetched),
        FetchOutcome::Failed(_) | FetchOutcome::Skipped(_) => true,
        // Object stores answer 401 or 403 for a well-known path that they do not have.
        FetchOutcome::Blocked(_) => !(matches!(fetched.status(), Some(401 | 403)) && is_well_known(fetched)),
        FetchOutcome::Served(_) => false,
    };
    let unclear = site.catalog_urls.values().filter(|(fetched, _)| may_hide_one(fetched));
    let unclear =
        unclear.map(|(fetched, _)| UnreadCatalog { reason: why_unread(Some(fetched)), url: Some(fetched.url.clone()) });
    nested.chain(unclear).collect()
}

/// Why a request, if there was one, gave nothing to read.
fn why_unread(fetched: Option<&Fetched>) -> UnreadReason {
    match fetched.map(Fetched::classify) {
        None | Some(FetchOutcome::Skipped(Skip::Offline)) => UnreadReason::NotAsked,
        Some(_) => UnreadReason::Failed,
    }
}

struct Reader<'s, 'm> {
    site: &'s Site,
    copier: Copier<'m>,
    by_artifact: HashMap<u32, Arc<Api>>,
    /// Many cards may name one MCP server.
    by_servers: HashMap<Vec<&'s str>, Arc<Api>>,
}

impl<'s> Reader<'s, '_> {
    fn kind_of(&self, entry: &EntryView) -> ArtifactKind {
        self.site.artifact_of(entry.index).map_or(entry.kind(), |artifact| artifact.kind)
    }

    fn entry(&mut self, view: &EntryView) -> Option<Entry> {
        let identifier = view.identifier?;
        Some(Entry {
            identifier: self.copier.text(identifier.text()),
            version: view.version.map(|version| self.copier.text(version.text())),
            media_type: self.copier.text(view.media_type.map_or("", Node::text)),
            display_name: self.copier.member(view.node, "displayName"),
            description: self.copier.member(view.node, "description"),
            offers: self.api_of(view),
            listed_by: view.catalog.document.address.url.as_ref().and_then(|url| foreign_domain(self.site, url)),
            same_as: None,
            index: Some(view.index),
            source: SourcePlace(Some(identifier.into())),
        })
    }

    fn api_of(&mut self, entry: &EntryView) -> Arc<Api> {
        let site = self.site;
        let Some(index) = site.entries[entry.index].artifact else {
            return Arc::new(unread(entry.kind(), UnreadReason::NotAsked));
        };
        if let Some(api) = self.by_artifact.get(&index) {
            return api.clone();
        }
        let api = self.read_api(&site.artifacts[index as usize]);
        self.by_artifact.entry(index).or_insert(api).clone()
    }

    fn read_api(&mut self, artifact: &'s Artifact) -> Arc<Api> {
        let copier = &mut self.copier;
        let api = match (artifact.kind, artifact.root_of_kind().filter(|root| root.is_object())) {
            (ArtifactKind::McpCard, Some(card)) if mcp_card::shape(card) != mcp_card::McpCardShape::NoCard => {
                return self.tools(artifact, card);
            }
            (ArtifactKind::OpenApi, _) if let Some(document) = &artifact.openapi => operations::read(document, copier),
            (ArtifactKind::A2aCard, Some(card)) if card.has("name") || card.has("skills") => {
                skills::of_agent(card, copier)
            }
            (ArtifactKind::SkillIndex, Some(index)) if is_known_version(index) && index.has("skills") => {
                skills::of_index(index, copier)
            }
            (ArtifactKind::Skill | ArtifactKind::AnySkill, Some(front_matter)) => {
                Api { description: copier.member(front_matter, "description"), ..Api::default() }
            }
            (kind, _) => {
                unread(kind, artifact.fetched().map_or(UnreadReason::Failed, |fetched| why_unread(Some(fetched))))
            }
        };
        self.finished(api)
    }

    fn tools(&mut self, artifact: &'s Artifact, card: Node<'s>) -> Arc<Api> {
        let remotes = mcp_card::remotes(artifact, card, &self.site.scope);
        let is_as_written = |remote: &mcp_card::McpRemote| {
            remote.endpoint.url().is_some_and(|url| url.as_str() == remote.endpoint.node.text())
        };
        let servers: Vec<&str> = remotes.iter().map(|remote| remote.endpoint.node.text()).collect();
        let is_shareable = !remotes.is_empty() && remotes.iter().all(is_as_written);
        if is_shareable && let Some(api) = self.by_servers.get(&servers) {
            return api.clone();
        }
        let api = tools::read(self.site, card, &remotes, &mut self.copier);
        let api = self.finished(api);
        if is_shareable {
            self.by_servers.insert(servers, api.clone());
        }
        api
    }

    /// Discards an API that the copier had to cut short.
    fn finished(&self, api: Api) -> Arc<Api> {
        Arc::new(if self.copier.is_full() {
            Api { unread: Some(UnreadReason::TooLarge), ..Api::default() }
        } else {
            api
        })
    }
}

/// Stands for an artifact that was not read. Nothing is missed of a kind whose content is never recorded, such as an archive.
fn unread(kind: ArtifactKind, why: UnreadReason) -> Api {
    use ArtifactKind::{A2aCard, McpCard, OpenApi, Skill, SkillIndex};
    let has_content = matches!(kind, McpCard | OpenApi | A2aCard | Skill | SkillIndex);
    // Plain JSON that was not fetched may be any of those.
    let why = if kind.is_generic() { UnreadReason::NotAsked } else { why };
    Api { unread: (has_content || kind.is_generic()).then_some(why), ..Api::default() }
}

/// What an OpenAPI document or an A2A card offers.
#[cfg(test)]
pub fn api_of_document(root: Node) -> Api {
    let mut copier = Copier::new(&|text| text.into());
    if !root.has("paths") {
        return skills::of_agent(root, &mut copier);
    }
    let document = crate::site::artifact::openapi::Resolver::new(root, None).finish();
    operations::read(&Arc::new(document), &mut copier)
}
