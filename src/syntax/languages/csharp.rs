//! C#.

use crate::syntax::entry::{LanguageEntry, NodeKinds};

pub const CSHARP: LanguageEntry = LanguageEntry {
    extensions: &["cs"],
    other_names: &["c#"],
    tags: &[OWN_TAGS, tree_sitter_c_sharp::TAGS_QUERY],
    kinds: NodeKinds {
        wrappers: &["global_statement", "expression_statement"],
        declarations: &["field_declaration", "variable_declaration"],
        imports: &["using_directive"],
        headers: &["file_scoped_namespace_declaration"],
        modules: &["namespace_declaration"],
        check_lists: &["block"],
        ..NodeKinds::NONE
    },
    is_compiled: true,
    imports_one_thing: true,
    has_overloads: true,
    has_only_members: true,
    calls_methods_bare: true,
    is_test: |_, _| false,
    ..LanguageEntry::new("csharp", || tree_sitter_c_sharp::LANGUAGE.into())
};

/// A method that stands alone, as it does in a reply, is a local function to the grammar.
const OWN_TAGS: &str = "
(constructor_declaration name: (_) @name) @definition.method
(local_function_statement name: (_) @name) @definition.function
(property_declaration name: (_) @name) @definition.lambda
(struct_declaration name: (_) @name) @definition.class
(record_declaration name: (_) @name) @definition.class
(enum_declaration name: (_) @name) @definition.type
(variable_declarator name: (_) @name (_)) @definition.constant
";
