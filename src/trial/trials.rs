//! What a debate can have run, once its baseline is known. Protocols are tested against a stand-in for this.

use std::time::Duration;

use async_trait::async_trait;

use super::agent_copy::AgentCopy;
use super::calls::CalledFunctions;
use super::canary::Canaries;
use super::closing_result::ClosingResult;
use super::command_output::CommandOutput;
use super::expected::Expected;
use super::lease::Lease;
use super::trial_runner::{Goal, Subject, TrialRunner, always_disturbed};
use crate::limits::DISTURBED_RUNS;
use crate::problem::Result;
use crate::record::{Attack, Patch, Trial};
use crate::tamper::Guard;
use crate::workspace::Live;

/// What the baseline has shown of the user's tests.
#[derive(Default)]
pub struct SuiteFacts {
    /// The runner's name, if the command is driven.
    pub runner: Option<&'static str>,
    /// How long they take, if they have run to their end.
    pub time: Option<Duration>,
    /// Their names, if the runner can pick tests by name.
    pub tests: Vec<String>,
    pub is_slow: bool,
    /// The failing tests that a debate is about, if they run alone and are not slow.
    pub quick_complaint: Vec<String>,
}

/// The methods of [`TrialRunner`] that have the same names say what each does.
#[async_trait(?Send)]
pub trait Trials {
    fn guard(&self) -> &Guard;
    fn width(&self) -> usize;
    fn picks_first(&self) -> bool;
    fn suite(&self) -> SuiteFacts {
        SuiteFacts::default()
    }
    /// A new file whose name has `stem` in it, in which the runner would find a test, near `beside` if it can be.
    fn attack_path(&self, stem: &str, beside: Option<&str>) -> String;

    async fn try_candidate(&self, subject: Subject<'_>, live: &Live) -> Result<Trial>;
    async fn try_suite(&self, subject: Subject<'_>, live: &Live) -> Result<Trial>;
    async fn try_own_command(&self, subject: Subject<'_>, live: &Live) -> Result<Trial>;
    async fn try_attack(&self, subject: Subject<'_>, attack: &Patch, live: &Live) -> Result<Trial>;
    async fn closing_trial(
        &self,
        subject: Subject<'_>,
        finding: Option<&Attack>,
        live: &Live,
    ) -> Result<ClosingResult>;
    async fn try_attack_once(&self, subject: Subject<'_>, attack: &Patch, live: &Live) -> Result<Trial>;
    async fn is_noticed(&self, mutant: &Patch) -> Result<bool>;
    async fn failing_old_tests(&self, old_tests: &Patch) -> Result<Trial>;
    async fn try_old_tests(
        &self,
        subject: Subject<'_>,
        old_tests: &Patch,
        groups: &[Vec<String>],
        live: &Live,
    ) -> Result<Vec<Trial>>;
    async fn screen(&self, patch: &Patch, attacks: &[Patch]) -> Result<bool>;
    async fn new_findings(&self, patch: &Patch, before: &Trial, after: &Trial) -> Result<Vec<String>>;
    async fn try_canaries(&self, subject: Subject<'_>, path: &str) -> Result<Canaries>;
    async fn check_sources_are_run(&self, suspects: &[String]) -> Result<()>;
    async fn lease<'a>(&'a self, patch: &Patch) -> Result<Lease<'a>>;
    async fn agent_copy(&self) -> Result<AgentCopy>;
    async fn calls_of_attack(&self, _attack: &Patch, _trial: &Trial) -> Result<CalledFunctions> {
        Ok(CalledFunctions::default())
    }

    /// Tries an attack of the record, whether it adds a test or puts an old one back.
    async fn try_entered(&self, subject: Subject<'_>, attack: &Attack, live: &Live) -> Result<Trial> {
        match attack.old_tests() {
            Some(names) => Ok(self.try_old_tests(subject, &attack.patch, &[names], live).await?.remove(0)),
            None => self.try_attack(subject, &attack.patch, live).await,
        }
    }

    /// Runs a seat's own command in a tree that is leased for it alone.
    async fn experiment(&self, patch: &Patch, script: &str) -> Result<CommandOutput> {
        for _ in 0..DISTURBED_RUNS {
            let mut lease = self.lease(patch).await?;
            let output = lease.run(script).await?;
            if !lease.is_disturbed().await? {
                return Ok(output);
            }
        }
        Err(always_disturbed())
    }
}

#[async_trait(?Send)]
impl Trials for TrialRunner {
    fn guard(&self) -> &Guard {
        &self.guard
    }

    fn width(&self) -> usize {
        Self::width(self)
    }

    fn picks_first(&self) -> bool {
        Self::picks_first(self)
    }

    fn suite(&self) -> SuiteFacts {
        let expected = self.expected().ok();
        let named = expected.filter(|_| self.test_command.can_choose());
        let is_review = matches!(self.goal, Goal::Review { .. });
        let with_quick_complaint = named.filter(|expected| !is_review && expected.has_quick_complaint());
        SuiteFacts {
            runner: self.test_command.name(),
            time: expected.and_then(|expected| expected.suite_time),
            tests: named.iter().flat_map(|expected| expected.baseline.tests.keys().cloned()).collect(),
            is_slow: expected.is_some_and(Expected::is_slow),
            quick_complaint: with_quick_complaint.map(|it| it.complaint.clone()).unwrap_or_default(),
        }
    }

    fn attack_path(&self, stem: &str, beside: Option<&str>) -> String {
        self.test_command.attack_path(stem, beside, &*self.snapshot)
    }

    async fn try_candidate(&self, subject: Subject<'_>, live: &Live) -> Result<Trial> {
        Self::try_candidate(self, subject, live).await
    }

    async fn try_suite(&self, subject: Subject<'_>, live: &Live) -> Result<Trial> {
        Self::try_suite(self, subject, live).await
    }

    async fn try_own_command(&self, subject: Subject<'_>, live: &Live) -> Result<Trial> {
        let (trial, _was_as_typed) = Self::try_own_command(self, subject, live).await?;
        Ok(trial)
    }

    async fn try_attack(&self, subject: Subject<'_>, attack: &Patch, live: &Live) -> Result<Trial> {
        Self::try_attack(self, subject, attack, live).await
    }

    async fn closing_trial(
        &self,
        subject: Subject<'_>,
        finding: Option<&Attack>,
        live: &Live,
    ) -> Result<ClosingResult> {
        Self::closing_trial(self, subject, finding, live).await
    }

    async fn try_attack_once(&self, subject: Subject<'_>, attack: &Patch, live: &Live) -> Result<Trial> {
        Self::try_attack_once(self, subject, attack, live).await
    }

    async fn is_noticed(&self, mutant: &Patch) -> Result<bool> {
        Self::is_noticed(self, mutant).await
    }

    async fn failing_old_tests(&self, old_tests: &Patch) -> Result<Trial> {
        Self::failing_old_tests(self, old_tests).await
    }

    async fn try_old_tests(
        &self,
        subject: Subject<'_>,
        old_tests: &Patch,
        groups: &[Vec<String>],
        live: &Live,
    ) -> Result<Vec<Trial>> {
        Self::try_old_tests(self, subject, old_tests, groups, live).await
    }

    async fn screen(&self, patch: &Patch, attacks: &[Patch]) -> Result<bool> {
        Self::screen(self, patch, attacks).await
    }

    async fn new_findings(&self, patch: &Patch, before: &Trial, after: &Trial) -> Result<Vec<String>> {
        Self::new_findings(self, patch, before, after).await
    }

    async fn try_canaries(&self, subject: Subject<'_>, path: &str) -> Result<Canaries> {
        Self::try_canaries(self, subject, path).await
    }

    async fn check_sources_are_run(&self, suspects: &[String]) -> Result<()> {
        Self::check_sources_are_run(self, suspects).await
    }

    async fn lease<'a>(&'a self, patch: &Patch) -> Result<Lease<'a>> {
        Self::lease(self, patch).await
    }

    async fn calls_of_attack(&self, attack: &Patch, trial: &Trial) -> Result<CalledFunctions> {
        Self::calls_of_attack(self, attack, trial).await
    }

    async fn agent_copy(&self) -> Result<AgentCopy> {
        Self::agent_copy(self).await
    }
}
