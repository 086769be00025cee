//! An attack against a candidate, or against the snapshot.

use std::time::Duration;

use super::expected::{Expected, Score, failing_status, failure, is_failure};
use super::flaky::Repeats;
use super::probe::failing_like;
use super::tree_run::TreeRun;
use super::trial_runner::{CoreShare, Goal, Subject, TrialRunner};
use crate::limits::KEPT_FAILURES;
use crate::problem::Result;
use crate::record::{Patch, Status, Trial, sha256};
use crate::runner::{Ending, Results, Selection, TestState};
use crate::tamper;
use crate::text::counted;
use crate::workspace::Live;

impl TrialRunner {
    /// An attack gets a tree of its own, so that it can do nothing to the run of the user's tests.
    pub async fn try_attack(&self, subject: Subject<'_>, attack: &Patch, live: &Live) -> Result<Trial> {
        let kind = sha256(&serde_json::to_vec(attack).unwrap_or_default());
        self.once(&kind, subject, async {
            let mut ran = self.run_attack(subject, attack, CoreShare::OneCore, live).await?;
            if ran.value.status == Status::TimedOut && self.may_decide(subject)? {
                ran = self.run_attack(subject, attack, CoreShare::Alone, live).await?;
            }
            if ran.value.status == Status::Passed && ran.value.passed == 0 {
                // Only the exit status is known, and the command may never have run the file.
                let files = subject.patch.then(&failing_like(attack));
                let timeout = self.timeout(&files, CoreShare::Alone)?;
                let broken = Subject { patch: &files, ..subject };
                let probed = self
                    .run_clean(broken, Selection::Attack(attack), CoreShare::OneCore, timeout, &None)
                    .await?;
                if probed.value.ending == Ending::Succeeded {
                    ran.value.status = Status::NotRun;
                    ran.value.summary = "the test command does not run it".into();
                }
            }
            Ok(ran.into_trial(Vec::new()))
        })
        .await
    }

    /// Lets attacks be tried with no baseline, since the snapshot may have their tests already.
    pub fn do_without_baseline(&self) {
        _ = self.expected.set(Expected::new(Results::none(), None, false));
    }

    /// Whether an attack that fails on the snapshot is a finding.
    fn seeks_faults(&self) -> Result<bool> {
        Ok(matches!(self.goal, Goal::Review { .. }) || !self.expected()?.fails)
    }

    /// Whether a failure on `subject` can decide anything.
    fn may_decide(&self, subject: Subject<'_>) -> Result<bool> {
        Ok(!subject.patch.is_empty() || self.seeks_faults()?)
    }

    /// A failure that can decide something has to come again.
    async fn run_attack(
        &self,
        subject: Subject<'_>,
        attack: &Patch,
        share: CoreShare,
        live: &Live,
    ) -> Result<TreeRun<Score>> {
        let mut ran = self.run_attack_once(subject, attack, share, live).await?;
        if !matches!(ran.value.status, Status::Failed | Status::Crashed) || !self.may_decide(subject)? {
            return Ok(ran);
        }
        let mut repeats = if subject.patch.is_empty() {
            self.repeats_of_finding(ran.time)
        } else {
            Repeats::new(1, 1, Duration::ZERO)
        };
        while repeats.again() {
            if self.run_attack_once(subject, attack, share, &None).await?.value.status == Status::Passed {
                ran.value.status = Status::Flaky;
                ran.value.summary = "both failed and passed".into();
                break;
            }
        }
        Ok(ran)
    }

    pub(super) async fn run_attack_once(
        &self,
        subject: Subject<'_>,
        attack: &Patch,
        share: CoreShare,
        live: &Live,
    ) -> Result<TreeRun<Score>> {
        let files = tamper::combine(subject.patch, attack);
        let timeout = self.timeout(&files, share)?;
        let ran = self
            .run_clean(Subject { patch: &files, ..subject }, Selection::Attack(attack), share, timeout, live)
            .await?;
        let score = self.score_attack(&ran.value)?;
        Ok(ran.with(score))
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
        let passed = count(TestState::Passed);
        let failed = count(TestState::Failed);
        let by_exit_status = results.tests.is_empty() && self.test_command.name().is_none();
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
        Ok(Score { status, passed, failures, summary, may_be_chance: false })
    }
}
