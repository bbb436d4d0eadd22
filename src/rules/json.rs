//! Faults in the text of any document.

use std::sync::Arc;

use super::{Context, Findings, Rule};
use crate::document::{BOM, Document, Edit, FaultKind, Language, syntax};
use crate::text::quote;

const MAX_REPEATS: usize = 1000;

/// `yaml_rule` owns a syntax error in a document that is not JSON.
pub fn check(cx: &Context, document: &Arc<Document>, yaml_rule: Rule, out: &mut Findings) {
    let is_json = document.language == Language::Json;
    if is_json && document.text().starts_with(BOM) {
        let message = "the file starts with a byte order mark, which JSON must not have";
        out.report(Rule::JsonBom, document.place(0..0), message, "Save it as UTF-8 without a byte order mark.")
            .fix([Edit::replace(0..BOM.len(), "")]);
    }
    if let Some(fault) = &document.fault {
        let rule = match fault.kind {
            FaultKind::Encoding => Rule::JsonEncoding,
            FaultKind::Limit => Rule::LimitExceeded,
            FaultKind::Syntax if is_json => Rule::JsonSyntax,
            FaultKind::Syntax => yaml_rule,
        };
        let edits =
            (rule == Rule::JsonSyntax).then(|| syntax::repair(document, cx.options.limits.max_nodes())).flatten();
        out.report(rule, document.place(fault.offset..fault.offset + 1), &fault.message, fault.help)
            .fix(edits.unwrap_or_default());
    }
    for key in document.repeated_keys().take(MAX_REPEATS) {
        let message = format!("the member {} appears twice, and readers differ on which one counts", quote(key.text()));
        out.report(Rule::JsonDuplicateKey, key, message, "Keep one of them.");
    }
}
