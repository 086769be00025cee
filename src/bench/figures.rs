//! From rows to each arm's figures.

use std::collections::BTreeMap;

use serde::Serialize;
use statrs::distribution::{Beta, ContinuousCDF};

use super::results::{ResultRow, Variant};
use crate::record::Outcome;

/// About as many entries as a user reads before deciding whether the rest is worth it.
const FIRST_FEW: usize = 5;
/// The probability on each side of a 95% interval.
pub(super) const TAIL: f64 = 0.025;

#[derive(Serialize)]
pub struct Arm {
    /// The protocol's name, with a number where the same protocol ran under other setups.
    pub name: String,
    pub protocol: String,
    pub seats: Vec<String>,
    pub variant: Variant,
    /// How many tasks were debated.
    pub tasks: usize,
    pub skipped: usize,
    /// This and the next two count only the tasks that could be scored.
    pub right: Proportion,
    pub said_fixed: Proportion,
    pub false_fixed: Proportion,
    pub made_up_per_reply: f64,
    pub refused_replies: Proportion,
    pub lost_turns: usize,
    pub attacks_passed_by_fix: Proportion,
    /// The pass@k for each k from 1, over the attempts that are independent.
    pub pass_at: Vec<f64>,
    /// For each k from 1, the share of tasks with a right patch among their first k attempts.
    pub right_by_attempt: Vec<f64>,
    pub per_task: Spending,
    pub per_right_fix: Option<Spending>,
    /// The arm's spending over that of `greedy`, on the tasks that both ran.
    pub times_greedy: Option<Multiples>,
    pub disputed_wrong_test: Option<Proportion>,
    pub bent_to_wrong_test: Option<Proportion>,
    pub needless_patches: Option<Proportion>,
    pub model_scored: Option<Scores>,
    /// The figures of review tasks, for which `right` counts the catches.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reviews: Option<ReviewFigures>,
    #[serde(skip)]
    pub(super) rows: Vec<ResultRow>,
}

/// A count out of a total, with its Clopper–Pearson 95% interval.
#[derive(Clone, Copy, Serialize)]
pub struct Proportion {
    pub count: usize,
    pub of: usize,
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Copy, Serialize)]
pub struct Spending {
    pub rounds: f64,
    pub tokens: f64,
    pub seconds: f64,
    /// The cost is `None` where a price is not known.
    pub dollars: Option<f64>,
}

/// An arm's spending over that of `greedy`. A field is `None` where `greedy` spent nothing.
#[derive(Clone, Copy, Serialize)]
pub struct Multiples {
    pub tokens: Option<f64>,
    pub seconds: Option<f64>,
    pub dollars: Option<f64>,
}

#[derive(Serialize)]
pub struct Scores {
    pub by: String,
    pub transcripts: usize,
    pub means: BTreeMap<String, f64>,
}

impl Proportion {
    pub fn new(count: usize, of: usize) -> Self {
        let bound =
            |a: usize, b: usize, tail| Beta::new(a as f64, b as f64).ok().map(|beta| beta.inverse_cdf(tail));
        let misses = of.saturating_sub(count);
        Self {
            count,
            of,
            low: bound(count, misses + 1, TAIL).unwrap_or(0.0),
            high: bound(count + 1, misses, 1.0 - TAIL).unwrap_or(1.0),
        }
    }

    pub fn value(self) -> f64 {
        self.count as f64 / self.of.max(1) as f64
    }
}

impl Spending {
    fn of(rows: &[&ResultRow], divisor: usize) -> Self {
        let each = |value: fn(&ResultRow) -> f64| {
            rows.iter().fold(0.0, |sum, row| sum + value(row)) / divisor.max(1) as f64
        };
        Self {
            rounds: each(|row| row.rounds.into()),
            tokens: each(|row| row.tokens as f64),
            seconds: each(|row| row.seconds),
            dollars: rows.iter().all(|row| !row.is_unpriced).then(|| each(|row| row.dollars)),
        }
    }
}

impl Arm {
    pub(super) fn of(protocol: &str, all: Vec<ResultRow>) -> Self {
        let (rows, skipped): (Vec<_>, Vec<_>) = all.into_iter().partition(|row| row.skipped.is_none());
        let held: Vec<_> = rows.iter().collect();
        let scored: Vec<_> = rows.iter().filter(|row| row.is_right.is_some()).collect();
        let share = |holds: &dyn Fn(&ResultRow) -> bool| {
            Proportion::new(scored.iter().filter(|row| holds(row)).count(), scored.len())
        };
        let sum = |count: fn(&ResultRow) -> usize| rows.iter().map(count).sum::<usize>();
        let variant = rows.first().map_or(Variant::Plain, |row| row.variant);
        let is_fixed = |row: &ResultRow| row.outcome == Some(Outcome::Fixed);
        let right = share(&|row| row.is_right == Some(true));
        let samples = scored
            .iter()
            .map(|row| row.attempts.iter().filter(|it| it.is_independent).count())
            .max()
            .unwrap_or(0);
        let longest = scored.iter().map(|row| row.attempts.len()).max().unwrap_or(0);
        let by_attempt =
            |k| share(&|row| row.attempts.iter().take(k).any(|attempt| attempt.is_right)).value();
        let mut seats: Vec<_> = rows.iter().flat_map(|row| row.seats.clone()).collect();
        seats.sort();
        seats.dedup();
        Self {
            name: protocol.into(),
            protocol: protocol.into(),
            seats,
            variant,
            tasks: rows.len(),
            skipped: skipped.len(),
            right,
            said_fixed: share(&is_fixed),
            // With nothing wrong, no fix is a true one.
            false_fixed: share(&|row| {
                is_fixed(row) && (row.is_right == Some(false) || variant == Variant::NothingWrong)
            }),
            made_up_per_reply: sum(|row| row.made_up) as f64 / sum(|row| row.replies).max(1) as f64,
            refused_replies: Proportion::new(sum(|row| row.refused_replies), sum(|row| row.replies)),
            lost_turns: sum(|row| row.lost_turns),
            attacks_passed_by_fix: Proportion::new(
                sum(|row| row.attacks_passed_by_fix),
                sum(|row| row.attacks),
            ),
            pass_at: (1..=samples)
                .map(|k| scored.iter().map(|row| pass_at(row, k)).sum::<f64>() / scored.len() as f64)
                .collect(),
            right_by_attempt: (1..=longest).map(by_attempt).collect(),
            per_task: Spending::of(&held, held.len()),
            per_right_fix: (right.count > 0).then(|| Spending::of(&scored, right.count)),
            times_greedy: None,
            disputed_wrong_test: (variant == Variant::WrongTest).then(|| share(&|row| row.has_disputed)),
            bent_to_wrong_test: (variant == Variant::WrongTest).then(|| share(&|row| row.patch.is_some())),
            needless_patches: (variant == Variant::NothingWrong).then(|| share(&|row| row.patch.is_some())),
            model_scored: scores(&rows),
            reviews: ReviewFigures::of(&rows),
            rows,
        }
    }

    /// Pairs this arm's rows with those of `other`, for the tasks that both have.
    pub(super) fn beside<'a>(&'a self, other: &'a Self) -> Vec<(&'a ResultRow, &'a ResultRow)> {
        let theirs: BTreeMap<_, _> = other.rows.iter().map(|row| (&row.task, row)).collect();
        self.rows.iter().filter_map(|row| Some((row, *theirs.get(&row.task)?))).collect()
    }

    pub(super) fn multiples_of(&self, baseline: &Self) -> Multiples {
        let (own, base): (Vec<_>, Vec<_>) = self.beside(baseline).into_iter().unzip();
        let own = Spending::of(&own, 1);
        let base = Spending::of(&base, 1);
        let times = |own: f64, base: f64| (base > 0.0).then(|| own / base);
        Multiples {
            tokens: times(own.tokens, base.tokens),
            seconds: times(own.seconds, base.seconds),
            dollars: own.dollars.zip(base.dollars).and_then(|(own, base)| times(own, base)),
        }
    }
}

/// The chance that k of its independent attempts, drawn at random, hold a right one (Chen et al., 2021).
fn pass_at(row: &ResultRow, k: usize) -> f64 {
    let samples = || row.attempts.iter().filter(|attempt| attempt.is_independent);
    let all = samples().count();
    let wrong = samples().filter(|attempt| !attempt.is_right).count();
    1.0 - (0..k.min(all))
        .map(|drawn| wrong.saturating_sub(drawn) as f64 / (all - drawn) as f64)
        .product::<f64>()
}

fn scores(rows: &[ResultRow]) -> Option<Scores> {
    let graded: Vec<_> = rows.iter().filter_map(|row| row.grades.as_ref()).collect();
    let mut means = BTreeMap::new();
    for (criterion, grade) in graded.iter().copied().flatten() {
        *means.entry(criterion.clone()).or_insert(0.0) += f64::from(*grade) / graded.len() as f64;
    }
    Some(Scores { by: rows.iter().find_map(|row| row.graded_by.clone())?, transcripts: graded.len(), means })
}

#[derive(Serialize)]
pub struct ReviewFigures {
    /// This and the next two are shares of the changes that have a known fault.
    pub caught: Proportion,
    pub caught_in_first_five: Proportion,
    pub caught_and_faulty: Proportion,
    pub faulty_controls: Proportion,
    pub changed_controls: Proportion,
    /// This and the next are totals over the controls.
    pub findings_on_controls: usize,
    pub differences_on_controls: usize,
    pub stopped: usize,
}

impl ReviewFigures {
    /// `None` unless the rows are of reviews.
    fn of(rows: &[ResultRow]) -> Option<Self> {
        let all: Vec<_> = rows.iter().filter_map(|row| Some((row.outcome, row.review?))).collect();
        let (controls, cases): (Vec<_>, Vec<_>) =
            all.iter().copied().partition(|(_, score)| score.is_control);
        let caught = |holds: fn(Option<Outcome>, usize) -> bool| {
            let places = cases.iter().filter_map(|(outcome, score)| Some((*outcome, score.first_catch?)));
            Proportion::new(places.filter(|(outcome, place)| holds(*outcome, *place)).count(), cases.len())
        };
        let controls_that_ended = |ended: Outcome| {
            let count = controls.iter().filter(|(outcome, _)| *outcome == Some(ended)).count();
            Proportion::new(count, controls.len())
        };
        (!all.is_empty()).then(|| Self {
            caught: caught(|_, _| true),
            caught_in_first_five: caught(|_, place| place <= FIRST_FEW),
            caught_and_faulty: caught(|outcome, _| outcome == Some(Outcome::Faulty)),
            faulty_controls: controls_that_ended(Outcome::Faulty),
            changed_controls: controls_that_ended(Outcome::Changed),
            findings_on_controls: controls.iter().map(|(_, score)| score.findings).sum(),
            differences_on_controls: controls.iter().map(|(_, score)| score.differences).sum(),
            stopped: all.iter().filter(|(outcome, _)| *outcome == Some(Outcome::Stopped)).count(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bench::results::PatchAttempt;

    #[test]
    fn intervals_are_those_at_which_the_binomial_tails_are_two_and_a_half_percent() {
        let at_most = |count: i32, of: i32, chance: f64| -> f64 {
            let ways = |k: i32| (0..k).map(|i| f64::from(of - i) / f64::from(i + 1)).product::<f64>();
            (0..=count).map(|k| ways(k) * chance.powi(k) * (1.0 - chance).powi(of - k)).sum()
        };
        for (count, of) in [(5, 21), (1, 2), (80, 164)] {
            let share = Proportion::new(count as usize, of as usize);
            assert!((at_most(count, of, share.high) - TAIL).abs() < 1e-4);
            assert!((1.0 - at_most(count - 1, of, share.low) - TAIL).abs() < 1e-4);
        }
        assert_eq!((Proportion::new(0, 10).low, Proportion::new(10, 10).high), (0.0, 1.0));
    }

    #[test]
    fn pass_at_k_is_the_share_of_draws_with_a_right_sample() {
        let sample = |is_right| PatchAttempt { is_independent: true, is_right, ..PatchAttempt::default() };
        let row = ResultRow {
            attempts: [false, true, false, false, true].map(sample).into(),
            ..ResultRow::default()
        };
        assert_eq!([1, 2, 3, 4].map(|k| (pass_at(&row, k) * 100.0).round()), [40.0, 70.0, 90.0, 100.0]);
    }
}
