//! Deterministic ranking by shared words. A rare word counts for more, and so does one nearer to the tool itself.

use foldhash::{HashMap, HashSet};
use rust_stemmers::{Algorithm, Stemmer};

use crate::calls::{Action, Candidate, arguments, consent};
use crate::text::{clip, split_words};

const STOP_WORDS: &str = "\
    a about all am an and any are as at be been by can could did do does for from get give has have help here how i if \
    in is it its let like me my need of on or our please s should show so some t tell that the their there these this to \
    us use want was we were what when where which who will with would you your";
const QUESTION_WORDS: &str = "are did do does has have how is was were what when where which who why will";

const NAME_WEIGHT: f64 = 6.0;
/// The first sentence of a description says what a tool does. The rest often speaks of other tools.
const SUMMARY_WEIGHT: f64 = 4.0;
const DETAIL_WEIGHT: f64 = 1.5;
const ARGUMENTS_WEIGHT: f64 = 1.0;
const ENTRY_WEIGHT: f64 = 2.0;
const MAX_SUMMARY: usize = 160;

/// A stem that only begins another, as those of "delivered" and "delivery" do, counts for this share.
const PREFIX_SHARE: f64 = 0.6;
const SHORTEST_PREFIX: usize = 4;
/// A candidate gains up to this share for how much of its name the goal has.
const WHOLE_NAME_BONUS: f64 = 0.5;
/// For a question, a candidate that may change something keeps only this share.
const WRITER_SHARE: f64 = 0.7;
/// A score is multiplied by this and rounded up. Scores that are closer than that are a tie.
const SCORE_SCALE: f64 = 3.0;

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

/// The words of a goal that carry its meaning, each once.
struct Goal {
    words: Vec<String>,
    stems: Vec<String>,
    is_question: bool,
}

/// How strongly one candidate has the goal's words.
struct Weights {
    /// One for each word of the goal.
    of_words: Vec<f64>,
    /// The share of the words in its name that the goal has.
    name_share: f64,
}

/// Gives the matches, best first. With `exact_name`, only candidates of that name match.
pub fn rank<'a>(
    goal: &str,
    candidates: &'a [Candidate<'a>],
    exact_name: Option<&str>,
    given: &[(&str, &str)],
) -> Vec<Match<'a>> {
    let goal = Goal::parse(goal);
    let weights = goal.weigh(candidates);
    let rarities: Vec<f64> = (0..goal.words.len()).map(|word| rarity(word, &weights)).collect();

    let mut matches = Vec::new();
    for (candidate, weights) in candidates.iter().zip(&weights) {
        let mut words = Vec::new();
        let mut score = 0.0;
        for (index, &weight) in weights.of_words.iter().enumerate() {
            if weight > 0.0 {
                words.push(goal.words[index].clone());
                // The root lets several of the goal's words outweigh one word in a name.
                score += weight.sqrt() * rarities[index];
            }
        }
        let is_match = match exact_name {
            Some(name) => candidate.is_named(name),
            None => !words.is_empty(),
        };
        if !is_match {
            continue;
        }
        score *= 1.0 + WHOLE_NAME_BONUS * weights.name_share;
        if goal.is_question && consent::risk(&candidate.action).is_some() {
            score *= WRITER_SHARE;
        }
        let merit = Merit {
            score: (score * SCORE_SCALE).ceil() as u32,
            takes_given_arguments: arguments::takes(candidate, given),
            is_callable: candidate.obstacle().is_none(),
        };
        matches.push(Match { candidate, words, merit });
    }
    matches.sort_by_key(|found| std::cmp::Reverse(found.merit));
    put_tool_before_documents(&mut matches);
    matches
}

/// A document about a task shares more words with a goal than the tool that does the task. So the best tool goes before
/// a document, if it has at least half of the words that the document has.
fn put_tool_before_documents(matches: &mut [Match]) {
    let documents = matches.iter().take_while(|found| matches!(found.candidate.action, Action::Document)).count();
    let Some(tool) = matches.get(documents) else { return };
    let is_about_it = |document: &Match| {
        let shared = document.words.iter().filter(|word| tool.words.contains(word)).count();
        2 * shared >= document.words.len()
    };
    if tool.merit.is_callable && matches[..documents].iter().all(is_about_it) {
        matches[..=documents].rotate_right(1);
    }
}

impl Goal {
    fn parse(text: &str) -> Self {
        let mut words = Vec::new();
        for typed in text.split_whitespace() {
            // A name such as "GitHub" stays whole, while one such as `getWeather` is parted at its capitals.
            if typed.starts_with(char::is_uppercase) {
                words.extend(content_words(&typed.to_lowercase()));
            } else {
                words.extend(content_words(typed));
            }
        }
        // A number is a value for the tool, and says nothing of which tool it is.
        words.retain(|word| !word.chars().all(|c| c.is_ascii_digit()));
        let mut seen = HashSet::default();
        words.retain(|word| seen.insert(stem(word)));
        let stems = words.iter().map(|word| stem(word)).collect();
        let is_question = split_words(text).first().is_some_and(|first| is_among(first, QUESTION_WORDS));
        Self { words, stems, is_question }
    }

    fn weigh(&self, candidates: &[Candidate]) -> Vec<Weights> {
        // The tools of one entry share its text, which is split only once.
        let mut by_entry = HashMap::default();
        let mut all = Vec::new();
        for candidate in candidates {
            let name = self.found_in(&candidate.name);
            let summary = self.found_in(&clip(first_sentence(&candidate.description), MAX_SUMMARY));
            let detail = self.found_in(&candidate.description);
            let arguments = self.found_in(&arguments::describe(candidate));
            let entry = by_entry.entry(candidate.context.as_ptr()).or_insert_with(|| self.found_in(&candidate.context));
            let weight = |word: usize| {
                let in_description = f64::max(SUMMARY_WEIGHT * summary[word], DETAIL_WEIGHT * detail[word]);
                let in_prose = f64::max(in_description, ARGUMENTS_WEIGHT * arguments[word]);
                NAME_WEIGHT * name[word] + in_prose + ENTRY_WEIGHT * entry[word]
            };
            let name_length = content_words(&candidate.name).len().max(1);
            all.push(Weights {
                of_words: (0..self.words.len()).map(weight).collect(),
                name_share: f64::min(1.0, name.iter().sum::<f64>() / name_length as f64),
            });
        }
        all
    }

    /// Gives, for each word of the goal, how well a text has it: from 0 to 1.
    fn found_in(&self, text: &str) -> Vec<f64> {
        // Capitals part the words of `getWeather`, but not those of "GitHub", so both readings count.
        let mut words = HashSet::from_iter(content_words(text));
        words.extend(content_words(&text.to_lowercase()));
        let stems: HashSet<String> = words.iter().map(|word| stem(word)).collect();
        let strength = |wanted: &String| {
            if stems.contains(wanted) {
                1.0
            } else if stems.iter().any(|other| begins(wanted, other) || begins(other, wanted)) {
                PREFIX_SHARE
            } else {
                0.0
            }
        };
        self.stems.iter().map(strength).collect()
    }
}

fn begins(short: &str, long: &str) -> bool {
    short.len() >= SHORTEST_PREFIX && long.starts_with(short)
}

fn first_sentence(text: &str) -> &str {
    let text = text.trim_start();
    let end = [". ", ".\n", "\n\n"].iter().filter_map(|mark| text.find(mark)).min();
    &text[..end.unwrap_or(text.len())]
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn content_words(text: &str) -> Vec<String> {
    let mut words = split_words(text);
    words.retain(|word| !is_among(word, STOP_WORDS));
    words
}

fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into()
}

/// The fewer candidates have a word, the more it counts.
fn rarity(word: usize, weights: &[Weights]) -> f64 {
    let having = weights.iter().filter(|weights| weights.of_words[word] > 0.0).count();
    (1.0 + weights.len() as f64 / having.max(1) as f64).log2()
}
