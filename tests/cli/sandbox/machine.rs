//! Machines that allow less than this one, made by taking things away from the process that runs rdebate.

use std::process::Command;

use serde_json::Value;
use test_support::report_skipped;
use test_support::run::Run;
use test_support::world::{World, binary};

#[cfg(target_os = "linux")]
use super::linux::{HAS_NAMESPACES, landlock_version, mount_privately, refuse};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Machine {
    /// The machine as it is. A Mac has only this one.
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
    /// Those with a sandbox that can be had here. The others are reported as skipped.
    pub fn confining() -> Vec<Self> {
        let all = [Self::Whole, Self::OwnHome, Self::NoOverlay, Self::NoNamespaces];
        let machines: Vec<_> = all.into_iter().filter_map(Self::or_skip).collect();
        assert!(!machines.is_empty(), "these tests need user namespaces or Landlock");
        machines
    }

    /// Itself, if it can be had here. Otherwise it is reported as skipped.
    pub fn or_skip(self) -> Option<Self> {
        let Some(lack) = self.lack() else { return Some(self) };
        report_skipped(&format!("the machine `{self:?}`, as this kernel offers no {lack}"));
        None
    }

    /// Whether trials share the machine's files, processes and network, and are only kept from using them.
    pub fn lacks_namespaces(self) -> bool {
        self == Self::NoNamespaces || cfg!(target_os = "macos")
    }

    pub fn command(self, world: &World) -> Command {
        let mut command = world.command(binary());
        self.bring_down(&mut command, world);
        command
    }

    /// `rdebate run --json`, after checking that it chose the best isolation that this machine has.
    #[track_caller]
    pub fn run(self, world: &World, args: &[&str]) -> Run {
        let run = Run::from(self.command(world).args(["run", "--json"]).args(args).output().unwrap());
        let (level, tree) = match self {
            _ if cfg!(target_os = "macos") => ("seatbelt", "copy"),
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

#[cfg(target_os = "linux")]
impl Machine {
    fn lack(self) -> Option<&'static str> {
        match self {
            Self::Whole | Self::OwnHome | Self::NoOverlay if !*HAS_NAMESPACES => Some("user namespaces"),
            Self::NoNamespaces if landlock_version() < 3 => Some("Landlock 3 or later"),
            _ => None,
        }
    }

    fn bring_down(self, command: &mut Command, world: &World) {
        match self {
            Self::Whole => {}
            Self::OwnHome => {
                std::fs::create_dir_all(world.dir.join("mounted")).unwrap();
                mount_privately(command, world.dir.join("mounted"));
            }
            Self::NoOverlay => mount_privately(command, world.repo.join(".git/refs/tags")),
            Self::NoNamespaces => refuse(command, &[libc::SYS_unshare]),
            Self::NoSandbox => refuse(command, &[libc::SYS_unshare, libc::SYS_landlock_create_ruleset]),
        }
    }

    pub fn stops_signals(self) -> bool {
        self != Self::NoNamespaces || landlock_version() >= 6
    }
}

#[cfg(not(target_os = "linux"))]
impl Machine {
    fn lack(self) -> Option<&'static str> {
        (self != Self::Whole).then_some("way to take things from a process")
    }

    fn bring_down(self, _command: &mut Command, _world: &World) {}

    pub fn stops_signals(self) -> bool {
        true
    }
}
