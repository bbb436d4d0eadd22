use std::io::{BufRead, BufReader, ErrorKind};
use std::net::TcpListener;
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::publisher::weather::{self, CARD, CATALOG};
use crate::publisher::{Reply, Route, Site};
use crate::support::{NONE, Run, Workspace, catalog, entry, lint, lint_with, site_listing};

fn endless(chunk: &'static [u8], pause: Duration) -> Route {
    Route::live(move |_| async move {
        let chunks = stream::repeat(Bytes::from_static(chunk)).then(move |chunk| async move {
            tokio::time::sleep(pause).await;
            chunk
        });
        Reply::ok("application/json", "").streaming(chunks)
    })
}

fn silent() -> Route {
    Route::live(|_| std::future::pending())
}

#[test]
fn an_endless_body_stops_at_the_size_limit() {
    let workspace = Workspace::serving(weather::site().set(CARD, endless(&[b' '; 1 << 16], Duration::ZERO)));
    workspace.lint("weather.test --max-size 1MiB").only("limit-exceeded", "1 MiB");
}

#[test]
fn a_dripping_body_stops_at_the_time_limit() {
    lint(weather::site().set(CARD, endless(b" ", Duration::from_millis(100))))
        .only("artifact-unreachable", "--timeout");
}

#[test]
fn at_the_deadline_what_was_found_is_reported_and_the_rest_is_skipped() {
    let run = lint_with(weather::site().set("/mcp", silent()), "weather.test --timeout 1h --deadline 60s");
    run.only("limit-exceeded", "--deadline");
    assert_eq!(run.column("entries", "status"), ["unchecked", "ok", "ok"]);
}

#[test]
fn a_run_that_checked_no_catalog_never_passes() {
    assert_eq!(lint_with(weather::site().set(CATALOG, silent()), "weather.test --timeout 1h --deadline 60s").status, 1);
}

#[test]
fn the_request_budget_gives_the_same_report_every_time() {
    let missing = (0..40).map(|n| entry(&format!("e{n}"), json!({"url": format!("https://weather.test/{n}.json")})));
    let workspace = Workspace::serving(&site_listing(missing));
    let run = workspace.lint("weather.test --max-requests 20");
    assert_eq!(workspace.requests().len(), 20);
    assert_eq!(run.rules().len() - 1 + run.list("skipped").len(), 40);
    assert_eq!(workspace.lint("weather.test --max-requests 20").stdout, run.stdout);
}

#[test]
fn a_url_is_fetched_once_and_a_passing_fault_is_retried() {
    let (attempts, card) = (AtomicUsize::new(0), weather::site().reply(CARD).unwrap().clone());
    let flaky = move |_: &_| match attempts.fetch_add(1, Relaxed) {
        0 | 1 => Reply::status(503).header("retry-after", "0"),
        _ => card.clone(),
    };
    let workspace = Workspace::serving(weather::site().set(CARD, Route::answering(flaky)));
    workspace.lint("weather.test").assert_clean();
    let times = |path: &str| workspace.requests().iter().filter(|request| request.ends_with(path)).count();
    assert_eq!((times(CARD), times(CATALOG)), (3, 1));
}

#[cfg(target_os = "linux")]
#[test]
fn no_path_reaches_a_private_address_that_the_user_did_not_name() {
    let guarded = TcpListener::bind("127.0.0.2:0").unwrap();
    guarded.set_nonblocking(true).unwrap();
    let port = guarded.local_addr().unwrap().port();
    let ways: [fn(&mut Site, &str); 7] = [
        |site, url| _ = site.file("/robots.txt", format!("Agentmap: {url}")),
        |site, url| site.records.push(format!("_entries._agents.weather.test TXT \"url={url}\"")),
        |site, url| _ = site.set(CARD, Reply::redirect(url)),
        |site, url| _ = site.replace(CATALOG, "https://weather.test/openapi.yaml", url),
        |site, url| _ = site.replace(CARD, "https://weather.test/mcp", url),
        |site, url| _ = site.replace("/openapi.yaml", "https://api.weather.test", url),
        |site, url| {
            let challenge = format!("Bearer resource_metadata=\"{url}\"");
            site.set("/mcp", Reply::status(401).header("www-authenticate", &challenge));
        },
    ];
    for (index, advertise) in ways.iter().enumerate() {
        for host in ["inner.weather.test", "127.0.0.2", "2130706434", "[::ffff:127.0.0.2]"] {
            let mut site = weather::site();
            site.records.push("inner.weather.test A 127.0.0.2".into());
            advertise(&mut site, &format!("https://{host}:{port}/x"));
            let rules = Workspace::serving(&site).lint("weather.test").rules();
            assert!(rules.contains(&"private-url".into()), "way {index} to {host} gives {rules:?}");
        }
    }
    assert_eq!(guarded.accept().unwrap_err().kind(), ErrorKind::WouldBlock);

    let mut site = weather::site();
    ways[0](&mut site, &format!("https://127.0.0.2:{port}/x"));
    let (sender, receiver) = mpsc::channel();
    guarded.set_nonblocking(false).unwrap();
    // The connection is closed only after it is reported, so the run cannot end before that.
    std::thread::spawn(move || {
        let _connection = guarded.accept().unwrap();
        sender.send(()).unwrap();
    });
    Workspace::serving(&site).lint("weather.test --allow-private");
    assert!(receiver.try_recv().is_ok());
}

#[test]
fn a_listed_target_needs_the_flag_to_be_private() {
    let workspace = Workspace::serving(&weather::site());
    workspace.write("list.txt", "weather.test").lint("--targets list.txt").only("private-url", "");
    assert_eq!(workspace.requests(), NONE);
}

#[test]
fn a_fleet_streams_each_target_and_a_bad_one_spoils_no_other() {
    // The slow site answers only once the reports of all the others have been read.
    let gate = Arc::new(Semaphore::new(0));
    let server_gate = gate.clone();
    let held_back = Route::live(move |_| {
        let gate = server_gate.clone();
        async move {
            let _ = gate.acquire().await;
            Reply::status(404).whole()
        }
    });
    let workspace = Workspace::serving(weather::site().set("slow.test/.well-known/ard.json", held_back));
    workspace
        .write("list.txt", "\u{feff}# ours\r\nslow.test\r\n\r\n  weather.test # main\r\ngone.test\r\nnot a domain\r\n");
    let list = std::fs::File::open(workspace.path("list.txt")).unwrap();
    let mut command = workspace.command("--targets - --allow-private --format jsonl --timeout 1h");
    let mut child = command.stdin(list).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let stdout = BufReader::new(child.stdout.take().unwrap());
    let mut reports = stdout.lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());

    let early: Vec<Value> = reports.by_ref().take(3).collect();
    gate.close();
    let late: Vec<Value> = reports.map(|report| report["target"].clone()).collect();
    assert_eq!(late, ["slow.test"]);
    let healthy = early.iter().find(|report| report["target"] == "weather.test").unwrap();
    assert_eq!(healthy["findings"], json!([]));
    let run = Run::from(child.wait_with_output().unwrap());
    assert_eq!(run.status, 1);
    assert!(run.stderr.contains("3 of 4 targets failed") && run.stderr.contains("site-unreachable"), "{run:#?}");
}

#[track_caller]
fn assert_fails_quietly_with_no_reader(workspace: &Workspace, line: &str) {
    let mut child = workspace.command(line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let run = Run::from(child.wait_with_output().unwrap());
    assert_eq!((run.status, &*run.stderr), (1, ""));
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let workspace = Workspace::offline();
    workspace.write("a.json", catalog((0..2000).map(|n| entry(&format!("e{n}"), json!({"tags": 1})))));
    assert_fails_quietly_with_no_reader(&workspace, "a.json --format json");
}

#[cfg(unix)]
#[test]
fn an_interrupt_leaves_the_old_report_whole() {
    let workspace = Workspace::serving(weather::site().set(CARD, silent()));
    let mut child = workspace
        .write("out/r.json", "old")
        .command("weather.test -o out/r.json")
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while !workspace.requests().iter().any(|request| request.ends_with(CARD)) && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(10));
    }
    workspace.program("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!((crate::support::files_in(workspace.path("out")).len(), &*workspace.read("out/r.json")), (1, "old"));
}

#[test]
fn a_proxy_is_used_and_a_dead_one_is_blamed_without_its_password() {
    let workspace = Workspace::serving(&weather::site());
    let through = |scheme: &str, proxy: String| {
        let mut command = workspace.program(crate::support::BINARY);
        let dns = &workspace.publisher().flags()[1];
        command.args([&format!("{scheme}://weather.test{CATALOG}"), dns, "--format=json", "--max-requests=1"]);
        Run::from(command.env(format!("{scheme}_proxy"), proxy).output().unwrap())
    };
    assert_eq!(through("http", format!("http://{}", workspace.publisher().http)).list("entries").len(), 3);
    // The publisher is no tunnel, so it turns down CONNECT.
    let run = through("https", format!("http://me:open-sesame@{}", workspace.publisher().http));
    run.only("site-unreachable", "the proxy");
    assert!(!run.stdout.contains("open-sesame"));
}

#[test]
fn among_many_links_an_endpoint_is_probed_once() {
    let cards = (0..60).map(|n| entry(&format!("e{n}"), json!({"url": format!("https://weather.test{CARD}?{n}")})));
    let probes = |site: &Site| {
        let workspace = Workspace::serving(site);
        workspace.lint("weather.test").assert_clean();
        workspace.requests().iter().filter(|request| request.contains("/mcp")).count()
    };
    let for_one_card = probes(&weather::site());
    assert!(for_one_card > 0);
    assert_eq!(probes(&site_listing(cards)), for_one_card);
}

#[test]
fn a_fleet_whose_reader_has_gone_stops_without_waiting_for_dead_sites() {
    let workspace = Workspace::serving(weather::site().set("slow.test/.well-known/ard.json", silent()));
    workspace.write("list.txt", "slow.test\ngone.test\n".repeat(10));
    assert_fails_quietly_with_no_reader(
        &workspace,
        "--targets list.txt --allow-private --format jsonl --timeout 1h --deadline 1h",
    );
}

#[cfg(unix)]
#[test]
fn few_descriptors_blame_no_site() {
    let hosts = || (0..150).map(|n| format!("h{n}.weather.test"));
    let link = |host: String| entry(&host, json!({"type": "text/plain", "url": format!("https://{host}/a.txt")}));
    let mut site = site_listing(hosts().map(link));
    hosts().for_each(|host| _ = site.file(&format!("{host}/a.txt"), "a"));
    let workspace = Workspace::serving(&site);
    let mut command = workspace.program("sh");
    command.args(["-c", "ulimit -n 80 && exec \"$@\"", "sh", crate::support::BINARY, "weather.test", "--format=json"]);
    Run::from(command.args(workspace.publisher().flags()).output().unwrap()).assert_clean();
}

#[cfg(unix)]
#[test]
fn an_interrupt_ends_a_run_whose_output_no_one_reads() {
    let workspace = Workspace::offline();
    workspace.write("a.json", catalog((0..2000).map(|n| entry(&format!("e{n}"), json!({"tags": 1})))));
    let (mut reader, writer) = std::io::pipe().unwrap();
    let mut command = workspace.command("a.json --format json");
    let mut child = command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
    std::io::Read::read_exact(&mut reader, &mut [0]).unwrap();
    workspace.program("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
}
