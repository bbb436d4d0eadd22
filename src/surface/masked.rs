//! A snapshot has asterisks in place of secrets. A comparison must not take those for a change.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::document::{Document, Node};
use crate::secrets::Secrets;

/// Masks are at least this long, but for those of a few secrets that are known by their shape.
const USUAL_MASK: &str = "*****";
/// How many masked texts of one length a text is held against.
const MAX_OF_ONE_LENGTH: usize = 64;

/// The texts of a snapshot in which something may be masked.
#[derive(Default)]
pub struct MaskedTexts {
    /// Each text with asterisks, by what is left of it when every run of them is cut to one.
    by_outline: HashMap<String, Vec<String>>,
    /// The texts that have a mask and something beside it, by their length.
    by_length: HashMap<usize, Vec<String>>,
    /// Every text of the snapshot. It is empty if none has an asterisk.
    all: HashSet<String>,
}

impl MaskedTexts {
    pub fn of(snapshot: &Arc<Document>) -> Self {
        let mut texts = Self::default();
        if snapshot.text().contains('*')
            && let Some(root) = snapshot.root()
        {
            texts.add_all(root);
        }
        texts
    }

    fn add_all(&mut self, node: Node) {
        if let Some(text) = node.as_str() {
            self.add(text);
        }
        for child in node.items().chain(node.members().flat_map(|(name, value)| [name, value])) {
            self.add_all(child);
        }
    }

    fn add(&mut self, text: &str) {
        let is_new = self.all.insert(text.into());
        if !is_new || !text.contains('*') {
            return;
        }
        self.by_outline.entry(outline(text)).or_default().push(text.into());
        if text.contains(USUAL_MASK) && text.contains(|c| c != '*') {
            self.by_length.entry(text.len()).or_default().push(text.into());
        }
    }

    /// Gives a text of today as the snapshot has it, if they differ only in what is masked. Any other text stays true.
    ///
    /// `secrets` are all the values that the snapshot's writer may have masked.
    pub fn as_recorded(&self, text: &str, secrets: &Secrets) -> String {
        if self.by_outline.is_empty() || self.all.contains(text) {
            return text.into();
        }
        self.with_secrets_masked(text, secrets).or_else(|| self.with_any_part_masked(text)).unwrap_or(text).into()
    }

    /// A secret may have been replaced by one of another length since the snapshot was written.
    fn with_secrets_masked(&self, text: &str, secrets: &Secrets) -> Option<&str> {
        let masked = secrets.mask(text);
        if masked == text {
            return None;
        }
        let recorded = self.all.get(&*masked).or_else(|| self.by_outline.get(&outline(&masked))?.first())?;
        Some(recorded)
    }

    /// The snapshot's writer may have known a secret that this run was not given.
    fn with_any_part_masked(&self, text: &str) -> Option<&str> {
        let fits = |recorded: &&String| recorded.bytes().zip(text.bytes()).all(|(old, new)| old == new || old == b'*');
        let recorded = self.by_length.get(&text.len())?.iter().take(MAX_OF_ONE_LENGTH).find(fits)?;
        Some(recorded)
    }
}

fn outline(text: &str) -> String {
    let mut characters: Vec<char> = text.chars().collect();
    characters.dedup_by(|one, other| *one == '*' && *other == '*');
    characters.into_iter().collect()
}
