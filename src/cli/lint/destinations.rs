//! Keeps the files that a run writes apart from each other, and from those that it reads.

use std::path::Path;

use foldhash::HashSet;

use crate::cli::CommandError;
use crate::files::{Destination, Identity};

/// The files that a run will write.
#[derive(Default)]
pub struct Destinations(HashSet<Identity>);

impl Destinations {
    pub fn add(&mut self, path: &Path) -> Result<(), CommandError> {
        let is_replaced = path != "-" && Destination::of(path) == Destination::File;
        if is_replaced && !self.0.insert(Identity::of(path)) {
            return Err(format!("two reports would be written to {}", path.display()).into());
        }
        Ok(())
    }

    /// Fails if the run would write over a file that it reads.
    pub fn check_input(&self, input: &Path) -> Result<(), CommandError> {
        if !self.0.is_empty() && self.0.contains(&Identity::of(input)) {
            return Err(format!("a report would overwrite {}, which this run reads", input.display()).into());
        }
        Ok(())
    }
}
