//! Seats and what they say.

use std::fmt::{self, Display};
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use crate::problem::Problem;

/// A seat's letter: `A`, `B`, … for debaters and `J` for a judge of its own.
pub type SeatId = char;

/// The author of candidates that come from `--patch`.
pub const PATCH_FILE_AUTHOR: SeatId = 'P';

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SeatInfo {
    pub id: SeatId,
    /// As the user would name it, such as `ollama:qwen3:8b`.
    pub name: String,
    pub roles: Vec<Role>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Proposer,
    Skeptic,
    Judge,
}

impl Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Proposer => "proposer",
            Self::Skeptic => "skeptic",
            Self::Judge => "judge",
        })
    }
}

/// Names one request to a seat by its place in the protocol, not by when it happened.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TurnKey {
    /// 0 is the opening.
    pub round: u32,
    pub seat: SeatId,
    pub role: Role,
    /// The candidate or attack that the turn is about, such as `A1`, `T2` or `A1 or B1`; may be empty.
    pub subject: String,
    /// Counts the requests of one turn, from 0: look-ups and refused replies each lead to another.
    pub exchange: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Move {
    Patch,
    Attack,
    Dispute,
    NoObjection,
    Ruling,
}

/// What a seat sends while it works.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Piece {
    Answer(String),
    Reasoning(String),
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
        r#move: Move,
        claim: Option<String>,
        confidence: Option<f64>,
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
    /// The built-in search has nothing to offer.
    GaveUp {
        problem: Problem,
    },
    Cancelled,
}

/// Tokens and money. A count that a seat did not report is unknown, not zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// Requests to a model or program, failed ones included.
    pub requests: u64,
    /// Those of `requests` whose tokens are not known, and so are missing from the counts.
    pub unmetered_requests: u64,
    /// Cached tokens included.
    pub input_tokens: u64,
    pub cached_input_tokens: u64,
    /// Reasoning included.
    pub output_tokens: u64,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.requests = self.requests.saturating_add(other.requests);
        self.unmetered_requests = self.unmetered_requests.saturating_add(other.unmetered_requests);
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.cached_input_tokens = self.cached_input_tokens.saturating_add(other.cached_input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
    }
}
