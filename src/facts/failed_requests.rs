//! Requests that did not give what they were made for, each with one cause.

use crate::document::Place;
use crate::site::artifact::ArtifactKind;
use crate::site::{CatalogPointer, FetchOutcome, Fetched};
use crate::transport::Failure;

/// A request that did not give what it was made for.
pub struct FailedRequest<'a> {
    pub fetched: &'a Fetched,
    pub purpose: RequestPurpose<'a>,
    pub cause: FailureCause,
    /// Where a finding about it belongs.
    pub place: Place,
}

/// What a request was made to get.
#[derive(Clone, Copy)]
pub enum RequestPurpose<'a> {
    /// Any answer at all from the target.
    Site,
    /// The catalog that the target's URL names.
    Target,
    /// robots.txt or the home page.
    Source,
    /// The catalog that a line, link or record names.
    Pointer(&'a CatalogPointer),
    /// A catalog at a chosen spec's well-known path.
    WellKnown,
    /// A catalog at the other well-known path.
    OtherWellKnown,
    Artifact(ArtifactKind),
    /// A document that an artifact or a manifest names. The text is what a sentence calls it.
    Referenced(&'static str),
    /// A DID document or a key set. The text names the check that needs it.
    Keys(&'static str),
    /// Any answer from a server of this kind of document.
    Server(ArtifactKind),
    /// An answer within a probe. The text names the check that it belongs to.
    Probe(&'static str),
}

/// Why a request did not give what it was made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureCause {
    Tls,
    /// The redirects form a loop, or there are too many.
    Loop,
    TooLarge,
    /// The host is at a private address, which may not be requested.
    Private,
    /// A login, a firewall or a rate limit stood in the way.
    Blocked,
    /// A web page came in place of the document.
    WebPage,
    /// A stream came in place of the document.
    EventStream,
    /// The URL of a card is the MCP endpoint itself.
    McpEndpoint,
    /// It gave a catalog that lists nothing, while others list something.
    Empty,
    /// It is not there, or did not answer.
    Absent,
}

impl FailureCause {
    pub fn of(fetched: &Fetched) -> Self {
        match fetched.classify() {
            FetchOutcome::Failed(Failure::Tls { .. }) => Self::Tls,
            FetchOutcome::Failed(Failure::RedirectLoop | Failure::TooManyRedirects) => Self::Loop,
            FetchOutcome::Failed(Failure::TooLarge(_)) => Self::TooLarge,
            FetchOutcome::Failed(Failure::Private { .. }) => Self::Private,
            FetchOutcome::Blocked(_) => Self::Blocked,
            FetchOutcome::Served(response) if response.is_html() => Self::WebPage,
            _ => Self::Absent,
        }
    }
}

/// Whether a request was skipped, or failed in a way that means the same whatever was asked for.
pub fn is_general_failure(fetched: &Fetched) -> bool {
    matches!(fetched.classify(), FetchOutcome::Skipped(_))
        || matches!(
            FailureCause::of(fetched),
            FailureCause::Tls | FailureCause::Loop | FailureCause::TooLarge | FailureCause::Private
        )
}

impl RequestPurpose<'_> {
    /// The check that cannot run if the request fails.
    pub fn check(self) -> &'static str {
        match self {
            Self::Site | Self::Target | Self::Source => "discovery",
            Self::Pointer(pointer) => pointer.mechanism.id(),
            Self::WellKnown | Self::OtherWellKnown => "well-known",
            Self::Artifact(_) | Self::Referenced(_) => "artifacts",
            Self::Server(_) => "endpoint",
            Self::Keys(check) | Self::Probe(check) => check,
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Artifact(kind) | Self::Server(kind) => kind.noun(),
            Self::Referenced(noun) => noun,
            Self::Keys(_) => "key document",
            Self::Probe("mcp") => "MCP endpoint",
            Self::Probe(_) => "endpoint",
            _ => "catalog",
        }
    }

    pub fn is_catalog(self) -> bool {
        matches!(
            self,
            Self::Target
                | Self::Pointer(_)
                | Self::WellKnown
                | Self::OtherWellKnown
                | Self::Artifact(ArtifactKind::Catalog)
        )
    }

    pub fn is_skill(self) -> bool {
        matches!(self, Self::Artifact(kind) if kind.is_skill()) || matches!(self, Self::Referenced("skill"))
    }
}
