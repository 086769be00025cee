//! Holds turns: a seat's request, its look-ups, further tries after a reply that cannot be used, and its move.

use std::cell::Cell;
use std::collections::HashSet;

use futures_util::StreamExt;
use futures_util::future::join_all;
use futures_util::stream::FuturesUnordered;
use tokio::sync::watch;

use super::replay::StoredReply;
use super::request::{self, Heard};
use super::state::Engine;
use super::turn_input::turn_input;
use super::{comparison, look_ups, matrix, mutants, suspicion};
use crate::patch::Refusal;
use crate::problem::Result;
use crate::prompt::{Feedback, Look, Turn, TurnOptions};
use crate::record::{Event, Job, Move, Note, Role, Stage, TurnEnd, TurnKey, Usage};
use crate::reply::{self, Intent, Reading};
use crate::rules::{Ask, admission, differences, entry};
use crate::seat::{Participant, Play};

/// A move that has not been entered yet, with the request that brought it.
pub struct MadeMove {
    pub turn: TurnKey,
    pub made: Move,
}

/// What one request of a turn has led to.
enum AfterRequest {
    Moved(Move),
    /// The seat is asked again, with its reply and this answer to it.
    Again(String, Feedback),
    Over,
}

/// Equal patches are one candidate, so a protocol may come to the same request twice. It is paid for once.
pub async fn ask(engine: &Engine, options: TurnOptions, mut asks: Vec<Ask>) -> Result<bool> {
    let mut seen = HashSet::new();
    asks.retain(|ask| seen.insert(ask.clone()));
    hold_together(engine, asks.iter().map(|ask| take_turn(engine, ask, options))).await
}

/// Enters the moves in the order asked, not that of arrival, so that the same replies make the same debate. While
/// the debate is paused, each is entered and tried at once, for the user to see.
pub async fn hold_together(
    engine: &Engine,
    turns: impl Iterator<Item = impl Future<Output = Result<impl IntoIterator<Item = MadeMove>>>>,
) -> Result<bool> {
    let hold = async {
        let turns: Vec<_> = turns.collect();
        let under_way = watch::Sender::new(turns.len());
        let is_news = Cell::new(false);
        let enter_all = |moves: Vec<_>| {
            moves.into_iter().for_each(|made| is_news.set(enter(engine, made) | is_news.get()))
        };
        let take = async |turn| {
            let ended: Result<Vec<_>> = collected(turn).await;
            under_way.send_modify(|count| *count -= 1);
            let moves = ended?;
            let mut others = under_way.subscribe();
            tokio::select! {
                biased;
                () = engine.sink.until(|record| record.paused), if !moves.is_empty() => {}
                _ = others.wait_for(|count| *count == 0) => return Ok(moves),
            }
            enter_all(moves);
            Box::pin(matrix::fill(engine)).await.map(|()| Vec::new())
        };
        let mut first_problem = None;
        // What was paid for is entered even if another turn met the budget.
        for ended in join_all(turns.into_iter().map(take)).await {
            match ended {
                Ok(moves) => enter_all(moves),
                Err(problem) => _ = first_problem.get_or_insert(problem),
            }
        }
        first_problem.map_or(Ok(is_news.get()), Err)
    };
    engine.stage(Stage::Turns, hold).await
}

async fn collected(
    turn: impl Future<Output = Result<impl IntoIterator<Item = MadeMove>>>,
) -> Result<Vec<MadeMove>> {
    Ok(turn.await?.into_iter().collect())
}

pub async fn ask_and_follow_up(
    engine: &Engine,
    asks: Vec<Ask>,
    mut follow_up: impl FnMut(&TurnKey) -> Vec<Ask>,
) -> Result<bool> {
    let hold = async {
        let start = |ask| take_turn_and_try(engine, ask);
        let mut under_way: FuturesUnordered<_> = asks.into_iter().map(start).collect();
        let mut is_news = false;
        let mut first_problem = None;
        while let Some(ended) = under_way.next().await {
            match ended {
                Ok(Some((turn, brought_news))) if first_problem.is_none() => {
                    is_news |= brought_news;
                    under_way.extend(follow_up(&turn).into_iter().map(start));
                }
                Ok(_) => {}
                Err(problem) => _ = first_problem.get_or_insert(problem),
            }
        }
        first_problem.map_or(Ok(is_news), Err)
    };
    engine.stage(Stage::Turns, hold).await
}

/// Returns the turn if it brought a move, and whether that was anything new.
async fn take_turn_and_try(engine: &Engine, ask: Ask) -> Result<Option<(TurnKey, bool)>> {
    let Some(made) = take_turn(engine, &ask, TurnOptions::USUAL).await? else { return Ok(None) };
    let turn = made.turn.clone();
    let is_news = enter(engine, made);
    matrix::fill(engine).await?;
    Ok(Some((turn, is_news)))
}

/// Returns whether the move brought anything new.
fn enter(engine: &Engine, MadeMove { turn, made }: MadeMove) -> bool {
    let events = engine.read(|record| entry::enter(record, engine.gate(), &turn, made));
    let is_news = entry::is_news(&events);
    engine.sink.emit_all(events);
    is_news
}

/// This is `None` if the seat made no move.
pub async fn take_turn(engine: &Engine, ask: &Ask, options: TurnOptions) -> Result<Option<MadeMove>> {
    let mut key = engine.read(|record| ask.key(record));
    let Some(seat) = engine.seats.iter().find(|seat| seat.info.id == ask.seat) else { return Ok(None) };
    let options = if seat.abilities().has_tools { options.with_tools() } else { options };
    if let Some(stored) = engine.replay.take_reply(&key) {
        return Ok(recall(engine, ask, options, stored));
    }
    let is_out = || engine.read(|record| record.out.contains(&ask.seat));
    if is_out() || engine.read(|record| ask.is_moot(record)) {
        return Ok(None);
    }
    engine.progress.stepper.wait(&engine.sink, &key).await;
    if let Job::Attack(target) = ask.job
        && seat.abilities().reads_prompts
    {
        mutants::try_on(engine, target).await?;
    }
    if let Some((old, new)) = differences::pair_of(&ask.job) {
        Box::pin(comparison::of_candidate(engine, old, new)).await;
    }

    if ask.job.role() == Role::Proposer {
        Box::pin(suspicion::rank_again(engine)).await;
    }

    let mut exchanges = Vec::new();
    let mut refusals = 0;
    while refusals < options.tries && !is_out() {
        let Some(turn) = turn_input(engine, ask, options, exchanges) else { break };
        let heard = request::request(engine, seat, ask, &key, &turn).await?;
        let after = match heard {
            Heard::Played(play, usage) => Some(end_request(engine, seat, &key, &turn, *play, usage).await?),
            Heard::Interrupted => None,
            Heard::Nothing => break,
        };
        exchanges = turn.exchanges;
        match after {
            Some(AfterRequest::Moved(made)) => return Ok(Some(MadeMove { turn: key, made })),
            Some(AfterRequest::Over) => break,
            Some(AfterRequest::Again(text, feedback)) => {
                refusals += usize::from(matches!(feedback, Feedback::Refused(_)));
                exchanges.push((text, feedback));
                key.exchange += 1;
            }
            None => {}
        }
    }
    Ok(None)
}

async fn end_request(
    engine: &Engine,
    seat: &Participant,
    key: &TurnKey,
    turn: &Turn,
    play: Play,
    usage: Usage,
) -> Result<AfterRequest> {
    let Play { answer, reading: Reading { intent, claim, confidence, severity, remarks } } = play;
    // The user is told of each liberty that was taken with a reply.
    for remark in remarks {
        engine.emit(Event::Noted(Note::of_turn(key, None, remark)));
    }
    let text = answer.text.clone();
    let end = |end, made| engine.emit(Event::TurnEnded { turn: key.clone(), answer, usage, end, made });
    match checked(engine, &key.job, intent) {
        Intent::Move(made) => {
            end(TurnEnd::Moved { r#move: made.kind(), claim, confidence, severity }, Some(made.clone()));
            Ok(AfterRequest::Moved(made))
        }
        Intent::LookUp(looks) => {
            end(TurnEnd::Looked { looks: looks.iter().map(Look::to_string).collect() }, None);
            Ok(AfterRequest::Again(text, Feedback::Looked(look_ups::answer(engine, &looks, turn).await?)))
        }
        Intent::Refused(refusal) => {
            let reason = reason_for(engine, &refusal);
            tracing::debug!("a reply of {} was refused", seat.info.name);
            end(TurnEnd::Refused { reason: reason.clone() }, None);
            let is_repeat = matches!(refusal, Refusal::Repeated(_) | Refusal::NoChange);
            if is_repeat && turn.options.ends_on_repeat {
                return Ok(AfterRequest::Over);
            }
            Ok(AfterRequest::Again(text, Feedback::Refused(reason)))
        }
    }
}

/// Turns a move that the rules refuse into that refusal.
pub fn checked(engine: &Engine, job: &Job, intent: Intent) -> Intent {
    if let Intent::Move(made) = &intent
        && let Err(refusal) = engine.read(|record| admission::check(record, engine.gate(), job, made))
    {
        return Intent::Refused(refusal);
    }
    intent
}

/// A refusal quotes the file that the seat tried to edit, which may be one of secrets.
pub fn reason_for(engine: &Engine, refusal: &Refusal) -> String {
    engine.sink.secrets.clean(&engine.templates.explain(refusal))
}

/// The move of a turn that was finished before the debate was resumed, if it is still of use.
fn recall(engine: &Engine, ask: &Ask, options: TurnOptions, stored: StoredReply) -> Option<MadeMove> {
    let turn = turn_input(engine, ask, options, Vec::new())?;
    let intent = match stored.made {
        Some(made) => Intent::Move(made),
        None => reply::interpret(&turn, &stored.text, engine.trials.guard(), &engine.sink.secrets).intent,
    };
    match checked(engine, &ask.job, intent) {
        Intent::Move(made) => Some(MadeMove { turn: stored.turn, made }),
        Intent::LookUp(_) | Intent::Refused(_) => None,
    }
}
