//! What rules produce.

use std::borrow::Cow;

use serde::Serialize;

use super::{Rule, Severity};
use crate::document::{Edit, Place};
use crate::site::Fetched;

/// Whose status a finding or a skipped check bears on. Indexes are into the site's lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Subject {
    #[default]
    Site,
    Entry(usize),
    Artifact(usize),
}

pub struct Finding {
    pub rule: Rule,
    pub severity: Severity,
    pub subject: Subject,
    pub place: Place,
    pub message: String,
    pub help: Cow<'static, str>,
    extra: Option<Box<Extra>>,
}

/// What few findings have, kept apart because there can be very many.
#[derive(Default)]
pub struct Extra {
    pub related: Vec<(Place, String)>,
    /// A diff or a chain of redirects.
    pub detail: Option<String>,
    /// Tells apart, in a fingerprint, findings of one rule at one place.
    pub key: String,
    /// Of a rule's findings that share this, only the first is kept.
    pub once: Option<String>,
    pub fix: Option<Fix>,
}

/// Edits to the document of a finding's place.
#[derive(Clone)]
pub struct Fix {
    pub edits: Vec<Edit>,
    /// It changes an identifier, or something under a signature or digest.
    pub is_unsafe: bool,
}

static NO_EXTRA: Extra = Extra { related: Vec::new(), detail: None, key: String::new(), once: None, fix: None };

impl Finding {
    pub fn new(
        rule: Rule,
        place: impl Into<Place>,
        message: impl Into<String>,
        help: impl Into<Cow<'static, str>>,
    ) -> Self {
        Self {
            rule,
            severity: rule.severity(),
            subject: Subject::Site,
            place: place.into(),
            message: message.into(),
            help: help.into(),
            extra: None,
        }
    }

    pub fn extra(&self) -> &Extra {
        self.extra.as_deref().unwrap_or(&NO_EXTRA)
    }

    fn set(&mut self, change: impl FnOnce(&mut Extra)) -> &mut Self {
        change(self.extra.get_or_insert_default());
        self
    }

    pub fn related(&mut self, place: impl Into<Place>, message: impl Into<String>) -> &mut Self {
        self.set(|extra| extra.related.push((place.into(), message.into())))
    }

    pub fn detail(&mut self, detail: String) -> &mut Self {
        self.set(|extra| extra.detail = Some(detail))
    }

    pub fn trace(&mut self, fetched: &Fetched) -> &mut Self {
        match fetched.trace() {
            Some(trace) => self.detail(trace),
            None => self,
        }
    }

    pub fn key(&mut self, key: impl Into<String>) -> &mut Self {
        self.set(|extra| extra.key = key.into())
    }

    pub fn once_per(&mut self, cause: impl Into<String>) -> &mut Self {
        self.set(|extra| extra.once = Some(cause.into()))
    }

    /// With no edits, there is no fix.
    pub fn fix(&mut self, edits: impl IntoIterator<Item = Edit>) -> &mut Self {
        let edits: Vec<Edit> = edits.into_iter().collect();
        if edits.is_empty() { self } else { self.set(|extra| extra.fix = Some(Fix { edits, is_unsafe: false })) }
    }

    pub fn without_fix(&mut self) -> &mut Self {
        self.set(|extra| extra.fix = None)
    }

    pub fn needing_consent(&mut self) -> &mut Self {
        self.set(|extra| extra.fix.iter_mut().for_each(|fix| fix.is_unsafe = true))
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Skipped {
    pub check: &'static str,
    pub uri: String,
    pub reason: String,
}

/// A signature, and what became of it.
pub struct Signed {
    pub place: Place,
    pub signer: String,
    pub status: &'static str,
    pub covers: String,
}

#[derive(Default)]
pub struct Findings {
    /// What the next findings are about.
    pub subject: Subject,
    pub found: Vec<Finding>,
    pub skipped: Vec<Skipped>,
    pub unchecked: Vec<Subject>,
    /// Values that must not be printed.
    pub secrets: Vec<String>,
    /// Live MCP tools or OpenAPI operation ids.
    pub tools: Vec<(Subject, Vec<String>)>,
    pub signatures: Vec<Signed>,
    /// Entries with a verified AI Catalog manifest from their publisher.
    pub endorsed: Vec<usize>,
}

impl Findings {
    pub fn report(
        &mut self,
        rule: Rule,
        place: impl Into<Place>,
        message: impl Into<String>,
        help: impl Into<Cow<'static, str>>,
    ) -> &mut Finding {
        self.found.push_mut(Finding { subject: self.subject, ..Finding::new(rule, place, message, help) })
    }

    /// Records a check that did not run, which leaves the subject unchecked.
    pub fn skip(&mut self, check: &'static str, uri: impl Into<String>, reason: impl Into<String>) {
        self.unchecked.push(self.subject);
        self.skip_aside(check, uri, reason);
    }

    /// Records a check that did not run, where the subject works without it.
    pub fn skip_aside(&mut self, check: &'static str, uri: impl Into<String>, reason: impl Into<String>) {
        self.skipped.push(Skipped { check, uri: uri.into(), reason: reason.into() });
    }

    pub fn has_error(&self) -> bool {
        self.found.iter().any(|finding| finding.severity == Severity::Error)
    }

    pub fn append(&mut self, other: Self) {
        self.found.extend(other.found);
        self.skipped.extend(other.skipped);
        self.unchecked.extend(other.unchecked);
        self.secrets.extend(other.secrets);
        self.tools.extend(other.tools);
        self.signatures.extend(other.signatures);
        self.endorsed.extend(other.endorsed);
    }
}
