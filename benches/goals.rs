//! `cargo bench` measures the goals in `docs/performance.md`. It needs GNU time, and installs the peer under `target`.

#[allow(dead_code, unused_imports, reason = "the tests use more of it")]
#[path = "../tests/it/publisher/mod.rs"]
mod publisher;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use publisher::mcp::{Era, Server};
use publisher::weather::{self, CARD, CATALOG};
use publisher::{Publisher, Site};

const BINARY: &str = env!("CARGO_BIN_EXE_ard-lint");
const RUNS: usize = 7;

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

fn row(work: &str, measured: impl std::fmt::Display, figure: f64, goal: std::ops::RangeInclusive<f64>) {
    let wanted =
        if *goal.start() > 0.0 { format!("at least {}", goal.start()) } else { format!("at most {}", goal.end()) };
    let verdict = if goal.contains(&figure) { "" } else { ", missed" };
    println!("| {work} | {measured} | {figure:.2} | {wanted}{verdict} |");
}

fn compare(work: &str, [ours, base]: [Cost; 2], time: f64, memory: f64) {
    row(&format!("{work}: time"), format!("{ours} against {base}"), ours.seconds / base.seconds, 0.0..=time);
    row(&format!("{work}: memory"), "", ours.mebibytes / base.mebibytes, 0.0..=memory);
}

fn files() {
    let file = |entries, prefix: &str| {
        write(&format!("{entries}-{}.json", prefix.len()), &catalog(entries, prefix, weather::HOST))
    };
    let check = |path: &str, status| lint(&[path, "--as", weather::HOST], None, status);
    let large = file(100_000, "urn:air");
    let work = format!("100,000 entries ({} MB), against the peer", fs::metadata(&large).unwrap().len() / 1_000_000);
    compare(&work, medians(RUNS, [check(&large, 0), Job(vec![peer(), "validate".into(), large], 0)]), 1.0, 0.75);
    for (kind, prefix, status) in [("valid", "urn:air", 0), ("faulty", "urn:ai", 1)] {
        let jobs = [100_000, 10_000].map(|entries| check(&file(entries, prefix), status));
        compare(&format!("100,000 {kind} entries, against 10,000"), medians(RUNS, jobs), 12.0, 12.0);
    }
}

fn seconds(site: &Site, milliseconds: u64) -> f64 {
    let publisher = Publisher::start(Site { latency: Duration::from_millis(milliseconds), ..site.clone() });
    medians(3, [lint(&[weather::HOST], Some(&publisher), 0)])[0].seconds
}

fn latency() {
    for (era, name) in [(Era::Modern, "2026-07-28"), (Era::Legacy, "2025-06-18 with sessions")] {
        let taken = seconds(weather::site().set("/mcp", Server::new(era)), 200);
        row(&format!("MCP {name} at 200 ms: round trips"), format!("{taken:.2} s"), (taken / 0.2).round(), 0.0..=6.0);
    }
    let mut site = weather::site();
    let card = site.route(CARD).unwrap();
    site.file(CATALOG, catalog(100, "urn:air", weather::HOST));
    (0..100).for_each(|n| _ = site.set(&format!("/cards/{n}.json"), card.clone()));
    let taken = seconds(&site, 50);
    row("100 cards at 50 ms: speed-up", format!("{taken:.2} s against 100 x 50 ms"), 5.0 / taken, 6.0..=f64::MAX);
}

fn fleet() {
    let (mut site, domain) = (Site::default(), |n| format!("site-{n}.test"));
    for host in (0..2000).map(domain) {
        site.file(&format!("{host}{CATALOG}"), catalog(1, "urn:air", &host))
            .file(&format!("{host}/cards/0.json"), weather::FILES[1].1.replace(weather::HOST, &host))
            .set(&format!("{host}/mcp"), Server::new(Era::Modern));
    }
    let publisher = Publisher::start(site);
    let [many, few] = medians(
        3,
        [2000, 200].map(|count| {
            let list = write(&format!("{count}.txt"), &(0..count).map(|n| domain(n) + "\n").collect::<String>());
            lint(&["--targets", &list, "--allow-private", "--format", "jsonl"], Some(&publisher), 0)
        }),
    );
    row(
        "2,000 domains, against 200: memory",
        format!("{many} against {few}"),
        many.mebibytes / few.mebibytes,
        0.0..=1.5,
    );
}

fn main() {
    peer();
    println!("| Work | Measured | Figure | Goal |\n| --- | --- | --- | --- |");
    files();
    latency();
    fleet();
}
