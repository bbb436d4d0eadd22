//! Finds the few wildcard patterns that could match a text, out of as many as a catalog has entries.
//!
//! Without this index, an ignore for each entry would be tried on each finding, which takes quadratic time.

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use foldhash::HashMap;

/// Each item is filed under the rarest plain piece of its patterns. A text that matches must hold that piece.
pub struct WildcardIndex {
    finder: Option<AhoCorasick>,
    /// For each piece that the finder knows, the items filed under it.
    items_by_piece: Vec<Vec<usize>>,
    /// The items whose patterns have no plain piece.
    unindexed: Vec<usize>,
}

impl WildcardIndex {
    /// Takes each item's number with its patterns.
    pub fn new(items: &[(usize, Vec<&str>)]) -> Self {
        let mut uses = HashMap::<&str, usize>::default();
        for piece in items.iter().flat_map(|(_, patterns)| pieces(patterns)) {
            *uses.entry(piece).or_default() += 1;
        }
        let mut by_piece = HashMap::<&str, Vec<usize>>::default();
        let mut unindexed = Vec::new();
        for (item, patterns) in items {
            match pieces(patterns).min_by_key(|piece| (uses[piece], std::cmp::Reverse(piece.len()))) {
                Some(piece) => by_piece.entry(piece).or_default().push(*item),
                None => unindexed.push(*item),
            }
        }
        let (keys, items_by_piece): (Vec<&str>, Vec<Vec<usize>>) = by_piece.into_iter().unzip();
        let finder = AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(keys).ok();
        Self { finder, items_by_piece, unindexed }
    }

    /// The items that may match one of these texts, in order. No item that does match is left out.
    pub fn candidates<'t>(&self, texts: impl Iterator<Item = &'t str>) -> Vec<usize> {
        let mut found: Vec<usize> = match &self.finder {
            Some(finder) => {
                texts.flat_map(|text| finder.find_overlapping_iter(text)).map(|at| at.pattern().as_usize()).collect()
            }
            None => (0..self.items_by_piece.len()).collect(),
        };
        found.sort_unstable();
        found.dedup();
        let mut items: Vec<usize> =
            found.into_iter().flat_map(|piece| &self.items_by_piece[piece]).chain(&self.unindexed).copied().collect();
        items.sort_unstable();
        items
    }
}

fn pieces<'a>(patterns: &[&'a str]) -> impl Iterator<Item = &'a str> {
    patterns.iter().flat_map(|pattern| pattern.split(['*', '?'])).filter(|piece| !piece.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_meets_only_the_patterns_that_could_match_it() {
        let patterns = ["urn:air:a.test:*:orders", "urn:air:a.test:*:tides", "*", "urn:air:a.test:v?:ord*"];
        let items: Vec<_> = patterns.iter().map(|pattern| vec![*pattern]).enumerate().chain([(4, vec![])]).collect();
        let index = WildcardIndex::new(&items);
        assert_eq!(index.candidates(["urn:air:a.test:v1:orders"].into_iter()), [0, 2, 3, 4]);
        assert_eq!(index.candidates(["urn:air:a.test:a:tides"].into_iter()), [1, 2, 4]);
        assert_eq!(index.candidates([].into_iter()), [2, 4]);
    }
}
