//! Discovery links that an inline script adds. The script is only read, so this knows the usual ways to write one.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::link_header::catalog_relations;
use crate::text::pattern;

/// `link.rel = "…"`, `{rel: "…"}`, `setAttribute("rel", "…")` and `rel="…"`, also inside a string.
static RELATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?i-u)\brel\\?["'`]?\]?\s*[=:,]\s*(?:\\?["'`]([\w -]{1,80})\\?["'`]|([\w-]{1,20})[ >])"#)
});
/// `createElement("link")`, `["$", "link", …]` or `useHead({link: […]})`.
static MAKES_ELEMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i-u)(?:createElement(?:NS)?\s*\([\w\s"':/.,]{0,60}|,\s*)\\?["'`]link\\?["'`]\s*[,)]|\blinks?\s*:\s*\[|["'`]<link\s*/?>"#,
    )
});
static INSERTS_MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?-u)document\.write|insertAdjacentHTML|innerHTML|createContextualFragment|\.(?:append|prepend)(?:To)?\s*\(",
    )
});
/// How far before a `rel` its context is looked for.
const CONTEXT: usize = 300;

/// Where the script names the relation of a link that it adds.
pub fn added_link(script: &str) -> Option<Range<usize>> {
    if !script.contains("rel") {
        return None;
    }
    let makes_element = MAKES_ELEMENT.is_match(script);
    let inserts_markup = INSERTS_MARKUP.is_match(script);
    if !makes_element && !inserts_markup {
        return None;
    }
    RELATION.captures_iter(script).find_map(|found| {
        let start = found.get(0)?.start();
        let quoted_value = found.get(1);
        let value = quoted_value.or(found.get(2))?;
        if catalog_relations(value.as_str()).is_empty() {
            return None;
        }
        let before = &script[script.ceil_char_boundary(start.saturating_sub(CONTEXT))..start];
        let is_added = match context(before) {
            Context::Comment | Context::Selector | Context::QuotedMarkup => false,
            Context::Markup => inserts_markup,
            Context::Code => makes_element && quoted_value.is_some(),
        };
        is_added.then(|| value.range())
    })
}

/// What kind of text a `rel` stands in.
enum Context {
    Comment,
    /// `link[rel="ard"]`, which looks for a link.
    Selector,
    Markup,
    /// Markup that is escaped, as in the text of an article.
    QuotedMarkup,
    Code,
}

fn context(before: &str) -> Context {
    let line = before.rsplit('\n').next().unwrap_or_default();
    let is_open = |start: &str, end: &str| before.rfind(start).is_some_and(|at| !before[at..].contains(end));
    if line.trim_start().starts_with("//") || line.contains(" // ") || is_open("/*", "*/") {
        Context::Comment
    } else if before.ends_with('[') {
        Context::Selector
    } else if is_open("<link ", ">") {
        Context::Markup
    } else if is_open("\\u003clink ", "\\u003e") || is_open("&lt;link ", "&gt;") {
        Context::QuotedMarkup
    } else {
        Context::Code
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_ways_to_add_a_link_are_known() {
        for script in [
            "const l = document.createElement('link'); l.rel = 'ard'; document.head.append(l)",
            "var a=document.createElement(\"link\");a.setAttribute(\"rel\",\"ai-catalog\");h.appendChild(a)",
            "head.append(Object.assign(document.createElement(`link`), {rel: `alternate ard`, href}))",
            "document.head.insertAdjacentHTML('beforeend', '<link href=\"https://a.test/x\" rel=\"ard\">')",
            "document.write(\"<link rel=ard href=/x.json>\")",
            "$('<link>', {rel: 'ard', href: '/x.json'}).appendTo('head')",
            "useHead({link: [{rel: 'ard', href: '/x.json'}]})",
            r#"self.__next_f.push([1,"[\"$\",\"link\",null,{\"rel\":\"ard\",\"href\":\"/x.json\"}]"])"#,
        ] {
            let found = added_link(script).map(|span| &script[span]);
            assert!(found.is_some_and(|value| value.ends_with("ard") || value == "ai-catalog"), "{script}");
        }
    }

    #[test]
    fn a_script_that_only_mentions_one_adds_none() {
        for script in [
            "const l = document.createElement('link'); l.rel = 'stylesheet'; l.href = '/card.css'",
            "document.createElement('link'); document.querySelector('link[rel=\"ard\"]')",
            "document.createElement('link'); if (l.rel === 'ard' || l.rel == 'ard') go()",
            "const l = document.createElement('link');\n  // l.rel = 'ard';\n/* l.rel = 'ard' */",
            "const example = '<link rel=\"ard\" href=\"/x.json\">'",
            r#"push([1,"[\"$\",\"link\",null,{}], \"Add \u003clink rel=\"ard\"\u003e to the page\""])"#,
            "const config = {rel: 'ard'}",
        ] {
            assert_eq!(added_link(script), None, "{script}");
        }
    }
}
