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

use crate::publisher::mcp::{Era, Server};
use crate::publisher::weather::{self, CARD};
use crate::publisher::{Reply, Request, Route};
use crate::support::{Workspace, lint};

#[test]
fn every_era_lists_its_tools_across_pages_and_none_is_called() {
    for (era, replies_as_events) in
        [Era::Modern, Era::Legacy, Era::Sse].into_iter().flat_map(|era| [(era, false), (era, true)])
    {
        let tools = ["a", "b", "c"].map(|name| json!({"name": name, "inputSchema": {"type": "object"}}));
        let mut server = Server::with_tools(era, tools.into());
        server.replies_as_events = replies_as_events;
        let workspace = Workspace::serving(weather::site().set("/mcp", server));
        let run = workspace.lint("weather.test");
        run.assert_clean();
        assert_eq!(run.list("entries")[0]["tools"], json!(["a", "b", "c"]), "{era:?}");
        let requests = workspace.requests();
        assert!(!requests.iter().any(|request| request.ends_with("tools/call")));
        assert_eq!(requests.contains(&"DELETE weather.test/mcp".into()), era == Era::Legacy);
    }
}

#[test]
fn a_tool_list_that_never_ends_is_cut_off() {
    let mut server = Server::new(Era::Modern);
    server.endless_pages = true;
    lint(weather::site().set("/mcp", server)).only("mcp-protocol", "100 pages");
}

#[test]
fn a_claimed_protocol_version_is_tried() {
    let claiming = |versions| {
        let mut site = weather::site();
        site.set("/mcp", Server::new(Era::Legacy));
        lint(site.edit(CARD, |card| card["remotes"][0]["supportedProtocolVersions"] = versions))
    };
    claiming(json!(["2025-06-18"])).assert_clean();
    claiming(json!(["2025-06-18", "2026-07-28"])).only("mcp-card-drift", "2026-07-28");
}

#[test]
fn a_proper_challenge_is_healthy_and_leaves_the_entry_unchecked() {
    let metadata =
        json!({"resource": "https://weather.test/mcp", "authorization_servers": ["https://id.weather.test"]});
    let mut site = weather::site();
    site.set("/mcp", Reply::status(401).header("www-authenticate", "Bearer"));
    let run = lint(site.file("/.well-known/oauth-protected-resource/mcp", metadata));
    run.assert_clean();
    assert_eq!(run.column("entries", "status")[0], "unchecked");
    assert!(run.column("skipped", "reason")[0].contains("authorization"));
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
        let tool = serde_json::from_value::<Tool>(Server::new(Era::Modern).tools.remove(0)).unwrap();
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
fn the_official_rust_sdk_is_probed_and_called_in_both_eras() {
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
