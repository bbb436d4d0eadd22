//! A web page that is given in place of a skill or a card.

use url::Url;

use super::requests::report_failed_request;
use super::{Finding, Sink};
use crate::document::{Edit, Language};
use crate::facts::Facts;
use crate::facts::entries::EntryFacts;
use crate::facts::failed_requests::{FailedRequest, FailureCause};
use crate::site::artifact::ArtifactKind;
use crate::web::code_hosts;

const POINT_TO_SKILL: &str = "Point to the raw SKILL.md or to an archive of the skill.";

/// `artifact-is-web-page`
pub fn artifact_is_web_page(failed: &FailedRequest, _: &Facts, out: &mut Sink) {
    if failed.cause == FailureCause::WebPage && failed.purpose.is_skill() {
        let message = "the skill's URL gives a web page, which agents cannot install";
        let page = &failed.fetched.url;
        let help = raw_skill(page).map_or(POINT_TO_SKILL.into(), use_raw_file);
        offer_raw_file(report_failed_request(failed, message.into(), help, out).of_kind("web page"), page);
    }
}

/// `artifact-is-web-page`, for a link that was not followed.
pub fn artifact_is_web_page_by_its_url(entry: &EntryFacts, facts: &Facts, out: &mut Sink) {
    let Some(link) = entry.link().filter(|link| code_hosts::is_repository_page(link.text())) else { return };
    let Ok(page) = Url::parse(link.text()) else { return };
    let kind = entry.kind();
    if facts.site.artifact_of(entry.index).is_some() || !(kind.is_skill() || kind.is_parsed()) {
        return;
    }
    let help = if kind.is_skill() {
        raw_skill(&page).map_or(POINT_TO_SKILL.into(), use_raw_file)
    } else if let Some(raw) = code_hosts::raw_file(&page) {
        use_raw_file(raw)
    } else if kind == ArtifactKind::McpCard {
        "Point to the server's card. For a server that runs locally, point to its raw server.json.".into()
    } else {
        "Point to the raw file.".into()
    };
    let message = format!("the URL is a repository's web page, and not the {}", kind.noun());
    offer_raw_file(out.report(link, message, help).of_kind("web page"), &page);
}

fn raw_skill(page: &Url) -> Option<String> {
    code_hosts::raw_file(page).or_else(|| code_hosts::raw_file_in_folder(page, "SKILL.md"))
}

fn use_raw_file(raw: String) -> String {
    format!("Use the raw file: {raw}")
}

/// Offers to replace a file's page on a known code host with the file. A folder's page gets no fix, since nothing
/// shows what the folder holds.
fn offer_raw_file(finding: &mut Finding, page: &Url) {
    let Some(link) = finding.place.node() else { return };
    let is_page_itself = link.as_str().and_then(|text| Url::parse(text).ok()).as_ref() == Some(page);
    if is_page_itself
        && link.document().language == Language::Json
        && code_hosts::is_repository_page(page.as_str())
        && let Some(raw) = code_hosts::raw_file(page)
    {
        let edit = Edit::replace_string(link, &raw);
        finding.fix([edit]).mark_unsafe();
    }
}
