//! No request starts unless its worst case fits, together with those of the requests under way.

use super::Floor;
use crate::config::Settings;
use crate::limits::UNPRICED_TOKENS;
use crate::problem::{Problem, Result};
use crate::record::{Event, Record, Usage};

impl Floor {
    /// Returns when a request that can use up to `ceiling` may start. It must begin before anything else runs.
    pub(super) async fn wait_for_room(&self, ceiling: Usage) -> Result<()> {
        let obstacle = |record: &Record| limit_passed(&self.settings, record.committed(), ceiling);
        // Those under way will most likely use less than their worst case.
        let is_hopeless = |record: &Record| limit_passed(&self.settings, record.usage, ceiling).is_some();
        self.until(|record| obstacle(record).is_none() || is_hopeless(record)).await;
        let Some(problem) = self.read(obstacle) else { return Ok(()) };
        self.emit(Event::LimitReached);
        let id = self.read(|record| record.id.clone());
        Err(Problem::new(problem.cause)
            .hint(format!("to go on: rdebate resume {id} {}", problem.hint.unwrap_or_default())))
    }
}

/// The hint is the flag that would raise the limit.
fn limit_passed(settings: &Settings, used: Usage, next: Usage) -> Option<Problem> {
    let (spent, cost) = (used.most_cost(), next.most_cost());
    if cost > 0.0 && spent + cost > settings.budget {
        let cause = format!(
            "the budget of ${} is reached: ${spent:.4} is spent, and the next request could cost ${cost:.4}",
            settings.budget
        );
        let raised = ((spent + cost).max(settings.budget) * 200.0).ceil() / 100.0;
        return Some(Problem::new(cause).hint(format!("--budget {raised}")));
    }
    let (limit, spent, tokens, whose) = match settings.max_tokens {
        Some(limit) => (limit, used.most_tokens(), next.most_tokens(), ""),
        None => {
            (UNPRICED_TOKENS, used.unpriced_tokens, next.unpriced_tokens, " for seats with no known price")
        }
    };
    (tokens > 0 && spent.saturating_add(tokens) > limit).then(|| {
        let cause = format!(
            "the limit of {limit} tokens{whose} is reached: {spent} are used, and the next request could use {tokens}"
        );
        let raised = used.most_tokens().saturating_add(tokens).max(limit).saturating_mul(2);
        Problem::new(cause).hint(format!("--max-tokens {raised}"))
    })
}
