//! The places in a source where a probe can go, and the constants that it sets.

use std::ops::{Range, RangeInclusive};

use bstr::ByteSlice;
use tree_sitter::Node;

use super::edits::Insertions;
use super::language::ScriptLanguage;
use crate::runner::listed;
use crate::syntax::nodes::{bytes_of, field, parts, text_of, walk};

const PYTHON_HEADER: &str = "__import__('sys').path.append(__import__('os').environ['RDEBATE_BEHAVIOUR']); \
    from rdebate_probes import hit as _rdebate_hit\n";
const FUNCTIONS: &str = "function_definition function_declaration function_expression generator_function \
    generator_function_declaration arrow_function method_definition";
const BLOCKS: &str = "block statement_block switch_case switch_default";
const BINDINGS: &str = "assignment augmented_assignment variable_declarator assignment_expression field_definition \
    public_field_definition enum_declaration";

/// A statement inside a function, or the expression that is the whole body of one.
pub struct ProbeSite {
    pub bytes: Range<usize>,
    pub rows: RangeInclusive<usize>,
    /// Whether its function begins with it.
    pub is_first: bool,
    pub throws: bool,
    is_expression: bool,
}

/// An assignment to a name.
pub struct NameBinding {
    pub name: String,
    pub bytes: Range<usize>,
    pub rows: RangeInclusive<usize>,
}

fn rows(node: Node) -> RangeInclusive<usize> {
    node.start_position().row..=node.end_position().row
}

/// A docstring, or a directive such as `"use strict"`.
pub fn is_bare_string(node: Node) -> bool {
    node.kind() == "expression_statement" && matches!(&parts(node)[..], [only] if only.kind() == "string")
}

/// In the order of the source.
pub fn probe_sites(root: Node, source: &[u8]) -> Vec<ProbeSite> {
    let mut sites = Vec::new();
    let mut entered = std::collections::HashSet::new();
    walk(root, |node, ancestors| {
        let function = ancestors.iter().rev().find(|outer| listed(FUNCTIONS, outer.kind()));
        let (Some(function), Some(parent), true) = (function, ancestors.last(), node.is_named()) else {
            return true;
        };
        let is_expression = parent.kind() == "arrow_function"
            && parent.child_by_field_name("body") == Some(node)
            && node.kind() != "statement_block";
        let is_statement = listed(BLOCKS, parent.kind())
            && ["_statement", "_declaration", "_definition"].iter().any(|end| node.kind().ends_with(end))
            && !is_bare_string(node)
            // TypeScript wants nothing before the call of the parent's constructor.
            && !(parent.kind() == "statement_block" && bytes_of(node, source).starts_with(b"super("));
        if is_expression || is_statement {
            sites.push(ProbeSite {
                bytes: node.byte_range(),
                rows: rows(node),
                is_first: entered.insert(function.id()),
                throws: matches!(node.kind(), "raise_statement" | "throw_statement"),
                is_expression,
            });
        }
        true
    });
    sites
}

pub fn name_bindings(root: Node, source: &[u8]) -> Vec<NameBinding> {
    let mut bindings = Vec::new();
    walk(root, |node, _| {
        if listed(BINDINGS, node.kind())
            && let Some(target) = field(node, &["left", "name", "property"])
        {
            let target = text_of(target, source);
            let name = target.split('[').next().and_then(|path| path.rsplit('.').next()).unwrap_or_default();
            if !name.is_empty() {
                bindings.push(NameBinding { name: name.into(), bytes: node.byte_range(), rows: rows(node) });
            }
        }
        true
    });
    bindings
}

/// `source`, in which each of these sites reports its number when it runs.
pub fn with_probes(
    root: Node,
    source: &[u8],
    language: ScriptLanguage,
    probes: &[(&ProbeSite, usize)],
) -> Vec<u8> {
    let mut insertions = Insertions::default();
    add_header(root, language, &mut insertions);
    for (site, number) in probes {
        let Range { start, end } = site.bytes;
        let indent = &source[source[..start].rfind_byte(b'\n').map_or(0, |at| at + 1)..start];
        match (language, indent.to_str()) {
            (ScriptLanguage::Python, Ok(indent)) if indent.trim().is_empty() => {
                insertions.add(start, format!("_rdebate_hit({number})\n{indent}"));
            }
            (ScriptLanguage::Python, _) => insertions.add(start, format!("_rdebate_hit({number}); ")),
            (ScriptLanguage::JavaScript, _) if site.is_expression => {
                insertions.add(start, format!("(globalThis.process.rdebateHit({number}), "));
                insertions.add(end, ")");
            }
            (ScriptLanguage::JavaScript, _) => {
                insertions.add(start, format!("globalThis.process.rdebateHit({number}); "));
            }
        }
    }
    insertions.apply(source)
}

/// Adds what a source needs before it can call on the helpers. It goes after all that has to be first in a file.
pub fn add_header(root: Node, language: ScriptLanguage, insertions: &mut Insertions) {
    let stays_first = |node: &Node| match language {
        ScriptLanguage::Python => is_bare_string(*node) || node.kind() == "future_import_statement",
        ScriptLanguage::JavaScript => node.kind() == "hash_bang_line",
    };
    if let Some(first) = parts(root).into_iter().find(|node| !stays_first(node)) {
        insertions.add(first.start_byte(), language.pick(PYTHON_HEADER, "\n// @ts-nocheck\n"));
    }
}
