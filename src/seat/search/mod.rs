//! The `search` seat, which needs no model: it tries small edits, and makes attacks of documented examples and
//! of the behaviour diff.

mod attack;
mod changes;
mod problems;
mod propose;
mod test_code;
#[cfg(test)]
mod tests;

use std::time::Duration;

use async_trait::async_trait;
pub(super) use changes::changed;
use problems::{ADD_A_MODEL, cannot_judge};
pub(super) use test_code::{python_test, quoted, relative};

use super::abilities::Abilities;
use super::built_in;
use super::error::SeatError;
use super::play::{Play, Played, Seat, TurnContext};
use crate::problem::{Problem, Result};
use crate::prompt::{Task, Turn};
use crate::record::{Attack, BuiltIn, ConfirmedDifference, DifferenceKind, Move, Patch};
use crate::reply::Intent;

pub struct Search {
    time_limit: Duration,
    /// Whether it proposes the second likeliest patch that passes, to be told apart from the first.
    is_rival: bool,
}

impl Search {
    pub fn new(time_limit: Duration) -> Self {
        Self { time_limit, is_rival: false }
    }

    /// The search fails at a task that it cannot do, such as ranking.
    async fn make_move(&self, turn: &Turn, context: &TurnContext<'_>) -> Result<Play> {
        let trials = context.trials;
        match &turn.task {
            Task::Propose | Task::Answer { .. } => {
                let attacks = &attacks_to_pass(turn);
                let screen = |patch: Patch| async move { trials.screen(&patch, attacks).await };
                self.propose(turn, trials.width(), screen, context.stream).await
            }
            Task::Attack { target, known, .. } => {
                let play =
                    attack::attack(&turn.case, trials.guard(), target.as_ref(), known, &turn.test_paths);
                // An example says what is right, and a difference only what was, so the examples go first.
                Ok(match (&play.reading.intent, target, &breakages(turn, known)[..]) {
                    (Intent::Move(Move::NoObjection), Some(target), found @ [_, ..]) => {
                        built_in::differences(found, target.id)
                    }
                    _ => play,
                })
            }
            Task::Rule { attack, on_snapshot, felled, .. } => {
                let finding = turn.findings.iter().find(|finding| finding.attack.id == attack.id);
                let before_change = finding.and_then(|finding| finding.before);
                attack::rule(&turn.case, attack, on_snapshot.as_ref(), before_change, felled)
            }
            Task::RuleOnAll(_) => Err(cannot_judge("tell whether a difference is meant")),
            Task::Rank { .. } => Err(cannot_judge("tell which of two patches is better")),
            Task::Advise { .. } | Task::Plan { .. } | Task::Write { .. } | Task::Check { .. } => {
                Err(Problem::new("the search seat cannot advise, plan or write new code").hint(ADD_A_MODEL))
            }
        }
    }
}

#[async_trait(?Send)]
impl Seat for Search {
    fn abilities(&self) -> Abilities {
        Abilities {
            reads_prompts: false,
            may_give_up: true,
            judges_any_work: false,
            separates_patches: false,
            can_be_own_rival: true,
            ..Abilities::MODEL
        }
    }

    async fn play(&self, turn: &Turn, context: &TurnContext<'_>) -> Played {
        Played::free(self.make_move(turn, context).await.map_err(SeatError::passing))
    }

    fn built_in(&self) -> Option<BuiltIn> {
        Some(BuiltIn::Search)
    }

    fn become_rival(&mut self) {
        self.is_rival = true;
    }
}

/// The calls that the patch under attack makes throw or hang. Another value is most often the fix itself.
fn breakages<'a>(turn: &'a Turn, known: &[Attack]) -> Vec<&'a ConfirmedDifference> {
    let is_new_breakage = |found: &&ConfirmedDifference| {
        matches!(found.difference.kind, DifferenceKind::NowThrows | DifferenceKind::NowHangs)
            && known.iter().all(|attack| attack.patch != found.test)
    };
    turn.differences.iter().filter(is_new_breakage).collect()
}

/// The tests, beside the repo's own, that a patch must pass to be worth proposing.
fn attacks_to_pass(turn: &Turn) -> Vec<Patch> {
    if let Task::Answer { blocking, .. } = &turn.task {
        return blocking.iter().map(|attack| attack.patch.clone()).collect();
    }
    let standing = turn.findings.iter().filter(|finding| finding.stands());
    standing.map(|finding| finding.attack.patch.clone()).collect()
}
