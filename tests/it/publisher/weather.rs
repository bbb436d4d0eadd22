//! The faultless site in `fixtures/weather`, with its live endpoints.

use serde_json::json;

use super::mcp::{Protocol, Server};
use super::{Reply, Route, Site};

pub const HOST: &str = "weather.test";
pub const CATALOG: &str = "/.well-known/ard.json";
pub const OLD_PATH: &str = "/.well-known/ai-catalog.json";
pub const CARD: &str = "/cards/weather.json";

macro_rules! fixtures {
    ($($path:literal),*) => { [$(($path, include_str!(concat!("../../../fixtures/weather/", $path)))),*] };
}

pub const FILES: [(&str, &str); 6] = fixtures![
    ".well-known/ard.json",
    "cards/weather.json",
    "cards/planner.json",
    "openapi.yaml",
    "robots.txt",
    "index.html"
];

pub fn site() -> Site {
    let mut site = Site::default();
    for (path, text) in FILES {
        site.file(&format!("/{}", path.trim_end_matches("index.html")), text);
    }
    let card = site.reply(CARD).unwrap();
    *card = card.clone().header("content-type", "application/mcp-server-card+json");
    site.records.push(format!("_catalog._agents.{HOST} TXT \"url=https://{HOST}{CATALOG}\""));
    site.set(OLD_PATH, Route::Mirror(CATALOG))
        .set("/mcp", Server::new(Protocol::Both))
        .set("/a2a", super::a2a::json_rpc("1.0"))
        .set("api.weather.test/forecast", Reply::json(200, &json!([{"day": "Saturday", "high": 6, "sky": "clear"}])))
        .set(
            "/registry/search",
            Route::answering(|request| match request.json()["query"]["text"].as_str() {
                Some(_) => Reply::json(200, &json!({"results": []})),
                None => Reply::json(400, &json!({"errorCode": "INVALID_ARGUMENT", "message": "no text"})),
            }),
        );
    site
}

/// The site a few deploys later.
pub fn neglected() -> Site {
    let mut site = site();
    site.replace(CATALOG, "urn:air:weather.test:planner", "urn:air:picnics.test:planner")
        .replace(CATALOG, "/openapi.yaml", "/v1/openapi.yaml")
        .replace(CARD, "1.2.0", "1.1.0")
        .replace("/robots.txt", CATALOG, "/catalog.json");
    site
}

/// Its server writes `null` for a member that is not set. Two of the five real clients then refuse the whole list.
pub fn add_a_tool_with_a_null(site: &mut Site) {
    let mut server = Server::new(Protocol::Both);
    let schema = json!({"type": "object", "properties": {"port": {"type": "string"}}});
    server
        .tools
        .push(json!({"name": "get_tides", "title": null, "description": "The next tides", "inputSchema": schema}));
    site.set("/mcp", server);
}

/// Leaves only the well-known paths.
pub fn stop_advertising(site: &mut Site) -> &mut Site {
    site.records.clear();
    site.remove("/robots.txt").file("/", "<!doctype html><title>Weather</title>")
}
