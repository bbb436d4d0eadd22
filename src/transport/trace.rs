//! The lines of `--verbose`. They hold no header, no body and no value from a query, since any may be a secret.

use std::time::Instant;

use hickory_resolver::proto::rr::{RData, RecordType};
use url::{Position, Url};

use super::{Failure, Reply, Request, Route, RouteKind, Tracer};

/// Shows a request or a DNS question when it is made, and shows its answer when it is dropped.
pub struct Trace<'a> {
    tracer: &'a Tracer,
    question: String,
    asked: Instant,
    answer: String,
}

impl<'a> Trace<'a> {
    pub fn request(tracer: &'a Tracer, request: &Request, route: &Route) -> Self {
        let mut question = format!("{} {}", request.method, without_values(&route.url));
        let message: serde_json::Value = serde_json::from_slice(&request.body).unwrap_or_default();
        if let Some(method) = message["method"].as_str() {
            question += &format!(" {method}");
        }
        match route.kind {
            RouteKind::Mapped | RouteKind::Preview => question += &format!(" (for {})", without_values(&request.url)),
            RouteKind::Files => question += " (from the directory)",
            RouteKind::Direct => {}
        }
        Self::ask(tracer, question)
    }

    pub fn lookup(tracer: &'a Tracer, name: &str, kind: RecordType) -> Self {
        Self::ask(tracer, format!("DNS {kind} {name}"))
    }

    pub fn message(tracer: &'a Tracer, method: &str) -> Self {
        Self::ask(tracer, format!("stdio {method}"))
    }

    pub fn finish(mut self, answer: &str) {
        self.answer = answer.into();
    }

    fn ask(tracer: &'a Tracer, question: String) -> Self {
        tracer(&format!("> {question}"));
        Self { tracer, question, asked: Instant::now(), answer: "no answer in time".into() }
    }

    pub fn replied(mut self, outcome: &Result<Reply, Failure>) {
        self.answer = match outcome {
            Ok(reply) => match reply.headers.get("content-type").and_then(|value| value.to_str().ok()) {
                Some(media_type) => format!("{}, {media_type}", reply.status),
                None => reply.status.to_string(),
            },
            Err(failure) => failure.to_string(),
        };
    }

    pub fn resolved(mut self, outcome: &Result<Vec<RData>, Failure>) {
        self.answer = match outcome {
            Ok(records) => crate::text::count(records.len(), "record"),
            Err(failure) => failure.to_string(),
        };
    }
}

/// The answer is shown on drop, so that a request that was given up on has its line too.
impl Drop for Trace<'_> {
    fn drop(&mut self) {
        (self.tracer)(&format!("< {}: {} ({} ms)", self.question, self.answer, self.asked.elapsed().as_millis()));
    }
}

fn without_values(url: &Url) -> String {
    let place = format!("{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterPath]);
    let Some(query) = url.query() else { return place };
    let hide = |pair: &str| pair.split_once('=').map_or("…".into(), |(name, _)| format!("{name}=…"));
    format!("{place}?{}", query.split('&').map(hide).collect::<Vec<String>>().join("&"))
}
