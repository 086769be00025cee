//! MBPP, in its full and its sanitised form.

use super::layouts::Layout;
use super::{FunctionTask, code};
use crate::problem::Result;
use crate::syntax::{self, Language};
use crate::tasks::rows::JsonRow;
use crate::text::mentions;

pub fn task(row: &JsonRow) -> Result<FunctionTask> {
    let checks = row.list("test_list")?;
    let fixed = code(row, "code")?;
    let first = checks.first().ok_or_else(|| row.mistake("test_list", "is missing or empty"))?;
    let mut defined = syntax::functions(Language::Python, fixed.as_bytes()).into_iter().map(|it| it.name);
    let name = defined.find(|name| mentions(first, name));
    let name = name.ok_or_else(|| row.mistake("code", "defines no function that `test_list` calls"))?;
    let setup = row.optional("test_setup_code")?.into_iter();
    let test =
        row.list("test_imports")?.into_iter().chain(setup).chain(checks).collect::<Vec<_>>().join("\n");
    let complaint = row.optional("text")?.map_or_else(|| row.text("prompt"), Ok)?;
    let task = Layout::Python.task(name, String::new(), Some(fixed + "\n"), &test);
    Ok(FunctionTask { complaint: Some(complaint), ..task }.holding_back_later_checks())
}
