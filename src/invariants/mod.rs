//! What must hold of our parsers on any input. The property tests and the fuzz targets both call these.

use std::sync::Arc;

use serde_json::Value;

use crate::collect::discovery::{dns, link_header};
use crate::document::{Address, BOM, Document, Edit, FaultKind, Kind, Language, Node, decode, syntax};
use crate::site::SiteScope;
use crate::site::urn::{Urn, UrnGrammar};
use crate::web::robots;

const MAX_NODES: usize = 100_000;

fn parse(bytes: &[u8], language: Language) -> Arc<Document> {
    let document = Document::parse(Address::default(), bytes.to_vec().into(), language, MAX_NODES);
    if let Some(fault) = &document.fault {
        assert!(fault.offset <= document.text().len() && document.root().is_none());
        document.position(document.place(fault.offset..fault.offset).span.start);
    }
    document
}

/// Visits the first nodes in reading order. Aliases can make a small text a large tree.
fn each_node(root: Node, check: impl Fn(Node)) {
    let mut waiting = vec![root];
    for _ in 0..2_000 {
        let Some(node) = waiting.pop() else { return };
        check(node);
        waiting.extend(node.items().chain(node.members().map(|(_, value)| value)));
    }
}

/// The tree agrees with serde_json, each span spells its node, and a repair leaves valid JSON.
pub fn json(bytes: &[u8]) {
    let document = parse(bytes, Language::Json);
    let reference = serde_json::from_slice::<Value>(bytes.strip_prefix(BOM.as_bytes()).unwrap_or(bytes));
    match (document.root(), reference) {
        (Some(root), Ok(value)) => {
            assert_eq!(root.to_value(), value);
            each_node(root, |node| {
                assert_eq!(serde_json::from_str(&document.text()[node.span()]).ok(), Some(node.to_value()));
                assert!(root.find(&node.pointer()) == Some(node));
            });
        }
        // serde_json stops one level sooner, and at numbers beyond a double.
        (Some(_), Err(error)) => {
            assert!(["out of range", "recursion"].iter().any(|own| error.to_string().contains(own)))
        }
        (None, Ok(_)) => assert!(document.fault.as_ref().is_some_and(|fault| fault.kind == FaultKind::Limit)),
        (None, Err(_)) => {
            if let Some(edits) = syntax::repair(&document, MAX_NODES) {
                assert!(parse(Edit::apply(document.text(), &edits).as_bytes(), Language::Json).root().is_some());
            }
        }
    }
}

/// Every span is inside the text, and every number is one that JSON can hold.
pub fn yaml(bytes: &[u8]) {
    for document in [Language::Yaml, Language::FrontMatter].map(|language| parse(bytes, language)) {
        let Some(root) = document.root() else { continue };
        each_node(root, |node| {
            assert!(document.text().get(node.span()).is_some() && document.position(node.span().start).line > 0);
            assert!(node.pointer().is_empty() == (node == root));
            assert_eq!(node.as_number().is_some(), node.kind() == Kind::Number);
        });
    }
}

pub fn link_header(bytes: &[u8]) {
    let header = decode(bytes);
    for link in link_header::parse(&header) {
        assert!(header[..link.target.start].ends_with('<') && header[link.target.end..].starts_with('>'));
    }
}

pub fn robots(bytes: &[u8]) {
    let text = decode(bytes);
    for line in robots::lines(&text) {
        assert_eq!(&text[line.span], if line.value.is_empty() { line.key } else { line.value });
        assert!(!line.value.contains(['\r', '\n', '#']) && !line.key.contains(':'));
    }
    let rules = robots::Rules::for_all_crawlers(&text);
    let site = SiteScope::unknown_address_base();
    for url in robots::lines(&text).filter_map(|line| site.join(line.value).ok()).take(20) {
        if let robots::Access::Barred(span) = rules.access(&url) {
            assert!(robots::lines(&text).any(|line| line.span == span && line.key.eq_ignore_ascii_case("disallow")));
        }
    }
}

/// Each grammar accepts what its spec's pattern does, and a joined name is accepted by both.
pub fn urn(bytes: &[u8]) {
    static PATTERNS: std::sync::LazyLock<[(UrnGrammar, regex::Regex); 2]> = std::sync::LazyLock::new(|| {
        let segment = r"(?::(?:[\w.~!$&'()*+,;=@/-]|%[[:xdigit:]]{2})+)";
        [(UrnGrammar::Namespaces, r"(?::[\w.-]+)+".into()), (UrnGrammar::NameAndKind, format!("{segment}{{1,2}}"))]
            .map(|(grammar, name)| (grammar, format!("(?-u)^urn:air:[[:alnum:].-]+{name}$").parse().unwrap()))
    });
    let identifier = format!("urn:air:{}", decode(bytes));
    let urn = Urn::parse(&identifier).unwrap();
    for (grammar, pattern) in &*PATTERNS {
        assert_eq!(urn.fault(*grammar).is_none(), pattern.is_match(&identifier), "{identifier} in {grammar:?}");
        assert!(urn.fault(UrnGrammar::Namespaces).is_some() || pattern.is_match(&urn.modernised()));
    }
}

pub fn txt(bytes: &[u8]) {
    let value = decode(bytes);
    if let Some(url) = dns::url_in_txt(&value) {
        assert!(value.contains(url) && !url.contains([' ', ';']));
    }
}

mod calls;
pub use calls::calls_file;
mod hosts;
pub use hosts::{host_files, host_patterns};
mod releases;
pub use releases::snapshot;

#[cfg(test)]
mod edits;
#[cfg(test)]
pub mod generate;
#[cfg(test)]
mod tests;
