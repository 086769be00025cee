//! The form that each language fills in.

use std::ops::Range;

use super::item::Item;
use super::test_signs;

/// All that is known of one language. An entry states what differs from [`LanguageEntry::new`].
pub struct LanguageEntry {
    /// The name in lower case, as settings and ratings spell it.
    pub name: &'static str,
    pub extensions: &'static [&'static str],
    /// What a Markdown fence may call the language, beside its name and its extensions.
    pub other_names: &'static [&'static str],
    /// The name of a language that this one extends, so that a fence of either may hold code of the other.
    pub extends: Option<&'static str>,

    pub grammar: fn() -> tree_sitter::Language,
    /// Tag queries, which find definitions and references. Of two patterns that tag one node the earlier
    /// counts, so our own patterns stand before the grammar's. `tags.rs` lists the captures.
    pub tags: &'static [&'static str],
    pub kinds: NodeKinds,
    /// Whether a source is text with code in it, which is not parsed.
    pub is_template: fn(&[u8]) -> bool,

    /// Whether the tests may have to wait for a build.
    pub is_compiled: bool,
    /// Whether indentation is what makes a block.
    pub indents_blocks: bool,
    /// Whether a string that stands alone as a statement is documentation.
    pub has_docstrings: bool,
    /// In a file that holds one of these texts, a tool may act on any comment.
    pub signs_of_code_in_comments: &'static [&'static str],
    /// What custom puts between two definitions at the top level.
    pub top_level_gap: &'static str,
    /// Whether an import brings just the thing that it names, and nothing inside or around that.
    pub imports_one_thing: bool,
    /// Whether an import spells out every name that it brings.
    pub imports_spell_names: bool,

    /// What stands between a type and its member, as in `Stack.push`.
    pub member_separator: &'static str,
    /// Whether functions with different parameters may share a name.
    pub has_overloads: bool,
    /// Whether every function and variable is a member of a class.
    pub has_only_members: bool,
    /// Whether a method stands outside its type, and names that type as its receiver.
    pub methods_stand_alone: bool,
    /// Whether a method can call another by its bare name, without `self` or `this`.
    pub calls_methods_bare: bool,
    /// Kinds of node that call methods without naming them, each with those methods.
    pub methods_run_by_syntax: &'static [(&'static str, &'static [&'static str])],
    /// Calls that run a method of another name, each with that method.
    pub methods_run_by_call: &'static [(&'static str, &'static str)],
    /// Methods that run when their type is used, though nothing names them.
    pub methods_run_by_type: &'static [&'static str],

    /// Whether a stack trace prints its innermost frame last.
    pub prints_innermost_frame_last: bool,
    /// A program that builds and then fails. `{name}` stands for the name of its file, without the extension.
    pub failing_program: Option<&'static str>,
    /// Whether an item with this text is a test, though no attribute marks it as one.
    pub is_test: fn(&Item, &[u8]) -> bool,
    /// Whether an attribute can make a test of a part of a function or struct.
    pub has_tests_inside_items: bool,
    pub doctests: Option<Doctests>,
}

/// The grammar's names for the nodes that surround definitions, of which tag queries say nothing.
pub struct NodeKinds {
    /// Nodes that only add a keyword, decorator or semicolon to the definition inside them.
    pub wrappers: &'static [&'static str],
    /// Lists of variables. A list of just one variable is a wrapper.
    pub variable_lists: &'static [&'static str],
    /// Nodes that are shown whole with any definition inside them, as `int a = 1;` is with `a = 1`.
    pub declarations: &'static [&'static str],
    /// Attributes and decorators, which belong to the node after them.
    pub attributes: &'static [&'static str],
    /// Nodes that may stand between a definition and the comment about it.
    pub after_comments: &'static [&'static str],
    pub imports: &'static [&'static str],
    /// The node for each package, where one import lists several.
    pub imported_package: Option<&'static str>,
    /// Nodes that must stay at the top of a file.
    pub headers: &'static [&'static str],
    /// Nodes that hold items without being their owner.
    pub modules: &'static [&'static str],
    /// Nodes whose children may be the checks of a test.
    pub check_lists: &'static [&'static str],
}

/// How to find the examples in documentation that a test runner runs.
pub struct Doctests {
    /// Where the documentation of the file itself is, or an empty range where it would go.
    pub of_file: fn(source: &[u8]) -> Option<Range<usize>>,
    /// Where the documentation of an item is, or an empty range where it would go.
    pub of_item: fn(source: &[u8], item: &Item) -> Option<Range<usize>>,
    /// The examples in some documentation, without the prose around them or their indentation.
    pub examples: fn(docs: &str) -> Vec<String>,
}

impl LanguageEntry {
    pub const fn new(name: &'static str, grammar: fn() -> tree_sitter::Language) -> Self {
        Self {
            name,
            extensions: &[],
            other_names: &[],
            extends: None,
            grammar,
            tags: &[],
            kinds: NodeKinds::NONE,
            is_template: |_| false,
            is_compiled: false,
            indents_blocks: false,
            has_docstrings: false,
            signs_of_code_in_comments: &[],
            top_level_gap: "\n",
            imports_one_thing: false,
            imports_spell_names: false,
            member_separator: ".",
            has_overloads: false,
            has_only_members: false,
            methods_stand_alone: false,
            calls_methods_bare: false,
            methods_run_by_syntax: &[],
            methods_run_by_call: &[],
            methods_run_by_type: &[],
            prints_innermost_frame_last: false,
            failing_program: None,
            is_test: test_signs::looks_like_test,
            has_tests_inside_items: false,
            doctests: None,
        }
    }
}

impl NodeKinds {
    pub const NONE: Self = Self {
        wrappers: &[],
        variable_lists: &[],
        declarations: &[],
        attributes: &[],
        after_comments: &[],
        imports: &[],
        imported_package: None,
        headers: &[],
        modules: &[],
        check_lists: &[],
    };
}
