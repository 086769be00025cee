//! PHP.

use bstr::ByteSlice;

use crate::syntax::entry::{LanguageEntry, NodeKinds};

pub const PHP: LanguageEntry = LanguageEntry {
    extensions: &["php"],
    tags: &[OWN_TAGS],
    kinds: NodeKinds {
        wrappers: &["expression_statement"],
        declarations: &["const_declaration", "property_declaration"],
        imports: &["namespace_use_declaration"],
        headers: &["php_tag", "declare_statement", "namespace_definition"],
        modules: &["namespace_definition"],
        check_lists: &["program", "compound_statement"],
        ..NodeKinds::NONE
    },
    // Frameworks act on the annotations in comments.
    signs_of_code_in_comments: &["* @"],
    imports_one_thing: true,
    member_separator: "::",
    methods_run_by_type: &["__construct", "__invoke"],
    is_test: |_, _| false,
    is_template,
    // The other grammar takes a piece of code that has no `<?php` for plain text.
    ..LanguageEntry::new("php", || tree_sitter_php::LANGUAGE_PHP_ONLY.into())
};

const OWN_TAGS: &str = "
(function_definition name: (_) @name) @definition.function
(method_declaration name: (_) @name) @definition.method
(class_declaration name: (_) @name) @definition.class
(interface_declaration name: (_) @name) @definition.class
(trait_declaration name: (_) @name) @definition.class
(enum_declaration name: (_) @name) @definition.class
(const_element . (name) @name) @definition.constant
(property_element name: (variable_name (name) @name) default_value: (_)) @definition.constant
(name) @name @reference.call
";

/// Whether there is text before the first `<?`, or code starts again after it.
fn is_template(source: &[u8]) -> bool {
    let source = source.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(source).trim_ascii();
    let rest = source.strip_prefix(b"<?php").unwrap_or(source);
    let ends_early = |line: &[u8]| line.trim_ascii_end().ends_with(b"?>");
    rest.starts_with(b"<")
        || rest.contains_str("<?php")
        || rest.contains_str("<?=")
        || rest.lines().rev().skip(1).any(ends_early)
}
