//! Works out what one turn of each seat is likely to take, from its price and from this repo's latest debates.

use std::collections::HashMap;

use super::spec::DebateSpec;
use crate::record::{Event, SeatId, TurnForecast, TurnKey};
use crate::seat::Participant;
use crate::store::{History, Journal};

const DEBATES_READ: usize = 4;
/// These stand in for a seat that has not debated in this repo.
const HOSTED_SECONDS: f64 = 30.0;
const AGENT_SECONDS: f64 = 120.0;
const OTHER_SECONDS: f64 = 60.0;

pub async fn of(spec: &DebateSpec, seats: &[Participant]) -> Vec<TurnForecast> {
    let earlier = reply_times(&spec.history);
    let mut turns = Vec::new();
    for seat in seats {
        let seconds = match earlier.get(&seat.info.name) {
            Some(times) => times.iter().sum::<f64>() / times.len() as f64,
            None if seat.info.built_in.is_some() => spec.settings.search_time.as_secs_f64() / 2.0,
            None if seat.abilities().has_tools => AGENT_SECONDS,
            None if seat.is_hosted() => HOSTED_SECONDS,
            None => OTHER_SECONDS,
        };
        turns.push(TurnForecast { seat: seat.info.id, usage: seat.likely_usage().await, seconds });
    }
    turns
}

/// The seconds of each reply that ended in a move, by the seat's name. A journal that cannot be read says nothing.
fn reply_times(history: &History) -> HashMap<String, Vec<f64>> {
    let mut times = HashMap::<_, Vec<_>>::new();
    for (_, id) in history.debates().iter().take(DEBATES_READ) {
        let mut names = HashMap::<SeatId, String>::new();
        let mut began = HashMap::<TurnKey, i64>::new();
        for (at, event) in Journal::timed_events(&history.folder_of(id)).unwrap_or_default() {
            match event {
                Event::Opened(opening) => names.extend(opening.seats.into_iter().map(|it| (it.id, it.name))),
                Event::Seated { seats, .. } => names.extend(seats.into_iter().map(|it| (it.id, it.name))),
                Event::TurnBegan { turn, .. } => _ = began.insert(turn, at),
                Event::TurnEnded { turn, made: Some(_), .. } => {
                    if let Some((name, start)) = names.get(&turn.seat).zip(began.get(&turn)) {
                        times
                            .entry(name.clone())
                            .or_default()
                            .push(at.saturating_sub(*start) as f64 / 1000.0);
                    }
                }
                _ => {}
            }
        }
    }
    times
}
