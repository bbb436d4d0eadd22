//! What URLs, host names and addresses mean, from their text alone.

pub mod address;
pub mod code_hosts;
pub mod hosts;
pub mod robots;

use url::Url;

/// The URL as a folder that others resolve under.
pub fn as_base(url: &Url) -> Url {
    let mut base = url.clone();
    base.set_query(None);
    if !base.path().ends_with('/') {
        base.set_path(&format!("{}/", url.path()));
    }
    base
}

/// Resolves a path that is known to be valid against a web URL.
pub fn under(base: &Url, path: &str) -> Url {
    base.join(path).unwrap_or_else(|_| base.clone())
}

/// The part of `url` below `base`, which ends in a slash.
pub fn below<'a>(base: &Url, url: &'a Url) -> Option<&'a str> {
    if base.as_str().strip_suffix('/') == Some(url.as_str()) {
        return Some("");
    }
    url.as_str().strip_prefix(base.as_str())
}

/// What follows `base` in `url`, with its leading `/` or `?`. `base` ends in a slash, which `url` need not have.
pub fn path_and_query_under<'a>(base: &Url, url: &'a Url) -> Option<&'a str> {
    let rest = url.as_str().strip_prefix(base.as_str().strip_suffix('/')?)?;
    if rest.is_empty() || rest.starts_with(['/', '?']) { Some(rest) } else { None }
}
