//! What `--register` found.

use super::wording::{Wording, without_query};
use super::{name_clients, report};
use crate::facts::Facts;
use crate::facts::mcp::{FailedStep, ProbedRemote, SignInCause, SignInFault, TrialFault};
use crate::rules::tokens::help_for_outage;
use crate::rules::{Finding, Severity, Sink};
use crate::site::FetchedDocument;
use crate::site::mcp::{CallbackKind, LoginOutcome};
use crate::site::token::OauthError;
use crate::text::quote;

/// `mcp-auth-registration`, for a registration that was tried.
pub fn mcp_auth_registration(probed: &ProbedRemote, facts: &Facts, out: &mut Sink) {
    for fault in &probed.diagnosis.sign_in {
        if let SignInCause::Trial(trial) = &fault.cause
            && let FailedStep::Registration(answer) = trial.step
        {
            let message = format!("{} cannot register at {}", who(trial), describe_answer(answer));
            let wording = Wording::new(message, help_for_registration(trial, answer));
            let finding = report_trial(probed, fault, trial, wording, facts, out);
            if trial.stops_all {
                finding.severity = Severity::Error;
            }
        }
    }
}

/// `mcp-auth-server`, for the login page of a client that has just registered.
pub fn mcp_auth_server(probed: &ProbedRemote, facts: &Facts, out: &mut Sink) {
    for fault in &probed.diagnosis.sign_in {
        if let SignInCause::Trial(trial) = &fault.cause
            && let FailedStep::Login(login) = trial.step
        {
            let message = format!("{} can register, but its login {}", who(trial), describe_login(login));
            report_trial(probed, fault, trial, Wording::new(message, help_for_login(trial, login)), facts, out);
        }
    }
}

#[track_caller]
fn report_trial<'s>(
    probed: &ProbedRemote,
    fault: &SignInFault,
    trial: &TrialFault,
    wording: Wording,
    facts: &Facts,
    out: &'s mut Sink,
) -> &'s mut Finding {
    let finding = report(probed, fault.at.as_ref(), wording, out);
    name_clients(finding, fault.impacts, facts);
    finding.key(match trial.only.map(|only| only.kind) {
        Some(CallbackKind::Loopback) => "loopback-client",
        Some(CallbackKind::Hosted) => "hosted-client",
        None => "new-client",
    })
}

fn who(trial: &TrialFault) -> String {
    match trial.only {
        Some(only) => format!("a new client with the callback {}", only.callback),
        None => "a new client".into(),
    }
}

/// Gives the URL and what it said. A successful answer is never quoted, since it may hold a client's secret.
fn describe_answer(answer: &FetchedDocument) -> String {
    let fetched = &answer.fetched;
    let url = without_query(fetched.final_url());
    let mut error = OauthError::of(answer);
    if fetched.served().is_some() && error.code.is_none() {
        return format!("{url}: {}, and no `client_id`", fetched.cause());
    }
    if error.code.is_none() {
        error.description = answer.error_message();
    }
    format!("{url}: {}", error.describe(fetched))
}

fn describe_login(login: &LoginOutcome) -> String {
    match login {
        LoginOutcome::Page(page) => format!("fails at {}", describe_answer(page)),
        LoginOutcome::CalledBack(error) => {
            let words: Vec<String> = error.code.iter().chain(&error.description).map(|words| quote(words)).collect();
            format!("ends at once with the error {}", words.join(", "))
        }
        LoginOutcome::DeadEnd(url) => format!("leads to {}, which is no public web address", quote(without_query(url))),
        LoginOutcome::EndlessRedirects => "never stops redirecting".into(),
    }
}

fn help_for_registration(trial: &TrialFault, answer: &FetchedDocument) -> &'static str {
    let error = OauthError::of(answer);
    let status = answer.fetched.status();
    if status.is_none_or(|status| status >= 500)
        && let Some(help) = help_for_outage(&answer.fetched)
    {
        return help;
    }
    if error.mentions("auth_method") {
        return "Accept public clients, whose `token_endpoint_auth_method` is `none`. A client on its user's machine can keep no secret.";
    }
    if trial.only.is_some() || error.mentions("redirect") {
        return help_for_callback(trial);
    }
    match status {
        Some(401 | 403) => {
            "A new client has no credentials yet. Allow anonymous registration (in Keycloak, see the Trusted Hosts policy), and exempt this URL from login and firewall rules. If you hand out client ids yourself, take `registration_endpoint` out of the metadata."
        }
        Some(300..=399 | 404 | 405) => {
            "Turn dynamic registration on, and let the proxy pass a POST to this URL on. Or take `registration_endpoint` out of the metadata."
        }
        Some(200..300) => "Answer with a JSON object that has the `client_id`, and the client's metadata (RFC 7591).",
        _ if error.mentions("scope") => SCOPE_HELP,
        _ => {
            "Accept a client with the grant types `authorization_code` and `refresh_token`, and no secret. The authorization server's log should say what it refused."
        }
    }
}

const SCOPE_HELP: &str = "Clients ask for the scopes in the 401, or else all of `scopes_supported` in the resource metadata. Let new clients have those, or name only scopes that the issuer gives them.";

fn help_for_callback(trial: &TrialFault) -> &'static str {
    match trial.only.map(|only| only.kind) {
        Some(CallbackKind::Loopback) => {
            "Allow callbacks to http://localhost and http://127.0.0.1 on any port (RFC 8252), which clients on their user's machine need. In FastMCP, that is `allowed_client_redirect_uris`."
        }
        Some(CallbackKind::Hosted) => {
            "Allow the callback of each hosted client that should be able to sign in. In FastMCP, that is `allowed_client_redirect_uris`. If you keep them out on purpose, ignore this finding."
        }
        None => {
            "Allow callbacks to http://localhost and http://127.0.0.1 on any port (RFC 8252), and those of the hosted clients that should be able to sign in."
        }
    }
}

fn help_for_login(trial: &TrialFault, login: &LoginOutcome) -> &'static str {
    let error = match login {
        LoginOutcome::DeadEnd(_) => {
            return "Tell the authorization server its public URL, or have its proxy send Host and X-Forwarded-Proto.";
        }
        LoginOutcome::EndlessRedirects => {
            return "Look for host, scheme or slash rules that undo each other, and for a proxy that drops the session cookie.";
        }
        LoginOutcome::Page(page) => {
            if let Some(help) = help_for_broken_page(page) {
                return help;
            }
            OauthError { description: page.error_message(), ..OauthError::of(page) }
        }
        LoginOutcome::CalledBack(error) => error.clone(),
    };
    if error.mentions("scope") {
        SCOPE_HELP
    } else if error.mentions("invalid_target") || error.mentions("resource") {
        "Add the `resource` of the MCP server's metadata to the issuer (also called an API or audience), and let new clients use it."
    } else if trial.only.is_some() || error.mentions("redirect") {
        help_for_callback(trial)
    } else {
        "See that a registration is stored where the login page looks for it, on every replica, and that a new client needs no approval. The authorization server's log should say what it refused."
    }
}

fn help_for_broken_page(page: &FetchedDocument) -> Option<&'static str> {
    match page.fetched.status() {
        Some(404 | 410) if OauthError::of(page).code.is_none() => {
            Some("Let the proxy pass this path on to the server that shows the login page.")
        }
        None | Some(500..) => help_for_outage(&page.fetched),
        Some(_) => None,
    }
}
