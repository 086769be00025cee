//! Puts first the differences that are least likely to be meant, and keeps those of one cause together.

use super::change::ProbedChange;
use super::divergence::{Divergence, EditShape, LikelyCause, Lineage};
use super::outcome::CallEnding;
use super::stock::Stock;
use crate::record::DifferenceKind;

/// An intended change and a fault often run the same lines, so one cause may be shown in several unlike ways.
const SHOWN_PER_CAUSE: usize = 2;
const OTHER_EXAMPLES: usize = 3;

pub struct Ranker<'a> {
    pub change: &'a ProbedChange,
    pub stock: &'a Stock<'a>,
    /// The differences that the tests' own calls show, which the author has presumably seen.
    pub shown_by_tests: Vec<(LikelyCause, EditShape)>,
}

impl Ranker<'_> {
    /// In points, of which ten are about one step down the list of kinds. The program's size has no say.
    pub fn suspicion(&self, found: &Divergence) -> i32 {
        let LikelyCause { kind, errors, changed_hits } = &found.cause;
        let mut points = match kind {
            DifferenceKind::NowThrows | DifferenceKind::NowHangs => 50,
            DifferenceKind::OtherValue | DifferenceKind::ChangedExpectation => 40,
            DifferenceKind::NoLongerThrows => 20,
            DifferenceKind::OtherError => 10,
        };
        let mut doubt = |applies: bool, cost: i32| points -= i32::from(applies) * cost;
        let alike =
            self.shown_by_tests.iter().filter(|(cause, _)| cause.kind == *kind && cause.errors == *errors);
        let runs_the_same =
            |cause: &LikelyCause| cause.changed_hits.iter().all(|hit| changed_hits.contains(hit));
        doubt(alike.clone().any(|(_, shape)| *shape == found.shape), 10);
        doubt(alike.clone().any(|(cause, _)| runs_the_same(cause)), 10);
        doubt(found.lineage < Lineage::VariedFromAgreeing, 8);
        doubt(found.program.is_inner, 8);
        doubt(self.stock.is_strained(&found.program), 20);
        // An attribute says less than the result itself, or than its text or its items.
        doubt(found.form().is_some_and(|form| form.contains("\0.") || form.contains(").")), 8);
        if let CallEnding::Threw(error) = &found.outcomes[1].ending {
            let is_new_check =
                |hit: &usize| self.change.probes[*hit].is_new && self.change.probes[*hit].throws;
            doubt(changed_hits.iter().any(is_new_check), 15);
            doubt(error.is_outside, 10);
        }
        points
    }

    /// The `count` most suspicious, where each loses points for being like those before it.
    pub fn most_suspicious(&self, all: Vec<Divergence>, count: usize) -> Vec<Divergence> {
        let points =
            |found: &Divergence| self.suspicion(found) - 2 * found.program.size().max(32).ilog2() as i32;
        let mut left: Vec<_> = all.into_iter().rev().map(|found| (points(&found), found)).collect();
        let mut chosen: Vec<Divergence> = Vec::new();
        while chosen.len() < count
            && let Some(best) = (0..left.len()).max_by_key(|at| left[*at].0)
        {
            let (_, best) = left.remove(best);
            for (points, other) in left.iter_mut().filter(|(_, other)| other.cause.kind == best.cause.kind) {
                if other.cause.errors == best.cause.errors {
                    *points -= 6 * i32::from(other.shape == best.shape);
                    *points -= 6 * i32::from(other.cause.changed_hits == best.cause.changed_hits);
                }
                *points -= 3 + 2 * i32::from(other.program.label() == best.program.label());
            }
            chosen.push(best);
        }
        chosen
    }

    /// Each group is one difference and then other examples of it.
    pub fn grouped(&self, all: Vec<Divergence>, count: usize) -> Vec<Vec<Divergence>> {
        let mut groups: Vec<Vec<Divergence>> = Vec::new();
        for found in self.most_suspicious(all, usize::MAX) {
            if groups.iter().flatten().any(|known| known.program == found.program) {
                continue;
            }
            let same_cause: Vec<_> =
                (0..groups.len()).filter(|at| groups[*at][0].cause == found.cause).collect();
            let is_twin = |group: &Vec<Divergence>| {
                group[0].shape == found.shape && (group[0].covers(&found) || found.covers(&group[0]))
            };
            match groups.iter().position(is_twin).or(same_cause.get(SHOWN_PER_CAUSE - 1).copied()) {
                Some(at) if groups[at].len() <= OTHER_EXAMPLES => groups[at].push(found),
                Some(_) => {}
                None => groups.push(vec![found]),
            }
        }
        groups.truncate(count);
        groups
    }
}
