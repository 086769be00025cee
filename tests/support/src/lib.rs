//! What the black-box tests, the tests of the model clients and the benchmarks share.

pub mod agents;
pub mod fake_agent;
pub mod mock;
pub mod pty;
pub mod run;
mod svg;
pub mod wire;
pub mod world;

use std::io::Write;

/// Says that this machine cannot run the current test, or a part of it.
pub fn report_skipped(what_and_why: &str) {
    let line = format!("SKIPPED in {}: {what_and_why}\n", std::thread::current().name().unwrap_or("a test"));
    // The test harness would capture `eprintln!`, and show it only if the test failed.
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}
