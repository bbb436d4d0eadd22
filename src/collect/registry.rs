//! A registry's search, its error reply, and the optional list and explore calls.

use std::sync::Arc;

use reqwest::Method;
use serde_json::json;
use url::Url;

use super::fetch::Fetcher;
use crate::document::{Document, Language};
use crate::site::probe::{RegistryCalls, RegistryProbe};
use crate::site::{FetchedDocument, media_type};
use crate::transport::Request;
use crate::web::under;

pub async fn probe(fetcher: &Fetcher, base: &Url) -> RegistryProbe {
    let call = async |request: Request| {
        let fetched = fetcher.send(request.header("accept", "application/json")).await.0;
        // Error replies have bodies to judge too.
        let body = fetched
            .response()
            .filter(|response| response.complete && !response.is_html())
            .map(|response| response.body.clone());
        let document =
            body.map(|body| Document::parse(fetched.address.clone(), body, Language::Json, fetcher.limits.max_nodes()));
        FetchedDocument { fetched: Arc::new(fetched), document }
    };
    let url = under(base, "search");
    let query = json!({"text": "weather forecast tools", "filter": {"type": [media_type::MCP_CARD]}});
    let mut search =
        call(Request::post_json(&url, &json!({"query": query, "federation": "none", "pageSize": 2}))).await;
    // Filters are optional, and a registry may refuse one that it lacks.
    if search.fetched.status() == Some(400) {
        search = call(Request::post_json(
            &url,
            &json!({"query": {"text": query["text"]}, "federation": "none", "pageSize": 2}),
        ))
        .await;
    }
    if search.fetched.served().is_none() || !search.root().is_some_and(|reply| reply.has("results")) {
        return RegistryProbe { search, others: None };
    }
    let others = RegistryCalls {
        bad_search: call(Request::post_json(&url, &json!({"query": {}, "federation": "none"}))).await,
        list: call(Request::new(Method::GET, &under(base, "agents?pageSize=2"))).await,
        explore: call(Request::post_json(
            &under(base, "explore"),
            &json!({"resultType": {"facets": [{"field": "type"}]}}),
        ))
        .await,
    };
    RegistryProbe { search, others: Some(others) }
}
