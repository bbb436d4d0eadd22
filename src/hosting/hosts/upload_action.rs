//! `actions/upload-pages-artifact`, which leaves out hidden folders from version 4 on. Version 5 can be told not to.

use crate::document::{Edit, line_end};
use crate::hosting::config::{ConfigFile, Setting, Syntax};
use crate::hosting::deploy_steps::UPLOAD_ACTION;
use crate::hosting::fix::{self, ConfigFix, DroppedFile};

const KEEP_HIDDEN: &str = "include-hidden-files";

/// `step` is a step of the workflow in `file` that uses the action.
pub fn drops_hidden_files(file: &ConfigFile, step: &Setting) -> Option<DroppedFile> {
    let upload = UploadStep { file, step };
    let uses = step.get("uses")?;
    let version = upload.major_version(uses)?;
    let keeps_hidden = upload.input(KEEP_HIDDEN).is_some_and(|input| input.as_text() != Some("false"));
    if version < 4 || (version > 4 && keeps_hidden) {
        return None;
    }
    let help = format!(
        "In {}, give the step these lines:\nuses: {UPLOAD_ACTION}@v{}\nwith:\n  {KEEP_HIDDEN}: true",
        file.name(),
        version.max(5)
    );
    let dropped = DroppedFile::new("upload", format!("{UPLOAD_ACTION} leaves out hidden folders"), help);
    Some(dropped.at(file.place(uses.span.clone())).with_fix(upload.cure(uses, version)))
}

struct UploadStep<'a> {
    file: &'a ConfigFile,
    step: &'a Setting,
}

impl UploadStep<'_> {
    fn input(&self, name: &str) -> Option<&Setting> {
        self.step.get("with")?.get(name)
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
            edits.push(Edit::replace(uses.span.clone(), format!("{UPLOAD_ACTION}@v5")));
        }
        edits.push(self.keep_hidden_edit(uses)?);
        ConfigFix::edit(self.file, &edits)?.if_it_parses(Syntax::Yaml)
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
