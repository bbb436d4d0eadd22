//! The names that schemas give themselves with `$id` and `$anchor`, by which a reference may lead to them.

use foldhash::HashMap;
use url::Url;

use super::NodeId;
use crate::document::{Handle, Node};

/// Each relative `$id` makes a copy of its base, so a longer one is passed over.
const MAX_ID_BYTES: usize = 1024;

/// The identifiers in all the files of one OpenAPI document.
///
/// A resource is what the `#` of a reference means: the nearest schema with an `$id`, or else the file.
#[derive(Default)]
pub(super) struct Identifiers {
    resources: HashMap<Url, Handle>,
    urls: HashMap<NodeId, Url>,
    /// Each anchor, by its resource and its name.
    anchors: HashMap<(NodeId, String), Handle>,
}

impl Identifiers {
    pub fn learn_file(&mut self, root: Node, url: &Url) {
        // Most files have no identifier, and a search of the text is much quicker than a walk.
        let text = root.document().text().get(root.span()).unwrap_or_default();
        if ["$id", "$self", "$anchor", "$dynamicAnchor"].iter().any(|keyword| text.contains(keyword)) {
            self.learn(root, root, url);
        }
    }

    fn learn(&mut self, node: Node, outer_resource: Node, outer_base: &Url) {
        let id = node.str("$id").or(node.str("$self"));
        let own_url = id.and_then(|id| url_of_id(id, outer_base));
        let mut resource = outer_resource;
        if let Some(url) = &own_url {
            resource = node;
            self.resources.entry(url.clone()).or_insert_with(|| node.handle());
            self.urls.insert(node.identity(), url.clone());
        }
        // Before JSON Schema 2019-09, an anchor was an `$id` that starts with `#`.
        let old_anchor = id.and_then(|id| id.strip_prefix('#'));
        for anchor in [node.str("$anchor"), node.str("$dynamicAnchor"), old_anchor].into_iter().flatten() {
            self.anchors.entry((resource.identity(), anchor.into())).or_insert_with(|| node.handle());
        }
        let base = own_url.as_ref().unwrap_or(outer_base);
        for child in node.members().map(|(_, value)| value).chain(node.items()) {
            if child.len() > 0 {
                self.learn(child, resource, base);
            }
        }
    }

    /// The nearest object around a node that has an identifier, and that identifier.
    pub fn enclosing<'a>(&self, node: Node<'a>) -> Option<(Node<'a>, &Url)> {
        if self.urls.is_empty() {
            return None;
        }
        let mut ancestors = std::iter::successors(node.parent(), |ancestor| ancestor.parent());
        ancestors.find_map(|ancestor| Some((ancestor, self.urls.get(&ancestor.identity())?)))
    }

    pub fn resource(&self, url: &Url) -> Option<Node<'_>> {
        self.resources.get(url).map(Handle::node)
    }

    pub fn anchor(&self, resource: Node, name: &str) -> Option<Node<'_>> {
        self.anchors.get(&(resource.identity(), name.into())).map(Handle::node)
    }
}

fn url_of_id(id: &str, base: &Url) -> Option<Url> {
    if id.is_empty() || id.starts_with('#') || base.as_str().len() > MAX_ID_BYTES {
        return None;
    }
    let mut url = base.join(id).ok()?;
    url.set_fragment(None);
    if url.as_str().len() > MAX_ID_BYTES { None } else { Some(url) }
}
