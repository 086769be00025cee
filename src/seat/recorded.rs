//! Plays back the replies of `rdebate demo --recorded`, at the pace of a model.

use std::time::Duration;

use futures_util::future::BoxFuture;

use super::backend::{Backend, Query, Response};
use super::error::SeatError;
use crate::problem::{Problem, Result};
use crate::prompt::Task;
use crate::record::{Answer, Piece};

const RECORDINGS: [(&str, &str); 2] = [
    ("first", include_str!("../../assets/recorded/first.md")),
    ("second", include_str!("../../assets/recorded/second.md")),
];
const TIME_PER_WORD: Duration = Duration::from_millis(20);

pub struct Recorded(&'static str);

impl Recorded {
    pub fn named(name: &str) -> Result<Self> {
        let found = RECORDINGS.into_iter().find(|(known, _)| *known == name);
        found.map(|(_, replies)| Self(replies)).ok_or_else(|| {
            Problem::new("there is no such recording")
                .hint("recorded seats serve only `rdebate demo --recorded`")
        })
    }

    async fn play_back(&self, query: Query<'_>) -> Result<Answer, SeatError> {
        let turn = query.turn.ok_or_else(|| SeatError::only_in_a_debate(query.seat_name))?;
        let Some(text) = self.recorded_for(&turn.task) else {
            let problem = Problem::new("no reply was recorded for this turn");
            return Err(SeatError::passing(problem.hint("seat a model with --seat")));
        };
        for word in text.split_inclusive(' ') {
            (query.stream)(Piece::Answer(word.into()));
            tokio::time::sleep(TIME_PER_WORD).await;
        }
        Ok(Answer { text: text.into(), ..Answer::default() })
    }

    /// Each reply is under a line `=== TITLE`.
    fn recorded_for(&self, task: &Task) -> Option<&'static str> {
        let title = match task {
            Task::Propose => "propose".into(),
            Task::Answer { latest, .. } => format!("answer {}", latest.id),
            Task::Attack { rival: Some(_), .. } => "separate".into(),
            Task::Attack { target: Some(target), .. } => format!("attack {}", target.id),
            Task::Rule { attack, .. } => format!("rule {}", attack.id),
            Task::Rank { .. } => "rank".into(),
            _ => return None,
        };
        self.titled(&title)
    }

    fn titled(&self, wanted: &str) -> Option<&'static str> {
        let mut sections = self.0.split("\n=== ").filter_map(|section| section.split_once('\n'));
        sections.find(|(title, _)| title.trim() == wanted).map(|(_, reply)| reply)
    }
}

impl Backend for Recorded {
    fn reply<'a>(&'a self, query: Query<'a>) -> BoxFuture<'a, Response> {
        Box::pin(async move { Response::free(self.play_back(query).await) })
    }
}
