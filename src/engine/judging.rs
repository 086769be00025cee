//! Asks the judges: to rule on disputed attacks, and to rank the survivors.

use futures_util::future::join_all;

use super::comparison;
use super::state::Engine;
use super::turns::{self, MadeMove};
use crate::problem::Result;
use crate::prompt::TurnOptions;
use crate::record::{AttackId, Ballot, CandidateId, Event, Job, Move, Preference, Role, SeatId, Stage};
use crate::rules::arbiters::Arbiters;
use crate::rules::{Ask, hearings, judging};

pub async fn hear_disputes(engine: &Engine, attacks: &[AttackId]) -> Result<()> {
    let due = engine.read(|record| hearings::hearings(record, &engine.roster, attacks));
    turns::hold_together(engine, due.iter().map(|(judges, job)| hear(engine, judges, job))).await?;
    Ok(())
}

/// Returns the rulings that have carried the day.
async fn hear(engine: &Engine, judges: &Arbiters, job: &Job) -> Result<Vec<MadeMove>> {
    let (Job::RuleOnAll(ids), None) = (job, &engine.case.change) else {
        return hear_once(engine, judges, job, TurnOptions::USUAL).await;
    };
    // A judge that cannot rule on several at once is asked for each.
    let mut carried = hear_once(engine, judges, job, TurnOptions { tries: 1, ..TurnOptions::USUAL }).await?;
    let is_ruled = |id: AttackId| {
        carried
            .iter()
            .any(|it| matches!(&it.made, Move::Rulings(all) if all.iter().any(|it| it.attack == id)))
    };
    let left: Vec<_> = ids.iter().filter(|id| !is_ruled(**id)).map(|id| Job::Rule(*id)).collect();
    for heard in join_all(left.iter().map(|job| hear_once(engine, judges, job, TurnOptions::USUAL))).await {
        carried.extend(heard?);
    }
    Ok(carried)
}

async fn hear_once(
    engine: &Engine,
    judges: &Arbiters,
    job: &Job,
    options: TurnOptions,
) -> Result<Vec<MadeMove>> {
    let heard = poll(engine, Ask::each(judges.seats().into(), job), options).await?;
    let moves = heard.into_iter().flatten().map(|MadeMove { turn, made }| (turn, made)).collect();
    let carried = engine.read(|record| hearings::carried(record, judges, moves));
    Ok(carried.into_iter().map(|(turn, made)| MadeMove { turn, made }).collect())
}

pub async fn rank_survivors(engine: &Engine) -> Result<()> {
    let rank = async {
        let survivors: Vec<_> =
            engine.read(|record| record.survivors().iter().map(|survivor| survivor.id).collect());
        let Some((&(mut best), rivals)) = survivors.split_first() else { return Ok(false) };
        for &rival in rivals {
            // Votes and size have put those that behave alike in order already.
            if Box::pin(comparison::behave_alike(engine, best, rival)).await {
                continue;
            }
            if let Some(preference) = compare(engine, [best, rival]).await? {
                best = preference.winner;
                engine.emit(Event::Preferred(preference));
            }
        }
        Ok(false)
    };
    engine.stage(Stage::Ranking, rank).await?;
    Ok(())
}

async fn compare(engine: &Engine, pair: [CandidateId; 2]) -> Result<Option<Preference>> {
    let judges = engine.read(|record| engine.roster.able(record, Role::Judge));
    let majorities = join_all(judges.into_iter().map(|judge| majority(engine, judge, pair))).await;
    let majorities: Vec<_> = majorities.into_iter().collect::<Result<_>>()?;
    engine.sink.emit_all(judging::ballot_events(pair, &majorities));
    Ok(engine.read(|record| judging::preference(record, pair, &majorities)))
}

async fn majority(engine: &Engine, judge: SeatId, pair: [CandidateId; 2]) -> Result<(SeatId, Ballot)> {
    let asks = judging::votes(pair, engine.settings.judge_votes).into_iter().map(|job| Ask::new(judge, job));
    let ballot =
        |vote: Option<MadeMove>| if let Move::Vote(ballot) = vote?.made { Some(ballot) } else { None };
    let ballots: Vec<_> =
        poll(engine, asks.collect(), TurnOptions::USUAL).await?.into_iter().map(ballot).collect();
    Ok((judge, judging::majority(&ballots)))
}

/// Holds the turns at the same time, and enters none of their moves. Each runs to its end even if one fails.
async fn poll(engine: &Engine, asks: Vec<Ask>, options: TurnOptions) -> Result<Vec<Option<MadeMove>>> {
    join_all(asks.iter().map(|ask| turns::take_turn(engine, ask, options))).await.into_iter().collect()
}
