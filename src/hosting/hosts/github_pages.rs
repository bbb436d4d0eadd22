//! GitHub Pages: it serves only files, to every origin. Jekyll or an upload step may leave some of them out.

use std::path::Path;
use std::sync::OnceLock;

use super::{ConfigLoader, Host, HostMarker, HostProfile, Publishes, upload_action};
use crate::hosting::answer::{Answer, Reply, Request};
use crate::hosting::build::Stage;
use crate::hosting::config::Syntax;
use crate::hosting::deploy_steps::{self, DeployStep, DeployTool};
use crate::hosting::fix::{DropCheck, DroppedFile};
use crate::hosting::folder::PublishedFolder;
use crate::hosting::frameworks::CopyRules;
use crate::hosting::frameworks::jekyll::{self, Jekyll};
use crate::hosting::headers::Headers;
use crate::hosting::tree::FileTree;
use crate::hosting::{HostChoice, copy_steps};

/// A `github.io` domain does not select this host, because it would not tell whether Jekyll runs.
pub static PROFILE: HostProfile =
    HostProfile { choice: HostChoice::GithubPages, title: "GitHub Pages", domains: &[], markers, load };

fn markers(tree: &FileTree, folder: &Path) -> Vec<HostMarker> {
    let mut markers = Vec::new();
    if let Some(file) = tree.first_of(folder, &["CNAME"]) {
        markers.push(HostMarker { file, publishes: Publishes::Unspecified });
    }
    if let Some(file) = tree.first_of(folder, &["_config.yml", ".nojekyll"]) {
        markers.push(HostMarker { file, publishes: Publishes::Ambiguous });
    }
    markers
}

struct GithubPages {
    jekyll: Option<Jekyll>,
    /// A workflow copies `.well-known` into what Jekyll has built.
    copies_after_jekyll: bool,
    /// This is set if the upload step leaves out hidden files.
    upload: Option<DroppedFile>,
}

fn load(loader: &mut ConfigLoader) -> Box<dyn Host> {
    let PublishedFolder { tree, root } = loader.folder;
    let help = "GitHub Pages takes no header or redirect rules. Remove the file, or pass --host if the site is served elsewhere.";
    loader.report_foreign_files("GitHub Pages", help);
    let step = deploy_step(loader);
    let has_nojekyll = tree.has(&root.join(".nojekyll"));
    let runs_jekyll = match &step {
        // The folder that such a step uploads is Jekyll's output, not its source.
        Some(step) if step.builds_with_jekyll() => step.folder.as_ref() != Some(root),
        Some(step) => step.leaves_jekyll_on() && !has_nojekyll,
        None => !has_nojekyll && !root.ends_with("_site"),
    };
    let step = step.as_ref();
    Box::new(GithubPages {
        jekyll: runs_jekyll.then(|| load_jekyll(loader, step)),
        copies_after_jekyll: step
            .is_some_and(|step| step.builds_with_jekyll() && copy_steps::has_copy_command(&step.file)),
        upload: step.and_then(drops_hidden_files),
    })
}

/// The step that deploys this folder, or else the one most likely to deploy what is built from it.
fn deploy_step(loader: &ConfigLoader) -> Option<DeployStep> {
    let PublishedFolder { tree, root } = loader.folder;
    let deploys_this_folder = |step: &DeployStep| step.folder.as_ref() == Some(root);
    let mut steps = tree.workflows().steps.clone();
    let scripts = deploy_steps::of_package(tree, loader.base).into_iter();
    steps.extend(scripts.filter(|script| loader.stage == Some(Stage::Source) || deploys_this_folder(script)));
    steps.retain(|step| step.host == HostChoice::GithubPages);
    steps.iter().find(|step| deploys_this_folder(step)).or(steps.first()).cloned()
}

fn load_jekyll(loader: &mut ConfigLoader, step: Option<&DeployStep>) -> Jekyll {
    let folder = loader.folder;
    let has_config = folder.tree.first_of(&folder.root, &jekyll::CONFIG_NAMES).is_some();
    let is_used = has_config || step.is_some_and(DeployStep::builds_with_jekyll) || jekyll::has_pages(folder);
    let includes_paths = step.is_some_and(|step| step.file.text().contains("jekyll b"));
    let config = loader.parse(&jekyll::yaml_config_path(folder), Syntax::Yaml);
    Jekyll { config, is_used, includes_paths, first_fix: OnceLock::new() }
}

fn drops_hidden_files(step: &DeployStep) -> Option<DroppedFile> {
    match &step.tool {
        DeployTool::UploadAction(settings) => upload_action::drops_hidden_files(&step.file, settings),
        DeployTool::GhPagesCommand { keeps_dotfiles: false } => {
            let why = "the gh-pages command leaves out names that start with a dot";
            // Without the second option, Jekyll would leave the same files out.
            let help = format!("In {}, add `--dotfiles --nojekyll` to the gh-pages command.", step.file.name());
            Some(DroppedFile::new("upload", why, help).at(step.file.place(step.span.clone())))
        }
        _ => None,
    }
}

impl Host for GithubPages {
    fn answer(&self, folder: &PublishedFolder, request: &Request) -> Answer {
        let path = request.decoded();
        let page = format!("{path}.html");
        let index = format!("{}/index.html", path.trim_end_matches('/'));
        let mut reply = match [&path, &page, &index].into_iter().find(|file| folder.has(file)) {
            Some(file) if *file == index && !path.ends_with('/') => {
                Reply::canonical_redirect(301, request, &format!("{path}/"))
            }
            file => Reply::file_or_missing(file.cloned(), &path),
        };
        reply.headers = Headers::default()
            .with_content_type(reply.served_file(), Some("application/octet-stream"))
            .with_open_cors();
        Ok(reply)
    }

    fn runs_jekyll(&self) -> bool {
        self.jekyll.is_some()
    }

    fn drops(&self, folder: &PublishedFolder, file: &str) -> DropCheck {
        let by_upload = if file.contains("/.") { self.upload.clone() } else { None };
        let Some(jekyll) = &self.jekyll else { return Ok(by_upload) };
        if self.copies_after_jekyll && file.starts_with("/.well-known/") {
            return Ok(by_upload);
        }
        let by_jekyll = jekyll.drops(folder, file);
        // Where Jekyll only runs on what was pushed, the upload is the first to lose the file.
        Ok(if jekyll.is_used { by_jekyll.or(by_upload) } else { by_upload.or(by_jekyll) })
    }
}
