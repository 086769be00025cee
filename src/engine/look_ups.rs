//! Answers a seat's look-ups, and runs those that need a tree.

use std::fmt::Display;

use serde_json::json;

use super::state::Engine;
use crate::problem::Result;
use crate::prompt::{self, Look, Task, Turn};
use crate::record::Patch;
use crate::{behaviour, patch, text};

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
