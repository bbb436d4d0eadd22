//! `<link>` elements and JSON-LD entries in a web page.

use std::cell::{Cell, RefCell};
use std::ops::Range;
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

const HEAD_ELEMENTS: [&str; 12] = [
    "html", "head", "title", "base", "link", "meta", "style", "script", "noscript", "template", "basefont", "noframes",
];
static SCRIPT_END: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i-u)</script[\s/>]").expect("a valid pattern"));

pub struct Link {
    /// Of the `href` value, or of the element if it has none.
    span: Range<usize>,
    href: String,
    pub relations: Vec<&'static str>,
    in_body: bool,
}

#[derive(Default)]
pub struct Markup {
    pub links: Vec<Link>,
    base: Option<String>,
    /// The contents of JSON-LD scripts.
    scripts: Vec<Range<usize>>,
    /// Where the last script of any type ends.
    scripts_end: usize,
    link_in_script: Option<Range<usize>>,
    /// The parser gave up before the end.
    is_partial: bool,
    /// Where a new element of the head can go: after its last one, or after its start tag.
    pub head_anchor: Option<Range<usize>>,
}

impl Markup {
    fn visit(&mut self, element: &Element, html: &str, in_body: bool) {
        let attribute =
            |name| element.get_attribute(name).map(|value| decode_html_entities(&value).trim_ascii().to_owned());
        let (name, span) = (element.tag_name(), element.source_location().bytes());
        if !in_body && matches!(&*name, "head" | "meta" | "link" | "base") {
            self.head_anchor = Some(span.clone());
        }
        match &*name {
            "base" if self.base.is_none() => self.base = attribute("href"),
            "link" => {
                let relations = catalog_relations(&attribute("rel").unwrap_or_default());
                let href = attribute("href").unwrap_or_default();
                let value = element
                    .attributes()
                    .iter()
                    .find(|attribute| attribute.name() == "href")
                    .and_then(|href| href.value_source_location());
                if !relations.is_empty() && self.links.len() <= MAX_POINTERS {
                    self.links.push(Link {
                        span: value.filter(|_| !href.is_empty()).map_or(span, |value| value.bytes()),
                        href,
                        relations,
                        in_body,
                    });
                }
            }
            "script" if span.start >= self.scripts_end => {
                self.scripts_end = SCRIPT_END.find_at(html, span.end).map_or(html.len(), |found| found.start());
                if attribute("src").is_none() || attribute("type").is_some_and(|kind| is_json_ld(&kind)) {
                    self.visit_script(&attribute("type").unwrap_or_default(), html, span.end..self.scripts_end);
                }
            }
            _ => {}
        }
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

fn is_json_ld(kind: &str) -> bool {
    media_type::essence(kind).eq_ignore_ascii_case("application/ld+json")
}

pub fn scan(html: &str) -> Markup {
    let (markup, in_body, templates) =
        (RefCell::new(Markup::default()), Cell::new(false), std::rc::Rc::new(Cell::new(0_usize)));
    let visit = element!("*", |element| {
        let name = element.tag_name();
        if templates.get() == 0 {
            in_body.set(in_body.get() || !HEAD_ELEMENTS.contains(&name.as_str()));
            markup.borrow_mut().visit(element, html, in_body.get());
        }
        if let Some(handlers) = element.end_tag_handlers().filter(|_| name == "template") {
            let templates = templates.clone();
            templates.set(templates.get() + 1);
            handlers.push(Box::new(move |_| {
                templates.set(templates.get() - 1);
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

pub struct Page {
    pub links: Vec<CatalogPointer>,
    /// Each script that holds entries, or that means to and is not JSON.
    pub scripts: Vec<(Arc<Document>, Vec<Handle>)>,
    /// Where a script adds a link, if the markup has none.
    pub link_in_script: Option<Place>,
    /// Why a part of the page was not read.
    pub left_out: Option<String>,
}

pub fn read(document: &Arc<Document>, url: &Url, scope: &SiteScope, max_nodes: usize) -> Page {
    let markup = scan(document.text());
    let base = markup.base.and_then(|base| url.join(&base).ok()).filter(|base| !base.cannot_be_a_base());
    let pointer = |link: Link| {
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
    let scripts = ranges.by_ref().take(MAX_POINTERS).filter_map(|range| {
        let (script, mut entries) = (document.embedded_json(range, max_nodes), Vec::new());
        script.root().into_iter().for_each(|root| find_entries(root, false, &mut entries));
        (!entries.is_empty() || script.fault.is_some()).then_some((script, entries))
    });
    let scripts = scripts.collect();
    let left_out = match ranges.next() {
        Some(_) => Some(format!("only the first {MAX_POINTERS} JSON-LD scripts were read")),
        None => markup.is_partial.then(|| "the markup is too deep or too large to read to its end".into()),
    };
    let link_in_script = markup.link_in_script.filter(|_| markup.links.is_empty()).map(|span| document.place(span));
    Page { links: markup.links.into_iter().map(pointer).collect(), scripts, link_in_script, left_out }
}

fn find_entries(node: Node, in_ard_context: bool, entries: &mut Vec<Handle>) {
    let contexts = node.get("@context").into_iter().flat_map(|context| context.items().chain([context]));
    let in_ard_context = in_ard_context || contexts.into_iter().any(|context| context.text() == ARD_CONTEXT);
    let has_urn = node.str("identifier").is_some_and(|identifier| urn::Urn::parse(identifier).is_some());
    let has_terms = ["type", "displayName", "mediaType", "representativeQueries"].iter().any(|name| node.has(name));
    if node.is_array() || node.has("@graph") || node.has("entries") {
        node.items()
            .chain(node.list("@graph"))
            .chain(node.list("entries"))
            .for_each(|inner| find_entries(inner, in_ard_context, entries));
    // A schema.org node may quote an identifier without being an entry.
    } else if (has_urn || in_ard_context) && (has_terms || (node.has("identifier") && !node.has("@type"))) {
        entries.push(node.handle());
    }
}
