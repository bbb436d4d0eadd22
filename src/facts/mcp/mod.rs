//! The live servers behind a card: what is wrong with connecting and signing in to them.

mod connection;
mod diagnosis;
mod members;
mod metadata;
mod other_lists;
mod refusal;
mod registration;
mod remotes;
mod reply;
mod server_stream;
mod session;
mod sign_in;

pub use connection::{ConnectionCause, ConnectionFault};
pub use diagnosis::McpDiagnosis;
pub(super) use members::reads_as_boolean;
pub use other_lists::ListDefect;
pub use refusal::{NoServerCause, RefusalReason, UnfollowedRedirect};
pub use registration::{FailedStep, TrialFault};
pub use remotes::ProbedRemote;
pub(super) use remotes::{is_endpoint, observe};
pub use reply::ProtocolViolation;
pub use session::SessionLoss;
pub use sign_in::{OauthMetadataKind, SignInCause, SignInFault};
