//! Whether a registry answers ARD's calls as the specification says.

use std::sync::LazyLock;

use super::Sink;
use crate::document::{Node, Place};
use crate::facts::Facts;
use crate::facts::registries::{RegistryCall, RegistryFacts};
use crate::profiles::specs::Check;
use crate::schema::Schema;
use crate::site::FetchedDocument;

const MAX_FAULTS: usize = 5;
const SCHEMA: &str = include_str!("../../schemas/registry.json");
static SEARCH: LazyLock<Schema> = LazyLock::new(|| Schema::definition(SCHEMA, "search"));
static LIST: LazyLock<Schema> = LazyLock::new(|| Schema::definition(SCHEMA, "list"));
static EXPLORE: LazyLock<Schema> = LazyLock::new(|| Schema::definition(SCHEMA, "explore"));
static ERROR: LazyLock<Schema> = LazyLock::new(|| Schema::definition(SCHEMA, "error"));

/// The answer that one call to a registry must get.
struct ExpectedAnswer {
    name: &'static str,
    status: u16,
    schema: &'static Schema,
    help: &'static str,
}

fn expected(call: RegistryCall) -> ExpectedAnswer {
    const OPTIONAL: &str = "This call is optional. If it is not implemented, answer 501.";
    match call {
        RegistryCall::Search => ExpectedAnswer {
            name: "POST /search",
            status: 200,
            schema: &SEARCH,
            help: "Serve POST /search under this base, answering {\"results\": [...]}, or correct the URL.",
        },
        RegistryCall::SearchWithoutText => ExpectedAnswer {
            name: "a search with no text",
            status: 400,
            schema: &ERROR,
            help: "Answer it with 400 and {\"errorCode\": \"INVALID_ARGUMENT\", \"message\": \"...\"}.",
        },
        RegistryCall::List => ExpectedAnswer { name: "GET /agents", status: 200, schema: &LIST, help: OPTIONAL },
        RegistryCall::Explore => {
            ExpectedAnswer { name: "POST /explore", status: 200, schema: &EXPLORE, help: OPTIONAL }
        }
    }
}

/// `registry-invalid`
pub fn registry_invalid(registry: &RegistryFacts, facts: &Facts, out: &mut Sink) {
    if registry.names_search {
        let message = "a registry's URL is its base, and agents append /search to it themselves";
        out.report(registry.place.clone(), message, "Remove /search from the end.");
    }
    for (call, answer) in &registry.answers {
        check_answer(&expected(*call), answer, &registry.place, out);
    }

    let listed = |wanted: RegistryCall, list: &'static str| {
        let replies =
            registry.answers.iter().filter(move |(call, _)| *call == wanted).filter_map(|(_, answer)| answer.root());
        replies.flat_map(move |reply| reply.list(list))
    };
    let is_partial =
        |item: &Node| !item.has("displayName") || !item.has("type") || !(item.has("url") || item.has("data"));
    if facts.checks(Check::CompleteSearchResults)
        && let Some(item) =
            listed(RegistryCall::Search, "results").chain(listed(RegistryCall::List, "items")).find(is_partial)
    {
        let help = "Include `displayName`, `type`, and `url` or `data`.";
        out.report(item, "for ARD 0.9, a result must be a complete entry", help);
    }
    let mut referrals = listed(RegistryCall::Search, "referrals").filter_map(|referral| referral.string("url"));
    let is_search_endpoint = |url: &Node| url.text().trim_end_matches('/').ends_with("search");
    if let Some(url) = referrals.find(|url| !is_search_endpoint(url)) {
        out.report(url, "a referral's `url` must be the complete search endpoint", "Add /search to it.");
    }
}

fn check_answer(call: &ExpectedAnswer, answer: &FetchedDocument, named_at: &Place, out: &mut Sink) {
    let fetched = &answer.fetched;
    let cause = if fetched.status() != Some(call.status) {
        fetched.cause()
    } else if let Some(reply) = answer.root() {
        check_reply_body(call, reply, named_at, out);
        return;
    } else {
        "its reply is not JSON".into()
    };
    let message = format!("the registry fails {} at {}: {cause}", call.name, fetched.address.uri);
    out.report(named_at.clone(), message, call.help).trace(fetched).key(call.name);
}

/// Every result tends to repeat the first one's fault, so each fault is reported once.
fn check_reply_body(call: &ExpectedAnswer, reply: Node, named_at: &Place, out: &mut Sink) {
    let mut reported = Vec::new();
    for violation in call.schema.violations(reply, "the body") {
        let fault = (violation.node.own_key().map(Node::text), violation.problem);
        if reported.len() < MAX_FAULTS && !reported.contains(&fault) {
            let message = format!("in the reply to {}, {}", call.name, violation.sentence);
            out.report(violation.node, message, violation.help)
                .related(named_at.clone(), "the registry is named here")
                .key(format!("{} {:?}", call.name, fault.1));
            reported.push(fault);
        }
    }
}
