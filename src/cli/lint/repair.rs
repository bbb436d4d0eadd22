//! `--fix` and `--diff`.

use super::targets::TargetText;
use crate::author::Change;
use crate::cli::{CommandError, CommandResult, Status, diff, tell};
use crate::engine::Engine;
use crate::engine::repair::{AllowedFixes, Repair};
use crate::text::count;

/// Does `--fix`. The lint that follows reports any line of a list that names no target.
pub async fn write(engine: &Engine, targets: &[TargetText], allowed: AllowedFixes) -> Result<(), CommandError> {
    for target in targets.iter().filter_map(|typed| typed.parse().ok()) {
        let repair = engine.repair(&target, allowed).await?;
        Change::write_all(&repair.changes, |change| tell(&format!("repaired {}", change.name)))?;
        tell_held_back(&repair);
    }
    Ok(())
}

/// Does `--diff`. It passes if each target was read to the end, and has nothing to repair.
pub async fn show(engine: &Engine, targets: &[TargetText], allowed: AllowedFixes) -> CommandResult {
    let mut passed = true;
    for typed in targets {
        let target = match typed.parse() {
            Ok(target) => target,
            Err(error) => {
                tell(&format!("error: {error}"));
                passed = false;
                continue;
            }
        };
        let repair = engine.repair(&target, allowed).await?;
        diff::show(&repair.changes, &repair.remaining.secrets)?;
        tell_held_back(&repair);
        let report = &repair.remaining.report;
        let changes = format!("{} would change", count(repair.changes.len(), "document"));
        let outcome = match report.why_incomplete() {
            Some(reason) if repair.changes.is_empty() => reason.into(),
            Some(reason) => format!("{changes}, but {reason}"),
            None => changes,
        };
        tell(&format!("checked {}: {outcome}; that leaves {}", report.target, report.metadata.counts));
        if !repair.changes.is_empty() || report.why_incomplete().is_some() {
            passed = false;
        }
    }
    Ok(Status::passed_if(passed))
}

fn tell_held_back(repair: &Repair) {
    if repair.held_back > 0 {
        tell(&format!(
            "{} held back, for needing a person's review; add --unsafe-fixes",
            count(repair.held_back, "repair")
        ));
    }
}
