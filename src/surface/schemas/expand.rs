//! Spreads a schema out into its variants.

use std::rc::Rc;
use std::sync::LazyLock;

use serde_json::Value;

use super::references::References;
use super::variant::{Conjunction, Object, OpaqueKeyword, Unevaluated, Variant, is_nullable};
use super::{StepBudget, TooComplex};

const MAX_VARIANTS: usize = 2_048;
const MAX_DEPTH: usize = 48;

/// `format` and the keywords after it are here because some servers enforce them and others do not.
const OPAQUE: [&str; 17] = [
    "not",
    "if",
    "then",
    "else",
    "contains",
    "minContains",
    "maxContains",
    "propertyNames",
    "patternProperties",
    "dependentSchemas",
    "unevaluatedItems",
    "$dynamicRef",
    "$recursiveRef",
    "format",
    "contentEncoding",
    "contentMediaType",
    "contentSchema",
];

static ONLY_NULL: LazyLock<Object> = LazyLock::new(|| Object::from_iter([("type".into(), "null".into())]));

pub fn spread<'a>(
    all: &Conjunction<'a>,
    references: References<'a>,
    budget: &mut StepBudget,
) -> Result<Vec<Variant<'a>>, TooComplex> {
    let mut expander = Expander { references, budget, trail: Vec::new() };
    let mut variants = vec![Variant::default()];
    for schema in all {
        let alternatives = expander.expand(schema)?;
        variants = expander.intersect(&variants, &alternatives)?;
    }
    expander.resolve(variants)
}

struct Expander<'a, 'w> {
    references: References<'a>,
    budget: &'w mut StepBudget,
    /// The schemas that are being expanded.
    trail: Vec<&'a Value>,
}

impl<'a> Expander<'a, '_> {
    fn expand(&mut self, schema: &'a Value) -> Result<Vec<Variant<'a>>, TooComplex> {
        self.budget.spend(1)?;
        if self.trail.len() == MAX_DEPTH {
            return Err(TooComplex);
        }
        // A base schema may list those that extend it. It adds nothing when it is reached again through one of them.
        if self.trail.iter().any(|enclosing| std::ptr::eq(*enclosing, schema)) {
            return Ok(vec![Variant::default()]);
        }
        match schema {
            Value::Bool(true) => Ok(vec![Variant::default()]),
            Value::Bool(false) => Ok(Vec::new()),
            Value::Object(object) => {
                self.trail.push(schema);
                let variants = self.expand_object(object);
                self.trail.pop();
                variants
            }
            value => {
                Ok(vec![Variant { opaque: vec![OpaqueKeyword { keyword: "schema", value }], ..Variant::default() }])
            }
        }
    }

    fn expand_object(&mut self, object: &'a Object) -> Result<Vec<Variant<'a>>, TooComplex> {
        let mut own = Variant { parts: vec![object], opaque: opaque_keywords(object), ..Variant::default() };
        let mut factors = Vec::new();
        if let Some(value) = object.get("$ref") {
            match self.references.target(value) {
                Some(target) => factors.push(self.expand(target)?),
                None => own.opaque.push(OpaqueKeyword { keyword: "$ref", value }),
            }
        }
        for part in object.get("allOf").and_then(Value::as_array).into_iter().flatten() {
            factors.push(self.expand(part)?);
        }
        for keyword in ["anyOf", "oneOf"] {
            let Some(value @ Value::Array(listed)) = object.get(keyword) else { continue };
            let options = self.expand_each(listed)?;
            // `oneOf` is a plain union only if no value can match twice.
            if keyword == "oneOf" && self.may_overlap(&options)? {
                own.opaque.push(OpaqueKeyword { keyword, value });
            }
            factors.push(options.concat());
        }
        let mut variants = vec![own];
        for factor in factors {
            variants = self.intersect(&variants, &factor)?;
        }
        if let Some(schema) = object.get("unevaluatedProperties") {
            self.add_unevaluated(schema, &mut variants)?;
        }
        if is_nullable(object) {
            variants.push(Variant { parts: vec![&ONLY_NULL], ..Variant::default() });
        }
        Ok(variants)
    }

    /// Applies an `unevaluatedProperties` to the variants of the schema that holds it.
    fn add_unevaluated(&mut self, schema: &'a Value, variants: &mut [Variant<'a>]) -> Result<(), TooComplex> {
        match variants {
            [only] if !only.opaque.iter().any(OpaqueKeyword::may_evaluate_members) => {
                let evaluates_all =
                    only.keyword("additionalProperties").next().is_some() || !only.unevaluated.is_empty();
                if !evaluates_all {
                    self.budget.spend(only.properties().count())?;
                    let evaluated = only.properties().map(|(name, _)| name).collect();
                    only.unevaluated.push(Rc::new(Unevaluated { evaluated, schema }));
                }
            }
            // Which members are evaluated depends on the value, as when it fits two members of a union.
            _ => {
                for variant in variants {
                    variant.opaque.push(OpaqueKeyword { keyword: "unevaluatedProperties", value: schema });
                }
            }
        }
        Ok(())
    }

    fn expand_each(&mut self, schemas: &'a [Value]) -> Result<Vec<Vec<Variant<'a>>>, TooComplex> {
        let mut options = Vec::new();
        let mut total = 0;
        for schema in schemas {
            let variants = self.expand(schema)?;
            total += variants.len();
            if total > MAX_VARIANTS {
                return Err(TooComplex);
            }
            options.push(variants);
        }
        Ok(options)
    }

    fn may_overlap(&mut self, options: &[Vec<Variant<'a>>]) -> Result<bool, TooComplex> {
        let mut earlier: Vec<Variant> = Vec::new();
        for option in options {
            let variants = self.resolve(option.clone())?;
            self.budget.spend(variants.len() * earlier.len())?;
            if variants.iter().any(|variant| earlier.iter().any(|other| !variant.excludes(other))) {
                return Ok(true);
            }
            earlier.extend(variants);
        }
        Ok(false)
    }

    /// The variants of what satisfies both unions.
    fn intersect(&mut self, left: &[Variant<'a>], right: &[Variant<'a>]) -> Result<Vec<Variant<'a>>, TooComplex> {
        if left.len() * right.len() > MAX_VARIANTS {
            return Err(TooComplex);
        }
        let mut variants = Vec::new();
        for (one, other) in left.iter().flat_map(|one| right.iter().map(move |other| (one, other))) {
            self.budget.spend(one.parts.len() + other.parts.len())?;
            let parts = [&one.parts[..], &other.parts].concat();
            let opaque = [&one.opaque[..], &other.opaque].concat();
            let unevaluated = [&one.unevaluated[..], &other.unevaluated].concat();
            variants.push(Variant { parts, opaque, unevaluated, ..Variant::default() });
        }
        Ok(variants)
    }

    fn resolve(&mut self, variants: Vec<Variant<'a>>) -> Result<Vec<Variant<'a>>, TooComplex> {
        let mut resolved = Vec::new();
        for variant in variants {
            let listed: usize = variant.keyword("enum").filter_map(Value::as_array).map(Vec::len).sum();
            self.budget.spend((1 + listed + variant.properties().count()) * variant.parts.len())?;
            resolved.push(variant.resolved(self.references));
        }
        resolved.retain(|variant| !variant.types.is_empty());
        Ok(resolved)
    }
}

fn opaque_keywords(object: &Object) -> Vec<OpaqueKeyword<'_>> {
    let is_opaque = |keyword: &str, value: &Value| match keyword {
        "additionalProperties" => object.contains_key("patternProperties"),
        // With only lists of names, it is the older spelling of `dependentRequired`.
        "dependencies" => !value.as_object().is_some_and(|members| members.values().all(Value::is_array)),
        _ => OPAQUE.contains(&keyword),
    };
    object
        .iter()
        .filter(|(keyword, value)| is_opaque(keyword, value))
        .map(|(keyword, value)| OpaqueKeyword { keyword, value })
        .collect()
}
