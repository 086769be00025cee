//! The protocols in process, with scripted seats and a paused clock. tests/cli has them with real trials.

use std::time::Duration;

use async_trait::async_trait;
use tokio::time::Instant;

use super::named;
use crate::engine::testing::{ScriptedSeat, attack, hold, patch};
use crate::engine::{Debate, Protocol};
use crate::problem::Result;
use crate::prompt::{Task, Turn};
use crate::record::*;
use crate::rules::Ask;
use crate::rules::tests::seat_info;

const MINUTE: Duration = Duration::from_secs(60);

/// Its first patch misses an edge, which its attack on any patch then shows, and its revision mends that.
fn learner(turn: &Turn) -> Move {
    match &turn.task {
        Task::Propose => patch(&format!("fixed by {}", turn.place)),
        Task::Answer { .. } => patch("fixed with the edge"),
        Task::Attack { target: Some(_), rival: None, .. } => attack("edge"),
        Task::Rule { .. } => Move::Ruling { state: AttackState::Standing, reason: None },
        Task::Rank { .. } => Move::Vote(Ballot::Tie),
        Task::Advise { .. } => Move::Advice("mind the edge".into()),
        _ => Move::NoObjection,
    }
}

/// Two debaters, or one seat for each of the protocol's parts, and a judge.
fn seats(protocol: &dyn Protocol, script: fn(&Turn) -> Move) -> Vec<ScriptedSeat> {
    let parts = protocol.parts(2, &[]);
    let mut infos: Vec<_> =
        ('A'..).take(if parts.is_empty() { 2 } else { parts.len() }).map(|id| seat_info(id, "J")).collect();
    for (info, part) in infos.iter_mut().zip(parts) {
        info.roles = part.roles().into();
        info.part = Some(part);
    }
    infos.push(seat_info('J', "J"));
    infos.into_iter().map(|info| ScriptedSeat { info, thinks_for: MINUTE, script }).collect()
}

async fn events_of(name: &str, script: fn(&Turn) -> Move, past: &[Event]) -> Vec<Event> {
    let protocol = named(name).unwrap();
    hold(&*protocol, seats(&*protocol, script), past).await
}

fn course(events: &[Event]) -> String {
    let record: Record = events.iter().collect();
    let turns = record
        .turns
        .iter()
        .filter(|turn| turn.was_heard())
        .map(|turn| format!("{}: {}\n", turn.key.round, turn.key.doing()));
    let verdict = record.verdict.as_ref().unwrap();
    format!("{}{}: {}", turns.collect::<String>(), verdict.outcome, verdict.summary)
}

#[tokio::test(start_paused = true)]
async fn each_protocol_has_its_order_of_turns() {
    let mut courses = Vec::new();
    for name in [
        "duel",
        "duel:blind",
        "turns",
        "loop",
        "loop:prose",
        "panel",
        "panel:pairs",
        "solo",
        "micro",
        "greedy",
        "vote",
    ] {
        courses.push(format!("# {name}\n{}", course(&events_of(name, learner, &[]).await)));
    }
    insta::assert_snapshot!(courses.join("\n\n"));
}

#[tokio::test(start_paused = true)]
async fn the_order_in_which_replies_arrive_changes_nothing() {
    let protocol = named("duel").unwrap();
    let mut evidence = Vec::new();
    for slow in 0..2 {
        let mut seats = seats(&*protocol, learner);
        seats[slow].thinks_for = 10 * MINUTE;
        let record: Record = hold(&*protocol, seats, &[]).await.iter().collect();
        evidence.push((record.candidates, record.attacks, record.verdict));
    }
    assert_eq!(evidence[0], evidence[1]);
}

#[tokio::test(start_paused = true)]
async fn a_debate_that_is_cut_at_any_event_resumes_to_the_same_end_and_asks_nothing_twice() {
    let whole = events_of("duel", learner, &[]).await;
    let opened = whole.iter().position(|event| matches!(event, Event::Reproduced(_))).unwrap();
    let sorted = |events: &[Event]| {
        let mut lines: Vec<_> = course(events).lines().map(String::from).collect();
        lines.sort();
        lines
    };
    for cut in opened + 1..whole.len() {
        assert_eq!(
            sorted(&events_of("duel", learner, &whole[..cut]).await),
            sorted(&whole),
            "cut before {:?}",
            whole[cut]
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_leader_that_fails_its_closing_trial_is_revised() {
    let lucky = |turn: &Turn| match turn.task {
        Task::Propose => patch("fixed, but lucky"),
        Task::Answer { .. } => patch("fixed"),
        _ => Move::NoObjection,
    };
    let verdict = events_of("duel", lucky, &[]).await.iter().collect::<Record>().verdict.unwrap();
    assert_eq!((verdict.outcome, verdict.leader.unwrap().to_string()), (Outcome::Fixed, "A2".into()));
}

/// Draws samples from `A` while there is budget, and sets `B` against each one that passes as soon as it has.
struct Eager;

#[async_trait(?Send)]
impl Protocol for Eager {
    async fn run(&self, debate: &Debate) -> Result<()> {
        assert_eq!(debate.budget_left(), 1.0);
        let samples = (0..3).map(|sample| Ask::new('A', Job::Propose { sample }));
        let follow_up = |turn: &TurnKey| {
            let made = debate.read(|record| record.turns.iter().rfind(|known| known.key == *turn)?.candidate);
            debate.attacks_on(made, 'B').into_iter().filter(|ask| ask.seat == 'B').take(1).collect()
        };
        debate.ask_and_follow_up(samples.chain([Ask::new('C', Job::AttackBlind)]), follow_up).await.map(drop)
    }
}

#[tokio::test(start_paused = true)]
async fn a_protocol_can_draw_samples_and_act_on_each_as_it_arrives() {
    let script = |turn: &Turn| match turn.task {
        Task::Propose if turn.draw == 1 => patch("fixed"),
        Task::Propose => patch(&format!("wrong in way {}", turn.draw)),
        _ => Move::NoObjection,
    };
    let seat =
        |id, minutes: u32| ScriptedSeat { info: seat_info(id, "J"), thinks_for: minutes * MINUTE, script };
    let started = Instant::now();
    let record: Record =
        hold(&Eager, vec![seat('A', 1), seat('B', 5), seat('C', 10)], &[]).await.iter().collect();

    assert_eq!(record.candidates.len(), 3);
    let attacked: Vec<_> = record.turns.iter().filter_map(|turn| turn.key.job.candidate()).collect();
    assert_eq!(attacked, [record.leader().unwrap().id]);
    // The clock is simulated. B has not waited for C, which would have made it 15 minutes.
    assert_eq!(started.elapsed().as_secs() / 60, 10);
}
