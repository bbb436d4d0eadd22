//! Help for publishers whose authorization server is a provider's, so that they cannot edit its metadata.

use crate::document::Place;
use crate::facts::mcp::{SignInCause, SignInFault};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Provider {
    EntraId,
    Cognito,
    Google,
}

impl Provider {
    /// The provider that served the document at this place.
    fn of(place: &Place) -> Option<Self> {
        let host = place.document.address.url.as_ref()?.host_str()?;
        let is_under = |domain: &str| host == domain || host.ends_with(&format!(".{domain}"));
        if ["microsoftonline.com", "microsoftonline.us", "windows.net", "ciamlogin.com"].into_iter().any(is_under) {
            // Azure's storage is under windows.net too, and its files are the publisher's own.
            if is_under("core.windows.net") { None } else { Some(Self::EntraId) }
        } else if host.contains("cognito-idp.") && is_under("amazonaws.com") {
            Some(Self::Cognito)
        } else if host == "accounts.google.com" {
            Some(Self::Google)
        } else {
            None
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::EntraId => "Entra ID",
            Self::Cognito => "Cognito",
            Self::Google => "Google",
        }
    }

    fn proxy_advice(self) -> String {
        let class = match self {
            Self::EntraId => "AzureProvider",
            Self::Cognito => "AWSCognitoProvider",
            Self::Google => "GoogleProvider",
        };
        format!(
            "put an OAuth proxy in front of it, such as FastMCP's `{class}`, and list that in `authorization_servers`"
        )
    }
}

/// What the publisher can do about a fault in a provider's metadata. `None` if the usual help applies.
pub fn help(fault: &SignInFault) -> Option<String> {
    let place = fault.at.as_ref()?;
    let provider = Provider::of(place)?;
    let name = provider.name();
    let proxy = provider.proxy_advice();
    Some(match (&fault.cause, provider) {
        (SignInCause::NoS256, _) => format!(
            "{name} supports S256 without listing it, and you cannot change its metadata. To let these clients in, {proxy}. If your users have none of them, ignore this finding."
        ),
        (SignInCause::NoRegistration, _) => format!(
            "{name} registers no client unasked. Either {proxy}. Or register a client there by hand, with each agent's callback URL, and give your users its id."
        ),
        (SignInCause::OtherIssuer { .. }, Provider::EntraId) => format!(
            "List your own tenant by its id, as https://login.microsoftonline.com/TENANT_ID/v2.0. A domain, `common`, `organizations` or a URL without /v2.0 gives another issuer. For several tenants, {proxy}."
        ),
        (SignInCause::OtherIssuer { .. }, Provider::Google) => format!(
            "List exactly https://accounts.google.com, with no slash. If your framework adds one, as Pydantic's URL types do, serve the protected resource metadata yourself, or {proxy}."
        ),
        (SignInCause::Incomplete { .. } | SignInCause::WrongType { .. }, _) => {
            format!("You cannot change the metadata of {name}, so {proxy}.")
        }
        _ => return None,
    })
}
