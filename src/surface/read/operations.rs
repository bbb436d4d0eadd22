//! The operations of an OpenAPI document, in one shape for 2.0 to 3.2.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::copy::Copier;
use super::security;
use crate::document::Node;
use crate::site::artifact::openapi::{self, dereference, local_target};
use crate::site::media_type;
use crate::surface::model::{Api, Message, Operation, Parameter, SourcePlace};

/// What OpenAPI 2.0 writes beside a parameter's schema keywords.
const NOT_OF_THE_SCHEMA: [&str; 6] = ["name", "in", "required", "description", "collectionFormat", "allowEmptyValue"];

pub fn read(root: Node, copier: &mut Copier) -> Api {
    let mut api = Api {
        description: root.get("info").map(|info| copier.member(info, "description")).unwrap_or_default(),
        source: SourcePlace(Some(root.key("paths").unwrap_or(root).into())),
        ..Api::default()
    };
    let servers = root.list("servers").filter_map(|server| server.str("url").map(String::from));
    let base_path = root.str("basePath").unwrap_or_default();
    let swagger_server = root.str("host").map_or(base_path.into(), |host| format!("https://{host}{base_path}"));
    api.endpoints =
        servers.chain([swagger_server]).map(|url| copier.address(&url)).filter(|url| !url.is_empty()).collect();
    let elsewhere = root.map("paths").filter(|(_, item)| dereference(root, *item).has("$ref"));
    api.unread_paths = elsewhere.map(|(path, _)| copier.text(path.text())).collect();

    copier.references.clear();
    let mut reader = Reader { root, copier };
    for operation in openapi::operations(root) {
        if reader.copier.is_full() {
            break;
        }
        api.operations.insert(reader.copier.text(&operation.route()), reader.operation(operation));
    }
    let schemas = reader.referenced_schemas();
    api.schemas = if schemas.is_empty() { Value::Null } else { schemas.into() };
    api
}

struct Reader<'a, 'c, 'm> {
    root: Node<'a>,
    copier: &'c mut Copier<'m>,
}

impl<'a> Reader<'a, '_, '_> {
    fn operation(&mut self, found: openapi::Operation<'a>) -> Operation {
        let root = self.root;
        let node = found.node;
        let definitions = root.find("/components/securitySchemes").or(root.get("securityDefinitions"));
        let scheme = |name: &str| Some(dereference(root, definitions?.get(name)?));
        let requirements = node.get("security").or(root.get("security"));
        let mut operation = Operation {
            operation_id: self.copier.member(node, "operationId"),
            summary: self.copier.member(node, "summary"),
            description: self.copier.member(node, "description"),
            deprecated: is_set(node, "deprecated"),
            security: requirements.map(|listed| security::read(listed, scheme, self.copier)).unwrap_or_default(),
            source: SourcePlace(Some(found.method.into())),
            ..Operation::default()
        };
        // The operation's own parameters come last, and so replace the path's.
        for listed in found.item.list("parameters").chain(node.list("parameters")) {
            match self.followed(listed) {
                Some(parameter) => self.add_parameter(parameter, node, &mut operation),
                None => _ = operation.unread_parts.insert("parameters".into()),
            }
        }
        match node.get("requestBody").map(|body| self.followed(body)) {
            Some(Some(body)) => operation.body = Some(self.message(body, node, "consumes")),
            Some(None) => _ = operation.unread_parts.insert("body".into()),
            None => {}
        }
        for (status, response) in node.map("responses").filter(|(status, _)| !status.text().starts_with("x-")) {
            let status = self.copier.text(&status.text().replace('x', "X"));
            match self.followed(response) {
                Some(response) => _ = operation.responses.insert(status, self.message(response, node, "produces")),
                None => _ = operation.unread_parts.insert(status),
            }
        }
        operation
    }

    /// Follows a reference, or gives `None` if it leads to another file.
    fn followed(&self, node: Node<'a>) -> Option<Node<'a>> {
        Some(dereference(self.root, node)).filter(|target| !target.has("$ref"))
    }

    fn add_parameter(&mut self, node: Node<'a>, owner: Node<'a>, operation: &mut Operation) {
        let (Some(place), Some(name)) = (node.str("in"), node.str("name")) else { return };
        if place == "body" {
            operation.body = Some(self.message(node, owner, "consumes"));
            return;
        }
        let in_content = || node.map("content").find_map(|(_, media)| media.get("schema"));
        let schema = match node.get("schema").or_else(in_content) {
            Some(schema) => self.schema(name, schema, owner),
            None => {
                let mut schema = self.copier.schema(name, node);
                if let Some(keywords) = schema.as_object_mut() {
                    keywords.retain(|keyword, _| !NOT_OF_THE_SCHEMA.contains(&keyword.as_str()));
                }
                schema
            }
        };
        let parameter = Parameter {
            required: place == "path" || is_set(node, "required"),
            deprecated: is_set(node, "deprecated"),
            description: self.copier.member(node, "description"),
            style: self.copier.text(&style(self.root, node, place)),
            schema,
        };
        let name = if place == "header" { name.to_lowercase() } else { name.into() };
        operation.parameters.insert(self.copier.text(&format!("{place} {name}")), parameter);
    }

    /// `list` is where OpenAPI 2.0 keeps the media types.
    fn message(&mut self, node: Node<'a>, owner: Node<'a>, list: &str) -> Message {
        let mut schemas: Vec<(&str, Option<Node>)> = Vec::new();
        for (name, media) in node.map("content") {
            schemas.push((name.text(), dereference(self.root, media).get("schema")));
        }
        if let Some(schema) = node.get("schema") {
            let names = owner.get(list).or(self.root.get(list)).filter(|names| names.len() > 0);
            schemas.extend(names.into_iter().flat_map(Node::items).map(|name| (name.text(), Some(schema))));
            if names.is_none() {
                schemas.push(("application/json", Some(schema)));
            }
        }
        let mut content = BTreeMap::new();
        for (name, schema) in schemas {
            let schema = schema.map_or_else(|| json!({}), |schema| self.schema("", schema, owner));
            content.insert(self.copier.text(&media_type::essence(name).to_lowercase()), schema);
        }
        let promised = node.map("headers").filter(|(_, header)| is_set(dereference(self.root, *header), "required"));
        Message {
            required: is_set(node, "required"),
            headers: promised.map(|(name, _)| self.copier.text(&name.text().to_lowercase())).collect(),
            description: self.copier.member(node, "description"),
            content,
        }
    }

    /// A schema in a shared component is stored once, however many operations use it.
    fn schema(&mut self, name: &str, node: Node<'a>, owner: Node<'a>) -> Value {
        let paths = self.root.get("paths").unwrap_or(owner).span();
        if paths.contains(&node.span().start) || node.has("$ref") || crate::secrets::is_credential(name) {
            return self.copier.schema(name, node);
        }
        let reference = format!("#{}", node.pointer().replace('%', "%25"));
        self.copier.references.push(reference.clone());
        json!({"$ref": self.copier.text(&reference)})
    }

    fn referenced_schemas(&mut self) -> Map<String, Value> {
        let mut schemas = Map::new();
        while let Some(reference) = self.copier.references.pop() {
            let key = self.copier.text(&reference);
            let target = reference.strip_prefix('#').and_then(|pointer| local_target(self.root, pointer));
            if let Some(target) = target
                && !schemas.contains_key(&key)
            {
                schemas.insert(key, self.copier.schema(&reference, target));
            }
        }
        schemas
    }
}

fn is_set(node: Node, name: &str) -> bool {
    node.get(name).is_some_and(Node::is_true)
}

/// Names how a parameter is serialised. The name is empty for the usual style of its location.
fn style(root: Node, parameter: Node, place: &str) -> String {
    let usual = if matches!(place, "path" | "header") { "simple" } else { "form" };
    let (style, explodes) = if root.has("swagger") && parameter.str("type") == Some("array") {
        match parameter.str("collectionFormat").unwrap_or("csv") {
            "csv" => (usual, false),
            "multi" => (usual, true),
            "ssv" => ("spaceDelimited", false),
            "pipes" => ("pipeDelimited", false),
            other => (other, false),
        }
    } else {
        let style = parameter.str("style").unwrap_or(usual);
        (style, parameter.get("explode").map_or(style == "form", Node::is_true))
    };
    if style == usual && explodes == (style == "form") {
        String::new()
    } else if explodes {
        format!("{style}, exploded")
    } else {
        style.into()
    }
}
