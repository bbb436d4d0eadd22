//! The read-only MCP probe, the session in which calls are made, and the trial registration.
//!
//! MCP has two protocols. The modern one, since version 2026-07-28, begins with `server/discover`. The older one
//! begins with the `initialize` handshake.

mod advertised;
mod channel;
mod conversation;
mod events;
mod handshake;
mod http;
mod listing;
mod login_page;
mod pipes;
mod registration;
mod retries;
mod server_stream;
mod session;
mod shared_stream;
mod sign_in;
mod stdio;
mod streamable;

pub use advertised::{AdvertisedEndpoint, advertised_endpoints};
pub use conversation::probe;
pub use registration::register;
pub use session::{Session, SessionError};
pub use sign_in::issuer_metadata;
pub use stdio::probe_command;

/// This many requests are reserved for one probe: every page, the handshakes, and room for retries.
pub const MAX_REQUESTS_PER_PROBE: usize = 256;
