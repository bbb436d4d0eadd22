//! Which kind of object stands where in an OpenAPI document. Examples and extensions are data, and are never entered.

use crate::document::Node;

/// The objects of the OpenAPI Specification that may be references, hold references, or have rules of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ObjectKind {
    Root,
    Components,
    Server,
    PathItem,
    Operation,
    Callback,
    Parameter,
    RequestBody,
    Response,
    Header,
    MediaType,
    Encoding,
    Example,
    Link,
    SecurityScheme,
    Schema,
}

/// How a member holds its objects.
enum Holds {
    /// Its value is one object, or a list of them.
    Directly(ObjectKind),
    /// Its value maps the author's own names to objects.
    ByName(ObjectKind),
    /// The same, but a name that starts with `x-` is an extension.
    ByNameWithExtensions(ObjectKind),
}

impl ObjectKind {
    /// Calls `visit` with each object that an object of this kind holds, in the order of the text.
    pub fn each_child<'a>(self, object: Node<'a>, mut visit: impl FnMut(Node<'a>, Self)) {
        for (key, value) in object.members() {
            match self.member(key.text()) {
                None => {}
                Some(Holds::Directly(kind)) if value.is_array() => value.items().for_each(|item| visit(item, kind)),
                Some(Holds::Directly(kind)) => visit(value, kind),
                Some(Holds::ByName(kind)) => value.members().for_each(|(_, named)| visit(named, kind)),
                Some(Holds::ByNameWithExtensions(kind)) => {
                    let members = value.members().filter(|(name, _)| !name.text().starts_with("x-"));
                    members.for_each(|(_, named)| visit(named, kind));
                }
            }
        }
    }

    fn member(self, name: &str) -> Option<Holds> {
        use Holds::{ByName, ByNameWithExtensions, Directly};
        use ObjectKind::*;
        Some(match (self, name) {
            (Root, "paths") => ByNameWithExtensions(PathItem),
            (Root, "components") => Directly(Components),
            (Root, "webhooks") | (Components, "pathItems") => ByName(PathItem),
            (Root, "definitions") | (Components, "schemas") => ByName(Schema),
            (Root, "securityDefinitions") | (Components, "securitySchemes") => ByName(SecurityScheme),
            (Root | Components, "parameters") => ByName(Parameter),
            (Root | Components, "responses") => ByName(Response),
            (Root | PathItem | Operation, "servers") | (Link, "server") => Directly(Server),
            (Components, "requestBodies") => ByName(RequestBody),
            (Components, "mediaTypes") => ByName(MediaType),
            (Components | Operation, "callbacks") => ByName(Callback),
            (Components | Response, "links") => ByName(Link),
            (Components | Response | Encoding, "headers") => ByName(Header),
            (Components | Parameter | Header | MediaType, "examples") => ByName(Example),
            (Callback, expression) if !expression.starts_with("x-") => Directly(PathItem),
            (PathItem, method) if super::operation::METHODS.contains(&method) => Directly(Operation),
            (PathItem, "additionalOperations") => ByName(Operation),
            (PathItem | Operation, "parameters") => Directly(Parameter),
            (Operation, "requestBody") => Directly(RequestBody),
            (Operation, "responses") => ByNameWithExtensions(Response),
            (Parameter | Header | RequestBody | Response, "content") => ByName(MediaType),
            (Parameter | Header | Response | MediaType, "schema") | (MediaType, "itemSchema") => Directly(Schema),
            (Parameter | Header, "items") => Directly(Schema),
            (MediaType | Encoding, "encoding") => ByName(Encoding),
            (MediaType | Encoding, "prefixEncoding" | "itemEncoding") => Directly(Encoding),
            (Schema, "properties" | "patternProperties" | "dependencies" | "dependentSchemas") => ByName(Schema),
            (Schema, "$defs" | "definitions") => ByName(Schema),
            (Schema, "allOf" | "anyOf" | "oneOf" | "not" | "if" | "then" | "else") => Directly(Schema),
            (Schema, "items" | "prefixItems" | "additionalItems" | "unevaluatedItems" | "contains") => Directly(Schema),
            (Schema, "additionalProperties" | "unevaluatedProperties" | "propertyNames") => Directly(Schema),
            (Schema, "contentSchema") => Directly(Schema),
            _ => return None,
        })
    }
}
