//! One target's outcome, and a file per format.

pub mod excerpt;
pub mod fingerprint;
mod github;
mod html;
mod human;
pub mod json;
mod junit;
mod markdown;
pub mod overview;
mod sarif;
mod sources;
mod summary;

use std::io::{self, Write};
use std::path::Path;

use clap::ValueEnum;
use foldhash::HashSet;
use serde::Deserialize;

pub use summary::{Counts, Summary};

use crate::document::{Node, Place};
use crate::options::Options;
use crate::rules::verdict::Verdicts;
use crate::rules::{self, Finding, Signed, Skipped, Subject};
use crate::secrets::Secrets;
use crate::site::Site;
use crate::text;
use overview::Entries;

pub struct Report {
    pub target: String,
    pub site: Site,
    pub findings: Vec<Finding>,
    /// Findings that an ignore or the baseline left out.
    pub suppressed: usize,
    pub skipped: Vec<Skipped>,
    pub entries: Entries,
    pub verdicts: Verdicts,
    pub signatures: Vec<Signed>,
    pub secrets: Secrets,
}

impl Report {
    pub fn new(target: &str, site: Site, options: &Options) -> Self {
        let (mut found, verdicts) = rules::check(&site, options);
        let entries = Entries::new(&site, &mut found);
        rules::settle(&site, &mut found.found);
        let mut seen = HashSet::default();
        found.skipped.retain(|skipped| seen.insert(skipped.clone()));
        let secrets = Secrets::new(options.secrets.iter().chain(&found.secrets).map(String::as_str));
        Self {
            target: target.into(),
            site,
            findings: found.found,
            suppressed: 0,
            skipped: found.skipped,
            entries,
            verdicts,
            signatures: found.signatures,
            secrets,
        }
    }

    /// Text that may be a stranger's, without secrets.
    pub fn mask(&self, text: &str) -> String {
        self.secrets.mask(text).into()
    }

    /// Likewise, and as one harmless line of bounded length.
    pub fn line(&self, text: &str) -> String {
        text::printable(&text::clip(&self.secrets.mask(text), 1000))
    }

    /// The entries that a finding is about.
    pub fn entries_of<'a>(&'a self, finding: &'a Finding) -> &'a [usize] {
        match &finding.subject {
            Subject::Site => &[],
            Subject::Entry(index) => std::slice::from_ref(index),
            Subject::Artifact(index) => &self.site.artifacts[*index].entries,
        }
    }

    pub fn identifier_of(&self, finding: &Finding) -> Option<&str> {
        self.site.entry(*self.entries_of(finding).first()?).identifier.map(Node::text)
    }

    /// `uri:line:column`, or the bare `uri` if there is no text.
    pub fn position(&self, place: &Place) -> String {
        let (uri, at) = (self.line(&place.document.address.uri), place.document.position(place.span.start));
        if place.document.text().is_empty() { uri } else { format!("{uri}:{}:{}", at.line, at.column) }
    }

    /// A finding's diff or redirects, as bounded harmless lines.
    pub fn detail(&self, finding: &Finding) -> Vec<String> {
        const MAX_LINES: usize = 40;
        let masked = finding.extra().detail.as_deref().map(|detail| self.mask(detail)).unwrap_or_default();
        let more =
            text::beyond(masked.lines().count(), MAX_LINES).map(|more| format!("… {} more", text::count(more, "line")));
        masked.lines().take(MAX_LINES).map(|line| text::printable(&text::clip(line, 200))).chain(more).collect()
    }

    /// The local files that the run read.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let site = &self.site;
        let linked = site
            .artifacts
            .iter()
            .filter_map(|artifact| artifact.fetched())
            .chain(site.referenced.values().map(|resource| &resource.fetched));
        let fetched =
            site.catalog_urls.values().map(|(fetched, _)| fetched).chain(&site.discovery.sources).chain(linked);
        fetched
            .filter(|fetched| fetched.served().is_some())
            .map(|fetched| &fetched.address)
            .chain([&site.address])
            .filter_map(|address| address.path.as_deref())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Human,
    Json,
    Jsonl,
    Sarif,
    Github,
    Markdown,
    Junit,
    Html,
}

/// What a format may need to know of the run.
#[derive(Clone, Copy)]
pub struct Style<'a> {
    pub colour: bool,
    /// There are too many targets to show each in full.
    pub fleet: bool,
    pub source: Option<&'a Path>,
    pub fail_on: Option<rules::Severity>,
}

/// Receives each target as it is ready, so that a long list needs no memory.
pub trait Writer {
    fn target(&mut self, report: &Report, out: &mut dyn Write) -> io::Result<()>;
    fn finish(&mut self, summary: &Summary, out: &mut dyn Write) -> io::Result<()>;
}

impl Format {
    pub fn writer(self, style: Style) -> Box<dyn Writer> {
        let sources = || sources::Sources::new(style.source);
        match self {
            Self::Human => Box::new(human::Human::new(style)),
            Self::Json => Box::new(json::Json::default()),
            Self::Jsonl => Box::new(json::Lines),
            Self::Sarif => Box::new(sarif::Sarif::new(sources())),
            Self::Github => Box::new(github::Annotations::new(sources())),
            Self::Markdown => Box::new(markdown::Markdown::default()),
            Self::Junit => Box::new(junit::Junit::new(style.fail_on)),
            Self::Html => Box::new(html::Html::default()),
        }
    }
}
