//! `--register`.

use std::future::ready;

use serde_json::{Value, json};
use url::form_urlencoded;

use crate::publisher::mcp::deployed::{ISSUER_METADATA, RESOURCE_METADATA, TOKEN, protect};
use crate::publisher::weather::{self, CARD};
use crate::publisher::{Reply, Request, Route, Site};
use crate::support::{Run, Workspace, lint_with};

const REGISTER: &str = "id.weather.test/register";
const AUTHORIZE: &str = "id.weather.test/authorize";

fn parameter(request: &Request, wanted: &str) -> Option<String> {
    Some(form_urlencoded::parse(request.query.as_bytes()).find(|(name, _)| name == wanted)?.1.into())
}

/// An issuer that takes any client, and has a login page that needs the cookie which its first redirect sets.
fn site() -> Site {
    let mut site = weather::site();
    protect(&mut site, TOKEN).edit(ISSUER_METADATA, |metadata| {
        metadata["client_id_metadata_document_supported"] = false.into();
    });
    let login = Route::live(|request| {
        let has_session = request.headers.get("cookie").is_some_and(|cookie| cookie == "session=1");
        ready(if has_session { Reply::ok("text/html", "<html>Sign in") } else { Reply::status(400) }.whole())
    });
    site.set(REGISTER, registering(|_| None))
        .set(AUTHORIZE, Reply::redirect("/login").header("set-cookie", "session=1; HttpOnly"))
        .set("id.weather.test/login", login)
        .set("id.weather.test/register/c1", Reply::status(204));
    site
}

/// `refuse` gives the refusal for a callback, if there is one.
fn registering(refuse: fn(&str) -> Option<Reply>) -> Route {
    let client = json!({
        "client_id": "c1",
        "registration_client_uri": "https://id.weather.test/register/c1",
        "registration_access_token": "p8Wn3sLd5k",
    });
    Route::live(move |request| {
        let reply = match request.json()["redirect_uris"][0].as_str() {
            Some(callback) => refuse(callback).unwrap_or(Reply::json(201, &client)),
            None => Reply::status(405),
        };
        ready(reply.whole())
    })
}

fn bad_callback() -> Reply {
    Reply::json(400, &json!({"error": "invalid_redirect_uri"}))
}

fn register(site: &Site) -> Run {
    lint_with(site, &format!("weather.test --register --header 'Authorization: Bearer {TOKEN}'"))
}

fn failing_clients(run: &Run) -> Vec<String> {
    let statuses = run.list("entries")[0]["clients"].as_object().unwrap().clone();
    statuses.into_iter().filter(|(_, status)| status == "fails").map(|(client, _)| client).collect()
}

fn registrations(workspace: &Workspace) -> Vec<Value> {
    let state = workspace.publisher().state();
    let posts = state.requests.iter().filter(|request| request.method == "POST" && request.place == REGISTER);
    posts.map(Request::json).collect()
}

#[test]
fn two_clients_register_open_the_login_page_and_are_deleted() {
    let workspace =
        Workspace::serving(site().edit(RESOURCE_METADATA, |metadata| metadata["scopes_supported"] = json!(["a", "b"])));
    workspace.lint("weather.test").assert_clean();
    assert!(registrations(&workspace).is_empty());

    let run = workspace.lint("weather.test --register");
    run.assert_clean();
    assert!(!run.column("skipped", "check").contains(&"registration".into()), "{run:#?}");
    let asked: Vec<Value> =
        registrations(&workspace).iter().map(|client| json!([client["application_type"], client["scope"]])).collect();
    assert_eq!(asked, [json!(["native", "a b"]), json!(["web", "a b"])]);
    let requests = workspace.requests();
    for step in ["GET id.weather.test/login", "DELETE id.weather.test/register/c1"] {
        assert_eq!(requests.iter().filter(|request| *request == step).count(), 2, "{requests:#?}");
    }
}

#[test]
fn a_refused_kind_of_client_fails_the_clients_of_that_kind() {
    let no_hosted = registering(|callback| callback.starts_with("https:").then(bad_callback));
    let run = register(site().set(REGISTER, no_hosted));
    assert_eq!(run.only("mcp-auth-registration", "invalid_redirect_uri")["severity"], "warning");
    assert_eq!(failing_clients(&run), ["chatgpt", "claude"]);
    assert_eq!(run.list("entries")[0]["clients"]["codex"], "works");

    let no_loopback = registering(|callback| callback.starts_with("http:").then(bad_callback));
    let run = register(site().set(REGISTER, no_loopback));
    assert!(run.only("mcp-auth-registration", "http://localhost")["help"].as_str().unwrap().contains("RFC 8252"));
    assert_eq!(failing_clients(&run), ["claude-code", "codex", "gemini-cli", "python-sdk", "typescript-sdk", "vscode"]);
}

#[test]
fn refusing_every_client_is_an_error_unless_some_need_not_register() {
    let mut site = site();
    let run = register(site.set(REGISTER, Reply::status(401)));
    assert_eq!(run.only("mcp-auth-registration", "401")["severity"], "error");
    assert_eq!(failing_clients(&run).len(), 9);

    let run = register(
        site.edit(ISSUER_METADATA, |metadata| metadata["client_id_metadata_document_supported"] = true.into()),
    );
    assert_eq!(run.only("mcp-auth-registration", "401")["severity"], "warning");
    let failing = failing_clients(&run);
    assert!(failing.contains(&"gemini-cli".into()) && !failing.contains(&"claude-code".into()), "{failing:?}");
}

/// A login page that sends the browser straight back to the client.
fn calling_back(query: &'static str) -> Route {
    Route::live(move |request| {
        let back = parameter(&request, "redirect_uri").map(|callback| Reply::redirect(&format!("{callback}?{query}")));
        ready(back.unwrap_or(Reply::status(400)).whole())
    })
}

#[test]
fn a_login_page_that_fails_for_a_new_client_is_an_error() {
    let unknown_client = Reply::json(400, &json!({"error": "invalid_client"}));
    for (page, words, help) in [
        (Route::from(unknown_client), "invalid_client", "replica"),
        (Reply::status(500).into(), "500", "log"),
        (calling_back("error=invalid_scope"), "invalid_scope", "scopes_supported"),
        (calling_back("error=invalid_target"), "invalid_target", "`resource`"),
        (Reply::redirect("http://localhost:8080/login").into(), "localhost:8080", "public URL"),
        (Reply::redirect("/gone").into(), "404", "proxy"),
        (Reply::redirect("/authorize").into(), "redirecting", "cookie"),
    ] {
        let finding = register(site().set(AUTHORIZE, page)).only("mcp-auth-server", words);
        assert!(finding["help"].as_str().unwrap().contains(help) && finding["severity"] == "error", "{finding:#}");
    }
}

#[test]
fn what_only_resembles_a_refusal_is_none() {
    // The callbacks' hosts do not exist here, so a request to one would be a finding.
    register(site().set(AUTHORIZE, calling_back("code=1"))).assert_clean();
    for (place, status) in [(AUTHORIZE, 403), (REGISTER, 429)] {
        let run = register(site().set(place, Reply::status(status)));
        run.assert_clean();
        assert!(run.column("skipped", "reason").concat().contains("not known"), "{run:#?}");
    }
}

#[test]
fn a_client_that_cannot_be_deleted_is_named() {
    let elsewhere = json!({
        "client_id": "c1",
        "client_secret": "z9Yk2mQv7hTe",
        "registration_client_uri": "https://api.weather.test/orders",
        "registration_access_token": "p8Wn3sLd5k",
    });
    let workspace = Workspace::serving(site().set(REGISTER, Reply::json(201, &elsewhere)));
    let run = workspace.lint("weather.test --register -v");
    assert!(run.column("skipped", "reason").concat().contains("`c1` remains"), "{run:#?}");
    assert!(!workspace.requests().contains(&"DELETE api.weather.test/orders".into()));
    assert!(!format!("{run:?}").contains("z9Yk2mQv7hTe"));
}

#[test]
fn only_the_users_own_servers_are_registered_at() {
    let mut site = site();
    let server = site.route("/mcp").unwrap();
    site.set("tides.test/mcp", server)
        .edit(CARD, |card| card["remotes"][0]["url"] = "https://tides.test/mcp".into())
        .edit(RESOURCE_METADATA, |metadata| metadata["resource"] = "https://tides.test/mcp".into());
    let workspace = Workspace::serving(&site);
    let run = workspace.lint("weather.test --register");
    assert!(run.column("skipped", "reason").concat().contains("--publisher"), "{run:#?}");
    workspace.run("weather.test tides.test --register").assert_refused("one target");
    workspace.write("ard-lint.toml", "register = true").lint("weather.test --publisher tides.test");
    assert!(registrations(&workspace).is_empty());

    workspace.lint("weather.test --register --publisher tides.test");
    assert_eq!(registrations(&workspace).len(), 2);
}

#[test]
fn waiting_registers_once_or_not_at_all() {
    let workspace = Workspace::serving(site().set(REGISTER, Reply::status(401)));
    workspace.lint("weather.test --register --wait 1m").only("mcp-auth-registration", "401");
    assert_eq!(registrations(&workspace).len(), 2);

    let run = lint_with(site().remove("/openapi.yaml"), "weather.test --register --wait 10s");
    assert!(run.column("skipped", "reason").concat().contains("only once all else passes"), "{run:#?}");
}
