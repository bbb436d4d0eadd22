use fastrand::Rng;
use serde_json::{Value, json};

use super::*;
use crate::invariants;
use crate::invariants::generate::{mutated, value};

fn parse(source: &str, language: Language) -> Arc<Document> {
    Document::parse(Address::default(), source.to_owned().into(), language, 10_000)
}

fn fault(source: &str, language: Language) -> Fault {
    parse(source, language).fault.clone().expect("a fault")
}

#[test]
fn json_agrees_with_serde_json_on_valid_and_damaged_input() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..400 {
        let value = value(&mut rng, 3);
        let source = if rng.bool() { value.to_string() } else { format!("{value:#}") };
        assert_eq!(parse(&source, Language::Json).root().unwrap().to_value(), value);
        invariants::json(source.as_bytes());
        invariants::json(&mutated(&mut rng, &source));
    }
}

fn block_yaml(value: &Value, indent: usize) -> String {
    let scalar = |value: &Value| {
        value
            .to_string()
            .chars()
            .map(|c| if c.is_ascii_graphic() || c == ' ' { c.to_string() } else { format!("\\U{:08x}", c as u32) })
            .collect::<String>()
    };
    let line = |head: String, value| format!("\n{}{head}{}", " ".repeat(indent), block_yaml(value, indent + 2));
    match value {
        Value::Array(items) if !items.is_empty() => items.iter().map(|item| line("-".into(), item)).collect(),
        Value::Object(members) if !members.is_empty() => {
            members.iter().map(|(key, item)| line(scalar(&json!(key)) + ":", item)).collect()
        }
        _ => format!(" {}", scalar(value)),
    }
}

#[test]
fn yaml_gives_the_value_that_was_written() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..300 {
        let value = value(&mut rng, 3);
        let source = block_yaml(&value, 0);
        assert_eq!(parse(&source, Language::Yaml).root().map(Node::to_value), Some(value), "{source}");
        invariants::yaml(&mutated(&mut rng, &source));
    }
}

#[test]
fn yaml_scalars_follow_the_core_schema() {
    let document =
        parse("200: NO\nday: 2026-01-01\nv: 1.0.0\nn: +7\nx: 0x10\nf: .5\ns: !!str 3\nnone:\n", Language::Yaml);
    let expected =
        json!({"200": "NO", "day": "2026-01-01", "v": "1.0.0", "n": 7, "x": 16, "f": 0.5, "s": "3", "none": null});
    assert_eq!(document.root().unwrap().to_value(), expected);
}

#[test]
fn yaml_aliases_and_merge_keys_expand() {
    let document = parse("a: &a {x: 1, y: 2}\nb:\n  <<: *a\n  y: 3\nc: *a\n", Language::Yaml);
    let root = document.root().unwrap();
    assert_eq!(root.to_value(), json!({"a": {"x": 1, "y": 2}, "b": {"x": 1, "y": 3}, "c": {"x": 1, "y": 2}}));
    assert_eq!(root.find("/c/x").unwrap().pointer(), "/a/x");
}

#[test]
fn limits_are_refused_by_name() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert!(parse(&nested(MAX_DEPTH), Language::Json).fault.is_none());
    let bomb: String = (1..9).map(|n| format!("k{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9))).collect();
    let tower: String = (1..200).map(|n| format!("k{n}: &a{n} [*a{}]\n", n - 1)).collect();
    for (source, language, cause) in [
        (nested(MAX_DEPTH + 1), Language::Json, "128 levels"),
        (nested(MAX_DEPTH + 1), Language::Yaml, "128 levels"),
        (format!("k0: &a0 x\n{tower}"), Language::Yaml, "128 levels"),
        (format!("k0: &a0 x\n{bomb}"), Language::Yaml, "aliases"),
        (format!("[{}0]", "0,".repeat(20_000)), Language::Json, "10000 values"),
    ] {
        let fault = fault(&source, language);
        assert!(fault.kind == FaultKind::Limit && fault.message.contains(cause), "{fault:?}");
    }
}

#[test]
fn syntax_errors_name_their_cause() {
    for (source, cause, offset) in [
        ("[1, ]", "trailing comma", 2),
        ("{\"a\": 1 // x\n}", "comments", 8),
        ("```json\n{}\n```", "fence", 0),
        ("{“a”: 1}", "curly", 1),
        ("{\"a\": 'b'}", "single quotes", 6),
        ("{\"a\":\u{a0}1}", "U+00A0", 5),
        (" \n", "empty", 0),
        ("{\"a\": [1\n", "cut off", 8),
        ("{\"a\": 1 \"b\": 2}", "comma", 8),
        ("{a: 1}", "double quotes", 1),
        ("<!doctype html>", "HTML", 0),
    ] {
        let fault = fault(source, Language::Json);
        assert!(fault.message.contains(cause) && fault.offset == offset, "{source}: {fault:?}");
    }
}

#[test]
fn yaml_errors_name_what_pasting_left() {
    for (source, cause, offset) in [
        ("```yaml\na: 1\n```\n", "fence", 0),
        ("a:\u{a0}1\nb: 2\n", "U+00A0", 2),
        ("a: 1\u{a0}km\nb: c: d\n", "invalid YAML", 13),
    ] {
        let fault = fault(source, Language::Yaml);
        assert!(fault.message.contains(cause) && fault.offset == offset, "{source}: {fault:?}");
    }
}

#[test]
fn repairs_remove_only_what_is_not_json() {
    let repaired =
        |source: &str| syntax::repair(&parse(source, Language::Json), 100).map(|edits| Edit::apply(source, &edits));
    let source = "```json\r\n// top\r\n{\r\n\t\"a\": \"//,]\", // why\r\n\t/* b */ \"b\": [1,],\r\n}\r\n```\r\n";
    assert_eq!(repaired(source).unwrap(), "{\r\n\t\"a\": \"//,]\",\r\n\t\"b\": [1]\r\n}\r\n");
    for uncertain in ["[1,,]", "[,]", "[1/**/2]", "{} /* open", "Here it is:\n```\n{}\n```"] {
        assert_eq!(repaired(uncertain), None, "{uncertain}");
    }
}

#[test]
fn the_last_of_a_repeated_key_wins() {
    let document = parse(r#"{"a": 1, "b": 2, "\u0061": 3}"#, Language::Json);
    assert_eq!(document.root().unwrap().to_value(), json!({"a": 3, "b": 2}));
    assert_eq!(document.repeated_keys().map(Node::span).collect::<Vec<_>>(), vec![17..25]);
    let document = parse(r#"[{"a": 1}, {"b": 1, "b": {"c": 1, "c": 2}}, {}]"#, Language::Json);
    let inside = |pointer| document.root().unwrap().find(pointer).unwrap().repeated_key().map(Node::text);
    assert_eq!(["", "/0", "/1/b", "/2"].map(inside), [Some("b"), None, Some("c"), None]);
}

#[test]
fn positions_count_characters_across_every_line_end() {
    let source = format!("\u{feff}é\r\nb\rc\n{}😀x", "é".repeat(300));
    let document = Document::of_text(Address::default(), source.as_str());
    let at = |needle: &str| document.position(source.find(needle).unwrap());
    assert_eq!([at("é"), at("b"), at("c")].map(|p| (p.line, p.column)), [(1, 1), (2, 1), (3, 1)]);
    assert_eq!(at("x"), Position { line: 4, column: 302, utf16_column: 303 });
}
