//! The members of a catalog and its entries: their presence, names and types.

use super::{Sink, guesses, suggestions};
use crate::document::{Edit, Kind, Node};
use crate::facts::Facts;
use crate::facts::defects::{DefectKind, NoCatalog, SchemaDefect};
use crate::facts::entries::{CatalogFacts, EntryFacts};
use crate::facts::misspellings::Misspelling;
use crate::site::Site;
use crate::site::artifact::ArtifactKind;
use crate::text::quote;

/// Reports a defect with the message and help that the schema gives it.
fn report_as_is<'s>(defect: &SchemaDefect, out: &'s mut Sink) -> &'s mut super::Finding {
    out.report(defect.violation.node, &defect.violation.sentence, defect.violation.help.clone())
}

/// `not-a-catalog`
pub fn not_a_catalog(root: &CatalogFacts, _: &Facts, out: &mut Sink) {
    if root.catalog.is_readable() {
        return;
    }
    let instead = NoCatalog::of(root.node);
    let help = match instead {
        NoCatalog::EntriesMistyped(_) => "List the entries in square brackets.",
        NoCatalog::BareArray | NoCatalog::SingleEntry => "Wrap it as {\"entries\": [...]}.",
        NoCatalog::Nothing(_) => "Start from {\"entries\": []}.",
        NoCatalog::OtherDocument(_) => {
            "Rewrite it as {\"entries\": [...]}, where each entry has an `identifier`, a `displayName`, a `type` and a `url`. If an entry leads here, correct that entry's `type`."
        }
        NoCatalog::Artifact(_) => {
            "Publish it at a URL of its own, and list it in {\"entries\": [...]}. If an entry leads here, correct that entry's `type`. `ard-lint probe URL` checks it on its own."
        }
    };
    out.report(root.node.get("entries").unwrap_or(root.node), instead.sentence(), help)
        .fix(guesses::as_catalog(root.node))
        .mark_unsafe();
}

/// `missing-field`
pub fn missing_field(defect: &SchemaDefect, facts: &Facts, out: &mut Sink) {
    match (&defect.kind, defect.entry) {
        (DefectKind::Missing(name), Some(entry)) if name == "displayName" => {
            let edit = title_as_name(defect.violation.node).or_else(|| insert_name_from_artifact(facts.site, entry));
            let help = "Add `displayName`, the name that people see.";
            out.report(defect.violation.node, &defect.violation.sentence, help).key(name).fix(edit);
        }
        (DefectKind::Missing(name), Some(entry)) if name == "identifier" => {
            let suggested = suggestions::identifier(&facts.site.entry(entry), facts.site);
            let edit = suggested.and_then(|identifier| Edit::prepend_member(defect.violation.node, name, &identifier));
            report_as_is(defect, out).of_kind(name).key(name).fix(edit).mark_unsafe();
        }
        (DefectKind::Missing(name), _) => {
            report_as_is(defect, out).of_kind(name).key(name);
        }
        (DefectKind::Empty, _) => {
            report_as_is(defect, out);
        }
        _ => {}
    }
}

/// Renames `title` to `displayName`. A `title` is written for people, whereas a `name` is often a slug.
fn title_as_name(holder: Node) -> Option<Edit> {
    if holder.str("title")?.trim().is_empty() {
        return None;
    }
    Some(Edit::replace_string(holder.key("title")?, "displayName"))
}

fn insert_name_from_artifact(site: &Site, entry: usize) -> Option<Edit> {
    let name = name_in_artifact(site, entry)?;
    let identifier = site.entry(entry).identifier?;
    Edit::insert_member(identifier, "displayName", name)
}

fn name_in_artifact(site: &Site, entry: usize) -> Option<&str> {
    let artifact = site.artifact_of(entry)?;
    let card = artifact.root_of_kind()?;
    let name = match artifact.kind {
        ArtifactKind::McpCard => {
            card.str("title").or_else(|| card.find("/serverInfo/title")?.as_str()).or(card.str("name"))
        }
        ArtifactKind::A2aCard => card.str("name"),
        ArtifactKind::OpenApi => card.get("info")?.str("title"),
        _ => None,
    };
    name.filter(|name| !name.trim().is_empty())
}

/// `renamed-field`
pub fn renamed_field(defect: &SchemaDefect, _: &Facts, out: &mut Sink) {
    let DefectKind::Renamed { key, name } = &defect.kind else { return };
    let wanted = if name == "data" { Kind::Object } else { Kind::String };
    let value_fits = defect.violation.node.get(key.text()).is_some_and(|value| value.kind() == wanted);
    let message = format!("agents look for `{name}`, but it is here as {}", quote(key.text()));
    if name == "displayName"
        && key.text() == "name"
        && let Some(edit) = title_as_name(defect.violation.node)
    {
        out.report(*key, message, "Rename `title`, which is written for people, to `displayName`.").fix([edit]);
        return;
    }
    let finding = out.report(*key, message, format!("Rename it to `{name}`."));
    if value_fits {
        finding.fix([Edit::replace_string(*key, name)]);
    }
}

/// `misspelled-field`
pub fn misspelled_field(entry: &EntryFacts, _: &Facts, out: &mut Sink) {
    report_misspellings(&entry.misspellings, out);
}

/// `misspelled-field`, at the top level of a catalog.
pub fn misspelled_field_in_root(root: &CatalogFacts, _: &Facts, out: &mut Sink) {
    report_misspellings(&root.misspellings, out);
}

fn report_misspellings(misspellings: &[Misspelling], out: &mut Sink) {
    for Misspelling { key, meant } in misspellings {
        let has_rival = misspellings
            .iter()
            .any(|other| other.meant == *meant && other.key != *key && other.key.parent() == key.parent());
        let message = format!("no spec knows {}, so agents ignore it", quote(key.text()));
        let finding = out.report(*key, message, format!("Did you mean `{meant}`?"));
        // Giving two members of one object the same name would make a duplicate key.
        if !has_rival {
            finding.fix([Edit::replace_string(*key, meant)]).mark_unsafe();
        }
    }
}

/// `wrong-type`
pub fn wrong_type(defect: &SchemaDefect, _: &Facts, out: &mut Sink) {
    if matches!(defect.kind, DefectKind::WrongType) {
        report_as_is(defect, out);
    }
}

/// `url-or-data`
pub fn url_or_data(defect: &SchemaDefect, _: &Facts, out: &mut Sink) {
    let (message, help) = match defect.kind {
        DefectKind::UrlAndData => {
            ("the entry has both `url` and `data`", "Remove one of them. A member that is null still counts.")
        }
        DefectKind::NeitherUrlNorData => {
            ("the entry has neither `url` nor `data`", "Add the `url` of the card or document, or inline it as `data`.")
        }
        _ => return,
    };
    out.report(defect.violation.node, message, help);
}

/// `url-invalid`, for members that no agent follows.
pub fn url_invalid(defect: &SchemaDefect, _: &Facts, out: &mut Sink) {
    if matches!(defect.kind, DefectKind::Url) {
        report_as_is(defect, out);
    }
}

/// `date-invalid`
pub fn date_invalid(defect: &SchemaDefect, _: &Facts, out: &mut Sink) {
    if matches!(defect.kind, DefectKind::Date) {
        let date = defect.violation.node;
        let lacks_only_time =
            date.text().len() == "2026-01-31".len() && date.text().parse::<jiff::civil::Date>().is_ok();
        let finding = report_as_is(defect, out);
        if lacks_only_time {
            finding.fix([Edit::replace_string(date, &format!("{}T00:00:00Z", date.text()))]);
        }
    }
}

/// `schema`
pub fn schema(SchemaDefect { kind, violation, profile, .. }: &SchemaDefect, _: &Facts, out: &mut Sink) {
    if matches!(kind, DefectKind::Other) {
        out.report(violation.node, format!("for {}, {}", profile.name, violation.sentence), violation.help.clone());
    }
}
