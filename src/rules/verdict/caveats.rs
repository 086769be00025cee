//! What else the user should weigh beside an outcome, a sentence each.

use super::silence::{asked_seats, last_end};
use super::words::why_it_does_not_count;
use crate::limits::{CONTROL_RUNS, SLOW_RUN};
use crate::record::{AttackState, Candidate, Column, Level, Mutants, Record, Role, Row, Status, TurnEnd};
use crate::text::{counted, some_of};

/// How much a sentence gives of a call, and of each of its results.
const EXAMPLE_CHARS: usize = 72;

pub fn caveats(record: &Record, leader: Option<&Candidate>) -> Vec<String> {
    let mut caveats = on_the_snapshot(record);
    caveats.extend(on_the_tests(record, leader));
    if let Some(leader) = leader {
        caveats.extend(on_the_closing_trial(record, leader));
        caveats.extend(on_the_patch(record, leader));
        caveats.extend(on_its_attacks(record, leader));
    }
    let broken = record.attacks.iter().filter(|attack| attack.state == AttackState::Broken);
    let broken: Vec<_> = broken.map(|attack| attack.id.to_string()).collect();
    if !broken.is_empty() {
        caveats.push(format!("Could not run: {}.", some_of(&broken)));
    }
    if leader.is_some() || record.review.is_some() {
        for seat in asked_seats(record, Role::Skeptic) {
            if let Some(TurnEnd::Failed { problem, .. }) = last_end(record, seat, Role::Skeptic) {
                caveats.push(format!("{seat} failed as skeptic: {}", problem.cause));
            }
        }
    }
    if record.opening.as_ref().is_some_and(|opening| opening.sandbox.level == Level::Off) {
        caveats.push("The trials ran unconfined.".into());
    }
    caveats
}

fn on_the_tests(record: &Record, leader: Option<&Candidate>) -> Vec<String> {
    let mut caveats = Vec::new();
    let own = leader.and_then(|leader| record.trial(leader.id, Column::YourTests));
    if own.is_some_and(|trial| trial.passed == 0) {
        caveats.push("Only the command's exit status is known, not which tests ran.".into());
    }
    let flaky: Vec<_> =
        record.baseline_trial().into_iter().chain(own).flat_map(|trial| trial.flaky.clone()).collect();
    if !flaky.is_empty() {
        caveats.push(format!("Flaky, and not counted: {}.", some_of(&flaky)));
    }
    let Some(baseline) = &record.baseline else { return caveats };
    if !baseline.other_failures.is_empty() {
        caveats.push(format!(
            "Failing before, and not part of the complaint: {}.",
            some_of(&baseline.other_failures)
        ));
    }
    if leader.is_some() || record.review.is_some() {
        if !baseline.files_left_out.is_empty() {
            let files = some_of(&baseline.files_left_out);
            caveats.push(format!("Your command runs only part of the repo's tests. Not run: {files}."));
        }
        if let Some(filter) = &baseline.filter {
            caveats.push(format!("Your command picks tests by `{filter}`, and the others were not run."));
        }
    }
    caveats
}

fn on_the_closing_trial(record: &Record, leader: &Candidate) -> Vec<String> {
    let Some(closing) = record.closed.get(&leader.id) else { return Vec::new() };
    let mut caveats = Vec::new();
    if closing.control_runs < CONTROL_RUNS {
        caveats.push(format!(
            "One run takes over {} s, so luck was checked by {} with it and without it, not {CONTROL_RUNS}.",
            SLOW_RUN.as_secs(),
            counted(closing.control_runs, "run"),
        ));
    }
    // Failures that count against no one are named already, and are why the command cannot pass.
    let has_other_failures =
        record.baseline.as_ref().is_some_and(|baseline| !baseline.other_failures.is_empty())
            || [Row::Snapshot, Row::Candidate(leader.id)].iter().any(|row| {
                record.trial(*row, Column::YourTests).is_some_and(|trial| !trial.flaky.is_empty())
            });
    if let Some(setup) = record.opening.as_ref().and_then(|opening| opening.terms.setup.as_ref()) {
        caveats.push(format!("Your tests ran after `{setup}`, so run that once you have the patch."));
    }
    if !closing.was_as_typed && !has_other_failures {
        caveats.push(
            "Your command gives no result as you typed it, so only rdebate's own run of it counts.".into(),
        );
    }
    caveats
}

fn on_the_patch(record: &Record, leader: &Candidate) -> Vec<String> {
    let mut caveats = Vec::new();
    if let Some(held) = leader.held.as_ref().filter(|held| held.whole != leader.patch) {
        caveats
            .push(format!("As proposed it also {}; it passes without that, which is left out.", held.reason));
    }
    caveats.extend(record.flags_on(leader.id).iter().map(|flag| format!("It {}.", flag.text)));
    if record.approved.contains(&leader.id) {
        caveats.push("It counts as fixed because you approved it.".into());
    }
    if let Some(Mutants { tried, unnoticed, .. }) = record.mutants.get(&leader.id)
        && let Some(first) = unnoticed.first()
    {
        let count = unnoticed.len();
        caveats.push(format!(
            "No test notices if you {first} ({count} of {tried} such changes went unnoticed)."
        ));
    }
    if leader.fetches {
        caveats.push("It needs a new dependency, which was fetched for its trials only.".into());
    }
    caveats
}

fn on_its_attacks(record: &Record, leader: &Candidate) -> Vec<String> {
    let mut caveats = Vec::new();
    let mut open = record.differences();
    open.retain(|(attack, _)| {
        attack.state == AttackState::Open && attack.versions() == (Row::Snapshot, leader.id.into())
    });
    if let Some((attack, first)) = open.first() {
        let example = first.examples()[0].shortened(EXAMPLE_CHARS);
        caveats.push(format!("It changes what some calls give, such as {}: {example}", attack.id));
    }
    for attack in record.attacks.iter().filter(|attack| attack.difference.is_none()) {
        if !attack.state.blocks() && record.fails(leader, attack) {
            caveats.push(why_it_does_not_count(record, attack));
        } else if record.status(leader.id, attack.id) == Some(Status::Flaky) {
            caveats.push(format!("{} is flaky on it, and not counted.", attack.id));
        }
    }
    caveats
}

/// These arise only where the skeptics had to show the fault.
fn on_the_snapshot(record: &Record) -> Vec<String> {
    let mut caveats = Vec::new();
    if !record.seeks_faults() {
        return caveats;
    }
    let ids: Vec<_> = record.findings().iter().map(|attack| attack.id.to_string()).collect();
    if record.review.is_none() && !ids.is_empty() {
        caveats.push(format!(
            "None of your tests shows the bug, so read {}: is that what you meant?",
            some_of(&ids)
        ));
    }
    if let Some(baseline) = record.baseline_trial()
        && record.review.is_some()
        && baseline.status == Status::NotRun
    {
        caveats.push(format!("Your test command shows nothing: {}.", baseline.summary));
    }
    if let Some(counts) = record.comparison_of_change().filter(|counts| !counts.unreached.is_empty()) {
        caveats
            .push(format!("Not compared, as no recorded call reaches them: {}.", some_of(&counts.unreached)));
    }
    for attack in &record.attacks {
        let Some(status) = record.status(Row::Snapshot, attack.id) else { continue };
        if status.is_failure() && !attack.state.blocks() && attack.difference.is_none() {
            caveats.push(why_it_does_not_count(record, attack));
        } else if status == Status::Flaky {
            caveats.push(format!("{} fails only at times, and is not counted.", attack.id));
        }
    }
    caveats
}
