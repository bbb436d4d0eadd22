//! What becomes of a client that opens the optional GET stream, as every known client does.

use super::connection::{limit, violation};
use super::{ConnectionFault, ProtocolViolation};
use crate::profiles::clients::{Feature, Impacts};
use crate::site::mcp::Handshake;

/// The fault of the stream, for a server that otherwise works.
pub fn fault(handshake: &Handshake) -> Option<ConnectionFault<'_>> {
    if let Some(blocked) = &handshake.blocked_by_stream {
        return Some(violation(blocked, ProtocolViolation::BlockedByStream, Impacts::everyone()));
    }
    let stream = handshake.stream.as_ref()?;
    if stream.is_streamed {
        let (message, feature) = match (&stream.non_json_message, &stream.reply) {
            (Some(text), _) => (text, Feature::GetSendsText),
            (None, Some(json)) => (json, Feature::GetSendsOtherJson),
            (None, None) => return None,
        };
        let fault = violation(stream, ProtocolViolation::StrayEvent, Impacts::of(feature));
        return Some(ConnectionFault { at: Some(message.place(0..message.text().len())), ..fault });
    }
    if stream.has_timed_out() && handshake.initialize.session().is_some() {
        return Some(limit(stream, Feature::GetBuffered));
    }
    match stream.status()? {
        // Clients take 404 as they take 405, and a rate limit may be due to the probe.
        404 | 405 | 429 => None,
        400.. => Some(violation(stream, ProtocolViolation::StreamRefused, Impacts::of(Feature::GetRefused))),
        _ => None,
    }
}
