//! Derives `schemas/config.json` from `Settings`: the keys from serde, and their types and words from clap.
//! It is a test, so that it adds nothing to the binary. `UPDATE_DOCS=1 cargo test` rewrites the file.

use std::any::TypeId;
use std::path::Path;

use clap::{Arg, ArgAction, Args, Command};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::config::IgnoreTable;
use super::settings::Settings;
use super::values::{Count, Level, Moment, Size, TimeSpan};
use crate::named::Named;
use crate::policy::TargetKind;

fn schema() -> Value {
    let command = Settings::augment_args(Command::new("ard-lint"));
    let property = |key: &str| match key {
        "rules" => rules(),
        "ignore" => ignores(),
        _ => option(key, command.get_arguments().find(|flag| flag.get_long() == Some(key)).expect(key)),
    };
    let mut schema = table::<Settings>(property);
    schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
    schema["title"] = "ard-lint.toml".into();
    schema["description"] = "Each key is the option of the same name. Paths are relative to this file.".into();
    schema["$defs"] =
        json!({"rule": {"type": "string", "pattern": "^[a-z0-9-]+$", "description": "One of `ard-lint rules`"}});
    schema
}

/// serde lists a struct's keys when it refuses an unknown one.
fn table<T: DeserializeOwned>(property: impl Fn(&str) -> Value) -> Value {
    let refusal = toml::from_str::<T>("0 = 0").err().expect("unknown keys are refused");
    let keys = refusal.message().split('`').skip(3).step_by(2);
    let properties: Map<String, Value> = keys.map(|key| (key.into(), property(key))).collect();
    json!({"type": "object", "additionalProperties": false, "properties": properties})
}

fn option(key: &str, flag: &Arg) -> Value {
    let mut schema = match flag.get_action() {
        ArgAction::SetTrue => json!({"type": "boolean"}),
        ArgAction::Append => one_or_many(value(flag)),
        _ => value(flag),
    };
    let caveat = if Settings::is_restricted(key) { ". Counts only with --config" } else { "" };
    let help = flag.get_long_help().or(flag.get_help()).expect(key).to_string().replace("\n\n", ". ");
    schema["description"] = format!("{help}{caveat}").into();
    schema
}

fn value(flag: &Arg) -> Value {
    let names: Vec<String> = flag.get_possible_values().iter().map(|value| value.get_name().into()).collect();
    let parsed = flag.get_value_parser().type_id();
    if !names.is_empty() {
        json!({"enum": names})
    } else if parsed == TypeId::of::<Count>() {
        json!({"type": "integer", "minimum": 1})
    } else if parsed == TypeId::of::<Size>() {
        json!({"type": ["string", "integer"]})
    } else if parsed == TypeId::of::<TimeSpan>() {
        json!({"type": ["string", "number"]})
    } else if parsed == TypeId::of::<Moment>() {
        // TOML has times of its own, which JSON Schema has no type for.
        json!({})
    } else {
        json!({"type": "string"})
    }
}

fn one_or_many(one: Value) -> Value {
    json!({"anyOf": [one, {"type": "array", "items": one}]})
}

fn names<T: Named>() -> Value {
    let names: Vec<&str> = T::ALL.iter().map(|value| value.id()).collect();
    json!({"enum": names})
}

fn rules() -> Value {
    json!({
        "description": "A severity for each named rule",
        "type": "object",
        "propertyNames": {"$ref": "#/$defs/rule"},
        "additionalProperties": names::<Level>(),
    })
}

fn ignores() -> Value {
    let mut ignore = table::<IgnoreTable>(|key| match key {
        "rule" => json!({"$ref": "#/$defs/rule"}),
        "identifier" => json!({"type": "string", "description": "The entry's identifier; * and ? are wildcards"}),
        "url" => json!({"type": "string", "description": "The document's or the entry's URL; * and ? are wildcards"}),
        "reason" => json!({"type": "string", "pattern": "\\S"}),
        "until" => json!({"description": "The last day on which it holds, such as 2027-03-01"}),
        "on" => one_or_many(names::<TargetKind>()),
        _ => panic!("describe `{key}` of [[ignore]] here"),
    });
    ignore["required"] = json!(["rule", "reason"]);
    json!({
        "description": "Rules to turn off, or findings to leave out",
        "type": "array",
        "items": {"anyOf": [{"$ref": "#/$defs/rule"}, ignore]},
    })
}

#[test]
fn the_file_is_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("schemas/config.json");
    let derived = format!("{:#}\n", schema());
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, derived).unwrap();
    } else {
        let is_current = std::fs::read_to_string(path).unwrap() == derived;
        assert!(is_current, "schemas/config.json is stale; run UPDATE_DOCS=1 cargo test");
    }
}
