//! The ways in which a site points to its catalogs.

use std::sync::Arc;

use serde::{Serialize, Serializer};
use url::Url;

use super::{Fetched, UrlRefusal};
use crate::document::{Document, Place};

/// A way for an agent to discover a site's catalog.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mechanism {
    WellKnown,
    Agentmap,
    HtmlLink,
    LinkHeader,
    InPage,
    Dns,
}

impl Mechanism {
    pub const ALL: [Self; 6] =
        [Self::WellKnown, Self::Agentmap, Self::HtmlLink, Self::LinkHeader, Self::InPage, Self::Dns];

    pub fn id(self) -> &'static str {
        match self {
            Self::WellKnown => "well-known",
            Self::Agentmap => "agentmap",
            Self::HtmlLink => "html-link",
            Self::LinkHeader => "link-header",
            Self::InPage => "in-page",
            Self::Dns => "dns",
        }
    }

    /// What a sentence calls one use of this mechanism.
    pub fn noun(self) -> &'static str {
        match self {
            Self::WellKnown => "the well-known path",
            Self::Agentmap => "the Agentmap line",
            Self::HtmlLink => "the link",
            Self::LinkHeader => "the Link header",
            Self::InPage => "the page",
            Self::Dns => "the DNS record",
        }
    }
}

impl Serialize for Mechanism {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.id().serialize(serializer)
    }
}

/// A set of mechanisms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MechanismSet(u8);

impl MechanismSet {
    pub fn insert(&mut self, mechanism: Mechanism) {
        self.0 |= 1 << mechanism as u8;
    }

    pub fn extend(&mut self, others: Self) {
        self.0 |= others.0;
    }

    pub fn contains(self, mechanism: Mechanism) -> bool {
        self.0 & (1 << mechanism as u8) != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Mechanism> {
        Mechanism::ALL.into_iter().filter(move |&mechanism| self.contains(mechanism))
    }
}

impl Serialize for MechanismSet {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

/// One use of a mechanism: a well-known path, line, link or DNS record that leads to a catalog or a registry.
pub struct CatalogPointer {
    pub mechanism: Mechanism,
    /// The line, link or record. It is `None` for a well-known path, which agents try unasked.
    pub place: Option<Place>,
    /// The URLs that it may mean, best first. After fetching, the one that it does mean comes first.
    pub urls: Vec<Url>,
    /// Why its URL was not fetched.
    pub refusal: Option<UrlRefusal>,
    /// A message that says what is wrong with how it is written, and the help that goes with it.
    pub flaw: Option<(String, String)>,
    /// A link's relations, or a well-known path. They decide which specs follow it; with none, every spec does.
    pub labels: Vec<&'static str>,
    /// The DNS record's name has other uses too, so it is not a fault if the record leads to no catalog.
    pub speculative: bool,
    /// The index of the catalog that it led to.
    pub catalog: Option<usize>,
}

impl CatalogPointer {
    pub fn new(mechanism: Mechanism, place: Option<Place>) -> Self {
        Self {
            mechanism,
            place,
            urls: Vec::new(),
            refusal: None,
            flaw: None,
            labels: Vec::new(),
            speculative: false,
            catalog: None,
        }
    }

    pub fn flawed(mut self, message: impl Into<String>, help: impl Into<String>) -> Self {
        self.flaw = Some((message.into(), help.into()));
        self
    }

    pub fn leading_to(mut self, checked: Result<Url, UrlRefusal>) -> Self {
        match checked {
            Ok(url) => self.urls.push(url),
            Err(refusal) => self.refusal = Some(refusal),
        }
        self
    }

    pub fn url(&self) -> Option<&Url> {
        self.urls.first()
    }

    /// Where it is written, if it promises a catalog.
    pub fn advertisement(&self) -> Option<&Place> {
        if self.speculative { None } else { self.place.as_ref() }
    }
}

/// The site's robots.txt.
pub struct RobotsFile {
    pub url: Url,
    pub document: Arc<Document>,
}

/// Mechanisms whose source could not be read, so that it is not known whether the site uses them.
pub struct UnreadMechanisms {
    pub mechanisms: &'static [Mechanism],
    pub uri: String,
    pub reason: String,
}

/// What the discovery mechanisms found.
#[derive(Default)]
pub struct Discovery {
    pub pointers: Vec<CatalogPointer>,
    /// The DNS records that name a registry.
    pub registries: Vec<CatalogPointer>,
    pub robots: Option<RobotsFile>,
    /// The requests for robots.txt and the pages.
    pub sources: Vec<Arc<Fetched>>,
    pub unknown: Vec<UnreadMechanisms>,
    /// The places where a script adds a catalog link to a page whose markup has none.
    pub links_in_scripts: Vec<Place>,
    /// Catalogs at paths where no agent looks. They are sought only when the site has no other.
    pub misplaced_catalogs: Vec<Arc<Fetched>>,
}
