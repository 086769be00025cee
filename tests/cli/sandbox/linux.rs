//! Takes things away from a process, as only Linux can.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::{fs, io};

use nix::mount::{MsFlags, mount};
use nix::sched::{CloneFlags, unshare};
use nix::unistd::{getegid, geteuid};
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

/// The kernel is asked what it allows, since rdebate's own answer is under test.
pub static HAS_NAMESPACES: LazyLock<bool> = LazyLock::new(|| {
    let mut shell = Command::new("sh");
    mount_privately(shell.args(["-c", ":"]), std::env::temp_dir());
    shell.status().is_ok()
});

/// Below 1 if the kernel has no Landlock.
pub fn landlock_version() -> libc::c_long {
    // SAFETY: with this flag the call reads nothing, and returns Landlock's version.
    unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0, 0, 1) }
}

pub fn refuse(command: &mut Command, calls: &[libc::c_long]) {
    let calls = calls.iter().map(|call| (*call, Vec::new())).collect();
    let (refused, processor) = (SeccompAction::Errno(libc::EPERM as u32), std::env::consts::ARCH.try_into());
    let filter = SeccompFilter::new(calls, SeccompAction::Allow, refused, processor.unwrap());
    let filter = BpfProgram::try_from(filter.unwrap()).unwrap();
    // SAFETY: applying a compiled filter makes only system calls.
    unsafe {
        command.pre_exec(move || seccompiler::apply_filter(&filter).map_err(|_| io::Error::last_os_error()))
    };
}

pub fn mount_privately(command: &mut Command, at: PathBuf) {
    mount_with(command, at, MsFlags::empty(), "");
}

/// An empty file system, which only `command` sees.
pub fn mount_with(command: &mut Command, at: PathBuf, flags: MsFlags, options: &'static str) {
    let (uid, gid) = (format!("{0} {0} 1", geteuid()), format!("{0} {0} 1", getegid()));
    let prepare = move || {
        if unshare(CloneFlags::CLONE_NEWNS).is_err() {
            unshare(CloneFlags::CLONE_NEWNS | CloneFlags::CLONE_NEWUSER)?;
            fs::write("/proc/self/setgroups", "deny")?;
            fs::write("/proc/self/uid_map", &uid)?;
            fs::write("/proc/self/gid_map", &gid)?;
        }
        mount(None::<&str>, "/", None::<&str>, MsFlags::MS_REC | MsFlags::MS_PRIVATE, None::<&str>)?;
        Ok(mount(Some("tmpfs"), &at, Some("tmpfs"), flags, Some(options))?)
    };
    // SAFETY: the closure makes only system calls; short paths are put together on the stack.
    unsafe { command.pre_exec(prepare) };
}
