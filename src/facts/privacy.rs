//! Which local files a report may show. A pull request can point an entry at any file beside the site's own.

use crate::document::{Document, Language};
use crate::site::Site;

/// How much of a file is searched for `TELLTALE_WORDS`.
const SEARCHED_BYTES: usize = 64 << 10;
/// Words that show a file to be of a kind that is linted, even when it does not parse.
const TELLTALE_WORDS: [&str; 16] = [
    "entries",
    "urn:ai",
    "openapi",
    "swagger",
    "operationId",
    "modelcontextprotocol",
    "remotes",
    "serverInfo",
    "transport",
    "tools",
    "skills",
    "supportedInterfaces",
    "capabilities",
    "linkset",
    "did:web",
    "description",
];

/// Whether a report may show lines of this document.
pub fn may_quote(document: &Document, site: &Site) -> bool {
    let Some(path) = &document.address.path else { return true };
    let opening = &document.text()[..document.text().floor_char_boundary(SEARCHED_BYTES)];
    // Plain text is read only where we chose the file: robots.txt, the home page, and settings.
    document.language == Language::Text
        || site.address.path.as_ref() == Some(path)
        || path.iter().any(|part| part == ".well-known")
        || path.file_name().is_some_and(|name| name == "SKILL.md")
        || document.address.url.is_none()
        || TELLTALE_WORDS.iter().any(|word| opening.contains(word))
}
