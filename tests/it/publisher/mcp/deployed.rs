//! MCP servers as they are deployed: behind a login, a Host check or a load balancer.

use std::sync::atomic::{AtomicUsize, Ordering};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::{Protocol, Server, refusal};
use crate::publisher::{Reply, Route, Site};

pub const TOKEN: &str = "k3Zp9sWq41vT";
pub const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource/mcp";
pub const ISSUER_METADATA: &str = "id.weather.test/.well-known/oauth-authorization-server";
pub const TOKEN_ENDPOINT: &str = "id.weather.test/token";
/// The variables that name the client which `with_client` knows.
pub const CLIENT: [(&str, &str); 2] = [("ARD_LINT_CLIENT_ID", "nightly"), ("ARD_LINT_CLIENT_SECRET", "m4Qv8xTz02LkPd")];

pub fn challenge(parameters: &str) -> Reply {
    Reply::status(401).header("www-authenticate", format!("Bearer {parameters}").trim_end())
}

/// Puts `/mcp` behind a faultless OAuth chain.
pub fn protect<'a>(site: &'a mut Site, token: &str) -> &'a mut Site {
    let (server, expected) = (Server::new(Protocol::Both), format!("Bearer {token}"));
    let guard = Route::live(move |request| {
        std::future::ready(match request.headers.get("authorization") {
            Some(given) if *given == expected => server.answer(&request),
            _ => challenge(&format!("resource_metadata=\"https://weather.test{RESOURCE_METADATA}\"")).whole(),
        })
    });
    let resource =
        json!({"resource": "https://weather.test/mcp", "authorization_servers": ["https://id.weather.test"]});
    let issuer = json!({
        "issuer": "https://id.weather.test",
        "authorization_endpoint": "https://id.weather.test/authorize",
        "token_endpoint": "https://id.weather.test/token",
        "registration_endpoint": "https://id.weather.test/register",
        "response_types_supported": ["code"],
        "code_challenge_methods_supported": ["S256"],
        "client_id_metadata_document_supported": true,
    });
    site.set("id.weather.test/authorize", Reply::status(400)).set("id.weather.test/register", Reply::status(405));
    site.set("/mcp", guard).file(RESOURCE_METADATA, resource).file(ISSUER_METADATA, issuer)
}

/// Protects `/mcp`, and has the issuer give its token to one client.
pub fn with_client(site: &mut Site) -> &mut Site {
    let [(_, id), (_, secret)] = CLIENT;
    let expected = format!("Basic {}", STANDARD.encode(format!("{id}:{secret}")));
    let endpoint = Route::live(move |request| {
        let reply = match request.headers.get("authorization") {
            Some(given) if *given == expected => {
                Reply::json(200, &json!({"access_token": TOKEN, "token_type": "Bearer"}))
            }
            _ => Reply::json(401, &json!({"error": "invalid_client"})),
        };
        std::future::ready(reply.whole())
    });
    protect(site, TOKEN).set(TOKEN_ENDPOINT, endpoint)
}

/// Refuses other names as the TypeScript SDK does.
pub fn allowing_hosts(allowed: Value) -> Route {
    let server = Server::new(Protocol::Both);
    Route::live(move |request| {
        let host = request.place.split('/').next().unwrap_or_default();
        std::future::ready(match allowed.as_array().unwrap().contains(&host.into()) {
            true => server.answer(&request),
            false => refusal(403, -32000, &format!("Invalid Host: {host}")).whole(),
        })
    })
}

#[derive(Clone, Copy)]
pub enum Balancing {
    RoundRobin,
    Sticky,
}

/// Two servers that share no sessions.
pub fn replicas(protocol: Protocol, balancing: Balancing) -> Route {
    let (servers, turn) = (["a", "b"].map(|name| Server::new(protocol).named(name)), AtomicUsize::new(0));
    Route::live(move |request| {
        let chosen = match balancing {
            Balancing::RoundRobin => turn.fetch_add(1, Ordering::Relaxed) % servers.len(),
            Balancing::Sticky => 0,
        };
        std::future::ready(servers[chosen].answer(&request))
    })
}
