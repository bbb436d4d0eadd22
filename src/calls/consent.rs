//! Decides what may be called without `--tool` or `writes`. Naming a goal does not show that the user wants a tool's effects.

use super::Action;
use crate::document::Node;
use crate::text::has_read_only_name;

const HINTS: [&str; 4] = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];

/// Says why an action needs the user's consent, or gives `None` if it only reads.
pub fn risk(action: &Action) -> Option<&'static str> {
    match action {
        Action::Mcp { tool, .. } => risk_of_tool(*tool),
        Action::Rest { operation, .. } if operation.method.text().eq_ignore_ascii_case("get") => None,
        Action::Rest { .. } => Some("may change or delete something"),
        Action::Agent { .. } => Some("is a skill of an agent, which may act on any message"),
        Action::Unreachable(_) | Action::Document => None,
    }
}

fn risk_of_tool(tool: Node) -> Option<&'static str> {
    let hint = |name: &str| tool.get("annotations")?.get(name);
    if hint("readOnlyHint").is_some_and(Node::is_true) {
        None
    } else if HINTS.iter().any(|name| hint(name).is_some()) {
        Some("may change or delete something")
    } else if has_read_only_name(tool.str("name").unwrap_or_default()) {
        None
    } else {
        Some("has no `readOnlyHint` and may change something")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::document::Document;

    fn is_called(name: &str, annotations: &Value) -> bool {
        let document = Document::of_json("tool", json!({"name": name, "annotations": annotations}).to_string());
        risk_of_tool(document.root().unwrap()).is_none()
    }

    #[test]
    fn without_hints_only_a_reading_verb_will_do() {
        for name in ["get_weather", "listOrders", "search", "Find-Berth", "search_and_fetch"] {
            assert!(is_called(name, &json!({"title": "T"})), "{name}");
        }
        for name in ["cancel_order", "getaway_book", "listen", "order_get", "find_and_replace", "getOrCreateUser", ""] {
            assert!(!is_called(name, &json!({})), "{name}");
        }
    }

    #[test]
    fn hints_outweigh_the_name() {
        assert!(is_called("weather", &json!({"readOnlyHint": true})));
        for hints in
            [json!({"readOnlyHint": false}), json!({"destructiveHint": false}), json!({"readOnlyHint": "true"})]
        {
            assert!(!is_called("get_weather", &hints), "{hints}");
        }
    }
}
