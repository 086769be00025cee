//! Gathers what a seat sees when it is asked.

use std::cmp::Reverse;
use std::sync::Arc;

use super::state::Engine;
use super::{comparison, look_ups};
use crate::limits::ATTACKS_PER_TURN;
use crate::patch::{InconclusiveTest, Refusal};
use crate::prompt::{Case, Extra, Feedback, Finding, RANK_LABELS, ReviewInput, Task, Turn, TurnOptions};
use crate::record::{
    Arbiter, Attack, AttackState, Candidate, CandidateId, Column, Job, MoveKind, Patch, Pin, Record, Role,
    Row, SeatId, Severity, Status, Target, Trial, TurnEnd, TurnRecord,
};
use crate::reply::Reply;
use crate::rules::{Ask, Roster, attack_states, differences, judging, latest_candidates};

/// A skeptic is shown this much of its broken attack's error.
const ERROR_BYTES: usize = 2000;

/// `exchanges` are the turn's earlier replies. This is `None` if the turn is no longer needed.
pub fn turn_input(
    engine: &Engine,
    ask: &Ask,
    options: TurnOptions,
    mut exchanges: Vec<(String, Feedback)>,
) -> Option<Turn> {
    engine.read(|record| {
        if ask.is_moot(record) {
            return None;
        }
        if let Job::Mend(target) = ask.job
            && exchanges.is_empty()
        {
            let (reply, refusal) = inconclusive_attack(record, ask.seat, target)?;
            exchanges.push((reply, Feedback::Refused(engine.templates.explain(&refusal))));
        }
        let steers = record.steers.iter().filter(|steer| steer.reaches(ask.seat));
        let mut peers = engine.roster.cast_as(ask.job.role());
        Some(Turn {
            task: task(record, &engine.roster, ask)?,
            case: Arc::new(Case { suspects: engine.suspects().marked(&record.marks), ..engine.case.clone() }),
            options,
            place: peers.position(|seat| seat.info.id == ask.seat).unwrap_or(0),
            part: record.seat(ask.seat).and_then(|seat| seat.part.clone()),
            test_paths: test_labels(record, ask, options)
                .iter()
                .map(|label| engine.attack_path(label))
                .collect(),
            draw: u64::from(record.round) << 8 | u64::from(ask.job.sample()),
            unmarked_suspects: engine.suspects().clone(),
            earlier_draws: if let Job::Propose { sample } = ask.job { sample as usize } else { 0 },
            remembered: look_ups::remembered(engine, record, &ask.key(record)),
            planned: record.tree.clone(),
            advice: advice(record, &ask.job),
            remarks: remarks(record, &ask.job),
            findings: findings(record, &ask.job),
            review: review_input(engine, record, &ask.job),
            differences: differences::pair_of(&ask.job)
                .map_or_else(Vec::new, |pair| comparison::known(engine, pair)),
            steers: steers.map(|steer| steer.text.clone()).collect(),
            pins: pins(record, &ask.job),
            vetoes: vetoes(record),
            exchanges,
        })
    })
}

fn review_input(engine: &Engine, record: &Record, job: &Job) -> Option<ReviewInput> {
    let review = record.review.as_ref()?;
    let unnoticed = record.examination.iter().flat_map(|examination| &examination.unnoticed);
    Some(ReviewInput {
        change: engine.change_text()?.clone(),
        part: if let Job::AttackShare { part, .. } = job { Some(*part) } else { None },
        commit_messages: review.messages.clone(),
        is_refactor: review.terms.is_refactor,
        was_compared: record.comparison_of_change().is_some_and(|counts| counts.inputs_tried > 0),
        unnoticed: unnoticed.map(|line| line.recipe.clone()).collect(),
    })
}

/// The skeptic's last reply about `target`, and what came of its tests.
fn inconclusive_attack(record: &Record, seat: SeatId, target: CandidateId) -> Option<(String, Refusal)> {
    let look = record.looks_at(target.into()).into_iter().rfind(|look| look.key.seat == seat)?;
    let idle = record.idle_attacks(target.into()).into_iter().rev().filter(|attack| attack.author == seat);
    let attacks = idle.take(ATTACKS_PER_TURN).map(|attack| InconclusiveTest {
        paths: attack.patch.files.keys().cloned().collect(),
        state: attack.state,
        reason: attack.reason.clone(),
        error: record.trial(target, attack.id).map(|trial| trial.error(ERROR_BYTES)),
    });
    Some((look.answer.text.clone(), Refusal::InconclusiveTests { attacks: attacks.collect() }))
}

/// The labels name the files of the turn's tests, unlike those of any other turn.
fn test_labels(record: &Record, ask: &Ask, options: TurnOptions) -> Vec<String> {
    let seat = ask.seat.to_ascii_lowercase();
    let round = record.round;
    let numbers = 1..=ATTACKS_PER_TURN;
    match &ask.job {
        Job::AttackBlind | Job::Attack(_) | Job::Mend(_) => {
            numbers.map(|n| format!("{seat}{round}_{n}")).collect()
        }
        Job::Separate(..) => numbers.map(|n| format!("{seat}{round}s_{n}")).collect(),
        Job::Reproduce => vec![format!("{seat}{:02}", record.attacks.len() + 1)],
        Job::AttackChange => numbers.map(|n| format!("{seat}{:02}", record.attacks.len() + n)).collect(),
        Job::AttackShare { part, .. } => {
            numbers.map(|n| format!("{seat}{:02}p{part}", record.attacks.len() + n)).collect()
        }
        Job::Write { function, .. } | Job::Check { function, .. } => {
            vec![format!("{seat}_{}", function.to_lowercase())]
        }
        _ if matches!(options.extra, Some(Extra::OwnTests | Extra::BothSides)) => {
            vec![format!("{seat}{round}_own")]
        }
        _ => Vec::new(),
    }
}

/// The job, with the part of the record that it is about.
fn task(record: &Record, roster: &Roster, ask: &Ask) -> Option<Task> {
    let attack = |target: Option<&Candidate>, rival: Option<&Candidate>| Task::Attack {
        target: target.cloned(),
        rival: rival.cloned().map(Box::new),
        known: record.attacks.clone(),
    };
    let advise = |candidates: Vec<&Candidate>| Task::Advise {
        job: ask.job.clone(),
        patches: candidates
            .into_iter()
            .map(|candidate| (candidate.clone(), telling_trial(record, candidate)))
            .collect(),
    };
    let work = |function: &str| record.work.get(function).cloned().unwrap_or_default();
    Some(match ask.job {
        Job::Propose { .. } => Task::Propose,
        Job::Revise(id) | Job::Refine(id) => answer_task(record, ask.seat, record.candidate(id)?),
        // A blind attack is written without sight of any patch, or of the tests that came with one.
        Job::AttackBlind => Task::Attack { target: None, rival: None, known: Vec::new() },
        Job::Attack(target) | Job::Mend(target) => attack(Some(record.candidate(target)?), None),
        Job::Separate(first, second) => {
            attack(Some(record.candidate(first)?), Some(record.candidate(second)?))
        }
        Job::AttackChange | Job::AttackShare { .. } | Job::Reproduce => attack(None, None),
        Job::Reflect(id) | Job::Review(id) => advise(vec![record.candidate(id)?]),
        Job::Moderate => advise(latest_candidates(record)),
        Job::Plan => Task::Plan { earlier: record.tree.clone(), setback: setback(record) },
        Job::Write { ref function, .. } => {
            let node = record.node(function)?.clone();
            let children = node.calls.iter().filter_map(|child| record.node(child).cloned()).collect();
            Task::Write { node, children, work: work(function) }
        }
        Job::Check { ref function, .. } => {
            Task::Check { node: record.node(function)?.clone(), work: work(function) }
        }
        Job::RuleOnAll(ref ids) => Task::RuleOnAll(
            ids.iter().copied().filter(|id| attack_states::awaits_ruling(record, *id)).collect(),
        ),
        Job::Rule(id) => rule_task(record, record.attack(id)?),
        Job::Rank { first, second, .. } => {
            let betters = judging::betters(record, roster, ask.seat);
            rank_task(record, record.candidate(first)?, record.candidate(second)?, betters)
        }
    })
}

fn answer_task(record: &Record, seat: SeatId, latest: &Candidate) -> Task {
    let attack = record.felled_by(latest).first().copied().filter(|_| latest.veto.is_none());
    Task::Answer {
        latest: latest.clone(),
        trial: telling_trial(record, latest),
        attack: attack.cloned().map(Box::new),
        blocking: record.blocking_attacks().cloned().collect(),
        is_own: latest.votes.contains(&seat),
        survives: record.survives(latest),
    }
}

fn rule_task(record: &Record, attack: &Attack) -> Task {
    let ranking = record.ranking();
    let felled = ranking.iter().filter(|candidate| record.fails(candidate, attack));
    let passing =
        ranking.iter().find(|candidate| record.status(candidate.id, attack.id) == Some(Status::Passed));
    Task::Rule {
        attack: attack.clone(),
        on_snapshot: record.trial(Row::Snapshot, attack.id).cloned(),
        felled: felled
            .filter_map(|candidate| {
                Some((candidate.patch.clone(), record.trial(candidate.id, attack.id)?.clone()))
            })
            .collect(),
        passed_by: passing.map(|candidate| candidate.patch.clone()),
    }
}

fn rank_task(record: &Record, first: &Candidate, second: &Candidate, betters: Vec<SeatId>) -> Task {
    let mut differences = Vec::new();
    for attack in &record.attacks {
        if let Some(on_first) = record.trial(first.id, attack.id)
            && let Some(on_second) = record.trial(second.id, attack.id)
            && on_first.status != on_second.status
        {
            differences.push((attack.clone(), [on_first.clone(), on_second.clone()]));
        }
    }
    Task::Rank { first: first.patch.clone(), second: second.patch.clone(), differences, betters }
}

/// What failed under the last plan: a function, which is named, or else the whole.
fn setback(record: &Record) -> Option<(Option<String>, Trial)> {
    if let Some(stuck) = record.stuck_function()
        && let Some(trial) = record.work.get(&stuck.name).and_then(|work| work.trial.clone())
    {
        return Some((Some(stuck.name.clone()), trial));
    }
    Some((None, telling_trial(record, record.candidates.last()?)?))
}

/// The trial of the attack that fells `candidate`, or else of the user's tests. A vetoed candidate has none.
fn telling_trial(record: &Record, candidate: &Candidate) -> Option<Trial> {
    let column = record.felled_by(candidate).first().map_or(Column::YourTests, |attack| attack.id.into());
    record.trial(candidate.id, column).filter(|_| candidate.veto.is_none()).cloned()
}

/// Every attack that has met the snapshot, where that is what the debate is about or the job is to rule on it.
fn findings(record: &Record, job: &Job) -> Vec<Finding> {
    let finding = |attack: &Attack| {
        let is_wanted =
            record.seeks_faults() || matches!(job, Job::RuleOnAll(ids) if ids.contains(&attack.id));
        let trial = record.trial(Row::Snapshot, attack.id).filter(|_| is_wanted)?.clone();
        let fallen = record.ranking().into_iter().find(|candidate| record.fails(candidate, attack));
        let felled = fallen.and_then(|it| Some((it.patch.clone(), record.trial(it.id, attack.id)?.clone())));
        Some(Finding {
            attack: attack.clone(),
            trial,
            felled,
            before: record.status(Row::BeforeChange, attack.id),
        })
    };
    record.attacks.iter().filter_map(finding).collect()
}

/// The user's notes on lines of the candidate that the job is about.
fn pins(record: &Record, job: &Job) -> Vec<(Pin, String)> {
    let subject = job.candidate().map(Target::from);
    let notes = record.notes.iter().filter(|note| subject.is_some() && note.target == subject);
    notes.filter_map(|note| Some((note.pin.clone()?, note.text.clone()))).collect()
}

/// The patches and tests that the user has thrown out, each with the reason.
fn vetoes(record: &Record) -> Vec<(Patch, String)> {
    let candidates = record
        .candidates
        .iter()
        .filter_map(|candidate| Some((candidate.patch.clone(), candidate.veto.clone()?)));
    let attacks = record
        .attacks
        .iter()
        .filter(|attack| attack.state == AttackState::Struck && attack.ruled_by == Some(Arbiter::User))
        .filter(|attack| attack.difference.is_none());
    candidates
        .chain(attacks.map(|attack| (attack.patch.clone(), attack.reason.clone().unwrap_or_default())))
        .collect()
}

/// The words of this round about the candidate to be revised, the most severe first.
fn advice(record: &Record, job: &Job) -> Vec<(Option<Severity>, String)> {
    let (Job::Revise(id) | Job::Refine(id)) = *job else { return Vec::new() };
    let point = |TurnRecord { key, answer, end, .. }: &TurnRecord| {
        let Some(TurnEnd::Moved { r#move, severity, claim, .. }) = end else { return None };
        let is_about_it = key.job.candidate() == Some(id);
        if *r#move == MoveKind::Advice && (is_about_it || key.job == Job::Moderate) {
            let prose = Reply::parse(&answer.text).ok().map(|reply| reply.prose.trim().to_owned());
            return Some((*severity, prose.filter(|prose| !prose.is_empty()).or(claim.clone())?));
        }
        // A refiner also hears what the critic claimed for its tests.
        let is_criticism = matches!(job, Job::Refine(_)) && key.role() == Role::Skeptic && is_about_it;
        Some((*severity, claim.clone().filter(|_| is_criticism)?))
    };
    let mut points: Vec<_> =
        record.turns.iter().filter(|turn| turn.key.round == record.round).filter_map(point).collect();
    points.sort_by_key(|(severity, _)| Reverse(*severity));
    points
}

/// What rdebate's own checks have noticed of each thing that the job is about, under its name in the prompt.
fn remarks(record: &Record, job: &Job) -> Vec<(String, Vec<String>)> {
    let mut remarks = match *job {
        Job::Revise(id) | Job::Refine(id) | Job::Review(id) | Job::Attack(id) | Job::Mend(id) => {
            vec![("the patch".into(), record.remarks_on(id))]
        }
        Job::Rule(id) => vec![("the test".into(), record.remarks_on(id))],
        Job::Rank { first, second, .. } => {
            let labelled = RANK_LABELS.iter().zip([first, second]);
            labelled.map(|(label, id)| (format!("patch {label}"), record.remarks_on(id))).collect()
        }
        _ => Vec::new(),
    };
    remarks.retain(|(_, sentences)| !sentences.is_empty());
    remarks
}
