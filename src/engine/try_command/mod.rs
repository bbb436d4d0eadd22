//! `ard-lint try`: the steps that an agent takes from a bare domain to an answer.

mod rank;

use serde::Serialize;
use serde_json::{Map, Value};

use super::{Checked, Engine, EngineError};
use crate::calls::arguments::{self, ArgumentError};
use crate::calls::file::SuggestedCall;
use crate::calls::{Action, Candidate, Inventory, UnseenTools, consent};
use crate::collect::Fetcher;
use crate::collect::calls::{CallReply, Caller};
use crate::facts::calls::Answer;
use crate::report::{Report, ReportOptions};
use crate::secrets::Secrets;
use crate::target::Target;
use crate::text::{self, quote};
use rank::Match;

/// How many matches are shown: the best, and its runners-up.
const MAX_MATCHES: usize = 4;

/// What the user asked `try` to do.
pub struct TryRequest<'a> {
    pub goal: &'a str,
    /// The exact name of what to use. A call that may change something is made only if this is given.
    pub tool: Option<&'a str>,
    pub arguments: Vec<(&'a str, &'a str)>,
    pub should_call: bool,
}

/// What `try` found and did. All of its text is masked.
pub struct TryOutcome {
    pub report: Report,
    /// The names of all that can be called.
    pub tools: Vec<String>,
    pub unseen: Vec<UnseenSummary>,
    /// The matches, best first.
    pub matches: Vec<MatchSummary>,
    pub call: Call,
    /// The lines that make `--calls` call the best match, unless it cannot be called or has just failed.
    pub lines_to_add: Option<String>,
}

/// An entry whose tools were not seen, so that none of them could match.
#[derive(Serialize)]
pub struct UnseenSummary {
    pub identifier: String,
    pub reason: String,
    pub help: &'static str,
}

/// A match as it is shown.
#[derive(Serialize)]
pub struct MatchSummary {
    pub name: String,
    /// The identifier of its entry.
    pub identifier: String,
    pub kind: &'static str,
    pub description: String,
    pub score: u32,
    /// The words of the goal that it has.
    pub words: Vec<String>,
}

/// What became of the call to the best match.
#[derive(Serialize)]
#[serde(tag = "status", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Call {
    NoMatch,
    /// No call was asked for.
    NotMade {
        required_arguments: Vec<String>,
        needs_tool_option: bool,
        obstacle: Option<&'static str>,
    },
    /// A call was asked for, but it may not or cannot be made.
    Refused {
        reason: String,
    },
    Made {
        arguments: Value,
        succeeded: bool,
        outcome: String,
        answer: String,
    },
}

/// Why a call that was asked for is not made.
#[derive(Debug, thiserror::Error)]
enum CallRefusal {
    #[error("{} cannot be called: {reason}", quote(.name))]
    NotCallable { name: String, reason: &'static str },
    #[error("{} and {} match equally well; {}", quote(.name), quote(.rival), how_to_break_tie(.name, .rival))]
    Tie { name: String, rival: String },
    #[error("{} {risk}, so it is called only by its exact name: add --tool {name:?}", quote(.name))]
    NeedsExactName { name: String, risk: &'static str },
    #[error("{} was not called: {cause}", quote(.name))]
    Arguments { name: String, cause: ArgumentError },
}

fn how_to_break_tie(name: &str, rival: &str) -> &'static str {
    if name == rival { "add words that tell their entries apart" } else { "choose one with --tool NAME" }
}

impl Engine {
    pub async fn try_goal(&self, target: &Target, request: &TryRequest<'_>) -> Result<TryOutcome, EngineError> {
        let collector = self.open(target)?;
        let site = collector.collect().await.map_err(EngineError::input)?;
        let Checked { report, secrets, .. } =
            self.report_on_collected(&collector, &site, &[], &ReportOptions::default());
        let inventory = Inventory::of(&site, None);
        let candidates = &inventory.candidates;
        let mut names = candidates.iter().map(|candidate| candidate.name.as_str());
        let exact_name = request.tool.or_else(|| names.find(|name| is_named_in(request.goal, name)));
        let matches = rank::rank(request.goal, candidates, exact_name, &request.arguments);
        let call = if matches.is_empty() {
            Call::NoMatch
        } else if request.should_call {
            call_best(&collector.fetcher, &matches, request, &secrets).await
        } else {
            not_made(matches[0].candidate, &secrets)
        };
        let lines_to_add = match call {
            Call::NotMade { obstacle: None, .. } | Call::Made { succeeded: true, .. } => {
                Some(secrets.mask(&lines_to_add(matches[0].candidate, &inventory, request)).into())
            }
            _ => None,
        };
        let unseen = inventory.unseen.iter().filter_map(|unseen| summarise_unseen(unseen, &secrets)).collect();
        let callable = candidates.iter().filter(|candidate| candidate.obstacle().is_none());
        let tools = callable.map(|candidate| secrets.mask(&candidate.name).into()).collect();
        let matches = matches.iter().take(MAX_MATCHES).map(|found| summarise(found, &secrets)).collect();
        Ok(TryOutcome { report, tools, unseen, matches, call, lines_to_add })
    }
}

/// A name that is also a plain word, such as `delete`, may be in a goal by chance.
fn is_named_in(goal: &str, name: &str) -> bool {
    let is_distinctive = name.chars().skip(1).any(|c| c.is_uppercase() || c == '_');
    goal.trim() == name || (is_distinctive && goal.split_whitespace().any(|word| word == name))
}

fn summarise(found: &Match, secrets: &Secrets) -> MatchSummary {
    let candidate = found.candidate;
    let masked = |text: &str| secrets.mask(text).into_owned();
    MatchSummary {
        name: masked(&candidate.name),
        identifier: masked(candidate.identifier),
        kind: match candidate.action {
            Action::Mcp { .. } => "mcp",
            Action::Rest { .. } => "openapi",
            Action::Agent { .. } => "a2a",
            Action::Unreachable(_) | Action::Document => "other",
        },
        description: masked(&candidate.description),
        score: found.merit.score,
        words: found.words.iter().map(|word| masked(word)).collect(),
    }
}

/// A site with no catalog is left out, because the first step has said so.
fn summarise_unseen(unseen: &UnseenTools, secrets: &Secrets) -> Option<UnseenSummary> {
    Some(UnseenSummary {
        identifier: secrets.mask(unseen.identifier.as_ref()?).into(),
        reason: secrets.mask(&unseen.to_string()).into(),
        help: unseen.reason.advice(),
    })
}

/// A required argument that was not given gets an ellipsis, for the user to replace.
fn lines_to_add(best: &Candidate, inventory: &Inventory, request: &TryRequest) -> String {
    let mut arguments = arguments::from_texts(best, &request.arguments);
    for name in arguments::required(best) {
        arguments.entry(name).or_insert("…".into());
    }
    let is_ambiguous = inventory.tools_named(best.exact_name()).len() > 1;
    let call = SuggestedCall {
        tool: best.exact_name(),
        entry: if is_ambiguous { Some(best.identifier) } else { None },
        arguments,
        message: if matches!(best.action, Action::Agent { .. }) { Some(request.goal) } else { None },
        writes: consent::risk(&best.action).is_some(),
    };
    call.to_toml()
}

fn not_made(best: &Candidate, secrets: &Secrets) -> Call {
    Call::NotMade {
        required_arguments: arguments::required(best).iter().map(|name| secrets.mask(name).into()).collect(),
        needs_tool_option: consent::risk(&best.action).is_some(),
        obstacle: best.obstacle(),
    }
}

async fn call_best(fetcher: &Fetcher, matches: &[Match<'_>], request: &TryRequest<'_>, secrets: &Secrets) -> Call {
    let masked_message = |text: &str| text::shorten_quotes(&secrets.mask(text)).into_owned();
    let arguments = match prepare_call(matches, request) {
        Ok(arguments) => Value::from(arguments),
        Err(refusal) => return Call::Refused { reason: masked_message(&refusal.to_string()) },
    };
    let best = matches[0].candidate;
    let mut caller = Caller::new(fetcher);
    let reply = caller.call(best, &arguments, request.goal).await;
    caller.close().await;
    let answer = Answer::of(best, &reply);
    let outcome = match &answer.fault {
        Some(fault) => format!("the call {fault}"),
        None => describe_source(best, &reply),
    };
    Call::Made {
        arguments: masked_value(&arguments, secrets),
        succeeded: answer.fault.is_none(),
        outcome: masked_message(&outcome),
        answer: secrets.mask(&answer.text).into(),
    }
}

/// Says where a sound answer came from.
fn describe_source(called: &Candidate, reply: &CallReply) -> String {
    match (&called.action, reply) {
        (Action::Mcp { url, .. } | Action::Agent { url, .. }, _) => format!("from {url}"),
        (_, CallReply::Http(answer)) if let Some(response) = answer.fetched.response() => {
            format!("{} from {}", response.status, answer.fetched.address.uri)
        }
        _ => String::new(),
    }
}

/// Checks that the best match may be called, and gives the call's arguments.
fn prepare_call(matches: &[Match], request: &TryRequest) -> Result<Map<String, Value>, CallRefusal> {
    let best = &matches[0];
    let name = best.candidate.name.clone();
    if let Some(reason) = best.candidate.obstacle() {
        return Err(CallRefusal::NotCallable { name, reason });
    }
    if let Some(second) = matches.get(1)
        && second.merit == best.merit
    {
        return Err(CallRefusal::Tie { name, rival: second.candidate.name.clone() });
    }
    if request.tool.is_none()
        && let Some(risk) = consent::risk(&best.candidate.action)
    {
        return Err(CallRefusal::NeedsExactName { name, risk });
    }
    let given = arguments::from_texts(best.candidate, &request.arguments);
    arguments::check(best.candidate, &given).map_err(|cause| CallRefusal::Arguments { name, cause })?;
    Ok(given)
}

fn masked_value(value: &Value, secrets: &Secrets) -> Value {
    match value {
        Value::Array(items) => items.iter().map(|item| masked_value(item, secrets)).collect(),
        Value::Object(members) => {
            Value::Object(members.iter().map(|(name, member)| (name.clone(), masked_value(member, secrets))).collect())
        }
        Value::String(text) => secrets.mask(text).into(),
        // A credential may be all digits.
        other => {
            let text = other.to_string();
            let masked = secrets.mask(&text);
            if masked == text { other.clone() } else { masked.into() }
        }
    }
}
