//! Presents the tree to jsonschema. That crate's trait is not yet stable, so it is implemented only here.

use std::borrow::Cow;
use std::cell::Cell;

use jsonschema::JsonType;
use jsonschema::json::{self, Json, NodeIdentity};
use jsonschema_value::LazyInstance;
use serde_json::{Number, Value};

use crate::document::{Kind, Node};

/// Objects up to this size are always shown whole, or a required member could seem to be missing.
const SMALL_OBJECT: usize = 64;

/// Whether a member that is null counts as being there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nulls {
    AreValues,
    AreAbsent,
}

/// The state of one run of a validator.
pub struct ValidationRun {
    pub visits_left: Cell<usize>,
    pub nulls: Nulls,
}

impl ValidationRun {
    #[inline]
    fn shows(&self, member: Node) -> bool {
        self.nulls == Nulls::AreValues || member.kind() != Kind::Null
    }
}

/// Names our tree as a representation of JSON, for jsonschema's type parameters.
pub struct Tree;

impl Json for Tree {
    type Node<'a> = View<'a>;
    type PreparedKey = String;
    type StringBuffer = ();

    const KEYS_PER_LOOKUP: usize = 8;
    const ACYCLIC: bool = true;

    fn prepare_key(key: &str) -> String {
        key.to_owned()
    }

    fn with_string_node<T>((): &mut (), string: &str, f: impl FnOnce(View<'_>) -> T) -> T {
        f(View::Name(string))
    }
}

/// A value as the validator sees it.
#[derive(Clone, Copy)]
pub enum View<'a> {
    Node(Cursor<'a>),
    /// A member's name, for `propertyNames`.
    Name(&'a str),
}

/// A node, and a position among its children.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    node: Node<'a>,
    next: usize,
    run: &'a ValidationRun,
}

impl<'a> View<'a> {
    pub fn new(node: Node<'a>, run: &'a ValidationRun) -> Self {
        Self::Node(Cursor { node, next: 0, run })
    }

    fn of_kind(self, kind: Kind) -> Option<Cursor<'a>> {
        match self {
            Self::Node(cursor) if cursor.node.kind() == kind => Some(cursor),
            _ => None,
        }
    }
}

impl Cursor<'_> {
    /// Gives the index of the next child.
    #[inline]
    fn advance(&mut self) -> usize {
        self.next += 1;
        self.next - 1
    }

    /// Gives the index of the next child, unless the run has no visits left.
    #[inline]
    fn advance_within_budget(&mut self) -> Option<usize> {
        let visits_left = &self.run.visits_left;
        visits_left.set(visits_left.get().checked_sub(1)?);
        Some(self.advance())
    }
}

impl<'a> json::Node<'a, Tree> for View<'a> {
    type Object = Cursor<'a>;
    type Array = Cursor<'a>;
    type Number = Number;

    fn as_object(&self) -> Option<Cursor<'a>> {
        self.of_kind(Kind::Object)
    }

    fn as_array(&self) -> Option<Cursor<'a>> {
        self.of_kind(Kind::Array)
    }

    fn as_string(&self) -> Option<Cow<'a, str>> {
        match self {
            Self::Node(cursor) => cursor.node.as_str().map(Cow::Borrowed),
            Self::Name(name) => Some(Cow::Borrowed(name)),
        }
    }

    fn as_number(&self) -> Option<Number> {
        self.of_kind(Kind::Number)?.node.as_number()
    }

    fn as_boolean(&self) -> Option<bool> {
        self.of_kind(Kind::Boolean).map(|cursor| cursor.node.is_true())
    }

    fn is_null(&self) -> bool {
        self.of_kind(Kind::Null).is_some()
    }

    fn json_type(&self) -> JsonType {
        let Self::Node(cursor) = self else { return JsonType::String };
        match cursor.node.kind() {
            Kind::Null => JsonType::Null,
            Kind::Boolean => JsonType::Boolean,
            Kind::Number => JsonType::Number,
            Kind::String => JsonType::String,
            Kind::Array => JsonType::Array,
            Kind::Object => JsonType::Object,
        }
    }

    fn equals_value(&self, expected: &Value) -> bool {
        match expected {
            Value::String(text) => self.as_string().is_some_and(|own| own == *text),
            _ => json::cmp::equal(&self.to_value(), expected),
        }
    }

    fn to_value(&self) -> Cow<'a, Value> {
        Cow::Owned(match self {
            Self::Node(cursor) => cursor.node.to_value(),
            Self::Name(name) => (*name).into(),
        })
    }

    /// Our sentences find the node by its path, so an error need not carry a copy of it.
    fn lazy_value(&self) -> LazyInstance<'a> {
        LazyInstance::Ready(Cow::Owned(match self {
            Self::Node(_) => Value::Null,
            Self::Name(name) => (*name).into(),
        }))
    }

    fn identity(&self) -> Option<NodeIdentity> {
        Some(match self {
            Self::Node(cursor) => NodeIdentity::tagged(cursor.node.identity().0, cursor.node.identity().1),
            Self::Name(name) => NodeIdentity::new(name.as_ptr() as usize),
        })
    }
}

pub struct Members<'a>(Cursor<'a>);

impl<'a> Iterator for Members<'a> {
    type Item = (&'a str, View<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let object = self.0.node;
        loop {
            let index = if object.len() > SMALL_OBJECT { self.0.advance_within_budget()? } else { self.0.advance() };
            let (key, value) = object.member(index)?;
            if self.0.run.shows(value) {
                return Some((key.text(), View::new(value, self.0.run)));
            }
        }
    }
}

impl<'a> json::Object<'a, Tree> for Cursor<'a> {
    type Node = View<'a>;
    type MemberName = &'a str;
    type MembersIter = Members<'a>;

    fn len(&self) -> usize {
        self.node.len()
    }

    fn get(&self, key: &String) -> Option<View<'a>> {
        self.node.get(key).filter(|&value| self.run.shows(value)).map(|value| View::new(value, self.run))
    }

    fn members(&self) -> Members<'a> {
        Members(*self)
    }
}

pub struct Elements<'a>(Cursor<'a>);

impl<'a> Iterator for Elements<'a> {
    type Item = View<'a>;

    #[inline]
    fn next(&mut self) -> Option<View<'a>> {
        let array = self.0.node;
        array.item(self.0.advance_within_budget()?).map(|item| View::new(item, self.0.run))
    }
}

impl<'a> json::Array<'a, Tree> for Cursor<'a> {
    type Node = View<'a>;
    type ElementsIter = Elements<'a>;

    fn len(&self) -> usize {
        self.node.len()
    }

    fn elements(&self) -> Elements<'a> {
        Elements(*self)
    }
}
