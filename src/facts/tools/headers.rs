//! `x-mcp-header`, which mirrors an argument into an HTTP header.

use foldhash::HashMap;

use super::fault::{DetectedFault, HeaderFault, ToolFaultKind};
use crate::document::Node;
use crate::profiles::clients::Feature;
use crate::schema::walk::{Route, each_subschema};

/// Finds only the first fault, since a client drops the tool there.
pub fn examine(input: Node<'_>) -> Option<DetectedFault<'_>> {
    let mut first_fault = None;
    let mut names = HashMap::default();
    each_subschema(input, |schema| {
        if first_fault.is_some() {
            return;
        }
        let Some(header) = schema.node.get("x-mcp-header") else { return };
        let fault = if schema.route != Route::Properties {
            Some(HeaderFault::Unreachable)
        } else if !header.as_str().is_some_and(is_token) {
            Some(HeaderFault::NotAToken)
        } else if !matches!(schema.node.str("type"), Some("string" | "integer" | "boolean")) {
            Some(HeaderFault::NotPrimitive)
        } else {
            names.insert(header.text().to_ascii_lowercase(), header).map(HeaderFault::Repeated)
        };
        first_fault =
            fault.map(|fault| DetectedFault::new(ToolFaultKind::Header(fault), header, [Feature::InvalidHeader]));
    });
    first_fault
}

/// Whether text is a token, as RFC 9110 §5.6.2 defines it.
fn is_token(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
}
