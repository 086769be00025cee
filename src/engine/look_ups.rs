//! Answers a seat's look-ups, and runs those that need a tree.

use std::collections::HashSet;
use std::fmt::Display;

use serde_json::json;

use super::state::Engine;
use crate::limits::LOOKS_PER_TURN;
use crate::problem::Result;
use crate::prompt::{self, Look, Task, Turn};
use crate::record::{Patch, Record, Status, TurnEnd, TurnKey};
use crate::trial::Subject;
use crate::{behaviour, patch, reply, text};

/// A seat is shown this much of what its experiment prints.
const EXPERIMENT_OUTPUT_BYTES: usize = 6000;
const DIFF_BYTES: usize = 32 << 10;

/// Gives each look-up with its result. A skeptic looks at the candidate that it attacks, and everyone else at the
/// snapshot.
pub async fn answer(engine: &Engine, looks: &[Look], turn: &Turn) -> Result<Vec<(String, String)>> {
    let unpatched = Patch::default();
    let patch =
        if let Task::Attack { target: Some(target), .. } = &turn.task { &target.patch } else { &unpatched };
    let mut results = Vec::new();
    for look in looks {
        let result = match look {
            Look::Run(script) => Some(shown(engine, &engine.trials.experiment(patch, script).await?)),
            Look::Both { language, code } => match turn.versions() {
                Some(versions) => Some(on_both(engine, &versions, language, code).await?),
                None => None,
            },
            Look::Diff(path) => {
                let diff = turn.review.as_ref().and_then(|review| review.change.of_file(path));
                diff.map(|diff| text::head_and_tail(&engine.sink.secrets.mask(diff), DIFF_BYTES))
            }
            Look::Test(draft) => Some(try_draft(engine, draft).await?),
            Look::Read { .. } | Look::Search(_) | Look::Symbol(_) => None,
        };
        let result = result.unwrap_or_else(|| {
            prompt::look_up(look, &*patch::patched(&*engine.case.files, patch), &engine.templates)
                .unwrap_or_else(|why| why)
        });
        results.push((look.to_string(), engine.sink.secrets.mask(&result)));
    }
    Ok(results)
}

/// What the seat has read in its earlier turns, the latest first. What it has run may no longer hold.
pub fn remembered(engine: &Engine, record: &Record, now: &TurnKey) -> Vec<(String, String)> {
    let is_earlier = |key: &TurnKey| key.seat == now.seat && (key.round, &key.job) != (now.round, &now.job);
    let mut lines = Vec::new();
    for turn in record.turns.iter().rev().filter(|turn| is_earlier(&turn.key)) {
        if let Some(TurnEnd::Looked { looks }) = &turn.end {
            lines.extend(looks);
        }
    }
    let mut seen = HashSet::new();
    lines.retain(|line| seen.insert(*line));
    let again = |line: &String| match reply::parse_look(line).ok()? {
        look @ (Look::Read { .. } | Look::Symbol(_)) => {
            Some((line.clone(), prompt::look_up(&look, &*engine.case.files, &engine.templates).ok()?))
        }
        _ => None,
    };
    lines.into_iter().filter_map(again).take(LOOKS_PER_TURN).collect()
}

/// A draft meets the user's tests as a candidate would, so its trial is not run again if the seat commits to it.
async fn try_draft(engine: &Engine, draft: &Patch) -> Result<String> {
    let patch = engine.read(|record| engine.gate().admit(record, draft)).patch;
    let trial = engine.trials.try_candidate(Subject::new(&patch), &None).await?;
    let error =
        if trial.status == Status::Passed { String::new() } else { trial.error(EXPERIMENT_OUTPUT_BYTES) };
    Ok(shown(engine, &format!("{}\n{error}", trial.summary)))
}

async fn on_both(engine: &Engine, [old, new]: &[Patch; 2], language: &str, code: &str) -> Result<String> {
    match behaviour::run_on_both(&*engine.trials, &*engine.case.files, old, new, language, code).await {
        Ok(outputs) => {
            let [old, new] = outputs.map(|output| shown(engine, &output));
            engine.templates.text("look_both.md", &json!({ "old": old, "new": new }))
        }
        // A seat whose snippet cannot be run can go on with a command.
        Err(problem) => Ok(problem.to_string()),
    }
}

fn shown(engine: &Engine, output: &impl Display) -> String {
    text::head_and_tail(
        &engine.sink.secrets.clean(&text::plain(&output.to_string())),
        EXPERIMENT_OUTPUT_BYTES,
    )
}
