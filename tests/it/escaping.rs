//! A stranger's text stays text in every report.

use std::collections::HashMap;
use std::sync::LazyLock;

use fastrand::Rng;
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::json;

use crate::publisher::mcp::{Protocol, Server};
use crate::publisher::weather::{CATALOG, OLD_PATH};
use crate::support::{Workspace, entry, site_listing};

#[allow(dead_code)]
#[path = "../../src/invariants/generate.rs"]
mod generate;

const ATTACKS: [&str; 6] = [
    "\n::error::forged",
    "::error::forged",
    "##[error]forged",
    "<img src=x onerror=forged>",
    "![forged](https://a.test/x)",
    "\u{1b}]8;;https://a.test\u{7}forged",
];

const FORMATS: [&str; 7] = ["human", "github", "json", "sarif", "markdown", "junit", "html"];

/// For each seed, the report in each format. The tests share them, because a lint is their main cost.
static REPORTS: LazyLock<Vec<HashMap<&str, String>>> = LazyLock::new(|| (0..12).map(lint_a_hostile_site).collect());

fn lint_a_hostile_site(seed: u64) -> HashMap<&'static str, String> {
    let mut rng = Rng::with_seed(seed);
    let mut text = || {
        let before = if rng.bool() { generate::text(&mut rng) } else { String::new() };
        before + ATTACKS[rng.usize(..ATTACKS.len())] + &generate::text(&mut rng)
    };
    let mut site = site_listing([
        entry("a", json!({"identifier": text(), "version": text()})),
        entry("b", json!({"type": text(), "updatedAt": text(), "metadata": {text(): []}})),
        entry("c", json!({"url": text(), "trustManifest": {"identity": text(), "signature": text()}})),
    ]);
    site.set("/mcp", Server::with_tools(Protocol::Modern, vec![json!({"name": text()})]))
        .file("/robots.txt", format!("Agentmap: {}", text()))
        .edit(OLD_PATH, |root| root["entries"][1]["description"] = text().into())
        .edit(CATALOG, |root| root[text()] = 1.into());
    let workspace = Workspace::serving(&site);
    let options = FORMATS.map(|format| format!("--report {format}={format}.out")).join(" ");
    let terminal = workspace.run(&format!("weather.test {options}")).stdout;
    let mut reports = HashMap::from(FORMATS.map(|format| (format, workspace.read(&format!("{format}.out")))));
    reports.insert("terminal", terminal);
    reports
}

/// Each seed's report in this format, checked for what no format may have.
fn reports(format: &str) -> impl Iterator<Item = &'static str> {
    REPORTS.iter().map(move |by_format| {
        let report = by_format[format].as_str();
        assert!(report.contains("forged"));
        let is_obeyed = |c: char| (c.is_control() && c != '\n') || matches!(c, '\u{2028}' | '\u{202e}');
        assert!(!report.contains(is_obeyed) && !report.contains("##["), "{report}");
        let is_own =
            |line: &str| format == "github" && line.split(' ').nth(1).is_some_and(|rest| rest.starts_with("title="));
        assert!(report.lines().all(|line| !line.trim_start().starts_with("::") || is_own(line)), "{report}");
        report
    })
}

#[test]
fn in_a_terminal_and_in_workflow_commands() {
    assert_eq!(reports("terminal").chain(reports("human")).chain(reports("github")).count(), 36);
}

#[test]
fn in_json_and_sarif() {
    for report in reports("json").chain(reports("sarif")) {
        serde_json::from_str::<serde_json::Value>(report).unwrap();
    }
}

#[test]
fn in_markdown() {
    for report in reports("markdown") {
        for event in Parser::new_ext(report, Options::all()) {
            match event {
                Event::InlineHtml(html) | Event::Html(html) => assert_eq!(&*html, "<br>"),
                Event::Code(code) => assert!(!code.contains(['<', '|', '`']), "{report}"),
                Event::Start(tag) => {
                    assert!(!matches!(tag, Tag::Link { .. } | Tag::Image { .. } | Tag::Emphasis), "{report}")
                }
                _ => {}
            }
        }
    }
}

#[test]
fn in_xml() {
    for report in reports("junit") {
        let known = ["", "testsuites", "testsuite", "testcase", "failure", "skipped", "system-out"];
        let document = roxmltree::Document::parse(report).unwrap();
        assert!(document.descendants().all(|node| known.contains(&node.tag_name().name())), "{report}");
    }
}

#[test]
fn in_html() {
    for report in reports("html") {
        let settings = lol_html::RewriteStrSettings::new().append_element_content_handler(lol_html::element!(
            "script, img, a, [src], [href], [onerror]",
            |element| panic!("<{}> in {report}", element.tag_name())
        ));
        lol_html::rewrite_str(report, settings).unwrap();
    }
}
