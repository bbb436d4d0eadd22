//! What supplies a path that has no file. A new file there would hide that answer, or break the build.

use std::path::Path;

use super::Deployment;
use crate::hosting::answer::{Answer, Content, Reply, Request, UnknownAnswer, UnknownKind, encode, line_of};
use crate::hosting::build::{Build, Stage};
use crate::hosting::config::ConfigFile;
use crate::hosting::folder::PublishedFolder;
use crate::hosting::routes::{self, Routes, SCRIPTS};
use crate::hosting::{HostChoice, is_catalog_path, published, server_routes};

const ROBOTS: &str = "/robots.txt";
const TEMPLATES: &[&str] = &["njk", "liquid", "ejs", "hbs", "erb", "py"];
/// Lower-case words in a project's settings which show that its build writes a robots.txt.
const ROBOTS_WRITERS: [&str; 6] =
    ["robots", "next-sitemap", "vite-plugin-sitemap", "jekyll-sitemap", "@nuxtjs/seo", "mintlify"];

/// A route, a rule or a build step that answers a path.
pub struct OtherSource {
    /// A clause that names the file responsible.
    pub reason: String,
    /// Where a rule sends the request, if it is a rule.
    pub destination: Option<String>,
}

impl OtherSource {
    fn because(reason: String) -> Self {
        Self { reason, destination: None }
    }
}

impl Deployment {
    /// What answers a decoded path, if the folder has no file for it.
    pub fn other_source(&self, path: &str) -> Option<OtherSource> {
        if self.files.has(path) {
            return None;
        }
        let domain = self.options.domain.as_deref().unwrap_or_default();
        let answer = self.answer(&Request::new(domain, &encode(path)));
        if let Ok(reply) = &answer
            && let Some(rule) = answering_rule(reply)
        {
            return Some(rule);
        }
        let code = self.code_that_may_answer(path, answer);
        if let Some(route) = code.iter().find(|code| code.source == UnknownKind::Code) {
            return Some(OtherSource::because(route.reason.clone()));
        }
        if let Some(template) = self.template_for(path) {
            return Some(OtherSource::because(format!("the build may make it from {template}")));
        }
        // Code that sees every URL hardly ever serves a catalog, but it often serves a robots.txt.
        if path != ROBOTS {
            return None;
        }
        if let Some(settings) = self.settings_that_write_robots() {
            return Some(OtherSource::because(format!("going by {settings}, the build may write it")));
        }
        let catch_all = code.into_iter().find(|code| code.source == UnknownKind::CatchAll)?;
        Some(OtherSource::because(catch_all.reason))
    }

    /// The host's own answer names only the first code that a request meets, which may be middleware before a route.
    fn code_that_may_answer(&self, path: &str, answer: Answer) -> Vec<UnknownAnswer> {
        let of_framework = self.build.as_ref().and_then(|build| build.supplier(&self.files, path));
        let of_server = self.project_routes.get_or_init(|| self.find_project_routes()).answer(&self.files.tree, path);
        [answer.err(), of_framework, of_server].into_iter().flatten().collect()
    }

    fn find_project_routes(&self) -> Routes {
        let PublishedFolder { tree, root } = &self.files;
        if self.options.host == HostChoice::None {
            return Routes::default();
        }
        let project = tree.upwards(root).find(|folder| published::is_root(tree, folder));
        server_routes::find(tree, project.unwrap_or(tree.target()))
    }

    fn source_build(&self) -> Option<&Build> {
        self.build.as_ref().filter(|build| build.stage == Stage::Source)
    }

    /// The name of a project's file that is named after the path, such as `layouts/robots.txt`.
    fn template_for(&self, path: &str) -> Option<String> {
        let tree = &self.files.tree;
        let project = &self.source_build()?.project.root;
        let template = tree.files_below(project).into_iter().find(|file| is_named_after(file, path))?;
        Some(tree.name(&project.join(template)))
    }

    fn settings_that_write_robots(&self) -> Option<String> {
        let tree = &self.files.tree;
        let project = &self.source_build()?.project;
        let mut candidates = vec![project.root.join("package.json"), project.root.join("Gemfile")];
        if let Some(config) = project.config_path() {
            // Hugo's configuration can be a folder.
            candidates.extend(tree.list(config).keys().map(|name| config.join(name)));
            candidates.push(config.into());
        }
        let names_a_writer = |path: &Path| {
            let text = ConfigFile::read_quietly(tree, path).map(|file| file.text().to_lowercase()).unwrap_or_default();
            ROBOTS_WRITERS.iter().any(|word| text.contains(word))
        };
        candidates.into_iter().find(|path| names_a_writer(path)).map(|path| tree.name(&path))
    }
}

/// The rule behind a reply, unless it is only the fallback for every missing file.
fn answering_rule(reply: &Reply) -> Option<OtherSource> {
    let cause = reply.cause.as_ref()?;
    let destination = match &reply.content {
        Content::Redirect(destination) if !reply.is_for_lack_of_a_file() => destination,
        Content::File(file) if !file.ends_with(".html") => file,
        _ => return None,
    };
    let reason = format!("at {}, {}", line_of(cause.place.as_ref()?), cause.effect);
    Some(OtherSource { reason, destination: Some(destination.clone()) })
}

fn is_named_after(file: &str, path: &str) -> bool {
    // Some routers want the dots of a route in brackets, as in `robots[.]txt.ts`.
    let file = format!("/{}", file.replace(['[', ']'], ""));
    let stem = routes::without_extension(&file, SCRIPTS).or_else(|| routes::without_extension(&file, TEMPLATES));
    if path == ROBOTS {
        return file.contains(ROBOTS) || stem.is_some_and(|stem| stem.ends_with("/robots"));
    }
    let is_route_file = |stem: &str| stem.replace('/', ".").contains(&path[1..].replace('/', "."));
    is_catalog_path(path) && stem.is_some_and(is_route_file)
}
