//! Operations with their parameters, bodies and responses, in one shape for every version, and with references followed.

use foldhash::HashMap;

use super::OpenApi;
use crate::document::Node;

pub(super) const METHODS: [&str; 9] = ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];
/// Any number of lists may refer to one parameter, so one with a longer name is not read.
const MAX_NAME_BYTES: usize = 1024;

/// One method of one path or webhook.
#[derive(Clone, Copy)]
pub struct Operation<'a> {
    pub api: &'a OpenApi,
    /// The key of its path item: a path template, or the name of a webhook.
    pub path: Node<'a>,
    /// The path item as it is written under that key, and what its `$ref` leads to. Without a `$ref`, they are the same.
    items: [Node<'a>; 2],
    /// The key that names its method.
    pub method: Node<'a>,
    pub node: Node<'a>,
}

/// An input of an operation.
#[derive(Clone, Copy)]
pub struct Parameter<'a> {
    api: &'a OpenApi,
    /// Its item in a `parameters` list, which may be a reference to `node`.
    pub listed: Node<'a>,
    pub node: Node<'a>,
    pub name: &'a str,
    /// Its `in`: `path`, `query`, `querystring`, `header`, `cookie`, or OpenAPI 2.0's `formData`.
    pub location: &'a str,
}

/// A request's body, or a response.
#[derive(Clone, Copy)]
pub struct Message<'a> {
    api: &'a OpenApi,
    pub node: Node<'a>,
    /// The `consumes` or `produces` that applies, in OpenAPI 2.0.
    media_types: Option<Node<'a>>,
}

/// One of the forms that a message may take.
#[derive(Clone, Copy)]
pub struct Content<'a> {
    pub media_type: &'a str,
    /// The Media Type Object, which holds examples and encodings too. In OpenAPI 2.0 it is the message itself.
    pub node: Node<'a>,
}

/// A part of an operation that is behind a reference with no target.
#[derive(Clone, Copy, Debug)]
pub struct UnreadPart;

impl OpenApi {
    /// The operations under `paths`, in the order of the paths.
    pub fn operations(&self) -> impl Iterator<Item = Operation<'_>> {
        self.paths().flat_map(|(path, item)| self.operations_of(path, item))
    }

    /// The paths whose operations are behind a reference with no target.
    pub fn unread_paths(&self) -> impl Iterator<Item = &str> {
        let is_read =
            move |item| self.follow(item).is_some() && self.methods(item).all(|(_, node)| self.follow(node).is_some());
        self.paths().filter(move |&(_, item)| !is_read(item)).map(|(path, _)| path.text())
    }

    pub fn paths(&self) -> impl Iterator<Item = (Node<'_>, Node<'_>)> {
        self.root().map("paths").filter(|(path, _)| path.text().starts_with('/'))
    }

    /// The operations of a member of `paths`, of `webhooks` or of a callback.
    pub fn operations_of<'a>(&'a self, path: Node<'a>, item: Node<'a>) -> impl Iterator<Item = Operation<'a>> {
        let items = [item, self.follow(item).unwrap_or(item)];
        self.methods(item).filter_map(move |(method, written)| {
            let node = self.follow(written).filter(|node| node.is_object())?;
            Some(Operation { api: self, path, items, method, node })
        })
    }

    /// The members of a path item that are operations. One that stands beside its `$ref` wins.
    fn methods<'a>(&'a self, item: Node<'a>) -> impl Iterator<Item = (Node<'a>, Node<'a>)> {
        let followed = self.follow(item).unwrap_or(item);
        let standard = METHODS.iter().filter_map(move |method| {
            let holder = if item.has(method) { item } else { followed };
            holder.key(method).zip(holder.get(method))
        });
        // Any number of paths may refer to one item, so its size must not multiply theirs.
        let most_additional = if item.has("$ref") { METHODS.len() } else { usize::MAX };
        standard.chain(followed.map("additionalOperations").take(most_additional))
    }

    /// The parameters in one `parameters` list, as they are written there.
    pub fn parameters_in<'a>(&'a self, list: Node<'a>) -> impl Iterator<Item = Result<Parameter<'a>, UnreadPart>> {
        list.items().filter_map(move |listed| {
            let Some(node) = self.follow(listed) else { return Some(Err(UnreadPart)) };
            let parameter = Parameter { api: self, listed, node, name: node.str("name")?, location: node.str("in")? };
            let is_too_long = parameter.name.len() + parameter.location.len() > MAX_NAME_BYTES;
            Some(if is_too_long { Err(UnreadPart) } else { Ok(parameter) })
        })
    }
}

impl<'a> Operation<'a> {
    /// Its method and path, such as `GET /orders`.
    pub fn route(&self) -> String {
        format!("{} {}", self.method.text().to_uppercase(), self.path.text())
    }

    /// A member of its path item, such as `summary` or `servers`.
    pub fn of_path_item(&self, member: &str) -> Option<Node<'a>> {
        self.items.iter().find_map(|item| item.get(member))
    }

    /// The `parameters` of its path item and then its own, where they are there.
    pub fn parameter_lists(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        [self.of_path_item("parameters"), self.node.get("parameters")].into_iter().flatten()
    }

    fn listed_parameters(&self) -> impl Iterator<Item = Result<Parameter<'a>, UnreadPart>> + use<'a> {
        let api = self.api;
        self.parameter_lists().flat_map(move |list| api.parameters_in(list))
    }

    /// Its own parameters, and those of its path that it does not replace. OpenAPI 2.0's `body` is not among them.
    pub fn parameters(&self) -> Vec<Parameter<'a>> {
        let mut parameters = Vec::new();
        let mut positions = HashMap::default();
        for parameter in self.listed_parameters().flatten().filter(|parameter| parameter.location != "body") {
            let position = *positions.entry(parameter.key()).or_insert(parameters.len());
            if position == parameters.len() {
                parameters.push(parameter);
            } else {
                parameters[position] = parameter;
            }
        }
        parameters
    }

    /// Whether it may have more parameters than `parameters` gives.
    pub fn has_unread_parameters(&self) -> bool {
        self.listed_parameters().any(|parameter| parameter.is_err())
    }

    /// Its `requestBody`, or its `body` parameter in OpenAPI 2.0.
    pub fn body(&self) -> Option<Result<Message<'a>, UnreadPart>> {
        let in_parameters = || {
            let bodies = self.listed_parameters().flatten().filter(|parameter| parameter.location == "body");
            bodies.last().map(|parameter| parameter.node)
        };
        let body = self.node.get("requestBody").or_else(in_parameters)?;
        Some(self.message(body, "consumes"))
    }

    /// Each response with its key: a status, a range such as `2XX`, or `default`.
    pub fn responses(&self) -> impl Iterator<Item = (&'a str, Result<Message<'a>, UnreadPart>)> + use<'a> {
        let operation = *self;
        let responses = self.node.map("responses").filter(|(status, _)| !status.text().starts_with("x-"));
        responses.map(move |(status, response)| (status.text(), operation.message(response, "produces")))
    }

    /// The list of security requirements that applies: its own, or else the document's.
    pub fn security(&self) -> Option<Node<'a>> {
        self.inherited("security")
    }

    /// Its own member of this name, or else the document's, as with OpenAPI 2.0's `consumes`.
    pub fn inherited(&self, member: &str) -> Option<Node<'a>> {
        self.node.get(member).or(self.api.root().get(member))
    }

    fn message(&self, written: Node<'a>, media_types: &str) -> Result<Message<'a>, UnreadPart> {
        let node = self.api.follow(written).ok_or(UnreadPart)?;
        Ok(Message { api: self.api, node, media_types: self.inherited(media_types) })
    }
}

impl<'a> Parameter<'a> {
    /// Its location and name, such as `query year`, which no other parameter of the operation has.
    pub fn key(&self) -> String {
        if self.location == "header" {
            return format!("header {}", self.name.to_lowercase());
        }
        format!("{} {}", self.location, self.name)
    }

    pub fn is_required(&self) -> bool {
        self.location == "path" || is_required(self.node)
    }

    /// Its schema, which may be a reference. In OpenAPI 2.0 it has none, and the schema's keywords are its own members.
    pub fn schema(&self) -> Option<Node<'a>> {
        let in_content = || self.node.map("content").find_map(|(_, media)| self.api.follow(media)?.get("schema"));
        self.node.get("schema").or_else(in_content)
    }

    /// The `style` that its location has by default.
    pub fn default_style(&self) -> &'static str {
        if matches!(self.location, "path" | "header") { "simple" } else { "form" }
    }

    /// How a list or an object is spelt, in the words of OpenAPI 3.
    pub fn style(&self) -> &'a str {
        match self.collection_format() {
            None => self.node.str("style").unwrap_or(self.default_style()),
            Some("csv" | "multi") => self.default_style(),
            Some("ssv") => "spaceDelimited",
            Some("pipes") => "pipeDelimited",
            Some(other) => other,
        }
    }

    /// Whether each item of a list, or member of an object, is sent on its own.
    pub fn explodes(&self) -> bool {
        match self.collection_format() {
            Some(format) => format == "multi",
            None => self.node.get("explode").map_or(self.style() == "form", Node::is_true),
        }
    }

    /// How a list is spelt, if this is a list of OpenAPI 2.0.
    fn collection_format(&self) -> Option<&'a str> {
        if !self.api.is_swagger() || self.node.str("type") != Some("array") {
            return None;
        }
        Some(self.node.str("collectionFormat").unwrap_or("csv"))
    }
}

impl<'a> Message<'a> {
    pub fn is_required(&self) -> bool {
        is_required(self.node)
    }

    pub fn contents(&self) -> Vec<Content<'a>> {
        let mut contents = Vec::new();
        for (name, written) in self.node.map("content") {
            contents.push(Content { media_type: name.text(), node: self.api.follow(written).unwrap_or(written) });
        }
        if self.node.has("schema") {
            let mut names: Vec<&str> = self.media_types.into_iter().flat_map(Node::items).map(Node::text).collect();
            if names.is_empty() {
                names.push("application/json");
            }
            contents.extend(names.into_iter().map(|media_type| Content { media_type, node: self.node }));
        }
        contents
    }

    /// The names of the headers that a response promises.
    pub fn required_headers(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let api = self.api;
        let promised = self.node.map("headers").filter(move |&(_, header)| api.follow(header).is_some_and(is_required));
        promised.map(|(name, _)| name.text())
    }
}

impl<'a> Content<'a> {
    /// Its schema, which may be a reference.
    pub fn schema(&self) -> Option<Node<'a>> {
        self.node.get("schema")
    }
}

fn is_required(object: Node) -> bool {
    object.get("required").is_some_and(Node::is_true)
}
