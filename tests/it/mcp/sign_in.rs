//! From a 401 to the issuer.

use serde_json::{Value, json};

use super::site_with;
use crate::publisher::mcp::deployed::{ISSUER_METADATA, RESOURCE_METADATA, TOKEN, challenge, protect};
use crate::publisher::mcp::{Protocol, Server};
use crate::publisher::weather::{self, CARD};
use crate::publisher::{Reply, Route, Site};
use crate::support::{Workspace, lint, lint_with, merge};

const OPENID_METADATA: &str = "id.weather.test/.well-known/openid-configuration";

fn protected() -> Site {
    protect(&mut weather::site(), TOKEN).clone()
}

fn relocate<'a>(site: &'a mut Site, from: &str, to: &str) -> &'a mut Site {
    let reply = site.reply(from).unwrap().clone();
    site.remove(from).set(to, reply)
}

fn with_members<'a>(site: &'a mut Site, place: &str, members: Value) -> &'a mut Site {
    site.edit(place, |document| {
        members.as_object().unwrap().iter().for_each(|(name, value)| document[name] = value.clone())
    })
}

fn as_openid(site: &mut Site) -> &mut Site {
    let members = json!({
        "jwks_uri": "https://id.weather.test/keys",
        "subject_types_supported": ["public"],
        "id_token_signing_alg_values_supported": ["RS256"],
    });
    relocate(with_members(site, ISSUER_METADATA, members), ISSUER_METADATA, OPENID_METADATA)
}

#[test]
fn a_sound_chain_is_only_read_and_leaves_the_entry_unchecked() {
    let workspace = Workspace::serving(&protected());
    let run = workspace.lint("weather.test");
    run.assert_clean();
    assert_eq!(run.column("entries", "status")[0], "unchecked");
    assert!(run.column("skipped", "reason")[0].contains("authorization"));
    let to_issuer: Vec<String> = workspace.requests().into_iter().filter(|it| it.contains("id.weather")).collect();
    assert!(!to_issuer.is_empty() && to_issuer.iter().all(|it| it.starts_with("GET id.weather.test/")));
}

#[test]
fn every_location_of_the_metadata_is_tried() {
    lint(protected().set("/mcp", challenge(""))).assert_clean();
    let at_root = "/.well-known/oauth-protected-resource";
    lint(relocate(protected().set("/mcp", Reply::status(401)), RESOURCE_METADATA, at_root)).assert_clean();
    lint(as_openid(&mut protected())).assert_clean();
    for path in [
        "/.well-known/oauth-authorization-server/t",
        "/.well-known/openid-configuration/t",
        "/t/.well-known/openid-configuration",
    ] {
        let mut site = protected();
        with_members(&mut site, RESOURCE_METADATA, json!({"authorization_servers": ["https://id.weather.test/t"]}));
        with_members(as_openid(&mut site), OPENID_METADATA, json!({"issuer": "https://id.weather.test/t"}));
        lint(relocate(&mut site, OPENID_METADATA, &format!("id.weather.test{path}"))).assert_clean();
    }
}

#[test]
fn a_fault_in_the_metadata_is_shown_where_it_is() {
    #[rustfmt::skip]
    let cases = [
        (RESOURCE_METADATA, json!({"resource": "http://weather.test/mcp"}), "mcp-auth-metadata", "/resource", "endpoint is"),
        (RESOURCE_METADATA, json!({"resource": "https://weather.test/m"}), "mcp-auth-metadata", "/resource", "endpoint is"),
        (RESOURCE_METADATA, json!({"resource": "https://weather.test/mcp/"}), "mcp-auth-metadata", "/resource", "endpoint is"),
        (RESOURCE_METADATA, json!({"authorization_servers": []}), "mcp-auth-metadata", "", "`authorization_servers`"),
        (RESOURCE_METADATA, json!({"scopes_supported": null}), "mcp-auth-metadata", "/scopes_supported", "an array"),
        (RESOURCE_METADATA, json!({"authorization_servers": ["https://id.weather.test/token"]}), "mcp-auth-server", "/authorization_servers/0", "404"),
        (RESOURCE_METADATA, json!({"authorization_servers": ["http://localhost:9000"]}), "private-url", "/authorization_servers/0", "localhost"),
        (ISSUER_METADATA, json!({"issuer": "https://id.weather.test/"}), "mcp-auth-server", "/issuer", "trailing slash"),
        (ISSUER_METADATA, json!({"response_types_supported": ["token"]}), "mcp-auth-server", "/response_types_supported", "`code`"),
        (ISSUER_METADATA, json!({"token_endpoint": "https://keycloak.weather.test/token"}), "mcp-auth-server", "/token_endpoint", "cannot be reached"),
        (ISSUER_METADATA, json!({"token_endpoint": "/token"}), "url-invalid", "/token_endpoint", "relative"),
        (ISSUER_METADATA, json!({"authorization_endpoint": "http://localhost/a", "token_endpoint": "http://localhost/t"}), "private-url", "/authorization_endpoint", "localhost"),
    ];
    for (place, members, rule, pointer, words) in cases {
        let location = lint(with_members(&mut protected(), place, members)).only(rule, words)["location"].clone();
        assert!(location["uri"].as_str().unwrap().ends_with(place) && location["pointer"] == pointer, "{location}");
    }
}

#[test]
fn what_resembles_a_fault_in_the_metadata_is_none() {
    let lint_for_sdks = |site: &Site| lint_with(site, "weather.test --client python-sdk --client typescript-sdk");
    let origin = json!({"resource": "https://weather.test"});
    lint_for_sdks(with_members(&mut protected(), RESOURCE_METADATA, origin)).assert_clean();
    // A GET of an endpoint that takes only POSTs may be answered in any way.
    let elsewhere = json!({"token_endpoint": "https://api.weather.test/token"});
    lint_for_sdks(with_members(&mut protected(), ISSUER_METADATA, elsewhere)).assert_clean();
}

#[test]
fn metadata_that_clients_cannot_get_to_is_explained() {
    let page = || Reply::ok("text/html", "<!doctype html>");
    lint(protected().remove(RESOURCE_METADATA)).only("mcp-auth-metadata", "404");
    lint(protected().set(RESOURCE_METADATA, page())).only("mcp-auth-metadata", "web page");
    let naming = |url: &str| challenge(&format!("resource_metadata=\"{url}\""));
    lint(protected().set("/mcp", naming("https://weather.test/gone"))).only("mcp-auth-metadata", "give up");
    lint(protected().set("/mcp", naming(RESOURCE_METADATA))).only("mcp-auth-metadata", "not a URL");
    lint(protected().set("/mcp", naming("http://localhost:8000/x"))).only("private-url", "sends clients to");
    lint(&site_with(Reply::status(401).header("www-authenticate", "Basic realm=staging")))
        .only("mcp-auth-metadata", "password");
    lint(as_openid(&mut protected()).set(ISSUER_METADATA, page())).only("mcp-auth-server", "give up");
    lint(relocate(&mut protected(), ISSUER_METADATA, OPENID_METADATA)).only("mcp-auth-server", "`jwks_uri`");
    let mut moved = protected();
    relocate(&mut moved, ISSUER_METADATA, "api.weather.test/m")
        .set(ISSUER_METADATA, Reply::redirect("https://api.weather.test/m"));
    lint(&moved).only("mcp-auth-server", "another origin");
}

#[test]
fn a_server_that_protects_only_its_list_is_followed_too() {
    let server = Server::new(Protocol::Legacy).altered(|method, _| (method == "tools/list").then(|| challenge("")));
    let mut site = protected();
    let run = lint(site.set("/mcp", server));
    run.assert_clean();
    assert_eq!(run.column("entries", "status")[0], "unchecked");
    lint(site.remove(RESOURCE_METADATA)).only("mcp-auth-metadata", "401");
}

#[test]
fn the_chain_is_checked_with_a_token_too() {
    let mut site = protected();
    with_members(&mut site, ISSUER_METADATA, json!({"code_challenge_methods_supported": []}));
    let run = Workspace::serving(&site).lint(&format!("weather.test --header 'Authorization: Bearer {TOKEN}'"));
    run.only("mcp-auth-server", "S256");
    assert_eq!(run.list("entries")[0]["tools"], json!(["get_weather"]));
}

#[test]
fn only_a_header_that_was_meant_for_the_server_counts_as_refused() {
    let workspace = Workspace::serving(&protected());
    workspace.lint("weather.test --header 'Authorization: Bearer expired0123'").only("credentials-refused", "401");
    workspace.lint("weather.test --header 'X-Preview-Token: opensesame'").assert_clean();

    let declared = json!({"headers": [{"name": "X-Weather", "isSecret": true}]});
    let mut keyed = site_with(Reply::status(401));
    let workspace = Workspace::serving(keyed.edit(CARD, |card| merge(&mut card["remotes"][0], &declared)));
    workspace.lint("weather.test").assert_clean();
    workspace.lint("weather.test --header 'X-Weather: expired0123'").only("credentials-refused", "`x-weather`");
}

#[test]
fn a_document_that_refuses_the_token_is_more_than_blocked() {
    let mut site = weather::site();
    site.set("/openapi.yaml", Reply::status(401));
    lint(&site).only("artifact-blocked", "401");
    lint_with(&site, "weather.test --header 'Authorization: Bearer expired0123'")
        .only("credentials-refused", "openapi.yaml");
    lint_with(&site, "weather.test --header 'https://api.weather.test Authorization: Bearer expired0123'")
        .only("artifact-blocked", "401");
}

#[test]
fn the_issuers_own_endpoints_must_be_there() {
    let run = lint(protected().set("id.weather.test/token", Reply::status(502)));
    assert_eq!(run.only("mcp-auth-server", "502")["location"]["pointer"], "/token_endpoint");
    lint(protected().remove("id.weather.test/authorize")).only("mcp-auth-server", "no login page");
    // A login page may send a request without parameters anywhere, even to a page that is not there.
    lint(protected().set("id.weather.test/authorize", Reply::redirect("https://id.weather.test/error"))).assert_clean();
}

#[test]
fn a_document_that_is_refused_only_to_browsers_is_still_read() {
    let refusing_origins = |place: &str, status: u16| {
        let mut site = protected();
        let served = site.reply(place).unwrap().clone();
        let guard = Route::live(move |request| {
            let reply = if request.headers.contains_key("origin") { Reply::status(status) } else { served.clone() };
            std::future::ready(reply.whole())
        });
        lint(site.set(place, guard))
    };
    refusing_origins(RESOURCE_METADATA, 403).assert_clean();
    refusing_origins(ISSUER_METADATA, 403).assert_clean();
    refusing_origins(CARD, 403).only("cors", "403 Forbidden if `Origin` is sent");
    refusing_origins(CARD, 500).only("cors", "500");
    let run = refusing_origins(weather::CATALOG, 403);
    assert!(!run.rules().is_empty() && run.rules().iter().all(|rule| rule == "cors"), "{run:#?}");
    lint(protected().set(CARD, Reply::status(403))).only("artifact-blocked", "403");
}

#[test]
fn a_declared_key_does_not_excuse_the_oauth_that_a_challenge_promises() {
    let mut site = protected();
    let declared = json!({"headers": [{"name": "Authorization", "isSecret": true}]});
    site.edit(CARD, |card| merge(&mut card["remotes"][0], &declared));
    lint(&site).assert_clean();
    assert_eq!(lint(site.remove(RESOURCE_METADATA)).only("mcp-auth-metadata", "404")["severity"], "error");
    lint(site.set("/mcp", challenge(""))).assert_clean();
}

#[test]
fn a_static_key_that_works_is_enough_where_no_card_could_declare_it() {
    let server = Server::new(Protocol::Both);
    let workspace = Workspace::serving(&site_with(Route::live(move |request| {
        let has_key = request.headers.contains_key("authorization");
        std::future::ready(if has_key { server.answer(&request) } else { Reply::status(401).whole() })
    })));
    let with_key = format!("--header 'Authorization: Bearer {TOKEN}'");
    let run = workspace.lint(&format!("probe https://weather.test/mcp {with_key}"));
    run.assert_clean();
    assert_eq!(run.list("entries")[0]["clients"]["python-sdk"], "works");
    workspace.lint("probe https://weather.test/mcp").only("mcp-auth-metadata", "401");
    workspace.lint(&format!("weather.test {with_key}")).only("mcp-auth-metadata", "401");
}

#[test]
fn a_refused_token_is_told_the_scopes_that_it_needs() {
    let parameters = format!(r#"resource_metadata="https://weather.test{RESOURCE_METADATA}", scope="tides:read maps""#);
    let line = format!("weather.test --header 'Authorization: Bearer {TOKEN}'");
    lint_with(protected().set("/mcp", challenge(&parameters)), &line).only("credentials-refused", "`tides:read maps`");
    let forbidden = Reply { status: 403, ..challenge(&format!(r#"error="insufficient_scope", {parameters}"#)) };
    lint_with(protected().set("/mcp", forbidden), &line).only("credentials-refused", "`insufficient_scope`");
}

#[test]
fn a_challenge_that_names_the_issuers_metadata_is_told_so() {
    let mut site = protected();
    site.set("/mcp", challenge(&format!("resource_metadata=\"https://{ISSUER_METADATA}\"")));
    lint(&site).only("mcp-auth-metadata", "gives the authorization server's metadata");
    lint(site.remove(RESOURCE_METADATA)).only("mcp-auth-metadata", "is the authorization server's metadata");
}

#[test]
fn a_providers_customer_is_not_told_to_edit_the_providers_metadata() {
    for (host, advice) in [
        ("login.microsoftonline.com", "AzureProvider"),
        ("cognito-idp.eu-west-1.amazonaws.com", "AWSCognitoProvider"),
        ("accounts.google.com", "GoogleProvider"),
        ("microsoftonline.com.weather.test", "Accept client ID metadata documents"),
    ] {
        let mut site = protected();
        let metadata = ISSUER_METADATA.replace("id.weather.test", host);
        site.replace(RESOURCE_METADATA, "id.weather.test", host);
        relocate(&mut site, ISSUER_METADATA, &metadata).set(&format!("{host}/authorize"), Reply::status(400));
        site.edit(&metadata, |document| {
            *document = serde_json::from_str(&document.to_string().replace("id.weather.test", host)).unwrap();
            document["client_id_metadata_document_supported"] = false.into();
            document.as_object_mut().unwrap().remove("registration_endpoint");
        });
        let help = lint(&site).only("mcp-auth-registration", "client id")["help"].to_string();
        assert!(help.contains(advice), "{help}");
    }
}

#[test]
fn a_bare_endpoint_has_no_card_to_point_at() {
    let mut site = weather::site();
    protect(&mut site, TOKEN)
        .edit(RESOURCE_METADATA, |metadata| metadata["resource"] = "https://weather.test/v2".into());
    let run = Workspace::serving(&site).run("probe https://weather.test/mcp --format json");
    let finding = run.only("mcp-auth-metadata", "/v2");
    assert_eq!(finding["related"], json!([]));
}
