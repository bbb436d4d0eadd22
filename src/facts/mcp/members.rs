//! Whether the members of a result keep to MCP's schema.

use super::reply::ReplyFault;
use super::{ConnectionCause, ProtocolViolation};
use crate::document::{Kind, Node};
use crate::profiles::clients::{Feature, Impacts};
use crate::site::mcp::{DISCOVER, INITIALIZE, VersionFamily};

/// A member's path below `result`, and its type.
type Member = (&'static str, Kind);

const INITIALIZE_REQUIRES: [Member; 5] = [
    ("protocolVersion", Kind::String),
    ("capabilities", Kind::Object),
    ("serverInfo", Kind::Object),
    ("serverInfo/name", Kind::String),
    ("serverInfo/version", Kind::String),
];
const DISCOVER_REQUIRES: [Member; 2] = [("supportedVersions", Kind::Array), ("capabilities", Kind::Object)];
const LIST_REQUIRES: [Member; 1] = [("tools", Kind::Array)];
const MODERN_REQUIRES: [Member; 3] =
    [("resultType", Kind::String), ("ttlMs", Kind::Number), ("cacheScope", Kind::String)];
const INTRODUCTION_ALLOWS: [Member; 18] = [
    ("_meta", Kind::Object),
    ("instructions", Kind::String),
    ("serverInfo/title", Kind::String),
    ("serverInfo/description", Kind::String),
    ("serverInfo/websiteUrl", Kind::String),
    ("serverInfo/icons", Kind::Array),
    ("capabilities/tools", Kind::Object),
    ("capabilities/tools/listChanged", Kind::Boolean),
    ("capabilities/resources", Kind::Object),
    ("capabilities/resources/listChanged", Kind::Boolean),
    ("capabilities/resources/subscribe", Kind::Boolean),
    ("capabilities/prompts", Kind::Object),
    ("capabilities/prompts/listChanged", Kind::Boolean),
    ("capabilities/logging", Kind::Object),
    ("capabilities/completions", Kind::Object),
    ("capabilities/experimental", Kind::Object),
    ("capabilities/extensions", Kind::Object),
    ("capabilities/tasks", Kind::Object),
];
const LIST_ALLOWS: [Member; 2] = [("_meta", Kind::Object), ("nextCursor", Kind::String)];
const MEMBERLESS_CAPABILITIES: [&str; 2] = ["capabilities/logging", "capabilities/completions"];
// What the two caching members must be.
const TTL: &str = "a whole number of 0 or more";
const CACHE_SCOPE: &str = "\"public\" or \"private\"";

/// The faults in the result of this method.
pub fn faults(method: &str, version_family: VersionFamily, result: Node) -> Vec<ReplyFault> {
    let (required, optional): (&[Member], &[Member]) = match method {
        INITIALIZE => (&INITIALIZE_REQUIRES, &INTRODUCTION_ALLOWS),
        DISCOVER => (&DISCOVER_REQUIRES, &INTRODUCTION_ALLOWS),
        _ => (&LIST_REQUIRES, &LIST_ALLOWS),
    };
    let mut required = required.to_vec();
    if version_family == VersionFamily::Modern {
        required.extend(MODERN_REQUIRES);
    }
    let mut found = type_faults(result, &required, optional);
    if method == DISCOVER {
        found.iter_mut().for_each(spare_missing_caching);
    }
    if matches!(method, INITIALIZE | DISCOVER) {
        found.extend(icon_fault(result));
        found.extend(experimental_fault(result));
    }
    match version_family {
        VersionFamily::Modern => found.extend(caching_faults(result)),
        VersionFamily::Handshake if method != INITIALIZE => found.extend(early_caching_fault(result)),
        VersionFamily::Handshake => {}
    }
    found
}

fn type_faults(result: Node, required: &[Member], optional: &[Member]) -> Vec<ReplyFault> {
    let mut found = Vec::new();
    let mut missing = Vec::new();
    for &(member, expected) in required.iter().chain(optional) {
        let is_required = required.contains(&(member, expected));
        let (holder, name) = match member.rsplit_once('/') {
            Some((parent, name)) => (result.find(&format!("/{parent}")), name),
            None => (Some(result), member),
        };
        let Some(holder) = holder.filter(|holder| holder.is_object()) else { continue };
        match holder.get(name) {
            None if is_required => missing.push(member),
            Some(value) if value.kind() != expected => {
                let impacts =
                    if is_required { mistyped_required(member, value) } else { mistyped(member, expected, value) };
                let violation = ProtocolViolation::WrongType { member, expected, found: value.kind() };
                found.push(ReplyFault::at(value, violation, impacts));
            }
            _ => {}
        }
    }
    if !missing.is_empty() {
        let impacts =
            if is_about_caching(&missing) { Impacts::of(Feature::MissingCaching) } else { Impacts::everyone() };
        found.push(ReplyFault::at(result, ProtocolViolation::Missing(missing), impacts));
    }
    found
}

fn is_about_caching(members: &[&str]) -> bool {
    members.iter().all(|member| MODERN_REQUIRES.iter().any(|(name, _)| name == member))
}

/// Clients have defaults for these members in the answer to `server/discover`.
fn spare_missing_caching(fault: &mut ReplyFault) {
    if let ConnectionCause::Violation(ProtocolViolation::Missing(members)) = &fault.cause
        && is_about_caching(members)
    {
        fault.impacts = Impacts::NONE;
    }
}

fn mistyped_required(member: &str, value: Node) -> Impacts {
    if member == "ttlMs" && value.text().parse::<u64>().is_ok() {
        Impacts::of(Feature::LooseTtl)
    } else if is_about_caching(&[member]) {
        Impacts::of(Feature::InvalidCaching)
    } else {
        Impacts::everyone()
    }
}

/// Who minds an optional member of the wrong type. Some parsers read null as absent, or convert what they can.
fn mistyped(member: &str, expected: Kind, value: Node) -> Impacts {
    let feature = match value.kind() {
        Kind::Null if member == "nextCursor" => Feature::NullCursor,
        Kind::Null => Feature::NullInResult,
        Kind::Array if MEMBERLESS_CAPABILITIES.contains(&member) => Feature::ArrayCapability,
        Kind::String | Kind::Number if expected == Kind::Boolean && reads_as_boolean(value) => Feature::QuotedFlag,
        Kind::Boolean | Kind::Number | Kind::String if member == "capabilities/tasks" => Feature::MistypedTasks,
        _ => Feature::Unusable,
    };
    Impacts::of(feature)
}

/// Whether a lenient parser takes this string or number for a boolean.
pub fn reads_as_boolean(value: Node) -> bool {
    const SPELLINGS: [&str; 12] = ["true", "false", "yes", "no", "on", "off", "t", "f", "y", "n", "1", "0"];
    SPELLINGS.iter().any(|spelling| value.text().eq_ignore_ascii_case(spelling))
}

fn wrong_value(value: Node, member: &'static str, expected: &'static str, feature: Feature) -> ReplyFault {
    ReplyFault::at(value, ProtocolViolation::WrongValue { member, expected }, Impacts::of(feature))
}

fn icon_fault(introduction: Node) -> Option<ReplyFault> {
    const EXPECTED: &str = "a list of icons, each with a `src`, and with any `sizes` as a list of strings";
    let icon_fault = |value, feature| Some(wrong_value(value, "serverInfo/icons", EXPECTED, feature));
    for icon in introduction.get("serverInfo")?.list("icons") {
        if icon.string("src").is_none() {
            return icon_fault(icon, Feature::Unusable);
        }
        for (name, value) in icon.members() {
            let is_valid = match name.text() {
                "mimeType" => value.kind() == Kind::String,
                "sizes" => value.is_array() && value.items().all(|size| size.kind() == Kind::String),
                "theme" => matches!(value.as_str(), Some("light" | "dark")),
                _ => true,
            };
            if !is_valid {
                let feature = if value.kind() == Kind::Null { Feature::NullInResult } else { Feature::Unusable };
                return icon_fault(value, feature);
            }
        }
    }
    None
}

fn experimental_fault(introduction: Node) -> Option<ReplyFault> {
    let mut capabilities = introduction.get("capabilities")?.map("experimental");
    let (_, value) = capabilities.find(|(_, value)| !value.is_object())?;
    let feature = if value.is_array() { Feature::ArrayCapability } else { Feature::Unusable };
    Some(wrong_value(value, "capabilities/experimental", "an object whose every member is an object", feature))
}

fn is_cache_scope(scope: Node) -> bool {
    matches!(scope.as_str(), Some("public" | "private"))
}

/// The faults in the members that the modern protocol adds to every list.
pub fn modern_faults(result: Node) -> Vec<ReplyFault> {
    let mut found = type_faults(result, &MODERN_REQUIRES, &[]);
    found.extend(caching_faults(result));
    found
}

fn caching_faults(result: Node) -> Vec<ReplyFault> {
    let mut found = Vec::new();
    if let Some(result_type) = result.string("resultType").filter(|result_type| result_type.text() != "complete") {
        found.push(wrong_value(result_type, "resultType", "\"complete\"", Feature::UnknownResultType));
    }
    if let Some(scope) = result.string("cacheScope").filter(|&scope| !is_cache_scope(scope)) {
        found.push(wrong_value(scope, "cacheScope", CACHE_SCOPE, Feature::InvalidCaching));
    }
    if let Some(ttl) = result.get("ttlMs")
        && let Some(milliseconds) = ttl.as_number().and_then(|number| number.as_f64())
    {
        if milliseconds.fract() != 0.0 {
            found.push(wrong_value(ttl, "ttlMs", TTL, Feature::InvalidCaching));
        } else if milliseconds < 0.0 {
            found.push(wrong_value(ttl, "ttlMs", TTL, Feature::LooseTtl));
        }
    }
    found
}

/// Earlier versions do not have the caching members, but a client that knows them may parse them in their lists too.
fn early_caching_fault(result: Node) -> Option<ReplyFault> {
    if let Some(ttl) = result.get("ttlMs").filter(|ttl| !matches!(ttl.kind(), Kind::Number | Kind::Null)) {
        return Some(wrong_value(ttl, "ttlMs", TTL, Feature::EarlyInvalidCaching));
    }
    let scope = result.string("cacheScope").filter(|&scope| !is_cache_scope(scope))?;
    Some(wrong_value(scope, "cacheScope", CACHE_SCOPE, Feature::EarlyInvalidCaching))
}
