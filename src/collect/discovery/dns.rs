//! DNS discovery. No ARD revision fixes a record format, so this reads the forms that publishers and clients use.

use std::time::Duration;

use futures_util::future::join_all;
use hickory_resolver::proto::rr::rdata::svcb::{SVCB, SvcParamKey, SvcParamValue};
use hickory_resolver::proto::rr::{Name, RData, RecordType};
use tokio::time::Instant;

use crate::collect::Fetcher;
use crate::document::{Address, Document};
use crate::profiles::specs::{AI_CATALOG_PATH, ARD_PATH};
use crate::site::{CatalogPointer, Mechanism, Placeholders, Site, SiteScope, UnreadMechanisms};
use crate::text::{quote, strip_prefix_ignoring_case};
use crate::transport::Failure;

const TIME_LIMIT: Duration = Duration::from_secs(5);
/// Each question that is asked at once takes a file descriptor.
const DESCRIPTORS: usize = 16;
const MAX_RECORDS: usize = 16;
/// DNS-AID's `well-known` key, by the private-use number of its reference implementation.
const WELL_KNOWN_KEY: SvcParamKey = SvcParamKey::Key(65409);
/// RFC 9460 defines the keys up to this one, so every client knows them.
const LAST_STANDARD_KEY: u16 = 6;
/// No one publishes under this name, so what it gives comes from a wildcard.
const WILDCARD_CHECK: &str = "_wildcard-check._agents";

/// A name under the site's domain at which discovery records are published.
struct DiscoveryName {
    prefix: &'static str,
    types: &'static [RecordType],
    /// The paths that a record may mean when it names only a host. A registry is at the root.
    paths: &'static [&'static str],
    is_registry: bool,
    /// Whether its records may serve another purpose, and so count only if they lead to a catalog.
    speculative: bool,
}

const USUAL_TYPES: &[RecordType] = &[RecordType::TXT, RecordType::SVCB, RecordType::HTTPS];
const DISCOVERY_NAMES: [DiscoveryName; 5] = [
    DiscoveryName {
        prefix: "_entries._agents",
        types: USUAL_TYPES,
        paths: &[ARD_PATH],
        is_registry: false,
        speculative: false,
    },
    DiscoveryName {
        prefix: "_catalog._agents",
        types: USUAL_TYPES,
        paths: &[AI_CATALOG_PATH, ARD_PATH],
        is_registry: false,
        speculative: false,
    },
    DiscoveryName {
        prefix: "_index._agents",
        types: USUAL_TYPES,
        paths: &[ARD_PATH, AI_CATALOG_PATH],
        is_registry: false,
        speculative: true,
    },
    DiscoveryName {
        prefix: "_ard._tcp",
        types: &[RecordType::PTR],
        paths: &[ARD_PATH],
        is_registry: false,
        speculative: true,
    },
    DiscoveryName {
        prefix: "_search._agents",
        types: &[RecordType::TXT, RecordType::SVCB, RecordType::HTTPS, RecordType::SRV],
        paths: &[""],
        is_registry: true,
        speculative: false,
    },
];

/// What a domain's DNS records point to.
#[derive(Default)]
pub struct DnsPointers {
    pub catalogs: Vec<CatalogPointer>,
    pub registries: Vec<CatalogPointer>,
    pub unknown: Vec<UnreadMechanisms>,
}

/// A record that is meant to point to a catalog or a registry.
struct PointerRecord {
    kind: RecordType,
    /// The record's data, as a zone file shows it.
    text: String,
    urls: CandidateUrls,
}

/// The URLs that a record may mean, or why it gives none.
type CandidateUrls = Result<Vec<String>, RecordFlaw>;

#[derive(Debug, thiserror::Error)]
enum RecordFlaw {
    #[error("its instance has no SRV record")]
    NoSrvRecord,
    #[error("clients skip it, because it makes the unknown {0} mandatory")]
    UnknownMandatoryKey(SvcParamKey),
    #[error("its well-known value {} is not a plain path", quote(.0))]
    NotAPlainPath(String),
    #[error("its target `.` means the record's own name, which has underscores and so cannot have a certificate")]
    TargetIsOwnName,
    #[error("its target {} has underscores and so cannot have a certificate", quote(.0))]
    TargetHasUnderscores(String),
}

/// Looks up the records of one domain, all within one time limit.
struct DomainLookup<'a> {
    fetcher: &'a Fetcher,
    domain: &'a str,
    until: Instant,
}

pub async fn read(fetcher: &Fetcher, site: &Site) -> DnsPointers {
    let scope = &fetcher.scope;
    let mut found = DnsPointers::default();
    let domain = match &scope.base {
        Some(base) if scope.host().is_some() => base.domain(),
        _ => None,
    };
    if !site.live {
        found.unknown.push(unread(domain.unwrap_or_default(), "a directory has no DNS records".into()));
        return found;
    }
    let (Some(domain), Some(limiter)) = (domain, fetcher.router.limiter()) else {
        found.unknown.push(unread(domain.unwrap_or_default(), "the site has no public domain name".into()));
        return found;
    };

    let _permit = fetcher.budget.deadline.queue(limiter.descriptors(DESCRIPTORS)).await;
    let lookup = DomainLookup { fetcher, domain, until: Instant::now() + TIME_LIMIT };
    let answers_by_name = join_all(DISCOVERY_NAMES.iter().map(|name| lookup.read_all_types(name))).await;
    for (name, answers) in DISCOVERY_NAMES.iter().zip(answers_by_name) {
        let full_name = format!("{}.{domain}", name.prefix);
        if let Some(failure) = answers.iter().find_map(|answer| answer.as_ref().err()) {
            let reason = match failure {
                Failure::Timeout(_) => "the DNS lookup failed: no answer in time".into(),
                other => format!("the DNS lookup failed: {other}"),
            };
            found.unknown.push(unread(&full_name, reason));
        }
        let mut records = Vec::new();
        for of_one_type in answers.into_iter().flatten() {
            if let Some(surplus) = of_one_type.get(MAX_RECORDS) {
                let reason = format!("only the first {MAX_RECORDS} {} records were followed", surplus.kind);
                found.unknown.push(UnreadMechanisms { mechanisms: &[], uri: format!("dns:{full_name}"), reason });
            }
            records.extend(of_one_type.into_iter().take(MAX_RECORDS));
        }
        let list = if name.is_registry { &mut found.registries } else { &mut found.catalogs };
        list.extend(pointers(name, &full_name, &records, scope));
    }
    found
}

fn unread(name: &str, reason: String) -> UnreadMechanisms {
    UnreadMechanisms { mechanisms: &[Mechanism::Dns], uri: format!("dns:{name}"), reason }
}

/// Makes a pointer of each record. The records become a small zone file, so that findings can point into it.
fn pointers(
    name: &DiscoveryName,
    full_name: &str,
    records: &[PointerRecord],
    scope: &SiteScope,
) -> Vec<CatalogPointer> {
    let mut zone = String::new();
    let mut spans = Vec::new();
    for record in records {
        zone += &format!("{full_name}. {} ", record.kind);
        spans.push(zone.len()..zone.len() + record.text.len());
        zone += &record.text;
        zone.push('\n');
    }
    let document = Document::of_text(Address::named(format!("dns:{full_name}")), zone);

    let mut pointers = Vec::new();
    for (record, span) in records.iter().zip(spans) {
        let mut pointer = CatalogPointer::new(Mechanism::Dns, Some(document.place(span)));
        pointer.speculative = name.speculative;
        match &record.urls {
            Ok(urls) => {
                for url in urls {
                    pointer = pointer.leading_to(scope.check_absolute_url(url, Placeholders::Refused));
                }
            }
            Err(flaw) => {
                let example = scope.example(name.paths[0]);
                pointer = pointer.flawed(
                    format!("the DNS record gives no URL: {flaw}"),
                    format!("Name a host that serves HTTPS, or use a TXT record such as \"url={example}\"."),
                );
            }
        }
        pointers.push(pointer);
    }
    pointers
}

impl DomainLookup<'_> {
    async fn records(&self, name: &str, kind: RecordType) -> Result<Vec<RData>, Failure> {
        let answer = self.fetcher.within(self.until, self.fetcher.router.records(name, kind)).await;
        answer.inspect_err(|failure| self.fetcher.budget.note_shortage(failure))
    }

    async fn read_all_types(&self, name: &DiscoveryName) -> Vec<Result<Vec<PointerRecord>, Failure>> {
        join_all(name.types.iter().map(|&kind| self.read(name, kind))).await
    }

    /// Gives the records of one type that point somewhere, and at most one more than the limit.
    async fn read(&self, name: &DiscoveryName, kind: RecordType) -> Result<Vec<PointerRecord>, Failure> {
        let domain = self.domain;
        let mut records = self.records(&format!("{}.{domain}", name.prefix), kind).await?;
        if !records.is_empty() && kind != RecordType::TXT {
            let from_wildcard = self.records(&format!("{WILDCARD_CHECK}.{domain}"), kind).await.unwrap_or_default();
            records.retain(|record| !from_wildcard.contains(record));
        }
        let mut found = Vec::new();
        for record in &records {
            if found.len() > MAX_RECORDS {
                break;
            }
            let mut text = record.to_string();
            let urls = match record {
                RData::TXT(txt) => {
                    let value = String::from_utf8_lossy(&txt.txt_data.concat()).into_owned();
                    let Some(url) = url_in_txt(&value) else { continue };
                    text = format!("\"{}\"", value.replace(['\r', '\n'], " "));
                    Ok(vec![url.to_owned()])
                }
                RData::SRV(srv) if !srv.target.is_root() => urls_at(&srv.target, Some(srv.port), name.paths),
                RData::PTR(instance) => self.follow_instance(&instance.0).await?,
                _ => match as_binding(record) {
                    Some(binding) if !denies_service(binding) => self.follow_binding(binding, kind, name).await?,
                    _ => continue,
                },
            };
            found.push(PointerRecord { kind, text, urls });
        }
        Ok(found)
    }

    /// Follows at most one alias. An alias to a name without bindings means that name itself (RFC 9460 §3).
    async fn follow_binding(
        &self,
        record: &SVCB,
        kind: RecordType,
        name: &DiscoveryName,
    ) -> Result<CandidateUrls, Failure> {
        if !is_alias(record) {
            return Ok(binding_urls(record, &record.target_name, name));
        }
        let aliased = self.records(&record.target_name.to_ascii(), kind).await?;
        let services = aliased.iter().filter_map(as_binding).filter(|binding| !is_alias(binding));
        let Some(service) = services.min_by_key(|binding| binding.svc_priority) else {
            return Ok(urls_at(&record.target_name, None, name.paths));
        };
        let target = if service.target_name.is_root() { &record.target_name } else { &service.target_name };
        Ok(binding_urls(service, target, name))
    }

    /// In DNS-SD, an instance's SRV record gives the host, and its TXT record gives the path.
    async fn follow_instance(&self, instance: &Name) -> Result<CandidateUrls, Failure> {
        let name = instance.to_ascii();
        let (services, texts) =
            tokio::try_join!(self.records(&name, RecordType::SRV), self.records(&name, RecordType::TXT))?;
        let path = texts.iter().find_map(path_in_txt).unwrap_or(ARD_PATH);
        Ok(match services.first() {
            Some(RData::SRV(srv)) => urls_at(&srv.target, Some(srv.port), &[path]),
            _ => Err(RecordFlaw::NoSrvRecord),
        })
    }
}

fn path_in_txt(record: &RData) -> Option<&str> {
    let RData::TXT(txt) = record else { return None };
    txt.txt_data.iter().find_map(|string| str::from_utf8(string).ok()?.strip_prefix("path=/"))
}

fn as_binding(record: &RData) -> Option<&SVCB> {
    match record {
        RData::SVCB(binding) => Some(binding),
        RData::HTTPS(binding) => Some(&binding.0),
        _ => None,
    }
}

fn is_alias(record: &SVCB) -> bool {
    record.svc_priority == 0
}

/// `0 .` says that there is no such service (RFC 9460 §2.5.1).
fn denies_service(record: &SVCB) -> bool {
    is_alias(record) && record.target_name.is_root()
}

/// Finds a bare URL, or the one in `url=URL`, alone or among other pairs. An unrelated record has none.
pub fn url_in_txt(value: &str) -> Option<&str> {
    // DNS consoles add quotes of their own around those that people paste.
    let value = value.trim().trim_matches('"');
    let is_bare = ["https://", "http://"].iter().any(|scheme| strip_prefix_ignoring_case(value, scheme).is_some());
    let rest = if is_bare { value } else { after_url_key(value)? };
    let url = rest.trim_start().split([' ', ';']).next().unwrap_or_default();
    Some(url.trim_matches('"'))
}

fn after_url_key(pairs: &str) -> Option<&str> {
    let later_starts = pairs.match_indices([';', ' ']).map(|(at, _)| at + 1);
    let mut starts = std::iter::once(0).chain(later_starts);
    starts.find_map(|at| strip_prefix_ignoring_case(&pairs[at..], "url")?.trim_start().strip_prefix('='))
}

fn binding_urls(record: &SVCB, target: &Name, name: &DiscoveryName) -> CandidateUrls {
    let mut port = None;
    let mut well_known = None;
    for (key, value) in &record.svc_params {
        match value {
            SvcParamValue::Port(number) => port = Some(*number),
            SvcParamValue::Unknown(bytes) if *key == WELL_KNOWN_KEY => {
                well_known = Some(String::from_utf8_lossy(&bytes.0));
            }
            SvcParamValue::Mandatory(keys) => {
                let is_unknown = |key: &SvcParamKey| u16::from(*key) > LAST_STANDARD_KEY && *key != WELL_KNOWN_KEY;
                if let Some(unknown) = keys.0.iter().copied().find(is_unknown) {
                    return Err(RecordFlaw::UnknownMandatoryKey(unknown));
                }
            }
            _ => {}
        }
    }
    match well_known {
        Some(value) if !name.is_registry => urls_at(target, port, &[&well_known_path(&value)?]),
        _ => urls_at(target, port, name.paths),
    }
}

/// The value of the `well-known` key is a path from the root, or a name under `/.well-known/`.
fn well_known_path(value: &str) -> Result<String, RecordFlaw> {
    let has_odd_segment = value.trim_start_matches('/').split('/').any(|segment| matches!(segment, "" | ".."));
    if has_odd_segment || value.contains(['?', '#', '%']) {
        return Err(RecordFlaw::NotAPlainPath(value.into()));
    }
    Ok(match value.strip_prefix('/') {
        Some(from_root) => from_root.into(),
        None => format!(".well-known/{value}"),
    })
}

fn urls_at(target: &Name, port: Option<u16>, paths: &[&str]) -> CandidateUrls {
    let host = target.to_ascii();
    let host = host.trim_end_matches('.');
    if host.is_empty() {
        return Err(RecordFlaw::TargetIsOwnName);
    }
    if host.contains('_') {
        return Err(RecordFlaw::TargetHasUnderscores(host.into()));
    }
    Ok(paths.iter().map(|path| format!("https://{host}:{}/{path}", port.unwrap_or(443))).collect())
}
