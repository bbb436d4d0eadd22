//! Merges the answers of several possible hosts. Only what holds on all of them counts as known.

use reqwest::header::{ACCESS_CONTROL_ALLOW_ORIGIN, HeaderName};

use super::answer::{Answer, Reply, UnknownAnswer, UnknownKind};
use super::is_catalog_path;
use crate::text;

/// Merges the `answers` for one path from the hosts with these `titles`. There must be at least one answer.
pub fn merge(path: &str, titles: &[&str], answers: Vec<Answer>) -> Answer {
    let mut replies = answers.into_iter().collect::<Result<Vec<Reply>, UnknownAnswer>>()?;
    if replies.iter().any(|reply| reply.content != replies[0].content) {
        return merge_different_content(path, titles, replies);
    }
    let mut reply = replies.remove(0);
    remove_disputed_headers(&mut reply, &replies, titles);
    for other in replies {
        reply.caveat = reply.caveat.or(other.caveat);
        reply.headers.doubt = reply.headers.doubt.or(other.headers.doubt);
    }
    Ok(reply)
}

fn merge_different_content(path: &str, titles: &[&str], replies: Vec<Reply>) -> Answer {
    // A file is still missing when a host answers with its default fallback page.
    let has_no_file = |reply: &Reply| reply.absent.iter().any(|absent| absent == path) && !reply.is_caused_by_rule();
    if replies.iter().all(has_no_file) {
        return Ok(Reply::missing(path));
    }
    // Without its catalog nothing of a site could be checked, so it is enough that one host serves it.
    if is_catalog_path(path)
        && let Some(mut reply) = replies.into_iter().find(|reply| reply.served_file() == Some(path))
    {
        reply.caveat = Some(disagreement(titles, "whether this file is served").to_string());
        reply.headers.doubt.clone_from(&reply.caveat);
        return Ok(reply);
    }
    Err(disagreement(titles, "it"))
}

fn remove_disputed_headers(reply: &mut Reply, others: &[Reply], titles: &[&str]) {
    let mut names: Vec<HeaderName> = reply.headers.map.keys().cloned().collect();
    names.push(ACCESS_CONTROL_ALLOW_ORIGIN);
    for name in names {
        let value = reply.headers.joined(&name);
        if others.iter().all(|other| other.headers.joined(&name) == value) {
            continue;
        }
        reply.headers.map.remove(&name);
        if name == ACCESS_CONTROL_ALLOW_ORIGIN {
            reply.headers.doubt = Some(disagreement(titles, "CORS").to_string());
        }
    }
}

fn disagreement(titles: &[&str], subject: &str) -> UnknownAnswer {
    let reason = format!("the host is unknown, and {} differ on {subject}", text::list(titles, "and"));
    UnknownAnswer { source: UnknownKind::Host, reason }
}
