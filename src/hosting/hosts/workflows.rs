//! The steps of GitHub workflows that publish to Pages.

use std::path::{Path, PathBuf};

use crate::document::{Edit, line_end};
use crate::hosting::config::{ConfigFile, Setting, Syntax};
use crate::hosting::fix::{self, ConfigFix, DroppedFile};
use crate::hosting::tree::FileTree;

const MAX_WORKFLOWS: usize = 200;
const UPLOAD: &str = "actions/upload-pages-artifact";
const KEEP_HIDDEN: &str = "include-hidden-files";

/// An action that publishes a folder.
struct Action {
    name: &'static str,
    /// The input that names the folder.
    input: &'static str,
    /// The folder that is published when that input is left out.
    default: Option<&'static str>,
    /// Whether the action pushes to a branch, which Pages then hands to Jekyll.
    leaves_jekyll_on: bool,
}

static ACTIONS: [Action; 4] = [
    Action { name: UPLOAD, input: "path", default: Some("_site"), leaves_jekyll_on: false },
    Action {
        name: "peaceiris/actions-gh-pages",
        input: "publish_dir",
        default: Some("public"),
        leaves_jekyll_on: false,
    },
    Action { name: "JamesIves/github-pages-deploy-action", input: "folder", default: None, leaves_jekyll_on: true },
    Action { name: "withastro/action", input: "", default: None, leaves_jekyll_on: false },
];

/// A workflow step that publishes a folder to GitHub Pages.
pub struct PublishStep {
    pub path: PathBuf,
    file: ConfigFile,
    step: Setting,
    action: &'static Action,
    /// The workflow builds the site with Jekyll first.
    builds_with_jekyll: bool,
}

pub fn publish_steps(tree: &FileTree, repository: &Path) -> Vec<PublishStep> {
    let folder = repository.join(".github/workflows");
    let mut found = Vec::new();
    let listing = tree.list(&folder);
    for name in listing.keys().filter(|name| name.ends_with(".yml") || name.ends_with(".yaml")).take(MAX_WORKFLOWS) {
        let path = folder.join(name);
        let publishes = |file: &ConfigFile| ACTIONS.iter().any(|action| file.text().contains(action.name));
        let Some(file) = ConfigFile::read_quietly(tree, &path).filter(publishes) else { continue };
        let Ok(workflow) = file.parse(Syntax::Yaml) else { continue };
        let builds_with_jekyll = ["jekyll-build-pages", "jekyll build"].iter().any(|mark| file.text().contains(mark));
        for step in workflow.table("jobs").iter().flat_map(|(_, job)| job.list("steps")) {
            let used = step.text("uses").and_then(|uses| uses.split('@').next());
            if let Some(action) = ACTIONS.iter().find(|action| Some(action.name) == used) {
                found.push(PublishStep {
                    path: path.clone(),
                    file: file.clone(),
                    step: step.clone(),
                    action,
                    builds_with_jekyll,
                });
            }
        }
    }
    found
}

impl PublishStep {
    fn input(&self, name: &str) -> Option<&Setting> {
        self.step.get("with")?.get(name)
    }

    /// The published folder, unless an expression or the action itself decides it.
    pub fn folder(&self) -> Option<&str> {
        let named = self.input(self.action.input).and_then(Setting::as_text);
        named.or(self.action.default).filter(|folder| !folder.contains('$'))
    }

    pub fn builds_with_jekyll(&self) -> bool {
        self.builds_with_jekyll
    }

    pub fn leaves_jekyll_on(&self) -> bool {
        self.action.leaves_jekyll_on
    }

    /// The upload action leaves out hidden folders from version 4 on. Version 5 can be told not to.
    pub fn drops_hidden_files(&self) -> Option<DroppedFile> {
        if self.action.name != UPLOAD {
            return None;
        }
        let uses = self.step.get("uses")?;
        let version = self.major_version(uses)?;
        let keeps_hidden = self.input(KEEP_HIDDEN).is_some_and(|input| input.as_text() != Some("false"));
        if version < 4 || (version > 4 && keeps_hidden) {
            return None;
        }
        Some(DroppedFile {
            key: "upload",
            why: "actions/upload-pages-artifact leaves out hidden folders",
            place: Some(self.file.place(uses.span.clone())),
            help: format!(
                "In {}, give the step these lines:\nuses: {UPLOAD}@v{}\nwith:\n  {KEEP_HIDDEN}: true",
                self.file.name(),
                version.max(5)
            ),
            cure: self.cure(uses, version),
        })
    }

    /// Reads the action's major version from its tag, or from the comment after a pinned commit.
    fn major_version(&self, uses: &Setting) -> Option<u32> {
        let rest_of_line = self.file.text().get(uses.span.start..)?.lines().next()?;
        let (_, version) = rest_of_line.split_once("@v").or(rest_of_line.split_once("# v"))?;
        version.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    }

    /// Makes the step keep hidden files. A commit pinned at version 4 gets no fix, since it is the owner's to move.
    fn cure(&self, uses: &Setting, version: u32) -> Option<ConfigFix> {
        let mut edits = Vec::new();
        if version == 4 {
            let is_tag = uses.as_text()?.contains("@v");
            if !is_tag {
                return None;
            }
            edits.push(Edit::replace(uses.span.clone(), format!("{UPLOAD}@v5")));
        }
        edits.push(self.keep_hidden_edit(uses)?);
        ConfigFix::edit(&self.file, &edits)?.if_it_parses(Syntax::Yaml)
    }

    /// The edit that sets the input. Inputs in YAML's flow style are left alone.
    fn keep_hidden_edit(&self, uses: &Setting) -> Option<Edit> {
        if let Some(input) = self.input(KEEP_HIDDEN) {
            return Some(Edit::replace(input.span.clone(), "true"));
        }
        let text = self.file.text();
        let newline = line_end(text);
        if let Some(inputs) = self.step.get("with") {
            let (first_key, _) = inputs.members().first()?;
            let at = first_key.span.start;
            let indent = fix::indent_before(text, at)?;
            return Some(Edit::replace(at..at, format!("{KEEP_HIDDEN}: true{newline}{indent}")));
        }
        // A new `with` goes on the line after `uses`, in the same column.
        let (uses_key, _) = self.step.members().iter().find(|(key, _)| key.as_text() == Some("uses"))?;
        let line_start = text[..uses_key.span.start].rfind(['\r', '\n'])? + 1;
        let indent = " ".repeat(uses_key.span.start - line_start);
        let after_value = &text[uses.span.end..];
        let at = uses.span.end + after_value.find(['\r', '\n']).unwrap_or(after_value.len());
        Some(Edit::replace(at..at, format!("{newline}{indent}with:{newline}{indent}  {KEEP_HIDDEN}: true")))
    }
}
