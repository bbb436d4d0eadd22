//! Recognises the hosts' deploy commands in a shell script, which is split into words and never run.

use super::DeployTool;
use crate::hosting::HostChoice;

const PROGRAMS: [&str; 5] = ["gh-pages", "gh-deploy", "wrangler", "netlify", "vercel"];

/// The words that may come before a program's name, as in `pnpm exec wrangler`.
const RUNNERS: [&str; 13] =
    ["npx", "npm", "pnpm", "pnpx", "yarn", "bun", "bunx", "dlx", "exec", "uv", "poetry", "run", "python"];

/// The most commands of one script that are looked at.
const MAX_COMMANDS: usize = 500;

pub struct DeployCommand {
    pub host: HostChoice,
    pub tool: DeployTool,
    /// The path to which earlier `cd` commands lead.
    pub changes_to: String,
    pub folder: Option<String>,
}

/// A quick test that spares parsing most files.
pub fn may_deploy(text: &str) -> bool {
    PROGRAMS.iter().any(|program| text.contains(program))
}

pub fn find(script: &str) -> Vec<DeployCommand> {
    let script = script.replace("\\\n", " ");
    let lines = script.lines().filter(|line| !line.trim_start().starts_with('#'));
    let mut changes_to = String::new();
    let mut found = Vec::new();
    for command in lines.flat_map(|line| line.split(['&', ';', '|'])).take(MAX_COMMANDS) {
        let words = command.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
        let words: Vec<&str> = words.skip_while(|word| precedes_program(word)).collect();
        if let ["cd", folder] = words[..] {
            changes_to += &format!("{folder}/");
        } else if let Some(command) = recognise(&words, &changes_to) {
            found.push(command);
        }
    }
    found
}

fn precedes_program(word: &str) -> bool {
    RUNNERS.contains(&word) || word.starts_with('-') || word.contains('=')
}

fn recognise(words: &[&str], changes_to: &str) -> Option<DeployCommand> {
    let (program, arguments) = words.split_first()?;
    let program = program.rsplit('/').next()?.split('@').next()?;
    let command = |host, tool, folder: Option<&str>| {
        Some(DeployCommand { host, tool, changes_to: changes_to.into(), folder: folder.map(String::from) })
    };
    // A preview's host need not be that of the real site.
    let is_for_production = arguments.iter().any(|argument| argument.starts_with("--prod"));
    match (program, arguments) {
        ("gh-pages", _) => {
            let keeps_dotfiles = arguments.contains(&"--dotfiles") || arguments.contains(&"-t");
            let folder = option_value(arguments, "-d", "--dist")?;
            command(HostChoice::GithubPages, DeployTool::GhPagesCommand { keeps_dotfiles }, Some(folder))
        }
        ("mkdocs", ["gh-deploy", ..]) => command(HostChoice::GithubPages, DeployTool::Plain, Some("site")),
        ("wrangler", ["pages", "deploy" | "publish", rest @ ..]) => {
            let folder = rest.first().copied().filter(|word| !word.starts_with('-'));
            command(HostChoice::CloudflarePages, DeployTool::Plain, folder)
        }
        ("netlify" | "netlify-cli", ["deploy", ..]) if is_for_production => {
            command(HostChoice::Netlify, DeployTool::Plain, option_value(arguments, "-d", "--dir"))
        }
        ("vercel", [first, ..]) if is_for_production && (*first == "deploy" || first.starts_with('-')) => {
            command(HostChoice::Vercel, DeployTool::Plain, None)
        }
        _ => None,
    }
}

/// The value of `-d dist`, `--dir dist` or `--dir=dist`.
fn option_value<'a>(arguments: &[&'a str], short: &str, long: &str) -> Option<&'a str> {
    if let Some(position) = arguments.iter().position(|argument| *argument == short || *argument == long) {
        return arguments.get(position + 1).copied();
    }
    let value = arguments.iter().find_map(|argument| argument.strip_prefix(long)?.strip_prefix('='))?;
    Some(value.trim_matches(['"', '\'']))
}
