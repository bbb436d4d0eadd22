//! What is true of a document wherever it is served. Many URLs may give the same bytes, which are analysed once.

use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;

use super::openapi::OpenApiAnalysis;
use crate::document::{Node, NodeIdentity};
use crate::schema::{Schema, Violation};
use crate::site::artifact::openapi::OpenApi;

const A2A_SCHEMA: &str = include_str!("../../schemas/a2a-card.json");
static A2A_0: LazyLock<Schema> = LazyLock::new(|| Schema::definition(A2A_SCHEMA, "v0"));
static A2A_1: LazyLock<Schema> = LazyLock::new(|| Schema::definition(A2A_SCHEMA, "v1").with_null_as_absent());

/// The result of analysing an OpenAPI document or an A2A card.
pub enum DocumentAnalysis<'a> {
    OpenApi(OpenApiAnalysis<'a>),
    A2aCard(Vec<Violation<'a>>),
}

type Slot<'a> = Arc<OnceLock<Arc<DocumentAnalysis<'a>>>>;

/// What tells one document from another.
#[derive(PartialEq, Eq, Hash)]
enum CacheKey {
    /// Its address in memory. Artifacts share one only if its references lead to the same files.
    OpenApi(usize),
    /// The identity of its root node.
    A2aCard(NodeIdentity),
}

/// The documents analysed so far.
#[derive(Default)]
pub(super) struct AnalysisCache<'a>(Mutex<HashMap<CacheKey, Slot<'a>>>);

impl<'a> AnalysisCache<'a> {
    pub fn of_openapi(&self, api: &'a OpenApi) -> Arc<DocumentAnalysis<'a>> {
        self.once(CacheKey::OpenApi(std::ptr::from_ref(api).addr()), || {
            DocumentAnalysis::OpenApi(OpenApiAnalysis::read(api))
        })
    }

    pub fn of_a2a_card(&self, card: Node<'a>) -> Arc<DocumentAnalysis<'a>> {
        self.once(CacheKey::A2aCard(card.identity()), || DocumentAnalysis::A2aCard(a2a_violations(card)))
    }

    fn once(&self, key: CacheKey, read: impl FnOnce() -> DocumentAnalysis<'a>) -> Arc<DocumentAnalysis<'a>> {
        let slot = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        slot.get_or_init(|| Arc::new(read())).clone()
    }
}

/// Validates a card against the A2A version that its members suggest. A card with the members of both versions need
/// only be valid in one, so it gets the shorter list of violations.
fn a2a_violations(card: Node<'_>) -> Vec<Violation<'_>> {
    let against = |schema: &Schema| schema.violations(card, "the card");
    let has_v1_members = card.has("supportedInterfaces");
    let has_all_v0_members = card.has("url") && card.has("protocolVersion");
    let has_any_v0_member = card.has("url") || card.has("protocolVersion");
    if has_v1_members && has_all_v0_members {
        std::cmp::min_by_key(against(&A2A_1), against(&A2A_0), Vec::len)
    } else if has_v1_members || !has_any_v0_member {
        against(&A2A_1)
    } else {
        against(&A2A_0)
    }
}
