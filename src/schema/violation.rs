//! A validation error in plain words. Where a keyword alone says too little, the schema's `x-must` completes "… must".

use jsonschema::error::{TypeKind, ValidationErrorKind as Error};
use jsonschema::{JsonType, ValidationError};
use serde_json::Value;

use crate::document::{Kind, Node};
use crate::text::{self, quote};

/// The kind of a violation, by which rules tell one from another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Problem {
    /// The node is the object that lacks this member.
    Missing(String),
    /// The node is a key that is not allowed.
    Unexpected,
    Type,
    Url,
    Date,
    Empty,
    Count,
    Pattern,
    /// None or several of the alternatives hold.
    Choice,
    Other,
}

/// One way in which a value breaks a schema.
pub struct Violation<'a> {
    pub node: Node<'a>,
    pub problem: Problem,
    pub sentence: String,
    pub help: String,
}

impl<'a> Violation<'a> {
    pub(super) fn unlocated(node: Node<'a>, name: &str) -> Self {
        let sentence = format!("{name} breaks its schema, too far into a very large value to say where");
        Self { node, problem: Problem::Other, sentence, help: "Split it into smaller parts.".into() }
    }
}

/// The path from `root` down to a node, such as `remotes[0].url`.
pub(super) fn path(root: Node, node: Node) -> String {
    if node == root {
        return String::new();
    }
    let Some(parent) = node.parent() else { return String::new() };
    let above = path(root, parent);
    match node.own_key() {
        Some(key) if above.is_empty() => key.text().into(),
        Some(key) => format!("{above}.{}", key.text()),
        None => format!("{above}[{}]", &node.pointer_from(Some(parent))[1..]),
    }
}

fn type_name(kind: JsonType) -> String {
    match kind {
        JsonType::Null => "null".into(),
        JsonType::Array | JsonType::Object | JsonType::Integer => format!("an {kind}"),
        _ => format!("a {kind}"),
    }
}

fn literal(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), quote)
}

pub(super) fn actual(node: Node) -> String {
    match node.kind() {
        Kind::String => quote(node.text()),
        Kind::Number | Kind::Boolean => text::clip(node.text(), 40).into(),
        kind => kind.with_article().into(),
    }
}

/// Adds the violations that an error stands for. `name` is what they call the root.
pub(super) fn explain<'a>(
    error: &ValidationError,
    schema: &Value,
    root: Node<'a>,
    name: &str,
    out: &mut Vec<Violation<'a>>,
) {
    let node = root.find(error.instance_path().as_str()).unwrap_or(root);
    let called = |node: Node| if node == root { name.to_owned() } else { quote(&path(root, node)) };
    let owner = error.schema_path().as_str().rsplit_once('/').map_or("", |(owner, _)| owner);
    let must = || schema.pointer(owner)?.get("x-must")?.as_str();
    let mut reject_key = |key: Node<'a>, must: Option<&str>| {
        let (sentence, help) = match must {
            Some(must) => (format!("the name {} in {} must {must}", quote(key.text()), called(node)), "Rename it."),
            None => (format!("the member {} is not allowed", called(key)), "Remove it, or check its spelling."),
        };
        out.push(Violation { node: key, problem: Problem::Unexpected, sentence, help: help.into() });
    };
    let (problem, predicate, help) = match error.kind() {
        Error::AdditionalProperties { unexpected } | Error::UnevaluatedProperties { unexpected } => {
            for key in unexpected.iter().take(super::MAX_VIOLATIONS).filter_map(|name| node.key(name)) {
                reject_key(key, must());
            }
            return;
        }
        Error::PropertyNames { error: inner } => {
            let key = inner.instance().as_str().and_then(|name| node.key(name));
            let owner = error.schema_path().as_str().split("/propertyNames").next().unwrap_or_default();
            return reject_key(key.unwrap_or(node), schema.pointer(owner).and_then(|owner| owner["x-must"].as_str()));
        }
        Error::FalseSchema => return reject_key(node.own_key().unwrap_or(node), None),
        other => describe(other, node, must),
    };
    out.push(Violation { node, problem, sentence: format!("{} {predicate}", called(node)), help });
}

/// The problem, the rest of the sentence after its subject, and the help.
fn describe<'s>(error: &Error, node: Node, must: impl Fn() -> Option<&'s str>) -> (Problem, String, String) {
    let length = || node.text().chars().count();
    let said = |problem, predicate: String, help: &str| (problem, predicate, help.to_owned());
    match error {
        Error::Required { property } => {
            let member = property.as_str().unwrap_or_default();
            (
                Problem::Missing(member.into()),
                format!("lacks the required member {}", quote(member)),
                format!("Add {}.", quote(member)),
            )
        }
        Error::Type { kind } => {
            let expected = match kind {
                TypeKind::Single(kind) => type_name(*kind),
                TypeKind::Multiple(kinds) => text::list(kinds.iter().map(type_name), "or"),
            };
            let help = match (expected.as_str(), node.kind()) {
                (_, Kind::Null) => "Give it a value, or leave the member out.".into(),
                ("a string", Kind::Number | Kind::Boolean) => "Put the value in quotes.".into(),
                ("an array", Kind::String | Kind::Object) => "Put the value in square brackets.".into(),
                _ => format!("Make it {expected}."),
            };
            let found = if node.kind() == Kind::Number && expected == "an integer" {
                actual(node)
            } else {
                node.kind().with_article().into()
            };
            (Problem::Type, format!("must be {expected}, not {found}"), help)
        }
        Error::Format { format } if format == "uri" => said(
            Problem::Url,
            "must be an absolute URL".into(),
            "Start it with a scheme such as https://, and percent-encode spaces and non-ASCII characters.",
        ),
        Error::Format { format } if format == "date-time" => said(
            Problem::Date,
            "must be an RFC 3339 date-time".into(),
            "Give a real date with a time and a zone, such as 2026-01-31T09:00:00Z.",
        ),
        Error::MinLength { limit: 1 } | Error::MinItems { limit: 1 } | Error::MinProperties { limit: 1 } => {
            said(Problem::Empty, "must not be empty".into(), "Fill it in.")
        }
        Error::MinLength { limit } => {
            said(Problem::Other, format!("has {} characters, but needs at least {limit}", length()), "Lengthen it.")
        }
        Error::MaxLength { limit } => {
            said(Problem::Other, format!("has {} characters, but may have at most {limit}", length()), "Shorten it.")
        }
        Error::MinItems { limit } => said(Problem::Count, format!("needs at least {limit} items"), "Add more."),
        Error::MaxItems { limit } => said(Problem::Count, format!("may have at most {limit} items"), "Remove some."),
        Error::Minimum { limit } => said(Problem::Other, format!("must be at least {limit}"), "Raise it."),
        Error::Maximum { limit } => said(Problem::Other, format!("must be at most {limit}"), "Lower it."),
        Error::Constant { expected_value } => (
            Problem::Other,
            format!("must be {}, not {}", literal(expected_value), actual(node)),
            format!("Set it to {}.", text::clip(&expected_value.to_string(), 160)),
        ),
        Error::Enum { options } => {
            let options = text::list(options.as_array().into_iter().flatten().map(literal), "or");
            said(Problem::Other, format!("must be {options}, not {}", actual(node)), "Use one of those values.")
        }
        // The only custom keyword is that for JavaScript patterns.
        Error::Custom { message, .. } => said(Problem::Pattern, message.clone(), "Rewrite it in that form."),
        other => {
            let (problem, help) = match other {
                Error::Pattern { .. } => (Problem::Pattern, "Rewrite it in that form."),
                Error::AnyOf { .. } | Error::OneOfNotValid { .. } => (Problem::Choice, "Add one of them."),
                Error::OneOfMultipleValid { .. } => (Problem::Choice, "Keep one of them."),
                _ => (Problem::Other, "Change it accordingly."),
            };
            let predicate = match (must(), other) {
                (Some(must), _) => format!("must {must}"),
                (None, Error::Pattern { pattern }) => format!("must match {}", quote(pattern)),
                (None, _) => format!("breaks its schema's `{}` constraint", other.keyword()),
            };
            said(problem, predicate, help)
        }
    }
}
