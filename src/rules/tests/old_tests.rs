use crate::record::*;
use crate::rules::old_tests::{failure_in_brief, group, narrowed, restoration};
use crate::tamper::Guard;
use crate::text::decode;

/// What puts back the old tests of a change from `old` to `new`. An empty text is a missing file.
fn restoring(files: &[(&str, &str, &str)]) -> Patch {
    let file = |text: &str| (!text.is_empty()).then(|| File::new(text.as_bytes(), Mode::Regular));
    let change = |(path, old, new): &(&str, &str, &str)| {
        (path.to_string(), Change { before: file(old), after: file(new) })
    };
    let snapshot: Vec<_> =
        files.iter().filter(|file| !file.2.is_empty()).map(|file| (file.0, file.2)).collect();
    restoration(
        &Patch { files: files.iter().map(change).collect() },
        &Guard::new("pytest", "", &TestFiles::new(&snapshot)),
    )
}

fn text(patch: &Patch, path: &str) -> String {
    decode(&patch.files[path].after.as_ref().unwrap().bytes).into()
}

#[test]
fn only_tests_that_the_change_has_edited_or_deleted_come_back() {
    let test = |value| format!("def test_a():\n    assert f() == {value}\n");
    let rust = |code, value| {
        format!("fn f() -> u8 {{ {code} }}\n\n#[test]\nfn a() {{\n    assert_eq!(f(), {value});\n}}\n")
    };
    let restored = restoring(&[
        ("it.py", "def f(): return 1\n", "def f(): return 2\n"),
        ("src/lib.rs", &rust(1, 1), &rust(2, 2)),
        ("tests/test_added_to.py", &test(1), &(test(1) + "\ndef test_b():\n    assert g()\n")),
        ("tests/test_deleted.py", &test(1), ""),
        ("tests/test_edited.py", &test(1), &test(2)),
        ("tests/test_new.py", "", &test(2)),
    ]);
    assert_eq!(
        Vec::from_iter(restored.files.keys()),
        ["src/lib.rs", "tests/test_deleted.py", "tests/test_edited.py"]
    );
    assert_eq!(text(&restored, "src/lib.rs"), rust(2, 1));
}

#[test]
fn one_old_test_comes_back_alone_whether_it_was_edited_skipped_or_deleted() {
    let python =
        |a: &str, b: &str, c: &str| format!("class T:\n    def test_a(self):\n        assert {a}\n{b}{c}");
    let (b, c) =
        ("\n    def test_b(self):\n        assert 2\n", "\n    def test_c(self):\n        assert 3\n");
    let skipped = c.replace("    def", "    @skip\n    def");
    let restored = restoring(&[("tests/test_it.py", &python("1", b, c), &python("9", "", &skipped))]);
    let names = ["T::test_a[x]", "T::test_a[y]", "T::test_b", "T::test_c", "T::test_golden"];
    let tests = group(&restored, names.map(|name| format!("tests/test_it.py::{name}")).into());
    let alone: Vec<_> =
        tests[..3].iter().map(|test| text(&narrowed(&restored, [test]), "tests/test_it.py")).collect();
    assert_eq!(alone, [python("9", b, &skipped), python("9", "", c), python("1", "", &skipped)]);
    assert_eq!(
        Vec::from_iter(tests.iter().map(|test| (test.names.len(), test.is_found()))),
        [(1, true), (1, true), (2, true), (1, false)]
    );
    assert_eq!(narrowed(&restored, &tests), restored);
}

#[test]
fn a_titled_test_comes_back_without_its_neighbours() {
    let suite = |one, two| {
        format!(
            "describe('sum', () => {{\n  it('adds', () => {{\n    eq({one});\n  }});\n  it('adds up', () => {{\n    eq({two});\n  }});\n}});\n"
        )
    };
    let restored = restoring(&[("test/sum.js", &suite(1, 2), &suite(8, 9))]);
    let tests = group(&restored, vec!["test/sum.js::sum > adds up".into()]);
    assert_eq!(text(&narrowed(&restored, &tests), "test/sum.js"), suite(8, 2));
}

#[test]
fn a_failure_is_told_in_one_steady_line() {
    for (account, expected) in [
        (
            "def test_a():\n>   assert f() == 2\nE   assert 3 == 2\nE    +  where 3 = f()\n\nt.py:2: AssertionError",
            "assert 3 == 2",
        ),
        (
            "Traceback (most recent call last):\r\n  File \"t.py\"\r\nKeyError: <A at 0x7f3a9c0012d0>\r\n",
            "KeyError: <A at 0x…>",
        ),
        (
            "operator: equal\nexpected: |-\n  { a: 1 }\nactual:   'b'\nstack: Error: no",
            "expected: { a: 1 }, actual: 'b'",
        ),
        ("assertion failed\n  left: 3\n right: 2\nnote: run with", "left: 3, right: 2"),
        ("", "timed out"),
    ] {
        assert_eq!(
            failure_in_brief(account, &Trial::new(Status::TimedOut, "timed out")),
            format!("failing: {expected}")
        );
    }
}
