//! Requests to an A2A agent, in either binding and either revision.

use reqwest::Method;
use serde_json::{Value, json};
use url::Url;

use crate::site::artifact::a2a::{A2aBinding, A2aProtocol, A2aVersion};
use crate::transport::Request;

/// Asks for a task, which sets no agent to work.
pub fn task_lookup(url: &Url, protocol: &A2aProtocol, id: &str) -> Request {
    let request = match (protocol.binding, protocol.revision) {
        (A2aBinding::JsonRpc, A2aVersion::V0) => json_rpc(url, protocol, "tasks/get", json!({"id": id})),
        (A2aBinding::JsonRpc, A2aVersion::V1) => json_rpc(url, protocol, "GetTask", json!({"id": id})),
        (A2aBinding::HttpJson, _) => Request::new(Method::GET, &resource(url, protocol, &["tasks", id])),
    };
    with_headers(request, protocol)
}

/// Sends a user's message, and asks the agent to answer only once it is done.
pub fn message(url: &Url, protocol: &A2aProtocol, id: &str, text: &str, data: Option<&Value>) -> Request {
    let parts = |text: Value, data: Option<Value>| match data {
        Some(data) => json!([text, data]),
        None => json!([text]),
    };
    let blocking = json!({"blocking": true});
    let params = match (protocol.binding, protocol.revision) {
        (_, A2aVersion::V1) => {
            let parts = parts(json!({"text": text}), data.map(|data| json!({"data": data})));
            json!({"message": {"messageId": id, "role": "ROLE_USER", "parts": parts}})
        }
        (A2aBinding::JsonRpc, A2aVersion::V0) => {
            let data = data.map(|data| json!({"kind": "data", "data": data}));
            let parts = parts(json!({"kind": "text", "text": text}), data);
            let message = json!({"kind": "message", "messageId": id, "role": "user", "parts": parts});
            json!({"message": message, "configuration": blocking})
        }
        (A2aBinding::HttpJson, A2aVersion::V0) => {
            let content = parts(json!({"text": text}), data.map(|data| json!({"data": {"data": data}})));
            json!({"message": {"messageId": id, "role": "ROLE_USER", "content": content}, "configuration": blocking})
        }
    };
    let request = match (protocol.binding, protocol.revision) {
        (A2aBinding::JsonRpc, A2aVersion::V0) => json_rpc(url, protocol, "message/send", params),
        (A2aBinding::JsonRpc, A2aVersion::V1) => json_rpc(url, protocol, "SendMessage", params),
        (A2aBinding::HttpJson, _) => Request::post_json(&resource(url, protocol, &["message:send"]), &params),
    };
    Request { retry: false, ..with_headers(request, protocol) }
}

fn with_headers(request: Request, protocol: &A2aProtocol) -> Request {
    request.header("accept", "application/json, application/a2a+json").header("a2a-version", protocol.revision.name())
}

fn json_rpc(url: &Url, protocol: &A2aProtocol, method: &str, mut params: Value) -> Request {
    if let (A2aVersion::V1, Some(tenant)) = (protocol.revision, &protocol.tenant) {
        params["tenant"] = tenant.as_str().into();
    }
    Request::post_json(url, &json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
}

fn resource(base: &Url, protocol: &A2aProtocol, path: &[&str]) -> Url {
    let prefix = if protocol.revision == A2aVersion::V0 { Some("v1") } else { protocol.tenant.as_deref() };
    let mut url = base.clone();
    if let Ok(mut segments) = url.path_segments_mut() {
        segments.pop_if_empty().extend(prefix).extend(path);
    }
    url
}
