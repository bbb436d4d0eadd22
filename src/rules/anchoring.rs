//! Whether the site may use the publisher's name in an identifier.

use super::Sink;
use crate::document::Node;
use crate::facts::Facts;
use crate::facts::anchoring::PublisherAnchor;
use crate::facts::entries::EntryFacts;
use crate::site::did;
use crate::text::quote;
use crate::web::hosts;

/// The entry's identifier and its publisher, if the publisher relates to the site as `anchor` says.
fn anchored<'a>(entry: &EntryFacts<'a>, anchor: PublisherAnchor) -> Option<(Node<'a>, &'a str)> {
    if entry.anchor != anchor {
        return None;
    }
    Some((entry.identifier?, entry.urn?.publisher))
}

fn own_domain<'f>(facts: &'f Facts) -> &'f str {
    facts.site.scope.host().unwrap_or("<your domain>")
}

fn use_own_domain(facts: &Facts) -> String {
    format!("Use your own domain, as in urn:air:{}:<name>.", own_domain(facts))
}

/// `urn-publisher-invalid`
pub fn urn_publisher_invalid(entry: &EntryFacts, facts: &Facts, out: &mut Sink) {
    if let Some((identifier, publisher)) = anchored(entry, PublisherAnchor::InvalidPublisher) {
        let cause = hosts::publisher_fault(publisher).unwrap_or_default();
        out.report(identifier, format!("the publisher {} {cause}", quote(publisher)), use_own_domain(facts));
    }
}

/// `placeholder`, as the publisher.
pub fn placeholder(entry: &EntryFacts, facts: &Facts, out: &mut Sink) {
    if let Some((identifier, publisher)) = anchored(entry, PublisherAnchor::Placeholder) {
        let help = format!("{} Check the entry's URL too.", use_own_domain(facts));
        out.report(identifier, format!("the publisher {} is a placeholder", quote(publisher)), help);
    }
}

/// `urn-foreign-publisher`
pub fn urn_foreign_publisher(entry: &EntryFacts, facts: &Facts, out: &mut Sink) {
    if let Some((identifier, publisher)) = anchored(entry, PublisherAnchor::Foreign) {
        let message = format!(
            "the identifier claims {}, but nothing ties that domain to {}",
            quote(publisher),
            own_domain(facts)
        );
        let help = format!(
            "{} If you own both, pass --publisher {}; a signature from that domain proves it to agents too.",
            use_own_domain(facts),
            hosts::registrable(publisher)
        );
        out.report(identifier, message, help).of_kind("foreign publisher");
    }
}

/// `urn-relisted`
pub fn urn_relisted(entry: &EntryFacts, facts: &Facts, out: &mut Sink) {
    let Some((identifier, publisher)) =
        anchored(entry, PublisherAnchor::Relisted).or(anchored(entry, PublisherAnchor::SharedNamespace))
    else {
        return;
    };
    let host = own_domain(facts);
    let domain = hosts::registrable(publisher);
    let message = match entry.anchor {
        PublisherAnchor::Relisted => format!("{host} re-lists resources that {domain} publishes"),
        _ => format!("{domain} is a shared namespace, so {host} cannot prove that it owns names under it"),
    };
    let help = "This is allowed. Registries may rank it below a listing on the publisher's own domain.";
    out.report(identifier, message, help).shared_cause(domain);
}

/// `urn-identity-mismatch`
pub fn urn_identity_mismatch(entry: &EntryFacts, _: &Facts, out: &mut Sink) {
    if !entry.has_trust {
        return;
    }
    let Some(identity) = entry.node.get("trustManifest").and_then(|manifest| manifest.string("identity")) else {
        return;
    };
    let Some(identifier) = entry.identifier else { return };
    let Some(urn) = entry.urn else { return };
    let publisher = urn.publisher;
    // `urn-publisher-invalid` reports a publisher that is no domain.
    if hosts::publisher_fault(publisher).is_some() {
        return;
    }
    match did::trust_domain(identity.text()) {
        Some(domain) if hosts::registrable(&domain) != hosts::registrable(publisher) => {
            let message =
                format!("the identity belongs to {}, but the publisher is {}", quote(&domain), quote(publisher));
            let help = format!("Use an identity under the publisher's domain, such as did:web:{publisher}.");
            out.report(identity, message, help)
                .of_kind("foreign identity")
                .related(identifier, "the publisher is named here");
        }
        Some(_) => {}
        None => out.skip(
            "identity",
            &identity.document().address.uri,
            "an identity names no domain to compare with the publisher",
        ),
    }
}
