//! `--calls`.

use super::targets::TargetText;
use crate::calls::file::{self, ListedCall};
use crate::cli::CommandError;
use crate::cli::args::LintArgs;
use crate::files;

/// Reads the file that `--calls` names. Without that option, there are no calls.
pub fn read(args: &LintArgs, targets: &[TargetText]) -> Result<Vec<ListedCall>, CommandError> {
    let Some(path) = &args.settings.calls else { return Ok(Vec::new()) };
    if targets.len() > 1 || args.targets.is_some() {
        return Err("--calls takes one target, named on the command line, since it acts on your own services".into());
    }
    if path == "-" && args.typed.iter().any(|target| target == "-") {
        return Err("standard input can be read only once".into());
    }
    Ok(file::parse(path, files::read_text(path)?)?)
}
