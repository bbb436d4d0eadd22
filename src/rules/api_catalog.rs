//! RFC 9727 API catalogs.

use super::Sink;
use crate::facts::Facts;
use crate::facts::artifacts::ArtifactDocument;
use crate::site::artifact::ArtifactKind;
use crate::site::artifact::api_catalog::{ApiCatalogFault, flaw};
use crate::text::quote;

const SHAPE: &str =
    "{\"linkset\": [{\"anchor\": \"<the API's URL>\", \"service-desc\": [{\"href\": \"<its OpenAPI document>\"}]}]}";

/// `api-catalog-invalid`
pub fn api_catalog_invalid(content: &ArtifactDocument, _: &Facts, out: &mut Sink) {
    let ArtifactDocument { kind: ArtifactKind::ApiCatalog, root, .. } = *content else { return };
    let (node, cause) = match flaw(root) {
        None => return,
        Some(ApiCatalogFault::NoLinkset(node)) => (node, "it has no `linkset` array".into()),
        Some(ApiCatalogFault::MalformedTargets(targets)) => {
            let relation = quote(targets.own_key().map_or("", |key| key.text()));
            (targets, format!("{relation} is not an array of objects with `href`"))
        }
        Some(ApiCatalogFault::RelationAsValue(relation)) => {
            (relation, "a link names its relation in `rel`, where a linkset has a member of that name".into())
        }
        Some(ApiCatalogFault::NoLinks(linkset)) => {
            (linkset, "it has no `item`, `service-desc` or `service-doc` link".into())
        }
    };
    out.report(
        node,
        format!("a client gets no API from the catalog: {cause}"),
        format!("Write each API as in {SHAPE}."),
    );
}
