//! Machines that allow less than this one, made by taking things away from the process that runs rdebate.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::{fs, io};

use nix::mount::{MsFlags, mount};
use nix::sched::{CloneFlags, unshare};
use nix::unistd::{getegid, geteuid};
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
use serde_json::Value;

use crate::world::{BINARY, Run, World};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Machine {
    Whole,
    /// Something is mounted below /tmp, so the home folder in it gets an overlay of its own, as it usually does.
    OwnHome,
    /// A file system is mounted inside the repo, which an overlay would not show.
    NoOverlay,
    /// As under Docker's default profile.
    NoNamespaces,
    NoSandbox,
}

impl Machine {
    /// Those with a sandbox that can be had here. The kernel is asked, not rdebate.
    pub fn confining() -> Vec<Self> {
        let mut shell = Command::new("sh");
        mount_privately(shell.args(["-c", ":"]), std::env::temp_dir());
        let has_namespaces = shell.status().is_ok();
        // SAFETY: with this flag the call reads nothing, and returns Landlock's version.
        let landlock = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0, 0, 1) };
        let all = [
            (Self::Whole, has_namespaces),
            (Self::OwnHome, has_namespaces),
            (Self::NoOverlay, has_namespaces),
            (Self::NoNamespaces, landlock >= 3),
        ];
        let machines: Vec<_> = all.into_iter().filter_map(|(machine, can)| can.then_some(machine)).collect();
        assert!(!machines.is_empty(), "these tests need user namespaces or Landlock");
        machines
    }

    /// Itself, if it can be had here.
    pub fn if_possible(self) -> Option<Self> {
        Self::confining().contains(&self).then_some(self)
    }

    pub fn command(self, world: &World) -> Command {
        let mut command = world.command(BINARY);
        match self {
            Self::Whole => {}
            Self::OwnHome => {
                fs::create_dir_all(world.dir.join("mounted")).unwrap();
                mount_privately(&mut command, world.dir.join("mounted"));
            }
            Self::NoOverlay => mount_privately(&mut command, world.repo.join(".git/refs/tags")),
            Self::NoNamespaces => refuse(&mut command, &[libc::SYS_unshare]),
            Self::NoSandbox => refuse(&mut command, &[libc::SYS_unshare, libc::SYS_landlock_create_ruleset]),
        }
        command
    }

    /// `rdebate run --json`, after checking that it chose the best walls that this machine has.
    #[track_caller]
    pub fn run(self, world: &World, args: &[&str]) -> Run {
        let run = Run::from(self.command(world).args(["run", "--json"]).args(args).output().unwrap());
        let (level, tree) = match self {
            Self::Whole | Self::OwnHome => ("namespaces", "overlay"),
            Self::NoOverlay => ("namespaces", "copy"),
            Self::NoNamespaces => ("landlock", "copy"),
            Self::NoSandbox => ("off", "copy"),
        };
        let level = if args.ends_with(&["--sandbox", "off"]) { "off" } else { level };
        let result: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{self:?}: {run:?}"));
        assert_eq!(
            [&result["sandbox"]["level"], &result["sandbox"]["tree"]],
            [level, tree],
            "{}",
            run.stderr
        );
        run
    }
}

fn refuse(command: &mut Command, calls: &[libc::c_long]) {
    let calls = calls.iter().map(|call| (*call, Vec::new())).collect();
    let (refused, processor) = (SeccompAction::Errno(libc::EPERM as u32), std::env::consts::ARCH.try_into());
    let filter = SeccompFilter::new(calls, SeccompAction::Allow, refused, processor.unwrap());
    let filter = BpfProgram::try_from(filter.unwrap()).unwrap();
    // SAFETY: applying a compiled filter makes only system calls.
    unsafe {
        command.pre_exec(move || seccompiler::apply_filter(&filter).map_err(|_| io::Error::last_os_error()))
    };
}

fn mount_privately(command: &mut Command, at: PathBuf) {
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
