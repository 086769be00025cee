use super::*;
use crate::record::{Failure, Status, TestFiles};

fn baseline(failures: &[(&str, &str)], output: &str) -> Trial {
    let failure =
        |(test, message): &(&str, &str)| Failure { test: (*test).into(), message: (*message).into() };
    let failures = failures.iter().map(failure).collect();
    let summary = String::new();
    let output = output.into();
    Trial {
        status: Status::Failed,
        passed: 0,
        failures,
        flaky: Vec::new(),
        summary,
        output,
        millis: 0,
        is_partial: false,
    }
}

/// The names of the failing tests and of the suspects.
fn find(files: &[(&str, &str)], command: &str, baseline: Trial) -> (Vec<String>, Vec<String>) {
    let files = TestFiles::new(files);
    let suspects = Suspects::find(
        &files,
        &Guard::new(command, "", &files),
        &baseline,
        &super::Signs { test_command: command.into(), ..Default::default() },
    );
    let names = |excerpts: Vec<Excerpt>| excerpts.into_iter().map(|excerpt| excerpt.name).collect();
    (names(suspects.tests), names(suspects.ranked))
}

const SHOP: &[(&str, &str)] = &[
    ("shop/rates.py", "RATES = {'food': 7, 'other': 19}\n\ndef unused(a, b):\n    return a + b\n"),
    (
        "shop/till.py",
        "def total(kind, net):\n    return net + tax(kind, net)\n\ndef tax(kind, net):\n    return net * RATES[kind]\n",
    ),
    (
        "tests/test_a.py",
        "class TestA:\n    def test_sum(self):\n        assert total('food', 1) == 8\n\n    def test_b(self):\n        unused(1, 2)\n",
    ),
];

#[test]
fn a_failed_assertion_leads_through_calls_to_a_table() {
    let (tests, suspects) =
        find(SHOP, "pytest", baseline(&[("tests/test_a.py::TestA::test_sum[x]", "assert 2 == 8")], ""));
    assert_eq!(tests, ["TestA.test_sum"]);
    assert_eq!(suspects, ["total", "tax", "RATES", "unused"]);
}

#[test]
fn a_traceback_leads_where_no_name_does() {
    let output = "Traceback:\r\n  File \"/x/tests/test_a.py\", line 3\r\n  File \"/x/shop/till.py\", line 2\r\n  \
                  File \"/x/shop/rates.py\", line 4\r\n  File \"/x/shop/till.py\", line 0\r\nKeyError";
    let (tests, suspects) = find(SHOP, "make check", baseline(&[], output));
    assert_eq!(tests, ["TestA.test_sum"]);
    assert!(suspects[..2].contains(&"unused".to_owned()), "{suspects:?}");
}

#[test]
fn inline_tests_are_no_suspects() {
    let source = "fn a() -> u8 { 1 }\nfn b() -> u8 { 2 }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() { assert_eq!(b(), 3); }\n}\n";
    let (tests, suspects) =
        find(&[("src/lib.rs", source)], "cargo test", baseline(&[("lib tests::t", "")], ""));
    assert_eq!((tests, suspects), (vec!["t".to_owned()], vec!["b".to_owned(), "a".to_owned()]));
}

#[test]
fn a_test_is_found_by_its_title() {
    let test =
        "describe('maths', () => {\n  it('adds up', () => add(1));\n  it('halves', () => half(1));\n});\n";
    let files = [("m.js", "const add = (x) => x;\nconst half = (x) => x;\n"), ("m.test.js", test)];
    let (tests, suspects) = find(&files, "jest", baseline(&[("maths halves", "")], ""));
    assert_eq!((tests[0].as_str(), suspects[0].as_str()), ("halves", "half"));
}

#[test]
fn other_languages_are_suspected_file_by_file_and_secrets_never() {
    let files = [
        ("a.sh", "other() { :; }\n"),
        ("greet.sh", "hello() { echo hi; }\n"),
        ("hello.pem", "hello\n"),
        ("README.md", "hello\n"),
        ("makefile", "hello:\n\techo hello\n"),
        ("test.sh", ". ./greet.sh\n[ \"$(hello)\" = hello ]\n"),
    ];
    let (tests, suspects) = find(&files, "sh test.sh", baseline(&[], ""));
    assert_eq!(tests, ["test.sh"]);
    assert_eq!(suspects, ["greet.sh", "a.sh"]);
}

#[test]
fn a_definition_is_found_among_thousands_of_files() {
    let mut files: Vec<_> =
        (0..3000).map(|n| (format!("p/m{n}.py"), format!("def f{n}():\n    return 1\n"))).collect();
    files.push(("tests/test_a.py".into(), "def test_a():\n    assert f2718() == 2\n".into()));
    let files: Vec<_> = files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect();
    assert_eq!(find(&files, "pytest", baseline(&[("tests/test_a.py::test_a", "")], "")).1[0], "f2718");
}

#[test]
fn a_name_in_a_huge_table_leads_to_its_piece() {
    let table: String = (0..40_000).map(|n| format!("CODE_{n} = {n}\n")).collect();
    let test = "def test_a():\n    assert CODE_31415 == 2\n";
    let files = TestFiles::new(&[("codes.py", &*table), ("tests/test_a.py", test)]);
    let failed = baseline(&[("tests/test_a.py::test_a", "")], "");
    let suspects = Suspects::find(&files, &Guard::new("pytest", "", &files), &failed, &Signs::default());
    assert_eq!((&*suspects.ranked[0].path, &suspects.ranked[0].lines), ("codes.py", &(31_351..31_501)));
}

#[test]
fn words_alone_lead_to_the_members_and_the_users_of_what_they_name_and_not_to_what_passing_tests_call() {
    let code = "class Flag:\n    def dump(self, v):\n        return v in self.yes\n\n\
                def check(t):\n    raise BadStamp(t)\n\n\
                def _isnumber(s):\n    return float(s)\n\n\
                def other(a):\n    return len(a) + max(a) + min(a)\n";
    let files =
        TestFiles::new(&[("lib.py", code), ("test_lib.py", "from lib import *\nassert other([1]) == 3\n")]);
    let passed = Trial { status: Status::Passed, ..baseline(&[], "lib.py:12: DeprecationWarning") };
    for (words, expected) in [
        ("A list in a Flag is refused", "Flag.dump"),
        ("It should give BadStamp", "check"),
        ("Text is taken for a number", "_isnumber"),
    ] {
        let test_command = "pytest -k 'not _isnumber and not other()'".into();
        let signs = Signs { test_command, words: words.into(), ..Signs::default() };
        let suspects = Suspects::find(&files, &Guard::new("pytest", "", &files), &passed, &signs);
        assert_eq!((&*suspects.ranked[0].name, &*suspects.tests[0].path), (expected, "test_lib.py"));
    }
}
