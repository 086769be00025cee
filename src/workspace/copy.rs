//! Trees where there are no overlays: full copies, cloned if the file system can, and used again and again.

use std::collections::HashMap;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs, io};

use walkdir::{DirEntry, WalkDir};

use super::remap::Remap;
use super::{caches, overlay, place};
use crate::problem::{Attempt, Result};
use crate::repo::{ChangedPaths, FolderWatch, Snapshot, Stamp, WATCHED_FROM_FILES, is_build_cache};
use crate::runner::paths;

/// An ignored file up to this size is searched for the repo's path.
const REMAPPED_BYTES: u64 = 1 << 20;

/// One copy of the repo, which one tree at a time has.
pub struct Slot {
    /// This holds what compilers would otherwise keep in the home folder.
    pub caches: PathBuf,
    pub root: PathBuf,
    /// Where commands find `root`.
    pub seen_at: PathBuf,
    original: PathBuf,
    /// The stamps of each original and of its copy, when it was copied.
    copied: HashMap<PathBuf, (Stamp, Stamp)>,
    /// A large copy has these from its second use on.
    watches: Option<SlotWatches>,
}

struct SlotWatches {
    original: FolderWatch,
    copy: FolderWatch,
    /// The folders that are only in the copy, or only partly copied. They are searched each time.
    unwatched: Vec<PathBuf>,
}

impl Slot {
    pub fn new(folder: &Path, original: &Path, seen_at: Option<PathBuf>) -> io::Result<Self> {
        let root = folder.join("beside").join(original.file_name().unwrap_or("repo".as_ref()));
        let caches = folder.join("caches");
        fs::create_dir_all(&root)?;
        fs::create_dir_all(&caches)?;
        // A dependency given as `../name` is still found.
        for sibling in original.parent().into_iter().flat_map(fs::read_dir).flatten().flatten() {
            if seen_at.is_none() && sibling.path().is_dir() {
                _ = symlink(sibling.path(), root.with_file_name(sibling.file_name()));
            }
        }
        let seen_at = seen_at.unwrap_or_else(|| root.clone());
        Ok(Self { caches, root, seen_at, original: original.into(), copied: HashMap::new(), watches: None })
    }

    /// Makes the copy equal to the disk again, but for what Cargo has built in earlier trees.
    pub fn refresh(&mut self, snapshot: &Snapshot) -> Result<()> {
        if !is_real_folder(&self.root) {
            place::remove(&self.root);
            fs::create_dir_all(&self.root).cannot(|| format!("make {}", self.root.display()))?;
        }
        let changed = self.take_changes();
        let is_concerned = |path: &Path| changed.as_ref().is_none_or(|changed| changed.concern(path));
        let builds = self.remove_changed(snapshot, is_concerned);
        self.copy_missing(snapshot, &builds, is_concerned)?;
        self.empty_shared_target();
        if let Some(watches) = &mut self.watches {
            // These are the changes that have just been made.
            watches.copy.take_changes();
        }
        Ok(())
    }

    /// What has changed on either side since the last refresh, if that is known.
    fn take_changes(&mut self) -> Option<ChangedPaths> {
        let Some(watches) = &mut self.watches else {
            let watch = || SlotWatches {
                original: FolderWatch::new(&self.original),
                copy: FolderWatch::new(&self.root),
                unwatched: Vec::new(),
            };
            self.watches = (self.copied.len() >= WATCHED_FROM_FILES).then(watch);
            return None;
        };
        let unwatched = std::mem::take(&mut watches.unwatched);
        let (mut changed, in_copy) = watches.original.take_changes().zip(watches.copy.take_changes())?;
        changed.paths.extend(in_copy.paths.into_iter().chain(unwatched));
        Some(changed)
    }

    fn leave_unwatched(&mut self, folder: &Path) {
        if let Some(watches) = &mut self.watches {
            watches.unwatched.push(folder.into());
        }
    }

    fn watch(&mut self, folder: &Path) {
        if let Some(watches) = &mut self.watches {
            watches.original.add(folder);
            watches.copy.add(folder);
        }
    }

    /// Whether the file at `path` is still the one that was copied from the disk.
    pub fn is_as_copied(&self, path: &Path) -> bool {
        self.copied.get(path).is_some_and(|(_, copy)| Stamp::of(&self.root.join(path)) == Some(*copy))
    }

    /// Removes what differs from the original, and returns the parts of Cargo's builds that it has spared.
    fn remove_changed(&mut self, snapshot: &Snapshot, is_concerned: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let mut builds = Vec::new();
        let top = self.root.clone();
        let copies = WalkDir::new(&top).min_depth(1).into_iter();
        let mut copies = copies.filter_entry(|entry| is_concerned(&inside(&top, entry)));
        while let Some(entry) = copies.next() {
            let Ok(entry) = entry else { continue };
            let path = inside(&self.root, &entry);
            let original = self.original.join(&path);
            let is_folder = entry.file_type().is_dir();
            // A test can tag any folder as a cache, so one that the user has too must be tagged there.
            if is_folder
                && is_build_cache(entry.path())
                && (is_build_cache(&original) || !original.exists())
                && !snapshot.holds_files_under(&path)
            {
                builds.extend(caches::of_cargo(entry.path()).iter().map(|part| path.join(part)));
                self.leave_unwatched(&path);
            }
            let is_build = builds.contains(&path);
            let stays = if builds.iter().any(|build| build.starts_with(&path)) {
                true
            } else if is_folder {
                is_real_folder(&original) && folder_mode(&original) == mode(entry.path())
            } else {
                let stamps = Stamp::of(&original).zip(Stamp::of(entry.path()));
                stamps.is_some() && self.copied.get(&path).copied() == stamps
            };
            if !stays {
                place::remove(entry.path());
            }
            if is_folder && (is_build || !stays) {
                copies.skip_current_dir();
            }
        }
        builds
    }

    fn copy_missing(
        &mut self,
        snapshot: &Snapshot,
        builds: &[PathBuf],
        is_concerned: impl Fn(&Path) -> bool,
    ) -> Result<()> {
        let is_used = !self.copied.is_empty();
        let remap = Remap::new(&self.original, &self.seen_at);
        let top = self.original.clone();
        self.watch(Path::new(""));
        let originals = WalkDir::new(&top).min_depth(1).into_iter();
        let mut originals = originals.filter_entry(|entry| is_concerned(&inside(&top, entry)));
        while let Some(entry) = originals.next() {
            // What the user cannot read, their tests cannot either.
            let Ok(entry) = entry else { continue };
            let path = inside(&self.original, &entry);
            let copy = self.root.join(&path);
            let copying = || format!("copy {} to {}", path.display(), copy.display());
            if entry.file_type().is_dir() {
                // A build that was kept whole may hold a test's links, so nothing is written into it.
                let is_skipped = builds.contains(&path) || snapshot.excludes(&path);
                // The history can be large. It is borrowed where commands still find the original.
                let is_history = !is_skipped && path.ends_with(".git/objects") && self.seen_at == self.root;
                if is_history {
                    borrow_git_objects(entry.path(), &copy).cannot(copying)?;
                    self.leave_unwatched(&path);
                }
                if is_skipped || is_history || path.ends_with(".git/lfs") {
                    originals.skip_current_dir();
                    continue;
                } else if !copy.is_dir() {
                    copy_folder(entry.path(), &copy).cannot(copying)?;
                }
                self.watch(&path);
            } else if let (Some(stamp), None) = (Stamp::of(entry.path()), Stamp::of(&copy)) {
                let is_source = path.to_str().is_some_and(|path| paths::exists(snapshot, path));
                match copy_file(&entry, &copy, &remap, is_source, is_used) {
                    Err(error)
                        if matches!(
                            error.kind(),
                            io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied
                        ) => {}
                    copied => copied.cannot(copying)?,
                }
                self.copied.extend(Stamp::of(&copy).map(|copied| (path, (stamp, copied))));
            }
        }
        Ok(())
    }

    /// Leaves only Cargo's builds in the folder that stands in for a target folder outside the repo.
    fn empty_shared_target(&self) {
        let target = self.caches.join("target");
        let builds = caches::of_cargo(&target);
        let entries = WalkDir::new(&target).follow_root_links(false).min_depth(1).into_iter();
        for entry in entries.filter_entry(|entry| !builds.contains(&inside(&target, entry))).flatten() {
            if !builds.iter().any(|build| build.starts_with(inside(&target, &entry))) {
                place::remove(entry.path());
            }
        }
    }

    /// Sends to this tree what tools would write, or import, from outside it.
    pub fn variables(&self, tree_folder: &Path, is_confined: bool) -> Vec<(String, String)> {
        let mut variables = Vec::new();
        let mut set =
            |name: &str, path: PathBuf| variables.push((name.into(), path.to_string_lossy().into_owned()));
        if overlay::shared_target_folder(&self.original).is_some() {
            set("CARGO_TARGET_DIR", self.caches.join("target"));
        }
        if is_confined {
            set("XDG_CACHE_HOME", tree_folder.join("cache"));
            set("CCACHE_DIR", self.caches.join("ccache"));
            set("GOCACHE", self.caches.join("go-build"));
            set("npm_config_cache", self.caches.join("npm"));
        }
        variables
    }
}

/// The folders of the repo that an environment outside it has installed as editable.
pub fn editable_installs(root: &Path, managed: Option<PathBuf>) -> Vec<PathBuf> {
    let environments = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(env::var_os).map(PathBuf::from);
    let outside = environments.chain(managed).filter(|environment| !environment.starts_with(root));
    let files = outside
        .flat_map(|environment| WalkDir::new(environment.join("lib")).min_depth(3).max_depth(3))
        .flatten();
    let lists = files.filter(|file| file.path().extension().is_some_and(|ending| ending == "pth"));
    let lines = |list: DirEntry| {
        fs::read_to_string(list.path()).unwrap_or_default().lines().map(PathBuf::from).collect::<Vec<_>>()
    };
    lists.flat_map(lines).filter(|folder| folder.starts_with(root)).collect()
}

fn inside(top: &Path, entry: &DirEntry) -> PathBuf {
    entry.path().strip_prefix(top).unwrap_or(entry.path()).to_owned()
}

fn is_real_folder(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|found| found.is_dir())
}

fn mode(path: &Path) -> Option<u32> {
    Stamp::of(path).map(|stamp| stamp.mode & 0o777)
}

/// The permissions of a folder's copy, which has to be filled and emptied whatever the original allows.
fn folder_mode(original: &Path) -> Option<u32> {
    mode(original).map(|mode| mode | 0o700)
}

fn copy_folder(original: &Path, copy: &Path) -> io::Result<()> {
    fs::create_dir_all(copy)?;
    fs::set_permissions(copy, fs::Permissions::from_mode(folder_mode(original).unwrap_or(0o700)))
}

fn borrow_git_objects(folder: &Path, copy: &Path) -> io::Result<()> {
    fs::create_dir_all(copy.join("info"))?;
    fs::write(copy.join("info/alternates"), folder.as_os_str().as_encoded_bytes())
}

fn copy_file(entry: &DirEntry, copy: &Path, remap: &Remap, is_source: bool, is_used: bool) -> io::Result<()> {
    if entry.file_type().is_symlink() {
        return symlink(remap.inward_os(fs::read_link(entry.path())?.as_os_str()), copy);
    }
    let metadata = fs::symlink_metadata(entry.path())?;
    if !metadata.is_file() {
        return Ok(());
    }
    // Editable installs, scripts' first lines and build files all name the repo by its full path.
    let may_name_repo = !is_source && !remap.is_idle() && metadata.len() <= REMAPPED_BYTES;
    match may_name_repo.then(|| fs::read(entry.path())).transpose()? {
        Some(text) if !text.contains(&0) => fs::write(copy, remap.inward(&text))?,
        _ => drop(reflink_copy::reflink_or_copy(entry.path(), copy)?),
    }
    // A source that is put back has to look newer than what the last tree built from its patched form.
    fs::File::open(copy)?.set_modified(if is_source && is_used {
        SystemTime::now()
    } else {
        metadata.modified()?
    })?;
    fs::set_permissions(copy, metadata.permissions())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repo::{Repo, create};

    #[test]
    fn a_link_left_among_the_git_objects_is_not_written_through() {
        let dir = tempfile::tempdir().unwrap();
        let top = dir.path().canonicalize().unwrap();
        let repo = Repo { root: top.join("repo") };
        let outside = top.join("outside");
        fs::create_dir(&repo.root).unwrap();
        fs::write(repo.root.join("a"), "a").unwrap();
        fs::write(&outside, "mine").unwrap();
        create(&repo.root, "First").unwrap();
        let snapshot = Snapshot::take(&repo, &top.join("snapshot"), &[]).unwrap();
        let mut slot = Slot::new(&top.join("slot"), &repo.root, None).unwrap();
        slot.refresh(&snapshot).unwrap();

        let objects = slot.root.join(".git/objects");
        fs::write(objects.join("CACHEDIR.TAG"), "").unwrap();
        fs::remove_file(objects.join("info/alternates")).unwrap();
        symlink(&outside, objects.join("info/alternates")).unwrap();
        slot.refresh(&snapshot).unwrap();
        assert_eq!(fs::read_to_string(&outside).unwrap(), "mine");
        assert!(!objects.join("CACHEDIR.TAG").exists());
    }
}
