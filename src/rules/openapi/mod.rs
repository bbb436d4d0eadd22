//! Whether an OpenAPI document, of version 2.0 to 3.2, is valid and of use to an agent.

mod faults;

use super::{Sink, hosting, json};
use crate::document::Node;
use crate::facts::analysis::DocumentAnalysis;
use crate::facts::artifacts::ArtifactDocument;
use crate::facts::openapi::references::{BrokenReference, ReferenceFault};
use crate::facts::servers::ServerFault;
use crate::facts::{DocumentText, Facts};
use crate::site::artifact::ArtifactKind;
use crate::site::artifact::service::PathAnswer;
use crate::text::{self, quote};

/// `openapi-invalid`
pub fn openapi_invalid(content: &ArtifactDocument, facts: &Facts, out: &mut Sink) {
    let ArtifactDocument { kind: ArtifactKind::OpenApi, root, .. } = *content else { return };
    let Some(DocumentAnalysis::OpenApi(api)) = content.analysis.as_deref() else {
        let message = "this is not an OpenAPI document: it has no `openapi` or `swagger` member";
        out.report(root, message, "Point the entry at the API's OpenAPI description, or correct its `type`.");
        return;
    };
    out.known_violations(root, &api.violations);
    for broken in out.first_of(root, &api.broken_references) {
        report_broken_reference(broken, facts, out);
    }
    for fault in out.first_of(root, &api.faults) {
        faults::report(fault, out);
    }
    for &(id, earlier) in out.first_of(root, &api.repeated_ids) {
        let message = format!("two operations have the `operationId` {}", quote(id.text()));
        out.report(id, message, "Give each its own. Agents use it as the tool's name.")
            .related(earlier, "first used here");
    }
}

fn report_broken_reference(broken: &BrokenReference, facts: &Facts, out: &mut Sink) {
    let reference = broken.reference;
    let subject = format!("the reference {}", quote(reference.text()));
    match broken.fault {
        ReferenceFault::NoSuchPart => {
            out.report(reference, format!("{subject} leads nowhere"), "Define it, or correct the reference.");
        }
        ReferenceFault::NotAnObject => {
            let message = format!("{subject} leads to a value that is not an object");
            out.report(reference, message, "Point it at the definition itself.");
        }
        ReferenceFault::Cycle => {
            let message = format!("{subject} leads only to references, and back to itself");
            out.report(reference, message, "Replace one of these references with the definition.");
        }
        ReferenceFault::MissingFile(fetched) => {
            let message = format!("{subject} leads nowhere: at {}, {}", fetched.url.path(), fetched.cause());
            let help = "Publish that file with the document, correct the reference, or publish the document bundled into one file.";
            hosting::explain_routing(out.report(reference, message, help), fetched, facts);
        }
    }
}

/// `openapi-invalid`, for YAML that does not parse.
pub fn openapi_invalid_as_yaml(text: &DocumentText, _: &Facts, out: &mut Sink) {
    if text.kind == ArtifactKind::OpenApi {
        json::report_yaml_fault(text, out);
    }
}

/// `openapi-unusable`
pub fn openapi_unusable(content: &ArtifactDocument, _: &Facts, out: &mut Sink) {
    let Some(DocumentAnalysis::OpenApi(api)) = content.analysis.as_deref() else { return };
    let root = content.root;
    if api.is_empty {
        let message = "the document has no operations, so an agent has nothing to call";
        out.report(root.get("paths").unwrap_or(root), message, "Describe the API's operations under `paths`.");
    } else if let Some(first) = api.undescribed.first() {
        let routes = text::list_first(api.undescribed.iter().map(|operation| quote(&operation.route())), "and");
        let message = format!("there is no `operationId`, summary or description for {routes}");
        out.report(
            first.method,
            message,
            "Add an `operationId` and a `summary`, so that an agent can tell what to call.",
        );
    }
    match content.server_fault {
        None => {}
        Some(ServerFault::Relative(server)) => {
            let message = "there is no absolute server URL, so an agent cannot tell where to send requests";
            out.report(server, message, "Give the server's full https:// URL.");
        }
        Some(ServerFault::PathsUnknown { server: None, paths }) => report_copy_without_server(root, paths, out),
        Some(ServerFault::PathsUnknown { server: Some(server), paths }) => {
            let answer = paths.iter().find_map(|path| path.get.as_ref()).unwrap_or(&paths[0].head);
            let outcome = if answer.status() == Some(200) { "it gives a web page".into() } else { answer.cause() };
            let message = format!(
                "the server has none of the document's paths that were tried: at {}, {outcome}",
                answer.address.uri
            );
            let help = "Agents append each path to the server's URL. Add the prefix that the API is mounted under, such as /v1, or remove one that is there twice.";
            out.report(server, message, help).key("paths");
        }
    }
}

fn report_copy_without_server(root: Node, asked: &[PathAnswer], out: &mut Sink) {
    let (member, example) = if root.has("openapi") {
        ("servers", "\"servers\": [{\"url\": \"https://<the API's host>\"}]")
    } else {
        ("host", "`host` and `schemes`")
    };
    let paths = text::list(asked.iter().map(|answer| quote(answer.head.url.path())), "or");
    let origin = asked[0].head.url.origin().ascii_serialization();
    let message = format!("the document has no `{member}`, so agents call {origin}, which has no API at {paths}");
    let help = format!("This looks like a copy, away from its API. Say where the API is, with {example}.");
    out.report(root, message, help).key(member);
}
