//! A directory's hosting files, and the host's part in what other rules find.

use std::borrow::Cow;

use super::{Finding, Rule, Sink, own_server};
use crate::facts::Facts;
use crate::facts::discovery::well_known;
use crate::facts::failed_requests::{FailedRequest, RequestPurpose};
use crate::facts::hosting::{HostingFacts, unknown};
use crate::hosting::{ConfigFix, RequiredHeader, UnknownKind};
use crate::profiles::specs::ARD_PATH;
use crate::site::{FetchOutcome, Fetched, Site};
use crate::web::under;

/// A finding's help shows at most this many lines of host configuration.
const MAX_LINES: usize = 30;

/// `host-config`
pub fn host_config(_: &Site, facts: &Facts, out: &mut Sink) {
    let Some(hosting) = &facts.hosting else { return };
    for problem in hosting.folder.deployment.problems() {
        out.report(problem.place, problem.message, problem.help);
    }
}

/// `host-drops-file`
pub fn host_drops_file(_: &Site, facts: &Facts, out: &mut Sink) {
    let Some(hosting) = &facts.hosting else { return };
    for (fetched, dropped) in &hosting.dropped {
        let message = format!("{} will probably not be deployed: {}", fetched.address.uri, dropped.why);
        let finding = out.report(fetched.place(), message, dropped.help.clone()).shared_cause(dropped.key);
        if let Some(line) = &dropped.place {
            finding.related(line.clone(), "this leaves it out");
        }
        offer_fix(finding, dropped.fix.as_ref());
    }
}

/// `site-under-path`
pub fn site_under_path(site: &Site, facts: &Facts, out: &mut Sink) {
    let Some(hosting) = &facts.hosting else { return };
    let base = &hosting.folder.base;
    let root = under(base, "/");
    let is_root_unseen = well_known(site).any(|fetched| matches!(fetched.classify(), FetchOutcome::Skipped(_)));
    if *base == root || !is_root_unseen {
        return;
    }
    let Some(catalog) = well_known(site).find(|fetched| fetched.served().is_some_and(|response| !response.is_html()))
    else {
        return;
    };
    let message =
        format!("the site is under {}, but agents look for a catalog at the root, {root}{ARD_PATH}", base.path());
    let help = format!(
        "Give the site a domain of its own. Or, in the site at {root}, publish a copy of the catalog or add this to \
         robots.txt:\nAgentmap: {}",
        catalog.url
    );
    out.report(catalog.place(), message, help).shared_cause("site");
}

fn offer_fix(finding: &mut Finding, fix: Option<&ConfigFix>) {
    if let Some(fix) = fix {
        finding.shared_fix_in(fix.document.clone(), fix.edits.clone()).mark_unsafe();
    }
}

/// Points at the redirects and rewrites that sent a request elsewhere, and replaces the help with advice for this host.
pub fn explain_routing(finding: &mut Finding, fetched: &Fetched, facts: &Facts) {
    let Some(hosting) = &facts.hosting else { return };
    let causes = hosting.causes(fetched);
    if let Some(first) = causes.first() {
        finding.help = first.advice.into();
    }
    for cause in causes {
        if let Some(line) = cause.place {
            finding.related(line, cause.effect);
        } else {
            finding.message += &format!("; {}", cause.effect);
        }
    }
}

/// Keeps old baselines matching. The first release did not model fallback pages, so it reported the file as missing.
pub fn match_old_baselines(finding: &mut Finding, failed: &FailedRequest, facts: &Facts) {
    if facts.hosting.is_some() {
        let place = failed.place.clone();
        let path = failed.fetched.url.path();
        match failed.purpose {
            RequestPurpose::WellKnown => finding.add_legacy_identity(Rule::WellKnownMissing, place, ""),
            RequestPurpose::Pointer(pointer) => finding.add_legacy_identity(
                Rule::PointerBroken,
                pointer.advertisement().cloned().unwrap_or(place),
                path,
            ),
            _ => finding.add_legacy_identity(Rule::ArtifactUnreachable, place, ""),
        };
    }
}

/// Adds to a `no-catalog` finding the hosting rule that hides an existing catalog, or else where to put a new one.
pub fn explain_no_catalog(finding: &mut Finding, facts: &Facts) {
    let Some(hosting) = &facts.hosting else { return };
    let deployment = &hosting.folder.deployment;
    if let Some(hidden) = well_known(facts.site).find(|fetched| deployment.files.has(fetched.url.path())) {
        return explain_routing(finding, hidden, facts);
    }
    if facts.site.discovery.misplaced_catalogs.is_empty() {
        let folder = deployment.folder();
        let domain = facts.site.scope.host().unwrap_or("DOMAIN");
        let file = deployment.files.shown(ARD_PATH);
        let command = format!("ard-lint init {} --as {domain}", folder.display());
        let mut help = format!("Put one at {}: `{command}` writes it.", file.display());
        if let Some(name) = deployment.generator() {
            help += &format!(" If {name} generates it, check the built folder.");
        }
        finding.help = help.into();
    }
}

/// Points at the lines that set a wrong header, and replaces the help with the lines to add for this host.
pub fn explain_header(finding: &mut Finding, fetched: &Fetched, need: RequiredHeader, facts: &Facts) {
    let Some(hosting) = facts.hosting.as_ref().filter(|hosting| hosting.reply(fetched).is_some()) else {
        // A second CORS header would only double a wrong one.
        let has_cors =
            fetched.served().is_some_and(|response| response.header("access-control-allow-origin").is_some());
        if !(need == RequiredHeader::Cors && has_cors)
            && let Some(lines) = own_server::header_lines(fetched, need)
        {
            finding.help = format!("{}\n{lines}", finding.help).into();
        }
        return;
    };
    for line in hosting.header_lines(fetched, need) {
        finding.related(line, "this line sets it");
    }
    if let Some(advice) = hosting.header_advice(need) {
        let mut lines: Vec<&str> = advice.lines.lines().take(MAX_LINES + 1).collect();
        if lines.len() > MAX_LINES {
            lines[MAX_LINES] = "…";
        }
        let in_source = source_headers_hint(hosting, &advice.destination).unwrap_or_default();
        finding.help = format!("Add this to {}{in_source}:\n{}", advice.destination, lines.join("\n")).into();
        offer_fix(finding, advice.fix.as_ref());
    } else if let Some(host) = hosting.folder.deployment.host_title() {
        finding.help = format!("{host} takes no header rules. Give the file a name that ends in .json.").into();
    }
}

/// Names the `_headers` in the source folder too, because the next build overwrites the one in the built folder.
fn source_headers_hint(hosting: &HostingFacts, destination: &str) -> Option<String> {
    if !destination.ends_with("_headers") {
        return None;
    }
    let source = hosting.folder.deployment.source_folder()?;
    Some(format!(", and to {} so that the next build keeps it", source.join("_headers").display()))
}

/// The message and help of `no-catalog`, when a folder cannot tell whether there is one.
pub fn catalog_elsewhere(site: &Site) -> Option<(String, Cow<'static, str>)> {
    let mut unknowns = well_known(site).filter_map(|fetched| Some((fetched, unknown(fetched)?)));
    // A route in the site's code is the likeliest source, so it is preferred.
    let by_code = unknowns.clone().find(|(_, unknown)| unknown.source == UnknownKind::Code);
    let (fetched, unknown) = by_code.or_else(|| unknowns.next())?;
    let public = site.scope.host().unwrap_or("DOMAIN");
    let run_it = format!("the site and check that: `ard-lint http://localhost:3000 --as {public}`");
    let publish = format!("Otherwise publish one at {}.", site.scope.example(ARD_PATH));
    let help = match unknown.source {
        UnknownKind::Code => format!("Start {run_it}."),
        UnknownKind::CatchAll => format!("If that code serves the catalog, start {run_it}. {publish}"),
        UnknownKind::Build => {
            format!("If the build writes the catalog, build the site and check the built folder. {publish}")
        }
        UnknownKind::Host | UnknownKind::Config | UnknownKind::Limit => format!("To check it, {}.", unknown.advice()),
    };
    Some((format!("no catalog could be checked: at {}, {}", fetched.url.path(), unknown.reason), help.into()))
}
