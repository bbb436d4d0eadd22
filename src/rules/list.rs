//! The list of every rule. Each item has this form, in which the last three parts are optional:
//!
//! ```text
//! Variant "identifier" Severity [scope => function, ...] when(condition) hidden_by(HiddenBy) cites "key key ...";
//! ```
//!
//! - A scope is a kind of item, such as an entry. The function is called for each one. `dispatch.rs` lists the scopes.
//! - `when` names a function at the end of this file, which says whether the rule applies to this run.
//! - `hidden_by` says which other findings hide this rule's, so that one cause gives one finding.
//! - `cites` gives the keys in `docs/requirements.toml` of the requirements that the rule checks.

use super::dispatch::RulesByScope;
use super::rule::RuleInfo;
use super::*;
use crate::facts::Facts;
use crate::profiles::specs::Check;
use crate::site::urn::UrnGrammar;

macro_rules! rules {
    ($(
        $name:ident $id:literal $severity:ident [$($($scope:ident)|+ => $function:path),* $(,)?]
        $(when($applies:expr))? $(hidden_by($hidden_by:expr))? $(cites $cites:literal)?;
    )*) => {
        /// One of the linter's checks.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule { $($name),* }

        impl Rule {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub(super) fn info(self) -> &'static RuleInfo {
                use {Rule::*, HiddenBy::*};
                const INFOS: &[RuleInfo] = &[$(RuleInfo {
                    id: $id,
                    severity: Severity::$severity,
                    // This is the value that the rule gives, or else `Nothing`.
                    hidden_by: [$($hidden_by,)? Nothing][0],
                    cites: concat!($($cites)?),
                    page: include_str!(concat!("../../rules/", $id, ".md")),
                }),*];
                &INFOS[self as usize]
            }
        }

        impl RulesByScope {
            pub(super) fn new(facts: &Facts) -> Self {
                let mut rules = Self::default();
                // A rule with no `when` always applies.
                $(if true $(&& $applies(facts))? {
                    $($(rules.$scope.push((Rule::$name, $function));)+)*
                })*
                rules
            }
        }
    };
}

rules! {
    SiteUnreachable "site-unreachable" Error [failed_catalog => discovery::site_unreachable] cites "ard-5.1-well-known";
    TlsInvalid "tls-invalid" Error [failed_catalog | failed_link | failed_probe => requests::tls_invalid]
        cites "ard-5.1-well-known";
    TlsExpiring "tls-expiring" Warning [site => certificates::tls_expiring] when(saw_certificates);
    AccessBlocked "access-blocked" Error [failed_catalog | failed_link => requests::access_blocked]
        cites "ard-5.1-well-known";
    RedirectLoop "redirect-loop" Error [failed_catalog | failed_link | failed_probe => requests::redirect_loop]
        cites "ard-5.1-well-known";
    LimitExceeded "limit-exceeded" Error [
        shortfall => limits::limit_exceeded,
        failed_catalog | failed_link | failed_probe => limits::limit_exceeded_by_response,
        remote => mcp::connection::limit_exceeded,
        text => limits::limit_exceeded_by_content,
    ];

    NoCatalog "no-catalog" Error [site => discovery::no_catalog] hidden_by(ShownError)
        cites "ard-5.1-well-known ard09-well-known";
    WellKnownMissing "well-known-missing" Warning [failed_catalog => discovery::well_known_missing]
        cites "ard-5.1-well-known ard-5.1-move ard09-well-known aic-well-known";
    PointerBroken "pointer-broken" Error [failed_catalog => discovery::pointer_broken]
        cites "ard-5.1-link ard-5.1-agentmap ard-5.1-dns ard09-pointers aic-link";
    PointerMalformed "pointer-malformed" Warning [pointer => discovery::pointer_malformed]
        cites "ard-5.1-link ard-5.1-agentmap ard-5.1-dns ard09-pointers aic-link";
    LinkAddedByScript "link-added-by-script" Warning [site => discovery::link_added_by_script] when(was_discovered)
        cites "ard-5.1-link";
    NoReader "no-reader" Warning [site => discovery::no_reader] hidden_by(AnyError);
    HtmlInsteadOfJson "html-instead-of-json" Error [failed_catalog | failed_link => requests::html_instead_of_json]
        cites "ard-5.1-root aic-served-type";
    CatchAllRoute "catch-all-route" Note [failed_catalog => discovery::catch_all_route];
    SiteUnderPath "site-under-path" Note [site => hosting::site_under_path];
    ContentType "content-type" Warning [serving => serving::content_type] cites "aic-content-type aic-served-type";
    Cors "cors" Warning [serving => serving::cors];
    RobotsDisallow "robots-disallow" Warning [site => robots::robots_disallow] when(was_discovered);
    InsecureUrl "insecure-url" Warning [url => urls::insecure_url, serving => serving::insecure_url];

    EntryConflict "entry-conflict" Error [site => consistency::entry_conflict] when(was_discovered_or_nests)
        cites "ard-4.2-unique aic-nested";
    CatalogsDiverge "catalogs-diverge" Warning [site => consistency::catalogs_diverge] when(was_discovered);
    MultipleCatalogs "multiple-catalogs" Warning [site => consistency::multiple_catalogs] when(was_discovered);
    NestedCycle "nested-cycle" Error [nested => consistency::nested_cycle] cites "aic-depth";
    NestedTooDeep "nested-too-deep" Warning [nested => consistency::nested_too_deep] cites "aic-depth";

    JsonSyntax "json-syntax" Error [text => json::json_syntax] cites "ard-5.1-root ard-5.1-in-page aic-root";
    JsonEncoding "json-encoding" Error [text => json::json_encoding] cites "ard-5.1-root aic-root";
    JsonBom "json-bom" Error [text => json::json_bom] cites "ard-5.1-root aic-root";
    JsonDuplicateKey "json-duplicate-key" Warning [text => json::json_duplicate_key] cites "aic-inline-jcs";
    NotACatalog "not-a-catalog" Error [root => shape::not_a_catalog]
        cites "ard-5.1-root ard09-root aic-root aic-nested";
    MissingField "missing-field" Error [defect => shape::missing_field]
        cites "ard-4.2-required ard09-entry ard09-version ard09-host aic-root aic-host aic-entry aic-publisher aic-nested";
    RenamedField "renamed-field" Error [defect => shape::renamed_field] cites "ard-4.2-required ard09-entry aic-entry";
    MisspelledField "misspelled-field" Warning [
        root => shape::misspelled_field_in_root,
        entry => shape::misspelled_field,
    ] hidden_by(AtSamePlace(&[RenamedField, Schema]));
    WrongType "wrong-type" Error [defect => shape::wrong_type]
        cites "ard-4.1-context ard-4.2-capabilities ard-d-types ard-d-metadata ard09-types aic-root aic-entry aic-types aic-policy-urls";
    UrlOrData "url-or-data" Error [defect => shape::url_or_data]
        cites "ard-4.3-url-or-data ard09-url-or-data aic-url-or-data";
    UrlInvalid "url-invalid" Error [url => urls::url_invalid, defect => shape::url_invalid]
        hidden_by(AtSamePlace(&[McpCardInvalid])) cites "ard-d-url ard09-types";
    DateInvalid "date-invalid" Error [defect => shape::date_invalid] cites "ard-d-date ard09-types aic-types";
    MediaTypeInvalid "media-type-invalid" Error [entry => entries::media_type_invalid]
        when(asks_for(Check::MediaTypes)) cites "ard-3.3-type ard09-type";
    MediaTypeOutdated "media-type-outdated" Warning [entry => entries::media_type_outdated] cites "aic-known-type";
    RepresentativeQueries "representative-queries" Warning [entry => entries::representative_queries]
        when(asks_for(Check::QueryCount)) cites "ard-4.2-queries ard09-queries";
    DuplicateIdentifier "duplicate-identifier" Error [entry => entries::duplicate_identifier]
        cites "ard-4.2-unique ard-c-exact ard09-unique aic-versions";
    Schema "schema" Error [defect => shape::schema]
        cites "ard09-version ard09-root ard09-host ard09-trust ard09-trust-parts aic-version aic-extensions";
    Placeholder "placeholder" Error [entry => anchoring::placeholder, url => urls::placeholder]
        hidden_by(AtSamePlace(&[McpCardInvalid])) cites "ard-c-publisher";
    PrivateUrl "private-url" Error [
        url => urls::private_url,
        failed_catalog | failed_link | failed_probe => requests::private_url,
        remote => mcp::connection::private_url,
        remote => mcp::sign_in::private_url,
    ] hidden_by(AtSamePlace(&[McpCardInvalid]));
    SecretExposed "secret-exposed" Error [url => urls::secret_exposed, leak => mcp_card::secret_exposed];
    EmptyCatalog "empty-catalog" Note [root => entries::empty_catalog];
    ObsoleteMember "obsolete-member" Note [root => advice::obsolete_member_in_root, entry => advice::obsolete_member]
        hidden_by(AtSamePlace(&[Schema, MisspelledField])) cites "aic-reserved";
    JsonldContext "jsonld-context" Note [entry => advice::jsonld_context] when(asks_for(Check::JsonLd))
        cites "ard-4.1-base-context ard-4.1-terms ard-5.1-in-page";
    AiCatalogAdvice "ai-catalog-advice" Note [
        root => advice::ai_catalog_advice_for_root,
        entry_with_artifact => advice::ai_catalog_advice,
    ] when(asks_for(Check::AiCatalogAdvice))
        cites "aic-logo aic-identifier aic-entry-version aic-served-type aic-custom-data aic-root-signature";

    UrnSyntax "urn-syntax" Error [entry => identifiers::urn_syntax] when(has_urn_grammar)
        cites "ard-4.2-identifier ard-c-case ard09-identifier";
    UrnOutdatedPrefix "urn-outdated-prefix" Error [entry => identifiers::urn_outdated_prefix] when(has_urn_grammar)
        cites "ard-4.2-identifier ard09-identifier";
    UrnExtraSegments "urn-extra-segments" Error [entry => identifiers::urn_extra_segments] when(limits_urn_segments)
        cites "ard-4.2-identifier ard-c-namespaces";
    UrnNotCanonical "urn-not-canonical" Note [entry => identifiers::urn_not_canonical]
        when(asks_for(Check::CanonicalUrns)) cites "ard-c-case";
    UrnIdMismatch "urn-id-mismatch" Error [entry => identifiers::urn_id_mismatch] when(asks_for(Check::CanonicalUrns))
        cites "ard-c-id";
    UrnPublisherInvalid "urn-publisher-invalid" Error [entry => anchoring::urn_publisher_invalid]
        cites "ard-c-publisher ard09-identifier";
    UrnForeignPublisher "urn-foreign-publisher" Error [entry => anchoring::urn_foreign_publisher] when(knows_domain)
        cites "ard-4.5.1-binding aic-identifier aic-publisher-profile";
    UrnRelisted "urn-relisted" Note [entry => anchoring::urn_relisted] when(knows_domain);
    UrnIdentityMismatch "urn-identity-mismatch" Error [entry => anchoring::urn_identity_mismatch]
        cites "ard-4.5.1-binding ard09-binding";

    ArtifactUnreachable "artifact-unreachable" Error [failed_link => artifacts::artifact_unreachable];
    ArtifactBlocked "artifact-blocked" Warning [
        failed_link | failed_probe => artifacts::artifact_blocked,
        remote => mcp::connection::artifact_blocked,
    ] hidden_by(AtSamePlace(&[CredentialsRefused]));
    ArtifactWrongKind "artifact-wrong-kind" Error [
        entry_with_artifact => artifacts::artifact_wrong_kind,
        failed_link => artifacts::artifact_wrong_kind_as_stream,
    ] cites "aic-served-type";
    ArtifactIsWebPage "artifact-is-web-page" Warning [
        failed_link => web_pages::artifact_is_web_page,
        entry => web_pages::artifact_is_web_page_by_its_url,
    ] cites "aic-served-type";
    MediaTypeGeneric "media-type-generic" Note [entry_with_artifact => artifacts::media_type_generic] cites "aic-known-type";
    McpEndpointAsCard "mcp-endpoint-as-card" Error [failed_link => mcp::card::mcp_endpoint_as_card] when(may_probe);
    McpCardInvalid "mcp-card-invalid" Error [content => mcp_card::mcp_card_invalid];
    McpCardNonstandard "mcp-card-nonstandard" Warning [content => mcp_card::mcp_card_nonstandard]
        hidden_by(OnSameSubject(&[McpCardInvalid]));
    McpUnreachable "mcp-unreachable" Error [remote => mcp::connection::mcp_unreachable];
    McpProtocol "mcp-protocol" Error [remote => mcp::connection::mcp_protocol];
    McpRedirect "mcp-redirect" Error [remote => mcp::connection::mcp_redirect];
    McpHostRefused "mcp-host-refused" Error [remote => mcp::connection::mcp_host_refused];
    McpSession "mcp-session" Error [remote => mcp::connection::mcp_session];
    McpAuthMetadata "mcp-auth-metadata" Error [remote => mcp::sign_in::mcp_auth_metadata];
    McpAuthServer "mcp-auth-server" Error [
        remote => mcp::sign_in::mcp_auth_server,
        remote => mcp::registration::mcp_auth_server,
        missing_token => tokens::mcp_auth_server,
    ];
    McpAuthRegistration "mcp-auth-registration" Warning [
        remote => mcp::sign_in::mcp_auth_registration,
        remote => mcp::registration::mcp_auth_registration,
    ];
    CredentialsRefused "credentials-refused" Error [
        remote => mcp::sign_in::credentials_refused,
        failed_link => mcp::sign_in::credentials_refused_for_document,
        missing_token => tokens::credentials_refused,
    ];
    McpCardDrift "mcp-card-drift" Warning [remote => mcp::card::mcp_card_drift];
    McpToolInvalid "mcp-tool-invalid" Error [tools => tools::mcp_tool_invalid];
    McpToolSchema "mcp-tool-schema" Error [tools => tools::mcp_tool_schema];
    McpToolDuplicate "mcp-tool-duplicate" Error [tools => tools::mcp_tool_duplicate];
    McpToolUndescribed "mcp-tool-undescribed" Warning [tools => tools::mcp_tool_undescribed];
    McpToolUnusable "mcp-tool-unusable" Warning [tools => tools::mcp_tool_unusable];
    McpNoTools "mcp-no-tools" Warning [tools => tools::mcp_no_tools];
    McpClientLimit "mcp-client-limit" Warning [
        tools => client_limits::mcp_client_limit,
        remote => mcp::limits::mcp_client_limit,
    ];
    McpClientCaveat "mcp-client-caveat" Note [
        tools => client_limits::mcp_client_caveat,
        remote => mcp::limits::mcp_client_caveat,
    ];
    CapabilitiesUnmatched "capabilities-unmatched" Note [entry_with_server => tools::capabilities_unmatched]
        cites "ard-4.2-capabilities";
    OpenapiInvalid "openapi-invalid" Error [
        content => openapi::openapi_invalid,
        text => openapi::openapi_invalid_as_yaml,
    ];
    OpenapiUnusable "openapi-unusable" Warning [content => openapi::openapi_unusable]
        hidden_by(OnSameSubject(&[OpenapiInvalid]));
    A2aCardInvalid "a2a-card-invalid" Error [content => a2a::a2a_card_invalid];
    A2aCardOldPath "a2a-card-old-path" Note [site => a2a::a2a_card_old_path] when(asked_for_standard_paths);
    EndpointUnreachable "endpoint-unreachable" Error [failed_probe => artifacts::endpoint_unreachable];
    A2aProtocol "a2a-protocol" Error [agent => a2a::a2a_protocol];
    A2aRedirect "a2a-redirect" Warning [agent => a2a::a2a_redirect];
    ApiCatalogInvalid "api-catalog-invalid" Error [content => api_catalog::api_catalog_invalid];
    NotChecked "not-checked" Error [entry => artifacts::not_checked] when(requires_checked) hidden_by(BrokenEntry);
    SkillInvalid "skill-invalid" Error [content => skills::skill_invalid, text => skills::skill_invalid_as_yaml];
    RegistryInvalid "registry-invalid" Error [registry => registry::registry_invalid]
        cites "ard-5.3-base ard-5.3.2-search ard-5.3.2-results ard-5.3.2-referrals ard-5.3.3-explore ard-5.3.4-list ard-b-errors ard09-registry";

    DigestMismatch "digest-mismatch" Error [digest => trust::digest_mismatch]
        cites "ard-4.5.2-attestations aic-digest aic-attestation aic-inline-jcs";
    DidUnresolvable "did-unresolvable" Warning [did => trust::did_unresolvable] cites "aic-signer-profile";
    TrustManifestInvalid "trust-manifest-invalid" Error [manifest => trust::trust_manifest_invalid]
        cites "ard-4.5-identity ard-d-trust ard09-trust aic-contributor aic-manifest aic-subject aic-trust-parts aic-attestation aic-signature";
    SignatureInvalid "signature-invalid" Error [signature => trust::signature_invalid]
        cites "ard-4.5.2-signing aic-payload aic-signer-profile";
    SignatureExpired "signature-expired" Error [signature => trust::signature_expired] cites "aic-signature";
    SignatureUnverified "signature-unverified" Note [signature => trust::signature_unverified]
        cites "ard-4.5.2-signing";

    DeployMismatch "deploy-mismatch" Error [site => deploy::deploy_mismatch] when(has_build);
    ArtifactUnlisted "artifact-unlisted" Note [site => deploy::artifact_unlisted] when(asked_for_standard_paths)
        hidden_by(OnSameSubject(&[A2aCardInvalid, McpCardInvalid, SkillInvalid, ApiCatalogInvalid]));
    CallFailed "call-failed" Error [site => calls::call_failed] when(has_calls);
    CallResultInvalid "call-result-invalid" Error [site => calls::call_result_invalid] when(has_calls);
    BreakingChange "breaking-change" Error [site => releases::breaking_change] when(has_earlier_release);
    LoginRemoved "login-removed" Error [site => releases::login_removed] when(has_earlier_release);
    NotCompared "not-compared" Warning [site => releases::not_compared] when(has_earlier_release);
    SurfaceChanged "surface-changed" Note [site => releases::surface_changed] when(has_earlier_release);
    HostDropsFile "host-drops-file" Warning [site => hosting::host_drops_file] when(is_directory);
    HostConfig "host-config" Warning [site => hosting::host_config] when(is_directory);
    UnusedIgnore "unused-ignore" Warning [];
    BaselineStale "baseline-stale" Note [];
}

fn asks_for(check: Check) -> impl Fn(&Facts) -> bool {
    move |facts| facts.checks(check)
}

fn has_urn_grammar(facts: &Facts) -> bool {
    facts.profiles().any(|profile| profile.urn_grammar.is_some())
}

fn limits_urn_segments(facts: &Facts) -> bool {
    facts.profiles().any(|profile| profile.urn_grammar == Some(UrnGrammar::NameAndKind))
}

fn knows_domain(facts: &Facts) -> bool {
    facts.site.scope.host().is_some() && !facts.site.has_inferred_address()
}

fn saw_certificates(facts: &Facts) -> bool {
    !facts.site.certificates.is_empty()
}

fn was_discovered(facts: &Facts) -> bool {
    facts.was_discovered()
}

fn was_discovered_or_nests(facts: &Facts) -> bool {
    facts.was_discovered() || facts.site.catalogs.len() > 1
}

fn may_probe(facts: &Facts) -> bool {
    !facts.site.probes.mcp.is_empty() || facts.site.unprobed.is_none()
}

fn requires_checked(facts: &Facts) -> bool {
    facts.options.require_checked
}

fn is_directory(facts: &Facts) -> bool {
    !facts.site.live && facts.was_discovered()
}

fn has_calls(facts: &Facts) -> bool {
    !facts.calls.is_empty()
}

fn asked_for_standard_paths(facts: &Facts) -> bool {
    !facts.site.standard_answers.is_empty()
}

fn has_earlier_release(facts: &Facts) -> bool {
    facts.release.is_some()
}

fn has_build(facts: &Facts) -> bool {
    facts.options.expect.is_some()
}
