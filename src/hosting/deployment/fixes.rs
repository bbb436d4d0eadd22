//! What a deployment lacks, and the changes to hosting files that supply it.

use std::collections::{BTreeMap, BTreeSet};

use super::Deployment;
use crate::hosting::answer::{Request, UnknownKind, encode};
use crate::hosting::fix::{ConfigFix, DroppedFile, HeaderAdvice, RequiredHeader, RuleScope};
use crate::hosting::tree::{EntryKind, Overlay};

/// Up to this many paths each get a rule of their own. Cloudflare takes 100 rules in all.
const MAX_NAMED_PATHS: usize = 50;
/// The most causes of dropped files for which a fix is tried.
const MAX_DROP_FIXES: usize = 16;

impl Deployment {
    /// How to make the host send a header for these percent-encoded paths. With several possible hosts, there is
    /// advice only if they all read the same file. The last of them is the strictest, so its advice suits all.
    pub fn header_advice(&self, required: RequiredHeader, paths: &[String]) -> Option<HeaderAdvice> {
        let scopes = self.rule_scopes(paths);
        let advice_by_host: Vec<HeaderAdvice> =
            self.models.iter().map(|model| model.host.header_advice(required, &scopes)).collect::<Option<_>>()?;
        let is_one_place = advice_by_host.iter().all(|advice| advice.destination == advice_by_host[0].destination);
        if is_one_place { advice_by_host.into_iter().last() } else { None }
    }

    /// Gives each path a rule of its own. Hosts limit the number of rules, so very many paths share one for their
    /// folder, but only if that reaches nothing else.
    fn rule_scopes<'p>(&self, paths: &'p [String]) -> Vec<RuleScope<'p>> {
        let mut folders = BTreeMap::<&str, BTreeSet<&str>>::new();
        for path in paths {
            let name_start = path.rfind('/').map_or(0, |slash| slash + 1);
            folders.entry(&path[..name_start]).or_default().insert(path);
        }
        let mut scopes = Vec::new();
        for (folder, own_paths) in folders {
            if paths.len() > MAX_NAMED_PATHS && own_paths.len() > 1 && self.serves_only(folder, &own_paths) {
                scopes.push(RuleScope::Folder(folder));
            } else {
                scopes.extend(own_paths.into_iter().map(RuleScope::Path));
            }
        }
        scopes
    }

    /// Whether a folder holds no other file and no subfolder, and no code answers below it.
    fn serves_only(&self, folder: &str, paths: &BTreeSet<&str>) -> bool {
        let unlisted = self.request_for(&format!("{folder}-"));
        let is_code = self
            .answer(&unlisted)
            .is_err_and(|unknown| matches!(unknown.source, UnknownKind::Code | UnknownKind::CatchAll));
        if folder == "/" || is_code {
            return false;
        }
        let on_disk = self.files.root.join(self.request_for(folder).decoded().trim_start_matches('/'));
        let is_among_paths = |name: &str| paths.contains(format!("{folder}{}", encode(name)).as_str());
        self.files.tree.list(&on_disk).iter().all(|(name, kind)| *kind == EntryKind::File && is_among_paths(name))
    }

    fn request_for(&self, path: &str) -> Request {
        Request::new(self.options.domain.as_deref().unwrap_or_default(), path)
    }

    /// The changes to hosting files that these JSON documents need. The documents need not exist yet. Each change
    /// starts from the text that the one before it left.
    pub fn fixes_for(&self, files: &[&str]) -> Vec<ConfigFix> {
        let unwritten = files.iter().filter(|file| !self.files.has(file));
        let stubs = unwritten.map(|file| (self.files.shown(file).display().to_string(), "{}".into()));
        let mut draft = Draft { deployment: self.with_more(stubs.collect()), fixes: Vec::new() };
        draft.keep_files(files);
        draft.add_header(RequiredHeader::Cors, files);
        draft.add_header(RequiredHeader::JsonType, files);
        draft.fixes
    }

    /// The same folder, with these contents on top of any that it already reads from memory.
    pub fn with_more(&self, contents: Overlay) -> Self {
        let mut overlay = self.files.tree.overlay().clone();
        overlay.extend(contents);
        self.with(overlay)
    }

    fn known_drops(&self, file: &str) -> impl Iterator<Item = DroppedFile> + use<> {
        self.drops(file).into_iter().flatten()
    }

    /// The percent-encoded paths of the files that would be served without a header.
    fn paths_lacking(&self, required: RequiredHeader, files: &[&str]) -> Vec<String> {
        let lacks_header =
            |path: &String| self.answer(&self.request_for(path)).is_ok_and(|reply| required.is_lacking(&reply));
        files.iter().map(|file| encode(file)).filter(lacks_header).collect()
    }
}

/// A deployment as it would be with some fixes.
struct Draft {
    deployment: Deployment,
    fixes: Vec<ConfigFix>,
}

impl Draft {
    fn keep_files(&mut self, files: &[&str]) {
        // The help says what to change, so it tells one cause from another.
        let mut tried = BTreeSet::new();
        for file in files {
            while tried.len() < MAX_DROP_FIXES
                && let Some(dropped) = self.deployment.known_drops(file).find(|dropped| dropped.fix.is_some())
                && tried.insert(dropped.help.clone())
                && let Some(fix) = dropped.fix
            {
                self.add_if(fix, |fixed| fixed.known_drops(file).all(|left| left.help != dropped.help));
            }
        }
    }

    fn add_header(&mut self, required: RequiredHeader, files: &[&str]) {
        let paths = self.deployment.paths_lacking(required, files);
        if !paths.is_empty()
            && let Some(fix) = self.deployment.header_advice(required, &paths).and_then(|advice| advice.fix)
        {
            self.add_if(fix, |fixed| fixed.paths_lacking(required, files).len() < paths.len());
        }
    }

    /// Keeps a fix only if the host's model shows that it helps. One that does not would be made again by every run.
    fn add_if(&mut self, fix: ConfigFix, has_helped: impl Fn(&Deployment) -> bool) {
        let contents = Overlay::from_iter([(fix.path.display().to_string(), fix.after().into())]);
        let fixed = self.deployment.with_more(contents);
        if has_helped(&fixed) {
            self.deployment = fixed;
            self.fixes.push(fix);
        }
    }
}
