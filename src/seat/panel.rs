//! Gives the seats that the settings name their letters and roles.

use super::{Occupant, Seat, spec};
use crate::config::{self, Environment, Settings};
use crate::problem::{Problem, Result};
use crate::record::{Role, SeatId, SeatInfo};

const DEBATERS: [SeatId; 5] = ['A', 'B', 'C', 'D', 'E'];
const JUDGE: SeatId = 'J';

const ONLY_SEARCH: &str = "No model is named, so the built-in search takes the seats. \
    It tries small edits and makes attacks from examples in doc comments, but cannot write new code. \
    To add a model, pass --seat ollama:MODEL, anthropic:MODEL or openai:MODEL.";

/// The seats of one debate.
pub struct Panel {
    /// One model alone takes two: `A` proposes and `B` is the skeptic. With more, each has both roles.
    /// Exactly one has the judge's role: `J` with `--judge`, else the first that is not `search`, else `search`.
    pub seats: Vec<Seat>,
    /// What the user should know about them before the first request.
    pub notices: Vec<String>,
}

impl Panel {
    pub async fn assemble(settings: &Settings) -> Result<Self> {
        Self::within(settings, &config::variable)
    }

    pub(super) fn within(settings: &Settings, env: Environment) -> Result<Self> {
        let placed = |key: &str, problem: Problem| match settings.origin(key) {
            Some(origin) => Problem { cause: format!("{origin}: {}", problem.cause), ..problem },
            None => problem,
        };
        let seat = |key: &str, spec: &str, id: SeatId, roles: &[Role]| {
            let (name, occupant): (String, Occupant) =
                spec::parse(spec, id, settings, env).map_err(|problem| placed(key, problem))?;
            Ok(Seat { info: SeatInfo { id, name, roles: roles.into() }, occupant })
        };

        let mut notices = Vec::new();
        let mut specs: Vec<&str> = settings.seats.iter().map(String::as_str).collect();
        if specs.is_empty() {
            specs.push(spec::SEARCH);
            notices.push(ONLY_SEARCH.to_owned());
        }
        if specs.len() > DEBATERS.len() {
            let cause = format!("{} seats are named, and a debate holds {}", specs.len(), DEBATERS.len());
            return Err(placed("seats", Problem::new(cause).hint("leave some out, or make one the --judge")));
        }
        let parts: Vec<(&str, &[Role])> = match specs[..] {
            [alone] => vec![(alone, &[Role::Proposer]), (alone, &[Role::Skeptic])],
            _ => specs.iter().map(|&spec| (spec, &[Role::Proposer, Role::Skeptic][..])).collect(),
        };
        let seats = parts.into_iter().zip(DEBATERS).map(|((spec, roles), id)| seat("seats", spec, id, roles));
        let mut seats: Vec<Seat> = seats.collect::<Result<_>>()?;

        if let Some(judge) = &settings.judge {
            seats.push(seat("judge", judge, JUDGE, &[Role::Judge])?);
        } else {
            let judge =
                (0..seats.len()).min_by_key(|&n| (seats[n].is_search(), seats[n].is_human())).unwrap_or(0);
            seats[judge].info.roles.push(Role::Judge);
        }
        Ok(Self { seats, notices })
    }
}
