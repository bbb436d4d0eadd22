//! `secret-exposed` in a card.

use std::sync::LazyLock;

use regex::Regex;

use crate::document::Node;
use crate::rules::{Findings, Rule};
use crate::secrets::find_token;
use crate::site::artifact::mcp_card::is_secret;

const CREDENTIAL_HEADERS: [&str; 4] = ["authorization", "x-api-key", "api-key", "x-auth-token"];

/// Text that tells the reader to put a secret of their own there.
static STAND_IN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[{<\[$*…]|\.\.\.|(?i:your|xxx|example|placeholder|change.?me)|^(?i:bearer|basic)?\s*(?:[A-Z]+(?:_[A-Z]+)*|(?i:token|key|api.?key|required|optional))?$").expect("a valid pattern")
});

pub fn check(node: Node, out: &mut Findings) {
    let is_credential = |name: &str| CREDENTIAL_HEADERS.iter().any(|header| name.eq_ignore_ascii_case(header));
    let holds_secret = is_secret(node) || node.str("name").is_some_and(is_credential);
    for (key, value) in node.members() {
        let is_header = || is_credential(key.text()) && node.own_key().is_some_and(|own| own.text() == "headers");
        let is_marked = (holds_secret && matches!(key.text(), "value" | "default")) || is_header();
        match value.as_str() {
            Some(text) if is_marked && !STAND_IN.is_match(text) => exposed(value, text, out),
            _ => check(value, out),
        }
    }
    node.items().for_each(|item| check(item, out));
    if let Some(token) = node.as_str().and_then(find_token).filter(|token| !STAND_IN.is_match(token)) {
        exposed(node, token, out);
    }
}

fn exposed(node: Node, secret: &str, out: &mut Findings) {
    // The source may spell it with escapes, and a short one is masked together with its quotes.
    let spelled = &node.document().text()[node.span()];
    out.secrets.extend([secret, if secret.len() < 5 { spelled } else { spelled.trim_matches('"') }].map(String::from));
    let help = "Revoke it, since anyone may have read it. Declare a {variable} for each user to fill in.";
    out.report(Rule::SecretExposed, node, "the card holds a literal secret", help);
}
