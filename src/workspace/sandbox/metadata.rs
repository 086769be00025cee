//! Stops changes to the permissions, owner, times and extended attributes of files outside a trial's own folders.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, FileTypeExt, MetadataExt};
use std::path::PathBuf;

use libc::{c_int, c_long};
use nix::errno::Errno;

use super::held_call::{HeldCall, place_of};

/// This is how a read-only mount answers, so that tests meet the same error under either kind of isolation.
const REFUSED: Errno = Errno::EROFS;

/// How a call's arguments name its file.
#[derive(Clone, Copy)]
enum FileArgument {
    Descriptor,
    Path,
    /// A path whose last part is not followed if it is a symbolic link.
    LinkPath,
    /// A folder's descriptor and a path from there, with the place of the call's flags if it has any.
    At(Option<usize>),
}

/// Calls that are newer than some of libc's tables have one number on every processor.
const FCHMODAT2: c_long = 452;
const SETXATTRAT: c_long = 463;
const REMOVEXATTRAT: c_long = 466;
const FILE_SETATTR: c_long = 469;

const CALLS: &[(c_long, FileArgument)] = &[
    (libc::SYS_fchmod, FileArgument::Descriptor),
    (libc::SYS_fchmodat, FileArgument::At(None)),
    (FCHMODAT2, FileArgument::At(Some(3))),
    (libc::SYS_fchown, FileArgument::Descriptor),
    (libc::SYS_fchownat, FileArgument::At(Some(4))),
    (libc::SYS_utimensat, FileArgument::At(Some(3))),
    (libc::SYS_setxattr, FileArgument::Path),
    (libc::SYS_lsetxattr, FileArgument::LinkPath),
    (libc::SYS_fsetxattr, FileArgument::Descriptor),
    (SETXATTRAT, FileArgument::At(Some(2))),
    (libc::SYS_removexattr, FileArgument::Path),
    (libc::SYS_lremovexattr, FileArgument::LinkPath),
    (libc::SYS_fremovexattr, FileArgument::Descriptor),
    (REMOVEXATTRAT, FileArgument::At(Some(2))),
    (FILE_SETATTR, FileArgument::At(Some(4))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chmod, FileArgument::Path),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chown, FileArgument::Path),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_lchown, FileArgument::LinkPath),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_utime, FileArgument::Path),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_utimes, FileArgument::Path),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_futimesat, FileArgument::At(None)),
];

pub fn calls() -> impl Iterator<Item = c_long> {
    CALLS.iter().map(|(number, _)| *number)
}

/// An error is what the call is to fail with.
pub fn judge(call: &HeldCall, writable: &[PathBuf]) -> Result<(), Errno> {
    let Some(memory) = call.memory() else {
        // The kernel keeps another user from changing root's files.
        return if call.is_of_other_user() { Ok(()) } else { Err(REFUSED) };
    };
    let file = find_file(call, &memory)?;
    let place = place_of(&file).ok_or(REFUSED)?;
    let metadata = file.metadata().map_err(|_| REFUSED)?;
    // A pipe, a socket or a file that is only in memory is no one else's.
    let has_no_name = place.is_relative() || metadata.nlink() == 0;
    // Scripts run `touch /dev/null`, and a device's times mean nothing.
    let touches_device = call.number == libc::SYS_utimensat && metadata.file_type().is_char_device();
    let is_own = writable.iter().any(|folder| place.starts_with(folder));
    let is_shared_memory = place.parent().is_some_and(|folder| folder.starts_with("/dev/shm"));
    if is_own || is_shared_memory || has_no_name || touches_device { Ok(()) } else { Err(REFUSED) }
}

fn find_file(call: &HeldCall, memory: &fs::File) -> Result<fs::File, Errno> {
    let (_, naming) = CALLS.iter().find(|(known, _)| *known == call.number).ok_or(Errno::ENOSYS)?;
    let arguments = call.arguments;
    let (descriptor, address, follows) = match *naming {
        FileArgument::Descriptor => (arguments[0] as c_int, 0, true),
        FileArgument::Path => (libc::AT_FDCWD, arguments[0], true),
        FileArgument::LinkPath => (libc::AT_FDCWD, arguments[0], false),
        FileArgument::At(place) => {
            let flags = place.map_or(0, |place| arguments[place] as c_int);
            (arguments[0] as c_int, arguments[1], flags & libc::AT_SYMLINK_NOFOLLOW == 0)
        }
    };
    let path = if address == 0 { PathBuf::new() } else { read_path(memory, address)? };
    call.find_file(descriptor, &path, follows)
}

fn read_path(memory: &fs::File, address: u64) -> Result<PathBuf, Errno> {
    let mut bytes = [0; libc::PATH_MAX as usize];
    let read = memory.read_at(&mut bytes, address).map_err(|_| Errno::EFAULT)?;
    let length = bytes[..read].iter().position(|byte| *byte == 0).ok_or(Errno::ENAMETOOLONG)?;
    Ok(OsStr::from_bytes(&bytes[..length]).into())
}
