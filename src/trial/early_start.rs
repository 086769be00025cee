//! Lets a debate begin on the first failures of a slow suite, while the rest of its baseline still runs.

use std::time::{Duration, Instant};

use super::baseline::{Reproduction, describe, pick};
use super::expected::{Expected, is_failure};
use super::tree_run::RunOutline;
use super::trial_runner::{Goal, TrialRunner};
use crate::problem::{Problem, Result};
use crate::record::{Files, Trial};
use crate::runner::{Ending, Selection};
use crate::tamper::Guard;

/// A suite that ends this soon after its first failure is waited for.
const PATIENCE: Duration = Duration::from_secs(3);

impl TrialRunner {
    /// Returns once some failures are certain, or never. [`Self::baseline`] has to be running meanwhile, and go on.
    pub async fn early_baseline(&self, picked: &[String]) -> Reproduction {
        let can_start =
            self.width() > 1 && self.test_command.can_choose() && !matches!(self.goal, Goal::Review { .. });
        // An error comes again in the whole baseline.
        if can_start && let Ok(Some(found)) = self.confirm_first_failures(picked).await {
            return found;
        }
        std::future::pending().await
    }

    async fn confirm_first_failures(&self, picked: &[String]) -> Result<Option<Reproduction>> {
        let started = Instant::now();
        let mut failures = self.failures_so_far.subscribe();
        let is_picked =
            |names: &Vec<String>| picked.iter().all(|part| names.iter().any(|name| name.contains(part)));
        _ = failures.wait_for(|names| !names.is_empty() && is_picked(names)).await;
        tokio::time::sleep(PATIENCE).await;
        let seen = failures.borrow().clone();
        let first = self.rerun_picked(&seen, &None).await?;
        let complaint = pick(&first.value, picked)?;
        if complaint.is_empty() || first.value.ending != Ending::Failed || first.value.has_unloadable_code() {
            return Ok(None);
        }
        let again = self.rerun_snapshot(&first.value, Selection::Tests(&complaint)).await?;
        let is_steady = complaint.iter().all(|name| again.value.tests.get(name).is_some_and(is_failure));
        let expected = Expected {
            complaint,
            fails: true,
            runs_alone: true,
            is_partial: true,
            first_look_unpatched: Some(RunOutline::of(&again)),
            complaint_time: Some(again.test_time),
            whole_time: started.elapsed(),
            ..Expected::new(first.value.clone(), Some(started.elapsed()), false)
        };
        if !is_steady
            || self
                .blame_shut_port(&first, picked)
                .or_else(|| self.blame_sandbox(&expected, &first.output))
                .is_some()
            || self.expected.get().is_some()
        {
            return Ok(None);
        }
        let trial = first.with(describe(&expected)).into_trial(Vec::new());
        let summary = format!("{} so far; the other tests go on", trial.summary);
        let baseline = Some(self.settled(&expected));
        self.teach(&self.guard, &expected);
        _ = self.early.set(expected);
        let obstacle = self.blame_stale_build().await?;
        let trial = Trial { summary, is_partial: true, ..trial };
        Ok(Some(Reproduction { trial, baseline, obstacle, warnings: Vec::new() }))
    }

    /// What the whole suite is held to. After an early start, this waits for the rest of the baseline.
    pub(super) async fn whole_baseline(&self) -> Result<&Expected> {
        if self.early.get().is_some() {
            self.baseline_end.wait().await.clone()?;
        }
        self.expected()
    }

    /// Returns only if the rest of the baseline has shown that the debate should not have begun.
    pub async fn late_obstacle(&self) -> Problem {
        match self.whole_baseline().await {
            Err(problem) => problem,
            Ok(_) => std::future::pending().await,
        }
    }

    /// The files that only the rest of the baseline has shown to be tests. Patches were admitted without knowing that.
    pub(super) fn tests_found_late(&self, expected: &Expected) -> Vec<String> {
        if self.early.get().is_none() {
            return Vec::new();
        }
        let wiser = Guard::new(&self.command, &self.dir, &*self.snapshot);
        self.teach(&wiser, expected);
        let paths = self.snapshot.paths().iter();
        paths.filter(|path| wiser.guards(path) && !self.guard.guards(path)).cloned().collect()
    }
}
