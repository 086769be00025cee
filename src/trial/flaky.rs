//! Tells a test that fails by chance from one that a patch mends or breaks.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::candidate::Run;
use super::expected::{Scope, Score};
use super::lab::{Lab, Share, Subject};
use super::runner::Selection;
use super::tree::Live;
use crate::problem::Result;
use crate::record::Status;
use crate::text::counted;

/// How often to run something again: `least` times, and up to `most` while that is cheap.
pub struct Repeats {
    least: usize,
    most: usize,
    budget: Duration,
    began: Instant,
    done: usize,
}

impl Repeats {
    fn new(least: usize, most: usize, budget: Duration) -> Self {
        Self { least, most, budget, began: Instant::now(), done: 0 }
    }

    pub fn once() -> Self {
        Self::new(1, 1, Duration::ZERO)
    }

    pub fn at_least(self, least: usize) -> Self {
        Self { least: self.least.max(least), ..self }
    }

    /// Whether to run once more.
    pub fn again(&mut self) -> bool {
        self.done += 1;
        self.done <= self.least || (self.done <= self.most && self.began.elapsed() < self.budget)
    }
}

fn names(score: &Score) -> Vec<String> {
    score.failures.iter().map(|failure| failure.test.clone()).collect()
}

impl Lab {
    /// The failing tests on the snapshot, given how long they took.
    pub(super) fn repeats_of_failure(&self, time: Option<Duration>) -> Repeats {
        let is_quick = time.is_some_and(|time| time < Duration::from_secs(2));
        Repeats::new(if is_quick { 3 } else { 1 }, 8, self.repeat_time)
    }

    /// The same tests on a candidate, once they have passed in `time`.
    pub(super) fn repeats_of_pass(&self, time: Duration, is_in_doubt: bool) -> Repeats {
        if is_in_doubt {
            return Repeats::new(5, 20, self.repeat_time * 20);
        }
        let (least, budget) = (if time < Duration::from_millis(500) { 2 } else { 0 }, self.repeat_time / 2);
        Repeats::new(least, if time < budget { 6 } else { least }, budget)
    }

    /// The whole suite, on either side of a test that seems broken.
    fn repeats_of_suite(&self, least: usize) -> Repeats {
        Repeats::new(least, 8, self.repeat_time * 3)
    }

    /// For a run in which only tests that passed on the snapshot failed. One that fails there too at times is
    /// flaky, and so is one that fails here just once. Returns the run that counts, and the flaky tests.
    ///
    /// The whole suite runs again, not the broken tests alone: they might fail only after the others.
    pub(super) async fn tell_flaky_from_broken(
        &self,
        subject: Subject<'_>,
        mut run: Run,
        live: &Live,
    ) -> Result<(Run, Vec<String>)> {
        let (expected, unsteady) = (self.expected()?, self.unsteady_tests().await?);
        let (mut flaky, mut failed, mut pass) = (BTreeSet::new(), BTreeSet::new(), None);
        let mut repeats = self.repeats_of_suite(2);
        loop {
            let (score, results) = &mut run.value;
            if score.only_regressed {
                flaky.extend(names(score));
                *score = expected.score(results, Scope::Suite, unsteady);
            }
            let again = names(score).into_iter().filter(|name| !failed.insert(name.clone())).count();
            let is_pass = score.status == Status::Passed;
            if !is_pass && (again > 0 || !score.only_regressed) {
                if pass.is_some() && again > 0 {
                    (score.status, score.summary) =
                        (Status::Flaky, format!("makes {} flaky", counted(again, "other test")));
                }
                return Ok((run, Vec::new()));
            }
            if (is_pass && failed.is_empty()) || !repeats.again() {
                return Ok(match (is_pass, pass) {
                    (true, _) => (run, flaky.into_iter().collect()),
                    (false, Some(pass)) => (pass, flaky.into_iter().collect()),
                    (false, None) => (run, Vec::new()),
                });
            }
            pass = is_pass.then_some(run).or(pass);
            run = self.run_candidate(subject, Share::Alone, live).await?;
        }
    }

    /// The tests that passed in the baseline trial and fail when the snapshot's suite runs again.
    async fn unsteady_tests(&self) -> Result<&BTreeSet<String>> {
        let expected = self.expected()?;
        let find = || async {
            let (mut unsteady, mut repeats) = (BTreeSet::new(), self.repeats_of_suite(1));
            while repeats.again() {
                let (again, _) = self.rerun_snapshot(Selection::All).await?;
                // A run that died says nothing about the tests that it did not reach.
                if again.ending == expected.baseline.ending {
                    let passed = expected.baseline.passing();
                    unsteady.extend(passed.filter(|name| !expected.passes(name, &again)).cloned());
                }
            }
            Ok(unsteady)
        };
        self.unsteady.get_or_try_init(find).await
    }
}
