//! An A2A agent that knows no task. Its answers have the shapes that the Python SDK's 0.3 and 1.x give.

use serde_json::{Value, json};

use super::{Reply, Request, Route, Site};

pub const TASK: &str = "00000000-0000-4000-8000-000000000000";

pub fn result(request: &Request, result: &Value) -> Reply {
    Reply::json(200, &json!({"jsonrpc": "2.0", "id": request.json()["id"], "result": result}))
}

pub fn error(request: &Request, code: i32) -> Reply {
    Reply::json(200, &json!({"jsonrpc": "2.0", "id": request.json()["id"], "error": {"code": code, "message": "no"}}))
}

/// Over JSON-RPC, in version `0.3` or `1.0`.
pub fn json_rpc(version: &'static str) -> Route {
    Route::answering(move |request| match (request.json()["method"].as_str().unwrap_or_default(), version) {
        _ if request.method != "POST" => Reply::status(405),
        ("GetTask", "1.0") | ("tasks/get", "0.3") => error(request, -32001),
        ("SendMessage", "1.0") => {
            let artifacts = json!([{"parts": [{"text": "Take a coat."}]}]);
            result(request, &json!({"task": {"status": {"state": "TASK_STATE_COMPLETED"}, "artifacts": artifacts}}))
        }
        ("message/send", "0.3") => {
            let parts = json!([{"kind": "text", "text": "Take a coat."}]);
            result(request, &json!({"kind": "message", "messageId": "m1", "role": "agent", "parts": parts}))
        }
        _ => error(request, -32601),
    })
}

/// Over HTTP+JSON, in version 1.0, under `/a2a`.
pub fn http_json(site: &mut Site) -> &mut Site {
    let missing = json!({"error": {"code": 404, "status": "NOT_FOUND", "message": "Task not found"}});
    site.remove("/a2a")
        .set(&format!("/a2a/tasks/{TASK}"), Reply::json(404, &missing))
        .set("/a2a/message:send", Reply::json(200, &json!({"message": {"parts": [{"text": "Take a coat."}]}})))
}
