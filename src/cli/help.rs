//! Decides which options each command's `-h` and `--help` show.

use clap::{Arg, Command};

// These are the headings of `--help`.
pub const CHECKS: &str = "What to check";
pub const REPORTS: &str = "Reports";
pub const KNOWN_FINDINGS: &str = "Known findings";
pub const DEPLOYS: &str = "Deploys";
pub const RELEASES: &str = "Releases";
pub const PAST_THE_LOGIN: &str = "Past the login";
pub const REPAIRS: &str = "Repairs";
pub const MANY_TARGETS: &str = "Many targets";
pub const LIMITS: &str = "Limits";
pub const NETWORK: &str = "Network";
pub const UNDO: &str = "Undoing the configuration";

pub const EXAMPLES: &str = "\
Examples:
  ard-lint example.com                 Check what agents find on a live domain
  ard-lint dist --as example.com       Check a built site before it is deployed
  ard-lint probe localhost:3000/mcp    Check an MCP server that has no catalog
  ard-lint ard.json --fix              Repair a catalog in place
  ard-lint example.com --expect dist   Check that a deploy arrived whole

Exit status: 0 passed, 1 failed, 2 wrong usage or unreadable input.";

/// Makes `-h` show only the options that most people use, in one list. It must fit 50 lines of 80 columns.
pub fn shorten(command: Command) -> Command {
    let probe = ["format", "output", "fail-on", "ignore", "header", "verbose"];
    let lint = ["as", "online", "fix", "diff", "format", "output", "fail-on", "ignore", "header", "verbose"];
    show_only(command, &lint)
        .mut_subcommand("probe", |command| show_only(command, &probe))
        .mut_subcommand("try", |command| show_only(command, &["as", "format", "header", "verbose"]))
        .mut_subcommand("init", |command| show_only(command, &["as", "host", "header", "map"]))
}

/// An option with no heading is the subcommand's own, and is always shown.
fn show_only(command: Command, common: &[&str]) -> Command {
    command.mut_args(|arg| {
        let is_common = arg.get_long().is_some_and(|flag| common.contains(&flag));
        if is_common || arg.get_help_heading().is_none() { arg.help_heading(None) } else { arg.hide_short_help(true) }
    })
}

/// Hides the options that have no effect on `try`. They are still accepted.
pub fn adapt_to_try(arg: Arg) -> Arg {
    if arg.get_id() == "format" {
        return arg.help("Print the steps as human or json [default: human]").hide_possible_values(true);
    }
    let has_no_effect =
        matches!(arg.get_help_heading(), Some(REPORTS | KNOWN_FINDINGS | DEPLOYS | RELEASES | REPAIRS | MANY_TARGETS));
    let is_only_for_lint = matches!(arg.get_long(), Some("calls" | "register" | "no-register" | "no-unsafe-fixes"));
    arg.hide(has_no_effect || is_only_for_lint)
}

/// Hides the options that have no effect on `init`. They are still accepted.
pub fn adapt_to_init(arg: Arg) -> Arg {
    let has_effect = matches!(arg.get_help_heading(), None | Some(NETWORK))
        || matches!(arg.get_long(), Some("as" | "host" | "timeout" | "config" | "client-credentials"));
    arg.hide(!has_effect)
}
