//! A file per format.

mod github;
mod html;
mod human;
pub mod json;
mod junit;
mod markdown;
mod sarif;

use std::io::{self, Write};

use super::{Report, ReportOptions, Summary};
use crate::named::named_enum;
use crate::rules::Severity;

named_enum! {
    pub enum Format {
        Human = "human",
        Json = "json",
        Jsonl = "jsonl",
        Sarif = "sarif",
        Github = "github",
        Markdown = "markdown",
        Junit = "junit",
        Html = "html",
    }
}

/// What a format may need to know of the run.
#[derive(Clone, Copy)]
pub struct Style {
    pub colour: bool,
    /// A terminal's columns. Anywhere else, each message stays on one line.
    pub width: Option<usize>,
    /// There are too many targets to show each in full.
    pub is_brief: bool,
    pub fail_on: Option<Severity>,
    pub verbosity: Verbosity,
}

/// How much the formats for people show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verbosity {
    /// What a publisher can act on, and a short account of what works.
    Normal,
    Verbose,
}

/// Writes one format. It receives each target as it is ready, so that a long list needs no memory.
pub trait Writer {
    fn target(&mut self, report: &Report, out: &mut dyn Write) -> io::Result<()>;
    fn finish(&mut self, summary: &Summary, out: &mut dyn Write) -> io::Result<()>;
}

impl Format {
    pub fn writer(self, style: Style) -> Box<dyn Writer> {
        match self {
            Self::Human => Box::new(human::Human::new(style)),
            Self::Json => Box::new(json::Json::default()),
            Self::Jsonl => Box::new(json::Lines),
            Self::Sarif => Box::new(sarif::Sarif::default()),
            Self::Github => Box::new(github::Annotations::default()),
            Self::Markdown => Box::new(markdown::Markdown::new(style.verbosity)),
            Self::Junit => Box::new(junit::Junit::new(style.fail_on)),
            Self::Html => Box::new(html::Html::new(style.verbosity)),
        }
    }

    /// Asks for the costly parts of a report that this format shows.
    pub fn require_parts(self, options: &mut ReportOptions) {
        options.everything |= matches!(self, Self::Json | Self::Jsonl | Self::Sarif | Self::Junit);
        options.repository |= matches!(self, Self::Sarif | Self::Github);
        options.graph |= self == Self::Html;
    }
}
