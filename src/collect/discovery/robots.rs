//! `Agentmap:` lines in robots.txt.

use std::sync::Arc;

use url::Url;

use crate::document::Document;
use crate::site::{CatalogPointer, Mechanism, Placeholders, SiteScope, UrlRefusal};
use crate::text::quote;
use crate::web::robots::lines;

pub fn agentmaps<'a>(
    document: &'a Arc<Document>,
    base: &'a Url,
    scope: &'a SiteScope,
) -> impl Iterator<Item = CatalogPointer> + 'a {
    lines(document.text()).filter(|line| line.key.eq_ignore_ascii_case("agentmap")).map(move |line| {
        let pointer = CatalogPointer::new(Mechanism::Agentmap, Some(document.place(line.span)));
        let advice = |path| format!("Write `Agentmap: {}`.", scope.example(path));
        match scope.check_absolute_url(line.value, Placeholders::Refused) {
            _ if line.value.is_empty() => {
                pointer.flawed("the Agentmap line is empty", advice(crate::profiles::specs::ARD_PATH))
            }
            Err(UrlRefusal::Relative) => pointer
                .flawed(
                    format!("the Agentmap URL {} is relative, and not every agent resolves it", quote(line.value)),
                    advice(line.value),
                )
                .leading_to(scope.resolve(Some(base), line.value, Placeholders::Refused)),
            screened => pointer.leading_to(screened),
        }
    })
}
