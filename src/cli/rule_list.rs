//! `ard-lint rules`.

use serde_json::{Value, json};

use super::args::ListFormat;
use crate::named::Named;
use crate::rules::Rule;

pub fn render(format: ListFormat) -> String {
    let rules = Rule::ALL.iter();
    match format {
        ListFormat::Human => {
            rules.map(|rule| format!("{:<24}{:<9}{}\n", rule.id(), rule.severity().id(), rule.summary())).collect()
        }
        ListFormat::Markdown => {
            let rows = rules.map(|rule| {
                format!("| [`{0}`](../rules/{0}.md) | {1} | {2} |\n", rule.id(), rule.severity().id(), rule.summary())
            });
            "| Rule | Severity | Finds |\n| --- | --- | --- |\n".to_owned() + &rows.collect::<String>()
        }
        ListFormat::Json => {
            let row = |rule: &Rule| {
                let requirements: Vec<&str> = rule.requirements().collect();
                json!({
                    "id": rule,
                    "severity": rule.severity(),
                    "summary": rule.summary(),
                    "reference": rule.reference(),
                    "requirements": requirements,
                })
            };
            format!("{:#}\n", rules.map(row).collect::<Value>())
        }
    }
}
