//! How many entries were left unchecked, and what would check the most of them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use crate::facts::next_step::NextStep;
use crate::text::{count, thousands};

/// The entries of one target, or of a whole run.
#[derive(Clone, Debug, Default, Serialize)]
pub struct EntryTotals {
    pub entries: usize,
    pub unchecked: usize,
    /// How many of the unchecked entries each step would take further.
    #[serde(skip)]
    pub next_steps: BTreeMap<NextStep, usize>,
}

impl EntryTotals {
    pub fn add(&mut self, other: &Self) {
        self.entries += other.entries;
        self.unchecked += other.unchecked;
        for (&step, entries) in &other.next_steps {
            *self.next_steps.entry(step).or_default() += entries;
        }
    }
}

impl fmt::Display for EntryTotals {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} of {} unchecked", thousands(self.unchecked), count(self.entries, "entry"))?;
        // Of the steps that reach equally many, the first is the least effort.
        let Some((&step, &reached)) = self.next_steps.iter().min_by_key(|(_, reached)| Reverse(**reached)) else {
            return Ok(());
        };
        let which = if reached < self.unchecked {
            format!("{} of them", thousands(reached))
        } else if reached == 1 {
            "it".into()
        } else {
            "them".into()
        };
        write!(f, "; to check {which}, {}", advice(step))
    }
}

fn advice(step: NextStep) -> &'static str {
    match step {
        NextStep::GoOnline => "pass --online",
        NextStep::Probe => "pass --probe",
        NextStep::RaiseLimit => "raise the limit that ended the run",
        NextStep::GiveCredentials => "give credentials with --header",
        NextStep::LintRunningSite => "lint the running site",
    }
}
