//! Probes a registry: its search, its reply to a bad search, and the optional list and explore calls.

use reqwest::Method;
use serde_json::json;
use url::Url;

use super::fetch::{Fetcher, MAX_REQUESTS_PER_FETCH};
use super::services::json_answer;
use crate::site::media_type;
use crate::site::probe::{RegistryCalls, RegistryProbe};
use crate::transport::Request;
use crate::web::under;

pub const MAX_REQUESTS_PER_PROBE: usize = 5 * MAX_REQUESTS_PER_FETCH;
const SEARCH_TEXT: &str = "weather forecast tools";

pub async fn probe(fetcher: &Fetcher, base: &Url) -> RegistryProbe {
    let call = async |request: Request| json_answer(fetcher, request.header("accept", "application/json")).await;
    let search_url = under(base, "search");
    let search_for = |query: serde_json::Value| {
        Request::post_json(&search_url, &json!({"query": query, "federation": "none", "pageSize": 2}))
    };

    let mut search = call(search_for(json!({"text": SEARCH_TEXT, "filter": {"type": [media_type::MCP_CARD]}}))).await;
    // Filters are optional, and a registry may refuse one that it lacks.
    if search.fetched.status() == Some(400) {
        search = call(search_for(json!({"text": SEARCH_TEXT}))).await;
    }
    let has_results = search.fetched.served().is_some() && search.root().is_some_and(|reply| reply.has("results"));
    if !has_results {
        return RegistryProbe { search, others: None };
    }

    let bad_search = call(Request::post_json(&search_url, &json!({"query": {}, "federation": "none"}))).await;
    let list = call(Request::new(Method::GET, &under(base, "agents?pageSize=2"))).await;
    let facets = json!({"resultType": {"facets": [{"field": "type"}]}});
    let explore = call(Request::post_json(&under(base, "explore"), &facets)).await;
    RegistryProbe { search, others: Some(RegistryCalls { bad_search, list, explore }) }
}
