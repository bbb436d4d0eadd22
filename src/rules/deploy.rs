//! Whether the live site serves what is in the build, and whether the build lists all that it holds.

use std::sync::Arc;

use super::Sink;
use crate::document::{Document, Language};
use crate::facts::Facts;
use crate::facts::deploy::{DeployMismatch, LiveDifference};
use crate::facts::privacy::may_quote;
use crate::facts::{standard_paths, unlisted};
use crate::site::Site;
use crate::site::artifact::recognise;
use crate::site::standard_paths::StandardPath;
use crate::text::{self, quote};

/// A larger document is compared as it is written, without being reformatted.
const MAX_REFORMATTED_BYTES: usize = 1 << 20;
const MAX_RAW_DIFF_LENGTH: usize = 1 << 16;

/// `deploy-mismatch`
pub fn deploy_mismatch(site: &Site, facts: &Facts, out: &mut Sink) {
    for mismatch in &facts.deploy.mismatches {
        let (message, help) = describe(mismatch);
        let finding = out.report(mismatch.built.place(0..0), message, help).once_per(&mismatch.built.address.uri);
        if let LiveDifference::Content(served) = mismatch.how
            && may_quote(mismatch.built, site)
        {
            let built_text = comparable(mismatch.built);
            let live_text = comparable(served);
            finding.detail(text::diff(&mismatch.file.address.uri, &built_text, &mismatch.live.address.uri, &live_text));
        } else {
            finding.trace(mismatch.live);
        }
    }
    for pointer in &facts.deploy.lost_pointers {
        if let Some(place) = pointer.advertisement() {
            let message = format!("{} is in the build but not on the live site", pointer.mechanism.noun());
            out.report(
                place.clone(),
                message,
                "The deploy has not finished, or the host or framework rewrites this file.",
            );
        }
    }
}

/// `artifact-unlisted`
pub fn artifact_unlisted(site: &Site, _: &Facts, out: &mut Sink) {
    let at_standard_paths = standard_paths::unlisted(site);
    for document in unlisted::find(site) {
        let name = &document.address.uri;
        let recognised = document.root().and_then(recognise);
        let standard = at_standard_paths.iter().find(|standard| Arc::ptr_eq(standard.document, &document));
        let (what, help) = match (recognised, standard) {
            (Some(found), _) if !site.live => (found.name, list_with_init(site, name)),
            (_, Some(standard)) => (standard.answer.at.name, list_by_hand(site, standard.answer.at)),
            _ => continue,
        };
        let message = format!("{name} is {what} that no catalog lists");
        let finding = out.report(document.place(0..0), message, format!("If agents should find it, {help}."));
        if let Some(standard) = standard {
            finding.about(standard.subject);
        }
    }
}

fn list_with_init(site: &Site, file: &str) -> String {
    let public = match &site.scope.base {
        Some(base) if site.scope.host().is_some() => base.as_str().trim_start_matches("https://").trim_end_matches('/'),
        _ => "DOMAIN",
    };
    format!("list it: `ard-lint init {} --as {public} --from {file}`", site.address.uri)
}

fn list_by_hand(site: &Site, at: &StandardPath) -> String {
    format!("add an entry with the `type` {} and the `url` {}", quote(at.media_type), site.scope.example(at.path))
}

fn describe(DeployMismatch { file, live, how, .. }: &DeployMismatch) -> (String, &'static str) {
    let missing = || format!("{} is in the build but not on the live site: {}", live.url.path(), live.cause());
    let unreadable = || format!("{} could not be compared with the build: {}", live.address.uri, live.cause());
    match how {
        LiveDifference::Content(_) => (
            format!("{} differs from {} in the build", live.address.uri, file.address.uri),
            "The deploy has not finished, or a cache serves the old version. Pass --wait to retry, or purge the cache.",
        ),
        LiveDifference::Missing if live.url.path().contains("/.") => (
            missing(),
            "The upload probably drops hidden folders such as .well-known. For actions/upload-pages-artifact set `include-hidden-files: true`; otherwise look for a dotfile rule, or add .nojekyll.",
        ),
        LiveDifference::Missing => {
            (missing(), "Check that the deploy has finished (--wait retries), and that it uploads this file.")
        }
        LiveDifference::Unreadable if live.status() == Some(403) => {
            (unreadable(), "Object stores answer 403 for a missing file. Check that the deploy uploads it.")
        }
        LiveDifference::Unreadable => {
            (unreadable(), "Make the live copy readable. If the deploy is still under way, --wait retries.")
        }
    }
}

/// A document's text for a diff. It is reformatted where possible, so that the diff shows no change of layout.
fn comparable(document: &Arc<Document>) -> String {
    if let Some(root) = document.root()
        && document.language != Language::FrontMatter
        && document.text().len() < MAX_REFORMATTED_BYTES
    {
        format!("{:#}\n", root.to_value())
    } else {
        text::clip(document.text(), MAX_RAW_DIFF_LENGTH).into()
    }
}
