//! The public task sets, each by a row of our own in that set's layout.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use test_support::world::World;

use super::task_files::{greedy, with_rows};
use crate::tasks::{HASTY, RIGHT, fix, rdebate, task, world};
use crate::wording::assert_wording;

/// Both replies pass what is shown, and only the first is right. Returns the prompt.
#[track_caller]
fn only_the_first_is_right(world: &World, name: &str, replies: [String; 2], more: &[&str]) -> String {
    for (reply, is_right) in replies.iter().zip([true, false]) {
        let row = greedy(world, reply, &format!("{name}-{is_right}"), more);
        assert_eq!((&row["outcome"], &row["is_right"]), (&json!("fixed"), &json!(is_right)), "{name}: {row}");
    }
    world.prompts(&format!("{name}-true-seat"), "proposer").remove(0)
}

fn whole_file(path: &str, code: &str) -> String {
    format!("{path}\n```\n{code}\n```\n")
}

#[test]
fn humaneval_et_shows_the_plain_tests_and_hides_the_extended_ones_and_may_be_gzipped() {
    let world = world(0);
    let mut row = task(0);
    row["buggy_solution"] = Value::Null;
    row["test"] =
        "def check(candidate):\n    assert candidate(25) == 3\n    for n in [41]:\n        assert candidate(n) == 5\n"
            .into();
    row["test_case_list"] = json!(["assert pages(n) == 5 ", "assert pages(770) == 77"]);
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    writeln!(packed, "{row}").unwrap();
    let packed = packed.finish().unwrap();
    with_rows(&world, &packed);
    let prompt = only_the_first_is_right(&world, "et", [fix(RIGHT), fix(HASTY)], &[]);
    assert!(prompt.contains("[41]") && !prompt.contains("770"), "{prompt}");

    with_rows(&world, &packed[..packed.len() / 2]);
    let run = rdebate(&world, &["bench", "tasks.jsonl"]);
    assert!(run.code == 2 && run.stderr.contains("cannot unpack tasks.jsonl"), "{}", run.stderr);
}

fn big_code_row(number: usize, imports: &str) -> Value {
    let start = format!("{imports}def pages(n):\n");
    json!({
        "task_id": format!("BigCodeBench/{number}"),
        "entry_point": "pages",
        "code_prompt": start,
        "complete_prompt": format!("{start}    \"\"\"Told in the docstring.\"\"\"\n"),
        "instruct_prompt": "Told as an instruction.",
        "canonical_solution": format!("    return {RIGHT}"),
        "libs": "['math']",
        "test": "import unittest\nclass TestCases(unittest.TestCase):\n    def test_part(self):\n        \
            self.assertEqual(pages(self.few), 3)\n    @unittest.skipIf(False, '')\n    def test_whole(self):\n        \
            self.assertEqual(pages(770), 77)\n    def setUp(self):\n        self.few = 25",
    })
}

#[test]
fn big_code_bench_has_two_forms_and_shows_one_test_method() {
    let world = world(0);
    with_rows(&world, big_code_row(0, "import math\n").to_string());
    for (form, more, told) in
        [("complete", &[][..], [true, false]), ("instruct", &["--instruct"], [false, true])]
    {
        let prompt = only_the_first_is_right(&world, form, [fix(RIGHT), fix(HASTY)], more);
        assert_eq!(["Told in the docstring", "Told as an instruction"].map(|it| prompt.contains(it)), told);
        assert!(prompt.contains("test_part") && !prompt.contains("770"), "{prompt}");
    }
}

#[test]
fn tasks_that_lack_libraries_are_listed_with_one_command() {
    let world = world(0);
    let rows =
        [big_code_row(0, "import absent_one as a\n"), big_code_row(1, "from absent_two.part import b\n")];
    with_rows(&world, json!(rows).to_string());
    let run = rdebate(&world, &["bench", "tasks.jsonl", "--seat", "search", "--protocol", "greedy"]);
    for line in [
        "BigCodeBench/0 greedy: left out: it needs absent_one",
        "BigCodeBench/1 greedy: left out: it needs absent_two",
        "\n  python3 -m pip install absent_one absent_two\n",
    ] {
        assert!(run.stderr.contains(line), "{}", run.stderr);
    }
}

fn program(formula: &str) -> String {
    whole_file("solution.py", &format!("def main():\n    n = int(input())\n    print({formula})\n\n\nmain()"))
}

#[test]
fn code_contests_are_judged_by_their_output_within_the_time_limit() {
    let world = world(0);
    let solution = format!("n = int(input())\nprint('Pages', {RIGHT})\n");
    let as_table = json!({
        "name": "1_A. Pages",
        "description": "Print the pages that n items take.",
        "public_tests": { "input": ["25\n"], "output": ["PAGES  3.000001\r\n"] },
        "private_tests": { "input": ["770\n"], "output": ["pages 77\n"] },
        "generated_tests": { "input": [], "output": [] },
        "solutions": { "language": [2, 3], "solution": ["int main() {}", solution] },
        "time_limit": { "seconds": 1, "nanos": 500_000_000 },
        "input_file": "",
    });
    with_rows(&world, as_table.to_string());
    let [right, hasty] = [RIGHT, HASTY].map(|formula| program(&format!("'Pages', {formula}")));
    let prompt = only_the_first_is_right(&world, "table", [right.clone(), hasty], &[]);
    assert!(prompt.contains("Print the pages") && !prompt.contains("770"), "{prompt}");

    let as_record = json!({
        "name": "1_A. Pages",
        "description": "Print the pages that n items take.",
        "public_tests": [{ "input": "25\n", "output": "Pages 3\n" }],
        "generated_tests": [{ "input": "770\n", "output": "Pages 77\n" }],
        "time_limit": "1.5s",
    });
    with_rows(&world, as_record.to_string());
    let slow = program("'Pages', sum(1 for _ in range(10 ** (n // 10)) if _ < (n + 9) // 10)");
    only_the_first_is_right(&world, "record", [right, slow], &[]);
}

#[test]
fn a_malformed_row_of_each_set_is_named_by_line_and_field() {
    let world = world(0);
    let contest = |field: &str, value: Value| {
        let mut row =
            json!({ "name": "a", "description": "b", "public_tests": [{ "input": "1", "output": "1" }] });
        row[field] = value;
        row
    };
    let mut extended = task(0);
    extended["test_case_list"] = 7.into();
    let rows = [
        extended,
        json!({ "task_id": "BigCodeBench/0", "entry_point": "f", "instruct_prompt": "a" }),
        json!({ "name": "HumanEval_0_f", "language": "rkt", "prompt": "", "tests": "", "stop_tokens": [] }),
        json!({ "name": "HumanEval_0_f", "language": "js", "prompt": "// f", "tests": "", "stop_tokens": [] }),
        contest("private_tests", json!({ "input": ["1"], "output": [] })),
        contest("time_limit", json!({ "seconds": -1 })),
        contest("public_tests", json!([])),
    ];
    let first_line = |row: Value| {
        with_rows(&world, format!("\n{row}\n"));
        rdebate(&world, &["bench", "tasks.jsonl"]).stderr.lines().next().unwrap().to_owned()
    };
    assert_wording!(rows.map(first_line).join("\n"), @r#"
    Error: tasks.jsonl, line 2: `test_case_list` must be a list of texts
    Error: tasks.jsonl, line 2: `complete_prompt` is missing
    Error: tasks.jsonl, line 2: `language` must be one of py, js, ts, rb, php, pl, sh, rs, go, java, cpp
    Error: tasks.jsonl, line 2: `prompt` does not start a function
    Error: tasks.jsonl, line 2: `private_tests` must give each test an `input` and an `output`
    Error: tasks.jsonl, line 2: `time_limit` must be a time of at most 600 s, such as {"seconds": 2, "nanos": 0}
    Error: tasks.jsonl, line 2: `public_tests` is empty, and the row has no other tests
    "#);
}

/// A MultiPL-E row. `tests` holds `CHECKS`, `check` holds `IN` and `OUT`, and `solution` holds `PADDING`.
struct Translation {
    language: &'static str,
    prompt: &'static str,
    tests: &'static str,
    check: &'static str,
    path: &'static str,
    solution: &'static str,
}

impl Translation {
    fn is_scored(&self) {
        let world = world(0);
        let checks = [("25", "3"), ("41", "5"), ("770", "77")];
        let checks = checks.map(|(given, wanted)| self.check.replace("IN", given).replace("OUT", wanted));
        let row = json!({
            "name": "HumanEval_0_pages",
            "language": self.language,
            "prompt": self.prompt,
            "tests": self.tests.replace("CHECKS", &checks.concat()),
            "stop_tokens": [],
        });
        with_rows(&world, row.to_string());
        let reply = |padding| whole_file(self.path, &self.solution.replace("PADDING", padding));
        let prompt =
            only_the_first_is_right(&world, "set", ["9", "10"].map(reply), &["--test-timeout", "90"]);
        assert!(prompt.contains("Pages of ten") && !prompt.contains("770"), "{prompt}");
    }
}

#[test]
fn multipl_e_in_python_and_bash() {
    let python = Translation {
        language: "py",
        prompt: "def pages(n: int) -> int:\n    \"\"\"Pages of ten.\n    \"\"\"\n",
        tests: "def check(candidate):\nCHECKS\ndef test_check():\n    check(pages)\n\ntest_check()\n",
        check: "    assert candidate(IN) == OUT\n",
        path: "solution.py",
        solution: "def pages(n: int) -> int:\n    return (n + PADDING) // 10",
    };
    let bash = Translation {
        language: "sh",
        prompt: "#!/bin/bash\n# Pages of ten,\nthe last (of them) in part.\npages() {\n",
        tests: "}\n\ncandidate() {\n    pages \"$@\"\n}\n\nset -e\nrun_test() {\nCHECKS}\n\nrun_test",
        check: "    [[ $(candidate \"IN\") = \"OUT\" ]] || exit 1\n",
        path: "solution.sh",
        solution: "#!/bin/bash\n# Pages of ten,\n# the last (of them) in part.\npages() {\n    echo $((($1 + PADDING) / 10))\n}",
    };
    python.is_scored();
    bash.is_scored();
}

#[test]
#[ignore = "needs Node.js, Bun, Ruby, PHP and Perl"]
fn real_runners_take_multipl_e_in_script_languages() {
    let javascript = Translation {
        language: "js",
        prompt: "//Pages of ten.\nfunction pages(n){\n",
        tests: "const assert = require('node:assert');\n\n\nfunction test() {\n  let candidate = pages;\nCHECKS}\n\ntest();",
        check: "  assert.deepEqual(candidate(IN),OUT);\n",
        path: "solution.js",
        solution: "function pages(n){\n  return Math.floor((n + PADDING) / 10)\n}",
    };
    let typescript = Translation {
        language: "ts",
        prompt: "//Pages of ten.\nfunction pages(n: number): number {\n",
        path: "solution.ts",
        solution: "export function pages(n: number): number {\n  return Math.floor((n + PADDING) / 10)\n}",
        ..javascript
    };
    let ruby = Translation {
        language: "rb",
        prompt: "# Pages of ten.\ndef pages(n)\n",
        tests: "require 'test/unit'\nclass TestPages < Test::Unit::TestCase\n  def test_pages\n    \
            candidate = method(:pages)\nCHECKS  end\nend\n",
        check: "    assert_equal(OUT, candidate.call(IN))\n",
        path: "solution.rb",
        solution: "def pages(n)\n  (n + PADDING) / 10\nend",
    };
    let php = Translation {
        language: "php",
        prompt: "<?php\n// Pages of ten.\nfunction pages($n) {\n",
        tests: "function candidate(...$args) {\n    return pages(...$args);\n}\n\nfunction test(): void {\nCHECKS}\n\ntest();",
        check: "    if (candidate(IN) !== OUT) { throw new Exception(\"Wrong\"); }\n",
        path: "solution.php",
        solution: "<?php\nfunction pages($n) {\n    return intdiv($n + PADDING, 10);\n}",
    };
    let perl = Translation {
        language: "pl",
        prompt: "# Pages of ten.\nsub pages {\n    my($n) = @_;\n",
        tests: "sub check {\n    my $candidate = \\&pages;\nCHECKS}\n\ncheck();",
        check: "    if($candidate->(IN) != OUT) {\n        exit 1;\n    }\n",
        path: "solution.pl",
        solution: "# Pages of ten.\nsub pages {\n    my($n) = @_;\n    return int(($n + PADDING) / 10);\n}\n\n1;",
    };
    [javascript, typescript, ruby, php, perl].iter().for_each(Translation::is_scored);
}

#[test]
#[ignore = "needs Go, a JDK and g++"]
fn real_runners_take_multipl_e_in_compiled_languages() {
    let rust = Translation {
        language: "rs",
        prompt: "/// Pages of ten.\nfn pages(n: isize) -> isize {\n",
        tests: "}\n\nfn main() {\n    let candidate = pages;\nCHECKS}\n",
        check: "    assert_eq!(candidate(IN), OUT);\n",
        path: "src/lib.rs",
        solution: "pub fn pages(n: isize) -> isize {\n    (n + PADDING) / 10\n}",
    };
    let go = Translation {
        language: "go_test.go",
        prompt: "package pages_test\n\nimport (\n    \"testing\"\n    \"fmt\"\n)\n\n// Pages of ten.\nfunc pages(n int) int {\n",
        tests: "func TestPages(t *testing.T) {\n  candidate := pages\n  rows := []struct{ actual, expected int }{\nCHECKS  }\n  \
            for _, row := range rows {\n    if row.actual != row.expected {\n      t.Error(fmt.Sprint(row))\n    }\n  }\n}\n",
        check: "    { actual: candidate(IN), expected: OUT },\n",
        path: "solution.go",
        solution: "func pages(n int) int {\n    return (n + PADDING) / 10\n}",
    };
    let java = Translation {
        language: "java",
        prompt: "import org.javatuples.*;\nclass Problem {\n    // Pages of ten.\n    public static Pair<Long, Long> pages(long n) {\n",
        tests: "    }\n    public static void main(String[] args) {\nCHECKS    }\n\n}\n",
        check: "    assert(pages((INl)).equals((Pair.with(OUTl, 10l))));\n",
        path: "Solution.java",
        solution: "public static Pair<Long, Long> pages(long n) {\n    return Pair.with((n + PADDING) / 10, 10l);\n}",
    };
    let cpp = Translation {
        language: "cpp",
        prompt: "#include<assert.h>\n// Pages of ten.\nlong pages(long n) {\n",
        tests: "}\nint main() {\n    auto candidate = pages;\nCHECKS}\n",
        check: "    assert(candidate((IN)) == (OUT));\n",
        path: "solution.hpp",
        solution: "long pages(long n) {\n    return (n + PADDING) / 10;\n}",
    };
    [rust, go, java, cpp].iter().for_each(Translation::is_scored);
}
