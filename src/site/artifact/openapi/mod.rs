//! The one reader of OpenAPI 2.0 to 3.2, for rules, snapshots and calls. A document may be spread over several files.

mod bundle;
mod identifiers;
mod objects;
mod operation;
mod resolver;
mod sample;
mod servers;

use std::sync::Arc;

use foldhash::HashMap;
use url::Url;

pub use bundle::SchemaBundle;
pub use objects::ObjectKind;
pub use operation::{Content, Message, Operation, Parameter, UnreadPart};
pub use resolver::Resolver;
pub use sample::{SampledPath, sampled_paths};
pub use servers::{servers, servers_of};

use crate::document::{Handle, Node};
use crate::site::FetchedDocument;

/// What `Node::identity` gives.
type NodeId = (usize, u32);

/// An OpenAPI document, with the files that it refers to and the target of every `$ref`.
pub struct OpenApi {
    root: Handle,
    /// Where the root was served. An inline document has no URL.
    url: Option<Url>,
    /// The other files, in the order in which they were asked for.
    pub files: Vec<FetchedDocument>,
    /// The references that have no target, each once.
    pub unresolved: Vec<UnresolvedReference>,
    /// What each `$ref` value names.
    targets: HashMap<NodeId, Handle>,
    /// Where a `$ref` value leads in the end, if its target is a reference too.
    chain_ends: HashMap<NodeId, Option<Handle>>,
    /// The objects that only a reference leads to, which the root's own schema does not cover.
    referenced_parts: Vec<(Handle, ObjectKind)>,
    /// Whether any reference holds more than a fragment, so that its meaning depends on the document's URL.
    depends_on_url: bool,
}

/// The value of a `$ref` that has no target.
pub struct UnresolvedReference {
    pub reference: Handle,
    /// What it should lead to.
    pub kind: ObjectKind,
    pub cause: UnresolvedCause,
}

/// Why a reference has no target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnresolvedCause {
    /// Its file was read, and has nothing at that place.
    NoSuchPart,
    /// It names a value such as a string or a list.
    NotAnObject,
    /// It leads only to references, and back to itself.
    Cycle,
    /// It is not a URL.
    Malformed,
    /// The file at this index of `OpenApi::files` was not served, or does not parse.
    UnreadFile(usize),
    OtherOrigin,
    HiddenFile,
    /// An inline document has no origin within which to follow it.
    Inline,
    TooManyFiles,
}

impl OpenApi {
    /// Whether a document claims to be OpenAPI, of any version.
    pub fn is_root(node: Node) -> bool {
        node.has("openapi") || node.has("swagger")
    }

    pub fn root(&self) -> Node<'_> {
        self.root.node()
    }

    pub fn is_in_root_file(&self, node: Node) -> bool {
        Arc::ptr_eq(node.document(), self.root().document())
    }

    /// Whether it is OpenAPI 2.0.
    pub fn is_swagger(&self) -> bool {
        !self.root().has("openapi")
    }

    /// The `1` of OpenAPI 3.1.0. OpenAPI 2.0, and a version that cannot be read, have none.
    pub fn minor_version(&self) -> Option<u8> {
        self.root().str("openapi")?.strip_prefix("3.")?.split('.').next()?.parse().ok()
    }

    /// Whether it means the same at whichever URL it is served.
    pub fn is_self_contained(&self) -> bool {
        !self.depends_on_url
    }

    /// What the value of a `$ref` names, which may be another reference.
    pub fn target(&self, reference: Node) -> Option<Node<'_>> {
        self.targets.get(&reference.identity()).map(Handle::node)
    }

    /// The object itself or, if it has a `$ref`, the object at the end of its references. `None` if that was not read.
    pub fn follow<'a>(&'a self, object: Node<'a>) -> Option<Node<'a>> {
        let Some(reference) = object.string("$ref") else { return Some(object) };
        match self.chain_ends.get(&reference.identity()) {
            Some(end) => end.as_ref().map(Handle::node),
            None => self.target(reference),
        }
    }

    pub fn referenced_parts(&self) -> impl Iterator<Item = (Node<'_>, ObjectKind)> {
        self.referenced_parts.iter().map(|(part, kind)| (part.node(), *kind))
    }

    /// A reference to a node as the root would write it, such as `schemas/order.yaml#/Line`. It does not depend on
    /// where the files are deployed.
    pub fn reference_to(&self, node: Node) -> String {
        if self.is_in_root_file(node) {
            return format!("#{}", node.pointer_from(Some(self.root())).replace('%', "%25"));
        }
        let address = &node.document().address;
        let relative = self.url.as_ref().zip(address.url.as_ref()).and_then(|(base, url)| base.make_relative(url));
        let file = relative.as_ref().unwrap_or(&address.uri);
        let pointer = node.pointer().replace('%', "%25");
        if pointer.is_empty() { file.clone() } else { format!("{file}#{pointer}") }
    }

    /// The definition of the security scheme that a requirement names.
    pub fn security_scheme(&self, name: &str) -> Option<Node<'_>> {
        self.follow(self.security_schemes()?.get(name)?)
    }

    /// The object that holds the security schemes by name.
    pub fn security_schemes(&self) -> Option<Node<'_>> {
        self.root().find("/components/securitySchemes").or(self.root().get("securityDefinitions"))
    }
}
