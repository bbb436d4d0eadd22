//! The three jobs of `docs/ci.md`, with their inputs read from that page. The publisher plays the services.

use std::collections::BTreeMap;

use serde_json::json;

use super::lint;
use crate::publisher::mcp::deployed::{CLIENT, TOKEN, with_client};
use crate::publisher::mcp::{Protocol, Server};
use crate::publisher::{Reply, Route, Site, weather};
use crate::support::{Workspace, project, read, read_json};

const FORECAST: &str = "api.weather.test/forecast";

/// The text of `docs/ci.md` about the weather site, with these further replacements.
fn page(replacements: &[(&str, &str)]) -> String {
    let page = read(project("docs/ci.md")).replace("example.com", weather::HOST);
    replacements.iter().fold(page, |page, (old, new)| page.replace(old, new))
}

/// The inputs that a workflow gives the Action. This reads only as much YAML as the page uses.
fn inputs(page: &str, workflow: &str) -> BTreeMap<String, String> {
    let (_, from_workflow) = page.split_once(&format!("# .github/workflows/{workflow}\n")).unwrap();
    let (_, from_step) = from_workflow.split_once("uses: OWNER/ard-lint@").unwrap();
    let (_, from_inputs) = from_step.split_once("with:\n").unwrap();
    let mut inputs: Vec<(String, String)> = Vec::new();
    for line in from_inputs.lines().map_while(|line| line.strip_prefix("          ")) {
        if let Some(continued) = line.strip_prefix("  ") {
            inputs.last_mut().unwrap().1 += &format!("{continued}\n");
        } else {
            let (name, value) = line.split_once(": ").unwrap();
            inputs.push((name.into(), value.trim_matches(['"', '|']).into()));
        }
    }
    inputs.into_iter().collect()
}

/// Runs the Action's lint step as `action.yml` wires it. It gives the exit status and the rules that fired, on one line.
fn run_job(workspace: &Workspace, inputs: &BTreeMap<String, String>) -> String {
    let action = read(project("action.yml"));
    let mut variables = Vec::new();
    for (name, value) in inputs.iter().filter(|(name, _)| *name != "upload-sarif") {
        assert!(action.contains(&format!("\n  {name}:\n")) && !value.contains("${{"), "{name}: {value}");
        let wiring = format!(": ${{{{ inputs.{name} }}}}");
        let variable = action.lines().find_map(|line| line.trim().strip_suffix(&wiring)).expect(name);
        variables.push((variable, value.as_str()));
    }
    let (run, outputs) = lint(workspace, &variables);
    let report = read_json(outputs.get("json").unwrap_or_else(|| panic!("{run:#?}")));
    assert!(!run.stdout.contains(TOKEN) && !run.stdout.contains(CLIENT[1].1));
    let mut words = vec![outputs["exit-code"].as_str()];
    words.extend(
        report["targets"][0]["findings"].as_array().unwrap().iter().filter_map(|finding| finding["rule"].as_str()),
    );
    words.dedup();
    words.join(" ")
}

#[test]
fn the_pull_request_job_compares_the_running_services() {
    let weather = weather::site();
    let mut local = Site::default();
    for (place, public) in
        [("mcp", "/mcp"), ("a2a", "/a2a"), ("registry/search", "/registry/search"), ("api/forecast", FORECAST)]
    {
        local.set(&format!("127.0.0.1/{place}"), weather.route(public).unwrap());
    }
    let workspace = Workspace::serving(&local);
    for (path, text) in weather::FILES {
        workspace.write(&format!("public/{path}"), text);
    }
    let address = workspace.publisher().http.to_string();
    let page = page(&[("localhost:8000", &address), ("localhost:8001", &format!("{address}/api"))]);
    let (_, from_command) = page.split_once("```sh\nard-lint ").unwrap();
    let (command, _) = from_command.split_once("```").unwrap();
    assert_eq!(workspace.run(&command.replace('\\', "")).status, 0);

    let mut inputs = inputs(&page, "ard-pull-request.yml");
    assert_eq!(run_job(&workspace, &inputs), "0");

    let mut server = Server::new(Protocol::Both);
    server.tools[0]["inputSchema"]["properties"]["country"] = json!({"type": "string", "description": "The country"});
    server.tools[0]["inputSchema"]["required"] = json!(["city", "country"]);
    workspace.publisher().state().site.set("127.0.0.1/mcp", server);
    assert!(run_job(&workspace, &inputs).starts_with("1 breaking-change"));

    inputs.remove("map");
    assert!(run_job(&workspace, &inputs).starts_with("1 not-c"));
}

#[test]
fn the_deploy_job_opens_a_preview_and_finds_an_old_catalog() {
    let mut site = weather::site();
    let own_routes = site.routes.keys().filter_map(|place| place.strip_prefix(weather::HOST).map(String::from));
    for path in own_routes.collect::<Vec<_>>() {
        let route = site.route(&path).unwrap();
        site.remove(&path).set(&format!("preview.test{path}"), route);
    }
    let workspace = Workspace::serving(&site);
    for (path, text) in weather::FILES {
        workspace.write(&format!("public/{path}"), text);
    }
    let page = page(&[
        ("${{ github.event.deployment_status.environment_url }}", "https://preview.test"),
        ("${{ secrets.PREVIEW_BYPASS }}", "open-sesame"),
    ]);
    let mut inputs = inputs(&page, "ard-deploy.yml");
    assert_eq!(run_job(&workspace, &inputs), "0");
    for request in &workspace.publisher().state().requests {
        assert_eq!(
            request.headers.contains_key("x-vercel-protection-bypass"),
            request.place.starts_with("preview.test")
        );
    }

    let catalog = format!("public{}", weather::CATALOG);
    workspace.write(&catalog, workspace.read(&catalog).replace("Planner", "New planner"));
    inputs.insert("wait".into(), "0s".into());
    assert!(run_job(&workspace, &inputs).starts_with("1 deploy-"));
}

#[test]
fn the_nightly_job_signs_in_and_calls() {
    let mut site = weather::site();
    let api = Route::answering(|request| match request.headers.get("authorization") {
        Some(given) if *given == format!("Bearer {TOKEN}") => Reply::json(200, &json!([{"day": "Saturday"}])),
        _ => Reply::status(401),
    });
    let workspace = Workspace::serving(with_client(&mut site).set(FORECAST, api));
    workspace.write("calls.toml", read(project("fixtures/stored/calls.toml")));
    let [(_, id), (_, secret)] = CLIENT;
    let page = page(&[("${{ secrets.ARD_CLIENT_ID }}", id), ("${{ secrets.ARD_CLIENT_SECRET }}", secret)]);
    let mut inputs = inputs(&page, "ard-nightly.yml");
    assert_eq!(run_job(&workspace, &inputs), "0");
    assert!(workspace.requests().contains(&"POST weather.test/mcp tools/call".into()));

    workspace.publisher().state().site.set(FORECAST, Reply::status(500));
    assert_eq!(run_job(&workspace, &inputs), "1 call-failed");

    inputs.insert("client-secret".into(), "an-older-secret".into());
    assert!(run_job(&workspace, &inputs).contains("credentials-refused"));
}
