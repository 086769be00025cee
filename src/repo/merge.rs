//! Carries a patch over to files that have changed since it was made.

use std::path::Path;

use git2::MergeFileInput;

use super::{Repo, disk};
use crate::problem::{Attempt, Problem, Result};
use crate::record::{Change, File, Mode, Patch};

/// `patch` against the files as they now are. Equal to `patch` if none of its files has changed.
pub fn onto_working_tree(repo: &Repo, patch: &Patch) -> Result<Patch> {
    let mut files = std::collections::BTreeMap::new();
    for (path, change) in &patch.files {
        let mut folders = Path::new(path).ancestors().skip(1);
        if let Some(link) = folders.find(|folder| repo.root.join(folder).is_symlink()) {
            return Err(Problem::new(format!("{} is now a symbolic link", link.display()))
                .hint("nothing was written; hold a new debate on the files as they are"));
        }
        let now = disk::read(&repo.root.join(path)).cannot(|| format!("read {path}"))?;
        let after = match (&change.before, &change.after, &now) {
            _ if now == change.before || now == change.after => Some(change.after.clone()),
            (Some(base), Some(theirs), Some(ours)) => three_way(base, ours, theirs).map(Some),
            _ => None,
        };
        let after = after.ok_or_else(|| {
            Problem::new(format!("{path} has changed since, and the two changes do not merge"))
                .hint("nothing was written; take back your edit of those lines, or make the change by hand")
        })?;
        if after != now {
            files.insert(path.clone(), Change { before: now, after });
        }
    }
    Ok(Patch { files })
}

fn three_way(base: &File, ours: &File, theirs: &File) -> Option<File> {
    fn input(file: &File) -> MergeFileInput<'_> {
        let mut input = MergeFileInput::new();
        input.content(&file.bytes);
        input
    }
    if [base, ours, theirs].iter().any(|file| file.mode == Mode::Symlink) {
        return None;
    }
    // Most of git2 sets libgit2 up when it is first used, but `merge_file` does not, and fails.
    git2::Config::new().ok()?;
    let merged = git2::merge_file(&input(base), &input(ours), &input(theirs), None).ok()?;
    let mode = if theirs.mode == base.mode { ours.mode } else { theirs.mode };
    merged.is_automergeable().then(|| File::new(merged.content(), mode))
}

/// Two patches against the same files as one, if their changes do not overlap.
pub fn merge_patches(first: &Patch, second: &Patch) -> Option<Patch> {
    let mut merged = first.clone();
    for (path, theirs) in &second.files {
        let ours = merged.files.entry(path.clone()).or_insert_with(|| theirs.clone());
        if ours != theirs {
            ours.after =
                Some(three_way(ours.before.as_ref()?, ours.after.as_ref()?, theirs.after.as_ref()?)?);
        }
    }
    Some(merged)
}
