//! What `rdebate review` looks at: uncommitted work, a commit or a range.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::Snapshot;
use super::checkout::Checkout;
use super::git::{self, Git};
use crate::limits::{EDITED_FILE_BYTES, REVIEWED_FILES};
use crate::problem::{Problem, Result};
use crate::record::{Change, File, Files, Mode, Patch};

/// Earlier commits of a range are left out of its stated intent.
const TOLD_COMMITS: usize = 50;

/// The uncommitted work, with the commits after `base` if there is one. Files that `is_left_out` names are no part
/// of the change.
pub fn work_since(
    base: Option<&str>,
    snapshot: &Snapshot,
    is_left_out: impl Fn(&str) -> bool,
) -> Result<Patch> {
    let checkout = Checkout::open(&snapshot.root, "".into());
    let mut paths = names(checkout.modified()?);
    paths.extend(names(checkout.untracked()?));
    if let Some(base) = base {
        paths.extend(GitHistory { dir: &snapshot.root }.differing(base, "HEAD")?);
    }
    change_from(base.or(checkout.head.as_deref()), paths, snapshot, is_left_out)
}

/// The newest commit that a remote has, if HEAD has later ones that none has.
pub fn last_pushed(root: &Path) -> Option<String> {
    let listing =
        Git::reading(root).run(&["rev-list", "--boundary", "HEAD", "--not", "--remotes", "--"]).ok()?;
    crate::text::decode(&listing).lines().find_map(|line| line.strip_prefix('-')).map(String::from)
}

/// Makes the snapshot that of the last of `revisions`, and returns what they changed. Files that `is_left_out` names
/// stay as they are on disk.
pub fn committed_change(
    snapshot: &mut Snapshot,
    folder: &Path,
    revisions: &str,
    is_left_out: impl Fn(&str) -> bool,
) -> Result<Patch> {
    let checkout = Checkout::open(&snapshot.root, "".into());
    let history = GitHistory { dir: &checkout.dir };
    let head = checkout.head.clone().map_or_else(|| history.empty_tree(), Ok)?;
    let (base, tip) = history.ends(revisions)?;
    let mut to_lay = names(checkout.modified()?);
    to_lay.extend(history.differing(&head, &tip)?);
    to_lay.retain(|path| !is_left_out(path));
    snapshot.lay(&history.towards(&tip, &to_lay, snapshot)?, folder)?;
    change_from(Some(&base), history.differing(&base, &tip)?, snapshot, is_left_out)
}

/// What leads from the commit `base` to the snapshot, in `paths`.
pub(super) fn change_from(
    base: Option<&str>,
    mut paths: BTreeSet<String>,
    snapshot: &Snapshot,
    is_left_out: impl Fn(&str) -> bool,
) -> Result<Patch> {
    // The snapshot lacks what tools have installed, even if git does not ignore that.
    let is_known = |path: &String| {
        snapshot.paths().binary_search(path).is_ok() || snapshot.root.join(path).symlink_metadata().is_err()
    };
    paths.retain(|path| !is_left_out(path));
    let count = paths.iter().filter(|path| is_known(path)).count();
    if count > REVIEWED_FILES {
        let cause = format!("the change is to {count} files, and a review takes {REVIEWED_FILES}");
        return Err(
            Problem::new(cause).hint("review it commit by commit, or have git ignore what is generated")
        );
    }
    let history = GitHistory { dir: &snapshot.root };
    let base = base.map_or_else(|| history.empty_tree(), |base| Ok(base.into()))?;
    Ok(history.towards(&base, &paths, snapshot)?.reversed())
}

pub(super) fn names(paths: impl IntoIterator<Item = PathBuf>) -> BTreeSet<String> {
    paths.into_iter().filter_map(|path| path.into_os_string().into_string().ok()).collect()
}

/// The messages of the latest commits of `revisions`, the oldest first.
pub fn commit_messages(root: &Path, revisions: &str) -> Result<Vec<String>> {
    let history = GitHistory { dir: root };
    let (base, tip) = history.ends(revisions)?;
    let (count, before) = (format!("--max-count={TOLD_COMMITS}"), format!("^{base}"));
    let log = history.git().run(&[
        "log",
        "-z",
        "--reverse",
        "--no-show-signature",
        "--format=%B",
        &count,
        &tip,
        &before,
        "--",
    ])?;
    Ok(git::items(&log).map(|message| crate::text::decode(message).trim().into()).collect())
}

pub(super) struct GitHistory<'a> {
    pub dir: &'a Path,
}

impl GitHistory<'_> {
    fn git(&self) -> Git {
        Git::reading(self.dir)
    }

    fn empty_tree(&self) -> Result<String> {
        self.git().line(&["hash-object", "-t", "tree", "--stdin"])
    }

    fn commit(&self, name: &str) -> Result<String> {
        let name = if name.is_empty() { "HEAD" } else { name };
        let found =
            self.git().line(&["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")]);
        found.map_err(|_| {
            Problem::new(format!("git knows no commit `{name}`"))
                .hint("give a commit such as HEAD, a range such as main.., or a diff with --patch FILE")
        })
    }

    /// Where the change starts and ends. A range starts where its ends parted, as a pull request does.
    fn ends(&self, revisions: &str) -> Result<(String, String)> {
        const DEEPEN: &str = "in a shallow clone, run `git fetch --unshallow`";
        if let Some((from, to)) = revisions.split_once("...").or_else(|| revisions.split_once("..")) {
            let (from, tip) = (self.commit(from)?, self.commit(to)?);
            let base = self.git().line(&["merge-base", &from, &tip]);
            let unrelated = |_| Problem::new(format!("the ends of {revisions} share no commit")).hint(DEEPEN);
            return Ok((base.map_err(unrelated)?, tip));
        }
        let tip = self.commit(revisions)?;
        let text = self.git().line(&["cat-file", "commit", &tip])?;
        let parent =
            text.lines().take_while(|line| !line.is_empty()).find_map(|line| line.strip_prefix("parent "));
        let missing = |_| Problem::new(format!("the parent of {revisions} is not in this repo")).hint(DEEPEN);
        Ok((parent.map_or_else(|| self.empty_tree(), |parent| self.commit(parent).map_err(missing))?, tip))
    }

    pub fn differing(&self, one: &str, other: &str) -> Result<BTreeSet<String>> {
        let listing =
            self.git().run(&["diff-tree", "-r", "-z", "--name-only", "--no-renames", one, other])?;
        Ok(git::items(&listing).filter_map(|path| path.to_str().ok().map(String::from)).collect())
    }

    /// What gives `paths` their content in `revision`. Submodules, LFS files and huge ones stay as they are.
    fn towards(&self, revision: &str, paths: &BTreeSet<String>, snapshot: &Snapshot) -> Result<Patch> {
        let listing = self.git().run(&["ls-tree", "-r", "-z", "--full-tree", revision])?;
        let entry = |item| {
            let (fields, path) = <[u8]>::to_str(item).ok()?.split_once('\t')?;
            Some((path, (fields.split(' ').next()?, fields.rsplit(' ').next()?)))
        };
        let stored: HashMap<_, _> =
            git::items(&listing).filter_map(entry).filter(|(path, _)| paths.contains(*path)).collect();
        let mut patch = Patch::default();
        for path in paths {
            let before = snapshot.read(path);
            if before.is_none() && snapshot.paths().binary_search(path).is_ok() {
                continue;
            }
            let after = match stored.get(path.as_str()) {
                None => None,
                Some(("160000", _)) => continue,
                Some((mode, id)) => {
                    let bytes = self.git().run(&["cat-file", "blob", id])?;
                    if bytes.len() > EDITED_FILE_BYTES || bytes.starts_with(b"version https://git-lfs") {
                        continue;
                    }
                    Some(as_checked_out(bytes, mode, before.as_ref()))
                }
            };
            if before != after {
                patch.files.insert(path.clone(), Change { before, after });
            }
        }
        Ok(patch)
    }
}

/// Git may store LF where the working tree has CRLF.
fn as_checked_out(stored: Vec<u8>, mode: &str, on_disk: Option<&File>) -> File {
    let has_crlf = |bytes: &[u8]| bytes.contains_str("\r\n") && !bytes.contains(&0);
    let is_converted = on_disk.is_some_and(|file| has_crlf(&file.bytes)) && !has_crlf(&stored);
    let mode = match mode {
        "120000" => Mode::Symlink,
        "100755" => Mode::Executable,
        _ => Mode::Regular,
    };
    File::new(if is_converted { stored.replace("\n", "\r\n") } else { stored }, mode)
}
