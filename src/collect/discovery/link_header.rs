//! The `Link` header (RFC 8288). The crates for it lose links that share a relation.

use std::ops::Range;

use crate::document::{Address, Document};
use crate::profiles::specs::LINK_RELATIONS;
use crate::site::{CatalogPointer, Fetched, Mechanism, Placeholders, SiteScope};

/// One link of a `Link` header.
#[derive(Debug, PartialEq, Eq)]
pub struct Link {
    /// The span of the text between the angle brackets.
    pub target: Range<usize>,
    pub relations: String,
    /// Whether the link speaks of another resource than the page.
    pub has_anchor: bool,
}

/// Splits at a separator that is outside quotes and angle brackets.
fn split(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut closer = None;
    let mut escaped = false;
    text.split(move |c| {
        let is_separator = closer.is_none() && c == separator;
        closer = match (closer, c) {
            (None, '"') => Some('"'),
            (None, '<') => Some('>'),
            (Some(end), _) if c == end && !escaped => None,
            _ => closer,
        };
        escaped = closer == Some('"') && c == '\\' && !escaped;
        is_separator
    })
}

pub fn parse(header: &str) -> impl Iterator<Item = Link> {
    split(header, ',').filter_map(move |link| {
        let (target, parameters) = link.trim_start().strip_prefix('<')?.split_once('>')?;
        let parameter = |wanted: &str| {
            let mut pairs =
                split(parameters, ';').map(|parameter| parameter.split_once('=').unwrap_or((parameter, "")));
            pairs
                .find(|(name, _)| name.trim().eq_ignore_ascii_case(wanted))
                .map(|(_, value)| value.trim().trim_matches('"').replace('\\', ""))
        };
        let start = target.as_ptr() as usize - header.as_ptr() as usize;
        Some(Link {
            target: start..start + target.len(),
            relations: parameter("rel")?,
            has_anchor: parameter("anchor").is_some_and(|anchor| !matches!(&*anchor, "" | "/")),
        })
    })
}

/// Picks the relations that name a catalog from a `rel` value.
pub fn catalog_relations(relations: &str) -> Vec<&'static str> {
    LINK_RELATIONS
        .into_iter()
        .filter(|known| relations.split_ascii_whitespace().any(|relation| relation.eq_ignore_ascii_case(known)))
        .collect()
}

pub fn pointers(page: &Fetched, scope: &SiteScope) -> Vec<CatalogPointer> {
    const NAME: &str = "Link: ";
    let Some(header) = page.served().and_then(|response| response.header("link")) else { return Vec::new() };
    // The fragment keeps the header apart from the page's own text.
    let address = Address { uri: page.address.uri.clone(), url: page.url.join("#link-header").ok(), path: None };
    let document = Document::of_text(address, format!("{NAME}{header}"));
    let pointer = |link: Link| {
        let labels = catalog_relations(&link.relations);
        if labels.is_empty() || link.has_anchor {
            return None;
        }
        let place = document.place(NAME.len() + link.target.start..NAME.len() + link.target.end);
        let pointer = CatalogPointer { labels, ..CatalogPointer::new(Mechanism::LinkHeader, Some(place)) };
        Some(match header[link.target].trim() {
            "" => pointer.flawed("the Link header names no URL", "Put the catalog's URL between the angle brackets."),
            target => pointer.leading_to(scope.resolve(Some(page.final_url()), target, Placeholders::Refused)),
        })
    };
    parse(&header).filter_map(pointer).collect()
}
