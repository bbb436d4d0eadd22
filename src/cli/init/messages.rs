//! What `init` tells the user.

use std::path::Path;

use crate::author::init::{Note, Plan, Request, Source};
use crate::text::{printable, quote};
use crate::web::under;

const ADD_QUERIES: &str =
    "Give each entry 2 to 5 `representativeQueries`, in both catalogs: things that a user might ask for.";
const SET_HEADERS: &str =
    "Serve both catalogs and the cards with these headers, and check that your deploy uploads .well-known:
     Content-Type: application/json
     Access-Control-Allow-Origin: *";

pub fn describe_note(note: &Note) -> String {
    match note {
        Note::Added { url, media_type } => format!("found {url} ({media_type})"),
        Note::AlreadyListed { url, identifier } => format!("{url} is listed already, as {}", quote(identifier)),
        Note::Unlisted { url, path } => {
            format!("note: the catalog does not list {url}; to add it, pass --from {}", path.display())
        }
        Note::Damaged { path, cause } => format!("warning: left out {path}: {cause}"),
        Note::NoCatalog(path) => format!("warning: {} is no catalog, and is left alone", path.display()),
        Note::Overruled { identifier, member, lost } => format!(
            "warning: the two catalogs disagree on {} of {}; ard.json wins over {}",
            quote(member),
            quote(identifier),
            quote(lost)
        ),
        Note::BreaksSignature(what) => {
            format!("warning: {what} changes, so its signature or digest must be made again")
        }
        Note::NamesLocalAddress { url, address } => {
            format!("warning: {url} sends agents to {address}; in production it must name a public address")
        }
        Note::RemovedTool { card, text } => {
            format!("warning: the card of {} loses a tool that the server does not list: {text}", quote(card))
        }
        Note::CatalogElsewhere { path, reason } => {
            format!("note: no file is written at /{path}, where it could hide the real catalog: {reason}")
        }
        Note::LeftOut { file, why, help } => {
            format!("warning: {} will probably not be deployed: {why}. {help}", file.display())
        }
        Note::MayBeLeftOut(reason) => format!("note: {reason}"),
        Note::EntryByHand(entry) => format!("note: add this entry to that catalog yourself, if it lacks it: {entry}"),
        Note::ByHand { cause, place, text } => format!("note: {cause}; add this to {place} yourself: {text}"),
    }
}

pub fn nothing_found(root: &Path) -> String {
    format!(
        "found no MCP card, A2A card, OpenAPI document or SKILL.md in {}, so nothing was written; name a running service with --from URL",
        root.display()
    )
}

pub fn next_steps(plan: &Plan, request: &Request) -> String {
    let base = request.base;
    let host = base.host_str().unwrap_or_default();
    let url = under(base, plan.catalog_path);
    let public = if base.path() == "/" && base.port().is_none() { host } else { base.as_str() };
    let mut steps = Vec::new();
    if plan.lacks_queries {
        steps.push(ADD_QUERIES.into());
    }
    if request.deployment.host_title().is_none() {
        steps.push(SET_HEADERS.into());
    }
    steps.push(format!("If you wish, add this DNS record:\n     _catalog._agents.{host}. TXT \"url={url}\""));
    let is_live = |source: &Source| !matches!(source, Source::Document(_, document) if document.address.path.is_some());
    steps.push(if request.sources.iter().any(is_live) {
        format!("Deploy, and check it: ard-lint {public}")
    } else {
        format!("Check it: ard-lint {} --as {public}", printable(&request.project.display().to_string()))
    });
    let numbered: String = steps.iter().zip(1..).map(|(step, number)| format!("{number}. {step}\n")).collect();
    let preface = if plan.changes.is_empty() { "Nothing to change.\n" } else { "" };
    format!("{preface}\nNext:\n{numbered}")
}
