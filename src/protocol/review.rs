//! Debates that begin with no failing test: a review, and a complaint in words alone.

use crate::floor::{Ask, Floor};
use crate::problem::Result;
use crate::record::{Record, Role};

pub async fn review(floor: &Floor) -> Result<()> {
    expose(floor).await?;

    // The defence fixes what was found, or disputes it.
    for round in 1..=floor.settings.rounds {
        if !floor.read(Record::has_fault) || !floor.survivors().is_empty() {
            break;
        }
        floor.begin_round(round);
        let answer = |seat| Ask::patch(seat, floor.latest_of(seat));
        let has_moved = floor.ask(floor.seats(Role::Proposer).into_iter().map(answer)).await?;
        floor.try_everything().await?;
        if !has_moved {
            break;
        }
    }
    floor.rank_survivors().await
}

/// The skeptics attack the code as it is, until it fails a test that the judge lets stand or they have no more.
/// Returns whether there is something to fix.
pub async fn expose(floor: &Floor) -> Result<bool> {
    for _ in 0..floor.settings.rounds {
        let has_moved = floor.ask(floor.seats(Role::Skeptic).into_iter().map(Ask::Expose)).await?;
        floor.try_everything().await?;
        if floor.read(Record::has_fault) || !has_moved {
            break;
        }
    }
    Ok(floor.read(Record::has_fault))
}
