//! Every rule: its identifier, default severity, what it needs to run, and the requirements that it cites.
//! The keys are those of `docs/requirements.toml`.

use clap::ValueEnum;
use serde::{Deserialize, Serialize, Serializer};

use crate::text::{closest, quote};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

impl Severity {
    pub fn name(self) -> &'static str {
        ["note", "warning", "error"][self as usize]
    }
}

/// What a run must include for a rule's silence to mean anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    Catalog,
    /// The site's domain.
    Domain,
    Discovery,
    /// Responses from a real server.
    Http,
    /// Every document that entries link to.
    Links,
    Probes,
    Build,
}

macro_rules! rules {
    ($($name:ident $id:literal $severity:ident $needs:ident $cites:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule { $($name),* }

        impl Rule {
            pub const ALL: &[Self] = &[$(Self::$name),*];
        }

        const TABLE: &[(&str, Severity, Needs, &str, &str)] =
            &[$(($id, Severity::$severity, Needs::$needs, $cites, include_str!(concat!("../../rules/", $id, ".md")))),*];
    };
}

rules! {
    SiteUnreachable "site-unreachable" Error Http "ard-5.1-well-known";
    TlsInvalid "tls-invalid" Error Http "ard-5.1-well-known";
    AccessBlocked "access-blocked" Error Http "ard-5.1-well-known";
    RedirectLoop "redirect-loop" Error Http "ard-5.1-well-known";
    LimitExceeded "limit-exceeded" Error Links "";

    NoCatalog "no-catalog" Error Discovery "ard-5.1-well-known ard09-well-known";
    WellKnownMissing "well-known-missing" Warning Discovery "ard-5.1-well-known ard-5.1-move ard09-well-known aic-well-known";
    PointerBroken "pointer-broken" Error Http "ard-5.1-link ard-5.1-agentmap ard-5.1-dns ard09-pointers aic-link";
    PointerMalformed "pointer-malformed" Warning Http "ard-5.1-link ard-5.1-agentmap ard-5.1-dns ard09-pointers aic-link";
    HtmlInsteadOfJson "html-instead-of-json" Error Http "ard-5.1-root aic-served-type";
    CatchAllRoute "catch-all-route" Note Http "";
    ContentType "content-type" Warning Http "aic-content-type aic-served-type";
    Cors "cors" Warning Http "";
    RobotsDisallow "robots-disallow" Warning Discovery "";
    InsecureUrl "insecure-url" Warning Links "";

    EntryConflict "entry-conflict" Error Discovery "ard-4.2-unique aic-nested";
    CatalogsDiverge "catalogs-diverge" Warning Discovery "";
    MultipleCatalogs "multiple-catalogs" Warning Discovery "";
    NestedCycle "nested-cycle" Error Links "aic-depth";
    NestedTooDeep "nested-too-deep" Warning Links "aic-depth";

    JsonSyntax "json-syntax" Error Links "ard-5.1-root ard-5.1-in-page aic-root";
    JsonEncoding "json-encoding" Error Links "ard-5.1-root aic-root";
    JsonBom "json-bom" Error Links "ard-5.1-root aic-root";
    JsonDuplicateKey "json-duplicate-key" Warning Links "aic-inline-jcs";
    NotACatalog "not-a-catalog" Error Links "ard-5.1-root ard09-root aic-root aic-nested";
    MissingField "missing-field" Error Catalog "ard-4.2-required ard09-entry ard09-version ard09-host aic-root aic-host aic-entry aic-publisher aic-nested";
    RenamedField "renamed-field" Error Catalog "ard-4.2-required ard09-entry aic-entry";
    MisspelledField "misspelled-field" Warning Catalog "";
    WrongType "wrong-type" Error Catalog "ard-4.1-context ard-4.2-capabilities ard-d-types ard-d-metadata ard09-types aic-root aic-entry aic-types aic-policy-urls";
    UrlOrData "url-or-data" Error Catalog "ard-4.3-url-or-data ard09-url-or-data aic-url-or-data";
    UrlInvalid "url-invalid" Error Catalog "ard-d-url ard09-types";
    DateInvalid "date-invalid" Error Catalog "ard-d-date ard09-types aic-types";
    MediaTypeInvalid "media-type-invalid" Error Catalog "ard-3.3-type ard09-type";
    MediaTypeOutdated "media-type-outdated" Warning Catalog "aic-known-type";
    RepresentativeQueries "representative-queries" Warning Catalog "ard-4.2-queries ard09-queries";
    DuplicateIdentifier "duplicate-identifier" Error Catalog "ard-4.2-unique ard-c-exact ard09-unique aic-versions";
    Schema "schema" Error Catalog "ard09-version ard09-root ard09-host ard09-trust ard09-trust-parts aic-version aic-extensions";
    Placeholder "placeholder" Error Links "ard-c-publisher";
    PrivateUrl "private-url" Error Links "";
    SecretExposed "secret-exposed" Error Links "";
    EmptyCatalog "empty-catalog" Note Catalog "";
    ObsoleteMember "obsolete-member" Note Catalog "aic-reserved";
    JsonldContext "jsonld-context" Note Catalog "ard-4.1-base-context ard-4.1-terms ard-5.1-in-page";
    AiCatalogAdvice "ai-catalog-advice" Note Catalog "aic-logo aic-identifier aic-entry-version aic-served-type aic-custom-data aic-root-signature";

    UrnSyntax "urn-syntax" Error Catalog "ard-4.2-identifier ard-c-case ard09-identifier";
    UrnOutdatedPrefix "urn-outdated-prefix" Error Catalog "ard-4.2-identifier ard09-identifier";
    UrnExtraSegments "urn-extra-segments" Error Catalog "ard-4.2-identifier ard-c-namespaces";
    UrnNotCanonical "urn-not-canonical" Note Catalog "ard-c-case";
    UrnIdMismatch "urn-id-mismatch" Error Catalog "ard-c-id";
    UrnPublisherInvalid "urn-publisher-invalid" Error Catalog "ard-c-publisher ard09-identifier";
    UrnForeignPublisher "urn-foreign-publisher" Error Domain "ard-4.5.1-binding aic-identifier aic-publisher-profile";
    UrnRelisted "urn-relisted" Note Domain "";
    UrnIdentityMismatch "urn-identity-mismatch" Error Catalog "ard-4.5.1-binding ard09-binding";

    ArtifactUnreachable "artifact-unreachable" Error Links "";
    ArtifactBlocked "artifact-blocked" Warning Http "";
    ArtifactWrongKind "artifact-wrong-kind" Error Links "aic-served-type";
    ArtifactIsWebPage "artifact-is-web-page" Warning Links "aic-served-type";
    MediaTypeGeneric "media-type-generic" Note Links "aic-known-type";
    McpEndpointAsCard "mcp-endpoint-as-card" Error Probes "";
    McpCardInvalid "mcp-card-invalid" Error Links "";
    McpCardNonstandard "mcp-card-nonstandard" Warning Links "";
    McpUnreachable "mcp-unreachable" Error Probes "";
    McpProtocol "mcp-protocol" Error Probes "";
    McpAuthMetadata "mcp-auth-metadata" Warning Probes "";
    McpCardDrift "mcp-card-drift" Warning Probes "";
    McpToolInvalid "mcp-tool-invalid" Error Probes "";
    CapabilitiesUnmatched "capabilities-unmatched" Note Probes "ard-4.2-capabilities";
    OpenapiInvalid "openapi-invalid" Error Links "";
    OpenapiUnusable "openapi-unusable" Warning Links "";
    A2aCardInvalid "a2a-card-invalid" Error Links "";
    EndpointUnreachable "endpoint-unreachable" Error Probes "";
    SkillInvalid "skill-invalid" Error Links "";
    RegistryInvalid "registry-invalid" Error Probes "ard-5.3-base ard-5.3.2-search ard-5.3.2-results ard-5.3.2-referrals ard-5.3.3-explore ard-5.3.4-list ard-b-errors ard09-registry";

    DigestMismatch "digest-mismatch" Error Links "ard-4.5.2-attestations aic-digest aic-attestation aic-inline-jcs";
    DidUnresolvable "did-unresolvable" Warning Links "aic-signer-profile";
    TrustManifestInvalid "trust-manifest-invalid" Error Catalog "ard-4.5-identity ard-d-trust ard09-trust aic-contributor aic-manifest aic-subject aic-trust-parts aic-attestation aic-signature";
    SignatureInvalid "signature-invalid" Error Links "ard-4.5.2-signing aic-payload aic-signer-profile";
    SignatureExpired "signature-expired" Error Links "aic-signature";
    SignatureUnverified "signature-unverified" Note Links "ard-4.5.2-signing";

    DeployMismatch "deploy-mismatch" Error Build "";
    UnusedIgnore "unused-ignore" Warning Catalog "";
    BaselineStale "baseline-stale" Note Catalog "";
}

impl Rule {
    pub fn named(id: &str) -> Result<Self, String> {
        Self::ALL.iter().copied().find(|rule| rule.id() == id).ok_or_else(|| {
            let hint =
                closest(id, Self::ALL.iter().map(|rule| rule.id())).map(|close| format!("did you mean `{close}`?"));
            format!("there is no rule {}; {}", quote(id), hint.as_deref().unwrap_or("`ard-lint rules` lists them"))
        })
    }

    pub fn id(self) -> &'static str {
        TABLE[self as usize].0
    }

    pub fn severity(self) -> Severity {
        TABLE[self as usize].1
    }

    pub fn needs(self) -> Needs {
        TABLE[self as usize].2
    }

    pub fn requirements(self) -> impl Iterator<Item = &'static str> {
        TABLE[self as usize].3.split_whitespace()
    }

    /// Its page in `rules/`, as Markdown.
    pub fn page(self) -> &'static str {
        TABLE[self as usize].4
    }

    /// The line under the page's title.
    pub fn summary(self) -> &'static str {
        self.page().lines().nth(2).unwrap_or_default()
    }

    /// The page's last line.
    pub fn reference(self) -> &'static str {
        self.page().lines().next_back().unwrap_or_default()
    }

    /// The prose under one of the page's headings, on one line.
    pub fn section(self, heading: &str) -> String {
        let lines = self.page().lines().skip_while(|line| line.strip_prefix("## ") != Some(heading)).skip(1);
        lines.take_while(|line| !line.starts_with("## ")).filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
    }
}

impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.id().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Rule {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::named(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
