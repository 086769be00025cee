//! What every seat does: it is given a turn, and returns a typed move.

use async_trait::async_trait;
use tokio::sync::{SetOnce, oneshot};

use super::abilities::Abilities;
use super::backend::{Backend, ReplyStream};
use super::error::SeatError;
use crate::problem::Result;
use crate::prompt::{Prompt, Turn};
use crate::record::{Answer, BuiltIn, TurnKey, Usage};
use crate::reply::{self, Reading};
use crate::secrets::Secrets;
use crate::trial::Trials;

#[async_trait(?Send)]
pub trait Seat: Send + Sync {
    fn abilities(&self) -> Abilities;

    /// Answers one request. Dropping the future cancels it.
    async fn play(&self, turn: &Turn, context: &TurnContext<'_>) -> Played;

    /// What can be learnt of the seat's health without sending code or spending money.
    async fn check(&self) -> Result<String> {
        Ok("built in".into())
    }

    /// What answers its prompts, and knows what they cost.
    fn backend(&self) -> Option<&dyn Backend> {
        None
    }

    /// What the record calls it, if it needs no model.
    fn built_in(&self) -> Option<BuiltIn> {
        None
    }

    /// Makes it propose another patch than the first seat of its kind, if it [`Abilities::can_be_own_rival`].
    fn become_rival(&mut self) {}
}

/// What a seat may use during one request.
pub struct TurnContext<'a> {
    /// The seat's name as the user gave it, for error messages.
    pub seat_name: &'a str,
    pub key: &'a TurnKey,
    /// The turn as text, with its secrets masked.
    pub prompt: &'a Prompt,
    /// The most tokens that the reply may have.
    pub output_limit: u64,
    pub stream: ReplyStream<'a>,
    /// Tries patches, and leases private trees.
    pub trials: &'a dyn Trials,
    pub secrets: &'a Secrets,
    /// This is set a moment before a seat that [`Abilities::has_tools`] is cancelled by a steer or a veto.
    pub called_off: &'a SetOnce<()>,
    /// Gives what the user types for this turn.
    pub ask_user: &'a dyn Fn() -> oneshot::Receiver<String>,
}

impl TurnContext<'_> {
    /// Reads an answer that is written in the grammar of docs/replies.md.
    pub fn read(&self, turn: &Turn, answer: Answer) -> Play {
        let masked = self.secrets.mask_reply(&answer.text);
        Play { reading: reply::interpret(turn, &masked, self.trials.guard(), self.secrets), answer }
    }
}

pub struct Play {
    /// What people see of it.
    pub answer: Answer,
    /// What the engine does with it.
    pub reading: Reading,
}

pub struct Played {
    /// What the request used, even if it failed.
    pub usage: Usage,
    pub result: Result<Play, SeatError>,
}

impl Played {
    /// The result of a seat that uses no tokens.
    pub fn free(result: Result<Play, SeatError>) -> Self {
        Self { usage: Usage::default(), result }
    }
}
