//! What can stand in for what, and the grammars' names for the same things.

use crate::syntax::Language::{self, *};

/// Each operator with its replacements and their likelihoods.
#[rustfmt::skip]
pub const OPERATORS: &[(&str, &[(&str, f64)])] = &[
    ("<", &[("<=", 1.0), (">", 0.6), ("==", 0.3), (">=", 0.25), ("!=", 0.1)]),
    ("<=", &[("<", 1.0), (">=", 0.6), ("==", 0.3), (">", 0.25)]),
    (">", &[(">=", 1.0), ("<", 0.6), ("==", 0.3), ("<=", 0.25), ("!=", 0.15)]),
    (">=", &[(">", 1.0), ("<=", 0.6), ("==", 0.3), ("<", 0.25)]),
    ("==", &[("!=", 0.8), ("<=", 0.25), (">=", 0.25), ("<", 0.25), (">", 0.25)]),
    ("!=", &[("==", 0.8), ("<", 0.2), (">", 0.2)]),
    ("===", &[("!==", 0.8), ("<=", 0.25), (">=", 0.25), ("<", 0.25), (">", 0.25), ("==", 0.1)]),
    ("!==", &[("===", 0.8), ("<", 0.2), (">", 0.2), ("!=", 0.1)]),
    ("in", &[("not in", 0.8)]),
    ("not in", &[("in", 0.8)]),
    ("is", &[("is not", 0.8), ("==", 0.2)]),
    ("is not", &[("is", 0.8), ("!=", 0.2)]),
    ("and", &[("or", 0.9)]),
    ("or", &[("and", 0.9)]),
    ("&&", &[("||", 0.9)]),
    ("||", &[("&&", 0.9), ("??", 0.2)]),
    ("??", &[("||", 0.2)]),
    ("+", &[("-", 0.7), ("*", 0.2)]),
    ("-", &[("+", 0.7), ("*", 0.05), ("/", 0.05)]),
    ("*", &[("+", 0.3), ("/", 0.3), ("**", 0.2), ("-", 0.1)]),
    ("/", &[("*", 0.4), ("//", 0.4), ("%", 0.2), ("-", 0.05)]),
    ("//", &[("/", 0.4), ("%", 0.3), ("*", 0.2)]),
    ("%", &[("/", 0.15), ("//", 0.2)]),
    ("**", &[("*", 0.3)]),
    ("&", &[("|", 0.5), ("^", 0.2)]),
    ("|", &[("&", 0.5), ("^", 0.3)]),
    ("^", &[("|", 0.4), ("&", 0.3), ("**", 0.3)]),
    ("<<", &[(">>", 0.5)]),
    (">>", &[("<<", 0.5)]),
    ("=", &[("+=", 0.15)]),
    ("+=", &[("-=", 0.5), ("=", 0.3), ("*=", 0.15)]),
    ("-=", &[("+=", 0.7), ("=", 0.2)]),
    ("*=", &[("+=", 0.4), ("=", 0.3), ("/=", 0.2)]),
    ("/=", &[("*=", 0.3), ("//=", 0.3), ("%=", 0.1)]),
    ("//=", &[("/=", 0.3), ("%=", 0.1)]),
    ("|=", &[("&=", 0.4), ("^=", 0.2), ("=", 0.2)]),
    ("&=", &[("|=", 0.4), ("=", 0.2)]),
    ("++", &[("--", 0.2)]),
    ("--", &[("++", 0.3)]),
    ("..", &[("..=", 1.0)]),
    ("..=", &[("..", 1.0)]),
];

const SCRIPTS: &[Language] = &[JavaScript, TypeScript, Tsx];

pub fn has_operator(language: Language, operator: &str) -> bool {
    match operator {
        "//" | "//=" => language == Python,
        "**" => language == Python || SCRIPTS.contains(&language),
        "??" => SCRIPTS.contains(&language),
        _ => true,
    }
}

/// Names that are taken for one another.
pub const SIBLINGS: &[&[&str]] = &[
    &["min", "max"],
    &["Min", "Max"],
    &["MIN", "MAX"],
    &["fmin", "fmax"],
    &["min_by", "max_by"],
    &["min_by_key", "max_by_key"],
    &["min_element", "max_element"],
    &["MIN_VALUE", "MAX_VALUE"],
    &["INT_MIN", "INT_MAX"],
    &["floor", "ceil", "round", "trunc"],
    &["Floor", "Ceil", "Round"],
    &["any", "all"],
    &["some", "every"],
    &["anyMatch", "allMatch", "noneMatch"],
    &["any_of", "all_of", "none_of"],
    &["sum", "len"],
    &["sum", "product"],
    &["int", "float", "round"],
    &["parseInt", "parseFloat"],
    &["sin", "cos"],
    &["first", "last"],
    &["first", "second"],
    &["front", "back"],
    &["next", "last", "next_back"],
    &["take", "skip"],
    &["take_while", "skip_while", "filter"],
    &["keys", "values", "items"],
    &["sorted", "reversed"],
    &["sort", "reverse"],
    &["append", "extend"],
    &["push", "unshift"],
    &["pop", "shift"],
    &["pop", "popleft"],
    &["append", "appendleft"],
    &["push_back", "push_front"],
    &["pop_back", "pop_front"],
    &["union", "intersection", "difference"],
    &["bisect_left", "bisect_right"],
    &["lower_bound", "upper_bound"],
    &["find", "rfind"],
    &["index", "rindex"],
    &["position", "rposition"],
    &["indexOf", "lastIndexOf"],
    &["Index", "LastIndex"],
    &["split", "rsplit"],
    &["split_once", "rsplit_once"],
    &["partition", "rpartition"],
    &["match", "search", "fullmatch"],
    &["replace", "replaceAll"],
    &["startswith", "endswith"],
    &["starts_with", "ends_with", "contains"],
    &["startsWith", "endsWith"],
    &["HasPrefix", "HasSuffix", "Contains"],
    &["strip_prefix", "strip_suffix"],
    &["removeprefix", "removesuffix"],
    &["TrimPrefix", "TrimSuffix"],
    &["strip", "lstrip", "rstrip"],
    &["trim", "trim_start", "trim_end"],
    &["trim", "trimStart", "trimEnd"],
    &["ljust", "rjust"],
    &["padStart", "padEnd"],
    &["lower", "upper", "swapcase"],
    &["tolower", "toupper"],
    &["ToLower", "ToUpper"],
    &["toLowerCase", "toUpperCase"],
    &["to_lowercase", "to_uppercase"],
    &["to_ascii_lowercase", "to_ascii_uppercase"],
    &["islower", "isupper"],
    &["IsLower", "IsUpper"],
    &["isLowerCase", "isUpperCase"],
    &["is_lowercase", "is_uppercase"],
    &["is_ascii_lowercase", "is_ascii_uppercase"],
    &["isalpha", "isdigit", "isalnum"],
    &["is_alphabetic", "is_numeric", "is_alphanumeric"],
    &["is_some", "is_none"],
    &["is_ok", "is_err"],
    &["checked_add", "checked_sub"],
    &["saturating_add", "saturating_sub"],
    &["wrapping_add", "wrapping_sub"],
];

/// Calls that are often forgotten around a number; `$` is the number.
pub const NUMBER_WRAPPERS: &[(&[Language], &[&str])] = &[
    (&[Python], &["abs($)", "int($)", "round($)"]),
    (&[Rust], &["$.abs()"]),
    (SCRIPTS, &["Math.abs($)", "Math.floor($)", "Math.round($)"]),
    (&[Java], &["Math.abs($)"]),
    (&[C, Cpp], &["abs($)"]),
];

/// The same for text and collections.
pub const SEQUENCE_WRAPPERS: &[(&[Language], &[&str])] = &[
    (&[Python], &["sorted($)", "$.lower()", "$.strip()", "$[::-1]"]),
    (&[Rust], &["$.trim()", "$.to_lowercase()", "$.rev()"]),
    (SCRIPTS, &["$.sort((a, b) => a - b)", "$.toLowerCase()", "$.trim()", "$.reverse()"]),
    (&[Java], &["$.toLowerCase()", "$.trim()"]),
];

pub const LENGTHS: &[&str] = &["len", "length", "size", "count", "strlen"];

pub const INERT: &[&str] = &[
    "attribute_item",
    "decorator",
    "annotation",
    "type",
    "type_annotation",
    "type_arguments",
    "type_parameters",
    "template_argument_list",
    "import_statement",
    "import_from_statement",
    "use_declaration",
    "using_declaration",
    "preproc_include",
];
pub const BINARY: &[&str] =
    &["binary_expression", "binary_operator", "boolean_operator", "comparison_operator"];
pub const ASSIGNMENTS: &[&str] = &[
    "assignment",
    "assignment_expression",
    "assignment_statement",
    "augmented_assignment",
    "augmented_assignment_expression",
    "compound_assignment_expr",
];
pub const DECLARATIONS: &[&str] = &[
    "let_declaration",
    "variable_declarator",
    "init_declarator",
    "short_var_declaration",
    "var_spec",
    "const_item",
];
pub const LOOPS: &[&str] = &[
    "for_statement",
    "for_in_statement",
    "for_expression",
    "enhanced_for_statement",
    "for_range_loop",
    "for_in_clause",
    "range_clause",
    "while_statement",
    "while_expression",
    "loop_expression",
];
pub const UNARY: &[&str] = &["unary_expression", "unary_operator", "not_operator"];
pub const CALLS: &[&str] = &["call", "call_expression", "method_invocation"];
pub const MEMBERS: &[&str] = &[
    "attribute",
    "member_expression",
    "field_expression",
    "selector_expression",
    "field_access",
    "method_invocation",
];
pub const INDEXINGS: &[&str] =
    &["subscript", "subscript_expression", "index_expression", "array_access", "slice_expression"];
pub const ARGUMENTS: &[&str] = &["argument_list", "arguments"];
pub const SEQUENCES: &[&str] = &[
    "list",
    "tuple",
    "set",
    "array",
    "expression_list",
    "pattern_list",
    "tuple_pattern",
    "array_expression",
    "tuple_expression",
    "initializer_list",
    "array_initializer",
    "literal_value",
];
pub const BLOCKS: &[&str] =
    &["block", "statement_block", "compound_statement", "statement_list", "constructor_body"];
pub const CHOICES: &[&str] = &["conditional_expression", "ternary_expression"];
pub const RETURNS: &[&str] = &["return_statement", "return_expression"];
pub const NUMBERS: &[&str] = &[
    "integer",
    "float",
    "number",
    "integer_literal",
    "float_literal",
    "int_literal",
    "number_literal",
    "decimal_integer_literal",
    "decimal_floating_point_literal",
];
pub const STRINGS: &[&str] = &[
    "string",
    "string_literal",
    "interpreted_string_literal",
    "char_literal",
    "character_literal",
    "rune_literal",
];
