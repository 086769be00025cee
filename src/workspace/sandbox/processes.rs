//! The processes of the supervisor's command.

use std::collections::HashMap;

use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, getpid};

use super::process_table::{self, ProcessEntry};
use crate::limits::TRIAL_PROCESSES;

/// The descendants of `supervisor`. macOS hands an orphan to the system, so the supervisor's session counts too.
fn descendants(table: &[ProcessEntry], supervisor: i32) -> Vec<i32> {
    let mut children: HashMap<i32, Vec<i32>> = HashMap::new();
    for process in table.iter().filter(|process| process.pid != supervisor) {
        let parent = if process.session == supervisor { supervisor } else { process.parent };
        children.entry(parent).or_default().push(process.pid);
    }
    let mut found = children.remove(&supervisor).unwrap_or_default();
    let mut next = 0;
    while let Some(pid) = found.get(next) {
        found.extend(children.remove(pid).unwrap_or_default());
        next += 1;
    }
    found
}

fn of_the_command() -> Vec<i32> {
    descendants(&process_table::all(), getpid().as_raw())
}

/// Returns whether there was any.
pub fn kill_descendants() -> bool {
    let killed =
        of_the_command().into_iter().filter(|pid| kill(Pid::from_raw(*pid), Signal::SIGKILL).is_ok());
    killed.count() > 0
}

/// Memory is measured, not capped with an rlimit: the JVM, Go and sanitisers reserve far more than they use.
pub fn excess(memory_mib: u64) -> Option<String> {
    let pids = of_the_command();
    if pids.len() > TRIAL_PROCESSES {
        return Some(format!("started more than {TRIAL_PROCESSES} processes"));
    }
    let used_mib = pids.into_iter().filter_map(process_table::own_memory).sum::<u64>() >> 20;
    (used_mib > memory_mib)
        .then(|| format!("used more than {memory_mib} MiB of memory (the `trial_memory` setting)"))
}

#[test]
fn an_orphan_in_the_session_and_a_child_that_left_it_are_both_found() {
    let table = [(10, 5, 10), (11, 10, 10), (12, 11, 12), (13, 1, 10), (14, 13, 14), (20, 1, 20), (5, 1, 5)];
    let table = table.map(|(pid, parent, session)| ProcessEntry { pid, parent, session });
    assert_eq!(descendants(&table, 10), [11, 13, 12, 14]);
}
