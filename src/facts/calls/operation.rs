//! Reads the response to an OpenAPI operation, and holds it to what the operation declares.

use super::{Answer, CallFailure, CallFault, InvalidResult};
use crate::calls::operation::response_schema;
use crate::document::{FaultKind, Node, decode};
use crate::site::artifact::openapi::{Content, Message, Operation};
use crate::site::{FetchedDocument, Response, media_type};

pub fn read(reply: &FetchedDocument, operation: &Operation) -> Answer {
    let fetched = &reply.fetched;
    let Some(response) = fetched.response() else { return Answer::faulty(CallFault::of_request(fetched, None)) };
    let answer = Answer::of_text(decode(&response.body));
    let status = response.status;
    // A redirect that was not followed, such as a 303 after a POST, may be the operation's own answer.
    if status.is_redirection() && declared_response(operation, status.as_u16()).is_some() {
        return answer;
    }
    if fetched.served().is_none() {
        return answer.with_fault(CallFault::of_request(fetched, reply.error_message()));
    }
    let declared = declared_response(operation, status.as_u16());
    let contents = declared.map(|message| message.contents()).unwrap_or_default();
    if response.is_html() && !contents.iter().any(allows_web_page) {
        return answer.with_fault(CallFailure::WebPage);
    }
    if declared.is_none() && operation.responses().next().is_some() {
        return answer.left_unchecked(format!("no response {} is declared", status.as_u16()));
    }
    if matches!(status.as_u16(), 204 | 205) || operation.method.text().eq_ignore_ascii_case("head") {
        return answer;
    }
    check_body(answer, reply, response, &contents, operation)
}

/// Where an operation declares a success of its own, its `default` response describes errors.
fn declared_response<'a>(operation: &Operation<'a>, status: u16) -> Option<Message<'a>> {
    let under = |wanted: &str| operation.responses().find(|(key, _)| key.eq_ignore_ascii_case(wanted));
    let mut found = under(&status.to_string()).or_else(|| under(&format!("{}XX", status / 100)));
    if status < 300 && !operation.responses().any(|(key, _)| key.starts_with('2')) {
        found = under("default");
    }
    found?.1.ok()
}

fn allows_web_page(content: &Content) -> bool {
    let is_named = media_type::essence(content.media_type).eq_ignore_ascii_case("text/html");
    let takes_text = constraint(content).is_none_or(|schema| schema.str("type") == Some("string"));
    is_named || (covers(content.media_type, "text/html") && takes_text)
}

/// Whether a declared media type, which may be a range such as `text/*`, covers the one that was served.
fn covers(declared: &str, served: &str) -> bool {
    let declared = media_type::essence(declared).to_lowercase();
    match declared.strip_suffix('*') {
        Some("*/") => true,
        Some(start) => served.starts_with(start),
        None => declared == served,
    }
}

/// Generators write an empty schema for a handler that does not say what it returns, even if that is no JSON.
fn constraint<'a>(content: &Content<'a>) -> Option<Node<'a>> {
    content.schema().filter(|schema| schema.len() > 0)
}

fn check_body<'a>(
    answer: Answer,
    reply: &FetchedDocument,
    response: &Response,
    contents: &[Content<'a>],
    operation: &Operation<'a>,
) -> Answer {
    let served = media_type::essence(&response.header("content-type").unwrap_or_default()).to_lowercase();
    let covering = contents.iter().filter(|content| covers(content.media_type, &served));
    let most_specific = covering.min_by_key(|content| content.media_type.matches('*').count());
    if most_specific.is_some() && !media_type::is_json(&served) {
        return answer;
    }
    let Some(content) = most_specific.or(contents.iter().find(|it| media_type::is_json(it.media_type))) else {
        return check_syntax(answer, reply, &served);
    };
    let Some(schema) = constraint(content) else { return check_syntax(answer, reply, &served) };
    if let Some(value) = reply.root() {
        return answer.held_to(response_schema(operation.api, schema), value);
    }
    if response.complete && response.body.is_empty() {
        return answer.with_fault(InvalidResult::NotJson);
    }
    if media_type::is_json(&served) {
        return check_syntax(answer, reply, &served);
    }
    answer.with_fault(InvalidResult::MediaType { served, declared: content.media_type.into() })
}

/// A body that says it is JSON must be JSON.
fn check_syntax(answer: Answer, reply: &FetchedDocument, served: &str) -> Answer {
    if !media_type::is_json(served) || answer.text.is_empty() {
        return answer;
    }
    match reply.document.as_ref().and_then(|document| document.fault.as_ref()) {
        None => answer,
        Some(fault) if fault.kind == FaultKind::Limit => answer.left_unchecked(fault.message.clone()),
        Some(_) => answer.with_fault(InvalidResult::NotJson),
    }
}
