//! The `pattern` keyword, which holds a JavaScript regular expression.

use jsonschema::json::Node as _;
use jsonschema::{Keyword, ValidationError};
use regress::Regex;
use serde_json::{Value, json};

use super::view::{Tree, View};
use crate::text::quote;

/// The keyword under which a pattern runs on `regress`, and not on the validator's own engine.
pub(super) const JAVASCRIPT_KEYWORD: &str = "x-ard-lint-pattern";

const MAX_LENGTH: usize = 4096;
/// `regress` recurses once for each nested group, and once for each alternative.
const MAX_GROUPS: usize = 100;
const MAX_ALTERNATIVES: usize = 500;
/// A match keeps some memory for each repetition, even for one that consumes no text.
const MAX_FORCED_REPEATS: usize = 100_000;

/// Says why JavaScript refuses a pattern in Unicode mode. A pattern that is too large to parse safely is not judged.
pub fn refused_by_javascript(pattern: &str) -> Option<String> {
    if !is_safe_to_parse(pattern) {
        return None;
    }
    let error = regress::backends::try_parse(pattern.chars().map(u32::from), "u".into()).err()?;
    Some(error.text.to_lowercase())
}

/// Whether a pattern uses a part of JavaScript's syntax that Python's `re` does not have.
pub fn is_unknown_to_python(pattern: &str) -> bool {
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        let rest = characters.as_str();
        let is_unknown = match character {
            '\\' => rest.starts_with(['p', 'P', 'k', 'c']) || rest.starts_with("u{"),
            '(' => rest.strip_prefix("?<").is_some_and(|name| !name.starts_with(['=', '!'])),
            _ => false,
        };
        if is_unknown {
            return true;
        }
        if character == '\\' {
            characters.next();
        }
    }
    false
}

/// Escaped brackets and bars are counted too, which errs on the safe side.
fn is_safe_to_parse(pattern: &str) -> bool {
    pattern.len() <= MAX_LENGTH
        && pattern.matches('(').count() <= MAX_GROUPS
        && pattern.matches('|').count() <= MAX_ALTERNATIVES
}

/// An upper bound on how often `{n}` makes a group or a backreference repeat, which may both match no text.
fn forced_repeats(pattern: &str) -> usize {
    let mut product: usize = 1;
    for (at, _) in pattern.match_indices('{') {
        let may_be_empty = pattern[..at].ends_with(|c: char| c == ')' || c == '>' || c.is_ascii_digit());
        let digits = pattern[at + 1..].split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
        if may_be_empty && !digits.is_empty() {
            product = product.saturating_mul(digits.parse().unwrap_or(usize::MAX).max(1));
        }
    }
    product
}

/// Moves each pattern that the validator's engine refuses to [`JAVASCRIPT_KEYWORD`].
///
/// The other patterns stay, because that engine limits backtracking and `regress` cannot.
pub(super) fn move_unsupported(root: &mut Value) {
    // The dialect matters, because older meta-schemas check the syntax of a pattern too.
    let mut trial = json!({});
    if let Some(dialect) = root.get("$schema") {
        trial["$schema"] = dialect.clone();
    }
    move_patterns(root, &|pattern| {
        let mut trial = trial.clone();
        trial["pattern"] = pattern.into();
        jsonschema::options_for::<Tree>().offline().build(&trial).is_ok()
    });
}

fn move_patterns(schema: &mut Value, is_supported: &dyn Fn(&str) -> bool) {
    match schema {
        Value::Array(items) => {
            for item in items {
                move_patterns(item, is_supported);
            }
        }
        Value::Object(keywords) => {
            if keywords.get("pattern").and_then(Value::as_str).is_some_and(|pattern| !is_supported(pattern))
                && let Some(pattern) = keywords.remove("pattern")
            {
                keywords.insert(JAVASCRIPT_KEYWORD.into(), pattern);
            }
            for (keyword, value) in keywords {
                match (keyword.as_str(), value) {
                    ("const" | "enum", _) => {}
                    ("properties", Value::Object(properties)) => {
                        for property in properties.values_mut() {
                            move_patterns(property, is_supported);
                        }
                    }
                    (_, value) => move_patterns(value, is_supported),
                }
            }
        }
        _ => {}
    }
}

/// A pattern that runs on `regress`. A match may take exponential time, so the caller must set a time limit.
pub(super) struct JavaScriptPattern {
    source: String,
    regex: Regex,
}

impl JavaScriptPattern {
    pub fn compile(source: &str) -> Result<Self, ValidationError<'static>> {
        if !is_safe_to_parse(source) || forced_repeats(source) > MAX_FORCED_REPEATS {
            return Err(ValidationError::schema(format!("the pattern {} is too large to run", quote(source))));
        }
        // Many patterns were written without the `u` flag, and are valid only without it.
        match Regex::with_flags(source, "u").or_else(|_| Regex::new(source)) {
            Ok(regex) => Ok(Self { source: source.into(), regex }),
            Err(_) => Err(ValidationError::schema(format!("{} is no regular expression", quote(source)))),
        }
    }
}

impl<'i> Keyword<'i, Tree> for JavaScriptPattern {
    fn validate(&self, instance: View<'i>) -> Result<(), ValidationError<'i>> {
        if self.is_valid(instance) {
            return Ok(());
        }
        Err(ValidationError::custom(format!("must match {}", quote(&self.source))))
    }

    fn is_valid(&self, instance: View<'i>) -> bool {
        instance.as_string().is_none_or(|text| self.regex.find(&text).is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::Document;
    use crate::schema::Schema;

    /// Each verdict is that of `new RegExp(pattern, "u")` in Node.js.
    #[test]
    fn only_what_javascript_refuses_is_named() {
        for refused in [r"^a\-b", r"a\Z", "(?P<a>x)", "(?i)x", r"[\w-.]", "a++", "[z-a]", r"\p{Nope}", "(a"] {
            assert!(refused_by_javascript(refused).is_some(), "{refused}");
        }
        for sound in [r"^[a-z\-]+\.\d{2}$", r"[\w-]", r"(?<a>x)(?!y)\1", r"\p{L}\u20E3\/", r"\(?i\)", "[(?i)]", r"\\-"]
        {
            assert_eq!(refused_by_javascript(sound), None, "{sound}");
        }
    }

    #[test]
    fn only_what_python_lacks_is_named() {
        assert_eq!([r"^\p{L}+$", r"(?<row>a)", r"\u{61}"].map(is_unknown_to_python), [true; 3]);
        assert_eq!([r"\\p", r"(?<=a)(?<!b)", r"\(?<a", r"\u0061"].map(is_unknown_to_python), [false; 4]);
    }

    #[test]
    fn a_huge_pattern_is_neither_parsed_nor_run() {
        for huge in ["(".repeat(4000), "|".repeat(4000), "a".repeat(5000), "((){9999}){9999}".into()] {
            assert_eq!(refused_by_javascript(&huge), None);
            assert!(JavaScriptPattern::compile(&huge).is_err());
        }
        let deepest = "(".repeat(MAX_GROUPS) + &"a|".repeat(MAX_ALTERNATIVES) + &")".repeat(MAX_GROUPS);
        assert!(JavaScriptPattern::compile(&deepest).is_ok());
    }

    #[test]
    fn a_value_is_held_to_any_javascript_pattern() {
        for dialect in ["http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft/2020-12/schema"] {
            for pattern in [r"^[\w-.]+$", "^a[^]b$", r"(?<=^a.*)b$", r"^\u{61}[^]b$", r"^(?<x>a)\.(?!\k<x>)"] {
                let source = json!({"$schema": dialect, "properties": {"enum": {"pattern": pattern}}});
                let schema = Schema::foreign(source).unwrap();
                let faults = |text: &str| {
                    let document = Document::of_json("", json!({"enum": text}).to_string());
                    let violations = schema.violations(document.root().unwrap(), "it");
                    Vec::from_iter(violations.into_iter().map(|violation| violation.sentence))
                };
                assert!(faults("a.b").is_empty(), "{pattern}");
                assert_eq!(faults("!"), [format!("`enum` must match {}", quote(pattern))]);
            }
        }
    }
}
