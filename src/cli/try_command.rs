//! `ard-lint try`.

use std::io;

use serde_json::json;
use tokio::runtime::Handle;

use super::args::TryArgs;
use super::output::terminal_width;
use super::{CommandResult, Status, config, print};
use crate::engine::Engine;
use crate::engine::try_command::{Call, MatchSummary, TryOutcome, TryRequest};
use crate::facts::verdict::VerdictOutcome::{Absent, Fail, Pass};
use crate::options::Options;
use crate::report::formats::json::encode_pretty;
use crate::report::{Format, Report};
use crate::secrets;
use crate::target::Target;
use crate::text::{self, clip, quote};

const MAX_ANSWER_LINES: usize = 200;
const MAX_UNSEEN: usize = 5;
const MAX_DESCRIPTION: usize = 200;
/// The width of the column that names each step.
const LABEL_WIDTH: usize = 13;
const ANSWER_PREFIX: &str = "   │ ";

pub fn run(mut args: TryArgs, runtime: &Handle) -> CommandResult {
    let format = args.settings.format.unwrap_or(Format::Human);
    let asks_for_report = args.settings.output.is_some() || !args.settings.report.is_empty();
    if asks_for_report || !matches!(format, Format::Human | Format::Json) {
        return Err("`try` prints its steps as text, or with --format json, and writes no report".into());
    }
    let mut arguments = Vec::new();
    for pair in &args.arguments {
        arguments.push(pair.split_once('=').ok_or("--arg needs the form NAME=VALUE")?);
    }
    let request = TryRequest { goal: &args.goal, tool: args.tool.as_deref(), arguments, should_call: args.call };
    let policy = config::load(&mut args.settings)?;
    let target = Target::from_argument(&args.target)?;
    let mut options = Options { expect: None, ..args.settings.options()? };
    for &(name, value) in &request.arguments {
        if secrets::is_credential(name) {
            options.secrets.push(value.into());
        }
    }

    let outcome = runtime.block_on(Engine::new(options, policy).try_goal(&target, &request))?;
    if format == Format::Json {
        print(&as_json(&outcome)?)?;
    } else {
        print(&as_text(&outcome, &request, terminal_width()))?;
    }
    match outcome.call {
        Call::NoMatch => Ok(Status::Failed),
        Call::NotMade { .. } => Ok(Status::Passed),
        Call::Refused { reason } => Err(reason.into()),
        Call::Made { succeeded, .. } => Ok(Status::passed_if(succeeded)),
    }
}

fn as_json(TryOutcome { report, tools, unseen, matches, call, lines_to_add }: &TryOutcome) -> io::Result<String> {
    let steps = json!({
        "version": 1,
        "target": report.target,
        "mechanisms": report.mechanisms,
        "verdicts": report.verdicts,
        "tools": tools,
        "unseen": unseen,
        "matches": matches,
        "call": call,
        "linesToAdd": lines_to_add,
    });
    Ok(encode_pretty(&steps)? + "\n")
}

fn as_text(outcome: &TryOutcome, request: &TryRequest, width: Option<usize>) -> String {
    let mut shown = String::new();
    let indent = " ".repeat(LABEL_WIDTH);
    for (label, description) in steps(outcome, request) {
        let line = text::line(&text::shorten_quotes(&description));
        shown += &wrap(&line, &format!("{label:<LABEL_WIDTH$}"), &indent, width);
    }
    if let Call::Made { answer, .. } = &outcome.call {
        let mut lines = answer.lines();
        for line in lines.by_ref().take(MAX_ANSWER_LINES) {
            shown += &wrap(&text::line(line), ANSWER_PREFIX, ANSWER_PREFIX, width);
        }
        if lines.next().is_some() {
            shown += &format!("{ANSWER_PREFIX}…\n");
        }
    }
    if let Some(lines) = &outcome.lines_to_add {
        shown.push('\n');
        shown += &wrap("To make this call on every run, add to the file that --calls names:", "", "", width);
        shown.push('\n');
        // These lines are to be copied, so they are not wrapped.
        shown.extend(lines.lines().map(|line| text::printable(line) + "\n"));
    }
    shown
}

/// Without a width, as in a pipe, the text stays on one line.
fn wrap(text: &str, first_prefix: &str, later_prefix: &str, width: Option<usize>) -> String {
    let Some(width) = width else { return format!("{first_prefix}{text}\n") };
    let options = textwrap::Options::new(width)
        .initial_indent(first_prefix)
        .subsequent_indent(later_prefix)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(text, options) + "\n"
}

/// Gives the label and the description of each step.
fn steps(
    TryOutcome { report, tools, unseen, matches, call, .. }: &TryOutcome,
    request: &TryRequest,
) -> Vec<(&'static str, String)> {
    let tool_names = if tools.is_empty() { "none is live".into() } else { text::list(tools, "and") };
    let best = match (matches.first(), request.tool) {
        (Some(best), _) => format!("{}: {}", describe_match(best), clip(&best.description, MAX_DESCRIPTION)),
        (None, Some(name)) => match text::closest(name, tools.iter().map(String::as_str)) {
            Some(meant) => format!("no tool is named {}; did you mean {}?", quote(name), quote(meant)),
            None => format!("no tool is named {}", quote(name)),
        },
        (None, None) => format!("nothing matches {}", quote(&secrets::mask_patterns(request.goal))),
    };
    let mut steps = vec![
        ("1. Discovery", describe_discovery(report)),
        ("2. Catalog", describe_catalog(report)),
        ("3. Tools", tool_names),
    ];
    for entry in unseen.iter().take(MAX_UNSEEN) {
        steps.push(("   Not seen", format!("{}. {}", entry.reason, entry.help)));
    }
    if let Some(more) = text::beyond(unseen.len(), MAX_UNSEEN) {
        steps.push(("   Not seen", text::count(more, "more entry")));
    }
    steps.push(("4. Match", best));
    for runner_up in matches.iter().skip(1) {
        steps.push(("   Runner-up", describe_match(runner_up)));
    }
    let name = matches.first().map_or("", |best| &best.name);
    match call {
        Call::NoMatch | Call::Refused { .. } => {}
        Call::NotMade { obstacle: Some(reason), .. } => {
            steps.push(("5. Call", format!("not made: {reason}")));
        }
        Call::NotMade { required_arguments, needs_tool_option, .. } => {
            let required: String = required_arguments.iter().map(|name| format!(" --arg {name}=…")).collect();
            let tool = if *needs_tool_option { format!(" --tool {name:?}") } else { String::new() };
            steps.push(("5. Call", format!("not made; add --call{required}{tool}")));
        }
        Call::Made { arguments, outcome, .. } => {
            steps.push(("5. Call", format!("{name} {arguments}")));
            steps.push(("6. Answer", outcome.clone()));
        }
    }
    steps
}

fn describe_discovery(report: &Report) -> String {
    let answered: Vec<&str> =
        report.mechanisms.iter().filter(|row| !row.catalogs.is_empty()).map(|row| row.mechanism.id()).collect();
    if !answered.is_empty() {
        return format!("{} answered", text::list(answered, "and"));
    }
    if !report.metadata.has_catalog
        && let Some(first_group) = report.metadata.groups.first()
    {
        return report.findings[first_group.members[0]].message.clone();
    }
    format!("read {}", report.target)
}

/// A reader that only wants another `specVersion` is left out, since no value suits them all.
fn describe_catalog(report: &Report) -> String {
    let mut parts = vec![text::count(report.entry_count(), "entry")];
    for (outcome, verb) in [(Pass, "accepted"), (Fail, "rejected"), (Absent, "not found")] {
        let alike = report
            .verdicts
            .iter()
            .filter(|(_, verdict)| verdict.status == outcome && verdict.required_version.is_none());
        let readers: Vec<&str> = alike.map(|(spec, _)| spec.profile().reader).collect();
        if !readers.is_empty() {
            parts.push(format!("{verb} by {}", text::list(readers, "and")));
        }
    }
    parts.push(report.metadata.counts.to_string());
    parts.join("; ")
}

fn describe_match(found: &MatchSummary) -> String {
    let reason = if found.words.is_empty() {
        "by name".into()
    } else {
        format!("score {}, on {}", found.score, found.words.join(", "))
    };
    format!("{} in {} ({reason})", found.name, found.identifier)
}
