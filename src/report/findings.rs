//! What a review has raised, and in which order every form of the result gives it.

use crate::record::{Attack, AttackState, Difference, DifferenceRuling, Record, Row, Status, Trial};

const FAILURE_BYTES: usize = 1200;

/// The differences whose tests run, in the order of [`Record::differences`].
pub fn differences(record: &Record) -> Vec<(&Attack, &Difference)> {
    let mut all = record.differences();
    all.retain(|(attack, _)| attack.state != AttackState::Broken);
    all
}

/// The differences of the change under review that are neither findings nor ruled meant.
pub(super) fn unruled(record: &Record) -> Vec<(&Attack, &Difference)> {
    let findings = record.findings();
    let mut all = differences(record);
    all.retain(|(attack, _)| {
        is_of_change(attack)
            && attack.ruling() != DifferenceRuling::Meant
            && findings.iter().all(|finding| finding.id != attack.id)
    });
    all
}

/// The tests that a review holds against its change, the findings first and then by suspicion.
pub fn raised(record: &Record) -> Vec<&Attack> {
    let causes = record.merged_findings().into_iter();
    let findings = causes.flat_map(|(first, others)| [first].into_iter().chain(others));
    findings.chain(unruled(record).into_iter().map(|(attack, _)| attack)).collect()
}

pub(super) fn is_of_change(attack: &Attack) -> bool {
    attack.versions().0 == Row::BeforeChange
}

/// The user's own tests, where the change under review breaks them.
pub(super) struct BrokenTests {
    pub names: String,
    pub command: String,
    pub failure: String,
}

pub(super) fn broken_tests(record: &Record) -> Option<BrokenTests> {
    let trial = record.baseline_trial().filter(|_| record.review.is_some() && !record.nothing_fails())?;
    let names: Vec<_> = trial.failures.iter().map(|failure| &*failure.test).collect();
    Some(BrokenTests {
        names: if names.is_empty() { trial.summary.clone() } else { names.join(", ") },
        command: record.opening.as_ref()?.test_command.clone(),
        failure: account(trial),
    })
}

/// How the code as it is fails `attack`.
pub(super) fn failure(record: &Record, attack: &Attack) -> String {
    record.trial(Row::Snapshot, attack.id).map(account).unwrap_or_default()
}

fn account(trial: &Trial) -> String {
    trial.error(FAILURE_BYTES)
}

pub(super) fn without_the_change(record: &Record, attack: &Attack) -> Option<&'static str> {
    record.status(Row::BeforeChange, attack.id).map(|status| match status {
        Status::Passed => "it passes without the change",
        status if status.is_failure() => "it fails without the change too",
        _ => "it does not run without the change",
    })
}

pub(super) fn rerun_command(record: &Record, attack: &Attack) -> String {
    format!("rdebate rerun {} {}", record.id, attack.id)
}
