//! An MCP server card, from what the running server says of itself.

use foldhash::HashSet;
use serde_json::{Map, Value, json};
use url::Url;

use crate::document::{Handle, Node};
use crate::site::artifact::identity;
use crate::site::artifact::mcp_card::{self, McpCardShape, SCHEMA_URL};
use crate::site::urn::slug;

pub const ORDER: [&str; 9] =
    ["$schema", "name", "title", "description", "version", "remotes", "type", "url", "headers"];

/// Where a card remembers the words that were derived for it. Words that differ from these are a person's.
const DERIVED: &str = "ard-lint/derived";
const MAX_TEXT: usize = 100;

/// A running MCP server.
pub struct Server {
    pub endpoint: Url,
    /// Its `serverInfo`.
    pub info: Option<Handle>,
    pub instructions: Option<Handle>,
    /// Its transport, as a card spells it.
    pub transport: &'static str,
    pub protocol_versions: Vec<String>,
    /// Its tools, or `None` if they could not all be listed.
    pub tools: Option<Vec<Handle>>,
    /// The headers that it was opened with, if it needs a key and offers no sign-in.
    pub key_headers: Vec<String>,
}

/// Writes or refreshes the card of one server.
pub struct CardWriter<'a> {
    pub server: &'a Server,
    pub mask: &'a dyn Fn(&str) -> String,
}

impl CardWriter<'_> {
    /// Makes the server's text one masked line of at most the length that a card allows.
    fn one_line(&self, node: Option<Node>) -> Option<String> {
        let masked = (self.mask)(node?.as_str()?);
        let words =
            masked.split(|c: char| c.is_whitespace() || crate::text::is_control(c)).filter(|word| !word.is_empty());
        let line = Vec::from_iter(words).join(" ");
        let short = if line.chars().count() > MAX_TEXT { crate::text::clip(&line, MAX_TEXT - 1).into() } else { line };
        Some(short).filter(|short| !short.is_empty())
    }

    fn info(&self, member: &str) -> Option<String> {
        self.one_line(self.server.info.as_ref()?.node().get(member))
    }

    pub fn slug(&self) -> String {
        self.info("name").and_then(|name| slug(name.rsplit('/').next()?)).unwrap_or_else(|| "mcp".into())
    }

    fn title(&self) -> String {
        self.info("title").or_else(|| self.info("name")).unwrap_or_else(|| "MCP server".into())
    }

    fn description(&self) -> String {
        let first_sentence = || {
            let instructions = self.one_line(self.server.instructions.as_ref().map(Handle::node))?;
            Some(instructions.split_inclusive(". ").next()?.trim_end().to_owned())
        };
        let plain = || format!("The {} MCP server.", crate::text::clip(&self.title(), 80));
        self.info("description").or_else(first_sentence).unwrap_or_else(plain)
    }

    /// `None` if the server states none, or a range, which a card may not hold.
    fn version(&self) -> Option<String> {
        let is_range = |version: &str| {
            version.starts_with(['^', '~', '<', '>']) || version.ends_with(".x") || version.ends_with(".*")
        };
        self.info("version").filter(|version| !is_range(&version.to_lowercase()))
    }

    pub fn new_card(&self, host: &str) -> Value {
        let namespace = Vec::from_iter(host.trim_start_matches("www.").rsplit('.')).join(".");
        let mut remote = json!({"type": self.server.transport, "url": self.server.endpoint.as_str()});
        self.declare_keys(&mut remote);
        let words = json!({"title": self.title(), "description": self.description()});
        json!({
            "$schema": SCHEMA_URL,
            "name": format!("{namespace}/{}", self.slug()),
            "title": words["title"],
            "description": words["description"],
            "version": self.version().unwrap_or_else(|| "0.0.0".into()),
            "remotes": [remote],
            "_meta": {DERIVED: words},
        })
    }

    fn declare_keys(&self, remote: &mut Value) {
        if !self.server.key_headers.is_empty() && remote.get("headers").is_none() {
            let header = |name: &String| json!({"name": name, "isRequired": true, "isSecret": true});
            remote["headers"] = self.server.key_headers.iter().map(header).collect();
        }
    }

    /// The card, in whatever shape it has, with all that the server contradicts put right.
    pub fn refreshed(&self, old: Node) -> Value {
        let mut card = old.to_value();
        let mut set = |node: Node, value: Value| {
            if let Some(slot) = card.pointer_mut(&node.pointer_from(Some(old))) {
                *slot = value;
            }
        };
        if let Some((stated, live)) = mcp_card::server_version(old).zip(self.version())
            && stated.text().trim_start_matches('v') != live.trim_start_matches('v')
        {
            set(stated, live.into());
        }
        for (member, text) in [("title", self.title()), ("description", self.description())] {
            let derived = old.get("_meta").and_then(|meta| meta.get(DERIVED)?.string(member));
            if let Some(own) = old.string(member)
                && let Some(derived) = derived
                && own.text() == derived.text()
            {
                set(own, text.as_str().into());
                set(derived, text.into());
            }
        }
        if let Some(((listed, _), live)) = mcp_card::listed_tools(old).zip(self.server.tools.as_ref()) {
            set(listed, self.tools(listed, live));
        }
        if let Some(transport) = old.get("transport").and_then(|transport| transport.string("type"))
            && ["sse", "streamable-http"].contains(&transport.text())
        {
            set(transport, self.server.transport.into());
        }
        if mcp_card::shape(old) != McpCardShape::Superseded
            && let Some(Value::Array(remotes)) = card.get_mut("remotes")
        {
            for remote in remotes {
                let url = remote["url"].as_str().and_then(|url| Url::parse(url).ok());
                if url.is_some_and(|url| identity::address_key(&url) == identity::address_key(&self.server.endpoint)) {
                    self.refresh_remote(remote);
                }
            }
        }
        card
    }

    fn refresh_remote(&self, remote: &mut Value) {
        remote["type"] = self.server.transport.into();
        self.declare_keys(remote);
        let seen = &self.server.protocol_versions;
        if let Some(Value::Array(claimed)) = remote.get_mut("supportedProtocolVersions")
            && !seen.is_empty()
            && !claimed.iter().all(|version| seen.iter().any(|seen| version == seen))
        {
            *claimed = seen.iter().map(|version| version.as_str().into()).collect();
        }
    }

    /// The tools of a card that a refresh removes, because the server does not list them.
    pub fn lost_tools<'c>(&self, card: Node<'c>) -> Vec<Node<'c>> {
        let Some(((listed, _), live)) = mcp_card::listed_tools(card).zip(self.server.tools.as_ref()) else {
            return Vec::new();
        };
        let live_names = names_of(live);
        listed.items().filter(|tool| is_lost(*tool, &live_names)).collect()
    }

    /// The tools that a card lists: those that are still there as they were written, and then the new ones.
    fn tools(&self, listed: Node, live: &[Handle]) -> Value {
        let mut unlisted = names_of(live);
        let kept: Vec<Node> = listed.items().filter(|tool| !is_lost(*tool, &unlisted)).collect();
        for name in kept.iter().filter_map(|tool| name_of(*tool)) {
            unlisted.remove(name);
        }
        let mut tools: Vec<Value> = kept.into_iter().map(Node::to_value).collect();
        let model = listed.item(0).filter(|first| first.is_object());
        for tool in live.iter().map(Handle::node) {
            let Some(name) = name_of(tool).filter(|name| unlisted.remove(name)) else { continue };
            let like_the_rest = |model: Node| -> Map<String, Value> {
                let members = tool.members().filter(|(key, _)| model.has(key.text()));
                members.map(|(key, value)| (key.text().into(), self.masked(value))).collect()
            };
            tools.push(model.map_or_else(|| (self.mask)(name).into(), |model| like_the_rest(model).into()));
        }
        tools.into()
    }

    fn masked(&self, node: Node) -> Value {
        match node.as_str() {
            Some(text) => (self.mask)(text).into(),
            None if node.is_array() => node.items().map(|item| self.masked(item)).collect(),
            None if node.is_object() => node.members().map(|(key, value)| (key.text(), self.masked(value))).collect(),
            None => node.to_value(),
        }
    }
}

fn name_of(tool: Node<'_>) -> Option<&str> {
    tool.str("name").or(tool.as_str())
}

fn names_of(tools: &[Handle]) -> HashSet<&str> {
    tools.iter().filter_map(|tool| name_of(tool.node())).collect()
}

fn is_lost(tool: Node, live_names: &HashSet<&str>) -> bool {
    name_of(tool).is_some_and(|name| !live_names.contains(name))
}
