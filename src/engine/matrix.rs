//! Runs the trials that the matrix lacks.

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

use super::state::Engine;
use crate::problem::Result;
use crate::record::{AttackId, Candidate, CandidateId, Cell, Column, Event, Held, Patch, Row, Status, Trial};
use crate::rules::{attack_states, flags, matrix};
use crate::tamper::Guard;
use crate::trial::Subject;
use crate::workspace::Live;

/// This is how a missing dependency shows where there is no build to fail.
const MISSING_MODULE: [&str; 4] =
    ["ModuleNotFoundError", "ImportError", "Cannot find module", "Cannot find package"];

/// Runs every trial that is missing, and returns when none is running.
pub async fn fill(engine: &Engine) -> Result<()> {
    let mut trials = FuturesUnordered::new();
    loop {
        for cell in engine.read(matrix::missing_cells) {
            engine.emit(Event::TrialBegan { cell });
            trials.push(Box::pin(run_trial(engine, cell)));
        }
        match trials.next().await {
            Some(ended) => ended?,
            None if engine.read(|record| record.running.is_empty()) => break,
            // Another part of the engine began the trials that are still running.
            None => engine.sink.until(|record| record.running.is_empty()).await,
        }
    }
    settle_attack_states(engine);
    Ok(())
}

pub fn settle_attack_states(engine: &Engine) {
    engine.apply(|record| attack_states::by_trials(record, &engine.roster));
}

async fn run_trial(engine: &Engine, cell: Cell) -> Result<()> {
    match (cell.row, cell.column) {
        (Row::Candidate(id), _) => try_candidate(engine, id, cell).await,
        (_, Column::Attack(attack)) => try_without_candidate(engine, attack, cell).await,
        (_, Column::YourTests) => Ok(()),
    }
}

async fn try_candidate(engine: &Engine, id: CandidateId, cell: Cell) -> Result<()> {
    let live = engine.sink.live(cell);
    let attack = engine.read(|record| record.attack(cell.column.attack()?).cloned());
    let current = || engine.read(|record| record.candidate(id).cloned());
    while let Some(candidate) = current() {
        let fetch = manifests_to_fetch(engine.trials.guard(), &candidate);
        let subject = Subject { fetch: &fetch, ..Subject::new(&candidate.patch) };
        let trial = match &attack {
            Some(attack) => engine.trials.try_entered(subject, attack, &live).await?,
            None => try_users_tests(engine, subject, candidate.held.as_ref(), &live).await?,
        };
        // The user's approval may have changed the candidate meanwhile, which makes the trial void.
        if current().is_some_and(|now| now.held == candidate.held) {
            engine.emit(Event::TrialEnded { cell, trial: trial.clone() });
            if attack.is_none() {
                flag_candidate(engine, &candidate, &trial).await?;
            }
            break;
        }
    }
    Ok(())
}

/// Runs an attack on the snapshot, or on the snapshot without the change under review.
async fn try_without_candidate(engine: &Engine, attack: AttackId, cell: Cell) -> Result<()> {
    let Some(attack) = engine.read(|record| record.attack(attack).cloned()) else { return Ok(()) };
    let code = match (cell.row, &engine.case.change) {
        (Row::BeforeChange, Some(change)) => change.reversed(),
        _ => Patch::default(),
    };
    let trial = engine.trials.try_entered(Subject::new(&code), &attack, &engine.sink.live(cell)).await?;
    engine.emit(Event::TrialEnded { cell, trial: trial.clone() });
    if cell.row == Row::Snapshot {
        engine.apply(|record| flags::on_attack(record, &engine.case, &attack, &trial));
    }
    Ok(())
}

/// A candidate that can pass only with what is `held` back waits for the user.
pub async fn try_users_tests(
    engine: &Engine,
    subject: Subject<'_>,
    held: Option<&Held>,
    live: &Live,
) -> Result<Trial> {
    let trial = engine.trials.try_candidate(subject, live).await?;
    let Some(held) = held else { return Ok(trial) };
    let parts = engine.trials.guard().take_apart(&held.whole);
    let is_held = |paths: &[String]| paths.iter().any(|path| held.paths.contains(path));
    let lacks_dependency = matches!(trial.status, Status::BuildError | Status::NotRun)
        || MISSING_MODULE.iter().any(|sign| trial.output.contains(sign));
    let waits = if trial.status == Status::Passed {
        parts.meddling.iter().any(|(_, path)| held.paths.contains(path))
    } else if is_held(&parts.dependencies) && lacks_dependency {
        true
    } else if is_held(&parts.guarded) {
        let as_proposed =
            engine.trials.try_candidate(Subject { patch: &held.whole, ..subject }, live).await?;
        as_proposed.status == Status::Passed
    } else {
        false
    };
    if !waits {
        return Ok(trial);
    }
    Ok(Trial { status: Status::NeedsApproval, summary: format!("it {}", held.reason), ..trial })
}

/// `trial` is that of the user's tests on the candidate.
pub async fn flag_candidate(engine: &Engine, candidate: &Candidate, trial: &Trial) -> Result<()> {
    engine.apply(|record| flags::on_candidate(record, &engine.case, engine.trials.guard(), candidate, trial));
    if trial.status == Status::Passed && engine.settings.rounds > 0 && !candidate.fetches {
        let warnings = engine.trials.new_findings(&candidate.patch, &engine.case.baseline, trial).await?;
        engine.sink.emit_all(flags::on_new_warnings(candidate, &warnings));
    }
    Ok(())
}

/// The manifests whose new dependencies are fetched before each trial of `candidate`.
pub fn manifests_to_fetch(guard: &Guard, candidate: &Candidate) -> Vec<String> {
    if candidate.fetches { guard.take_apart(&candidate.patch).dependencies } else { Vec::new() }
}
