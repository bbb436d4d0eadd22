//! Whether a schema allows one value. Unlike a validator, it reads schemas as the comparison does, and it can give up.

use foldhash::HashMap;
use regex::{Regex, RegexBuilder};
use serde_json::Value;

use super::references::References;
use super::variant::{Conjunction, Object, Variant, allows_nothing, canonical_text, names_in};
use super::{Role, StepBudget, TooComplex, expand};

const MAX_DEPTH: usize = 16;
const REGEX_STEPS: usize = 500;
const MAX_REGEX_BYTES: usize = 1 << 20;

/// Formats are not checked, so a string is known to have one only if it is listed here.
pub const FORMAT_SAMPLES: [(&str, &str); 7] = [
    ("date", "2000-01-01"),
    ("date-time", "2000-01-01T00:00:00Z"),
    ("email", "a@example.com"),
    ("hostname", "example.com"),
    ("ipv4", "192.0.2.1"),
    ("uri", "https://example.com/"),
    ("uuid", "00000000-0000-4000-8000-000000000000"),
];

/// It was not worked out whether the value is allowed.
pub struct Undecided;

impl From<TooComplex> for Undecided {
    fn from(_: TooComplex) -> Self {
        Self
    }
}

pub type Verdict = Result<bool, Undecided>;

/// Tries values against the schemas of one release.
pub struct Validator<'a> {
    pub role: Role,
    pub references: References<'a>,
    pub budget: StepBudget,
    depth: usize,
    regexes: HashMap<&'a str, Option<Regex>>,
}

impl<'a> Validator<'a> {
    pub fn new(role: Role, references: References<'a>, budget: StepBudget) -> Self {
        Self { role, references, budget, depth: 0, regexes: HashMap::default() }
    }

    pub fn allows(&mut self, schemas: &Conjunction<'a>, value: &Value) -> Verdict {
        if self.depth == MAX_DEPTH {
            return Err(Undecided);
        }
        let variants = expand::spread(schemas, self.references, &mut self.budget)?;
        self.depth += 1;
        let verdict = any(&variants, |variant| {
            Ok(self.passes_plain_keywords(variant, value)? && self.passes_other_keywords(variant, value)?)
        });
        self.depth -= 1;
        verdict
    }

    fn allows_one(&mut self, schema: &'a Value, value: &Value) -> Verdict {
        self.allows(&vec![schema], value)
    }

    /// Tries the keywords whose changes the comparison works out by itself.
    pub fn passes_plain_keywords(&mut self, variant: &Variant<'a>, value: &Value) -> Verdict {
        self.budget.spend(variant.parts.len() + 1)?;
        let is_listed = variant.values.as_ref().is_none_or(|values| values.contains_key(&canonical_text(value)));
        if !is_listed || !variant.fits(value) {
            return Ok(false);
        }
        match value {
            Value::Array(items) => {
                let repeats = (1..items.len()).any(|index| items[..index].contains(&items[index]));
                if repeats && variant.keyword("uniqueItems").any(|unique| *unique == true) {
                    return Ok(false);
                }
                all(items.iter().enumerate(), |(index, item)| self.allows(&variant.item(index), item))
            }
            Value::Object(members) => {
                let present = variant.dependencies().map(|(name, _)| name).filter(|name| members.contains_key(*name));
                let needed = variant.with_dependencies(variant.required().into_iter().chain(present));
                if needed.iter().any(|name| !members.contains_key(*name) && !self.is_never_sent(variant, name)) {
                    return Ok(false);
                }
                all(members, |(name, member)| self.allows_member(&variant.member(Some(name)), member))
            }
            _ => Ok(true),
        }
    }

    /// Whether a member is marked as one that does not travel in this direction.
    pub fn is_never_sent(&self, variant: &Variant<'a>, name: &str) -> bool {
        let Some(mark) = self.role.absent_mark() else { return false };
        variant.member(Some(name)).iter().any(|schema| self.references.is_marked(schema, mark))
    }

    fn allows_member(&mut self, schemas: &Conjunction<'a>, member: &Value) -> Verdict {
        // A reader of results passes over members that it does not know.
        if allows_nothing(schemas) && !self.role.is_input() {
            return Err(Undecided);
        }
        self.allows(schemas, member)
    }

    fn passes_other_keywords(&mut self, variant: &Variant<'a>, value: &Value) -> Verdict {
        if !all(&variant.parts, |part| self.passes_part(part, value))? {
            return Ok(false);
        }
        for opaque in &variant.opaque {
            let is_decided = match (opaque.keyword, value) {
                // Many servers take a value that matches twice, and others refuse it.
                ("oneOf", _) => self.count_matches(opaque.value, value)? == 1,
                ("format", Value::String(text)) => {
                    FORMAT_SAMPLES.contains(&(opaque.value.as_str().unwrap_or_default(), text))
                }
                ("contentEncoding" | "contentMediaType" | "contentSchema", _) => !value.is_string(),
                ("unevaluatedItems", _) => !value.is_array(),
                ("unevaluatedProperties", _) => !value.is_object(),
                ("$ref" | "$dynamicRef" | "$recursiveRef" | "schema", _) => false,
                _ => true,
            };
            if !is_decided {
                return Err(Undecided);
            }
        }
        Ok(true)
    }

    fn count_matches(&mut self, options: &'a Value, value: &Value) -> Result<usize, Undecided> {
        let options = options.as_array().into_iter().flatten();
        options.map(|option| self.allows_one(option, value).map(usize::from)).sum()
    }

    fn passes_part(&mut self, part: &'a Object, value: &Value) -> Verdict {
        if let Some(excluded) = part.get("not")
            && self.allows_one(excluded, value)?
        {
            return Ok(false);
        }
        if let Some(condition) = part.get("if") {
            let branch = if self.allows_one(condition, value)? { "then" } else { "else" };
            if !self.allows(&Vec::from_iter(part.get(branch)), value)? {
                return Ok(false);
            }
        }
        match value {
            Value::String(text) => {
                all(part.get("pattern").and_then(Value::as_str), |pattern| self.matches(pattern, text))
            }
            Value::Array(items) => self.passes_contains(part, items),
            Value::Object(members) => all(members.keys(), |name| self.passes_with_member(part, value, name)),
            _ => Ok(true),
        }
    }

    fn passes_contains(&mut self, part: &'a Object, items: &[Value]) -> Verdict {
        let Some(wanted) = part.get("contains") else { return Ok(true) };
        let mut count = 0;
        for item in items {
            count += u64::from(self.allows_one(wanted, item)?);
        }
        let least = part.get("minContains").and_then(Value::as_u64).unwrap_or(1);
        let most = part.get("maxContains").and_then(Value::as_u64).unwrap_or(u64::MAX);
        Ok((least..=most).contains(&count))
    }

    /// Tries the keywords that apply because an object has a member of this name.
    fn passes_with_member(&mut self, part: &'a Object, object: &Value, name: &str) -> Verdict {
        if let Some(names) = part.get("propertyNames")
            && !self.allows_one(names, &name.into())?
        {
            return if self.role.is_input() { Ok(false) } else { Err(Undecided) };
        }
        for keyword in ["dependentSchemas", "dependencies"] {
            if let Some(dependent) = part.get(keyword).and_then(|by_member| by_member.get(name))
                && names_in(dependent).next().is_none()
                && !self.allows_one(dependent, object)?
            {
                return Ok(false);
            }
        }
        let Some(Value::Object(by_pattern)) = part.get("patternProperties") else { return Ok(true) };
        let mut schemas = Vec::new();
        for (pattern, schema) in by_pattern {
            if self.matches(pattern, name)? {
                schemas.push(schema);
            }
        }
        let is_declared = part.get("properties").is_some_and(|properties| properties.get(name).is_some());
        if schemas.is_empty() && !is_declared {
            schemas.extend(part.get("additionalProperties"));
        }
        self.allows_member(&schemas, &object[name])
    }

    /// The dialects of regular expressions differ mostly beyond ASCII, and in nested classes.
    fn matches(&mut self, pattern: &'a str, text: &str) -> Verdict {
        let is_portable =
            text.is_ascii() && ["[[", "&&", "--", "~~", "\\<", "\\>"].iter().all(|syntax| !pattern.contains(syntax));
        if !is_portable {
            return Err(Undecided);
        }
        let is_compiled = self.regexes.contains_key(pattern);
        self.budget.spend(if is_compiled { 1 + text.len() } else { REGEX_STEPS + pattern.len() })?;
        let compile = || RegexBuilder::new(pattern).size_limit(MAX_REGEX_BYTES).build().ok();
        let regex = self.regexes.entry(pattern).or_insert_with(compile).as_ref().ok_or(Undecided)?;
        Ok(regex.is_match(text))
    }
}

/// One item that passes decides it, even if others were undecided.
pub fn any<T>(items: impl IntoIterator<Item = T>, mut test: impl FnMut(T) -> Verdict) -> Verdict {
    let mut verdict = Ok(false);
    for item in items {
        match test(item) {
            Ok(true) => return Ok(true),
            Ok(false) => {}
            Err(Undecided) => verdict = Err(Undecided),
        }
    }
    verdict
}

/// One item that fails decides it, even if others were undecided.
fn all<T>(items: impl IntoIterator<Item = T>, mut test: impl FnMut(T) -> Verdict) -> Verdict {
    let any_fails = any(items, |item| Ok(!test(item)?))?;
    Ok(!any_fails)
}
