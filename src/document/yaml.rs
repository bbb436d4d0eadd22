//! YAML 1.2 events into the tree. Aliases share their anchor's nodes and are charged their expanded size.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError};

use super::tree::{Builder, Kind, Slot, Tree};
use super::{Fault, MAX_ALIAS_NODES, MAX_DEPTH, syntax};

const HELP: &str = "Check the indentation, and quote text that holds a colon or starts with punctuation.";

/// The YAML between the `---` lines that open a Markdown file.
pub fn front_matter(text: &str) -> Result<Range<usize>, Fault> {
    let help = "Start the file with a line of ---, then `name:` and `description:`, then another line of ---.";
    let mut lines = text.split_inclusive('\n');
    let opening = lines.next().filter(|line| line.trim_end() == "---");
    let start = opening.ok_or_else(|| Fault::syntax(0, "the file does not start with YAML front matter", help))?.len();
    let mut end = start;
    for line in lines {
        if line.trim_end() == "---" {
            return Ok(start..end);
        }
        end += line.len();
    }
    Err(Fault::syntax(0, "the front matter is never closed", help))
}

/// How much a value amounts to once its aliases are expanded.
#[derive(Clone, Copy, Default)]
struct ExpandedSize {
    nodes: usize,
    bytes: usize,
    depth: usize,
}

/// A list or a mapping whose end has not been read yet.
struct OpenContainer {
    kind: Kind,
    start: usize,
    /// The index of its first child on the stack.
    stack_start: usize,
    /// The id of its anchor, or 0 if it has none.
    anchor: usize,
    size: ExpandedSize,
}

struct Reader<'a> {
    tree: Builder<'a>,
    open: Vec<OpenContainer>,
    anchors: HashMap<usize, (Slot, ExpandedSize)>,
    /// How many nodes the aliases so far expand to.
    aliased: usize,
}

pub fn parse(source: &str, range: Range<usize>, max_nodes: usize) -> Result<Tree, Fault> {
    let mut reader =
        Reader { tree: Builder::new(source, max_nodes), open: Vec::new(), anchors: HashMap::default(), aliased: 0 };
    let offset = |within: Option<usize>| source.floor_char_boundary((range.start + within.unwrap_or(0)).min(range.end));
    for event in Parser::new_from_str(&source[range.clone()]) {
        let (event, span) = event.map_err(|error| fault(source, &error, offset(error.marker().byte_offset())))?;
        let start = offset(span.start.byte_offset());
        reader.event(&event, start..offset(span.end.byte_offset()).max(start))?;
        if reader.open.is_empty() && !reader.tree.stack.is_empty() && matches!(event, Event::DocumentEnd { .. }) {
            break;
        }
    }
    if reader.tree.stack.is_empty() {
        return Err(Fault::syntax(range.start, "the YAML is empty", "Check the step that writes or serves it."));
    }
    Ok(reader.tree.finish())
}

fn fault(source: &str, error: &ScanError, offset: usize) -> Fault {
    if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
        return Fault::too_deep(offset);
    }
    syntax::pasting_fault(source, offset)
        .unwrap_or_else(|| Fault::syntax(offset, format!("invalid YAML: {}", error.info()), HELP))
}

impl Reader<'_> {
    fn event(&mut self, event: &Event, span: Range<usize>) -> Result<(), Fault> {
        self.tree.check_size(span.start)?;
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let is_text = !matches!(style, ScalarStyle::Plain { .. })
                    || self.expects_key()
                    || tag.as_ref().is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                let resolved = if is_text { None } else { resolve(value) };
                match resolved {
                    Some((kind, canonical)) => self.tree.decoded(kind, span, &canonical),
                    None => self.tree.decoded(Kind::String, span, value),
                }
                self.finish_value(*anchor_id, ExpandedSize { nodes: 1, bytes: value.len(), depth: 0 });
            }
            Event::SequenceStart { anchor_id, .. } => self.start(Kind::Array, span.start, *anchor_id)?,
            Event::MappingStart { anchor_id, .. } => self.start(Kind::Object, span.start, *anchor_id)?,
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end(span),
            Event::Alias { anchor_id, .. } => self.alias(*anchor_id, span)?,
            _ => {}
        }
        Ok(())
    }

    fn expects_key(&self) -> bool {
        self.open.last().is_some_and(|open| {
            open.kind == Kind::Object && (self.tree.stack.len() - open.stack_start).is_multiple_of(2)
        })
    }

    fn check_key(&self, kind: Kind, offset: usize) -> Result<(), Fault> {
        if self.expects_key() && matches!(kind, Kind::Array | Kind::Object) {
            return Err(Fault::syntax(offset, "a YAML key must be text, not a list or mapping", HELP));
        }
        Ok(())
    }

    fn start(&mut self, kind: Kind, start: usize, anchor: usize) -> Result<(), Fault> {
        self.check_key(kind, start)?;
        if self.open.len() == MAX_DEPTH {
            return Err(Fault::too_deep(start));
        }
        self.open.push(OpenContainer {
            kind,
            start,
            stack_start: self.tree.stack.len(),
            anchor,
            size: ExpandedSize { nodes: 1, bytes: 0, depth: 1 },
        });
        Ok(())
    }

    fn end(&mut self, span: Range<usize>) {
        let Some(open) = self.open.pop() else { return };
        let last_child = self.tree.stack[open.stack_start..].last().map_or(open.start, |child| child.end as usize);
        let end = if span.is_empty() { last_child } else { span.end };
        if open.kind == Kind::Object {
            self.merge_keys(open.stack_start);
        }
        self.tree.close(open.kind, open.start..end.max(open.start), open.stack_start);
        self.finish_value(open.anchor, open.size);
    }

    /// `<<` left the language in 1.2, but the readers that people use still expand it.
    fn merge_keys(&mut self, stack_start: usize) {
        let members = self.tree.stack[stack_start..].as_chunks::<2>().0;
        let is_merge = |[key, value]: &[Slot; 2]| {
            self.tree.value_of(key) == "<<" && matches!(value.kind, Kind::Array | Kind::Object)
        };
        if !members.iter().any(is_merge) {
            return;
        }
        let (merges, mut kept): (Vec<[Slot; 2]>, Vec<[Slot; 2]>) = members.iter().partition(|member| is_merge(member));
        let mut names: HashSet<&str> = kept.iter().map(|[key, _]| self.tree.value_of(key)).collect();
        for [_, value] in &merges {
            let sources =
                if value.kind == Kind::Array { self.tree.children_of(value) } else { std::slice::from_ref(value) };
            for source in sources.iter().filter(|source| source.kind == Kind::Object) {
                let inherited = self.tree.children_of(source).as_chunks::<2>().0;
                kept.extend(inherited.iter().filter(|[key, _]| names.insert(self.tree.value_of(key))));
            }
        }
        self.tree.stack.truncate(stack_start);
        self.tree.stack.extend(kept.into_iter().flatten());
    }

    fn alias(&mut self, anchor: usize, span: Range<usize>) -> Result<(), Fault> {
        let Some(&(mut slot, size)) = self.anchors.get(&anchor) else {
            return Err(Fault::syntax(
                span.start,
                "a YAML alias refers to a value that contains it",
                "Use $ref for recursion.",
            ));
        };
        self.check_key(slot.kind, span.start)?;
        // Long text is charged by size, so that one large string cannot be multiplied either.
        self.aliased += size.nodes.max(size.bytes / 64);
        if self.aliased > MAX_ALIAS_NODES {
            let message = format!("YAML aliases expand past the limit of {MAX_ALIAS_NODES} nodes");
            return Err(Fault::limit(
                span.start,
                message,
                "Use $ref in place of aliases. No option raises this limit.",
            ));
        }
        if self.open.len() + size.depth > MAX_DEPTH {
            return Err(Fault::too_deep(span.start));
        }
        slot.start = span.start as u32;
        slot.end = span.end as u32;
        self.tree.stack.push(slot);
        self.finish_value(0, size);
        Ok(())
    }

    fn finish_value(&mut self, anchor: usize, size: ExpandedSize) {
        if anchor != 0
            && let Some(&slot) = self.tree.stack.last()
        {
            self.anchors.insert(anchor, (slot, size));
        }
        if let Some(OpenContainer { size: total, .. }) = self.open.last_mut() {
            *total = ExpandedSize {
                nodes: total.nodes + size.nodes,
                bytes: total.bytes + size.bytes,
                depth: total.depth.max(size.depth + 1),
            };
        }
    }
}

/// The core schema's reading of a plain scalar, in JSON's spelling. `None` means text.
fn resolve(plain: &str) -> Option<(Kind, String)> {
    match plain {
        "" | "~" | "null" | "Null" | "NULL" => Some((Kind::Null, "null".into())),
        "true" | "True" | "TRUE" | "false" | "False" | "FALSE" => Some((Kind::Boolean, plain.to_lowercase())),
        _ => Some((Kind::Number, as_json_number(plain)?)),
    }
}

fn as_json_number(plain: &str) -> Option<String> {
    let in_radix = |prefix, radix| u64::from_str_radix(plain.strip_prefix(prefix)?, radix).ok();
    if let Some(integer) = in_radix("0x", 16).or_else(|| in_radix("0o", 8)) {
        return Some(integer.to_string());
    }
    if !plain.bytes().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte)) {
        return None;
    }
    if plain.parse::<serde_json::Number>().is_ok() {
        return Some(plain.into());
    }
    if let Ok(integer) = plain.parse::<i64>() {
        return Some(integer.to_string());
    }
    Some(serde_json::Number::from_f64(plain.parse().ok()?)?.to_string())
}
