//! The end of a debate: a skeptic sees the leader, and the leader passes the closing trial.

use std::collections::HashSet;

use super::matrix::{self, manifests_to_fetch};
use super::state::Engine;
use super::{leaders, preflight, referee, turns};
use crate::problem::Result;
use crate::prompt::TurnOptions;
use crate::record::{Candidate, CandidateId, Cell, Column, Event, Record, Scrutiny, Stage, Status};
use crate::rules::pairing;
use crate::trial::Subject;

/// Returns once whatever leads has had all that its verdict needs, or cannot get it.
pub async fn settle_leader(engine: &Engine) -> Result<()> {
    // A look that the budget has dropped leaves no turn in the record.
    let mut asked = HashSet::new();
    loop {
        let looks = engine.read(|record| pairing::last_looks(record, &engine.roster));
        if let Some(look) = looks.into_iter().find(|look| !asked.contains(look)) {
            asked.insert(look.clone());
            turns::ask(engine, TurnOptions::USUAL, vec![look]).await?;
        } else if !engine.stage(Stage::ClosingTrials, last_trials(engine)).await? {
            return Ok(());
        }
        referee::try_everything(engine).await?;
    }
}

/// The last trials before a verdict. Returns whether they changed which candidates pass.
pub async fn last_trials(engine: &Engine) -> Result<bool> {
    let passed_before = engine.read(passing);
    if passed_before.is_empty() && engine.trials.picks_first() {
        Box::pin(give_the_whole_suite(engine)).await?;
    }
    leaders::close(engine, |_, _| true).await?;
    check_attacks_could_run(engine).await?;
    Ok(engine.read(passing) != passed_before)
}

fn passing(record: &Record) -> Vec<CandidateId> {
    record.ranking().iter().map(|candidate| candidate.id).collect()
}

/// Where only the complaint's tests were run, a patch may have failed for want of the tests before them.
async fn give_the_whole_suite(engine: &Engine) -> Result<()> {
    for candidate in engine.read(plainly_failed) {
        let cell = Cell::new(candidate.id, Column::YourTests);
        let fetch = manifests_to_fetch(engine.trials.guard(), &candidate);
        engine.emit(Event::TrialBegan { cell });
        let subject = Subject { fetch: &fetch, ..Subject::new(&candidate.patch) };
        let trial = engine.trials.try_suite(subject, &engine.sink.live(cell)).await?;
        engine.emit(Event::TrialEnded { cell, trial: trial.clone() });
        matrix::flag_candidate(engine, &candidate, &trial).await?;
    }
    matrix::fill(engine).await
}

/// The candidates against which there is nothing but a partial run of the user's tests.
fn plainly_failed(record: &Record) -> Vec<Candidate> {
    let has_failed = |candidate: &&Candidate| {
        candidate.veto.is_none()
            && candidate.held.is_none()
            && record.trial(candidate.id, Column::YourTests).is_some_and(|trial| {
                trial.is_partial && matches!(trial.status, Status::Failed | Status::TimedOut)
            })
    };
    record.candidates.iter().filter(has_failed).cloned().collect()
}

/// The preflight could not prove this where the bug fails every test. An attack that the leader passes proves it.
async fn check_attacks_could_run(engine: &Engine) -> Result<()> {
    let unproven_leader = |record: &Record| {
        let leader = record.leader().filter(|_| record.needs_skeptic())?;
        matches!(record.scrutiny(leader.id), Scrutiny::FoundNothing(_)).then(|| leader.clone())
    };
    if !engine.progress.can_attacks_run.get()
        && let Some(leader) = engine.read(unproven_leader)
    {
        let fetch = manifests_to_fetch(engine.trials.guard(), &leader);
        preflight::prove_attacks_run(engine, Subject { fetch: &fetch, ..Subject::new(&leader.patch) })
            .await?;
    }
    Ok(())
}
