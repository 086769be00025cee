//! The orders of turns, one short file each.

mod duel;
mod review;

use crate::config;
use crate::floor::Floor;
use crate::problem::{Problem, Result};

#[derive(Clone, Copy)]
pub enum Protocol {
    Duel,
}

const BY_NAME: [(&str, Protocol); 1] = [("duel", Protocol::Duel)];

impl Protocol {
    pub fn named(name: &str) -> Result<Self> {
        let found = BY_NAME.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|(_, protocol)| protocol).ok_or_else(|| {
            let names = BY_NAME.map(|(name, _)| name);
            let hint = match config::closest(name, names) {
                Some(closest) => format!("did you mean `{closest}`?"),
                None => format!("choose from: {}", names.join(", ")),
            };
            Problem::new(format!("there is no protocol `{name}`")).hint(hint)
        })
    }

    pub async fn run(self, floor: &Floor) -> Result<()> {
        if floor.is_review() {
            return review::review(floor).await;
        }
        if floor.nothing_fails() && !review::expose(floor).await? {
            return Ok(());
        }
        match self {
            Self::Duel => duel::duel(floor).await,
        }
    }
}
