//! One request to a seat, from its place in the budget to a play, a failure or a cancellation.

use std::pin::pin;
use std::time::Duration;

use tokio::sync::SetOnce;
use tokio::time::timeout;

use super::sink::EventSink;
use super::state::Engine;
use crate::limits::BILLED_RETRIES;
use crate::problem::{Problem, Result};
use crate::prompt::{Prompt, Turn};
use crate::record::{Event, Piece, Record, Role, TurnEnd, TurnKey, Usage};
use crate::reply::Intent;
use crate::rules::Ask;
use crate::rules::budget::{self, Allowance, PendingRequest};
use crate::seat::{Participant, Play, Played, SeatError, TurnContext};

/// Added to a prompt's draw for each retry, this leaves the round and the sample in its low bits alone.
const NEXT_DRAW: u64 = 1 << 32;
/// How long an agent whose turn is called off has to say what it has spent.
const WINDING_DOWN: Duration = Duration::from_secs(3);

pub enum Heard {
    /// The request is still open in the record.
    Played(Box<Play>, Usage),
    /// The user has steered the seat or vetoed its subject, so the turn has to be put together again.
    Interrupted,
    Nothing,
}

pub async fn request(
    engine: &Engine,
    seat: &Participant,
    ask: &Ask,
    key: &TurnKey,
    turn: &Turn,
) -> Result<Heard> {
    let sink = &*engine.sink;
    let interrupted_before = sink.read(|record| interruptions(record, seat));
    let is_outdated =
        |record: &Record| ask.is_moot(record) || interruptions(record, seat) > interrupted_before;
    let stream = |piece| sink.emit(Event::TurnStreamed { turn: key.clone(), piece });
    let mut prompt = masked_prompt(engine, seat, turn).await?;
    let mut retries = 0;
    loop {
        let Some(Allowance { output_limit, ceiling }) = wait_for_room(engine, seat, key, &prompt).await?
        else {
            return Ok(Heard::Nothing);
        };
        let parts = std::iter::once(&prompt.system).chain(&prompt.messages).map(String::len).collect();
        sink.emit(Event::TurnBegan { turn: key.clone(), prompt: prompt.to_string(), parts, ceiling });
        let called_off = SetOnce::new();
        let context = TurnContext {
            called_off: &called_off,
            seat_name: &seat.info.name,
            key,
            prompt: &prompt,
            output_limit,
            stream: &stream,
            trials: &*engine.trials,
            secrets: &sink.secrets,
            ask_user: &|| engine.progress.human_turns.await_reply(key),
        };
        let Played { usage, result } = {
            let mut play = pin!(seat.play(turn, &context));
            tokio::select! {
                biased;
                () = sink.until(is_outdated) => {
                    _ = called_off.set(());
                    let usage = match seat.abilities().has_tools {
                        true => timeout(WINDING_DOWN, &mut play).await.ok().map(|played| played.usage),
                        false => None,
                    };
                    end_without_reply(sink, key, usage, TurnEnd::Cancelled);
                    return Ok(Heard::Interrupted);
                }
                played = &mut play => played,
            }
        };
        let error = match result {
            Ok(play) => return Ok(Heard::Played(Box::new(masked_play(sink, play)), usage)),
            Err(error) => error,
        };
        tracing::warn!("{} gave no reply: {}", seat.info.name, error.problem.cause);
        let Some(wait) = error.retry_after.filter(|_| retries < BILLED_RETRIES) else {
            end_without_reply(sink, key, Some(usage), end_after(seat, error));
            return Ok(Heard::Nothing);
        };
        retries += 1;
        stream(Piece::Retry { reason: error.problem.cause, wait_ms: wait.as_millis() as u64 });
        _ = timeout(wait, sink.until(is_outdated)).await;
        end_without_reply(sink, key, Some(usage), TurnEnd::Cancelled);
        // A server may have cut off a model that was repeating itself, as it would again with the same seed.
        prompt.draw += NEXT_DRAW;
        prompt.wants_variety = true;
    }
}

/// An agent's turn is long, and it keeps its work when it is interrupted, so every steer reaches it at once.
fn interruptions(record: &Record, seat: &Participant) -> usize {
    let steers = record.steers.iter().filter(|steer| steer.reaches(seat.info.id));
    steers.filter(|steer| steer.interrupts || seat.abilities().has_tools).count()
}

async fn masked_prompt(engine: &Engine, seat: &Participant, turn: &Turn) -> Result<Prompt> {
    let secrets = &engine.sink.secrets;
    let mut prompt = seat.personalise(engine.templates.render(turn, seat.prompt_room().await)?);
    prompt.shared = secrets.mask(&prompt.messages[0][..prompt.shared]).len();
    for message in &mut prompt.messages {
        *message = secrets.mask(message);
    }
    Ok(prompt)
}

/// Events that hold a patch are stored exactly, so the words that go with a patch are masked here.
fn masked_play(sink: &EventSink, mut play: Play) -> Play {
    play.answer.text = sink.secrets.mask_reply(&play.answer.text);
    if let Intent::Move(made) = &mut play.reading.intent {
        for words in made.claims_mut() {
            *words = sink.secrets.mask_reply(words);
        }
    }
    play
}

fn end_after(seat: &Participant, error: SeatError) -> TurnEnd {
    if seat.abilities().may_give_up {
        TurnEnd::GaveUp { problem: error.problem }
    } else {
        TurnEnd::Failed { problem: error.problem, is_lasting: error.lasting }
    }
}

/// Returns when the request may start, or `None` if it is dropped. The request has to begin before anything else
/// runs, or another could take its room.
async fn wait_for_room(
    engine: &Engine,
    seat: &Participant,
    key: &TurnKey,
    prompt: &Prompt,
) -> Result<Option<Allowance>> {
    let settings = &engine.settings;
    let limit_reached = |_: &Problem| engine.emit(Event::LimitReached);
    if engine.read(|record| record.committed().requests == 0) {
        check_debaters(engine, prompt).await.inspect_err(limit_reached)?;
    }
    let request = PendingRequest { key, seat_name: &seat.info.name, quote: seat.quote(prompt).await };
    engine.sink.until(|record| !request.should_wait(record, settings)).await;
    let allowance = engine.read(|record| request.allowance(record, settings)).inspect_err(limit_reached)?;
    if allowance.is_none() {
        engine
            .sink
            .notice(format!("To save the budget, {} writes no test until it has seen a patch.", key.seat));
    }
    Ok(allowance)
}

async fn check_debaters(engine: &Engine, prompt: &Prompt) -> Result<()> {
    let mut quotes = Vec::new();
    for seat in engine.seats.iter().filter(|seat| seat.has_price() && seat.info.roles != [Role::Judge]) {
        quotes.push((&*seat.info.name, seat.quote(prompt).await));
    }
    // The quotes are for a first request, whatever another turn has used while they were fetched.
    let unspent = Record { id: engine.read(|record| record.id.clone()), ..Record::default() };
    budget::check_debaters(&unspent, &engine.settings, &quotes)
}

/// What had streamed stays in the record, to be read. With no `usage`, the request counts at its worst case.
fn end_without_reply(sink: &EventSink, key: &TurnKey, usage: Option<Usage>, end: TurnEnd) {
    let open = sink.read(|record| record.open_turns().find(|turn| turn.key == *key).cloned());
    let Some(turn) = open else { return };
    let usage = usage.unwrap_or(turn.ceiling);
    sink.emit(Event::TurnEnded { turn: turn.key, answer: turn.answer, usage, end, made: None });
}

pub fn cancel_open_turns(sink: &EventSink) {
    let open: Vec<_> = sink.read(|record| record.open_turns().map(|turn| turn.key.clone()).collect());
    for key in open {
        end_without_reply(sink, &key, None, TurnEnd::Cancelled);
    }
}
