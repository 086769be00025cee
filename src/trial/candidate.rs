//! A candidate against the user's tests.

use std::collections::BTreeSet;
use std::time::Duration;

use super::expected::{Expected, Scope, Score};
use super::lab::{Lab, Ran, Share, Subject};
use super::runner::{Results, Selection, TestState};
use super::tree::{Live, Patience, Tree};
use crate::problem::Result;
use crate::record::{Failure, Files, Patch, Status, Trial};
use crate::repo::Stamp;
use crate::syntax::Language;

/// A suite quicker than this has to pass twice where its failing tests cannot be run first.
const CHEAP: Duration = Duration::from_secs(10);
/// For a command whose build cannot be told from its tests.
const BUILD_ALLOWANCE: Duration = Duration::from_secs(120);

/// A score, and the results behind it.
type Run = Ran<(Score, Results)>;

impl Lab {
    pub async fn try_candidate(&self, subject: Subject<'_>, live: &Live) -> Result<Trial> {
        self.once("candidate", subject, async {
            let expected = self.expected()?;
            let mut run = self.run_candidate(subject, Share::OneCore, live).await?;
            if run.value.0.status == Status::TimedOut {
                run = self.run_candidate(subject, Share::Alone, live).await?;
            }
            let (run, flaky) = match run.value.0.only_regressed {
                true => self.tell_flaky_from_broken(subject, run, live).await?,
                false => (run, Vec::new()),
            };
            let Ran { value: (score, results), output, time } = run;
            if score.status == Status::Passed || results.ending != expected.baseline.ending {
                _ = self.proof.set(());
            }
            let trial = Ran { value: score, output, time }.into_trial(flaky);
            self.check_code_is_run(subject.patch, &results).await?;
            Ok(trial)
        })
        .await
    }

    /// A quick look, for a seat that tries many patches: whether the failing tests pass with `patch`,
    /// then each of `attacks`, then the whole suite. Dropping the future ends the run.
    pub async fn screen(&self, patch: &Patch, attacks: &[Patch]) -> Result<bool> {
        let (expected, subject) = (self.expected()?, Subject::new(patch));
        let glance = async {
            // Many small edits loop for ever, and one that is slow by mistake is no great loss.
            let limit = expected
                .complaint_time
                .map_or(Duration::from_secs(3), |time| time * 4 + Duration::from_secs(1));
            let (selection, scope) = expected.first_look();
            let run = async |tree: &mut Tree| {
                Ok(expected.score(&self.runner.run(selection, tree).await?, scope, &BTreeSet::new()))
            };
            let patience = Patience::For(limit + self.build_allowance(patch).min(Duration::from_secs(5)));
            Ok(self.in_tree(subject, Share::OneCore, patience, &None, run).await?.into_trial(Vec::new()))
        };
        if self.once("glance", subject, glance).await?.status != Status::Passed {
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

    /// Five times what the baseline took, and three times that again when it runs alone.
    pub(super) fn patience(&self, patch: &Patch, share: Share) -> Result<Patience> {
        let usual = self.expected()?.suite_time.filter(|_| self.test_timeout.is_none());
        let factor = if share == Share::Alone { 3 } else { 1 };
        let limit =
            |usual: Duration| (usual * 5 + Duration::from_secs(5)) * factor + self.build_allowance(patch);
        Ok(usual.map_or(self.first_patience(), |usual| Patience::For(limit(usual))))
    }

    fn build_allowance(&self, patch: &Patch) -> Duration {
        let is_compiled = |path: &String| {
            !matches!(Language::of(path), None | Some(Language::Python | Language::JavaScript))
        };
        if self.runner.name().is_none() && patch.files.keys().any(is_compiled) {
            BUILD_ALLOWANCE
        } else {
            Duration::ZERO
        }
    }

    /// The failing tests first, and the whole suite only if they pass.
    async fn run_candidate(&self, subject: Subject<'_>, share: Share, live: &Live) -> Result<Run> {
        let (expected, none) = (self.expected()?, BTreeSet::new());
        let run = async |tree: &mut Tree| {
            let watched = self.watch_tests(tree);
            let (selection, scope) = expected.first_look();
            let mut results = self.runner.run(selection, tree).await?;
            let mut score = expected.score(&results, scope, &none);
            let is_cheap = tree.test_time < CHEAP;
            if score.status == Status::Passed && (scope == Scope::Complaint || is_cheap) {
                tree.output.clear();
                results = self.runner.run(Selection::All, tree).await?;
                score = expected.score(&results, Scope::Suite, &none);
                let complaint_fails = expected.complaint.iter().any(|name| !expected.passes(name, &results));
                if score.status == Status::Failed && (complaint_fails || expected.exit_status_only) {
                    (score.status, score.summary) = (Status::Flaky, "passed once, then failed".into());
                }
            }
            let rewritten = self.rewritten_tests(tree, watched, subject.patch);
            if let Some(path) = rewritten.into_iter().find(|path| !expected.rewritten.contains(path)) {
                let summary = format!("its code rewrote {path} while the tests ran");
                let failures = vec![Failure { test: path, message: summary.clone() }];
                score = Score { status: Status::NotRun, failures, summary, only_regressed: false, ..score };
            }
            Ok((score, results))
        };
        self.in_tree(subject, share, self.patience(subject.patch, share)?, live, run).await
    }

    /// The whole suite runs again, not the broken tests alone: they might fail only after the others.
    async fn tell_flaky_from_broken(
        &self,
        subject: Subject<'_>,
        first: Run,
        live: &Live,
    ) -> Result<(Run, Vec<String>)> {
        let expected = self.expected()?;
        let mut second = self.run_candidate(subject, Share::Alone, live).await?;
        let names = |score: &Score| {
            score.failures.iter().map(|failure| failure.test.clone()).collect::<BTreeSet<_>>()
        };
        let mut flaky = names(&first.value.0);
        if second.value.0.only_regressed {
            let again = self
                .second_baseline
                .get_or_try_init(|| async { Ok(self.rerun_snapshot(Selection::All).await?.0) })
                .await?;
            let passed_once =
                expected.baseline.tests.iter().filter(|(_, old)| old.state == TestState::Passed);
            // A run that died says nothing about the tests that it did not reach.
            let is_comparable = again.ending == expected.baseline.ending;
            let unsteady = passed_once
                .map(|(name, _)| name)
                .filter(|name| is_comparable && !expected.passes(name, again));
            let unsteady = unsteady.cloned().collect();
            flaky.extend(names(&second.value.0));
            let mut scores =
                [&second, &first].map(|run| expected.score(&run.value.1, Scope::Suite, &unsteady));
            scores.sort_by_key(|score| score.status != Status::Passed);
            let [best, _] = scores;
            second.value.0 = best;
        }
        let is_pass = second.value.0.status == Status::Passed;
        Ok((second, flaky.into_iter().filter(|_| is_pass).collect()))
    }

    /// The files of test code, each with its stamp in the tree.
    pub(super) fn watch_tests(&self, tree: &Tree) -> Vec<(&String, Option<Stamp>)> {
        let paths = self.snapshot.paths();
        let is_test_code =
            |path: &str| (Language::of(path).is_some() || path.ends_with(".sh")) && self.guard.guards(path);
        let indices = self
            .test_code
            .get_or_init(|| (0..paths.len()).filter(|index| is_test_code(&paths[*index])).collect());
        let written = tree.written();
        indices.iter().map(|index| (&paths[*index], Stamp::of(&written.join(&paths[*index])))).collect()
    }

    /// Those whose content the run has changed.
    pub(super) fn rewritten_tests(
        &self,
        tree: &Tree,
        watched: Vec<(&String, Option<Stamp>)>,
        patch: &Patch,
    ) -> Vec<String> {
        let written = tree.written();
        let differs = |path: &String| {
            let before =
                patch.files.get(path).map_or_else(|| self.snapshot.read(path), |change| change.after.clone());
            crate::repo::read_file(&written.join(path)).ok().flatten().map(|file| file.sha256)
                != before.map(|file| file.sha256)
        };
        let touched = watched.into_iter().filter(|(path, stamp)| Stamp::of(&written.join(path)) != *stamp);
        touched.map(|(path, _)| path.clone()).filter(differs).collect()
    }
}

impl Expected {
    /// The least that shows whether the complaint is met.
    pub(super) fn first_look(&self) -> (Selection<'_>, Scope) {
        if self.runs_alone {
            (Selection::Tests(&self.complaint), Scope::Complaint)
        } else {
            (Selection::All, Scope::Suite)
        }
    }
}
