//! The commands and their arguments. Options that a configuration can also set are in `settings`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::error::{ContextKind, ContextValue};
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};

use super::CommandError;
use super::help::{self, EXAMPLES, MANY_TARGETS, REPAIRS};
use super::settings::Settings;
use crate::options::TargetMode;
use crate::rules::Rule;
use crate::secrets::mask_target;
use crate::target::{Location, ServerCommand, Target};

/// Checks everything a domain advertises through Agentic Resource Discovery (ARD)
#[derive(Parser)]
#[command(name = "ard-lint", version, after_help = EXAMPLES, max_term_width = 110)]
#[command(args_conflicts_with_subcommands = true, arg_required_else_help = true, args_override_self = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub lint: LintArgs,
}

impl Cli {
    /// Parses the command line. The error may be a request for help, and never holds a secret.
    pub fn from_arguments(arguments: Vec<OsString>) -> Result<Self, clap::Error> {
        // The two commands differ only in their help. clap has no other way to drop the headings from `-h` alone.
        let may_show_long_help = arguments.iter().any(|argument| argument == "--help" || argument == "help");
        let command = if may_show_long_help { Self::command() } else { help::shorten(Self::command()) };
        let matches = command.try_get_matches_from(arguments).map_err(mask_typed_values)?;
        Self::from_arg_matches(&matches)
    }
}

/// clap repeats a value that it refuses, which may be a URL with a password or a key.
fn mask_typed_values(mut error: clap::Error) -> clap::Error {
    for kind in [ContextKind::InvalidValue, ContextKind::InvalidArg, ContextKind::InvalidSubcommand] {
        let Some(ContextValue::String(typed)) = error.get(kind) else { continue };
        let whole = mask_target(typed);
        // A value of `--map` has a URL on each side.
        let masked = match whole.split_once('=') {
            Some((left, right)) => format!("{}={}", mask_target(left), mask_target(right)),
            None => whole.to_string(),
        };
        error.insert(kind, ContextValue::String(masked));
    }
    error
}

#[derive(Args)]
pub struct LintArgs {
    /// A domain, a URL, a catalog file, a site's directory, or - for standard input
    #[arg(value_name = "TARGET")]
    pub typed: Vec<String>,
    /// Read targets from this file, one per line, or from standard input with -
    #[arg(long, value_name = "FILE", help_heading = MANY_TARGETS)]
    pub targets: Option<PathBuf>,
    /// Repair local files, then report what remains
    #[arg(long, help_heading = REPAIRS)]
    pub fix: bool,
    /// Print the repairs as a diff, and write nothing
    #[arg(long, help_heading = REPAIRS)]
    pub diff: bool,
    #[command(flatten)]
    pub settings: Settings,
    /// Tests put a transport here, which then answers in place of the network.
    #[arg(skip)]
    pub transport: Option<std::sync::Arc<dyn crate::transport::Transport>>,
    #[arg(skip)]
    pub target_mode: TargetMode,
    /// The stdio server that `probe` was given.
    #[arg(skip)]
    pub server_command: Option<ServerCommand>,
}

#[derive(Args)]
pub struct ProbeArgs {
    /// An MCP endpoint, or the URL or file of a card, server.json, OpenAPI document or SKILL.md
    #[arg(value_name = "URL|FILE")]
    #[arg(required_unless_present = "server_command")]
    pub url: Option<String>,
    /// Start this program as an MCP server, and check it over standard input and output
    #[arg(last = true, value_name = "COMMAND", conflicts_with = "url")]
    pub server_command: Vec<OsString>,
    #[command(flatten)]
    pub settings: Settings,
}

impl TryFrom<ProbeArgs> for LintArgs {
    type Error = CommandError;

    fn try_from(ProbeArgs { mut url, server_command, mut settings }: ProbeArgs) -> Result<Self, CommandError> {
        let mut words = server_command.into_iter();
        let mut server_command = words.next().map(|program| ServerCommand::new(program, words.collect()));
        // Scripts put `--` before a URL too, and no program has such a name.
        if let Some(command) = server_command.take_if(|command| command.is_a_url()) {
            url = Some(command.program.to_string_lossy().into());
        }
        if let Some(url) = &url
            && matches!(Target::from_argument(url)?.location, Location::Directory(_))
        {
            return Err("`probe` takes a URL or one file. To check a folder, name it without `probe`".into());
        }
        // Contacting the server is what the command is for, so only the command line can turn that off.
        settings.probe = !settings.no_probe;
        settings.online = url.is_some() && !settings.offline;
        Ok(Self {
            typed: url.into_iter().collect(),
            targets: None,
            fix: false,
            diff: false,
            settings,
            transport: None,
            target_mode: TargetMode::Artifact,
            server_command,
        })
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Find the tool that best matches a goal, as an agent would
    #[command(mut_args(help::adapt_to_try))]
    Try(Box<TryArgs>),
    /// Check one MCP endpoint, stdio server, card, OpenAPI document or skill
    Probe(Box<ProbeArgs>),
    /// Write or refresh a site's catalog from its files and services
    #[command(mut_args(help::adapt_to_init))]
    Init(Box<InitArgs>),
    /// List the rules
    Rules {
        /// Print the list in this format
        #[arg(long, value_enum, default_value_t, ignore_case = true)]
        format: ListFormat,
    },
    /// Print a rule's page
    Explain {
        /// The rule's identifier, as `ard-lint rules` lists it
        #[arg(value_parser = Rule::named)]
        rule: Rule,
    },
    /// Print shell completions
    Completions {
        /// The shell that will load them
        shell: clap_complete::Shell,
    },
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum ListFormat {
    #[default]
    Human,
    Json,
    Markdown,
}

#[derive(Args)]
pub struct TryArgs {
    /// A domain, a URL, a catalog file or a site's directory
    pub target: String,
    /// What a user might ask for, such as "what's the weather in Berlin?"
    pub goal: String,
    /// Call the best match and print its answer
    #[arg(long)]
    pub call: bool,
    /// Pass this argument in the call; repeatable
    #[arg(long = "arg", value_name = "NAME=VALUE")]
    pub arguments: Vec<String>,
    /// Use the tool, operation or skill with this exact name. It is required to call one that may change something
    #[arg(long, value_name = "NAME")]
    pub tool: Option<String>,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args)]
pub struct InitArgs {
    /// The folder that is served as the site, or the project's root
    #[arg(value_name = "DIR")]
    pub directory: PathBuf,
    /// Add or refresh the entry for this MCP server, OpenAPI document, A2A agent or file of the site; repeatable
    #[arg(long, value_name = "URL|FILE")]
    pub from: Vec<String>,
    /// Print the changes as a diff, and write nothing
    #[arg(long)]
    pub diff: bool,
    #[command(flatten)]
    pub settings: Settings,
}
