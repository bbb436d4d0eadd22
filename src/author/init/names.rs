//! Names made from other people's text, and kept apart by a number.

use foldhash::{HashMap, HashSet};

use crate::site::urn;

const MAX_SLUG: usize = 64;

/// Lower-case words that are safe in an identifier and in a file's name. `None` if the text has none.
pub fn slug(text: &str) -> Option<String> {
    let lower = text.to_lowercase();
    let words =
        lower.split(|c| !urn::is_plain(c)).map(|word| word.trim_matches(['.', '-'])).filter(|word| !word.is_empty());
    let mut slug = Vec::from_iter(words).join("-");
    slug.truncate(MAX_SLUG);
    Some(slug.trim_end_matches(['.', '-']).to_owned()).filter(|slug| !slug.is_empty())
}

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
    fn a_slug_is_one_plain_name() {
        let slugs = ["Orders API (v2.1)", "../../etc/passwd", "天気", ".."].map(slug);
        assert_eq!(slugs, [Some("orders-api-v2.1".into()), Some("etc-passwd".into()), None, None]);
    }

    #[test]
    fn a_number_skips_what_is_taken() {
        let mut names = Names::default();
        names.reserve("A-2");
        assert_eq!([(); 3].map(|()| names.claim("a")), ["a", "a-3", "a-4"]);
    }
}
