//! What an OpenAPI document says, and where it is invalid.

pub mod faults;
mod parameters;
pub mod references;
mod structure;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::document::Node;
use crate::schema::Violation;
use crate::site::artifact::openapi::{OpenApi, Operation};
use faults::OpenApiFault;
use references::BrokenReference;

/// The operations and faults of one OpenAPI document.
pub struct OpenApiAnalysis<'a> {
    pub violations: Vec<Violation<'a>>,
    pub broken_references: Vec<BrokenReference<'a>>,
    pub faults: Vec<OpenApiFault<'a>>,
    /// The ids of its operations, each once.
    pub operation_ids: Arc<[&'a str]>,
    /// A later use of an `operationId`, and the first.
    pub repeated_ids: Vec<(Node<'a>, Node<'a>)>,
    /// It has no operation, and no path that was left unread.
    pub is_empty: bool,
    /// Operations with no `operationId`, summary or description.
    pub undescribed: Vec<Operation<'a>>,
}

impl<'a> OpenApiAnalysis<'a> {
    pub fn read(api: &'a OpenApi) -> Self {
        let mut first_uses = HashMap::default();
        let mut operation_ids = Vec::new();
        let mut repeated_ids = Vec::new();
        // Any number of paths may share one path item, and so the very same node.
        let mut seen = HashSet::default();
        let ids = api.operations().filter_map(|operation| operation.node.string("operationId"));
        for id in ids.filter(|id| seen.insert(id.identity())) {
            match first_uses.get(id.text()) {
                None => {
                    first_uses.insert(id.text(), id);
                    operation_ids.push(id.text());
                }
                Some(&earlier) => repeated_ids.push((id, earlier)),
            }
        }
        Self {
            violations: structure::violations(api),
            broken_references: references::broken(api),
            faults: faults::find(api),
            operation_ids: operation_ids.into(),
            repeated_ids,
            is_empty: api.operations().next().is_none() && api.unread_paths().next().is_none(),
            undescribed: api.operations().filter(|operation| !is_described(operation)).collect(),
        }
    }
}

fn is_described(operation: &Operation) -> bool {
    let has_text = |member: Option<Node>| member.and_then(Node::as_str).is_some_and(|text| !text.trim().is_empty());
    ["operationId", "summary", "description"]
        .iter()
        .any(|name| has_text(operation.node.get(name)) || has_text(operation.of_path_item(name)))
}
