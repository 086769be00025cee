//! An attack against a candidate, or against the snapshot.

use super::expected::{Expected, Score, failing_status, failure, is_failure};
use super::flaky::Repeats;
use super::guard;
use super::lab::{Aim, Lab, Ran, Share, Subject};
use super::probe::failing_like;
use super::runner::{Ending, Results, Selection, TestState};
use super::tree::{Live, Tree};
use crate::limits::KEPT_FAILURES;
use crate::problem::Result;
use crate::record::{Patch, Status, Trial, sha256};
use crate::text::counted;

impl Lab {
    /// It gets a tree of its own, so that it can do nothing to the run of the user's tests.
    pub async fn try_attack(&self, subject: Subject<'_>, attack: &Patch, live: &Live) -> Result<Trial> {
        let kind = sha256(&serde_json::to_vec(attack).unwrap_or_default());
        self.once(&kind, subject, async {
            let mut ran = self.run_attack(subject, attack, Share::OneCore, live).await?;
            if ran.value.status == Status::TimedOut && self.may_decide(subject)? {
                ran = self.run_attack(subject, attack, Share::Alone, live).await?;
            }
            if ran.value.status == Status::Passed && ran.value.passed == 0 {
                // Only the exit status is known, and the command may never have run the file.
                let files = subject.patch.then(&failing_like(attack));
                let run = async |tree: &mut Tree| self.runner.run(Selection::Attack(attack), tree).await;
                let patience = self.patience(&files, Share::Alone)?;
                let probed = self
                    .in_tree(Subject { patch: &files, ..subject }, Share::OneCore, patience, &None, run)
                    .await?;
                if probed.value.ending == Ending::Succeeded {
                    (ran.value.status, ran.value.summary) =
                        (Status::NotRun, "the test command does not run it".into());
                }
            }
            Ok(ran.into_trial(Vec::new()))
        })
        .await
    }

    /// With no baseline, for an attack whose tests the snapshot may have already.
    pub async fn try_attack_alone(&self, code: &Patch, attack: &Patch) -> Result<Trial> {
        let nothing = Results { ending: Ending::Succeeded, tests: Default::default() };
        _ = self.expected.set(Expected::new(nothing, None, false));
        self.try_attack(Subject::new(code), attack, &None).await
    }

    /// Whether an attack that fails on the snapshot is a finding.
    fn seeks_faults(&self) -> Result<bool> {
        Ok(matches!(self.aim, Aim::Review { .. }) || !self.expected()?.fails)
    }

    /// Whether a failure on `subject` can decide anything.
    fn may_decide(&self, subject: Subject<'_>) -> Result<bool> {
        Ok(!subject.patch.is_empty() || self.seeks_faults()?)
    }

    async fn run_attack(
        &self,
        subject: Subject<'_>,
        attack: &Patch,
        share: Share,
        live: &Live,
    ) -> Result<Ran<Score>> {
        let files = guard::combine(subject.patch, attack);
        let run = async |tree: &mut Tree| {
            let mut score = self.score_attack(&self.runner.run(Selection::Attack(attack), tree).await?)?;
            let (first, time) = (score.status, tree.test_time);
            let mut repeats = match first {
                Status::Failed | Status::Crashed if self.seeks_faults()? && subject.patch.is_empty() => {
                    self.repeats_of_failure(Some(time))
                }
                Status::Failed | Status::Crashed if self.may_decide(subject)? => Repeats::once(),
                // Here an attack may be all that shows the bug to be gone.
                Status::Passed if self.seeks_faults()? && !subject.patch.is_empty() => {
                    self.repeats_of_pass(time, false).at_least(1)
                }
                _ => return Ok(score),
            };
            let (output, live) = (std::mem::take(&mut tree.output), tree.live.take());
            while score.status != Status::Flaky && repeats.again() {
                let again = self.score_attack(&self.runner.run(Selection::Attack(attack), tree).await?)?;
                if (again.status == Status::Passed) != (first == Status::Passed) {
                    (score.status, score.summary) = (Status::Flaky, "both failed and passed".into());
                }
            }
            (tree.output, tree.live) = (output, live);
            Ok(score)
        };
        self.in_tree(Subject { patch: &files, ..subject }, share, self.patience(&files, share)?, live, run)
            .await
    }

    /// The attack's own tests are those that the snapshot does not have.
    fn score_attack(&self, results: &Results) -> Result<Score> {
        let baseline = &self.expected()?.baseline.tests;
        let is_own = |name: &String, state| {
            baseline
                .get(name)
                .is_none_or(|old| state == TestState::Unloadable || old.state == TestState::Unloadable)
        };
        let own: Vec<_> = results.tests.iter().filter(|(name, result)| is_own(name, result.state)).collect();
        let count = |state| own.iter().filter(|(_, result)| result.state == state).count();
        let (passed, failed) = (count(TestState::Passed), count(TestState::Failed));
        let by_exit_status = results.tests.is_empty() && self.runner.name().is_none();
        let status = match results.ending {
            Ending::Succeeded if by_exit_status => Status::Passed,
            Ending::Failed if by_exit_status => Status::Failed,
            Ending::Failed | Ending::Succeeded if failed == 0 && count(TestState::Unloadable) > 0 => {
                Status::BuildError
            }
            Ending::Failed | Ending::Succeeded if failed == 0 && passed > 0 => Status::Passed,
            ending => failing_status(ending, failed > 0),
        };
        let summary = match status {
            Status::Passed if passed > 0 => format!("{passed} passed"),
            Status::Failed if failed > 0 => format!("{} failed", counted(failed, "test")),
            _ => status.to_string(),
        };
        let failing = own.iter().filter(|(_, result)| is_failure(result)).take(KEPT_FAILURES);
        let failures = failing.map(|(name, result)| failure(name, Some(result))).collect();
        Ok(Score { status, passed, failures, summary, only_regressed: false })
    }
}
