//! A candidate against the user's tests.

use std::collections::BTreeSet;
use std::time::Duration;

use bstr::ByteSlice;

use super::expected::{Expected, OwnCommand, Score, ScoreScope};
use super::tree_run::TreeRun;
use super::trial_runner::{CoreShare, Subject, TrialRunner};
use crate::problem::Result;
use crate::record::{Failure, Files, Patch, Status, Trial};
use crate::repo::Stamp;
use crate::runner::{Ending, Results, Selection};
use crate::syntax::Language;
use crate::workspace::{Live, Timeout, Tree};

/// Of a suite with no more tests, one is not a small part.
const FEWEST_TESTS: usize = 4;
/// The extra time for a command whose build cannot be told from its tests.
const BUILD_ALLOWANCE: Duration = Duration::from_secs(120);

/// A score, and the results behind it.
pub(super) type SuiteRun = TreeRun<(Score, Results)>;

impl TrialRunner {
    /// The whole suite, unless that is slow. Then the complaint's tests run alone, and the trial is partial.
    pub async fn try_candidate(&self, subject: Subject<'_>, live: &Live) -> Result<Trial> {
        let expected = self.expected()?;
        if let Some(tests) = self.quick_tests(expected) {
            let trial = self.once(expected.phase(), subject, self.try_picked(subject, &tests, live)).await?;
            // A passing test is not known to pass without those before it.
            if expected.fails || matches!(trial.status, Status::Passed | Status::BuildError) {
                return Ok(trial);
            }
        }
        self.try_suite(subject, live).await
    }

    /// Whether [`Self::try_candidate`] may have judged a patch without running the whole suite.
    pub fn picks_first(&self) -> bool {
        self.early.get().is_some()
            || self.expected().is_ok_and(|expected| self.quick_tests(expected).is_some())
    }

    /// What a candidate runs in the place of a slow suite: the complaint, or with none a test that loads the code.
    fn quick_tests(&self, expected: &Expected) -> Option<Vec<String>> {
        if !expected.is_slow() || !self.test_command.can_choose() {
            return None;
        } else if !expected.fails {
            return expected
                .baseline
                .passing()
                .next()
                .filter(|_| expected.baseline.tests.len() > FEWEST_TESTS)
                .map(|test| vec![test.clone()]);
        }
        let is_quick = expected.is_partial || expected.suite_time? > 2 * expected.complaint_time?;
        (expected.runs_alone && is_quick).then(|| expected.complaint.clone())
    }

    async fn try_picked(&self, subject: Subject<'_>, tests: &[String], live: &Live) -> Result<Trial> {
        let expected = self.expected()?;
        let timeout = self.timeout(subject.patch, CoreShare::OneCore)?;
        let ran = self.run_clean(subject, Selection::Tests(tests), CoreShare::OneCore, timeout, live).await?;
        let score = expected.score(&ran.value, ScoreScope::Complaint, &self.doubts().flaky);
        let mut trial = ran.with(score).into_trial(Vec::new());
        if trial.status == Status::Passed {
            trial.summary += "; the other tests wait for the closing trial";
        }
        Ok(Trial { is_partial: true, ..trial })
    }

    /// The whole suite, in its own order.
    pub async fn try_suite(&self, subject: Subject<'_>, live: &Live) -> Result<Trial> {
        let trial = Box::pin(async {
            let expected = self.whole_baseline().await?;
            if let Some(path) =
                expected.tests_found_late.iter().find(|path| subject.patch.files.contains_key(*path))
            {
                return Ok(Trial::new(Status::NotRun, format!("it edits {path}, which holds tests")));
            }
            let mut run = self.run_suite(subject, CoreShare::OneCore, live).await?;
            if run.value.0.status == Status::TimedOut {
                run = self.run_suite(subject, CoreShare::Alone, live).await?;
            }
            let mut flaky = Vec::new();
            if run.value.0.may_be_chance {
                (run, flaky) = self.tell_flaky_from_broken(subject, run, live).await?;
            }
            let (score, results) = run.value.clone();
            if (expected.fails && score.status == Status::Passed)
                || results.ending != expected.baseline.ending
            {
                _ = self.proof.set(());
            }
            let may_be_ours = self.may_be_our_driving(&score, &results)?;
            let trial = run.with(score).into_trial(flaky);
            if may_be_ours {
                let typed = self.run_as_typed(subject, Duration::from_millis(trial.millis), live).await?;
                if typed.value.ending == Ending::Succeeded {
                    let summary = "your command passes as you typed it".into();
                    return Ok(Trial {
                        status: Status::Passed,
                        failures: Vec::new(),
                        summary,
                        output: typed.output,
                        ..trial
                    });
                }
            }
            self.check_code_is_run(subject.patch, &results).await?;
            Ok(trial)
        });
        self.once("suite", subject, trial).await
    }

    /// Whether the patch mends some of the complaint, and all that still fails might fail only when rdebate
    /// drives the runner.
    fn may_be_our_driving(&self, score: &Score, results: &Results) -> Result<bool> {
        let expected = self.expected()?;
        Ok(score.status == Status::Failed
            && score.may_be_chance
            && self.test_command.name().is_some()
            && matches!(expected.own_command, OwnCommand::Tells | OwnCommand::Untried)
            && !results.exits_with_zero
            && score.failures.iter().all(|failure| expected.complaint.contains(&failure.test)))
    }

    /// A quick look, for a seat that tries many patches: whether the failing tests pass with `patch`,
    /// then each of `attacks`, then the whole suite unless that is slow. Dropping the future ends the run.
    pub async fn screen(&self, patch: &Patch, attacks: &[Patch]) -> Result<bool> {
        let expected = self.expected()?;
        let subject = Subject::new(patch);
        let glance = async {
            // Many small edits loop for ever, and one that is slow by mistake is no great loss.
            let limit = expected
                .complaint_time
                .map_or(Duration::from_secs(3), |time| time * 4 + Duration::from_secs(1));
            let (selection, scope) = expected.first_look();
            let run = async |tree: &mut Tree| {
                Ok(expected.score(&self.test_command.run(selection, tree).await?, scope, &BTreeSet::new()))
            };
            let timeout = Timeout::For(limit + self.build_allowance(patch).min(Duration::from_secs(5)));
            Ok(self.in_tree(subject, CoreShare::OneCore, timeout, &None, run).await?.into_trial(Vec::new()))
        };
        if expected.fails && self.once("glance", subject, glance).await?.status != Status::Passed {
            return Ok(false);
        }
        for attack in attacks {
            if matches!(
                self.try_attack(subject, attack, &None).await?.status,
                Status::Failed | Status::Crashed | Status::TimedOut
            ) {
                return Ok(false);
            }
        }
        Ok(self.try_candidate(subject, &None).await?.status == Status::Passed)
    }

    /// The time-out of a run is five times what the baseline took.
    /// That may have failed long before the end of the tests, so a second try
    /// goes on for as long as it prints.
    pub(super) fn timeout(&self, patch: &Patch, share: CoreShare) -> Result<Timeout> {
        let Some(usual) = self.expected()?.suite_time.filter(|_| self.test_timeout.is_none()) else {
            return Ok(self.first_timeout());
        };
        let limit = usual * 5 + Duration::from_secs(5);
        let build = self.build_allowance(patch);
        Ok(match share {
            CoreShare::OneCore => Timeout::For(limit + build),
            CoreShare::Alone => {
                Timeout::UntilSilent { silence: 3 * limit + build, total: 60 * limit + build }
            }
        })
    }

    fn build_allowance(&self, patch: &Patch) -> Duration {
        let is_compiled =
            |path: &String| Language::of(path).is_some_and(|language| language.entry().is_compiled);
        if self.test_command.name().is_none() && patch.files.keys().any(is_compiled) {
            BUILD_ALLOWANCE
        } else {
            Duration::ZERO
        }
    }

    pub(super) async fn run_suite(
        &self,
        subject: Subject<'_>,
        share: CoreShare,
        live: &Live,
    ) -> Result<SuiteRun> {
        let expected = self.expected()?;
        let run = async |tree: &mut Tree| {
            let watched = self.watch_tests(tree);
            let results = self.run_watched(tree, drop).await?;
            let is_rewritten =
                |path: &String| !expected.rewritten.contains(path) && self.differs(tree, path, subject.patch);
            Ok((results, Self::touched(tree, watched).into_iter().find(is_rewritten)))
        };
        let ran = self.in_tree(subject, share, self.timeout(subject.patch, share)?, live, run).await?;
        let (mut results, rewritten) = ran.value.clone();
        self.restore_names(&mut results).await?;
        let mut score = self.score_suite(subject, &results)?;
        if let Some(path) = rewritten {
            let summary = format!("its code rewrote {path} while the tests ran");
            let failures = vec![Failure { test: path, message: summary.clone() }];
            score = Score { status: Status::NotRun, failures, summary, may_be_chance: false, ..score };
        }
        Ok(ran.with((score, results)))
    }

    pub(super) fn score_suite(&self, subject: Subject<'_>, results: &Results) -> Result<Score> {
        let scope = if subject.is_on_disk { ScoreScope::EditedSuite } else { ScoreScope::Suite };
        Ok(self.expected()?.score(results, scope, &self.doubts().flaky))
    }

    /// The files of test code and expected outputs, each with its stamp in the tree.
    pub(super) fn watch_tests(&self, tree: &Tree) -> Vec<(&String, Option<Stamp>)> {
        let paths = self.snapshot.paths();
        let indices = self
            .test_code
            .get_or_init(|| (0..paths.len()).filter(|index| self.guard.watches(&paths[*index])).collect());
        let written = tree.written();
        indices.iter().map(|index| (&paths[*index], Stamp::of(&written.join(&paths[*index])))).collect()
    }

    /// The watched files that the run has written.
    pub(super) fn touched(tree: &Tree, watched: Vec<(&String, Option<Stamp>)>) -> Vec<String> {
        let written = tree.written();
        let touched = watched.into_iter().filter(|(path, stamp)| Stamp::of(&written.join(path)) != *stamp);
        touched.map(|(path, _)| path.clone()).collect()
    }

    fn differs(&self, tree: &Tree, path: &str, patch: &Patch) -> bool {
        let before =
            patch.files.get(path).map_or_else(|| self.snapshot.read(path), |change| change.after.clone());
        let after = crate::repo::read_file(&tree.written().join(path)).ok().flatten();
        match (before, after) {
            // A runner adds the snapshot of a check that the test has only now reached.
            (Some(before), Some(after)) if path.ends_with(".snap") => {
                let mut kept = after.bytes.lines();
                !before.bytes.lines().all(|line| kept.any(|other| other == line))
            }
            (before, after) => after.map(|file| file.sha256) != before.map(|file| file.sha256),
        }
    }
}

impl Expected {
    /// The least that shows whether the complaint is met.
    pub(super) fn first_look(&self) -> (Selection<'_>, ScoreScope) {
        if self.runs_alone {
            (Selection::Tests(&self.complaint), ScoreScope::Complaint)
        } else {
            (Selection::All, ScoreScope::Suite)
        }
    }
}
