//! Writes the tables of `docs/clients.md` from the profiles, and holds the profiles to what the real clients did.

use serde_json::Value;

use super::{Client, ClientStatus, EVERY_CLIENT, Effect, Evidence, Feature, Limit, NOT_RUN, Profile};
use crate::named::Named;
use crate::text;

/// The comment above the feature's variant, with the limit's own values.
fn subject(limit: &Limit) -> String {
    let lines: Vec<&str> = include_str!("feature.rs").lines().map(str::trim).collect();
    let variant = format!("{:?},", limit.feature);
    let position = lines.iter().position(|line| *line == variant).unwrap();
    let comment = lines[position - 1].strip_prefix("/// ").unwrap_or_else(|| panic!("{variant} needs a comment"));
    let max = text::thousands(limit.max.unwrap_or_default());
    let requires = text::join(limit.requires.iter().map(|name| format!("`{name}`")), "and");
    let subject = comment.replace("MAX", &max).replace("ALLOWS", &limit.allows).replace("REQUIRES", &requires);
    match &limit.remark {
        Some(remark) => format!("{subject} ({remark})"),
        None => subject,
    }
}

fn row(limit: &Limit) -> String {
    let effect = match limit.effect {
        Effect::Note => "a note",
        Effect::Limited => "limited",
        Effect::Fails => "fails",
    };
    let source = &limit.source;
    let evidence = match &limit.variation {
        Some(variation) => format!("run: `{variation}`"),
        None => format!("[{}]({})", source.evidence.id(), source.url),
    };
    let version = source.version.as_deref().unwrap_or_default();
    format!("| {} | {effect} | {evidence} | {version} | {} |\n", subject(limit), source.checked)
}

fn section(title: &str, profile: &Profile) -> String {
    let mut text = format!("### {title}\n\n{}\n\n", profile.about);
    text += "| Limit | Effect | Evidence | Version | Checked |\n| --- | --- | --- | --- | --- |\n";
    text.extend(profile.limits().map(row));
    text + "\n"
}

fn own_limits() -> impl Iterator<Item = (Client, &'static Limit)> {
    Client::ALL.iter().flat_map(|&client| client.profile().limits().map(move |limit| (client, limit)))
}

#[test]
fn the_page_lists_every_limit() {
    const MARK: &str = "<!-- generated -->\n";
    let mut tables = section("Every client", &EVERY_CLIENT) + &section("Every client that was not run", &NOT_RUN);
    for client in Client::ALL {
        tables += &section(&format!("`{}`", client.id()), client.profile());
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/clients.md");
    let page = std::fs::read_to_string(path).unwrap();
    let [before, current, after] = page.split(MARK).collect::<Vec<_>>()[..] else { panic!("two marks are needed") };
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, [before, &tables, after].join(MARK)).unwrap();
    } else {
        assert!(current == tables, "docs/clients.md is stale; run UPDATE_DOCS=1 cargo test");
    }
}

#[test]
fn each_limit_has_a_source_a_date_and_the_bound_that_its_feature_needs() {
    for (_, limit) in own_limits() {
        let source = &limit.source;
        assert!(source.url.starts_with("https://") && source.checked.parse::<jiff::civil::Date>().is_ok(), "{limit:?}");
        let needs_max = matches!(limit.feature, Feature::LongName | Feature::LongDescription | Feature::ManyTools);
        assert!(limit.max.is_some() == needs_max || limit.feature == Feature::CollidingNames, "{limit:?}");
        let needs_characters = matches!(limit.feature, Feature::NameCharacter | Feature::CollidingNames);
        assert_eq!(!limit.allows.is_empty(), needs_characters, "{limit:?}");
        assert_eq!(!limit.requires.is_empty(), limit.feature == Feature::MissingAnnotations, "{limit:?}");
        assert_eq!(limit.variation.is_some(), source.evidence == Evidence::Run, "{limit:?}");
    }
}

#[test]
fn each_limit_that_was_run_is_what_that_version_of_the_client_did() {
    let observed: Value = serde_json::from_str(include_str!("../../../tests/clients/observed.json")).unwrap();
    for (client, limit) in own_limits() {
        let Some(variation) = &limit.variation else { continue };
        let status = ClientStatus::from(limit.effect);
        assert_eq!(observed["variations"][variation][client.id()], status.id(), "{client:?} at {variation}");
        assert_eq!(observed["versions"][client.id()].as_str(), limit.source.version.as_deref(), "{client:?}");
    }
}
