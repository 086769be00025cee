//! Watches a run of the whole suite: how far it has come, and what has failed.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::trial_runner::TrialRunner;
use crate::problem::Result;
use crate::record::Progress;
use crate::runner::{Results, Selection};
use crate::workspace::{LiveNews, Tree};

/// A shorter run is not looked at.
const FIRST_LOOK: Duration = Duration::from_secs(2);
const LOOK_INTERVAL: Duration = Duration::from_secs(1);
/// Later output is not searched for results.
const WATCHED_BYTES: usize = 4 << 20;

impl TrialRunner {
    /// Runs all of the tests in `tree`. `on_failures` hears, again and again, of those that have failed so far.
    pub(super) async fn run_watched(
        &self,
        tree: &mut Tree,
        on_failures: impl Fn(Vec<String>),
    ) -> Result<Results> {
        let Some(live) = tree.live.clone() else { return self.test_command.run(Selection::All, tree).await };
        let printed = Arc::new(Mutex::new(String::new()));
        let (copy, listener) = (printed.clone(), live.clone());
        tree.live = Some(Arc::new(move |news| {
            let mut copy = copy.lock().unwrap_or_else(PoisonError::into_inner);
            match &news {
                LiveNews::Printed(text) if copy.len() < WATCHED_BYTES => *copy += text,
                _ => {}
            }
            listener(news);
        }));
        let reports = tree.reports_so_far();
        let started = Instant::now();
        let watch = async {
            tokio::time::sleep(FIRST_LOOK).await;
            loop {
                let looked = Instant::now();
                let so_far = self
                    .test_command
                    .so_far(&printed.lock().unwrap_or_else(PoisonError::into_inner), reports());
                let seconds = started.elapsed().as_secs();
                live(LiveNews::Progressed(Progress { seconds, done: so_far.done, usual: self.usual_run() }));
                on_failures(so_far.failing);
                // Reading a huge suite's reports must not take a core from it.
                tokio::time::sleep(LOOK_INTERVAL.max(20 * looked.elapsed())).await;
            }
        };
        tokio::select! {
            results = self.test_command.run(Selection::All, tree) => results,
            never = watch => { let never: Infallible = never; match never {} }
        }
    }

    /// The tests and the seconds of the last run of the whole suite.
    fn usual_run(&self) -> Option<(usize, u64)> {
        match self.expected.get() {
            Some(expected) => Some((expected.baseline.tests.len(), expected.whole_time.as_secs())),
            None => self.kept.as_ref().map(|kept| (kept.tests.len(), kept.whole_time.as_secs())),
        }
    }
}
