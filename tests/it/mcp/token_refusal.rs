//! What is said when `--client-credentials` gets a token that is refused, or gets none.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use crate::publisher::mcp::deployed::{
    CLIENT, ISSUER_METADATA, RESOURCE_METADATA, TOKEN_ENDPOINT, challenge, with_client,
};
use crate::publisher::{Reply, Site, weather};
use crate::support::{Run, Workspace, merge};

const KEYS: &str = "id.weather.test/keys";
const API: &str = "--client-credentials https://api.weather.test=https://id.weather.test --calls calls.toml";
const MCP: &str = "--client-credentials https://weather.test/mcp=https://id.weather.test";

/// A site whose issuer gives a sound JWT but for these claims. No service takes it.
fn issuing(changes: Value) -> Site {
    let mut claims = json!({"aud": ["https://weather.test/mcp", "https://api.weather.test"], "scope": "read"});
    merge(&mut claims, &changes);
    let token = format!("e30.{}.c2ln", URL_SAFE_NO_PAD.encode(claims.to_string()));
    let mut site = with_client(&mut weather::site()).clone();
    site.set(TOKEN_ENDPOINT, Reply::json(200, &json!({"access_token": token})));
    site.edit(ISSUER_METADATA, |metadata| metadata["jwks_uri"] = format!("https://{KEYS}").into());
    site.file(KEYS, json!({"keys": []})).set("/mcp", challenge(r#"error="invalid_token", scope="read""#));
    site
}

/// Gives the site an API that refuses every call, and that declares this kind of credential.
fn with_api(mut site: Site, scheme: Value) -> Site {
    let operation =
        json!({"operationId": "days", "summary": "The days", "responses": {"200": {"description": "Days"}}});
    let document = json!({
        "openapi": "3.1.0",
        "info": {"title": "Forecast", "version": "1.0.0"},
        "servers": [{"url": "https://api.weather.test"}],
        "security": [{"login": []}],
        "paths": {"/forecast": {"get": operation}},
        "components": {"securitySchemes": {"login": scheme}},
    });
    site.file("/openapi.yaml", document.to_string()).set("api.weather.test/forecast", Reply::status(401));
    site
}

fn lint(site: &Site, options: &str) -> Run {
    let workspace = Workspace::serving(site);
    workspace.write("calls.toml", "[[call]]\ntool = 'days'");
    workspace.command(&format!("weather.test {options} --format json")).envs(CLIENT).output().unwrap().into()
}

#[track_caller]
fn assert_help(run: &Run, rule: &str, words: &str) {
    let finding = run.only(rule, "");
    assert!(finding["help"].as_str().unwrap().contains(words), "{finding:#}");
}

#[test]
fn the_help_for_a_refused_token_names_its_cause() {
    let sound = || issuing(json!({}));
    let opaque = Reply::json(200, &json!({"access_token": "h7Lm2xQe90cB"}));
    let other_issuer = "https://id.weather.test/other";
    let mut trusting_another = sound();
    trusting_another.edit(RESOURCE_METADATA, |metadata| metadata["authorization_servers"] = json!([other_issuer]));
    let run = lint(&trusting_another, &format!("{MCP} --ignore mcp-auth-server"));
    assert_help(&run, "credentials-refused", "trusts the issuer `https://id.weather.test/other`");
    for (site, words) in [
        (issuing(json!({"aud": "account"})), "its audience is `account`"),
        (issuing(json!({"scope": "email"})), "lacks `read`"),
        (issuing(json!({"exp": 1})), "expired already"),
        (sound().set(TOKEN_ENDPOINT, opaque).clone(), "no JWT"),
        (sound().set(KEYS, Reply::status(404)).clone(), "keys at https://id.weather.test/keys cannot be fetched"),
        (sound().set("/mcp", challenge("")).clone(), "as if none had come"),
        (issuing(json!({"scope": "", "scp": ["read"]})), "both clocks"),
    ] {
        assert_help(&lint(&site, MCP), "credentials-refused", words);
    }
}

#[test]
fn a_refused_call_is_traced_to_the_token_only_if_it_takes_one() {
    let site = issuing(json!({"aud": "account"}));
    let by_token = with_api(site.clone(), json!({"type": "http", "scheme": "bearer"}));
    assert_help(&lint(&by_token, API), "call-failed", "its audience is `account`");
    let by_key = with_api(site, json!({"type": "apiKey", "in": "header", "name": "X-API-Key"}));
    assert_help(&lint(&by_key, API), "call-failed", "Renew the key");
}

#[test]
fn an_issuer_that_gives_no_token_is_reported_once() {
    let sound = || with_api(issuing(json!({})), json!({"type": "http", "scheme": "bearer"}));
    let refusal = Reply::json(401, &json!({"error": "invalid_client"}));
    let over_http = |metadata: &mut Value| metadata["token_endpoint"] = "http://id.weather.test:1/token".into();
    for (site, rule, words) in [
        (sound().set(TOKEN_ENDPOINT, refusal).clone(), "credentials-refused", "ARD_LINT_CLIENT_SECRET"),
        (sound().set(TOKEN_ENDPOINT, Reply::status(502)).clone(), "mcp-auth-server", "Start the authorization server"),
        (sound().set(ISSUER_METADATA, Reply::status(500)).clone(), "mcp-auth-server", "Start the service"),
        (sound().edit(ISSUER_METADATA, over_http).clone(), "mcp-auth-server", "X-Forwarded-Proto"),
    ] {
        let run = lint(&site, &format!("{MCP} {API}"));
        assert_help(&run, rule, words);
        assert_eq!((run.status, run.column("calls", "status")), (1, vec!["skipped".into()]));
    }
}
