//! What the user's own patches, tests, vetoes, rulings and approvals do to the record.

use super::admission::Gate;
use super::attack_states;
use super::entry::{self, Contributor};
use crate::patch;
use crate::problem::{Problem, Result};
use crate::record::{
    Arbiter, AttackId, AttackState, Attacks, Candidate, CandidateId, Column, Event, Patch, Proposal, Record,
    Status, Target, USER,
};

/// The user's own patch is under the same rules as a seat's.
pub fn propose(record: &Record, gate: Gate, whole: Patch, claim: Option<String>) -> Result<Vec<Event>> {
    let admitted = gate.admit(record, &whole);
    if admitted.changes_no_code() {
        return Err(Problem::new("that changes no code").hint("to add a test, write an attack"));
    }
    if let Some(twin) = admitted.twin(record).filter(|twin| twin.veto.is_some()) {
        return Err(Problem::new(format!("that is the same patch as {}, which you vetoed", twin.id)));
    }
    Ok(entry::enter_patch(
        record,
        gate,
        Contributor::outside_a_turn(USER),
        Proposal { whole, claim, basis: None },
    ))
}

pub fn attack(record: &Record, tests: Vec<Patch>) -> Result<Vec<Event>> {
    let attacks = Attacks { tests, basis: Some("the user wrote it".into()), ..Attacks::default() };
    let events = entry::enter_attacks(record, Contributor::outside_a_turn(USER), attacks);
    if !entry::is_news(&events) {
        return Err(Problem::new("that attack is in the matrix already"));
    }
    Ok(events)
}

/// To veto an attack is to strike it.
pub fn veto(record: &Record, target: &Target, reason: String) -> Result<Vec<Event>> {
    match *target {
        Target::Candidate(candidate) if record.candidate(candidate).is_some() => {
            Ok(vec![Event::CandidateVetoed { candidate, reason }])
        }
        Target::Attack(attack) => rule(record, attack, AttackState::Struck, Some(reason)),
        _ => Err(unknown(target)),
    }
}

pub fn rule(
    record: &Record,
    attack: AttackId,
    state: AttackState,
    reason: Option<String>,
) -> Result<Vec<Event>> {
    if record.attack(attack).is_none() {
        return Err(unknown(&attack.into()));
    }
    let reason = reason.filter(|reason| !reason.trim().is_empty());
    Ok(attack_states::rule(record, attack, state, Arbiter::User, reason, None))
}

fn unknown(target: &Target) -> Problem {
    Problem::new(format!("there is no candidate or attack {target}"))
}

/// Vouches for a candidate that is in doubt, or else lets it have what was held back.
pub fn approve(record: &Record, gate: Gate, id: CandidateId) -> Result<Vec<Event>> {
    let needless = || Problem::new(format!("{id} waits for no approval"));
    let candidate = record.candidate(id).ok_or_else(needless)?;
    if record.doubt(candidate).is_some() {
        return Ok(vec![Event::Approved { candidate: id }]);
    }
    let held = candidate.held.as_ref().ok_or_else(needless)?;
    let admitted = gate.admit_approved(&held.whole);
    Ok(vec![Event::CandidateEntered(Candidate {
        size: patch::size(&admitted.patch),
        patch: admitted.patch,
        fetches: admitted.fetches,
        held: None,
        ..candidate.clone()
    })])
}

/// Only a candidate that passes the user's tests can be accepted.
pub fn acceptable(record: &Record, id: CandidateId) -> Result<&Candidate> {
    let candidate =
        record.candidate(id).ok_or_else(|| Problem::new(format!("there is no candidate {id}")))?;
    let (cause, hint) = match record.status(id, Column::YourTests) {
        _ if candidate.veto.is_some() => ("was vetoed", "choose another candidate"),
        Some(Status::Passed) => return Ok(candidate),
        Some(Status::NeedsApproval) => ("waits for your approval", "approve it first"),
        Some(_) => ("does not pass your tests", "only a candidate that does can be accepted"),
        None => ("has not been tried yet", "wait for its trial"),
    };
    Err(Problem::new(format!("{id} {cause}")).hint(hint))
}
