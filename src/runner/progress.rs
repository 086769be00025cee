//! What a run that is still going has shown.

use std::sync::LazyLock;

use regex::Regex;

use super::events;
use super::job::Ran;
use super::results::Exit;
use super::tally::{NEVER_ENDED, Tally};
use super::test_command::TestCommand;
use crate::text;

/// jest and vitest report at their end, but print each file that fails as they go.
static FAILED_FILE: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(r"^\s*(?:FAIL|❯) +(\S+\.[cm]?[jt]sx?)(?: \(|$)"));

pub struct SoFar {
    pub done: usize,
    /// Tests, or files of tests, by names that a selection takes.
    pub failing: Vec<String>,
}

impl TestCommand {
    /// `output` and `reports` are what the command has printed and written until now.
    pub fn so_far(&self, output: &str, reports: Vec<(String, Vec<u8>)>) -> SoFar {
        let mut ran = Ran { tally: Tally::default(), exit: Exit::Code(0), reports, obstacle: None };
        let under_way = events::read(&mut ran);
        let output = text::plain(output);
        for mut reader in
            self.runner.iter().flat_map(|runner| runner.overhear(&self.crates, &self.command.folder))
        {
            output.lines().for_each(|line| reader.line(line));
            ran.tally.fill(reader.finish());
        }
        let mut tests = ran.tally.tests;
        tests.retain(|name, test| !under_way.contains(name) && !test.message.contains(NEVER_ENDED));
        let done = tests.len();
        tests.retain(|_, test| test.state.is_bad());
        // A package's runner names its tests without the package's folder, so no selection would take them.
        if self.drives_members {
            return SoFar { done, failing: Vec::new() };
        }
        let files = output.lines().filter_map(|line| Some(FAILED_FILE.captures(line)?[1].to_owned()));
        SoFar { done, failing: tests.into_keys().chain(files).collect() }
    }
}
