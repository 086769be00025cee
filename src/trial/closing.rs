//! The trial that decides: the user's own command on the patch, and a control that rules out luck.
//!
//! Take a test that fails with probability p whatever the patch. A fix needs it to fail in the baseline and in
//! every control run of the debate, and to pass in each of four runs with the patch. Summed over any number of
//! closing trials, that has a chance of at most p⁵(1−p)⁴ / (1−p⁴), which is below 1 in 400 for every p.

use std::collections::BTreeSet;
use std::time::Duration;

use futures_util::future::try_join;

use super::closing_result::ClosingResult;
use super::expected::{OwnCommand, ScoreScope, failing_status};
use super::flaky::Repeats;
use super::tree_run::TreeRun;
use super::trial_runner::{CoreShare, Subject, TrialRunner};
use crate::limits::{CONTROL_RUNS, MOST_CONTROL_RUNS, SLOW_CONTROL_RUNS, SLOW_RUN};
use crate::problem::Result;
use crate::record::{Attack, Patch, Status, Trial, sha256};
use crate::runner::{Ending, Results, Selection};
use crate::workspace::{Live, Timeout};

/// How often the user's command has to pass after a failure, for that to be put down to a flaky test.
const PASSES_AFTER_A_FAILURE: usize = 2;

/// How the complaint is run in a control.
#[derive(Clone, Copy)]
enum ControlCheck<'a> {
    Picked,
    Suite,
    AsTyped,
    Finding(&'a Attack),
}

/// One run of a control.
struct ControlRun {
    /// The parts of the complaint that did not pass. A complaint with no named tests is one part, named "".
    failing: BTreeSet<String>,
    trial: Trial,
}

impl TrialRunner {
    /// `finding` is the attack that shows the fault, where none of the user's tests does.
    pub async fn closing_trial(
        &self,
        subject: Subject<'_>,
        finding: Option<&Attack>,
        live: &Live,
    ) -> Result<ClosingResult> {
        let kind = sha256(
            &serde_json::to_vec(&finding.map(|attack| (attack.id, &attack.patch))).unwrap_or_default(),
        );
        let close = async {
            let (trial, was_as_typed) = self.try_own_command(subject, live).await?;
            if trial.status != Status::Passed {
                return Ok(ClosingResult::Failed(trial));
            }
            self.control(subject, finding, trial, was_as_typed).await
        };
        self.closings.once(&kind, subject, close).await
    }

    /// The whole suite, and the user's command as they typed it. Also returns whether the latter ran.
    pub async fn try_own_command(&self, subject: Subject<'_>, live: &Live) -> Result<(Trial, bool)> {
        let expected = self.whole_baseline().await?;
        // With a failure that counts against no one, the command's status cannot speak of the patch.
        let has_other_failures = expected.baseline.failing().any(|name| !expected.complaint.contains(name));
        let can_tell = !has_other_failures
            && !expected.fails_before_the_change
            && expected.own_command != OwnCommand::NeverEnds;
        let is_untried = expected.own_command == OwnCommand::Untried;
        // A slow suite's two runs go side by side, where there is room for both.
        let beside = async {
            if !can_tell || !is_untried || self.width() == 1 {
                return Ok(None);
            }
            self.run_untried(subject, expected.whole_time, &None).await.map(Some)
        };
        let (mut trial, typed) = try_join(self.try_suite(subject, live), beside).await?;
        if trial.status != Status::Passed || !can_tell || !trial.flaky.is_empty() {
            return Ok((trial, false));
        }
        let usual = Duration::from_millis(trial.millis).max(expected.whole_time);
        let typed = match typed {
            Some(typed) => typed,
            None if is_untried => self.run_untried(subject, usual, live).await?,
            None => self.run_as_typed(subject, usual, live).await?,
        };
        if typed.value.ending == Ending::Succeeded {
            return Ok((Trial { output: typed.output, ..trial }, true));
        } else if is_untried && typed.value.ending == Ending::TimedOut {
            let unpatched = self.run_untried(Subject::new(&Patch::default()), usual, &None).await?;
            if unpatched.value.ending == Ending::TimedOut {
                return Ok((trial, false));
            }
        }
        // Where the whole command is the complaint, there is no other test to be flaky.
        let mut is_chance = !expected.fails || !expected.complaint.is_empty();
        for _ in 0..PASSES_AFTER_A_FAILURE {
            is_chance = is_chance
                && self.run_as_typed(subject, usual, &None).await?.value.ending == Ending::Succeeded;
        }
        if is_chance {
            trial.flaky.push(self.command.clone());
            return Ok((trial, true));
        }
        // A command that is not driven has just run twice in the same way.
        let (status, summary) = match self.test_command.name() {
            Some(_) => (failing_status(typed.value.ending, true), "your command fails as you typed it"),
            None => (Status::Flaky, "passed, then failed"),
        };
        Ok((Trial { status, summary: summary.into(), output: typed.output, ..trial }, true))
    }

    /// The user's command as they typed it, where it may be one that never ends.
    pub(super) async fn run_untried(
        &self,
        subject: Subject<'_>,
        usual: Duration,
        live: &Live,
    ) -> Result<TreeRun<Results>> {
        let timeout = Timeout::For(3 * usual + Duration::from_secs(15));
        self.run_clean(subject, Selection::AsTyped, CoreShare::OneCore, timeout, live).await
    }

    /// `usual` is how long the same files took when driven. A build cannot be told from the tests here.
    pub(super) async fn run_as_typed(
        &self,
        subject: Subject<'_>,
        usual: Duration,
        live: &Live,
    ) -> Result<TreeRun<Results>> {
        let usual = usual.max(self.expected()?.whole_time);
        let limit = self.test_timeout.map_or(15 * (usual + Duration::from_secs(1)), |limit| limit + usual);
        self.run_clean(subject, Selection::AsTyped, CoreShare::OneCore, Timeout::For(limit), live).await
    }

    /// Runs the complaint with and without the patch in turn. `trial` is the patch's pass of the whole suite.
    async fn control(
        &self,
        subject: Subject<'_>,
        finding: Option<&Attack>,
        mut trial: Trial,
        was_as_typed: bool,
    ) -> Result<ClosingResult> {
        let expected = self.expected()?;
        let mut checks = match finding {
            Some(attack) => vec![ControlCheck::Finding(attack)],
            None if expected.runs_alone => vec![ControlCheck::Picked, ControlCheck::Suite],
            None => vec![ControlCheck::Suite],
        };
        if finding.is_none()
            && was_as_typed
            && matches!(expected.own_command, OwnCommand::Tells | OwnCommand::Untried)
            && self.test_command.name().is_some()
        {
            checks.push(ControlCheck::AsTyped);
        }
        let mut failure = None;
        // A patch that fails when its tests are picked, or driven, may still pass in a way that is nearer the user's.
        for check in checks {
            let mut steady = self.parts_of_complaint(check)?;
            let mut unlucky = Vec::new();
            let mut repeats = Repeats::new(CONTROL_RUNS, MOST_CONTROL_RUNS, self.repeat_time);
            let mut control_runs = 0;
            while !steady.is_empty() && repeats.again() {
                let (with, without) = self.run_pair(subject, check).await?;
                control_runs += 1;
                let turned: Vec<_> = steady.extract_if(.., |part| !without.failing.contains(part)).collect();
                self.doubts().flaky.extend(turned.into_iter().filter(|part| !part.is_empty()));
                let is_slow = with.trial.millis.max(without.trial.millis) > SLOW_RUN.as_millis() as u64;
                unlucky.push(with);
                if is_slow && control_runs >= SLOW_CONTROL_RUNS {
                    break;
                }
            }
            let flaky: Vec<_> = expected
                .complaint
                .iter()
                .filter(|name| self.doubts().flaky.contains(*name))
                .cloned()
                .collect();
            if steady.is_empty() {
                return Ok(ClosingResult::PassesUnpatched(flaky));
            }
            unlucky.retain(|sample| !sample.failing.is_disjoint(&steady));
            let is_every_time = unlucky.len() == control_runs;
            failure = unlucky.pop();
            if failure.is_none() {
                trial.flaky.extend(flaky);
                trial.flaky.sort();
                trial.flaky.dedup();
                return Ok(ClosingResult::Passed { trial, control_runs, was_as_typed });
            } else if !is_every_time {
                break;
            }
        }
        Ok(match (finding, failure) {
            (None, Some(ControlRun { trial, .. })) => ClosingResult::Failed(Trial {
                status: Status::Flaky,
                summary: "passed, then failed".into(),
                ..trial
            }),
            _ => ClosingResult::FindingFailsAtTimes,
        })
    }

    fn parts_of_complaint(&self, check: ControlCheck) -> Result<BTreeSet<String>> {
        let complaint = &self.expected()?.complaint;
        if complaint.is_empty() || matches!(check, ControlCheck::AsTyped | ControlCheck::Finding(_)) {
            return Ok([String::new()].into());
        }
        Ok(complaint.iter().filter(|name| !self.doubts().flaky.contains(*name)).cloned().collect())
    }

    /// One run with the patch, and one without.
    async fn run_pair(
        &self,
        subject: Subject<'_>,
        check: ControlCheck<'_>,
    ) -> Result<(ControlRun, ControlRun)> {
        let unpatched = Patch::default();
        try_join(self.sample(subject, check), self.sample(Subject::new(&unpatched), check)).await
    }

    async fn sample(&self, subject: Subject<'_>, check: ControlCheck<'_>) -> Result<ControlRun> {
        let expected = self.expected()?;
        let whole = |trial: Trial| ControlRun {
            failing: (trial.status != Status::Passed).then(String::new).into_iter().collect(),
            trial,
        };
        let (selection, scope) = match check {
            ControlCheck::Finding(attack) => {
                return Ok(whole(match attack.old_tests() {
                    Some(names) => {
                        self.try_old_tests(subject, &attack.patch, &[names], &None).await?.remove(0)
                    }
                    None => self.try_attack_once(subject, &attack.patch, &None).await?,
                }));
            }
            ControlCheck::AsTyped => {
                let ran = self.run_as_typed(subject, Duration::ZERO, &None).await?;
                let mut score = expected.score(&ran.value, ScoreScope::Complaint, &BTreeSet::new());
                score.status =
                    if ran.value.ending == Ending::Succeeded { Status::Passed } else { Status::Failed };
                score.failures.clear();
                return Ok(whole(ran.with(score).into_trial(Vec::new())));
            }
            ControlCheck::Picked => (Selection::Tests(&expected.complaint), ScoreScope::Complaint),
            ControlCheck::Suite => (Selection::All, ScoreScope::Complaint),
        };
        // The run has a core to itself only in name, so it gets the time of a second try.
        let timeout = self.timeout(subject.patch, CoreShare::Alone)?;
        let mut ran = self.run_clean(subject, selection, CoreShare::OneCore, timeout, &None).await?;
        match check {
            ControlCheck::Suite if subject.patch.is_empty() => {
                self.learn_names(&expected.baseline, &mut ran.value)
            }
            ControlCheck::Suite => self.restore_names(&mut ran.value).await?,
            _ => {}
        }
        let mut failing: BTreeSet<_> =
            expected.complaint.iter().filter(|name| !expected.passes(name, &ran.value)).cloned().collect();
        if expected.complaint.is_empty() && !expected.whole_command_passes(&ran.value) {
            failing.insert(String::new());
        }
        let score = expected.score(&ran.value, scope, &BTreeSet::new());
        Ok(ControlRun { failing, trial: ran.with(score).into_trial(Vec::new()) })
    }
}

#[test]
fn no_rate_of_failure_earns_a_fix_once_in_200_debates() {
    let runs = CONTROL_RUNS as i32;
    let chance = |p: f64| p.powi(runs + 1) * (1.0 - p).powi(runs) / (1.0 - p.powi(runs));
    let worst = (1..1000).map(|thousandths| chance(f64::from(thousandths) / 1000.0)).fold(0.0, f64::max);
    assert!(worst < 1.0 / 400.0, "{worst}");
}
