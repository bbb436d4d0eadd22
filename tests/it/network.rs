//! How requests travel: stand-ins, headers, proxies and the trace.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use crate::publisher::weather::{self, CARD, CATALOG};
use crate::publisher::{Reply, Site};
use crate::support::{BINARY, Run, Workspace};

/// The weather site's MCP server, on this machine alone.
fn local_server() -> Site {
    let mut site = Site::default();
    site.set("localhost/mcp", weather::site().route("/mcp").unwrap());
    site
}

fn map(workspace: &Workspace, public: &str, path: &str) -> String {
    format!("--map {public}=http://localhost:{}{path}", workspace.publisher().http.port())
}

/// The places that were sent this header.
fn recipients(workspace: &Workspace, name: &str) -> Vec<String> {
    let state = workspace.publisher().state();
    let sent = state.requests.iter().filter(|request| request.headers.contains_key(name));
    sent.map(|request| request.place.clone()).collect()
}

#[test]
fn what_is_mapped_is_probed_without_going_online() {
    for (public, path) in [("https://weather.test/mcp", "/mcp"), ("https://weather.test", "")] {
        let workspace = Workspace::serving(&local_server());
        let run = workspace.build().lint(&format!("dist --as weather.test {}", map(&workspace, public, path)));
        assert_eq!(run.list("entries")[0]["tools"][0], "get_weather", "{run:#?}");
        assert!(run.column("skipped", "uri").iter().any(|uri| uri.contains("api.weather.test")));
        assert!(workspace.requests().iter().all(|request| request.contains(" localhost/")));
    }
}

#[test]
fn a_mapped_server_is_reported_by_its_public_url_and_may_redirect_to_itself() {
    let workspace = Workspace::serving(&Site::default());
    let port = workspace.publisher().http.port();
    workspace.publisher().state().site.set("localhost/a.json", Reply::redirect(&format!("http://localhost:{port}/b")));
    let run = workspace.lint(&format!("https://weather.test/a.json {}", map(&workspace, "weather.test", "")));
    let finding = run.only("no-catalog", "https://weather.test/a.json");
    assert!(finding.to_string().contains("https://weather.test/b") && !run.stdout.contains("localhost"), "{finding}");
}

#[test]
fn a_public_server_that_redirects_to_the_mapped_one_is_still_at_fault() {
    let workspace = Workspace::serving(&weather::site());
    let port = workspace.publisher().http.port();
    workspace.publisher().state().site.set(CARD, Reply::redirect(&format!("http://localhost:{port}/card.json")));
    workspace.lint(&format!("weather.test {}", map(&workspace, "cards.weather.test", ""))).only("private-url", "");
}

#[test]
fn a_header_goes_to_its_own_origin_alone() {
    let mut site = weather::site();
    site.set("cdn.weather.test/card.json", site.route(CARD).unwrap())
        .set(CARD, Reply::redirect("https://cdn.weather.test/card.json"));
    let workspace = Workspace::serving(&site);
    workspace.lint("weather.test --header 'X-Site: one' --header 'https://cdn.weather.test X-Cdn: two'").assert_clean();
    assert_eq!(recipients(&workspace, "x-cdn"), ["cdn.weather.test/card.json"]);
    let own = recipients(&workspace, "x-site");
    assert!(own.len() > 5 && own.iter().all(|place| place.starts_with("weather.test/")), "{own:?}");
}

#[test]
fn the_user_agent_can_be_replaced() {
    for (option, expected) in [("", "ard-lint/"), ("--user-agent Claude-User", "Claude-User")] {
        let workspace = Workspace::serving(&weather::site());
        workspace.lint(&format!("weather.test {option}")).assert_clean();
        let state = workspace.publisher().state();
        assert!(state.requests.iter().all(|sent| sent.headers["user-agent"].to_str().unwrap().starts_with(expected)));
    }
}

#[test]
fn the_trace_has_each_request_and_answer_and_no_secret() {
    let workspace = Workspace::serving(weather::site().replace(CATALOG, "openapi.yaml", "openapi.yaml?sig=s3same"));
    let run = workspace.lint("weather.test --verbose --header 'X-Bypass: opensesame'");
    let count = |mark: &str| run.stderr.lines().filter(|line| line.starts_with(mark) && !line.contains("DNS")).count();
    assert_eq!([count("> "), count("< ")], [workspace.requests().len(); 2], "{}", run.stderr);
    assert!(run.stderr.contains("< POST https://weather.test/mcp tools/list: 200 OK"), "{}", run.stderr);
    assert!(!run.stderr.contains("opensesame") && !run.stderr.contains("s3same"), "{}", run.stderr);
}

#[test]
fn large_headers_are_read_over_both_versions_of_http() {
    let mut site = weather::site();
    let reply = site.reply(CATALOG).unwrap();
    let policy = reply.clone().header("content-security-policy", &"img-src a.test; ".repeat(1400));
    *reply = (0..150).fold(policy, |reply, n| reply.header(&format!("x-filler-{n}"), "1"));
    let workspace = Workspace::serving(&site);
    for scheme in ["https", "http"] {
        assert_eq!(workspace.lint(&format!("{scheme}://weather.test{CATALOG}")).column("entries", "status"), ["ok"; 3]);
    }
}

/// Takes one SOCKS5 connection, passes it on to `server`, and gives the type and bytes of the address asked for.
fn relay_socks(listener: &TcpListener, server: std::net::SocketAddr) -> (u8, Vec<u8>) {
    let mut client = listener.accept().unwrap().0;
    let read = |count: usize| {
        let mut bytes = vec![0; count];
        (&client).read_exact(&mut bytes).unwrap();
        bytes
    };
    read(read(2)[1].into());
    (&client).write_all(&[5, 0]).unwrap();
    let kind = read(4)[3];
    let address = read(if kind == 3 { read(1)[0].into() } else { 4 });
    read(2);
    client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).unwrap();
    let mut upstream = TcpStream::connect(server).unwrap();
    let (mut from_server, mut to_client) = (upstream.try_clone().unwrap(), client.try_clone().unwrap());
    std::thread::spawn(move || std::io::copy(&mut from_server, &mut to_client));
    std::thread::spawn(move || std::io::copy(&mut client, &mut upstream));
    (kind, address)
}

#[test]
fn a_socks_proxy_is_told_the_name_or_the_vetted_address() {
    let workspace = Workspace::serving(&weather::site());
    for (scheme, expected) in [("socks5h", (3, b"weather.test".to_vec())), ("socks5", (1, vec![127, 0, 0, 1]))] {
        let (listener, server) = (TcpListener::bind("127.0.0.1:0").unwrap(), workspace.publisher().http);
        let mut command = workspace.program(BINARY);
        command.env("ALL_PROXY", format!("{scheme}://{}", listener.local_addr().unwrap()));
        let dns = &workspace.publisher().flags()[1];
        command.args([&format!("http://weather.test{CATALOG}"), dns, "--format=json", "--max-requests=1"]);
        let proxy = std::thread::spawn(move || relay_socks(&listener, server));
        assert_eq!(Run::from(command.output().unwrap()).list("entries").len(), 3);
        assert_eq!(proxy.join().unwrap(), expected);
    }
}

#[test]
fn later_requests_reuse_a_connection() {
    let workspace = Workspace::serving(&weather::site());
    workspace.lint("weather.test --no-probe").assert_clean();
    let connections = workspace.publisher().state().connections;
    assert!(connections < workspace.requests().len(), "{connections} connections");
}

#[test]
fn a_listed_site_is_read_over_one_connection() {
    let workspace = Workspace::serving(&weather::site());
    workspace.write("list.txt", "weather.test").lint("--targets list.txt --allow-private --no-probe").assert_clean();
    assert_eq!(workspace.publisher().state().connections, 1);
}
