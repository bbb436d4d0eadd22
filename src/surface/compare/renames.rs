//! Guesses which new name has taken the place of one that is gone.

use foldhash::HashMap;

/// Names are compared in pairs only while that is cheap.
const MAX_PAIRS: usize = 10_000;
const MIN_SIMILARITY: f64 = 0.6;

/// Something that was removed or added, and so may be one side of a renaming.
pub struct RenameCandidate<'a> {
    pub name: &'a str,
    /// What a renaming would leave as it is, the most telling first. An empty one tells nothing.
    pub clues: Vec<String>,
}

/// Gives, for each that is gone, the index in `added` of its likely new name.
pub fn find(gone: &[RenameCandidate], added: &[RenameCandidate]) -> Vec<Option<usize>> {
    let mut holders: HashMap<(usize, &str), Vec<usize>> = HashMap::default();
    for (index, rename_candidate) in added.iter().enumerate() {
        for (rank, clue) in rename_candidate.clues.iter().enumerate().filter(|(_, clue)| !clue.is_empty()) {
            holders.entry((rank, clue)).or_default().push(index);
        }
    }
    let by_clue = |old: &RenameCandidate| {
        let mut holders = old.clues.iter().enumerate().filter_map(|(rank, clue)| holders.get(&(rank, clue.as_str())));
        holders.find(|holders| holders.len() == 1).map(|holders| holders[0])
    };
    let by_name = |old: &RenameCandidate| {
        let scores = added.iter().map(|new| strsim::sorensen_dice(&letters(old.name), &letters(new.name)));
        let best = scores.enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
        best.filter(|(_, score)| *score >= MIN_SIMILARITY).map(|(index, _)| index)
    };
    let is_cheap = gone.len().saturating_mul(added.len()) <= MAX_PAIRS;
    let successor_of = |old: &RenameCandidate| match by_clue(old) {
        None if is_cheap => by_name(old),
        found => found,
    };
    gone.iter().map(successor_of).collect()
}

fn letters(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).take(100).flat_map(char::to_lowercase).collect()
}
