//! Models debate a bug in a git repo, and an objection counts only when it is a test that ran.
//!
//! docs/architecture.md is the tour. A module imports only from those below it there.
#![allow(dead_code)]

mod cli;
mod config;
mod context;
mod floor;
mod history;
mod limits;
mod patch;
mod problem;
mod protocol;
mod record;
mod repo;
mod report;
mod seat;
mod syntax;
mod text;
mod trial;
mod tui;

fn main() -> std::process::ExitCode {
    cli::main()
}
