//! Runs two versions of the code side by side, and confirms each difference in a fresh trial on both.

use std::time::Duration;

use futures_util::future::{try_join, try_join_all};

use super::state::{Confirmed, Engine};
use crate::problem::Result;
use crate::record::{
    CandidateId, Comparison, ComparisonCounts, ConfirmedDifference, Difference, Event, Patch, Record, Row,
    Status,
};
use crate::rules::differences;
use crate::rules::pairing::Alike;
use crate::trial::Subject;
use crate::{behaviour, patch, text};

/// In a debate, calls are varied for `search_time` divided by this, and for no longer than `repeat_time`.
const TIME_SHARE: u32 = 4;
/// In less time than this, no call could be varied.
const LEAST_TIME: Duration = Duration::from_millis(100);
/// A comparison in a debate keeps this many differences.
const DIFFERENCES: usize = 3;

/// Two versions, as patches against the snapshot.
#[derive(Clone, Copy)]
pub struct ComparedVersions<'a> {
    pub old: &'a Patch,
    pub new: &'a Patch,
}

/// Enters what the best survivors change. That waits for the end, so that the same replies make the same debate
/// however many calls there was time for.
pub async fn enter_survivors(engine: &Engine) {
    for (old, new) in engine.read(differences::pairs_to_compare) {
        let (found, counts) = of_candidate(engine, old, new).await;
        if counts != ComparisonCounts::default() {
            let earlier = if old == Row::Snapshot { engine.sink.earlier_rulings() } else { Vec::new() };
            engine.apply(|record| differences::enter(record, (old, new.into()), &found, &earlier));
            engine.emit(Event::Compared(Comparison { old, new: new.into(), counts }));
        }
    }
}

/// Compares a candidate with the snapshot or a rival, once. A debate can do without this, so a failure is a notice.
/// It starts the runner several times, so it takes a suite or a complaint that is quick.
pub async fn of_candidate(engine: &Engine, old: Row, new: CandidateId) -> Confirmed {
    let time = engine.settings.repeat_time.min(engine.settings.search_time / TIME_SHARE);
    let patch_of = |row: Row| match row {
        Row::Candidate(id) => {
            engine.read(|record| Some(record.candidate(id).filter(|it| !it.fetches)?.patch.clone()))
        }
        Row::Snapshot | Row::BeforeChange => Some(Patch::default()),
    };
    let suite = engine.trials.suite();
    let is_quick = !suite.is_slow || !suite.quick_complaint.is_empty();
    let is_wanted = engine.read(|record| record.needs_skeptic()) && time >= LEAST_TIME && is_quick;
    let (Some(old_patch), Some(new_patch), true) = (patch_of(old), patch_of(new.into()), is_wanted) else {
        return Confirmed::default();
    };
    let compare = async || {
        let versions = ComparedVersions { old: &old_patch, new: &new_patch };
        let label = format!("{new}{old}").to_lowercase();
        engine.sink.or_notice(Box::pin(compare_calls(engine, versions, time, DIFFERENCES, &label)).await)
    };
    let cell = engine.progress.comparisons.borrow_mut().entry((old, new)).or_default().clone();
    cell.get_or_init(compare).await.clone()
}

/// Each survivor that behaves like the leader, with the leader.
pub async fn alike_survivors(engine: &Engine) -> Vec<Alike> {
    let mut alike = Vec::new();
    for (old, new) in engine.read(differences::pairs_to_compare) {
        if let Row::Candidate(rival) = old
            && behave_alike(engine, rival, new).await
        {
            alike.push((rival, new));
        }
    }
    alike
}

/// Whether the two have been run on varied inputs, and neither those nor any attack tells them apart.
pub async fn behave_alike(engine: &Engine, one: CandidateId, other: CandidateId) -> bool {
    let (old, new) = differences::between(one, other);
    let (found, counts) = of_candidate(engine, old, new).await;
    let agrees = |record: &Record| {
        record.attacks.iter().all(|attack| record.status(one, attack.id) == record.status(other, attack.id))
    };
    counts.inputs_tried > 0 && counts.unreached.is_empty() && found.is_empty() && engine.read(agrees)
}

/// What [`of_candidate`] has found so far.
pub fn known(engine: &Engine, pair: (Row, CandidateId)) -> Vec<ConfirmedDifference> {
    let comparisons = engine.progress.comparisons.borrow();
    comparisons.get(&pair).and_then(|cell| cell.get()).map(|(found, _)| found.clone()).unwrap_or_default()
}

/// Varies the calls that the tests make for `time`, and confirms the first `most` differences. `label` goes into
/// the names of their tests.
pub async fn compare_calls(
    engine: &Engine,
    versions: ComparedVersions<'_>,
    time: Duration,
    most: usize,
    label: &str,
) -> Result<Confirmed> {
    let ComparedVersions { old, new } = versions;
    let (files, secrets) = (&*engine.case.files, &engine.sink.secrets);
    let compared = behaviour::compare(&*engine.trials, files, secrets, [old, new], time, label).await?;
    let found = compared.differences.into_iter().filter(|(_, test)| !holds_secret(engine, test)).take(most);
    let confirmed =
        try_join_all(found.map(|(difference, test)| confirm(engine, versions, difference, test))).await?;
    let mut counts = compared.counts;
    counts.unstable += confirmed.iter().filter(|each| each.is_none()).count();
    Ok((confirmed.into_iter().flatten().collect(), counts))
}

/// A test is made of values that the user's tests have had, and is stored, shown and kept exactly as it is.
fn holds_secret(engine: &Engine, test: &Patch) -> bool {
    let mut added = test.files.values().flat_map(patch::runs).map(|run| text::decode(run.new));
    added.any(|source| engine.sink.secrets.clean(&source) != source)
}

async fn confirm(
    engine: &Engine,
    ComparedVersions { old, new }: ComparedVersions<'_>,
    difference: Difference,
    test: Patch,
) -> Result<Option<ConfirmedDifference>> {
    let [on_old, on_new] =
        [old, new].map(|code| engine.trials.try_attack_once(Subject::new(code), &test, &None));
    let (on_old, on_new) = try_join(on_old, on_new).await?;
    let is_confirmed = on_old.status == Status::Passed && on_new.status.is_failure();
    let difference = engine.sink.secrets.clean_all(difference);
    Ok(is_confirmed.then_some(ConfirmedDifference { difference, test, on_old, on_new }))
}
