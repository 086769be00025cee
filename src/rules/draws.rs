//! How a duel goes on while no candidate survives. A seat seldom leaves its first idea once it has been shown it, so
//! revisions are mixed with draws that have seen no patch.

use super::answers;
use super::ask::Ask;
use super::roster::Roster;
use crate::record::{AttackState, Job, Record, Role, SeatId, TurnEnd};

/// With more proposers than this, each has one.
const DRAWS_PER_ROUND: usize = 2;

/// An attack is always answered. Otherwise a seat revises only until a revision of its own has brought nothing.
pub fn revisions_worth_asking(record: &Record, roster: &Roster) -> Vec<Ask> {
    let owed = answers::owed(record, roster);
    let mut asks = answers::revisions(record, roster);
    asks.retain(|ask| {
        owed.contains(ask) || !(can_draw(roster, ask.seat) && has_revised_in_vain(record, ask.seat))
    });
    asks
}

/// The draws that go out together as this round's `wave`, counted from 0. There are none once a candidate survives.
pub fn fresh(record: &Record, roster: &Roster, wave: usize) -> Vec<Ask> {
    let mut seats = roster.able(record, Role::Proposer);
    seats.retain(|seat| can_draw(roster, *seat) && !has_just_failed(record, *seat));
    if !record.survivors().is_empty() || wave * seats.len() >= DRAWS_PER_ROUND || awaits_the_user(record) {
        return Vec::new();
    }
    let sample = (record.round as usize).saturating_sub(1) * DRAWS_PER_ROUND + wave + 1;
    Ask::each(seats, &Job::Propose { sample: sample as u32 })
}

/// The search would find the same again, and a person can revise as they like.
fn can_draw(roster: &Roster, seat: SeatId) -> bool {
    roster.entry(seat).is_some_and(|seat| seat.abilities.reads_prompts && !seat.abilities.needs_user)
}

fn has_revised_in_vain(record: &Record, seat: SeatId) -> bool {
    let last =
        record.turns.iter().rfind(|turn| turn.key.seat == seat && matches!(turn.key.job, Job::Revise(_)));
    last.is_some_and(|turn| matches!(turn.end, Some(TurnEnd::Refused { .. })))
}

/// A seat whose request has failed in this round is not sent more, so that `resume` can ask it again. The revision of
/// a patch that never passed is not worth that wait: it is longer than a draw, and may fail where a draw does not.
fn has_just_failed(record: &Record, seat: SeatId) -> bool {
    let last = record.turns.iter().rfind(|turn| turn.key.seat == seat && turn.key.round == record.round);
    last.is_some_and(|turn| {
        let subject = turn.key.job.candidate().and_then(|id| record.candidate(id));
        let never_passed = subject.is_some_and(|candidate| !record.passes(candidate));
        matches!(turn.end, Some(TurnEnd::Failed { .. })) && !never_passed
    })
}

/// A patch that fails only tests which may be wrong needs a ruling, and no rival.
fn awaits_the_user(record: &Record) -> bool {
    record.leader().is_some_and(|leader| {
        record.felled_by(leader).iter().all(|attack| attack.state == AttackState::Disputed)
    })
}
