//! Which attacks come before the judge together, and what its rulings on them do.

use super::arbiters::{Arbiters, arbiters};
use super::attack_states::{self, awaits_ruling};
use super::judging::combined_ruling;
use super::roster::Roster;
use crate::limits::RULINGS_PER_TURN;
use crate::record::{Arbiter, AttackId, Event, GradedRuling, Job, Move, Record, SeatId, TurnKey};

/// Attacks with the same judges share a turn, so that those can weigh them against each other. A proposer's dispute,
/// a test that tells two survivors apart, and whatever a built-in seat has to rule on, gets a turn of its own.
pub fn hearings(record: &Record, roster: &Roster, attacks: &[AttackId]) -> Vec<(Arbiters, Job)> {
    let mut hearings: Vec<(Arbiters, Job)> = Vec::new();
    for attack in attacks.iter().filter_map(|id| record.attack(*id)) {
        let judges = arbiters(record, roster, attack);
        let reads = |seat: &SeatId| roster.entry(*seat).is_some_and(|seat| seat.abilities.judges_any_work);
        let can_share =
            if record.review.is_some() { record.is_exposed_by(attack) } else { attack.rival.is_none() };
        if !can_share || record.disputes.contains(&attack.id) || !judges.seats().iter().all(reads) {
            hearings.push((judges, Job::Rule(attack.id)));
            continue;
        }
        let shared = hearings.iter_mut().find_map(|(others, job)| match job {
            Job::RuleOnAll(ids) if *others == judges && ids.len() < RULINGS_PER_TURN => Some(ids),
            _ => None,
        });
        match shared {
            Some(ids) => ids.push(attack.id),
            None => hearings.push((judges, Job::RuleOnAll(vec![attack.id]))),
        }
    }
    for (_, job) in hearings.iter_mut().filter(|_| record.review.is_none()) {
        if let Job::RuleOnAll(ids) = job
            && let [only] = ids[..]
        {
            *job = Job::Rule(only);
        }
    }
    hearings
}

/// What is left of the judges' `moves` once they are combined. Each ruling that has carried the day is kept in the
/// first move that has it.
pub fn carried(record: &Record, judges: &Arbiters, moves: Vec<(TurnKey, Move)>) -> Vec<(TurnKey, Move)> {
    let state_in = |(turn, made): &(TurnKey, Move), id: AttackId| match made {
        Move::Ruling { state, .. } => Some((turn.seat, *state)),
        Move::Rulings(rulings) => rulings.iter().find(|it| it.attack == id).map(|it| (turn.seat, it.state)),
        _ => None,
    };
    let speaker = |id: AttackId| {
        let rulings: Vec<_> = moves.iter().filter_map(|each| state_in(each, id)).collect();
        let state = combined_ruling(record, judges, &rulings)?;
        rulings.iter().find(|(_, own)| *own == state).map(|(seat, _)| *seat)
    };
    let kept = |(turn, made): (TurnKey, Move)| match (&turn.job, made) {
        (Job::Rule(id), made) => (speaker(*id) == Some(turn.seat)).then_some((turn, made)),
        (_, Move::Rulings(mut rulings)) => {
            rulings.retain(|ruling| speaker(ruling.attack) == Some(turn.seat));
            Some((turn, Move::Rulings(rulings)))
        }
        _ => None,
    };
    moves.iter().cloned().filter_map(kept).collect()
}

/// The user may have ruled on some while the judge was at work.
pub fn enter_rulings(record: &Record, turn: &TurnKey, rulings: &[GradedRuling]) -> Vec<Event> {
    let mut events = Vec::new();
    for ruling in rulings.iter().filter(|ruling| awaits_ruling(record, ruling.attack)) {
        let GradedRuling { attack, state, severity, .. } = *ruling;
        let by = Arbiter::Judge(turn.seat);
        events.extend(attack_states::rule(
            record,
            attack,
            state,
            by,
            ruling.reason.clone(),
            Some(turn.clone()),
        ));
        let merged_into = Some(cause(record, rulings, attack)).filter(|cause| *cause != attack);
        if state.blocks() && (severity.is_some() || merged_into.is_some()) {
            events.push(Event::Graded { attack, severity, merged_into });
        }
    }
    events
}

/// Follows "the same as" to its end. Findings that name each other in a circle get the first of them.
fn cause(record: &Record, rulings: &[GradedRuling], attack: AttackId) -> AttackId {
    let next = |id: AttackId| match rulings.iter().find(|ruling| ruling.attack == id) {
        Some(ruling) => ruling.same_as.filter(|other| record.attack(*other).is_some()),
        None => record.attack(id)?.merged_into,
    };
    let mut chain = vec![attack];
    let mut last = attack;
    while let Some(other) = next(last) {
        if let Some(start) = chain.iter().position(|known| *known == other) {
            return chain[start..].iter().copied().min().unwrap_or(other);
        }
        chain.push(other);
        last = other;
    }
    last
}
