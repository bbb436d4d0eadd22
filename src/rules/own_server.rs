//! The lines that make a server of the publisher's own send a header.

use crate::hosting::RequiredHeader;
use crate::site::Fetched;

/// What the `Server` header starts with on hosts that have settings of their own, in lower case.
const MANAGED_HOSTS: [&str; 6] = ["netlify", "vercel", "github.com", "amazons3", "uploadserver", "google frontend"];

/// The lines for nginx and Caddy, unless the response shows a managed host, or the path would need escaping.
pub fn header_lines(fetched: &Fetched, required: RequiredHeader) -> Option<String> {
    let response = fetched.served()?;
    let server = response.header("server").unwrap_or_default().to_lowercase();
    let path = fetched.final_url().path();
    let is_plain = path.chars().all(|c| c.is_ascii_alphanumeric() || "/._-~".contains(c));
    if response.from_file || !is_plain || MANAGED_HOSTS.iter().any(|host| server.starts_with(host)) {
        return None;
    }
    let nginx = match required {
        RequiredHeader::Cors => "add_header Access-Control-Allow-Origin \"*\" always;",
        RequiredHeader::JsonType => "types { } default_type application/json;",
    };
    let caddy = match required {
        RequiredHeader::Cors => "Access-Control-Allow-Origin \"*\"",
        RequiredHeader::JsonType => "Content-Type application/json",
    };
    Some(format!("If nginx serves the file: location = {path} {{ {nginx} }}\nIn a Caddyfile: header {path} {caddy}"))
}
