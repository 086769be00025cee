//! Test runners: finding the command, choosing tests, and reading results test by test.

use std::collections::BTreeMap;
use std::path::Path;

use crate::problem::Result;
use crate::record::{Files, Patch};

/// The test command of the project in `dir`, if it has one. `root` is the repo's.
pub fn detect(_root: &Path, _dir: &Path) -> Option<String> {
    todo!()
}

/// The user's test command, and what is known about the program behind it.
pub struct Runner {}

#[derive(Clone, Copy, Debug)]
pub enum Selection<'a> {
    All,
    /// At least these, by their names in [`Results::tests`]. A runner that cannot choose runs them all.
    Tests(&'a [String]),
    /// At least the tests that this attack adds, which is already in the tree.
    Attack(&'a Patch),
}

/// One shell command in a tree.
#[derive(Clone, Debug, Default)]
pub struct Invocation {
    /// For `sh -c`, in the test command's folder.
    pub script: String,
    pub env: Vec<(String, String)>,
    /// Helper files to put in [`Bench::scratch`] first, by name.
    pub files: Vec<(String, String)>,
    /// Globs from the tree's root for reports outside [`Bench::scratch`].
    pub report_globs: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    TimedOut,
    /// Ended for using too much memory, output or the like.
    OverLimit,
}

pub struct Finished {
    pub exit: Exit,
    /// Path from the tree's root and content of each file that this very run wrote in the scratch folder
    /// or under the invocation's globs.
    pub reports: Vec<(String, Vec<u8>)>,
}

/// Reads a run's output as it comes, standard output and error together.
pub trait Listener: Send {
    /// One line, without escape sequences or its line end.
    fn line(&mut self, line: &str);

    /// Whether a compiler is still at work, so that the time-out of the tests has not begun.
    fn building(&self) -> bool;
}

/// A tree in which a runner can run commands, one after another.
pub trait Bench: Send {
    /// The tree's root, as the commands see it.
    fn root(&self) -> &Path;

    /// A folder for reports, as the commands see it. It is emptied before each command.
    fn scratch(&self) -> &Path;

    /// Whether the commands have no network.
    fn offline(&self) -> bool;

    fn run(
        &mut self,
        invocation: &Invocation,
        listener: &mut dyn Listener,
    ) -> impl Future<Output = Result<Finished>> + Send;
}

#[derive(Clone, Debug, PartialEq)]
pub struct Results {
    pub ending: Ending,
    /// By a name that is the same from run to run and tree to tree. Empty where only an exit status is known.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestState {
    Passed,
    Failed,
    Skipped,
    /// A file or package that could not be loaded. Its name is a prefix of the names of its tests.
    Unloadable,
}

impl Runner {
    /// `dir` is where `command` runs, from the repo's root.
    pub fn recognise(_command: &str, _dir: &str, _files: &dyn Files) -> Self {
        todo!()
    }

    /// Whether [`Selection::Tests`] runs less than everything.
    pub fn can_choose(&self) -> bool {
        todo!()
    }

    /// Runs without fail-fast, with more commands where a crash hid some results.
    pub async fn run(&self, _selection: Selection<'_>, _bench: &mut impl Bench) -> Result<Results> {
        todo!()
    }

    /// A new file in which this runner would find an attack; `stem` is like `attack_b1`. `beside` is a file of
    /// the failing tests or of the code under test.
    pub fn attack_path(&self, _stem: &str, _beside: Option<&str>, _files: &dyn Files) -> String {
        todo!()
    }

    /// "pytest", "cargo test", …; `None` for a command that is not recognised.
    pub fn name(&self) -> Option<&'static str> {
        todo!()
    }

    /// The command that fetches the dependencies named in `manifest`, as `patch` leaves it.
    pub fn fetch(&self, _manifest: &str, _patch: &Patch) -> Option<Invocation> {
        todo!()
    }
}
