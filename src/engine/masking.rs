//! Takes the secrets out of an event before anyone sees or stores it.

use std::collections::HashMap;

use crate::record::{Cell, Event, Piece, Review, TurnKey};
use crate::secrets::{Secrets, StreamMasker, TextKind};

/// Keeps the texts that are still arriving. What one holds back at its end comes with the event that repeats it whole.
#[derive(Default)]
pub struct EventMasker {
    answers: HashMap<TurnKey, StreamMasker>,
    reasonings: HashMap<TurnKey, StreamMasker>,
    outputs: HashMap<Cell, StreamMasker>,
}

impl EventMasker {
    /// This is `None` for a piece of streamed text that is all held back.
    pub fn mask(&mut self, mut event: Event, secrets: &Secrets) -> Option<Event> {
        if matches!(event, Event::TrialBegan { .. } | Event::TrialEnded { .. }) {
            secrets.learn_edits();
        }
        if let Some((stream, text)) = self.follow(&mut event) {
            *text = stream.push(text, secrets);
            return (!text.is_empty()).then_some(event);
        }
        Some(masked(event, secrets))
    }

    /// If `event` is a piece of streamed text, this gives its stream and that piece.
    fn follow<'e>(&mut self, event: &'e mut Event) -> Option<(&mut StreamMasker, &'e mut String)> {
        let words = || StreamMasker::new(TextKind::Words);
        match event {
            Event::TurnStreamed { turn, piece: Piece::Answer(text) } => {
                return Some((self.answers.entry(turn.clone()).or_insert_with(words), text));
            }
            Event::TurnStreamed { turn, piece: Piece::Reasoning(text) } => {
                return Some((self.reasonings.entry(turn.clone()).or_insert_with(words), text));
            }
            Event::TrialPrinted { cell, text } => {
                let stream = self.outputs.entry(*cell).or_insert_with(|| StreamMasker::new(TextKind::Output));
                return Some((stream, text));
            }
            Event::TurnStreamed { turn, piece: Piece::Retry { .. } } | Event::TurnEnded { turn, .. } => {
                self.answers.remove(turn);
                self.reasonings.remove(turn);
            }
            Event::TrialBegan { cell } | Event::TrialEnded { cell, .. } => _ = self.outputs.remove(cell),
            _ => {}
        }
        None
    }
}

/// A patch has to stay exact. The words that come with one were masked when its seat played.
fn masked(mut event: Event, secrets: &Secrets) -> Event {
    let has_patches = !event.patches_mut().is_empty();
    match event {
        Event::TurnEnded { turn, answer, usage, end, made } if has_patches => Event::TurnEnded {
            turn,
            answer: secrets.mask_all(answer),
            usage,
            end: secrets.mask_all(end),
            made,
        },
        Event::ChangeEntered(review) => {
            Event::ChangeEntered(Review { messages: secrets.mask_all(review.messages), ..review })
        }
        _ if has_patches => event,
        _ if quotes_no_output(&event) => secrets.mask_all(event),
        _ => secrets.clean_all(event),
    }
}

/// Any event that is not named here may hold what a test printed.
fn quotes_no_output(event: &Event) -> bool {
    matches!(
        event,
        Event::Began { .. }
            | Event::Resumed { .. }
            | Event::Planned(_)
            | Event::Opened(_)
            | Event::Suspected { .. }
            | Event::SuspectMarked { .. }
            | Event::Rated { .. }
            | Event::Seated { .. }
            | Event::AttackPathChosen { .. }
            | Event::Checkpoint(_)
            | Event::TurnBegan { .. }
            | Event::TurnStreamed { .. }
            | Event::TurnEnded { .. }
            | Event::Noted(_)
            | Event::Outlined { .. }
            | Event::Steered(_)
            | Event::Accepted(_)
    )
}
