//! Predicts how a static host will serve a folder. None of the project's code is run, and nothing outside its
//! repository is read.

mod agreement;
mod answer;
mod build;
mod config;
mod copy_steps;
mod deploy_steps;
mod deployment;
mod detect;
mod fix;
mod folder;
mod frameworks;
mod headers;
mod hosts;
pub mod patterns;
mod project;
mod published;
mod routes;
mod script;
mod server_routes;
mod tree;
mod yaml_edits;

pub use answer::{Content, Reply, ReplyCause, Request, UnknownAnswer, UnknownKind};
pub use deployment::{Deployment, OtherSource};
pub use fix::{ConfigFix, DroppedFile, HeaderAdvice, RequiredHeader, is_fixable_config, is_written_by_fix};
pub use folder::{FileLookup, PublishedFolder};
pub use tree::Overlay;

use std::io;
use std::path::PathBuf;

use crate::named::named_enum;
use crate::text;

const CATALOG_PATHS: [&str; 2] = ["/.well-known/ard.json", "/.well-known/ai-catalog.json"];

fn is_catalog_path(path: &str) -> bool {
    CATALOG_PATHS.contains(&path)
}

named_enum! {
    /// The value of `--host`.
    pub enum HostChoice {
        Auto = "auto",
        None = "none",
        CloudflarePages = "cloudflare-pages",
        CloudflareWorkers = "cloudflare-workers",
        Netlify = "netlify",
        Vercel = "vercel",
        Firebase = "firebase",
        GithubPages = "github-pages",
    }
}

/// The user's options for checking a folder.
#[derive(Clone, Debug)]
pub struct HostingOptions {
    pub host: HostChoice,
    pub purpose: FolderPurpose,
    /// The site's public domain.
    pub domain: Option<String>,
}

/// What a folder is opened for. It decides between a project's source folder and its built one, when both hold a
/// catalog.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FolderPurpose {
    /// The built folder is preferred, because it is what will be served.
    Check,
    /// The source folder is preferred, because the next build would undo a change to the built one.
    Edit,
}

/// Why a folder cannot be checked.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("cannot read the directory {}: {error}", .path.display())]
    Unreadable { path: PathBuf, error: io::Error },
    #[error("{folder} holds several sites: {}. Name the folder of one", text::list(.sites, "and"))]
    SeveralSites { folder: String, sites: Vec<String> },
}

#[cfg(test)]
mod tests;
