//! Prints the changes that `--diff` previews.

use std::io::IsTerminal;

use super::{CommandError, print, tell};
use crate::author::Change;
use crate::hosting::is_fixable_config;
use crate::secrets::Secrets;
use crate::text;

/// The diff of a file must apply, so it is exact unless it goes to a terminal. Any other diff is masked and escaped.
pub fn show(changes: &[Change], secrets: &Secrets) -> Result<(), CommandError> {
    for change in changes {
        let diff = change.diff();
        if change.path.is_none() || std::io::stdout().is_terminal() {
            print(&escape(&masked(&diff, change, secrets)))?;
            continue;
        }
        let has_secret = |diff: &str| masked(diff, change, secrets) != diff;
        // Less context may leave the secret out. Git needs at least one line on each side.
        let diff = if has_secret(&diff) { change.diff_with_context(1) } else { diff };
        if has_secret(&diff) {
            tell(&format!(
                "warning: the diff of {} holds what looks like a secret, which it needs in order to apply",
                change.name
            ));
        }
        print(&diff)?;
    }
    Ok(())
}

fn masked(diff: &str, change: &Change, secrets: &Secrets) -> String {
    let (names, hunks) = diff.split_at(diff.find("\n@@").unwrap_or(0));
    let hunks = if is_fixable_config(&change.name) { secrets.mask_settings(hunks) } else { secrets.mask_source(hunks) };
    format!("{}{hunks}", secrets.mask(names))
}

/// Keeps a terminal and a CI runner from acting on the text. Tabs are kept.
fn escape(diff: &str) -> String {
    let mut escaped = String::new();
    for line in diff.lines() {
        let fields: Vec<String> = line.split('\t').map(text::printable).collect();
        // GitHub Actions would take a context line that starts with `::` for a workflow command.
        escaped += &fields.join("\t").replacen(" ::", " : :", 1);
        escaped.push('\n');
    }
    escaped
}
