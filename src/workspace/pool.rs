//! What one debate's trees share: their folder, their isolation, and the copies that are used again.

use std::env;
use std::ffi::OsString;
use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;

use super::copy::{self, Slot};
use super::overlay::Overlays;
use super::place;
use crate::config::{Folders, Sandbox, Settings};
use crate::problem::{Attempt, Problem, Result};
use crate::record::{Confinement, Level, TreeKind};
use crate::repo::{self, Snapshot};

use crate::workspace::sandbox::{self, Network};

const TEMPORARY: &str = "tmp";

pub struct TreePool {
    pub snapshot: Arc<Snapshot>,
    pub(super) test_dir: String,
    pub(super) level: Level,
    pub(super) network: Network,
    /// Whether a tree can be put at the repo's own path.
    pub(super) has_mounts: bool,
    pub(super) wrapper: Vec<String>,
    pub(super) memory_mib: u64,
    pub hidden: Vec<PathBuf>,
    pub(super) environment: Vec<(OsString, OsString)>,
    /// The names of the variables that are not in `environment`.
    pub withheld: Vec<String>,
    pub(super) overlays: Overlays,
    /// Where the wrapper's container has the tree, if not at the tree's own path.
    pub(super) container_path: Option<PathBuf>,
    uses_copies: AtomicBool,
    folders_made: AtomicUsize,
    free_slots: Mutex<Vec<Slot>>,
    removals: Mutex<Vec<JoinHandle<()>>>,
    pub(super) folder: PathBuf,
    /// Holds the trees' temporary folders.
    temporary: PathBuf,
    /// This is held while the debate lives, so that another rdebate can tell a folder that a kill left behind.
    _lock: fs::File,
}

impl TreePool {
    pub(super) fn new(
        snapshot: Arc<Snapshot>,
        settings: &Settings,
        folders: &Folders,
        level: Level,
        has_mounts: bool,
        kind: TreeKind,
    ) -> Result<Self> {
        let wrapper = shlex::split(settings.wrapper.as_deref().unwrap_or_default())
            .ok_or_else(|| Problem::new("the `wrapper` setting has an unclosed quote").hint("close it"))?;
        let (folder, lock) = claim_folder(&folders.cache.join("trees"))?;
        let (mut environment, withheld) = sandbox::environment(&settings.pass_env);
        if !matches!(level, Level::Off | Level::Wrapper) {
            environment.extend(without_signing());
        }
        let mut editable = Vec::new();
        if !has_mounts {
            // Poetry would take a copy at another path for a new project, and make it an empty environment.
            let managed = env::current_dir().ok().and_then(|here| crate::runner::poetry_environment(&here));
            let managed = managed.filter(|_| env::var_os("VIRTUAL_ENV").is_none());
            environment.extend(managed.clone().map(|folder| ("VIRTUAL_ENV".into(), folder.into())));
            editable = copy::editable_installs(&snapshot.root, managed);
        }
        if !editable.is_empty() {
            // Remapped like any variable, these come before the environment's own way to the original.
            let own = env::var_os("PYTHONPATH");
            let folders = own.iter().flat_map(env::split_paths).chain(editable);
            environment.extend(env::join_paths(folders).map(|joined| ("PYTHONPATH".into(), joined)));
        }
        Ok(Self {
            temporary: temporary_folder(&folder, level),
            overlays: Overlays::new(&snapshot.root, &folder, level == Level::Namespaces),
            snapshot,
            test_dir: String::new(),
            level,
            network: Network {
                is_open: settings.sandbox != Sandbox::On || level == Level::Wrapper,
                services: settings.services.clone(),
            },
            has_mounts,
            wrapper,
            memory_mib: settings.trial_memory,
            hidden: sandbox::hidden_paths(&[&folders.config, &folders.data, &folders.cache]),
            environment,
            withheld,
            container_path: None,
            uses_copies: AtomicBool::new(kind == TreeKind::Copy),
            folders_made: AtomicUsize::new(0),
            free_slots: Mutex::default(),
            removals: Mutex::default(),
            folder,
            _lock: lock,
        })
    }

    pub fn confinement(&self) -> Confinement {
        let tree = if self.uses_copies.load(Relaxed) { TreeKind::Copy } else { TreeKind::Overlay };
        Confinement { level: self.level, network: self.network.is_open, tree }
    }

    pub fn services(&self) -> &[u16] {
        &self.network.services
    }

    /// All of the isolation that could change what a test does.
    pub fn conditions(&self) -> String {
        format!("{:?}", (self.level, &self.network, &self.wrapper, &self.withheld, self.memory_mib))
    }

    /// Whether `path` is in one of the trees.
    pub fn holds(&self, path: &str) -> bool {
        Path::new(path).starts_with(&self.folder) || Path::new(path).starts_with(&self.temporary)
    }

    /// Whether the trees are inside `folder`.
    pub fn lies_in(&self, folder: &Path) -> bool {
        self.folder.starts_with(folder)
    }

    /// Makes later trees copies, and returns whether they were overlays until now.
    pub fn turn_to_copies(&self) -> bool {
        !self.uses_copies.swap(true, Relaxed)
    }

    /// A copy that is equal to the disk, or `None` where trees are overlays.
    pub(super) fn take_slot(&self) -> Result<Option<Slot>> {
        self.uses_copies.load(Relaxed).then(|| self.take_copy()).transpose()
    }

    pub(super) fn take_copy(&self) -> Result<Slot> {
        let free = self.free_slots.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let seen_at = if self.has_mounts { Some(&self.snapshot.root) } else { self.container_path.as_ref() };
        let mut slot = match free {
            Some(slot) => slot,
            None => self.new_slot(self.new_folder(), seen_at)?,
        };
        slot.refresh(&self.snapshot)?;
        Ok(slot)
    }

    pub(super) fn new_folder(&self) -> PathBuf {
        self.folder.join(self.folders_made.fetch_add(1, Relaxed).to_string())
    }

    /// Where the tree that has `folder` keeps its temporary files.
    pub(super) fn temporary_of(&self, folder: &Path) -> PathBuf {
        self.temporary.join(folder.file_name().unwrap_or_default())
    }

    pub(super) fn new_slot(&self, folder: PathBuf, seen_at: Option<&PathBuf>) -> Result<Slot> {
        Slot::new(&folder, &self.snapshot.root, seen_at.cloned())
            .cannot(|| format!("make {}", folder.display()))
    }

    pub(super) fn recycle(&self, folder: PathBuf, slot: Option<Slot>) {
        self.free_slots.lock().unwrap_or_else(PoisonError::into_inner).extend(slot);
        let mut removals = self.removals.lock().unwrap_or_else(PoisonError::into_inner);
        removals.retain(|removal| !removal.is_finished());
        let folders = [self.temporary_of(&folder), folder];
        removals.push(std::thread::spawn(move || folders.iter().for_each(|folder| place::remove(folder))));
    }
}

impl Drop for TreePool {
    fn drop(&mut self) {
        let removals = self.removals.get_mut().unwrap_or_else(PoisonError::into_inner);
        removals.drain(..).for_each(|removal| _ = removal.join());
        remove_pool(&self.folder);
    }
}

/// A socket file's path may have only about 100 bytes, so a trial that cannot have a /tmp of its own gets a short path
/// inside the machine's. The link lets another rdebate remove it after a kill.
fn temporary_folder(pool_folder: &Path, level: Level) -> PathBuf {
    let inside = pool_folder.join(TEMPORARY);
    let short = || -> io::Result<PathBuf> {
        let private = fs::Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("rdebate").permissions(private).tempdir()?;
        let path = folder.path().canonicalize()?;
        symlink(&path, &inside)?;
        _ = folder.keep();
        Ok(path)
    };
    matches!(level, Level::Landlock | Level::Seatbelt).then(short).and_then(Result::ok).unwrap_or(inside)
}

fn remove_pool(folder: &Path) {
    if let Ok(temporary) = fs::read_link(folder.join(TEMPORARY)) {
        place::remove(&temporary);
    }
    place::remove(folder);
}

/// The variables that stop git from signing. The sandbox hides the user's keys, so a test's commit would fail.
fn without_signing() -> Vec<(OsString, OsString)> {
    let mut count: usize =
        env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0);
    let mut variables = Vec::new();
    for setting in repo::settings_that_sign() {
        variables.push((format!("GIT_CONFIG_KEY_{count}").into(), setting.into()));
        variables.push((format!("GIT_CONFIG_VALUE_{count}").into(), "false".into()));
        count += 1;
        variables.push(("GIT_CONFIG_COUNT".into(), count.to_string().into()));
    }
    variables
}

/// A new folder in `trees`, locked. Those that no rdebate holds any more are removed.
fn claim_folder(trees: &Path) -> Result<(PathBuf, fs::File)> {
    let hint = "make that folder writable, or set XDG_CACHE_HOME to one that is";
    try_claim_folder(trees)
        .cannot(|| format!("make a folder in {}", trees.display()))
        .map_err(|problem| problem.hint(hint))
}

fn try_claim_folder(trees: &Path) -> io::Result<(PathBuf, fs::File)> {
    DirBuilder::new().recursive(true).mode(0o700).create(trees)?;
    // No one sweeps while another has made a folder and not yet locked it.
    let turn = fs::File::open(trees)?;
    turn.lock()?;
    let mut abandoned = Vec::new();
    for entry in fs::read_dir(trees)?.flatten() {
        if let Ok(lock) = fs::File::open(entry.path())
            && lock.try_lock().is_ok()
        {
            abandoned.push((entry.path(), lock));
        }
    }
    let folder = tempfile::Builder::new().prefix("").tempdir_in(trees)?.keep().canonicalize()?;
    let lock = fs::File::open(&folder)?;
    lock.lock()?;
    drop(turn);
    for (path, _lock) in abandoned {
        remove_pool(&path);
    }
    Ok((folder, lock))
}
