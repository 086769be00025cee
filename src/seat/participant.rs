//! One seat of a debate: what the record says of it, how it is tuned, and who plays it.

use super::abilities::Abilities;
use super::backend::{Backend, Query, ReplyStream, Response};
use super::billing::Quote;
use super::error::SeatError;
use super::play::{Played, Seat, TurnContext};
use super::provider;
use super::tuning::Tuning;
use crate::problem::{Problem, Result};
use crate::prompt::{Prompt, Turn};
use crate::record::{Role, SeatInfo, Usage};

pub struct Participant {
    pub info: SeatInfo,
    pub(super) tuning: Tuning,
    pub(super) player: Box<dyn Seat>,
}

impl Participant {
    #[cfg(test)]
    pub fn new(info: SeatInfo, player: Box<dyn Seat>) -> Self {
        Self { info, tuning: Tuning::default(), player }
    }

    pub fn abilities(&self) -> Abilities {
        self.player.abilities()
    }

    /// Whether it may be given `role`, by its abilities and by the user's configuration.
    pub fn can_be(&self, role: Role) -> bool {
        self.tuning.allows(role) && (role == Role::Skeptic || !self.abilities().only_attacks)
    }

    /// Whether a vendor's machines do its work.
    pub fn is_hosted(&self) -> bool {
        self.player.backend().is_some_and(Backend::is_hosted)
    }

    /// Whether its requests count against the budget in dollars.
    pub fn has_price(&self) -> bool {
        self.player.backend().is_some_and(Backend::has_price)
    }

    /// Seats of one family are likely to miss the same things. A seat with no known model is a family of its own.
    pub fn family(&self) -> String {
        self.model_family().unwrap_or_else(|| self.info.name.clone())
    }

    pub(super) fn model_family(&self) -> Option<String> {
        self.player.backend()?.family()
    }

    /// What the user should know of this seat before the first request.
    pub(super) fn notice(&self) -> Option<String> {
        let notice = self.player.backend()?.notice()?;
        Some(format!("{}: {notice}", self.info.name))
    }

    /// How many tokens a prompt may hold, where that is known.
    pub async fn prompt_room(&self) -> Option<usize> {
        let found = match self.player.backend() {
            Some(backend) => backend.prompt_room().await,
            None => None,
        };
        // A quarter of the window is left for the reply.
        let configured = self.tuning.seat.window.map(|window| window / 4 * 3);
        Some(found.or(configured)?.saturating_sub(self.tuning.persona_tokens()))
    }

    /// Adds the seat's persona to `prompt`, if it has one.
    pub fn personalise(&self, mut prompt: Prompt) -> Prompt {
        if let Some(persona) = self.tuning.persona(prompt.role) {
            prompt.system = format!("{}\n\n{persona}", prompt.system);
        }
        prompt
    }

    /// What can be learnt of the seat's health without sending code or spending money.
    pub async fn check(&self) -> Result<String> {
        self.player.check().await
    }

    /// Fails if the seat needs a login that the user lacks.
    pub(super) async fn check_login(&self) -> Result<()> {
        match self.player.backend() {
            Some(backend) => backend.check_login().await,
            None => Ok(()),
        }
    }

    /// The most that one call of [`Self::play`] can use, which is also what a cancelled call counts as.
    pub async fn quote(&self, prompt: &Prompt) -> Quote {
        match self.player.backend() {
            Some(backend) => backend.quote(prompt).await,
            None => Quote::default(),
        }
    }

    /// What a request is likely to use. No code is needed for that, and none is sent.
    pub async fn likely_usage(&self) -> Usage {
        let messages = vec![String::new()];
        let empty = Prompt {
            role: Role::Proposer,
            system: String::new(),
            messages,
            shared: 0,
            draw: 0,
            wants_variety: false,
        };
        self.quote(&empty).await.usual_case()
    }

    /// Why the budget cannot hold what this seat is billed by the token, if it cannot.
    pub(super) async fn beyond_budget(&self) -> Option<Problem> {
        self.player.backend()?.beyond_budget(&self.info.name).await
    }

    /// Answers one request. Dropping the future cancels it.
    pub async fn play(&self, turn: &Turn, context: &TurnContext<'_>) -> Played {
        self.player.play(turn, context).await
    }

    /// Answers a prompt that is no turn of a debate.
    pub async fn reply_to(&self, prompt: &Prompt, stream: ReplyStream<'_>) -> Response {
        let seat_name = &self.info.name;
        let Some(backend) = self.player.backend() else {
            return Response::free(Err(SeatError::only_in_a_debate(seat_name)));
        };
        backend.reply(Query { seat_name, prompt, turn: None, output_limit: u64::MAX, stream }).await
    }
}

/// The keys and passwords of `seats`, and the key of every other provider that is in the environment.
pub fn secrets(seats: &[Participant]) -> Vec<String> {
    let sources = provider::all().iter().flat_map(|provider| &provider.keys);
    let mut all: Vec<_> = sources.filter_map(|source| crate::config::variable(&source.variable)).collect();
    for backend in seats.iter().filter_map(|seat| seat.player.backend()) {
        all.extend(backend.secrets().into_iter().map(str::to_owned));
    }
    all.retain(|secret| secret.len() >= crate::secrets::SHORTEST);
    all.sort();
    all.dedup();
    all
}
