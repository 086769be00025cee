//! Finds the parts of a source that can be replaced one by one.

use std::ops::Range;

use bstr::ByteSlice;
use tree_sitter::Node;

use super::Language;
use super::functions::{QualifiedName, class_name, declared_name, function_name, wraps};
use super::item::{Heading, Item, ItemKind};
use super::nodes::{bytes_of, descendants, is_comment, parts, text_of, walk};
use super::parse::parse;
use super::tags::Tags;

/// Holders nested deeper than this are not opened.
const HOLDER_DEPTH: usize = 16;

/// The top-level items and the members of their holders, in source order.
pub fn items(language: Language, source: &[u8]) -> Vec<Item> {
    parsed_items(language, source, false).unwrap_or_default()
}

/// With `opens_tests`, a function or struct that has parts only for tests is opened like a holder.
pub(super) fn parsed_items(language: Language, source: &[u8], opens_tests: bool) -> Option<Vec<Item>> {
    let tree = parse(language, source)?;
    let tags = Tags::find(language, tree.root_node(), source)?;
    let mut finder = ItemFinder { language, source, tags, opens_tests, found: Vec::new() };
    finder.collect(tree.root_node(), None, 0);
    Some(finder.found)
}

struct ItemFinder<'a> {
    language: Language,
    source: &'a [u8],
    tags: Tags<'a>,
    opens_tests: bool,
    found: Vec<Item>,
}

impl ItemFinder<'_> {
    /// Adds the children of `body`, which is the whole file or the inside of the item `holder`.
    fn collect(&mut self, body: Node, holder: Option<usize>, depth: usize) {
        let source = self.source;
        let kinds = &self.language.entry().kinds;
        let in_module = body.parent().is_some_and(|parent| kinds.modules.contains(&parent.kind()));
        let mut comments_start = None;
        let mut attributes_start = None;
        let mut previous_row = None;
        for node in body.named_children(&mut body.walk()) {
            let row = node.start_position().row;
            let follows_blank_line = previous_row.is_some_and(|previous| row > previous + 1);
            let shares_line = previous_row == Some(row);
            // A line comment may include its line end.
            previous_row =
                Some(node.end_position().row.saturating_sub((node.end_position().column == 0).into()));
            if follows_blank_line && attributes_start.is_none() {
                comments_start = None;
            }
            if is_comment(node) {
                let opens_file = holder.is_none() && self.found.is_empty();
                if opens_file {
                    self.found.push(opening_comment(node));
                }
                // A shebang or coding line must stay first, so it belongs to no item after it.
                let stays_first = opens_file && bytes_of(node, source).starts_with(b"#");
                if !stays_first && !shares_line {
                    comments_start.get_or_insert(node.start_byte());
                }
                continue;
            }
            if kinds.attributes.contains(&node.kind()) {
                comments_start.get_or_insert(node.start_byte());
                attributes_start.get_or_insert(node.start_byte());
                continue;
            }
            let bytes = attributes_start.take().unwrap_or(node.start_byte())..node.end_byte();
            let lead = comments_start.take().unwrap_or(bytes.start);
            let inner = self.unwrapped(node);
            let (kind, names) = self.classify(inner, node);
            let holder_name = holder.filter(|_| !in_module).map(|index| self.found[index].name.clone());
            for QualifiedName { owner, name } in names {
                let owner = owner.or(holder_name.clone());
                let heading = if kind == ItemKind::Holder { heading(inner, source) } else { None };
                self.found.push(Item { kind, name, owner, holder, bytes: bytes.clone(), lead, heading });
            }
            if let Some(members) = inner.child_by_field_name("body").or_else(|| suite_body(inner, source))
                && (kind == ItemKind::Holder || self.opens_tests && has_test_parts(bytes_of(inner, source)))
                && depth < HOLDER_DEPTH
            {
                self.collect(members, Some(self.found.len() - 1), depth + 1);
            }
        }
    }

    fn unwrapped<'t>(&self, mut node: Node<'t>) -> Node<'t> {
        while wraps(self.language, node)
            && let Some(inner) = parts(node).pop()
        {
            node = inner;
        }
        node
    }

    /// The kind and name of `node`, which is `whole` without its wrappers. An import of several packages has a
    /// name for each.
    fn classify(&self, node: Node, whole: Node) -> (ItemKind, Vec<QualifiedName>) {
        let source = self.source;
        if let Some(name) = function_name(node, &self.tags, source) {
            return (ItemKind::Function, vec![name]);
        }
        let kinds = &self.language.entry().kinds;
        let text = |node: Node| text_of(node, source);
        let unowned = |name| QualifiedName { owner: None, name };
        let is_import = kinds.imports.contains(&node.kind());
        if is_import
            && let Some(package) = kinds.imported_package
            && text(node).contains('"')
        {
            let packages = descendants(node).filter(|part| part.kind() == package);
            return (ItemKind::Import, packages.map(|it| unowned(format!("import {}", text(it)))).collect());
        }
        let (kind, name) = if is_import {
            (ItemKind::Import, Some(text(whole).trim_end().to_owned()))
        } else if is_require(node, source) {
            (ItemKind::Import, Some(text(whole)))
        } else if kinds.headers.contains(&node.kind()) && node.child_by_field_name("body").is_none() {
            (ItemKind::Header, Some(node.kind().to_owned()))
        } else if kinds.modules.contains(&node.kind()) && node.child_by_field_name("body").is_some() {
            (ItemKind::Holder, node.child_by_field_name("name").map(text))
        } else if suite_body(node, source).is_some() {
            (ItemKind::Holder, declaration_name(node, source))
        } else if let Some(name) = class_name(node, &self.tags, source) {
            (ItemKind::Holder, Some(name))
        } else {
            (ItemKind::Declaration, declaration_name(node, source))
        };
        match name {
            Some(name) => (kind, vec![unowned(name)]),
            None => {
                let first_word =
                    text(whole).chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect();
                (ItemKind::Statement, vec![unowned(first_word)])
            }
        }
    }
}

fn opening_comment(comment: Node) -> Item {
    Item {
        kind: ItemKind::Header,
        name: "comment".to_owned(),
        owner: None,
        holder: None,
        bytes: comment.byte_range(),
        lead: comment.start_byte(),
        heading: None,
    }
}

fn has_test_parts(text: &[u8]) -> bool {
    text.contains_str("test)]") || text.contains_str("#[test]")
}

fn is_require(node: Node, source: &[u8]) -> bool {
    let text = |field: &str| node.child_by_field_name(field).map(|child| bytes_of(child, source));
    match node.kind() {
        "variable_declarator" => text("value").is_some_and(|value| value.starts_with(b"require(")),
        "call" => matches!(text("method"), Some(b"require" | b"require_relative")),
        _ => false,
    }
}

fn heading(holder: Node, source: &[u8]) -> Option<Heading> {
    let body = holder.child_by_field_name("body")?;
    let last =
        std::iter::successors(body.prev_sibling(), Node::prev_sibling).find(|node| !is_comment(*node))?;
    let implements = holder.child_by_field_name("trait").map(|name| {
        let name: String = text_of(name, source).split_whitespace().collect();
        let module = name.split('<').next().and_then(|path| path.rfind(':'));
        name[module.map_or(0, |at| at + 1)..].to_owned()
    });
    Some(Heading { end: last.end_byte(), implements })
}

/// The block of a call such as `describe("name", () => { … })`.
fn suite_body<'t>(node: Node<'t>, source: &[u8]) -> Option<Node<'t>> {
    let is_suite = matches!(
        bytes_of(node.child_by_field_name("function")?, source),
        b"describe" | b"suite" | b"context"
    );
    node.child_by_field_name("arguments")?.named_child(1)?.child_by_field_name("body").filter(|_| is_suite)
}

fn declaration_name(node: Node, source: &[u8]) -> Option<String> {
    let field = |name: &str| node.child_by_field_name(name);
    let name = match node.kind() {
        "assignment" | "assignment_expression" => field("left")?,
        "call_expression" => {
            let arguments = field("arguments")?;
            let title = arguments.named_child(0)?;
            let body = arguments.named_children(&mut node.walk()).last()?;
            let is_test = title.kind().contains("string") && body.kind().contains("function");
            is_test.then_some(title)?
        }
        "const_declaration" | "var_declaration" | "type_declaration" | "property_declaration"
            if field("name").is_none() =>
        {
            let mut entries = parts(node).into_iter();
            entries.find_map(|entry| match entry.kind() {
                "const_element" => entry.named_child(0),
                _ => entry.child_by_field_name("name"),
            })?
        }
        "field_declaration" if field("declarator").is_none() && field("name").is_none() => descendants(node)
            .find(|part| part.kind() == "variable_declarator")?
            .child_by_field_name("name")?,
        "ERROR" | "preproc_ifdef" => return None,
        _ => match field("declarator") {
            Some(declarator) => return declared_name(declarator, source).map(|declared| declared.name),
            None => field("name").or(field("property"))?,
        },
    };
    Some(text_of(name, source))
}

/// The string literals, whose inner lines keep their indentation. Docstrings are not among them.
pub fn strings(language: Language, source: &[u8]) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let Some(tree) = parse(language, source) else { return found };
    walk(tree.root_node(), |node, ancestors| {
        let is_string = node.kind().contains("string") && node.kind() != "concatenated_string"
            || matches!(node.kind(), "heredoc" | "heredoc_body" | "nowdoc");
        if is_string && ancestors.last().is_some_and(|parent| parent.kind() != "expression_statement") {
            found.push(node.byte_range());
        }
        !is_string
    });
    found
}
