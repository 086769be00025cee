//! Holds the baseline trial. On a slow suite the debate begins at the first failures, and the rest goes on beside it.

use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::sync::SetOnce;
use tokio::task::JoinSet;

use super::sink::EventSink;
use super::spec::DebateSpec;
use crate::problem::{Problem, Result};
use crate::record::{Cell, Event, Opening, Trial, Verdict};
use crate::repo::write_whole;
use crate::rules::verdict;
use crate::trial::{Reproduction, TrialRunner};

/// After this long, the user is told how to debate a hang.
const LONG_BASELINE: Duration = Duration::from_secs(90);

/// What is left of the baseline once the debate has begun. Dropping this ends it.
#[derive(Default)]
pub struct RestOfBaseline {
    task: JoinSet<()>,
    /// This is set if the rest shows that the debate should not have begun.
    pub obstacle: Rc<SetOnce<Problem>>,
}

/// Gives `trials` the baseline that an earlier debate has kept. One that cannot be read only costs a run.
pub fn recall(spec: &DebateSpec, trials: &mut TrialRunner) {
    let bytes = std::fs::read(spec.history.kept_baseline()).unwrap_or_default();
    trials.kept = serde_json::from_slice(&bytes).ok();
}

/// Returns the baseline trial, or the verdict if there is nothing in it to debate.
pub async fn reproduce(
    spec: &DebateSpec,
    trials: &Rc<TrialRunner>,
    sink: &Arc<EventSink>,
) -> Result<Result<(Trial, RestOfBaseline), Verdict>> {
    sink.emit(Event::TrialBegan { cell: Cell::BASELINE });
    let mut whole = Box::pin(whole_baseline(spec.clone(), trials.clone(), sink.clone()));
    let hint_at_a_hang = async {
        tokio::time::sleep(LONG_BASELINE).await;
        sink.notice(
            "Your tests are still running. If a hang is the bug, start again with --test-timeout SECONDS.",
        );
        std::future::pending().await
    };
    // A resumed debate has to see the complaint that it had in the end.
    let may_start_early = spec.is_fresh() && (spec.settings.rounds > 0 || !spec.patch_files.is_empty());
    let (found, is_early) = tokio::select! {
        biased;
        found = &mut whole => (found?, false),
        found = trials.early_baseline(&spec.settings.failing), if may_start_early => (found, true),
        found = hint_at_a_hang, if !trials.has_test_timeout() && trials.kept.is_none() => (found, false),
    };
    let mut rest = RestOfBaseline::default();
    let entered = enter(found, trials, sink);
    if is_early {
        let (trials, sink, obstacle) = (trials.clone(), sink.clone(), rest.obstacle.clone());
        rest.task.spawn_local(async move {
            if let Ok(found) = whole.await {
                _ = enter(found, &trials, &sink);
            }
            _ = obstacle.set(trials.late_obstacle().await);
        });
    }
    Ok(entered.map(|trial| (trial, rest)).map_err(|verdict| *verdict))
}

async fn whole_baseline(
    spec: DebateSpec,
    trials: Rc<TrialRunner>,
    sink: Arc<EventSink>,
) -> Result<Reproduction> {
    let began = SystemTime::now();
    let found = trials.baseline(&spec.settings.failing, &sink.live(Cell::BASELINE)).await?;
    let kept = found.obstacle.is_none().then(|| trials.baseline_to_keep(began)).flatten();
    // A test's name can hold a secret.
    if let Some(text) = kept
        .and_then(|kept| serde_json::to_string(&kept).ok())
        .filter(|text| sink.secrets.mask(text) == *text)
    {
        _ = write_whole(&spec.history.kept_baseline(), text.as_bytes());
    }
    Ok(found)
}

fn enter(found: Reproduction, trials: &TrialRunner, sink: &EventSink) -> Result<Trial, Box<Verdict>> {
    let opening = sink.read(|record| record.opening.clone());
    if let Some(opening) = opening.filter(|opening| opening.sandbox != trials.confinement()) {
        sink.emit(Event::Opened(Opening { sandbox: trials.confinement(), ..opening }));
    }
    sink.emit(Event::TrialEnded { cell: Cell::BASELINE, trial: found.trial.clone() });
    found.warnings.into_iter().for_each(|text| sink.notice(text));
    if let Some(problem) = found.obstacle {
        return Err(verdict::obstructed(problem).into());
    }
    let baseline = found.baseline.ok_or_else(|| verdict::not_reproduced(&found.trial))?;
    sink.emit(Event::Reproduced(baseline));
    Ok(sink.secrets.clean_all(found.trial))
}
