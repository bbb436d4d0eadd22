//! Whether the site answers, and whether each way to a catalog leads to one.

use super::artifacts::server_error_help;
use super::requests::report_failed_request;
use super::{Sink, guesses, hosting};
use crate::document::Place;
use crate::facts::Facts;
use crate::facts::discovery::well_known;
use crate::facts::failed_requests::{FailedRequest, FailureCause, RequestPurpose};
use crate::facts::verdict::VerdictOutcome;
use crate::profiles::specs::ARD_PATH;
use crate::site::{CatalogPointer, FetchOutcome, Fetched, Site, UrlRefusal};
use crate::text;
use crate::transport::Failure;

/// `site-unreachable`
pub fn site_unreachable(failed: &FailedRequest, _: &Facts, out: &mut Sink) {
    let FailedRequest { purpose: RequestPurpose::Site, cause: FailureCause::Absent, fetched, place } = failed else {
        return;
    };
    let help = match &fetched.outcome {
        Err(Failure::NoSuchHost(_)) => "Check the spelling, and that the name has an A or AAAA record.",
        Err(Failure::Timeout(_)) => "Check that the server is up and no firewall drops robots, or raise --timeout.",
        _ => "Check that the server is up, and read its logs.",
    };
    report_failed_request(
        failed,
        format!("{} cannot be reached: {}", place.document.address.uri, fetched.cause()),
        help,
        out,
    );
}

/// `no-catalog`. This rule also fails a run whose real fault is ignored, because a run that checked nothing must not pass.
pub fn no_catalog(site: &Site, facts: &Facts, out: &mut Sink) {
    if site.has_catalog() {
        return;
    }
    let place = Place::whole(site.address.clone());
    let misses = &facts.observations.failed_catalog_requests;
    if let [(_, failed @ FailedRequest { purpose: RequestPurpose::Target, cause: FailureCause::Absent, fetched, .. })] =
        &misses[..]
    {
        let message = format!("there is no catalog at {}: {}", fetched.address.uri, fetched.cause());
        let help =
            server_error_help(fetched).unwrap_or("Check the URL, or give the bare domain to try every mechanism.");
        report_failed_request(failed, message, help, out);
    } else if facts.was_discovered() && misses.is_empty() && site.catalogs.is_empty() && site.exhausted.is_none() {
        if let Some((message, help)) = hosting::catalog_elsewhere(site) {
            out.report(place, message, help);
            return;
        }
        let message = nothing_found_message(site);
        let help = format!("{}{}", probe_hint(site), how_to_publish(site));
        hosting::explain_no_catalog(out.report(place, message, help), facts);
    } else {
        let cause = match misses.first() {
            Some((_, failed)) => format!(": at {}, {}", failed.fetched.address.uri, failed.fetched.cause()),
            None => String::new(),
        };
        let help =
            "An ignore, a level or the baseline hides the cause. Mend that: a run that checked nothing never passes.";
        out.report(place, format!("no catalog could be checked{cause}"), help);
    }
}

fn nothing_found_message(site: &Site) -> String {
    let within = match &site.folder {
        Some(folder) => format!(" in {}", folder.deployment.folder().display()),
        None => String::new(),
    };
    let attempts = well_known(site).map(|fetched| format!("{} ({})", fetched.url.path(), outcome(fetched)));
    let tried = text::list(attempts, "and");
    let others = if site.live { "robots.txt, the home page and DNS" } else { "robots.txt and the home page" };
    format!("no catalog was found{within}: tried {tried}; {others} lead to none")
}

fn outcome(fetched: &Fetched) -> String {
    match fetched.classify() {
        FetchOutcome::Served(response) if response.is_html() => "a web page".into(),
        FetchOutcome::OtherStatus(_) if fetched.response().is_some_and(|response| response.from_file) => {
            "no such file".into()
        }
        FetchOutcome::OtherStatus(status) => status.as_u16().to_string(),
        _ => fetched.cause(),
    }
}

/// Suggests `probe` if the target may be an MCP endpoint. An endpoint gives nothing to a GET, so it looks like a site
/// that has no catalog.
fn probe_hint(site: &Site) -> String {
    let Some(url) = &site.address.url else { return String::new() };
    let mentions_mcp = |text: &str| text.split(['/', '.', '-']).any(|word| matches!(word, "mcp" | "sse"));
    let may_be_endpoint =
        !url.path().ends_with('/') || mentions_mcp(url.path()) || url.host_str().is_some_and(mentions_mcp);
    if site.live && may_be_endpoint {
        format!("If this is an MCP endpoint, `ard-lint probe {}` checks it without one. ", site.address.uri)
    } else {
        String::new()
    }
}

fn how_to_publish(site: &Site) -> String {
    let publish = format!("Publish one at {}", site.scope.example(ARD_PATH));
    if let Some(stray) = site.discovery.misplaced_catalogs.first() {
        format!("There is one at {}, where agents do not look. Move it to /{ARD_PATH}.", stray.address.uri)
    } else if let Some(help) = well_known(site).find_map(server_error_help) {
        help.into()
    } else if well_known(site).all(|fetched| fetched.served().is_some()) {
        format!(
            "The host seems to answer every path with HTML, which hides a missing file. {publish}, and exempt it from that route."
        )
    } else {
        format!("{publish}. `ard-lint init DIR --as DOMAIN` writes one for a built site.")
    }
}

/// `no-reader`
pub fn no_reader(_: &Site, facts: &Facts, out: &mut Sink) {
    if facts.verdicts.values().any(|verdict| verdict.outcome == VerdictOutcome::Pass) {
        return;
    }
    let rejecting = || facts.verdicts.iter().filter(|(_, verdict)| verdict.outcome == VerdictOutcome::Fail);
    let Some((spec, nearest)) = rejecting().min_by_key(|(_, verdict)| verdict.reasons.len()) else { return };
    let Some(reason) = nearest.reasons.first() else { return };
    let Some(place) = reason.place.clone() else { return };
    let readers = text::list(rejecting().map(|(spec, _)| spec.profile().reader), "and");
    let message =
        format!("every reader that finds the catalog rejects it ({readers}); the nearest reason: {}", reason.sentence);
    let help = format!(
        "{} `--spec {}` shows all that this reader wants.",
        reason.help.as_deref().unwrap_or("Mend this."),
        crate::named::Named::id(*spec)
    );
    out.report(place, message, help).shared_cause("site");
}

/// `well-known-missing`
pub fn well_known_missing(failed: &FailedRequest, facts: &Facts, out: &mut Sink) {
    let cause = match (failed.purpose, failed.cause) {
        (RequestPurpose::WellKnown, FailureCause::Absent) => failed.fetched.cause(),
        (RequestPurpose::WellKnown, FailureCause::Empty) => "its catalog is empty".into(),
        _ => return,
    };
    let site = facts.site;
    let path = failed.fetched.url.path();
    let found = site.catalogs.iter().find(|catalog| catalog.entry_count() > 0).or(site.catalogs.first());
    let found = found.map_or("", |catalog| &catalog.document.address.uri);
    let help = format!("Serve the entries of {found} at {} too, as a copy or by a redirect.", site.scope.example(path));
    let help = server_error_help(failed.fetched).map_or(help, String::from);
    let finding =
        report_failed_request(failed, format!("agents that read only {path} find nothing: {cause}"), help, out);
    hosting::explain_routing(finding, failed.fetched, facts);
    guesses::copy_catalog(site, failed.fetched, finding);
}

/// `pointer-broken`
pub fn pointer_broken(failed: &FailedRequest, facts: &Facts, out: &mut Sink) {
    let FailedRequest { purpose: RequestPurpose::Pointer(pointer), cause: FailureCause::Absent, fetched, .. } = failed
    else {
        return;
    };
    let message = format!("{} names {}, but {}", pointer.mechanism.noun(), fetched.url, fetched.cause());
    let help = server_error_help(fetched).unwrap_or("Publish the catalog at that URL, or point to where it is now.");
    let finding = report_failed_request(failed, message, help, out);
    hosting::explain_routing(finding.key(fetched.url.path()), fetched, facts);
}

/// `pointer-malformed`
pub fn pointer_malformed(pointer: &CatalogPointer, facts: &Facts, out: &mut Sink) {
    let Some(place) = pointer.advertisement().cloned() else { return };
    if let Some((message, help)) = &pointer.flaw {
        out.report(place, message, help.clone());
        return;
    }
    if pointer.url().is_some() {
        return;
    }
    let cause = match &pointer.refusal {
        Some(UrlRefusal::Relative) => "it is relative",
        Some(UrlRefusal::Malformed(cause)) => cause,
        Some(UrlRefusal::OtherScheme(_)) => "it is not HTTPS",
        _ => return,
    };
    let help = format!("Give a full URL, such as {}.", facts.site.scope.example(ARD_PATH));
    out.report(place, format!("{} gives no usable URL: {cause}", pointer.mechanism.noun()), help);
}

/// `catch-all-route`
pub fn catch_all_route(failed: &FailedRequest, _: &Facts, out: &mut Sink) {
    if let FailedRequest { purpose: RequestPurpose::OtherWellKnown, cause: FailureCause::WebPage, fetched, place } =
        failed
    {
        let message = format!("{} answers with a web page, so agents that look there get HTML", fetched.address.uri);
        out.report(place.clone(), message, "Serve the catalog there too, or let the path answer 404.").once_per("site");
    }
}

/// `link-added-by-script`
pub fn link_added_by_script(site: &Site, _: &Facts, out: &mut Sink) {
    for place in &site.discovery.links_in_scripts {
        let message = "a script adds the page's only discovery link, so agents that run no scripts miss it";
        let help =
            format!("Put <link rel=\"ard\" href=\"/{ARD_PATH}\"> in the head of the HTML that the server sends.");
        out.report(place.clone(), message, help);
    }
}
