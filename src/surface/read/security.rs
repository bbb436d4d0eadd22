//! Security requirements, as OpenAPI and both versions of A2A write them.

use super::copy::Copier;
use crate::document::Node;
use crate::surface::model::{Credentials, Security};

/// `scheme` gives the definition of a scheme by its name.
pub fn read<'a>(requirements: Node<'a>, scheme: impl Fn(&str) -> Option<Node<'a>>, copier: &mut Copier) -> Security {
    let mut security = Security::new();
    for requirement in requirements.items() {
        let mut credentials = Credentials::new();
        // A2A 1.0 wraps both the schemes and their scopes.
        let schemes = requirement.get("schemes").filter(|inner| inner.is_object()).unwrap_or(requirement);
        for (name, scopes) in schemes.members() {
            let sent = scheme(name.text()).and_then(what_is_sent).unwrap_or_else(|| name.text().into());
            credentials.insert(copier.text(&sent), copier.texts(scopes.items().chain(scopes.list("list"))));
        }
        security.insert(credentials);
    }
    security
}

/// A scheme's own name is the author's to change, so it is known by what a client sends.
fn what_is_sent(scheme: Node) -> Option<String> {
    let wrapped =
        || scheme.members().find_map(|(key, inner)| Some((key.text().strip_suffix("SecurityScheme")?, inner)));
    let (kind, scheme) = scheme.str("type").map(|kind| (kind, scheme)).or_else(wrapped)?;
    Some(match kind {
        "apiKey" => {
            let place = scheme.str("in").or(scheme.str("location"))?;
            let name = scheme.str("name")?;
            format!("key in {place} {}", if place == "header" { name.to_lowercase() } else { name.into() })
        }
        "http" | "httpAuth" => format!("HTTP {}", scheme.str("scheme")?.to_lowercase()),
        "basic" => "HTTP basic".into(),
        "oauth2" | "openIdConnect" => "OAuth".into(),
        "mutualTLS" | "mtls" => "client certificate".into(),
        _ => return None,
    })
}
