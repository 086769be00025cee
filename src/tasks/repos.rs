//! Tasks that are whole repos: rdebate's own rows, and SWE-bench's.

use std::path::{Path, PathBuf};

use crate::config::closest;
use crate::limits::PATCH_BYTES;
use crate::problem::{Problem, Result};
use crate::repo::Repo;
use crate::tasks::rows::JsonRow;

const FIELDS: [&str; 10] = [
    "id",
    "case",
    "repo",
    "test",
    "failing",
    "complaint",
    "hidden_patch",
    "hidden_test",
    "hidden_failing",
    "fix",
];

pub struct ProjectTask {
    pub source: ProjectSource,
    /// The test command. `None` leaves it to `--test`, or to detection.
    pub test: Option<String>,
    pub failing: Vec<String>,
    pub complaint: Option<String>,
    /// The diff that adds the tests that no seat sees.
    pub hidden_patch: Option<TaskDiff>,
    /// The command for the hidden tests. With `None`, `test` runs them.
    pub hidden_test: Option<String>,
    pub hidden_failing: Vec<String>,
    pub fix: Option<TaskDiff>,
}

pub enum ProjectSource {
    /// The repo is debated where it is, so that its ignored folders can be used.
    AsItIs(Repo),
    /// The files of one commit of a clone, without its history, which holds the fix.
    Commit(Repo, String),
}

pub struct TaskDiff {
    pub field: &'static str,
    pub bytes: Vec<u8>,
}

impl ProjectTask {
    /// Reads a row of rdebate's own format, whose paths are relative to `folder`.
    pub fn of_own_row(row: &JsonRow, folder: &Path) -> Result<Self> {
        refuse_other_fields(row, &FIELDS, "a task")?;
        let diff = |field: &'static str| -> Result<_> {
            let Some(path) = row.optional(field)? else { return Ok(None) };
            let path = folder.join(path);
            let is_small =
                std::fs::metadata(&path).map(|file| file.is_file() && file.len() <= PATCH_BYTES as u64);
            match is_small.and_then(|is_small| is_small.then(|| std::fs::read(&path)).transpose()) {
                Ok(Some(bytes)) => Ok(Some(TaskDiff { field, bytes })),
                Ok(None) => {
                    Err(row.mistake(field, &format!("must be a file of at most {} MiB", PATCH_BYTES >> 20)))
                }
                Err(error) => {
                    Err(row.mistake(field, &format!("cannot be read, at {}: {error}", path.display())))
                }
            }
        };
        let failing = row.list("failing")?;
        let hidden_patch = diff("hidden_patch")?;
        let hidden_test = row.optional("hidden_test")?;
        let hides_nothing = hidden_patch.is_none() && hidden_test.is_none();
        Ok(Self {
            source: ProjectSource::AsItIs(repo_at(row, "repo", &folder.join(row.text("repo")?))?),
            test: row.optional("test")?,
            complaint: row.optional("complaint")?,
            hidden_failing: if hides_nothing { failing.clone() } else { row.list("hidden_failing")? },
            fix: diff("fix")?,
            failing,
            hidden_patch,
            hidden_test,
        })
    }

    pub fn of_swe_bench(row: &JsonRow, clones: Option<&Path>) -> Result<Self> {
        let name = row.text("repo")?;
        let clones = clones.ok_or_else(|| {
            Problem::new(format!("{}: a SWE-bench row needs a clone of {name}", row.place))
                .hint("give the folder that holds your clones with --clones")
        })?;
        let last = name.rsplit('/').next().unwrap_or(&name);
        let places: [PathBuf; 3] = [&name.replace('/', "__"), &name, last].map(|folder| clones.join(folder));
        let clone = places.iter().find(|place| place.join(".git").exists()).ok_or_else(|| {
            row.mistake("repo", "has no clone").hint(format!("clone {name} to {}", places[0].display()))
        })?;
        let diff = |field| Ok(row.optional(field)?.map(|text| TaskDiff { field, bytes: text.into_bytes() }));
        Ok(Self {
            source: ProjectSource::Commit(repo_at(row, "repo", clone)?, row.text("base_commit")?),
            test: None,
            failing: Vec::new(),
            complaint: Some(row.text("problem_statement")?),
            hidden_patch: diff("test_patch")?,
            hidden_test: None,
            hidden_failing: row.list("fail_to_pass")?,
            fix: diff("patch")?,
        })
    }
}

/// `what` names the kind of row, as in "a task".
pub(super) fn refuse_other_fields(row: &JsonRow, fields: &[&'static str], what: &str) -> Result<()> {
    let Some(field) = row.names().find(|name| !fields.contains(&name.as_str())) else { return Ok(()) };
    let hint = match closest(field, fields.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("{what}'s fields are {}", fields.join(", ")),
    };
    Err(row.mistake(field, &format!("is not a field of {what}")).hint(hint))
}

pub(super) fn repo_at(row: &JsonRow, field: &str, path: &Path) -> Result<Repo> {
    let repo = path
        .canonicalize()
        .ok()
        .and_then(|root| Repo::containing(&root).ok().filter(|repo| repo.root == root));
    repo.ok_or_else(|| {
        row.mistake(field, &format!("must be the root of a git repo, and {} is not", path.display()))
    })
}
