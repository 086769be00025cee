//! The isolation where namespaces are refused: Landlock for files and signals, and a filter for system calls.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use landlock::{
    ABI, Access as _, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
};

use super::syscalls::{self, Sockets};
use super::{Access, Network};

/// Before version 3, any readable file could be truncated.
const REQUIRED: ABI = ABI::V3;
const SHARED: [&str; 6] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/urandom", "/dev/ptmx", "/dev/shm"];

/// The command alone is restricted, so that it cannot signal the supervisor. Unless its calls `are_guarded`, nothing
/// can tell its own servers from others, so it gets no sockets for them.
pub fn restrict(command: &mut Command, access: &Access, are_guarded: bool) -> io::Result<()> {
    let rules =
        rules(access).map_err(|_| io::Error::other("this kernel has no Landlock of version 3 or later"))?;
    let sockets = match &access.network {
        _ if are_guarded => Sockets::InternetAndUnix,
        Network { is_open: true, .. } => Sockets::Internet,
        Network { services, .. } if services.is_empty() => Sockets::None,
        _ => {
            return Err(io::Error::other(
                "this kernel cannot open one port alone, so a service needs --sandbox net",
            ));
        }
    };
    let filter = syscalls::filter(sockets)?;
    let restrict = move || {
        rules.try_clone()?.restrict_self().map_err(io::Error::other)?;
        // Root could otherwise read the keys in other processes' environments.
        super::capabilities::drop_most()?;
        syscalls::apply(&filter)
    };
    // SAFETY: the supervisor's only other thread is waiting for this one, so the child may allocate.
    unsafe { command.pre_exec(restrict) };
    Ok(())
}

fn rules(access: &Access) -> Result<RulesetCreated, RulesetError> {
    let mut readable = Vec::new();
    everything_but(&access.hidden, Path::new("/"), &mut readable);
    let writable = access.writable.iter().map(PathBuf::as_path).chain(SHARED.map(Path::new));
    // A device file of its own would give root the disk.
    let writing =
        (AccessFs::from_all(REQUIRED) | AccessFs::ResolveUnix) & !(AccessFs::MakeBlock | AccessFs::MakeChar);
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(REQUIRED))?
        .set_compatibility(CompatLevel::BestEffort)
        // A newer kernel keeps the trial from other programs' Unix sockets by itself, with no race to win.
        .handle_access(AccessFs::ResolveUnix)?
        .scope(Scope::Signal | Scope::AbstractUnixSocket)?
        .create()?
        .add_rules(path_beneath_rules(["/"], AccessFs::ReadDir))?
        .add_rules(path_beneath_rules(readable, AccessFs::from_read(REQUIRED)))?
        .add_rules(path_beneath_rules(access.network.socket_files(), AccessFs::ResolveUnix))?
        .add_rules(path_beneath_rules(writable, writing))
}

/// Landlock can only allow, so a path is hidden by allowing everything beside it.
fn everything_but(hidden: &[PathBuf], path: &Path, found: &mut Vec<PathBuf>) {
    if !hidden.iter().any(|hidden| hidden.starts_with(path)) {
        // A link is allowed or not where it leads.
        found.extend((!path.is_symlink()).then(|| path.to_owned()));
    } else if !hidden.iter().any(|hidden| hidden == path) {
        fs::read_dir(path)
            .into_iter()
            .flatten()
            .flatten()
            .for_each(|entry| everything_but(hidden, &entry.path(), found));
    }
}
