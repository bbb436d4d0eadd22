//! The graph of pairs of subschemas, and the changes that can be reached in it from a pair of roots.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::describe::{self, LocalChange};
use super::limits::Range;
use super::references::References;
use super::stored::StoredSchema;
use super::subset::{Certainty, Declaration, LevelResult, Mismatch, NestedPair, PathStep, SubsetCheck};
use super::variant::{Conjunction, Type, Variant};
use super::{Direction, Role, StepBudget, TooComplex, expand};
use crate::surface::change::{Change, Effect};
use crate::text::quote;

/// How many of the changes under one root are listed. A breaking one is always among them, if there is one.
const MAX_LISTED: usize = 100;
const MAX_VISITED: usize = 400;
/// What a vertex costs besides its keywords, which also bounds the graph's memory.
const VERTEX_STEPS: usize = 40;

/// An old and a new subschema, compared in one direction.
#[derive(Default)]
struct Vertex<'a> {
    local_changes: Vec<LocalChange<'a>>,
    edges: Vec<Edge<'a>>,
    /// Something differs here or beyond.
    has_changed: bool,
    nearest_break: Option<NextHop>,
}

/// Leads to the vertex of a member or an item.
#[derive(Clone, Copy)]
struct Edge<'a> {
    step: Option<PathStep<'a>>,
    certainty: Certainty,
    to: usize,
}

/// The way to a breaking change: the index of one of a vertex's own changes, or of the edge to follow.
#[derive(Clone, Copy)]
enum NextHop {
    LocalChange(usize),
    Edge(usize),
}

/// A vertex that has yet to be examined.
struct Pending<'a> {
    index: usize,
    direction: Direction,
    old: Conjunction<'a>,
    new: Conjunction<'a>,
}

/// Compares schemas of one role between two versions of one document, and remembers what it has compared.
pub struct Comparer<'a> {
    role: Role,
    old: References<'a>,
    new: References<'a>,
    documents_are_equal: bool,
    vertices: Vec<Vertex<'a>>,
    known: HashMap<(Direction, [Vec<*const Value>; 2]), usize>,
    pending: Vec<Pending<'a>>,
}

impl<'a> Comparer<'a> {
    pub fn new(role: Role, old: References<'a>, new: References<'a>) -> Self {
        let documents_are_equal = old == new;
        Self {
            role,
            old,
            new,
            documents_are_equal,
            vertices: Vec::new(),
            known: HashMap::default(),
            pending: Vec::new(),
        }
    }

    /// Each change is a whole sentence about `subject`, such as "the input".
    pub fn compare(&mut self, subject: &str, old: &'a Value, new: &'a Value, budget: &mut StepBudget) -> Vec<Change> {
        if self.documents_are_equal && old == new {
            return Vec::new();
        }
        let root = self.vertices.len();
        self.vertices.push(Vertex::default());
        for direction in [Direction::Narrowing, Direction::Widening] {
            self.connect(root, None, Certainty::Certain, direction, [vec![old], vec![new]]);
        }
        while let Some(pending) = self.pending.pop() {
            if self.examine(&pending, budget).is_err() {
                let change = Change::new(Effect::NotCompared, "is too large or involved to compare");
                self.vertices[pending.index].local_changes.push(LocalChange { step: None, change });
            }
        }
        self.propagate_changes(root);
        self.changes_under(root, subject)
    }

    /// Does what `compare` does, but parses the schemas only if they may differ.
    pub fn compare_stored(
        &mut self,
        subject: &str,
        old: &'a StoredSchema,
        new: &'a StoredSchema,
        budget: &mut StepBudget,
    ) -> Vec<Change> {
        if old == new && (self.documents_are_equal || !old.may_refer()) {
            return Vec::new();
        }
        self.compare(subject, old.value(), new.value(), budget)
    }

    fn connect(
        &mut self,
        from: usize,
        step: Option<PathStep<'a>>,
        certainty: Certainty,
        direction: Direction,
        pair: [Conjunction<'a>; 2],
    ) {
        let old_parts = self.old.described_parts(&pair[0]);
        let new_parts = self.new.described_parts(&pair[1]);
        if self.old.unread_files(&old_parts) != self.new.unread_files(&new_parts) {
            let change = Change::new(Effect::Unread, "is in a file that was not read");
            self.vertices[from].local_changes.push(LocalChange { step, change });
            return;
        }
        // Descriptions often stand beside a reference, so they are compared before it is followed. One direction will do.
        if direction == Direction::Narrowing && !matches!(step, Some(PathStep::Keyword(_))) {
            let rewordings = describe::rewordings(&old_parts, &new_parts);
            self.vertices[from].local_changes.extend(rewordings.into_iter().map(|change| LocalChange { step, change }));
        }
        let to = self.vertex_of(direction, pair);
        self.vertices[from].edges.push(Edge { step, certainty, to });
    }

    /// Finds the vertex of two schemas, or adds one that has yet to be examined.
    fn vertex_of(&mut self, direction: Direction, [old, new]: [Conjunction<'a>; 2]) -> usize {
        let old: Conjunction = old.into_iter().map(|schema| self.old.unwrapped(schema)).collect();
        let new: Conjunction = new.into_iter().map(|schema| self.new.unwrapped(schema)).collect();
        let addresses = [&old, &new].map(|all| all.iter().map(|schema| std::ptr::from_ref(*schema)).collect());
        *self.known.entry((direction, addresses)).or_insert_with(|| {
            self.pending.push(Pending { index: self.vertices.len(), direction, old, new });
            self.vertices.push(Vertex::default());
            self.vertices.len() - 1
        })
    }

    fn examine(&mut self, pending: &Pending<'a>, budget: &mut StepBudget) -> Result<(), TooComplex> {
        let Pending { index, direction, .. } = *pending;
        budget.spend(VERTEX_STEPS)?;
        let old = expand::spread(&pending.old, self.old, budget)?;
        let new = expand::spread(&pending.new, self.new, budget)?;
        if self.role == Role::Parameter
            && let Some(item) = item_of_new_list(&old, &new)
        {
            let change = Change::safe("now takes a list of values");
            self.vertices[index].local_changes.push(LocalChange { step: None, change });
            let to = self.vertex_of(direction, [pending.old.clone(), item]);
            self.vertices[index].edges.push(Edge { step: None, certainty: Certainty::Certain, to });
            return Ok(());
        }
        let [source, target] = direction.source_and_target(self.old, self.new);
        let mut check =
            SubsetCheck { role: self.role, source, target, documents_are_equal: self.documents_are_equal, budget };
        let [source, target] = direction.source_and_target(&old, &new);
        let mut level = check.run(source, target)?;
        if direction == self.role.harmful_direction() && level.needs_counterexample() {
            let [source, target] = direction.source_and_target(&pending.old, &pending.new);
            if let Some(value) = check.counterexample(source, target) {
                level.add_certain(Mismatch::Counterexample(value.to_string()));
            }
        }
        let LevelResult { mismatches, nested } = level;
        for (mismatch, certainty) in mismatches {
            let mut local_change = describe::local_change(&mismatch, certainty, self.role, direction);
            if let Some(name) = new_member(&mismatch, direction) {
                let schemas = new.iter().flat_map(|variant| variant.member(Some(name))).collect();
                local_change
                    .change
                    .attach_texts("", &describe::text_under(&self.new.described_parts(&schemas), "description"));
            }
            self.vertices[index].local_changes.push(local_change);
        }
        for (NestedPair { step, source, target }, certainty) in nested {
            let pair = if direction == Direction::Narrowing { [source, target] } else { [target, source] };
            if matches!(step, PathStep::Keyword(_)) {
                for direction in [Direction::Narrowing, Direction::Widening] {
                    self.connect(index, Some(step), Certainty::Uncertain, direction, pair.clone());
                }
            } else {
                self.connect(index, Some(step), certainty, direction, pair);
            }
        }
        Ok(())
    }

    /// Marks each vertex from `first` on with the changes that it leads to. Earlier ones are marked, and lead to no later one.
    fn propagate_changes(&mut self, first: usize) {
        let mut incoming: HashMap<usize, Vec<(usize, usize)>> = HashMap::default();
        let mut queue = VecDeque::new();
        for (index, vertex) in self.vertices.iter_mut().enumerate().skip(first) {
            let breaking =
                vertex.local_changes.iter().position(|local_change| local_change.change.effect == Effect::Breaking);
            vertex.has_changed = !vertex.local_changes.is_empty();
            vertex.nearest_break = breaking.map(NextHop::LocalChange);
            for (position, edge) in vertex.edges.iter().enumerate() {
                incoming.entry(edge.to).or_default().push((index, position));
                queue.push_back(edge.to);
            }
        }
        let mut queued = HashSet::default();
        queue.retain(|&index| queued.insert(index));
        while let Some(index) = queue.pop_front() {
            let has_changed = self.vertices[index].has_changed;
            let breaks = self.vertices[index].nearest_break.is_some();
            for &(from, position) in incoming.get(&index).into_iter().flatten() {
                let vertex = &mut self.vertices[from];
                let learns_of_break =
                    breaks && vertex.nearest_break.is_none() && vertex.edges[position].certainty == Certainty::Certain;
                if learns_of_break {
                    vertex.nearest_break = Some(NextHop::Edge(position));
                }
                if learns_of_break || (has_changed && !vertex.has_changed) {
                    vertex.has_changed = true;
                    queue.push_back(from);
                }
            }
        }
    }

    fn changes_under(&self, root: usize, subject: &str) -> Vec<Change> {
        let sentence = |path: &str, step, change: Change| {
            let path = describe::extend_path(path, step);
            if path.is_empty() {
                change.about(subject)
            } else {
                change.about(&format!("{} in {subject}", quote(&path)))
            }
        };
        let mut changes = Vec::from_iter(self.nearest_break(root).map(|(path, change)| sentence(&path, None, change)));
        let mut waiting = VecDeque::from([(root, String::new(), Certainty::Certain)]);
        let mut seen = HashSet::default();
        while let Some((index, path, certainty)) = waiting.pop_front() {
            let vertex = &self.vertices[index];
            for LocalChange { step, change } in
                vertex.local_changes.iter().take((MAX_LISTED + 1).saturating_sub(changes.len()))
            {
                let change =
                    if certainty == Certainty::Certain { change.clone() } else { change.clone().into_uncertain() };
                changes.push(sentence(&path, *step, change));
            }
            for edge in vertex.edges.iter().filter(|edge| self.vertices[edge.to].has_changed) {
                let certainty = if certainty == Certainty::Certain { edge.certainty } else { certainty };
                if changes.len() > MAX_LISTED || seen.len() == MAX_VISITED {
                    changes.push(Change::new(Effect::Unknown, "has more changes than are listed").about(subject));
                    return without_repeats(changes);
                } else if let Some(PathStep::Keyword(keyword)) = edge.step {
                    changes.push(sentence(&path, None, Change::new(Effect::Unknown, describe::in_keyword(keyword))));
                } else if seen.insert((edge.to, certainty == Certainty::Certain)) {
                    waiting.push_back((edge.to, describe::extend_path(&path, edge.step), certainty));
                }
            }
        }
        without_repeats(changes)
    }

    fn nearest_break(&self, root: usize) -> Option<(String, Change)> {
        let mut vertex = &self.vertices[root];
        let mut path = String::new();
        loop {
            match vertex.nearest_break? {
                NextHop::LocalChange(index) => {
                    let LocalChange { step, change } = &vertex.local_changes[index];
                    return Some((describe::extend_path(&path, *step), change.clone()));
                }
                NextHop::Edge(index) => {
                    path = describe::extend_path(&path, vertex.edges[index].step);
                    vertex = &self.vertices[vertex.edges[index].to];
                }
            }
        }
    }
}

/// The schema of an item, if a single value has become a list. In a URL or a header, a list of one is spelt as its item.
fn item_of_new_list<'a>(old: &[Variant<'a>], new: &[Variant<'a>]) -> Option<Conjunction<'a>> {
    let was_single = old.iter().all(|variant| variant.types.iter().all(|kind| *kind <= Type::String));
    let mut lists = new.iter().filter(|variant| variant.types != [Type::Null]);
    let list = lists.next()?;
    let is_only_a_list = lists.next().is_none() && list.types == [Type::Array] && list.values.is_none();
    let takes_one_item = Range::of(list, Type::Array).holds(&Value::Array(vec![Value::Null]));
    (was_single && is_only_a_list && takes_one_item).then(|| list.item(0))
}

/// The member that a mismatch shows only the new schema to have.
fn new_member<'a>(mismatch: &Mismatch<'a>, direction: Direction) -> Option<&'a str> {
    match (mismatch, direction) {
        (Mismatch::Declared(name) | Mismatch::Required(name, Declaration::Absent), Direction::Narrowing) => Some(name),
        (Mismatch::Forbidden(name), Direction::Widening) => Some(name),
        _ => None,
    }
}

/// Keeps the gravest of the changes that read the same.
fn without_repeats(mut changes: Vec<Change>) -> Vec<Change> {
    changes.sort_by_key(|change| std::cmp::Reverse(change.effect));
    let mut seen = HashSet::default();
    changes.retain(|change| seen.insert(change.text.clone()));
    changes
}
