//! Every client goes through the same cases, against scripted servers on loopback.

mod conformance;
mod dialects;
mod optional;
mod preset;
mod real_models;
mod streams;
mod tuning;

use std::sync::Mutex;

use super::Model;
use crate::config::Settings;
use crate::limits::BILLED_RETRIES;
use crate::prompt::Prompt;
use crate::record::{Answer, Piece, Role, Usage};
use crate::seat::tests::environment;
use crate::seat::{SeatError, spec};

/// A model that really waits for nothing between tries.
fn model(spec: &str, env: &[(&str, &str)]) -> Model {
    model_with(spec, &Settings::for_tests(), env)
}

fn model_with(spec: &str, settings: &Settings, env: &[(&str, &str)]) -> Model {
    let mut model = spec::parse_model(spec, settings, &environment(env)).unwrap();
    model.timeouts.pace = 0.0;
    model
}

fn prompt(role: Role, messages: &[&str]) -> Prompt {
    Prompt {
        draw: 0,
        wants_variety: false,
        role,
        system: "Be brief.".into(),
        messages: messages.iter().map(|&text| text.into()).collect(),
        shared: 0,
    }
}

struct Heard {
    pieces: Vec<Piece>,
    usage: Usage,
    answer: Result<Answer, SeatError>,
}

/// Asks again after a billed failure, as the engine does.
async fn ask_with(model: &Model, prompt: &Prompt) -> Heard {
    let (pieces, mut usage) = (Mutex::new(Vec::new()), Usage::default());
    let stream = |piece| pieces.lock().unwrap().push(piece);
    let mut retries = 0..BILLED_RETRIES;
    loop {
        let response = model.answer(prompt, u64::MAX, &stream).await;
        assert!(response.usage.unmetered_requests <= 1, "one call made two billed requests");
        usage += response.usage;
        match response.answer {
            Err(SeatError { problem, retry_after: Some(wait), .. }) if retries.next().is_some() => {
                stream(Piece::Retry { reason: problem.cause, wait_ms: wait.as_millis() as u64 });
            }
            answer => return Heard { pieces: pieces.into_inner().unwrap(), usage, answer },
        }
    }
}

async fn ask(model: &Model) -> Heard {
    ask_with(model, &prompt(Role::Proposer, &["Fix it."])).await
}

impl Heard {
    #[track_caller]
    fn text(&self) -> &str {
        &self.answer.as_ref().unwrap().text
    }

    /// Requests, unmetered requests, tokens in and tokens out.
    fn counts(&self) -> [u64; 4] {
        let Usage { requests, unmetered_requests, input_tokens, output_tokens, .. } = self.usage;
        [requests, unmetered_requests, input_tokens, output_tokens]
    }

    /// What a screen would hold at the end.
    fn shown(&self) -> Answer {
        self.pieces.iter().fold(Answer::default(), |shown, piece| match piece {
            Piece::Dissent(_) | Piece::Edits(_) => shown,
            Piece::Answer(text) => Answer { text: shown.text + text, ..shown },
            Piece::Reasoning(text) => Answer { reasoning: shown.reasoning + text, ..shown },
            Piece::Retry { .. } => Answer::default(),
        })
    }

    fn waits(&self) -> Vec<u64> {
        let wait =
            |piece: &Piece| if let Piece::Retry { wait_ms, .. } = piece { Some(*wait_ms) } else { None };
        self.pieces.iter().filter_map(wait).collect()
    }

    #[track_caller]
    fn fails(&self, lasting: bool, words: &str) -> String {
        let error = self.answer.as_ref().unwrap_err();
        let message = error.problem.to_string();
        assert!(message.contains(words) && error.problem.hint.is_some(), "no {words:?} in: {message}");
        assert_eq!(error.lasting, lasting, "{message}");
        message
    }
}

const LASTING: bool = true;
const PASSING: bool = false;
