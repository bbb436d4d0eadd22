//! The live probe of an MCP server.

mod edge;
mod lists;
mod registration;
mod sign_in;
#[cfg(unix)]
mod stdio;
mod stream;
mod token;
mod token_refusal;
mod wire;

use std::sync::Arc;

use http_body_util::{BodyExt, Full};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::json;

use crate::publisher::mcp::{Protocol, Server};
use crate::publisher::weather::{self, CARD};
use crate::publisher::{Reply, Request, Route, Site};
use crate::support::{Run, Workspace, lint};

fn site_with(endpoint: impl Into<Route>) -> Site {
    weather::site().set("/mcp", endpoint).clone()
}

fn lint_server(endpoint: impl Into<Route>) -> Run {
    lint(&site_with(endpoint))
}

/// "python typescript", either of them, or nothing.
fn failing_sdks(run: &Run) -> String {
    let clients = &run.list("entries")[0]["clients"];
    let failing = ["python", "typescript"].into_iter().filter(|name| clients[format!("{name}-sdk")] == "fails");
    failing.collect::<Vec<_>>().join(" ")
}

#[test]
fn every_protocol_lists_its_tools_across_pages_and_ends_its_sessions() {
    for protocol in [Protocol::Modern, Protocol::Legacy, Protocol::Both, Protocol::Sse] {
        for replies_as_events in [false, true] {
            let tool =
                |name| json!({"name": name, "description": name, "inputSchema": {"type": "object", "properties": {}}});
            let mut server = Server::with_tools(protocol, ["a", "b", "c"].map(tool).into());
            server.page_size = 1;
            server.replies_as_events = replies_as_events;
            let transport = if protocol == Protocol::Sse { "sse" } else { "streamable-http" };
            let mut site = site_with(server);
            let workspace = Workspace::serving(site.edit(CARD, |card| card["remotes"][0]["type"] = transport.into()));
            let run = workspace.lint("weather.test --client python-sdk");
            run.assert_clean();
            assert_eq!(run.list("entries")[0]["tools"], json!(["a", "b", "c"]), "{protocol:?}");
            let count = |ending: &str| workspace.requests().iter().filter(|request| request.ends_with(ending)).count();
            let sessions =
                if matches!(protocol, Protocol::Legacy | Protocol::Both) { count("/mcp initialize") } else { 0 };
            assert_eq!((count("tools/call"), count("DELETE weather.test/mcp")), (0, sessions));
        }
    }
}

struct Official;

impl ServerHandler for Official {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("weather", "1.2.0"))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tool = serde_json::from_value::<Tool>(Server::new(Protocol::Modern).tools.remove(0)).unwrap();
        Ok(ListToolsResult::with_all_items(vec![tool]))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        Ok(CallToolResult::success(vec![ContentBlock::text(format!("fog in {}", call.arguments.unwrap()["city"]))])
            .into())
    }
}

/// The official Rust SDK's server. As an old one, it is never shown `server/discover`.
fn official(config: StreamableHttpServerConfig, is_old: bool) -> Route {
    let sessions = Arc::new(LocalSessionManager::default());
    let service = StreamableHttpService::new(|| Ok(Official), sessions, config.disable_allowed_hosts());
    Route::live(move |request: Request| {
        let service = service.clone();
        async move {
            if is_old && request.json()["method"] == "server/discover" {
                return Reply::status(400).whole();
            }
            let mut forwarded = hyper::Request::builder().method(&*request.method).uri("https://weather.test/mcp");
            *forwarded.headers_mut().unwrap() = request.headers;
            service.handle(forwarded.body(Full::new(request.body)).unwrap()).await.map(BodyExt::boxed_unsync)
        }
    })
}

#[test]
fn the_official_rust_sdk_is_probed_and_called_in_both_protocols() {
    for (is_old, sessions) in [(false, false), (false, true), (true, false), (true, true)] {
        let config =
            StreamableHttpServerConfig::default().with_legacy_session_mode(sessions).with_json_response(!sessions);
        let workspace = Workspace::serving(weather::site().set("/mcp", official(config, is_old)));
        let run = workspace.lint("weather.test");
        run.assert_clean();
        assert_eq!(run.list("entries")[0]["tools"], json!(["get_weather"]));
        let run = workspace.run("try weather.test 'current weather' --call --arg city=Bergen");
        assert!(run.status == 0 && run.stdout.contains("fog in \"Bergen\""), "{run:#?}");
    }
}
