//! Ranks the suspects again once a test has shown a complaint that was given in words alone.

use super::state::Engine;
use crate::patch::patched;
use crate::record::{Attack, Event, Files, Row, Trial};
use crate::suspects::{Excerpt, Signs, Suspects};

/// The finding that stands when the first patch is asked for decides, and every later turn has its suspects.
pub async fn rank_again(engine: &Engine) {
    let shown = engine.read(|record| {
        let finding = *record.findings().first().filter(|_| record.review.is_none())?;
        Some((finding.clone(), record.trial(Row::Snapshot, finding.id)?.clone()))
    });
    if let Some((finding, trial)) = shown {
        engine.progress.suspects.get_or_init(|| rank(engine, &finding, &trial)).await;
    }
}

async fn rank(engine: &Engine, finding: &Attack, trial: &Trial) -> Suspects {
    let case = &engine.case;
    let calls = engine.sink.or_notice(engine.trials.calls_of_attack(&finding.patch, trial).await);
    let paths = Vec::from_iter(finding.patch.files.keys().cloned()).join("\n");
    let words = format!("{paths}\n{}", case.complaint.as_deref().unwrap_or_default());
    let signs = Signs { words, calls, ..Signs::default() };
    let with_test = patched(&*case.files, &finding.patch);
    let found = Suspects::find(&*with_test, engine.trials.guard(), trial, &signs);

    // Prompts cut their excerpts from the snapshot, where a file that the test is in has other offsets.
    let in_snapshot = |excerpt: &Excerpt| {
        let is_same = |old: &&Excerpt| (&old.path, &old.name) == (&excerpt.path, &excerpt.name);
        let text = |files: &dyn Files| Some(files.bytes(&excerpt.path)?.get(excerpt.bytes.clone())?.to_vec());
        let has_moved = text(&*case.files) != text(&*with_test);
        if has_moved { case.suspects.ranked.iter().find(is_same).cloned() } else { Some(excerpt.clone()) }
    };
    let all = found.ranked.iter().zip(found.weights);
    let (ranked, weights): (Vec<_>, _) =
        all.filter_map(|(it, weight)| Some((in_snapshot(it)?, weight))).unzip();
    engine.emit(Event::Suspected { suspects: ranked.iter().map(Excerpt::suspect).collect() });
    Suspects { tests: Vec::new(), ranked, weights }
}
