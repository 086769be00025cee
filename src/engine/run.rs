//! Runs a protocol, and then sees to all that a verdict needs, whatever the protocol did.

use super::debate::Debate;
use super::protocol::Protocol;
use super::spec::ExtraRound;
use super::state::Engine;
use super::{closing, comparison, examination, leaders, matrix, mutants, preflight};
use crate::problem::{ProblemKind, Result};
use crate::prompt;
use crate::record::{Job, Record, Role, Stage};

/// An error is why the debate did not run to its end.
pub async fn run(debate: &Debate, protocol: &dyn Protocol, extra_round: ExtraRound) -> Result<()> {
    let engine = &debate.engine;
    preflight::check(engine).await?;
    Box::pin(examination::examine(engine)).await?;
    share_out(engine).await;
    let looks_at_start = engine.read(skeptics_looks);
    // Nothing waits until the protocol is live, so no one else sees the rewound record.
    engine.replay.rewind(&engine.sink);
    let ended = tokio::select! {
        biased;
        ended = Box::pin(run_to_the_end(debate, protocol, extra_round, looks_at_start)) => ended,
        problem = engine.progress.rest_of_baseline.obstacle.wait() => Err(problem.clone()),
        never = leaders::work_ahead(engine) => match never {},
    };
    engine.replay.go_live(&engine.sink);
    // What was paid for before the budget ran out is still tried.
    if ended.as_ref().err().is_none_or(|problem| problem.kind == ProblemKind::OverBudget) {
        matrix::fill(engine).await?;
    }
    ended
}

/// Works out in how many turns each seat can see the source of the change under review.
async fn share_out(engine: &Engine) {
    let Some(change) = engine.change_text() else { return };
    for seat in engine.seats.iter().filter(|seat| seat.abilities().reads_prompts) {
        let count = change.count_shares(prompt::share_bytes(seat.prompt_room().await));
        engine.progress.shares.borrow_mut().insert(seat.info.id, count);
    }
}

async fn run_to_the_end(
    debate: &Debate,
    protocol: &dyn Protocol,
    mut extra_round: ExtraRound,
    looks_at_start: usize,
) -> Result<()> {
    let engine = &debate.engine;
    protocol.run(debate).await?;
    loop {
        let had_survivor = debate.has_survivor();
        closing::settle_leader(engine).await?;
        let has_just_fallen = had_survivor && !debate.has_survivor();
        let has_rounds_left = engine.read(|record| record.needs_skeptic() && record.round < debate.rounds());
        if !(has_just_fallen && has_rounds_left) {
            let last_checks = async {
                Box::pin(comparison::enter_survivors(engine)).await;
                mutants::try_leaders(engine).await
            };
            engine.stage(Stage::End, last_checks).await?;
            if !goes_past_the_end(engine, &mut extra_round, looks_at_start) {
                return Ok(());
            }
            engine.stage(Stage::GoingOn, async { Ok(false) }).await?;
        }
        debate.begin_round(engine.read(|record| record.round) + 1);
        protocol.another_round(debate).await?;
    }
}

/// Uses `extra_round` up, unless the journal has the debate going on here already.
fn goes_past_the_end(engine: &Engine, extra_round: &mut ExtraRound, looks_at_start: usize) -> bool {
    if engine.replay.next_stage() == Some(Stage::GoingOn) {
        return true;
    }
    engine.replay.go_live(&engine.sink);
    match std::mem::replace(extra_round, ExtraRound::No) {
        ExtraRound::No => false,
        ExtraRound::IfUnseen => {
            engine.read(|record| record.lacks_scrutiny() && skeptics_looks(record) == looks_at_start)
        }
        ExtraRound::Yes => true,
    }
}

/// Blind attacks are left out, as they are no look at any code.
fn skeptics_looks(record: &Record) -> usize {
    record
        .turns
        .iter()
        .filter(|turn| turn.key.role() == Role::Skeptic && turn.key.job != Job::AttackBlind)
        .count()
}
