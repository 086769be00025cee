//! A difference is not yet a bug: how one enters the record, and what may be made of it.

use super::old_tests::failure_in_brief;
use crate::record::{
    Arbiter, Attack, AttackId, AttackState, CandidateId, Cell, ConfirmedDifference, DIFFERENCE_AUTHOR,
    Difference, DifferenceKind, DifferencePlace, DifferenceRuling, Event, Job, Record, RememberedRuling, Row,
    Status, Suspect,
};
use crate::text::mentions;

/// Later survivors of a debate are not compared.
const COMPARED_SURVIVORS: usize = 3;
/// Why a difference is a fault under `--refactor`.
pub const NOT_A_REFACTORING: &str = "a refactoring keeps all behaviour";

/// Takes the two kinds in turn, so that the first few on show hold the most suspicious of each.
pub fn interleaved<T>(of_calls: Vec<T>, of_old_tests: Vec<T>) -> Vec<T> {
    let mut all: Vec<_> =
        of_calls.into_iter().enumerate().chain(of_old_tests.into_iter().enumerate()).collect();
    all.sort_by_key(|(rank, _)| *rank);
    all.into_iter().map(|(_, each)| each).collect()
}

/// What the user has said of this very difference in an earlier debate.
pub fn earlier_ruling(earlier: &[RememberedRuling], found: &ConfirmedDifference) -> DifferenceRuling {
    let ruled = earlier.iter().rfind(|ruling| ruling.covers(&found.difference));
    ruled.map_or(DifferenceRuling::Open, |ruled| ruled.ruling)
}

/// Enters what differs between `old` and `new` as attacks, with their trials. One that is in the record already, or
/// that the user has ruled meant, is passed over.
pub fn enter(
    record: &Record,
    (old, new): (Row, Row),
    found: &[ConfirmedDifference],
    earlier: &[RememberedRuling],
) -> Vec<Event> {
    let mut events = Vec::new();
    let mut count = record.attacks.len();
    for each in found {
        let is_known = record.differences().iter().any(|(attack, known)| {
            attack.versions() == (old, new)
                && (&known.call, &known.after) == (&each.difference.call, &each.difference.after)
        });
        let (state, ruled_by, reason) = match earlier_ruling(earlier, each) {
            _ if is_known => continue,
            DifferenceRuling::Meant => continue,
            DifferenceRuling::Fault => {
                (AttackState::Standing, Some(Arbiter::User), Some("as you ruled earlier"))
            }
            DifferenceRuling::Open if record.review_terms().is_refactor => {
                (AttackState::Standing, Some(Arbiter::Rules), Some(NOT_A_REFACTORING))
            }
            DifferenceRuling::Open => (AttackState::Open, None, None),
        };
        count += 1;
        let id = AttackId(count);
        events.push(Event::AttackEntered(Attack {
            id,
            author: DIFFERENCE_AUTHOR,
            round: record.round,
            turn: None,
            target: new.candidate(),
            rival: old.candidate(),
            claim: Some(each.difference.to_string()),
            basis: Some(
                old.candidate().map_or("the old behaviour".into(), |rival| format!("what {rival} does")),
            ),
            severity: None,
            patch: each.test.clone(),
            state,
            reason: reason.map(String::from),
            ruled_by,
            call: None,
            difference: Some(each.difference.clone()),
            merged_into: None,
        }));
        for (row, trial) in [(old, &each.on_old), (new, &each.on_new)] {
            events.push(Event::TrialEnded { cell: Cell::new(row, id), trial: trial.clone() });
        }
    }
    events
}

/// Whether `attack` passes without the change under review and fails with it.
fn tells_old_from_new(record: &Record, attack: &Attack) -> bool {
    record.is_exposed_by(attack) && record.status(Row::BeforeChange, attack.id) == Some(Status::Passed)
}

pub fn breaks_the_refactoring(record: &Record, attack: &Attack) -> bool {
    record.review_terms().is_refactor && tells_old_from_new(record, attack)
}

/// The difference that a seat has shown by supplying a call, once the old code has borne out what its test expects.
pub fn supplied_by(record: &Record, attack: &Attack) -> Option<Difference> {
    let call = attack.call.clone().filter(|_| tells_old_from_new(record, attack))?;
    let trial = record.trial(Row::Snapshot, attack.id)?;
    let place = match record.suspects.iter().find(|suspect| mentions(&call, &suspect.name)) {
        Some(Suspect { path, line, name }) => {
            DifferencePlace { path: path.clone(), line: *line, function: name.clone() }
        }
        None => DifferencePlace {
            path: attack.patch.files.keys().next()?.clone(),
            line: 1,
            function: String::new(),
        },
    };
    let kind =
        if trial.status == Status::TimedOut { DifferenceKind::NowHangs } else { DifferenceKind::OtherValue };
    let after = failure_in_brief(&trial.error(usize::MAX), trial);
    Some(Difference { kind, place, call, before: "passing".into(), after, others: Vec::new() })
}

/// The pairs of an old and a new version that are compared at the end of a debate: each of the best survivors with
/// the snapshot, and the leader with its rivals.
pub fn pairs_to_compare(record: &Record) -> Vec<(Row, CandidateId)> {
    let survivors: Vec<_> = record.survivors().iter().take(COMPARED_SURVIVORS).map(|it| it.id).collect();
    let rivals = survivors.iter().skip(1).map(|rival| between(survivors[0], *rival));
    survivors.iter().map(|id| (Row::Snapshot, *id)).chain(rivals).collect()
}

/// The pair whose differences bear on `job`.
pub fn pair_of(job: &Job) -> Option<(Row, CandidateId)> {
    match *job {
        Job::Attack(target) | Job::Mend(target) => Some((Row::Snapshot, target)),
        Job::Separate(one, other) => Some(between(one, other)),
        _ => None,
    }
}

/// Two rivals are compared one way round only.
pub fn between(one: CandidateId, other: CandidateId) -> (Row, CandidateId) {
    (one.max(other).into(), one.min(other))
}

/// The tests that `--keep-attacks` writes with a candidate: those that it has survived, and the open differences of
/// a review that it takes back. An old test that is to come back is in the candidate already.
pub fn worth_keeping(record: &Record, candidate: CandidateId) -> Vec<&Attack> {
    let is_worth_keeping = |attack: &&Attack| {
        let is_open_in_review = attack.state == AttackState::Open && record.review.is_some();
        (attack.state.blocks() || is_open_in_review)
            && attack.old_tests().is_none()
            && record.status(candidate, attack.id) == Some(Status::Passed)
    };
    record.attacks.iter().filter(is_worth_keeping).collect()
}
