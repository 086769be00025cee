//! Turns a move into the events that put it in the record.

use super::admission::Gate;
use super::ask::latest_candidates;
use super::{attack_states, hearings};
use crate::limits::ATTACKS_PER_TURN;
use crate::record::{
    Arbiter, Attack, AttackId, AttackState, Attacks, Candidate, CandidateId, Event, Job, Move, Note,
    Proposal, Record, SeatId, Target, TurnKey,
};
use crate::{patch, tamper};

/// Who brings a patch or a test, and in which turn if in any.
#[derive(Clone, Copy)]
pub struct Contributor<'a> {
    pub seat: SeatId,
    pub turn: Option<&'a TurnKey>,
}

impl Contributor<'_> {
    /// For what comes from the user, from a patch file or from a plan.
    pub fn outside_a_turn(seat: SeatId) -> Self {
        Self { seat, turn: None }
    }
}

/// Each of the events names `turn` as its cause.
pub fn enter(record: &Record, gate: Gate, turn: &TurnKey, made: Move) -> Vec<Event> {
    let by = Contributor { seat: turn.seat, turn: Some(turn) };
    let cause = Some(turn.clone());
    match (made, &turn.job) {
        (Move::Patch(proposal), _) => enter_patch(record, gate, by, proposal),
        (Move::Attacks(attacks), Job::Check { function, .. }) => {
            vec![Event::NodeChecked { node: function.clone(), tests: attacks.tests, turn: cause }]
        }
        (Move::Attacks(attacks), _) => enter_attacks(record, by, attacks),
        (Move::Dispute { target, reason }, _) => vec![attack_states::dispute(record, turn, target, reason)],
        (Move::Objection(text), job) => {
            let note = Note::of_turn(turn, attacked(job).map(Target::from), text);
            vec![Event::Noted(Note { is_objection: true, ..note })]
        }
        (Move::Advice(text), job) => {
            vec![Event::Noted(Note::of_turn(turn, advised(record, job).map(Target::from), text))]
        }
        // The user may have ruled while the judge was at work.
        (Move::Ruling { state, reason }, &Job::Rule(attack))
            if attack_states::awaits_ruling(record, attack) =>
        {
            attack_states::rule(record, attack, state, Arbiter::Judge(turn.seat), reason, cause)
        }
        (Move::Rulings(rulings), Job::RuleOnAll(_)) => hearings::enter_rulings(record, turn, &rulings),
        (Move::Plan(nodes), _) => vec![Event::Outlined { nodes, turn: cause }],
        (Move::Function { code, tests }, Job::Write { function, .. }) => {
            vec![Event::NodeWritten { node: function.clone(), code, tests, turn: cause }]
        }
        // Votes are counted where they were asked for, and a move that does not fit its job enters nothing.
        (
            Move::NoObjection
            | Move::Vote(_)
            | Move::Ruling { .. }
            | Move::Rulings(_)
            | Move::Function { .. },
            _,
        ) => Vec::new(),
    }
}

/// Whether the events of a move bring anything new. Words alone do not.
pub fn is_news(events: &[Event]) -> bool {
    events.iter().any(|event| !matches!(event, Event::Noted(_)))
}

/// A patch that is equal to a known candidate is a vote for it. The tests that come with either are attacks.
pub fn enter_patch(record: &Record, gate: Gate, by: Contributor, proposal: Proposal) -> Vec<Event> {
    let Proposal { whole, claim, basis } = proposal;
    let admitted = gate.admit(record, &whole);
    let entry = match admitted.twin(record) {
        Some(twin) => Event::Voted { candidate: twin.id, seat: by.seat, turn: by.turn.cloned() },
        None => {
            let earlier = record.candidates.iter().filter(|known| known.id.author == by.seat).count();
            Event::CandidateEntered(Candidate {
                id: CandidateId { author: by.seat, number: earlier + 1 },
                votes: vec![by.seat],
                round: record.round,
                turn: by.turn.cloned(),
                claim: claim.clone(),
                size: patch::size(&admitted.patch),
                patch: admitted.patch,
                held: admitted.held,
                fetches: admitted.fetches,
                veto: None,
            })
        }
    };
    let basis = basis.or_else(|| Some("it came with a patch".into()));
    let mut events = vec![entry];
    events.extend(enter_attacks(
        record,
        by,
        Attacks { tests: admitted.tests, claim, basis, ..Attacks::default() },
    ));
    events
}

/// A test that is in the matrix already is passed over.
pub fn enter_attacks(record: &Record, by: Contributor, attacks: Attacks) -> Vec<Event> {
    let job = by.turn.map(|turn| &turn.job);
    let target = job.and_then(attacked);
    let rival = if let Some(&Job::Separate(_, rival)) = job { Some(rival) } else { None };
    let mut seen: Vec<_> = record.attacks.iter().map(|known| tamper::fingerprint(&known.patch)).collect();
    let mut events = Vec::new();
    let mut each = attacks.each.into_iter();
    for patch in attacks.tests {
        let own = each.next().unwrap_or_default();
        let fingerprint = tamper::fingerprint(&patch);
        if seen.contains(&fingerprint) {
            continue;
        }
        if events.len() == ATTACKS_PER_TURN {
            let text = format!("only the first {ATTACKS_PER_TURN} new attacks of a turn are run");
            let note = Note::new(by.seat, target.map(Target::from), text);
            events.push(Event::Noted(Note { turn: by.turn.cloned(), ..note }));
            break;
        }
        seen.push(fingerprint);
        events.push(Event::AttackEntered(Attack {
            id: AttackId(seen.len()),
            author: by.seat,
            round: record.round,
            turn: by.turn.cloned(),
            target,
            rival,
            claim: own.claim.or_else(|| attacks.claim.clone()),
            basis: own.basis.or_else(|| attacks.basis.clone()),
            severity: attacks.severity,
            patch,
            state: if own.difference.is_some() { AttackState::Open } else { AttackState::Standing },
            reason: None,
            ruled_by: None,
            call: own.call,
            difference: own.difference,
            merged_into: None,
        }));
    }
    events
}

/// The candidate that a skeptic's job is aimed at.
fn attacked(job: &Job) -> Option<CandidateId> {
    match *job {
        Job::Attack(target) | Job::Mend(target) | Job::Separate(target, _) => Some(target),
        _ => None,
    }
}

/// The candidate that the advice of a job is about, if it is about only one.
fn advised(record: &Record, job: &Job) -> Option<CandidateId> {
    match (job, &latest_candidates(record)[..]) {
        (Job::Moderate, [only]) => Some(only.id),
        _ => job.candidate(),
    }
}
