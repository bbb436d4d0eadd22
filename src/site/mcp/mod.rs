//! What an MCP endpoint answered. Replies are documents, so that findings can point into them.

mod exchange;
mod registration;
mod server;
mod sign_in;
mod stdio;

use std::sync::Arc;

use foldhash::HashSet;
use url::Url;

pub use exchange::{
    DISCOVER, HEADER_MISMATCH, INITIALIZE, INITIALIZED, INVALID_PARAMS, LIST_TEMPLATES, LIST_TOOLS, METHOD_NOT_FOUND,
    McpExchange, OPEN_STREAM, PARSE_ERROR, StreamOddity, UNSUPPORTED_VERSION,
};
pub use registration::{
    CallbackKind, LoginOutcome, MAX_REGISTERED_SERVERS, NotRegistered, TrialClient, TrialRegistration,
};
pub use server::{McpServer, VersionSupport};
pub use sign_in::{
    AuthorizationServer, ENDPOINTS, MAX_ISSUERS, MetadataLookup, NamedMetadata, OauthDiscovery, OauthEndpoint,
    SentCredentials,
};
pub use stdio::{ProcessLog, StdioAttempt, stdio_address, stdio_url};

use crate::document::Node;

/// The protocol version that has `server/discover`, and neither a handshake nor sessions.
pub const MODERN_VERSION: &str = "2026-07-28";
/// The versions that begin with `initialize`, newest first.
pub const HANDSHAKE_VERSIONS: [&str; 5] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05", "2024-10-07"];
/// What else a server can offer: the capability, the method that lists it, and the member that holds the list.
pub const OTHER_LISTS: [(&str, &str, &str); 3] = [
    ("resources", "resources/list", "resources"),
    ("resources", LIST_TEMPLATES, "resourceTemplates"),
    ("prompts", "prompts/list", "prompts"),
];
pub const MAX_PAGES: usize = 100;
pub const MAX_TOOLS: usize = 100_000;

/// The two families of MCP protocol versions, which differ in how a client begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VersionFamily {
    /// The version that begins with `server/discover`. "Modern" means this throughout the code.
    Modern,
    /// Any version that begins with `initialize`.
    Handshake,
}

/// How MCP messages travel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum McpTransport {
    StreamableHttp,
    /// The older HTTP+SSE transport, from version 2024-11-05.
    Sse,
    /// The standard input and output of a program that the client starts.
    Stdio,
}

impl McpTransport {
    /// The name that a card uses for this transport.
    pub fn name(self) -> &'static str {
        match self {
            Self::StreamableHttp => "streamable-http",
            Self::Sse => "sse",
            Self::Stdio => "stdio",
        }
    }
}

/// Whether the official clients follow a redirect this far. Going up to HTTPS on the same host counts.
pub fn is_within_origin(from: &Url, to: &Url) -> bool {
    let is_upgrade = (from.scheme(), to.scheme()) == ("http", "https") && from.port().is_none() && to.port().is_none();
    from.origin() == to.origin() || (is_upgrade && from.host() == to.host())
}

/// Every request that was sent to one MCP endpoint, with its answer. A step that was not tried is `None`.
pub struct McpConversation {
    pub url: Url,
    /// The endpoint's name in reports, which differs from `url` for a preview.
    pub uri: String,
    /// The `server/discover` request.
    pub discovery: Option<Arc<McpExchange>>,
    /// The tool list, as asked for after `server/discover`.
    pub modern_listing: Option<ToolPages>,
    /// The first pages of the declared prompts and resources, as asked for after `server/discover`.
    pub modern_other_lists: Vec<Arc<McpExchange>>,
    /// The `initialize` handshake over Streamable HTTP.
    pub streamable: Option<Handshake>,
    pub sse: Option<SseAttempt>,
    pub stdio: Option<StdioAttempt>,
    /// Protocol versions that a card claims, each with the request that offered it.
    pub trials: Vec<(String, Arc<McpExchange>)>,
    /// The user's headers that were sent.
    pub credentials: SentCredentials,
    /// The answer to a request without the user's token. It is asked for only if the user gave a token.
    pub anonymous: Option<Arc<McpExchange>>,
    /// The OAuth metadata that a 401 led to.
    pub sign_in: Option<OauthDiscovery>,
    /// What the server said of itself, if a handshake worked.
    pub server: Option<McpServer>,
    /// The server on another origin that the endpoint redirects to. Only some clients follow that far.
    pub redirected: Option<Box<McpConversation>>,
}

/// An `initialize` request, and the requests that followed it in the same session.
pub struct Handshake {
    /// An earlier `initialize`, which the server refused with a list of older versions.
    pub refused_offer: Option<Arc<McpExchange>>,
    pub initialize: Arc<McpExchange>,
    /// The `notifications/initialized` messages. With a session, the message is repeated on new connections.
    pub notifications: Vec<Arc<McpExchange>>,
    pub listing: Option<ToolPages>,
    /// The first pages of the declared prompts and resources.
    pub other_lists: Vec<Arc<McpExchange>>,
    /// The GET that asked for a stream of the server's own messages. If it opened one, `reply` or `non_json_message`
    /// is its first event that was no such message.
    pub stream: Option<Arc<McpExchange>>,
    /// A `tools/list` that failed while that stream was open, and worked without it.
    pub blocked_by_stream: Option<Arc<McpExchange>>,
    /// Another `initialize`, sent while the first one's session was open.
    pub second_client: Option<Arc<McpExchange>>,
}

/// How far an attempt to connect over HTTP+SSE got.
pub enum SseAttempt {
    /// The GET gave no stream, or one without an `endpoint` event.
    NoEndpoint(Arc<McpExchange>),
    /// The event names a URL on another origin.
    ForeignEndpoint {
        stream: Arc<McpExchange>,
        named: String,
    },
    Opened(Handshake),
}

/// The answers to `tools/list`, one for each page.
pub struct ToolPages {
    pub pages: Vec<Arc<McpExchange>>,
    pub end: ListEnd,
}

/// Why no further page was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListEnd {
    LastPage,
    /// The last answer has no list of tools.
    NoList,
    RepeatedCursor,
    /// The list went past `MAX_PAGES` or `MAX_TOOLS`.
    Endless,
    /// Together, the pages are past the limits of one document.
    TooLarge,
    /// The tools were listed under another protocol version, and one page shows that this version works too.
    Sampled,
}

impl Handshake {
    pub fn new(initialize: Arc<McpExchange>) -> Self {
        Self {
            refused_offer: None,
            initialize,
            notifications: Vec::new(),
            listing: None,
            other_lists: Vec::new(),
            stream: None,
            blocked_by_stream: None,
            second_client: None,
        }
    }

    pub fn is_established(&self) -> bool {
        self.initialize.agreed_version().is_some()
    }

    /// What was sent once the server had answered `initialize`.
    pub fn later_exchanges(&self) -> impl Iterator<Item = &Arc<McpExchange>> {
        self.notifications.iter().chain(self.listing.iter().flat_map(|listing| &listing.pages))
    }
}

impl ToolPages {
    /// The listed tools. A list that never ends may repeat a page, whose tools are given once so that they do not
    /// count as duplicates too.
    pub fn tools(&self) -> impl Iterator<Item = Node<'_>> {
        let may_repeat_pages = matches!(self.end, ListEnd::RepeatedCursor | ListEnd::Endless);
        let mut page_texts = HashSet::default();
        let lists = self.pages.iter().filter_map(|page| page.result()?.get("tools"));
        let new_lists =
            lists.filter(move |list| !may_repeat_pages || page_texts.insert(&list.document().text()[list.span()]));
        new_lists.flat_map(Node::items)
    }
}

impl McpConversation {
    pub fn new(url: Url, uri: String, credentials: SentCredentials) -> Self {
        Self {
            url,
            uri,
            discovery: None,
            modern_listing: None,
            modern_other_lists: Vec::new(),
            streamable: None,
            sse: None,
            stdio: None,
            trials: Vec::new(),
            credentials,
            anonymous: None,
            sign_in: None,
            server: None,
            redirected: None,
        }
    }

    /// Whether a client without credentials gets 401.
    pub fn needs_login(&self) -> bool {
        self.challenge().is_some()
    }

    /// The 401 that a client would begin to sign in from.
    pub fn challenge(&self) -> Option<&Arc<McpExchange>> {
        self.anonymous.as_ref().filter(|anonymous| anonymous.status() == Some(401)).or_else(|| self.unauthorized())
    }

    /// A 401 that kept us from the tools, whatever credentials we had.
    pub fn unauthorized(&self) -> Option<&Arc<McpExchange>> {
        let mut essential: Vec<&Arc<McpExchange>> = self.modern_listing.iter().flat_map(|list| &list.pages).collect();
        for handshake in self.streamable.iter().chain(self.sse_handshake()) {
            essential.push(&handshake.initialize);
            essential.extend(handshake.later_exchanges());
        }
        if let Some(SseAttempt::NoEndpoint(stream)) = &self.sse
            && !self.speaks(McpTransport::StreamableHttp)
        {
            essential.push(stream);
        }
        // A server may let anyone connect, and protect only a list that it does not have.
        let has_no_tools = self.server.as_ref().is_some_and(|server| !server.offers("tools"));
        essential.retain(|exchange| !(has_no_tools && exchange.method == LIST_TOOLS));
        essential.into_iter().find(|exchange| exchange.status() == Some(401))
    }

    pub fn sse_handshake(&self) -> Option<&Handshake> {
        match &self.sse {
            Some(SseAttempt::Opened(handshake)) => Some(handshake),
            _ => None,
        }
    }

    /// The transport that the server is judged by, and the `initialize` handshake over it.
    pub fn handshake(&self) -> (McpTransport, Option<&Handshake>) {
        if let Some(stdio) = &self.stdio {
            (McpTransport::Stdio, Some(&stdio.handshake))
        } else if self.speaks(McpTransport::StreamableHttp) {
            (McpTransport::StreamableHttp, self.streamable.as_ref())
        } else {
            (McpTransport::Sse, self.sse_handshake())
        }
    }

    /// The first pages of the declared prompts and resources, in the newest protocol that the server speaks.
    pub fn other_lists(&self) -> &[Arc<McpExchange>] {
        match self.handshake() {
            (_, Some(handshake)) if self.modern().is_none() => &handshake.other_lists,
            _ => &self.modern_other_lists,
        }
    }

    /// The answer to `server/discover`, if it lists the modern version.
    pub fn modern(&self) -> Option<&Arc<McpExchange>> {
        self.discovery.as_ref().filter(|discovery| discovery.lists_version(MODERN_VERSION))
    }

    /// Whether the endpoint answered in the manner of this transport, faultlessly or not.
    pub fn speaks(&self, transport: McpTransport) -> bool {
        match transport {
            McpTransport::StreamableHttp => {
                self.streamable.as_ref().is_some_and(|handshake| handshake.is_established() || self.modern().is_some())
            }
            McpTransport::Stdio => self.stdio.is_some(),
            McpTransport::Sse => matches!(self.sse, Some(SseAttempt::Opened(_) | SseAttempt::ForeignEndpoint { .. })),
        }
    }
}
