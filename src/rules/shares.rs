//! A change that is too long for one prompt is shared out among a skeptic's turns.

use super::ask::Ask;
use crate::record::{Job, MoveKind, Record, SeatId};

/// The turns in which `seat` attacks a change that it takes in so many `shares`. It is not asked again about a
/// share in which it has found nothing to test.
pub fn attacks(record: &Record, seat: SeatId, shares: usize) -> Vec<Ask> {
    let of = u32::try_from(shares).unwrap_or(u32::MAX);
    if of <= 1 {
        return vec![Ask::new(seat, Job::AttackChange)];
    }
    let is_exhausted = |job: &Job| {
        let last = record.turns.iter().rfind(|turn| turn.key.seat == seat && turn.key.job == *job);
        last.is_some_and(|turn| match turn.move_kind() {
            Some(MoveKind::Attack) => turn.attacks.is_empty(),
            kind => kind.is_some(),
        })
    };
    let jobs = (1..=of).map(|part| Job::AttackShare { part, of });
    jobs.filter(|job| !is_exhausted(job)).map(|job| Ask::new(seat, job)).collect()
}
