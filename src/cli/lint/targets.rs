//! The targets of a run, and the options that make no sense with them.

use std::path::Path;

use url::Url;

use crate::cli::args::LintArgs;
use crate::cli::settings::Settings;
use crate::cli::{CommandError, tell};
use crate::files;
use crate::options::Options;
use crate::target::{Location, ServerCommand, Target, TargetError, are_several_origins};

/// A target as it was written. It is parsed late, so that a bad line of a list fails alone.
pub struct TargetText {
    pub text: Box<str>,
    /// Whether it is a line of the `--targets` list.
    pub is_listed: bool,
    /// The program that `probe --` names. `text` then only shows it.
    command: Option<Box<ServerCommand>>,
}

impl TargetText {
    pub fn parse(&self) -> Result<Target, TargetError> {
        if let Some(command) = &self.command {
            return Ok(Target::from_command(ServerCommand::clone(command)));
        }
        if self.is_listed { Target::from_list(&self.text) } else { Target::from_argument(&self.text) }
    }
}

pub fn gather(args: &LintArgs, options: &Options) -> Result<Vec<TargetText>, CommandError> {
    let mut targets = Vec::new();
    for text in &args.typed {
        // A mistake in an argument is wrong usage, and is refused before anything is checked.
        Target::from_argument(text)?;
        targets.push(TargetText { text: text.as_str().into(), is_listed: false, command: None });
    }
    if let Some(command) = &args.server_command {
        let text = command.shown().into();
        targets.push(TargetText { text, is_listed: false, command: Some(Box::new(command.clone())) });
    }
    let mut readers_of_stdin = args.typed.iter().filter(|text| *text == "-").count();
    if args.targets.as_ref().is_some_and(|path| path == "-") {
        readers_of_stdin += 1;
    }
    if readers_of_stdin > 1 {
        return Err("standard input can be read only once".into());
    }
    if let Some(path) = &args.targets {
        targets.extend(read_list(path)?);
    }
    if targets.is_empty() {
        return Err(match &args.targets {
            Some(path) => format!("{} lists no targets", path.display()).into(),
            None => "name a target, as in `ard-lint example.com`".into(),
        });
    }
    check_options(&targets, args, options)?;
    warn_of_withheld_secrets(&targets, options);
    Ok(targets)
}

/// Says why a preview will not get the secrets of the site that it stands for.
fn warn_of_withheld_secrets(targets: &[TargetText], options: &Options) {
    let Some(public) = options.public_address.as_ref().map(Url::origin) else { return };
    let has_secrets = options.network.origin_headers.iter().any(|(origin, _)| *origin == public)
        || options.client_credentials.iter().any(|credentials| credentials.server.origin() == public);
    let is_preview =
        |typed: &TargetText| typed.parse().is_ok_and(|target| target.url().is_some_and(|url| url.origin() != public));
    if options.network.distrusts_public_address && has_secrets && targets.iter().any(is_preview) {
        tell(&format!(
            "warning: the secrets for {} are not sent to a preview, because a pull request can change `as` in \
             ard-lint.toml; to send them, pass --as or --config",
            public.ascii_serialization()
        ));
    }
}

fn read_list(path: &Path) -> Result<Vec<TargetText>, CommandError> {
    let text = files::read_text(path)?;
    if text.contains('\0') {
        return Err(format!("{} is not plain text; save it as UTF-8", path.display()).into());
    }
    // Spreadsheets add quotes and separators, and joined files keep their byte order marks.
    let is_padding = |c: char| c.is_whitespace() || matches!(c, '"' | ',' | ';' | '\u{feff}' | '\u{200b}' | '\u{1a}');
    let mut targets = Vec::new();
    for line in text.split(['\r', '\n']) {
        let before_comment = line.split('#').next().unwrap_or_default();
        let target = before_comment.trim_matches(is_padding);
        if !target.is_empty() {
            targets.push(TargetText { text: target.into(), is_listed: true, command: None });
        }
    }
    Ok(targets)
}

/// Refuses the options that make no sense with these targets.
fn check_options(targets: &[TargetText], args: &LintArgs, options: &Options) -> Result<(), CommandError> {
    let parsed = || targets.iter().filter_map(|typed| typed.parse().ok());
    let origins = parsed().filter_map(|target| Some(target.url()?.origin()));
    if !options.network.headers.is_empty() && are_several_origins(origins) {
        return Err("--header and ARD_LINT_HEADERS go to one origin, but the targets are on several".into());
    }
    if let Some(option) = option_past_the_login(&args.settings)
        && (targets.len() > 1 || args.targets.is_some())
    {
        return Err(format!(
            "{option} takes one target, named on the command line, since it acts on your own services"
        )
        .into());
    }
    if args.fix && !args.diff && parsed().any(|target| matches!(target.location, Location::Web(_) | Location::Stdin)) {
        return Err(
            "--fix repairs files and directories; for a live site or standard input, --diff prints the repair".into()
        );
    }
    if options.expect.is_some() && parsed().all(|target| target.url().is_none()) {
        return Err("--expect compares a live site with a build, so the target must be a domain or URL".into());
    }
    Ok(())
}

fn option_past_the_login(settings: &Settings) -> Option<&'static str> {
    if settings.calls.is_some() {
        Some("--calls")
    } else if !settings.client_credentials.is_empty() {
        Some("--client-credentials")
    } else if settings.register {
        Some("--register")
    } else {
        None
    }
}
