//! MultiPL-E: HumanEval and MBPP in other languages, with no solutions.
//!
//! A row's `tests` are meant to follow the function's body in one file, so some begin by closing it.

use std::ops::Range;

use super::layouts::Layout;
use super::{FunctionTask, code, not_written};
use crate::problem::Result;
use crate::tasks::rows::JsonRow;
use crate::text::pattern;

const LAYOUTS: [(&str, Layout); 11] = [
    ("py", Layout::Python),
    ("js", Layout::JavaScript),
    ("ts", Layout::TypeScript),
    ("rb", Layout::Ruby),
    ("php", Layout::Php),
    ("pl", Layout::Perl),
    ("sh", Layout::Bash),
    ("rs", Layout::Rust),
    ("go", Layout::Go),
    ("java", Layout::Java),
    ("cpp", Layout::Cpp),
];
const JAVA_TUPLES: &str = "import org.javatuples.*;\n";

/// The row's `language`, as the ending of its files.
pub fn language(row: &JsonRow) -> Result<String> {
    // Go's is `go_test.go`.
    Ok(row.text("language")?.rsplit('.').next().unwrap_or_default().trim().to_lowercase())
}

pub fn task(row: &JsonRow) -> Result<FunctionTask> {
    let language = language(row)?;
    let (_, layout) = LAYOUTS.into_iter().find(|(known, _)| *known == language).ok_or_else(|| {
        row.mistake("language", &format!("must be one of {}", LAYOUTS.map(|(known, _)| known).join(", ")))
    })?;
    let prompt = code(row, "prompt")?;
    let start =
        pattern(r"(?m)^(?:(?:def|sub) (\w+)|[^\n(]*?(\w+)\(.*\{[ \t]*$)").captures_iter(&prompt).last();
    let start = start.ok_or_else(|| row.mistake("prompt", "does not start a function"))?;
    let name = start.get(1).or(start.get(2)).map_or("", |name| name.as_str()).to_owned();
    let (description, signature) = prompt.split_at(start.get_match().start());
    let mut broken = format!("{}{}\n{}", commented(description, layout), signature.trim_end(), layout.stub());

    let tests = code(row, "tests")?;
    let tests = tests.trim().trim_start_matches('}').trim_start_matches('\n');
    let without_requires = || pattern(r"(?m)^.*\brequire\b.*\n+").replace_all(tests, "");
    let uses_pairs = layout == Layout::Java && (broken.contains("Pair") || tests.contains("Pair"));
    let test = match layout {
        Layout::JavaScript => format!("{}\n", without_requires()),
        Layout::TypeScript => without_requires()
            .replacen("function test()", "function check()", 1)
            .replace("\ntest();", &format!("\ntest('{name}', check);")),
        Layout::Rust => tests.replacen("fn main()", "\n#[test]\nfn check()", 1) + "\n",
        Layout::Go => {
            broken = pattern(r"\Apackage \w+\s*").replace(&broken, "").into_owned();
            format!("package main\n\nimport (\n    \"fmt\"\n    \"testing\"\n)\n\n{tests}\n")
        }
        Layout::Java => {
            if !uses_pairs {
                broken = broken.replace(JAVA_TUPLES, "");
            }
            format!("class Main extends Problem {{\n{tests}")
        }
        _ => tests.to_owned(),
    };

    let mut task = layout.task(name, broken, None, &test);
    if uses_pairs {
        let pair = include_str!("../../../assets/bench/Pair.java");
        task.support.insert("org/javatuples/Pair.java".into(), pair.into());
    }
    let case = pattern(r"(?i)^(HumanEval|MBPP)_(\d+)_").captures(&row.text("name")?).map(|found| {
        format!("{}/{}", if found[1].eq_ignore_ascii_case("mbpp") { "MBPP" } else { "HumanEval" }, &found[2])
    });
    Ok(FunctionTask {
        case,
        complaint: Some(not_written(&task.name)),
        held_back: later_checks(&task.test),
        ..task
    })
}

/// Some copies of the set mark only the first line of a description as a comment.
fn commented(description: &str, layout: Layout) -> String {
    let mark = match layout {
        Layout::Python => return description.into(),
        Layout::Ruby | Layout::Perl | Layout::Bash => "#",
        Layout::Rust => "///",
        _ => "//",
    };
    let mut has_begun = false;
    let marked = |line: &str| {
        let is_comment = line.trim_start().starts_with(mark);
        has_begun |= is_comment;
        if has_begun && !is_comment { format!("{mark} {line}") } else { line.into() }
    };
    description.split_inclusive('\n').map(marked).collect()
}

/// Every check but the first. In one test they all have the same number of lines.
fn later_checks(test: &str) -> Vec<Range<usize>> {
    let check = pattern(r"(?m)^[ \t]+(?:assert|if ?\(|\[\[|\{ actual:)");
    let starts: Vec<_> = check.find_iter(test).map(|found| found.start()).collect();
    let [first, second, ..] = starts[..] else { return Vec::new() };
    let lines = test[first..second].lines().count();
    let last = starts[starts.len() - 1];
    let end = last + test[last..].split_inclusive('\n').take(lines).map(str::len).sum::<usize>();
    let ends = starts[2..].iter().copied().chain([end]);
    starts[1..].iter().zip(ends).map(|(start, end)| *start..end).collect()
}
