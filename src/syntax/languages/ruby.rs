//! Ruby.

use crate::syntax::entry::{LanguageEntry, NodeKinds};

pub const RUBY: LanguageEntry = LanguageEntry {
    extensions: &["rb", "rake"],
    tags: &[OWN_TAGS],
    kinds: NodeKinds { check_lists: &["program", "body_statement"], ..NodeKinds::NONE },
    member_separator: "#",
    calls_methods_bare: true,
    methods_run_by_syntax: &[("element_reference", &["[]", "[]="])],
    methods_run_by_type: &["initialize"],
    is_test: |_, _| false,
    ..LanguageEntry::new("ruby", || tree_sitter_ruby::LANGUAGE.into())
};

/// The grammar's own query does not take a module for what holds methods, and knows no constants or tests.
const OWN_TAGS: &str = r#"
(method name: (_) @name) @definition.method
(singleton_method name: (_) @name) @definition.method
(class name: (_) @name) @definition.class
(module name: (_) @name) @definition.class
(assignment left: (constant) @name) @definition.constant
(call
  method: (identifier) @word
  arguments: (argument_list . (string) @name)
  (#any-of? @word "it" "test" "specify" "example" "scenario" "should")) @definition.test
(constant) @name @reference.class
"#;
