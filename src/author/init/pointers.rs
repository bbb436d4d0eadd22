//! The Agentmap line and the home page's link.

use serde_json::{Value, json};
use url::Url;

use super::folder::Folder;
use super::{EditError, Note, Plan};
use crate::author::Change;
use crate::collect::discovery::page;
use crate::document::{BOM, Edit, Effect, line_end};
use crate::web::{robots, under};

const ROBOTS: &str = "/robots.txt";
const HOME_PAGE: &str = "/index.html";

pub fn add(folder: &Folder, plan: &mut Plan) {
    let catalog = under(folder.base, plan.catalog_path);
    let link = format!("<link rel=\"ard\" href=\"{}\">", catalog.path());
    let outcomes = [
        (add_agentmap(folder, &catalog), "the site's robots.txt", agentmap_line(&catalog)),
        (add_link(&folder.of_home_page(), &link), "the home page's head", link),
    ];
    for (outcome, place, text) in outcomes {
        match outcome {
            Ok(Some(change)) => plan.add_change(change),
            Ok(None) => {}
            Err(cause) => plan.notes.push(Note::ByHand { cause, place, text }),
        }
    }
}

fn agentmap_line(catalog: &Url) -> String {
    format!("Agentmap: {catalog}")
}

fn add_agentmap(folder: &Folder, catalog: &Url) -> Result<Option<Change>, EditError> {
    if folder.base.path() != "/" {
        return Err(EditError::NotAtRoot);
    }
    if let Some(source) = folder.deployment.other_source(ROBOTS) {
        return Err(EditError::AnsweredElsewhere { path: ROBOTS, reason: source.reason });
    }
    let before = folder.read(ROBOTS)?.unwrap_or_default();
    if robots::lines(before.trim_start_matches(BOM)).any(|line| line.key.eq_ignore_ascii_case("agentmap")) {
        return Ok(None);
    }
    let end = line_end(&before);
    let lacks_last_line_end = !before.is_empty() && !before.ends_with(['\r', '\n']);
    let separator = if lacks_last_line_end { end } else { "" };
    let effect = Effect::ExtendMember { name: "lines".into(), items: vec![json!(["Agentmap", catalog.as_str()])] };
    let edit = Edit::insert(before.len(), format!("{separator}{}{end}", agentmap_line(catalog))).intending("", effect);
    let after = Edit::apply_checked(&before, &[edit], |text| Some(robots_content(text)));
    folder.change(ROBOTS, &before, after).map(Some)
}

fn robots_content(text: &str) -> Value {
    json!({"lines": robots::lines(text).map(|line| json!([line.key, line.value])).collect::<Value>()})
}

fn add_link(folder: &Folder, link: &str) -> Result<Option<Change>, EditError> {
    let before = folder.read(HOME_PAGE)?.ok_or(EditError::NoHomePage)?;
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
    let edit = Edit::insert(anchor.end, format!("{lead}{link}")).intending("/ard", Effect::Become(1.into()));
    let after = Edit::apply_checked(&before, &[edit], |html| Some(count_links(html)));
    folder.change(HOME_PAGE, &before, after).map(Some)
}

/// How many links to a catalog a page has, by their relation.
fn count_links(html: &str) -> Value {
    let links = page::scan(html).links;
    let ard = links.iter().filter(|link| link.relations.contains(&"ard")).count();
    json!({"ard": ard, "other": links.len() - ard})
}
