//! DNS discovery. No ARD revision fixes a record format, so this reads the forms that publishers and clients use.

use std::time::Duration;

use futures_util::future::join_all;
use hickory_resolver::proto::rr::rdata::svcb::{SVCB, SvcParamKey, SvcParamValue};
use hickory_resolver::proto::rr::{Name, RData, RecordType};
use tokio::time::Instant;

use crate::collect::Fetcher;
use crate::document::{Address, Document};
use crate::profiles::specs::{AI_CATALOG_PATH, ARD_PATH};
use crate::site::{CatalogPointer, Mechanism, Placeholders, SiteScope, UnreadMechanisms};
use crate::text::{quote, strip_prefix_ignoring_case};
use crate::transport::Failure;

const TIME_LIMIT: Duration = Duration::from_secs(5);
/// One for each question that is asked at once.
const DESCRIPTORS: usize = 16;
const MAX_RECORDS: usize = 16;
/// DNS-AID's `well-known` key, by the private-use number of its reference implementation.
const WELL_KNOWN_KEY: SvcParamKey = SvcParamKey::Key(65409);
/// No one publishes under this name, so what it gives comes from a wildcard.
const CONTROL: &str = "_wildcard-check._agents";

struct Owner {
    prefix: &'static str,
    types: &'static [RecordType],
    /// What a record that names only a host may mean. A registry is at the root.
    paths: &'static [&'static str],
    is_registry: bool,
    speculative: bool,
}

const BINDINGS: &[RecordType] = &[RecordType::TXT, RecordType::SVCB, RecordType::HTTPS];
const OWNERS: [Owner; 5] = [
    Owner { prefix: "_entries._agents", types: BINDINGS, paths: &[ARD_PATH], is_registry: false, speculative: false },
    Owner {
        prefix: "_catalog._agents",
        types: BINDINGS,
        paths: &[AI_CATALOG_PATH, ARD_PATH],
        is_registry: false,
        speculative: false,
    },
    Owner {
        prefix: "_index._agents",
        types: BINDINGS,
        paths: &[ARD_PATH, AI_CATALOG_PATH],
        is_registry: false,
        speculative: true,
    },
    Owner { prefix: "_ard._tcp", types: &[RecordType::PTR], paths: &[ARD_PATH], is_registry: false, speculative: true },
    Owner {
        prefix: "_search._agents",
        types: &[RecordType::TXT, RecordType::SVCB, RecordType::HTTPS, RecordType::SRV],
        paths: &[""],
        is_registry: true,
        speculative: false,
    },
];

#[derive(Default)]
pub struct Records {
    pub catalogs: Vec<CatalogPointer>,
    pub registries: Vec<CatalogPointer>,
    pub unknown: Vec<UnreadMechanisms>,
}

/// The URLs that a record may mean, or why it gives none.
type Meaning = Result<Vec<String>, String>;

struct Lookup<'a> {
    fetcher: &'a Fetcher,
    until: Instant,
}

pub async fn read(fetcher: &Fetcher, live: bool) -> Records {
    let (scope, mut records) = (&fetcher.scope, Records::default());
    let domain = scope.base.as_ref().filter(|_| scope.host().is_some()).and_then(|base| base.domain());
    let unknown = |uri: String, reason: String| UnreadMechanisms { mechanisms: &[Mechanism::Dns], uri, reason };
    let (Some(domain), Some(gates), true) = (domain, fetcher.transport.gates(), live) else {
        let reason = if live { "the site has no public domain name" } else { "a directory has no DNS records" };
        records.unknown.push(unknown(format!("dns:{}", domain.unwrap_or_default()), reason.into()));
        return records;
    };
    let _turn = fetcher.budget.clock.queue(gates.descriptors(DESCRIPTORS)).await;
    let lookup = Lookup { fetcher, until: Instant::now() + TIME_LIMIT };
    let questions = OWNERS.iter().flat_map(|owner| owner.types.iter().map(move |&kind| (owner, kind)));
    let answers =
        join_all(questions.map(async |(owner, kind)| (owner, kind, lookup.read(owner, kind, domain).await))).await;
    for answers in answers.chunk_by(|a, b| a.0.prefix == b.0.prefix) {
        let (owner, name) = (answers[0].0, format!("{}.{domain}", answers[0].0.prefix));
        if let Some(cause) = answers.iter().find_map(|(_, _, answer)| answer.as_ref().err()) {
            records.unknown.push(unknown(format!("dns:{name}"), format!("the DNS lookup failed: {cause}")));
        }
        let mut found = Vec::new();
        for (_, kind, answer) in answers {
            let listed = answer.as_deref().unwrap_or_default();
            found.extend(listed.iter().take(MAX_RECORDS).map(|(shown, meaning)| (*kind, shown, meaning)));
            if listed.len() > MAX_RECORDS {
                let reason = format!("only the first {MAX_RECORDS} {kind} records were followed");
                records.unknown.push(UnreadMechanisms { mechanisms: &[], uri: format!("dns:{name}"), reason });
            }
        }
        let list = if owner.is_registry { &mut records.registries } else { &mut records.catalogs };
        list.extend(pointers(owner, &name, &found, scope));
    }
    records
}

/// Records become a small zone file, so that findings can point into it.
fn pointers(
    owner: &Owner,
    name: &str,
    found: &[(RecordType, &String, &Meaning)],
    scope: &SiteScope,
) -> Vec<CatalogPointer> {
    let (mut text, mut spans) = (String::new(), Vec::new());
    for (kind, shown, _) in found {
        text += &format!("{name}. {kind} {shown}\n");
        spans.push(text.len() - 1 - shown.len()..text.len() - 1);
    }
    let document = Document::of_text(Address::named(format!("dns:{name}")), text);
    let pointer = |(span, (_, _, meaning)): (_, &(RecordType, &String, &Meaning))| {
        let pointer = CatalogPointer {
            speculative: owner.speculative,
            ..CatalogPointer::new(Mechanism::Dns, Some(document.place(span)))
        };
        match meaning {
            Ok(urls) => urls
                .iter()
                .fold(pointer, |pointer, url| pointer.leading_to(scope.check_absolute_url(url, Placeholders::Refused))),
            Err(flaw) => {
                let example = scope.example(owner.paths[0]);
                pointer.flawed(
                    format!("the DNS record gives no URL: {flaw}"),
                    format!("Name a host that serves HTTPS, or use a TXT record such as \"url={example}\"."),
                )
            }
        }
    };
    spans.into_iter().zip(found).map(pointer).collect()
}

impl Lookup<'_> {
    async fn records(&self, name: &str, kind: RecordType) -> Result<Vec<RData>, String> {
        match self.fetcher.within(self.until, self.fetcher.transport.records(name, kind)).await {
            Ok(records) => Ok(records),
            Err(Failure::Timeout(_)) => Err("no answer in time".into()),
            Err(failure) => Err(self.fetcher.budget.note_shortage(failure).to_string()),
        }
    }

    /// Each record that points somewhere, as a zone file shows it, with its meaning. One more than the limit at most.
    async fn read(&self, owner: &Owner, kind: RecordType, domain: &str) -> Result<Vec<(String, Meaning)>, String> {
        let mut records = self.records(&format!("{}.{domain}", owner.prefix), kind).await?;
        if !records.is_empty() && kind != RecordType::TXT {
            let from_wildcard = self.records(&format!("{CONTROL}.{domain}"), kind).await.unwrap_or_default();
            records.retain(|record| !from_wildcard.contains(record));
        }
        let mut found = Vec::new();
        for record in &records {
            match record {
                RData::TXT(txt) => {
                    let value = join(&txt.txt_data);
                    found.extend(
                        url_in_txt(&value)
                            .map(|url| (format!("\"{}\"", value.replace(['\r', '\n'], " ")), Ok(vec![url.into()]))),
                    );
                }
                _ if found.len() > MAX_RECORDS => break,
                RData::SRV(srv) if !srv.target.is_root() => {
                    found.push((record.to_string(), urls(&srv.target, Some(srv.port), owner.paths)))
                }
                RData::PTR(instance) => found.push((record.to_string(), self.service_instance(&instance.0).await?)),
                _ if let Some(binding) = binding(record).filter(|binding| !denies_service(binding)) => {
                    found.push((record.to_string(), self.service_binding(binding, kind, owner).await?))
                }
                _ => {}
            }
        }
        found.truncate(MAX_RECORDS + 1);
        Ok(found)
    }

    /// Follows at most one alias. An alias to a name without bindings means that name itself (RFC 9460 §3).
    async fn service_binding(&self, record: &SVCB, kind: RecordType, owner: &Owner) -> Result<Meaning, String> {
        if record.svc_priority != 0 {
            return Ok(binding_urls(record, &record.target_name, owner));
        }
        let aliased = self.records(&record.target_name.to_ascii(), kind).await?;
        Ok(
            match aliased
                .iter()
                .filter_map(binding)
                .filter(|binding| binding.svc_priority != 0)
                .min_by_key(|binding| binding.svc_priority)
            {
                Some(service) => binding_urls(
                    service,
                    if service.target_name.is_root() { &record.target_name } else { &service.target_name },
                    owner,
                ),
                None => urls(&record.target_name, None, owner.paths),
            },
        )
    }

    /// DNS-SD: the instance's SRV gives the host, and its TXT the path.
    async fn service_instance(&self, instance: &Name) -> Result<Meaning, String> {
        let name = instance.to_ascii();
        let (services, texts) =
            tokio::try_join!(self.records(&name, RecordType::SRV), self.records(&name, RecordType::TXT))?;
        let mut strings = texts
            .iter()
            .filter_map(|record| if let RData::TXT(txt) = record { Some(&txt.txt_data) } else { None })
            .flatten();
        let path = strings.find_map(|string| str::from_utf8(string).ok()?.strip_prefix("path=/")).unwrap_or(ARD_PATH);
        Ok(match services.first() {
            Some(RData::SRV(srv)) => urls(&srv.target, Some(srv.port), &[path]),
            _ => Err("its instance has no SRV record".into()),
        })
    }
}

fn join(strings: &[Box<[u8]>]) -> String {
    String::from_utf8_lossy(&strings.concat()).into()
}

fn binding(record: &RData) -> Option<&SVCB> {
    match record {
        RData::SVCB(binding) => Some(binding),
        RData::HTTPS(binding) => Some(&binding.0),
        _ => None,
    }
}

/// `0 .` says that there is no such service (RFC 9460 §2.5.1).
fn denies_service(record: &SVCB) -> bool {
    record.svc_priority == 0 && record.target_name.is_root()
}

/// The URL in `url=URL`, alone or among other pairs, or a bare URL. `None` for an unrelated record.
pub fn url_in_txt(value: &str) -> Option<&str> {
    // DNS consoles add quotes of their own around those that people paste.
    let value = value.trim().trim_matches('"');
    let is_bare = ["https://", "http://"].iter().any(|scheme| strip_prefix_ignoring_case(value, scheme).is_some());
    let mut starts = [0].into_iter().chain(value.match_indices([';', ' ']).map(|(at, _)| at + 1));
    let rest = if is_bare {
        value
    } else {
        starts.find_map(|at| {
            strip_prefix_ignoring_case(&value[at..], "url").and_then(|rest| rest.trim_start().strip_prefix('='))
        })?
    };
    Some(rest.trim_start().split([' ', ';']).next().unwrap_or_default().trim_matches('"'))
}

fn binding_urls(record: &SVCB, target: &Name, owner: &Owner) -> Meaning {
    let (mut port, mut path) = (None, None);
    for (key, value) in &record.svc_params {
        match value {
            SvcParamValue::Port(number) => port = Some(*number),
            SvcParamValue::Unknown(bytes) if *key == WELL_KNOWN_KEY => path = Some(String::from_utf8_lossy(&bytes.0)),
            SvcParamValue::Mandatory(keys)
                if let Some(unknown) = keys.0.iter().find(|&&key| u16::from(key) > 6 && key != WELL_KNOWN_KEY) =>
            {
                return Err(format!("clients skip it, because it makes the unknown {unknown} mandatory"));
            }
            _ => {}
        }
    }
    match path.filter(|_| !owner.is_registry) {
        Some(path)
            if path.contains(['?', '#', '%'])
                || path.trim_start_matches('/').split('/').any(|segment| matches!(segment, "" | "..")) =>
        {
            Err(format!("its well-known value {} is not a plain path", quote(&path)))
        }
        Some(path) => {
            urls(target, port, &[&path.strip_prefix('/').map_or_else(|| format!(".well-known/{path}"), String::from)])
        }
        None => urls(target, port, owner.paths),
    }
}

fn urls(target: &Name, port: Option<u16>, paths: &[&str]) -> Meaning {
    let host = target.to_ascii();
    let host = host.trim_end_matches('.');
    if host.is_empty() || host.contains('_') {
        let which = if host.is_empty() { "`.` means the record's own name, which".into() } else { quote(host) };
        return Err(format!("its target {which} has underscores and so cannot have a certificate"));
    }
    Ok(paths.iter().map(|path| format!("https://{host}:{}/{path}", port.unwrap_or(443))).collect())
}
