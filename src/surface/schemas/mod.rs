//! Compares two JSON Schemas by what they allow, in any draft and in OpenAPI's dialects.
//!
//! The question "does one allow all that the other does?" is asked in both directions, a level at a time. Each pair of
//! subschemas is a vertex in a graph that is built once and without recursion, so a recursive schema ends, and one that
//! many operations share is compared once.
//!
//! In each direction the *source* is the schema whose values are taken, and the *target* is the one that must allow them.

mod counterexample;
mod describe;
mod discriminator;
mod expand;
mod graph;
mod identifiers;
mod keywords;
mod limits;
mod references;
mod stored;
mod subset;
#[cfg(test)]
mod tests;
mod validate;
mod variant;

pub use graph::Comparer;
pub use identifiers::with_plain_references;
pub use references::References;
pub use stored::{SchemaTable, StoredSchema};

use variant::Type;

/// What the values of a schema are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A tool's input.
    Arguments,
    /// A value in a URL or a header.
    Parameter,
    RequestBody,
    Result,
}

impl Role {
    fn is_input(self) -> bool {
        self != Self::Result
    }

    fn harmful_direction(self) -> Direction {
        if self.is_input() { Direction::Narrowing } else { Direction::Widening }
    }

    /// The keyword that marks a member as never sent this way.
    fn absent_mark(self) -> Option<&'static str> {
        match self {
            Self::Arguments => None,
            Self::Parameter | Self::RequestBody => Some("readOnly"),
            Self::Result => Some("writeOnly"),
        }
    }

    /// A URL cannot spell null. FastAPI and others list it to mean "optional".
    fn can_carry(self, kind: Type) -> bool {
        self != Self::Parameter || kind != Type::Null
    }
}

/// Which of the two questions is asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Direction {
    /// What did the old schema allow that the new one does not?
    Narrowing,
    /// What does the new schema allow that the old one did not?
    Widening,
}

impl Direction {
    fn source_and_target<T>(self, old: T, new: T) -> [T; 2] {
        if self == Self::Narrowing { [old, new] } else { [new, old] }
    }
}

/// A schema spreads into too many variants, or comparing it took all the steps that there were.
#[derive(Clone, Copy, Debug)]
pub struct TooComplex;

/// The steps that one API's tools or operations have between them.
const SHARED_STEPS: usize = 40_000_000;
/// No tool or operation gets more steps than this, so that some are left for the others.
const MOST_STEPS_EACH: usize = 20_000_000;
/// Each gets this many even when the shared steps are used up, which is plenty for an ordinary schema.
const LEAST_STEPS_EACH: usize = 100_000;

/// The steps that are left. Counting them, and not time, keeps the result the same on every machine.
pub struct StepBudget {
    /// For the tool or operation at hand.
    own: usize,
    /// For those after it.
    shared: usize,
}

impl Default for StepBudget {
    fn default() -> Self {
        Self { own: MOST_STEPS_EACH, shared: SHARED_STEPS - MOST_STEPS_EACH }
    }
}

impl StepBudget {
    fn of(steps: usize) -> Self {
        Self { own: steps, shared: 0 }
    }

    /// Gives the next tool or operation its share.
    pub fn begin_next(&mut self) {
        let left = self.own + self.shared;
        self.own = left.clamp(LEAST_STEPS_EACH, MOST_STEPS_EACH);
        self.shared = left.saturating_sub(self.own);
    }

    fn spend(&mut self, steps: usize) -> Result<(), TooComplex> {
        if steps > self.own {
            self.own = 0;
            return Err(TooComplex);
        }
        self.own -= steps;
        Ok(())
    }
}
