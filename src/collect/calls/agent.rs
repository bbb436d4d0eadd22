//! Sends a user's message to an A2A agent.

use std::time::Duration;

use serde_json::Value;
use tokio::time::{Instant, sleep};
use url::Url;

use crate::collect::{Fetcher, a2a, services};
use crate::site::FetchedDocument;
use crate::site::artifact::a2a::A2aProtocol;
use crate::site::artifact::a2a_reply::AgentReply;

const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// An agent may answer before its task is done. The task is then looked up until it is done, or `--timeout` has passed.
pub async fn send(
    fetcher: &Fetcher,
    url: &Url,
    protocol: &A2aProtocol,
    text: &str,
    arguments: &Value,
) -> FetchedDocument {
    let has_arguments = arguments.as_object().is_some_and(|given| !given.is_empty());
    let data = if has_arguments { Some(arguments) } else { None };
    let until = Instant::now() + fetcher.limits.timeout;
    let mut answer = services::json_answer(fetcher, a2a::message(url, protocol, &message_id(), text, data)).await;
    while let Some(id) = AgentReply::of(&answer, protocol).and_then(AgentReply::unfinished_task)
        && Instant::now() + POLL_INTERVAL < until
    {
        let lookup = a2a::task_lookup(url, protocol, id);
        sleep(POLL_INTERVAL).await;
        answer = services::json_answer(fetcher, lookup).await;
    }
    answer
}

/// Agents may drop a message whose identifier they have seen. This has a UUID's form, and differs with every run.
fn message_id() -> String {
    let unique = jiff::Timestamp::now().as_nanosecond() ^ (i128::from(std::process::id()) << 80);
    let digits = format!("{unique:030x}");
    format!("{}-{}-4{}-8{}-{}", &digits[..8], &digits[8..12], &digits[12..15], &digits[15..18], &digits[18..30])
}
