use std::sync::Arc;

use serde_json::{Value, json};

use super::{DifferenceKind, SkipCause, compare};
use crate::document::Document;
use crate::surface::model::Api;
use crate::surface::read::api_of_document;
use crate::surface::{Effect, Surface, snapshot};

fn surface(entries: Value) -> Surface {
    snapshot::parse(&Document::of_json("", json!({"version": 1, "entries": entries}).to_string())).unwrap()
}

/// Through the file, so that what is stored is what is tested.
fn offering(api: Api) -> Surface {
    let mut surface = surface(json!([{"identifier": "a", "type": "t"}]));
    surface.entries[0].offers = Arc::new(api);
    snapshot::parse(&Document::of_json("", snapshot::render(&surface).unwrap())).unwrap()
}

/// One line for each thing that is gone, and for each breaking change.
fn breaks(old: &Surface, new: &Surface) -> Vec<String> {
    let mut lines = Vec::new();
    for difference in compare(old, new, &|| false).differences {
        if let DifferenceKind::Removed(successor) = &difference.kind {
            lines.push(format!("{} is gone, for {}", difference.name, successor.as_deref().unwrap_or("good")));
        }
        let breaking = difference.changes.iter().filter(|change| change.effect == Effect::Breaking);
        lines.extend(breaking.map(|change| change.text.clone()));
    }
    lines
}

fn of_document(document: &Value) -> Surface {
    offering(api_of_document(Document::of_json("", document.to_string()).root().unwrap()))
}

fn api() -> Value {
    json!({
        "openapi": "3.1.0",
        "servers": [{"url": "https://api.test/v1"}],
        "paths": {"/orders/{id}": {"put": {
            "operationId": "putOrder",
            "parameters": [
                {"name": "id", "in": "path", "required": true, "schema": {"type": "string"}},
                {"$ref": "#/components/parameters/Trace"},
            ],
            "requestBody": {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/Order"}}}},
            "responses": {
                "200": {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/Order"}}}},
                "404": {},
            },
        }}},
        "components": {
            "parameters": {"Trace": {"name": "X-Trace", "in": "header", "schema": {"type": "string"}}},
            "schemas": {"Order": {"type": "object", "required": ["total"], "properties": {"total": {"type": "number"}}}},
            "securitySchemes": {"key": {"type": "apiKey", "in": "header", "name": "X-Key"}},
        },
    })
}

#[track_caller]
fn assert_breaks(original: &Value, replacements: &[(&str, &str)], expected: &[&str]) {
    let mut text = original.to_string();
    for (old, new) in replacements {
        assert!(text.contains(old), "{old}");
        text = text.replace(old, new);
    }
    assert_eq!(breaks(&of_document(original), &of_document(&serde_json::from_str(&text).unwrap())), expected);
}

#[test]
fn an_operation_breaks_by_what_is_sent_and_received() {
    for (old, new, expected) in [
        ("/orders/", "/purchases/", "putOrder (PUT /orders/{id}) is gone, for putOrder (PUT /purchases/{id})"),
        (
            r#""name":"X-Trace""#,
            r#""name":"X-Trace","required":true"#,
            "the header parameter `x-trace` is now required",
        ),
        (r#""requestBody":{"#, r#""requestBody":{"required":true,"#, "the request body is now required"),
        (r#""number""#, r#""integer""#, "`total` in the request body no longer takes a fraction, only an integer"),
        (r#""required":["total"],"#, "", "`total` in the 200 response may now be missing"),
        (r#""200""#, r#""201""#, "the 200 response is gone"),
        (r#""openapi""#, r#""security":[{"key":[]}],"openapi""#, "it now needs a login, with `key in header x-key`"),
    ] {
        assert_breaks(&api(), &[(old, new)], &[expected]);
    }
}

#[test]
fn what_only_the_document_calls_things_breaks_nothing() {
    for replacements in [
        &[("{id}", "{order}"), (r#""name":"id""#, r#""name":"order""#)][..],
        &[("Order", "Purchase")],
        &[("X-Trace", "x-trace")],
        &[("api.test/v1", "api.test"), ("/orders", "/v1/orders")],
        &[(r#""404""#, r#""410""#)],
        &[(r#""200""#, r#""2XX""#)],
        &[(r#""openapi""#, r#""security":[{},{"key":[]}],"openapi""#)],
        &[(r#"{"put":"#, r#"{"$ref":"orders.json","x-was":"#)],
    ] {
        assert_breaks(&api(), replacements, &[]);
    }
}

#[test]
fn a_path_item_that_too_many_paths_share_is_copied_once() {
    let mut document = api();
    document["components"]["pathItems"] = json!({"Long": {"get": {"description": "a".repeat(100_000)}}});
    let paths = (0..2_000).map(|number| (format!("/{number}"), json!({"$ref": "#/components/pathItems/Long"})));
    document["paths"] = paths.collect();
    let read = api_of_document(Document::of_json("", document.to_string()).root().unwrap());
    assert_eq!(read.operations.len(), 1);
}

#[test]
fn a_callback_is_a_promise() {
    let payload = json!({"type": "object", "required": ["state"], "properties": {"state": {"type": "string"}}});
    let request = json!({"post": {"requestBody": {"content": {"application/json": {"schema": payload}}}}});
    let mut original = api();
    original["paths"]["/orders/{id}"]["put"]["callbacks"] = json!({"onShipped": {"{$request.query.url}": request}});
    let callback = "the callback `onShipped: POST {$request.query.url}`";
    assert_breaks(&original, &[("onShipped", "shipped")], &[]);
    assert_breaks(&original, &[(r#""callbacks""#, r#""x-callbacks""#)], &[&format!("{callback} is gone")]);
    assert_breaks(&original, &[(r#""onShipped":{"#, r#""onShipped":{"$ref":"other.json"},"x-was":{"x-a":0,"#)], &[]);
    let lost = format!("in {callback}, `state` in its payload may now be missing");
    assert_breaks(&original, &[(r#""required":["state"],"#, "")], &[&lost]);

    original["paths"]["/orders/{id}"]["put"]["callbacks"]["whenLost"] = json!({"{$request.query.url}": {"post": {}}});
    assert_breaks(&original, &[(r#""required":["state"],"#, "")], &[&lost]);
}

#[test]
fn moving_from_swagger_to_openapi_3_changes_nothing() {
    let order = json!({"$ref": "#/definitions/Order"});
    let swagger = json!({
        "swagger": "2.0", "host": "api.test", "basePath": "/v1",
        "definitions": api()["components"]["schemas"],
        "paths": {"/orders/{id}": {
            "parameters": [{"name": "id", "in": "path", "required": true, "type": "string"}],
            "put": {
                "operationId": "putOrder",
                "parameters": [{"name": "X-Trace", "in": "header", "type": "string"}, {"name": "b", "in": "body", "schema": order}],
                "responses": {"200": {"schema": order}, "404": {}},
            },
        }},
    });
    let changes = compare(&of_document(&swagger), &of_document(&api()), &|| false)
        .differences
        .into_iter()
        .flat_map(|found| found.changes);
    assert_eq!(Vec::from_iter(changes), []);
}

#[test]
fn a_form_is_compared_between_its_two_spellings() {
    let field =
        json!({"name": "item", "in": "formData", "required": true, "type": "string", "description": "What to buy."});
    let swagger = of_document(&json!({"swagger": "2.0", "paths": {"/orders": {"post": {"parameters": [field]}}}}));
    let with_body = |required: Value| {
        let item = json!({"type": "string", "description": "What to buy."});
        let schema = json!({"type": "object", "properties": {"item": item}, "required": required});
        let body = json!({"required": true, "content": {"multipart/form-data": {"schema": schema}}});
        of_document(&json!({"openapi": "3.1.0", "paths": {"/orders": {"post": {"requestBody": body}}}}))
    };
    assert!(compare(&swagger, &with_body(json!(["item"])), &|| false).differences.is_empty());
    assert_eq!(breaks(&swagger, &with_body(json!(["item", "size"]))), ["`size` in the form is new, and required"]);
}

#[test]
fn a_webhook_and_a_stream_are_promises() {
    let order = json!({"type": "object", "required": ["total"], "properties": {"total": {"type": "number"}}});
    let document = json!({
        "openapi": "3.2.0",
        "paths": {"/feed": {"get": {"responses": {"200": {"content": {"application/jsonl": {"itemSchema": order}}}}}}},
        "webhooks": {"shipped": {"post": {"requestBody": {"content": {"application/json": {"schema": order}}}}}},
    });
    assert_breaks(&document, &[(r#""webhooks""#, r#""x-was""#)], &["POST shipped is gone, for good"]);
    assert_breaks(&document, &[("number", "integer")], &[]);
    assert_breaks(
        &document,
        &[(r#""required":["total"],"#, "")],
        &["`total` in an item of the 200 response may now be missing", "`total` in its payload may now be missing"],
    );
}

#[test]
fn a_server_breaks_by_its_prompts_resources_and_endpoints() {
    let server = |offers: &Value| offering(serde_json::from_value(offers.clone()).unwrap());
    let old = json!({
        "endpoints": ["https://a.test/mcp", "https://a.test/sse"],
        "prompts": {"plan": {"arguments": {"day": {}}}},
        "resources": {"tides://{port}": {}},
        "tools": {"get_tides": {}},
        "needsLogin": false,
    });
    for (member, value, expected) in [
        ("prompts", json!({}), &["plan is gone, for good"][..]),
        (
            "prompts",
            json!({"plan": {"arguments": {"day": {"required": true}}}}),
            &["the argument `day` is now required"],
        ),
        ("resources", json!({}), &["tides://{port} is gone, for good"]),
        ("resources", json!({"tides://{harbour}": {}}), &[]),
        ("endpoints", json!(["https://a.test/mcp"]), &["it no longer answers at `https://a.test/sse`"]),
        ("endpoints", json!(["https://a.test/mcp", "https://a.test/v2"]), &[]),
        ("loginEndpoints", json!(["https://a.test/sse"]), &["it now needs a login at `https://a.test/sse`"]),
        ("toolsByEndpoint", json!({"https://a.test/sse": {}}), &["get_tides (https://a.test/sse) is gone, for good"]),
    ] {
        let mut new = old.clone();
        new[member] = value;
        assert_eq!(breaks(&server(&old), &server(&new)), expected, "{new}");
    }
}

#[test]
fn what_a_first_revision_never_recorded_is_not_new() {
    let operation = |schema: &str| json!({"GET /a": {"responses": {"200": {"content": {"a/b": {"$ref": schema}}}}}});
    let old = surface(json!([{"identifier": "a", "type": "t", "offers": {"operations": operation("./order.json")}}]));
    let offers = json!({
        "operations": operation("order.json"),
        "schemas": {"order.json": {"description": "An order.", "properties": {"total": {}}}},
        "prompts": {"plan": {}},
        "resources": {"tides://": {}},
        "webhooks": {"POST shipped": {}},
    });
    let comparison = compare(&old, &offering(serde_json::from_value(offers).unwrap()), &|| false);
    assert!(comparison.differences.is_empty());
    assert_eq!(Vec::from_iter(comparison.skipped.iter().map(|skipped| skipped.cause)), [SkipCause::UnreadFile]);
}

#[test]
fn an_agent_breaks_by_its_skills_modes_features_and_logins() {
    let card = json!({
        "name": "A", "capabilities": {"streaming": true}, "defaultInputModes": ["text/plain"],
        "supportedInterfaces": [{"url": "https://a.test/", "protocolBinding": "JSONRPC"}],
        "securitySchemes": {"s": {"httpAuthSecurityScheme": {"scheme": "Bearer"}}},
        "skills": [{"id": "hours", "name": "Hours"}],
    });
    let login = r#""securityRequirements":[{"schemes":{"s":{"list":[]}}}],"name":"A""#;
    assert_breaks(&card, &[("hours", "opening")], &["hours is gone, for opening"]);
    assert_breaks(&card, &[("true", "false")], &["it no longer offers `streaming`"]);
    assert_breaks(&card, &[("text/plain", "image/png")], &["it no longer takes `text/plain`"]);
    assert_breaks(&card, &[("text/plain", "text/*")], &[]);
    assert_breaks(&card, &[(r#""name":"A""#, login)], &["it now needs a login, with `HTTP bearer`"]);
}

#[test]
fn a_tool_breaks_by_its_name_its_hints_and_its_promise() {
    let server = |offers: Value| surface(json!([{"identifier": "a", "type": "t", "offers": offers}]));
    let old = server(json!({"tools": {"get_tides": {"hints": {"readOnlyHint": true}, "outputSchema": {}}}}));
    assert_eq!(breaks(&old, &server(json!({"tools": {"list_tides": {}}}))), ["get_tides is gone, for list_tides"]);
    assert_eq!(breaks(&old, &server(json!({"tools": {"get_wind": {}}}))), ["get_tides is gone, for good"]);
    assert_eq!(
        breaks(&old, &server(json!({"tools": {"get_tides": {}}}))),
        ["it was read-only, and may now write (`readOnlyHint`)", "it no longer promises a structured result"]
    );
    let unread = server(json!({"unread": "not-asked"}));
    for comparison in [compare(&old, &unread, &|| false), compare(&unread, &old, &|| false)] {
        assert_eq!((comparison.differences.len(), comparison.skipped.len()), (0, 1));
    }
}

#[test]
fn a_new_version_takes_the_place_of_an_old_one() {
    let versions = |all: &[&str]| {
        surface(all.iter().map(|version| json!({"identifier": "a", "type": "t", "version": version})).collect())
    };
    assert_eq!(breaks(&versions(&["1"]), &versions(&["2"])), [""; 0]);
    assert_eq!(breaks(&versions(&["1", "2"]), &versions(&["2"])), ["a 1 is gone, for good"]);
}
