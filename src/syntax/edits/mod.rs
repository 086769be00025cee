//! The small edits that most often mend a fault, each with a guess at how likely it is to.

mod expressions;
mod literals;
mod names;
mod statements;
mod tables;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::ops::Range;

use tree_sitter::Node;

use super::{Language, bytes_of, is_comment, parse, text_of, walk};
pub use literals::Hints;

/// The rest of a larger definition is left alone.
const NODES: usize = 10_000;
/// Nothing is edited deeper in the tree than this.
const DEPTH: usize = 100;
/// No one edit replaces more.
const EDIT_BYTES: usize = 2_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub bytes: Range<usize>,
    pub text: String,
    /// Beside other edits; the commonest mistakes have about 1.
    pub likelihood: f64,
    /// What it does, as in "change `<` to `<=`".
    pub claim: String,
}

impl Edit {
    pub fn apply(&self, source: &[u8]) -> Vec<u8> {
        [&source[..self.bytes.start], self.text.as_bytes(), &source[self.bytes.end..]].concat()
    }
}

/// Edits to the code `within` these bytes, likeliest first. Some may not parse or compile.
pub fn edits(language: Language, source: &[u8], within: Range<usize>, hints: &Hints) -> Vec<Edit> {
    let Some(tree) = parse(language, source) else { return Vec::new() };
    let mut sites = Vec::new();
    walk(tree.root_node(), |node, ancestors| {
        let overlaps = node.start_byte() < within.end && within.start < node.end_byte();
        if !overlaps || sites.len() >= NODES || ancestors.len() > DEPTH || is_inert(node, ancestors.last()) {
            return false;
        }
        let is_inside = within.start <= node.start_byte() && node.end_byte() <= within.end;
        sites.extend(ancestors.last().filter(|_| is_inside).map(|parent| Site { node, parent: *parent }));
        true
    });
    let mut editor = Editor { language, source, found: Vec::new() };
    let scope = names::Scope::new(&editor, tree.root_node(), &sites);
    let constants = literals::Constants::new(&editor, &sites, source.get(within).unwrap_or_default(), hints);
    for site in &sites {
        editor.edit_expression(*site, &scope);
        editor.edit_literal(*site, &constants);
        editor.edit_name(*site, &scope);
        editor.edit_statement(*site);
    }
    editor.exchange_results(&sites);
    editor.repeat_edits();
    editor.thin_crowds();
    editor.found.sort_by(|a, b| b.likelihood.total_cmp(&a.likelihood));
    editor.found
}

/// Whether a node has no say in what the code computes.
fn is_inert(node: Node, parent: Option<&Node>) -> bool {
    let is_docstring =
        node.kind() == "string" && parent.is_some_and(|parent| parent.kind() == "expression_statement");
    is_comment(node) || is_docstring || tables::INERT.contains(&node.kind())
}

#[derive(Clone, Copy)]
struct Site<'t> {
    node: Node<'t>,
    parent: Node<'t>,
}

impl Site<'_> {
    fn is_field(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.parent.child_by_field_name(name) == Some(self.node))
    }
}

fn field<'t>(node: Node<'t>, names: &[&str]) -> Option<Node<'t>> {
    names.iter().find_map(|name| node.child_by_field_name(name))
}

/// Code as it is quoted in a claim.
fn brief(code: &str) -> String {
    let line = code.split_whitespace().collect::<Vec<_>>().join(" ");
    let end = line.floor_char_boundary(50);
    format!("`{}{}`", &line[..end], if end < line.len() { "…" } else { "" })
}

struct Editor<'s> {
    language: Language,
    source: &'s [u8],
    found: Vec<Edit>,
}

impl Editor<'_> {
    fn text(&self, node: Node) -> String {
        text_of(node, self.source)
    }

    fn between(&self, bytes: Range<usize>) -> String {
        String::from_utf8_lossy(self.source.get(bytes).unwrap_or_default()).into_owned()
    }

    fn push(&mut self, bytes: Range<usize>, text: String, likelihood: f64, claim: String) {
        let old = self.source.get(bytes.clone()).filter(|old| old.len() <= EDIT_BYTES);
        if old.and_then(|old| str::from_utf8(old).ok()).is_some_and(|old| old != text) {
            self.found.push(Edit { bytes, text, likelihood, claim });
        }
    }

    fn replace(&mut self, node: Node, text: impl Into<String>, likelihood: f64) {
        if bytes_of(node, self.source).len() <= EDIT_BYTES {
            let text = text.into();
            let claim = format!("change {} to {}", brief(&self.text(node)), brief(&text));
            self.push(node.byte_range(), text, likelihood, claim);
        }
    }

    /// `first` comes before `second`.
    fn swap(&mut self, first: Node, second: Node, likelihood: f64) {
        let bytes = first.start_byte()..second.end_byte();
        if first.end_byte() <= second.start_byte() && bytes.len() <= EDIT_BYTES {
            let (a, gap, b) =
                (self.text(first), self.between(first.end_byte()..second.start_byte()), self.text(second));
            self.push(
                bytes,
                format!("{b}{gap}{a}"),
                likelihood,
                format!("swap {} and {}", brief(&a), brief(&b)),
            );
        }
    }

    /// An edit that fits in many places is less likely to be wanted in any one of them.
    fn thin_crowds(&mut self) {
        let mut counts: BTreeMap<String, f64> = BTreeMap::new();
        self.found.iter().for_each(|edit| *counts.entry(edit.claim.clone()).or_default() += 1.0);
        self.found.iter_mut().for_each(|edit| edit.likelihood /= counts[&edit.claim].powf(0.4));
    }

    /// A mistake is often made the same way in each of a few places.
    fn repeat_edits(&mut self) {
        let mut same: BTreeMap<&str, Vec<&Edit>> = BTreeMap::new();
        self.found.iter().for_each(|edit| same.entry(&edit.claim).or_default().push(edit));
        let mut repeated = Vec::new();
        for (claim, mut edits) in same {
            edits.sort_by_key(|edit| edit.bytes.start);
            edits.dedup_by_key(|edit| edit.bytes.start);
            if !(2..=4).contains(&edits.len())
                || edits.windows(2).any(|pair| pair[0].bytes.end > pair[1].bytes.start)
            {
                continue;
            }
            let (start, mut end, mut text) = (edits[0].bytes.start, edits[0].bytes.start, String::new());
            for edit in &edits {
                text += &(self.between(end..edit.bytes.start) + &edit.text);
                end = edit.bytes.end;
            }
            let likelihood = edits.iter().map(|edit| edit.likelihood).fold(f64::MAX, f64::min) * 0.3;
            repeated.push((start..end, text, likelihood, format!("{claim} in {} places", edits.len())));
        }
        repeated
            .into_iter()
            .for_each(|(bytes, text, likelihood, claim)| self.push(bytes, text, likelihood, claim));
    }
}
