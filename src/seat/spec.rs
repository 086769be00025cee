//! Reads the text that names a seat.

use super::{Occupant, Program, Search};
use crate::config::{Environment, Settings};
use crate::problem::{Problem, Result};
use crate::record::SeatId;

pub const SEARCH: &str = "search";

/// Who takes the seat, with a name that is safe to show and to store.
pub fn parse(spec: &str, _id: SeatId, settings: &Settings, env: Environment) -> Result<(String, Occupant)> {
    let (kind, rest) = spec.split_once(':').unwrap_or((spec, ""));
    match kind.to_lowercase().as_str() {
        SEARCH => Ok((SEARCH.into(), Occupant::Search(Search::new(settings.search_time)))),
        "cmd" => Ok((spec.into(), Occupant::Program(Program::new(rest, env)?))),
        _ => Err(Problem::new(format!("unknown seat `{kind}`")).hint("a seat is search or cmd:COMMAND")),
    }
}
