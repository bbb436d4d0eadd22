//! `--against` and `--write-snapshot`.

use std::path::Path;

use super::targets::TargetText;
use crate::cli::settings::Settings;
use crate::cli::{CommandError, CommandResult, Status, print_and_pass, tell};
use crate::engine::{EarlierRelease, Engine, read_snapshot};
use crate::files::{self, Destination, Identity};
use crate::surface::snapshot::WriteError;
use crate::surface::{Surface, UnreadReason, snapshot};
use crate::text::{self, count, quote};

/// Whether the snapshot that is compared with is also the one to write, as when the configuration names it.
pub fn is_renewal(settings: &Settings) -> bool {
    match (&settings.against, &settings.write_snapshot) {
        (Some(old), Some(new)) => Identity::of(Path::new(old)) == Identity::of(new),
        _ => false,
    }
}

pub async fn read_earlier(
    engine: &Engine,
    settings: &Settings,
    targets: &[TargetText],
) -> Result<Option<EarlierRelease>, CommandError> {
    if targets.len() > 1 && (settings.against.is_some() || settings.write_snapshot.is_some()) {
        return Err("--against and --write-snapshot take one target, since a snapshot is of one site".into());
    }
    let (Some(against), Some(target)) = (&settings.against, targets.first()) else { return Ok(None) };
    let is_first_snapshot = is_renewal(settings) && !Path::new(against).exists();
    if is_first_snapshot {
        return Ok(None);
    }
    Ok(Some(engine.read_earlier(against, &target.parse()?).await?))
}

/// Says why a file was not written, which fails the run.
pub fn not_written(path: &Path, cause: &str) -> Status {
    tell(&format!("{} was not written: {cause}", path.display()));
    Status::Failed
}

/// Passes if the snapshot was written.
pub fn write_snapshot(path: &Path, surface: &Surface) -> CommandResult {
    let file = match render_replacement(path, surface) {
        Ok(file) => file,
        Err(cause) => return Ok(not_written(path, &cause.to_string())),
    };
    if path == "-" {
        return print_and_pass(&file);
    }
    files::replace(path, file.as_bytes())?;
    tell(&format!("recorded {} in {}", count(surface.entries.len(), "entry"), path.display()));
    warn_of_unread(
        surface,
        UnreadReason::NotAsked,
        "it was not asked; run against the live site, or pass --online or --map",
    );
    warn_of_unread(surface, UnreadReason::Login, "it needs a login; pass --header or --client-credentials");
    warn_of_short_lists(surface);
    Ok(Status::Passed)
}

/// Gives the text of the new snapshot, or the reason why it must not replace what is at `path`.
fn render_replacement(path: &Path, surface: &Surface) -> Result<String, WriteError> {
    let file = snapshot::render(surface)?;
    let is_whole = surface.entries.iter().all(|entry| entry.offers.unread.is_none());
    if !is_whole
        && path != "-"
        && Destination::of(path) == Destination::File
        && let Ok(Some(old)) = read_snapshot(path)
    {
        snapshot::check_renewal(&old, surface)?;
    }
    if file.len() > files::MAX_SIZE {
        return Err(WriteError::TooLarge { limit: files::MAX_SIZE });
    }
    Ok(file)
}

fn warn_of_short_lists(surface: &Surface) {
    for entry in &surface.entries {
        let name = quote(&entry.label());
        for list in &entry.offers.unread_lists {
            tell(&format!("warning: the snapshot may lack some {list} of {name}, as only their first page is read"));
        }
    }
}

fn warn_of_unread(surface: &Surface, reason: UnreadReason, explanation: &str) {
    let unread = surface.entries.iter().filter(|entry| entry.offers.unread == Some(reason));
    let mut names: Vec<String> = unread.map(|entry| quote(&entry.label())).collect();
    if surface.unread == Some(reason) {
        names.push("a nested catalog".into());
    }
    if !names.is_empty() {
        tell(&format!("warning: the snapshot lacks what is behind {}, as {explanation}", text::list(names, "and")));
    }
}
