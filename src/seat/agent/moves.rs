//! What a turn puts in an agent's copy, and the move that the copy holds at the turn's end.

use super::scratch::{remove_scratch, without_leftovers};
use crate::patch::Refusal;
use crate::prompt::{Task, Turn};
use crate::record::{Attacks, Move, Patch, Proposal};
use crate::reply::{Intent, Reading};
use crate::tamper::{self, Guard};
use crate::text;

const CLAIM_BYTES: usize = 400;

/// What the copy has on top of the snapshot when the turn begins.
pub fn starting_patch(task: &Task) -> Patch {
    match task {
        Task::Answer { latest, blocking, .. } => {
            blocking.iter().fold(latest.patch.clone(), |patch, attack| tamper::combine(&patch, &attack.patch))
        }
        Task::Attack { target: Some(target), .. } => target.patch.clone(),
        _ => Patch::default(),
    }
}

/// An agent's copy at the end of a turn.
pub struct LeftCopy<'a> {
    pub turn: &'a Turn,
    pub guard: &'a Guard,
    /// Both patches are against the snapshot.
    pub laid: &'a Patch,
    pub changes: Patch,
}

impl LeftCopy<'_> {
    /// This is `None` if the copy holds no work of the kind that the turn asks for. `said` is the reading of the
    /// agent's `last_words`.
    pub fn reading(self, said: &Reading, last_words: &str) -> Option<Reading> {
        let claim = said.claim.clone().or_else(|| last_paragraph(last_words));
        let changes = without_leftovers(self.changes.clone(), self.guard);
        let mut remarks = Vec::new();
        let made = match &self.turn.task {
            Task::Propose | Task::Answer { .. } => Move::Patch(Proposal {
                whole: self.patch(changes, &mut remarks)?,
                claim: claim.clone(),
                basis: None,
            }),
            Task::Attack { .. } => match self.tests(changes)? {
                Ok(tests) => Move::Attacks(Attacks {
                    tests,
                    claim: claim.clone(),
                    severity: said.severity,
                    ..Attacks::default()
                }),
                Err(refusal) => return Some(Reading::new(Intent::Refused(refusal), None)),
            },
            _ => return None,
        };
        Some(Reading { intent: Intent::Move(made), claim, remarks, ..*said })
    }

    fn patch(&self, mut changes: Patch, remarks: &mut Vec<String>) -> Option<Patch> {
        let case = &self.turn.case;
        let scratch = remove_scratch(&mut changes, &*case.files, self.guard, &case.baseline.output);
        if !scratch.is_empty() {
            remarks.push(format!("left out of the patch, as nothing needs it: {}", text::some_of(&scratch)));
        }
        if changes == *self.laid {
            return None;
        }
        // Others' attacks were there to be run. Whatever has become of them is no part of the patch.
        if let Task::Answer { blocking, .. } = &self.turn.task {
            let given = blocking.iter().flat_map(|attack| attack.patch.files.keys());
            for path in given.filter(|path| self.guard.guards(path)) {
                if changes.files.get(path).is_some_and(|change| change.before.is_none()) {
                    changes.files.remove(path);
                }
            }
        }
        Some(changes)
    }

    fn tests(&self, mut changes: Patch) -> Option<Result<Vec<Patch>, Refusal>> {
        changes.files.retain(|path, change| self.laid.files.get(path) != Some(change));
        let tests = self.guard.take_apart(&changes).attacks;
        if !tests.is_empty() {
            return Some(Ok(tests));
        }
        // A test that the runner would not find must not pass for having no objection.
        changes.files.retain(|_, change| {
            change.before.is_none()
                && change.after.as_ref().is_some_and(|it| tamper::looks_like_a_test(&it.bytes))
        });
        (!changes.is_empty()).then(|| self.guard.attacks(&changes))
    }
}

/// The move of an agent that has ended its turn with no work in its copy, and whose words read as `said`.
pub fn without_work(task: &Task, said: Reading, last_words: &str) -> Reading {
    let intent = match (task, &said.intent) {
        (_, Intent::Move(_)) => return said,
        (Task::Attack { .. } | Task::Answer { survives: true, .. }, _) => Intent::Move(Move::NoObjection),
        (Task::Propose | Task::Answer { .. }, _) => Intent::Refused(Refusal::NoChange),
        _ => return said,
    };
    Reading::new(intent, last_paragraph(last_words))
}

fn last_paragraph(words: &str) -> Option<String> {
    let paragraph = words.trim().rsplit("\n\n").find(|paragraph| !paragraph.contains("```"))?;
    let line = Vec::from_iter(paragraph.split_whitespace()).join(" ");
    (!line.is_empty()).then(|| text::head_and_tail(&line, CLAIM_BYTES))
}
