//! OpenAPI documents: their other files, the requirements that no schema states, and the API at its own paths.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::publisher::{Reply, Route, Site, weather};
use crate::support::{Run, Workspace, entry, lint, merge, site_listing};

const FORECAST: &str = "api.weather.test/forecast";

/// A sound document with these members added or replaced.
fn document(members: Value) -> Value {
    let mut document = json!({
        "openapi": "3.1.0",
        "info": {"title": "Forecast", "version": "1"},
        "servers": [{"url": "https://api.weather.test"}],
        "paths": {"/forecast": {"get": {"operationId": "getForecast"}}},
    });
    merge(&mut document, &members);
    document
}

fn site_with(members: Value) -> Site {
    let listing = json!({"type": "application/openapi+json", "url": "https://weather.test/api/openapi.json"});
    let mut site = site_listing([entry("api", listing)]);
    site.file("/api/openapi.json", document(members));
    site
}

fn with_schema(schema: Value) -> Site {
    site_with(json!({"components": {"schemas": {"Day": schema}}}))
}

fn parameter(name: &str, location: &str) -> Value {
    json!({"name": name, "in": location, "required": true, "schema": {"type": "string"}})
}

/// The path is in a file of its own, and its schemas in two more, which refer to each other.
fn split_site() -> Site {
    let mut site = site_with(json!({"paths": {"/forecast": {"$ref": "paths/forecast.json"}}}));
    let days = json!({"name": "days", "in": "query", "schema": {"$ref": "../schemas/week.yaml"}});
    site.file("/api/paths/forecast.json", json!({"get": {"operationId": "getForecast", "parameters": [days]}}))
        .file("/api/schemas/week.yaml", "{type: array, items: {$ref: 'day.yaml#/Day'}}")
        .file("/api/schemas/day.yaml", "Day:\n  properties:\n    week: {$ref: week.yaml}\n");
    site
}

#[track_caller]
fn assert_unchecked(run: &Run, words: &str) {
    run.assert_clean();
    assert_eq!(run.column("entries", "status"), ["unchecked"]);
    assert!(run.column("skipped", "reason").iter().any(|reason| reason.contains(words)), "{}", run.stdout);
}

#[test]
fn a_document_in_several_files_is_read_whole() {
    let run = lint(&split_site());
    run.assert_clean();
    assert_eq!(run.list("entries")[0]["tools"], json!(["getForecast"]));
    assert_eq!(run.column("entries", "status"), ["ok"]);
}

#[test]
fn a_fault_is_reported_in_the_file_that_has_it() {
    let file_of = |finding: Value| finding["location"]["uri"].as_str().unwrap().rsplit('/').next().unwrap().to_owned();
    let missing = lint(split_site().remove("/api/schemas/day.yaml")).only("openapi-invalid", "404");
    assert_eq!(file_of(missing), "week.yaml");
    let misspelt = lint(split_site().replace("/api/paths/forecast.json", "parameters", "params"));
    assert_eq!(file_of(misspelt.only("openapi-invalid", "params")), "forecast.json");
    let damaged = lint(split_site().file("/api/schemas/day.yaml", "Day: [\n"));
    assert_eq!(file_of(damaged.only("openapi-invalid", "")), "day.yaml");
    lint(split_site().replace("/api/schemas/day.yaml", "Day", "Night")).only("openapi-invalid", "leads nowhere");
    let app = Reply::ok("text/html", "<!doctype html>");
    lint(split_site().set("/api/schemas/day.yaml", app)).only("openapi-invalid", "web page");
}

#[test]
fn equal_files_in_two_folders_each_refer_to_their_own_neighbour() {
    let mut site = with_schema(json!({"allOf": [{"$ref": "a/index.json"}, {"$ref": "b/index.json"}]}));
    let index = json!({"$ref": "part.json"});
    site.file("/api/a/index.json", &index).file("/api/b/index.json", &index).file("/api/a/part.json", "{}");
    lint(&site).only("openapi-invalid", "/api/b/part.json");
}

#[test]
fn a_reference_that_is_not_followed_leaves_the_entry_unchecked() {
    let elsewhere = with_schema(json!({"$ref": "https://api.weather.test/day.json"}));
    assert_unchecked(&lint(&elsewhere), "own origin");
    for hidden in ["../.env", "%2Egit/config"] {
        assert_unchecked(&lint(&with_schema(json!({"$ref": hidden}))), "hidden files");
    }
    let blocked = lint(split_site().set("/api/schemas/day.yaml", Reply::status(401)));
    blocked.only("artifact-blocked", "401");
    assert_eq!(blocked.column("entries", "status"), ["unchecked"]);
    let data = document(json!({"components": {"schemas": {"Day": {"$ref": "day.json"}}}}));
    let inline = site_listing([entry("api", json!({"type": "application/openapi+json", "data": data}))]);
    assert_unchecked(&lint(&inline), "inline");
}

#[test]
fn a_reference_cannot_lead_out_of_a_folder() {
    let workspace = Workspace::offline();
    workspace.build().write("outside.yaml", "get: {operationId: readOutside}\n");
    #[cfg(unix)]
    std::os::unix::fs::symlink(workspace.path("outside.yaml"), workspace.path("dist/link.yaml")).unwrap();
    for reference in ["../outside.yaml", "..%2Foutside.yaml", "link.yaml"] {
        let paths = json!({"/forecast": {"$ref": reference}});
        let run = workspace.write("dist/openapi.yaml", document(json!({"paths": paths})).to_string()).lint("dist");
        assert!(run.stdout.contains(reference) && !run.stdout.contains("readOutside"), "{run:#?}");
    }
}

#[test]
fn references_resolve_by_identifier_and_through_long_chains() {
    let mut schemas = json!({
        "Day": {"$id": "https://schemas.weather.test/day", "items": {"$ref": "hour#noon"}, "not": {"$ref": "#/items"}},
        "Hour": {"$id": "https://schemas.weather.test/hour", "$defs": {"a": {"$anchor": "noon"}}},
        "Link500": {},
    });
    for link in 0..500 {
        schemas[format!("Link{link}")] = json!({"$ref": format!("#/components/schemas/Link{}", link + 1)});
    }
    let run = lint(&site_with(json!({"components": {"schemas": schemas}})));
    run.assert_clean();
    assert_eq!(run.column("entries", "status"), ["ok"]);

    schemas["Link500"] = json!({"$ref": "#/components/schemas/Link7"});
    lint(&site_with(json!({"components": {"schemas": schemas}}))).only("openapi-invalid", "back to itself");
    lint(&with_schema(json!({"$ref": "#/info/title"}))).only("openapi-invalid", "not an object");
    lint(&with_schema(json!({"default": {"$ref": "#/data"}, "x-a": {"$ref": "a.json"}}))).assert_clean();
}

#[test]
fn a_break_in_another_file_reaches_the_comparison() {
    let workspace = Workspace::offline();
    let root = document(json!({"paths": {"/forecast": {"$ref": "forecast.json"}}}));
    let days = json!({"name": "days", "in": "query", "schema": {"$ref": "days.json"}});
    workspace
        .build()
        .write("dist/openapi.yaml", root.to_string())
        .write("dist/forecast.json", json!({"get": {"operationId": "getForecast", "parameters": [days]}}).to_string())
        .write("dist/days.json", r#"{"type": "integer", "maximum": 14}"#);
    assert_eq!(workspace.lint("dist --write-snapshot before.json").status, 0);
    workspace.write("dist/days.json", r#"{"type": "integer", "maximum": 7}"#);
    assert!(workspace.lint("dist --against before.json").rules().contains(&"breaking-change".into()));
}

#[test]
fn parameters_must_agree_with_their_path_and_with_each_other() {
    let with = |path: &str, shared: Value, own: Value| {
        let item = json!({"parameters": shared, "get": {"operationId": "getDay", "parameters": own}});
        lint(&site_with(json!({"openapi": "3.2.0", "paths": {path: item}})))
    };
    let day = parameter("day", "path");
    with("/days/{day}", json!([day]), json!([day, parameter("day", "query")])).assert_clean();
    with("/days/{day+}", json!([]), json!([day])).assert_clean();
    with("/days/{day}", json!([]), json!([])).only("openapi-invalid", "no parameter for its path variable `day`");
    with("/days/{date}", json!([day]), json!([])).only("openapi-invalid", "whose variable `date`");
    with("/days/{day}/{day}", json!([day]), json!([])).only("openapi-invalid", "appears twice");
    with("/days/{day}", json!([]), json!([day, day])).only("openapi-invalid", "listed twice");
    with("/days/{day}", json!([]), json!([{"$ref": "https://api.weather.test/day.json"}])).assert_clean();

    let whole = json!({"name": "all", "in": "querystring", "content": {"application/json": {}}});
    with("/forecast", json!([whole]), json!([whole])).assert_clean();
    with("/forecast", json!([whole]), json!([parameter("a", "query")])).only("openapi-invalid", "cannot have both");
    with("/forecast", json!([]), json!([parameter("all", "querystring")])).only("openapi-invalid", "`schema`");
    with("/forecast", json!([]), json!([parameter("X[a]", "header")])).only("openapi-invalid", "HTTP header");
}

#[test]
fn paths_that_differ_only_in_names_may_not_share_a_method() {
    let with = |method: &str| {
        let item =
            |name: &str, method: &str| json!({"parameters": [parameter(name, "path")], method: {"summary": "S"}});
        lint(&site_with(json!({"paths": {"/days/{a}": item("a", "get"), "/days/{b}": item("b", method)}})))
    };
    with("get").only("openapi-invalid", "the same request");
    with("put").assert_clean();
}

#[test]
fn each_requirement_of_an_object_is_told_from_its_sound_twin() {
    let component = |kind: &str, object: Value| json!({"components": {kind: {"A": object}}});
    let styled =
        |style: &str| component("parameters", json!({"name": "a", "in": "query", "style": style, "schema": {}}));
    let secured = |name: &str| {
        let schemes = json!({"key": {"type": "http", "scheme": "bearer"}});
        json!({"security": [{name: []}, {}], "components": {"securitySchemes": schemes}})
    };
    let server = |default: &str| {
        let variables = json!({"v": {"default": default, "enum": ["a"]}});
        json!({"servers": [{"url": "https://api.weather.test", "variables": variables}]})
    };
    let header = |allows: Value| component("headers", json!({"schema": {}, "allowReserved": allows}));
    let example = |member: &str| component("examples", json!({"value": 1, member: "a"}));
    let link = |member: &str| component("links", json!({"operationId": "getForecast", member: {}}));
    let tags = |name: &str| json!({"tags": [{"name": "a"}, {"name": name}]});
    for (sound, faulty, words) in [
        (secured("key"), secured("Key"), "scheme `Key` is not defined"),
        (styled("deepObject"), styled("simple"), "not `simple`"),
        (server("a"), server("b"), "not in its `enum`"),
        (header(json!(false)), header(json!(true)), "does not apply to a header"),
        (example("summary"), example("externalValue"), "not allowed beside `value`"),
        (link("requestBody"), link("body"), "body"),
        (tags("A"), tags("a"), "listed twice"),
    ] {
        lint(&site_with(sound)).assert_clean();
        lint(&site_with(faulty)).only("openapi-invalid", words);
    }
}

/// Lints the site with this status at the API's one path, and lists the methods that the path was asked with.
fn asked_of(site: &mut Site, status_for: fn(&str) -> u16) -> (Run, Vec<String>) {
    let methods = Arc::new(Mutex::new(Vec::new()));
    let log = methods.clone();
    let route = Route::answering(move |request| {
        log.lock().unwrap().push(request.method.to_string());
        Reply::status(status_for(&request.method))
    });
    let run = lint(site.set(FORECAST, route));
    let mut methods = methods.lock().unwrap().clone();
    methods.dedup();
    (run, methods)
}

#[test]
fn an_api_is_judged_at_its_own_paths_and_not_at_its_root() {
    let (run, methods) = asked_of(weather::site().set("api.weather.test/", Reply::status(502)), |_| 200);
    run.assert_clean();
    assert_eq!(methods, ["HEAD"]);
    let (run, methods) = asked_of(weather::site().set("api.weather.test/", Reply::status(200)), |_| 502);
    run.only("endpoint-unreachable", "/forecast");
    assert_eq!(methods, ["HEAD", "GET"]);
}

#[test]
fn one_get_must_confirm_that_the_paths_are_missing() {
    let (run, methods) = asked_of(&mut site_with(json!({})), |_| 404);
    assert_eq!(run.only("openapi-unusable", "404")["location"]["pointer"], "/servers/0/url");
    assert_eq!(methods, ["HEAD", "GET"]);
    asked_of(&mut site_with(json!({})), |method| if method == "HEAD" { 404 } else { 400 }).0.assert_clean();

    let schemes = json!({"key": {"type": "http", "scheme": "bearer"}});
    let mut hidden = site_with(json!({"security": [{"key": []}], "components": {"securitySchemes": schemes}}));
    let (run, methods) = asked_of(&mut hidden, |_| 404);
    run.assert_clean();
    assert_eq!(methods, ["HEAD"]);
}

#[test]
fn an_operation_whose_name_does_not_read_is_never_called() {
    let mut site = site_with(json!({"paths": {"/forecast": {"get": {"operationId": "resetForecast"}}}}));
    let (run, methods) = asked_of(&mut site, |_| 404);
    assert_unchecked(&run, "HEAD finds none");
    assert_eq!(methods, ["HEAD"]);
    let (run, methods) = asked_of(&mut site, |_| 503);
    run.only("endpoint-unreachable", "503");
    assert_eq!(methods, ["HEAD", "OPTIONS"]);
}
