//! Media types, read leniently for their meaning and strictly for their syntax.

use mediatype::MediaType;

pub const MCP_CARD: &str = "application/mcp-server-card+json";
pub const OUTDATED_MCP_CARD: &str = "application/mcp-server+json";
pub const CATALOG: &str = "application/ai-catalog+json";

/// The type and subtype, without parameters and with their letter case unchanged.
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
        let has_bad_parameter = text.contains(';') && MediaType::parse(essence(text)).is_ok();
        if has_bad_parameter {
            return Some("a parameter is malformed; a value with `:` or `/` needs double quotes");
        }
        return Some("it needs the form type/subtype");
    };
    let mut names: Vec<_> = parsed.params.iter().map(|(name, _)| name).collect();
    names.sort();
    let repeats_parameter = names.windows(2).any(|pair| pair[0] == pair[1]);
    repeats_parameter.then_some("it repeats a parameter")
}
