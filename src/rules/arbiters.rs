//! No one judges their own case: who may rule on an attack.

use super::roster::{Roster, RosterEntry};
use crate::record::{Attack, Candidate, Record, Role, Row, SeatId, Status};

#[derive(Debug, PartialEq)]
pub enum Arbiters {
    /// The rulings of these seats are weighed against each other.
    Weighed(Vec<SeatId>),
    /// Each seat wrote one of the patches that fail, and rules for another's. The attack falls only if all agree.
    Unanimous(Vec<SeatId>),
    /// Only the user can strike the attack.
    None,
}

pub fn arbiters(record: &Record, roster: &Roster, attack: &Attack) -> Arbiters {
    let able = able_to_rule(record, roster, attack);
    let felled: Vec<_> =
        record.ranking().into_iter().filter(|candidate| record.fails(candidate, attack)).collect();
    let is_neutral = |seat: &SeatId| felled.iter().all(|candidate| !is_author(record, *seat, candidate));
    let is_judge = |seat: &SeatId| record.seat(*seat).is_some_and(|seat| seat.roles.contains(&Role::Judge));

    let judges: Vec<_> = able.iter().copied().filter(is_judge).collect();
    let neutral_judges: Vec<_> = judges.iter().copied().filter(is_neutral).collect();
    let has_no_judge = !record.seats().iter().any(|seat| is_judge(&seat.id));
    if !neutral_judges.is_empty() || has_no_judge {
        return Arbiters::Weighed(neutral_judges);
    }
    let is_attacker = |seat: &SeatId| is_same_model(record, *seat, attack.author);
    if let Some(stand_in) = able.iter().copied().filter(is_neutral).min_by_key(is_attacker) {
        return Arbiters::Weighed(vec![stand_in]);
    }
    let outsider =
        |candidate: &&Candidate| able.iter().copied().find(|seat| !is_author(record, *seat, candidate));
    if let Some(mut outsiders) = felled.iter().map(outsider).collect::<Option<Vec<_>>>()
        && !outsiders.is_empty()
    {
        outsiders.sort_unstable();
        outsiders.dedup();
        return Arbiters::Unanimous(outsiders);
    }
    match record.status(Row::Snapshot, attack.id) {
        Some(Status::Passed) => Arbiters::None,
        _ => Arbiters::Weighed(judges),
    }
}

impl Arbiters {
    pub fn seats(&self) -> &[SeatId] {
        match self {
            Self::Weighed(seats) | Self::Unanimous(seats) => seats,
            Self::None => &[],
        }
    }
}

/// The seats that could give a ruling on `attack`, whatever their roles.
fn able_to_rule(record: &Record, roster: &Roster, attack: &Attack) -> Vec<SeatId> {
    let authors_kind = roster.entry(attack.author).map(|author| author.abilities);
    let is_able = |seat: &&RosterEntry| {
        // Only one who can read what a change is for can say whether a difference is meant.
        let is_own_kind = Some(seat.abilities) == authors_kind && attack.difference.is_none();
        let understands = seat.abilities.judges_any_work || is_own_kind;
        seat.may_judge && understands && !record.out.contains(&seat.info.id)
    };
    roster.0.iter().filter(is_able).map(|seat| seat.info.id).collect()
}

/// One model in two seats is still one author.
fn is_author(record: &Record, seat: SeatId, candidate: &Candidate) -> bool {
    candidate.votes.iter().any(|author| is_same_model(record, *author, seat))
}

fn is_same_model(record: &Record, one: SeatId, other: SeatId) -> bool {
    record.seat(one).map(|seat| &seat.name) == record.seat(other).map(|seat| &seat.name)
}
