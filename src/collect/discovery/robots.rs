//! `Agentmap:` lines in robots.txt.

use std::sync::Arc;

use url::Url;

use crate::document::Document;
use crate::profiles::specs::ARD_PATH;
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
        if line.value.is_empty() {
            return pointer.flawed("the Agentmap line is empty", advice(ARD_PATH));
        }
        match scope.check_absolute_url(line.value, Placeholders::Refused) {
            Err(UrlRefusal::Relative) => pointer
                .flawed(
                    format!("the Agentmap URL {} is relative, and not every agent resolves it", quote(line.value)),
                    advice(line.value),
                )
                .leading_to(scope.resolve(Some(base), line.value, Placeholders::Refused)),
            checked => pointer.leading_to(checked),
        }
    })
}
