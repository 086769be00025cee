//! Source code without its comments and layout.

use bstr::ByteSlice;
use tree_sitter::Node;

use super::Language;
use super::nodes::{bytes_of, is_comment, walk};
use super::parse::parse;

/// Comments that a compiler, interpreter or bundler acts on.
const DIRECTIVES: &[&str] = &[
    "#!",
    "# -*-",
    "# coding",
    "# cython:",
    "# encoding",
    "# frozen_string_literal",
    "//go:",
    "// +build",
    "//export ",
    "/// <reference",
    "// @ts-",
    "/* @ts-",
    "/** @jsx",
    "// @vitest-",
];

/// Beside strings, the nodes in which every space counts.
const TEXTS: [&str; 6] =
    ["char_literal", "character_literal", "heredoc", "heredoc_body", "nowdoc", "uninterpreted"];

/// Gives bytes that are equal for two sources that differ only in comments and layout.
pub fn normalise(language: Language, source: &[u8]) -> Vec<u8> {
    let source = source.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(source).replace("\r\n", "\n");
    let Some(tree) = parse(language, &source) else { return source };
    // Around a syntax error the tree does not show the blocks that indentation makes.
    if language.entry().indents_blocks && tree.root_node().has_error() {
        return source;
    }
    let keeps_comments =
        language.entry().signs_of_code_in_comments.iter().any(|sign| source.contains_str(sign));
    let mut normalised = Vec::new();
    let mut docs = Vec::new();
    let mut covered = 0;
    walk(tree.root_node(), |node, ancestors| {
        let text = bytes_of(node, &source);
        let kind = node.kind();
        let is_text = kind.contains("string") && kind != "concatenated_string" || TEXTS.contains(&kind);
        if node.child_count() > 0 && !is_text && !is_comment(node) || ancestors.is_empty() {
            normalised.extend(node.kind_id().to_le_bytes());
            return true;
        }
        // Grammars hide a few tokens, such as the separator in a macro's `$(…),*`.
        normalised.extend(source.get(covered..node.start_byte()).unwrap_or_default().trim_ascii());
        covered = node.end_byte();
        if is_comment(node) && !keeps_comments && !DIRECTIVES.iter().any(|it| text.starts_with_str(it)) {
            if node.child_by_field_name("doc").is_some() {
                docs.extend(text);
            }
        } else if node.kind() != "line_continuation" {
            keep_doctests(&mut docs, &mut normalised);
            let text = if is_text || node.kind() == "jsx_text" { text } else { text.trim_ascii() };
            normalised
                .extend([ancestors.len(), text.len()].into_iter().flat_map(|it| (it as u32).to_le_bytes()));
            normalised.extend(text);
        }
        false
    });
    keep_doctests(&mut docs, &mut normalised);
    normalised
}

/// `source` with spaces in the place of its comments.
pub fn without_comments(language: Language, source: &[u8]) -> Vec<u8> {
    blanked(language, source, is_comment)
}

/// `source` with spaces in the place of its comments and docstrings.
pub fn without_prose(language: Language, source: &[u8]) -> Vec<u8> {
    let is_docstring = |node: Node| {
        node.kind() == "expression_statement"
            && node.child_count() == 1
            && node.child(0).is_some_and(|only| only.kind() == "string")
    };
    blanked(language, source, |node| {
        is_comment(node) || language.entry().has_docstrings && is_docstring(node)
    })
}

fn blanked(language: Language, source: &[u8], is_blanked: impl Fn(Node) -> bool) -> Vec<u8> {
    let mut code = source.to_vec();
    let Some(tree) = parse(language, source) else { return code };
    walk(tree.root_node(), |node, _| {
        if !is_blanked(node) {
            return true;
        }
        for byte in &mut code[node.byte_range()] {
            if *byte != b'\n' {
                *byte = b' ';
            }
        }
        false
    });
    code
}

/// Doc comments count only where they hold an example, which runs as a test.
fn keep_doctests(docs: &mut Vec<u8>, normalised: &mut Vec<u8>) {
    if docs.contains_str("```") {
        normalised.append(docs);
    }
    docs.clear();
}
