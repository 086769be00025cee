//! CodeContests: whole programs, here in Python, judged by what they print for an input.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use super::layouts::Layout;
use super::{FunctionTask, code};
use crate::problem::Result;
use crate::tasks::rows::JsonRow;

/// Some problems state no limit.
const USUAL_SECONDS: f64 = 10.0;
const MOST_SECONDS: f64 = 600.0;
/// The number of `PYTHON3` among the set's languages.
const PYTHON_3: u8 = 3;

/// The set's own records have a list of objects, where its tables have one object of lists.
#[derive(Deserialize)]
#[serde(untagged)]
enum RecordsOrColumns<Record, Columns> {
    Records(Vec<Record>),
    Columns(Columns),
}

#[derive(Deserialize)]
struct Test<Text> {
    #[serde(default)]
    input: Text,
    #[serde(default)]
    output: Text,
}

#[derive(Deserialize)]
struct Solution<Language, Text> {
    language: Language,
    solution: Text,
}

#[derive(Deserialize, PartialEq)]
#[serde(untagged)]
enum SolutionLanguage {
    Number(u8),
    Name(String),
}

#[derive(Deserialize)]
#[serde(untagged)]
enum TimeLimit {
    /// This is a protocol buffer's duration in JSON, such as `2.5s`.
    Text(String),
    Parts {
        #[serde(default)]
        seconds: f64,
        #[serde(default)]
        nanos: f64,
    },
}

pub fn task(row: &JsonRow) -> Result<FunctionTask> {
    let description = code(row, "description")?;
    let seconds = seconds(row)?;
    let mut judge = format!("seconds={seconds}");
    for field in ["input_file", "output_file"] {
        if let Some(file) = row.optional(field)?.filter(|file| !file.is_empty()) {
            judge += &format!(", {field}={}", json!(file));
        }
    }
    let public = checks(row, "public_tests")?;
    let hidden = [checks(row, "private_tests")?, checks(row, "generated_tests")?].concat();
    if public.is_empty() && hidden.is_empty() {
        return Err(row.mistake("public_tests", "is empty, and the row has no other tests"));
    }

    let broken = "def main():\n    raise NotImplementedError\n\n\nmain()\n";
    let mut task = FunctionTask {
        complaint: Some(format!(
            "Write the program `solution.py`, which solves this problem.\n\n{description}"
        )),
        test_path: "tests/test_solution.py",
        test: format!("from judge import Judge\n\ncheck = Judge({judge}).check\n\n"),
        command: "python3 tests/test_solution.py",
        time: Duration::from_secs_f64((seconds + 1.0) * (public.len() + hidden.len()) as f64),
        support: [("tests/judge.py".into(), include_str!("../../../assets/bench/judge.py").into())].into(),
        ..Layout::Python.task("main".into(), broken.into(), solution(row)?, "")
    };
    task.test.extend(public.iter().flat_map(|check| [check, "\n"]));
    for check in hidden {
        task.add_hidden_line(&check);
    }
    Ok(task)
}

fn seconds(row: &JsonRow) -> Result<f64> {
    let wrong =
        format!("must be a time of at most {MOST_SECONDS} s, such as {{\"seconds\": 2, \"nanos\": 0}}");
    let seconds = match row.value("time_limit", &wrong)? {
        None => Some(0.0),
        Some(TimeLimit::Text(text)) => text.trim_end_matches('s').parse().ok(),
        Some(TimeLimit::Parts { seconds, nanos }) => Some(seconds + nanos / 1e9),
    };
    let seconds = seconds.filter(|seconds| (0.0..=MOST_SECONDS).contains(seconds));
    let seconds = seconds.ok_or_else(|| row.mistake("time_limit", &wrong))?;
    Ok(if seconds > 0.0 { seconds } else { USUAL_SECONDS })
}

/// A line of Python for each test in `field`.
fn checks(row: &JsonRow, field: &str) -> Result<Vec<String>> {
    let wrong = "must give each test an `input` and an `output`";
    let tests: Vec<(String, String)> =
        match row.value::<RecordsOrColumns<Test<String>, Test<Vec<String>>>>(field, wrong)? {
            None => Vec::new(),
            Some(RecordsOrColumns::Records(tests)) => {
                tests.into_iter().map(|test| (test.input, test.output)).collect()
            }
            Some(RecordsOrColumns::Columns(Test { input, output })) if input.len() == output.len() => {
                input.into_iter().zip(output).collect()
            }
            Some(_) => return Err(row.mistake(field, wrong)),
        };
    // A string of JSON is one of Python too.
    Ok(tests.iter().map(|(input, output)| format!("check({}, {})", json!(input), json!(output))).collect())
}

/// The first of the accepted solutions that is in Python 3.
fn solution(row: &JsonRow) -> Result<Option<String>> {
    type Solutions =
        RecordsOrColumns<Solution<SolutionLanguage, String>, Solution<Vec<SolutionLanguage>, Vec<String>>>;
    let solutions: Vec<_> =
        match row.value::<Solutions>("solutions", "must give each a `language` and a `solution`")? {
            None => Vec::new(),
            Some(RecordsOrColumns::Records(all)) => {
                all.into_iter().map(|one| (one.language, one.solution)).collect()
            }
            Some(RecordsOrColumns::Columns(all)) => all.language.into_iter().zip(all.solution).collect(),
        };
    let python = [SolutionLanguage::Number(PYTHON_3), SolutionLanguage::Name("PYTHON3".into())];
    Ok(solutions.into_iter().find(|(language, _)| python.contains(language)).map(|(_, solution)| solution))
}
