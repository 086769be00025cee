//! Rule 6. Each judge comes to its own majority, and the judges' majorities are combined by their ratings.

use super::arbiters::Arbiters;
use super::roster::Roster;
use crate::record::{
    AttackState, Ballot, CandidateId, Event, Job, Note, Preference, Record, Role, SeatId, best_by,
};

/// Sums of weights that are closer than this are equal.
const LEAST_LEAD: f64 = 1e-6;

/// The state that the `rulings` of `arbiters` give an attack. One on which they are evenly split stays disputed.
pub fn combined_ruling(
    record: &Record,
    arbiters: &Arbiters,
    rulings: &[(SeatId, AttackState)],
) -> Option<AttackState> {
    match arbiters {
        Arbiters::Weighed(_) => heaviest(record, rulings),
        Arbiters::Unanimous(_) if rulings.iter().any(|(_, state)| state.blocks()) => {
            Some(AttackState::Standing)
        }
        Arbiters::Unanimous(all) if all.len() == rulings.len() => rulings.first().map(|(_, state)| *state),
        Arbiters::Unanimous(_) | Arbiters::None => None,
    }
}

/// The `count` votes of one judge on `pair`. Every other vote has the pair the other way round, so that a judge
/// that goes by the order comes to a tie.
pub fn votes(pair: [CandidateId; 2], count: u32) -> Vec<Job> {
    let job = |number: u32| {
        let first = number as usize % 2;
        Job::Rank { first: pair[first], second: pair[1 - first], vote: number / 2 }
    };
    (0..count).map(job).collect()
}

/// What more than half of a judge's [`votes`] came to, as an index into the pair. `None` is a vote not cast.
pub fn majority(ballots: &[Option<Ballot>]) -> Ballot {
    let in_order = |(number, ballot): (usize, &Option<Ballot>)| match *ballot {
        Some(Ballot::For(index)) if number % 2 == 1 => Some(Ballot::For(1 - index)),
        other => other,
    };
    let cast: Vec<_> = ballots.iter().enumerate().filter_map(in_order).collect();
    let wins = |ballot: &Ballot| 2 * cast.iter().filter(|other| *other == ballot).count() > ballots.len();
    cast.iter().copied().find(wins).unwrap_or(Ballot::Tie)
}

/// The events that tell each judge's majority on `pair`.
pub fn ballot_events(pair: [CandidateId; 2], majorities: &[(SeatId, Ballot)]) -> Vec<Event> {
    let event = |&(judge, majority): &(SeatId, Ballot)| match majority {
        Ballot::For(index) => Some(Event::Balloted { judge, winner: pair[index], loser: pair[1 - index] }),
        Ballot::HandedTo(better) => {
            let text = format!("hands its vote on {} or {} to {better}", pair[0], pair[1]);
            Some(Event::Noted(Note::new(judge, None, text)))
        }
        Ballot::Tie => None,
    };
    majorities.iter().filter_map(event).collect()
}

/// Which of `pair` the judges together prefer, if either.
pub fn preference(
    record: &Record,
    pair: [CandidateId; 2],
    majorities: &[(SeatId, Ballot)],
) -> Option<Preference> {
    let choices: Vec<_> = majorities
        .iter()
        .filter_map(|&(judge, ballot)| Some((judge, final_choice(ballot, majorities)?)))
        .collect();
    let index = heaviest(record, &choices)?;
    Some(Preference { winner: pair[index], loser: pair[1 - index], struck: None })
}

/// A vote is only handed upwards in rating, so every chain ends.
fn final_choice(ballot: Ballot, majorities: &[(SeatId, Ballot)]) -> Option<usize> {
    match ballot {
        Ballot::For(index) => Some(index),
        Ballot::Tie => None,
        Ballot::HandedTo(better) => {
            let (_, ballot) = majorities.iter().find(|(judge, _)| *judge == better)?;
            final_choice(*ballot, majorities)
        }
    }
}

/// The choice that has more weight behind it than any other.
fn heaviest<T: Copy + PartialEq>(record: &Record, votes: &[(SeatId, T)]) -> Option<T> {
    let total = |choice: &T| -> f64 {
        let backers = votes.iter().filter(|(_, other)| other == choice);
        backers.map(|(judge, _)| record.ability(*judge, Role::Judge).weight()).sum()
    };
    let best = best_by(votes.iter().map(|(_, choice)| *choice), total)?;
    votes.iter().all(|(_, other)| *other == best || total(other) + LEAST_LEAD < total(&best)).then_some(best)
}

/// The other judges that are rated above this one, to which it may hand its vote.
pub fn betters(record: &Record, roster: &Roster, judge: SeatId) -> Vec<SeatId> {
    let rating = |seat| record.ability(seat, Role::Judge).rating;
    roster.able(record, Role::Judge).into_iter().filter(|other| rating(*other) > rating(judge)).collect()
}
