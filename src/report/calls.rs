//! What became of the calls that `--calls` lists.

use serde::Serialize;

use super::Report;
use crate::facts::calls::CallStatus;
use crate::named::Named;
use crate::text::{self, clip};

/// One listed call.
#[derive(Clone, Debug, Serialize)]
pub struct Call {
    pub tool: String,
    /// The identifier of its entry, if that is known.
    pub identifier: Option<String>,
    pub status: CallStatus,
}

impl Report {
    /// Each status that a call has, with the names of those calls as a harmless line.
    pub(crate) fn calls_by_status(&self) -> Vec<(&'static str, String)> {
        let mut lines = Vec::new();
        for &status in CallStatus::ALL {
            let calls = self.calls.iter().filter(|call| call.status == status);
            let names = text::list(calls.map(|call| clip(&call.tool, 60)), "and");
            if !names.is_empty() {
                lines.push((status.id(), text::line(&names)));
            }
        }
        lines
    }
}
