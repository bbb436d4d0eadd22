//! Reading the tree.

use std::ops::Range;
use std::sync::Arc;

use serde_json::{Number, Value};

use super::tree::Slot;
use super::{Document, Kind, Place};

/// A value or a key in a document. Asking it for what its kind does not have gives `None`, or nothing to iterate.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    document: &'a Arc<Document>,
    id: u32,
}

/// The address in memory of a node's document, and the node's index in that document.
pub type NodeIdentity = (usize, u32);

/// A node that keeps its document alive.
#[derive(Clone, Debug)]
pub struct Handle {
    document: Arc<Document>,
    id: u32,
}

impl Handle {
    pub fn node(&self) -> Node<'_> {
        Node::new(&self.document, self.id)
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl<'a> Node<'a> {
    pub(super) fn new(document: &'a Arc<Document>, id: u32) -> Self {
        Self { document, id }
    }

    #[inline]
    fn slot(self) -> &'a Slot {
        &self.document.tree.slots[self.id as usize]
    }

    fn at(self, id: u32) -> Self {
        Self { id, ..self }
    }

    pub fn document(self) -> &'a Arc<Document> {
        self.document
    }

    /// How many values and keys its whole document has.
    pub fn document_size(self) -> usize {
        self.document.tree.slots.len()
    }

    /// Tells this node from every other that is alive.
    pub fn identity(self) -> NodeIdentity {
        (Arc::as_ptr(self.document) as usize, self.id)
    }

    pub fn handle(self) -> Handle {
        Handle { document: self.document.clone(), id: self.id }
    }

    #[inline]
    pub fn kind(self) -> Kind {
        self.slot().kind
    }

    pub fn is_object(self) -> bool {
        self.kind() == Kind::Object
    }

    pub fn is_array(self) -> bool {
        self.kind() == Kind::Array
    }

    pub fn span(self) -> Range<usize> {
        self.slot().start as usize..self.slot().end as usize
    }

    /// A scalar's value as text, whatever its kind. Empty for a container.
    #[inline]
    pub fn text(self) -> &'a str {
        match self.kind() {
            Kind::Array | Kind::Object => "",
            _ => self.document.tree.scalar(&self.document.text, self.slot()),
        }
    }

    #[inline]
    pub fn as_str(self) -> Option<&'a str> {
        (self.kind() == Kind::String).then(|| self.text())
    }

    pub fn is_true(self) -> bool {
        self.kind() == Kind::Boolean && self.text() == "true"
    }

    /// A number too large for a double becomes the largest one.
    pub fn as_number(self) -> Option<Number> {
        if self.kind() != Kind::Number {
            return None;
        }
        let largest = || Number::from_f64(if self.text().starts_with('-') { f64::MIN } else { f64::MAX });
        self.text().parse().ok().or_else(largest)
    }

    /// The number of an array's items or an object's members.
    pub fn len(self) -> usize {
        match self.kind() {
            Kind::Array => self.slot().len as usize,
            Kind::Object => self.slot().len as usize / 2,
            _ => 0,
        }
    }

    #[inline]
    fn children(self, kind: Kind) -> Range<u32> {
        let slot = self.slot();
        if slot.kind == kind { slot.first..slot.first + slot.len } else { 0..0 }
    }

    pub fn items(self) -> impl Iterator<Item = Self> + Clone + use<'a> {
        self.children(Kind::Array).map(move |id| self.at(id))
    }

    #[inline]
    pub fn item(self, index: usize) -> Option<Self> {
        self.children(Kind::Array).nth(index).map(|id| self.at(id))
    }

    /// An object's keys and values.
    pub fn members(self) -> impl Iterator<Item = (Self, Self)> + Clone + use<'a> {
        self.children(Kind::Object).step_by(2).map(move |id| (self.at(id), self.at(id + 1)))
    }

    #[inline]
    pub fn member(self, index: usize) -> Option<(Self, Self)> {
        self.children(Kind::Object).nth(2 * index).map(|id| (self.at(id), self.at(id + 1)))
    }

    /// The key node of a member, for a finding about its name.
    #[inline]
    pub fn key(self, name: &str) -> Option<Self> {
        let document = self.document;
        if !self.is_object() {
            return None;
        }
        document.tree.find_key(&document.text, self.slot(), name).map(|id| self.at(id))
    }

    /// The value of a member.
    #[inline]
    pub fn get(self, name: &str) -> Option<Self> {
        self.key(name).map(|key| self.at(key.id + 1))
    }

    pub fn has(self, name: &str) -> bool {
        self.key(name).is_some()
    }

    /// A member that is a string.
    pub fn string(self, name: &str) -> Option<Self> {
        self.get(name).filter(|value| value.kind() == Kind::String)
    }

    /// The text of a member that is a string.
    pub fn str(self, name: &str) -> Option<&'a str> {
        self.get(name)?.as_str()
    }

    /// The items of a member that is an array.
    pub fn list(self, name: &str) -> impl Iterator<Item = Self> + Clone + use<'a> {
        self.get(name).into_iter().flat_map(Self::items)
    }

    /// The members of a member that is an object.
    pub fn map(self, name: &str) -> impl Iterator<Item = (Self, Self)> + Clone + use<'a> {
        self.get(name).into_iter().flat_map(Self::members)
    }

    /// Follows a JSON Pointer from this node.
    pub fn find(self, pointer: &str) -> Option<Self> {
        if pointer.is_empty() {
            return Some(self);
        }
        pointer.strip_prefix('/')?.split('/').try_fold(self, |node, token| match node.kind() {
            Kind::Array => node.item(token.parse().ok()?),
            _ if token.contains('~') => node.get(&token.replace("~1", "/").replace("~0", "~")),
            _ => node.get(token),
        })
    }

    pub fn parent(self) -> Option<Self> {
        self.document.tree.parent(self.id).map(|id| self.at(id))
    }

    /// The key of the member that this node is the key or value of.
    pub fn own_key(self) -> Option<Self> {
        let parent = self.parent().filter(|parent| parent.is_object())?;
        Some(self.at(self.id - (self.id - parent.slot().first) % 2))
    }

    /// The JSON Pointer from the root. A key has the pointer of its value.
    pub fn pointer(self) -> String {
        self.pointer_from(None)
    }

    pub fn pointer_from(self, ancestor: Option<Self>) -> String {
        if Some(self) == ancestor {
            return String::new();
        }
        let Some(parent) = self.parent() else { return String::new() };
        let mut pointer = parent.pointer_from(ancestor);
        pointer.push('/');
        match self.own_key().map(Self::text) {
            Some(key) if key.contains(['~', '/']) => pointer += &key.replace('~', "~0").replace('/', "~1"),
            Some(key) => pointer += key,
            None => pointer += &(self.id - parent.slot().first).to_string(),
        }
        pointer
    }

    /// A key that is repeated somewhere inside this node.
    pub fn repeated_key(self) -> Option<Self> {
        let keys = &self.document.tree.repeated_keys;
        let first = keys.partition_point(|&id| self.at(id).slot().start < self.slot().start);
        keys.get(first).map(|&id| self.at(id)).filter(|key| key.slot().start < self.slot().end)
    }

    pub fn to_value(self) -> Value {
        match self.kind() {
            Kind::Null => Value::Null,
            Kind::Boolean => self.is_true().into(),
            Kind::Number => self.as_number().map_or(Value::Null, Value::Number),
            Kind::String => self.text().into(),
            Kind::Array => self.items().map(Self::to_value).collect(),
            Kind::Object => self.members().map(|(key, value)| (key.text(), value.to_value())).collect(),
        }
    }

    /// Equality of content, whatever the order of members or the spelling of strings and numbers.
    pub fn same_content(self, other: Node) -> bool {
        self.kind() == other.kind()
            && self.len() == other.len()
            && match self.kind() {
                Kind::Array => self.items().zip(other.items()).all(|(a, b)| a.same_content(b)),
                Kind::Object => self.members().all(|(key, a)| other.get(key.text()).is_some_and(|b| a.same_content(b))),
                Kind::Number => self.as_number().and_then(|n| n.as_f64()) == other.as_number().and_then(|n| n.as_f64()),
                Kind::Null => true,
                Kind::Boolean | Kind::String => self.text() == other.text(),
            }
    }
}

impl From<Node<'_>> for Place {
    fn from(node: Node) -> Self {
        Self { document: node.document.clone(), span: node.span(), node: Some(node.id) }
    }
}
