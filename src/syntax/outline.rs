//! What a file defines, and the names that it uses.

use std::ops::Range;

use bstr::ByteSlice;
use tree_sitter::Node;

use super::Language;
use super::functions::QualifiedName;
use super::nodes::{bytes_of, descendants, field, is_comment, text_of};
use super::parse::parse;
use super::tags::{TagKind, Tags};
use crate::text::decode;

/// A longer function is a module in all but name, so what it holds is listed too.
const MODULE_LIKE_LINES: usize = 300;
/// How many nodes of an object are looked at for a function, which would make the object a module.
const OBJECT_NODES: usize = 2_000;

#[derive(Clone, Debug, Default)]
pub struct FileOutline {
    /// The definitions, in order of their start. A function's inner functions are part of it.
    pub definitions: Vec<Definition>,
    /// The names used, in order of their place.
    pub mentions: Vec<Mention>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    /// A test that is a callback has its title as its name.
    pub name: String,
    pub owner: Option<String>,
    pub kind: DefinitionKind,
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
pub enum DefinitionKind {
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

pub fn outline(language: Language, source: &[u8]) -> FileOutline {
    let Some(tree) = parse(language, source) else { return FileOutline::default() };
    let root = tree.root_node();
    let Some(tags) = Tags::find(language, root, source) else { return FileOutline::default() };
    FileOutline {
        definitions: definitions(language, root, &tags, source),
        mentions: mentions(language, root, &tags, source),
    }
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

fn definitions(language: Language, root: Node, tags: &Tags, source: &[u8]) -> Vec<Definition> {
    let kinds = &language.entry().kinds;
    let mut found = Vec::new();
    let mut stack = vec![Pending { node: root, whole: 0..0, preamble: 0, owner: None, in_tests: false }];
    while let Some(Pending { node, whole, preamble, mut owner, in_tests }) = stack.pop() {
        if let Some((kind, QualifiedName { owner: own_owner, name })) = define(node, tags, source) {
            let body = node.child_by_field_name("body").filter(|_| kind == DefinitionKind::Type);
            let is_long = node.end_position().row - node.start_position().row > MODULE_LIKE_LINES;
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
                DefinitionKind::Type => owner = Some(name),
                DefinitionKind::Titled => {}
                DefinitionKind::Function if is_long => {}
                DefinitionKind::Function | DefinitionKind::Value => continue,
            }
        }
        let wraps = [kinds.wrappers, kinds.variable_lists, kinds.declarations]
            .iter()
            .any(|list| list.contains(&node.kind()));
        let first_child = stack.len();
        // These three describe what stands between the last child that was code and the next.
        let mut preamble_start = None;
        let mut is_marked_as_test = false;
        let mut last_code_row = None;
        for child in node.named_children(&mut node.walk()) {
            let follows_comment = preamble_start.is_some() && kinds.after_comments.contains(&child.kind());
            if kinds.attributes.contains(&child.kind()) || follows_comment || is_comment(child) {
                // A comment at the end of a line is about that line.
                if last_code_row != Some(child.start_position().row) {
                    preamble_start.get_or_insert(child.start_byte());
                }
                is_marked_as_test |= tags.is(child, TagKind::TestAttribute);
                continue;
            }
            if child.child_count() > 0 {
                stack.push(Pending {
                    node: child,
                    whole: if wraps { whole.clone() } else { child.byte_range() },
                    preamble: if wraps { preamble } else { preamble_start.unwrap_or(child.start_byte()) },
                    owner: owner.clone(),
                    in_tests: in_tests || is_marked_as_test,
                });
            }
            preamble_start = None;
            is_marked_as_test = false;
            last_code_row = (child.end_position().column > 0).then_some(child.end_position().row);
        }
        stack[first_child..].reverse();
    }
    found
}

/// What `node` defines, if anything.
fn define(node: Node, tags: &Tags, source: &[u8]) -> Option<(DefinitionKind, QualifiedName)> {
    let tag = tags.of(node)?;
    let named = |kind, name: Node| {
        let mut name = split_name(&text_of(declared(name), source));
        name.owner = receiver_type(node, source).or(name.owner);
        Some((kind, name))
    };
    match tag.kind {
        TagKind::Function | TagKind::FunctionLike => named(DefinitionKind::Function, tag.name?),
        // Without a body, as in `struct point *p`, a class is only mentioned.
        TagKind::Class if field(node, &["body", "type"]).is_none() => None,
        TagKind::Class | TagKind::Type => named(DefinitionKind::Type, tag.name?),
        TagKind::Constant => match tag.value {
            Some(value) if tags.is(value, TagKind::Closure) => {
                named(DefinitionKind::Function, value.child_by_field_name("name").or(tag.name)?)
            }
            Some(value) if is_module(value, tags) => None,
            _ if is_import_or_export(node, tag.name?, source) => None,
            _ => named(DefinitionKind::Value, tag.name?),
        },
        TagKind::Export => {
            Some((DefinitionKind::Function, QualifiedName { owner: None, name: "exports".into() }))
        }
        TagKind::Test => {
            let arguments = node.child_by_field_name("arguments")?;
            arguments
                .named_children(&mut arguments.walk())
                .find(|argument| tags.is(*argument, TagKind::Closure))
                .or(node.child_by_field_name("block"))?;
            let title = text_of(tag.name?, source).trim_matches(['"', '\'', '`']).to_owned();
            Some((DefinitionKind::Titled, QualifiedName { owner: None, name: title }))
        }
        TagKind::Closure | TagKind::TestAttribute | TagKind::Ignored => None,
    }
}

/// Whether a value is an object or class with functions in it, which are listed in its place.
fn is_module(value: Node, tags: &Tags) -> bool {
    let is_code = |part: Node| tags.is(part, TagKind::Function) || tags.is(part, TagKind::Closure);
    matches!(value.kind(), "object" | "class") && descendants(value).take(OBJECT_NODES).any(is_code)
}

fn is_import_or_export(assignment: Node, name: Node, source: &[u8]) -> bool {
    let value = field(assignment, &["value", "right"]);
    value.is_some_and(|value| bytes_of(value, source).starts_with(b"require("))
        || bytes_of(name, source).ends_with(b"exports")
}

/// The type that a method names as its receiver.
fn receiver_type(method: Node, source: &[u8]) -> Option<String> {
    let receiver = method.child_by_field_name("receiver")?;
    descendants(receiver).find(|part| part.kind() == "type_identifier").map(|name| text_of(name, source))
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

/// Splits `Stack::push` or `Stack.prototype.push` into an owner and a name.
fn split_name(path: &str) -> QualifiedName {
    let mut parts = path.rsplit(['.', ':']).filter(|part| !matches!(*part, "" | "prototype"));
    let name = parts.next().unwrap_or(path).trim_matches(['"', '\'']);
    let owner = parts.next().filter(|owner| !matches!(*owner, "module" | "exports"));
    QualifiedName { owner: owner.map(Into::into), name: name.into() }
}

fn whole_lines(source: &[u8], bytes: Range<usize>) -> Range<usize> {
    let start = source[..bytes.start].rfind_byte(b'\n').map_or(0, |at| at + 1);
    let last = bytes.end.saturating_sub(1).max(bytes.start);
    start..source[last..].find_byte(b'\n').map_or(source.len(), |at| last + at + 1)
}

/// The tagged references are mostly calls. A fault may as well be in a constant that is read or in a function
/// that is passed on, so every other identifier counts too.
fn mentions(language: Language, root: Node, tags: &Tags, source: &[u8]) -> Vec<Mention> {
    let run_by_syntax = language.entry().methods_run_by_syntax;
    let mut found = Vec::new();
    for node in descendants(root) {
        let at = node.start_byte();
        if let Some((_, methods)) = run_by_syntax.iter().find(|(kind, _)| *kind == node.kind()) {
            for method in *methods {
                found.push(Mention {
                    name: (*method).into(),
                    at,
                    qualifier: Some(String::new()),
                    called: false,
                });
            }
        } else if node.child_count() == 0 && (node.kind().contains("identifier") || tags.is_reference(node)) {
            let after = source[node.end_byte()..].trim_ascii_start();
            let called = matches!(after, [b'(' | b'!', ..] | [b':', b':', b'<', ..]);
            found.push(Mention {
                name: text_of(node, source),
                at,
                qualifier: qualifier(node, source),
                called,
            });
        }
    }
    found
}

fn qualifier(name: Node, source: &[u8]) -> Option<String> {
    let before = source[..name.start_byte()].trim_ascii_end();
    let before = [".", "::", "->"].iter().find_map(|link| before.strip_suffix(link.as_bytes()))?;
    // The arrow in `fn f() -> Type` qualifies nothing.
    if name.kind() == "type_identifier" && before.ends_with(b" ") {
        return None;
    }
    let word = before.rsplit(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_').next()?;
    Some(decode(word).into_owned())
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
        let ruby = "module M\n  N = 1\n  def self.f(a)\n    a\n  end\nend\nit 'works' do\n  M.f 1\nend\n";
        assert_eq!(listed(Language::Ruby, ruby), ["Type M", "Value M.N", "Function M.f", "Titled works"]);
        let php = "<?php\nclass A { const N = 1; private $t = []; function f() {} }\nfunction g() {}\n";
        assert_eq!(
            listed(Language::Php, php),
            ["Type A", "Value A.N", "Value A.t", "Function A.f", "Function g"]
        );
        assert_eq!(
            listed(Language::CSharp, "namespace N { class A { int n = 1; int P => n; void F() {} } }"),
            ["Type A", "Value A.n", "Function A.P", "Function A.F"]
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
