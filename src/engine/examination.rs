//! All that a review does with no seat: the old tests on the new code, the behaviour diff, and mutants of the
//! changed lines.

use std::time::Duration;

use futures_util::future::{join, try_join};
use futures_util::stream::{self, StreamExt};
use tokio::time::Instant;

use super::comparison::{ComparedVersions, compare_calls};
use super::state::Engine;
use crate::problem::Result;
use crate::record::{
    Comparison, ConfirmedDifference, DifferenceRuling, Event, Examination, Patch, Row, Status, UnnoticedLine,
};
use crate::rules::differences;
use crate::rules::mutants::{Mutant, mutants};
use crate::rules::old_tests::{self, OldTest};
use crate::trial::Subject;

/// Calls are varied for this share of `search_time`.
const VARYING_SHARE: f64 = 0.75;
/// Mutants get this share of `search_time`, and stop once the examination has taken the second.
const MUTANTS_SHARE: f64 = 0.5;
const WHOLE_SHARE: f64 = 1.25;

/// A review that was cut off before this had ended begins it again, and enters no difference twice.
pub async fn examine(engine: &Engine) -> Result<()> {
    let Some(change) = engine.case.change.as_ref() else { return Ok(()) };
    if engine.read(|record| record.examination.is_some()) {
        return Ok(());
    }
    let began = Instant::now();
    let share = |share| engine.settings.search_time.mul_f64(share);
    let undo = change.reversed();
    let versions = ComparedVersions { old: &undo, new: &Patch::default() };
    let calls = compare_calls(engine, versions, share(VARYING_SHARE), usize::MAX, "r0");
    let (calls, expectations) = join(Box::pin(calls), Box::pin(changed_expectations(engine, change))).await;
    let ((calls, counts), (expectations, old_tests)) = (engine.sink.or_notice(calls), expectations?);

    let found = differences::interleaved(calls, expectations);
    let earlier = engine.sink.earlier_rulings();
    let (old, new) = (Row::BeforeChange, Row::Snapshot);
    engine.apply(|record| differences::enter(record, (old, new), &found, &earlier));
    engine.emit(Event::Compared(Comparison { old, new, counts }));
    let is_meant =
        |each: &&ConfirmedDifference| differences::earlier_ruling(&earlier, each) == DifferenceRuling::Meant;
    let mut examination = Examination {
        old_tests,
        meant_earlier: found.iter().filter(is_meant).count(),
        ..Examination::default()
    };

    let time = share(MUTANTS_SHARE).min(share(WHOLE_SHARE).saturating_sub(began.elapsed()));
    try_mutants(engine, change, time, &mut examination).await?;
    engine.emit(Event::Examined(examination));
    Ok(())
}

/// Also returns how many old tests have run.
async fn changed_expectations(engine: &Engine, change: &Patch) -> Result<(Vec<ConfirmedDifference>, usize)> {
    let restoration = old_tests::restoration(change, engine.trials.guard());
    if restoration.is_empty() {
        return Ok((Vec::new(), 0));
    }
    let trial = engine.trials.failing_old_tests(&restoration).await?;
    let count = trial.passed + trial.failures.len();
    let tests =
        old_tests::group(&restoration, trial.failures.into_iter().map(|failure| failure.test).collect());

    // Each is put back alone where that is enough, and otherwise with all that the change did to the tests.
    let mut found = vec![None; tests.len()];
    for is_alone in [true, false] {
        let due: Vec<_> = (0..tests.len())
            .filter(|at| found[*at].is_none() && (!is_alone || tests[*at].is_found()))
            .collect();
        if due.is_empty() {
            continue;
        }
        let put_back = |tests: &[&OldTest]| match is_alone {
            true => old_tests::narrowed(&restoration, tests.iter().copied()),
            false => restoration.clone(),
        };
        let all = put_back(&due.iter().map(|at| &tests[*at]).collect::<Vec<_>>());
        let names: Vec<_> = due.iter().map(|at| tests[*at].names.clone()).collect();
        let run =
            async |code: &Patch| engine.trials.try_old_tests(Subject::new(code), &all, &names, &None).await;
        let (on_old, on_new) = try_join(run(&change.reversed()), run(&Patch::default())).await?;
        for ((at, on_old), on_new) in due.into_iter().zip(on_old).zip(on_new) {
            if on_old.status == Status::Passed && on_new.status.is_failure() {
                let on_new = engine.sink.secrets.clean_all(on_new);
                let difference = engine.sink.secrets.clean_all(tests[at].difference(&restoration, &on_new));
                found[at] =
                    Some(ConfirmedDifference { difference, test: put_back(&[&tests[at]]), on_old, on_new });
            }
        }
    }
    Ok((found.into_iter().flatten().collect(), count))
}

/// Only a whole run of passing tests can show that none notices a mutant, so a suite that is too slow gets none.
async fn try_mutants(engine: &Engine, change: &Patch, time: Duration, found: &mut Examination) -> Result<()> {
    let baseline = &engine.case.baseline;
    if baseline.status != Status::Passed || Duration::from_millis(baseline.millis) > time {
        return Ok(());
    }
    let mut source = change.clone();
    source.files.retain(|path, _| engine.trials.guard().is_under_test(path));
    let undo = source.reversed();
    let run = async |mutant: Mutant| (engine.trials.is_noticed(&undo.then(&mutant.patch)).await, mutant);
    let results = stream::iter(mutants(&source)).map(run).buffer_unordered(engine.trials.width());
    for (is_noticed, Mutant { recipe, path, line, .. }) in
        results.take_until(tokio::time::sleep(time)).collect::<Vec<_>>().await
    {
        found.mutants_tried += 1;
        if is_noticed? {
            found.mutants_noticed += 1;
        } else {
            found.unnoticed.push(UnnoticedLine { path, line, recipe });
        }
    }
    found.unnoticed.sort_by(|one, other| {
        (&one.path, one.line, &one.recipe).cmp(&(&other.path, other.line, &other.recipe))
    });
    found.unnoticed.dedup_by(|one, other| (&one.path, one.line) == (&other.path, other.line));
    Ok(())
}
