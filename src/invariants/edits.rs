//! A property of edits to JSON, with serde_json as the judge: the result passes the last check, says what was intended,
//! differs in nothing else, and needs no second edit.

use fastrand::Rng;
use serde_json::Value;

use super::generate::{text, value};
use crate::document::{Document, Edit, Node};

/// The value with some of its parts changed, added, removed or moved.
fn varied(rng: &mut Rng, old: &Value) -> Value {
    let mut new: Value = match old {
        Value::Array(items) => items.iter().map(|item| varied(rng, item)).collect(),
        Value::Object(members) => members.iter().map(|(name, member)| (name.clone(), varied(rng, member))).collect(),
        scalar => scalar.clone(),
    };
    match (rng.u8(..8), &mut new) {
        (0, any) => *any = value(rng, 1),
        (1, Value::Array(items)) => items.insert(rng.usize(..=items.len()), value(rng, 1)),
        (2, Value::Array(items)) => items.retain(|_| rng.bool()),
        (3, Value::Array(items)) => rng.shuffle(items),
        (1, Value::Object(members)) => members.extend([(text(rng), value(rng, 1))]),
        (2, Value::Object(members)) => members.retain(|_, _| rng.bool()),
        _ => {}
    }
    new
}

fn written(rng: &mut Rng, value: &Value) -> String {
    match rng.u8(..3) {
        0 => value.to_string(),
        1 => format!("{value:#}\n"),
        _ => format!("{value:#}").replace("\n  ", "\r\n\t"),
    }
}

fn any_node<'d>(rng: &mut Rng, root: Node<'d>) -> Node<'d> {
    let children: Vec<Node> = root.items().chain(root.members().map(|(_, value)| value)).collect();
    match rng.choice(children) {
        Some(child) if rng.u8(..4) > 0 => any_node(rng, child),
        _ => root,
    }
}

fn read(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn a_document_can_be_made_to_match_any_value() {
    let mut rng = Rng::with_seed(31);
    for _ in 0..1_000 {
        let old = value(&mut rng, 4);
        let wanted = varied(&mut rng, &old);
        let before = Document::of_json("", written(&mut rng, &old));
        let after = before
            .edited(&Edit::to_match(before.root().unwrap(), &wanted, &[]))
            .unwrap_or_else(|| panic!("{}", before.text()));
        assert_eq!(read(&after), wanted, "{}", before.text());
        assert_eq!(Edit::to_match(Document::of_json("", after).root().unwrap(), &wanted, &[]), []);
    }
}

#[test]
fn an_edit_of_one_member_changes_no_other() {
    let mut rng = Rng::with_seed(32);
    for _ in 0..2_000 {
        let mut intended = value(&mut rng, 4);
        let before = Document::of_json("", written(&mut rng, &intended));
        let node = any_node(&mut rng, before.root().unwrap());
        let Some((key, object)) = node.own_key().zip(node.parent()) else { continue };
        let members = intended.pointer_mut(&object.pointer()).unwrap().as_object_mut().unwrap();
        let word = text(&mut rng);
        let (edit, name, member) = match rng.u8(..4) {
            0 => (Edit::replace_string(node, &word), key.text(), Value::from(word.as_str())),
            1 => (Edit::replace_string(key, "new"), "new", members.remove(key.text()).unwrap()),
            2 => (Edit::insert_member(node, "new", &word).unwrap(), "new", word.into()),
            _ => (Edit::prepend_member(object, "new", &word).unwrap(), "new", word.into()),
        };
        members.insert(name.into(), member);
        assert_eq!(
            read(&before.edited(&[edit]).unwrap_or_else(|| panic!("{}", before.text()))),
            intended,
            "{}",
            before.text()
        );
    }
}
