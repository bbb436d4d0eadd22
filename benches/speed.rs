//! `cargo bench` measures the figures in `docs/performance.md`, and `cargo bench -- PART...` some of them.
//!
//! It needs GNU time. The part `peer` installs the peer under `target`.

#[allow(dead_code, unused_imports, reason = "the tests use more of it")]
#[path = "../tests/it/publisher/mod.rs"]
mod publisher;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use publisher::mcp::{Protocol, Server};
use publisher::weather::{self, CARD, CATALOG};
use publisher::{Publisher, Route, Site};

const BINARY: &str = env!("CARGO_BIN_EXE_ard-lint");
const RUNS: usize = 7;
const PARTS: [(&str, fn()); 6] = [
    ("peer", against_the_peer),
    ("growth", growth),
    ("round-trips", round_trips),
    ("cards", cards),
    ("fleet", fleet),
    ("hanging", hanging),
];

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    mebibytes: f64,
}

impl std::fmt::Display for Cost {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:.3} s, {:.0} MiB", self.seconds, self.mebibytes)
    }
}

/// A command line, and the exit status that shows it did the intended work.
struct Job(Vec<String>, i32);

fn scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

fn write(name: &str, text: &str) -> String {
    fs::write(scratch(name), text).unwrap();
    scratch(name).display().to_string()
}

fn run(Job(line, status): &Job) -> Cost {
    let (mut command, started) = (Command::new("time"), Instant::now());
    command.args(["-q", "-f", "%M", "-o"]).arg(scratch("peak")).args(line).stdout(Stdio::null());
    let output = command.output().expect("GNU time is installed");
    let seconds = started.elapsed().as_secs_f64();
    assert_eq!(output.status.code(), Some(*status), "{line:?}: {}", String::from_utf8_lossy(&output.stderr));
    Cost { seconds, mebibytes: fs::read_to_string(scratch("peak")).unwrap().trim().parse::<f64>().unwrap() / 1024.0 }
}

/// The jobs take turns, so that a busy machine slows them alike.
fn medians<const N: usize>(runs: usize, jobs: [Job; N]) -> [Cost; N] {
    let rounds: Vec<[Cost; N]> = (0..runs).map(|_| jobs.each_ref().map(run)).collect();
    let median = |index: usize, part: fn(Cost) -> f64| {
        let mut values: Vec<f64> = rounds.iter().map(|round| part(round[index])).collect();
        values.sort_by(f64::total_cmp);
        values[runs / 2]
    };
    std::array::from_fn(|index| Cost {
        seconds: median(index, |cost| cost.seconds),
        mebibytes: median(index, |cost| cost.mebibytes),
    })
}

fn peer() -> String {
    let program = scratch("peer/bin/ai-catalog");
    if !program.exists() {
        let mut install = Command::new(env!("CARGO"));
        install.args(["install", "ai-catalog-cli@0.3.0", "--root"]).arg(scratch("peer"));
        assert!(install.status().unwrap().success());
    }
    program.display().to_string()
}

fn catalog(entries: usize, prefix: &str, domain: &str) -> String {
    let entry = |n| {
        format!(
            r#"{{"identifier":"{prefix}:{domain}:station-{n}","displayName":"Weather station {n}","type":"application/mcp-server-card+json","url":"https://{domain}/cards/{n}.json","description":"Temperature, wind and rainfall as measured every minute at station {n}.","version":"1.2.0","updatedAt":"2026-11-05T09:00:00Z","tags":["weather","live"],"representativeQueries":["is it raining at station {n}?","wind speed now"]}}"#
        )
    };
    format!(r#"{{"specVersion":"1.0","entries":[{}]}}"#, (0..entries).map(entry).collect::<Vec<_>>().join(","))
}

fn lint(args: &[&str], publisher: Option<&Publisher>, status: i32) -> Job {
    let line = [BINARY].iter().chain(args).map(|arg| arg.to_string());
    Job(line.chain(publisher.into_iter().flat_map(Publisher::flags)).collect(), status)
}

fn row(work: &str, measured: impl std::fmt::Display, figure: impl std::fmt::Display) {
    println!("| {work} | {measured} | {figure} |");
}

fn compare(work: &str, [ours, base]: [Cost; 2]) {
    let (time, memory) = (ours.seconds / base.seconds, ours.mebibytes / base.mebibytes);
    row(work, format!("{ours} against {base}"), format!("{time:.2} x the time, {memory:.2} x the memory"));
}

fn catalog_file(entries: usize, prefix: &str) -> String {
    write(&format!("{entries}-{}.json", prefix.len()), &catalog(entries, prefix, weather::HOST))
}

fn lint_file(path: &str, status: i32) -> Job {
    lint(&[path, "--as", weather::HOST], None, status)
}

fn against_the_peer() {
    let large = catalog_file(100_000, "urn:air");
    let work = format!("100,000 entries ({} MB), against the peer", fs::metadata(&large).unwrap().len() / 1_000_000);
    compare(&work, medians(RUNS, [lint_file(&large, 0), Job(vec![peer(), "validate".into(), large], 0)]));
}

fn growth() {
    for (kind, prefix, status) in [("valid", "urn:air", 0), ("faulty", "urn:ai", 1)] {
        let jobs = [100_000, 10_000].map(|entries| lint_file(&catalog_file(entries, prefix), status));
        compare(&format!("100,000 {kind} entries, against 10,000"), medians(RUNS, jobs));
    }
}

fn delayed(site: &Site, milliseconds: u64) -> Publisher {
    Publisher::start(Site { latency: Duration::from_millis(milliseconds), ..site.clone() })
}

fn seconds(site: &Site, milliseconds: u64) -> f64 {
    medians(3, [lint(&[weather::HOST], Some(&delayed(site, milliseconds)), 0)])[0].seconds
}

fn round_trips() {
    for (protocol, name) in
        [(Protocol::Modern, "a 2026-07-28 MCP server"), (Protocol::Legacy, "a 2025-06-18 server with sessions")]
    {
        let taken = seconds(weather::site().set("/mcp", Server::new(protocol)), 200);
        let figure = format!("{:.1} round trips", taken / 0.2);
        row(&format!("A site with {name}, at 200 ms a request"), format!("{taken:.2} s"), figure);
    }
}

fn cards() {
    let mut site = weather::site();
    let card = site.route(CARD).unwrap();
    site.file(CATALOG, catalog(100, "urn:air", weather::HOST));
    (0..100).for_each(|n| _ = site.set(&format!("/cards/{n}.json"), card.clone()));
    let taken = seconds(&site, 50);
    let figure = format!("{:.1} x as fast as 100 requests in turn", 100.0 * 0.05 / taken);
    row("100 cards on one host, at 50 ms a request", format!("{taken:.2} s"), figure);
}

fn domain(number: usize) -> String {
    format!("site-{number}.test")
}

/// Each has a catalog, a card and a live MCP server.
fn domains(count: usize) -> Site {
    let mut site = Site::default();
    for host in (0..count).map(domain) {
        site.file(&format!("{host}{CATALOG}"), catalog(1, "urn:air", &host))
            .file(&format!("{host}/cards/0.json"), weather::FILES[1].1.replace(weather::HOST, &host))
            .set(&format!("{host}/mcp"), Server::new(Protocol::Modern));
    }
    site
}

fn lint_domains(count: usize, publisher: &Publisher, status: i32) -> Job {
    let list = write(&format!("{count}.txt"), &(0..count).map(|n| domain(n) + "\n").collect::<String>());
    lint(&["--targets", &list, "--allow-private", "--format", "jsonl"], Some(publisher), status)
}

fn fleet() {
    let publisher = Publisher::start(domains(2000));
    compare("2,000 domains, against 200", medians(3, [2000, 200].map(|count| lint_domains(count, &publisher, 0))));
}

fn hanging() {
    let mut site = domains(1000);
    for host in (49..1000).step_by(50).map(domain) {
        for path in [CATALOG, weather::OLD_PATH, "/robots.txt", "/"] {
            site.set(&format!("{host}{path}"), Route::live(|_| std::future::pending()));
        }
    }
    let [cost] = medians(3, [lint_domains(1000, &delayed(&site, 100), 1)]);
    let figure = format!("{:.0} domains a second", 1000.0 / cost.seconds);
    row("1,000 domains at 100 ms a request, of which every 50th never answers", cost, figure);
}

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    // `cargo test --all-targets` runs this too, without `--bench`.
    if wanted.is_empty() && !std::env::args().any(|argument| argument == "--bench") {
        return;
    }
    let names = PARTS.map(|(name, _)| name);
    if let Some(unknown) = wanted.iter().find(|part| !names.contains(&part.as_str())) {
        eprintln!("there is no part {unknown}; the parts are {}", names.join(", "));
        std::process::exit(2);
    }
    // The publisher holds the other end of every connection.
    let _ = rlimit::increase_nofile_limit(1 << 16);
    println!("| Work | Measured | Figure |\n| --- | --- | --- |");
    for (name, measure) in PARTS {
        if wanted.is_empty() || wanted.iter().any(|part| part == name) {
            measure();
        }
    }
}
