//! `actions/upload-pages-artifact`, which leaves out hidden folders from version 4 on. Version 5 can be told not to.

use serde_json::json;

use crate::document::{Edit, Effect, line_end};
use crate::hosting::config::{ConfigFile, Setting, Syntax};
use crate::hosting::deploy_steps::UPLOAD_ACTION;
use crate::hosting::fix::{ConfigFix, DroppedFile};
use crate::hosting::yaml_edits;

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
    Some(dropped.at(file.place(uses.span.clone())).with_fix(upload.fix(uses, version)))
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
        let rest_of_line = self.file.text().get(uses.span.start..)?.lines().next().unwrap_or_default();
        let (_, version) = uses.as_text()?.split_once("@v").or(rest_of_line.split_once("# v"))?;
        version.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    }

    /// Makes the step keep hidden files. A commit pinned at version 4 gets no fix, since it is the owner's to move.
    fn fix(&self, uses: &Setting, version: u32) -> Option<ConfigFix> {
        let step = self.file.parse(Syntax::Yaml).ok()?.pointer_to(self.step)?;
        let upgrade = if version == 4 { Some(self.upgrade(uses, &step)?) } else { None };
        let ways = self.ways_to_keep_hidden(&step)?;
        let with_upgrade = |edit: Edit| upgrade.iter().cloned().chain([edit]).collect();
        ConfigFix::first_sound(self.file, Syntax::Yaml, ways.into_iter().map(with_upgrade))
    }

    /// Replaces only the tag, so that the value keeps its quotes or its folding.
    fn upgrade(&self, uses: &Setting, step: &str) -> Option<Edit> {
        let value = uses.as_text()?;
        let tag = value[value.find("@v")?..].trim_end();
        let start = uses.span.start + self.file.text()[uses.span.clone()].find(tag)?;
        let effect = Effect::Become(value.replacen(tag, "@v5", 1).into());
        Some(Edit::replace(start..start + tag.len(), "@v5").intending(format!("{step}/uses"), effect))
    }

    /// Each of these edits sets the input. `step` is the step's JSON Pointer.
    fn ways_to_keep_hidden(&self, step: &str) -> Option<Vec<Edit>> {
        let text = self.file.text();
        let member = format!("{KEEP_HIDDEN}: true");
        let Some((with_key, inputs)) = self.step.member("with") else {
            let effect = Effect::AddMember { name: "with".into(), value: json!({KEEP_HIDDEN: "true"}) };
            let ways = self.ways_to_add_inputs(&member)?;
            return Some(ways.into_iter().map(|edit| edit.intending(step, effect.clone())).collect());
        };
        if let Some((key, old)) = inputs.member(KEEP_HIDDEN) {
            let intend =
                |edit: Edit| edit.intending(format!("{step}/with/{KEEP_HIDDEN}"), Effect::Become("true".into()));
            return Some(yaml_edits::fill_member(text, key, old, "true").into_iter().map(intend).collect());
        }
        let ways = match inputs.members().first() {
            Some((first_key, _)) => yaml_edits::insert_member(text, first_key, &member),
            None => yaml_edits::fill_member(text, with_key, inputs, &format!("{{ {member} }}")),
        };
        let effect = Effect::AddMember { name: KEEP_HIDDEN.into(), value: "true".into() };
        Some(ways.into_iter().map(|edit| edit.intending(format!("{step}/with"), effect.clone())).collect())
    }

    /// A new `with` goes on the line after `uses`, in the same column, or else before `uses`.
    fn ways_to_add_inputs(&self, member: &str) -> Option<Vec<Edit>> {
        let text = self.file.text();
        let (key, uses) = self.step.member("uses")?;
        let new_line = format!("{}{}", line_end(text), " ".repeat(yaml_edits::column(text, key.span.start)));
        let value_end = text[..uses.span.end].trim_end().len();
        let line_end = text[value_end..].find(['\r', '\n']).map_or(text.len(), |length| value_end + length);
        let mut ways = vec![Edit::insert(line_end, format!("{new_line}with:{new_line}  {member}"))];
        ways.extend(yaml_edits::insert_member(text, key, &format!("with: {{ {member} }}")));
        Some(ways)
    }
}
