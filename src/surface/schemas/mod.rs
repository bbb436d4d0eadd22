//! Compares two JSON Schemas by what they allow, in any draft and in OpenAPI's dialects.
//!
//! The question "does one allow all that the other does?" is asked in both directions, a level at a time. Each pair of
//! subschemas is a vertex in a graph that is built once and without recursion, so a recursive schema ends, and one that
//! many operations share is compared once.
//!
//! In each direction the *source* is the schema whose values are taken, and the *target* is the one that must allow them.

mod describe;
mod expand;
mod graph;
mod keywords;
mod limits;
mod references;
mod subset;
#[cfg(test)]
mod tests;
mod variant;

pub use graph::Comparer;
pub use references::References;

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

/// A schema spreads into too many variants, or comparing it took all the steps that there were.
#[derive(Clone, Copy, Debug)]
pub struct TooComplex;

/// The steps that are left. Counting them, and not time, keeps the result the same on every machine.
pub struct StepBudget(usize);

impl Default for StepBudget {
    fn default() -> Self {
        Self(20_000_000)
    }
}

impl StepBudget {
    fn spend(&mut self, steps: usize) -> Result<(), TooComplex> {
        if steps > self.0 {
            self.0 = 0;
            return Err(TooComplex);
        }
        self.0 -= steps;
        Ok(())
    }
}
