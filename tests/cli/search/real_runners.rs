//! The same fault in each language: a division that should round up, where adding one passes the test too.

use super::{assert_revised, debate};

#[test]
#[ignore = "needs python3"]
fn python_with_a_doctest() {
    let code = "def rows(n, width):\n    \"\"\"\n    >>> n = 20\n    >>> rows(n, 10)\n    2\n    >>> rows(21, 10)\n    3\n    \"\"\"\n    return n // width\n";
    let test = "import unittest\nfrom grid.layout import rows\n\nclass Rows(unittest.TestCase):\n    \
                def test_rest(self):\n        self.assertEqual(rows(25, 10), 3)\n";
    let files = [
        ("grid/__init__.py", ""),
        ("grid/layout.py", code),
        ("tests/__init__.py", ""),
        ("tests/test_rows.py", test),
    ];
    assert_revised(&debate(&files, "python3 -m unittest", "fixed"), "(n + width - 1) // width");
}

const JSDOC: &str = "/**\n * @example\n * rows(20, 10); // => 2\n */\n";

#[test]
#[ignore = "needs node"]
fn javascript_modules_under_node_test() {
    let code = format!("{JSDOC}export function rows(n, width) {{\n  return Math.floor(n / width);\n}}\n");
    let test = "import test from 'node:test';\nimport assert from 'assert';\nimport { rows } from '../rows.mjs';\n\
                test('counts the rest', () => assert.equal(rows(25, 10), 3));\n";
    let result = debate(&[("rows.mjs", &code), ("test/rows.test.mjs", test)], "node --test", "fixed");
    assert!(result["patch"].as_str().unwrap().contains("Math.ceil(n / width)"));
    assert_eq!(result["attacks"][0]["results"]["A1"], "passed", "{result:#}");
}

#[test]
#[ignore = "needs a JDK"]
fn java_with_a_main_class() {
    let code = "class Grid {\n    /** rows(20, 10) == 2 */\n    static int rows(int n, int width) {\n        return n / width;\n    }\n}\n";
    let test = "public class GridTest {\n    public static void main(String[] a) {\n        \
                if (Grid.rows(25, 10) != 3) throw new AssertionError();\n    }\n}\n";
    let result = debate(
        &[("Grid.java", code), ("GridTest.java", test)],
        "javac -d out *.java && java -cp out GridTest",
        "fixed",
    );
    assert_revised(&result, "(n + width - 1) / width");
}

#[test]
#[ignore = "needs go"]
fn go() {
    let code = "package grid\n\n// Rows(20, 10) == 2\nfunc Rows(n, width int) int {\n\treturn n / width\n}\n";
    let test = "package grid\n\nimport \"testing\"\n\nfunc TestRest(t *testing.T) {\n\tif Rows(25, 10) != 3 {\n\t\tt.Fail()\n\t}\n}\n";
    let files = [("go.mod", "module grid\n\ngo 1.18\n"), ("grid.go", code), ("grid_test.go", test)];
    // With a cold build cache the hasty edit may run out of time, so it need not be proposed first.
    let result = debate(&files, "go test ./...", "fixed");
    assert!(result["patch"].as_str().unwrap().contains("(n + width - 1) / width"));
    assert_eq!(result["attacks"][0]["results"][result["leader"].as_str().unwrap()], "passed", "{result:#}");
}
