//! The lists of facts that the rules are run over.

use std::sync::Arc;

use url::Url;

use super::a2a_interfaces::A2aInterfaceMismatch;
use super::artifacts::ArtifactDocument;
use super::failed_requests::{FailedRequest, FailureCause, RequestPurpose};
use super::hosting;
use super::mcp::ProbedRemote;
use super::registries::RegistryFacts;
use super::tokens::MissingToken;
use super::tools::ServerTools;
use super::trust::digests::DigestFault;
use super::trust::manifests::ManifestFault;
use super::trust::{CheckedSignature, DidFault};
use crate::document::{Document, Node, Place};
use crate::site::artifact::ArtifactKind;
use crate::site::{Fetched, Site, SiteScope, UrlRefusal};
use crate::text::{quote, thousands};
use crate::transport::Failure;

/// The part of a site that a fact or a finding is about, and whose status it affects. Indexes are into the site's lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Subject {
    #[default]
    Site,
    Entry(usize),
    Artifact(usize),
    /// The document at one of the standard paths, which no entry lists.
    Unlisted(usize),
}

impl Subject {
    /// The indexes of the entries that are affected.
    pub fn entries<'a>(&'a self, site: &'a Site) -> &'a [usize] {
        match self {
            Self::Site | Self::Unlisted(_) => &[],
            Self::Entry(index) => std::slice::from_ref(index),
            Self::Artifact(index) => &site.artifacts[*index].entries,
        }
    }
}

/// A check that did not run.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SkippedCheck {
    pub check: &'static str,
    pub uri: String,
    pub reason: String,
}

impl SkippedCheck {
    /// A check that did not run on the items past a list's limit.
    pub fn past_limit(check: &'static str, uri: &str, limit: usize, plural: &str) -> Self {
        Self { check, uri: uri.into(), reason: format!("only the first {} {plural} were looked at", thousands(limit)) }
    }
}

/// A URL in a document, with something wrong in its text.
pub struct WrittenUrl {
    pub place: Place,
    pub fault: UrlFault,
}

pub enum UrlFault {
    Insecure(Box<Url>),
    Refused(UrlRefusal),
}

impl WrittenUrl {
    pub fn text(&self) -> &str {
        match self.place.node() {
            Some(node) => node.text(),
            None => &self.place.document.text()[self.place.span.clone()],
        }
    }
}

/// A document whose syntax and encoding are to be checked.
pub struct DocumentText<'a> {
    pub document: &'a Arc<Document>,
    pub kind: ArtifactKind,
}

/// A request that gave a catalog or an artifact, whose headers and redirects are to be checked.
pub struct ServedRequest<'a> {
    pub fetched: &'a Fetched,
    pub kind: ArtifactKind,
    /// `None` unless it can be read as its kind.
    pub document: Option<&'a Arc<Document>>,
    /// The entry's `url`, for an artifact.
    pub link: Option<Node<'a>>,
}

/// Declares the struct of lists together with its `append`, so that `append` cannot miss a list.
macro_rules! observations {
    ($($(#[$doc:meta])* $list:ident: $item:ty,)*) => {
        /// The facts that were recorded about a site, with one list for each kind that a rule can ask for.
        #[derive(Default)]
        pub struct Observations<'a> {
            $($(#[$doc])* pub $list: Vec<$item>,)*
        }

        impl Observations<'_> {
            pub fn append(&mut self, other: Self) {
                $(self.$list.extend(other.$list);)*
            }
        }
    };
}

observations! {
    /// Failed requests for the site and the catalogs that it points to.
    failed_catalog_requests: (Subject, FailedRequest<'a>),
    /// Failed requests for what entries lead to.
    failed_link_requests: (Subject, FailedRequest<'a>),
    /// Failed requests to live endpoints.
    failed_probe_requests: (Subject, FailedRequest<'a>),
    served_requests: (Subject, ServedRequest<'a>),
    texts: (Subject, DocumentText<'a>),
    urls: (Subject, WrittenUrl),
    contents: (Subject, ArtifactDocument<'a>),
    /// Values in cards that are literal secrets.
    leaks: (Subject, Node<'a>),
    remotes: (Subject, ProbedRemote<'a>),
    missing_tokens: (Subject, MissingToken<'a>),
    listings: (Subject, ServerTools<'a>),
    agents: (Subject, A2aInterfaceMismatch<'a>),
    registries: (Subject, RegistryFacts<'a>),
    digests: (Subject, DigestFault<'a>),
    dids: (Subject, DidFault<'a>),
    manifests: (Subject, ManifestFault<'a>),
    signatures: (Subject, CheckedSignature<'a>),
    skipped_checks: SkippedCheck,
    /// Subjects of which it is not known whether they work, and why.
    unchecked: (Subject, String),
    /// Values that must not be printed.
    secrets: String,
}

impl<'a> Observations<'a> {
    /// Records a check that did not run, which leaves the subject unchecked.
    pub fn skip(&mut self, subject: Subject, check: &'static str, uri: impl Into<String>, reason: impl Into<String>) {
        let reason = reason.into();
        self.unchecked.push((subject, reason.clone()));
        self.skip_without_status(check, uri, reason);
    }

    /// Records a check that did not run, without changing any subject's status.
    pub fn skip_without_status(&mut self, check: &'static str, uri: impl Into<String>, reason: impl Into<String>) {
        self.skipped_checks.push(SkippedCheck { check, uri: uri.into(), reason: reason.into() });
    }

    /// Records a request that did not give what it was made for. One that was never sent counts as a skipped check.
    pub fn record_failed_request(
        &mut self,
        subject: Subject,
        fetched: &'a Fetched,
        purpose: RequestPurpose<'a>,
        place: Place,
    ) {
        if matches!(fetched.outcome, Err(Failure::Skipped(_) | Failure::NoFile(_))) {
            self.skip(subject, purpose.check(), &fetched.address.uri, fetched.cause());
        } else if hosting::names_an_endpoint(fetched, purpose) {
            let reason =
                "the URL names an endpoint, which is no file; check the running server, or reach it with --map";
            self.skip(subject, purpose.check(), fetched.url.as_str(), reason);
        } else {
            self.push_failed_request(
                subject,
                FailedRequest { fetched, purpose, cause: FailureCause::of(fetched), place },
            );
        }
    }

    /// Records a failed request whose cause the caller has worked out.
    pub fn push_failed_request(&mut self, subject: Subject, failed: FailedRequest<'a>) {
        let list = match failed.purpose {
            RequestPurpose::Artifact(_) | RequestPurpose::Referenced(_) | RequestPurpose::Keys(_) => {
                &mut self.failed_link_requests
            }
            RequestPurpose::Server(_) | RequestPurpose::Probe(_) => &mut self.failed_probe_requests,
            _ => &mut self.failed_catalog_requests,
        };
        list.push((subject, failed));
    }

    /// Records what is wrong with a URL that `SiteScope` has checked, if anything is.
    pub fn record_url(
        &mut self,
        subject: Subject,
        scope: &SiteScope,
        place: impl Into<Place>,
        checked: Result<&Url, &UrlRefusal>,
    ) {
        match checked {
            Ok(url) if scope.is_insecure(url) => {
                let fault = UrlFault::Insecure(url.clone().into());
                self.urls.push((subject, WrittenUrl { place: place.into(), fault }));
            }
            Ok(_) => {}
            Err(refusal) => self.record_refused_url(subject, place, refusal),
        }
    }

    pub fn record_refused_url(&mut self, subject: Subject, place: impl Into<Place>, refusal: &UrlRefusal) {
        let place = place.into();
        let uri = &place.document.address.uri;
        match refusal {
            UrlRefusal::Sample => {
                self.skip(subject, "artifacts", uri, "a sample's placeholder URLs are not fetched");
                return;
            }
            UrlRefusal::OtherScheme(scheme) => {
                let reason = format!("{} URLs are not fetched", quote(&format!("{scheme}:")));
                self.skip(subject, "artifacts", uri, reason);
                return;
            }
            UrlRefusal::Password(password) => self.secrets.push(password.clone()),
            _ => {}
        }
        self.urls.push((subject, WrittenUrl { place, fault: UrlFault::Refused(refusal.clone()) }));
    }
}
