//! One flat vector of nodes. A container's children are adjacent; an object's alternate key and value.

use std::ops::Range;
use std::sync::OnceLock;

use foldhash::HashMap;

use super::Fault;

/// Objects with more members than this get a sorted index, so that no lookup is linear in a stranger's input.
const MAX_UNINDEXED_MEMBERS: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Null,
    Boolean,
    Number,
    String,
    Array,
    Object,
}

impl Kind {
    pub fn with_article(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean => "a boolean",
            Self::Number => "a number",
            Self::String => "a string",
            Self::Array => "an array",
            Self::Object => "an object",
        }
    }
}

/// What is stored of one node. `start` and `end` are its span in the source.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub start: u32,
    pub end: u32,
    /// The range of a container's children, or of a scalar's value in the source or in `decoded`.
    pub first: u32,
    pub len: u32,
    pub kind: Kind,
    storage: Storage,
}

/// Where the value of a scalar is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Storage {
    Decoded,
    Source,
}

impl Slot {
    pub fn content(&self) -> Range<usize> {
        self.first as usize..self.first as usize + self.len as usize
    }
}

/// The nodes of a document. A node's id is its index in `slots`, and the root comes last.
#[derive(Debug, Default)]
pub struct Tree {
    pub slots: Vec<Slot>,
    /// The keys that an object repeats, in the order of the text.
    pub repeated_keys: Vec<u32>,
    /// Values that differ from their spelling in the source.
    decoded: String,
    /// For each wide object, by its first child: its keys in sorted order.
    sorted_keys: HashMap<u32, Box<[u32]>>,
    parents: OnceLock<Vec<u32>>,
}

impl Tree {
    pub fn root(&self) -> Option<u32> {
        (self.slots.len() as u32).checked_sub(1)
    }

    #[inline]
    pub fn scalar<'a>(&'a self, source: &'a str, slot: &Slot) -> &'a str {
        &(if slot.storage == Storage::Source { source } else { &self.decoded })[slot.content()]
    }

    /// The key node of an object's member. Its value is the next node.
    #[inline]
    pub fn find_key(&self, source: &str, object: &Slot, name: &str) -> Option<u32> {
        let key = |id: u32| &self.slots[id as usize];
        if object.len as usize <= 2 * MAX_UNINDEXED_MEMBERS {
            let mut ids = (object.first..object.first + object.len).step_by(2);
            return ids.find(|&id| key(id).len as usize == name.len() && self.scalar(source, key(id)) == name);
        }
        let sorted = self.sorted_keys.get(&object.first)?;
        let found = sorted.binary_search_by(|&id| self.scalar(source, key(id)).cmp(name));
        found.ok().map(|index| sorted[index])
    }

    /// What a YAML alias shares belongs to the anchor, which comes first.
    pub fn parent(&self, id: u32) -> Option<u32> {
        let parents = self.parents.get_or_init(|| {
            let mut parents = vec![u32::MAX; self.slots.len()];
            for (parent, slot) in self.slots.iter().enumerate() {
                if !matches!(slot.kind, Kind::Array | Kind::Object) {
                    continue;
                }
                for child in &mut parents[slot.content()] {
                    if *child == u32::MAX || slot.start < self.slots[*child as usize].start {
                        *child = parent as u32;
                    }
                }
            }
            parents
        });
        Some(parents[id as usize]).filter(|&parent| parent != u32::MAX)
    }
}

/// Collects finished values on a stack, and moves them into the tree when their container closes.
pub struct Builder<'a> {
    source: &'a str,
    tree: Tree,
    pub stack: Vec<Slot>,
    max_nodes: usize,
}

impl<'a> Builder<'a> {
    pub fn new(source: &'a str, max_nodes: usize) -> Self {
        Self { source, tree: Tree::default(), stack: Vec::new(), max_nodes }
    }

    #[inline]
    pub fn check_size(&self, offset: usize) -> Result<(), Fault> {
        if self.tree.slots.len() + self.stack.len() < self.max_nodes {
            return Ok(());
        }
        let message = format!("the document holds more than the limit of {} values", self.max_nodes);
        Err(Fault::limit(offset, message, "Split it, or raise --max-size, which this limit follows."))
    }

    /// A scalar whose value is a slice of the source.
    #[inline]
    pub fn verbatim(&mut self, kind: Kind, span: Range<usize>, value: Range<usize>) {
        self.push(kind, span, value, Storage::Source);
    }

    pub fn decoded(&mut self, kind: Kind, span: Range<usize>, value: &str) {
        let first = self.tree.decoded.len();
        self.tree.decoded.push_str(value);
        self.push(kind, span, first..first + value.len(), Storage::Decoded);
    }

    #[inline]
    fn push(&mut self, kind: Kind, span: Range<usize>, content: Range<usize>, storage: Storage) {
        self.stack.push(Slot {
            start: span.start as u32,
            end: span.end as u32,
            first: content.start as u32,
            len: content.len() as u32,
            kind,
            storage,
        });
    }

    pub fn value_of(&self, slot: &Slot) -> &str {
        self.tree.scalar(self.source, slot)
    }

    pub fn children_of(&self, slot: &Slot) -> &[Slot] {
        &self.tree.slots[slot.content()]
    }

    /// Closes the container whose children start at `stack_start` on the stack.
    pub fn close(&mut self, kind: Kind, span: Range<usize>, stack_start: usize) {
        let first = self.tree.slots.len();
        if kind == Kind::Object && !self.is_small_and_distinct(stack_start) {
            self.move_members(stack_start);
        } else {
            self.tree.slots.extend_from_slice(&self.stack[stack_start..]);
        }
        self.stack.truncate(stack_start);
        self.push(kind, span, first..self.tree.slots.len(), Storage::Source);
    }

    fn is_small_and_distinct(&self, stack_start: usize) -> bool {
        let members = self.stack[stack_start..].as_chunks::<2>().0;
        let same = |a: &Slot, b: &Slot| a.len == b.len && self.value_of(a) == self.value_of(b);
        members.len() <= MAX_UNINDEXED_MEMBERS
            && members.iter().enumerate().all(|(n, [key, _])| !members[..n].iter().any(|[other, _]| same(key, other)))
    }

    /// Keeps the last of each repeated key, as most JSON readers do.
    fn move_members(&mut self, stack_start: usize) {
        let members = self.stack[stack_start..].as_chunks::<2>().0;
        let name = |index: usize| self.tree.scalar(self.source, &members[index][0]);
        let mut order: Vec<usize> = (0..members.len()).collect();
        order.sort_by_key(|&index| name(index));
        let mut dropped = vec![false; members.len()];
        let mut repeats = vec![false; members.len()];
        for pair in order.windows(2).filter(|pair| name(pair[0]) == name(pair[1])) {
            dropped[pair[0]] = true;
            repeats[pair[1]] = true;
        }
        let first = self.tree.slots.len() as u32;
        let mut ids = vec![0; members.len()];
        for (index, member) in members.iter().enumerate().filter(|(index, _)| !dropped[*index]) {
            ids[index] = self.tree.slots.len() as u32;
            self.tree.slots.extend_from_slice(member);
            if repeats[index] {
                self.tree.repeated_keys.push(ids[index]);
            }
        }
        let sorted = order.into_iter().filter(|&index| !dropped[index]).map(|index| ids[index]);
        self.tree.sorted_keys.insert(first, sorted.collect());
    }

    pub fn finish(mut self) -> Tree {
        self.tree.slots.extend(self.stack.first());
        self.tree.repeated_keys.sort_by_key(|&id| self.tree.slots[id as usize].start);
        self.tree
    }
}
