//! What a file defines, and the names that it uses.

use std::ops::Range;

use bstr::ByteSlice;
use tree_sitter::Node;

use super::{Language, is_comment, parse, text_of};

/// A longer function is a module in all but name, so what it holds is listed too.
const MODULE_LIKE_LINES: usize = 300;

#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// In order of their start. A function's inner functions are part of it.
    pub definitions: Vec<Definition>,
    /// In order of their place.
    pub mentions: Vec<Mention>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    /// For a test that is a callback, its title.
    pub name: String,
    pub owner: Option<String>,
    pub kind: Kind,
    /// Whole lines, with the comments and attributes above it.
    pub bytes: Range<usize>,
    /// Where the code itself starts.
    pub start: usize,
    /// Where a type's members start; otherwise its end.
    pub head_end: usize,
    /// Whether it is marked as a test, or is inside a module that is.
    pub in_tests: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Function,
    Type,
    /// A constant, table or field.
    Value,
    /// A call such as `test("title", () => …)`.
    Titled,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mention {
    pub name: String,
    pub at: usize,
    /// The word before its `.` or `::`; empty where that is no word, `None` for a bare name.
    pub qualifier: Option<String>,
    pub called: bool,
}

const FUNCTIONS: &[&str] = &[
    "function_definition",
    "function_item",
    "function_declaration",
    "generator_function_declaration",
    "method_definition",
    "method_declaration",
    "constructor_declaration",
    "macro_definition",
    "preproc_function_def",
];
const CLOSURES: &[&str] =
    &["arrow_function", "function_expression", "generator_function", "lambda", "func_literal"];
const TYPES: &[&str] = &[
    "class_definition",
    "class_declaration",
    "abstract_class_declaration",
    "class",
    "interface_declaration",
    "enum_declaration",
    "record_declaration",
    "class_specifier",
    "struct_specifier",
    "impl_item",
    "trait_item",
    "struct_item",
    "enum_item",
    "type_spec",
];
const VALUES: &[&str] = &[
    "assignment",
    "assignment_expression",
    "variable_declarator",
    "init_declarator",
    "field_definition",
    "public_field_definition",
    "pair",
    "const_item",
    "static_item",
    "const_spec",
    "var_spec",
    "preproc_def",
];
/// Nodes that belong to the one definition inside them.
const WRAPPERS: &[&str] = &[
    "decorated_definition",
    "export_statement",
    "template_declaration",
    "expression_statement",
    "lexical_declaration",
    "variable_declaration",
    "field_declaration",
    "declaration",
    "type_declaration",
];
/// Syntax that calls a method without naming it.
const IMPLIED: &[(&str, &[&str])] = &[
    ("subscript", &["__getitem__", "__setitem__"]),
    ("delete_statement", &["__delitem__"]),
    ("with_clause", &["__enter__", "__exit__"]),
    ("index_expression", &["index"]),
];

pub fn outline(language: Language, source: &[u8]) -> Outline {
    let Some(tree) = parse(language, source) else { return Outline::default() };
    Outline {
        definitions: definitions(tree.root_node(), source),
        mentions: mentions(tree.root_node(), source),
    }
}

/// `root` and everything under it, parents first.
pub(super) fn descendants(root: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let mut cursor = Some(root.walk());
    std::iter::from_fn(move || {
        let walk = cursor.as_mut()?;
        let node = walk.node();
        if !walk.goto_first_child() {
            while !walk.goto_next_sibling() {
                if !walk.goto_parent() {
                    cursor = None;
                    break;
                }
            }
        }
        Some(node)
    })
}

/// A node still to look at, with what its surroundings say about it.
struct Pending<'a> {
    node: Node<'a>,
    /// The node with its wrappers.
    whole: Range<usize>,
    /// Where the comments and attributes above it start.
    preamble: usize,
    owner: Option<String>,
    in_tests: bool,
}

fn definitions(root: Node, source: &[u8]) -> Vec<Definition> {
    let mut found = Vec::new();
    let mut stack = vec![Pending { node: root, whole: 0..0, preamble: 0, owner: None, in_tests: false }];
    while let Some(Pending { node, whole, preamble, mut owner, in_tests }) = stack.pop() {
        if let Some((kind, name, own_owner)) = define(node, source) {
            let body = node.child_by_field_name("body").filter(|_| kind == Kind::Type);
            let long = node.end_position().row - node.start_position().row > MODULE_LIKE_LINES;
            found.push(Definition {
                name: name.clone(),
                owner: own_owner.or(owner.clone()),
                kind,
                bytes: whole_lines(source, preamble..whole.end),
                start: whole.start,
                head_end: body.map_or(whole.end, |body| body.start_byte()),
                in_tests,
            });
            match kind {
                Kind::Type => owner = Some(name),
                Kind::Titled => {}
                Kind::Function if long => {}
                Kind::Function | Kind::Value => continue,
            }
        }
        let (wraps, first) = (WRAPPERS.contains(&node.kind()), stack.len());
        let (mut above, mut marked, mut last_row) = (None, false, None);
        for child in node.named_children(&mut node.walk()) {
            let kind = child.kind();
            let is_attribute = matches!(kind, "attribute_item" | "decorator");
            // A C file often has its includes between a function and the comment about it.
            let is_between = above.is_some() && matches!(kind, "preproc_include" | "using_declaration");
            if is_attribute || is_between || is_comment(child) {
                if last_row != Some(child.start_position().row) {
                    above.get_or_insert(child.start_byte());
                }
                marked |= kind == "attribute_item" && marks_test(&source[child.byte_range()]);
                continue;
            }
            last_row = Some(child.end_position().row).filter(|_| child.end_position().column > 0);
            let own = (child.byte_range(), above.take().unwrap_or(child.start_byte()));
            let (whole, preamble) = if wraps { (whole.clone(), preamble) } else { own };
            let in_tests = std::mem::take(&mut marked) || in_tests;
            if child.child_count() > 0 {
                stack.push(Pending { node: child, whole, preamble, owner: owner.clone(), in_tests });
            }
        }
        stack[first..].reverse();
    }
    found
}

fn marks_test(attribute: &[u8]) -> bool {
    let mut words = attribute.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
    !attribute.contains_str("not(")
        && !attribute.contains_str("cfg_attr")
        && words.any(|word| matches!(word, b"test" | b"rstest" | b"test_case" | b"bench"))
}

/// What `node` defines: its kind, its name, and an owner that it names itself.
fn define(node: Node, source: &[u8]) -> Option<(Kind, String, Option<String>)> {
    let field = |names: &[&str]| names.iter().find_map(|name| node.child_by_field_name(name));
    let named = |kind, name: Node| {
        let (owner, name) = split_name(&text_of(declared(name), source));
        let receiver = field(&["receiver"]).and_then(|receiver| {
            descendants(receiver)
                .find(|part| part.kind() == "type_identifier")
                .map(|part| text_of(part, source))
        });
        Some((kind, name, receiver.or(owner)))
    };
    let kind = node.kind();
    if FUNCTIONS.contains(&kind) {
        named(Kind::Function, field(&["name", "declarator"])?)
    } else if TYPES.contains(&kind) && node.is_named() {
        field(&["body"]).or(field(&["type"])).or((kind == "struct_item").then_some(node))?;
        named(Kind::Type, field(&["name", "type"])?)
    } else if VALUES.contains(&kind) {
        let (name, value) =
            (field(&["name", "left", "declarator", "key", "property"])?, field(&["value", "right"])?);
        if CLOSURES.contains(&value.kind()) {
            return named(Kind::Function, value.child_by_field_name("name").unwrap_or(name));
        }
        let is_code = |part: Node| FUNCTIONS.contains(&part.kind()) || CLOSURES.contains(&part.kind());
        let is_module =
            matches!(value.kind(), "object" | "class") && descendants(value).take(2000).any(is_code);
        let value = &source[value.byte_range()];
        let is_import = value.starts_with(b"require(") || source[name.byte_range()].ends_with(b"exports");
        if is_module || is_import { None } else { named(Kind::Value, name) }
    } else if kind == "export_statement" && CLOSURES.contains(&field(&["value"])?.kind()) {
        Some((Kind::Function, "exports".into(), None))
    } else if kind == "call_expression" {
        let arguments = field(&["arguments"])?;
        let title = arguments.named_child(0).filter(|first| first.kind().ends_with("string"))?;
        arguments
            .named_children(&mut arguments.walk())
            .find(|argument| CLOSURES.contains(&argument.kind()))?;
        Some((Kind::Titled, text_of(title, source).trim_matches(['"', '\'', '`']).to_owned(), None))
    } else {
        None
    }
}

/// The name inside a C declarator or a generic type.
fn declared(mut node: Node) -> Node {
    loop {
        let inner = match node.kind() {
            "reference_declarator" | "parenthesized_declarator" => node.named_child(0),
            "generic_type" | "reference_type" => node.child_by_field_name("type"),
            _ => node.child_by_field_name("declarator"),
        };
        match inner {
            Some(inner) => node = inner,
            None => return node,
        }
    }
}

/// `Stack::push` and `Stack.prototype.push` as an owner and a name.
fn split_name(path: &str) -> (Option<String>, String) {
    let mut parts = path.rsplit(['.', ':']).filter(|part| !matches!(*part, "" | "prototype"));
    let name = parts.next().unwrap_or(path).trim_matches(['"', '\'']);
    (parts.next().filter(|owner| !matches!(*owner, "module" | "exports")).map(Into::into), name.into())
}

fn whole_lines(source: &[u8], bytes: Range<usize>) -> Range<usize> {
    let start = source[..bytes.start].rfind_byte(b'\n').map_or(0, |at| at + 1);
    let last = bytes.end.saturating_sub(1).max(bytes.start);
    start..source[last..].find_byte(b'\n').map_or(source.len(), |at| last + at + 1)
}

fn mentions(root: Node, source: &[u8]) -> Vec<Mention> {
    let mut found = Vec::new();
    for node in descendants(root) {
        let (kind, at) = (node.kind(), node.start_byte());
        if let Some((_, names)) = IMPLIED.iter().find(|(syntax, _)| *syntax == kind) {
            let implied = |name: &&str| Mention {
                name: (*name).into(),
                at,
                qualifier: Some(String::new()),
                called: false,
            };
            found.extend(names.iter().map(implied));
        } else if kind.contains("identifier") && node.child_count() == 0 {
            let before = source[..at].trim_ascii_end();
            let before = [".", "::", "->"].iter().find_map(|link| before.strip_suffix(link.as_bytes()));
            let qualifier =
                before.filter(|before| kind != "type_identifier" || !before.ends_with(b" ")).map(|before| {
                    let length = before
                        .iter()
                        .rev()
                        .take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_')
                        .count();
                    String::from_utf8_lossy(&before[before.len() - length..]).into_owned()
                });
            let called = matches!(
                source[node.end_byte()..].trim_ascii_start(),
                [b'(' | b'!', ..] | [b':', b':', b'<', ..]
            );
            found.push(Mention { name: text_of(node, source), at, qualifier, called });
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(language: Language, source: &str) -> Vec<String> {
        let describe = |found: Definition| {
            let owner = found.owner.map(|owner| owner + ".").unwrap_or_default();
            format!("{:?} {owner}{}{}", found.kind, found.name, if found.in_tests { " (test)" } else { "" })
        };
        outline(language, source.as_bytes()).definitions.into_iter().map(describe).collect()
    }

    #[test]
    fn lists_functions_types_and_tables() {
        let python = "TABLE = {1: 2}\nclass A:\n    size = 1\n    @property\n    def f(self):\n        def g(): pass\n";
        assert_eq!(
            listed(Language::Python, python),
            ["Value TABLE", "Type A", "Value A.size", "Function A.f"]
        );
        let rust = "impl<T> A<T> { fn f() {} }\n#[cfg(test)]\nmod tests { fn g() {} }\nconst N: u8 = 1;";
        assert_eq!(listed(Language::Rust, rust), ["Type A", "Function A.f", "Function g (test)", "Value N"]);
        let script = "const x = require('x');\nA.prototype.f = function () {};\ntest('it works', () => {});";
        assert_eq!(listed(Language::JavaScript, script), ["Function A.f", "Titled it works"]);
        assert_eq!(listed(Language::Go, "package p\nfunc (s *S) F() {}\n"), ["Function S.F"]);
        assert_eq!(
            listed(Language::Java, "class A { int n = 1; void f() {} }"),
            ["Type A", "Value A.n", "Function A.f"]
        );
        assert_eq!(listed(Language::Cpp, "int *A::f(int x) { return 0; }"), ["Function A.f"]);
    }

    #[test]
    fn a_definition_has_the_comments_above_it() {
        let source = "fn a() {} // of a\n\n/// Of b.\n#[inline]\nfn b() {}\n";
        let found = outline(Language::Rust, source.as_bytes()).definitions;
        assert_eq!(&source[found[1].bytes.clone()], "/// Of b.\n#[inline]\nfn b() {}\n");
    }
}
