//! Finds the tool that each listed call names. All of the file is planned before any call is made.

use std::collections::BTreeMap;

use super::arguments::{self, ArgumentError};
use super::file::{CallsFileError, ListedCall, Mistake};
use super::{Action, Candidate, Inventory, UnseenTools, consent};
use crate::document::Node;
use crate::site::Site;
use crate::text;
use crate::transport::Skip;

/// A listed call, and what can be done about it.
pub struct PlannedCall<'a> {
    pub listed: &'a ListedCall,
    /// The index of the entry that has the tool, if that is known.
    pub entry: Option<usize>,
    pub step: Step<'a>,
}

pub enum Step<'a> {
    Call(Candidate<'a>),
    /// The site shows that the call cannot work.
    Fail(PlanFailure),
    Skip(SkipReason),
}

/// Why a listed call cannot be made, although the tool may work.
#[derive(Clone, Debug, thiserror::Error)]
pub enum SkipReason {
    /// The tool may be among these.
    #[error("it is not among the tools that were seen, and {0}")]
    Unseen(UnseenTools),
    #[error("{0}")]
    Unreachable(&'static str),
    /// The run is offline, or has reached one of its limits.
    #[error("{0}")]
    NotSent(Skip),
    /// The service stopped it at the login, and `--client-credentials` had got no token.
    #[error("it needs a token, and the issuer gave none")]
    NoToken,
    #[error("under --wait, calls are made only once all else passes")]
    HeldBack,
}

/// Why a listed call fails without being sent.
#[derive(Clone, Debug, thiserror::Error)]
pub enum PlanFailure {
    #[error("the catalog has no entry {}", text::quote(.identifier))]
    NoSuchEntry { identifier: String, closest: Option<String> },
    #[error("no tool, operation or skill has that name")]
    NoSuchTool { closest: Option<String> },
    #[error(transparent)]
    Arguments(ArgumentError),
}

pub fn plan<'a>(calls: &'a [ListedCall], site: &'a Site) -> Result<Vec<PlannedCall<'a>>, CallsFileError> {
    let mut inventories = BTreeMap::new();
    let mut planned = Vec::new();
    for listed in calls {
        let entry = listed.entry.as_deref();
        let inventory = inventories.entry(entry).or_insert_with(|| Inventory::of(site, entry));
        planned.push(plan_one(listed, inventory, site).map_err(|mistake| mistake.at(&listed.place))?);
    }
    Ok(planned)
}

fn plan_one<'a>(listed: &'a ListedCall, inventory: &Inventory<'a>, site: &Site) -> Result<PlannedCall<'a>, Mistake> {
    let candidate = match inventory.tools_named(&listed.tool)[..] {
        [] => return Ok(plan_missing(listed, inventory, site)),
        [only] => only,
        ref several => {
            let entries = several.iter().map(|candidate| candidate.identifier.into()).collect();
            return Err(Mistake::Ambiguous { tool: listed.tool.clone(), entries });
        }
    };
    check_keys(listed, &candidate.action)?;
    let step = match candidate.action {
        Action::Unreachable(reason) => Step::Skip(SkipReason::Unreachable(reason)),
        _ => match arguments::check(candidate, &listed.arguments) {
            // The user wrote these arguments, so a schema that cannot judge them does not hold the call back.
            Ok(()) | Err(ArgumentError::NoSchema | ArgumentError::Unchecked(_)) => Step::Call(candidate.clone()),
            Err(error) => Step::Fail(PlanFailure::Arguments(error)),
        },
    };
    Ok(PlannedCall { listed, entry: Some(candidate.entry), step })
}

/// Checks the keys that depend on what kind of tool the call names.
fn check_keys(listed: &ListedCall, action: &Action) -> Result<(), Mistake> {
    let tool = listed.tool.clone();
    match (action, &listed.message) {
        (Action::Agent { .. }, None) => return Err(Mistake::NoMessage { tool }),
        (Action::Mcp { .. } | Action::Rest { .. }, Some(_)) => return Err(Mistake::NeedlessMessage { tool }),
        _ => {}
    }
    match consent::risk(action) {
        Some(risk) if !listed.writes => Err(Mistake::MayWrite { tool, risk }),
        _ => Ok(()),
    }
}

fn plan_missing<'a>(listed: &'a ListedCall, inventory: &Inventory, site: &Site) -> PlannedCall<'a> {
    let identifiers = || (0..site.entries.len()).map(|index| site.entry(index).identifier.map_or("", Node::text));
    let entry = listed.entry.as_ref().and_then(|named| identifiers().position(|identifier| identifier == named));
    let step = if let Some(unseen) = inventory.unseen.iter().min_by_key(|unseen| unseen.reason) {
        Step::Skip(SkipReason::Unseen(unseen.clone()))
    } else if let Some(identifier) = &listed.entry
        && entry.is_none()
    {
        let closest = text::closest(identifier, identifiers()).map(String::from);
        Step::Fail(PlanFailure::NoSuchEntry { identifier: identifier.clone(), closest })
    } else {
        let names = inventory.tools().map(Candidate::exact_name);
        Step::Fail(PlanFailure::NoSuchTool { closest: text::closest(&listed.tool, names).map(String::from) })
    };
    PlannedCall { listed, entry, step }
}
