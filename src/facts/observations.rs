//! The lists of facts that the rules are run over.

use std::sync::Arc;

use url::Url;

use super::agents::Miscast;
use super::artifacts::Content;
use super::hosting;
use super::mcp::ProbedRemote;
use super::misses::{Cause, Miss, Wanted};
use super::registries::Registry;
use super::tools::Listing;
use super::trust::digests::DigestFault;
use super::trust::manifests::ManifestFault;
use super::trust::{DidFault, Signed};
use crate::document::{Document, Node, Place};
use crate::site::artifact::ArtifactKind;
use crate::site::{Fetched, Refusal, Scope, Site};
use crate::text::{quote, thousands};
use crate::transport::Failure;

/// The part of a site that a fact or a finding is about, and whose status it affects. Indexes are into the site's lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Subject {
    #[default]
    Site,
    Entry(usize),
    Artifact(usize),
}

impl Subject {
    /// The indexes of the entries that are affected.
    pub fn entries<'a>(&'a self, site: &'a Site) -> &'a [usize] {
        match self {
            Self::Site => &[],
            Self::Entry(index) => std::slice::from_ref(index),
            Self::Artifact(index) => &site.artifacts[*index].entries,
        }
    }
}

/// A check that did not run.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Omission {
    pub check: &'static str,
    pub uri: String,
    pub reason: String,
}

impl Omission {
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
    Refused(Refusal),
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
pub struct Text<'a> {
    pub document: &'a Arc<Document>,
    pub kind: ArtifactKind,
}

/// A request that gave a catalog or an artifact, whose headers and redirects are to be checked.
pub struct Serving<'a> {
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
    catalog_misses: (Subject, Miss<'a>),
    /// Failed requests for what entries lead to.
    link_misses: (Subject, Miss<'a>),
    /// Failed requests to live endpoints.
    probe_misses: (Subject, Miss<'a>),
    servings: (Subject, Serving<'a>),
    texts: (Subject, Text<'a>),
    urls: (Subject, WrittenUrl),
    contents: (Subject, Content<'a>),
    /// Values in cards that are literal secrets.
    leaks: (Subject, Node<'a>),
    remotes: (Subject, ProbedRemote<'a>),
    listings: (Subject, Listing<'a>),
    agents: (Subject, Miscast<'a>),
    registries: (Subject, Registry<'a>),
    digests: (Subject, DigestFault<'a>),
    dids: (Subject, DidFault<'a>),
    manifests: (Subject, ManifestFault<'a>),
    signatures: (Subject, Signed<'a>),
    omissions: Omission,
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
        self.skip_aside(check, uri, reason);
    }

    /// Records a check that did not run, without changing any subject's status.
    pub fn skip_aside(&mut self, check: &'static str, uri: impl Into<String>, reason: impl Into<String>) {
        self.omissions.push(Omission { check, uri: uri.into(), reason: reason.into() });
    }

    /// Records a request that did not give what it was made for. One that was never sent counts as a skipped check.
    pub fn miss(&mut self, subject: Subject, fetched: &'a Fetched, wanted: Wanted<'a>, place: Place) {
        if matches!(fetched.outcome, Err(Failure::Skipped(_) | Failure::NoFile(_))) {
            self.skip(subject, wanted.check(), &fetched.address.uri, fetched.cause());
        } else if hosting::names_an_endpoint(fetched, wanted) {
            let reason =
                "the URL names an endpoint, which is no file; check the running server, or reach it with --map";
            self.skip(subject, wanted.check(), fetched.url.as_str(), reason);
        } else {
            self.add_miss(subject, Miss { fetched, wanted, cause: Cause::of(fetched), place });
        }
    }

    /// Records a failed request whose cause the caller has worked out.
    pub fn add_miss(&mut self, subject: Subject, miss: Miss<'a>) {
        let list = match miss.wanted {
            Wanted::Artifact(_) | Wanted::Referenced(_) | Wanted::Keys(_) => &mut self.link_misses,
            Wanted::Server(_) | Wanted::Probe(_) => &mut self.probe_misses,
            _ => &mut self.catalog_misses,
        };
        list.push((subject, miss));
    }

    /// Records what is wrong with a URL that `Scope` has checked, if anything is.
    pub fn url(&mut self, subject: Subject, scope: &Scope, place: impl Into<Place>, screened: Result<&Url, &Refusal>) {
        match screened {
            Ok(url) if scope.is_insecure(url) => {
                let fault = UrlFault::Insecure(url.clone().into());
                self.urls.push((subject, WrittenUrl { place: place.into(), fault }));
            }
            Ok(_) => {}
            Err(refusal) => self.refused_url(subject, place, refusal),
        }
    }

    pub fn refused_url(&mut self, subject: Subject, place: impl Into<Place>, refusal: &Refusal) {
        let place = place.into();
        let uri = &place.document.address.uri;
        match refusal {
            Refusal::Sample => {
                return self.skip(subject, "artifacts", uri, "a sample's placeholder URLs are not fetched");
            }
            Refusal::OtherScheme(scheme) => {
                let reason = format!("{} URLs are not fetched", quote(&format!("{scheme}:")));
                return self.skip(subject, "artifacts", uri, reason);
            }
            Refusal::Password(password) => self.secrets.push(password.clone()),
            _ => {}
        }
        self.urls.push((subject, WrittenUrl { place, fault: UrlFault::Refused(refusal.clone()) }));
    }
}
