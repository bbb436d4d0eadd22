//! Eleventy. A template's permalink can be any file, and no other file is copied unless the configuration says so.

use super::{CopyRules, Framework, STATIC};
use crate::hosting::fix::DroppedFile;
use crate::hosting::folder::PublishedFolder;
use crate::hosting::project::Project;
use crate::hosting::script::{self, Token};

/// A configuration with more calls of `addPassthroughCopy` than this is not judged.
const MAX_COPIES: usize = 200;

pub static ELEVENTY: Framework = Framework {
    name: "Eleventy",
    config: |tree, folder| tree.script(folder, "eleventy.config").or_else(|| tree.script(folder, ".eleventy")),
    package: Some("@11ty/eleventy"),
    source: &["public", "static", "src", ""],
    source_options: &["well-known", "input"],
    built: &["_site", "dist"],
    copy_rules,
    ..STATIC
};

/// A configuration that does not copy `.well-known`, and the help that mends it.
struct NoPassthrough {
    help: String,
}

fn copy_rules(folder: &PublishedFolder, project: &Project) -> Option<Box<dyn CopyRules>> {
    let tree = &folder.tree;
    let well_known = folder.root.join(".well-known");
    let well_known = well_known.strip_prefix(&project.root).ok()?.to_str()?.replace('\\', "/");
    let config = project.config_path();
    if let Some(config) = config
        && may_copy(&script::read(tree, config)?, &well_known)
    {
        return None;
    }
    if project.script_mentions("build", "--config") || project.script_mentions("build", "--formats") {
        return None;
    }
    let name = config.map_or("eleventy.config.js".into(), |config| tree.name(config));
    let help = format!(
        "Add this to the function in {name}:\neleventyConfig.addPassthroughCopy({{ \"{well_known}\": \".well-known\" }});"
    );
    Some(Box::new(NoPassthrough { help }))
}

/// Whether a configuration may copy the folder at this path in the project.
fn may_copy(tokens: &[Token], folder: &str) -> bool {
    let calls: Vec<usize> = (0..tokens.len()).filter(|&at| tokens[at].is("addPassthroughCopy")).collect();
    let is_unclear = |token: &Token| match token {
        Token::Text(text) => text.contains("well-known") || text.contains("vite") || text == "json",
        Token::Word(word) => word.contains("well-known"),
        Token::Mark(_) => false,
    };
    // The calls may be in another file of the project.
    let imports_own_code = tokens.windows(3).any(|three| match three {
        [require, Token::Mark('('), Token::Text(path)] => require.is("require") && path.starts_with('.'),
        [_, from, Token::Text(path)] => from.is("from") && path.starts_with('.'),
        _ => false,
    });
    if tokens.iter().any(is_unclear) || calls.len() > MAX_COPIES || (calls.is_empty() && imports_own_code) {
        return true;
    }
    calls.into_iter().any(|call| call_may_copy(&tokens[call + 1..], folder))
}

/// `arguments` starts at the call's opening bracket. The first argument is a path, or an object whose keys are paths.
fn call_may_copy(arguments: &[Token], folder: &str) -> bool {
    let Some(first) = script::items(arguments).and_then(|items| items.first().copied()) else { return true };
    let sources = script::items(first).unwrap_or_else(|| vec![first]);
    sources.into_iter().any(|source| match source {
        [Token::Text(path)] | [Token::Text(path) | Token::Word(path), Token::Mark(':'), ..] => covers(path, folder),
        _ => true,
    })
}

/// Whether a path or a glob may take in the JSON files of a folder.
fn covers(source: &str, folder: &str) -> bool {
    let source = source.trim_start_matches("./");
    let Some((start, glob)) = source.split_once('*') else {
        let source = source.trim_end_matches('/');
        return matches!(source, "" | ".") || folder.starts_with(&format!("{source}/"));
    };
    folder.starts_with(start) && (glob.is_empty() || glob.ends_with('*') || glob.contains("json"))
}

impl CopyRules for NoPassthrough {
    fn drops(&self, _: &PublishedFolder, file: &str) -> Option<DroppedFile> {
        let why = "Eleventy copies only the files that it is told to";
        file.starts_with("/.well-known/").then(|| DroppedFile::new("eleventy", why, &self.help))
    }
}
