//! The files on disk at one moment: HEAD plus private copies of those that differ from it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use super::checkout::Checkout;
use super::disk::{self, Stamp};
use super::folder_watch::{FolderWatch, WATCHED_FROM_FILES};
use super::stored::{self, Description, KeptAs, SnapshotFile};
use super::{Repo, git};
use crate::limits::KEPT_FILE_BYTES;
use crate::problem::{Attempt, Problem, Result};
use crate::record::{File, Files, Mode, Patch, Reserved};

const RESTORED_AT_ONCE: usize = 128;
/// A file that changes during each of this many attempts to copy it is left on disk.
const COPY_ATTEMPTS: usize = 5;

pub struct Snapshot {
    pub root: PathBuf,
    /// The repo itself comes first, and then those inside it.
    checkouts: Vec<Checkout>,
    entries: HashMap<PathBuf, SnapshotFile>,
    /// Those of `entries` that are UTF-8, which are all that a patch can name.
    paths: Vec<String>,
    pub uncommitted_files: usize,
    copies: PathBuf,
    /// rdebate's own folders, in case they lie inside the repo.
    excluded: Vec<PathBuf>,
    watch: Mutex<DiskWatch>,
}

/// What turns the disk back into the snapshot: for each path, a private copy, or `None` to remove it.
/// It only grows, so two of one length are equal.
pub type UserEdits = Arc<BTreeMap<PathBuf, Option<PathBuf>>>;

struct DiskWatch {
    user_edits: UserEdits,
    /// A folder's stamp changes when a file appears in it.
    folders: HashMap<PathBuf, Option<Stamp>>,
    scanned: Instant,
    /// A large repo has this from its first scan on.
    kernel: Option<FolderWatch>,
}

impl Snapshot {
    /// Takes a snapshot of `repo` without the `excluded` folders, and stores it in `folder`.
    pub fn take(repo: &Repo, folder: &Path, excluded: &[&Path]) -> Result<Self> {
        let mut snapshot = Self::empty(repo, folder, excluded);
        let mut waiting = vec![PathBuf::new()];
        while let Some(prefix) = waiting.pop() {
            snapshot.add(Checkout::open(&repo.root, prefix), &mut waiting)?;
        }
        snapshot.save(folder)?;
        Ok(snapshot.with_paths())
    }

    fn save(&self, folder: &Path) -> Result<()> {
        let describe = |each: &Checkout| (each.prefix.to_string_lossy().into_owned(), each.head.clone());
        let description = Description {
            checkouts: self.checkouts.iter().map(describe).collect(),
            uncommitted_files: self.uncommitted_files,
            files: self.entries.len(),
        };
        stored::save(folder, &description, &self.entries)
    }

    /// Makes `patch` part of the snapshot that is kept in `folder`. The disk, which lacks it, counts as edited since.
    pub fn lay(&mut self, patch: &Patch, folder: &Path) -> Result<()> {
        for (path, change) in &patch.files {
            let copy = self.copies.join(path);
            self.entries.remove(Path::new(path));
            let Some(file) = &change.after else { continue };
            let mode = if file.mode == Mode::Executable { 0o755 } else { 0o644 };
            let written = make_room(&copy).and_then(|()| match file.mode {
                Mode::Symlink => symlink(git::path(&file.bytes), &copy),
                _ => fs::write(&copy, &file.bytes)
                    .and_then(|()| fs::set_permissions(&copy, fs::Permissions::from_mode(mode))),
            });
            let stamp = written.and_then(|()| Stamp::of(&copy).ok_or(io::ErrorKind::NotFound.into()));
            let stamp = stamp.cannot(|| format!("write {}", copy.display()))?;
            self.entries.insert(path.into(), SnapshotFile { stamp, source: KeptAs::Copy });
        }
        self.save(folder)?;
        let repo = Repo { root: self.root.clone() };
        let excluded: Vec<_> = self.excluded.iter().map(|own| self.root.join(own)).collect();
        *self = Self::reopen(&repo, folder, &excluded.iter().map(PathBuf::as_path).collect::<Vec<_>>())?;
        Ok(())
    }

    /// The snapshot that was taken into `folder`, whatever the user has done since, or why it cannot be had.
    pub fn reopen(repo: &Repo, folder: &Path, excluded: &[&Path]) -> Result<Self> {
        let (Description { checkouts, uncommitted_files, .. }, entries) = stored::load(folder)?;
        let checkout = |(prefix, head): (String, _)| Checkout {
            dir: repo.root.join(&prefix),
            prefix: prefix.into(),
            head,
        };
        let checkouts = checkouts.into_iter().map(checkout).collect();
        let mut snapshot =
            Self { checkouts, entries, uncommitted_files, ..Self::empty(repo, folder, excluded) };
        for (path, entry) in &snapshot.entries {
            match entry.source {
                KeptAs::Copy if !snapshot.has_copy(path, entry) => {
                    return Err(stored::damaged(&snapshot.copies.join(path)));
                }
                KeptAs::OnDisk if !snapshot.is_untouched(path, entry) => {
                    let cause = format!("{} has changed, and the snapshot has no copy of it", path.display());
                    return Err(Problem::new(cause).hint(stored::ANEW));
                }
                _ => {}
            }
        }
        let watch = snapshot.watch.get_mut().unwrap_or_else(PoisonError::into_inner);
        let files = snapshot.entries.keys().map(PathBuf::as_path);
        watch_folders(&mut watch.folders, &repo.root, files.chain([Path::new(".git")]));
        // Files may have come to any folder.
        watch.folders.values_mut().for_each(|stamp| *stamp = None);
        snapshot.scan(&mut snapshot.watch.lock().unwrap_or_else(PoisonError::into_inner))?;
        Ok(snapshot.with_paths())
    }

    /// Copies the snapshot that is stored in one folder to another, where it can be reopened.
    pub fn duplicate(from: &Path, to: &Path) -> Result<()> {
        stored::duplicate(from, to)
    }

    /// The private copies of the snapshot that is stored in `folder`. Each may be a hard link that other debates
    /// share, so it is replaced and never edited.
    pub fn copies_in(folder: &Path) -> PathBuf {
        folder.join(stored::COPIES)
    }

    fn empty(repo: &Repo, folder: &Path, excluded: &[&Path]) -> Self {
        // Such a folder may not have been made yet.
        let inside = |path: &&Path| {
            let (made, real) = path.ancestors().find_map(|made| Some((made, made.canonicalize().ok()?)))?;
            Some(real.join(path.strip_prefix(made).ok()?).strip_prefix(&repo.root).ok()?.to_owned())
        };
        let watch = DiskWatch {
            user_edits: UserEdits::default(),
            folders: HashMap::new(),
            scanned: Instant::now(),
            kernel: None,
        };
        Self {
            root: repo.root.clone(),
            checkouts: Vec::new(),
            entries: HashMap::new(),
            paths: Vec::new(),
            uncommitted_files: 0,
            copies: Self::copies_in(folder),
            excluded: excluded.iter().filter_map(inside).collect(),
            watch: Mutex::new(watch),
        }
    }

    fn with_paths(mut self) -> Self {
        self.paths = self.entries.keys().filter_map(|path| path.to_str().map(Into::into)).collect();
        self.paths.sort_unstable();
        self
    }

    pub fn head(&self) -> Option<String> {
        self.checkouts.first()?.head.clone()
    }

    pub(super) fn copied_paths(&self) -> Vec<String> {
        let copied = self.entries.iter().filter(|(_, entry)| matches!(entry.source, KeptAs::Copy));
        copied.map(|(path, _)| path.to_string_lossy().into()).collect()
    }

    fn add(&mut self, checkout: Checkout, nested: &mut Vec<PathBuf>) -> Result<()> {
        // Stamps come before git's word on what is modified, so that an edit in between shows in one or the other.
        let indexed = checkout.indexed()?;
        let stamps = on_all_cores(&indexed, |indexed| Some(Stamp::of(&self.root.join(&indexed.path))));
        let folders = &mut self.watch.get_mut().unwrap_or_else(PoisonError::into_inner).folders;
        watch_folders(
            folders,
            &self.root,
            indexed.iter().map(|indexed| &*indexed.path).chain([&*checkout.prefix.join(".git")]),
        );
        let (modified, others) = thread::scope(|scope| {
            let others = scope.spawn(|| Ok((self.untracked(&checkout)?, checkout.converted()?)));
            (checkout.modified(), others.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        let modified = modified?;
        let (untracked, converted) = others?;
        let folders = &mut self.watch.get_mut().unwrap_or_else(PoisonError::into_inner).folders;
        watch_folders(folders, &self.root, untracked.iter().map(PathBuf::as_path));

        let mut unsure: HashSet<PathBuf> = untracked.into_iter().collect();
        self.uncommitted_files += unsure.union(&modified).count();
        unsure.extend(modified.into_iter().chain(converted));
        for (indexed, stamp) in indexed.into_iter().zip(stamps) {
            match (indexed.blob, stamp) {
                (Some(id), Some(stamp)) if stamp.file_mode().is_some() && !unsure.contains(&indexed.path) => {
                    let source = KeptAs::Blob { checkout: self.checkouts.len(), id };
                    self.entries.insert(indexed.path, SnapshotFile { stamp, source });
                }
                _ => _ = unsure.insert(indexed.path),
            }
        }
        for path in unsure {
            match self.copy(&path)? {
                Some(entry) => _ = self.entries.insert(path, entry),
                None if self.root.join(&path).join(".git").exists() => nested.push(path),
                None => {}
            }
        }
        self.checkouts.push(checkout);
        Ok(())
    }

    fn untracked(&self, checkout: &Checkout) -> Result<Vec<PathBuf>> {
        let mut generated = HashMap::new();
        let mut paths = checkout.untracked()?;
        paths.retain(|path| {
            let mut folders = path.ancestors().skip(1).take_while(|folder| *folder != checkout.prefix);
            !folders.any(|folder| {
                *generated
                    .entry(folder.to_owned())
                    .or_insert_with(|| self.excludes(folder) || disk::is_generated(&self.root.join(folder)))
            })
        });
        Ok(paths)
    }

    /// Makes a private copy of the file at `path`. Returns `None` where there is no file.
    fn copy(&self, path: &Path) -> Result<Option<SnapshotFile>> {
        let (original, copy) = (self.root.join(path), self.copies.join(path));
        for _ in 0..COPY_ATTEMPTS {
            let Some(stamp) = Stamp::of(&original).filter(|stamp| stamp.file_mode().is_some()) else {
                return Ok(None);
            };
            let is_link = stamp.file_mode() == Some(Mode::Symlink);
            if stamp.size > KEPT_FILE_BYTES || (!is_link && fs::File::open(&original).is_err()) {
                return Ok(Some(SnapshotFile { stamp, source: KeptAs::OnDisk }));
            }
            let copied = make_room(&copy).and_then(|()| {
                if is_link {
                    symlink(fs::read_link(&original)?, &copy)
                } else {
                    reflink_copy::reflink_or_copy(&original, &copy).map(drop)
                }
            });
            if Stamp::of(&original) == Some(stamp) {
                copied
                    .cannot(|| format!("keep a copy of {} in {}", path.display(), self.copies.display()))?;
                return Ok(Some(SnapshotFile { stamp, source: KeptAs::Copy }));
            }
        }
        // Something writes to it all the time, as to a log.
        Ok(Stamp::of(&original).map(|stamp| SnapshotFile { stamp, source: KeptAs::OnDisk }))
    }

    /// What the user has edited since the snapshot, as of at most `age` ago.
    pub fn user_edits(&self, age: Duration) -> Result<UserEdits> {
        let asked = Instant::now();
        let mut watch = self.watch.lock().unwrap_or_else(PoisonError::into_inner);
        // Trials that end together share one scan.
        if watch.scanned + age < asked {
            // What the kernel has told is lost with a scan that fails.
            self.scan(&mut watch).inspect_err(|_| watch.kernel = None)?;
        }
        Ok(watch.user_edits.clone())
    }

    fn scan(&self, watch: &mut DiskWatch) -> Result<()> {
        let began = Instant::now();
        let entries = self.maybe_edited(watch);
        let changed = on_all_cores(&entries, |&(path, entry)| {
            let changed = !matches!(entry.source, KeptAs::OnDisk) && !self.is_untouched(path, entry);
            (changed && !watch.user_edits.contains_key(path)).then_some((path.as_path(), entry))
        });
        // Files are restored in batches, since a switch of branch changes thousands of files.
        changed.chunks(RESTORED_AT_ONCE).try_for_each(|batch| self.restore(batch))?;
        for (path, _) in changed {
            Arc::make_mut(&mut watch.user_edits).insert(path.to_owned(), Some(self.copies.join(path)));
        }
        let mut files_came_or_went = false;
        for (folder, stamp) in &mut watch.folders {
            let now = Stamp::of(&self.root.join(folder));
            files_came_or_went |= std::mem::replace(stamp, now) != now;
        }
        for checkout in self.checkouts.iter().filter(|each| files_came_or_went && each.dir.is_dir()) {
            let indexed = checkout.indexed()?.into_iter().map(|indexed| indexed.path);
            for path in
                indexed.chain(self.untracked(checkout)?).filter(|path| !self.entries.contains_key(path))
            {
                if Stamp::of(&self.root.join(&path)).is_some_and(|stamp| stamp.file_mode().is_some()) {
                    watch_folders(&mut watch.folders, &self.root, [&*path].into_iter());
                    Arc::make_mut(&mut watch.user_edits).insert(path, None);
                }
            }
        }
        watch.scanned = began;
        Ok(())
    }

    /// The files that may have changed since the last scan: all of them, unless the kernel can tell.
    fn maybe_edited(&self, watch: &mut DiskWatch) -> Vec<(&PathBuf, &SnapshotFile)> {
        let told = watch.kernel.as_mut().and_then(FolderWatch::take_changes);
        if let Some(changed) = told.filter(|changed| !changed.has_folders) {
            return changed.paths.iter().filter_map(|path| self.entries.get_key_value(path)).collect();
        }
        if self.entries.len() >= WATCHED_FROM_FILES {
            let kernel = watch.kernel.get_or_insert_with(|| FolderWatch::new(&self.root));
            watch.folders.keys().for_each(|folder| kernel.add(folder));
        }
        self.entries.iter().collect()
    }

    fn is_untouched(&self, path: &Path, entry: &SnapshotFile) -> bool {
        Stamp::of(&self.root.join(path)) == Some(entry.stamp)
    }

    /// A file that was as in HEAD gets its copy only now that the user has changed it.
    fn restore(&self, changed: &[(&Path, &SnapshotFile)]) -> Result<()> {
        for (index, checkout) in self.checkouts.iter().enumerate() {
            let wanted = changed.iter().filter_map(|&(path, entry)| match &entry.source {
                KeptAs::Blob { checkout, id } if *checkout == index && !self.has_copy(path, entry) => {
                    Some(((path, entry.stamp), (id.as_str(), entry.stamp.size)))
                }
                _ => None,
            });
            let (files, blobs): (Vec<_>, Vec<_>) = wanted.unzip();
            if files.is_empty() {
                continue;
            }
            for ((path, stamp), bytes) in files.into_iter().zip(checkout.contents(&blobs)) {
                let bytes = bytes.ok_or_else(|| {
                    let cause = "has changed since the snapshot, and git cannot give its old content back";
                    Problem::new(format!("{} {cause}", path.display())).hint(stored::ANEW)
                })?;
                let copy = self.copies.join(path);
                write_copy(&copy, &bytes, stamp).cannot(|| format!("write {}", copy.display()))?;
            }
        }
        Ok(())
    }

    fn has_copy(&self, path: &Path, entry: &SnapshotFile) -> bool {
        Stamp::of(&self.copies.join(path)).is_some_and(|copy| copy.size == entry.stamp.size)
    }

    /// The user's edits since the snapshot, to be laid over the disk that already has them: that dates them
    /// after whatever the baseline has built.
    pub fn edited_files(&self) -> Result<UserEdits> {
        let user_edits = self.user_edits(Duration::ZERO)?;
        let on_disk = user_edits.keys().map(|path| (path, self.root.join(path)));
        let files = on_disk.filter(|(_, file)| Stamp::of(file).is_some_and(|now| now.file_mode().is_some()));
        Ok(Arc::new(files.map(|(path, file)| (path.clone(), Some(file))).collect()))
    }

    /// Which of `paths` count as ignored, looking for generated folders under `tree`. A folder ends in `/`.
    pub fn ignored(&self, tree: &Path, paths: &[PathBuf]) -> Result<HashSet<PathBuf>> {
        let is_generated = |path: &Path| {
            !self.holds_files_under(path)
                && [tree, &self.root].iter().any(|top| disk::is_generated(&top.join(path)))
        };
        let mut ignored: HashSet<_> = paths.iter().filter(|path| is_generated(path)).cloned().collect();
        let owner = |path: &Path| {
            let holds = |each: &&Checkout| path.starts_with(&each.prefix) && path != each.prefix;
            self.checkouts.iter().filter(holds).map(|each| &each.prefix).max()
        };
        for checkout in &self.checkouts {
            let own = paths.iter().map(PathBuf::as_path).filter(|path| owner(path) == Some(&checkout.prefix));
            let own: Vec<_> = own.filter(|path| !self.holds_files_under(path)).collect();
            if !own.is_empty() {
                ignored.extend(checkout.ignored(&own)?);
            }
        }
        Ok(ignored)
    }

    /// Whether `folder` is one of rdebate's own.
    pub fn excludes(&self, folder: &Path) -> bool {
        self.excluded.iter().any(|own| own == folder)
    }

    pub fn holds_files_under(&self, folder: &Path) -> bool {
        let prefix = format!("{}/", folder.to_string_lossy().trim_end_matches('/'));
        let first = self.paths.partition_point(|path| *path < prefix);
        self.paths.get(first).is_some_and(|path| path.starts_with(&prefix))
    }
}

impl Files for Snapshot {
    fn paths(&self) -> &[String] {
        &self.paths
    }

    fn read(&self, path: &str) -> Option<File> {
        let path = Path::new(path);
        let entry = self.entries.get(path)?;
        let on_disk = disk::read(&self.root.join(path));
        if self.is_untouched(path, entry) {
            return on_disk.ok()?;
        }
        self.restore(&[(path, entry)]).ok()?;
        disk::read(&self.copies.join(path)).ok()?
    }

    fn bytes(&self, path: &str) -> Option<Arc<[u8]>> {
        let stamp = self.entries.get(Path::new(path))?.stamp;
        let is_link = stamp.file_mode() == Some(Mode::Symlink);
        let unchanged = || disk::read_unchanged(&self.root.join(path), stamp).map(Arc::from);
        if is_link { None } else { unchanged().or_else(|| Some(self.read(path)?.bytes)) }
    }

    fn reserved(&self, path: &str) -> Option<Reserved> {
        let path = Path::new(path);
        if let Some(file) = path.ancestors().find(|above| self.entries.contains_key(*above)) {
            return Some(Reserved::Taken(file.display().to_string()));
        }
        let folders = path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
        let along: Vec<_> = folders.map(|folder| folder.join("")).chain([path.to_owned()]).collect();
        let is_link = |above: &Path| self.root.join(above).is_symlink();
        if path.ancestors().take(along.len()).any(is_link) {
            Some(Reserved::BehindLink)
        } else if self.ignored(&self.root, &along).is_ok_and(|ignored| !ignored.is_empty()) {
            Some(Reserved::Ignored)
        } else {
            self.root.join(path).is_dir().then_some(Reserved::Folder)
        }
    }
}

fn watch_folders<'a>(
    folders: &mut HashMap<PathBuf, Option<Stamp>>,
    root: &Path,
    files: impl Iterator<Item = &'a Path>,
) {
    for file in files {
        for folder in file.ancestors().skip(1) {
            if folders.contains_key(folder) {
                break;
            }
            folders.insert(folder.to_owned(), Stamp::of(&root.join(folder)));
        }
    }
}

/// Writes a private copy so that a reader finds all of it or none.
fn write_copy(copy: &Path, bytes: &[u8], stamp: Stamp) -> io::Result<()> {
    let folder = copy.parent().ok_or(io::ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    let staged = tempfile::Builder::new().make_in(folder, |staged| match stamp.file_mode() {
        Some(Mode::Symlink) => symlink(git::path(bytes), staged),
        _ => fs::write(staged, bytes)
            .and_then(|()| fs::set_permissions(staged, fs::Permissions::from_mode(stamp.mode))),
    });
    Ok(staged?.persist(copy)?)
}

fn make_room(path: &Path) -> io::Result<()> {
    _ = fs::remove_file(path);
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

/// `filter_map`, in order, with a thread for each core when there is enough to share.
fn on_all_cores<'a, T: Sync, R: Send>(items: &'a [T], work: impl Fn(&'a T) -> Option<R> + Sync) -> Vec<R> {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| {
        let shares = items.chunks(items.len().div_ceil(cores).max(2000));
        let workers: Vec<_> =
            shares.map(|share| scope.spawn(|| share.iter().filter_map(&work).collect::<Vec<_>>())).collect();
        let results = workers.into_iter().map(|worker| worker.join());
        results.flat_map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}
