//! Reads a repository's GitHub workflows, once and under one budget for them all.

use std::path::Path;

use super::{DeployStep, DeployTool, MAX_STEPS, StepSource, commands};
use crate::hosting::HostChoice;
use crate::hosting::config::{ConfigFile, Setting, ValueBudget};
use crate::hosting::tree::FileTree;

pub const UPLOAD_ACTION: &str = "actions/upload-pages-artifact";
const BRANCH_ACTION: &str = "JamesIves/github-pages-deploy-action";
const WRANGLER_ACTION: &str = "cloudflare/wrangler-action";

const MAX_WORKFLOWS: usize = 200;
const MAX_TOTAL_SIZE: usize = 4 << 20;
/// An alias counts as all the values that it stands for.
const MAX_TOTAL_VALUES: usize = 250_000;

/// An action that deploys a folder.
struct Action {
    name: &'static str,
    host: HostChoice,
    /// The input that names the folder.
    input: &'static str,
    /// The folder that is deployed when that input is left out.
    default: Option<&'static str>,
}

static ACTIONS: [Action; 7] = [
    Action { name: UPLOAD_ACTION, host: HostChoice::GithubPages, input: "path", default: Some("_site") },
    Action { name: BRANCH_ACTION, host: HostChoice::GithubPages, input: "folder", default: None },
    Action {
        name: "peaceiris/actions-gh-pages",
        host: HostChoice::GithubPages,
        input: "publish_dir",
        default: Some("public"),
    },
    Action { name: "withastro/action", host: HostChoice::GithubPages, input: "", default: None },
    Action { name: "cloudflare/pages-action", host: HostChoice::CloudflarePages, input: "directory", default: None },
    Action { name: "nwtgck/actions-netlify", host: HostChoice::Netlify, input: "publish-dir", default: None },
    Action { name: "amondnet/vercel-action", host: HostChoice::Vercel, input: "", default: None },
];

#[derive(Default)]
pub struct Workflows {
    pub files: Vec<ConfigFile>,
    pub steps: Vec<DeployStep>,
    /// A limit left some workflows or steps unread.
    pub is_cut_short: bool,
}

impl Workflows {
    pub fn read(tree: &FileTree) -> Self {
        let folder = tree.root().join(".github/workflows");
        let listing = tree.list(&folder);
        let mut workflows = Self::default();
        let mut budget = ValueBudget::new(MAX_TOTAL_VALUES);
        let mut total_size = 0;
        for (count, name) in listing.keys().filter(|name| name.ends_with(".yml") || name.ends_with(".yaml")).enumerate()
        {
            let path = folder.join(name);
            let Some(file) = ConfigFile::read_quietly(tree, &path) else { continue };
            total_size += file.text().len();
            if count >= MAX_WORKFLOWS || total_size > MAX_TOTAL_SIZE {
                workflows.is_cut_short = true;
                break;
            }
            if may_deploy(file.text())
                && let Some(workflow) = file.parse_yaml_within(&mut budget)
            {
                workflows.add_steps(&StepSource { tree, path: &path, file: &file }, &workflow);
            }
            workflows.files.push(file);
            if budget.is_spent() || workflows.steps.len() >= MAX_STEPS {
                workflows.is_cut_short = true;
                break;
            }
        }
        workflows
    }

    fn add_steps(&mut self, source: &StepSource, workflow: &Setting) {
        for (_, job) in workflow.table("jobs") {
            let default_folder = default_working_folder(job).or(default_working_folder(workflow));
            for step in job.list("steps") {
                if self.steps.len() >= MAX_STEPS {
                    return;
                }
                self.steps.extend(read_step(source, step, default_folder).unwrap_or_default());
            }
        }
    }
}

fn may_deploy(text: &str) -> bool {
    commands::may_deploy(text) || ACTIONS.iter().any(|action| text.contains(action.name))
}

fn default_working_folder(job_or_workflow: &Setting) -> Option<&str> {
    job_or_workflow.get("defaults")?.get("run")?.text("working-directory")
}

/// `default_folder` is where `run` steps start. It does not apply to actions.
fn read_step(source: &StepSource, step: &Setting, default_folder: Option<&str>) -> Option<Vec<DeployStep>> {
    let root = source.tree.root();
    if let Some(script) = step.get("run") {
        let start = source.resolve(root, step.text("working-directory").or(default_folder).unwrap_or_default())?;
        return Some(source.steps_of_script(script, "", &start));
    }
    let name = step.text("uses")?.split('@').next()?;
    let input = |name| step.get("with")?.text(name);
    let start = source.resolve(root, input("workingDirectory").or(input("working-directory")).unwrap_or_default())?;
    if name == WRANGLER_ACTION {
        return Some(source.steps_of_script(step.get("with")?.get("command")?, "wrangler ", &start));
    }
    let action = ACTIONS.iter().find(|action| action.name == name)?;
    Some(vec![action_step(source, step, action, &start)?])
}

fn action_step(source: &StepSource, step: &Setting, action: &Action, start: &Path) -> Option<DeployStep> {
    let named = step.get("with").and_then(|inputs| inputs.text(action.input)).or(action.default);
    let tool = match action.name {
        UPLOAD_ACTION => DeployTool::UploadAction(step.clone()),
        BRANCH_ACTION => DeployTool::BranchPush,
        _ => DeployTool::Plain,
    };
    Some(DeployStep {
        path: source.path.into(),
        file: source.file.clone(),
        span: step.get("uses")?.span.clone(),
        host: action.host,
        tool,
        working_folder: start.into(),
        folder: named.and_then(|named| source.resolve(start, named)),
    })
}
