//! Rule 4: which attacks count.

use super::arbiters::{Arbiters, arbiters};
use super::differences::{NOT_A_REFACTORING, breaks_the_refactoring, supplied_by};
use super::old_tests::failure_in_brief;
use super::roster::Roster;
use crate::record::{
    Arbiter, Attack, AttackId, AttackState, DIFFERENCE_AUTHOR, Event, Job, Note, Preference, Record, Row,
    Status, Target, TurnKey,
};

/// A state that the trials give an attack. One that simply stands has no reason.
struct RuledState {
    state: AttackState,
    reason: Option<String>,
}

impl RuledState {
    const STANDING: Self = Self { state: AttackState::Standing, reason: None };

    fn broken(reason: &str) -> Self {
        Self { state: AttackState::Broken, reason: Some(reason.into()) }
    }

    fn disputed(reason: &str) -> Self {
        Self { state: AttackState::Disputed, reason: Some(reason.into()) }
    }
}

/// Sets the state of each attack on which no one has spoken from its trials alone.
pub fn by_trials(record: &Record, roster: &Roster) -> Vec<Event> {
    let mut events = Vec::new();
    // No trial says whether a difference is meant.
    let is_unspoken = |attack: &&Attack| {
        matches!(attack.ruled_by, None | Some(Arbiter::Rules))
            && attack.author != DIFFERENCE_AUTHOR
            && attack.state != AttackState::Open
    };
    for attack in record.attacks.iter().filter(is_unspoken) {
        if let Some(difference) = supplied_by(record, attack).filter(|_| attack.difference.is_none()) {
            events.push(Event::Differed { attack: attack.id, difference });
        }
        if let Some(twin) = earlier_twin(record, attack).filter(|_| attack.merged_into.is_none()) {
            events.push(Event::Graded { attack: attack.id, severity: None, merged_into: Some(twin) });
        }
        let ruled = on_the_snapshot(record, attack).or_else(|| on_the_candidates(record, roster, attack));
        if let Some(RuledState { state, reason }) = ruled
            && state != attack.state
        {
            let by = reason.is_some().then_some(Arbiter::Rules);
            events.push(Event::AttackRuled { attack: attack.id, state, by, reason, turn: None });
        }
    }
    events
}

/// An earlier test of the complaint that fails in the very same way.
fn earlier_twin(record: &Record, attack: &Attack) -> Option<AttackId> {
    let failure = |attack: &Attack| {
        let trial = record.trial(Row::Snapshot, attack.id).filter(|_| shows_the_complaint(record, attack))?;
        Some(failure_in_brief(&trial.error(usize::MAX), trial))
    };
    let own = failure(attack)?;
    let earlier = record.attacks.iter().take_while(|other| other.id != attack.id);
    earlier
        .filter(|other| other.state.blocks())
        .find(|other| failure(other).as_ref() == Some(&own))
        .map(|it| it.id)
}

/// Whether a seat has written it for a complaint in words alone, and the code fails it.
fn shows_the_complaint(record: &Record, attack: &Attack) -> bool {
    attack.turn.as_ref().is_some_and(|turn| turn.job == Job::Reproduce) && record.is_exposed_by(attack)
}

/// An attack that would fault a change is in dispute until someone has ruled.
/// This is `None` where the attack is to be judged by what it does to the candidates.
fn on_the_snapshot(record: &Record, attack: &Attack) -> Option<RuledState> {
    let has_candidates = !record.ranking().is_empty();
    let is_about_the_snapshot = record.review.is_some() || (record.nothing_fails() && !has_candidates);
    let trial = record.trial(Row::Snapshot, attack.id).filter(|_| is_about_the_snapshot)?;
    if cannot_run(trial.status) {
        Some(RuledState::broken(&trial.summary))
    } else if breaks_the_refactoring(record, attack) {
        Some(RuledState { state: AttackState::Standing, reason: Some(NOT_A_REFACTORING.into()) })
    } else if supplied_by(record, attack).is_some() {
        Some(RuledState { state: AttackState::Open, reason: None })
    } else if trial.status.is_failure() && record.review.is_some() {
        Some(RuledState::disputed("the change fails it"))
    } else {
        (!has_candidates).then_some(RuledState::STANDING)
    }
}

/// This is `None` while a trial of the attack is missing.
fn on_the_candidates(record: &Record, roster: &Roster, attack: &Attack) -> Option<RuledState> {
    let passing = record.ranking();
    let trials: Vec<_> =
        passing.iter().map(|candidate| record.trial(candidate.id, attack.id)).collect::<Option<_>>()?;
    let on_snapshot = record.trial(Row::Snapshot, attack.id)?;
    let first = trials.first()?;
    Some(if trials.iter().all(|trial| trial.status == Status::NotRun) {
        RuledState::broken(&first.summary)
    } else if cannot_run(on_snapshot.status) && trials.iter().all(|trial| cannot_run(trial.status)) {
        RuledState::broken(&on_snapshot.summary)
    } else if arbiters(record, roster, attack) == Arbiters::None {
        // The attack passes without the patch, and only the patch's author could say that it is wrong.
        RuledState::STANDING
    } else if passing.iter().all(|candidate| record.fails(candidate, attack)) {
        RuledState::disputed("every patch fails it")
    } else if record.separates(attack) {
        RuledState::disputed("two patches differ on it, and either may be right")
    } else {
        RuledState::STANDING
    })
}

fn cannot_run(status: Status) -> bool {
    matches!(status, Status::BuildError | Status::NotRun)
}

pub fn disputed(record: &Record) -> Vec<AttackId> {
    record
        .attacks
        .iter()
        .filter(|attack| attack.state == AttackState::Disputed)
        .map(|attack| attack.id)
        .collect()
}

/// Whether a judge's ruling on it is wanted. In a debate, what rdebate finds by itself is left to the user.
pub fn awaits_ruling(record: &Record, id: AttackId) -> bool {
    record.attack(id).is_some_and(|attack| match attack.state {
        AttackState::Disputed => true,
        // No one has disputed it, but a test that would start a debate is checked first.
        AttackState::Standing => {
            attack.ruled_by.is_none() && record.candidates.is_empty() && shows_the_complaint(record, attack)
        }
        AttackState::Open => {
            attack.ruled_by != Some(Arbiter::User)
                && (record.review.is_some() || attack.author != DIFFERENCE_AUTHOR)
        }
        _ => false,
    })
}

/// An attack can be disputed once, and not after the user has ruled. Any other dispute is only words.
pub fn dispute(record: &Record, turn: &TurnKey, target: Option<Target>, reason: String) -> Event {
    if let Some(Target::Attack(id)) = target
        && let Some(attack) = record.attack(id)
        && attack.state.blocks()
        && attack.ruled_by != Some(Arbiter::User)
        && !record.disputes.contains(&id)
        && !breaks_the_refactoring(record, attack)
    {
        return Event::AttackRuled {
            attack: id,
            state: AttackState::Disputed,
            by: Some(Arbiter::Proposer(turn.seat)),
            reason: Some(reason),
            turn: Some(turn.clone()),
        };
    }
    Event::Noted(Note::of_turn(turn, target, reason))
}

/// The ruling of a judge or of the user.
pub fn rule(
    record: &Record,
    attack: AttackId,
    state: AttackState,
    by: Arbiter,
    reason: Option<String>,
    turn: Option<TurnKey>,
) -> Vec<Event> {
    let mut events = vec![Event::AttackRuled { attack, state, by: Some(by), reason, turn }];
    if state == AttackState::Struck {
        events.extend(preference_by_striking(record, attack).map(Event::Preferred));
    }
    events
}

/// To strike a test that tells two survivors apart is to speak against the one that passes it.
fn preference_by_striking(record: &Record, id: AttackId) -> Option<Preference> {
    let attack = record.attack(id).filter(|attack| record.separates(attack))?;
    let target = attack.target?;
    let rival = attack.rival?;
    Some(if record.fails(record.candidate(rival)?, attack) {
        Preference { winner: rival, loser: target, struck: Some(id) }
    } else {
        Preference { winner: target, loser: rival, struck: Some(id) }
    })
}
