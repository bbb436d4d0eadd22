//! What a host name says about its owner.

use url::{Host, Url};

use crate::web::address::{AddressClass, classify};

const PLACEHOLDER_OWNERS: [&str; 10] = [
    "yourdomain",
    "yourcompany",
    "yoursite",
    "yourwebsite",
    "yourorg",
    "yourapp",
    "yourhost",
    "yourserver",
    "mydomain",
    "exampledomain",
];

/// Sites whose users publish under the site's own name, by ARD's naming guide: a name and its suffix.
const SHARED_NAMESPACES: [(&str, &str); 6] =
    [("github", "com"), ("gitlab", "com"), ("hf", "co"), ("huggingface", "co"), ("npmjs", "com"), ("pypi", "org")];

pub fn is_label(label: &str) -> bool {
    (1..=63).contains(&label.len())
        && !label.starts_with('-')
        && !label.ends_with('-')
        && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

/// Whether the host is `localhost`, a name under it, or a non-public address.
pub fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        Some(Host::Ipv4(address)) => classify(address.into()) != AddressClass::Public,
        Some(Host::Ipv6(address)) => classify(address.into()) != AddressClass::Public,
        None => false,
    }
}

/// Whether a name was left over from a template. `.test` names are ordinary.
pub fn is_placeholder(host: &str) -> bool {
    let host = host.trim_end_matches('.');
    let mut labels = host.rsplit('.');
    let top_level = labels.next().unwrap_or_default();
    let second_level = labels.next().unwrap_or_default();
    let is_one_of = |label: &str, names: &[&str]| names.iter().any(|name| label.eq_ignore_ascii_case(name));
    let is_template = |label: &str| {
        let letters = || label.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase());
        label.len() >= 7 && PLACEHOLDER_OWNERS.iter().any(|owner| letters().eq(owner.bytes()))
    };
    is_one_of(top_level, &["example", "invalid"])
        || (is_one_of(second_level, &["example"]) && is_one_of(top_level, &["com", "net", "org", "edu"]))
        || (!is_one_of(top_level, &["test"]) && host.split('.').any(is_template))
}

/// The part of a name that one owner registers, by the Public Suffix List. An address stands for itself.
pub fn registrable(host: &str) -> String {
    let host = host.trim_end_matches('.').to_ascii_lowercase();
    if is_address(&host) {
        return host;
    }
    match listed_domain(&host) {
        Some(domain) if domain.len() < host.len() => domain.into(),
        _ => host,
    }
}

/// The registrable part of a lower-case name. A public suffix has none.
fn listed_domain(host: &str) -> Option<&str> {
    let domain = psl2::compat::domain_str(host)?;
    str::from_utf8(domain.as_bytes()).ok()
}

fn is_address(host: &str) -> bool {
    host.starts_with('[') || host.rsplit('.').next().is_some_and(|last| last.bytes().all(|byte| byte.is_ascii_digit()))
}

/// Why a URN's publisher can anchor nothing.
pub fn publisher_fault(publisher: &str) -> Option<&'static str> {
    if publisher.len() > 253 || !publisher.split('.').all(is_label) {
        Some("is not a valid domain name")
    } else if !publisher.contains('.') {
        Some("is not a full domain name")
    } else if is_address(publisher) {
        Some("is an IP address, not a domain name")
    } else if listed_domain(&publisher.to_ascii_lowercase()).is_none() {
        Some("is a public suffix, which no one publisher owns")
    } else {
        None
    }
}

pub fn is_shared_namespace(registrable: &str) -> bool {
    registrable.split_once('.').is_some_and(|parts| SHARED_NAMESPACES.contains(&parts))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn placeholders_are_told_from_real_names() {
        for host in [
            "example.com",
            "API.Example.org.",
            "shop.example",
            "your-domain.com",
            "YOUR_DOMAIN",
            "api.yourcompany.co.uk",
            "your-app.vercel.app",
        ] {
            assert!(is_placeholder(host), "{host}");
        }
        for host in ["example.test", "myexample.com", "example.shop.com", "yours.com", "your-domain-names.com"] {
            assert!(!is_placeholder(host), "{host}");
        }
    }

    #[test]
    fn ownership_follows_the_public_suffix_list() {
        let owners = ["WWW.shop.co.uk.", "a.one.github.io", "a.shop.test", "127.0.0.1"].map(registrable);
        assert_eq!(owners, ["shop.co.uk", "one.github.io", "shop.test", "127.0.0.1"]);
        assert!(
            ["co.uk", "github.io", "localhost", "10.0.0.1", "a..b", "-a.test"]
                .iter()
                .all(|name| publisher_fault(name).is_some())
        );
        assert_eq!(publisher_fault("agent.localhost"), None);
    }
}
