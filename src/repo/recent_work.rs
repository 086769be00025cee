//! What has been edited or committed in a working tree since a moment, found without reading any file.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::checkout::Checkout;
use super::disk::{Stamp, is_generated};
use super::git::Git;
use super::revisions::{GitHistory, change_from, names};
use super::{Repo, Snapshot};
use crate::problem::Result;
use crate::record::{Patch, sha256};

const REFLOG_ENTRIES: &str = "--max-count=200";

#[derive(Clone)]
pub struct RecentWork {
    /// The commit on which the work began.
    base: Option<String>,
    paths: BTreeSet<String>,
    /// This differs after any further edit.
    pub fingerprint: String,
}

impl RecentWork {
    /// Without `since`, it is all uncommitted work.
    pub fn of(repo: &Repo, since: Option<SystemTime>) -> Result<Self> {
        let root = &repo.root;
        let checkout = Checkout::open(root, "".into());
        let (modified, untracked, earlier) = std::thread::scope(|scope| {
            let untracked = scope.spawn(|| checkout.untracked());
            let earlier = scope.spawn(|| before_own_commits(root, since?));
            (checkout.modified(), untracked.join(), earlier.join())
        });
        let mut paths = names(modified?);
        let mut untracked = names(untracked.unwrap_or(Ok(Vec::new()))?);
        untracked.retain(|path| !Path::new(path).ancestors().skip(1).any(|at| is_generated(&root.join(at))));
        paths.extend(untracked);
        let earlier = earlier.ok().flatten();
        if let Some(earlier) = &earlier {
            paths.extend(GitHistory { dir: root }.differing(earlier, "HEAD")?);
        }
        paths.retain(|path| since.is_none_or(|since| changed_at(&root.join(path)) >= Some(since)));

        let base = earlier.or(checkout.head);
        let stamps: Vec<_> = paths.iter().map(|path| (path, Stamp::of(&root.join(path)))).collect();
        let fingerprint = sha256(format!("{base:?} {stamps:?}").as_bytes());
        Ok(Self { base, paths, fingerprint })
    }

    pub fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    /// Files that `is_left_out` names are no part of the change.
    pub fn change(&self, snapshot: &Snapshot, is_left_out: impl Fn(&str) -> bool) -> Result<Patch> {
        change_from(self.base.as_deref(), self.paths.clone(), snapshot, is_left_out)
    }
}

/// For a file that is gone, it is when its folder changed.
fn changed_at(path: &Path) -> Option<SystemTime> {
    let found = path.ancestors().find_map(|place| place.symlink_metadata().ok())?;
    let time = Duration::new(found.ctime().try_into().ok()?, found.ctime_nsec().try_into().ok()?);
    Some(SystemTime::UNIX_EPOCH + time)
}

/// Where HEAD was before the commits that were made here `since`. A pull or a checkout brings other people's work,
/// so nothing from before one counts.
fn before_own_commits(root: &Path, since: SystemTime) -> Option<String> {
    let flags = ["log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd %gs"];
    let log = Git::reading(root).line(&[&flags[..], &[REFLOG_ENTRIES]].concat()).ok()?;
    let since = since.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_secs();
    let is_own_commit = |entry: &str| {
        let (time, action) = entry.split_once("@{")?.1.split_once("} ")?;
        let is_commit = action.starts_with("commit:") || action.starts_with("commit (amend):");
        Some(is_commit && time.parse::<u64>().ok()? >= since)
    };
    let (count, entry) = log.lines().enumerate().find(|(_, entry)| is_own_commit(entry) != Some(true))?;
    entry.split(' ').next().filter(|_| count > 0).map(Into::into)
}
