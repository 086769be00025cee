//! Writes and removes inside a tree from outside it. A test may have left links there, and none is followed.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use nix::sys::stat::{Mode as Bits, SFlag, mknod};

use crate::record::{File, Mode, Patch};
use crate::repo::UserEdits;

pub struct Placer<'a> {
    top: &'a Path,
    original: &'a Path,
    is_overlay: bool,
}

impl<'a> Placer<'a> {
    pub fn new(top: &'a Path, original: &'a Path, is_overlay: bool) -> Self {
        Self { top, original, is_overlay }
    }

    pub fn lay(&self, user_edits: &UserEdits, patch: &Patch) -> io::Result<()> {
        fs::create_dir_all(self.top)?;
        let mut new_since = user_edits.iter().filter(|(_, copy)| copy.is_none());
        new_since.try_for_each(|(path, _)| self.hide(path))?;
        for (path, copy) in user_edits.iter().filter_map(|(path, copy)| Some((path, copy.as_ref()?))) {
            let place = self.clear(path)?;
            match fs::read_link(copy) {
                Ok(target) => symlink(target, &place)?,
                Err(_) => reflink_copy::reflink_or_copy(copy, &place).and_then(|_| freshen(&place, 1))?,
            }
        }
        for (path, change) in &patch.files {
            match &change.after {
                Some(file) => self.write(Path::new(path), file)?,
                None => self.hide(Path::new(path))?,
            }
        }
        Ok(())
    }

    fn write(&self, path: &Path, file: &File) -> io::Result<()> {
        let place = self.clear(path)?;
        if file.mode == Mode::Symlink {
            return symlink(std::ffi::OsStr::from_bytes(&file.bytes), place);
        }
        fs::write(&place, &file.bytes)?;
        fs::set_permissions(
            &place,
            fs::Permissions::from_mode(if file.mode == Mode::Executable { 0o755 } else { 0o644 }),
        )?;
        freshen(&place, 2)
    }

    fn hide(&self, path: &Path) -> io::Result<()> {
        let place = self.clear(path)?;
        // An overlay reads the device 0:0 as "nothing here". Anyone may make that one.
        if self.is_overlay && fs::symlink_metadata(self.original.join(path)).is_ok() {
            mknod(&place, SFlag::S_IFCHR, Bits::empty(), 0)?;
        }
        Ok(())
    }

    /// Leaves nothing at `path`, and real folders above it.
    pub fn clear(&self, path: &Path) -> io::Result<PathBuf> {
        let mut place = self.top.to_owned();
        for name in path.parent().into_iter().flatten() {
            place.push(name);
            if !fs::symlink_metadata(&place).is_ok_and(|found| found.is_dir()) {
                remove(&place);
                fs::create_dir(&place)?;
            }
        }
        place = self.top.join(path);
        remove(&place);
        Ok(place)
    }
}

/// Build tools go by modification time. Python's is in whole seconds, so its files are dated ahead: a patch of
/// the same length could otherwise be taken for the source that was compiled a moment ago.
fn freshen(place: &Path, python_seconds: u64) -> io::Result<()> {
    let ahead = if place.extension().is_some_and(|ending| ending == "py") { python_seconds } else { 0 };
    fs::File::open(place)?.set_modified(SystemTime::now() + Duration::from_secs(ahead))
}

/// Removes whatever is at `path`, also folders that a test, or the kernel, left without permissions.
pub fn remove(path: &Path) {
    if fs::remove_file(path).is_ok() || fs::remove_dir_all(path).is_ok() {
        return;
    }
    let mut folders = vec![path.to_owned()];
    while let Some(folder) = folders.pop() {
        if fs::symlink_metadata(&folder).is_ok_and(|found| found.is_dir()) {
            _ = fs::set_permissions(&folder, fs::Permissions::from_mode(0o700));
            folders.extend(fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path()));
        }
    }
    _ = fs::remove_dir_all(path);
}
