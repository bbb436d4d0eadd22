//! `--calls`.

use crate::calls::file::{self, ListedCall};
use crate::cli::CommandError;
use crate::cli::args::LintArgs;
use crate::files;

/// Reads the file that `--calls` names. Without that option, there are no calls.
pub fn read(args: &LintArgs) -> Result<Vec<ListedCall>, CommandError> {
    let Some(path) = &args.settings.calls else { return Ok(Vec::new()) };
    if path == "-" && args.typed.iter().any(|target| target == "-") {
        return Err("standard input can be read only once".into());
    }
    Ok(file::parse(path, files::read_text(path)?)?)
}
