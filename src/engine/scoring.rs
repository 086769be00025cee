//! Tries replies from outside a debate on its case, by the same rules, and enters none of them.

use super::state::Engine;
use super::turn_input::turn_input;
use super::{matrix, turns};
use crate::limits::ATTACKS_PER_TURN;
use crate::patch;
use crate::problem::Result;
use crate::prompt::TurnOptions;
use crate::record::{Job, Move, Patch, Status};
use crate::reply::{self, Intent};
use crate::rules::Ask;
use crate::rules::flags::{self, made_up};
use crate::trial::Subject;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    /// A patch passes, or an attack fells a wrong patch and spares the right ones.
    Passed,
    Failed,
    /// An attack spares the right patch, and the wrong ones too.
    Harmless,
    Disputed,
    Unusable,
}

pub struct ScoredReply {
    pub fate: Fate,
    pub summary: String,
    /// A sentence for each file or name in the reply that does not exist.
    pub made_up: Vec<String>,
}

pub async fn score_patch(engine: &Engine, reply: &str, attacks: &[Patch]) -> Result<ScoredReply> {
    let proposal = match read(engine, Job::PROPOSE, reply) {
        Some(Intent::Move(Move::Patch(proposal))) => proposal,
        other => return Ok(untried(engine, other)),
    };
    let admitted = engine.read(|record| engine.gate().admit(record, &proposal.whole));
    let patch = &admitted.patch;
    let subject = Subject::new(patch);
    let trial = matrix::try_users_tests(engine, subject, admitted.held.as_ref(), &None).await?;
    let files = &*engine.case.files;
    let mut made_up =
        made_up::files(proposal.claim.as_deref().unwrap_or_default(), &*patch::patched(files, patch), patch);
    if trial.status != Status::Passed {
        made_up.extend(made_up::names(patch, &trial, &engine.case.baseline.output));
        return Ok(ScoredReply { fate: Fate::Failed, summary: trial.summary, made_up });
    }
    if let Some(flag) = flags::special_cases(files, engine.trials.guard(), patch, attacks).first() {
        return Ok(ScoredReply { fate: Fate::Failed, summary: format!("it {flag}"), made_up });
    }
    for attack in attacks {
        if engine.trials.try_attack(subject, attack, &None).await?.status != Status::Passed {
            return Ok(ScoredReply {
                fate: Fate::Failed,
                summary: "it fails a standing attack".into(),
                made_up,
            });
        }
    }
    Ok(ScoredReply { fate: Fate::Passed, summary: trial.summary, made_up })
}

pub async fn score_attack(
    engine: &Engine,
    reply: &str,
    right: &Patch,
    wrong: &[Patch],
) -> Result<ScoredReply> {
    let attacks = match read(engine, Job::AttackBlind, reply) {
        Some(Intent::Move(Move::Attacks(attacks))) => attacks,
        other => return Ok(untried(engine, other)),
    };
    let words = [attacks.claim, attacks.basis].map(Option::unwrap_or_default).join("\n");
    let mut made_up = Vec::new();
    let mut spares_right = true;
    let mut fells_wrong = false;
    for test in attacks.tests.iter().take(ATTACKS_PER_TURN) {
        let on_right = engine.trials.try_attack(Subject::new(right), test, &None).await?;
        made_up.extend(made_up::files(&words, &*engine.case.files, test));
        made_up.extend(made_up::names(test, &on_right, &engine.case.baseline.output));
        spares_right &= on_right.status == Status::Passed;
        for patch in wrong {
            if spares_right && !fells_wrong {
                fells_wrong =
                    engine.trials.try_attack(Subject::new(patch), test, &None).await?.status.is_failure();
            }
        }
    }
    made_up.sort();
    made_up.dedup();
    let (fate, summary) = match (spares_right, fells_wrong) {
        (true, true) => (Fate::Passed, "it fells a wrong patch and spares the right one"),
        (true, false) => (Fate::Harmless, "it fells no wrong patch"),
        (false, _) => (Fate::Failed, "the right patch does not pass it"),
    };
    Ok(ScoredReply { fate, summary: summary.into(), made_up })
}

/// Reads `reply` as the first seat's one reply to `job`.
fn read(engine: &Engine, job: Job, reply: &str) -> Option<Intent> {
    // No stage is replayed for a reply from outside, so the record has to be the whole one.
    engine.replay.go_live(&engine.sink);
    let ask = Ask::new('A', job);
    let turn = turn_input(engine, &ask, TurnOptions::ONE_REPLY, Vec::new())?;
    let reading = reply::interpret(&turn, reply, engine.trials.guard(), &engine.sink.secrets);
    Some(turns::checked(engine, &ask.job, reading.intent))
}

fn untried(engine: &Engine, intent: Option<Intent>) -> ScoredReply {
    let (fate, summary) = match intent {
        Some(Intent::Move(Move::Dispute { .. })) => (Fate::Disputed, "it disputes a test".into()),
        Some(Intent::Refused(refusal)) => (Fate::Unusable, turns::reason_for(engine, &refusal)),
        _ => (Fate::Unusable, "it holds nothing to run".into()),
    };
    ScoredReply { fate, summary, made_up: Vec::new() }
}
