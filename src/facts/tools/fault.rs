//! What can be wrong with a live tool.

use crate::document::Node;
use crate::profiles::clients::{Feature, Impacts, Limit};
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
    /// An argument is an object that may have no members.
    OnlyEmptyObject,
    /// The schema forbids a member that it requires.
    ForbiddenMember,
    /// The feature is valid MCP, but a client refuses it.
    Limit(Feature),
}

impl ToolFaultKind<'_> {
    /// The feature, if the only fault is that some client refuses it.
    pub fn feature(&self) -> Option<Feature> {
        if let Self::Limit(feature) = self { Some(*feature) } else { None }
    }
}

/// A fault in a tool, with its effect on every known client.
pub(super) struct DetectedFault<'a> {
    pub fault: ToolFaultKind<'a>,
    pub node: Node<'a>,
    /// Further places where the same tool has the same fault.
    pub also: Vec<Node<'a>>,
    pub impacts: Impacts,
}

impl<'a> DetectedFault<'a> {
    /// `features` are what the fault amounts to. They are looked up in each client's limits.
    pub fn new(fault: ToolFaultKind<'a>, node: Node<'a>, features: impl IntoIterator<Item = Feature>) -> Self {
        let impacts = features.into_iter().map(Impacts::of).fold(Impacts::NONE, Impacts::or);
        Self { fault, node, also: Vec::new(), impacts }
    }

    pub fn add_feature(&mut self, feature: Feature) {
        self.impacts = self.impacts.or(Impacts::of(feature));
    }

    pub fn add_place(&mut self, node: Node<'a>) {
        if self.also.len() < MAX_FURTHER_PLACES {
            self.also.push(node);
        }
    }

    pub fn limit(feature: Feature, node: Node<'a>) -> Self {
        Self::new(ToolFaultKind::Limit(feature), node, [feature])
    }

    /// The fault for a feature whose limits have bounds, if the node exceeds any.
    pub fn past_limit(feature: Feature, node: Node<'a>, is_exceeded: impl Fn(&Limit) -> bool) -> Option<Self> {
        let impacts = Impacts::exceeding(feature, is_exceeded);
        impacts.worst_effect()?;
        Some(Self { fault: ToolFaultKind::Limit(feature), node, also: Vec::new(), impacts })
    }
}

/// A fault in a live tool, with its effect on each chosen client.
pub struct ToolFault<'a> {
    pub tool: Node<'a>,
    /// The tool's position in the whole list, from 0.
    pub position: usize,
    pub fault: ToolFaultKind<'a>,
    pub node: Node<'a>,
    /// The next few places where the same tool has the same feature.
    pub also: Vec<Node<'a>>,
    pub impacts: Impacts,
    /// Whether it costs any known client something, chosen or not.
    pub is_harmful: bool,
    pub(super) is_first_of_kind: bool,
}

impl<'a> ToolFault<'a> {
    /// The tool's name, which is empty if it has none.
    pub fn name(&self) -> &'a str {
        self.tool.str("name").unwrap_or_default()
    }
}
