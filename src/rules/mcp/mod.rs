//! The live server behind a card: connecting to it, signing in, and whether it agrees with the card.

mod breach;
pub mod card;
pub mod connection;
pub mod limits;
mod providers;
pub mod registration;
pub mod sign_in;
mod sign_in_wording;
mod stdio;
mod wording;

use super::{Finding, Severity, Sink};
use crate::document::Place;
use crate::facts::Facts;
use crate::facts::mcp::ProbedRemote;
use crate::profiles::clients::Impacts;
use wording::Wording;

/// Reports a fault at its place in a live answer, or else at the card's URL.
fn report<'s>(probed: &ProbedRemote, at: Option<&Place>, wording: Wording, out: &'s mut Sink) -> &'s mut Finding {
    let named = probed.remote.endpoint.node;
    match at {
        Some(place) => {
            out.report(place.clone(), wording.message, wording.help).related(named, "the card names the server here")
        }
        None => out.report(named, wording.message, wording.help),
    }
}

/// Names the chosen clients that a fault affects, unless it stops them all.
fn name_clients(finding: &mut Finding, impacts: Impacts, facts: &Facts) {
    if !impacts.stops_everyone() {
        finding.clients(impacts.among(&facts.options.clients).iter().map(|impact| impact.client));
    }
}

/// Names the clients that a breach of MCP affects. It is only a warning if no known client minds, chosen or not.
fn grade(finding: &mut Finding, impacts: Impacts, facts: &Facts) {
    name_clients(finding, impacts, facts);
    if !impacts.is_harmful() {
        finding.severity = Severity::Warning;
    }
}
