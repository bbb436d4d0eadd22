//! Combines a folder, its host and its build, to predict what each URL of the site will answer.

mod fixes;
mod left_out;
mod other_sources;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::answer::{Answer, Content, Reply, Request, UnknownAnswer, UnknownKind};
use super::build::{self, Build, Stage};
use super::config::{ConfigFile, ConfigProblem};
use super::detect::{Candidate, Confidence, Detector, NamedFolder};
use super::folder::{FileLookup, PublishedFolder};
use super::frameworks::jekyll;
use super::hosts::{HostModel, plain_answer};
use super::patterns::{MAX_LENGTH, Undecided};
use super::routes::Routes;
use super::tree::{FileTree, Overlay};
use super::{
    CATALOG_PATHS, HostChoice, HostingOptions, OpenError, agreement, is_catalog_path, published, server_routes,
};
use crate::text;

pub use other_sources::OtherSource;

/// A published folder, together with the host that will serve it and the build that makes it.
pub struct Deployment {
    pub files: PublishedFolder,
    options: HostingOptions,
    build: Option<Build>,
    /// The hosts that may serve the folder. There is exactly one if the host is known.
    models: Vec<HostModel>,
    /// The file that shows which host is in use. If no host was found, it may be a file about another folder.
    evidence: Option<PathBuf>,
    /// If the host is unknown, these are the hosts that would run the project's functions.
    function_hosts: Vec<HostModel>,
    /// A host's file or a deploy step names this very folder.
    is_folder_named: bool,
    /// The folder that is named instead.
    named_folder: Option<NamedFolder>,
    /// The name of the script that seems to copy `.well-known`. It is looked for only when that matters.
    well_known_copy_step: OnceLock<Option<String>>,
    /// The same for a script that may copy any other file.
    any_copy_step: OnceLock<Option<String>>,
    server_routes: OnceLock<Routes>,
    /// The routes of any server in the whole project, which are sought only before a file is created.
    project_routes: OnceLock<Routes>,
}

impl Deployment {
    /// Opens a published folder, or finds one from a project's root.
    pub fn open(folder: &Path, options: &HostingOptions, overlay: Overlay) -> Result<Self, OpenError> {
        let tree = FileTree::open(folder, overlay)?;
        let root = published::find(&tree, options.purpose)?;
        Ok(Self::at(PublishedFolder { tree: Arc::new(tree), root }, options))
    }

    /// The same folder, as it would be with these contents.
    pub fn with(&self, overlay: Overlay) -> Self {
        let files = PublishedFolder { tree: Arc::new(self.files.tree.with(overlay)), root: self.files.root.clone() };
        Self::at(files, &self.options)
    }

    /// The same folder, for a site at this domain. Some domains show the host.
    pub fn with_domain(&self, domain: &str) -> Self {
        Self::at(self.files.clone(), &HostingOptions { domain: Some(domain.into()), ..self.options.clone() })
    }

    fn at(files: PublishedFolder, options: &HostingOptions) -> Self {
        let mut build = Build::of(&files.tree, &files.root);
        let detector = Detector { folder: &files, build: build.as_ref() };
        let candidates = detector.candidates(options);
        let evidence = match candidates.first() {
            Some(candidate) => candidate.evidence.clone(),
            None => detector.marker_for_other_folder(),
        };
        let is_host_settled = candidates.len() == 1 || options.host == HostChoice::None;
        let function_hosts = if is_host_settled { Vec::new() } else { detector.function_hosts() };
        let is_folder_named = candidates.iter().any(|candidate| candidate.confidence == Confidence::NamesThisFolder);
        let named_folder = if is_folder_named { None } else { detector.named_folder(&candidates) };
        if is_folder_named && let Some(build) = &mut build {
            build.mark_as_deployed();
        }
        let stage = build.as_ref().map(|build| build.stage);
        let load = |candidate: &Candidate| HostModel::load(candidate.profile, &files, &candidate.base, stage);
        let models = candidates.iter().map(load).collect();
        let function_hosts = function_hosts.iter().map(load).collect();
        Self {
            files,
            options: options.clone(),
            build,
            models,
            evidence,
            function_hosts,
            is_folder_named,
            named_folder,
            well_known_copy_step: OnceLock::new(),
            any_copy_step: OnceLock::new(),
            server_routes: OnceLock::new(),
            project_routes: OnceLock::new(),
        }
    }

    /// The published folder, as the user would type it.
    pub fn folder(&self) -> PathBuf {
        self.files.tree.shown(&self.files.root)
    }

    fn model(&self) -> Option<&HostModel> {
        if let [model] = &self.models[..] { Some(model) } else { None }
    }

    /// The host, if it is known.
    pub fn host(&self) -> Option<HostChoice> {
        self.model().map(|model| model.profile.choice)
    }

    pub fn host_title(&self) -> Option<&'static str> {
        self.model().map(|model| model.profile.title)
    }

    /// The file that shows which host is in use, if the host is known.
    pub fn evidence(&self) -> Option<String> {
        let file = self.evidence.as_ref()?;
        self.model().is_some().then(|| self.files.tree.name(file))
    }

    /// What builds the site, if this is its source folder.
    pub fn generator(&self) -> Option<&'static str> {
        self.build.as_ref().filter(|build| build.stage == Stage::Source).map(Build::generator)
    }

    /// The folder that the build copies into this one, where a new file would last.
    pub fn source_folder(&self) -> Option<PathBuf> {
        let build = self.build.as_ref().filter(|build| build.stage == Stage::Built)?;
        let is_source = |folder: &PathBuf| *folder != self.files.root && self.files.tree.is_folder(folder);
        build.project.source_folders().into_iter().find(is_source).map(|folder| self.files.tree.shown(&folder))
    }

    /// Says which folder and host were chosen, unless that is just what the user typed.
    pub fn choice(&self) -> Option<String> {
        let mut description = self.folder().display().to_string();
        if let Some(generator) = self.generator() {
            description += &format!(" (the source folder of {generator})");
        }
        if let Some(title) = self.host_title() {
            description += &format!(" as {title} will serve it");
            if let Some(file) = self.evidence() {
                description += &format!(", going by {file}");
            }
        } else if !self.models.is_empty() {
            description += &format!(", which {} may serve", text::list(self.titles(), "or"));
        } else if self.generator().is_some() || self.files.root != self.files.tree.target() {
            description += ", with no host known";
        } else {
            return None;
        }
        Some(description)
    }

    fn titles(&self) -> Vec<&'static str> {
        self.models.iter().map(|model| model.profile.title).collect()
    }

    /// The domain in the site's CNAME file.
    pub fn domain(&self) -> Option<String> {
        let file = self.cname_file()?;
        // The domain is printed, so it must not come from a link to some other file.
        file.editable_path()?;
        let (line, _) = file.lines().next()?;
        let name = line.trim_start_matches("https://").trim_end_matches(['/', '.']);
        if !name.contains('.') || !name.chars().all(|c| c.is_alphanumeric() || "-.".contains(c)) {
            return None;
        }
        match url::Host::parse(name) {
            Ok(url::Host::Domain(domain)) => Some(domain),
            _ => None,
        }
    }

    fn cname_file(&self) -> Option<ConfigFile> {
        let mut folders = vec![self.files.root.as_path()];
        if let Some(build) = &self.build {
            folders.push(&build.project.root);
        }
        if self.host() == Some(HostChoice::GithubPages)
            && let Some(parent) = self.files.root.parent()
        {
            folders.push(parent);
        }
        folders.into_iter().find_map(|folder| ConfigFile::read_quietly(&self.files.tree, &folder.join("CNAME")))
    }

    /// The folder whose `index.html` becomes the home page. Vite keeps that file beside the source folder.
    pub fn home_folder(&self) -> PublishedFolder {
        if self.generator() == Some("Vite")
            && let Some(build) = &self.build
        {
            let project = PublishedFolder { tree: self.files.tree.clone(), root: build.project.root.clone() };
            if project.has("/index.html") {
                return project;
            }
        }
        self.files.clone()
    }

    /// The problems in the hosting files. With several possible hosts, a line counts only if all of them refuse it.
    pub fn problems(&self) -> Vec<ConfigProblem> {
        let is_at = |a: &ConfigProblem, b: &ConfigProblem| {
            a.place.document.address.uri == b.place.document.address.uri && a.place.span == b.place.span
        };
        let mut problems: Vec<ConfigProblem> = Vec::new();
        for model in &self.models {
            for problem in &model.problems {
                let is_shared =
                    self.models.iter().all(|other| other.problems.iter().any(|theirs| is_at(theirs, problem)));
                let is_unread = model.unread.as_ref() == Some(&problem.place.document.address.uri);
                if (is_shared || is_unread) && !problems.iter().any(|earlier| is_at(earlier, problem)) {
                    problems.push(problem.clone());
                }
            }
        }
        problems
    }

    /// Says what was left unread, if a limit kept the host from being known for sure.
    pub fn unread_workflows(&self) -> Option<&'static str> {
        let reason = "the workflows are too many or too large to read them all, so a deploy step may have been missed";
        self.files.tree.workflows().is_cut_short.then_some(reason)
    }

    pub fn answer(&self, request: &Request) -> Answer {
        if request.path.len() > MAX_LENGTH {
            return Err(Undecided.into());
        }
        let mut reply = match &self.models[..] {
            [] => self.hostless_answer(request),
            [model] => self.answer_of(model, request)?,
            models => {
                let answers = models.iter().map(|model| self.canonical_answer_of(model, request)).collect();
                agreement::merge(&request.decoded(), &self.titles(), answers)?
            }
        };
        if let Some(unknown) = self.supplier(request, &reply).or_else(|| self.unreadable(&reply)) {
            return Err(unknown);
        }
        if !reply.is_caused_by_rule()
            && let Some(path) = reply.absent.first()
            && let Some(cause) = self.files.explain_absence(path)
        {
            reply.cause = Some(cause);
        }
        if let Some(config) = self.build.as_ref().and_then(Build::cors_config) {
            reply.headers.doubt = Some(format!(
                "{} may set headers, and no code is run here; check the running server",
                self.files.tree.name(config)
            ));
        }
        Ok(reply)
    }

    fn hostless_answer(&self, request: &Request) -> Reply {
        let reason = if self.options.host == HostChoice::None {
            "--host none was given".into()
        } else if let Some(file) = &self.evidence {
            let file = self.files.tree.name(file);
            format!("the host is unknown, since {file} is about another folder; name it with --host")
        } else {
            "the host is unknown; name it with --host".into()
        };
        let mut reply = plain_answer(&self.files, request);
        reply.headers.doubt = Some(reason);
        reply
    }

    fn answer_of(&self, model: &HostModel, request: &Request) -> Answer {
        let path = request.decoded();
        let static_answer = model.host.answer(&self.files, request);
        let mut reply = match model.code_before_files(&self.files.tree, &path) {
            Some(code) => self.answer_behind_code(model, &path, static_answer, code)?,
            None => static_answer.or_else(|unknown| self.catalog_despite_limit(&path, unknown))?,
        };
        if let Some(file) = &model.unread {
            let reason = format!("the rules in {file} could not be read");
            if reply.is_for_lack_of_a_file() && !is_catalog_path(&path) {
                return Err(UnknownAnswer { source: UnknownKind::Config, reason });
            }
            reply.headers.doubt = Some(reason);
        }
        Ok(reply)
    }

    /// Code that sees every URL usually lets a file through, so the file is still worth checking.
    fn answer_behind_code(&self, model: &HostModel, path: &str, static_answer: Answer, code: UnknownAnswer) -> Answer {
        if let Ok(reply) = static_answer
            && reply.is_own_file()
            && code.source == UnknownKind::CatchAll
            && (is_catalog_path(path) || model.lets_files_through(&self.files.tree))
        {
            return Ok(reply.with_caveat(&code));
        }
        Err(code)
    }

    /// Without its catalog nothing of a site could be checked, so that file is served even if matching hit a limit.
    fn catalog_despite_limit(&self, path: &str, unknown: UnknownAnswer) -> Answer {
        if unknown.source == UnknownKind::Limit && is_catalog_path(path) && self.files.has(path) {
            return Ok(Reply::file(path).with_caveat(&unknown));
        }
        Err(unknown)
    }

    /// A host's answer after its redirect to a page's preferred path. Hosts differ on those paths, which must not
    /// count as disagreement.
    fn canonical_answer_of(&self, model: &HostModel, request: &Request) -> Answer {
        let reply = self.answer_of(model, request)?;
        match &reply.content {
            Content::Respelt(path) => self.answer_of(model, &Request::new(&request.domain, path)),
            _ => Ok(reply),
        }
    }

    fn runs_jekyll(&self) -> bool {
        self.build.as_ref().is_some_and(Build::is_jekyll_source)
            || self.model().is_some_and(|model| model.host.runs_jekyll())
    }

    /// The code or the build that may supply a file which the reply found missing.
    fn supplier(&self, request: &Request, reply: &Reply) -> Option<UnknownAnswer> {
        let first_absent = reply.absent.first()?;
        // A catalog that falls through to the home page is missing, whoever writes that page.
        let is_missing_catalog = is_catalog_path(&request.path) && *first_absent == request.path;
        let absent = if is_missing_catalog { &reply.absent[..1] } else { &reply.absent };
        if let Some(build) = &self.build
            && let Some(unknown) = absent.iter().find_map(|path| build.supplier(&self.files, path))
        {
            return Some(unknown);
        }
        if self.runs_jekyll() && absent.iter().any(|path| jekyll::has_markdown_for(&self.files, path)) {
            return Some(build::may_write("Jekyll"));
        }
        let function = self.function_hosts.iter().find_map(|model| self.answer_of(model, request).err());
        function.or_else(|| self.server_route(first_absent))
    }

    /// The route in Python or JavaScript code that answers a path, if a server of the publisher's own may run the site.
    fn server_route(&self, path: &str) -> Option<UnknownAnswer> {
        let PublishedFolder { tree, root } = &self.files;
        if self.options.host == HostChoice::None {
            return None;
        }
        let routes = self.server_routes.get_or_init(|| {
            let may_have_server = self.models.is_empty() && published::is_root(tree, tree.target());
            if published::holds_catalog(tree, root) && !may_have_server {
                return Routes::default();
            }
            let has_framework = |build: &&Build| build.project.framework.is_some();
            let project = self.build.as_ref().filter(has_framework).map(|build| build.project.root.as_path());
            server_routes::find(tree, project.unwrap_or(tree.target()))
        });
        routes.answer(tree, path)
    }

    fn has_server_route_for_catalog(&self) -> bool {
        CATALOG_PATHS.iter().any(|path| self.server_route(path).is_some())
    }

    /// Why the file that would be served cannot be judged.
    fn unreadable(&self, reply: &Reply) -> Option<UnknownAnswer> {
        let file = reply.served_file()?;
        if self.files.look_up(file) == FileLookup::Hidden {
            return Some(UnknownAnswer {
                source: UnknownKind::Limit,
                reason: "hidden files outside .well-known are never read".into(),
            });
        }
        if self.runs_jekyll() && !file.ends_with(".md") && jekyll::has_front_matter(&self.files, file) {
            let reason = "the file is a template, which Jekyll fills in".into();
            return Some(UnknownAnswer { source: UnknownKind::Build, reason });
        }
        None
    }
}
