//! Starts a small weather publisher on loopback, and lints it for real.

#[allow(dead_code, unused_imports, reason = "the tests use more of it")]
#[path = "../tests/it/publisher/mod.rs"]
mod publisher;

use std::process::ExitCode;

use publisher::{Publisher, Site, weather};

fn show(title: &str, site: Site, args: &[&str]) -> ExitCode {
    let typed: Vec<String> =
        args.iter().map(|arg| if arg.contains(' ') { format!("\"{arg}\"") } else { arg.to_string() }).collect();
    println!("\n# {title}\n$ ard-lint {}\n", typed.join(" "));
    let publisher = Publisher::start(site);
    ard_lint::run(["ard-lint"].iter().chain(args).map(|arg| arg.to_string()).chain(publisher.flags()))
}

fn main() -> ExitCode {
    println!("weather.test is served from this process, over HTTPS and DNS on 127.0.0.1.");
    // Options of the demo go to the second run, as in `-- --report html=report.html`.
    let extra: Vec<String> = std::env::args().skip(1).collect();
    let second: Vec<&str> = [weather::HOST].into_iter().chain(extra.iter().map(String::as_str)).collect();
    let try_command = ["try", weather::HOST, "what's the weather in Berlin?", "--call", "--arg", "city=Berlin"];
    let mut faulty = weather::neglected();
    weather::add_a_tool_with_a_null(&mut faulty);
    let statuses = [
        show("A healthy site", weather::site(), &[weather::HOST]),
        show("The same site, a few deploys later", faulty, &second),
        show("What an agent does with the healthy site", weather::site(), &try_command),
    ];
    ExitCode::from(u8::from(statuses != [0, 1, 0].map(ExitCode::from)))
}
