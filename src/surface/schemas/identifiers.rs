//! References by `$id` or `$anchor`, in a schema that stands alone.

use std::borrow::Cow;

use foldhash::HashMap;
use serde_json::Value;
use url::Url;

/// The base of a schema that has no `$id`. It is never requested.
const DEFAULT_BASE: &str = "https://schema.invalid/";
/// Each identifier holds on to its URL and its pointer, so a longer one is passed over.
const MAX_LENGTH: usize = 2_048;

/// The same schema, in which each reference that goes by an `$id` or an `$anchor` is a JSON Pointer from the root.
pub fn with_plain_references(schema: &Value) -> Cow<'_, Value> {
    if !has_identifiers(schema) {
        return Cow::Borrowed(schema);
    }
    let base = Url::parse(DEFAULT_BASE).expect("a valid URL");
    let mut pointers = HashMap::from_iter([(base.clone(), String::new())]);
    find_identifiers(schema, &base, "", &mut pointers);
    let mut rewritten = schema.clone();
    rewrite_references(&mut rewritten, &base, &pointers);
    Cow::Owned(rewritten)
}

fn has_identifiers(value: &Value) -> bool {
    match value {
        Value::Object(members) => {
            members.contains_key("$id") || members.contains_key("$anchor") || members.values().any(has_identifiers)
        }
        Value::Array(items) => items.iter().any(has_identifiers),
        _ => false,
    }
}

/// The URL that a schema's `$id` gives it.
fn own_url(schema: &Value, base: &Url) -> Option<Url> {
    let url = base.join(schema["$id"].as_str()?.trim_end_matches('#')).ok()?;
    (url.as_str().len() <= MAX_LENGTH).then_some(url)
}

fn find_identifiers(value: &Value, base: &Url, pointer: &str, pointers: &mut HashMap<Url, String>) {
    if pointer.len() > MAX_LENGTH {
        return;
    }
    let url = own_url(value, base);
    let base = url.as_ref().unwrap_or(base);
    let anchor = value["$anchor"].as_str().and_then(|anchor| base.join(&format!("#{anchor}")).ok());
    for name in url.iter().cloned().chain(anchor) {
        pointers.entry(name).or_insert_with(|| pointer.into());
    }
    for (name, member) in value.as_object().into_iter().flatten() {
        let step = name.replace('~', "~0").replace('/', "~1").replace('%', "%25");
        find_identifiers(member, base, &format!("{pointer}/{step}"), pointers);
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        find_identifiers(item, base, &format!("{pointer}/{index}"), pointers);
    }
}

fn rewrite_references(value: &mut Value, base: &Url, pointers: &HashMap<Url, String>) {
    let url = own_url(value, base);
    let base = url.as_ref().unwrap_or(base);
    if let Some(pointer) = value["$ref"].as_str().and_then(|reference| pointer_to(reference, base, pointers)) {
        value["$ref"] = format!("#{pointer}").into();
    }
    match value {
        Value::Object(members) => members.values_mut().for_each(|member| rewrite_references(member, base, pointers)),
        Value::Array(items) => items.iter_mut().for_each(|item| rewrite_references(item, base, pointers)),
        _ => {}
    }
}

fn pointer_to(reference: &str, base: &Url, pointers: &HashMap<Url, String>) -> Option<String> {
    let mut url = base.join(reference).ok()?;
    if let Some(pointer) = pointers.get(&url) {
        return Some(pointer.clone());
    }
    let fragment = url.fragment()?.to_owned();
    url.set_fragment(None);
    let is_pointer = fragment.is_empty() || fragment.starts_with('/');
    if is_pointer { Some(format!("{}{fragment}", pointers.get(&url)?)) } else { None }
}
