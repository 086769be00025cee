//! The plays of seats that need no model. Each is a typed move, with a text in the form of a model's reply for
//! people to read and for training rows. The debate never reads that text back.

use serde_json::{Value, json};

use super::play::Play;
use crate::patch::git_diff;
use crate::record::{
    Answer, AttackId, AttackState, Attacks, CandidateId, ConfirmedDifference, Move, Patch, Proposal,
    TestClaim,
};
use crate::reply::{Intent, Reading};
use crate::tamper::Guard;
use crate::text::decode;

/// What a seat says for its patch or its tests.
pub struct Reasons {
    pub claim: String,
    pub basis: String,
}

pub fn patch(patch: Patch, Reasons { claim, basis }: Reasons) -> Play {
    let answer = shown(&claim, &patch, json!({ "move": "patch", "claim": claim, "basis": basis }));
    let proposal = Proposal { whole: patch, claim: Some(claim.clone()), basis: Some(basis) };
    Play { answer, reading: Reading::new(Intent::Move(Move::Patch(proposal)), Some(claim)) }
}

/// `guard` parts `tests` into attacks, and holds them to the rules for any seat's tests.
pub fn attacks(
    prose: &str,
    tests: &Patch,
    target: Option<CandidateId>,
    reasons: Reasons,
    guard: &Guard,
) -> Play {
    let Reasons { claim, basis } = reasons;
    let answer =
        shown(prose, tests, json!({ "move": "attack", "target": target, "claim": claim, "basis": basis }));
    let intent = match guard.attacks(tests) {
        Ok(tests) => Intent::Move(Move::Attacks(Attacks {
            tests,
            claim: Some(claim.clone()),
            basis: Some(basis),
            ..Attacks::default()
        })),
        Err(refusal) => Intent::Refused(refusal),
    };
    Play { answer, reading: Reading::new(intent, Some(claim)) }
}

/// Brings what the behaviour diff has found as attacks, on which someone then has to rule.
pub fn differences(found: &[&ConfirmedDifference], target: CandidateId) -> Play {
    let lines: Vec<_> = found.iter().map(|each| each.difference.to_string()).collect();
    let (claim, basis) = (lines.join("; "), "the old behaviour");
    let own = |each: &&ConfirmedDifference| TestClaim {
        claim: Some(each.difference.to_string()),
        difference: Some(each.difference.clone()),
        ..TestClaim::default()
    };
    let tests: Vec<_> = found.iter().map(|each| each.test.clone()).collect();
    let answer = shown(
        "These calls returned before the patch, and no longer do.",
        &tests.iter().fold(Patch::default(), |all, test| all.then(test)),
        json!({ "move": "attack", "target": target, "claim": claim, "basis": basis }),
    );
    let attacks = Attacks {
        tests,
        basis: Some(basis.into()),
        each: found.iter().map(own).collect(),
        ..Attacks::default()
    };
    Play { answer, reading: Reading::new(Intent::Move(Move::Attacks(attacks)), Some(claim)) }
}

pub fn no_objection(prose: &str, claim: Option<&str>) -> Play {
    let mut closing = json!({ "move": "no_objection" });
    if let Some(claim) = claim {
        closing["claim"] = claim.into();
    }
    let reading = Reading::new(Intent::Move(Move::NoObjection), claim.map(String::from));
    Play { answer: shown(prose, &Patch::default(), closing), reading }
}

pub fn ruling(attack: AttackId, state: AttackState, reason: String) -> Play {
    let word = if state == AttackState::Standing { "stands".into() } else { state.to_string() };
    let answer = shown(
        &reason,
        &Patch::default(),
        json!({ "move": "ruling", "target": attack, "ruling": word, "claim": reason }),
    );
    Play {
        answer,
        reading: Reading::new(
            Intent::Move(Move::Ruling { state, reason: Some(reason.clone()) }),
            Some(reason),
        ),
    }
}

fn shown(prose: &str, patch: &Patch, closing: Value) -> Answer {
    let diff = decode(&git_diff(patch)).into_owned();
    let edits = if patch.is_empty() { String::new() } else { format!("```diff\n{diff}```\n\n") };
    Answer { text: format!("{prose}\n\n{edits}```json\n{closing}\n```\n"), ..Answer::default() }
}
