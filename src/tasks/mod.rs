//! The tasks of a benchmark, from any of the formats in docs/bench.md.

pub mod functions;
pub mod grader;
mod repos;
mod reviews;
pub mod rows;
pub mod scratch;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub use functions::FunctionTask;
pub use repos::{ProjectSource, ProjectTask, TaskDiff};
pub use reviews::ReviewTask;

use self::functions::needs::Need;
use self::functions::{big_code_bench, code_contests, human_eval, mbpp, multipl_e};
use self::rows::JsonRow;
use crate::problem::{Problem, Result};

pub struct BenchTask {
    pub id: String,
    /// This name is the same for one problem in every language.
    pub case: String,
    /// The task's place in its file, from 0.
    pub number: usize,
    pub kind: TaskKind,
}

impl BenchTask {
    pub fn is_review(&self) -> bool {
        matches!(self.kind, TaskKind::Review(_))
    }

    /// The review of the mended release is a task of its own, with the number of the row that names it.
    fn control(&self) -> Option<Self> {
        let TaskKind::Review(review) = &self.kind else { return None };
        let kind = TaskKind::Review(review.control()?);
        Some(Self { id: format!("{} (mended)", self.id), case: self.case.clone(), number: self.number, kind })
    }

    pub fn need(&self) -> Option<&Need> {
        let TaskKind::Function(function) = &self.kind else { return None };
        function.need.as_ref()
    }

    pub fn is_swe_bench(&self) -> bool {
        matches!(self.kind, TaskKind::Project(ProjectTask { source: ProjectSource::Commit(..), .. }))
    }
}

pub enum TaskKind {
    Function(FunctionTask),
    Project(ProjectTask),
    Review(ReviewTask),
}

pub struct ReadOptions {
    /// Whether a function that has a buggy version is to be written anew instead.
    pub writes: bool,
    /// Whether BigCodeBench is taken in its instruct form.
    pub is_instruct: bool,
    /// The folder of the clones that SWE-bench rows need.
    pub clones: Option<PathBuf>,
}

pub fn read(path: &Path, options: &ReadOptions) -> Result<Vec<BenchTask>> {
    let mut tasks = Vec::<BenchTask>::new();
    let mut ids = HashSet::new();
    for (number, row) in rows::read(path)?.iter().enumerate() {
        let (field, id, kind) = task(row, path.parent().unwrap_or(Path::new("")), options)?;
        let shared = if let TaskKind::Function(function) = &kind { function.case.clone() } else { None };
        let case = row.optional("case")?.or(shared).unwrap_or_else(|| id.clone());
        let task = BenchTask { id, case, number, kind };
        if tasks.first().is_some_and(|first| first.is_review() != task.is_review()) {
            let problem = row.mistake("review", "must be in every row of a file, or in none");
            return Err(problem.hint("give reviews a file of their own, as they have other figures"));
        }
        let control = task.control();
        for task in [task].into_iter().chain(control) {
            if task.id.trim().is_empty() || !ids.insert(task.id.clone()) {
                return Err(row.mistake(field, "is empty, or the same as an earlier row's"));
            }
            tasks.push(task);
        }
    }
    if tasks.is_empty() {
        return Err(
            Problem::new(format!("{} holds no task", path.display())).hint("give one JSON object a line")
        );
    }
    Ok(tasks)
}

/// Reads a row of any format. Returns the name of the field that holds its id, that id, and the task.
fn task(row: &JsonRow, folder: &Path, options: &ReadOptions) -> Result<(&'static str, String, TaskKind)> {
    let has_any = |fields: &[&str]| fields.iter().any(|field| row.has(field));
    Ok(if has_any(&["instance_id", "base_commit"]) {
        (
            "instance_id",
            row.text("instance_id")?,
            TaskKind::Project(ProjectTask::of_swe_bench(row, options.clones.as_deref())?),
        )
    } else if has_any(&["complete_prompt", "instruct_prompt", "code_prompt"]) {
        ("task_id", row.text("task_id")?, TaskKind::Function(big_code_bench::task(row, options.is_instruct)?))
    } else if has_any(&["public_tests", "private_tests", "generated_tests"]) {
        ("name", row.text("name")?, TaskKind::Function(code_contests::task(row)?))
    } else if has_any(&["stop_tokens", "language"]) && !has_any(&["task_id", "id"]) {
        let id = format!("{}/{}", multipl_e::language(row)?, row.text("name")?);
        ("name", id, TaskKind::Function(multipl_e::task(row)?))
    } else if has_any(&["test_list", "code"]) {
        ("task_id", format!("MBPP/{}", row.text("task_id")?), TaskKind::Function(mbpp::task(row)?))
    } else if has_any(&["task_id", "entry_point", "canonical_solution"]) {
        ("task_id", row.text("task_id")?, TaskKind::Function(human_eval::task(row, options.writes)?))
    } else if has_any(&["review", "mended"]) {
        ("id", row.text("id")?, TaskKind::Review(ReviewTask::of_row(row, folder)?))
    } else {
        ("id", row.text("id")?, TaskKind::Project(ProjectTask::of_own_row(row, folder)?))
    })
}
