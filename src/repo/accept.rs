//! The list of a repo's accepts, each of which can be undone.

use std::fs;
use std::path::PathBuf;

use super::transaction::{self, Intent};
use super::{Repo, onto_working_tree};
use crate::problem::{Attempt, Problem, Result};
use crate::record::Patch;

pub struct Accepts {
    pub repo: Repo,
    pub folder: PathBuf,
}

pub struct Undone {
    pub debate: String,
    pub candidate: String,
    pub paths: Vec<String>,
}

impl Accepts {
    /// Finishes an accept or undo that was cut off. Returns whether there was one.
    pub fn recover(&self) -> Result<bool> {
        Ok(self.folder.exists() && self.lock()?.1)
    }

    /// Writes `patch`, whose files must be on disk exactly as it found them.
    pub fn write(&self, debate: &str, candidate: &str, patch: Patch) -> Result<()> {
        let (lock, _) = self.lock()?;
        let number = self.last().map_or(1, |last| last.saturating_add(1));
        Intent::accept(&self.repo.root, debate, candidate, patch, number).carry_out(
            &self.repo.root,
            &self.folder,
            lock,
        )
    }

    /// Takes back the last accept, which with `debate` has to be that debate's. Later edits are kept.
    pub fn undo(&self, debate: Option<&str>) -> Result<Undone> {
        let (lock, _) = self.lock()?;
        let number = self.last().ok_or_else(|| {
            Problem::new("there is no accept to undo in this repo")
                .hint("undo takes back only what rdebate wrote")
        })?;
        let accept = Intent::load(&self.folder, &transaction::record_name(number))?;
        if debate.is_some_and(|debate| debate != accept.debate) {
            return Err(Problem::new(format!(
                "the last accept in this repo is from debate {}",
                accept.debate
            ))
            .hint("`rdebate undo` takes accepts back one by one, the newest first"));
        }
        let reversed = accept.patch.reversed();
        let undo = Intent { patch: onto_working_tree(&self.repo, &reversed)?, is_undo: true, ..accept };
        undo.carry_out(&self.repo.root, &self.folder, lock)?;
        Ok(Undone {
            debate: undo.debate,
            candidate: undo.candidate,
            paths: undo.patch.files.into_keys().collect(),
        })
    }

    /// Also says whether a write that was cut off had to be finished first.
    fn lock(&self) -> Result<(fs::File, bool)> {
        let lock = fs::create_dir_all(&self.folder).and_then(|()| fs::File::create(self.folder.join("lock")));
        let lock = lock.and_then(|lock| lock.lock().map(|()| lock));
        let lock = lock.cannot(|| format!("lock {}", self.folder.display()))?;
        Ok((lock, transaction::recover(&self.repo.root, &self.folder)?))
    }

    fn last(&self) -> Option<u32> {
        let names = fs::read_dir(&self.folder).ok()?.flatten().map(|entry| entry.file_name());
        names.filter_map(|name| name.to_str()?.strip_suffix(".json")?.parse().ok()).max()
    }
}
