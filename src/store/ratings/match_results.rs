//! Turns a debate into results of matches between two sides, from which ratings follow.

use serde::{Deserialize, Serialize};

use crate::record::{
    Arbiter, Attack, AttackState, Candidate, Column, Job, MoveKind, Record, Role, SeatId, SeatInfo, TurnEnd,
    TurnRecord,
};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RatedSeat {
    pub name: String,
    pub role: Role,
}

/// A side that is `None` stands for the bug, or for the user's decision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MatchResult {
    pub winner: Option<RatedSeat>,
    pub loser: Option<RatedSeat>,
    pub is_draw: bool,
}

/// How far a proposer got, worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ProposerResult {
    Vetoed,
    Failed,
    Passed,
    Survived,
    Accepted,
}

impl MatchResult {
    fn between(one: Option<&RatedSeat>, other: Option<&RatedSeat>, one_wins: bool, is_draw: bool) -> Self {
        let (winner, loser) = if one_wins { (one, other) } else { (other, one) };
        Self { winner: winner.cloned(), loser: loser.cloned(), is_draw }
    }
}

pub fn match_results(record: &Record) -> Vec<MatchResult> {
    let proposers = rated_seats(record, Role::Proposer);
    [of_proposers(record, &proposers), of_skeptics(record, &proposers), of_judges(record)].concat()
}

/// Each proposer plays the bug, the user's choice, and every other proposer.
fn of_proposers(record: &Record, proposers: &[RatedSeat]) -> Vec<MatchResult> {
    let mut results = Vec::new();
    let outcomes: Vec<_> = proposers.iter().map(|rated| best_outcome(record, rated)).collect();
    for (index, (rated, outcome)) in proposers.iter().zip(&outcomes).enumerate() {
        results.push(MatchResult::between(
            Some(rated),
            None,
            *outcome >= ProposerResult::Survived,
            *outcome == ProposerResult::Passed,
        ));
        let is_vetoed = |each: &Candidate| each.veto.is_some();
        if *outcome == ProposerResult::Accepted || candidates_of(record, rated).any(is_vetoed) {
            results.push(MatchResult::between(
                Some(rated),
                None,
                *outcome == ProposerResult::Accepted,
                false,
            ));
        }
        // When two proposers both fail, that says more about the bug than about them.
        for (rival, other) in proposers.iter().zip(&outcomes).skip(index + 1) {
            if *outcome.max(other) > ProposerResult::Failed {
                results.push(MatchResult::between(
                    Some(rated),
                    Some(rival),
                    outcome > other,
                    outcome == other,
                ));
            }
        }
    }
    results
}

/// A skeptic plays each proposer that has a passing patch, and wins by felling one.
fn of_skeptics(record: &Record, proposers: &[RatedSeat]) -> Vec<MatchResult> {
    let mut results = Vec::new();
    for skeptic in rated_seats(record, Role::Skeptic) {
        let own = || record.attacks.iter().filter(|attack| is_seat_of(record, attack.author, &skeptic));
        let stands = |attack: &&Attack| attack.state == AttackState::Standing;
        let was_wrong = own().any(|attack| matches!(attack.state, AttackState::Struck | AttackState::Broken));
        for proposer in proposers {
            let passing: Vec<_> =
                candidates_of(record, proposer).filter(|each| record.passes(each)).collect();
            let fells =
                own().filter(stands).any(|attack| passing.iter().any(|each| record.fails(each, attack)));
            // Beside a patch that no one could fell, having no objection is no loss.
            let missed = passing.iter().any(|each| record.felled_by(each).iter().any(stands));
            if fells || !passing.is_empty() && (was_wrong || missed) {
                results.push(MatchResult::between(Some(&skeptic), Some(proposer), fells, false));
            }
        }
    }
    results
}

/// A judge wins where the user later agreed with it, and loses where the user did not.
fn of_judges(record: &Record) -> Vec<MatchResult> {
    let mut results = Vec::new();
    for judge in rated_seats(record, Role::Judge) {
        let accepted = record.accepted.as_ref().and_then(|accepted| accepted.candidate.as_ref());
        for (_, winner, loser) in record.ballots.iter().filter(|(seat, ..)| is_seat_of(record, *seat, &judge))
        {
            if accepted == Some(winner) || accepted == Some(loser) {
                results.push(MatchResult::between(Some(&judge), None, accepted == Some(winner), false));
            }
        }
        for (_, id, state) in record.rulings.iter().filter(|(seat, ..)| is_seat_of(record, *seat, &judge)) {
            if let Some(attack) = record.attack(*id).filter(|attack| attack.ruled_by == Some(Arbiter::User)) {
                results.push(MatchResult::between(Some(&judge), None, attack.state == *state, false));
            }
        }
    }
    results
}

/// The seats that spoke in `role`, with each model listed once. People and recordings are not rated.
fn rated_seats(record: &Record, role: Role) -> Vec<RatedSeat> {
    // A planner, or a refiner that leaves a patch as it is, has shown nothing of how it patches.
    let is_aside = |turn: &TurnRecord| {
        let is_content = matches!(turn.end, Some(TurnEnd::Moved { r#move: MoveKind::NoObjection, .. }));
        turn.key.job == Job::Plan || role == Role::Proposer && is_content
    };
    let has_spoken = |seat: SeatId| {
        let mut turns = record.turns.iter().filter(|turn| turn.key.seat == seat && turn.key.role() == role);
        turns.any(|turn| turn.was_heard() && !is_aside(turn))
    };
    // A seat that changed hands, or whose patch was never tried, has no result that is its own.
    let is_settled = |seat: &SeatInfo| {
        let is_untried =
            |each: &Candidate| each.veto.is_none() && record.trial(each.id, Column::YourTests).is_none();
        record
            .turns
            .iter()
            .all(|turn| turn.key.seat != seat.id || turn.name == seat.name || !turn.was_heard())
            && !record.latest_of(seat.id).is_some_and(is_untried)
    };
    let is_rated = |seat: &&SeatInfo| !seat.is_human() && !seat.is_recorded() && is_settled(seat);
    let seats = record.seats().iter().filter(is_rated).filter(|seat| has_spoken(seat.id));
    let mut all: Vec<_> = seats.map(|seat| RatedSeat { name: seat.name.clone(), role }).collect();
    all.sort();
    all.dedup();
    all
}

fn is_seat_of(record: &Record, seat: SeatId, rated: &RatedSeat) -> bool {
    record.seat(seat).is_some_and(|seat| seat.name == rated.name)
}

fn candidates_of<'a>(record: &'a Record, rated: &'a RatedSeat) -> impl Iterator<Item = &'a Candidate> {
    record
        .candidates
        .iter()
        .filter(move |each| each.votes.iter().any(|seat| is_seat_of(record, *seat, rated)))
}

fn best_outcome(record: &Record, rated: &RatedSeat) -> ProposerResult {
    let of = |candidate: &Candidate| match &record.accepted {
        Some(accepted) if accepted.candidate == Some(candidate.id) => ProposerResult::Accepted,
        _ if candidate.veto.is_some() => ProposerResult::Vetoed,
        _ if record.survives(candidate) => ProposerResult::Survived,
        _ if record.passes(candidate) => ProposerResult::Passed,
        _ => ProposerResult::Failed,
    };
    candidates_of(record, rated).map(of).max().unwrap_or(ProposerResult::Failed)
}
