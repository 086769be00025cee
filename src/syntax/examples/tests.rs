use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::syntax::Language::*;
use crate::syntax::outline::outline;

fn titles(language: Language, source: &str) -> Vec<String> {
    let definitions = outline(language, source.as_bytes()).definitions;
    let Some(function) = definitions.iter().find(|found| found.name == "f") else { return Vec::new() };
    examples(language, source.as_bytes(), function).1.into_iter().map(|example| example.title).collect()
}

fn in_docstring(doc: &str) -> Vec<String> {
    titles(Python, &format!("def f(x):\r\n    \"\"\"Does it.\r\n\r\n    {doc}\r\n    \"\"\"\r\n"))
}

#[test]
fn reads_the_forms_that_people_write() {
    let links =
        ["== 'a'", "=> \"a\"", "➞ 'a'", "-> 'a'", "= 'a'", "# returns 'a'", "should return 'a'.", "# 'a'"];
    for link in links {
        assert_eq!(
            in_docstring(&format!("* f([1, -2], true) {link}")),
            ["f([1, -2], True) is \"a\""],
            "{link}"
        );
    }
    assert_eq!(in_docstring(">>> f(x=(1,))\r\n    {'a': None}"), ["f(x=(1,)) is {\"a\": None}"]);
    assert_eq!(in_docstring("So `f(1)` is `2`, and `f(2)` gives 3."), ["f(1) is 2", "f(2) is 3"]);
}

#[test]
fn skips_what_is_not_certain() {
    let doubtful = [
        "f(n) == 1",
        "f(1) == 1 + 1",
        "f(1) != 2",
        "2 * f(1) == 2",
        "g(f(1)) == 2",
        "if f(1) == 2",
        "self.f(1) == 2",
        "off(1) == 2",
        "f(1) is not None",
        "f(1) is 3 times slower",
        ">>> f(1)",
        "f(1) == [0.1]",
        "f(1) == 1e5",
        ">>> f(table)\n    1",
        ">>> f(1)\n    <object>\n    >>> f(2",
    ];
    for doc in doubtful {
        assert_eq!(in_docstring(doc), [""; 0], "{doc}");
    }
}

#[test]
fn a_session_with_several_steps_stays_a_doctest() {
    assert_eq!(
        in_docstring(">>> xs = [1]\n    >>> len(f(xs))\n    1"),
        ["the doctest that starts `xs = [1]`"]
    );
}

#[test]
fn constants_take_the_types_of_the_signature() {
    let doc = "// >>> f([1, 2], 'a')\n// [\"b\"]\n";
    for (language, code, title) in [
        (
            Rust,
            "fn f(a: &[f64], b: char) -> Vec<String> {}",
            "f(&[1.0, 2.0], 'a') is vec![String::from(\"b\")]",
        ),
        (Go, "func f(a []int, b string) []string {}", "f([]int{1, 2}, \"a\") is []string{\"b\"}"),
        (Cpp, "vector<string> f(const std::vector<int> &a, char *b) {}", "f({1, 2}, \"a\") is {\"b\"}"),
        (Java, "String[] f(long[] a, String b) {}", "f(new long[] {1L, 2L}, \"a\") is new String[] {\"b\"}"),
        (TypeScript, "export const f = (a: number[], b: string) => {};", "f([1, 2], \"a\") is [\"b\"]"),
    ] {
        assert_eq!(titles(language, &format!("{doc}{code}")), [title]);
    }
    assert_eq!(titles(Rust, &format!("{doc}fn f(a: Matrix, b: char) -> Vec<String> {{}}")), [""; 0]);
}

#[test]
fn reads_jsdoc_and_rust_doc_tests() {
    let script = "/**\n * @example\n * f(1);\n * // => 2\n * console.log(f(2)); // 3\n */\nfunction f(x) {}";
    assert_eq!(titles(JavaScript, script), ["f(1) is 2", "f(2) is 3"]);
    let rust = "/// ```\n/// # use a::f;\n/// assert!(f(1) > 0);\n/// ```\n/// ```should_panic\n/// assert_eq!(f(0), 0);\n/// ```\nfn f(x: u8) -> u8 {}";
    assert_eq!(titles(Rust, rust), ["the doc test with `assert!(f(1) > 0);`"]);
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn whatever_is_read_is_valid_python(doc in r"(>>> )?f\(([-1.,'é:(){}\[\] ]|x=|None){0,8}\) (==|➞) [-1.,'é:(){}\[\]]{1,6}") {
        for title in in_docstring(&doc).iter().filter(|title| title.starts_with("f(")) {
            prop_assert!(!crate::syntax::has_errors(Python, title.as_bytes()), "{title}");
        }
    }
}
