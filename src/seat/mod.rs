//! Who answers a turn: a model behind a server, a program, or the built-in search.

mod address;
mod billing;
mod coding_cli;
mod discovery;
mod draft;
mod model;
mod panel;
mod process;
mod program;
mod provider;
mod recorded;
mod search;
mod server;
mod solver;
mod spec;
#[cfg(test)]
mod tests;
mod think;
mod tuning;

use std::time::Duration;

pub use address::without_credentials;
use coding_cli::CodingCli;
use model::Model;
pub use panel::Panel;
use program::Program;
use recorded::Recorded;
use search::Search;
use tuning::Tuning;

use crate::context::{Case, Prompt, Turn};
use crate::problem::{Problem, Result};
use crate::record::{Answer, Piece, Role, SeatInfo, Usage};
use crate::trial::Lab;

/// A shorter one is a stand-in such as `EMPTY`, and masking it would garble code.
const SHORTEST_KEY: usize = 8;

pub const THIS_MACHINE: &str = "this machine";

pub struct Seat {
    pub info: SeatInfo,
    occupant: Occupant,
    tuning: Tuning,
}

enum Occupant {
    Model(Box<Model>),
    CodingCli(Box<CodingCli>),
    Program(Program),
    Search(Search),
    Solver,
    Human,
    Recorded(Recorded),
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
    /// The same request may work after this wait. The seat leaves that to its caller, as this try may be billed.
    pub retry_after: Option<Duration>,
}

impl Fault {
    fn lasting(problem: Problem) -> Self {
        Self { problem, lasting: true, retry_after: None }
    }

    pub fn passing(problem: Problem) -> Self {
        Self { problem, lasting: false, retry_after: None }
    }
}

fn not_local(seat: &str) -> Problem {
    Problem::new(format!("{seat} would send your code off this machine, and `local_only` is set"))
        .hint("use a server on loopback, as in ollama:MODEL")
}

/// The keys and passwords of `seats`, and the key of every other provider that is in the environment.
pub fn secrets(seats: &[Seat]) -> Vec<String> {
    let sources = provider::all().iter().flat_map(|provider| &provider.keys);
    let mut all: Vec<_> = sources.filter_map(|source| crate::config::variable(&source.variable)).collect();
    for seat in seats {
        if let Occupant::Model(model) = &seat.occupant {
            all.extend(model.server.secrets().map(str::to_owned));
        }
    }
    all.retain(|secret| secret.len() >= SHORTEST_KEY);
    all.sort();
    all.dedup();
    all
}

impl Occupant {
    /// Where the code goes, and who pays.
    fn recipient(&self) -> String {
        match self {
            Self::Model(model) => model.recipient(),
            Self::CodingCli(cli) => cli.recipient(),
            Self::Program(_) => "your own program".into(),
            Self::Search(_) | Self::Solver | Self::Human | Self::Recorded(_) => THIS_MACHINE.into(),
        }
    }
}

impl Seat {
    /// One seat by itself, with no role.
    pub fn named(spec: &str, settings: &crate::config::Settings) -> Result<Self> {
        spec::parse(spec, 'A', settings, &crate::config::variable)
    }

    /// Whether this is the built-in search, which reads no prompt and cannot rank.
    pub fn is_search(&self) -> bool {
        matches!(self.occupant, Occupant::Search(_))
    }

    /// Whether it could bring a test against the code of `case`.
    pub fn can_attack(&self, case: &Case) -> bool {
        self.info.roles.contains(&Role::Skeptic)
            && !self.is_solver()
            && (!self.is_search() || Search::can_attack(case))
    }

    pub fn is_solver(&self) -> bool {
        matches!(self.occupant, Occupant::Solver)
    }

    fn can_be(&self, role: Role) -> bool {
        self.tuning.allows(role) && (role == Role::Skeptic || !self.is_solver())
    }

    /// How many tokens a prompt may hold, where that is known.
    pub async fn prompt_room(&self) -> Option<usize> {
        match &self.occupant {
            Occupant::Model(model) => {
                Some(model.prompt_room().await?.saturating_sub(self.tuning.persona_tokens()))
            }
            _ => None,
        }
    }

    /// `prompt` with the seat's persona, if it has one.
    pub fn personalise(&self, mut prompt: Prompt) -> Prompt {
        if let Some(persona) = self.tuning.persona(prompt.role) {
            prompt.system = format!("{}\n\n{persona}", prompt.system);
        }
        prompt
    }

    /// What can be learnt of the seat's health without sending code or spending money.
    pub async fn check(&self) -> Result<String> {
        match &self.occupant {
            Occupant::Model(model) => model.check().await,
            Occupant::CodingCli(cli) => cli.check().await,
            Occupant::Program(_) => Ok("the program exists; it was not run".into()),
            Occupant::Search(_) | Occupant::Recorded(_) => Ok("built in".into()),
            Occupant::Solver => Ok("CrossHair is looked for when it is first asked".into()),
            Occupant::Human => Ok("you, on the screen".into()),
        }
    }

    /// The most that one call of [`Self::answer`] can use, which is also what a cancelled call counts as.
    pub async fn worst_case(&self, prompt: &Prompt) -> Usage {
        match &self.occupant {
            Occupant::Model(model) => model.worst_case(prompt).await,
            Occupant::CodingCli(cli) => cli.worst_case(prompt),
            Occupant::Program(program) => program.worst_case(prompt),
            _ => Usage::default(),
        }
    }

    /// Dropping the future cancels the request.
    pub async fn answer(&self, turn: &Turn, prompt: &Prompt, lab: &Lab, stream: Stream<'_>) -> Response {
        match &self.occupant {
            Occupant::Model(model) => model.answer(prompt, stream).await,
            Occupant::CodingCli(cli) => cli.answer(prompt, stream).await,
            Occupant::Program(program) => program.answer(prompt, stream).await,
            Occupant::Solver => {
                Response { usage: Usage::default(), answer: solver::answer(turn, lab, stream).await }
            }
            Occupant::Recorded(recorded) => recorded.answer(turn, stream).await,
            Occupant::Search(search) => {
                let text = search.answer(turn, lab, stream).await.map_err(Fault::passing);
                let answer = text.map(|text| Answer { text, reasoning: String::new() });
                Response { usage: Usage::default(), answer }
            }
            Occupant::Human => {
                let problem =
                    Problem::new("a `human` seat needs the screen").hint("start rdebate in a terminal");
                Response { usage: Usage::default(), answer: Err(Fault::lasting(problem)) }
            }
        }
    }
}
