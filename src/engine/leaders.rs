//! Holds the closing trial of whichever candidate leads.

use std::convert::Infallible;

use super::matrix::{self, manifests_to_fetch};
use super::state::Engine;
use crate::problem::Result;
use crate::record::{Candidate, Cell, Column, Event, Record};
use crate::rules::closing::{self, Unclosed};
use crate::trial::{ClosingResult, Subject};
use crate::workspace::Live;

const CORES_TO_SPARE: usize = 4;

/// Holds the closing trial of each candidate that comes to lead and `is_ready`, until one passes.
pub async fn close(engine: &Engine, is_ready: impl Fn(&Record, &Candidate) -> bool) -> Result<()> {
    let next =
        |record: &Record| closing::unclosed(record).filter(|unclosed| is_ready(record, &unclosed.leader));
    while let Some(unclosed) = engine.read(next) {
        let cell = Cell::new(unclosed.leader.id, Column::YourTests);
        engine.emit(Event::TrialBegan { cell });
        let result = closing_trial(engine, &unclosed, &engine.sink.live(cell)).await?;
        let (events, problem) =
            engine.read(|record| closing::enter(record, &engine.case.test_command, &unclosed, result));
        engine.sink.emit_all(events);
        if let Some(problem) = problem {
            return Err(problem);
        }
        matrix::settle_attack_states(engine);
    }
    Ok(())
}

/// Works on the leader's closing trial while seats think. The result waits in the trials' cache until it is asked
/// for, so that the same replies make the same debate.
pub async fn work_ahead(engine: &Engine) -> Infallible {
    // A slow suite's two runs would keep the attacks from the cores, for a leader that may yet fall.
    if engine.trials.picks_first() && engine.trials.width() < CORES_TO_SPARE {
        return std::future::pending().await;
    }
    let due = |record: &Record| closing::unclosed(record).map(|unclosed| unclosed.leader.id);
    loop {
        let begun_on = engine.read(due);
        let work = async {
            if let Some(unclosed) = engine.read(closing::unclosed) {
                // An error comes again when the trial is asked for.
                _ = closing_trial(engine, &unclosed, &None).await;
            }
            std::future::pending::<()>().await;
        };
        tokio::select! {
            () = engine.sink.until(|record| record.running.is_empty() && due(record) != begun_on) => {}
            () = work => {}
        }
    }
}

async fn closing_trial(
    engine: &Engine,
    Unclosed { leader, finding }: &Unclosed,
    live: &Live,
) -> Result<ClosingResult> {
    let fetch = manifests_to_fetch(engine.trials.guard(), leader);
    let subject = Subject { fetch: &fetch, ..Subject::new(&leader.patch) };
    engine.trials.closing_trial(subject, finding.as_ref(), live).await
}
