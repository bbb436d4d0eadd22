//! Runs both examples of every page in `rules/`. A caption says how its block changes the weather site.

use rayon::prelude::*;
use regex::Regex;
use serde_json::Value;

use crate::publisher::mcp::{Era, Server};
use crate::publisher::site::Certificate;
use crate::publisher::weather::{self, CARD, CATALOG};
use crate::publisher::{Reply, Site};
use crate::signer::Signer;
use crate::support::{Run, Workspace, files_in, merge, project, read};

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

fn change(site: &mut Site, caption: &str, block: &str) {
    let members = || serde_json::from_str::<Value>(&format!("{{{block}}}")).unwrap();
    let whole = || serde_json::from_str::<Value>(block).unwrap();
    match caption {
        "In an entry" | "Then, in an entry" => {
            _ = site.edit(CATALOG, |root| merge(&mut root["entries"][0], &members()))
        }
        "The entry" => _ = site.edit(CATALOG, |root| root["entries"][0] = whole()),
        "In the catalog" => _ = site.edit(CATALOG, |root| merge(root, &members())),
        "In the MCP card" => _ = site.edit(CARD, |card| merge(card, &members())),
        "A live tool" => _ = site.set("/mcp", Server::with_tools(Era::Modern, vec![whole()])),
        "The site advertises nothing else" => _ = weather::stop_advertising(site),
        "The catalog is signed with" => {
            let signer = Signer::new(weather::HOST, "ES256");
            site.file("/.well-known/did.json", signer.did_document())
                .edit(CATALOG, |root| signer.sign(root, &members()));
        }
        "The certificate" => {
            site.certificate = if block == "expired\n" { Certificate::Expired } else { Certificate::Valid };
        }
        "The catalog is saved as" => save_as(site, block.trim()),
        _ => match caption.split('`').collect::<Vec<_>>()[..] {
            ["", path, ""] => _ = site.file(path, block),
            ["", path, " answers"] => answer(site, path, block),
            _ => panic!("unknown caption: {caption}"),
        },
    }
}

fn run_example(page: &str, heading: &str) -> Run {
    let section = page.split("\n## ").find_map(|section| section.strip_prefix(heading)).unwrap();
    let blocks = Regex::new(r"(?m)^(.+):\n\n```\w+\n((?s:.*?))```").unwrap();
    let (mut site, mut files, mut command) = (weather::site(), Vec::new(), weather::HOST);
    for (_, [caption, block]) in blocks.captures_iter(section).map(|found| found.extract()) {
        match caption.strip_prefix('`').filter(|name| !name.starts_with('/')) {
            Some(name) => files.push((name.trim_end_matches('`'), block)),
            None if caption == "Run" => command = block.strip_prefix("ard-lint").unwrap(),
            None => change(&mut site, caption, block),
        }
    }
    assert_eq!(blocks.find_iter(section).count() * 2, section.matches("```").count(), "a block has no caption");
    let workspace = Workspace::serving(&site);
    files.into_iter().fold(&workspace, |workspace, (name, content)| workspace.write(name, content)).lint(command)
}

fn pages() -> Vec<(String, String)> {
    let named = |path: std::path::PathBuf| (path.file_stem().unwrap().to_str().unwrap().to_owned(), read(path));
    files_in(project("rules")).into_iter().map(named).collect()
}

#[test]
fn each_bad_example_breaks_its_rule_alone_and_each_good_one_is_clean() {
    let wrong = |(rule, page): &(String, String)| {
        let (mut bad, good) = (run_example(page, "Bad").rules(), run_example(page, "Good").rules());
        bad.dedup();
        (bad != [rule.as_str()] || !good.is_empty()).then(|| format!("{rule}: bad gives {bad:?}, good gives {good:?}"))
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
