//! Models debate a bug in a git repo, and an objection counts only when it is a test that ran.
//!
//! This library exists for rdebate's own binary, tests and benchmarks. **It is no supported API**: any release
//! may change any of it. docs/architecture.md is the tour.

mod behaviour;
mod bench;
pub mod cli;
mod config;
pub mod engine;
#[cfg(test)]
mod fuzz;
mod limits;
mod logging;
mod mcp;
mod patch;
mod problem;
mod prompt;
mod protocol;
pub mod record;
mod reply;
mod repo;
mod report;
mod rules;
mod runner;
pub mod seat;
mod secrets;
mod store;
mod suspects;
mod syntax;
mod tamper;
mod tasks;
mod text;
mod training;
mod trial;
mod tui;
mod workspace;

/// This very binary, which also serves as its own helper processes, even if an update has replaced the file.
fn this_program() -> std::path::PathBuf {
    let running = std::path::Path::new("/proc/self/exe");
    if running.exists() {
        running.into()
    } else {
        std::env::current_exe().unwrap_or_else(|_| "rdebate".into())
    }
}
