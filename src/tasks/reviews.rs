//! Tasks that are changes to review: one with a known fault, and its mended release as a control.

use std::path::Path;

use super::repos::{refuse_other_fields, repo_at};
use super::rows::JsonRow;
use crate::engine::Reviewed;
use crate::problem::Result;
use crate::repo::Repo;

const FIELDS: [&str; 7] = ["id", "case", "repo", "test", "review", "about", "mended"];
const UNCOMMITTED: &str = "uncommitted";

#[derive(Clone)]
pub struct ReviewTask {
    pub repo: Repo,
    pub change: Reviewed,
    /// The test command. `None` leaves it to `--test`, or to detection.
    pub test: Option<String>,
    /// What the change is meant to do.
    pub about: Option<String>,
    /// The same project with the change's fault mended. A task without one is a control.
    pub mended: Option<Repo>,
}

impl ReviewTask {
    /// Reads a row whose paths are relative to `folder`.
    pub fn of_row(row: &JsonRow, folder: &Path) -> Result<Self> {
        refuse_other_fields(row, &FIELDS, "a review task")?;
        let repo = repo_at(row, "repo", &folder.join(row.text("repo")?))?;
        let mended = row.optional("mended")?.map(|path| repo_at(row, "mended", &folder.join(path)));
        let mended = mended.transpose()?;
        if mended.as_ref().is_some_and(|mended| mended.root == repo.root) {
            return Err(row.mistake("mended", "must be another repo than `repo`"));
        }
        let change = match row.text("review")? {
            name if name == UNCOMMITTED => Reviewed::Uncommitted,
            revisions => Reviewed::Revisions(revisions),
        };
        Ok(Self { repo, change, test: row.optional("test")?, about: row.optional("about")?, mended })
    }

    /// The review of the mended release.
    pub fn control(&self) -> Option<Self> {
        Some(Self { repo: self.mended.clone()?, mended: None, ..self.clone() })
    }
}
