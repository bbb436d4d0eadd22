//! Deterministic ranking by shared words. A rare word counts for more, and so does one nearer to the tool itself.

use foldhash::{HashMap, HashSet};

use super::arguments;
use super::candidates::Candidate;

const STOP_WORDS: &str = "\
    a about all am an and any are as at be by can could did do does for from get give has have help here how i if \
    in is it its let like me my need of on or our please s should show so some t tell that the their there this to \
    us use want was we what when where which who will with would you your";
const NAME_WEIGHT: u32 = 3;
const DESCRIPTION_WEIGHT: u32 = 2;
const ENTRY_WEIGHT: u32 = 1;

/// A candidate that matches the goal.
pub struct Match<'a> {
    pub candidate: &'a Candidate<'a>,
    /// The words of the goal that the candidate has.
    pub words: Vec<String>,
    pub merit: Merit,
}

/// What matches are ordered by. Each field breaks a tie in the one before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Merit {
    pub score: u32,
    takes_given_arguments: bool,
    is_callable: bool,
}

/// Splits a text at spaces, punctuation and capitals, and gives its words in lower case.
pub fn split_words(text: &str) -> Vec<String> {
    // Chinese and Japanese put no spaces between words, so each character counts as one.
    let is_ideograph = |c| ('\u{3040}'..='\u{9fff}').contains(&c);
    let mut spaced = String::new();
    let mut previous = ' ';
    for c in text.chars() {
        let starts_word = (previous.is_lowercase() && c.is_uppercase()) || is_ideograph(c) || is_ideograph(previous);
        if starts_word {
            spaced.push(' ');
        }
        spaced.extend(c.to_lowercase());
        previous = c;
    }
    spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(String::from).collect()
}

fn words(text: &str) -> Vec<String> {
    let mut words = split_words(text);
    words.retain(|word| !STOP_WORDS.split(' ').any(|stop| stop == word));
    words
}

fn stem(word: &str) -> String {
    let without = |suffix| word.strip_suffix(suffix).filter(|stem| stem.len() >= 3 && !word.ends_with("ss"));
    if let Some(stem) = without("ies") {
        return format!("{stem}y");
    }
    ["ing", "es", "ed", "s", "e"].into_iter().find_map(without).unwrap_or(word).into()
}

/// Gives the matches, best first. With `exact_name`, only candidates of that name match.
pub fn rank<'a>(
    goal: &str,
    candidates: &'a [Candidate<'a>],
    exact_name: Option<&str>,
    given: &[(&str, &str)],
) -> Vec<Match<'a>> {
    let mut goal_words = words(goal);
    let mut seen = HashSet::default();
    goal_words.retain(|word| seen.insert(stem(word)));
    let weights = weigh(&goal_words, candidates);
    let rarities: Vec<u32> = (0..goal_words.len()).map(|word| rarity(word, &weights)).collect();

    let mut matches = Vec::new();
    for (candidate, candidate_weights) in candidates.iter().zip(&weights) {
        let mut words = Vec::new();
        let mut score = 0;
        for (index, &weight) in candidate_weights.iter().enumerate() {
            if weight > 0 {
                words.push(goal_words[index].clone());
                score += weight * rarities[index];
            }
        }
        let is_match = match exact_name {
            Some(name) => candidate.is_named(name),
            None => !words.is_empty(),
        };
        if is_match {
            let takes_given_arguments = arguments::takes(candidate, given);
            let merit = Merit { score, takes_given_arguments, is_callable: candidate.obstacle().is_none() };
            matches.push(Match { candidate, words, merit });
        }
    }
    matches.sort_by_key(|found| std::cmp::Reverse(found.merit));
    matches
}

/// Gives, for each candidate, the weight that each word of the goal has in it.
fn weigh(goal_words: &[String], candidates: &[Candidate]) -> Vec<Vec<u32>> {
    let weights_in = |text: &str, weight: u32| -> Vec<u32> {
        let stems: HashSet<String> = words(text).iter().map(|word| stem(word)).collect();
        goal_words.iter().map(|word| if stems.contains(&stem(word)) { weight } else { 0 }).collect()
    };
    // The tools of one entry share its text, which is split only once.
    let mut by_entry = HashMap::default();
    let mut weights = Vec::new();
    for candidate in candidates {
        let name = weights_in(&candidate.name, NAME_WEIGHT);
        let description = weights_in(&candidate.description, DESCRIPTION_WEIGHT);
        let entry =
            by_entry.entry(candidate.context.as_ptr()).or_insert_with(|| weights_in(&candidate.context, ENTRY_WEIGHT));
        weights.push((0..goal_words.len()).map(|word| name[word] + description[word] + entry[word]).collect());
    }
    weights
}

/// A word counts one more time for each halving of the share of candidates that have it.
fn rarity(word: usize, weights: &[Vec<u32>]) -> u32 {
    let having = weights.iter().filter(|candidate_weights| candidate_weights[word] > 0).count();
    1 + (weights.len().max(1) / having.max(1)).ilog2()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_meet_across_case_styles_and_endings() {
        let stems = |text| words(text).iter().map(|word| stem(word)).collect::<Vec<_>>();
        assert_eq!(stems("findOrders list_cities pricing"), stems("Find the order, listing my city's prices"));
    }
}
