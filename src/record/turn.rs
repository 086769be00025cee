//! What a seat says in a turn, and what comes of it.

use serde::{Deserialize, Serialize};

use super::evidence::Severity;
use super::files::Patch;
use super::ids::{AttackId, CandidateId, Target};
use super::job::TurnKey;
use super::moves::MoveKind;
use super::usage::Usage;
use crate::problem::Problem;

/// What a seat sends while it works.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Piece {
    Answer(String),
    Reasoning(String),
    /// A member of a `fusion` seat objects to a token.
    Dissent(String),
    /// What an agent has changed in its copy so far.
    Edits(Patch),
    /// The request failed and will be sent again; the text so far is void.
    Retry {
        reason: String,
        wait_ms: u64,
    },
}

/// A seat's whole reply to one request.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub text: String,
    pub reasoning: String,
}

/// What came of one request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum TurnEnd {
    Moved {
        r#move: MoveKind,
        claim: Option<String>,
        confidence: Option<f64>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        severity: Option<Severity>,
    },
    /// The seat asked for look-ups, given here one line each, and is asked again with their results.
    Looked {
        looks: Vec<String>,
    },
    /// The reply could not be used; the seat is told why.
    Refused {
        reason: String,
    },
    /// No reply came. After a lasting failure the seat is not asked again.
    Failed {
        problem: Problem,
        is_lasting: bool,
    },
    /// A person or the built-in search has nothing to offer.
    GaveUp {
        problem: Problem,
    },
    Cancelled,
}

/// One request to a seat, as the record keeps it.
#[derive(Clone, Debug)]
pub struct TurnRecord {
    pub key: TurnKey,
    /// The name of the seat at the time, which a resume may have changed since.
    pub name: String,
    pub prompt: String,
    /// The bytes of each part of `prompt`.
    pub(super) parts: Vec<usize>,
    /// The answer grows while the turn streams.
    pub answer: Answer,
    /// What the members of a `fusion` seat objected to.
    pub dissents: Vec<String>,
    /// What an agent has changed in its copy so far.
    pub edits: Patch,
    /// How often `edits` has changed.
    pub edit_count: usize,
    /// The most that the request can use.
    pub ceiling: Usage,
    pub usage: Usage,
    /// `None` while the request is under way.
    pub end: Option<TurnEnd>,
    /// The candidate that the turn proposed or voted for.
    pub candidate: Option<CandidateId>,
    /// The new attacks of a skeptic's turn.
    pub attacks: Vec<AttackId>,
}

impl TurnRecord {
    /// The system's words and the messages. A prompt whose parts are not known is one message.
    pub fn conversation(&self) -> (Option<&str>, Vec<&str>) {
        let whole = (None, vec![&*self.prompt]);
        let mut rest = &*self.prompt;
        let mut parts = Vec::new();
        for length in &self.parts {
            let Some((part, after)) = rest.split_at_checked(*length) else { return whole };
            parts.push(part);
            rest = after.strip_prefix("\n\n").unwrap_or(after);
        }
        match parts.split_first() {
            Some((system, messages)) if rest.is_empty() => (Some(system), messages.into()),
            _ => whole,
        }
    }

    /// Whether it asked for a whole patch.
    pub fn is_attempt(&self) -> bool {
        self.key.job.is_attempt()
    }

    /// The kind of move that it ended in, if it ended in one.
    pub fn move_kind(&self) -> Option<MoveKind> {
        if let Some(TurnEnd::Moved { r#move, .. }) = self.end { Some(r#move) } else { None }
    }

    /// The candidate or the attacks that the turn brought.
    pub fn contributions(&self) -> Vec<Target> {
        self.candidate
            .map(Target::from)
            .into_iter()
            .chain(self.attacks.iter().map(|id| Target::from(*id)))
            .collect()
    }

    /// Whether the seat had its say, usable or not.
    pub fn was_heard(&self) -> bool {
        matches!(self.end, Some(TurnEnd::Moved { .. } | TurnEnd::Refused { .. } | TurnEnd::GaveUp { .. }))
    }
}
