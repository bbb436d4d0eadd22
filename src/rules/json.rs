//! Faults in the text of a document.

use super::Sink;
use crate::document::{BOM, Edit, Fault, FaultKind, Language, Place, syntax};
use crate::facts::{DocumentText, Facts, SkippedCheck};
use crate::site::StartingPoint;
use crate::site::artifact::ArtifactKind;
use crate::text::quote;

const MAX_REPEATED_KEYS: usize = 1000;

/// The fault that kept the document from being parsed, and its place, if the fault is of this kind.
pub fn fault<'a>(text: &DocumentText<'a>, kind: FaultKind) -> Option<(Place, &'a Fault)> {
    let fault = text.document.fault.as_ref().filter(|fault| fault.kind == kind)?;
    Some((text.document.place(fault.offset..fault.offset + 1), fault))
}

pub fn report_yaml_fault(text: &DocumentText, out: &mut Sink) {
    if let Some((place, fault)) = fault(text, FaultKind::Syntax)
        && text.document.language != Language::Json
    {
        out.report(place, &fault.message, fault.help);
    }
}

/// `json-syntax`
pub fn json_syntax(text: &DocumentText, facts: &Facts, out: &mut Sink) {
    if let Some((place, fault)) = fault(text, FaultKind::Syntax)
        && text.document.language == Language::Json
    {
        let edits = syntax::repair(text.document, facts.options.limits.max_nodes());
        let is_openapi = |line: &str| line.starts_with("openapi:") || line.starts_with("swagger:");
        let is_target =
            matches!(facts.site.starting_point, StartingPoint::CatalogUrl(_)) && text.kind == ArtifactKind::Catalog;
        let help = if is_target && text.document.text().lines().any(is_openapi) {
            "This is an OpenAPI document, and no catalog. `ard-lint probe URL` checks it on its own."
        } else {
            fault.help
        };
        out.report(place, &fault.message, help).fix(edits.unwrap_or_default());
    }
}

/// `json-encoding`
pub fn json_encoding(text: &DocumentText, _: &Facts, out: &mut Sink) {
    if let Some((place, fault)) = fault(text, FaultKind::Encoding) {
        out.report(place, &fault.message, fault.help);
    }
}

/// `json-bom`. JSON lets a reader ignore a byte order mark, and most do, but some refuse the file.
pub fn json_bom(DocumentText { document, kind }: &DocumentText, _: &Facts, out: &mut Sink) {
    if kind.is_parsed() && document.language == Language::Json && document.text().starts_with(BOM) {
        let message = "the file starts with a byte order mark, which JSON must not have";
        out.report(document.place(0..0), message, "Save it as UTF-8 without a byte order mark.")
            .fix([Edit::replace(0..BOM.len(), "")]);
    }
}

/// `json-duplicate-key`
pub fn json_duplicate_key(DocumentText { document, kind }: &DocumentText, _: &Facts, out: &mut Sink) {
    if !kind.is_parsed() {
        return;
    }
    let mut keys = document.repeated_keys();
    for key in keys.by_ref().take(MAX_REPEATED_KEYS) {
        let message = format!("the member {} appears twice, and readers differ on which one counts", quote(key.text()));
        out.report(key, message, "Keep one of them.");
    }
    if keys.next().is_some() {
        let omission = SkippedCheck::past_limit("json", &document.address.uri, MAX_REPEATED_KEYS, "repeated members");
        out.skip(omission.check, omission.uri, omission.reason);
    }
}
