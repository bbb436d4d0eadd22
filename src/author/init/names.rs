//! Names that are kept apart by a number.

use foldhash::{HashMap, HashSet};

/// Hands out names that differ from each other, whatever their case.
#[derive(Default)]
pub struct Names {
    taken: HashSet<String>,
    /// The number that each stem last got, so that no search starts over.
    last_number: HashMap<String, usize>,
}

impl Names {
    pub fn reserve(&mut self, name: &str) {
        self.taken.insert(name.to_lowercase());
    }

    /// The stem, or the first free one of `stem-2`, `stem-3` and so on.
    pub fn claim(&mut self, stem: &str) -> String {
        let number = self.last_number.entry(stem.into()).or_default();
        loop {
            *number += 1;
            let name = if *number == 1 { stem.into() } else { format!("{stem}-{number}") };
            if self.taken.insert(name.to_lowercase()) {
                return name;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_skips_what_is_taken() {
        let mut names = Names::default();
        names.reserve("A-2");
        assert_eq!([(); 3].map(|()| names.claim("a")), ["a", "a-3", "a-4"]);
    }
}
