//! robots.txt as RFC 9309 reads it: its lines, and what its rules for all crawlers say of a URL.

use std::fmt::Write;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use url::{Position, Url};

/// What RFC 9309 §2.5 asks a crawler to read.
const MAX_SIZE: usize = 500 << 10;
/// How many wildcards may be in play at once for one URL. Real files have a handful.
const MAX_OPEN_PATTERNS: usize = 256;
/// In a normalised pattern these two bytes are always the special characters.
const WILDCARD: u8 = b'*';
const END: u8 = b'$';

/// One `key: value` line.
pub struct Line<'a> {
    pub key: &'a str,
    pub value: &'a str,
    /// The span of the value, or of the key if the value is empty.
    pub span: Range<usize>,
}

/// Every `key: value` line.
pub fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    text.split(['\r', '\n']).filter_map(move |line| {
        let (key, value) = line.split('#').next()?.split_once(':')?;
        let key = key.trim();
        let value = value.trim();
        let shown = if value.is_empty() { key } else { value };
        let start = shown.as_ptr() as usize - text.as_ptr() as usize;
        Some(Line { key, value, span: start..start + shown.len() })
    })
}

/// Whether crawlers may fetch a URL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Access {
    Allowed,
    /// The span is that of the value of the `Disallow` that bars it.
    Barred(Range<usize>),
    /// Too many patterns match a part of the URL.
    TooComplex,
}

struct Rule {
    length: usize,
    allows: bool,
    span: Range<usize>,
}

impl Rule {
    /// The longest pattern wins, then `Allow`, then the earlier line.
    fn rank(&self) -> impl Ord + use<> {
        (self.length, self.allows, std::cmp::Reverse(self.span.start))
    }
}

/// A node in the tree of patterns.
type State = u32;
const START: State = 0;

/// The rules for `User-agent: *`, as one tree of patterns, so that a URL costs the same however many there are.
#[derive(Default)]
pub struct Rules {
    transitions: HashMap<(State, u8), State>,
    /// Each rule, by the state in which its pattern ends.
    rules: HashMap<State, Rule>,
}

impl Rules {
    pub fn for_all_crawlers(text: &str) -> Self {
        let mut rules = Self::default();
        let mut applies = false;
        let mut group_has_rules = true;
        for line in lines(whole_lines_within_limit(text)) {
            match line.key.to_ascii_lowercase().as_str() {
                "user-agent" => {
                    let names_all = line.value.split_whitespace().next() == Some("*");
                    applies = names_all || (applies && !group_has_rules);
                    group_has_rules = false;
                }
                "allow" | "disallow" => {
                    group_has_rules = true;
                    if applies && !line.value.is_empty() {
                        rules.add(line);
                    }
                }
                // Other records, such as `Crawl-delay`, neither start nor end a group (§2.2.4).
                _ => {}
            }
        }
        rules
    }

    /// Adds the rule of an `Allow` or `Disallow` line.
    fn add(&mut self, line: Line) {
        let (open, end) = match line.value.strip_suffix('$') {
            Some(open) => (open, "$"),
            None => (line.value, ""),
        };
        let pattern = open.split('*').map(normalise).collect::<Vec<_>>().join("*") + end;
        let mut symbols = pattern.as_bytes().to_vec();
        symbols.dedup_by(|next, previous| *next == WILDCARD && *previous == WILDCARD);
        let mut state = START;
        for symbol in symbols {
            let fresh = self.transitions.len() as State + 1;
            state = *self.transitions.entry((state, symbol)).or_insert(fresh);
        }
        let rule = Rule { length: pattern.len(), allows: line.key.eq_ignore_ascii_case("allow"), span: line.span };
        if self.rules.get(&state).is_none_or(|rival| rule.rank() > rival.rank()) {
            self.rules.insert(state, rule);
        }
    }

    pub fn access(&self, url: &Url) -> Access {
        let mut matcher = Matcher { tree: self, wildcards: Vec::new(), seen: HashSet::default(), best: None };
        let mut states = vec![START];
        matcher.enter(START);
        for symbol in normalise(&url[Position::BeforePath..Position::AfterQuery]).bytes().chain([END]) {
            // A wildcard, once reached, can take in any number of characters.
            states.extend(&matcher.wildcards);
            if states.len() > MAX_OPEN_PATTERNS {
                return Access::TooComplex;
            }
            states = states.iter().filter_map(|&state| self.transitions.get(&(state, symbol)).copied()).collect();
            for &state in &states {
                matcher.enter(state);
            }
        }
        match matcher.best {
            Some(rule) if !rule.allows && url.path() != "/robots.txt" => Access::Barred(rule.span.clone()),
            _ => Access::Allowed,
        }
    }
}

/// Walks the tree along one URL, and keeps the best rule that has matched.
struct Matcher<'a> {
    tree: &'a Rules,
    wildcards: Vec<State>,
    seen: HashSet<State>,
    best: Option<&'a Rule>,
}

impl Matcher<'_> {
    fn enter(&mut self, state: State) {
        let matched = self.tree.rules.get(&state);
        self.best = self.best.into_iter().chain(matched).max_by_key(|rule| rule.rank());
        if let Some(&wildcard) = self.tree.transitions.get(&(state, WILDCARD))
            && self.seen.insert(wildcard)
        {
            self.wildcards.push(wildcard);
            self.enter(wildcard);
        }
    }
}

/// Half a pattern would bar more than the whole one does.
fn whole_lines_within_limit(text: &str) -> &str {
    if text.len() <= MAX_SIZE {
        return text;
    }
    let start = &text[..text.floor_char_boundary(MAX_SIZE)];
    &start[..start.rfind(['\r', '\n']).unwrap_or(0)]
}

/// One spelling for each character (§2.2.2): an escaped delimiter stays escaped, and `*` and `$` always are.
fn normalise(text: &str) -> String {
    let mut normal = String::with_capacity(text.len());
    let mut rest = text.as_bytes();
    while let [first, after @ ..] = rest {
        let escaped = match after.get(..2) {
            Some(digits) if *first == b'%' => hex::decode(digits).ok(),
            _ => None,
        };
        let byte = escaped.as_ref().map_or(*first, |decoded| decoded[0]);
        let is_unreserved = byte.is_ascii_alphanumeric() || b"-._~'".contains(&byte);
        if is_unreserved || (escaped.is_none() && b":/?[]@!&()+,;=".contains(&byte)) {
            normal.push(byte.into());
        } else {
            let _ = write!(normal, "%{byte:02X}");
        }
        rest = if escaped.is_some() { &after[2..] } else { after };
    }
    normal
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The pattern that bars a path, if one does.
    fn barring<'a>(text: &'a str, path: &str) -> Option<&'a str> {
        match Rules::for_all_crawlers(text).access(&Url::parse(&format!("https://shop.test{path}")).unwrap()) {
            Access::Barred(span) => Some(&text[span]),
            Access::Allowed => None,
            Access::TooComplex => panic!("too complex: {text}"),
        }
    }

    #[test]
    fn groups_are_read_by_the_rfc() {
        for (text, is_barred) in [
            ("User-agent: *\nDisallow: /", true),
            ("Disallow: /\nUser-agent: *\nAllow: /x", false),
            ("User-agent: *\nDisallow:\n\nUser-agent: *\nDisallow: /", true),
            ("User-agent: *\nDisallow:\nUser-agent: other\nDisallow: /", false),
            ("User-agent: *\nCrawl-delay: 5\n\nUser-agent: other\nDisallow: /", true),
            ("User-agent: other\nUSER-AGENT : * # all\r\nSitemap: /s\rdisallow:/a", true),
            ("User-agent: *bot\nDisallow: /", false),
            ("User-agent: other\nDisallow: /", false),
        ] {
            assert_eq!(barring(text, "/a").is_some(), is_barred, "{text}");
        }
    }

    #[test]
    fn the_longest_pattern_decides_and_allow_wins_a_tie() {
        let text = "User-agent: *\nDisallow: /\nAllow: /a/\nDisallow: /a/b\nDisallow: /c\nAllow: /c\nDisallow: /*.gif$";
        let decided =
            ["/x", "/a/x", "/a/b/c", "/c", "/a/x.gif", "/a/x.gif?1", "/robots.txt"].map(|path| barring(text, path));
        assert_eq!(decided, [Some("/"), None, Some("/a/b"), None, Some("/*.gif$"), None, None]);
    }

    #[test]
    fn spellings_of_one_character_match_each_other() {
        for (pattern, path, is_barred) in [
            ("/ツ", "/%e3%83%84", true),
            ("/%62%61%7A", "/baz", true),
            ("/a%2Fb", "/a/b", false),
            ("/file-%2A.html", "/file-*.html", true),
            ("/file-%2A.html", "/file-x.html", false),
            ("/a$b", "/a$b", true),
            ("/foo-%24", "/foo-$", true),
            ("/A", "/a", false),
            ("a", "/a", false),
        ] {
            assert_eq!(barring(&format!("User-agent: *\nDisallow: {pattern}"), path).is_some(), is_barred, "{pattern}");
        }
    }

    #[test]
    fn the_tree_agrees_with_trying_each_pattern() {
        let mut random = fastrand::Rng::with_seed(9309);
        let mut word = |letters: &[u8]| -> String {
            (0..random.usize(..6)).map(|_| char::from(letters[random.usize(..letters.len())])).collect()
        };
        for round in 0..2000 {
            let patterns: Vec<String> =
                (0..4).map(|n| format!("/{}{}", word(b"ab/*"), if (round + n) % 3 == 0 { "$" } else { "" })).collect();
            let text =
                format!("User-agent: *\nAllow: {}\nDisallow: {}", patterns[0], patterns[1..].join("\nDisallow: "));
            let path = format!("/{}", word(b"ab/"));
            let matches = |pattern: &&String| {
                let glob = pattern.strip_suffix('$').map_or(format!("{pattern}*"), String::from);
                wildmatch::WildMatch::new(&glob).matches(&path)
            };
            let longest = |patterns: &[String]| patterns.iter().filter(matches).map(String::len).max();
            let expected = longest(&patterns[1..]).filter(|&length| Some(length) > longest(&patterns[..1]));
            assert_eq!(barring(&text, &path).map(str::len), expected, "{path} against\n{text}");
        }
    }

    #[test]
    fn a_line_that_the_size_limit_cuts_is_left_out() {
        let padding = "#".repeat(MAX_SIZE - "User-agent: *\n\nDisallow: /".len());
        assert_eq!(barring(&format!("User-agent: *\n{padding}\nDisallow: /private"), "/a"), None);
    }
}
