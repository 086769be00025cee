//! The single runs that a review makes: the tests as they were before the change, a difference's test, and a mutant.

use super::expected::{Score, failure, is_failure, is_within};
use super::trial_runner::{CoreShare, Subject, TrialRunner};
use crate::limits::KEPT_FAILURES;
use crate::problem::Result;
use crate::record::{Change, Patch, Status, Trial};
use crate::runner::{Ending, Results, Selection, TestResult, TestState};
use crate::text::counted;
use crate::workspace::Live;
use crate::{patch, tamper};

impl TrialRunner {
    /// One run of an attack that is known to be steady, with no repeats.
    pub async fn try_attack_once(&self, subject: Subject<'_>, attack: &Patch, live: &Live) -> Result<Trial> {
        Ok(self.run_attack_once(subject, attack, CoreShare::OneCore, live).await?.into_trial(Vec::new()))
    }

    /// Whether the user's tests go wrong with `mutant`, in one run.
    pub async fn is_noticed(&self, mutant: &Patch) -> Result<bool> {
        let ran = self.run_suite(Subject::new(mutant), CoreShare::OneCore, &None).await?;
        Ok(ran.value.0.status != Status::Passed)
    }

    /// Runs the snapshot's code with `old_tests` put back, and gives what fails only so. Of a slow suite, only
    /// those files run. A failure that is no single test's is named by the test command.
    pub async fn failing_old_tests(&self, old_tests: &Patch) -> Result<Trial> {
        let expected = self.whole_baseline().await?;
        let mut whole_files = Patch::default();
        if expected.is_slow() {
            for path in self.guard.test_files(&*patch::patched(&*self.snapshot, old_tests)) {
                if let Some(change) = old_tests.files.get(path) {
                    whole_files.files.insert(path.into(), Change { before: None, ..change.clone() });
                }
            }
        }
        let selection = if whole_files.is_empty() { Selection::All } else { Selection::Attack(&whole_files) };
        let timeout = self.timeout(old_tests, CoreShare::OneCore)?;
        let ran =
            self.run_clean(Subject::new(old_tests), selection, CoreShare::OneCore, timeout, &None).await?;
        let mut score = self.score_old_tests(&ran.value, std::slice::from_ref(&self.command))?;
        if score.status.is_failure() && score.failures.is_empty() {
            score.failures.push(failure(&self.command, None));
        }
        Ok(ran.with(score).into_trial(Vec::new()))
    }

    /// Runs `subject` once with `old_tests` put back, and gives a trial for each of the `groups` of their names.
    pub async fn try_old_tests(
        &self,
        subject: Subject<'_>,
        old_tests: &Patch,
        groups: &[Vec<String>],
        live: &Live,
    ) -> Result<Vec<Trial>> {
        let files = tamper::combine(subject.patch, old_tests);
        let names = groups.concat();
        let selection = if names.contains(&self.command) { Selection::All } else { Selection::Tests(&names) };
        let timeout = self.timeout(&files, CoreShare::OneCore)?;
        let subject = Subject { patch: &files, ..subject };
        let ran = self.run_clean(subject, selection, CoreShare::OneCore, timeout, live).await?;
        let trial = |names: &Vec<String>| {
            let score = self.score_old_tests(&ran.value, names)?;
            Ok(ran.clone().with(score).into_trial(Vec::new()))
        };
        groups.iter().map(trial).collect()
    }

    /// Code that an old test no longer builds or loads with has failed that test.
    fn score_old_tests(&self, results: &Results, names: &[String]) -> Result<Score> {
        let expected = self.expected()?;
        let is_whole = names.contains(&self.command);
        let is_own = |test: &String, result: &TestResult| {
            if is_whole {
                return !expected.baseline.tests.get(test).is_some_and(is_failure);
            }
            names.iter().any(|name| match results.tests.contains_key(name) {
                true => test == name,
                false if result.state == TestState::Unloadable => is_within(name, test),
                false => is_within(test, name),
            })
        };
        let own = || results.tests.iter().filter(|(test, result)| is_own(test, result));
        let passed = own().filter(|(_, result)| result.state == TestState::Passed).count();
        let failing = own().filter(|(_, result)| is_failure(result)).take(KEPT_FAILURES);
        let failures: Vec<_> = failing.map(|(test, result)| failure(test, Some(result))).collect();
        let is_accounted_for = results.failing().next().is_some() || (!is_whole && passed > 0);
        let (status, summary) = match results.ending {
            _ if !failures.is_empty() => {
                (Status::Failed, format!("{} failed", counted(failures.len(), "test")))
            }
            _ if passed > 0 && is_accounted_for => (Status::Passed, format!("{passed} passed")),
            Ending::Succeeded if passed > 0 => (Status::Passed, format!("{passed} passed")),
            Ending::Succeeded if is_whole => (Status::Passed, "exit status 0".into()),
            Ending::Failed if is_whole && !is_accounted_for => {
                (Status::Failed, "the test command fails".into())
            }
            Ending::BuildError => (Status::Failed, "the old tests do not build".into()),
            Ending::Crashed => (Status::Crashed, Status::Crashed.to_string()),
            Ending::TimedOut => (Status::TimedOut, Status::TimedOut.to_string()),
            Ending::Succeeded | Ending::Failed | Ending::CannotStart => {
                (Status::NotRun, Status::NotRun.to_string())
            }
        };
        Ok(Score { status, passed, failures, summary, may_be_chance: false })
    }
}
