//! Decides the system calls for which Landlock has no rule.
//!
//! A system call filter cannot read a path or an address. So the filter hands each such call to the supervisor, which
//! finds what it means and lets it go on or fails it. This stops mistakes. Code that swaps a path or an address while
//! the supervisor looks at it can get past.

use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::{fs, io, thread};

use libc::{c_int, c_long, seccomp_notif, seccomp_notif_addfd, seccomp_notif_resp};
use nix::errno::Errno;

use super::held_call::{CallAnswer, HeldCall};
use super::sockets::{self, SocketRules};
use super::{Access, landlock, metadata, syscalls};

/// Starts `command` under Landlock, and answers its calls for as long as the supervisor lives.
pub fn spawn(command: &mut Command, access: &Access) -> io::Result<Child> {
    // A filter holds for the thread that installs it, and the thread that answers must be free of this one.
    let start = || -> io::Result<_> {
        let listener = install()?;
        landlock::restrict(command, access, listener.is_some())?;
        Ok((command.spawn()?, listener))
    };
    let started = thread::scope(|scope| scope.spawn(start).join());
    let (child, listener) = started.map_err(|_| io::Error::other("the command could not be started"))??;
    if let Some(listener) = listener {
        let writable: Vec<_> = access.writable.iter().flat_map(fs::canonicalize).collect();
        let sockets = SocketRules::new(&access.network, &writable);
        thread::spawn(move || serve(&listener, &writable, sockets));
    }
    Ok(child)
}

/// `None` where the kernel lets no one answer: it allows one listener, and may forbid reading a child's memory.
fn install() -> io::Result<Option<OwnedFd>> {
    let ptrace_scope = fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
    if matches!(ptrace_scope.trim(), "2" | "3") {
        return Ok(None);
    }
    let filter = syscalls::notifying_filter(metadata::calls().chain(sockets::CALLS))?;
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_ptr().cast_mut().cast() };
    // With the second flag, a signal does not interrupt a call that is being looked at.
    let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
    nix::sys::prctl::set_no_new_privs()?;
    // SAFETY: `program` points at `filter`, whose instructions have the kernel's layout and are only read.
    let installed =
        unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program) };
    match Errno::result(installed) {
        Err(Errno::EBUSY) => Ok(None),
        // SAFETY: the call has returned a new descriptor, which nothing else owns.
        installed => Ok(Some(unsafe { OwnedFd::from_raw_fd(installed? as c_int) })),
    }
}

fn serve(listener: &OwnedFd, writable: &[PathBuf], mut sockets: SocketRules) {
    let listener = listener.as_raw_fd();
    loop {
        // SAFETY: the structure holds only numbers, and the kernel wants them zero.
        let mut notice: seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: this request writes one `seccomp_notif`.
        match Errno::result(unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut notice) }) {
            Ok(_) => {}
            // The caller was killed or interrupted meanwhile.
            Err(Errno::ENOENT | Errno::EINTR) => continue,
            // With the listener closed, the kernel fails every later call.
            Err(_) => return,
        }
        let call = HeldCall {
            number: c_long::from(notice.data.nr),
            arguments: notice.data.args,
            process: PathBuf::from(format!("/proc/{}", notice.pid)),
        };
        let judged = if sockets::CALLS.contains(&call.number) {
            sockets.judge(&call)
        } else {
            metadata::judge(&call, writable).map(|()| CallAnswer::GoOn)
        };
        answer(listener, notice.id, judged);
    }
}

fn answer(listener: c_int, id: u64, judged: Result<CallAnswer, Errno>) {
    let mut response = seccomp_notif_resp { id, val: 0, error: 0, flags: 0 };
    match judged {
        Ok(CallAnswer::GoOn) => response.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
        Ok(CallAnswer::Number(number)) => response.val = number,
        Ok(CallAnswer::Descriptor { descriptor, closes_on_exec }) => {
            let addition = seccomp_notif_addfd {
                id,
                flags: 0,
                srcfd: descriptor.as_raw_fd().cast_unsigned(),
                newfd: 0,
                newfd_flags: if closes_on_exec { libc::O_CLOEXEC.cast_unsigned() } else { 0 },
            };
            // SAFETY: this request reads one `seccomp_notif_addfd`.
            let added = unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_ADDFD, &addition) };
            match Errno::result(added) {
                Ok(number) => response.val = number.into(),
                Err(errno) => response.error = -(errno as c_int),
            }
        }
        Err(errno) => response.error = -(errno as c_int),
    }
    // SAFETY: this request reads one `seccomp_notif_resp`. It fails only if the caller is gone.
    unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_SEND, &mut response) };
}
