//! BigCodeBench: Python functions that use libraries, tested with unittest.

use std::time::Duration;

use super::layouts::Layout;
use super::needs::Need;
use super::{FunctionTask, code, not_written};
use crate::problem::Result;
use crate::syntax::{self, Language};
use crate::tasks::rows::JsonRow;
use crate::text::pattern;

/// Tests here load large libraries, train small models and sleep.
const TIME: Duration = Duration::from_secs(60);

/// In the instruct form the code has no docstring, and the complaint describes the function.
pub fn task(row: &JsonRow, is_instruct: bool) -> Result<FunctionTask> {
    let name = row.text("entry_point")?;
    let (head, complaint) = match is_instruct {
        true => (code(row, "code_prompt")?, code(row, "instruct_prompt")?),
        false => (code(row, "complete_prompt")?, not_written(&name)),
    };
    let fixed = format!("{head}{}\n", code(row, "canonical_solution")?);
    // The set runs its tests in the solution's own module, and some of them patch names there.
    let test = code(row, "test")?.replace("__main__.", "solution.");
    let test = pattern(r"__name__\s*\+").replace_all(&test, "'solution' +");
    // `libs` leaves out what only the test imports.
    let need = Need::imports_of(&[&fixed, &test]);
    let task = Layout::Python.task(name, head + Layout::Python.stub(), Some(fixed), &test);

    let methods = syntax::functions(Language::Python, task.test.as_bytes()).into_iter();
    let mut held_back = Vec::new();
    let mut end = 0;
    for method in methods.filter(|method| method.name.starts_with("test") && method.owner.is_some()) {
        // A function inside a test goes with that test.
        if method.bytes.start >= end {
            end = method.bytes.end;
            held_back.push(task.test[..method.bytes.start].trim_end().len()..end);
        }
    }
    Ok(FunctionTask {
        complaint: Some(complaint),
        held_back: held_back.into_iter().skip(1).collect(),
        command: "python3 -m unittest",
        time: TIME,
        need: Some(need),
        ..task
    })
}
