//! The operations of an OpenAPI document, in one shape for 2.0 to 3.2.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde_json::{Value, json};

use super::copy::Copier;
use super::security;
use crate::document::Node;
use crate::site::artifact::openapi::{self, ObjectKind, OpenApi, UnreadPart, UnresolvedCause};
use crate::site::{FetchOutcome, Fetched, media_type};
use crate::surface::model::{Api, Message, Operation, Parameter, SourcePlace};
use crate::surface::schemas::SchemaTable;

/// What OpenAPI 2.0 writes beside a parameter's schema keywords.
const NOT_OF_THE_SCHEMA: [&str; 6] = ["name", "in", "required", "description", "collectionFormat", "allowEmptyValue"];

pub fn read(document: &Arc<OpenApi>, copier: &mut Copier) -> Api {
    let root = document.root();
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
    api.unread_paths = document.unread_paths().map(|path| copier.text(path)).collect();
    note_unread_files(document, &mut api, copier);

    copier.openapi = Some(document.clone());
    let mut reader = Reader { document, copier };
    // Each path that shares a path item gets a copy of it, so the first copy shows whether all of them will fit.
    let mut copies_left: HashMap<_, usize> = HashMap::default();
    for operation in document.operations() {
        *copies_left.entry(operation.node.identity()).or_default() += 1;
    }
    for operation in document.operations() {
        if reader.copier.is_full() {
            break;
        }
        let size_before = reader.copier.size();
        let mut recorded = reader.operation(operation);
        reader.add_callbacks(operation, &mut recorded);
        let left = copies_left.entry(operation.node.identity()).or_insert(1);
        *left -= 1;
        reader.copier.expect(left.saturating_mul(reader.copier.size() - size_before));
        api.operations.insert(reader.copier.text(&operation.route()), recorded);
    }
    for webhook in root.map("webhooks").flat_map(|(name, item)| document.operations_of(name, item)) {
        if reader.copier.is_full() {
            break;
        }
        api.webhooks.insert(reader.copier.text(&webhook.route()), reader.operation(webhook));
    }
    for (name, _) in root.map("webhooks").filter(|&(_, item)| document.follow(item).is_none()) {
        api.unread_paths.insert(reader.copier.text(name.text()));
    }
    api.schemas = reader.referenced_schemas();
    copier.openapi = None;
    api
}

fn note_unread_files(document: &OpenApi, api: &mut Api, copier: &mut Copier) {
    for unresolved in document.unresolved.iter().filter(|unresolved| unresolved.kind != ObjectKind::Example) {
        use UnresolvedCause::{HiddenFile, Inline, OtherOrigin, TooManyFiles, UnreadFile};
        match unresolved.cause {
            UnreadFile(index) => api.has_failed_file |= is_outage(&document.files[index].fetched),
            // Any other unread part is named by the operation that has it.
            OtherOrigin | HiddenFile | Inline | TooManyFiles if unresolved.kind == ObjectKind::Schema => {
                api.unfollowed_files.insert(copier.address(unresolved.reference.node().text()));
            }
            _ => {}
        }
    }
}

/// A file that is plainly missing is a fault of the document, and is recorded as it is.
fn is_outage(fetched: &Fetched) -> bool {
    match fetched.classify() {
        FetchOutcome::OtherStatus(status) => status.is_server_error(),
        FetchOutcome::Failed(_) | FetchOutcome::Blocked(_) => true,
        FetchOutcome::Served(_) | FetchOutcome::Skipped(_) => false,
    }
}

struct Reader<'a, 'c, 'm> {
    document: &'a OpenApi,
    copier: &'c mut Copier<'m>,
}

impl<'a> Reader<'a, '_, '_> {
    fn operation(&mut self, found: openapi::Operation<'a>) -> Operation {
        let document = self.document;
        let node = found.node;
        let scheme = |name: &str| document.security_scheme(name);
        let mut operation = Operation {
            operation_id: self.copier.member(node, "operationId"),
            summary: self.copier.member(node, "summary"),
            description: self.copier.member(node, "description"),
            deprecated: is_set(node, "deprecated"),
            security: found.security().map(|listed| security::read(listed, scheme, self.copier)).unwrap_or_default(),
            source: SourcePlace(Some(found.method.into())),
            ..Operation::default()
        };
        for parameter in found.parameters() {
            operation.parameters.insert(self.copier.text(&parameter.key()), self.parameter(parameter));
        }
        if found.has_unread_parameters() {
            operation.unread_parts.insert("parameters".into());
        }
        match found.body() {
            Some(Ok(body)) => operation.body = Some(self.message(body)),
            Some(Err(UnreadPart)) => _ = operation.unread_parts.insert("body".into()),
            None => {}
        }
        for (status, response) in found.responses() {
            let status = self.copier.text(&status.replace('x', "X"));
            match response {
                Ok(response) => _ = operation.responses.insert(status, self.message(response)),
                Err(UnreadPart) => _ = operation.unread_parts.insert(status),
            }
        }
        operation
    }

    /// A callback's own callbacks are not read, since they may lead back to it.
    fn add_callbacks(&mut self, found: openapi::Operation<'a>, operation: &mut Operation) {
        let document = self.document;
        for (name, written) in found.node.map("callbacks") {
            // Many paths may share the name, so it counts towards the size limit even if it has no request.
            self.copier.text(name.text());
            let followed = document.follow(written);
            let mut is_read = followed.is_some();
            let items = followed.into_iter().flat_map(Node::members);
            for (expression, item) in items.filter(|(expression, _)| !expression.text().starts_with("x-")) {
                self.copier.text(expression.text());
                if self.copier.is_full() {
                    return;
                }
                is_read &= document.follow(item).is_some();
                for request in document.operations_of(expression, item) {
                    let key = self.copier.text(&format!("{}: {}", name.text(), request.route()));
                    operation.callbacks.insert(key, self.operation(request));
                }
            }
            if !is_read {
                operation.unread_parts.insert("callbacks".into());
            }
        }
    }

    fn parameter(&mut self, parameter: openapi::Parameter<'a>) -> Parameter {
        let node = parameter.node;
        let schema = match parameter.schema() {
            Some(schema) => self.schema(parameter.name, schema),
            None => {
                let mut schema = self.copier.schema(parameter.name, node);
                if let Some(keywords) = schema.as_object_mut() {
                    keywords.retain(|keyword, _| !NOT_OF_THE_SCHEMA.contains(&keyword.as_str()));
                }
                schema
            }
        };
        Parameter {
            required: parameter.is_required(),
            deprecated: is_set(node, "deprecated"),
            description: self.copier.member(node, "description"),
            style: self.copier.text(&style(parameter)),
            schema: schema.into(),
        }
    }

    fn message(&mut self, message: openapi::Message<'a>) -> Message {
        let mut content = BTreeMap::new();
        let mut item_schemas = BTreeMap::new();
        for form in message.contents() {
            let media_type = self.copier.text(&media_type::essence(form.media_type).to_lowercase());
            if let Some(schema) = form.node.get("itemSchema") {
                item_schemas.insert(media_type.clone(), self.schema("", schema).into());
            }
            let schema = form.schema().map_or_else(|| json!({}), |schema| self.schema("", schema));
            content.insert(media_type, schema.into());
        }
        Message {
            required: message.is_required(),
            headers: message.required_headers().map(|name| self.copier.text(&name.to_lowercase())).collect(),
            description: self.copier.member(message.node, "description"),
            content,
            item_schemas,
        }
    }

    /// A schema in a shared component or in another file is stored once, however many operations use it.
    fn schema(&mut self, name: &str, node: Node<'a>) -> Value {
        let is_in_paths = self.document.root().get("paths").is_some_and(|paths| {
            Arc::ptr_eq(paths.document(), node.document()) && paths.span().contains(&node.span().start)
        });
        if is_in_paths || node.has("$ref") || crate::secrets::is_credential(name) {
            return self.copier.schema(name, node);
        }
        self.copier.referenced.push(node.handle());
        json!({"$ref": self.copier.text(&self.document.reference_to(node))})
    }

    fn referenced_schemas(&mut self) -> SchemaTable {
        let mut schemas = SchemaTable::new();
        let mut copied = HashSet::default();
        while let Some(target) = self.copier.referenced.pop() {
            if copied.insert(target.node().identity()) {
                let reference = self.document.reference_to(target.node());
                schemas.insert(self.copier.text(&reference), self.copier.schema(&reference, target.node()).into());
            }
        }
        schemas
    }
}

fn is_set(node: Node, name: &str) -> bool {
    node.get(name).is_some_and(Node::is_true)
}

/// Names how a parameter is serialised. The name is empty for the usual style of its location.
fn style(parameter: openapi::Parameter) -> String {
    let style = parameter.style();
    if style == parameter.default_style() && parameter.explodes() == (style == "form") {
        String::new()
    } else if parameter.explodes() {
        format!("{style}, exploded")
    } else {
        style.into()
    }
}
