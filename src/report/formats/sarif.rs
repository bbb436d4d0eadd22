//! SARIF 2.1.0 within what GitHub accepts: no URL as a location, and its limits on size.

use std::collections::BTreeSet;
use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::Writer;
use crate::document::BOM;
use crate::report::{Finding, Location, Region, Repairability, Replacement, Report, Summary};
use crate::rules::Rule;
use crate::text::{self, clip};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const MAX_RESULTS: usize = 25_000;
/// This is the size before compression. GitHub takes 10 MB after it.
const MAX_BYTES: usize = 24 << 20;
const MAX_RELATED: usize = 9;
const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

#[derive(Default)]
pub struct Sarif {
    /// The encoded results are kept by severity, so that errors are the last to be left out.
    results: [Vec<String>; 3],
    rules: BTreeSet<Rule>,
}

fn result(report: &Report, finding: &Finding) -> Value {
    let place = location(&finding.location);
    let source = &finding.location.source;
    let detail: String = finding.lines_to_review().map(|line| format!(" {line}")).collect();
    let is_url_unsaid = !source.is_file && !finding.message.contains(&source.uri);
    let found_at = if is_url_unsaid { format!(" Found at {}", source.uri) } else { String::new() };
    // GitHub's upload warns of any other hash than its own for a file that it can read.
    let line_hash = finding.location.in_repository.as_ref().and_then(|found| found.line_hash.as_ref());
    let mut result = json!({
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": message(&format!("{}.{detail} {}{found_at}", finding.message, finding.help)),
        "partialFingerprints": {
            "primaryLocationLineHash": line_hash.unwrap_or(&finding.fingerprint),
            "ardLint/v1": finding.fingerprint,
        },
        "properties": {"target": text::line(&report.target), "uri": text::line(&source.uri)},
    });
    if !finding.related.is_empty() {
        result["relatedLocations"] = finding.related.iter().take(MAX_RELATED).zip(1..).map(related).collect();
    }
    if !finding.replacements.is_empty() {
        let is_unsafe = finding.fix == Some(Repairability::Unsafe);
        let text = if is_unsafe { "Unsafe: review this repair before applying it." } else { "Apply the repair." };
        let replacements: Vec<Value> = finding.replacements.iter().map(replacement).collect();
        result["fixes"] = json!([{
            "description": {"text": text},
            "artifactChanges": [{"artifactLocation": place["physicalLocation"]["artifactLocation"], "replacements": replacements}],
        }]);
    }
    result["locations"] = json!([place]);
    result
}

fn location(location: &Location) -> Value {
    let Some(found) = &location.in_repository else { return json!({}) };
    let uri = utf8_percent_encode(&found.path, IN_PATH).to_string();
    json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region(found.region)}})
}

fn related((place, id): (&Location, usize)) -> Value {
    let mut related = location(place);
    related["id"] = id.into();
    related["message"] = message(place.message.as_deref().unwrap_or_default());
    related
}

fn region(Region { start, end }: Region) -> Value {
    json!({"startLine": start.line, "startColumn": start.utf16_column, "endLine": end.line, "endColumn": end.utf16_column})
}

fn replacement(replacement: &Replacement) -> Value {
    match replacement {
        Replacement::ByteOrderMark => json!({"deletedRegion": {"byteOffset": 0, "byteLength": BOM.len()}}),
        Replacement::Text { region: deleted, text } => {
            json!({"deletedRegion": region(*deleted), "insertedContent": {"text": text}})
        }
    }
}

/// Braces are SARIF's placeholders, and square brackets its links.
fn message(text: &str) -> Value {
    let literal = text::line(text).replace('{', "{{").replace('}', "}}");
    json!({"text": literal.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]")})
}

fn descriptor(rule: Rule) -> Value {
    let name: String = rule.id().split('-').map(|word| word[..1].to_uppercase() + &word[1..]).collect();
    let checks = rule.section("What it checks");
    let why = rule.section("Why it matters");
    json!({
        "id": rule,
        "name": name,
        "shortDescription": {"text": rule.summary()},
        "fullDescription": {"text": clip(&checks, 1023)},
        "help": {"text": format!("{checks}\n\n{why}\n\n{}", rule.reference()), "markdown": rule.page()},
        "defaultConfiguration": {"level": rule.severity()},
        "properties": {"tags": ["ard"]},
    })
}

impl Writer for Sarif {
    fn target(&mut self, report: &Report, _: &mut dyn Write) -> io::Result<()> {
        for finding in &report.findings {
            if self.results[finding.severity as usize..].iter().map(Vec::len).sum::<usize>() < MAX_RESULTS {
                let result = super::json::encode(&result(report, finding))?;
                self.results[finding.severity as usize].push(result);
                self.rules.insert(finding.rule);
            }
        }
        Ok(())
    }

    fn finish(&mut self, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
        let mut bytes = 0;
        let fits = |result: &&str| {
            bytes += result.len();
            bytes <= MAX_BYTES
        };
        let results: Vec<&str> =
            self.results.iter().rev().flatten().map(String::as_str).take(MAX_RESULTS).take_while(fits).collect();
        let left_out = summary.counts.total() - results.len();
        let mut notifications = Vec::new();
        if left_out > 0 {
            let findings = text::count(left_out, "finding");
            let notice = format!("{findings} left out to stay within GitHub's limits. The JSON report has them all.");
            notifications.push(json!({"level": "warning", "message": {"text": notice}}));
        }
        let rules: Vec<Value> = self.rules.iter().map(|&rule| descriptor(rule)).collect();
        let version = env!("CARGO_PKG_VERSION");
        let driver = json!({"name": "ard-lint", "version": version, "semanticVersion": version, "rules": rules});
        let invocation = json!({"executionSuccessful": true, "toolExecutionNotifications": notifications});
        // The results are already encoded, so the frame is written around them.
        writeln!(out, r#"{{"$schema":"{SCHEMA}","version":"2.1.0","runs":[{{"#)?;
        writeln!(out, r#""tool":{{"driver":{driver}}},"invocations":[{invocation}],"columnKind":"utf16CodeUnits","#)?;
        writeln!(out, "\"results\":[\n{}\n]}}]}}", results.join(",\n"))
    }
}
