//! Small repositories on disk, and what the model makes of them.

mod code;
mod deploys;
mod fixes;
mod generated_files;
mod hosts;
mod ignore_files;
mod projects;

use std::fs;
use std::path::PathBuf;

use super::answer::line_of;
use super::*;

const ARD: &str = "/.well-known/ard.json";

struct Repository {
    _folder: tempfile::TempDir,
    root: PathBuf,
}

impl Repository {
    /// Makes a repository with an empty file at each of these paths.
    fn with(paths: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let repository = Self { root: folder.path().canonicalize().unwrap().join("repository"), _folder: folder };
        paths.split_whitespace().chain([".git/HEAD"]).fold(repository, |repository, path| repository.and(path, ""))
    }

    fn and(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    fn try_open(&self, folder: &str, host: HostChoice, purpose: FolderPurpose) -> Result<Deployment, OpenError> {
        let options = HostingOptions { host, purpose, domain: Some("shop.test".into()) };
        Deployment::open(&self.root.join(folder), &options, Overlay::default())
    }

    fn open(&self, folder: &str) -> Deployment {
        self.try_open(folder, HostChoice::Auto, FolderPurpose::Check).unwrap()
    }

    fn short(&self, text: &str) -> String {
        text.replace(self.root.to_str().unwrap(), "").replace('\\', "/")
    }

    /// Checks a table in which each line is a path and then its answer. `? words` is an unknown answer whose reason
    /// contains those words.
    #[track_caller]
    fn serves(&self, folder: &str, table: &str) {
        let deployment = self.open(folder);
        for (path, expected) in table.lines().filter_map(|line| line.trim().split_once(' ')) {
            let answer = match deployment.answer(&Request::new("shop.test", path)) {
                Err(unknown) => format!("? {}", unknown.reason),
                Ok(Reply { content: Content::File(file), .. }) => format!("file {file}"),
                Ok(Reply { status, content: Content::Redirect(to) | Content::Respelt(to), .. }) => {
                    format!("{status} {to}")
                }
                Ok(Reply { status, .. }) => status.to_string(),
            };
            let answer = self.short(&answer);
            let expected = expected.trim();
            let is_right = if expected.starts_with('?') {
                answer.starts_with('?') && answer.contains(&expected[2..])
            } else {
                answer == expected
            };
            assert!(is_right, "{path} gives `{answer}`, not `{expected}`");
        }
    }

    fn cors(&self, folder: &str, path: &str) -> String {
        let headers = self.open(folder).answer(&Request::new("shop.test", path)).unwrap().headers;
        if headers.doubt.is_some() {
            "?".into()
        } else {
            headers.joined(&RequiredHeader::Cors.header()).unwrap_or_default()
        }
    }

    /// The first reason why a file of the folder will be left out.
    fn dropped(&self, folder: &str, file: &str) -> Option<DroppedFile> {
        self.open(folder).drops(file).into_iter().find_map(Result::ok)
    }

    fn problems(&self, folder: &str) -> Vec<String> {
        self.open(folder).problems().iter().map(|problem| self.short(&line_of(&problem.place))).collect()
    }
}
