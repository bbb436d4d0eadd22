//! What can be wrong with a live tool.

use crate::document::Node;
use crate::profiles::clients::{Feature, Impacts};
use crate::schema::{Dialect, Violation};

/// How many further places are kept for one fault.
const MAX_FURTHER_PLACES: usize = 4;

/// Which of a tool's two schemas is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ToolSchemaRole {
    Input,
    Output,
}

impl ToolSchemaRole {
    pub fn member(self) -> &'static str {
        match self {
            Self::Input => "inputSchema",
            Self::Output => "outputSchema",
        }
    }
}

/// What is wrong with an `x-mcp-header` annotation.
pub enum HeaderFault<'a> {
    NotAToken,
    /// The annotated schema is not reached through `properties` alone.
    Unreachable,
    NotPrimitive,
    /// An earlier annotation, given here, names the same header.
    Repeated(Node<'a>),
}

/// What is wrong with a tool.
pub enum ToolFaultKind<'a> {
    Nameless,
    NoObjectInput,
    /// An optional member has the wrong shape.
    Mistyped(Violation<'a>),
    Header(HeaderFault<'a>),
    /// The feature is valid from 2026-07-28 on, but the server listed it under an earlier protocol version.
    TooNew(Feature),
    InvalidSchema(ToolSchemaRole, Dialect, Violation<'a>),
    DanglingReference(ToolSchemaRole),
    /// An earlier tool has the same name, at this node.
    Duplicate(Node<'a>),
    Undescribed,
    /// The feature is valid MCP, but a client refuses it.
    Limit(Feature),
}

/// A fault in a tool, before it is known which clients it affects.
pub(super) struct DetectedFault<'a> {
    pub fault: ToolFaultKind<'a>,
    pub node: Node<'a>,
    /// Further places where the same tool has the same fault.
    pub also: Vec<Node<'a>>,
    /// The features that the fault amounts to, which are looked up in each client's limits.
    pub features: Vec<Feature>,
}

impl<'a> DetectedFault<'a> {
    pub fn new(fault: ToolFaultKind<'a>, node: Node<'a>, features: impl IntoIterator<Item = Feature>) -> Self {
        Self { fault, node, also: Vec::new(), features: features.into_iter().collect() }
    }

    pub fn add_place(&mut self, node: Node<'a>) {
        if self.also.len() < MAX_FURTHER_PLACES {
            self.also.push(node);
        }
    }

    pub fn limit(feature: Feature, node: Node<'a>) -> Self {
        Self::new(ToolFaultKind::Limit(feature), node, [feature])
    }
}

/// A fault in a live tool, with its effect on each known client.
pub struct ToolFault<'a> {
    pub tool: Node<'a>,
    /// The tool's position in the whole list, from 0.
    pub position: usize,
    pub fault: ToolFaultKind<'a>,
    pub node: Node<'a>,
    /// The next few places where the same tool has the same feature.
    pub also: Vec<Node<'a>>,
    pub impacts: Impacts,
    pub(super) is_first_of_kind: bool,
}

impl<'a> ToolFault<'a> {
    /// The tool's name, which is empty if it has none.
    pub fn name(&self) -> &'a str {
        self.tool.str("name").unwrap_or_default()
    }
}
