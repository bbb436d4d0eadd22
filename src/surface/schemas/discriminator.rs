//! OpenAPI's `discriminator`, which names the values of the member that picks one schema of a union.

use std::collections::BTreeSet;

use serde_json::Value;

use super::subset::{LevelResult, Mismatch};
use super::variant::{Object, Variant};

/// A discriminator, with the union that it stands beside.
struct Discriminator<'a> {
    member: &'a str,
    /// Each value of its `mapping`, with the schema that it picks.
    mapping: Vec<(&'a str, &'a str)>,
    /// The names of the union's schemas. A name is a value too.
    schema_names: Vec<&'a str>,
}

impl<'a> Discriminator<'a> {
    fn of(schema: &'a Object) -> Option<Self> {
        let discriminator = schema.get("discriminator")?;
        let mapping = discriminator["mapping"].as_object().into_iter().flatten();
        let options = ["oneOf", "anyOf"].into_iter().filter_map(|keyword| schema.get(keyword)?.as_array()).flatten();
        Some(Self {
            member: discriminator["propertyName"].as_str()?,
            mapping: mapping.filter_map(|(value, target)| Some((value.as_str(), name_of(target)?))).collect(),
            schema_names: options.filter_map(|option| name_of(&option["$ref"])).collect(),
        })
    }

    /// The only one that these variants have. Several may each speak of a part of the union, so they are not compared.
    fn only_one(variants: &[Variant<'a>]) -> Option<Self> {
        let parts = variants.iter().flat_map(|variant| variant.parts.iter().copied());
        let mut holders = parts.filter(|part| part.contains_key("discriminator"));
        let first = holders.next()?;
        if holders.all(|other| std::ptr::eq(other, first)) { Self::of(first) } else { None }
    }

    fn mapped_values(&self) -> BTreeSet<&'a str> {
        self.mapping.iter().map(|(value, _)| *value).collect()
    }

    /// The names of the schemas that the mapping gives no value of their own.
    fn unmapped_names(&self) -> Vec<&'a str> {
        let mapped: BTreeSet<&str> = self.mapping.iter().map(|(_, name)| *name).collect();
        self.schema_names.iter().copied().filter(|name| !mapped.contains(name)).collect()
    }
}

/// The name of the schema that a reference leads to.
fn name_of(reference: &Value) -> Option<&str> {
    reference.as_str()?.rsplit('/').next()
}

/// Adds each value that picks a schema in the source and none in the target.
pub fn compare<'a>(source: &[Variant<'a>], target: &[Variant<'a>], level: &mut LevelResult<'a>) {
    let Some((in_source, in_target)) = Discriminator::only_one(source).zip(Discriminator::only_one(target)) else {
        return;
    };
    let member = in_source.member;
    if member != in_target.member {
        level.add_uncertain(Mismatch::Keyword("discriminator"));
        return;
    }
    let mut sent = in_source.mapped_values();
    let mut taken = in_target.mapped_values();
    // Where the schemas list the member's values themselves, their names are not what is sent.
    let lists_values = |variants: &[Variant]| variants.iter().any(|variant| variant.tags.contains_key(member));
    if lists_values(target) && taken.is_empty() {
        return;
    }
    if !lists_values(source) {
        sent.extend(in_source.unmapped_names());
    }
    taken.extend(in_target.unmapped_names());
    // A union that is written inline, with no mapping, does not say what it takes.
    if taken.is_empty() {
        return;
    }
    for value in sent.difference(&taken) {
        level.add_certain(Mismatch::Tagged(member, Value::from(*value).to_string()));
    }
}
