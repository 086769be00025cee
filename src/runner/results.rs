//! What a run of tests came to.

use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    TimedOut,
    /// The command was ended for using too much memory, output or the like.
    OverLimit,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Results {
    pub ending: Ending,
    /// Whether the user's shell would see status 0, whatever the tests did.
    pub exits_with_zero: bool,
    /// The tests by name. There are none where only an exit status is known.
    pub tests: BTreeMap<String, TestResult>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Exit status 0. It says nothing about which tests ran.
    Succeeded,
    Failed,
    BuildError,
    /// The process died, or left before its report was whole.
    Crashed,
    TimedOut,
    /// The command or its runner is missing, or rejects its arguments.
    CannotStart,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TestResult {
    pub state: TestState,
    /// The failure with its traceback, where the runner gives one.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum TestState {
    Passed,
    Failed,
    Skipped,
    /// A file or package that could not be loaded. Its name is a prefix of the names of its tests.
    Unloadable,
}

impl Results {
    /// The results of a command that succeeded and reported no test.
    pub fn none() -> Self {
        Self { ending: Ending::Succeeded, exits_with_zero: true, tests: BTreeMap::new() }
    }
}

impl TestState {
    pub fn is_bad(self) -> bool {
        matches!(self, Self::Failed | Self::Unloadable)
    }
}

/// Names a program that ran and reported no tests of its own.
pub fn as_one_test(mut results: Results, name: &str) -> Results {
    let state = match results.ending {
        Ending::Succeeded => TestState::Passed,
        Ending::Failed | Ending::Crashed | Ending::TimedOut => TestState::Failed,
        Ending::BuildError | Ending::CannotStart => return results,
    };
    if results.tests.is_empty() {
        results.tests.insert(name.to_owned(), TestResult { state, message: String::new() });
    }
    results
}
