//! `urn:air:` identifiers, in the grammar of each revision.

pub const PREFIX: &str = "urn:air:";
pub const OUTDATED_PREFIX: &str = "urn:ai:";
const MAX_SLUG: usize = 64;

/// The syntax that a spec gives to `urn:air:` identifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UrnGrammar {
    /// `urn:air:<publisher>:<name>[:<kind>]`, with most URN characters.
    NameAndKind,
    /// `urn:air:<publisher>:[<namespace>:]*<name>`, with plain characters.
    Namespaces,
}

/// How an identifier breaks its grammar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UrnFault {
    NoName,
    EmptySegment,
    PublisherCharacter(char),
    NameCharacter(char),
    ExtraSegments,
}

/// An identifier with the current or the outdated prefix, split into its parts but not yet checked.
#[derive(Clone, Copy, Debug)]
pub struct Urn<'a> {
    pub outdated: bool,
    pub publisher: &'a str,
    /// All that follows the publisher.
    pub name: &'a str,
}

pub fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-')
}

/// Lower-case words that are safe in an identifier and in a file's name. `None` if the text has none.
pub fn slug(text: &str) -> Option<String> {
    let lower = text.to_lowercase();
    let words = lower.split(|c| !is_plain(c)).map(|word| word.trim_matches(['.', '-'])).filter(|word| !word.is_empty());
    let mut slug = Vec::from_iter(words).join("-");
    slug.truncate(MAX_SLUG);
    Some(slug.trim_end_matches(['.', '-']).to_owned()).filter(|slug| !slug.is_empty())
}

impl<'a> Urn<'a> {
    pub fn parse(identifier: &'a str) -> Option<Self> {
        let rest = identifier.strip_prefix(PREFIX).or_else(|| identifier.strip_prefix(OUTDATED_PREFIX))?;
        let (publisher, name) = rest.split_once(':').unwrap_or((rest, ""));
        Some(Self { outdated: !identifier.starts_with(PREFIX), publisher, name })
    }

    /// What is wrong after the prefix.
    pub fn fault(&self, grammar: UrnGrammar) -> Option<UrnFault> {
        if let Some(odd) = self.publisher.chars().find(|&c| !is_plain(c) || c == '_') {
            return Some(UrnFault::PublisherCharacter(odd));
        }
        if self.name.is_empty() {
            return Some(UrnFault::NoName);
        }
        if self.publisher.is_empty() || self.name.as_bytes().split(|&byte| byte == b':').any(<[u8]>::is_empty) {
            return Some(UrnFault::EmptySegment);
        }
        let is_escape = |at: usize| {
            self.name.as_bytes().get(at + 1..at + 3).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit))
        };
        let is_allowed = |at: usize, c: char| {
            is_plain(c)
                || c == ':'
                || (grammar == UrnGrammar::NameAndKind && ("~!$&'()*+,;=@/".contains(c) || (c == '%' && is_escape(at))))
        };
        if let Some((_, odd)) = self.name.char_indices().find(|&(at, c)| !is_allowed(at, c)) {
            return Some(UrnFault::NameCharacter(odd));
        }
        if grammar == UrnGrammar::NameAndKind && self.has_extra_segments() {
            return Some(UrnFault::ExtraSegments);
        }
        None
    }

    fn has_extra_segments(&self) -> bool {
        self.name.bytes().filter(|&byte| byte == b':').count() > 1
    }

    /// The identifier with the current prefix, and otherwise unchanged.
    pub fn with_current_prefix(&self) -> String {
        format!("{PREFIX}{}:{}", self.publisher, self.name)
    }

    /// The current spelling. Extra segments are joined with `.`, which every revision accepts.
    pub fn modernised(&self) -> String {
        if self.has_extra_segments() {
            format!("{PREFIX}{}:{}", self.publisher, self.name.replace(':', "."))
        } else {
            self.with_current_prefix()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slug_is_one_plain_name() {
        let slugs = ["Orders API (v2.1)", "../../etc/passwd", "天気", ".."].map(slug);
        assert_eq!(slugs, [Some("orders-api-v2.1".into()), Some("etc-passwd".into()), None, None]);
    }
}
