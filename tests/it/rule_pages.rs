//! Runs both examples of every page in `rules/`, as changes to the weather site.
//!
//! A code block needs a step, one of those in `Example::apply`, that says what it changes. The step is the line above
//! the block where that reads well ("In an entry:"). Otherwise it is in a comment, which no reader is shown:
//!
//! - `<!-- STEP -->` on the line before a block;
//! - `<!-- STEP -->` or `<!-- STEP: value -->` with no block;
//! - steps with their blocks, between `<!--` and `-->` on lines of their own.
//!
//! An `sh` block that starts with `ard-lint` is the command to run. A `console` block, or one after
//! `<!-- Only shown -->`, changes nothing.

use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;
use serde_json::Value;

use crate::publisher::mcp::deployed::{self, Balancing, ISSUER_METADATA, RESOURCE_METADATA, TOKEN};
use crate::publisher::mcp::{Protocol, Server};
use crate::publisher::site::Certificate;
use crate::publisher::weather::{self, CARD, CATALOG};
use crate::publisher::{Reply, Site};
use crate::signer::Signer;
use crate::support::{Run, Workspace, files_in, lint_with, merge, project, read};

static STEP: LazyLock<Regex> = LazyLock::new(|| {
    let step = r"<!-- (?<hidden>.+) -->\n|(?<shown>.+):\n\n";
    let block = r"```(?<language>\w+)\n(?<block>(?s:.*?))```";
    let alone = r"<!-- (?<alone>[^:\n]+)(?:: (?<value>.+))? -->";
    Regex::new(&format!("(?m)^(?:(?:{step})?{block}|{alone})")).unwrap()
});

/// Makes a path answer with this HTTP response. A 200 that shows no body keeps the body that the path had.
fn answer(site: &mut Site, path: &str, message: &str) {
    let (head, body) = message.split_once("\n\n").unwrap_or((message, ""));
    let mut reply = Reply::status(head.split(' ').nth(1).unwrap().parse().unwrap());
    reply.body = match site.reply(path) {
        Some(old) if body.is_empty() && reply.status == 200 => old.body.clone(),
        _ => body.to_owned().into(),
    };
    let headers = head.lines().filter_map(|line| line.split_once(": "));
    site.set(path, headers.fold(reply, |reply, (name, value)| reply.header(name, value)));
}

fn save_as(site: &mut Site, encoding: &str) {
    let body = &mut site.reply(CATALOG).unwrap().body;
    let marked = format!("\u{feff}{}", str::from_utf8(body).unwrap());
    match encoding {
        "UTF-16" => *body = marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "UTF-8 with BOM" => *body = marked.into(),
        plain => assert_eq!(plain, "UTF-8"),
    }
}

/// A site, the files in the working directory, and the command line.
struct Example<'a> {
    site: Site,
    files: Vec<(&'a str, &'a str)>,
    command: &'a str,
}

impl<'a> Example<'a> {
    fn apply(&mut self, step: &'a str, block: &'a str) {
        let site = &mut self.site;
        let members = || serde_json::from_str::<Value>(&format!("{{{block}}}")).unwrap();
        let whole = || serde_json::from_str::<Value>(block).unwrap();
        match step {
            "Only shown" => {}
            "In an entry" => _ = site.edit(CATALOG, |root| merge(&mut root["entries"][0], &members())),
            "The entry" => _ = site.edit(CATALOG, |root| root["entries"][0] = whole()),
            "The catalog lists only its first entry" => {
                _ = site.edit(CATALOG, |root| root["entries"].as_array_mut().unwrap().truncate(1))
            }
            "In the catalog" => _ = site.edit(CATALOG, |root| merge(root, &members())),
            "In the MCP server's card" => _ = site.edit(CARD, |card| merge(card, &members())),
            "A tool in the server's answer to `tools/list`" => {
                _ = site.set("/mcp", Server::with_tools(Protocol::Both, vec![whole()]))
            }
            "The result of `tools/list`" => _ = site.set("/mcp", answering("tools/list", whole())),
            "The result of `tools/call`" => _ = site.set("/mcp", answering("tools/call", whole())),
            "The MCP server allows these hosts" => _ = site.set("/mcp", deployed::allowing_hosts(allowed_hosts(block))),
            "Two replicas are behind this proxy" => {
                _ = site.set("/mcp", deployed::replicas(Protocol::Legacy, balancing(block)))
            }
            "The MCP server takes the token" => _ = deployed::protect(site, block.trim()),
            "The server's 401 leads to `/.well-known/oauth-protected-resource/mcp`" => {
                _ = deployed::protect(site, TOKEN).file(RESOURCE_METADATA, block)
            }
            "In the authorization server's metadata" => {
                deployed::protect(site, TOKEN).edit(ISSUER_METADATA, |metadata| merge(metadata, &members()));
            }
            "The metadata lacks" => {
                site.edit(ISSUER_METADATA, |metadata| _ = metadata.as_object_mut().unwrap().remove(block));
            }
            "The `tools` in the server's answer to `tools/list`" => {
                _ = site.set("/mcp", Server::with_tools(Protocol::Both, serde_json::from_str(block).unwrap()))
            }
            "The site advertises nothing else" => _ = weather::stop_advertising(site),
            "The catalog is signed" => sign(site, members()["signature"].take()),
            "The catalog is saved as" => save_as(site, block),
            "The certificate" => site.certificate = certificate(block),
            _ => match step.split('`').collect::<Vec<_>>()[..] {
                ["", place, ""] if is_on_the_web(place) => _ = site.file(place, block),
                ["", name, ""] => self.files.push((name, block)),
                ["", place, " answers"] => answer(site, place, block),
                _ => panic!("unknown step: {step}"),
            },
        }
    }

    fn read(section: &'a str) -> Self {
        let mut example = Self { site: weather::site(), files: Vec::new(), command: weather::HOST };
        for found in STEP.captures_iter(section) {
            let part = |name| found.name(name).map(|part| part.as_str());
            let block = part("block").or(part("value")).unwrap_or_default();
            match (part("hidden").or(part("alone")), part("language")) {
                (Some(step), _) => example.apply(step, block),
                (None, Some("console")) => {}
                (None, Some("sh")) if let Some(command) = block.strip_prefix("ard-lint") => example.command = command,
                (None, _) => example.apply(part("shown").unwrap_or_else(|| panic!("no step for: {block}")), block),
            }
        }
        example
    }

    fn run(&self) -> Run {
        // Local files need a working directory, and so a process, of their own.
        if self.files.is_empty() {
            return lint_with(&self.site, self.command);
        }
        let workspace = Workspace::serving(&self.site);
        for (name, content) in &self.files {
            workspace.write(name, content);
        }
        workspace.lint(self.command)
    }
}

/// A path on the weather site, or a host under `.test` and a path. Anything else is a local file.
fn is_on_the_web(place: &str) -> bool {
    place.starts_with('/') || place.contains(".test/")
}

/// The page shows a shortened `jws`, so a real one is made.
fn sign(site: &mut Site, mut signature: Value) {
    signature.as_object_mut().unwrap().remove("jws");
    let signer = Signer::new(weather::HOST, "ES256");
    site.file("/.well-known/did.json", signer.did_document()).edit(CATALOG, |root| signer.sign(root, &signature));
}

fn answering(altered_method: &'static str, result: Value) -> Server {
    Server::new(Protocol::Legacy).altered(move |method, reply| {
        if method == altered_method {
            reply["result"] = result.clone();
        }
        None
    })
}

/// How an nginx configuration shares requests among its upstream servers.
fn balancing(nginx_conf: &str) -> Balancing {
    if nginx_conf.contains("ip_hash;") { Balancing::Sticky } else { Balancing::RoundRobin }
}

/// The list that a line of TypeScript gives as `allowedHosts`.
fn allowed_hosts(code: &str) -> Value {
    let (_, rest) = code.split_once("allowedHosts: ").unwrap();
    let end = rest.find(']').unwrap();
    serde_json::from_str(&rest[..=end]).unwrap()
}

fn certificate(kind: &str) -> Certificate {
    match kind {
        "valid" => Certificate::Valid,
        "expiring" => Certificate::Expiring,
        "expired" => Certificate::Expired,
        _ => panic!("unknown certificate: {kind}"),
    }
}

fn run_example(page: &str, heading: &str) -> Run {
    Example::read(page.split("\n## ").find_map(|section| section.strip_prefix(heading)).unwrap()).run()
}

fn pages() -> Vec<(String, String)> {
    let named = |path: std::path::PathBuf| (path.file_stem().unwrap().to_str().unwrap().to_owned(), read(path));
    files_in(project("rules")).into_iter().map(named).collect()
}

#[test]
fn each_bad_example_breaks_its_rule_alone_and_each_good_one_is_clean() {
    let wrong = |(rule, page): &(String, String)| {
        let mut bad = run_example(page, "Bad").rules();
        bad.dedup();
        let good = run_example(page, "Good").rules();
        if bad == [rule.as_str()] && good.is_empty() {
            None
        } else {
            Some(format!("{rule}: bad gives {bad:?}, good gives {good:?}"))
        }
    };
    let wrong: Vec<String> = pages().par_iter().filter_map(wrong).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn pages_and_rules_are_one_to_one() {
    let listed = Workspace::offline().lint("rules").json();
    let mut rules: Vec<&str> = listed.as_array().unwrap().iter().map(|rule| rule["id"].as_str().unwrap()).collect();
    let mut pages = pages();
    rules.sort();
    pages.sort();
    assert_eq!(pages.iter().map(|(rule, _)| rule).collect::<Vec<_>>(), rules);
    for (rule, page) in &pages {
        let headings: Vec<&str> = page.lines().filter_map(|line| line.strip_prefix("## ")).collect();
        assert_eq!(headings, ["What it checks", "Why it matters", "Bad", "Good", "Reference"], "{rule}");
        assert!(page.starts_with(&format!("# {rule}\n\n")), "{rule}");
    }
}

#[test]
fn a_reader_is_shown_no_step() {
    let page = Workspace::offline().run("explain well-known-missing").stdout;
    assert!(!page.contains("--") && !page.contains("advertises nothing else") && !page.contains("\n\n\n"), "{page}");
    assert!(page.contains("catalog.\n\n`/.well-known/ard.json` answers:"), "{page}");
}
