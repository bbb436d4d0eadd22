//! The live server behind a card: connecting to it, signing in, and whether it agrees with the card.

mod breach;
pub mod card;
pub mod connection;
pub mod sign_in;
mod sign_in_wording;
mod wording;

use super::{Finding, Sink};
use crate::document::Place;
use crate::facts::Facts;
use crate::facts::mcp::{ProbedRemote, StoppedClients};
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

/// Names the clients that a fault stops, unless that is all of them.
fn name_clients(finding: &mut Finding, stops: StoppedClients, facts: &Facts) {
    if stops != StoppedClients::Everyone {
        finding.clients(facts.options.clients.iter().copied().filter(|client| stops.includes(*client)));
    }
}
