//! Takes the differences that a search has found, drops the unstable ones, and shrinks the most suspicious.

use std::time::{Duration, Instant};

use super::divergence::Divergence;
use super::outcome::CallOutcome;
use super::ranking::Ranker;
use super::replay::Replayer;
use super::shrink::Shrinker;
use crate::limits::{HANG_SECONDS, VARIED_CALL_TIME};
use crate::problem::Result;
use crate::record::DifferenceKind;

/// About how many batches it takes: a check, some rounds of shrinking, and a last check.
pub const BATCHES: u32 = 5;
const CHECKED: usize = 80;
const SHRUNK: usize = 20;
const MOST_ROUNDS: usize = 8;
/// Each run of a call that hangs takes its whole time-out.
const TRIES_OF_A_HANG: usize = 2;
const REPEATS: usize = 3;
const CHECK_TIME: Duration = Duration::from_secs(3);

pub struct Refiner<'a, 'r> {
    pub replayer: &'a mut Replayer<'r>,
    pub ranker: &'a Ranker<'a>,
    pub deadline: Instant,
    pub unstable: usize,
}

fn hangs(found: &Divergence) -> bool {
    found.cause.kind == DifferenceKind::NowHangs
}

impl Refiner<'_, '_> {
    pub async fn refine(&mut self, mut found: Vec<Divergence>) -> Result<Vec<Divergence>> {
        let hang = found.extract_if(.., |it| hangs(it)).min_by_key(|it| it.program.size());
        let stable = self.stable(self.ranker.most_suspicious(found, CHECKED)).await?;
        let chosen = self.ranker.most_suspicious(stable, SHRUNK).into_iter().chain(hang);
        let mut shrinkers: Vec<_> = chosen.map(|found| Shrinker::new(found, self.ranker.stock)).collect();
        for round in 0..MOST_ROUNDS {
            let left = self
                .deadline
                .saturating_duration_since(Instant::now())
                .saturating_sub(2 * self.replayer.overhead);
            if (round > 0 && left.is_zero())
                || !self.shrink(&mut shrinkers, (left / 3).max(VARIED_CALL_TIME)).await?
            {
                break;
            }
        }
        // What shrinking has made may differ only through what an earlier program left in the process.
        let mut refined = self.stable(shrinkers.into_iter().map(|shrinker| shrinker.best).collect()).await?;
        refined.retain(Divergence::can_be_asserted);
        Ok(refined)
    }

    /// One round for all. Returns whether there was anything left to try.
    async fn shrink(&mut self, shrinkers: &mut [Shrinker<'_>], time: Duration) -> Result<bool> {
        let mut tries = Vec::new();
        for (index, shrinker) in shrinkers.iter_mut().enumerate() {
            let most = if hangs(&shrinker.best) { TRIES_OF_A_HANG } else { usize::MAX };
            tries.extend(
                shrinker.tries().into_iter().take(most).enumerate().map(|(turn, it)| (turn, index, it)),
            );
        }
        // They take turns, in case time runs out.
        tries.sort_by_key(|(turn, ..)| *turn);
        let programs: Vec<_> = tries.iter().map(|(.., (_, program))| program).collect();
        let outcomes = self.replayer.run(&programs, time, VARIED_CALL_TIME).await?;
        let suspicions: Vec<_> = shrinkers.iter().map(|it| self.ranker.suspicion(&it.original)).collect();
        for ((_, index, (cut, program)), outcomes) in tries.into_iter().zip(&outcomes) {
            let original = &shrinkers[index].original;
            let smaller =
                Divergence::find(&program, outcomes, original.form(), original.lineage, self.ranker.change);
            // A smaller program must not drift from a fault to the change that was meant.
            let is_alike =
                |it: &Divergence| original.covers(it) && self.ranker.suspicion(it) >= suspicions[index];
            if let Some(smaller) = smaller.filter(is_alike) {
                shrinkers[index].succeed(cut, smaller);
            }
        }
        Ok(!outcomes.is_empty())
    }

    /// Those that differ in the same way each time in a fresh process, in which they run in two orders.
    async fn stable(&mut self, found: Vec<Divergence>) -> Result<Vec<Divergence>> {
        let (slow, quick): (Vec<_>, Vec<_>) = (0..found.len()).partition(|at| hangs(&found[*at]));
        let mut order = [quick.clone(), slow].concat();
        order.extend(quick.iter().rev().chain(&quick).cycle().take((REPEATS - 1) * quick.len()));
        let programs: Vec<_> = order.iter().map(|at| &found[*at].program).collect();
        let outcomes = self.replayer.run(&programs, CHECK_TIME, Duration::from_secs(HANG_SECONDS)).await?;
        let mut stable = Vec::new();
        for (index, first) in found.iter().enumerate() {
            let again: Vec<_> = order.iter().zip(&outcomes).filter(|(at, _)| **at == index).collect();
            if again.is_empty() {
                continue;
            }
            let agreed = again.into_iter().try_fold(first.outcomes.clone(), |[old, new], (_, again)| {
                let both = |known: CallOutcome, again: &CallOutcome| {
                    Some(CallOutcome { ending: known.ending.agreed(&again.ending)?, ..known })
                };
                Some([both(old, &again[0])?, both(new, &again[1])?])
            });
            let find = |outcomes| {
                Divergence::find(&first.program, &outcomes, None, first.lineage, self.ranker.change)
            };
            match agreed.and_then(find) {
                Some(found) => stable.push(found),
                None => self.unstable += 1,
            }
        }
        Ok(stable)
    }
}
