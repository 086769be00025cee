//! The process that sets up the isolation, starts the command, holds it to its limits and cleans up after it.

use std::io::{self, BufRead};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use nix::errno::Errno;
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::{Signal, killpg};
use nix::sys::wait::{WaitStatus, wait};
use nix::unistd::{Pid, setsid};

use super::{Isolation, SandboxPlan, SupervisorReport, processes, seatbelt};
use crate::limits::{DISK_RESERVE_BYTES, TRIAL_DISK_BYTES};
use crate::runner::Exit;

/// Makes this program the supervisor. It reads a [`SandboxPlan`] on standard input, passes the command's output to
/// standard output, and writes a [`SupervisorReport`] on standard error.
pub const SUPERVISOR_ARGUMENT: &str = "--internal-supervisor";

const WATCH_EVERY: Duration = Duration::from_millis(50);
const WRAPPER_GRACE: Duration = Duration::from_secs(10);

pub fn supervisor_main() -> ExitCode {
    let report = supervise().unwrap_or_else(|error| SupervisorReport::CannotConfine(error.to_string()));
    _ = serde_json::to_writer(io::stderr(), &report);
    ExitCode::SUCCESS
}

enum News {
    CommandEnded(Exit),
    LifelineCut,
    /// No descendant of the supervisor is left.
    AllGone,
}

fn supervise() -> io::Result<SupervisorReport> {
    // With no terminal, the command cannot type into the user's, and Ctrl-C cannot end the supervisor early.
    setsid()?;
    let mut line = String::new();
    io::stdin().lock().read_line(&mut line)?;
    let plan: SandboxPlan = serde_json::from_str(&line)?;
    let mut command = confined(&plan)?;
    setrlimit(Resource::RLIMIT_CORE, 0, 0)?;
    let stdout = io::stdout().as_fd().try_clone_to_owned()?;
    command.current_dir(&plan.dir).stdin(Stdio::null()).stderr(stdout).process_group(0);
    let free_at_first = free_disk(&plan);
    let started = match &plan.isolation {
        #[cfg(target_os = "linux")]
        Isolation::Landlock(access) => super::call_guard::spawn(&mut command, access),
        _ => command.spawn(),
    };
    let started = started.map_err(|error| match error.raw_os_error() {
        Some(_) => io::Error::other(format!("{}: {error}", command.get_program().display())),
        None => error,
    });
    let child = Pid::from_raw(started?.id().cast_signed());

    let (tell, news) = mpsc::channel();
    let tell_cut = tell.clone();
    std::thread::spawn(move || {
        _ = io::copy(&mut io::stdin(), &mut io::sink());
        tell_cut.send(News::LifelineCut)
    });
    std::thread::spawn(move || {
        loop {
            match wait() {
                Ok(WaitStatus::Exited(pid, code)) if pid == child => {
                    _ = tell.send(News::CommandEnded(Exit::Code(code)))
                }
                Ok(WaitStatus::Signaled(pid, signal, _)) if pid == child => {
                    _ = tell.send(News::CommandEnded(Exit::Signal(signal as i32)));
                }
                Err(Errno::ECHILD) => return tell.send(News::AllGone),
                _ => {}
            }
        }
    });

    let report = loop {
        match news.recv_timeout(WATCH_EVERY) {
            Ok(News::CommandEnded(exit)) => break SupervisorReport::Ended(exit),
            Err(RecvTimeoutError::Timeout) => match excess(&plan, free_at_first) {
                Some(excess) => break SupervisorReport::OverLimit(excess),
                None => continue,
            },
            _ => break SupervisorReport::Ended(Exit::Signal(Signal::SIGKILL as i32)),
        }
    };
    let all_gone_within = |time| {
        loop {
            match news.recv_timeout(time) {
                Ok(News::AllGone) | Err(RecvTimeoutError::Disconnected) => return true,
                Err(RecvTimeoutError::Timeout) => return false,
                Ok(_) => {}
            }
        }
    };
    if matches!(plan.isolation, Isolation::Wrapper)
        && killpg(child, Signal::SIGTERM).is_ok()
        && all_gone_within(WRAPPER_GRACE)
    {
        return Ok(report);
    }
    // macOS does not hand orphans to the supervisor, so they are found while their parents still lead to them.
    let kill_orphans = || cfg!(target_os = "macos") && processes::kill_descendants();
    kill_orphans();
    _ = killpg(child, Signal::SIGKILL);
    // Processes that left the group are still descendants, and may fork while they are being killed.
    while !all_gone_within(Duration::from_millis(2)) {
        processes::kill_descendants();
    }
    while kill_orphans() {
        std::thread::sleep(Duration::from_millis(2));
    }
    Ok(report)
}

fn confined(plan: &SandboxPlan) -> io::Result<Command> {
    let words = match &plan.isolation {
        Isolation::Seatbelt(access) => [seatbelt::prefix(access), plan.words.clone()].concat(),
        _ => plan.words.clone(),
    };
    let (program, arguments) = words.split_first().ok_or_else(|| io::Error::other("the command is empty"))?;
    let mut command = Command::new(program);
    command.args(arguments);
    #[cfg(target_os = "linux")]
    {
        match &plan.isolation {
            Isolation::Mounts(mounts) => super::namespaces::mount_only(mounts)?,
            Isolation::Namespaces { mounts, network } => {
                super::namespaces::enter(mounts, network, plan.memory_mib)?
            }
            Isolation::None | Isolation::Wrapper | Isolation::Landlock(_) | Isolation::Seatbelt(_) => {}
        }
        nix::sys::prctl::set_child_subreaper(true)?;
        // When memory runs out, the kernel should end a trial before any of the user's own programs.
        _ = std::fs::write("/proc/self/oom_score_adj", "1000");
        if matches!(plan.isolation, Isolation::Namespaces { .. }) {
            // The command can then reach neither the supervisor's memory nor the pipe of its report.
            nix::sys::prctl::set_dumpable(false)?;
        }
    }
    Ok(command)
}

fn free_disk(plan: &SandboxPlan) -> Option<u64> {
    let disk = nix::sys::statvfs::statvfs(&plan.dir).ok()?;
    u64::try_from(u128::from(disk.blocks_available()) * u128::from(disk.fragment_size())).ok()
}

fn excess(plan: &SandboxPlan, free_at_first: Option<u64>) -> Option<String> {
    if let Some(excess) = processes::excess(plan.memory_mib) {
        return Some(excess);
    }
    let free = free_disk(plan)?;
    let taken = free_at_first?.saturating_sub(free);
    let is_filling = taken > TRIAL_DISK_BYTES || (taken > DISK_RESERVE_BYTES && free < DISK_RESERVE_BYTES);
    is_filling.then(|| format!("were filling the disk, with {} MiB so far", taken >> 20))
}
