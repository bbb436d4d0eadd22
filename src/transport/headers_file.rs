//! The `_headers` file of Netlify and Cloudflare Pages: a path pattern, then the headers for it.

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use wildmatch::WildMatch;

pub struct HeadersFile(Vec<Block>);

struct Block {
    pattern: String,
    /// No value means `! Name`, which removes the header.
    headers: Vec<(HeaderName, Option<HeaderValue>)>,
}

impl HeadersFile {
    pub fn parse(text: &str) -> Self {
        let mut blocks: Vec<Block> = Vec::new();
        for line in text.split(['\r', '\n']).map(str::trim).filter(|line| !line.starts_with('#')) {
            if let Some(pattern) = line.strip_prefix("https://").or(line.starts_with(['/', '*']).then_some(line)) {
                blocks.push(Block { pattern: pattern.into(), headers: Vec::new() });
            } else if let Some(block) = blocks.last_mut() {
                block.headers.extend(header(line));
            }
        }
        Self(blocks)
    }

    /// Every matching block adds its headers, which is how a value comes to be doubled.
    pub fn headers_for(&self, host: &str, path: &str) -> HeaderMap {
        let mut headers = HeaderMap::new();
        let blocks = self
            .0
            .iter()
            .filter(|block| matches(&block.pattern, path) || matches(&block.pattern, &format!("{host}{path}")));
        for (name, value) in blocks.flat_map(|block| &block.headers) {
            match value {
                Some(value) => drop(headers.try_append(name, value.clone())),
                None => drop(headers.remove(name)),
            }
        }
        headers
    }
}

fn header(line: &str) -> Option<(HeaderName, Option<HeaderValue>)> {
    if let Some(name) = line.strip_prefix('!') {
        return Some((name.trim().parse().ok()?, None));
    }
    let (name, value) = line.split_once(':')?;
    Some((name.trim().parse().ok()?, Some(value.trim().parse().ok()?)))
}

/// `*` matches anything, and `:name` one segment.
fn matches(pattern: &str, path: &str) -> bool {
    let segments = pattern.split('/').map(|segment| if segment.starts_with(':') { "*" } else { segment });
    let same_depth = pattern.matches('/').count() == path.matches('/').count();
    (same_depth || pattern.contains('*')) && WildMatch::new(&segments.collect::<Vec<_>>().join("/")).matches(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matching_blocks_add_up_and_can_detach() {
        let file = HeadersFile::parse("# x\r\n/*\r\n  X: 1\r\n/a/:name\r\n\tx: 2\r\nhttps://b.test/*\r\n  ! X\r\n");
        let values = |host, path| file.headers_for(host, path).get_all("x").iter().count();
        assert_eq!([values("a.test", "/a/b"), values("a.test", "/a/b/c"), values("b.test", "/a/b")], [2, 1, 0]);
    }
}
