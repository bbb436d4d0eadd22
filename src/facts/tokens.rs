//! The tokens that `--client-credentials` asked for and did not get.

use url::Url;

use super::artifacts::ArtifactFacts;
use super::failed_requests::{RequestPurpose, is_general_failure};
use super::mcp::SignInCause;
use super::{FactInputs, Observations, Subject};
use crate::site::token::{TokenAttempt, TokenFailure};
use crate::text;
use crate::transport::belongs_to_server;

const CHECK: &str = "sign-in";

/// A server for which the issuer gave no token.
pub struct MissingToken<'a> {
    pub attempt: &'a TokenAttempt,
    pub failure: &'a TokenFailure,
    /// The probe of an MCP server met the same fault of this issuer, which is then reported there.
    pub is_seen_by_probe: bool,
}

pub fn observe<'a>(inputs: &FactInputs<'a>, artifacts: &[ArtifactFacts], observations: &mut Observations<'a>) {
    for attempt in &inputs.site.token_attempts {
        match &attempt.outcome {
            Ok(token) => observations.secrets.push(token.value.clone()),
            Err(failure) => {
                let mut faults = observations.remotes.iter().flat_map(|(_, probed)| &probed.diagnosis.sign_in);
                let is_seen_by_probe = faults.any(|fault| is_same_fault(&fault.cause, failure));
                for subject in subjects_served_by(&attempt.server, artifacts) {
                    observe_failure(subject, MissingToken { attempt, failure, is_seen_by_probe }, observations);
                }
            }
        }
    }
    observe_unused_credentials(inputs, observations);
}

fn is_same_fault(cause: &SignInCause, failure: &TokenFailure) -> bool {
    match (cause, failure) {
        (SignInCause::NotFound { tried, .. }, TokenFailure::NoMetadata(fetched)) => {
            tried.iter().any(|lookup| lookup.fetched.url == fetched.url)
        }
        // Of an issuer's endpoints that are down, the probe reports only the first.
        (SignInCause::EndpointDown(down), TokenFailure::NoToken(fetched, _)) => {
            down.url.origin() == fetched.url.origin() && down.status() == fetched.status()
        }
        (SignInCause::EndpointDown(down), TokenFailure::UnsafeEndpoint(named)) => {
            Url::parse(named.node().text()).is_ok_and(|url| url.origin() == down.url.origin())
        }
        _ => false,
    }
}

/// The artifacts whose endpoint the token was meant for, or else the site.
fn subjects_served_by(server: &Url, artifacts: &[ArtifactFacts]) -> Vec<Subject> {
    let mut subjects = Vec::new();
    for (index, artifact) in artifacts.iter().enumerate() {
        if let Some(endpoint) = &artifact.endpoint
            && Url::parse(&endpoint.url).is_ok_and(|url| belongs_to_server(&url, server))
        {
            subjects.push(Subject::Artifact(index));
        }
    }
    if subjects.is_empty() { vec![Subject::Site] } else { subjects }
}

fn observe_failure<'a>(subject: Subject, missing: MissingToken<'a>, observations: &mut Observations<'a>) {
    match missing.failure.request() {
        Some(fetched) if is_general_failure(fetched) => {
            observations.record_failed_request(subject, fetched, RequestPurpose::Probe(CHECK), fetched.place());
        }
        _ => observations.missing_tokens.push((subject, missing)),
    }
}

/// Says where the option had no effect, which is most often because a URL in it was mistyped.
fn observe_unused_credentials(inputs: &FactInputs, observations: &mut Observations) {
    let site = inputs.site;
    let servers: Vec<&Url> = inputs.options.client_credentials.iter().map(|credentials| &credentials.server).collect();
    if servers.is_empty() {
        return;
    }
    for server in &servers {
        if !site.token_attempts.iter().any(|attempt| attempt.server == **server) {
            let reason = "no token was asked for, because this server is not contacted; pass --online or --map";
            observations.skip_without_status(CHECK, server.as_str(), reason);
        }
    }
    let mut left_out = Vec::new();
    for (_, probed) in &observations.remotes {
        let conversation = probed.conversation;
        let is_named = servers.iter().any(|server| belongs_to_server(&conversation.url, server));
        if conversation.unauthorized().is_some() && !conversation.credentials.has_token() && !is_named {
            left_out.push(conversation.url.to_string());
        }
    }
    for url in left_out {
        let reason =
            format!("it got no token, because --client-credentials names only {}", text::list(&servers, "and"));
        observations.skip_without_status(CHECK, url, reason);
    }
}
