//! The single checks of a test that makes many.

use std::ops::Range;

use bstr::ByteSlice;

use super::{Language, bytes_of, parse, parts, walk};

const LISTS: [&str; 6] =
    ["module", "program", "block", "statement_block", "statement_list", "compound_statement"];

/// The statements of the block in `source` that most often asserts something or calls `function`. Java tests
/// may list their checks as arguments.
pub fn checks(language: Language, source: &[u8], function: &str) -> Vec<Range<usize>> {
    let Some(tree) = parse(language, source) else { return Vec::new() };
    let (mut best, mut most) = (Vec::new(), 0);
    walk(tree.root_node(), |node, _| {
        if LISTS.contains(&node.kind()) || language == Language::Java && node.kind() == "argument_list" {
            let children = parts(node);
            let is_check = |text: &[u8]| text.contains_str("assert") || text.contains_str(function);
            let count = children.iter().filter(|child| is_check(bytes_of(**child, source))).count();
            if count >= most.max(1) {
                (best, most) = (children.iter().map(|child| child.byte_range()).collect(), count);
            }
        }
        true
    });
    best
}
