//! HumanEval, HumanEval-ET and HumanEvalFix.

use std::time::Duration;

use super::layouts::Layout;
use super::{FunctionTask, code, not_written};
use crate::problem::Result;
use crate::syntax::Language;
use crate::tasks::rows::JsonRow;

/// Some true fixes are slow on the extended tests.
const EXTENDED_TIME: Duration = Duration::from_secs(90);

/// With `writes`, a function that has a buggy version is to be written anew instead.
pub fn task(row: &JsonRow, writes: bool) -> Result<FunctionTask> {
    let id = row.text("task_id")?;
    let name = row.text("entry_point")?;
    let mut test = code(row, "test")?;
    let (prefix, number) = id.split_once('/').unwrap_or((&id, ""));
    let layout = match Language::named(prefix) {
        _ if prefix == "HumanEval" => Layout::Python,
        Some(Language::Python) => Layout::Python,
        Some(Language::JavaScript) => Layout::JavaScript,
        Some(Language::Rust) => Layout::Rust,
        Some(Language::Go) => Layout::Go,
        Some(Language::Java) => Layout::Java,
        Some(Language::Cpp) => Layout::Cpp,
        _ => {
            let wrong = "must start with HumanEval/, Python/, JavaScript/, Rust/, Go/, Java/ or CPP/";
            return Err(row.mistake("task_id", wrong));
        }
    };
    let writes = writes || !row.has("buggy_solution");
    let head = head(row, layout)?;
    let broken = head.clone() + &if writes { layout.stub().into() } else { code(row, "buggy_solution")? };
    let fixed = head + &code(row, "canonical_solution")?;
    if test.contains("def check(") && !test.contains("\ncheck(") {
        test += &format!("\n\ncheck({name})");
    }
    if layout == Layout::Go {
        test = row.optional("test_setup")?.unwrap_or_default() + "\n" + &test;
    }
    let mut task = FunctionTask {
        case: number.parse::<u32>().ok().map(|_| format!("HumanEval/{number}")),
        complaint: writes.then(|| not_written(&name)),
        ..layout.task(name, broken, Some(fixed), &test)
    };
    if !row.has("test_case_list") {
        return Ok(task.holding_back_later_checks());
    }
    // The list also repeats the plain checks, and some of those make no sense outside their loop.
    let plain = test.replace("candidate", &task.name);
    let is_message_at_most = |rest: &str| rest.is_empty() || rest.trim_start().starts_with(',');
    let is_plain = |check: &str| {
        plain.lines().filter_map(|line| line.trim().strip_prefix(check)).any(is_message_at_most)
    };
    for check in row.list("test_case_list")?.iter().map(|check| check.trim()).filter(|it| !is_plain(it)) {
        task.add_hidden_line(check);
    }
    Ok(FunctionTask { time: EXTENDED_TIME, ..task })
}

/// All that comes before the function's body, with its description.
fn head(row: &JsonRow, layout: Layout) -> Result<String> {
    let prompt = code(row, "prompt")?.trim_start_matches('\n').to_owned();
    let imports = match layout {
        Layout::Go if !prompt.contains("import (") => row.optional("import")?.unwrap_or_default(),
        // Only the declaration has every header that the solutions need.
        Layout::Cpp => {
            let declaration = row.optional("declaration")?.unwrap_or_default();
            let headers = declaration.split_inclusive('\n').filter(|line| line.starts_with("#include"));
            headers.filter(|line| !prompt.contains(line)).collect()
        }
        _ => String::new(),
    };
    Ok(imports + &prompt)
}
