//! Runs the binary in a folder of its own, with a clean environment.

use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use ard_lint::testing::{MemoryTransport, STACK_SIZE, lint_in_memory};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::publisher::{Publisher, Site, memory, weather};

pub const BINARY: &str = env!("CARGO_BIN_EXE_ard-lint");
pub const NONE: [&str; 0] = [];

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display()))
}

pub fn read_json(path: impl AsRef<Path>) -> Value {
    serde_json::from_str(&read(path)).unwrap()
}

pub fn files_in(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let found = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    found.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect()
}

/// A faultless entry of the weather site, with these members added or replaced.
pub fn entry(name: &str, members: Value) -> Value {
    let mut entry = json!({
        "identifier": format!("urn:air:weather.test:{name}"),
        "displayName": name,
        "type": "application/mcp-server-card+json",
        "url": "https://weather.test/cards/weather.json",
        "representativeQueries": ["one", "two"],
    });
    if members.get("data").is_some() {
        entry.as_object_mut().unwrap().remove("url");
    }
    merge(&mut entry, &members);
    entry
}

pub fn merge(object: &mut Value, members: &Value) {
    object.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
}

pub fn catalog(entries: impl IntoIterator<Item = Value>) -> String {
    format!("{:#}\n", json!({"specVersion": "0.9", "entries": Value::from_iter(entries)}))
}

/// The weather site with these entries in place of its own.
pub fn site_listing(entries: impl IntoIterator<Item = Value>) -> Site {
    let mut site = weather::site();
    site.file(weather::CATALOG, catalog(entries));
    site
}

/// The JSON report on the weather site, made in this process.
pub fn lint(site: &Site) -> Run {
    lint_with(site, weather::HOST)
}

/// The same for a whole command line, which must name no local file. `Workspace` runs the binary, on real sockets.
pub fn lint_with(site: &Site, line: &str) -> Run {
    let folder = TempDir::new().unwrap();
    let report = folder.path().join("report.json");
    let output = ["--format=json".into(), format!("--output={}", report.display())];
    let arguments = ["ard-lint"].into_iter().chain(words(line)).map(String::from).chain(output);
    match lint_on_a_paused_clock(arguments.collect(), memory::transport(site)) {
        Ok(passed) => Run { status: i32::from(!passed), stdout: read(report), stderr: String::new() },
        Err(message) => Run { status: 2, stdout: String::new(), stderr: message },
    }
}

/// The clock moves only when every request is waiting, so a timeout takes no time, and no healthy request can miss one.
fn lint_on_a_paused_clock(arguments: Vec<String>, web: MemoryTransport) -> Result<bool, String> {
    let lint = move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
        runtime.block_on(lint_in_memory(arguments, web))
    };
    std::thread::Builder::new().stack_size(STACK_SIZE).spawn(lint).unwrap().join().unwrap()
}

/// Splits at spaces, except inside single quotes.
fn words(line: &str) -> Vec<&str> {
    let parts = line.split('\'').enumerate();
    parts
        .flat_map(|(index, part)| if index % 2 == 0 { part.split_whitespace().collect() } else { vec![part] })
        .collect()
}

pub struct Workspace {
    folder: TempDir,
    publisher: Option<Publisher>,
}

impl Workspace {
    pub fn offline() -> Self {
        Self { folder: TempDir::new().unwrap(), publisher: None }
    }

    pub fn serving(site: &Site) -> Self {
        Self { publisher: Some(Publisher::start(site.clone())), ..Self::offline() }
    }

    pub fn publisher(&self) -> &Publisher {
        self.publisher.as_ref().unwrap()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        read(self.path(name))
    }

    /// The weather site as a build leaves it in `dist`.
    pub fn build(&self) -> &Self {
        weather::FILES.iter().fold(self, |this, (path, text)| this.write(&format!("dist/{path}"), text))
    }

    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        let kept = std::env::vars_os()
            .filter(|(name, _)| ["PATH", "SYSTEMROOT"].iter().any(|own| name.eq_ignore_ascii_case(own)));
        command.current_dir(&self.folder).env_clear().envs(kept);
        command
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(words(line)).args(self.publisher.iter().flat_map(Publisher::flags));
        command
    }

    pub fn run(&self, line: &str) -> Run {
        self.command(line).output().unwrap().into()
    }

    pub fn pipe(&self, input: &str, line: &str) -> Run {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input.as_bytes()).and_then(|()| file.rewind()).unwrap();
        self.command(line).stdin(file).output().unwrap().into()
    }

    pub fn lint(&self, line: &str) -> Run {
        self.run(&format!("{line} --format json"))
    }

    /// `METHOD host/path` of each request so far, with its JSON-RPC method if it has one.
    pub fn requests(&self) -> Vec<String> {
        let state = self.publisher().state();
        let lines = state.requests.iter().map(|request| {
            format!("{} {} {}", request.method, request.place, request.json()["method"].as_str().unwrap_or_default())
        });
        lines.map(|line| line.trim_end().into()).collect()
    }
}

#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// Writes Windows paths as the tests spell them, and leaves other backslashes, such as JSON's escapes.
fn with_slashes(output: &str) -> String {
    let separator = if output.starts_with(['{', '[']) { r"\\" } else { r"\" };
    let file = r"([\w.-]*\.(json|ya?ml|toml|txt|html|md|[jt]s|nojekyll)|_headers|_redirects)\b";
    let path = regex::Regex::new(&format!(r"(({}|/)[\w.-]*)+?{file}", regex::escape(separator))).unwrap();
    path.replace_all(output, |found: &regex::Captures| found[0].replace(separator, "/")).into()
}

#[test]
fn only_the_backslashes_of_paths_become_slashes() {
    assert_eq!(with_slashes(r"dist\.well-known/ard.json:1 has `a\nb`"), r"dist/.well-known/ard.json:1 has `a\nb`");
    assert_eq!(with_slashes(r#"["a\\b\\_headers", "see\nard.json"]"#), r#"["a/b/_headers", "see\nard.json"]"#);
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!stderr.contains("panicked"), "{stderr}");
        let [stdout, stderr] = [stdout, stderr].map(|text| if cfg!(windows) { with_slashes(&text) } else { text });
        Self { status: output.status.code().expect("an exit status"), stdout, stderr }
    }
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON report: {self:#?}"))
    }

    /// A member of the first target.
    pub fn list(&self, name: &str) -> Vec<Value> {
        self.json()["targets"][0][name].as_array().unwrap().clone()
    }

    /// One member of each item of a list.
    pub fn column(&self, list: &str, member: &str) -> Vec<String> {
        self.list(list).iter().map(|item| item[member].as_str().unwrap_or_default().into()).collect()
    }

    pub fn rules(&self) -> Vec<String> {
        self.column("findings", "rule")
    }

    /// Asserts that there is one finding, of this rule, whose message has these words; and gives it.
    #[track_caller]
    pub fn only(&self, rule: &str, words: &str) -> Value {
        let messages = self.column("findings", "message");
        assert!(self.rules() == [rule] && messages[0].contains(words), "{:?}: {messages:#?}", self.rules());
        self.list("findings").remove(0)
    }

    #[track_caller]
    pub fn assert_clean(&self) {
        assert_eq!((self.column("findings", "message"), self.status), (Vec::new(), 0));
    }

    #[track_caller]
    pub fn assert_refused(&self, words: &str) {
        assert!(self.status == 2 && self.stderr.contains(words), "{self:#?}");
    }
}
