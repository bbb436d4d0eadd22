use serde_json::{Value, json};

use super::*;
use crate::document::Document;
use crate::named::Named;
use crate::profiles::clients::Effect;

const SDKS: [Client; 2] = [Client::PythonSdk, Client::TypeScriptSdk];

fn tool(members: &Value) -> Value {
    let mut tool = json!({"name": "x", "description": "d", "inputSchema": {"type": "object", "properties": {}}});
    tool.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
    tool
}

fn taking(property: &Value) -> Value {
    tool(&json!({"inputSchema": {"type": "object", "properties": {"a": property}}}))
}

fn giving(property: &Value) -> Value {
    tool(&json!({"outputSchema": {"type": "object", "properties": {"a": property}}}))
}

fn examined<T>(
    tools: &Value,
    version_family: VersionFamily,
    clients: &[Client],
    read: impl Fn(&CheckedTools) -> T,
) -> T {
    let document = Document::of_json("tools", tools.to_string());
    let listed = ListingContext {
        version_family,
        is_whole: true,
        first_page_length: None,
        for_older_clients: HashMap::default(),
    };
    read(&CheckedTools::examine(document.root().unwrap().items(), &listed, clients))
}

/// Each fault's pointer, and the clients that it costs something.
fn faults(tool: &Value, clients: &[Client]) -> Vec<String> {
    let shown = |fault: &ToolFault| {
        let hit = fault.impacts.iter().filter(|impact| impact.limit.effect > Effect::Note);
        hit.fold(fault.node.pointer(), |text, impact| format!("{text} {}", impact.client.id()))
    };
    examined(&json!([tool]), VersionFamily::Modern, clients, |list| list.faults.iter().map(shown).collect())
}

/// The statuses are what Python SDK 2.4.1 and TypeScript SDK 1.32.3 made of each tool when they listed and called it.
#[test]
fn the_two_sdks_fare_as_they_did_when_run() {
    use ClientStatus::{Fails, Limited, Works};
    use VersionFamily::{Handshake, Modern};
    let array_result = || tool(&json!({"outputSchema": {"type": "array", "items": {}}}));
    let header = |kind: Value| taking(&json!({"type": kind, "x-mcp-header": "A"}));
    for (tool, version_family, expected) in [
        (json!("x"), Modern, [Fails, Fails]),
        (tool(&json!({"name": ""})), Modern, [Works, Works]),
        (tool(&json!({"name": "a b!"})), Modern, [Works, Works]),
        (tool(&json!({"inputSchema": {}})), Modern, [Fails, Fails]),
        (tool(&json!({"description": null})), Modern, [Works, Fails]),
        (tool(&json!({"annotations": []})), Modern, [Fails, Fails]),
        (tool(&json!({"inputSchema": {"type": "object", "properties": []}})), Modern, [Works, Fails]),
        (tool(&json!({"inputSchema": {"type": "object", "properties": []}})), Handshake, [Fails, Fails]),
        (tool(&json!({"inputSchema": {"type": "object", "required": null}})), Handshake, [Works, Fails]),
        (array_result(), Modern, [Works, Fails]),
        (array_result(), Handshake, [Fails, Fails]),
        (taking(&json!(true)), Handshake, [Works, Fails]),
        (taking(&json!({"type": "int"})), Modern, [Works, Works]),
        (taking(&json!({"$ref": "#/$defs/x"})), Modern, [Works, Works]),
        (header(json!(["string", "null"])), Modern, [Limited, Works]),
        (header(json!("number")), Handshake, [Works, Works]),
        (giving(&json!({"type": "string", "pattern": "^a\\-b"})), Modern, [Works, Fails]),
        (giving(&json!({"nullable": true, "anyOf": [{}]})), Modern, [Works, Fails]),
        (taking(&json!(null)), Handshake, [Fails, Fails]),
        (giving(&json!({"pattern": "("})), Modern, [Works, Fails]),
        (giving(&json!({"items": [{}]})), Modern, [Limited, Works]),
        (giving(&json!({"enum": []})), Modern, [Works, Fails]),
    ] {
        let tools = json!([tool, {"name": "sound", "inputSchema": {"type": "object"}}]);
        let statuses = examined(&tools, version_family, &SDKS, |list| SDKS.map(|client| list.status(client)));
        assert_eq!(statuses, expected, "{tool}");
    }
}

/// The forms that Pydantic 2, zod 3 and 4, Go's jsonschema and .NET's schema exporter write for everyday types.
#[test]
fn what_generators_ordinarily_write_is_clean() {
    let text = json!({"type": "string"});
    let draft_7 = "http://json-schema.org/draft-07/schema#";
    let pydantic = json!({
        "type": "object",
        "$defs": {"Tree": {"type": "object", "properties": {"kids": {"type": "array", "items": {"$ref": "#/$defs/Tree"}}}}},
        "properties": {
            "days": {"anyOf": [{"type": "integer", "exclusiveMinimum": 0}, {"type": "null"}], "default": null},
            "any": {"default": null}, "list": {"type": "array", "items": {}}, "kind": {"const": "x", "type": "string"},
            "pet": {"discriminator": {"propertyName": "kind"}, "oneOf": [{"$ref": "#/$defs/Tree"}]},
        },
    });
    let zod = json!({
        "$schema": draft_7, "type": "object", "additionalProperties": false,
        "properties": {"from": text, "to": {"$ref": "#/properties/from"}, "mail": {"pattern": "^[a-z+\\-]+\\.(?!x)"}},
    });
    let go = json!({"type": "object", "properties": {"tags": {"type": ["null", "array"], "items": text}}});
    let dotnet = json!({"type": "object", "properties": {"id": {"type": ["string", "null"], "default": null}}});
    for schema in [pydantic, zod, go, dotnet] {
        assert_eq!(faults(&tool(&json!({"inputSchema": schema, "outputSchema": schema})), &Client::DEFAULT), [""; 0]);
    }
    let no_arguments = tool(&json!({"inputSchema": {"type": "object", "additionalProperties": false}}));
    assert_eq!(faults(&no_arguments, &Client::DEFAULT), ["/0/inputSchema"], "a note, which costs no client");
}

#[test]
fn one_cause_is_one_fault_that_names_every_client() {
    let at = |rest: &str| [format!("/0/inputSchema/properties/a{rest}")];
    let products: Vec<Client> = Client::ALL.iter().copied().filter(|client| !client.is_directory()).collect();
    let all = |tool: Value| faults(&tool, &products);
    assert_eq!(all(taking(&json!({"type": "array"}))), at(" openai vscode"));
    assert_eq!(
        all(taking(&json!({"type": "array", "items": [{}]}))),
        at("/items claude-code codex claude openai gemini")
    );
    assert_eq!(all(tool(&json!({"name": "a.b"}))), ["/0/name claude openai bedrock"]);
    assert_eq!(all(tool(&json!({"name": "a".repeat(65)}))), ["/0/name claude openai bedrock"]);
    assert_eq!(all(tool(&json!({"name": "a".repeat(64)}))), [""; 0]);
    assert_eq!(all(tool(&json!({"description": ""}))), ["/0/description bedrock"]);
    assert_eq!(all(tool(&json!({"title": null, "icons": null}))).len(), 1);
}

#[test]
fn a_header_is_held_to_each_of_its_constraints() {
    let named = |name: &str| json!({"type": "string", "x-mcp-header": name});
    let count = |property: Value| faults(&taking(&property), &SDKS).len();
    assert_eq!(count(json!({"properties": {"b": named("A"), "c": named("B")}, "default": named("")})), 0);
    assert_eq!(count(json!({"properties": {"b": named("A"), "c": named("a")}})), 1);
    assert_eq!([named(""), named("A B"), json!({"type": "array", "items": named("A")})].map(count), [1; 3]);
}

#[test]
fn faults_past_the_bound_are_counted_and_still_cost_their_clients() {
    let mut tools = vec![tool(&json!({})); MAX_OF_A_KIND + 3];
    tools.push(tool(&json!({"name": "a b"})));
    examined(&tools.into(), VersionFamily::Modern, &[Client::OpenAi], |list| {
        assert_eq!((list.faults.len(), list.left_out), (MAX_OF_A_KIND + 1, 2));
        assert_eq!(list.status(Client::OpenAi), ClientStatus::Fails);
    });
}
