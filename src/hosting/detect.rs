//! Detects which host will serve a folder, from the files in it and above it.

use std::path::{Path, PathBuf};

use super::build::{Build, Stage};
use super::folder::PublishedFolder;
use super::hosts::{HostMarker, HostProfile, PROFILES, Publishes};
use super::project::SOURCE_NAMES;
use super::{HostChoice, HostingOptions};

/// Parts of the paths that builds write to.
const BUILT_NAMES: [&str; 10] =
    ["dist", "build", "out", "_site", "site", "public", ".next", ".output", ".open-next", ".svelte-kit"];

/// A host that may serve the folder.
pub struct Candidate {
    pub profile: &'static HostProfile,
    /// The file that shows that the host is in use.
    pub evidence: Option<PathBuf>,
    /// The folder from which the host's configuration is read.
    pub base: PathBuf,
    pub confidence: Confidence,
}

/// How surely a host's marker file is about the folder being checked, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Confidence {
    /// The marker is about another folder.
    OtherFolder,
    /// The marker is used with other hosts too, or there is none.
    Weak,
    /// The marker names no folder.
    Unspecified,
    /// The marker names the folder that this one is built into.
    NamesBuildOutput,
    /// The marker names this folder.
    NamesThisFolder,
}

/// A folder that a host's file or a deploy step names as the published one.
pub struct NamedFolder {
    pub file: PathBuf,
    pub folder: PathBuf,
}

/// Finds the hosts that may serve a folder.
pub struct Detector<'a> {
    pub folder: &'a PublishedFolder,
    pub build: Option<&'a Build>,
}

impl Detector<'_> {
    /// Returns one host if the host is known, and otherwise several or none.
    pub fn candidates(&self, options: &HostingOptions) -> Vec<Candidate> {
        if options.host == HostChoice::None {
            return Vec::new();
        }
        match chosen_host(options) {
            Some(profile) => vec![self.best_marker(profile).unwrap_or_else(|| self.without_marker(profile))],
            None => self.detected_hosts(),
        }
    }

    fn detected_hosts(&self) -> Vec<Candidate> {
        let mut found: Vec<Candidate> = PROFILES.into_iter().filter_map(|profile| self.best_marker(profile)).collect();
        if let Some(position) = found.iter().position(|candidate| self.is_left_over(candidate, &found)) {
            found.remove(position);
        }
        let has_rule_files = self.folder.tree.first_of(&self.folder.root, &["_headers", "_redirects"]).is_some();
        let minimum = if has_rule_files { Confidence::Unspecified } else { Confidence::Weak };
        let eligible = found.iter().filter(|candidate| candidate.confidence >= minimum);
        let Some(best) = eligible.max_by_key(|candidate| candidate.confidence) else {
            let rule_file_readers = [HostChoice::Netlify, HostChoice::CloudflarePages];
            return if has_rule_files { self.all_of(&rule_file_readers) } else { Vec::new() };
        };
        let best_confidence = best.confidence;
        let best_base = best.base.clone();
        // A project that is set up for two hosts may name its folder for only one. GitHub Pages does not count as the
        // second, because a CNAME is often left behind.
        let is_second_host = |other: &Candidate| {
            other.confidence == Confidence::Unspecified
                && other.base == best_base
                && other.profile.choice != HostChoice::GithubPages
        };
        found.retain(|candidate| candidate.confidence == best_confidence || is_second_host(candidate));
        found
    }

    /// Whether a sign of GitHub Pages is of a kind that stays behind when a site moves, and the site has moved.
    fn is_left_over(&self, candidate: &Candidate, all: &[Candidate]) -> bool {
        let is_other_host = |host: HostChoice| host != HostChoice::GithubPages;
        let Some(file) = &candidate.evidence else { return false };
        if is_other_host(candidate.profile.choice) {
            return false;
        }
        if file.ends_with("package.json") {
            return all.iter().any(|other| is_other_host(other.profile.choice) && other.confidence > Confidence::Weak);
        }
        let project_root = self.build.map_or(&self.folder.root, |build| &build.project.root);
        let steps = &self.folder.tree.workflows().steps;
        file.ends_with("CNAME")
            && steps.iter().any(|step| is_other_host(step.host) && step.working_folder == *project_root)
    }

    /// The nearest setting that names a published folder. Once a file shows the host, only that host's settings count.
    pub fn named_folder(&self, candidates: &[Candidate]) -> Option<NamedFolder> {
        let PublishedFolder { tree, root } = self.folder;
        let shown = candidates.iter().filter(|candidate| candidate.evidence.is_some());
        let mut profiles: Vec<&HostProfile> = shown.map(|candidate| candidate.profile).collect();
        if profiles.is_empty() {
            profiles.extend(PROFILES);
        }
        for folder in tree.upwards(root) {
            for marker in profiles.iter().flat_map(|profile| profile.markers_in(tree, folder)) {
                if let Publishes::Folder(named) = marker.publishes {
                    return Some(NamedFolder { file: marker.file, folder: named });
                }
            }
        }
        None
    }

    /// A host's file that would count, if it did not publish another folder.
    pub fn marker_for_other_folder(&self) -> Option<PathBuf> {
        let mut candidates = PROFILES.into_iter().filter_map(|profile| self.best_marker(profile));
        candidates.find(|candidate| candidate.confidence == Confidence::OtherFolder)?.evidence
    }

    /// The hosts that would run the project's functions without any configuration.
    pub fn function_hosts(&self) -> Vec<Candidate> {
        let function_folders =
            [("api", HostChoice::Vercel), ("functions", HostChoice::CloudflarePages), ("netlify", HostChoice::Netlify)];
        let base = self.default_base();
        let mut choices = Vec::new();
        for (name, choice) in function_folders {
            if self.folder.tree.is_folder(&base.join(name)) {
                choices.push(choice);
            }
        }
        self.all_of(&choices)
    }

    fn all_of(&self, choices: &[HostChoice]) -> Vec<Candidate> {
        PROFILES
            .into_iter()
            .filter(|profile| choices.contains(&profile.choice))
            .map(|profile| self.without_marker(profile))
            .collect()
    }

    fn without_marker(&self, profile: &'static HostProfile) -> Candidate {
        Candidate { profile, evidence: None, base: self.default_base(), confidence: Confidence::Weak }
    }

    /// The folder in which a host's configuration is expected when no file shows where it is.
    fn default_base(&self) -> PathBuf {
        if let Some(build) = self.build {
            return build.project.root.clone();
        }
        let PublishedFolder { tree, root } = self.folder;
        if tree.has(&root.join("package.json")) {
            return root.clone();
        }
        let parent = tree.upwards(root).nth(1);
        parent.unwrap_or(root).into()
    }

    /// The candidate that a host's strongest marker gives. Of equally strong markers, the nearest wins.
    fn best_marker(&self, profile: &'static HostProfile) -> Option<Candidate> {
        let tree = &self.folder.tree;
        let mut best: Option<Candidate> = None;
        for folder in tree.upwards(&self.folder.root) {
            for marker in profile.markers_in(tree, folder) {
                let confidence = self.confidence(&marker, folder);
                if best.as_ref().is_some_and(|best| best.confidence >= confidence) {
                    continue;
                }
                // Files such as `_routes.json` are published with the site, so they do not show the project's root.
                let is_published =
                    marker.file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"_"));
                let base = if is_published { self.default_base() } else { folder.into() };
                best = Some(Candidate { profile, evidence: Some(marker.file), base, confidence });
            }
        }
        best
    }

    fn confidence(&self, marker: &HostMarker, found_in: &Path) -> Confidence {
        let root = &self.folder.root;
        match &marker.publishes {
            Publishes::Folder(named) if named == root => Confidence::NamesThisFolder,
            Publishes::Folder(named) if self.is_built_into(named) => Confidence::NamesBuildOutput,
            Publishes::Unspecified => Confidence::Unspecified,
            Publishes::Ambiguous if found_in == root || Some(found_in) == root.parent() => Confidence::Weak,
            _ => Confidence::OtherFolder,
        }
    }

    /// Whether the folder being checked is a source folder, and `named` looks like the output of its build.
    fn is_built_into(&self, named: &Path) -> bool {
        let Some(project_root) = self.root_of_source_project() else { return false };
        let Ok(relative) = named.strip_prefix(project_root) else { return false };
        relative.iter().any(|part| BUILT_NAMES.iter().any(|name| part == *name))
    }

    fn root_of_source_project(&self) -> Option<&Path> {
        if let Some(build) = self.build {
            return (build.stage == Stage::Source).then_some(&build.project.root);
        }
        let root = &self.folder.root;
        let has_source_name = SOURCE_NAMES.iter().any(|name| root.ends_with(name));
        if has_source_name { root.parent() } else { None }
    }
}

/// The host that `--host` names, or else the one that hands out the site's domain.
fn chosen_host(options: &HostingOptions) -> Option<&'static HostProfile> {
    if options.host != HostChoice::Auto {
        return PROFILES.into_iter().find(|profile| profile.choice == options.host);
    }
    let domain = options.domain.as_ref()?;
    PROFILES.into_iter().find(|profile| profile.domains.iter().any(|suffix| domain.ends_with(suffix)))
}
