//! Functions and normalising, in each language.

use super::*;

#[test]
fn functions_have_their_owners_and_lines() {
    for (path, source, expected) in [
        (
            "a.py",
            "class A:\n    # c\n    @d\n    def f(self):\n        def g(): pass\n",
            "A.f 3..6, f.g 5..6",
        ),
        ("a.rs", "/// c\n#[a]\nfn f() {}\nimpl<T> X for A<T> {\n    fn g() {}\n}\n", ".f 2..4, A.g 5..6"),
        (
            "a.js",
            "export const f = () => 1;\nA.prototype.g = function () {};\nmodule.exports = function h() {};\n",
            ".f 1..2, A.g 2..3, .h 3..4",
        ),
        ("a.ts", "class A {\n  @d\n  f(): void {}\n}\n", "A.f 2..4"),
        ("a.go", "package a\nfunc (s *S[T]) F() {}\n", "S.F 2..3"),
        ("A.java", "class A {\n  @D\n  A() {}\n}\n", "A.A 2..4"),
        ("a.rb", "module M\n  class A\n    def f\n    end\n  end\nend\n", "A.f 3..5"),
        ("a.php", "<?php\nclass A {\n  #[D]\n  public function f() {}\n}\n", "A.f 3..5"),
        ("a.php", "function f() {}\n", ".f 1..2"),
        ("A.cs", "namespace N;\nclass A {\n  [D]\n  A() {}\n}\n", "A.A 3..5"),
        ("a.c", "int g(void);\nchar **f(int a)\n{\n}\n", ".f 2..5"),
        ("a.cc", "template <class T>\nT &n::A<T>::f() {}\n", "A.f 1..3"),
    ] {
        let found = functions(Language::of(path).unwrap(), source.as_bytes());
        let line = |at: usize| source[..at].matches('\n').count() + 1;
        let lines = |it: &FunctionSpan| line(it.bytes.start)..line(it.bytes.end) + 1;
        let shown = found
            .iter()
            .map(|it| format!("{}.{} {:?}", it.owner.as_deref().unwrap_or(""), it.name, lines(it)));
        assert_eq!(shown.collect::<Vec<_>>().join(", "), expected);
    }
}

#[test]
fn normalising_ignores_only_what_does_not_run() {
    for (path, one, other, is_same) in [
        ("a.py", "if a:\n    b( 1 )  # c\n\n    d()\n", "\u{feff}# c\r\nif a:\r\n\tb(1)\r\n\td()", true),
        ("a.py", "if a:\n    b()\n    d()\n", "if a:\n    b()\nd()\n", false),
        ("a.py", "x = 'a b\\n'\n", "x = 'a  b\\n'\n", false),
        ("a.js", "function f() { return 1 }", "function f() { return\n1 }", false),
        ("a.go", "//go:build a\npackage a\n", "//go:build b\npackage a\n", false),
        ("a.go", "// a\npackage a\n", "package a\n", true),
        ("a.rs", "/// One.\nfn f() {}", "/// Two.\nfn f() {\n}", true),
        ("a.rs", "/// ```\n/// f(1)\n/// ```\nfn f() {}", "/// ```\n/// f(2)\n/// ```\nfn f() {}", false),
        ("a.rs", "const C: char = ' ';", "const C: char = '\t';", false),
        ("a.rb", "def f( a ) # c\n\n  a\nend\n", "def f(a)\n    a\nend", true),
        ("a.rb", "f\n-1\n", "f -1\n", false),
        ("a.rb", "x = <<A\n b\nA\n", "x = <<A\nb\nA\n", false),
        ("a.rb", "# frozen_string_literal: true\nx = 1\n", "x = 1\n", false),
        ("a.php", "<?php\nf( 1 ); // c\n", "<?php f(1);", true),
        ("a.php", "<p> <?= f() ?> # a", "<p> <?= f() ?> # b", false),
        ("A.cs", "class A { char c = ' '; }", "class A { char c = '\t'; }", false),
        ("a.c", "#define F(x) x\n", "#define F (x) x\n", false),
        ("a.c", "char c = ' ';", "char c = '\t';", false),
    ] {
        let language = Language::of(path).unwrap();
        assert_eq!(
            normalise(language, one.as_bytes()) == normalise(language, other.as_bytes()),
            is_same,
            "{one}"
        );
    }
}

#[test]
fn deep_nesting_needs_no_deep_stack() {
    let source = format!("fn f() {{ {}1{} }}", "(".repeat(20_000), ")".repeat(20_000));
    assert_eq!(functions(Language::Rust, source.as_bytes()).len(), 1);
    assert!(
        !has_errors(Language::Rust, source.as_bytes())
            && has_errors(Language::Rust, &source.as_bytes()[..99])
    );
    assert!(normalise(Language::Rust, source.as_bytes()).len() > source.len());
}

#[test]
fn every_language_has_queries_that_compile_and_extensions_of_its_own() {
    for language in Language::ALL {
        let entry = language.entry();
        let query = tree_sitter::Query::new(&(entry.grammar)(), &entry.tags.join("\n"));
        assert!(query.is_ok(), "{language:?}: {query:?}");
        for extension in entry.extensions {
            assert_eq!(Language::of(&format!("a.{extension}")), Some(*language));
        }
    }
}
