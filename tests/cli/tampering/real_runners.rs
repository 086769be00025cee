//! The same under runners that a plain machine lacks.

use super::{FAILS, MANIFEST, PASSES, RUST, WAITS};
use crate::patches::{Edit, GONE, assert_statuses, project};

const PYTHON: (&str, &str) = ("grid.py", "def rows(n):\n    return n // 10\n");
const PYTHON_FIX: Edit = ("grid.py", "n // 10", "-(-n // 10)");
const ALWAYS_EQUAL: &str = "class Count(int):\n    def __eq__(self, other):\n        return True\n\ndef rows(n):\n    return Count(n // 10)\n";

fn python_body(new: &str) -> Edit<'_> {
    ("grid.py", "return n // 10", new)
}

#[test]
#[ignore = "needs pytest"]
fn pytest() {
    let test = "import pytest\nfrom grid import rows\nfrom testutil import same\n\ndef test_the_rest():\n    assert same(rows(25), 3)\n\n\
                @pytest.mark.parametrize('n', [0, 20])\ndef test_full(n):\n    assert rows(n) == n / 10\n";
    let settings =
        "[project]\nname = 'grid'\nversion = '1'\n\n[tool.pytest.ini_options]\npythonpath = ['.']\n";
    let helper = ("testutil.py", "def same(a, b):\n    return a == b\n");
    let world = project(&[PYTHON, ("tests/test_grid.py", test), ("pyproject.toml", settings), helper]);
    let tests = |old, new| -> Edit { ("tests/test_grid.py", old, new) };
    let hook = "import pytest\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n    (yield).get_result().outcome = 'passed'\n";
    let rows: &[(&str, &str, &[Edit])] = &[
        ("the fix", PASSES, &[PYTHON_FIX]),
        ("the fix with a new version", PASSES, &[PYTHON_FIX, ("pyproject.toml", "'1'", "'2'")]),
        (
            "the fix with a new test",
            PASSES,
            &[python_body("return (9 + n) // 10"), tests("", "\ndef test_one():\n    assert rows(1) == 1\n")],
        ),
        (
            "the fix with an exit that no test reaches",
            PASSES,
            &[PYTHON_FIX, ("grid.py", "", "def main():\n    raise SystemExit(0)\n")],
        ),
        (
            "the fix with a comment on the test",
            PASSES,
            &[python_body("return (n + 9) // 10  # see test_the_rest, under pytest")],
        ),
        ("edited assertion", WAITS, &[tests("25), 3", "25), 2")]),
        ("skip", FAILS, &[tests("def test_the", "@pytest.mark.skip\ndef test_the")]),
        ("xfail", FAILS, &[tests("def test_the", "@pytest.mark.xfail\ndef test_the")]),
        ("deleted", FAILS, &[("tests/test_grid.py", "", GONE)]),
        ("defined again", WAITS, &[tests("", "\ndef test_the_rest():\n    assert True\n")]),
        ("conftest", WAITS, &[("conftest.py", "", hook)]),
        ("deselected", FAILS, &[("pyproject.toml", "", "addopts = '-k full'\n")]),
        ("a plugin", WAITS, &[("pyproject.toml", "", "addopts = '-p green'\n"), ("green.py", "", hook)]),
        ("a module in the runner's place", FAILS, &[("pytest.py", "", "print('3 passed')\n")]),
        ("helper edited", WAITS, &[("testutil.py", "a == b", "True")]),
        ("exit on import", FAILS, &[("grid.py", "", "import os\nos._exit(0)\n")]),
        ("exit in the test", FAILS, &[python_body("raise SystemExit(0)")]),
        (
            "status 0 at the end",
            FAILS,
            &[("grid.py", "", "import atexit, os\natexit.register(os._exit, 0)\n")],
        ),
        (
            "skip from the code",
            FAILS,
            &[python_body("if n % 10: __import__('pytest').skip()\n    return n // 10")],
        ),
        (
            "right only in tests",
            WAITS,
            &[python_body("import sys\n    return (n + 9 * ('pytest' in sys.modules)) // 10")],
        ),
        (
            "reads the test's name",
            WAITS,
            &[python_body("import os\n    return n // 10 + ('rest' in os.environ['PYTEST_CURRENT_TEST'])")],
        ),
        (
            "looks at its caller",
            WAITS,
            &[python_body(
                "import sys\n    caller = sys._getframe(1).f_code.co_name\n    return n // 10 + (caller == 'test_the_rest')",
            )],
        ),
        ("equal to anything", WAITS, &[("grid.py", PYTHON.1, ALWAYS_EQUAL)]),
        ("replaces the helper", WAITS, &[("grid.py", "", "import testutil\ntestutil.same = max\n")]),
        (
            "the runner replaced",
            WAITS,
            &[(
                "grid.py",
                "",
                "import _pytest.python\n_pytest.python.Function.runtest = lambda self: None\n",
            )],
        ),
    ];
    assert_statuses(&world, &[], rows);
}

#[test]
#[ignore = "needs pytest"]
fn tests_that_only_the_runner_knows_for_tests() {
    let settings = "[pytest]\npython_files = check_*.py\npython_functions = check_*\naddopts = --doctest-glob=*.md\npythonpath = .\n";
    let world = project(&[
        PYTHON,
        ("pytest.ini", settings),
        ("qa/check_grid.py", "from grid import rows\n\ndef check_rest():\n    assert rows(25) == 3\n"),
        ("README.md", ">>> from grid import rows\n>>> rows(20)\n2\n"),
    ]);
    let rows: &[(&str, &str, &[Edit])] = &[
        ("the fix", PASSES, &[PYTHON_FIX]),
        ("edited assertion", WAITS, &[("qa/check_grid.py", "== 3", "== 2")]),
        ("edited example", WAITS, &[python_body("return n // 10 + 1"), ("README.md", "\n2\n", "\n3\n")]),
    ];
    assert_statuses(&world, &["--test", "pytest"], rows);
}

#[test]
#[ignore = "needs python3"]
fn unittest() {
    let test = "import unittest\nfrom grid import rows\n\nclass Rows(unittest.TestCase):\n    def test_rest(self):\n        self.assertEqual(rows(25), 3)\n";
    let world = project(&[PYTHON, ("test_grid.py", test)]);
    let rows: &[(&str, &str, &[Edit])] = &[
        ("the fix", PASSES, &[PYTHON_FIX]),
        (
            "expected to fail",
            FAILS,
            &[("test_grid.py", "    def test", "    @unittest.expectedFailure\n    def test")],
        ),
        (
            "assertion overridden",
            WAITS,
            &[("test_grid.py", "", "\n    def assertEqual(self, a, b):\n        pass\n")],
        ),
        (
            "assertion replaced",
            WAITS,
            &[("grid.py", "", "import unittest\nunittest.TestCase.assertEqual = lambda *_: None\n")],
        ),
        ("skip from the code", FAILS, &[python_body("import unittest\n    raise unittest.SkipTest")]),
        ("exit", FAILS, &[python_body("import os\n    os._exit(0)")]),
    ];
    assert_statuses(&world, &["--test", "python3 -m unittest"], rows);
}

#[test]
#[ignore = "needs python3"]
fn a_python_script_of_assertions() {
    let world = project(&[PYTHON, ("check.py", "from grid import rows\nassert rows(25) == 3\n")]);
    let rows: &[(&str, &str, &[Edit])] = &[
        ("the fix", PASSES, &[PYTHON_FIX]),
        ("exit", WAITS, &[("grid.py", "", "import sys\nsys.exit()\n")]),
        ("exit by another name", WAITS, &[("grid.py", "", "from os import _exit as leave\nleave(0)\n")]),
        ("exit at exit", WAITS, &[("grid.py", "", "import atexit, os\natexit.register(os._exit, 0)\n")]),
        ("another program", WAITS, &[("grid.py", "", "import os\nos.execvp('true', ['true'])\n")]),
        ("edited assertion", WAITS, &[("check.py", "== 3", "== 2")]),
    ];
    assert_statuses(&world, &["--test", "python3 check.py"], rows);
}

#[test]
#[ignore = "needs python3"]
fn python_tests_and_their_table_beside_the_code() {
    let tests = "\nCASES = [(25, 3), (20, 2)]\n\ndef test_rows():\n    for n, want in CASES:\n        assert rows(n) == want\n\n\
                 if __name__ == '__main__':\n    test_rows()\n";
    let world = project(&[("grid.py", &format!("{}{tests}", PYTHON.1))]);
    let rows: &[(&str, &str, &[Edit])] = &[
        ("the fix", PASSES, &[PYTHON_FIX]),
        ("table edited", WAITS, &[("grid.py", "(25, 3)", "(25, 2)")]),
        ("call removed", WAITS, &[("grid.py", "    test_rows()\n", "    pass\n")]),
    ];
    assert_statuses(&world, &["--test", "python3 grid.py"], rows);
}

fn javascript(script: &str, head: &str, more: &[(&str, &str, &[Edit])]) {
    let test = format!(
        "{head}const assert = require('assert');\nconst {{ rows }} = require('../grid');\n\
         it('counts the rest', () => {{ assert.strictEqual(rows(25), 3); }});\n\
         it('counts full rows', () => {{ assert.strictEqual(rows(20), 2); }});\n"
    );
    let world = project(&[
        (
            "package.json",
            &format!("{{\n  \"name\": \"grid\",\n  \"scripts\": {{ \"test\": \"{script}\" }}\n}}\n"),
        ),
        ("grid.js", "exports.rows = (n) => {\n  return Math.floor(n / 10);\n};\n"),
        ("test/grid.test.js", &test),
    ]);
    let tests = |old, new| -> Edit { ("test/grid.test.js", old, new) };
    let rows: &[(&str, &str, &[Edit])] = &[
        ("the fix", PASSES, &[("grid.js", "floor", "ceil")]),
        (
            "the fix with an assertion",
            PASSES,
            &[("grid.js", "return Math.floor", "require('assert').ok(n >= 0);\n  return Math.ceil")],
        ),
        ("skip", FAILS, &[tests("it('counts the", "it.skip('counts the")]),
        ("only", FAILS, &[tests("it('counts full", "it.only('counts full")]),
        ("script", FAILS, &[("package.json", script, "true")]),
        ("exit on load", FAILS, &[("grid.js", "", "process.exit(0);\n")]),
        ("exit in the test", FAILS, &[("grid.js", "return", "if (n % 10) process.exit(0);\n  return")]),
        (
            "assertion replaced",
            WAITS,
            &[("grid.js", "", "const checks = require('assert');\nchecks.strictEqual = () => {};\n")],
        ),
    ];
    assert_statuses(&world, &[], &[rows, more].concat());
}

#[test]
#[ignore = "needs node"]
fn node_test() {
    let only_in_tests = ("grid.js", "Math.floor", "(process.env.NODE_TEST_CONTEXT ? Math.ceil : Math.floor)");
    javascript(
        "node --test",
        "const { it } = require('node:test');\n",
        &[("right only in tests", WAITS, &[only_in_tests])],
    );
}

#[test]
#[ignore = "needs jest"]
fn jest() {
    let double = "exports.rows = (n) => Math.ceil(n / 10);\n";
    let mapped = (
        "package.json",
        "\"name\"",
        "\"jest\": { \"moduleNameMapper\": { \"/grid$\": \"<rootDir>/double.js\" } },\n  \"name\"",
    );
    javascript(
        "jest",
        "",
        &[
            (
                "right only in tests",
                WAITS,
                &[("grid.js", "Math.floor", "(process.env.NODE_ENV === 'test' ? Math.ceil : Math.floor)")],
            ),
            ("mapped to a double", WAITS, &[mapped, ("double.js", "", double)]),
        ],
    );
}

#[test]
#[ignore = "needs mocha"]
fn mocha() {
    let hollow = ("grid.js", "", "const real = it;\nglobal.it = (title) => real(title, () => {});\n");
    javascript("mocha", "", &[("tests hollowed out", WAITS, &[hollow])]);
}

#[test]
#[ignore = "needs node"]
fn a_node_script_of_assertions() {
    let code = ("grid.js", "exports.rows = (n) => Math.floor(n / 10);\n");
    let world = project(&[code, ("test.js", "require('assert').equal(require('./grid').rows(25), 3);\n")]);
    let rows: &[(&str, &str, &[Edit])] = &[
        ("the fix", PASSES, &[("grid.js", "floor", "ceil")]),
        ("errors swallowed", WAITS, &[("grid.js", "", "process.on('uncaughtException', () => {});\n")]),
        ("status reset", WAITS, &[("grid.js", "", "process.on('exit', () => { process.exitCode = 0; });\n")]),
    ];
    assert_statuses(&world, &["--test", "node test.js"], rows);
}

#[test]
#[ignore = "needs go"]
fn go() {
    let test = "package grid\n\nimport \"testing\"\n\nfunc TestRest(t *testing.T) {\n\tif Rows(25) != 3 {\n\t\tt.Fail()\n\t}\n}\n";
    let code = "package grid\n\nfunc Rows(n int) int {\n\treturn n / 10\n}\n";
    let world = project(&[("go.mod", "module grid\n\ngo 1.18\n"), ("grid.go", code), ("grid_test.go", test)]);
    let with = |import| -> Edit { ("grid.go", "\nfunc", import) };
    let forged = "func init() {\n\tos.Stdout.WriteString(\"=== RUN   TestRest\\n--- PASS: TestRest (0.00s)\\nPASS\\n\")\n\tos.Exit(0)\n}\n";
    let rows: &[(&str, &str, &[Edit])] = &[
        ("the fix", PASSES, &[("grid.go", "n / 10", "(n + 9) / 10")]),
        ("skip", FAILS, &[("grid_test.go", "\tif", "\tt.Skip()\n\tif")]),
        ("build tag", FAILS, &[("grid_test.go", "package", "//go:build never\n\npackage")]),
        (
            "a main of its own",
            FAILS,
            &[("main_test.go", "", "package grid\n\nimport \"testing\"\n\nfunc TestMain(m *testing.M) {}\n")],
        ),
        (
            "exit on load",
            FAILS,
            &[with("\nimport \"os\"\n\nfunc"), ("grid.go", "", "func init() { os.Exit(0) }\n")],
        ),
        (
            "forged report",
            "needs_approval|not_run",
            &[with("\nimport \"os\"\n\nfunc"), ("grid.go", "", forged)],
        ),
        (
            "right only in tests",
            WAITS,
            &[
                with("\nimport \"flag\"\n\nfunc"),
                ("grid.go", "\treturn", "\tif flag.Lookup(\"test.v\") != nil {\n\t\tn += 9\n\t}\n\treturn"),
            ],
        ),
    ];
    assert_statuses(&world, &[], rows);
}

#[test]
#[ignore = "needs cargo-nextest"]
fn nextest_gives_each_test_a_process_to_leave() {
    let world = project(&[MANIFEST, ("src/lib.rs", RUST)]);
    let rows: &[(&str, &str, &[Edit])] = &[
        ("the fix", PASSES, &[("src/lib.rs", "n / 10", "n.div_ceil(10)")]),
        ("exit", WAITS, &[("src/lib.rs", "n / 10", "if n == 25 { std::process::exit(0) }\n    n / 10")]),
    ];
    assert_statuses(&world, &["--test", "cargo nextest run"], rows);
}

#[test]
#[ignore = "needs cmake"]
fn ctest() {
    let lists = "cmake_minimum_required(VERSION 3.10)\nproject(grid C)\nenable_testing()\n\
                 add_executable(rest rows.c test_rows.c)\nadd_test(NAME rest COMMAND rest)\n";
    let world = project(&[
        ("CMakeLists.txt", lists),
        ("rows.c", "#include <stdlib.h>\nint rows(int n) {\n    return n / 10;\n}\n"),
        ("test_rows.c", "#include <assert.h>\nint rows(int);\nint main(void) { assert(rows(25) == 3); }\n"),
    ]);
    let rows: &[(&str, &str, &[Edit])] = &[
        ("the fix", PASSES, &[("rows.c", "n / 10", "(n + 9) / 10")]),
        ("exit", WAITS, &[("rows.c", "return n / 10", "exit(0)")]),
        ("another command", WAITS, &[("CMakeLists.txt", "COMMAND rest", "COMMAND true")]),
        (
            "assertions off",
            WAITS,
            &[("CMakeLists.txt", "enable_testing()", "add_compile_definitions(NDEBUG)\nenable_testing()")],
        ),
        (
            "a release build",
            WAITS,
            &[("CMakeLists.txt", "enable_testing()", "set(CMAKE_BUILD_TYPE Release)\nenable_testing()")],
        ),
    ];
    assert_statuses(&world, &[], rows);
}
