//! Runs one command in isolation, under a supervisor that leaves no process behind.
//!
//! The supervisor is this program started again: a process with one thread can enter namespaces, and one that
//! outlives rdebate can clean up after it.

#[cfg(target_os = "linux")]
mod call_guard;
#[cfg(target_os = "linux")]
mod capabilities;
#[cfg(target_os = "linux")]
mod held_call;
#[cfg(target_os = "linux")]
mod landlock;
mod launch;
#[cfg(target_os = "linux")]
mod metadata;
#[cfg(target_os = "linux")]
mod namespaces;
mod network;
mod process_table;
mod processes;
#[cfg(target_os = "linux")]
mod relay;
mod seatbelt;
mod secrets;
#[cfg(target_os = "linux")]
mod sockets;
mod supervisor;
#[cfg(target_os = "linux")]
mod syscalls;

use std::path::PathBuf;

pub use launch::Running;
pub use network::{Network, is_served};
pub use secrets::{environment, hidden_paths};
use serde::{Deserialize, Serialize};
pub use supervisor::{SUPERVISOR_ARGUMENT, supervisor_main};

use crate::runner::Exit;

/// What the supervisor is told.
#[derive(Debug, Serialize, Deserialize)]
pub struct SandboxPlan {
    pub words: Vec<String>,
    pub dir: PathBuf,
    pub memory_mib: u64,
    pub isolation: Isolation,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Isolation {
    None,
    /// The command is the user's wrapper, which needs a moment to stop its container.
    Wrapper,
    /// Mounts alone, which put the tree at the repo's path and confine nothing.
    Mounts(Vec<Mount>),
    Namespaces {
        mounts: Vec<Mount>,
        network: Network,
    },
    Landlock(Access),
    Seatbelt(Access),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Access {
    pub writable: Vec<PathBuf>,
    pub hidden: Vec<PathBuf>,
    pub network: Network,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Mount {
    pub at: PathBuf,
    pub kind: MountKind,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum MountKind {
    /// What is there, under `warm`, with every write going to `upper`.
    Overlay {
        warm: Option<PathBuf>,
        upper: PathBuf,
        work: PathBuf,
        otherwise: Otherwise,
    },
    Bind(PathBuf),
    /// What was there, read-only, if an empty folder has covered it.
    Reveal,
    /// An empty folder or file.
    Hide,
}

/// What to do where a folder takes no overlay.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Otherwise {
    Fail,
    LeaveReadOnly,
    StartEmpty,
}

/// What the supervisor says when the command is over.
#[derive(Debug, Serialize, Deserialize)]
pub enum SupervisorReport {
    Ended(Exit),
    /// The reason, in words that complete "the tests …".
    OverLimit(String),
    CannotConfine(String),
}
