//! A trial's system call that waits for the supervisor's answer.

use std::fs;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use libc::{c_int, c_long};
use nix::errno::Errno;
use nix::fcntl::{OFlag, open, openat};
use nix::sys::stat::Mode;

pub struct HeldCall {
    pub number: c_long,
    pub arguments: [u64; 6],
    /// The caller's folder in /proc.
    pub process: PathBuf,
}

/// What becomes of a call that is not failed.
pub enum CallAnswer {
    GoOn,
    /// The call is not made, and returns this.
    Number(i64),
    /// The call is not made, and returns a copy of this descriptor.
    Descriptor {
        descriptor: OwnedFd,
        closes_on_exec: bool,
    },
}

impl HeldCall {
    pub fn memory(&self) -> Option<fs::File> {
        fs::File::open(self.process.join("mem")).ok()
    }

    /// Root in a container cannot look into a test that has become another user, such as a database's.
    pub fn is_of_other_user(&self) -> bool {
        fs::metadata(&self.process).is_ok_and(|it| it.uid() != nix::unistd::geteuid().as_raw())
    }

    /// Opens the file that the caller finds at `path` from its `descriptor`, without reading it.
    pub fn find_file(&self, descriptor: c_int, path: &Path, follows_link: bool) -> Result<fs::File, Errno> {
        let mut path = path.to_owned();
        // These would lead to the supervisor's own descriptors. C libraries use them for `lchmod` and the like.
        for (own, inner) in [("/proc/self", ""), ("/proc/thread-self", ""), ("/dev/fd", "fd")] {
            if let Ok(rest) = path.strip_prefix(own) {
                path = self.process.join(inner).join(rest);
            }
        }
        let flags = OFlag::O_PATH | OFlag::O_CLOEXEC;
        let start = match descriptor {
            _ if path.is_absolute() => PathBuf::from("/"),
            libc::AT_FDCWD => self.process.join("cwd"),
            descriptor => self.process.join(format!("fd/{descriptor}")),
        };
        let start = open(&start, flags, Mode::empty()).map_err(|_| Errno::EBADF)?;
        if path.as_os_str().is_empty() {
            return Ok(start.into());
        }
        let flags = if follows_link { flags } else { flags | OFlag::O_NOFOLLOW };
        openat(start, &path, flags, Mode::empty()).map(Into::into)
    }
}

/// Where an open file is, with every link resolved.
pub fn place_of(file: &fs::File) -> Option<PathBuf> {
    fs::read_link(format!("/proc/self/fd/{}", file.as_raw_fd())).ok()
}
