//! Finds the target of every `$ref`. It asks for nothing: it says which files it wants, and is given them.

use std::mem::take;
use std::sync::{Arc, LazyLock};

use foldhash::{HashMap, HashSet};
use percent_encoding::percent_decode_str;
use url::{Origin, Url};

use super::identifiers::Identifiers;
use super::{NodeId, ObjectKind, OpenApi, UnresolvedCause, UnresolvedReference};
use crate::document::{Document, Handle, Kind, Node};
use crate::schema::references::local_target;
use crate::site::{Fetched, FetchedDocument};

/// The most other files of one document.
const MAX_FILES: usize = 10_000;
/// Every reference is joined to its file's URL, so none is followed from a file at a longer one.
const MAX_URL_BYTES: usize = 4096;

/// The identifiers of an inline document are relative to this. It is never requested.
static INLINE_BASE: LazyLock<Url> = LazyLock::new(|| Url::parse("https://inline.invalid/").expect("a valid URL"));

/// An OpenAPI document whose references are being followed.
pub struct Resolver {
    api: OpenApi,
    /// References are followed within the origin that was asked for the root, and the one that served it.
    origins: Vec<Origin>,
    identifiers: Identifiers,
    /// The index in `api.files` of each file that was given.
    file_indexes: HashMap<Url, usize>,
    /// The URL that each file's references are relative to.
    bases: HashMap<*const Document, Url>,
    visited: HashSet<NodeId>,
    /// Every `$ref` value, in the order in which it was met, with the kind of object that it should lead to.
    references: Vec<(Handle, ObjectKind)>,
    /// How many of `references` have been looked up.
    looked_up: usize,
    /// The references whose file has not been given yet.
    waiting: Vec<(Handle, ObjectKind)>,
}

/// The result of looking a reference up in the files at hand.
enum Lookup {
    Found(Handle),
    NeedsFile(Url),
    Failed(UnresolvedCause),
}

impl Resolver {
    /// Starts at the root of a document. `fetched` is the request that gave it, unless it is inline.
    pub fn new(root: Node, fetched: Option<&Fetched>) -> Self {
        let url = fetched.map(|fetched| fetched.final_url().clone());
        let base = url.clone().unwrap_or_else(|| INLINE_BASE.clone());
        let mut resolver = Self {
            api: OpenApi {
                root: root.handle(),
                url,
                files: Vec::new(),
                unresolved: Vec::new(),
                targets: HashMap::default(),
                chain_ends: HashMap::default(),
                referenced_parts: Vec::new(),
                depends_on_url: false,
            },
            origins: fetched.iter().flat_map(|fetched| [fetched.url.origin(), fetched.final_url().origin()]).collect(),
            identifiers: Identifiers::default(),
            file_indexes: HashMap::default(),
            bases: HashMap::default(),
            visited: HashSet::default(),
            references: Vec::new(),
            looked_up: 0,
            waiting: Vec::new(),
        };
        resolver.learn_file(root, &base);
        resolver.visit(root, ObjectKind::Root);
        resolver
    }

    /// Follows references as far as the files at hand allow, and lists the files that it needs to go on.
    pub fn wanted_files(&mut self) -> Vec<Url> {
        let mut wanted = Vec::new();
        let mut listed = HashSet::default();
        let mut retried = take(&mut self.waiting).into_iter();
        while let Some((reference, kind)) = retried.next().or_else(|| self.next_reference()) {
            self.api.depends_on_url |= !reference.node().text().starts_with('#');
            match self.look_up(reference.node()) {
                Lookup::Found(target) => self.link(reference, kind, target),
                Lookup::NeedsFile(url) => {
                    if self.api.files.len() + wanted.len() < MAX_FILES && listed.insert(url.clone()) {
                        wanted.push(url);
                    }
                    self.waiting.push((reference, kind));
                }
                Lookup::Failed(cause) => self.api.unresolved.push(UnresolvedReference { reference, kind, cause }),
            }
        }
        wanted
    }

    /// Takes a file that `wanted_files` listed. No other URL may share its document, since references are relative.
    pub fn add_file(&mut self, url: Url, file: FetchedDocument) {
        if let Some(root) = file.root() {
            self.learn_file(root, file.fetched.final_url());
        }
        self.file_indexes.insert(url, self.api.files.len());
        self.api.files.push(file);
    }

    /// Ends the work. A file that is still wanted stays unread.
    pub fn finish(mut self) -> OpenApi {
        // A reference may name an `$id` in a file that was read after it was looked up.
        let failed = take(&mut self.api.unresolved);
        self.waiting.extend(failed.into_iter().map(|unresolved| (unresolved.reference, unresolved.kind)));
        self.wanted_files();
        for (reference, kind) in take(&mut self.waiting) {
            self.api.unresolved.push(UnresolvedReference { reference, kind, cause: UnresolvedCause::TooManyFiles });
        }
        for (reference, kind) in take(&mut self.references) {
            self.find_chain_end(reference, kind);
        }
        self.api
    }

    fn learn_file(&mut self, root: Node, url: &Url) {
        let is_new = self.bases.insert(Arc::as_ptr(root.document()), url.clone()).is_none();
        if is_new {
            self.identifiers.learn_file(root, url);
        }
    }

    /// Notes the references in an object and in all that it holds. The depth of a document bounds the recursion.
    fn visit(&mut self, object: Node, kind: ObjectKind) {
        if !object.is_object() || !self.visited.insert(object.identity()) {
            return;
        }
        // YAML aliases of one object are several nodes, which share the value of its `$ref`.
        if let Some(reference) = object.string("$ref")
            && self.visited.insert(reference.identity())
        {
            self.references.push((reference.handle(), kind));
        }
        kind.each_child(object, |child, child_kind| self.visit(child, child_kind));
    }

    fn next_reference(&mut self) -> Option<(Handle, ObjectKind)> {
        let next = self.references.get(self.looked_up)?.clone();
        self.looked_up += 1;
        Some(next)
    }

    fn link(&mut self, reference: Handle, kind: ObjectKind, target: Handle) {
        let node = target.node();
        let is_boolean_schema = kind == ObjectKind::Schema && node.kind() == Kind::Boolean;
        // Authors often refer to a file of sample data where an Example Object belongs, and no call depends on it.
        if !node.is_object() && !is_boolean_schema && kind != ObjectKind::Example {
            self.api.unresolved.push(UnresolvedReference { reference, kind, cause: UnresolvedCause::NotAnObject });
            return;
        }
        if !self.visited.contains(&node.identity()) {
            self.api.referenced_parts.push((target.clone(), kind));
            self.visit(node, kind);
        }
        self.api.targets.insert(reference.node().identity(), target);
    }

    fn look_up(&self, reference: Node) -> Lookup {
        let (address, fragment) = reference.text().split_once('#').unwrap_or((reference.text(), ""));
        let enclosing = self.identifiers.enclosing(reference);
        if address.is_empty() {
            // Generators that nest an `$id` often still point from the file's root, and readers let them.
            let resources = enclosing.map(|(resource, _)| resource).into_iter().chain(self.file_root(reference));
            return self.look_within(resources, fragment);
        }
        let file_base = &self.bases[&Arc::as_ptr(reference.document())];
        if file_base.as_str().len() > MAX_URL_BYTES {
            return Lookup::Failed(UnresolvedCause::TooManyFiles);
        }
        let from_id = enclosing.and_then(|(_, id)| id.join(address).ok());
        let from_file = file_base.join(address).ok();
        if let Some(resource) = from_id.iter().chain(&from_file).find_map(|url| self.identifiers.resource(url)) {
            return self.look_within([resource], fragment);
        }
        // Before OpenAPI 3.1, `$id` is no keyword, and so does not move the base.
        let url = if self.api.minor_version() >= Some(1) { from_id.or(from_file) } else { from_file };
        match url {
            Some(url) => self.look_in_file(url, fragment),
            None => Lookup::Failed(UnresolvedCause::Malformed),
        }
    }

    fn look_in_file(&self, url: Url, fragment: &str) -> Lookup {
        let Some(root_url) = &self.api.url else { return Lookup::Failed(UnresolvedCause::Inline) };
        if url == *root_url {
            return self.look_within([self.api.root()], fragment);
        }
        if !self.origins.contains(&url.origin()) || !url.username().is_empty() || url.password().is_some() {
            return Lookup::Failed(UnresolvedCause::OtherOrigin);
        }
        if is_hidden(&url) {
            return Lookup::Failed(UnresolvedCause::HiddenFile);
        }
        let Some(&index) = self.file_indexes.get(&url) else { return Lookup::NeedsFile(url) };
        let file = &self.api.files[index];
        if file.fetched.final_url() == root_url {
            return self.look_within([self.api.root()], fragment);
        }
        match file.root() {
            Some(root) => self.look_within([root], fragment),
            None => Lookup::Failed(UnresolvedCause::UnreadFile(index)),
        }
    }

    /// Finds what a fragment names in the first of these resources that has it.
    fn look_within<'a>(&'a self, resources: impl IntoIterator<Item = Node<'a>>, fragment: &str) -> Lookup {
        let find = |resource| local_target(resource, fragment).or_else(|| self.identifiers.anchor(resource, fragment));
        match resources.into_iter().find_map(find) {
            Some(target) => Lookup::Found(target.handle()),
            None => Lookup::Failed(UnresolvedCause::NoSuchPart),
        }
    }

    /// The root of the file that holds a node. For an inline document, that is not the root of the catalog around it.
    fn file_root<'a>(&'a self, node: Node<'a>) -> Option<Node<'a>> {
        if self.api.is_in_root_file(node) { Some(self.api.root()) } else { node.document().root() }
    }

    /// Records the end of a chain for each of its references, so that no link is followed twice.
    fn find_chain_end(&mut self, first: Handle, kind: ObjectKind) {
        let mut chain = HashSet::default();
        let mut reference = first;
        let end = loop {
            let id = reference.node().identity();
            if let Some(known) = self.api.chain_ends.get(&id) {
                break known.clone();
            }
            let Some(target) = self.api.targets.get(&id) else { break None };
            let Some(next) = target.node().string("$ref") else { break Some(target.clone()) };
            if !chain.insert(id) {
                self.api.unresolved.push(UnresolvedReference { reference, kind, cause: UnresolvedCause::Cycle });
                break None;
            }
            reference = next.handle();
        };
        self.api.chain_ends.extend(chain.into_iter().map(|id| (id, end.clone())));
    }
}

/// Whether a path goes through a hidden file or folder, which is no part of a site.
fn is_hidden(url: &Url) -> bool {
    let path = percent_decode_str(url.path()).decode_utf8_lossy();
    path.split(['/', '\\']).any(|name| name.starts_with('.') && name != ".well-known")
}
