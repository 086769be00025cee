//! Why seats have brought no move, and why a patch has no evidence.

use crate::problem::Problem;
use crate::record::{Attack, AttackState, Candidate, Job, Record, Role, Row, Scrutiny, SeatId, TurnEnd};

/// The verdict gives this much of a broken attack's error.
const ERROR_BYTES: usize = 300;

/// Why nothing counts for the code of `row`, which is a candidate or the change under review.
pub fn no_evidence(record: &Record, row: Row) -> Problem {
    let subject = row.candidate().map_or("the change".into(), String::from);
    let again = format!("`rdebate resume {}` asks again, also with another --seat", record.id);
    if let Some(share) = record.unseen_share().filter(|_| record.scrutiny(row) != Scrutiny::Unseen) {
        return Problem::new(format!("no skeptic had its say on {}", share.subject().unwrap_or_default()))
            .hint(again);
    }
    if record.scrutiny(row) == Scrutiny::NothingShown {
        let latest = record.idle_attacks(row).into_iter().rev().take(2);
        let accounts: Vec<_> = latest.map(|attack| why_it_showed_nothing(record, row, attack)).collect();
        return Problem::new(format!("no attack on {subject} showed anything. {}", accounts.join("; ")))
            .hint(again);
    }
    if let Some(problem) = every_skeptic_failed(record) {
        return problem;
    }
    let mut models = asked_seats(record, Role::Skeptic);
    models.retain(|seat| !record.is_built_in(*seat));
    for &seat in &models {
        if let Some(Problem { cause, hint, .. }) = why_no_move(record, seat, Role::Skeptic) {
            return Problem::new(format!("no skeptic saw {subject}, as {seat} failed: {cause}"))
                .hint(hint.unwrap_or(again));
        }
    }
    if models.is_empty() {
        return Problem::new(format!("no seat has the means to attack {subject}"))
            .hint("add a model with --seat, or pass --rounds 0 to judge a patch by your tests alone");
    }
    Problem::new(format!("no skeptic has seen {subject}")).hint(again)
}

fn why_it_showed_nothing(record: &Record, row: Row, attack: &Attack) -> String {
    match attack.state {
        AttackState::Unrelated => format!("{} was ruled unrelated", attack.id),
        AttackState::Broken => {
            let error = record.trial(row, attack.id).map(|trial| trial.error(ERROR_BYTES));
            let error = error.filter(|error| !error.is_empty()).or(attack.reason.clone());
            format!("{} could not run: {}", attack.id, error.unwrap_or_default())
        }
        _ => format!("{} gave no steady result", attack.id),
    }
}

pub fn every_skeptic_failed(record: &Record) -> Option<Problem> {
    let problem = all_without_move(record, &asked_seats(record, Role::Skeptic), Role::Skeptic)?;
    Some(Problem { cause: format!("every skeptic failed: {}", problem.cause), ..problem })
}

/// The seats that have been asked in `role`, or are out.
pub fn asked_seats(record: &Record, role: Role) -> Vec<SeatId> {
    let cast = record.seats().iter().filter(|seat| seat.roles.contains(&role)).map(|seat| seat.id);
    cast.filter(|seat| last_end(record, *seat, role).is_some()).collect()
}

/// The seats that were asked to answer for `candidate`, or else its authors.
pub fn defenders(record: &Record, candidate: &Candidate) -> Vec<SeatId> {
    let answers = record
        .turns
        .iter()
        .filter(|turn| turn.is_attempt() && turn.key.job.candidate() == Some(candidate.id));
    let asked: Vec<_> = answers.map(|turn| turn.key.seat).collect();
    if asked.is_empty() { candidate.votes.clone() } else { asked }
}

/// How the seat's latest turn in `role` ended. A seat that failed in another role and was not asked again
/// has failed in this one too.
pub fn last_end(record: &Record, seat: SeatId, role: Role) -> Option<&TurnEnd> {
    for turn in record.turns.iter().rev().filter(|turn| turn.key.seat == seat) {
        // Telling two survivors apart is a turn beside the seat's attack, and does not speak for it.
        if matches!(turn.key.job, Job::Separate(..)) {
            continue;
        }
        match &turn.end {
            None | Some(TurnEnd::Cancelled) => {}
            Some(end @ TurnEnd::Failed { is_lasting: true, .. }) => return Some(end),
            Some(end) if turn.key.role() == role => return Some(end),
            Some(_) => {}
        }
    }
    None
}

/// The first failure, if no reply came from any of these proposers.
pub fn all_failed(record: &Record, seats: &[SeatId]) -> Option<Problem> {
    let failure = |seat: &SeatId| match last_end(record, *seat, Role::Proposer)? {
        TurnEnd::Failed { problem, .. } => Some(problem.clone()),
        _ => None,
    };
    seats.iter().map(failure).collect::<Option<Vec<_>>>()?.into_iter().next()
}

/// The first reason, if none of these seats made a move in its latest turn.
pub fn all_without_move(record: &Record, seats: &[SeatId], role: Role) -> Option<Problem> {
    seats.iter().map(|seat| why_no_move(record, *seat, role)).collect::<Option<Vec<_>>>()?.into_iter().next()
}

fn why_no_move(record: &Record, seat: SeatId, role: Role) -> Option<Problem> {
    match last_end(record, seat, role)? {
        TurnEnd::Failed { problem, .. } | TurnEnd::GaveUp { problem } => Some(problem.clone()),
        TurnEnd::Refused { reason } => Some(
            Problem::new(format!("{seat}'s replies could not be used. The last was refused with: {reason}"))
                .hint("try again, or seat a stronger model with --seat"),
        ),
        _ => None,
    }
}
