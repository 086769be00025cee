//! The outcome, read off the record. Rule 7: it says what was tried, and never "correct".

use super::review::{self, Ruling};
use crate::problem::Problem;
use crate::record::{
    Attack, AttackState, Candidate, Level, Mutants, Outcome, Part, Record, Role, SeatId, Status, Trial,
    TurnEnd, TurnKey, Verdict,
};
use crate::text::counted;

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
    let problem = Some(Problem::new("a debate needs a failing test").hint(hint));
    Verdict { outcome: Outcome::NotReproduced, leader: None, summary, caveats: Vec::new(), problem }
}

/// `stop` is why the protocol did not run to its end, if it did not.
pub fn decide(record: &Record, stop: Option<&Problem>) -> Verdict {
    if let Some(Ruling { outcome, leader, summary, problem }) =
        review::ruling(record).filter(|_| stop.is_none())
    {
        let caveats = caveats(record, leader);
        return Verdict {
            outcome,
            leader: leader.map(|leader| leader.id.clone()),
            summary,
            caveats,
            problem,
        };
    }
    let best = record.leader();
    let waiting = record.candidates.iter().filter(|candidate| candidate.veto.is_none());
    let waiting =
        waiting.rev().find(|each| record.status(Some(&each.id), None) == Some(Status::NeedsApproval));
    let mut proposers = seats(record, Role::Proposer);
    if proposers.len() > 1 {
        proposers.retain(|seat| record.seat(*seat).is_none_or(|seat| seat.part != Some(Part::Planner)));
    }

    let (outcome, leader, problem) = match (best, waiting) {
        _ if stop.is_some() => (Outcome::Stopped, best, stop.cloned()),
        (Some(leader), _) if record.survives(leader) => {
            match (every_skeptic_failed(record), undecided(record)) {
                (Some(problem), _) => (Outcome::Stopped, best, Some(problem)),
                (None, Some(problem)) => (Outcome::Contested, best, Some(problem)),
                (None, None) => (Outcome::Fixed, best, None),
            }
        }
        // No attack decides the outcome before the proposer has had its answer.
        (Some(leader), _) => match all_failed(record, &defenders(record, leader)) {
            Some(problem) => (Outcome::Stopped, best, Some(problem)),
            None => (Outcome::Contested, best, Some(contested(record, leader))),
        },
        (None, Some(waiting)) => (Outcome::NeedsApproval, Some(waiting), Some(needs_approval(waiting))),
        (None, None) => match all_failed(record, &proposers) {
            Some(problem) => (Outcome::Stopped, None, Some(problem)),
            None => (Outcome::Unfixed, None, all_without_move(record, &proposers, Role::Proposer)),
        },
    };
    let summary = match leader {
        Some(leader) => what_was_tried(record, leader),
        None if record.baseline.is_none() => "The debate ended before the baseline trial did".into(),
        None if !record.has_fault() => "No test has shown a fault yet".into(),
        None if record.candidates.is_empty() => "No patch was proposed".into(),
        None => format!("No candidate passes your tests ({} tried)", record.candidates.len()),
    };
    Verdict {
        outcome,
        leader: leader.map(|leader| leader.id.clone()),
        summary,
        caveats: caveats(record, best),
        problem,
    }
}

pub(super) fn every_skeptic_failed(record: &Record) -> Option<Problem> {
    let problem = all_without_move(record, &seats(record, Role::Skeptic), Role::Skeptic)?;
    Some(Problem { cause: format!("every skeptic failed: {}", problem.cause), ..problem })
}

/// Those that have been asked in `role`, or are out.
fn seats(record: &Record, role: Role) -> Vec<SeatId> {
    let able = record.seats().iter().filter(|seat| seat.roles.contains(&role)).map(|seat| seat.id);
    able.filter(|seat| last_end(record, *seat, role).is_some()).collect()
}

/// Those that were asked to answer for it, or else its authors.
fn defenders(record: &Record, candidate: &Candidate) -> Vec<SeatId> {
    let answers = record.turns.iter().filter(|turn| turn.is_attempt() && turn.key.subject == candidate.id);
    Some(answers.map(|turn| turn.key.seat).collect::<Vec<_>>())
        .filter(|all| !all.is_empty())
        .unwrap_or(candidate.votes.clone())
}

/// How the seat's latest turn in `role` ended. A seat that failed in another role and was not asked again
/// has failed in this one too.
fn last_end(record: &Record, seat: SeatId, role: Role) -> Option<&TurnEnd> {
    // Telling two survivors apart is a turn beside the seat's attack, and does not speak for it.
    let is_aside = |key: &TurnKey| key.role == Role::Skeptic && key.pair().is_some();
    let ends = record.turns.iter().rev().filter(|turn| turn.key.seat == seat && !is_aside(&turn.key));
    let mut ends = ends.filter_map(|turn| Some((turn.key.role, turn.end.as_ref()?)));
    let counts = |(own, end): &(Role, &TurnEnd)| match end {
        TurnEnd::Failed { is_lasting: true, .. } => true,
        TurnEnd::Cancelled => false,
        _ => *own == role,
    };
    ends.find(counts).map(|(_, end)| end)
}

/// The first failure, if no reply came from any of these proposers.
fn all_failed(record: &Record, seats: &[SeatId]) -> Option<Problem> {
    let failure = |seat: &SeatId| match last_end(record, *seat, Role::Proposer)? {
        TurnEnd::Failed { problem, .. } => Some(problem.clone()),
        _ => None,
    };
    seats.iter().map(failure).collect::<Option<Vec<_>>>()?.into_iter().next()
}

/// The first reason, if none of these seats made a move in its latest turn.
fn all_without_move(record: &Record, seats: &[SeatId], role: Role) -> Option<Problem> {
    let reason = |seat: &SeatId| match last_end(record, *seat, role)? {
        TurnEnd::Failed { problem, .. } | TurnEnd::GaveUp { problem } => Some(problem.clone()),
        TurnEnd::Refused { reason } => Some(
            Problem::new(format!("{seat}'s replies could not be used. The last was refused with: {reason}"))
                .hint("try again, or seat a stronger model with --seat"),
        ),
        _ => None,
    };
    seats.iter().map(reason).collect::<Option<Vec<_>>>()?.into_iter().next()
}

fn contested(record: &Record, leader: &Candidate) -> Problem {
    let describe = |attack: &Attack| {
        let paths: Vec<_> = attack.patch.files.keys().cloned().collect();
        format!(
            "{} is {}: {}",
            attack.id,
            attack.state,
            attack.claim.clone().unwrap_or_else(|| some_of(&paths))
        )
    };
    let cause = record.felled_by(leader).into_iter().map(describe).collect::<Vec<_>>().join("; ");
    Problem::new(cause).hint("read the attack; if it is wrong, the patch can still be accepted")
}

/// Two candidates that differ on a test on which no one has ruled, while nothing else tells against either.
fn undecided(record: &Record) -> Option<Problem> {
    let is_open = |attack: &Attack| attack.state == AttackState::Disputed && record.separates(attack);
    let is_given_up = |candidate: &Candidate| {
        let has_moved_on = |seat: &SeatId| {
            seats(record, Role::Proposer).contains(seat)
                && record.latest_of(*seat).is_some_and(|latest| latest.id != candidate.id)
        };
        candidate.votes.iter().all(has_moved_on)
    };
    let against =
        record.ranking().into_iter().filter(|each| !is_given_up(each)).map(|each| record.felled_by(each));
    let attack = against.filter(|attacks| attacks.iter().all(|attack| is_open(attack))).flatten().next()?;
    let pair = [attack.target.as_deref()?, attack.rival.as_deref()?].join(" and ");
    let cause = format!("{pair} behave differently on {}, and no one could rule which is right", attack.id);
    Some(Problem::new(cause).hint("rule on it yourself with `rdebate resume`, or name a model with --judge"))
}

fn needs_approval(candidate: &Candidate) -> Problem {
    let paths = candidate.held.iter().flat_map(|held| &held.paths);
    let flags = paths
        .map(|path| format!("--allow-edit {}", shlex::try_quote(&globset::escape(path)).unwrap_or_default()));
    Problem::new("such a change needs your approval")
        .hint(format!("approve it on screen, or run again with {}", flags.collect::<Vec<_>>().join(" ")))
}

fn what_was_tried(record: &Record, leader: &Candidate) -> String {
    let id = &leader.id;
    if let Some(held) = leader.held.as_ref().filter(|_| !record.passes(leader)) {
        return format!("{id} {}, and is no pass without that", held.reason);
    }
    let tests = match record.trial(Some(id), None).map_or(0, |trial| trial.passed) {
        0 => "your test command".into(),
        count => format!("your {}", counted(count, "test")),
    };
    let felled: Vec<_> = record.felled_by(leader).iter().map(|attack| attack.id.clone()).collect();
    let was_asked = |turn: &crate::record::TurnRecord| {
        turn.key.role == Role::Skeptic && matches!(turn.end, Some(TurnEnd::Moved { .. }))
    };
    match record.survived(leader).len() {
        _ if !felled.is_empty() => format!("{id} passes {tests} but fails {}", some_of(&felled)),
        0 if record.turns.iter().any(was_asked) => {
            format!("{id} passes {tests}; not attacked, as no skeptic brought a test that counts")
        }
        0 => format!("{id} passes {tests}; not attacked"),
        count => format!("{id} passes {tests} and survived {}", counted(count, "attack")),
    }
}

fn caveats(record: &Record, leader: Option<&Candidate>) -> Vec<String> {
    let mut caveats = review::caveats(record);
    let own = leader.and_then(|leader| record.trial(Some(&leader.id), None));
    if own.is_some_and(|trial| trial.passed == 0) {
        caveats.push("Only the command's exit status is known, not which tests ran.".into());
    }
    let flaky: Vec<_> =
        record.trial(None, None).into_iter().chain(own).flat_map(|trial| trial.flaky.clone()).collect();
    if !flaky.is_empty() {
        caveats.push(format!("Flaky, and not counted: {}.", some_of(&flaky)));
    }
    if let Some(others) =
        record.baseline.as_ref().map(|found| &found.other_failures).filter(|others| !others.is_empty())
    {
        caveats.push(format!("Failing before, and not part of the complaint: {}.", some_of(others)));
    }
    if let Some(leader) = leader {
        if let Some(held) = leader.held.as_ref().filter(|held| held.whole != leader.patch) {
            caveats.push(format!(
                "As proposed it also {}; it passes without that, which is left out.",
                held.reason
            ));
        }
        caveats.extend(record.flags_on(&leader.id).map(|flag| format!("It {}.", flag.text)));
        if let Some(Mutants { tried, unnoticed, .. }) = record.mutants.get(&leader.id)
            && let Some(first) = unnoticed.first()
        {
            caveats.push(format!(
                "No test notices {} of {} to it, such as: {first}.",
                unnoticed.len(),
                counted(*tried, "small change")
            ));
        }
        if leader.fetches {
            caveats.push("It needs a new dependency, which was fetched for its trials only.".into());
        }
        for attack in
            record.attacks.iter().filter(|attack| !attack.state.blocks() && record.fails(leader, attack))
        {
            let reason =
                attack.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_else(|| ".".into());
            caveats.push(format!("It fails {}, which was ruled {}{reason}", attack.id, attack.state));
        }
        let is_flaky =
            |attack: &&Attack| record.status(Some(&leader.id), Some(&attack.id)) == Some(Status::Flaky);
        caveats.extend(
            record
                .attacks
                .iter()
                .filter(is_flaky)
                .map(|attack| format!("{} is flaky on it, and not counted.", attack.id)),
        );
    }
    let broken: Vec<_> = record
        .attacks
        .iter()
        .filter(|each| each.state == AttackState::Broken)
        .map(|each| each.id.clone())
        .collect();
    if !broken.is_empty() {
        caveats.push(format!("Could not run: {}.", some_of(&broken)));
    }
    for seat in seats(record, Role::Skeptic) {
        if let Some(TurnEnd::Failed { problem, .. }) =
            last_end(record, seat, Role::Skeptic).filter(|_| leader.is_some() || record.review.is_some())
        {
            caveats.push(format!("{seat} failed as skeptic: {}", problem.cause));
        }
    }
    if record.opening.as_ref().is_some_and(|opening| opening.sandbox.level == Level::Off) {
        caveats.push("The trials ran unconfined.".into());
    }
    caveats
}

pub(super) fn some_of(names: &[String]) -> String {
    match names.split_at_checked(4) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
