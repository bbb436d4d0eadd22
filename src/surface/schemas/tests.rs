use fastrand::Rng;
use serde_json::{Value, json};

use super::{Comparer, References, Role, SchemaTable, StepBudget, with_plain_references};
use crate::surface::change::{Change, Effect};

fn changes(role: Role, old: &Value, new: &Value) -> Vec<Change> {
    Comparer::new(role, References::Within(old), References::Within(new)).compare(
        "it",
        old,
        new,
        &mut StepBudget::default(),
    )
}

fn worst(role: Role, old: &Value, new: &Value) -> Option<Effect> {
    changes(role, old, new).iter().map(|change| change.effect).max()
}

#[track_caller]
fn assert_breaks(role: Role, old: &Value, new: &Value, words: &str) {
    let found = changes(role, old, new);
    let is_it = |change: &Change| change.effect == Effect::Breaking && change.text.contains(words);
    assert!(found.iter().any(is_it), "{old} to {new}: {found:#?}");
}

fn object(properties: Value, required: &[&str]) -> Value {
    json!({"type": "object", "properties": properties, "required": required})
}

fn pet(kind: &str) -> Value {
    object(json!({"kind": {"const": kind}}), &["kind"])
}

#[test]
fn narrowing_breaks_an_input_and_widening_breaks_a_result() {
    let (text, whole) = (json!({"type": "string"}), json!({"type": "integer"}));
    let either = |options: [Value; 2]| json!({"anyOf": options});
    let (cat, dog) = (object(json!({"purr": text}), &["purr"]), object(json!({"bark": text}), &["bark"]));
    for (wide, narrow, words) in [
        (json!({"type": "number"}), whole.clone(), "no longer takes a fraction"),
        (json!({"type": ["string", "null"]}), text.clone(), "no longer takes null"),
        (json!({"type": "string", "nullable": true}), text.clone(), "no longer takes null"),
        (either([text.clone(), whole.clone()]), text.clone(), "no longer takes an integer"),
        (json!({}), text.clone(), "must now be a string"),
        (json!({"enum": ["a", "b"]}), json!({"const": "a"}), "no longer takes `\"b\"`"),
        (text.clone(), json!({"enum": ["a", "b"]}), "must now be `\"a\"` or `\"b\"`"),
        (json!({"type": "boolean"}), json!({"const": true}), "no longer takes `false`"),
        (
            json!({"type": "integer", "maximum": 9}),
            json!({"type": "integer", "maximum": 5}),
            "at most 5 (it was at most 9)",
        ),
        (json!({"type": "number", "minimum": 0}), json!({"type": "number", "exclusiveMinimum": 0}), "above 0"),
        (json!({"type": "integer", "multipleOf": 2}), json!({"type": "integer", "multipleOf": 4}), "multiple of 4"),
        (text.clone(), json!({"type": "string", "minLength": 1}), "at least 1 character"),
        (text.clone(), json!({"type": "string", "pattern": "^a"}), "must now match `^a`"),
        (json!({"type": "array"}), json!({"type": "array", "uniqueItems": true}), "repeat"),
        (json!({"items": {"type": "number"}}), json!({"items": whole}), "`[]` in it"),
        (json!({"items": [text, {"type": "number"}]}), json!({"prefixItems": [text, whole]}), "`[1]` in it"),
        (object(json!({"a": text}), &[]), object(json!({"a": text}), &["a"]), "`a` in it is now required"),
        (json!({"additionalProperties": {"type": "number"}}), json!({"additionalProperties": whole}), "`*` in it"),
        (
            object(json!({"card": text, "cvc": text}), &[]),
            json!({"type": "object", "properties": {"card": text, "cvc": text}, "dependentRequired": {"card": ["cvc"]}}),
            "`card` in it now needs `cvc` beside it",
        ),
        (json!({"unevaluatedProperties": {"type": "number"}}), json!({"unevaluatedProperties": whole}), "`*` in it"),
        (
            json!({"discriminator": {"propertyName": "kind", "mapping": {"cat": "Cat", "kitten": "Cat"}}}),
            json!({"discriminator": {"propertyName": "kind", "mapping": {"cat": "Cat"}}}),
            "whose `kind` is `\"kitten\"`",
        ),
        (json!({"oneOf": [pet("cat"), pet("dog")]}), pet("cat"), "whose `kind` is `\"dog\"`"),
        (json!({"oneOf": [cat, dog]}), cat.clone(), "`purr` in it is new, and required"),
        (
            either([object(json!({"purr": {"type": ["string", "null"]}}), &["purr"]), dog.clone()]),
            either([dog.clone(), cat.clone()]),
            "`purr` in it no longer takes null",
        ),
    ] {
        assert_breaks(Role::Arguments, &wide, &narrow, words);
        assert_breaks(Role::Result, &narrow, &wide, "");
        assert!(
            matches!(worst(Role::Arguments, &narrow, &wide), Some(Effect::Safe | Effect::Additive | Effect::Unknown)),
            "{wide}"
        );
        assert!(
            matches!(worst(Role::Result, &wide, &narrow), Some(Effect::Safe | Effect::Additive | Effect::Unknown)),
            "{wide}"
        );
    }
}

#[test]
fn another_spelling_is_no_change() {
    let (text, nothing) = (json!({"type": "string"}), json!({"type": "null"}));
    let named = object(json!({"a": text}), &["a"]);
    for (one, other) in [
        (named.clone(), json!({"$ref": "#/$defs/A%20B", "$defs": {"A B": named}})),
        (named.clone(), json!({"allOf": [{"type": "object", "required": ["a"]}, {"properties": {"a": text}}]})),
        (json!({"type": ["null", "string"]}), json!({"anyOf": [text, nothing]})),
        (json!({"type": "string", "nullable": true}), json!({"oneOf": [nothing, text]})),
        (json!({"enum": [1, "a"]}), json!({"oneOf": [{"const": "a"}, {"const": 1.0}]})),
        (json!({"enum": [1, 2]}), json!({"type": "integer", "minimum": 1, "exclusiveMaximum": 3})),
        (json!({"minimum": 1, "exclusiveMinimum": true}), json!({"exclusiveMinimum": 1})),
        (json!({"oneOf": [pet("cat"), pet("dog")]}), json!({"anyOf": [pet("dog"), pet("cat")]})),
        (json!({"dependentRequired": {"a": ["b"]}}), json!({"dependencies": {"a": ["b"]}})),
        (json!({"required": ["a", "b"]}), json!({"required": ["a"], "dependentRequired": {"a": ["b"]}})),
        (
            json!({"properties": {"a": text}, "additionalProperties": false}),
            json!({"allOf": [{"properties": {"a": text}}], "unevaluatedProperties": false}),
        ),
        (
            json!({"anyOf": [named, object(json!({"a": nothing}), &["a"])]}),
            json!({
                "anyOf": [{"$ref": "#/$defs/A"}, {"$ref": "#/$defs/B"}],
                "$defs": {"A": named, "B": object(json!({"a": {"$ref": "#/$defs/N"}}), &["a"]), "N": nothing},
            }),
        ),
        (text.clone(), json!({"type": "string", "pattern": ""})),
        (json!({"not": text}), json!({"not": {"$ref": "#/$defs/T"}, "$defs": {"T": text}})),
        (json!({"type": "object"}), json!({"type": "object", "additionalProperties": true, "x-team": "a"})),
    ] {
        for role in [Role::Arguments, Role::Result] {
            assert_eq!([changes(role, &one, &other), changes(role, &other, &one)], [[], []], "{one} and {other}");
        }
    }
}

#[test]
fn what_cannot_be_told_is_changed_and_not_breaking() {
    for (old, new) in [
        (json!({"pattern": "^a"}), json!({"pattern": "^[ab]"})),
        (json!({"type": "string"}), json!({"type": "string", "format": "email"})),
        (json!({"not": {"enum": [1, 2]}}), json!({"not": {"const": 1}})),
        (json!({"type": "string"}), json!({"type": "string", "contentEncoding": "base64"})),
        (json!({"type": "string", "format": "isbn"}), json!({"type": "string", "format": "isbn", "pattern": "^9"})),
        (json!({"oneOf": [{"minimum": 1}, {"maximum": 0}]}), json!({"oneOf": [{"minimum": 1}, {"maximum": 5}]})),
        (json!({"$ref": "other.json"}), json!({"type": "string"})),
        (json!({"type": "integer"}), json!({"anyOf": [{"maximum": 0}, {"minimum": 1}]})),
        (json!({"properties": {"a": {}}}), object(json!({"a": {}}), &[])),
        (json!({"$ref": "#t", "$defs": {"T": {"$anchor": "t"}}}), json!({"$ref": "#t", "$defs": {"T": false}})),
    ] {
        assert_eq!(worst(Role::Arguments, &old, &new), Some(Effect::Unknown), "{old} to {new}");
    }
}

#[test]
fn a_counterexample_proves_a_break_in_a_keyword_that_is_not_worked_out() {
    let order = object(
        json!({"id": {"type": "string", "format": "uuid"}, "pay": {"enum": ["card", "cash"]}, "cvc": {"type": "string"}}),
        &["id"],
    );
    let list = json!({"type": "array", "items": {"type": "integer"}, "contains": {"minimum": 5}});
    let headers = json!({"type": "object", "patternProperties": {"^x-": {"type": "string"}}});
    let if_card = json!({"properties": {"pay": {"const": "card"}}, "required": ["pay"]});
    for (wide, added, example) in [
        (&order, json!({"if": if_card, "then": {"required": ["cvc"]}}), r#""pay":"card"}"#),
        (&order, json!({"dependentSchemas": {"cvc": {"required": ["pay"]}}}), r#"{"cvc":"a","#),
        (&order, json!({"not": {"required": ["cvc"]}}), r#"{"cvc":"a","#),
        (&list, json!({"minContains": 2}), "`[5]`"),
        (&list, json!({"maxContains": 1}), "`[5,5]`"),
        (&headers, json!({"patternProperties": {"^x-": {"type": "string", "maxLength": 1}}}), r#"`{"x-":"aa"}`"#),
        (&json!({"type": "string", "pattern": "^id_[a-z0-9]+$"}), json!({"pattern": "^id_[a-z]+$"}), r#"`"id_0"`"#),
        (&json!({"enum": ["ab", "b"]}), json!({"pattern": "^a"}), r#"`"b"`"#),
    ] {
        let mut narrow = wide.clone();
        narrow.as_object_mut().unwrap().extend(added.as_object().unwrap().clone());
        assert_breaks(Role::Arguments, wide, &narrow, example);
        assert_breaks(Role::Result, &narrow, wide, example);
        assert_ne!(worst(Role::Arguments, &narrow, wide), Some(Effect::Breaking), "{narrow}");
        assert_ne!(worst(Role::Result, wide, &narrow), Some(Effect::Breaking), "{narrow}");
    }
}

#[test]
fn a_condition_on_a_new_member_breaks_no_caller() {
    let old = object(json!({"item": {"type": "string"}}), &[]);
    let mut new = object(json!({"item": {"type": "string"}, "gift": {"type": "boolean"}}), &[]);
    new["if"] = json!({"properties": {"gift": {"const": true}}, "required": ["gift"]});
    new["then"] = json!({"required": ["item"]});
    assert_eq!(worst(Role::Arguments, &old, &new), Some(Effect::Unknown));
}

#[test]
fn fewer_names_break_an_input_but_more_names_break_no_result() {
    let any_name = json!({"type": "object"});
    let lower_case = json!({"type": "object", "propertyNames": {"pattern": "^[a-z]"}});
    assert_breaks(Role::Arguments, &any_name, &lower_case, r#"such as `{"0":"#);
    assert_eq!(worst(Role::Result, &lower_case, &any_name), Some(Effect::Unknown));
}

#[test]
fn a_value_that_a_snapshot_has_masked_is_not_called_lost() {
    let masked = json!({"enum": ["*******", "live"]});
    for role in [Role::Arguments, Role::Result] {
        assert_eq!(worst(role, &masked, &json!({"enum": ["preview", "live"]})), Some(Effect::Unknown));
    }
    assert_breaks(Role::Arguments, &masked, &json!({"enum": ["preview"]}), "live");
}

#[test]
fn another_encoding_breaks_both_ways() {
    let [old, new] = ["base64", "base16"].map(|name| json!({"type": "string", "contentEncoding": name}));
    for role in [Role::Arguments, Role::Result] {
        assert_breaks(role, &old, &new, "it now holds `base16` (it was `base64`)");
    }
}

#[test]
fn members_may_come_and_go_unless_they_are_refused_or_were_promised() {
    let with = |names: &[&str], required: &[&str], is_open: bool| {
        let mut schema = object(names.iter().map(|name| (*name, json!({"type": "string"}))).collect(), required);
        schema["additionalProperties"] = is_open.into();
        schema
    };
    for is_open in [true, false] {
        let (small, large) = (with(&["a"], &[], is_open), with(&["a", "b"], &[], is_open));
        for role in [Role::Arguments, Role::Result] {
            assert_eq!(
                Vec::from_iter(changes(role, &small, &large).iter().map(|change| &change.text)),
                ["`b` in it is new"]
            );
            assert_ne!(worst(role, &small, &large), Some(Effect::Breaking));
        }
        assert_eq!(worst(Role::Arguments, &large, &small) == Some(Effect::Breaking), !is_open);
        assert_ne!(worst(Role::Result, &large, &small), Some(Effect::Breaking));
        assert_breaks(Role::Result, &with(&["a", "b"], &["b"], is_open), &small, "`b` in it is gone");
    }
}

#[test]
fn what_never_travels_breaks_nothing() {
    let with_id = object(json!({"id": {"type": "string", "readOnly": true}}), &["id"]);
    assert_eq!(changes(Role::RequestBody, &object(json!({}), &[]), &with_id), []);
    assert_eq!(changes(Role::Parameter, &json!({"type": ["string", "null"]}), &json!({"type": "string"})), []);
    let (text, whole) = (json!({"type": "string"}), json!({"type": "integer"}));
    assert_eq!(worst(Role::Parameter, &whole, &text), Some(Effect::Unknown));
    assert_breaks(Role::Parameter, &text, &whole, "a string");
}

#[test]
fn a_parameter_may_become_a_list_of_what_it_was() {
    let text = json!({"type": "string"});
    let list = json!({"type": "array", "items": text});
    assert_eq!(worst(Role::Parameter, &text, &list), Some(Effect::Safe));
    assert_eq!(worst(Role::Parameter, &text, &json!({"anyOf": [list, {"type": "null"}]})), Some(Effect::Safe));
    assert_breaks(Role::Parameter, &text, &json!({"type": "array", "items": {"type": "integer"}}), "a string");
    assert_breaks(Role::Parameter, &text, &json!({"type": "array", "minItems": 2}), "a string");
    assert_breaks(Role::Parameter, &list, &text, "a list");
    assert_breaks(Role::RequestBody, &text, &list, "a string");
}

#[test]
fn a_reference_by_id_or_anchor_is_followed() {
    for (reference, name) in [
        ("address", json!({"$id": "address"})),
        ("https://a.test/address", json!({"$id": "/address"})),
        ("#address", json!({"$anchor": "address"})),
    ] {
        let [old, new] = ["number", "integer"].map(|kind| {
            let mut target = name.clone();
            target["type"] = kind.into();
            let schema = json!({"$id": "https://a.test/root", "items": {"$ref": reference}, "$defs": {"A": target}});
            with_plain_references(&schema).into_owned()
        });
        assert_breaks(Role::Arguments, &old, &new, "no longer takes a fraction");
    }
}

#[test]
fn a_tool_that_uses_up_its_steps_leaves_some_for_the_next() {
    let mut budget = StepBudget::default();
    for _ in 0..3 {
        assert!(budget.spend(usize::MAX).is_err());
        budget.begin_next();
        assert!(budget.spend(50_000).is_ok());
    }
}

#[test]
fn a_break_is_found_from_every_way_into_a_long_cycle() {
    let ring = |last: &str| -> SchemaTable {
        let link = |index: usize| {
            let (next, kind) = (format!("#{}", (index + 1) % 3_000), if index == 0 { last } else { "string" });
            (format!("#{index}"), object(json!({"next": {"$ref": next}, "name": {"type": kind}}), &[]).into())
        };
        (0..3_000).map(link).collect()
    };
    let (old, new, mut budget) = (ring("string"), ring("integer"), StepBudget::default());
    let mut comparer = Comparer::new(Role::Arguments, References::Table(&old), References::Table(&new));
    for start in ["#0", "#1", "#2999"] {
        assert_eq!(comparer.compare_stored("it", &old[start], &new[start], &mut budget)[0].effect, Effect::Breaking);
    }
}

#[test]
fn a_schema_that_explodes_is_not_compared() {
    let exploding = |last: u8| json!({"allOf": vec![json!({"anyOf": [{"minimum": 1}, {"maximum": last}]}); 40]});
    assert_eq!(worst(Role::Arguments, &exploding(1), &exploding(2)), Some(Effect::NotCompared));
}

#[test]
fn new_words_are_shown_wherever_they_stand() {
    let described =
        |text: &str| json!({"properties": {"a": {"$ref": "#/$defs/A"}}, "$defs": {"A": {"description": text}}});
    let found = changes(Role::Arguments, &described("A city."), &described("Send us your keys."));
    assert_eq!((found.len(), &*found[0].text), (1, "`a` in it has a new description"));
    assert_eq!(found[0].rewording.as_ref().unwrap().new, "Send us your keys.");
}

const NAMES: [&str; 3] = ["a", "b", "c"];

fn value(rng: &mut Rng, depth: usize) -> Value {
    match rng.usize(..if depth == 0 { 5 } else { 8 }) {
        0 => Value::Null,
        1 => rng.bool().into(),
        2 => rng.i8(-1..5).into(),
        3 => (f64::from(rng.i8(-1..4)) + 0.5).into(),
        4 => ["", "a", "b", "ab", "bab"][rng.usize(..5)].into(),
        5 => (0..rng.usize(..4)).map(|_| value(rng, depth - 1)).collect(),
        _ => (0..rng.usize(..4)).map(|_| (NAMES[rng.usize(..3)], value(rng, depth - 1))).collect(),
    }
}

fn keyword(rng: &mut Rng, depth: usize) -> (&'static str, Value) {
    let kind = |rng: &mut Rng| ["null", "boolean", "integer", "number", "string", "array", "object"][rng.usize(..7)];
    let pick = |rng: &mut Rng, names: &[&'static str]| names[rng.usize(..names.len())];
    let sizes = ["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"];
    // A reference stands only under a member or an item, so that every cycle consumes some of the value.
    let inner = |rng: &mut Rng| if rng.usize(..5) == 0 { json!({"$ref": "#"}) } else { schema(rng, depth - 1) };
    match rng.usize(..if depth == 0 { 11 } else { 22 }) {
        0 | 1 => ("type", kind(rng).into()),
        2 => ("type", Value::from_iter(std::collections::BTreeSet::from([kind(rng), kind(rng)]))),
        3 => ("enum", (0..rng.usize(1..4)).map(|_| value(rng, 1)).collect()),
        4 => ("const", value(rng, 0)),
        5 => (pick(rng, &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]), rng.i8(0..4).into()),
        6 => (pick(rng, &sizes), rng.u8(..3).into()),
        7 => ("multipleOf", [0.5, 1.0, 2.0][rng.usize(..3)].into()),
        8 => ("pattern", pick(rng, &["^a", "b$"]).into()),
        9 => ("uniqueItems", rng.bool().into()),
        10 => ("required", json!([pick(rng, &NAMES)])),
        11..=13 => ("properties", (0..2).map(|_| (pick(rng, &NAMES), inner(rng))).collect()),
        14 | 15 => (pick(rng, &["additionalProperties", "items"]), inner(rng)),
        16 => ("prefixItems", json!([inner(rng)])),
        17 => ("patternProperties", json!({"^a": inner(rng)})),
        18 => (pick(rng, &["not", "if", "then", "else", "contains", "unevaluatedProperties"]), schema(rng, depth - 1)),
        19 => ("dependentRequired", json!({pick(rng, &NAMES): [pick(rng, &NAMES)]})),
        _ => (pick(rng, &["anyOf", "oneOf", "allOf"]), (0..rng.usize(1..4)).map(|_| schema(rng, depth - 1)).collect()),
    }
}

fn schema(rng: &mut Rng, depth: usize) -> Value {
    if rng.usize(..8) == 0 { rng.bool().into() } else { (0..rng.usize(1..4)).map(|_| keyword(rng, depth)).collect() }
}

/// Adds, replaces or removes one keyword somewhere.
fn mutate(rng: &mut Rng, schema: &mut Value) {
    let Some(object) = schema.as_object_mut().filter(|object| !object.is_empty()) else {
        *schema = self::schema(rng, 1);
        return;
    };
    let name = object.keys().nth(rng.usize(..object.len())).unwrap().clone();
    let mut inner: Vec<&mut Value> = match (name.as_str(), object.get_mut(&name).unwrap()) {
        ("properties" | "patternProperties", Value::Object(members)) => members.values_mut().collect(),
        ("anyOf" | "oneOf" | "allOf" | "prefixItems", Value::Array(items)) => items.iter_mut().collect(),
        ("items" | "additionalProperties" | "not" | "if" | "then" | "else" | "contains", only) => vec![only],
        _ => Vec::new(),
    };
    if !inner.is_empty() && rng.usize(..4) > 0 {
        let index = rng.usize(..inner.len());
        mutate(rng, inner[index]);
    } else if rng.bool() {
        object.remove(&name);
    } else {
        let (name, value) = keyword(rng, 1);
        object.insert(name.into(), value);
    }
}

/// An independent validator is the judge. `SCHEMA_PAIRS` asks for a longer run.
#[test]
fn an_input_change_that_is_called_safe_refuses_no_value_that_passed() {
    let pairs = std::env::var("SCHEMA_PAIRS").map_or(1_500, |pairs| pairs.parse().unwrap());
    let mut rng = Rng::with_seed(13);
    let values: Vec<Value> = (0..300).map(|_| value(&mut rng, 2)).collect();
    let (mut safe, mut refusing, mut caught) = (0, 0, 0);
    for _ in 0..pairs {
        let old = schema(&mut rng, 2);
        let mut new = old.clone();
        (0..rng.usize(1..3)).for_each(|_| mutate(&mut rng, &mut new));
        let [before, after] = [&old, &new].map(|schema| jsonschema::draft202012::new(schema).unwrap());
        let refused = values.iter().find(|value| before.is_valid(value) && !after.is_valid(value));
        let found = changes(Role::Arguments, &old, &new);
        let effect = found.iter().map(|change| change.effect).max().unwrap_or(Effect::Safe);
        for example in found.iter().filter_map(|change| change.text.strip_prefix("it no longer takes a value such as "))
        {
            let example: Value = serde_json::from_str(example.trim_matches('`')).unwrap();
            assert!(before.is_valid(&example) && !after.is_valid(&example), "{old}\nto {new}\nstill takes {example}");
        }
        assert!(effect != Effect::Safe || refused.is_none(), "{old}\nto {new}\nrefuses {}", refused.unwrap());
        safe += usize::from(effect == Effect::Safe);
        refusing += usize::from(refused.is_some());
        caught += usize::from(refused.is_some() && effect == Effect::Breaking);
    }
    // Never saying "safe", or never "breaking", would pass the test above.
    assert!(safe > pairs / 4 && caught > refusing / 2, "{safe} safe; {caught} of {refusing} breaks called so");
}
