//! An ordered list of rules, indexed so that a path is tried only against the patterns that could match it.

use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use foldhash::HashMap;

use super::{Captures, Pattern, Specificity, Undecided};

/// The most that the patterns tried on one path may cost together.
const BUDGET: usize = 4000;
/// The end of a required text tells rules apart well enough, and keeps the automaton small.
const KEY_LENGTH: usize = 48;

/// Rules in the order of their file, each with the pattern of the paths that it applies to.
#[derive(Debug)]
pub struct RuleList<T> {
    rules: Vec<(Pattern, T)>,
    index: OnceLock<Index>,
}

#[derive(Debug)]
struct Index {
    /// The automaton that finds, in a path, the texts that patterns require.
    finder: Option<AhoCorasick>,
    /// The positions of the rules that require each of those texts.
    requiring: Vec<Vec<usize>>,
}

/// A rule whose pattern matched a path.
pub struct Match<'a, T> {
    /// The rule's position in the list.
    pub position: usize,
    pub rule: &'a T,
    pub captures: Captures,
    pub specificity: Specificity,
}

impl<T> Match<'_, T> {
    pub fn is_exact(&self) -> bool {
        self.specificity == Specificity::Exact
    }
}

impl<T> Default for RuleList<T> {
    fn default() -> Self {
        Self { rules: Vec::new(), index: OnceLock::new() }
    }
}

impl<T> RuleList<T> {
    pub fn push(&mut self, pattern: Pattern, rule: T) {
        self.rules.push((pattern, rule));
        self.index.take();
    }

    pub fn len(&self) -> usize {
        self.rules.len()
    }

    /// The rules that match, in their order. It is lazy, so a costly rule counts only when it is reached.
    pub fn matching<'a>(&'a self, path: &str) -> impl Iterator<Item = Result<Match<'a, T>, Undecided>> {
        let mut spent = 0;
        self.candidates(path).into_iter().filter_map(move |position| {
            let (pattern, rule) = &self.rules[position];
            spent += pattern.cost();
            if spent > BUDGET {
                return Some(Err(Undecided));
            }
            match pattern.find(path) {
                Ok(Some(captures)) => Some(Ok(Match { position, rule, captures, specificity: pattern.specificity() })),
                Ok(None) => None,
                Err(undecided) => Some(Err(undecided)),
            }
        })
    }

    pub fn first(&self, path: &str) -> Result<Option<Match<'_, T>>, Undecided> {
        self.matching(path).next().transpose()
    }

    /// The positions of the rules that could match, in order. The list is cut where the budget must run out.
    fn candidates(&self, path: &str) -> Vec<usize> {
        let index = self.index.get_or_init(|| Index::of(&self.rules));
        let Some(finder) = &index.finder else { return (0..self.rules.len().min(BUDGET + 1)).collect() };
        let mut texts: Vec<usize> =
            finder.find_overlapping_iter(path).map(|found| found.pattern().as_usize()).collect();
        texts.sort_unstable();
        texts.dedup();
        let rules = texts.into_iter().flat_map(|text| index.requiring[text].iter().take(BUDGET + 1));
        let mut positions: Vec<usize> = rules.copied().collect();
        positions.sort_unstable();
        positions.truncate(BUDGET + 1);
        positions
    }
}

impl Index {
    fn of<T>(rules: &[(Pattern, T)]) -> Self {
        let mut texts = Vec::new();
        let mut requiring: Vec<Vec<usize>> = Vec::new();
        let mut numbers = HashMap::<Vec<u8>, usize>::default();
        for (position, (pattern, _)) in rules.iter().enumerate() {
            let text = key(pattern);
            let number = *numbers.entry(text.clone()).or_insert_with(|| {
                texts.push(text);
                requiring.push(Vec::new());
                requiring.len() - 1
            });
            requiring[number].push(position);
        }
        let mut builder = AhoCorasick::builder();
        builder.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::NoncontiguousNFA)).prefilter(false);
        Self { finder: builder.build(texts).ok(), requiring }
    }
}

/// The text under which a pattern is indexed.
fn key(pattern: &Pattern) -> Vec<u8> {
    let text = pattern.required_text();
    // The automaton ignores the case of ASCII letters only. Every path holds a slash, so that key always matches.
    if text.is_empty() || (pattern.any_case && !text.is_ascii()) {
        return b"/".into();
    }
    let start = if pattern.is_exact() { 0 } else { text.len().saturating_sub(KEY_LENGTH) };
    text.as_bytes()[start..].to_ascii_lowercase()
}
