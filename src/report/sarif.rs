//! SARIF 2.1.0 within what GitHub accepts: no URL as a location, and its limits on size.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::ops::Range;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

use super::sources::Sources;
use super::{Report, Summary, Writer};
use crate::document::{BOM, Document, Edit, Place};
use crate::rules::{Finding, Rule};
use crate::text::{self, clip};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const MAX_RESULTS: usize = 25_000;
/// Before compression. GitHub's limit is 10 MB after it.
const MAX_BYTES: usize = 24 << 20;
const MAX_RELATED: usize = 9;
const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub struct Sarif {
    sources: Sources,
    /// By severity, so that errors are the last to be left out.
    results: [Vec<String>; 3],
    rules: BTreeSet<Rule>,
}

impl Sarif {
    pub fn new(sources: Sources) -> Self {
        Self { sources, results: Default::default(), rules: BTreeSet::new() }
    }

    fn location(&mut self, report: &Report, place: &Place) -> (Value, bool) {
        let found = self.sources.find(report, place);
        let (path, place) = found
            .as_ref()
            .map_or_else(|| (pseudo_path(report, place), place), |found| (found.path.clone(), &found.place));
        let uri = utf8_percent_encode(&path, IN_PATH).to_string();
        // A container is marked by its first line, so that a pull request shows it when that line changes.
        let first_line = place.document.text()[place.span.clone()]
            .bytes()
            .take(4096)
            .take_while(|byte| !matches!(byte, b'\r' | b'\n'))
            .count();
        let region = region(&place.document, place.span.start..place.span.start + first_line);
        (
            json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}),
            found.is_none_or(|found| found.is_exact),
        )
    }

    fn result(&mut self, report: &Report, finding: &Finding, fingerprint: &str) -> Value {
        let (location, is_exact) = self.location(report, &finding.place);
        let address = &finding.place.document.address;
        let found_at = if address.path.is_none() && !finding.message.contains(&address.uri) {
            format!(" Found at {}", address.uri)
        } else {
            String::new()
        };
        let mut result = json!({
            "ruleId": finding.rule,
            "level": finding.severity,
            "message": message(report, &format!("{}. {}{found_at}", finding.message, finding.help)),
            "partialFingerprints": {"primaryLocationLineHash": fingerprint},
            "properties": {"target": report.line(&report.target), "uri": report.line(&address.uri)},
        });
        let related = finding.extra().related.iter().take(MAX_RELATED).zip(1..).map(|((place, text), id)| {
            let mut related = self.location(report, place).0;
            (related["id"], related["message"]) = (id.into(), message(report, text));
            related
        });
        if !finding.extra().related.is_empty() {
            result["relatedLocations"] = related.collect();
        }
        if let Some(fix) = finding.extra().fix.as_ref().filter(|fix| is_exact && fix.edits.len() <= 100) {
            let replacements: Vec<Value> =
                fix.edits.iter().map(|edit| replacement(report, &finding.place.document, edit)).collect();
            let text = if fix.is_unsafe {
                "Unsafe: this changes an identifier or signed content."
            } else {
                "Apply the repair."
            };
            let file = &location["physicalLocation"]["artifactLocation"];
            result["fixes"] = json!([{
                "description": {"text": text},
                "artifactChanges": [{"artifactLocation": file, "replacements": replacements}],
            }]);
        }
        result["locations"] = json!([location]);
        result
    }
}

/// A stable relative path for what is no file of the repository. It starts from the public URL, not a preview's.
fn pseudo_path(report: &Report, place: &Place) -> String {
    let address = &place.document.address;
    let name = match address.url.as_ref().filter(|_| address.path.is_none() || !report.site.scope.is_nameless()) {
        Some(url) => format!(
            "{}{}",
            &url[url::Position::BeforeHost..url::Position::AfterPort],
            percent_decode_str(url.path()).decode_utf8_lossy()
        ),
        None if address.uri == "-" => "stdin".into(),
        None => address.uri.replacen("dns:", "dns/", 1),
    };
    let name = report.line(&name).replace(':', "_");
    let segments: Vec<&str> = name.split(['/', '\\']).filter(|segment| !matches!(*segment, "" | "." | "..")).collect();
    if segments.is_empty() { "site".into() } else { segments.join("/") }
}

fn region(document: &Document, span: Range<usize>) -> Value {
    let (start, end) = (document.position(span.start), document.position(span.end));
    json!({"startLine": start.line, "startColumn": start.utf16_column, "endLine": end.line, "endColumn": end.utf16_column})
}

fn replacement(report: &Report, document: &Document, edit: &Edit) -> Value {
    if edit.span == (0..BOM.len()) && document.text().starts_with(BOM) {
        return json!({"deletedRegion": {"byteOffset": 0, "byteLength": BOM.len()}});
    }
    json!({"deletedRegion": region(document, edit.span.clone()), "insertedContent": {"text": report.mask(&edit.text)}})
}

/// Braces are SARIF's placeholders, and square brackets its links.
fn message(report: &Report, text: &str) -> Value {
    let literal = report.line(text).replace('{', "{{").replace('}', "}}");
    json!({"text": literal.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]")})
}

fn descriptor(rule: Rule) -> Value {
    let name: String = rule.id().split('-').map(|word| word[..1].to_uppercase() + &word[1..]).collect();
    let (checks, why) = (rule.section("What it checks"), rule.section("Why it matters"));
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
        for (finding, fingerprint) in report.findings.iter().zip(report.fingerprints()) {
            if self.results[finding.severity as usize..].iter().map(Vec::len).sum::<usize>() < MAX_RESULTS {
                let result = super::json::encode(&self.result(report, finding, &fingerprint), false)?;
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
        let left_out = summary.counts.errors + summary.counts.warnings + summary.counts.notes - results.len();
        let notice = format!(
            "{} left out to stay within GitHub's limits. The JSON report has them all.",
            text::count(left_out, "finding")
        );
        let notifications =
            Vec::from_iter((left_out > 0).then(|| json!({"level": "warning", "message": {"text": notice}})));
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
