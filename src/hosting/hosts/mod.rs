//! A model of each host, which takes a request and gives a reply with the line responsible for it.

mod cloudflare;
mod cloudflare_pages;
mod cloudflare_workers;
mod firebase;
mod github_pages;
mod headers_file;
mod ignore_file;
mod netlify;
mod netlify_code;
mod netlify_redirects;
mod upload_action;
mod vercel;
mod vercel_routes;

use std::path::{Path, PathBuf};

use super::answer::{Answer, Reply, Request, UnknownAnswer};
use super::build::Stage;
use super::config::{ConfigFile, ConfigProblem, Setting, Syntax};
use super::fix::{DropCheck, HeaderAdvice, RequiredHeader, RuleScope};
use super::folder::PublishedFolder;
use super::routes::Routes;
use super::tree::FileTree;
use super::{HostChoice, deploy_steps};

/// More problems than this in one host's files would only repeat the first ones.
const MAX_PROBLEMS: usize = 50;

/// The behaviour of one host, with its configuration already read.
pub trait Host: Send + Sync {
    fn answer(&self, folder: &PublishedFolder, request: &Request) -> Answer;

    /// Returns false for a path that the host is told to keep away from code.
    fn runs_code_for(&self, _path: &str) -> bool {
        true
    }

    /// Whether all code that sees a request before the files is middleware, which usually lets a file through.
    fn has_only_middleware(&self) -> bool {
        false
    }

    /// Whether the host itself makes pages of the folder's Markdown.
    fn runs_jekyll(&self) -> bool {
        false
    }

    /// How to make the host send a header, or `None` if it takes no header rules.
    fn header_advice(&self, _required: RequiredHeader, _scopes: &[RuleScope]) -> Option<HeaderAdvice> {
        None
    }

    /// Whether a file of the folder will be left out of the deploy.
    fn drops(&self, _folder: &PublishedFolder, _file: &str) -> DropCheck {
        Ok(None)
    }
}

/// What is known of a kind of host before its files are read.
pub struct HostProfile {
    pub choice: HostChoice,
    pub title: &'static str,
    /// The suffixes of the domains that the host hands out.
    pub domains: &'static [&'static str],
    /// Finds this host's own files in one folder.
    markers: fn(&FileTree, &Path) -> Vec<HostMarker>,
    load: fn(&mut ConfigLoader) -> Box<dyn Host>,
}

impl HostProfile {
    /// The signs of this host in one folder: its own files, and the deploy steps that are run there.
    pub fn markers_in(&self, tree: &FileTree, folder: &Path) -> Vec<HostMarker> {
        let mut markers = Vec::new();
        for step in deploy_steps::run_in(tree, folder).into_iter().filter(|step| step.host == self.choice) {
            let publishes = step.folder.map_or(Publishes::Unspecified, Publishes::Folder);
            markers.push(HostMarker { file: step.path, publishes });
        }
        let own_files = (self.markers)(tree, folder);
        // The first of equal markers wins, and a CNAME says less than a step.
        if self.choice == HostChoice::GithubPages {
            [markers, own_files].concat()
        } else {
            [own_files, markers].concat()
        }
    }
}

pub static PROFILES: [&HostProfile; 6] = [
    &netlify::PROFILE,
    &cloudflare_pages::PROFILE,
    &cloudflare_workers::PROFILE,
    &vercel::PROFILE,
    &firebase::PROFILE,
    &github_pages::PROFILE,
];

/// A file that shows that a host is in use.
#[derive(Clone, Debug)]
pub struct HostMarker {
    pub file: PathBuf,
    pub publishes: Publishes,
}

/// What a marker file says about the published folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Publishes {
    Folder(PathBuf),
    /// The folder is set elsewhere, or the framework decides.
    Unspecified,
    /// The file is used with other hosts too, so it counts only when nothing else does.
    Ambiguous,
}

impl HostMarker {
    /// `folder` is the setting that names the published folder, relative to `base`.
    fn new(tree: &FileTree, file: &Path, base: &Path, folder: Option<&str>) -> Self {
        let publishes = match folder.and_then(|folder| tree.resolve(base, folder)) {
            Some(folder) => Publishes::Folder(folder),
            None => Publishes::Unspecified,
        };
        Self { file: file.into(), publishes }
    }
}

/// A file's settings, if it is there and parses.
fn parse_quietly(tree: &FileTree, file: &Path, syntax: Syntax) -> Option<Setting> {
    ConfigFile::read_quietly(tree, file)?.parse(syntax).ok()
}

/// Reads a host's files, and collects the problems and the routes that reading them turns up.
pub struct ConfigLoader<'a> {
    folder: &'a PublishedFolder,
    tree: &'a FileTree,
    /// The folder that holds the host's own file, or would.
    base: &'a Path,
    /// Whether the folder is the input or the output of a build, if it is either.
    stage: Option<Stage>,
    problems: Vec<ConfigProblem>,
    code_first: Routes,
    unread: Option<String>,
}

impl ConfigLoader<'_> {
    fn read(&mut self, path: &Path) -> Option<ConfigFile> {
        match ConfigFile::read(self.tree, path) {
            Ok(file) => file,
            Err(problem) => {
                self.report_unread(problem);
                None
            }
        }
    }

    fn parse(&mut self, path: &Path, syntax: Syntax) -> Option<(ConfigFile, Setting)> {
        let file = self.read(path)?;
        match file.parse(syntax) {
            Ok(settings) => Some((file, settings)),
            Err(problem) => {
                self.report_unread(problem);
                None
            }
        }
    }

    fn report_unread(&mut self, problem: ConfigProblem) {
        self.unread = Some(problem.place.document.address.uri.clone());
        self.report(problem);
    }

    fn report(&mut self, problem: ConfigProblem) {
        if self.problems.len() < MAX_PROBLEMS {
            self.problems.push(problem);
        }
    }

    /// Reports that the host does not read the file at `path`, if that file exists and holds a rule.
    fn report_ignored(&mut self, path: &Path, title: &str, help: &str) {
        let Some(file) = ConfigFile::read_quietly(self.tree, path) else { return };
        let Some((_, first_rule)) = file.lines().next() else { return };
        self.report(file.problem(first_rule, format!("{title} does not read {}", file.name()), help));
    }

    /// Reports `_headers` and `_redirects`, for a host that reads neither.
    fn report_foreign_files(&mut self, title: &str, help: &str) {
        for name in ["_headers", "_redirects"] {
            self.report_ignored(&self.folder.root.join(name), title, help);
        }
    }

    /// Reports `_headers.txt` and `_redirects.txt`, for a host that reads those files only without the extension.
    fn report_misnamed_files(&mut self, title: &str) {
        for name in ["_headers", "_redirects"] {
            if !self.tree.has(&self.folder.root.join(name)) {
                let misnamed = self.folder.root.join(format!("{name}.txt"));
                self.report_ignored(&misnamed, title, &format!("Rename it to {name}, with no extension."));
            }
        }
    }
}

/// One host, with its files read.
pub struct HostModel {
    pub profile: &'static HostProfile,
    pub host: Box<dyn Host>,
    pub problems: Vec<ConfigProblem>,
    /// Code that sees a request before any file or rule does.
    code_first: Routes,
    /// The name of a file of rules that could not be read.
    pub unread: Option<String>,
}

impl HostModel {
    pub fn load(profile: &'static HostProfile, folder: &PublishedFolder, base: &Path, stage: Option<Stage>) -> Self {
        let mut loader = ConfigLoader {
            folder,
            tree: &folder.tree,
            base,
            stage,
            problems: Vec::new(),
            code_first: Routes::default(),
            unread: None,
        };
        let host = (profile.load)(&mut loader);
        Self { profile, host, problems: loader.problems, code_first: loader.code_first, unread: loader.unread }
    }

    /// The code that sees a request for this decoded path before any file or rule does.
    pub fn code_before_files(&self, tree: &FileTree, path: &str) -> Option<UnknownAnswer> {
        let code = self.code_first.answer(tree, path)?;
        self.host.runs_code_for(path).then_some(code)
    }

    /// Whether the code that comes before the files is of a kind that usually lets a file through.
    pub fn lets_files_through(&self, tree: &FileTree) -> bool {
        // No real route has this path, so only a catch-all matches it.
        self.host.has_only_middleware() || self.code_first.answer(tree, "/-").is_some()
    }
}

/// What any static server would do.
pub fn plain_answer(folder: &PublishedFolder, request: &Request) -> Reply {
    let path = request.decoded();
    Reply::file_or_missing(folder.plain_file(&path), &path)
}
