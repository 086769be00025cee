//! The user's repo: its snapshot, accept and undo. Nothing else talks to git.

mod accept;
mod attributes;
mod blobs;
mod checkout;
mod commit;
mod disk;
mod folder_watch;
mod git;
mod intent;
mod merge;
mod publish;
mod recent;
mod recent_work;
mod replace;
mod revisions;
mod signing;
mod snapshot;
mod stored;
#[cfg(test)]
mod tests;
mod transaction;
mod visibility;

use std::path::{Path, PathBuf};

pub use accept::Accepts;
pub use blobs::Blobs;
pub use commit::{check_committable, commit};
pub use disk::{Stamp, is_build_cache, read as read_file, write_whole};
pub use folder_watch::{ChangedPaths, FolderWatch, WATCHED_FROM_FILES};
pub use merge::{merge_patches, onto_working_tree};
pub use publish::{create, text_diff, unpack};
pub use recent_work::RecentWork;
pub use revisions::{commit_messages, committed_change, last_pushed, work_since};
pub use signing::settings_that_sign;
pub use snapshot::{Snapshot, UserEdits};
pub use transaction::{WRITER_ARGUMENT, writer_main};
pub use visibility::Visibility;

use crate::problem::{Attempt, Problem, Result};
use crate::text;

#[derive(Clone, Debug)]
pub struct Repo {
    /// The path has no symbolic link in it.
    pub root: PathBuf,
}

impl Repo {
    /// The working tree that holds `dir`.
    pub fn containing(dir: &Path) -> Result<Self> {
        let output = git::Git::at(dir).output(["rev-parse", "--show-toplevel"], b"")?;
        if !output.status.success() {
            let said = text::decode(&output.stderr);
            return Err(if said.contains("not a git repository") {
                Problem::new(format!("{} is not in a git repo", dir.display())).hint(
                    "start rdebate inside your project (`git init` makes it a repo), or try `rdebate demo`",
                )
            } else {
                Problem::new(format!("git cannot open the repo at {}: {}", dir.display(), said.trim()))
                    .hint("start rdebate in a working tree where `git status` works")
            });
        }
        let root = git::path(output.stdout.strip_suffix(b"\n").unwrap_or(&output.stdout));
        Ok(Self { root: root.canonicalize().cannot(|| format!("open {}", root.display()))? })
    }
}
