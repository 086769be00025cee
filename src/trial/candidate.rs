//! A candidate against the user's tests.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::expected::{Expected, Scope, Score};
use super::lab::{Lab, Ran, Share, Subject};
use super::runner::{Results, Selection};
use super::tree::{Live, Patience, Tree};
use crate::patch::fingerprint;
use crate::problem::Result;
use crate::record::{Failure, Files, Patch, Status, Trial};
use crate::repo::Stamp;
use crate::syntax::Language;

/// A suite quicker than this has to pass twice where its failing tests cannot be run first.
const CHEAP: Duration = Duration::from_secs(10);
/// For a command whose build cannot be told from its tests.
const BUILD_ALLOWANCE: Duration = Duration::from_secs(120);

/// A score, and the results behind it.
pub(super) type Run = Ran<(Score, Results)>;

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
            if (expected.fails && score.status == Status::Passed)
                || results.ending != expected.baseline.ending
            {
                _ = self.proof.set(());
            }
            let trial = Ran { value: score, output, time }.into_trial(flaky);
            self.check_code_is_run(subject.patch, &results, &trial.output).await?;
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
        let trial = self.try_candidate(subject, &None).await?;
        let fails_after_all = trial.failures.iter().any(|failure| expected.complaint.contains(&failure.test));
        if trial.status == Status::Failed && (fails_after_all || expected.complaint.is_empty()) {
            self.is_in_doubt.store(true, Ordering::Relaxed);
        }
        Ok(trial.status == Status::Passed)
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
    pub(super) async fn run_candidate(&self, subject: Subject<'_>, share: Share, live: &Live) -> Result<Run> {
        let expected = self.expected()?;
        let run = async |tree: &mut Tree| {
            let watched = self.watch_tests(tree);
            let (mut score, results) = self.run_until_sure(subject.patch, tree).await?;
            let is_rewritten =
                |path: &String| !expected.rewritten.contains(path) && self.differs(tree, path, subject.patch);
            if let Some(path) = Self::touched(tree, watched).into_iter().find(is_rewritten) {
                let summary = format!("its code rewrote {path} while the tests ran");
                let failures = vec![Failure { test: path, message: summary.clone() }];
                score = Score { status: Status::NotRun, failures, summary, only_regressed: false, ..score };
            }
            Ok((score, results))
        };
        self.in_tree(subject, share, self.patience(subject.patch, share)?, live, run).await
    }

    /// One pass may be luck, so the complaint's tests must pass as often as is cheap.
    async fn run_until_sure(&self, patch: &Patch, tree: &mut Tree) -> Result<(Score, Results)> {
        let expected = self.expected()?;
        let run = async |tree: &mut Tree, (selection, scope): (Selection<'_>, Scope)| -> Result<_> {
            let results = self.runner.run(selection, tree).await?;
            Ok((expected.score(&results, scope, &BTreeSet::new()), results, std::mem::take(&mut tree.output)))
        };
        let mut kept = run(tree, expected.first_look()).await?;
        if expected.fails && kept.0.meets_complaint() {
            let changes_nothing = fingerprint(patch) == fingerprint(&Patch::default());
            let mut repeats = self
                .repeats_of_pass(tree.test_time, changes_nothing || self.is_in_doubt.load(Ordering::Relaxed))
                .at_least(usize::from(!expected.runs_alone && tree.test_time < CHEAP));
            let (mut live, mut suite_is_owed) = (tree.live.take(), expected.runs_alone);
            while kept.0.meets_complaint() {
                let next = if repeats.again() {
                    run(tree, expected.first_look()).await?
                } else if std::mem::take(&mut suite_is_owed) {
                    tree.live = live.take();
                    run(tree, (Selection::All, Scope::Suite)).await?
                } else {
                    break;
                };
                if kept.0.status == Status::Passed || !next.0.meets_complaint() {
                    kept = next;
                }
            }
            let fails_after_all = expected.complaint.iter().any(|name| !expected.passes(name, &kept.1));
            if kept.0.status == Status::Failed && (fails_after_all || expected.exit_status_only) {
                (kept.0.status, kept.0.summary) = (Status::Flaky, "passed, then failed".into());
                self.is_in_doubt.store(true, Ordering::Relaxed);
            }
        }
        tree.output = kept.2;
        Ok((kept.0, kept.1))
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

    /// Those that the run has written.
    pub(super) fn touched(tree: &Tree, watched: Vec<(&String, Option<Stamp>)>) -> Vec<String> {
        let written = tree.written();
        let touched = watched.into_iter().filter(|(path, stamp)| Stamp::of(&written.join(path)) != *stamp);
        touched.map(|(path, _)| path.clone()).collect()
    }

    fn differs(&self, tree: &Tree, path: &str, patch: &Patch) -> bool {
        let before =
            patch.files.get(path).map_or_else(|| self.snapshot.read(path), |change| change.after.clone());
        let after = crate::repo::read_file(&tree.written().join(path)).ok().flatten();
        after.map(|file| file.sha256) != before.map(|file| file.sha256)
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
