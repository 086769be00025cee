//! Python.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::syntax::entry::{Doctests, LanguageEntry, NodeKinds};
use crate::syntax::item::{Item, ItemKind};
use crate::syntax::test_signs::{looks_like_test, unquoted};
use crate::text::byte_pattern;

pub const PYTHON: LanguageEntry = LanguageEntry {
    extensions: &["py", "pyi"],
    other_names: &["python3"],
    tags: &[OWN_TAGS, tree_sitter_python::TAGS_QUERY],
    kinds: NodeKinds {
        wrappers: &["expression_statement", "decorated_definition"],
        attributes: &["decorator"],
        imports: &["import_statement", "import_from_statement", "future_import_statement"],
        headers: &["string"],
        check_lists: &["module", "block"],
        ..NodeKinds::NONE
    },
    indents_blocks: true,
    has_docstrings: true,
    top_level_gap: "\n\n",
    imports_spell_names: true,
    methods_run_by_syntax: &[
        ("subscript", &["__getitem__", "__setitem__"]),
        ("delete_statement", &["__delitem__"]),
        ("with_clause", &["__enter__", "__exit__"]),
    ],
    methods_run_by_call: &[
        ("len", "__len__"),
        ("str", "__str__"),
        ("repr", "__repr__"),
        ("iter", "__iter__"),
        ("hash", "__hash__"),
    ],
    methods_run_by_type: &["__init__", "__new__", "__call__", "__post_init__"],
    prints_innermost_frame_last: true,
    is_test,
    doctests: Some(Doctests { of_file: |source| docstring(source, None), of_item: item_docstring, examples }),
    ..LanguageEntry::new("python", || tree_sitter_python::LANGUAGE.into())
};

/// The grammar tags only the constants at the top of a module, and also those that are given no value.
const OWN_TAGS: &str = "
(assignment left: (_) @name right: (lambda)) @definition.lambda
(pair key: (_) @name value: (lambda)) @definition.lambda
(assignment left: (_) @name right: (_)) @definition.constant
(pair key: (_) @name) @definition.constant
(assignment) @ignore
";

static TEST_CLASS: LazyLock<Regex> = LazyLock::new(|| {
    byte_pattern(r"(?s-u)^(?:@[^\n]*\n\s*)*class \w+\([^)]*TestCase|^class Test.*\sdef test")
});

fn is_test(item: &Item, text: &[u8]) -> bool {
    match item.kind {
        ItemKind::Holder => TEST_CLASS.is_match(text),
        _ => looks_like_test(item, text),
    }
}

/// Matches from a definition's start to the end of the line that opens its body.
static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    byte_pattern(r"(?s-u)^(?:.*?\s)??(?:def|class)\s(?:[^#]|#[^\n]*\n)*?:[ \t]*(?:#[^\n]*)?\r?\n")
});
static DOCSTRING: LazyLock<Regex> = LazyLock::new(|| {
    byte_pattern(
        r#"(?s-u)^(?:\xEF\xBB\xBF)?(?:[ \t]*(?:#[^\n]*)?\r?\n)*([ \t]*[rRuU]?(?:""".*?"""|'''.*?''')[^\n]*\n?)?"#,
    )
});

/// The lines of the docstring of a `definition` or of the module, or an empty range where it would be.
pub fn docstring(source: &[u8], definition: Option<Range<usize>>) -> Option<Range<usize>> {
    let body = match definition {
        Some(bytes) => bytes.start + HEADING.find(&source[bytes])?.end(),
        None => 0,
    };
    let found = DOCSTRING.captures(&source[body..])?;
    let range = found.get(1).map_or(found.get_match().end()..found.get_match().end(), |it| it.range());
    Some(body + range.start..body + range.end)
}

fn item_docstring(source: &[u8], item: &Item) -> Option<Range<usize>> {
    match item.kind {
        ItemKind::Function | ItemKind::Holder => docstring(source, Some(item.bytes.clone())),
        _ => None,
    }
}

/// An example runs from a prompt to the next prompt or blank line.
fn examples(docs: &str) -> Vec<String> {
    let mut examples: Vec<String> = Vec::new();
    let mut in_example = false;
    for line in docs.lines().map(str::trim).map(unquoted) {
        if line.starts_with(">>>") {
            examples.push(String::new());
            in_example = true;
        } else if line.is_empty() {
            in_example = false;
        }
        if in_example && let Some(example) = examples.last_mut() {
            example.extend([line, "\n"]);
        }
    }
    examples
}
