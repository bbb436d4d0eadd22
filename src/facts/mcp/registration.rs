//! Which kinds of new client `--register` found to be stopped, and where.

use super::{ProbedRemote, SignInCause, SignInFault};
use crate::document::Node;
use crate::facts::failed_requests::is_general_failure;
use crate::facts::{FactInputs, Observations};
use crate::profiles::clients::{Feature, Impacts};
use crate::site::mcp::{
    AuthorizationServer, CallbackKind, LoginOutcome, MAX_REGISTERED_SERVERS, NotRegistered, TrialRegistration,
};
use crate::site::token::OauthError;
use crate::site::{Fetched, FetchedDocument};
use crate::text::quote;

const CHECK: &str = "registration";
/// With these errors, an authorization server only says that a person must act.
const NEEDS_A_PERSON: [&str; 3] = ["login_required", "interaction_required", "consent_required"];

/// The step at which a new client was stopped.
#[derive(Clone, Copy)]
pub enum FailedStep<'a> {
    Registration(&'a FetchedDocument),
    Login(&'a LoginOutcome),
}

/// One kind of new client, or both kinds, cannot sign in.
pub struct TrialFault<'a> {
    pub step: FailedStep<'a>,
    /// The trial that failed, unless both failed at this step.
    pub only: Option<&'a TrialRegistration>,
    /// No new client of any kind has a way in.
    pub stops_all: bool,
}

/// What one trial shows.
enum TrialResult<'a> {
    Passed,
    Failed(FailedStep<'a>),
    /// This answer says nothing about what a real client or a browser would get.
    Unknown(&'a Fetched),
}

fn classify(trial: &TrialRegistration) -> TrialResult<'_> {
    let client = match &trial.outcome {
        Ok(client) => client,
        Err(answer) if is_general_failure(&answer.fetched) || answer.fetched.status() == Some(429) => {
            return TrialResult::Unknown(&answer.fetched);
        }
        Err(answer) => return TrialResult::Failed(FailedStep::Registration(answer)),
    };
    let has_failed = match &client.login {
        LoginOutcome::Page(page) => {
            // A person may get past a bot check or a password prompt.
            let is_gate = matches!(page.fetched.status(), Some(401 | 403 | 429)) && OauthError::of(page).code.is_none();
            if is_gate || is_general_failure(&page.fetched) {
                return TrialResult::Unknown(&page.fetched);
            }
            !matches!(page.fetched.status(), Some(200..300))
        }
        LoginOutcome::CalledBack(error) => error.code.as_deref().is_some_and(|code| !NEEDS_A_PERSON.contains(&code)),
        LoginOutcome::DeadEnd(_) | LoginOutcome::EndlessRedirects => true,
    };
    if has_failed { TrialResult::Failed(FailedStep::Login(&client.login)) } else { TrialResult::Passed }
}

/// Adds the trials' faults to the diagnosis, and records what was not tried or was left behind.
pub fn observe<'a>(inputs: &FactInputs<'a>, probed: &mut ProbedRemote<'a>, observations: &mut Observations<'a>) {
    let conversation = probed.conversation;
    if !inputs.options.register || !conversation.needs_login() {
        return;
    }
    let trials = match inputs.site.probes.registrations.get(&conversation.url) {
        Some(Ok(trials)) => trials,
        Some(Err(reason)) => return observations.skip_without_status(CHECK, &conversation.uri, describe(*reason)),
        None => {
            let reason = "no client was registered, because --wait does that only once all else passes";
            return observations.skip_without_status(CHECK, &conversation.uri, reason);
        }
    };
    let mut failures = Vec::new();
    for trial in trials {
        match classify(trial) {
            TrialResult::Passed => {}
            TrialResult::Failed(step) => failures.push((trial, step)),
            TrialResult::Unknown(fetched) => {
                let reason = format!("it is not known whether a new client gets past this URL: {}", fetched.cause());
                observations.skip_without_status(CHECK, &fetched.url[..url::Position::AfterPath], reason);
            }
        }
        if let Ok(client) = &trial.outcome
            && !client.was_deleted
        {
            let reason =
                format!("the trial client {} remains, as the issuer did not let us delete it", quote(&client.id));
            observations.skip_without_status(CHECK, &conversation.uri, reason);
        }
    }
    let is_explained = probed.diagnosis.sign_in.iter().any(|fault| fault.impacts.stops_everyone());
    if let Some(issuer) = conversation.sign_in.as_ref().and_then(|found| found.issuers.first())
        && !is_explained
    {
        let way_in = other_way_in(probed, issuer);
        probed.diagnosis.sign_in.extend(faults(&failures, issuer, way_in));
    }
}

fn describe(reason: NotRegistered) -> String {
    let cause = match reason {
        NotRegistered::OtherDomain => {
            "the server is not on a domain of yours; name that with --as or --publisher".into()
        }
        NotRegistered::NoEndpoint => "no `registration_endpoint` and login page were found".into(),
        NotRegistered::TooManyServers => format!("only the first {MAX_REGISTERED_SERVERS} servers are tried"),
    };
    format!("no client was registered, because {cause}")
}

/// A way in for a new client that cannot register.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OtherWayIn {
    None,
    /// Those that have a client ID metadata document use it.
    ClientDocuments,
    /// Any client can use the key that the card declares.
    Key,
}

fn other_way_in(probed: &ProbedRemote, issuer: &AuthorizationServer) -> OtherWayIn {
    let takes_documents =
        issuer.metadata().and_then(|(_, metadata)| metadata.get("client_id_metadata_document_supported"));
    if probed.remote.has_api_key {
        OtherWayIn::Key
    } else if takes_documents.is_some_and(Node::is_true) {
        OtherWayIn::ClientDocuments
    } else {
        OtherWayIn::None
    }
}

fn faults<'a>(
    failures: &[(&'a TrialRegistration, FailedStep<'a>)],
    issuer: &AuthorizationServer,
    other_way_in: OtherWayIn,
) -> Vec<SignInFault<'a>> {
    let fault = |step, only: Option<&'a TrialRegistration>| {
        let member = match step {
            FailedStep::Registration(_) => "registration_endpoint",
            FailedStep::Login(_) => "authorization_endpoint",
        };
        let at = issuer.endpoint(member).map(|endpoint| endpoint.named.node().into());
        let stops_all = failures.len() == 2 && other_way_in == OtherWayIn::None;
        let impacts = impacts(only.map(|trial| trial.kind), other_way_in);
        SignInFault::new(SignInCause::Trial(TrialFault { step, only, stops_all }), at, impacts)
    };
    match failures {
        [(_, first), (_, second)] if std::mem::discriminant(first) == std::mem::discriminant(second) => {
            vec![fault(*first, None)]
        }
        _ => failures.iter().map(|&(trial, step)| fault(step, Some(trial))).collect(),
    }
}

fn impacts(kind: Option<CallbackKind>, other_way_in: OtherWayIn) -> Impacts {
    let of_kind = match kind {
        Some(CallbackKind::Loopback) => Impacts::of(Feature::LoopbackCallbackRefused),
        Some(CallbackKind::Hosted) => Impacts::of(Feature::HostedCallbackRefused),
        None => Impacts::everyone(),
    };
    match other_way_in {
        OtherWayIn::None => of_kind,
        OtherWayIn::ClientDocuments => of_kind.only(|client| Impacts::of(Feature::OnlyClientDocuments).stops(client)),
        OtherWayIn::Key => Impacts::NONE,
    }
}
