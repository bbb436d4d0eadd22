//! How a static host would serve a directory: the settings behind its answers, the files that it drops, and the fixes.

use std::sync::{Arc, OnceLock};

use url::Url;

use super::failed_requests::RequestPurpose;
use super::{Observations, ServedRequest};
use crate::document::Place;
use crate::hosting::{DroppedFile, HeaderAdvice, HostChoice, Reply, ReplyCause, RequiredHeader, UnknownAnswer};
use crate::site::artifact::ArtifactKind;
use crate::site::{Fetched, Site};
use crate::transport::{Failure, HostedFolder};

/// Files that a host drops have few causes between them, and the first ones show them.
const MAX_DROPPED: usize = 50;

const MAY_BE_PROJECT_SITE: &str = "unless it has a domain of its own or is named OWNER.github.io, GitHub Pages serves a \
    repository under a path, where agents do not look for a catalog; pass --as with the site's URL";

/// What the host would do with the directory that is being checked.
pub struct HostingFacts<'a> {
    pub folder: &'a HostedFolder,
    /// The files that are in the directory, but that the host would not publish.
    pub dropped: Vec<(&'a Fetched, DroppedFile)>,
    lacking_cors: PathsLackingHeader,
    lacking_json_type: PathsLackingHeader,
}

/// The paths that the host would serve without one needed header, and the single change that adds it to them all.
#[derive(Default)]
struct PathsLackingHeader {
    paths: Vec<String>,
    advice: OnceLock<Option<HeaderAdvice>>,
}

impl ServedRequest<'_> {
    /// Whether agents need this header on the response.
    pub fn needs(&self, need: RequiredHeader) -> bool {
        let is_its_kind = match need {
            RequiredHeader::Cors => matches!(self.kind, ArtifactKind::Catalog | ArtifactKind::McpCard),
            RequiredHeader::JsonType => {
                matches!(self.kind, ArtifactKind::Catalog | ArtifactKind::ApiCatalog) || self.kind.is_card()
            }
        };
        is_its_kind && self.document.is_some()
    }
}

/// `None` unless the target is a directory.
pub fn observe<'a>(site: &'a Site, max_size: usize, observations: &mut Observations<'a>) -> Option<HostingFacts<'a>> {
    let folder = site.folder.as_deref()?;
    let mut hosting = HostingFacts {
        folder,
        dropped: Vec::new(),
        lacking_cors: PathsLackingHeader::default(),
        lacking_json_type: PathsLackingHeader::default(),
    };
    for (_, serving) in &observations.served_requests {
        // The advice sets `application/json`, and an API catalog has a type of its own.
        if serving.kind == ArtifactKind::ApiCatalog {
            continue;
        }
        let Some(reply) = hosting.reply(serving.fetched) else { continue };
        let Some(reference) = folder.reference(serving.fetched.final_url()) else { continue };
        let path = reference.split('?').next().unwrap_or_default();
        for (need, lacking) in [
            (RequiredHeader::Cors, &mut hosting.lacking_cors),
            (RequiredHeader::JsonType, &mut hosting.lacking_json_type),
        ] {
            if serving.needs(need) && need.is_lacking(&reply) {
                lacking.paths.push(path.into());
            }
        }
    }

    let mut referenced: Vec<&Fetched> = site.referenced.values().map(|resource| &*resource.fetched).collect();
    referenced.sort_by_key(|fetched| &fetched.url);
    let served: Vec<&Fetched> =
        observations.served_requests.iter().map(|(_, serving)| serving.fetched).chain(referenced).collect();
    for fetched in served {
        let Some(reply) = hosting.reply(fetched) else { continue };
        if let Some(caveat) = &reply.caveat {
            observations.skip_without_status("host", &site.address.uri, caveat);
        }
        let Some(file) = reply.served_file() else { continue };
        if hosting.dropped.len() >= MAX_DROPPED {
            continue;
        }
        for reason in folder.deployment.drops(file) {
            match reason {
                Ok(dropped) => hosting.dropped.push((fetched, dropped)),
                Err(unknown) => observations.skip_without_status("deploy", &site.address.uri, unknown.to_string()),
            }
        }
    }
    if let Some(reason) = folder.deployment.unread_workflows() {
        observations.skip_without_status("host", &site.address.uri, reason);
    }
    if let Some(reason) = folder.deployment.stale_build(max_size) {
        observations.skip_without_status("deploy", &site.address.uri, reason.to_string());
    }
    if folder.deployment.host() == Some(HostChoice::GithubPages) && site.scope.has_unknown_address() {
        observations.skip_without_status("address", &site.address.uri, MAY_BE_PROJECT_SITE);
    }
    Some(hosting)
}

/// Whether an entry that no file answers has the URL of a service, and not of a document.
pub fn names_an_endpoint(fetched: &Fetched, purpose: RequestPurpose) -> bool {
    let RequestPurpose::Artifact(kind) = purpose else { return false };
    let path = fetched.url.path().trim_end_matches('/');
    let last = path.rsplit('/').next().unwrap_or_default();
    let may_be_document = last.contains('.') || path.contains("/.well-known/");
    if !fetched.is_from_file() || may_be_document {
        return false;
    }
    let looks_like_card = last.contains("card") && !path.contains("/mcp/");
    ["mcp", "sse", "a2a"].contains(&last) || (kind.is_card() && !looks_like_card && !last.is_empty())
}

/// Why the folder cannot answer a request, if that is how it ended.
pub fn unknown(fetched: &Fetched) -> Option<&UnknownAnswer> {
    if let Err(Failure::NoFile(unknown)) = &fetched.outcome { Some(unknown) } else { None }
}

impl HostingFacts<'_> {
    fn reply_at(&self, url: &Url) -> Option<Arc<Reply>> {
        self.folder.answer(url)?.ok()
    }

    /// The host's last reply to a request, if it came from the folder.
    pub fn reply(&self, fetched: &Fetched) -> Option<Arc<Reply>> {
        if fetched.is_from_file() { self.reply_at(fetched.final_url()) } else { None }
    }

    /// The rules and defaults that took a request elsewhere, in the order in which it met them.
    pub fn causes(&self, fetched: &Fetched) -> Vec<ReplyCause> {
        let mut urls = vec![&fetched.url];
        urls.extend(fetched.redirects.iter().map(|(_, url)| url));
        // The last URL of a redirect loop repeats an earlier one, and with --map a server may have answered it.
        if !fetched.is_from_file() {
            urls.pop();
        }
        urls.into_iter().filter_map(|url| self.reply_at(url)?.cause.clone()).collect()
    }

    /// The lines that set or removed a header.
    pub fn header_lines(&self, fetched: &Fetched, need: RequiredHeader) -> Vec<Place> {
        self.reply(fetched).map(|reply| reply.headers.lines(&need.header()).cloned().collect()).unwrap_or_default()
    }

    /// The change that gives the header to every document that lacks it.
    pub fn header_advice(&self, need: RequiredHeader) -> Option<&HeaderAdvice> {
        let lacking = match need {
            RequiredHeader::Cors => &self.lacking_cors,
            RequiredHeader::JsonType => &self.lacking_json_type,
        };
        if lacking.paths.is_empty() {
            return None;
        }
        lacking.advice.get_or_init(|| self.folder.deployment.header_advice(need, &lacking.paths)).as_ref()
    }
}
