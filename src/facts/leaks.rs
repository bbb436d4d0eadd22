//! Literal secrets in a card.

use super::{Observations, Subject};
use crate::document::Node;
use crate::secrets::{find_token, is_credential_header, is_placeholder};
use crate::site::artifact::mcp_card::is_secret;

/// Records each literal secret in `node` and below it.
pub(super) fn observe<'a>(subject: Subject, node: Node<'a>, observations: &mut Observations<'a>) {
    let holds_secret = is_secret(node) || node.str("name").is_some_and(is_credential_header);
    for (key, value) in node.members() {
        let is_header = is_credential_header(key.text()) && node.own_key().is_some_and(|own| own.text() == "headers");
        let is_marked = is_header || (holds_secret && matches!(key.text(), "value" | "default"));
        match value.as_str() {
            Some(text) if is_marked && !is_placeholder(text) => record_secret(subject, value, text, observations),
            _ => observe(subject, value, observations),
        }
    }
    for item in node.items() {
        observe(subject, item, observations);
    }
    if let Some(token) = node.as_str().and_then(find_token).filter(|token| !is_placeholder(token)) {
        record_secret(subject, node, token, observations);
    }
}

fn record_secret<'a>(subject: Subject, node: Node<'a>, secret: &str, observations: &mut Observations<'a>) {
    observations.secrets.push(secret.into());
    if secret == node.text() {
        // The source may spell the secret with escapes. A short one is masked together with its quotes.
        let source = &node.document().text()[node.span()];
        let to_mask = if secret.len() < 5 { source } else { source.trim_matches('"') };
        observations.secrets.push(to_mask.into());
    }
    observations.leaks.push((subject, node));
}
