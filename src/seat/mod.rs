//! Who answers a turn: a model behind a server, a program, or the built-in search.

mod search;

use crate::config::Settings;
use crate::context::{Prompt, Turn};
use crate::problem::{Problem, Result};
use crate::record::{Answer, Piece, SeatInfo, Usage};
use crate::trial::Lab;

pub struct Seat {
    pub info: SeatInfo,
}

/// The seats of one debate.
pub struct Panel {
    /// One model alone takes two: `A` proposes and `B` is the skeptic. With more, each has both roles.
    /// Exactly one has the judge's role: `J` with `--judge`, else the first that is not `search`, else `search`.
    pub seats: Vec<Seat>,
    /// What the user should know about them before the first request.
    pub notices: Vec<String>,
}

/// Hears a reply as it streams.
pub type Stream<'a> = &'a (dyn Fn(Piece) + Sync);

pub struct Response {
    /// Failed requests count too.
    pub usage: Usage,
    pub answer: Result<Answer, Fault>,
}

#[derive(Debug)]
pub struct Fault {
    pub problem: Problem,
    /// Whether asking this seat again is pointless, as with a bad key or a server that is down.
    pub lasting: bool,
}

impl Panel {
    pub async fn assemble(_settings: &Settings) -> Result<Self> {
        todo!()
    }
}

impl Seat {
    /// How many tokens a prompt may hold, where that is known.
    pub async fn prompt_room(&self) -> Option<usize> {
        todo!()
    }

    /// Dropping the future cancels the request.
    pub async fn answer(&self, _turn: &Turn, _prompt: &Prompt, _lab: &Lab, _stream: Stream<'_>) -> Response {
        todo!()
    }
}
