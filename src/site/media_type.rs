//! Media types, read leniently for their meaning and strictly for their syntax.

use mediatype::MediaType;

pub const MCP_CARD: &str = "application/mcp-server-card+json";
pub const OUTDATED_MCP_CARD: &str = "application/mcp-server+json";
pub const CATALOG: &str = "application/ai-catalog+json";

/// Type and subtype, in their own case.
pub fn essence(media_type: &str) -> &str {
    media_type.split(';').next().unwrap_or_default().trim_ascii()
}

fn has_syntax(media_type: &str, syntax: &str) -> bool {
    let subtype = essence(media_type).split_once('/').map_or("", |(_, subtype)| subtype);
    subtype.rsplit(['+', '-']).next().is_some_and(|last| last.eq_ignore_ascii_case(syntax))
}

pub fn is_json(media_type: &str) -> bool {
    has_syntax(media_type, "json")
}

pub fn is_yaml(media_type: &str) -> bool {
    has_syntax(media_type, "yaml")
}

/// Why the text is not a media type.
pub fn fault(text: &str) -> Option<&'static str> {
    let Ok(parsed) = MediaType::parse(text) else {
        return Some(match MediaType::parse(essence(text)) {
            Ok(_) if text.contains(';') => "a parameter is malformed; a value with `:` or `/` needs double quotes",
            _ => "it needs the form type/subtype",
        });
    };
    let mut names: Vec<_> = parsed.params.iter().map(|(name, _)| name).collect();
    names.sort();
    names.windows(2).any(|pair| pair[0] == pair[1]).then_some("it repeats a parameter")
}
