//! A form, which OpenAPI 2.0 describes as parameters and OpenAPI 3 as a request body.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use crate::surface::model::{Api, Operation};
use crate::surface::schemas::StoredSchema;

const FORM_TYPES: [&str; 2] = ["application/x-www-form-urlencoded", "multipart/form-data"];

/// For each route with `formData` parameters, the schema that OpenAPI 3 would give its body.
pub type FormSchemas<'a> = BTreeMap<&'a str, Value>;

/// The name of a form's field, if this is the key of a `formData` parameter.
pub fn field_name(key: &str) -> Option<&str> {
    key.strip_prefix("formData ")
}

pub fn form_schemas(api: &Api) -> FormSchemas<'_> {
    let mut schemas = FormSchemas::new();
    for (route, operation) in &api.operations {
        let mut properties = Map::new();
        let mut required = Vec::new();
        for (key, parameter) in &operation.parameters {
            let Some(name) = field_name(key) else { continue };
            let mut schema = parameter.schema.value().clone();
            if schema.is_object() && !parameter.description.is_empty() {
                schema["description"] = parameter.description.as_str().into();
            }
            properties.insert(name.into(), schema);
            if parameter.required {
                required.push(name);
            }
        }
        if !properties.is_empty() {
            schemas.insert(route, json!({"type": "object", "properties": properties, "required": required}));
        }
    }
    schemas
}

/// The schema of an operation's body, if that can be sent as a form.
pub fn form_body(operation: &Operation) -> Option<&Value> {
    let body = operation.body.as_ref()?;
    FORM_TYPES.iter().find_map(|media_type| body.content.get(*media_type)).map(StoredSchema::value)
}
