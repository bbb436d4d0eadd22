//! The workflow steps and package scripts that deploy a folder. They show the host, and what the upload leaves out.

mod commands;
mod workflows;

use std::ops::Range;
use std::path::{Path, PathBuf};

pub use workflows::{UPLOAD_ACTION, Workflows};

use super::HostChoice;
use super::config::{ConfigFile, Setting, Syntax};
use super::tree::FileTree;

/// The most deploy steps that are taken from one package.json, or from all workflows.
const MAX_STEPS: usize = 100;

/// An action or a command that deploys a site.
#[derive(Clone)]
pub struct DeployStep {
    /// The workflow or the package.json that holds the step.
    pub path: PathBuf,
    pub file: ConfigFile,
    /// The action's name or the command, in that file.
    pub span: Range<usize>,
    pub host: HostChoice,
    pub tool: DeployTool,
    pub working_folder: PathBuf,
    /// The deployed folder, unless an expression or the tool itself decides it.
    pub folder: Option<PathBuf>,
}

/// How a step uploads the files.
#[derive(Clone)]
pub enum DeployTool {
    /// It is `actions/upload-pages-artifact`, with this step's settings.
    UploadAction(Setting),
    /// It is the `gh-pages` command, which pushes to a branch.
    GhPagesCommand { keeps_dotfiles: bool },
    /// It pushes every file to a branch, which GitHub Pages then hands to Jekyll.
    BranchPush,
    /// Every file is served as it is.
    Plain,
}

impl DeployStep {
    /// Whether the same file has Jekyll build the site.
    pub fn builds_with_jekyll(&self) -> bool {
        // `jekyll b` is short for `jekyll build`.
        ["jekyll-build-pages", "jekyll b"].iter().any(|command| self.file.text().contains(command))
    }

    /// Whether GitHub Pages will run Jekyll on what the step pushes, unless the folder has a `.nojekyll`.
    pub fn leaves_jekyll_on(&self) -> bool {
        let pushes_to_branch = matches!(self.tool, DeployTool::GhPagesCommand { .. } | DeployTool::BranchPush);
        pushes_to_branch && !self.file.text().contains("nojekyll")
    }
}

/// The steps that are run in a folder: those of workflows first, and then the scripts of its package.json.
pub fn run_in(tree: &FileTree, folder: &Path) -> Vec<DeployStep> {
    let of_workflows = tree.workflows().steps.iter().filter(|step| step.working_folder == folder);
    of_workflows.cloned().chain(of_package(tree, folder)).collect()
}

/// The deploy commands among the scripts of a folder's package.json.
pub fn of_package(tree: &FileTree, folder: &Path) -> Vec<DeployStep> {
    let path = folder.join("package.json");
    let Some(file) = ConfigFile::read_quietly(tree, &path) else { return Vec::new() };
    if !commands::may_deploy(file.text()) {
        return Vec::new();
    }
    let Ok(package) = file.parse(Syntax::Json) else { return Vec::new() };
    let source = StepSource { tree, path: &path, file: &file };
    let scripts = package.table("scripts").iter();
    scripts.flat_map(|(_, script)| source.steps_of_script(script, "", folder)).take(MAX_STEPS).collect()
}

/// A file from which steps are being read.
struct StepSource<'a> {
    tree: &'a FileTree,
    path: &'a Path,
    file: &'a ConfigFile,
}

impl StepSource<'_> {
    /// The deploy commands of a shell script. `prefix` is put before its text.
    fn steps_of_script(&self, script: &Setting, prefix: &str, start: &Path) -> Vec<DeployStep> {
        let text = format!("{prefix}{}", script.as_text().unwrap_or_default());
        let mut steps = Vec::new();
        for command in commands::find(&text).into_iter().take(MAX_STEPS) {
            let Some(working_folder) = self.resolve(start, &command.changes_to) else { continue };
            steps.push(DeployStep {
                path: self.path.into(),
                file: self.file.clone(),
                span: script.span.clone(),
                host: command.host,
                tool: command.tool,
                folder: command.folder.and_then(|folder| self.resolve(&working_folder, &folder)),
                working_folder,
            });
        }
        steps
    }

    /// The folder that a step names, unless a variable or an expression decides it.
    fn resolve(&self, base: &Path, named: &str) -> Option<PathBuf> {
        if named.contains('$') { None } else { self.tree.resolve(base, named) }
    }
}
