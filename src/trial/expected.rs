//! What it takes to pass the user's tests, given what they did on the snapshot.

use std::collections::BTreeSet;
use std::time::Duration;

use super::tree_run::{RunOutline, TreeRun};
use crate::limits::{KEPT_FAILURES, SLOW_SUITE};
use crate::record::{Failure, Status, Trial};
use crate::runner::{Ending, Results, TestResult, TestState};
use crate::text::{self, counted};

const MESSAGE_BYTES: usize = 8 * 1024;

pub struct Expected {
    pub baseline: Results,
    /// The failing tests to mend. There are none when the command as a whole is the complaint: it gave only an exit status, or did not build.
    pub complaint: Vec<String>,
    /// Whether there is a complaint at all.
    pub fails: bool,
    /// The tests that were seen to both fail and pass on the snapshot.
    pub flaky: BTreeSet<String>,
    pub exit_status_only: bool,
    /// In a review, whether the command as a whole fails without the change too.
    pub fails_before_the_change: bool,
    /// Whether the complaint's tests fail alone just as they do in the suite, so that they can run first.
    pub runs_alone: bool,
    /// What [`Self::first_look`] gives on the snapshot.
    pub first_look_unpatched: Option<RunOutline>,
    pub own_command: OwnCommand,
    /// How long the baseline took, its build included.
    pub whole_time: Duration,
    /// How long the suite takes, if it ran to its end.
    pub suite_time: Option<Duration>,
    /// How long the complaint takes, if it ran to its end.
    pub complaint_time: Option<Duration>,
    /// Test code and expected outputs that the tests themselves write on the snapshot.
    pub rewritten: Vec<String>,
    /// Whether `baseline` has only the first failures of a run that still goes on.
    pub is_partial: bool,
    /// Whether `baseline` is an earlier debate's.
    pub was_kept: bool,
    /// Files that were not yet known to be tests when the debate began.
    pub tests_found_late: Vec<String>,
}

/// What the user's command shows when it runs word for word.
#[derive(Clone, Copy, PartialEq)]
pub enum OwnCommand {
    /// Its exit status says whether the tests pass.
    Tells,
    /// It exits with 0 though tests fail, as when it ends in a pipe.
    HidesFailure,
    /// It does not end by itself, as in a watch mode.
    NeverEnds,
    /// It is too slow to run for this alone, and is taken to tell until it proves not to.
    Untried,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ScoreScope {
    Complaint,
    Suite,
    /// The suite as the user has edited it since, which may lack some of the snapshot's tests.
    EditedSuite,
}

/// One run, scored.
#[derive(Clone)]
pub struct Score {
    pub status: Status,
    pub passed: usize,
    pub failures: Vec<Failure>,
    pub summary: String,
    /// Whether the patch mends some of the complaint, so that flaky tests could be all that counts against it.
    pub may_be_chance: bool,
}

pub fn is_failure(result: &TestResult) -> bool {
    result.state.is_bad()
}

pub fn failure(name: &str, result: Option<&TestResult>) -> Failure {
    let message = match result {
        Some(result) if is_failure(result) => text::head_and_tail(&result.message, MESSAGE_BYTES),
        Some(_) => "the test was skipped".into(),
        None => "the test did not run".into(),
    };
    Failure { test: name.into(), message }
}

/// The status of a run that is known not to pass.
pub fn failing_status(ending: Ending, any_failed: bool) -> Status {
    match ending {
        Ending::TimedOut => Status::TimedOut,
        Ending::BuildError => Status::BuildError,
        Ending::Crashed => Status::Crashed,
        Ending::Failed | Ending::Succeeded if any_failed => Status::Failed,
        Ending::Failed | Ending::Succeeded | Ending::CannotStart => Status::NotRun,
    }
}

/// `test_b.Case.test_it` is within `test_b`, and `test_bar.Case.test_it` is not.
pub fn is_within(test: &str, file: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || "_-".contains(c);
    test.strip_prefix(file).is_some_and(|rest| !(file.ends_with(is_word) && rest.starts_with(is_word)))
}

impl Results {
    pub(super) fn passing(&self) -> impl Iterator<Item = &String> {
        self.tests.iter().filter(|(_, result)| result.state == TestState::Passed).map(|(name, _)| name)
    }

    /// Whether some of the code or the tests did not build or load.
    pub(super) fn has_unloadable_code(&self) -> bool {
        self.ending == Ending::BuildError
            || self.tests.values().any(|result| result.state == TestState::Unloadable)
    }

    pub(super) fn failing(&self) -> impl Iterator<Item = &String> {
        self.tests.iter().filter(|(_, result)| is_failure(result)).map(|(name, _)| name)
    }
}

impl Expected {
    /// No test is picked as the complaint yet.
    pub fn new(baseline: Results, time: Option<Duration>, exit_status_only: bool) -> Self {
        Self {
            baseline,
            complaint: Vec::new(),
            fails: false,
            flaky: BTreeSet::new(),
            exit_status_only,
            fails_before_the_change: false,
            runs_alone: false,
            first_look_unpatched: None,
            own_command: OwnCommand::Tells,
            whole_time: Duration::ZERO,
            suite_time: time,
            complaint_time: time,
            rewritten: Vec::new(),
            is_partial: false,
            was_kept: false,
            tests_found_late: Vec::new(),
        }
    }

    pub fn is_slow(&self) -> bool {
        self.is_partial || self.suite_time.is_some_and(|time| time > SLOW_SUITE)
    }

    pub fn has_quick_complaint(&self) -> bool {
        self.runs_alone && self.complaint_time.is_some_and(|time| time <= SLOW_SUITE)
    }

    /// Keeps what was run against the first failures apart from what is run against all of them.
    pub fn phase(&self) -> &'static str {
        if self.is_partial { "early" } else { "whole" }
    }

    /// Whether `name` ran and passed. A file that did not load on the snapshot passes by the tests in it.
    pub fn passes(&self, name: &str, results: &Results) -> bool {
        if self.baseline.tests.get(name).is_some_and(|old| old.state == TestState::Unloadable) {
            let within = || {
                let alike =
                    results.tests.range(name.to_owned()..).take_while(|(test, _)| test.starts_with(name));
                alike.filter(|(test, _)| is_within(test, name))
            };
            return within().any(|(_, result)| result.state == TestState::Passed)
                && within().all(|(test, result)| {
                    !is_failure(result) || (test != name && self.is_old_failure(test))
                });
        }
        results.tests.get(name).is_some_and(|result| result.state == TestState::Passed)
    }

    /// Whether a complaint that is no named test is met.
    /// Tests that fail after a build or a script is mended are the suite's matter.
    pub fn whole_command_passes(&self, results: &Results) -> bool {
        results.ending == Ending::Succeeded
            || (results.ending == Ending::Failed
                && self.baseline.ending != Ending::Failed
                && !results.tests.is_empty())
    }

    /// Whether the test fails or is skipped on the snapshot without being the complaint.
    fn is_old_failure(&self, name: &str) -> bool {
        let is_excused = |test: &String| !self.complaint.contains(test);
        match self.baseline.tests.get_key_value(name) {
            Some((test, old)) => old.state != TestState::Passed && is_excused(test),
            None => self.baseline.tests.iter().any(|(file, old)| {
                old.state == TestState::Unloadable && is_within(name, file) && is_excused(file)
            }),
        }
    }

    /// Tests in `unsteady` count for nothing.
    pub fn score(&self, results: &Results, scope: ScoreScope, unsteady: &BTreeSet<String>) -> Score {
        let counts = |name: &&String| {
            scope != ScoreScope::Complaint && !self.flaky.contains(*name) && !unsteady.contains(*name)
        };
        let is_unfixed = |name: &&String| !unsteady.contains(*name) && !self.passes(name, results);
        let unfixed: Vec<_> = self.complaint.iter().filter(is_unfixed).collect();
        let is_regressed = |name: &&String| {
            !self.passes(name, results)
                && (scope != ScoreScope::EditedSuite || results.tests.get(*name).is_some_and(is_failure))
        };
        let regressed: Vec<_> = self.baseline.passing().filter(counts).filter(is_regressed).collect();
        let failing: Vec<_> = results.failing().collect();
        let is_new = |name: &&String| !self.baseline.tests.contains_key(*name) && !self.is_old_failure(name);
        let newly_failing: Vec<_> = failing.iter().copied().filter(counts).filter(is_new).collect();

        let against: Vec<_> = [&unfixed[..], &regressed, &newly_failing].concat();
        let passed = results.passing().count();
        // A failing exit status needs a failing test to account for it; so does a crash, by having been there before.
        let ending_is_sound = match results.ending {
            Ending::Succeeded => true,
            Ending::Failed => scope == ScoreScope::Complaint || !failing.is_empty(),
            Ending::Crashed | Ending::BuildError => {
                results.ending == self.baseline.ending && failing.iter().any(|name| self.is_old_failure(name))
            }
            Ending::TimedOut | Ending::CannotStart => false,
        };
        let ran_something = passed > 0 || (self.exit_status_only && results.tests.is_empty());
        if against.is_empty() && ending_is_sound && ran_something {
            let summary = if passed > 0 { format!("{passed} passed") } else { "exit status 0".into() };
            return Score {
                status: Status::Passed,
                passed,
                failures: Vec::new(),
                summary,
                may_be_chance: false,
            };
        }

        let any_failed = against.iter().any(|name| failing.binary_search(name).is_ok());
        let status = failing_status(
            results.ending,
            any_failed || (results.ending == Ending::Failed && against.is_empty()),
        );
        let summary = match (status, &unfixed[..], &against[..]) {
            (Status::Failed, [_, ..], _) if against.len() > unfixed.len() => {
                let broken = against.len() - unfixed.len();
                format!("{} still failing, and {broken} more", counted(unfixed.len(), "test"))
            }
            (Status::Failed, [_, ..], _) => format!("{} still failing", counted(unfixed.len(), "test")),
            (Status::Failed, [], [_, ..]) => format!("breaks {}", counted(against.len(), "other test")),
            (Status::Failed, [], []) => "the test command fails".into(),
            (Status::NotRun, _, [_, ..]) => format!("{} skipped or missing", counted(against.len(), "test")),
            _ => status.to_string(),
        };
        let failures =
            against.iter().take(KEPT_FAILURES).map(|name| failure(name, results.tests.get(*name))).collect();
        let mends_some = unfixed.is_empty() || unfixed.len() < self.complaint.len();
        let may_be_chance = mends_some && !against.is_empty() && status != Status::TimedOut;
        Score { status, passed, failures, summary, may_be_chance }
    }
}

impl TreeRun<Score> {
    pub fn into_trial(self, flaky: Vec<String>) -> Trial {
        let Score { status, passed, failures, summary, .. } = self.value;
        let millis = u64::try_from(self.time.as_millis()).unwrap_or(u64::MAX);
        Trial { status, passed, failures, flaky, summary, output: self.output, millis, is_partial: false }
    }
}

#[test]
fn a_file_that_did_not_load_passes_only_by_its_own_tests() {
    let results = |name: &str, state| Results {
        tests: [(name.into(), TestResult { state, message: String::new() })].into(),
        ..Results::none()
    };
    for (file, own, other) in
        [("test_b", "test_b.Case.it", "test_bar.Case.it"), ("m/a", "m/a::TestIt", "m/a-b::TestIt")]
    {
        let expected = Expected::new(results(file, TestState::Unloadable), None, false);
        assert_eq!(
            [own, other].map(|test| expected.passes(file, &results(test, TestState::Passed))),
            [true, false]
        );
    }
}
