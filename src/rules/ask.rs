//! A job for one seat, and whether it still needs doing.

use super::attack_states::awaits_ruling;
use crate::record::{Candidate, CandidateId, Job, Record, SeatId, TurnEnd, TurnKey};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Ask {
    pub seat: SeatId,
    pub job: Job,
}

impl Ask {
    pub fn new(seat: SeatId, job: Job) -> Self {
        Self { seat, job }
    }

    /// The same job for each of `seats`.
    pub fn each(seats: Vec<SeatId>, job: &Job) -> Vec<Self> {
        seats.into_iter().map(|seat| Self::new(seat, job.clone())).collect()
    }

    /// The name of its first request in the present round.
    pub fn key(&self, record: &Record) -> TurnKey {
        TurnKey { round: record.round, seat: self.seat, job: self.job.clone(), exchange: 0 }
    }

    /// Whether the seat has had its say on this job, in any round.
    pub fn was_heard(&self, record: &Record) -> bool {
        record
            .turns
            .iter()
            .any(|turn| turn.was_heard() && turn.key.seat == self.seat && turn.key.job == self.job)
    }

    /// Whether a request went out in this round, with or without a reply.
    pub fn was_asked_this_round(&self, record: &Record) -> bool {
        let key = self.key(record);
        record.turns.iter().any(|turn| turn.key == key && turn.end != Some(TurnEnd::Cancelled))
    }

    /// Whether there is nothing left for the turn to be about, as after a veto.
    pub fn is_moot(&self, record: &Record) -> bool {
        let is_vetoed =
            |id: CandidateId| record.candidate(id).is_none_or(|candidate| candidate.veto.is_some());
        match self.job {
            Job::Revise(id) => record.is_survivor(id),
            Job::Attack(id) | Job::Mend(id) | Job::Review(id) => is_vetoed(id),
            Job::Rule(id) => !awaits_ruling(record, id),
            Job::RuleOnAll(ref ids) => !ids.iter().any(|id| awaits_ruling(record, *id)),
            Job::Separate(first, second) | Job::Rank { first, second, .. } => {
                is_vetoed(first) || is_vetoed(second)
            }
            Job::Check { ref function, .. } => record
                .work
                .get(function)
                .is_none_or(|work| work.code.is_empty() || !work.critics_tests.is_empty()),
            _ => false,
        }
    }
}

/// The candidates that are some proposer's latest, which a moderator sums up.
pub fn latest_candidates(record: &Record) -> Vec<&Candidate> {
    let is_latest = |candidate: &&Candidate| {
        candidate.votes.iter().any(|seat| record.latest_of(*seat) == Some(candidate))
    };
    record.candidates.iter().filter(is_latest).collect()
}
