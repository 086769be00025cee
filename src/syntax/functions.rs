//! Finds the functions and methods of a source.

use std::ops::Range;

use tree_sitter::Node;

use super::{Language, is_comment, parse, text_of, walk};

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub name: String,
    /// The class, type or function that holds it.
    pub owner: Option<String>,
    /// From its first decorator or modifier to its end, without the comments above it.
    pub bytes: Range<usize>,
}

/// Every function and method, in order of their start.
pub fn functions(language: Language, source: &[u8]) -> Vec<Function> {
    let Some(tree) = parse(language, source) else { return Vec::new() };
    let mut found = Vec::new();
    let mut owners: Vec<(usize, String)> = Vec::new();
    // By depth, the first of the attributes that stand before the node being visited.
    let mut attributes: Vec<Option<Node>> = Vec::new();
    walk(tree.root_node(), |node, ancestors| {
        let depth = ancestors.len();
        owners.truncate(owners.partition_point(|(at, _)| *at < depth));
        attributes.resize(depth + 1, None);
        if !node.is_named() || is_comment(node) {
            return false;
        }
        if matches!(node.kind(), "attribute_item" | "decorator") {
            attributes[depth].get_or_insert(node);
            return false;
        }
        let attribute = attributes[depth].take();
        if let Some((owner, name)) = function_name(node, source) {
            let whole = ancestors.iter().rev().take_while(|it| wraps(**it)).last().copied();
            let (first, last) = (whole.or(attribute).unwrap_or(node), whole.unwrap_or(node));
            found.push(Function {
                name: name.clone(),
                owner: owner.or_else(|| owners.last().map(|(_, name)| name.clone())),
                bytes: first.start_byte()..last.end_byte(),
            });
            owners.push((depth, name));
        } else if let Some(name) = type_name(node, source) {
            owners.push((depth, name));
        }
        true
    });
    found
}

/// Whether `node` only adds a keyword, decorator or semicolon to the function inside it.
pub(super) fn wraps(node: Node) -> bool {
    match node.kind() {
        "decorated_definition" | "export_statement" | "template_declaration" | "expression_statement" => true,
        "lexical_declaration" | "variable_declaration" => node.named_child_count() == 1,
        _ => false,
    }
}

/// The owner that the function's own text names, and its name.
pub(super) fn function_name(node: Node, source: &[u8]) -> Option<(Option<String>, String)> {
    let field = |name: &str| node.child_by_field_name(name);
    let (name, value) = match node.kind() {
        "function_definition" if field("declarator").is_some() => return declared_name(node, source),
        "function_definition"
        | "function_item"
        | "function_declaration"
        | "generator_function_declaration"
        | "method_definition"
        | "method_declaration"
        | "constructor_declaration" => {
            let receiver = field("receiver").and_then(|it| it.named_child(0)?.child_by_field_name("type"));
            return Some((receiver.map(|it| bare_type(it, source)), text_of(field("name")?, source)));
        }
        "variable_declarator" | "public_field_definition" => (field("name")?, field("value")?),
        "field_definition" => (field("property")?, field("value")?),
        "pair" => (field("key")?, field("value")?),
        "assignment_expression" => (field("left")?, field("right")?),
        _ => return None,
    };
    if !matches!(value.kind(), "arrow_function" | "function_expression" | "generator_function") {
        return None;
    }
    let target = text_of(name, source);
    if let ("module.exports", Some(own)) = (target.as_str(), value.child_by_field_name("name")) {
        return Some((None, text_of(own, source)));
    }
    let mut parts = target.rsplit('.');
    let name = parts.next()?.to_owned();
    let owner = parts.find(|part| !matches!(*part, "prototype" | "exports" | "module" | "this"));
    Some((owner.map(str::to_owned), name))
}

/// C and C++ bury the name in nested declarators.
pub(super) fn declared_name(mut node: Node, source: &[u8]) -> Option<(Option<String>, String)> {
    while node.kind() == "function_definition" || node.kind().ends_with("_declarator") {
        node = node.child_by_field_name("declarator").or_else(|| node.named_child(0))?;
    }
    let mut owner = None;
    while node.kind() == "qualified_identifier" {
        owner = node.child_by_field_name("scope").map(|scope| bare_type(scope, source));
        node = node.child_by_field_name("name")?;
    }
    Some((owner, text_of(node, source)))
}

pub(super) fn type_name(node: Node, source: &[u8]) -> Option<String> {
    let field = match node.kind() {
        "impl_item" => "type",
        "class_definition"
        | "class_declaration"
        | "abstract_class_declaration"
        | "class"
        | "trait_item"
        | "interface_declaration"
        | "enum_declaration"
        | "record_declaration"
        | "class_specifier"
        | "struct_specifier" => "name",
        _ => return None,
    };
    node.child_by_field_name(field).map(|name| bare_type(name, source))
}

/// `Stack`, from `&'a mut lib::Stack<T>` or `*Stack[T]`.
fn bare_type(node: Node, source: &[u8]) -> String {
    let text = text_of(node, source);
    let head = text.split(['<', '[']).next().and_then(|head| head.rsplit([' ', ':', '*', '&']).next());
    head.filter(|name| !name.is_empty()).unwrap_or(&text).to_owned()
}
