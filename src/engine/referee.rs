//! Brings the evidence up to date after some turns: trials, rulings, and attacks that have to be mended.

use super::state::{Engine, Hearing};
use super::{judging, leaders, matrix, turns};
use crate::problem::Result;
use crate::prompt::TurnOptions;
use crate::record::{AttackId, Candidate, Event, Record, Stage};
use crate::rules::{answers, attack_states};

/// Fills the matrix and has every dispute heard. A skeptic whose attack showed nothing may mend it once.
pub async fn try_everything(engine: &Engine) -> Result<()> {
    Box::pin(try_and_rule(engine)).await?;
    let mends = engine.read(answers::mends);
    if !mends.is_empty() {
        turns::ask(engine, TurnOptions::USUAL, mends).await?;
        Box::pin(try_and_rule(engine)).await?;
    }
    Ok(())
}

async fn try_and_rule(engine: &Engine) -> Result<()> {
    engine.stage(Stage::Trials, async { matrix::fill(engine).await.map(|()| false) }).await?;
    let unheard = take_unheard_disputes(engine);
    judging::hear_disputes(engine, &unheard).await?;
    engine.stage(Stage::UsersRulings, wait_for_the_user(engine, &unheard)).await?;
    let last_trials = async {
        // The user may have revived an attack or approved a candidate meanwhile.
        matrix::fill(engine).await?;
        // A slow suite waits for the end, as a revision may yet take the lead.
        if !(engine.trials.picks_first() && engine.read(Record::needs_skeptic)) {
            leaders::close(engine, has_been_seen).await?;
        }
        Ok(false)
    };
    engine.stage(Stage::Trials, last_trials).await?;
    Ok(())
}

/// A leader that a skeptic has yet to see has its closing trial in the background, while that skeptic thinks.
fn has_been_seen(record: &Record, leader: &Candidate) -> bool {
    !record.needs_skeptic() || record.scrutiny(leader.id).is_enough()
}

/// The disputes that it returns count as heard from then on.
fn take_unheard_disputes(engine: &Engine) -> Vec<AttackId> {
    let mut hearings = engine.progress.hearings.borrow_mut();
    engine.read(|record| {
        let mut attacks: Vec<_> = record.attacks.iter().map(|attack| attack.id).collect();
        attacks.retain(|&attack| {
            attack_states::awaits_ruling(record, attack)
                && hearings
                    .insert(Hearing { attack, is_proposers_dispute: record.disputes.contains(&attack) })
        });
        attacks
    })
}

/// The user, if at the screen, rules on those of `attacks` that no judge has settled.
async fn wait_for_the_user(engine: &Engine, attacks: &[AttackId]) -> Result<bool> {
    for &attack in attacks {
        if engine.is_attended && engine.read(attack_states::disputed).contains(&attack) {
            engine.emit(Event::RulingWanted { attack });
            engine.sink.until(|record| record.ruling_wanted.is_none()).await;
        }
    }
    Ok(false)
}
