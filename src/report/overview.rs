//! The state of each entry and each mechanism.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use serde::Serialize;

use crate::rules::{Findings, Rule, Severity, Subject};
use crate::site::{Mechanism, Mechanisms, Site, Standing, Start};
use crate::text::thousands;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Unchecked,
    Broken,
}

impl Status {
    pub fn name(self) -> &'static str {
        ["ok", "unchecked", "broken"][self as usize]
    }
}

/// One identifier and version.
#[derive(Clone, Copy)]
pub struct Row {
    /// The first entry that has them.
    pub entry: usize,
    pub via: Mechanisms,
    pub status: Status,
}

pub struct Entries {
    pub rows: Vec<Row>,
    tools: HashMap<usize, Vec<String>>,
}

impl Entries {
    /// Status comes from all that was found, so neither a repeat that is dropped nor an ignore makes an entry work.
    pub fn new(site: &Site, found: &mut Findings) -> Self {
        let mut statuses: Vec<Status> = site
            .entries
            .iter()
            .map(|entry| if entry.artifact.is_some() { Status::Ok } else { Status::Unchecked })
            .collect();
        let errors = found
            .found
            .iter()
            .filter(|finding| finding.severity == Severity::Error)
            .map(|finding| (finding.subject, Status::Broken));
        for (subject, status) in found.unchecked.iter().map(|&subject| (subject, Status::Unchecked)).chain(errors) {
            match subject {
                Subject::Site => {}
                Subject::Entry(index) => statuses[index] = status,
                Subject::Artifact(index) => {
                    site.artifacts[index].entries.iter().for_each(|&index| statuses[index] = status)
                }
            }
        }
        for &(entry, _) in site
            .catalogs
            .iter()
            .flat_map(|catalog| &catalog.nests)
            .filter(|(_, child)| !site.catalogs[*child].is_readable())
        {
            statuses[entry] = Status::Broken;
        }

        let may_repeat =
            site.catalogs.len() > 1 || found.found.iter().any(|finding| finding.rule == Rule::DuplicateIdentifier);
        let (mut rows, mut index) = (Vec::<Row>::new(), HashMap::default());
        for (entry, status) in statuses.into_iter().enumerate() {
            let via = site.catalogs[site.entries[entry].catalog as usize].via;
            match may_repeat.then(|| site.entry(entry).key()).flatten().map(|key| index.entry(key)) {
                Some(Entry::Occupied(known)) => {
                    let row: &mut Row = &mut rows[*known.get()];
                    row.via.extend(via);
                    row.status = row.status.max(status);
                }
                new => {
                    new.map(|new| new.or_insert(rows.len()));
                    rows.push(Row { entry, via, status });
                }
            }
        }
        let tools = found.tools.drain(..).filter_map(|(subject, names)| {
            if let Subject::Artifact(index) = subject { Some((index, names)) } else { None }
        });
        Self { rows, tools: tools.collect() }
    }

    pub fn tools(&self, site: &Site, row: &Row) -> &[String] {
        site.entries[row.entry]
            .artifact
            .and_then(|artifact| self.tools.get(&(artifact as usize)))
            .map_or(&[], Vec::as_slice)
    }

    /// At most `limit` rows in their own order, choosing the worst if there are more; and a sentence for the rest.
    pub fn shown(&self, limit: usize) -> (Vec<Row>, Option<String>) {
        let with = |status| self.rows.iter().filter(move |row| row.status == status);
        let worst_first = [Status::Broken, Status::Unchecked, Status::Ok];
        let mut shown: Vec<Row> = worst_first.into_iter().flat_map(with).take(limit).copied().collect();
        shown.sort_by_key(|row| row.entry);
        let left_out = worst_first
            .into_iter()
            .map(|status| (with(status).count() - shown.iter().filter(|row| row.status == status).count(), status));
        let more = self.rows.len() - shown.len();
        let part = |(number, status): (usize, Status)| {
            format!("{} {}", if number == more { "all".into() } else { thousands(number) }, status.name())
        };
        let parts: Vec<String> = left_out.filter(|(number, _)| *number > 0).map(part).collect();
        (shown, (more > 0).then(|| format!("and {} more: {}", thousands(more), parts.join(", "))))
    }
}

pub struct MechanismRow<'a> {
    pub mechanism: Mechanism,
    pub status: &'static str,
    pub catalogs: Vec<&'a str>,
}

/// Empty unless discovery ran.
pub fn mechanisms(site: &Site) -> Vec<MechanismRow<'_>> {
    let row = |mechanism: Mechanism| {
        let (mut catalogs, mut is_broken) = (Vec::new(), false);
        let mut is_unknown = site.discovery.unknown.iter().any(|unknown| unknown.mechanisms.contains(&mechanism));
        for pointer in site.discovery.pointers.iter().filter(|pointer| pointer.mechanism == mechanism) {
            let fetched = pointer.url().and_then(|url| site.catalog_urls.get(url)).map(|(fetched, _)| fetched);
            match (pointer.catalog.map(|index| &site.catalogs[index]), fetched.map(|fetched| fetched.standing())) {
                (Some(catalog), _) if catalog.is_readable() => {
                    let uri = fetched.map_or(&catalog.document.address, |fetched| &fetched.address).uri.as_str();
                    catalogs.extend(Some(uri).filter(|uri| !catalogs.contains(uri)));
                }
                (Some(_), _) => is_broken = true,
                (None, Some(Standing::Skipped(_))) => is_unknown = true,
                _ if pointer.advertisement().is_some() => is_broken = true,
                (None, Some(Standing::Blocked(_) | Standing::Failed(_))) => is_unknown = true,
                (None, Some(Standing::Missing(status))) => is_unknown |= status.is_server_error(),
                _ => {}
            }
        }
        let states = [(is_broken, "broken"), (!catalogs.is_empty(), "found"), (is_unknown, "unknown")];
        MechanismRow {
            mechanism,
            status: states.into_iter().find(|(holds, _)| *holds).map_or("absent", |(_, name)| name),
            catalogs,
        }
    };
    Mechanism::ALL.into_iter().filter(|_| matches!(site.start, Start::Site(_))).map(row).collect()
}
