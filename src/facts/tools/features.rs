//! Finds the features of a schema that some client has a limit for.

use crate::document::{Kind, Node};
use crate::profiles::clients::Feature;
use crate::schema::pattern::{is_unknown_to_python, refused_by_javascript};
use crate::schema::walk::{Route, Subschema, each_subschema};

pub const COMBINATORS: [&str; 3] = ["anyOf", "oneOf", "allOf"];
const MAX_ARGUMENT_NAME: usize = 64;

/// A callback that is given each feature and the node that has it.
type FeatureCallback<'n, 'a> = &'n mut dyn FnMut(Feature, Node<'a>);

pub fn of_input<'a>(root: Node<'a>, note: FeatureCallback<'_, 'a>) {
    match COMBINATORS.iter().find_map(|keyword| root.key(keyword)) {
        Some(combinator) => note(Feature::RootCombinator, combinator),
        None if !root.has("properties") => note(Feature::NoProperties, root),
        None => {}
    }
    for (name, _) in root.map("properties").filter(|(name, _)| !is_plain_argument_name(name.text())) {
        note(Feature::ArgumentName, name);
    }
    note_boolean_properties(root, note);
    each_subschema(root, |schema| {
        note_array_features(schema, note);
        note_type_features(schema.node, note);
        note_value_features(schema.node, note);
    });
}

pub fn of_output<'a>(root: Node<'a>, note: FeatureCallback<'_, 'a>) {
    if root.str("type") != Some("object") {
        note(Feature::OutputNotObject, root.get("type").unwrap_or(root));
    }
    note_boolean_properties(root, note);
    each_subschema(root, |Subschema { node: schema, .. }| {
        if let Some(pattern) = schema.string("pattern") {
            if refused_by_javascript(pattern.text()).is_some() {
                note(Feature::OutputPattern, pattern);
            } else if is_unknown_to_python(pattern.text()) {
                note(Feature::JavaScriptOutputPattern, pattern);
            }
        }
        if let Some(id) = schema.get("id") {
            note(Feature::OutputKeyword, id);
        }
        if let Some(empty_enum) = schema.get("enum").filter(|values| values.is_array() && values.len() == 0) {
            note(Feature::OutputKeyword, empty_enum);
        }
        if let Some(nullable) = schema.get("nullable")
            && !schema.has("type")
        {
            note(Feature::OutputKeyword, nullable);
        }
        if let Some(bound) = boolean_bound(schema) {
            note(Feature::OutputKeyword, bound);
        }
    });
}

fn is_plain_argument_name(name: &str) -> bool {
    (1..=MAX_ARGUMENT_NAME).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
}

fn note_boolean_properties<'a>(root: Node<'a>, note: FeatureCallback<'_, 'a>) {
    for (_, property) in root.map("properties").filter(|(_, property)| property.kind() == Kind::Boolean) {
        note(Feature::BooleanProperty, property);
    }
}

fn boolean_bound(schema: Node<'_>) -> Option<Node<'_>> {
    let mut bounds = ["exclusiveMinimum", "exclusiveMaximum"].into_iter().filter_map(|keyword| schema.get(keyword));
    bounds.find(|bound| bound.kind() == Kind::Boolean)
}

fn note_array_features<'a>(schema: Subschema<'a>, note: FeatureCallback<'_, 'a>) {
    let items = schema.node.get("items");
    let has_items = items.is_some_and(|items| items.kind() != Kind::Boolean || items.is_true());
    if let Some(tuple) = items.filter(|items| items.is_array()) {
        note(Feature::TupleItems, tuple);
    } else if !has_items && schema.node.str("type") == Some("array") && schema.route != Route::Aside {
        note(Feature::ArrayWithoutItems, schema.node);
    }
}

fn note_type_features<'a>(schema: Node<'a>, note: FeatureCallback<'_, 'a>) {
    if let Some(list) = schema.get("type").filter(|kind| kind.is_array()) {
        note(Feature::TypeList, list);
    }
    for alternative in schema.list("anyOf").chain(schema.list("oneOf")) {
        if alternative.str("type") == Some("null") {
            note(Feature::NullAlternative, alternative);
        }
    }
    for (_, property) in schema.map("properties").filter(|(_, property)| property.is_object()) {
        if !["type", "$ref", "const"].iter().chain(&COMBINATORS).any(|keyword| property.has(keyword)) {
            note(Feature::UntypedProperty, property);
        }
    }
    if let Some(reference) = schema.string("$ref") {
        note(Feature::Reference, reference);
    }
}

fn note_value_features<'a>(schema: Node<'a>, note: FeatureCallback<'_, 'a>) {
    let found = [
        (Feature::BooleanBound, boolean_bound(schema)),
        (Feature::NumericExclusiveMinimum, schema.get("exclusiveMinimum").filter(|bound| bound.kind() == Kind::Number)),
        (Feature::Const, schema.key("const")),
        (Feature::EmptyEnumValue, schema.list("enum").find(|value| value.as_str() == Some(""))),
        (Feature::NonStringEnum, schema.list("enum").find(|value| value.kind() != Kind::String)),
    ];
    for (feature, node) in found {
        if let Some(node) = node {
            note(feature, node);
        }
    }
}
