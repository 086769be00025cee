//! Runs the tests on small changes to a survivor, for as long as that may take.

use futures_util::stream::{self, StreamExt};

use super::state::Engine;
use crate::problem::Result;
use crate::record::{CandidateId, Event, Mutants, Patch, Record};
use crate::rules::mutants::{Mutant, mutants};

/// The mutants of one candidate may take `search_time` divided by this.
const TIME_SHARE: u32 = 4;

/// This brings nothing new to the debate, only to its verdict.
pub async fn try_leaders(engine: &Engine) -> Result<bool> {
    if let Some(leader) = engine.read(|record| record.leader().map(|leader| leader.id)) {
        try_on(engine, leader).await?;
    }
    Ok(false)
}

pub async fn try_on(engine: &Engine, id: CandidateId) -> Result<()> {
    let Some((patch, attacks)) = engine.read(|record| survivor_and_its_attacks(record, id)) else {
        return Ok(());
    };
    // Only the whole suite can show that no test notices a change.
    if engine.settings.rounds == 0 || engine.trials.picks_first() {
        return Ok(());
    }
    let screen = async |mutant: Mutant| (mutant.recipe, engine.trials.screen(&mutant.patch, &attacks).await);
    let results = stream::iter(mutants(&patch)).map(screen).buffered(engine.trials.width());
    let results = results.take_until(tokio::time::sleep(engine.settings.search_time / TIME_SHARE));
    let mut found = Mutants { candidate: id, tried: 0, unnoticed: Vec::new() };
    for (recipe, passes) in results.collect::<Vec<_>>().await {
        found.tried += 1;
        if passes? {
            found.unnoticed.push(recipe);
        }
    }
    if found.tried > 0 && engine.read(|record| record.mutants.get(&id) != Some(&found)) {
        engine.emit(Event::Mutated(found));
    }
    Ok(())
}

/// A candidate that fetches dependencies is left out, as each of its mutants would fetch them again.
fn survivor_and_its_attacks(record: &Record, id: CandidateId) -> Option<(Patch, Vec<Patch>)> {
    let candidate =
        record.candidate(id).filter(|candidate| record.survives(candidate) && !candidate.fetches)?;
    Some((candidate.patch.clone(), record.survived(id).iter().map(|attack| attack.patch.clone()).collect()))
}
