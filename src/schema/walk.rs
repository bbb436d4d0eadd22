//! Visits the subschemas of a stranger's schema. Literal values, such as `default` and `examples`, are never entered.

use crate::document::Node;

/// How the root leads to a subschema, from the most direct way to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Route {
    Root,
    /// Through `properties` alone.
    Properties,
    /// Through keywords that draft 7 applies in place.
    InPlace,
    /// Through definitions, or a keyword that a draft 7 reader passes over.
    Aside,
}

/// A schema inside another, or the root itself.
#[derive(Clone, Copy)]
pub struct Subschema<'a> {
    /// Always an object.
    pub node: Node<'a>,
    pub route: Route,
    /// What `#` means here: the nearest schema with an `$id`, or the root.
    pub resource: Node<'a>,
}

/// What the value of a keyword holds.
enum KeywordValue {
    /// A schema, or a list of them.
    Schemas,
    NamedSchemas,
}

fn applicator(keyword: &str) -> Option<(KeywordValue, Route)> {
    Some(match keyword {
        "properties" => (KeywordValue::NamedSchemas, Route::Properties),
        "patternProperties" | "dependencies" => (KeywordValue::NamedSchemas, Route::InPlace),
        "$defs" | "definitions" | "dependentSchemas" => (KeywordValue::NamedSchemas, Route::Aside),
        "items" | "additionalProperties" | "contains" => (KeywordValue::Schemas, Route::InPlace),
        "anyOf" | "allOf" | "oneOf" | "not" | "if" | "then" | "else" => (KeywordValue::Schemas, Route::InPlace),
        "prefixItems" | "additionalItems" | "propertyNames" | "contentSchema" => (KeywordValue::Schemas, Route::Aside),
        "unevaluatedItems" | "unevaluatedProperties" => (KeywordValue::Schemas, Route::Aside),
        _ => return None,
    })
}

/// Visits them in document order, the root first. References are not followed.
pub fn each_subschema<'a>(root: Node<'a>, mut visit: impl FnMut(Subschema<'a>)) {
    descend(Subschema { node: root, route: Route::Root, resource: root }, &mut visit);
}

fn descend<'a>(mut schema: Subschema<'a>, visit: &mut impl FnMut(Subschema<'a>)) {
    if !schema.node.is_object() {
        return;
    }
    if schema.node.str("$id").is_some_and(|id| !id.starts_with('#')) {
        schema.resource = schema.node;
    }
    visit(schema);
    for (keyword, value) in schema.node.members() {
        let Some((content, route)) = applicator(keyword.text()) else { continue };
        let mut enter = |node| descend(Subschema { node, route: route.max(schema.route), ..schema }, visit);
        match content {
            KeywordValue::NamedSchemas => value.members().for_each(|(_, named)| enter(named)),
            KeywordValue::Schemas if value.is_array() => value.items().for_each(enter),
            KeywordValue::Schemas => enter(value),
        }
    }
}
