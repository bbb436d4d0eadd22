//! What agents can call. The serialised form of these types is the snapshot format, which every later release reads.
//!
//! A snapshot is sorted, so the stored fields of each type stand in the alphabetical order of their stored names.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::schemas::{SchemaTable, StoredSchema};
use crate::document::Place;

/// Everything that agents can call on one release of a site.
pub struct Surface {
    /// In the order of their identifiers and versions.
    pub entries: Vec<Entry>,
    /// Why some catalog was not read, so that there may be more entries.
    pub unread: Option<UnreadReason>,
    /// Every catalog that was not read is on another domain than the site.
    pub lacks_only_foreign_catalogs: bool,
    /// It is from a snapshot of the first revision, which has no `listed_by`, prompts, resources, webhooks, callbacks,
    /// schemas of items, or tools by endpoint. That it lacks one of those says nothing.
    pub is_first_revision: bool,
    /// Where the list of entries was read.
    pub source: SourcePlace,
}

/// Where something was read. It is never stored, and is no part of what is compared.
#[derive(Clone, Default)]
pub struct SourcePlace(pub Option<Place>);

impl PartialEq for SourcePlace {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// Why a catalog or an API was not read, from the mildest reason to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum UnreadReason {
    /// The run was offline or made no probes, or the address is a template.
    NotAsked,
    /// It is behind a login.
    Login,
    /// It was asked for, and gave nothing usable. No snapshot is written of this.
    #[serde(skip)]
    Failed,
    /// It is more than a snapshot could hold.
    #[serde(skip)]
    TooLarge,
}

/// A catalog entry, with the API that it leads to.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Entry {
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub display_name: String,
    pub identifier: String,
    /// The domain of the catalog that lists it, unless that is the site's own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub listed_by: Option<String>,
    /// Entries that lead to one server or document share this.
    #[serde(default, skip_serializing_if = "is_default")]
    pub offers: Arc<Api>,
    /// The file has this in place of `offers` if an earlier entry has the same API. It is the label of that entry.
    #[serde(default, skip_serializing_if = "is_default")]
    pub same_as: Option<String>,
    #[serde(rename = "type")]
    pub media_type: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub version: Option<String>,
    /// Its index among the site's entries.
    #[serde(skip)]
    pub index: Option<usize>,
    #[serde(skip)]
    pub source: SourcePlace,
}

impl Entry {
    /// The identifier and the version, which together are unique.
    pub fn label(&self) -> String {
        self.version
            .as_ref()
            .map_or_else(|| self.identifier.clone(), |version| format!("{} {version}", self.identifier))
    }
}

/// The MCP server, OpenAPI document, A2A agent or skills that an entry leads to. Each kind fills only its own fields.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Api {
    #[serde(skip_serializing_if = "is_default")]
    pub description: String,
    #[serde(skip_serializing_if = "is_default")]
    pub endpoints: BTreeSet<String>,
    /// An A2A agent's bindings and optional capabilities.
    #[serde(skip_serializing_if = "is_default")]
    pub features: BTreeSet<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub instructions: String,
    /// The endpoints of an MCP card that need a login, if another needs none.
    #[serde(skip_serializing_if = "is_default")]
    pub login_endpoints: BTreeSet<String>,
    /// Whether an MCP server turns away a client without credentials, if that was seen.
    #[serde(skip_serializing_if = "is_default")]
    pub needs_login: Option<bool>,
    /// The keys are a method and a path, such as `GET /orders`.
    #[serde(skip_serializing_if = "is_default")]
    pub operations: BTreeMap<String, Operation>,
    /// An MCP server's prompts, by name.
    #[serde(skip_serializing_if = "is_default")]
    pub prompts: BTreeMap<String, Prompt>,
    /// An MCP server's resources, by URI or URI template.
    #[serde(skip_serializing_if = "is_default")]
    pub resources: BTreeMap<String, Resource>,
    /// What the operations' schemas refer to, by the text of each reference.
    #[serde(skip_serializing_if = "is_default")]
    pub schemas: SchemaTable,
    /// The credentials that an A2A agent accepts.
    #[serde(skip_serializing_if = "is_default")]
    pub security: Security,
    #[serde(skip_serializing_if = "is_default")]
    pub skills: BTreeMap<String, Skill>,
    #[serde(skip_serializing_if = "is_default")]
    pub tools: BTreeMap<String, Tool>,
    /// The tools of each endpoint that lacks or differs from some of `tools`.
    #[serde(skip_serializing_if = "is_default")]
    pub tools_by_endpoint: BTreeMap<String, BTreeMap<String, Tool>>,
    /// Why some or all of it was not read.
    #[serde(skip_serializing_if = "is_default")]
    pub unread: Option<UnreadReason>,
    /// Those of `prompts` and `resources` that were not listed in full.
    #[serde(skip_serializing_if = "is_default")]
    pub unread_lists: BTreeSet<String>,
    /// Paths whose operations are in a file that was not read.
    #[serde(skip_serializing_if = "is_default")]
    pub unread_paths: BTreeSet<String>,
    /// The requests that an API sends to its subscribers. The keys are a method and a name.
    #[serde(skip_serializing_if = "is_default")]
    pub webhooks: BTreeMap<String, Operation>,
    /// The files of schemas that are never asked for, such as those on another origin.
    #[serde(skip)]
    pub unfollowed_files: BTreeSet<String>,
    /// A file of the OpenAPI document was asked for, and its server failed or refused. No snapshot is written of this.
    #[serde(skip)]
    pub has_failed_file: bool,
    #[serde(skip)]
    pub source: SourcePlace,
}

/// The ways to be let in, any one of which will do. With none, anyone is.
pub type Security = BTreeSet<Credentials>;

/// Schemes, named by what a client sends, each with the scopes that it needs.
pub type Credentials = BTreeMap<String, BTreeSet<String>>;

/// A tool of an MCP server.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Tool {
    #[serde(skip_serializing_if = "is_default")]
    pub description: String,
    #[serde(skip_serializing_if = "is_default")]
    pub hints: BTreeMap<String, bool>,
    #[serde(skip_serializing_if = "is_default")]
    pub input_schema: Option<Value>,
    #[serde(skip_serializing_if = "is_default")]
    pub output_schema: Option<Value>,
    #[serde(skip_serializing_if = "is_default")]
    pub title: String,
    #[serde(skip)]
    pub source: SourcePlace,
}

/// A prompt of an MCP server.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Prompt {
    #[serde(skip_serializing_if = "is_default")]
    pub arguments: BTreeMap<String, PromptArgument>,
    #[serde(skip_serializing_if = "is_default")]
    pub description: String,
    #[serde(skip_serializing_if = "is_default")]
    pub title: String,
    #[serde(skip)]
    pub source: SourcePlace,
}

/// A value that a client fills in to get a prompt.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PromptArgument {
    #[serde(skip_serializing_if = "is_default")]
    pub description: String,
    #[serde(skip_serializing_if = "is_default")]
    pub required: bool,
}

/// A resource of an MCP server, or a template for many.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Resource {
    #[serde(skip_serializing_if = "is_default")]
    pub description: String,
    #[serde(skip_serializing_if = "is_default")]
    pub mime_type: String,
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(skip)]
    pub source: SourcePlace,
}

/// An operation, a webhook or a callback of an OpenAPI document.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Operation {
    #[serde(skip_serializing_if = "is_default")]
    pub body: Option<Message>,
    /// The requests that the API sends back later. The keys are a method and the expression that gives the URL.
    #[serde(skip_serializing_if = "is_default")]
    pub callbacks: BTreeMap<String, Operation>,
    #[serde(skip_serializing_if = "is_default")]
    pub deprecated: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub description: String,
    #[serde(skip_serializing_if = "is_default")]
    pub operation_id: String,
    /// The keys are a location and a name, such as `query year`.
    #[serde(skip_serializing_if = "is_default")]
    pub parameters: BTreeMap<String, Parameter>,
    /// The keys are status codes.
    #[serde(skip_serializing_if = "is_default")]
    pub responses: BTreeMap<String, Message>,
    #[serde(skip_serializing_if = "is_default")]
    pub security: Security,
    #[serde(skip_serializing_if = "is_default")]
    pub summary: String,
    /// Parts that are in a file that was not read: `parameters`, `body`, `callbacks`, or a status.
    #[serde(skip_serializing_if = "is_default")]
    pub unread_parts: BTreeSet<String>,
    #[serde(skip)]
    pub source: SourcePlace,
}

/// An operation's input in the path, the query, a header or a cookie.
#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parameter {
    #[serde(default, skip_serializing_if = "is_default")]
    pub deprecated: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub required: bool,
    pub schema: StoredSchema,
    /// How a list or an object is spelt, unless in the usual way.
    #[serde(default, skip_serializing_if = "is_default")]
    pub style: String,
}

/// A request's body, or a response.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Message {
    /// A schema for each media type.
    #[serde(skip_serializing_if = "is_default")]
    pub content: BTreeMap<String, StoredSchema>,
    #[serde(skip_serializing_if = "is_default")]
    pub description: String,
    /// The headers that a response promises.
    #[serde(skip_serializing_if = "is_default")]
    pub headers: BTreeSet<String>,
    /// The schema of each item, for a media type that is a stream of items.
    #[serde(skip_serializing_if = "is_default")]
    pub item_schemas: BTreeMap<String, StoredSchema>,
    #[serde(skip_serializing_if = "is_default")]
    pub required: bool,
}

/// A skill of an A2A agent, or of a skills index.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Skill {
    #[serde(skip_serializing_if = "is_default")]
    pub description: String,
    #[serde(skip_serializing_if = "is_default")]
    pub examples: BTreeSet<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub input_modes: BTreeSet<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub output_modes: BTreeSet<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub security: Security,
    #[serde(skip_serializing_if = "is_default")]
    pub tags: BTreeSet<String>,
    #[serde(skip)]
    pub source: SourcePlace,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
