//! Who attacks whom.

use std::collections::BTreeSet;

use super::ask::Ask;
use super::roster::{Roster, RosterEntry};
use crate::record::{CandidateId, Contender, Job, Record, Role, SeatId, TurnKey, best_by};

/// Two survivors that have given the same results on every input that was tried.
pub type Alike = (CandidateId, CandidateId);

/// Whether the seat works by itself, at no cost.
pub fn is_free(roster: &Roster, seat: SeatId) -> bool {
    roster.entry(seat).is_some_and(|seat| !seat.abilities.reads_prompts)
}

/// Has each survivor attacked by one paid skeptic, unless it behaves like a better one, and spreads the free skeptics
/// so that as many as can be are attacked. A skeptic gets one survivor at most, and one that is its own alone only
/// when there is no other skeptic.
pub fn spread_attacks(record: &Record, roster: &Roster, alike: &[Alike]) -> Vec<Ask> {
    let (free, mut idle): (Vec<_>, Vec<_>) =
        roster.able(record, Role::Skeptic).into_iter().partition(|seat| is_free(roster, *seat));
    let paid = idle.clone();
    let mut asks = free_attacks(record, roster, &free);
    let survivors = record.survivors();
    for (place, survivor) in survivors.iter().enumerate() {
        let job = Job::Attack(survivor.id);
        let is_repeat = survivors[..place].iter().any(|better| are_alike(alike, better.id, survivor.id));
        let was_seen = paid.iter().any(|seat| Ask::new(*seat, job.clone()).was_heard(record));
        let is_author = |seat: &SeatId| survivor.votes.contains(seat);
        let may_attack = |seat: &SeatId| !is_author(seat) || paid.iter().all(is_author);
        let suits = |seat: &SeatId| {
            let is_first_author = survivor.votes.first() == Some(seat);
            if is_first_author { f64::MIN } else { fit(record, roster, *seat, survivor.id.author) }
        };
        if let Some(seat) =
            best_by(idle.iter().copied().filter(may_attack), suits).filter(|_| !is_repeat && !was_seen)
        {
            idle.retain(|other| *other != seat);
            asks.push(Ask::new(seat, job));
        }
    }
    asks.sort_by_key(|ask| ask.seat);
    asks
}

fn are_alike(alike: &[Alike], one: CandidateId, other: CandidateId) -> bool {
    alike.contains(&(one, other)) || alike.contains(&(other, one))
}

fn free_attacks(record: &Record, roster: &Roster, skeptics: &[SeatId]) -> Vec<Ask> {
    let mut targets = Vec::new();
    for survivor in record.survivors() {
        let has_attacked = |seat: &SeatId| Ask::new(*seat, Job::Attack(survivor.id)).was_heard(record);
        let attackers: BTreeSet<_> = skeptics.iter().copied().filter(has_attacked).collect();
        targets.push((survivor, attackers));
    }
    let mut asks = Vec::new();
    for &seat in skeptics {
        let open = targets.iter_mut().filter(|(target, attackers)| {
            !attackers.contains(&seat) && (target.votes != [seat] || skeptics.len() == 1)
        });
        let chosen = open.min_by_key(|(target, attackers)| {
            let fit = target.votes.first().map_or(0.0, |author| fit(record, roster, seat, *author));
            (attackers.len(), target.votes.contains(&seat), (-100.0 * fit) as i32)
        });
        if let Some((target, attackers)) = chosen {
            attackers.insert(seat);
            asks.push(Ask::new(seat, Job::Attack(target.id)));
        }
    }
    asks
}

/// Sets each skeptic of `aims` against its candidate, if that survives. A skeptic that has no part in the
/// protocol, such as the solver, attacks the first of those candidates.
pub fn aimed_attacks(record: &Record, roster: &Roster, mut aims: Vec<(SeatId, CandidateId)>) -> Vec<Ask> {
    aims.retain(|(_, target)| record.is_survivor(*target));
    if let Some(&(_, first)) = aims.first() {
        for seat in roster.able(record, Role::Skeptic) {
            if record.seat(seat).is_some_and(|seat| seat.part.is_none()) {
                aims.push((seat, first));
            }
        }
    }
    aims.into_iter().map(|(seat, target)| Ask::new(seat, Job::Attack(target))).collect()
}

/// Asks for an input on which the two best survivors differ, unless that has been tried. One ordinary skeptic
/// is asked if running them has not shown them alike, and each skeptic that is made for this.
pub fn separations(record: &Record, roster: &Roster, alike: &[Alike]) -> Vec<Ask> {
    let [best, next, ..] = record.survivors()[..] else { return Vec::new() };
    let job = Job::Separate(best.id.min(next.id), best.id.max(next.id));
    let able = roster
        .cast_as(Role::Skeptic)
        .filter(|seat| seat.abilities.separates_patches && !record.out.contains(&seat.info.id));
    let (specialists, ordinary): (Vec<&RosterEntry>, Vec<_>) =
        able.partition(|seat| seat.abilities.needs_two_patches);
    let seats =
        ordinary.into_iter().take(usize::from(!are_alike(alike, best.id, next.id))).chain(specialists);
    seats.map(|seat| Ask::new(seat.info.id, job.clone())).filter(|ask| !ask.was_heard(record)).collect()
}

/// One test is enough to show a complaint, so the free skeptics are asked, and the paid one that has been asked least.
pub fn reproducers(record: &Record, roster: &Roster) -> Vec<Ask> {
    let (mut seats, paid): (Vec<_>, Vec<_>) =
        roster.able(record, Role::Skeptic).into_iter().partition(|seat| is_free(roster, *seat));
    seats.extend(paid.into_iter().min_by_key(|seat| reproductions_asked(record, *seat)));
    Ask::each(seats, &Job::Reproduce)
}

pub fn has_unasked_reproducer(record: &Record, roster: &Roster) -> bool {
    roster.able(record, Role::Skeptic).into_iter().any(|seat| reproductions_asked(record, seat) == 0)
}

fn reproductions_asked(record: &Record, seat: SeatId) -> usize {
    let is_request = |key: &TurnKey| key.seat == seat && key.job == Job::Reproduce && key.exchange == 0;
    record.turns.iter().filter(|turn| is_request(&turn.key)).count()
}

/// Pairs each proposer with the seat that looks at its work, which comes first in the pair. They go in twos, well
/// matched and unlike each other; one that is left over gets whoever suits it best.
pub fn partners(record: &Record, roster: &Roster) -> Vec<(SeatId, SeatId)> {
    let all = roster.able(record, Role::Proposer);
    let mut waiting = all.clone();
    let mut pairs = Vec::new();
    while !waiting.is_empty() {
        let seat = waiting.remove(0);
        let pool = if waiting.is_empty() { &all } else { &waiting };
        let others = pool.iter().copied().filter(|other| *other != seat);
        let Some(partner) = best_by(others, |other| fit(record, roster, *other, seat)) else { break };
        pairs.push((partner, seat));
        if waiting.contains(&partner) {
            waiting.retain(|other| *other != partner);
            pairs.push((seat, partner));
        }
    }
    pairs
}

/// The skeptics that could still look at a leader which no one has properly seen, models first.
pub fn last_looks(record: &Record, roster: &Roster) -> Vec<Ask> {
    let Some(leader) = record.leader() else { return Vec::new() };
    if !record.needs_skeptic() || !record.survives(leader) || record.scrutiny(leader.id).is_enough() {
        return Vec::new();
    }
    let mut skeptics = roster.able(record, Role::Skeptic);
    if skeptics.len() > 1 {
        skeptics.retain(|seat| leader.votes != [*seat]);
    }
    skeptics.sort_by_key(|seat| record.is_built_in(*seat));
    let mut looks = Ask::each(skeptics, &Job::Attack(leader.id));
    looks.retain(|look| !look.was_asked_this_round(record));
    looks
}

/// How well `skeptic` is suited to attack the work of `proposer`.
fn fit(record: &Record, roster: &Roster, skeptic: SeatId, proposer: SeatId) -> f64 {
    let contender = |seat, role| Contender {
        ability: record.ability(seat, role),
        family: roster.entry(seat).map_or("", |entry| &entry.family),
    };
    contender(skeptic, Role::Skeptic).fit_against(&contender(proposer, Role::Proposer))
}
