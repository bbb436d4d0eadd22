//! JSON Schemas, run on the tree in place, with each violation as one plain sentence.

mod bounded;
mod dialect;
pub mod pattern;
mod redact;
pub mod references;
mod view;
mod violation;
pub mod walk;

use std::cell::Cell;

use jsonschema::{Draft, ValidationError, Validator};
use serde_json::{Value, json};

pub use bounded::{CheckError, check_within_limit};
pub use dialect::{Dialect, TYPES};
pub use violation::{Problem, Violation};

use crate::document::Node;
use pattern::{JAVASCRIPT_KEYWORD, JavaScriptPattern};
use view::{Nulls, Tree, ValidationRun, View};

/// The validator gathers every error at once, so it is shown only this many items of an invalid value.
const MAX_VISITS: usize = 500_000;
const MAX_VIOLATIONS: usize = 1000;

/// A compiled JSON Schema.
pub struct Schema {
    source: Value,
    validator: Validator<Tree>,
    nulls: Nulls,
}

fn embedded(text: &str) -> Value {
    serde_json::from_str(text).expect("our schemas are JSON")
}

fn compile_foreign(source: &Value) -> Result<Validator<Tree>, ValidationError<'static>> {
    let options = || {
        jsonschema::options_for::<Tree>().offline().with_keyword(JAVASCRIPT_KEYWORD, |_, pattern, _| {
            Ok(Box::new(JavaScriptPattern::compile(pattern.as_str().unwrap_or_default())?))
        })
    };
    // OpenAPI before 3.1 uses draft 4's keywords and does not say so.
    options().build(source).or_else(|error| options().with_draft(Draft::Draft4).build(source).map_err(|_| error))
}

impl Schema {
    fn of(validator: Validator<Tree>, source: Value) -> Self {
        Self { source, validator, nulls: Nulls::AreValues }
    }

    /// Suits the JSON form of Protocol Buffers, where a member that is null is not set.
    pub fn with_null_as_absent(self) -> Self {
        Self { nulls: Nulls::AreAbsent, ..self }
    }

    /// Compiles one of the files in `schemas/`.
    pub fn new(text: &str) -> Self {
        Self::ours(embedded(text))
    }

    /// Compiles one of the `$defs` of a file in `schemas/`.
    pub fn definition(text: &str, name: &str) -> Self {
        let definitions = embedded(text)["$defs"].take();
        let mut source = definitions[name].clone();
        source["$defs"] = definitions;
        Self::ours(source)
    }

    fn ours(source: Value) -> Self {
        let options = jsonschema::options_for::<Tree>().offline().should_validate_formats(true);
        let validator = options
            .with_pattern_options(jsonschema::PatternOptions::regex())
            .build(&source)
            .expect("our schemas compile");
        Self::of(validator, source)
    }

    /// Compiles a stranger's schema, such as a tool's. Nothing that it refers to is fetched.
    ///
    /// Its patterns may take very long to match, so run it under a time limit.
    pub fn foreign(mut source: Value) -> Result<Self, ValidationError<'static>> {
        if let Ok(validator) = compile_foreign(&source) {
            return Ok(Self::of(validator, source));
        }
        pattern::move_unsupported(&mut source);
        Ok(Self::of(compile_foreign(&source)?, source))
    }

    pub fn accepts(&self, node: Node) -> bool {
        self.validator
            .is_valid(View::new(node, &ValidationRun { visits_left: Cell::new(usize::MAX), nulls: self.nulls }))
    }

    /// `name` is what the sentences call the node itself, such as "the card".
    pub fn violations<'a>(&self, node: Node<'a>, name: &str) -> Vec<Violation<'a>> {
        if self.accepts(node) {
            return Vec::new();
        }
        let run = ValidationRun { visits_left: Cell::new(MAX_VISITS), nulls: self.nulls };
        let mut violations = Vec::new();
        for error in self.validator.iter_errors(View::new(node, &run)) {
            if violations.len() < MAX_VIOLATIONS {
                violation::explain(&error, &self.source, node, name, &mut violations);
            }
        }
        if violations.is_empty() {
            violations.push(Violation::unlocated(node, name));
        }
        // A value of the wrong type trips other keywords too, and that is one fault.
        let mistyped: Vec<Node> = violations
            .iter()
            .filter(|violation| violation.problem == Problem::Type)
            .map(|violation| violation.node)
            .collect();
        violations.retain(|violation| violation.problem == Problem::Type || !mistyped.contains(&violation.node));
        violations.sort_by_key(|violation| violation.node.span().start);
        violations
    }
}

/// A catalog's schema in two parts, so that entries can be judged one by one and in parallel.
pub struct CatalogSchema {
    pub root: Schema,
    pub entry: Schema,
}

impl CatalogSchema {
    pub fn new(text: &str) -> Self {
        let mut root = embedded(text);
        root["properties"]["entries"] = json!({"type": "array"});
        Self { root: Schema::ours(root), entry: Schema::definition(text, "entry") }
    }
}
