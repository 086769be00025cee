//! The strongest isolation: private mounts, processes and network, with everything else read-only.

use std::ffi::CString;
use std::fmt::Display;
use std::fs::{self, OpenOptions};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};

use nix::mount::{MntFlags, MsFlags, mount, umount2};
use nix::sched::{CloneFlags, unshare};
use nix::sys::signal::Signal;
use nix::unistd::{ForkResult, fork, getegid, geteuid};
use walkdir::WalkDir;

use super::relay::Relay;
use super::{Mount, MountKind, Network, Otherwise, capabilities, syscalls};

const DEVICES: [&str; 6] = ["null", "zero", "full", "random", "urandom", "tty"];

pub fn mount_only(mounts: &[Mount]) -> io::Result<()> {
    unshare_as_self(CloneFlags::CLONE_NEWNS)?;
    mount_all(mounts).map(drop)
}

/// Returns in the first process of the new PID namespace, whose end is the end of all the others.
pub fn enter(mounts: &[Mount], network: &Network, memory_mib: u64) -> io::Result<()> {
    let sockets = listening_sockets();
    let needs_relay = !network.is_open && !network.services.is_empty();
    let relay =
        needs_relay.then(Relay::start).transpose().map_err(failed("start the relay to your services"))?;
    let mut kinds = CloneFlags::CLONE_NEWNS | CloneFlags::CLONE_NEWPID | CloneFlags::CLONE_NEWIPC;
    kinds.set(CloneFlags::CLONE_NEWNET, !network.is_open);
    unshare_as_self(kinds)?;
    // SAFETY: the supervisor has started no thread yet.
    if let ForkResult::Parent { child } = unsafe { fork() }? {
        _ = nix::sys::wait::waitpid(child, None);
        std::process::exit(0);
    }
    nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?;

    let service_files = network.socket_files();
    let services: Vec<_> =
        service_files.iter().filter_map(|at| Some((at, NamespaceHandle::on(at).ok()?))).collect();
    let Mounted { writable, overlaid } = mount_all(mounts)?;
    // A read-only mount does not stop a connection to a socket on it; an overlay does.
    for socket in sockets.iter().filter(|socket| !overlaid.iter().any(|own| socket.starts_with(own))) {
        _ = bind(Path::new("/dev/null"), socket);
    }
    for (at, socket) in services {
        if !at.exists() {
            fs::File::create(at)?;
        }
        bind(Path::new(&socket.name()), at).map_err(failed(format!("mount {}", at.display())))?;
    }
    set_read_only(Path::new("/"), true)?;
    writable.iter().try_for_each(|own| set_read_only(own, false))?;
    own_devices(memory_mib)?;
    own_proc()?;
    if !network.is_open {
        raise_loopback().map_err(failed("bring up loopback"))?;
    }
    if let Some(relay) = relay {
        relay.open(&network.services).map_err(failed("open the ports of your services"))?;
    }
    capabilities::drop_most()?;
    syscalls::apply(&syscalls::filter(syscalls::Sockets::AllButVsock)?)
}

fn failed<E: Display>(action: impl Display) -> impl FnOnce(E) -> io::Error {
    move |error| io::Error::other(format!("cannot {action}: {error}"))
}

/// Root needs no user namespace, and in one could not work on other users' files.
fn unshare_as_self(kinds: CloneFlags) -> io::Result<()> {
    let (uid, gid) = (geteuid(), getegid());
    if unshare(kinds).is_err() {
        unshare(kinds | CloneFlags::CLONE_NEWUSER).map_err(failed("make namespaces"))?;
        let maps = [
            ("setgroups", "deny".into()),
            ("uid_map", format!("{uid} {uid} 1")),
            ("gid_map", format!("{gid} {gid} 1")),
        ];
        for (name, content) in maps {
            fs::write(format!("/proc/self/{name}"), content).map_err(failed("set up a user namespace"))?;
        }
    }
    let private = mount(None::<&str>, "/", None::<&str>, MsFlags::MS_REC | MsFlags::MS_PRIVATE, None::<&str>);
    private.map_err(failed("make mounts private"))
}

/// Keeps a path reachable after a mount has covered it, under a name that needs no escaping in mount options.
struct NamespaceHandle(fs::File);

impl NamespaceHandle {
    fn on(path: &Path) -> io::Result<Self> {
        let opened = OpenOptions::new().read(true).custom_flags(libc::O_PATH).open(path);
        opened.map(Self).map_err(failed(format!("open {}", path.display())))
    }

    fn name(&self) -> String {
        format!("/proc/self/fd/{}", self.0.as_raw_fd())
    }
}

#[derive(Default)]
struct Mounted<'a> {
    /// The places that are now the command's own to write in.
    writable: Vec<&'a Path>,
    /// The mounts among them that show what was there before.
    overlaid: Vec<&'a Path>,
}

fn mount_all(mounts: &[Mount]) -> io::Result<Mounted<'_>> {
    let mut ready = Vec::new();
    for mount in mounts {
        let sources = match &mount.kind {
            MountKind::Overlay { warm, upper, work, .. } => {
                [upper, work].into_iter().chain(warm).chain([&mount.at]).collect()
            }
            MountKind::Bind(source) => vec![source],
            MountKind::Reveal => vec![&mount.at],
            MountKind::Hide => Vec::new(),
        };
        ready.push((
            mount,
            sources.into_iter().map(|path| NamespaceHandle::on(path)).collect::<io::Result<Vec<_>>>()?,
        ));
    }
    ready.sort_by_key(|(mount, _)| mount.at.components().count());
    let mut done = Mounted::default();
    for (Mount { at, kind }, handles) in ready {
        let names: Vec<_> = handles.iter().map(NamespaceHandle::name).collect();
        let mounted = match (kind, &names[..]) {
            (MountKind::Overlay { otherwise, .. }, [upper, work, lower @ ..]) => {
                match fs::create_dir_all(at).and_then(|()| overlay(at, lower, upper, work)) {
                    Err(_) if *otherwise == Otherwise::LeaveReadOnly => continue,
                    Err(_) if *otherwise == Otherwise::StartEmpty => bind(Path::new(upper), at),
                    mounted => mounted.map(|()| done.overlaid.push(at)),
                }
            }
            (MountKind::Reveal, [source]) => {
                if !done.overlaid.iter().any(|shown| at.starts_with(shown)) {
                    fs::create_dir_all(at).and_then(|()| bind(Path::new(source), at))?;
                }
                continue;
            }
            (_, [source]) => fs::create_dir_all(at).and_then(|()| bind(Path::new(source), at)),
            _ if at.is_dir() => new_filesystem("tmpfs", at, "mode=755,size=64m"),
            _ if at.exists() => {
                bind(Path::new("/dev/null"), at)?;
                continue;
            }
            _ => continue,
        };
        mounted.map_err(failed(format!("mount {}", at.display())))?;
        done.writable.push(at);
    }
    Ok(done)
}

/// `lower` ends with what is at `at` now.
fn overlay(at: &Path, lower: &[String], upper: &str, work: &str) -> io::Result<()> {
    let folder = |name: &str| {
        let path = format!("{work}/{name}");
        fs::create_dir(&path).map(|()| path)
    };
    let mount = |lower: &str, upper: &str, work: &str| {
        // Without `userxattr` an ordinary user cannot remove a folder; `volatile` skips every sync.
        let options = format!("userxattr,volatile,upperdir={upper},workdir={work},lowerdir={lower}");
        new_filesystem("overlay", at, &options)
    };
    match (mount(&lower.join(":"), upper, &folder("first")?), lower) {
        // One lower layer may not lie inside another, as the warm one does in the home folder, unless an
        // overlay of its own makes the outer one a different file system.
        (Err(error), [warm, original]) if error.raw_os_error() == Some(libc::ELOOP) => {
            mount(original, &folder("unused")?, &folder("inner")?)?;
            let inner = NamespaceHandle::on(at)?;
            mount(&format!("{warm}:{}", inner.name()), upper, &folder("outer")?)
                .inspect_err(|_| _ = umount2(at, MntFlags::MNT_DETACH))
        }
        (mounted, _) => mounted,
    }
}

fn new_filesystem(kind: &str, at: &Path, options: &str) -> io::Result<()> {
    Ok(mount(Some(kind), at, Some(kind), MsFlags::MS_NOSUID, Some(options))?)
}

fn bind(source: &Path, at: &Path) -> io::Result<()> {
    Ok(mount(Some(source), at, None::<&str>, MsFlags::MS_BIND | MsFlags::MS_REC, None::<&str>)?)
}

/// Making read-only reaches the mounts below; making writable does not.
fn set_read_only(at: &Path, read_only: bool) -> io::Result<()> {
    let (attr_set, attr_clr, flags) = if read_only {
        (libc::MOUNT_ATTR_RDONLY, 0, libc::AT_RECURSIVE)
    } else {
        (0, libc::MOUNT_ATTR_RDONLY, 0)
    };
    let attributes = libc::mount_attr { attr_set, attr_clr, propagation: 0, userns_fd: 0 };
    let path = CString::new(at.as_os_str().as_bytes())?;
    // SAFETY: both pointers outlive the call, and the size is that of `attributes`.
    let status = unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            libc::AT_FDCWD,
            path.as_ptr(),
            flags,
            &attributes,
            size_of_val(&attributes),
        )
    };
    nix::errno::Errno::result(status)
        .map(drop)
        .map_err(failed(format!("set the mount flags of {}", at.display())))
}

/// The sockets that this network namespace has bound, and those that a container was handed in /run.
fn listening_sockets() -> Vec<PathBuf> {
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let bound = table.split(|byte| *byte == b'\n').filter_map(|line| {
        let start = line.iter().position(|byte| *byte == b'/')?;
        fs::canonicalize(std::ffi::OsStr::from_bytes(&line[start..])).ok()
    });
    let handed = WalkDir::new("/run").max_depth(2).same_file_system(true).into_iter().flatten();
    // A socket that is mounted over a file shows as one only to stat.
    let is_socket =
        |path: &PathBuf| fs::symlink_metadata(path).is_ok_and(|found| found.file_type().is_socket());
    let mut sockets: Vec<_> = bound.chain(handed.map(walkdir::DirEntry::into_path)).collect();
    sockets.sort();
    sockets.dedup();
    sockets.retain(is_socket);
    sockets
}

/// A /dev with no disks and no terminals of the user's.
fn own_devices(memory_mib: u64) -> io::Result<()> {
    let dev = Path::new("/dev");
    let devices: Vec<_> =
        DEVICES.iter().filter_map(|name| Some((name, NamespaceHandle::on(&dev.join(name)).ok()?))).collect();
    let made = (|| {
        new_filesystem("tmpfs", dev, &format!("mode=755,size={memory_mib}m"))?;
        for (name, device) in devices {
            fs::File::create(dev.join(name))?;
            bind(Path::new(&device.name()), &dev.join(name))?;
        }
        fs::create_dir(dev.join("shm"))?;
        fs::create_dir(dev.join("pts"))?;
        new_filesystem("devpts", &dev.join("pts"), "newinstance,ptmxmode=0666,mode=620")?;
        let links = [
            ("pts/ptmx", "ptmx"),
            ("/proc/self/fd", "fd"),
            ("fd/0", "stdin"),
            ("fd/1", "stdout"),
            ("fd/2", "stderr"),
        ];
        links.iter().try_for_each(|(target, name)| symlink(target, dev.join(name)))
    })();
    made.map_err(failed("make /dev"))
}

/// A /proc without the user's processes. Root could set kernel options through it, so all else is read-only.
fn own_proc() -> io::Result<()> {
    let flags = MsFlags::MS_NOSUID | MsFlags::MS_NODEV | MsFlags::MS_NOEXEC;
    mount(Some("proc"), "/proc", Some("proc"), flags, None::<&str>).map_err(failed("mount /proc"))?;
    let settings = ["sys", "sysrq-trigger", "irq", "bus", "fs", "acpi", "scsi", "mtrr", "dynamic_debug"];
    for path in settings.map(|name| Path::new("/proc").join(name)).iter().filter(|path| path.exists()) {
        bind(path, path)?;
        set_read_only(path, true)?;
    }
    Ok(())
}

fn raise_loopback() -> io::Result<()> {
    // SAFETY: the descriptor is checked before it is owned, and the request is zeroed plain data that
    // outlives the call.
    unsafe {
        let socket =
            nix::errno::Errno::result(libc::socket(libc::AF_INET, libc::SOCK_DGRAM | libc::SOCK_CLOEXEC, 0))?;
        let socket = OwnedFd::from_raw_fd(socket);
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = (libc::IFF_UP | libc::IFF_LOOPBACK | libc::IFF_RUNNING) as _;
        nix::errno::Errno::result(libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request))?;
    }
    Ok(())
}
