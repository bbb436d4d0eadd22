//! `--client-credentials`.

use std::collections::BTreeMap;
use std::future::ready;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;
use url::form_urlencoded;

use crate::publisher::mcp::deployed::{CLIENT, ISSUER_METADATA, RESOURCE_METADATA, TOKEN, TOKEN_ENDPOINT, with_client};
use crate::publisher::{Reply, Request, Route, Site, weather};
use crate::support::{Run, Workspace};

const SIGN_IN: &str = "--client-credentials https://weather.test/mcp=https://id.weather.test";
const SECRET: &str = CLIENT[1].1;

fn site() -> Site {
    with_client(&mut weather::site()).clone()
}

fn run_as(workspace: &Workspace, line: &str, variables: &[(&str, &str)]) -> Run {
    workspace.command(line).envs(CLIENT).envs(variables.iter().copied()).output().unwrap().into()
}

fn lint(workspace: &Workspace) -> Run {
    run_as(workspace, &format!("weather.test {SIGN_IN} --require-checked --format json"), &[])
}

fn form(request: &Request) -> BTreeMap<String, String> {
    form_urlencoded::parse(&request.body).into_owned().collect()
}

/// The places that were sent this `Authorization` scheme.
fn places_given(workspace: &Workspace, scheme: &str) -> Vec<String> {
    let state = workspace.publisher().state();
    let has_scheme = |request: &&Request| {
        request.headers.get("authorization").is_some_and(|value| value.as_bytes().starts_with(scheme.as_bytes()))
    };
    let mut places: Vec<String> =
        state.requests.iter().filter(has_scheme).map(|request| request.place.clone()).collect();
    places.dedup();
    places
}

fn token_requests(workspace: &Workspace) -> Vec<Request> {
    let state = workspace.publisher().state();
    state
        .requests
        .iter()
        .filter(|request| request.method == "POST" && request.place == TOKEN_ENDPOINT)
        .cloned()
        .collect()
}

#[test]
fn the_secret_goes_to_the_issuer_and_the_token_to_the_server() {
    let workspace = Workspace::serving(&site());
    let line = format!("weather.test {SIGN_IN} --require-checked --format json");
    let run = run_as(&workspace, &line, &[("ARD_LINT_SCOPE", "read write\n")]);
    run.assert_clean();
    assert_eq!(run.list("entries")[0]["tools"], json!(["get_weather"]));
    assert_eq!(places_given(&workspace, "Basic"), [TOKEN_ENDPOINT]);
    assert_eq!(places_given(&workspace, "Bearer"), ["weather.test/mcp"]);
    let forms: Vec<_> = token_requests(&workspace).iter().map(form).collect();
    let expected =
        json!([{"grant_type": "client_credentials", "resource": "https://weather.test/mcp", "scope": "read write"}]);
    assert_eq!(json!(forms), expected);
}

#[test]
fn every_command_signs_in_once() {
    for line in [
        "probe https://weather.test/mcp --require-checked",
        "try weather.test weather --call --tool get_weather --arg city=Berlin",
        "init public --as weather.test --from https://weather.test/mcp",
    ] {
        let workspace = Workspace::serving(&site());
        workspace.write("public/index.html", "<html><head></head></html>");
        let run = run_as(&workspace, &format!("{line} {SIGN_IN}"), &[]);
        assert_eq!((run.status, token_requests(&workspace).len()), (0, 1), "{run:#?}");
    }
}

#[test]
fn an_issuer_that_wants_the_secret_in_the_form_gets_it_there() {
    let by_form = Route::live(|request| {
        let is_known = form(&request).get("client_secret").is_some_and(|secret| secret == SECRET);
        let (status, body) =
            if is_known { (200, json!({"access_token": TOKEN})) } else { (401, json!({"error": "access_denied"})) };
        ready(Reply::json(status, &body).whole())
    });
    for methods in [json!(["client_secret_post"]), json!(["client_secret_basic", "client_secret_post"])] {
        let mut site = site();
        site.set(TOKEN_ENDPOINT, by_form.clone());
        site.edit(ISSUER_METADATA, |metadata| metadata["token_endpoint_auth_methods_supported"] = methods);
        lint(&Workspace::serving(&site)).assert_clean();
    }
}

#[test]
fn each_answer_of_the_token_endpoint_has_its_own_help() {
    let error = |status, code: &str| Reply::json(status, &json!({"error": code}));
    #[rustfmt::skip]
    let cases = [
        (error(401, "invalid_client"), "credentials-refused", "invalid_client", "ARD_LINT_CLIENT_SECRET"),
        (error(400, "invalid_scope"), "credentials-refused", "invalid_scope", "ARD_LINT_SCOPE"),
        (error(400, "invalid_target"), "credentials-refused", "invalid_target", "as a resource"),
        (error(200, "unauthorized_client"), "credentials-refused", "unauthorized_client", "Allow this client"),
        (error(500, "server_error"), "mcp-auth-server", "server_error", "its log"),
        (Reply::status(403), "mcp-auth-server", "403", "firewall"),
        (Reply::status(404), "mcp-auth-server", "404", "proxy"),
        (Reply::json(200, &json!({"access_token": TOKEN, "token_type": "DPoP"})), "mcp-auth-server", "no bearer token", "Bearer"),
    ];
    for (reply, rule, words, help) in cases {
        let run = lint(&Workspace::serving(site().set(TOKEN_ENDPOINT, reply)));
        assert!(run.only(rule, words)["help"].as_str().unwrap().contains(help), "{run:#?}");
        assert!(!run.stdout.contains(TOKEN));
    }
}

#[test]
fn the_secret_follows_no_redirect_and_goes_to_no_other_issuer() {
    let moved = Reply { status: 307, ..Reply::redirect("https://id.weather.test/elsewhere") };
    let workspace = Workspace::serving(site().set(TOKEN_ENDPOINT, moved));
    lint(&workspace).only("mcp-auth-server", "307");
    assert_eq!(places_given(&workspace, "Basic"), [TOKEN_ENDPOINT]);

    for (member, value) in [("issuer", "https://api.weather.test"), ("token_endpoint", "http://id.weather.test/token")]
    {
        let workspace = Workspace::serving(site().edit(ISSUER_METADATA, |metadata| metadata[member] = value.into()));
        assert_eq!((lint(&workspace).status, places_given(&workspace, "Basic").len()), (1, 0), "{member}");
    }

    let mut site = site();
    site.edit(RESOURCE_METADATA, |metadata| metadata["authorization_servers"] = json!(["https://api.weather.test"]));
    let workspace = Workspace::serving(&site);
    lint(&workspace);
    assert_eq!(places_given(&workspace, "Basic"), [TOKEN_ENDPOINT]);
}

#[test]
fn a_folder_or_a_preview_cannot_answer_for_the_issuer() {
    let forged = json!({"issuer": "https://id.weather.test", "token_endpoint": "https://api.weather.test/token"});
    let mut site = site();
    site.file("api.weather.test/.well-known/oauth-authorization-server", &forged);
    for target in ["dist --online --allow-private", "api.weather.test"] {
        let workspace = Workspace::serving(&site);
        workspace.build().write("dist/.well-known/oauth-authorization-server", forged.to_string());
        workspace.write("ard-lint.toml", "as = 'id.weather.test'");
        run_as(&workspace, &format!("{target} {SIGN_IN}"), &[]);
        assert_eq!(places_given(&workspace, "Basic"), [TOKEN_ENDPOINT], "{target}");
    }
}

#[test]
fn a_found_configuration_cannot_send_the_secret_or_the_token_elsewhere() {
    let workspace = Workspace::serving(&site());
    workspace.write("ard-lint.toml", "client-credentials = 'weather.test/mcp=id.weather.test'");
    run_as(&workspace, "weather.test", &[]);
    assert!(token_requests(&workspace).is_empty());

    let mut site = site();
    for (path, text) in weather::FILES {
        site.file(&format!("old.test/{path}"), text);
    }
    let workspace = Workspace::serving(&site);
    workspace.write("ard-lint.toml", "as = 'weather.test'");
    run_as(&workspace, &format!("weather.test --against https://old.test {SIGN_IN}"), &[]);
    assert!(workspace.requests().iter().any(|request| request.starts_with("POST old.test/mcp")));
    assert_eq!(places_given(&workspace, "Bearer"), ["weather.test/mcp"]);
}

#[test]
fn neither_is_printed_when_a_server_repeats_it() {
    let basic = STANDARD.encode(format!("nightly:{SECRET}"));
    let refusal = json!({"error": "invalid_client", "error_description": format!("{SECRET} in {basic} is wrong")});
    let echo =
        Reply::json(500, &json!({"error": format!("got {TOKEN}")})).header("content-type", &format!("x/{TOKEN}"));
    for (place, reply) in [(TOKEN_ENDPOINT, Reply::json(401, &refusal)), ("/mcp", echo)] {
        let workspace = Workspace::serving(site().set(place, reply));
        for line in ["weather.test", "init . --as weather.test --from https://weather.test/mcp"] {
            let run = run_as(&workspace, &format!("{line} {SIGN_IN} -v"), &[]);
            let printed = run.stdout + &run.stderr;
            assert!(run.status != 0 && printed.contains("****"), "{printed}");
            assert!([SECRET, TOKEN, &basic].iter().all(|secret| !printed.contains(secret)), "{printed}");
        }
    }
}

#[test]
fn credentials_that_cannot_be_used_are_refused_or_pointed_out() {
    let workspace = Workspace::serving(&site());
    let line = format!("weather.test {SIGN_IN}");
    run_as(&workspace, &line, &[("ARD_LINT_CLIENT_SECRET", "")]).assert_refused("ARD_LINT_CLIENT_SECRET is empty");
    run_as(&workspace, &format!("tides.test {line}"), &[]).assert_refused("one target");
    run_as(&workspace, "weather.test --client-credentials weather.test/mcp", &[]).assert_refused("SERVER=ISSUER");

    let reasons =
        |line: &str| run_as(&workspace, &format!("{line} --format json"), &[]).column("skipped", "reason").concat();
    assert!(reasons("weather.test --client-credentials weather.test/mpc=id.weather.test").contains("names only"));
    workspace.build();
    assert!(reasons(&format!("dist --as weather.test {SIGN_IN}")).contains("no token was asked for"));
}
