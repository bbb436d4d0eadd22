//! `<link>` elements and JSON-LD entries in a web page.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use html_escape::decode_html_entities;
use lol_html::html_content::Element;
use lol_html::{HtmlRewriter, Settings, element};
use regex::Regex;
use url::Url;

use super::link_header::catalog_relations;
use super::{MAX_POINTERS, script};
use crate::document::{Document, Handle, Node, Place};
use crate::profiles::specs::ARD_CONTEXT;
use crate::site::{CatalogPointer, Mechanism, Placeholders, SiteScope, media_type, urn};
use crate::text::pattern;

const HEAD_ELEMENTS: [&str; 12] = [
    "html", "head", "title", "base", "link", "meta", "style", "script", "noscript", "template", "basefont", "noframes",
];
static SCRIPT_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u)</script[\s/>]"));

/// A `<link>` element that names a catalog.
pub struct LinkElement {
    /// The span of the `href` value, or of the element if it has none.
    span: Range<usize>,
    href: String,
    pub relations: Vec<&'static str>,
    in_body: bool,
}

/// What one pass over a page's HTML found.
#[derive(Default)]
pub struct Markup {
    pub links: Vec<LinkElement>,
    base: Option<String>,
    /// The contents of JSON-LD scripts.
    scripts: Vec<Range<usize>>,
    /// Where the last script of any type ends.
    scripts_end: usize,
    link_in_script: Option<Range<usize>>,
    /// Whether an element that belongs in the body has been seen.
    in_body: bool,
    /// Whether the parser gave up before the end.
    is_partial: bool,
    /// Where a new element of the head can go: after its last one, or after its start tag.
    pub head_anchor: Option<Range<usize>>,
}

impl Markup {
    fn visit(&mut self, element: &Element, html: &str) {
        let name = element.tag_name();
        let span = element.source_location().bytes();
        self.in_body |= !HEAD_ELEMENTS.contains(&name.as_str());
        if !self.in_body && matches!(name.as_str(), "head" | "meta" | "link" | "base") {
            self.head_anchor = Some(span.clone());
        }
        match name.as_str() {
            "base" if self.base.is_none() => self.base = attribute(element, "href"),
            "link" => self.visit_link(element, span),
            "script" if span.start >= self.scripts_end => {
                self.scripts_end = SCRIPT_END.find_at(html, span.end).map_or(html.len(), |found| found.start());
                let kind = attribute(element, "type").unwrap_or_default();
                if attribute(element, "src").is_none() || is_json_ld(&kind) {
                    self.visit_script(&kind, html, span.end..self.scripts_end);
                }
            }
            _ => {}
        }
    }

    fn visit_link(&mut self, element: &Element, element_span: Range<usize>) {
        let relations = catalog_relations(&attribute(element, "rel").unwrap_or_default());
        if relations.is_empty() || self.links.len() > MAX_POINTERS {
            return;
        }
        let href = attribute(element, "href").unwrap_or_default();
        let href_attribute = element.attributes().iter().find(|attribute| attribute.name() == "href");
        let span = match href_attribute.and_then(|attribute| attribute.value_source_location()) {
            Some(value) if !href.is_empty() => value.bytes(),
            _ => element_span,
        };
        self.links.push(LinkElement { span, href, relations, in_body: self.in_body });
    }

    fn visit_script(&mut self, kind: &str, html: &str, content: Range<usize>) {
        let lower = kind.to_ascii_lowercase();
        let is_code = matches!(&*lower, "" | "module") || lower.contains("javascript");
        if is_json_ld(kind) {
            self.scripts.push(content);
        } else if is_code && self.links.is_empty() && self.link_in_script.is_none() {
            let found = script::added_link(&html[content.clone()]);
            self.link_in_script = found.map(|span| content.start + span.start..content.start + span.end);
        }
    }
}

fn attribute(element: &Element, name: &str) -> Option<String> {
    let value = element.get_attribute(name)?;
    Some(decode_html_entities(&value).trim_ascii().to_owned())
}

fn is_json_ld(kind: &str) -> bool {
    media_type::essence(kind).eq_ignore_ascii_case("application/ld+json")
}

pub fn scan(html: &str) -> Markup {
    let markup = RefCell::new(Markup::default());
    // What is inside a `<template>` is not part of the page.
    let open_templates = Rc::new(Cell::new(0_usize));
    let visit = element!("*", |element| {
        if open_templates.get() == 0 {
            markup.borrow_mut().visit(element, html);
        }
        if element.tag_name() == "template"
            && let Some(handlers) = element.end_tag_handlers()
        {
            let open_templates = open_templates.clone();
            open_templates.update(|count| count + 1);
            handlers.push(Box::new(move |_| {
                open_templates.update(|count| count - 1);
                Ok(())
            }));
        }
        Ok(())
    });
    let memory = lol_html::MemorySettings::new().with_max_allowed_memory_usage(64 << 20);
    let settings =
        Settings::new().with_strict(false).with_memory_settings(memory).append_element_content_handler(visit);
    let mut rewriter = HtmlRewriter::new(settings, |_: &[u8]| {});
    // Markup that the parser gives up on still leaves what came before it.
    let is_partial = rewriter.write(html.as_bytes()).and_then(move |()| rewriter.end()).is_err();
    Markup { is_partial, ..markup.into_inner() }
}

/// The pointers and entries that a page holds.
pub struct PageDiscovery {
    pub links: Vec<CatalogPointer>,
    /// Each script that holds entries, or that means to and is not JSON.
    pub scripts: Vec<(Arc<Document>, Vec<Handle>)>,
    /// Where a script adds a link, if the markup has none.
    pub link_in_script: Option<Place>,
    /// Why a part of the page was not read.
    pub left_out: Option<String>,
}

pub fn read(document: &Arc<Document>, url: &Url, scope: &SiteScope, max_nodes: usize) -> PageDiscovery {
    let markup = scan(document.text());
    let base = markup.base.and_then(|base| url.join(&base).ok()).filter(|base| !base.cannot_be_a_base());
    let pointer = |link: LinkElement| {
        let pointer = CatalogPointer {
            labels: link.relations,
            ..CatalogPointer::new(Mechanism::HtmlLink, Some(document.place(link.span)))
        };
        if link.href.is_empty() {
            return pointer.flawed("the link has no `href`", "Add href=\"/.well-known/ard.json\".");
        }
        let pointer =
            pointer.leading_to(scope.resolve(Some(base.as_ref().unwrap_or(url)), &link.href, Placeholders::Refused));
        if link.in_body {
            return pointer.flawed(
                "the link is in the page's body, but agents look in its head",
                "Move it into <head>, ahead of any element that belongs in the body.",
            );
        }
        pointer
    };
    let mentions_ard = |range: &Range<usize>| {
        ["urn:ai", "agenticresourcediscovery.org"].iter().any(|mark| document.text()[range.clone()].contains(mark))
    };
    let mut ranges = markup.scripts.into_iter().filter(mentions_ard);
    let mut scripts = Vec::new();
    for range in ranges.by_ref().take(MAX_POINTERS) {
        let script = document.embedded_json(range, max_nodes);
        let mut entries = Vec::new();
        if let Some(root) = script.root() {
            find_entries(root, JsonLdContext::Other, &mut entries);
        }
        if !entries.is_empty() || script.fault.is_some() {
            scripts.push((script, entries));
        }
    }
    let left_out = if ranges.next().is_some() {
        Some(format!("only the first {MAX_POINTERS} JSON-LD scripts were read"))
    } else if markup.is_partial {
        Some("the markup is too deep or too large to read to its end".into())
    } else {
        None
    };
    let link_in_script = match markup.link_in_script {
        Some(span) if markup.links.is_empty() => Some(document.place(span)),
        _ => None,
    };
    PageDiscovery { links: markup.links.into_iter().map(pointer).collect(), scripts, link_in_script, left_out }
}

/// The `@context` that a JSON-LD node declares or inherits.
#[derive(Clone, Copy, PartialEq, Eq)]
enum JsonLdContext {
    Ard,
    Other,
}

fn find_entries(node: Node, inherited: JsonLdContext, entries: &mut Vec<Handle>) {
    let mut declared = node.get("@context").into_iter().flat_map(|context| context.items().chain([context]));
    let context = if declared.any(|context| context.text() == ARD_CONTEXT) { JsonLdContext::Ard } else { inherited };
    if node.is_array() || node.has("@graph") || node.has("entries") {
        for inner in node.items().chain(node.list("@graph")).chain(node.list("entries")) {
            find_entries(inner, context, entries);
        }
        return;
    }
    let has_urn = node.str("identifier").is_some_and(|identifier| urn::Urn::parse(identifier).is_some());
    let has_terms = ["type", "displayName", "mediaType", "representativeQueries"].iter().any(|name| node.has(name));
    // A schema.org node, which has an `@type`, may quote an identifier without being an entry.
    let has_entry_shape = has_terms || (node.has("identifier") && !node.has("@type"));
    if has_entry_shape && (has_urn || context == JsonLdContext::Ard) {
        entries.push(node.handle());
    }
}
