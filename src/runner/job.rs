//! Runs the commands for one selection of tests, and says how they ended.

use std::sync::LazyLock;

use regex::Regex;

use super::addition::Addition;
use super::crates::Crates;
use super::results::{Ending, Exit, Results, TestState};
use super::shell::{Invocation, Listener, Shell};
use super::tally::{ReportState, Tally};
use super::words::quote;
use crate::problem::Result;
use crate::text::pattern;

/// How many further commands may run the tests that crashes hid.
pub const RESTARTS: usize = 25;
/// Linux refuses an argument above 128 KiB, so a longer script goes in a file.
const SCRIPT_BYTES: usize = 64 * 1024;
/// Compilers and launchers speak before the tests do, so later output is not searched for them.
const WATCHED_BYTES: usize = 4 * 1024 * 1024;

/// These make package managers use what they have, where they would otherwise wait for the network.
const OFFLINE_VARIABLES: [(&str, &str); 5] = [
    ("CARGO_NET_OFFLINE", "true"),
    ("GOPROXY", "off"),
    ("UV_OFFLINE", "1"),
    ("UV_NO_SYNC", "1"),
    ("npm_config_offline", "true"),
];

static BUILD_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(error: (could not compile|aborting due to|failed to run custom build)|ImportError while loading conftest",
        r"|\S+\.(c|cc|cpp|cxx|h|hpp|java|swift):[0-9:]+ (fatal )?error: |\S+: error: (ld returned|linker command)",
        r"|\S+ (- )?error TS[0-9]|\[ERROR\] COMPILATION ERROR|> Compilation (failed|error)|CMake Error|ninja: build stopped)",
    ))
});
static CANNOT_START: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(\S*python[0-9.]*: (No module named|can't open file)|npm (error|ERR!) Missing script",
        r"|make: \*\*\* No (rule to make target .[^ ]*\.  Stop|targets)|\S*sh: ([0-9]+: (cannot|Can't) open|-c: ))",
    ))
});

/// Makes results of a runner's output.
pub trait OutputReader: Send {
    fn line(&mut self, line: &str);

    fn building(&self) -> bool {
        false
    }

    /// The results, once the output has ended.
    fn finish(&mut self) -> Tally;
}

/// Reads nothing, for a runner that reports in files.
pub struct Unread;

impl OutputReader for Unread {
    fn line(&mut self, _: &str) {}

    fn finish(&mut self) -> Tally {
        Tally::default()
    }
}

/// Passes output on to a reader, and notices a build that fails or a program that is missing.
struct ObstacleWatch<'a> {
    reader: &'a mut dyn OutputReader,
    bytes: usize,
    obstacle: Option<Ending>,
}

impl Listener for ObstacleWatch<'_> {
    fn line(&mut self, line: &str) {
        self.reader.line(line);
        if self.obstacle.is_none() && self.bytes < WATCHED_BYTES {
            self.bytes += line.len() + 1;
            if BUILD_ERROR.is_match(line) {
                self.obstacle = Some(Ending::BuildError);
            } else if CANNOT_START.is_match(line) {
                self.obstacle = Some(Ending::CannotStart);
            }
        }
    }

    fn building(&self) -> bool {
        self.reader.building()
    }
}

/// What one or more commands came to.
pub struct Ran {
    pub tally: Tally,
    pub exit: Exit,
    pub reports: Vec<(String, Vec<u8>)>,
    /// What the output blames if the command failed with no test run.
    pub obstacle: Option<Ending>,
}

impl Ran {
    /// What running no command comes to.
    pub fn nothing() -> Self {
        Self { tally: Tally::default(), exit: Exit::Code(0), reports: Vec::new(), obstacle: None }
    }

    pub fn has_no_report(&self) -> bool {
        self.tally.report == ReportState::Missing
    }

    /// Whether the limits of the trial ended it, after which no more tests are run.
    pub fn was_stopped(&self) -> bool {
        matches!(self.exit, Exit::TimedOut | Exit::OverLimit)
    }

    pub fn absorb(&mut self, later: Ran) {
        if self.exit == Exit::Code(0) || later.was_stopped() {
            self.exit = later.exit;
        }
        self.obstacle = self.obstacle.or(later.obstacle);
        self.tally.fill(later.tally);
    }

    /// Forgets the tests that are not wanted, and their say in the ending, unless none is wanted.
    pub fn keep(&mut self, wanted: impl Fn(&str) -> bool) {
        let tests = &mut self.tally.tests;
        if tests.keys().any(|name| wanted(name)) {
            let others: Vec<_> = tests.extract_if(.., |name, _| !wanted(name)).collect();
            if others.iter().any(|(_, test)| test.state.is_bad()) && matches!(self.exit, Exit::Code(_)) {
                self.exit = Exit::Code(0);
            }
        }
    }

    /// `unreported` is the ending of a command that failed with no report and no known cause.
    /// `expects_report` is whether one that succeeded must have given a report.
    pub fn results(self, expects_report: bool, unreported: Ending) -> Results {
        let Tally { tests, report, .. } = self.tally;
        let none_ran = tests.values().all(|test| test.state == TestState::Unloadable);
        let any_bad = tests.values().any(|test| test.state.is_bad());
        let ending = match (self.exit, report, self.obstacle) {
            (Exit::TimedOut, ..) => Ending::TimedOut,
            (Exit::OverLimit | Exit::Signal(_), ..) => Ending::Crashed,
            (Exit::Code(1..), _, Some(obstacle)) if tests.is_empty() => obstacle,
            (_, ReportState::Cut, _) => Ending::Crashed,
            _ if none_ran && any_bad => Ending::BuildError,
            (Exit::Code(0), ReportState::Missing, _) if expects_report => Ending::Crashed,
            (Exit::Code(0), ..) if !any_bad => Ending::Succeeded,
            (Exit::Code(126 | 127), ReportState::Missing, _) => Ending::CannotStart,
            // A shell reports a signal as 128 plus its number.
            (Exit::Code(129..160), ReportState::Missing, _) => Ending::Crashed,
            (_, ReportState::Missing, _) if tests.is_empty() => unreported,
            _ => Ending::Failed,
        };
        Results { ending, exits_with_zero: self.exit == Exit::Code(0), tests }
    }
}

/// The commands that one selection of tests takes, and what they share.
pub struct TestJob<'a> {
    shell: &'a mut dyn Shell,
    pub crates: &'a Crates,
    /// The environment, helper files and report globs of every command.
    pub shared: Invocation,
}

impl<'a> TestJob<'a> {
    pub fn new(shell: &'a mut dyn Shell, crates: &'a Crates) -> Self {
        let mut env = Vec::new();
        if shell.offline() {
            env.extend(OFFLINE_VARIABLES.map(|(name, value)| (name.into(), value.into())));
        }
        Self { shell, crates, shared: Invocation { env, ..Invocation::default() } }
    }

    /// A job in the same tree that shares nothing else with this one.
    pub fn another(&mut self) -> TestJob<'_> {
        TestJob::new(self.shell, self.crates)
    }

    pub fn offline(&self) -> bool {
        self.shell.offline()
    }

    /// Where the commands find a path from the repo's root.
    pub fn in_tree(&self, path: &str) -> String {
        self.shell.root().join(path).display().to_string()
    }

    pub fn in_scratch(&self, name: &str) -> String {
        self.shell.scratch().join(name).display().to_string()
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.shared.env.push((name.into(), value.into()));
    }

    /// Gives the commands a helper file, and returns its path.
    pub fn provide(&mut self, name: &str, content: &str) -> String {
        self.shared.files.retain(|(other, _)| other != name);
        self.shared.files.push((name.into(), content.into()));
        self.in_scratch(name)
    }

    pub async fn run(&mut self, script: String, reader: &mut dyn OutputReader) -> Result<Ran> {
        let mut invocation = Invocation { script, ..self.shared.clone() };
        if invocation.script.len() > SCRIPT_BYTES {
            let short = format!(". {}", quote(&self.in_scratch("command.sh")));
            invocation.files.push(("command.sh".into(), std::mem::replace(&mut invocation.script, short)));
        }
        let mut watch = ObstacleWatch { reader, bytes: 0, obstacle: None };
        let finished = self.shell.run(&invocation, &mut watch).await?;
        let tally = watch.reader.finish();
        Ok(Ran { tally, exit: finished.exit, reports: finished.reports, obstacle: watch.obstacle })
    }
}

/// The tests that a runner is asked to run. Neither list is ever empty.
#[derive(Clone, Copy)]
pub enum TestTarget<'a> {
    All,

    Tests(&'a [String]),

    Attack(&'a [Addition]),
}
