//! Which functions the failing tests call, and which their passing neighbours call too.

use std::time::Duration;

use futures_util::future::join;

use super::tracer::{Functions, TracedTree, Tracer};
use super::trial_runner::{CoreShare, Subject, TrialRunner};
use crate::problem::Result;
use crate::record::{Patch, Trial};
use crate::runner::Selection;
use crate::workspace::{Timeout, Tree};

const NEIGHBOURS: usize = 30;
const FAILING: usize = 20;
/// The first prompt waits for these runs.
const TRACE_TIME: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct CalledFunctions {
    pub by_failing: Functions,
    pub by_passing: Functions,
}

impl TrialRunner {
    /// The calls are empty where they cannot be had cheaply.
    pub async fn calls(&self) -> Result<CalledFunctions> {
        let expected = self.expected()?;
        let is_quick = expected.complaint_time.is_some_and(|time| time < TRACE_TIME / 2);
        let failing = &expected.complaint[..expected.complaint.len().min(FAILING)];
        if self.test_command.name().is_none() || !is_quick || failing.is_empty() {
            return Ok(CalledFunctions::default());
        }
        let mut passing: Vec<String> = expected.baseline.passing().cloned().collect();
        let shared = |a: &str, b: &str| a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
        passing.sort_by_cached_key(|name| {
            std::cmp::Reverse(failing.iter().map(|other| shared(name, other)).max())
        });
        passing.truncate(NEIGHBOURS);
        let unpatched = Patch::default();
        let called_by = |tests| self.called_by(&unpatched, Selection::Tests(tests));
        let (by_failing, by_passing) = join(called_by(failing), called_by(&passing)).await;
        Ok(CalledFunctions { by_failing: by_failing?, by_passing: by_passing? })
    }

    /// What a test that shows the fault calls. `trial` is that of `attack` on the snapshot.
    pub async fn calls_of_attack(&self, attack: &Patch, trial: &Trial) -> Result<CalledFunctions> {
        let is_quick = Duration::from_millis(trial.millis) < TRACE_TIME;
        let by_failing = if is_quick {
            self.called_by(attack, Selection::Attack(attack)).await?
        } else {
            Functions::new()
        };
        Ok(CalledFunctions { by_failing, ..CalledFunctions::default() })
    }

    async fn called_by(&self, patch: &Patch, selection: Selection<'_>) -> Result<Functions> {
        let Some(tracer) = self.tracer().filter(|_| !matches!(selection, Selection::Tests([]))) else {
            return Ok(Functions::new());
        };
        let run = async |tree: &mut Tree| {
            let mut traced = TracedTree { tree, tracer, files: &*self.snapshot, called: Functions::new() };
            self.test_command.run(selection, &mut traced).await?;
            Ok(traced.called)
        };
        let timeout = Timeout::For(TRACE_TIME);
        Ok(self.in_tree(Subject::new(patch), CoreShare::OneCore, timeout, &None, run).await?.value)
    }

    fn tracer(&self) -> Option<Tracer> {
        self.test_command.extensions().iter().find_map(|extension| Tracer::of(extension))
    }
}
