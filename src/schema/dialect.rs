//! Whether a stranger's schema is valid in its own dialect, by that dialect's meta-schema.

use std::cell::Cell;
use std::sync::OnceLock;

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind;
use serde_json::json;

use super::view::{Tree, ValidationRun, View};
use super::{MAX_VISITS, Problem, Schema, Violation, violation};
use crate::document::{Kind, Node};
use crate::text::quote;

const MAX_VIOLATIONS: usize = 20;
pub const TYPES: [&str; 7] = ["string", "number", "integer", "boolean", "object", "array", "null"];

/// A version of JSON Schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Draft4,
    Draft6,
    Draft7,
    Draft2019,
    Draft2020,
}

impl Dialect {
    const ALL: [Self; 5] = [Self::Draft4, Self::Draft6, Self::Draft7, Self::Draft2019, Self::Draft2020];

    /// What `$schema` says, else 2020-12. `None` for a dialect that we do not know.
    pub fn of(schema: Node) -> Option<Self> {
        let bare = |uri: &str| uri.trim_end_matches('#').split_once("://").map(|(_, rest)| rest.to_owned());
        let Some(declared) = schema.str("$schema") else { return Some(Self::Draft2020) };
        Self::ALL.into_iter().find(|dialect| bare(dialect.uri()) == bare(declared))
    }

    fn uri(self) -> &'static str {
        match self {
            Self::Draft4 => "http://json-schema.org/draft-04/schema#",
            Self::Draft6 => "http://json-schema.org/draft-06/schema#",
            Self::Draft7 => "http://json-schema.org/draft-07/schema#",
            Self::Draft2019 => "https://json-schema.org/draft/2019-09/schema",
            Self::Draft2020 => "https://json-schema.org/draft/2020-12/schema",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Draft4 => "draft 4",
            Self::Draft6 => "draft 6",
            Self::Draft7 => "draft 7",
            Self::Draft2019 => "2019-09",
            Self::Draft2020 => "2020-12",
        }
    }

    fn meta_schema(self) -> &'static Schema {
        static BUILT: [OnceLock<Schema>; 5] = [const { OnceLock::new() }; 5];
        BUILT[self as usize].get_or_init(|| {
            let source = json!({"$schema": self.uri(), "$ref": self.uri()});
            let options = jsonschema::options_for::<Tree>().offline().should_validate_formats(false);
            Schema::of(options.build(&source).expect("the meta-schemas are built in"), source)
        })
    }

    /// Gives a violation for each value at fault, in document order.
    pub fn violations(self, schema: Node<'_>) -> Vec<Violation<'_>> {
        let meta = self.meta_schema();
        if meta.accepts(schema) {
            return Vec::new();
        }
        let run = ValidationRun { visits_left: Cell::new(MAX_VISITS), nulls: meta.nulls };
        let mut found = Vec::new();
        for error in meta.validator.iter_errors(View::new(schema, &run)) {
            explain_deepest(&error, meta, schema, &mut found);
        }
        if found.is_empty() {
            found.push(Violation::unlocated(schema, "the schema"));
        }
        found.sort_by_key(|violation| violation.node.span().start);
        found
    }
}

/// A meta-schema often offers a choice, as of a schema or a list. The branch that got furthest is the one meant.
fn explain_deepest<'a>(error: &ValidationError, meta: &Schema, root: Node<'a>, found: &mut Vec<Violation<'a>>) {
    if found.len() >= MAX_VIOLATIONS {
        return;
    }
    let depth = |error: &ValidationError| error.instance_path().as_str().len();
    if let ValidationErrorKind::AnyOf { context } = error.kind()
        && let Some(branch) = context.iter().find(|branch| branch.iter().any(|inner| depth(inner) > depth(error)))
    {
        for inner in branch {
            explain_deepest(inner, meta, root, found);
        }
        return;
    }
    let mut explained = Vec::new();
    violation::explain(error, &meta.source, root, "the schema", &mut explained);
    for violation in explained {
        if found.iter().all(|earlier| earlier.node != violation.node) {
            found.push(with_specific_help(violation, root));
        }
    }
}

/// Gives a common mistake the help that says what its author most likely meant.
fn with_specific_help<'a>(mut violation: Violation<'a>, root: Node<'a>) -> Violation<'a> {
    let node = violation.node;
    let owner = |node: Node<'a>| node.own_key().map(Node::text);
    let keyword = owner(node).or_else(|| owner(node.parent()?)).unwrap_or_default();
    let is_property = node.parent().and_then(owner) == Some("properties") && violation.problem == Problem::Type;
    let called = quote(&violation::path(root, node));
    violation.help = match (keyword, node.kind()) {
        (_, Kind::String) if is_property => "Give a schema there, such as {\"type\": \"string\"}.".into(),
        ("type", kind) if !is_property && kind != Kind::Array => {
            let written = if kind == Kind::String { quote(node.text()) } else { kind.with_article().into() };
            violation.sentence = format!("{called} must name a JSON type, not {written}");
            match meant_type(node) {
                Some(meant) => format!("Write \"{meant}\"."),
                None => format!("Use one of {}; for any value, leave `type` out.", TYPES.join(", ")),
            }
        }
        ("exclusiveMinimum" | "exclusiveMaximum", Kind::Boolean) => {
            format!("That is draft 4's and OpenAPI 3.0's form. Put the bound itself in `{keyword}`.")
        }
        ("required", Kind::Boolean) => "Remove it, and list the name in the `required` array of the object.".into(),
        ("items", Kind::Array) if violation.problem == Problem::Type => {
            "That is draft 7's tuple. Give `items` one schema, with `minItems` and `maxItems`.".into()
        }
        ("properties", Kind::Array) if node.len() == 0 => {
            "Write {}. In PHP an empty array is encoded as [], so use `new stdClass()`.".into()
        }
        ("required" | "type" | "enum", Kind::Array) if node.len() > 1 && violation.problem != Problem::Type => {
            violation.sentence = format!("{called} repeats a value");
            "List each once.".into()
        }
        _ => violation.help,
    };
    violation
}

/// The JSON type behind a programming language's name for it.
fn meant_type(written: Node) -> Option<&'static str> {
    Some(match written.text().to_lowercase().as_str() {
        "str" | "text" | "date" | "datetime" | "uuid" => "string",
        "int" | "int32" | "int64" | "long" => "integer",
        "float" | "double" | "decimal" => "number",
        "bool" => "boolean",
        "dict" | "map" => "object",
        "list" | "tuple" => "array",
        other => return TYPES.into_iter().find(|known| *known == other),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::document::Document;

    /// Each violation's pointer, sentence and help, for a schema with one property.
    fn faults(dialect: Dialect, property: &Value) -> Vec<String> {
        let schema = json!({"$schema": dialect.uri(), "type": "object", "properties": {"p": property}});
        let document = Document::of_json("schema", schema.to_string());
        let root = document.root().unwrap();
        assert_eq!(Dialect::of(root), Some(dialect));
        let shown = |fault: &Violation| format!("{} {} {}", fault.node.pointer(), fault.sentence, fault.help);
        dialect.violations(root).iter().map(shown).collect()
    }

    #[test]
    fn a_schema_is_held_to_its_own_dialect() {
        let bound = json!({"minimum": 0, "exclusiveMinimum": true});
        let tuple = json!({"items": [{}, {}]});
        assert_eq!(Dialect::ALL.map(|dialect| faults(dialect, &bound).len()), [0, 1, 1, 1, 1]);
        assert_eq!(Dialect::ALL.map(|dialect| faults(dialect, &tuple).len()), [0, 0, 0, 0, 1]);
    }

    #[test]
    fn a_mistake_is_located_once_and_gets_its_own_help() {
        for (property, pointer, words) in [
            (json!({"items": {"items": {"type": "int"}}}), "/items/items/type ", "Write \"integer\""),
            (json!({"type": ["string", "None"]}), "/type/1 ", "must name a JSON type, not `None`"),
            (json!({"type": "string", "required": true}), "/required ", "`required` array"),
            (json!({"required": ["a", "a"]}), "/required ", "repeats"),
            (json!({"properties": []}), "/properties ", "stdClass"),
            (json!({"properties": {"type": "string"}}), "/properties/type ", "Give a schema"),
            (json!({"description": null}), "/description ", "leave the member out"),
        ] {
            for dialect in [Dialect::Draft7, Dialect::Draft2020] {
                let found = faults(dialect, &property);
                let is_right = |fault: &String| fault.starts_with(&format!("/properties/p{pointer}"));
                assert!(matches!(&found[..], [fault] if is_right(fault) && fault.contains(words)), "{found:#?}");
            }
        }
    }
}
