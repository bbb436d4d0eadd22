//! What rules produce.

use std::borrow::Cow;
use std::panic;
use std::sync::Arc;

use super::{Rule, Severity};
use crate::document::{Document, Edit, Place};
use crate::facts::Subject;
use crate::profiles::clients::Client;
use crate::site::Fetched;
use crate::text::{self, Segment};

/// A fault that a rule found. It still points into the fetched documents, and is not yet masked.
pub struct Finding {
    pub rule: Rule,
    pub severity: Severity,
    pub subject: Subject,
    pub place: Place,
    pub message: String,
    pub help: Cow<'static, str>,
    /// The statement in our source that made the finding.
    origin: &'static panic::Location<'static>,
    attachments: Option<Box<Attachments>>,
}

/// The parts that most findings lack. They are boxed apart, because there can be very many findings.
#[derive(Default)]
pub struct Attachments {
    pub related: Vec<(Place, String)>,
    /// A diff or a chain of redirects.
    pub detail: Option<String>,
    /// In a fingerprint, this tells apart the findings of one rule at one place.
    pub key: String,
    /// The name that the rule gave to the finding's [`FindingKind`].
    pub kind_name: Option<String>,
    pub shared_cause: Option<SharedCause>,
    pub fix: Option<Fix>,
    /// The clients that are affected. It is empty if they all are.
    pub clients: Vec<Client>,
    pub legacy_identities: Vec<LegacyIdentity>,
    /// Of the entries that share the finding's artifact, this is the first that no ignore covers.
    pub entry: Option<usize>,
    /// The identifier of an entry that is not the subject, such as one that only the earlier release has.
    pub lost_entry: Option<String>,
    /// The finding's line in the summary of what changed for agents.
    pub headline: Option<String>,
    /// The finding is shown only if no other error is, and no baseline hides it.
    pub is_last_resort: bool,
}

/// What kind of fault a finding is. Reports for people group the findings of one kind, and show their help once.
///
/// Findings are of one kind if the same statement of a rule made them with the same help, whatever that help quotes.
/// A rule can name the kind instead, with [`Finding::of_kind`]. The message plays no part.
#[derive(PartialEq, Eq, Hash)]
pub struct FindingKind<'a> {
    rule: Rule,
    origin: &'static panic::Location<'static>,
    name: Cow<'a, str>,
}

/// A cause that several findings of one rule can have. Only the first of them is shown.
#[derive(PartialEq, Eq, Hash)]
pub enum SharedCause {
    /// The first finding is always at the same place, so the fingerprint is made from that place.
    FixedPlace(String),
    /// Which finding is first depends on the order of entries, so the fingerprint is made from the cause.
    AnyPlace(String),
}

/// How an earlier release of ard-lint reported the same fault. Baselines that it wrote are matched by this.
pub struct LegacyIdentity {
    pub rule: Rule,
    pub place: Place,
    pub key: String,
}

/// The edits that repair a finding.
#[derive(Clone)]
pub struct Fix {
    /// The document to edit, which is usually that of the finding's place.
    pub document: Arc<Document>,
    /// The findings that one change repairs share its edits.
    pub edits: Arc<[Edit]>,
    /// It needs `--unsafe-fixes`.
    pub is_unsafe: bool,
}

static NO_ATTACHMENTS: Attachments = Attachments {
    related: Vec::new(),
    detail: None,
    key: String::new(),
    kind_name: None,
    shared_cause: None,
    fix: None,
    clients: Vec::new(),
    legacy_identities: Vec::new(),
    entry: None,
    lost_entry: None,
    headline: None,
    is_last_resort: false,
};

impl Finding {
    #[track_caller]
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
            origin: panic::Location::caller(),
            attachments: None,
        }
    }

    pub fn attachments(&self) -> &Attachments {
        self.attachments.as_deref().unwrap_or(&NO_ATTACHMENTS)
    }

    pub fn kind(&self) -> FindingKind<'_> {
        let name = match &self.attachments().kind_name {
            Some(name) => Cow::Borrowed(name.as_str()),
            None => without_quotations(&self.help),
        };
        FindingKind { rule: self.rule, origin: self.origin, name }
    }

    fn attach(&mut self, change: impl FnOnce(&mut Attachments)) -> &mut Self {
        change(self.attachments.get_or_insert_default());
        self
    }

    /// Names the finding's kind, where its help does not show which findings belong together.
    pub fn of_kind(&mut self, name: impl Into<String>) -> &mut Self {
        self.attach(|attached| attached.kind_name = Some(name.into()))
    }

    /// Replaces the subject, which is otherwise the item that the rule was run on.
    pub fn about(&mut self, subject: Subject) -> &mut Self {
        self.subject = subject;
        self
    }

    pub fn shown_for(&mut self, entry: usize) -> &mut Self {
        self.attach(|attached| attached.entry = Some(entry))
    }

    pub fn about_lost_entry(&mut self, identifier: &str) -> &mut Self {
        self.attach(|attached| attached.lost_entry = Some(identifier.into()))
    }

    pub fn headline(&mut self, headline: String) -> &mut Self {
        self.attach(|attached| attached.headline = Some(headline))
    }

    pub fn mark_as_last_resort(&mut self) -> &mut Self {
        self.attach(|attached| attached.is_last_resort = true)
    }

    pub fn related(&mut self, place: impl Into<Place>, message: impl Into<String>) -> &mut Self {
        self.attach(|attached| attached.related.push((place.into(), message.into())))
    }

    pub(super) fn drop_related(&mut self, is_unwanted: impl Fn(&Place) -> bool) {
        if self.attachments().related.iter().any(|(place, _)| is_unwanted(place)) {
            self.attach(|attached| attached.related.retain(|(place, _)| !is_unwanted(place)));
        }
    }

    pub fn detail(&mut self, detail: String) -> &mut Self {
        self.attach(|attached| attached.detail = Some(detail))
    }

    /// Shows the request's redirects, if it had any.
    pub fn trace(&mut self, fetched: &Fetched) -> &mut Self {
        match fetched.trace() {
            Some(trace) => self.detail(trace),
            None => self,
        }
    }

    /// Tells apart findings at one place. The key goes into the fingerprint, so it is a name and never wording.
    pub fn key(&mut self, key: impl Into<String>) -> &mut Self {
        self.attach(|attached| attached.key = key.into())
    }

    /// Shows only the first finding about `thing`. That finding must always be at the same place.
    pub fn once_per(&mut self, thing: impl Into<String>) -> &mut Self {
        self.attach(|attached| attached.shared_cause = Some(SharedCause::FixedPlace(thing.into())))
    }

    /// Shows one finding for a cause that several entries can run into, such as one host's certificate.
    pub fn shared_cause(&mut self, cause: impl Into<String>) -> &mut Self {
        self.attach(|attached| attached.shared_cause = Some(SharedCause::AnyPlace(cause.into())))
    }

    pub fn clients(&mut self, clients: impl IntoIterator<Item = Client>) -> &mut Self {
        self.attach(|attached| attached.clients.extend(clients))
    }

    /// Records how an earlier release reported this fault, so that its baselines still match.
    pub fn add_legacy_identity(&mut self, rule: Rule, place: impl Into<Place>, key: impl Into<String>) -> &mut Self {
        self.attach(|attached| {
            attached.legacy_identities.push(LegacyIdentity { rule, place: place.into(), key: key.into() })
        })
    }

    /// Adds a repair. With no edits, there is no fix.
    pub fn fix(&mut self, edits: impl IntoIterator<Item = Edit>) -> &mut Self {
        self.fix_in(self.place.document.clone(), edits)
    }

    /// Adds a repair in another document. A document with a path and no text is a file to create.
    pub fn fix_in(&mut self, document: Arc<Document>, edits: impl IntoIterator<Item = Edit>) -> &mut Self {
        self.shared_fix_in(document, edits.into_iter().collect())
    }

    /// Adds a repair that other findings have too.
    pub fn shared_fix_in(&mut self, document: Arc<Document>, edits: Arc<[Edit]>) -> &mut Self {
        if edits.is_empty() {
            return self;
        }
        self.attach(|attached| attached.fix = Some(Fix { document, edits, is_unsafe: false }))
    }

    pub fn without_fix(&mut self) -> &mut Self {
        self.attach(|attached| attached.fix = None)
    }

    /// Marks the fix, if there is one, as needing `--unsafe-fixes`.
    pub fn mark_unsafe(&mut self) -> &mut Self {
        if let Some(attached) = &mut self.attachments
            && let Some(fix) = &mut attached.fix
        {
            fix.is_unsafe = true;
        }
        self
    }
}

fn without_quotations(help: &str) -> Cow<'_, str> {
    if !help.contains('`') {
        return help.into();
    }
    let mut prose = String::new();
    for segment in text::segments(help) {
        if let Segment::Prose(part) = segment {
            prose += part;
        }
    }
    prose.into()
}
