//! Hears from the kernel which files change, so that a large tree need not be searched for them.
//!
//! Only Linux tells of a change before the call that made it has returned, and only on a disk of its own.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// A smaller tree is searched sooner than it is watched.
pub const WATCHED_FROM_FILES: usize = 2000;

/// What has changed in the watched folders, by paths from their top.
#[derive(Debug, Default)]
pub struct ChangedPaths {
    pub paths: BTreeSet<PathBuf>,
    /// Whether a folder came, went or moved, so that all below it has changed too.
    pub has_folders: bool,
}

impl ChangedPaths {
    /// Whether a search for the changes has to look at `path`: it has changed, or lies above or below what has.
    pub fn concern(&self, path: &Path) -> bool {
        let next = self.paths.range(path.to_owned()..).next();
        next.is_some_and(|next| next.starts_with(path))
            || path.ancestors().any(|above| self.paths.contains(above))
    }
}

pub use system::FolderWatch;

#[cfg(target_os = "linux")]
mod system {
    use std::collections::HashMap;
    use std::path::{Path, PathBuf};

    use nix::errno::Errno;
    use nix::sys::inotify::{AddWatchFlags as Kinds, InitFlags, Inotify, WatchDescriptor};
    use nix::sys::statfs::{self, FsType};

    use super::ChangedPaths;

    const ZFS: FsType = FsType(0x2fc1_2fc1);
    /// A network's or a virtual machine's shared folder says nothing of changes from its other side.
    const LOCAL: [FsType; 7] = [
        statfs::EXT4_SUPER_MAGIC,
        FsType(libc::XFS_SUPER_MAGIC as _),
        statfs::BTRFS_SUPER_MAGIC,
        statfs::F2FS_SUPER_MAGIC,
        statfs::TMPFS_MAGIC,
        statfs::OVERLAYFS_SUPER_MAGIC,
        ZFS,
    ];

    pub struct FolderWatch {
        top: PathBuf,
        /// This is `None` once some folder could not be watched.
        inotify: Option<Inotify>,
        folders: HashMap<WatchDescriptor, PathBuf>,
    }

    impl FolderWatch {
        pub fn new(top: &Path) -> Self {
            let inotify = Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC).ok();
            Self { top: top.into(), inotify, folders: HashMap::new() }
        }

        /// Watches what is directly in `folder`, a path from the top.
        pub fn add(&mut self, folder: &Path) {
            let Some(inotify) = &self.inotify else { return };
            // A write through a memory map is told only when its file is closed.
            let kinds = Kinds::IN_MODIFY | Kinds::IN_CLOSE_WRITE | Kinds::IN_ATTRIB | Kinds::IN_MOVE;
            let kinds =
                kinds | Kinds::IN_CREATE | Kinds::IN_DELETE | Kinds::IN_MOVE_SELF | Kinds::IN_DELETE_SELF;
            let path = self.top.join(folder);
            let is_local = || statfs::statfs(&path).is_ok_and(|disk| LOCAL.contains(&disk.filesystem_type()));
            match inotify.add_watch(&path, kinds | Kinds::IN_ONLYDIR | Kinds::IN_DONT_FOLLOW) {
                Ok(watch) if is_local() => _ = self.folders.insert(watch, folder.into()),
                // The folder above tells when there is something here to read.
                Err(Errno::ENOENT | Errno::ENOTDIR | Errno::EACCES) => {}
                _ => self.inotify = None,
            }
        }

        /// What has changed since this was last asked, or `None` if that is not known.
        pub fn take_changes(&mut self) -> Option<ChangedPaths> {
            let mut changed = ChangedPaths::default();
            let mut is_whole = true;
            loop {
                let events = match self.inotify.as_ref()?.read_events() {
                    Err(Errno::EAGAIN) => return is_whole.then_some(changed),
                    events => events.ok()?,
                };
                for event in events {
                    is_whole &= !event.mask.contains(Kinds::IN_Q_OVERFLOW);
                    let Some(folder) = self.folders.get(&event.wd) else { continue };
                    changed.has_folders |= event.name.is_none() || event.mask.contains(Kinds::IN_ISDIR);
                    changed.paths.insert(event.name.map_or_else(|| folder.clone(), |name| folder.join(name)));
                }
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::path::Path;

    use super::ChangedPaths;

    /// It never knows what has changed.
    pub struct NoWatch;
    pub use NoWatch as FolderWatch;

    impl NoWatch {
        pub fn new(_top: &Path) -> Self {
            Self
        }

        pub fn add(&mut self, _folder: &Path) {}

        pub fn take_changes(&mut self) -> Option<ChangedPaths> {
            None
        }
    }
}
