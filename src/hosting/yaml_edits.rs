//! Ways to add to a YAML file. YAML has too many spellings to tell which way suits a file, so each function gives
//! several, the tidiest first, and the check of the result picks one. None removes a comment.

use super::config::Setting;
use crate::document::{BOM, Edit, line_end};

/// Puts `member`, which is `name: value` on one line, before a key: in block style, or in flow style.
pub fn insert_member(text: &str, before_key: &Setting, member: &str) -> Vec<Edit> {
    let at = before_key.span.start;
    let indent = " ".repeat(column(text, at));
    vec![Edit::insert(at, format!("{member}{}{indent}", line_end(text))), Edit::insert(at, format!("{member}, "))]
}

/// Puts an item before the first of the list under `key`: in block style, or in flow style.
pub fn prepend_item(text: &str, key: &Setting, first: &Setting, item: &str) -> Vec<Edit> {
    let mut ways = Vec::new();
    let mut line_start = key.span.end;
    for line in text.get(key.span.end..first.span.start).unwrap_or_default().split_inclusive(['\r', '\n']) {
        let from_dash = line.trim_start_matches(' ');
        if from_dash.starts_with('-') {
            let indent = &line[..line.len() - from_dash.len()];
            ways.push(Edit::insert(line_start, format!("{indent}- {item}{}", line_end(text))));
            break;
        }
        line_start += line.len();
    }
    ways.push(Edit::insert(first.span.start, format!("{item}, ")));
    ways
}

/// Gives a member that is null or empty a value, which must be in flow style.
pub fn fill_member(text: &str, key: &Setting, old: &Setting, value: &str) -> Vec<Edit> {
    let mut ways = Vec::new();
    if let Some(colon) = text[key.span.end..].find(':') {
        ways.push(Edit::insert(key.span.end + colon + 1, format!(" {value}")));
    }
    if !text[old.span.clone()].contains('#') {
        ways.push(Edit::replace(old.span.clone(), value));
    }
    ways
}

/// How many characters stand before an offset on its line.
pub fn column(text: &str, offset: usize) -> usize {
    let line_start = text[..offset].rfind(['\r', '\n']).map_or(0, |line_break| line_break + 1);
    text[line_start..offset].trim_start_matches(BOM).chars().count()
}
