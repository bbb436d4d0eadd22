//! Where the references of a stranger's schema lead. Nothing is fetched.

use foldhash::{HashMap, HashSet};
use percent_encoding::percent_decode_str;

use super::walk::{Subschema, each_subschema};
use crate::document::{Node, NodeIdentity};

/// The `$ref` values that the schema itself does not answer.
#[derive(Default)]
pub struct Unresolved<'a> {
    /// They can lead nowhere.
    pub dangling: Vec<Node<'a>>,
    /// They name another document.
    pub external: Vec<Node<'a>>,
}

/// What a JSON Pointer in a URI fragment points to.
pub fn local_target<'a>(root: Node<'a>, fragment: &str) -> Option<Node<'a>> {
    root.find(&percent_decode_str(fragment).decode_utf8().ok()?)
}

/// The names that a schema gives to its parts.
#[derive(Default)]
struct Names<'a> {
    anchors: HashSet<&'a str>,
    /// The last segment of each identifier, which a relative reference to it must end in too.
    resources: HashSet<&'a str>,
}

fn last_segment(uri: &str) -> &str {
    uri.rsplit('/').next().unwrap_or(uri)
}

impl<'a> Names<'a> {
    fn learn(&mut self, schema: Node<'a>) {
        self.anchors.extend(["$anchor", "$dynamicAnchor"].iter().filter_map(|keyword| schema.str(keyword)));
        if let Some(id) = schema.str("$id").or(schema.str("id")) {
            let (resource, anchor) = id.split_once('#').unwrap_or((id, ""));
            self.resources.insert(last_segment(resource));
            self.anchors.insert(anchor);
        }
    }

    fn has_fragment(&self, fragment: &str, holder: Subschema, root: Node) -> bool {
        // Generators that nest an `$id` often still point from the root, and readers let them.
        self.anchors.contains(fragment)
            || [holder.resource, root].into_iter().any(|base| local_target(base, fragment).is_some())
    }
}

pub fn unresolved(root: Node<'_>) -> Unresolved<'_> {
    let mut names = Names::default();
    let mut references = Vec::new();
    each_subschema(root, |schema| {
        names.learn(schema.node);
        references.extend(schema.node.string("$ref").map(|reference| (reference, schema)));
    });
    let mut found = Unresolved::default();
    for (reference, holder) in references {
        let (document, fragment) = reference.text().split_once('#').unwrap_or((reference.text(), ""));
        if document.is_empty() {
            if !names.has_fragment(fragment, holder, root) {
                found.dangling.push(reference);
            }
        } else if names.resources.contains(last_segment(document)) || document.contains("://json-schema.org/") {
            // It is embedded here, or is a meta-schema, which every validator carries.
        } else if document.contains(':') || holder.resource.str("$id").is_some_and(|id| id.contains("://")) {
            found.external.push(reference);
        } else {
            found.dangling.push(reference);
        }
    }
    found
}

/// The definitions at the root of a schema that no chain of references from its body leads to.
pub struct UnusedDefinitions<'a> {
    root: Node<'a>,
    /// The identities of the definitions that are used.
    used: HashSet<NodeIdentity>,
}

impl<'a> UnusedDefinitions<'a> {
    pub fn of(root: Node<'a>) -> Self {
        // The definitions that each definition refers to. The key `None` is the schema's body.
        let mut referred_to: HashMap<_, Vec<Node>> = HashMap::default();
        each_subschema(root, |schema| {
            let Some(reference) = schema.node.str("$ref") else { return };
            let targets = referred_to.entry(definition_around(root, schema.node).map(Node::identity)).or_default();
            match reference.strip_prefix('#').filter(|fragment| fragment.is_empty() || fragment.starts_with('/')) {
                Some(pointer) => targets.extend(local_target(root, pointer).and_then(|at| definition_around(root, at))),
                // An anchor or an identifier is not resolved here, so it may lead to any definition.
                None => targets.push(root),
            }
        });
        let mut used = HashSet::default();
        let mut pending = referred_to.remove(&None).unwrap_or_default();
        while let Some(definition) = pending.pop() {
            used.insert(definition.identity());
            pending.extend(referred_to.remove(&Some(definition.identity())).unwrap_or_default());
        }
        Self { root, used }
    }

    pub fn contain(&self, node: Node<'a>) -> bool {
        let may_all_be_used = self.used.contains(&self.root.identity());
        !may_all_be_used && definition_around(self.root, node).is_some_and(|own| !self.used.contains(&own.identity()))
    }
}

/// The member of the root's `$defs` or `definitions` in which a node lies.
fn definition_around<'a>(root: Node<'a>, node: Node<'a>) -> Option<Node<'a>> {
    let tables = [root.get("$defs"), root.get("definitions")];
    let mut ancestors = std::iter::successors(Some(node), |node| node.parent());
    ancestors.find(|ancestor| ancestor.parent().is_some() && tables.contains(&ancestor.parent()))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::document::Document;

    /// How many references dangle, and how many are external.
    fn counts(schema: &Value) -> (usize, usize) {
        let document = Document::of_json("schema", schema.to_string());
        let found = unresolved(document.root().unwrap());
        (found.dangling.len(), found.external.len())
    }

    #[test]
    fn references_resolve_by_pointer_anchor_and_identifier() {
        let definitions = json!({"a b/c": {"$anchor": "here"}, "old": {"$id": "#there"}, "own": {"$id": "Node"}});
        let with = |reference| counts(&json!({"$defs": definitions, "properties": {"p": {"$ref": reference}}}));
        for sound in ["#", "#/$defs/a%20b~1c", "#here", "#there", "Node", "http://json-schema.org/draft-07/schema#"] {
            assert_eq!(with(sound), (0, 0), "{sound}");
        }
        for dangling in ["#/$defs/gone", "#/definitions/old", "#$defs/old", "#nowhere", "$defs/old", "berth.json"] {
            assert_eq!(with(dangling), (1, 0), "{dangling}");
        }
        assert_eq!(with("https://other.example/berth.json#/a"), (0, 1));
    }

    #[test]
    fn data_and_property_names_are_no_references() {
        let gone = json!({"$ref": "#/gone"});
        let schema = json!({"default": gone, "examples": [gone], "properties": {"$ref": {"const": gone}}});
        assert_eq!(counts(&schema), (0, 0));
        assert_eq!(counts(&json!({"properties": {"default": gone}})), (1, 0));
    }
}
