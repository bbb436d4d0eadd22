//! The Agentmap line and the home page's link.

use std::path::Path;

use super::folder::Folder;
use super::{EditError, Note, Plan};
use crate::author::Change;
use crate::collect::discovery::page;
use crate::document::{BOM, line_end};
use crate::profiles::specs::ARD_PATH;
use crate::web::robots;
use crate::web::under;

pub fn add(folder: &Folder, home_page: &Path, plan: &mut Plan) {
    let catalog = under(folder.base, ARD_PATH);
    let line = format!("Agentmap: {catalog}");
    let link = format!("<link rel=\"ard\" href=\"{}\">", catalog.path());
    let outcomes = [
        (agentmap(folder, &line), "robots.txt", line),
        (add_link(folder, home_page, &link), "the home page's head", link),
    ];
    for (outcome, place, text) in outcomes {
        match outcome {
            Ok(change) => plan.changes.extend(change),
            Err(cause) => plan.notes.push(Note::ByHand { cause, place, text }),
        }
    }
}

fn agentmap(folder: &Folder, line: &str) -> Result<Option<Change>, EditError> {
    if folder.base.path() != "/" {
        return Err(EditError::NotAtRoot);
    }
    let path = folder.root.join("robots.txt");
    let before = folder.read(&path)?.unwrap_or_default();
    if robots::lines(before.trim_start_matches(BOM)).any(|line| line.key.eq_ignore_ascii_case("agentmap")) {
        return Ok(None);
    }
    let end = line_end(&before);
    let lacks_last_line_end = !before.is_empty() && !before.ends_with(['\r', '\n']);
    let separator = if lacks_last_line_end { end } else { "" };
    Ok(Some(Change::of_file(path, &before, format!("{before}{separator}{line}{end}"))))
}

fn add_link(folder: &Folder, path: &Path, link: &str) -> Result<Option<Change>, EditError> {
    let before = folder.read(path)?.ok_or(EditError::NoHomePage)?;
    let markup = page::scan(&before);
    if markup.links.iter().any(|link| link.relations.contains(&"ard")) {
        return Ok(None);
    }
    let anchor = markup.head_anchor.ok_or(EditError::NoHead)?;
    let (head, tail) = before.split_at(anchor.end);
    // Of the anchor's line and the next, the deeper is a child of the head.
    let indent = [&head[..anchor.start], &tail[..tail.len() - tail.trim_start().len()]]
        .into_iter()
        .filter_map(|text| Some(text.rsplit_once(['\r', '\n'])?.1))
        .filter(|indent| indent.trim().is_empty())
        .max_by_key(|indent| indent.len());
    let lead = indent.map(|indent| format!("{}{indent}", line_end(&before))).unwrap_or_default();
    Ok(Some(Change::of_file(path.into(), &before, format!("{head}{lead}{link}{tail}"))))
}
