//! The spec revisions, each as a profile that rules ask. No rule compares versions.

use std::sync::LazyLock;

use crate::named::named_enum;
use crate::schema::CatalogSchema;
use crate::site::Mechanism;
use crate::site::urn::UrnGrammar;

named_enum! {
    /// A revision of a spec for catalogs.
    pub enum Spec {
        Ard091 = "ard-0.91",
        Ard09 = "ard-0.9",
        AiCatalog09 = "ai-catalog-0.9",
    }
}

pub const ARD_PATH: &str = ".well-known/ard.json";
pub const AI_CATALOG_PATH: &str = ".well-known/ai-catalog.json";
pub const WELL_KNOWN_PATHS: [&str; 2] = [ARD_PATH, AI_CATALOG_PATH];
pub const LINK_RELATIONS: [&str; 2] = ["ard", "ai-catalog"];
pub const ARD_CONTEXT: &str = "https://agenticresourcediscovery.org/context/v1";

/// What one spec requires, and how its readers find a catalog.
pub struct Profile {
    pub name: &'static str,
    /// The programs that follow this spec, in words that publishers know.
    pub reader: &'static str,
    /// A well-known auditing tool whose current version applies this spec.
    pub auditor: Option<&'static str>,
    pub well_known: &'static str,
    pub link_relation: &'static str,
    /// The mechanisms that its reader tries, in order.
    pub reads: &'static [Mechanism],
    pub schema: LazyLock<CatalogSchema>,
    /// `None` if any text is an identifier.
    pub urn_grammar: Option<UrnGrammar>,
    checks: &'static [Check],
}

/// Requirements that a schema cannot state, and that only some specs make.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Check {
    MediaTypes,
    QueriesPresent,
    QueryCount,
    JsonLd,
    CanonicalUrns,
    /// A nested catalog has a root like any other, not just entries.
    NestedRoots,
    /// An identifier that is listed twice needs a version each time.
    VersionedRepeats,
    CompleteSearchResults,
    AiCatalogAdvice,
}

impl Profile {
    pub fn checks(&self, check: Check) -> bool {
        self.checks.contains(&check)
    }
}

static ARD_091: Profile = Profile {
    name: "ARD 0.91",
    reader: "ARD 0.91 agents",
    auditor: Some("Lighthouse"),
    well_known: ARD_PATH,
    link_relation: "ard",
    reads: &[
        Mechanism::WellKnown,
        Mechanism::HtmlLink,
        Mechanism::Agentmap,
        Mechanism::LinkHeader,
        Mechanism::Dns,
        Mechanism::InPage,
    ],
    schema: LazyLock::new(|| CatalogSchema::new(include_str!("../../schemas/ard-0.91.json"))),
    urn_grammar: Some(UrnGrammar::NameAndKind),
    checks: &[Check::MediaTypes, Check::QueriesPresent, Check::QueryCount, Check::JsonLd, Check::CanonicalUrns],
};

static ARD_09: Profile = Profile {
    name: "ARD 0.9",
    reader: "ARD 0.9 agents",
    auditor: None,
    well_known: AI_CATALOG_PATH,
    link_relation: "ai-catalog",
    reads: &[Mechanism::WellKnown, Mechanism::Agentmap, Mechanism::HtmlLink, Mechanism::LinkHeader, Mechanism::Dns],
    schema: LazyLock::new(|| CatalogSchema::new(include_str!("../../schemas/ard-0.9.json"))),
    urn_grammar: Some(UrnGrammar::Namespaces),
    checks: &[Check::MediaTypes, Check::QueryCount, Check::CompleteSearchResults],
};

static AI_CATALOG_09: Profile = Profile {
    name: "AI Catalog 0.9",
    reader: "AI Catalog 0.9 clients",
    auditor: None,
    well_known: AI_CATALOG_PATH,
    link_relation: "ai-catalog",
    reads: &[Mechanism::LinkHeader, Mechanism::HtmlLink, Mechanism::WellKnown],
    schema: LazyLock::new(|| CatalogSchema::new(include_str!("../../schemas/ai-catalog-0.9.json"))),
    urn_grammar: None,
    checks: &[Check::NestedRoots, Check::VersionedRepeats, Check::AiCatalogAdvice],
};

impl Spec {
    pub const ALL: [Self; 3] = [Self::Ard091, Self::Ard09, Self::AiCatalog09];

    pub fn profile(self) -> &'static Profile {
        match self {
            Self::Ard091 => &ARD_091,
            Self::Ard09 => &ARD_09,
            Self::AiCatalog09 => &AI_CATALOG_09,
        }
    }
}
