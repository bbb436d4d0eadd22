//! URN domain anchoring: what ties an identifier's publisher to this site.

use std::sync::Arc;

use url::Url;

use super::trust::{self, Endorsement};
use super::{FactInputs, Observations, Subject};
use crate::site::urn::{Urn, UrnFault, UrnGrammar};
use crate::site::{CatalogForm, EntryView, Site, StartingPoint};
use crate::web::hosts;

/// How the publisher in an entry's identifier relates to the site that lists the entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PublisherAnchor {
    /// The site owns the name, or its owner has signed.
    Own,
    /// There is no publisher to read, no site to compare it with, or a signature that was not checked.
    Unknown,
    /// The publisher is not a domain that one owner can hold.
    InvalidPublisher,
    /// The publisher is a placeholder, such as example.com.
    Placeholder,
    /// The publisher is a site such as github.com, whose users publish under its name.
    SharedNamespace,
    /// The publisher is someone else, and the artifact lives on that publisher's own domain.
    Relisted,
    /// Nothing ties the publisher to this site.
    Foreign,
}

/// The registrable domains whose names a catalog may use.
#[derive(Clone, Default)]
pub struct CatalogAuthority {
    domains: Vec<String>,
    /// The domains whose signature on the catalog could not be checked in this run.
    unchecked: Vec<String>,
}

/// The authority of each catalog, in the site's order. A signature on a catalog covers all of its entries.
pub fn authorities<'a>(inputs: &FactInputs<'a>, observations: &mut Observations<'a>) -> Vec<Arc<CatalogAuthority>> {
    let site = inputs.site;
    if site.scope.host().is_none() && !site.entries.is_empty() && site.starting_point != StartingPoint::Artifact {
        observations.skip_without_status(
            "anchoring",
            &site.address.uri,
            "the publisher's domain is unknown; pass --as DOMAIN",
        );
    }
    if site.has_inferred_address() {
        let reason = "a domain that was taken from the catalog cannot prove who publishes it; pass --as DOMAIN";
        observations.skip_without_status("anchoring", &site.address.uri, reason);
    }
    let owned = site.scope.host().into_iter().chain(inputs.options.publishers.iter().map(String::as_str));
    let site_authority =
        Arc::new(CatalogAuthority { domains: owned.map(hosts::registrable).collect(), unchecked: Vec::new() });
    let mut authorities: Vec<Arc<CatalogAuthority>> = Vec::new();
    for catalog in &site.catalogs {
        let mut authority = match catalog.form {
            CatalogForm::Inline(_, parent) => authorities[parent].clone(),
            _ => site_authority.clone(),
        };
        for host in catalog.served.iter().filter_map(|fetched| fetched.final_url().host_str()) {
            Arc::make_mut(&mut authority).domains.push(hosts::registrable(host));
        }
        if catalog.is_readable()
            && let Some(root) = catalog.root()
            && let Some((signer, endorsement)) = trust::check_root(inputs, root, observations)
        {
            let domain = hosts::registrable(&signer);
            match endorsement {
                Endorsement::None => {}
                Endorsement::Unchecked => Arc::make_mut(&mut authority).unchecked.push(domain),
                Endorsement::Verified | Endorsement::Complete => Arc::make_mut(&mut authority).domains.push(domain),
            }
        }
        authorities.push(authority);
    }
    authorities
}

pub fn anchor(
    site: &Site,
    entry: &EntryView,
    authority: &CatalogAuthority,
    endorsement: Endorsement,
    observations: &mut Observations,
) -> PublisherAnchor {
    let Some(urn) = entry.identifier.and_then(|identifier| Urn::parse(identifier.text())) else {
        return PublisherAnchor::Unknown;
    };
    let scope = &site.scope;
    let publisher = urn.publisher;
    if scope.host() == Some(publisher) && !entry.has_trust {
        return PublisherAnchor::Own;
    }
    if hosts::publisher_fault(publisher).is_some() {
        let breaks_grammar = publisher.is_empty()
            || matches!(urn.fault(UrnGrammar::NameAndKind), Some(UrnFault::PublisherCharacter(_) | UrnFault::NoName));
        return if breaks_grammar { PublisherAnchor::Unknown } else { PublisherAnchor::InvalidPublisher };
    }
    if scope.host().is_none() {
        return PublisherAnchor::Unknown;
    }
    if scope.is_foreign_placeholder(publisher) {
        return PublisherAnchor::Placeholder;
    }
    if site.has_inferred_address() {
        return PublisherAnchor::Unknown;
    }
    let domain = hosts::registrable(publisher);
    let artifact_domain = || Url::parse(entry.url?.text()).ok()?.host_str().map(hosts::registrable);
    if authority.domains.contains(&domain) || endorsement >= Endorsement::Verified {
        PublisherAnchor::Own
    } else if hosts::is_shared_namespace(&domain) {
        PublisherAnchor::SharedNamespace
    } else if artifact_domain().as_ref() == Some(&domain) {
        PublisherAnchor::Relisted
    } else if endorsement == Endorsement::Unchecked || authority.unchecked.contains(&domain) {
        let reason = format!("the signature of {domain} could not be checked");
        observations.skip(Subject::Entry(entry.index), "anchoring", &entry.catalog.document.address.uri, reason);
        PublisherAnchor::Unknown
    } else {
        PublisherAnchor::Foreign
    }
}
