//! `ard-lint.toml`. Keys are only ever added, so that a stored file opens in every later release.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, Visitor};

use super::settings::Settings;
use super::values::{Day, one_or_many};
use super::{CommandError, tell};
use crate::document::{Address, Document, syntax};
use crate::files::Repository;
use crate::policy::{Ignore, Policy, TargetKind};
use crate::rules::Rule;
use crate::target::{Target, TargetError};
use crate::{files, text};

const NAME: &str = "ard-lint.toml";

/// An item of the `ignore` key: a rule's name, as `--ignore` takes it, or a table.
#[derive(Clone)]
pub enum IgnoreItem {
    Rule(Rule),
    Table(IgnoreTable),
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct IgnoreTable {
    rule: Rule,
    identifier: Option<String>,
    url: Option<String>,
    #[serde(default, deserialize_with = "one_or_many")]
    on: Vec<TargetKind>,
    until: Option<Day>,
    reason: String,
}

// This is written by hand, because the error of an untagged enum would not say which key is wrong.
impl<'de> Deserialize<'de> for IgnoreItem {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct NameOrTable;
        impl<'de> Visitor<'de> for NameOrTable {
            type Value = IgnoreItem;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a rule's name, or an [[ignore]] table")
            }

            fn visit_str<E: de::Error>(self, name: &str) -> Result<IgnoreItem, E> {
                Rule::named(name).map(IgnoreItem::Rule).map_err(E::custom)
            }

            fn visit_map<M: MapAccess<'de>>(self, map: M) -> Result<IgnoreItem, M::Error> {
                let table = IgnoreTable::deserialize(de::value::MapAccessDeserializer::new(map))?;
                if table.reason.trim().is_empty() {
                    Err(de::Error::custom("an ignore needs a `reason`"))
                } else {
                    Ok(IgnoreItem::Table(table))
                }
            }
        }
        deserializer.deserialize_any(NameOrTable)
    }
}

/// Finds the nearest configuration, going no higher than the repository's root. Outside a repository, it looks only in
/// the working directory.
fn discover() -> Option<PathBuf> {
    let here = std::env::current_dir().ok()?;
    let levels = files::repository_root(&here).map_or(0, |root| here.components().count() - root.components().count());
    (0..=levels).map(|up| PathBuf::from("../".repeat(up) + NAME)).find(|path| path.is_file())
}

/// Merges the configuration into the command line's settings, and gives the rule levels and ignores of both.
pub fn load(settings: &mut Settings) -> Result<Policy, CommandError> {
    let mut confined_to = None;
    if settings.config.is_none()
        && let Some(found) = discover()
    {
        // A file that the user did not name may come from a stranger's pull request.
        confined_to = Some(Repository::around(Path::new(".")));
        settings.config = Some(found);
    }
    let mut policy = Policy::default();
    if let Some(path) = &settings.config {
        let (file, document) = read(path, confined_to.as_ref())?;
        policy = policy_of(&file, &document);
        settings.has_found_address =
            confined_to.is_some() && file.public_address.is_some() && settings.public_address.is_none();
        *settings = std::mem::take(settings).merged_with(file);
    }
    for &rule in &settings.disabled_rules {
        policy.levels.insert(rule, None);
    }
    Ok(policy)
}

fn read(path: &Path, confined_to: Option<&Repository>) -> Result<(Settings, Arc<Document>), CommandError> {
    if confined_to.is_some_and(|repository| !repository.holds(path)) {
        let path = path.display();
        return Err(format!("{path} is a link that leads out of the repository; name it with --config").into());
    }
    let document = Document::of_text(Address::of_file(path.into()), files::read_text(path)?);
    let mut file: Settings = toml::from_str(document.text()).map_err(|error| describe_error(&document, &error))?;
    resolve_paths(&mut file, path.parent().unwrap_or(Path::new("")));
    if let Some(repository) = confined_to {
        drop_restricted(&mut file, path);
        check_paths(&mut file, path, repository)?;
    }
    Ok((file, document))
}

fn policy_of(file: &Settings, document: &Arc<Document>) -> Policy {
    let mut policy = Policy::default();
    for (&rule, level) in &file.rules {
        policy.levels.insert(rule, level.severity());
    }
    for item in &file.ignore {
        match item.get_ref().clone() {
            IgnoreItem::Rule(rule) => {
                policy.levels.insert(rule, None);
            }
            IgnoreItem::Table(IgnoreTable { rule, identifier, url, on, until, .. }) => {
                let until = until.map(|Day(date)| date);
                let place = document.place(item.span());
                policy.ignores.add(Ignore { rule, identifier, url, on, until, place });
            }
        }
    }
    policy
}

/// A configuration's paths start at its own folder.
fn resolve_paths(file: &mut Settings, folder: &Path) {
    for path in file.paths_mut() {
        *path = folder.join(&path);
    }
    if let Some(against) = &mut file.against {
        let resolved = folder.join(&against);
        if resolved.exists() || !names_site(against) {
            *against = resolved.display().to_string();
        }
    }
}

/// A URL that is refused as a target still counts, so that it is never printed as a path.
fn names_site(typed: &str) -> bool {
    match Target::from_argument(typed) {
        Ok(target) => target.url().is_some(),
        Err(error) => !matches!(error, TargetError::NoSuchPath(_)),
    }
}

/// Drops the options that a pull request must not set, with a warning.
fn drop_restricted(file: &mut Settings, path: &Path) {
    let mut dropped = file.clear_restricted();
    // A site that the user did not type must not be trusted as a target is, nor be sent its headers.
    if file.against.as_deref().is_some_and(names_site) {
        file.against = None;
        dropped.push("against".into());
    }
    if !dropped.is_empty() {
        dropped.sort();
        let keys = text::list(dropped.iter().map(|key| text::quote(key)), "and");
        let path = path.display();
        tell(&format!("warning: {path} sets {keys}, which counts only on the command line or with --config"));
    }
}

/// Refuses a path that leads out of the repository.
fn check_paths(file: &mut Settings, path: &Path, repository: &Repository) -> Result<(), CommandError> {
    let mut named: Vec<PathBuf> = file.paths_mut().into_iter().map(|path| path.clone()).collect();
    if let Some(against) = &file.against {
        named.push(against.into());
    }
    let Some(outside) = named.iter().find(|named| !repository.holds(named)) else { return Ok(()) };
    Err(CommandError::from(format!(
        "{} names {}, which is outside the repository; give it on the command line, or name the file with --config",
        path.display(),
        outside.display()
    )))
}

/// Says where and what the mistake is. The source line is left out, because it may hold a header's secret.
fn describe_error(document: &Arc<Document>, error: &toml::de::Error) -> String {
    let fault = syntax::toml_fault(document.text(), error);
    format!("{}: {}", document.place(fault.offset..fault.offset).position(), fault.message)
}
