//! The outcome, read off the record. It says what was tried, and never "correct".

mod caveats;
mod fault;
mod review;
mod silence;
mod words;

use caveats::caveats;
use silence::{all_failed, all_without_move, asked_seats, defenders, no_evidence};
use words::{arbiter_in_words, in_words};

use crate::problem::Problem;
use crate::record::{
    Arbiter, Attack, AttackState, Candidate, Column, Doubt, Outcome, Part, Record, Role, Scrutiny, SeatId,
    Status, Trial, Verdict,
};
use crate::text::{counted, some_of};

pub fn cancelled() -> Problem {
    Problem::new("you ended the debate").hint("`rdebate resume` goes on with it")
}

pub fn not_reproduced(baseline: &Trial) -> Verdict {
    let (summary, hint) = match baseline.status {
        Status::Flaky => (
            format!("Nothing fails every time; flaky: {}", some_of(&baseline.flaky)),
            "make the test fail reliably, for instance by fixing its seed or repeating it",
        ),
        Status::NotRun => ("The test command ran no tests".into(), "give the right command with --test"),
        _ => (
            if baseline.passed == 0 {
                "Nothing fails".into()
            } else {
                format!("Nothing fails: {}", baseline.summary)
            },
            "describe the bug in quotes for a seat to reproduce, or name a failing command with --test",
        ),
    };
    Verdict::new(
        Outcome::NotReproduced,
        summary,
        Some(Problem::new("a debate needs a failing test").hint(hint)),
    )
}

/// The verdict for tests that fail because of the sandbox or a time-out of rdebate's own.
pub fn obstructed(problem: Problem) -> Verdict {
    let summary = "Your tests cannot run here as they do in your shell, so no seat was asked";
    Verdict::new(Outcome::Stopped, summary.into(), Some(problem))
}

/// `stop` is why the protocol did not run to its end, if it did not.
pub fn decide(record: &Record, stop: Option<&Problem>) -> Verdict {
    if let Some(baseline) = record.baseline_trial()
        && baseline.status == Status::Flaky
        && !record.seeks_faults()
    {
        let verdict = not_reproduced(baseline);
        return Verdict { problem: stop.cloned().or(verdict.problem), ..verdict };
    }
    if stop.is_none()
        && let Some(verdict) = fault::verdict(record)
    {
        let leader = verdict.leader.and_then(|id| record.candidate(id));
        return Verdict { caveats: caveats(record, leader), ..verdict };
    }
    let best = record.leader();
    let waiting = waiting_for_approval(record).filter(|_| stop.is_none());
    let (outcome, problem) = match (stop, best, waiting) {
        (Some(stop), ..) => (Outcome::Stopped, Some(stop.clone())),
        (None, Some(leader), _) if record.survives(leader) => outcome_of_survivor(record, leader),
        (None, Some(leader), _) => outcome_of_felled(record, leader),
        (None, None, Some(waiting)) => (Outcome::NeedsApproval, Some(needs_approval(waiting))),
        (None, None, None) => outcome_without_candidate(record),
    };
    let leader = best.or(waiting);
    let summary = match leader {
        Some(leader) => what_was_tried(record, leader),
        None if record.baseline.is_none() => "The debate ended before your tests had run".into(),
        None if !record.has_fault() => "No test has shown a fault yet".into(),
        None if record.candidates.is_empty() => "No patch was proposed".into(),
        None => format!("No candidate passes your tests ({} tried)", record.candidates.len()),
    };
    Verdict {
        outcome,
        leader: leader.map(|leader| leader.id),
        summary,
        caveats: caveats(record, best),
        problem,
    }
}

/// The newest candidate that can pass only with what is held back.
fn waiting_for_approval(record: &Record) -> Option<&Candidate> {
    record.candidates.iter().rfind(|candidate| {
        candidate.veto.is_none()
            && record.status(candidate.id, Column::YourTests) == Some(Status::NeedsApproval)
    })
}

fn outcome_of_survivor(record: &Record, leader: &Candidate) -> (Outcome, Option<Problem>) {
    if record.lacks_scrutiny() {
        return (Outcome::Stopped, Some(no_evidence(record, leader.id.into())));
    } else if let Some(problem) = undecided(record) {
        return (Outcome::Contested, Some(problem));
    } else if let Some(doubt) = record.doubt(leader) {
        let cause = match doubt {
            Doubt::Guess => "it is a guess: only the search made it, and nothing could attack it",
            Doubt::SpecialCase => "it seems to answer for a test's own values, and not to fix their cause",
        };
        let hint = format!(
            "read it; to take it, approve it on screen or run `rdebate apply {} --candidate {}`",
            record.id, leader.id
        );
        return (Outcome::NeedsApproval, Some(Problem::new(cause).hint(hint)));
    } else if !record.closed.contains_key(&leader.id) {
        let problem = Problem::new(format!("{} has not had its last check", leader.id));
        return (Outcome::Stopped, Some(problem.hint("`rdebate resume` runs it")));
    }
    (Outcome::Fixed, None)
}

/// No attack decides the outcome before the proposer has had its answer.
fn outcome_of_felled(record: &Record, leader: &Candidate) -> (Outcome, Option<Problem>) {
    match all_failed(record, &defenders(record, leader)) {
        Some(problem) => (Outcome::Stopped, Some(problem)),
        None => (Outcome::Contested, Some(contested(record, leader))),
    }
}

/// A bug is unfixed only if some proposer got to try.
fn outcome_without_candidate(record: &Record) -> (Outcome, Option<Problem>) {
    let mut proposers = asked_seats(record, Role::Proposer);
    if proposers.len() > 1 {
        proposers.retain(|seat| record.seat(*seat).is_none_or(|seat| seat.part != Some(Part::Planner)));
    }
    match all_failed(record, &proposers) {
        Some(problem) => (Outcome::Stopped, Some(problem)),
        None => (
            Outcome::Unfixed,
            all_without_move(record, &proposers, Role::Proposer).or_else(|| timed_out(record)),
        ),
    }
}

/// The limit comes from a baseline that may have failed long before the end of the tests.
fn timed_out(record: &Record) -> Option<Problem> {
    let has_own_limit = record.opening.as_ref()?.terms.test_timeout.is_some();
    let mut candidates = record.candidates.iter().filter(|_| !has_own_limit);
    let late = candidates
        .find(|candidate| record.status(candidate.id, Column::YourTests) == Some(Status::TimedOut))?;
    Some(
        Problem::new(format!(
            "{} ran past a time limit that rdebate worked out from the failing run",
            late.id
        ))
        .hint("if your tests take longer when they pass, give --test-timeout SECONDS"),
    )
}

fn contested(record: &Record, leader: &Candidate) -> Problem {
    let describe = |attack: &Attack| {
        let paths: Vec<_> = attack.patch.files.keys().cloned().collect();
        let by = match attack.ruled_by {
            Some(Arbiter::Judge(_) | Arbiter::User) => {
                format!(", as {} ruled", arbiter_in_words(record, attack))
            }
            _ => String::new(),
        };
        format!(
            "{} is {}{by}, and claims: {}",
            attack.id,
            attack.status(),
            attack.claim.clone().unwrap_or_else(|| some_of(&paths))
        )
    };
    let cause = record.felled_by(leader).into_iter().map(describe).collect::<Vec<_>>().join("; ");
    Problem::new(cause).hint("read the attack; if it is wrong, the patch can still be accepted")
}

/// Two candidates that differ on a test on which no one has ruled, while nothing else tells against either.
fn undecided(record: &Record) -> Option<Problem> {
    let is_open = |attack: &&Attack| attack.state == AttackState::Disputed && record.separates(attack);
    let defended = record.ranking().into_iter().filter(|candidate| !is_given_up(record, candidate));
    let against = defended.map(|candidate| record.felled_by(candidate));
    let attack = against.filter(|attacks| attacks.iter().all(is_open)).flatten().next()?;
    let cause = format!(
        "{} and {} behave differently on {}, and no one could rule which is right",
        attack.target?, attack.rival?, attack.id
    );
    Some(Problem::new(cause).hint("rule on it yourself with `rdebate resume`, or name a model with --judge"))
}

/// Whether each of its authors has since proposed another.
fn is_given_up(record: &Record, candidate: &Candidate) -> bool {
    let has_moved_on = |seat: &SeatId| {
        asked_seats(record, Role::Proposer).contains(seat)
            && record.latest_of(*seat).is_some_and(|latest| latest.id != candidate.id)
    };
    candidate.votes.iter().all(has_moved_on)
}

fn needs_approval(candidate: &Candidate) -> Problem {
    let paths = candidate.held.iter().flat_map(|held| &held.paths);
    let flags = paths
        .map(|path| format!("--allow-edit {}", shlex::try_quote(&globset::escape(path)).unwrap_or_default()));
    Problem::new("such a change needs your approval")
        .hint(format!("approve it on screen, or run again with {}", flags.collect::<Vec<_>>().join(" ")))
}

fn what_was_tried(record: &Record, leader: &Candidate) -> String {
    let id = leader.id;
    if let Some(held) = leader.held.as_ref().filter(|_| !record.passes(leader)) {
        return format!("{id} {}, and is no pass without that", held.reason);
    }
    let tests = record.trial(id, Column::YourTests).map(Trial::tests_passed).unwrap_or_default();
    let felled: Vec<_> = record.felled_by(leader).iter().map(|attack| attack.id.to_string()).collect();
    let survived = record.survived(id).len();
    match record.scrutiny(id) {
        _ if !felled.is_empty() => format!("{id} passes {tests} but fails {}", some_of(&felled)),
        Scrutiny::Unseen if survived > 0 => {
            format!("{id} passes {tests} and survived {}", counted(survived, "attack"))
        }
        scrutiny => format!("{id} passes {tests}{}", in_words(scrutiny)),
    }
}
