//! What agents can call on a site: read from it, stored as a snapshot, and compared with another release's.

mod change;
mod compare;
mod masked;
mod model;
mod read;
mod schemas;
pub mod snapshot;

pub use change::{Change, Effect};
pub use compare::{Comparison, Difference, DifferenceKind, SkipCause, compare};
pub use masked::MaskedTexts;
pub use model::{Surface, UnreadReason};
pub use read::{read, unread_catalogs};
