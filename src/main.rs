//! Models debate a bug in a git repo, and an objection counts only when it is a test that ran.
//!
//! docs/architecture.md is the tour. A module imports only from those below it there.

mod cli;
mod config;
mod context;
mod floor;
#[cfg(test)]
mod fuzz;
mod history;
mod limits;
mod patch;
mod problem;
mod protocol;
mod record;
mod repo;
mod report;
mod seat;
mod secrets;
mod study;
mod syntax;
mod text;
mod trial;
mod tui;

fn main() -> std::process::ExitCode {
    cli::main()
}

/// This very binary, which also serves as its own helper processes, even if an update has replaced the file.
fn this_program() -> std::path::PathBuf {
    let running = std::path::Path::new("/proc/self/exe");
    if running.exists() {
        running.into()
    } else {
        std::env::current_exe().unwrap_or_else(|_| "rdebate".into())
    }
}
