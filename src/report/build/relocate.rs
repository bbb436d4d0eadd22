//! Finds the same place in a source file that the build reformatted or reordered.

use std::sync::Arc;

use foldhash::HashMap;

use crate::document::{Document, Node, NodeIdentity, Place};

/// A search reads the whole file, so only the first few places get one.
const MAX_SEARCHES: usize = 200;

/// Maps places in a built document to its source file.
pub struct Relocator {
    source: Arc<Document>,
    /// For each container of the source that was looked into, the positions of its children.
    indexes: HashMap<NodeIdentity, HashMap<ChildName, usize>>,
    searches: usize,
}

/// What stays the same of a child when its container is reordered.
#[derive(PartialEq, Eq, Hash)]
enum ChildName {
    Key(String),
    Entry { identifier: String, version: Option<String> },
}

impl ChildName {
    fn of_entry(node: Node) -> Option<Self> {
        Some(Self::Entry { identifier: node.str("identifier")?.into(), version: node.str("version").map(String::from) })
    }
}

impl Relocator {
    pub fn new(source: Arc<Document>) -> Self {
        Self { source, indexes: HashMap::default(), searches: 0 }
    }

    /// Finds the place in the source. If the source has no such place, this gives its start.
    pub fn relocate(&mut self, place: &Place) -> Place {
        let source = self.source.clone();
        let by_structure = place.node().and_then(|node| self.counterpart(node, source.root()?)).map(Place::from);
        by_structure.or_else(|| self.search(place)).unwrap_or_else(|| source.place(0..0))
    }

    fn search(&mut self, place: &Place) -> Option<Place> {
        let text = &place.document.text()[place.span.clone()];
        if text.len() <= 2 || self.searches == MAX_SEARCHES {
            return None;
        }
        self.searches += 1;
        let start = self.source.text().find(text)?;
        Some(self.source.place(start..start + text.len()))
    }

    fn counterpart<'a>(&mut self, node: Node, root: Node<'a>) -> Option<Node<'a>> {
        let Some(parent) = node.parent() else { return Some(root) };
        let holder = self.counterpart(parent, root)?;
        if let Some(own_key) = node.own_key() {
            let (key, value) = holder.member(self.position(holder, &ChildName::Key(own_key.text().into()))?)?;
            return Some(if own_key == node { key } else { value });
        }
        let in_place = holder.find(&node.pointer_from(Some(parent)));
        let Some(name) = ChildName::of_entry(node) else { return in_place };
        // Of entries with one name, the one in the same place is the likeliest.
        if in_place.and_then(ChildName::of_entry).is_some_and(|other| other == name) {
            return in_place;
        }
        self.position(holder, &name).and_then(|position| holder.item(position)).or(in_place)
    }

    fn position(&mut self, holder: Node, name: &ChildName) -> Option<usize> {
        self.indexes.entry(holder.identity()).or_insert_with(|| index(holder)).get(name).copied()
    }
}

fn index(holder: Node) -> HashMap<ChildName, usize> {
    let mut positions = HashMap::default();
    for (position, (key, _)) in holder.members().enumerate() {
        positions.insert(ChildName::Key(key.text().into()), position);
    }
    for (position, item) in holder.items().enumerate() {
        if let Some(name) = ChildName::of_entry(item) {
            positions.entry(name).or_insert(position);
        }
    }
    positions
}
