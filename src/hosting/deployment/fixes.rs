//! What a deployment lacks, and the changes to hosting files that supply it.

use super::Deployment;
use crate::document::Edit;
use crate::hosting::answer::{Request, encode};
use crate::hosting::fix::{ConfigFix, HeaderAdvice, RequiredHeader, RuleScope};
use crate::hosting::tree::Overlay;

impl Deployment {
    /// How to make the host send a header for these percent-encoded paths. With several possible hosts, there is
    /// advice only if they all read the same file. The last of them is the strictest, so its advice suits all.
    pub fn remedy(&self, required: RequiredHeader, paths: &[String]) -> Option<HeaderAdvice> {
        let scopes = RuleScope::of(required, paths);
        let advice_by_host: Vec<HeaderAdvice> =
            self.models.iter().map(|model| model.host.remedy(required, &scopes)).collect::<Option<_>>()?;
        let is_one_place = advice_by_host.iter().all(|remedy| remedy.destination == advice_by_host[0].destination);
        if is_one_place { advice_by_host.into_iter().last() } else { None }
    }

    /// The changes to hosting files that these JSON documents need. The documents need not exist yet.
    pub fn cures(&self, files: &[&str]) -> Vec<ConfigFix> {
        let unwritten = files.iter().filter(|file| !self.files.has(file));
        let mut overlay: Overlay =
            unwritten.map(|file| (self.files.shown(file).display().to_string(), "{}".into())).collect();
        let mut cures: Vec<ConfigFix> = Vec::new();
        // Each fix starts from the last one's text. Two headers, Jekyll and the upload make four at most.
        for _ in 0..4 {
            let Some(cure) = self.with(overlay.clone()).next_fix(files) else { break };
            overlay.insert(cure.path.display().to_string(), cure.after.clone().into());
            match cures.iter_mut().find(|earlier| earlier.path == cure.path) {
                Some(earlier) => {
                    earlier.edits = vec![Edit::replace(0..earlier.before.len(), &cure.after)];
                    earlier.after = cure.after;
                }
                None => cures.push(cure),
            }
        }
        cures
    }

    fn next_fix(&self, files: &[&str]) -> Option<ConfigFix> {
        let upload_fix = files.iter().flat_map(|file| self.drops(file)).find_map(|dropped| dropped.ok()?.cure);
        upload_fix
            .or_else(|| self.header_fix(RequiredHeader::Cors, files))
            .or_else(|| self.header_fix(RequiredHeader::JsonType, files))
    }

    fn header_fix(&self, required: RequiredHeader, files: &[&str]) -> Option<ConfigFix> {
        let domain = self.options.domain.as_deref().unwrap_or_default();
        let lacks_header =
            |path: &String| self.answer(&Request::new(domain, path)).is_ok_and(|reply| required.is_lacking(&reply));
        let paths: Vec<String> = files.iter().map(|file| encode(file)).filter(lacks_header).collect();
        if paths.is_empty() {
            return None;
        }
        self.remedy(required, &paths)?.cure
    }
}
