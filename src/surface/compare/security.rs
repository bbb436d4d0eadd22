//! Checks that the credentials which were accepted still are.

use crate::surface::change::Change;
use crate::surface::model::{Credentials, Security};
use crate::text::{self, quote};

/// Only this many alternative sets of credentials are compared.
const MAX_ALTERNATIVES: usize = 64;

pub fn compare(old: &Security, new: &Security) -> Option<Change> {
    let anonymous = Credentials::new();
    let [old_ways, new_ways] = [old, new].map(|security| match security.len() {
        0 => vec![&anonymous],
        _ => security.iter().take(MAX_ALTERNATIVES).collect(),
    });
    let needed = || text::list(new_ways.iter().map(|way| describe(way)), "or");
    let shut_out = old_ways.iter().find(|held| !new_ways.iter().any(|needed| is_enough(held, needed)));
    match shut_out {
        Some(held) if held.is_empty() => Some(Change::breaking(format!("now needs a login, with {}", needed()))),
        Some(held) => Some(Change::breaking(format!("no longer lets in {}, only {}", describe(held), needed()))),
        None => (old_ways != new_ways).then(|| Change::safe(format!("now lets in {}", needed()))),
    }
}

fn is_enough(held: &Credentials, needed: &Credentials) -> bool {
    needed.iter().all(|(scheme, scopes)| held.get(scheme).is_some_and(|held| scopes.is_subset(held)))
}

fn describe(credentials: &Credentials) -> String {
    let scheme = |(scheme, scopes): (&String, &std::collections::BTreeSet<String>)| match scopes.len() {
        0 => quote(scheme),
        _ => format!("{} for {}", quote(scheme), text::list(scopes.iter().map(|scope| quote(scope)), "and")),
    };
    if credentials.is_empty() { "anyone".into() } else { text::list(credentials.iter().map(scheme), "and") }
}
