//! A repo's short notes of what the user ruled and accepted, for later debates about the same code.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::stored;
use crate::limits::KEPT_NOTES;
use crate::problem::{Problem, Result};
use crate::record::{Arbiter, AttackState, Candidate, Record, sha256};
use crate::text;

const FORMAT: u32 = 1;
const WORDS_CHARS: usize = 200;
/// A note is relevant if it is about a file of one of the first `SUSPECTS` suspects. A seat gets `TOLD`
/// notes.
const SUSPECTS: usize = 5;
const TOLD: usize = 5;

pub struct RepoNotes(PathBuf);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct RepoNote {
    /// The id is the same for the same words, whatever their case and spacing.
    pub id: String,
    pub text: String,
    /// The files that the note is about.
    pub paths: Vec<String>,
    /// The ids of the debates that the note was learnt from.
    pub debates: BTreeSet<String>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct NotesFile {
    /// The oldest note comes first.
    notes: Vec<RepoNote>,
    /// The ids of deleted notes, each with a debate that must not bring the note back.
    deleted: BTreeSet<(String, String)>,
}

impl RepoNotes {
    pub(super) fn in_folder(folder: &Path) -> Self {
        Self(folder.join("notes.json"))
    }

    pub fn all(&self) -> Result<Vec<RepoNote>> {
        Ok(stored::read::<NotesFile>(&self.0, FORMAT)?.notes)
    }

    /// The texts of the newest notes about the files of the debate's likeliest suspects.
    pub fn relevant_to(&self, record: &Record) -> Result<Vec<String>> {
        let is_about =
            |note: &RepoNote| record.suspects.iter().take(SUSPECTS).any(|it| note.paths.contains(&it.path));
        let is_own = |note: &RepoNote| note.debates.contains(&record.id);
        let relevant = self.all()?.into_iter().rev().filter(|note| is_about(note) && !is_own(note));
        Ok(relevant.take(TOLD).map(|note| note.text).collect())
    }

    /// Deletes all of these notes, or none of them if an id is unknown.
    pub fn delete(&self, ids: &[String]) -> Result<()> {
        stored::update(&self.0, FORMAT, |file: &mut NotesFile| {
            if let Some(id) =
                ids.iter().find(|id| file.notes.iter().all(|note| !note.id.eq_ignore_ascii_case(id)))
            {
                return Err(
                    Problem::new(format!("there is no note `{id}`")).hint("`rdebate notes` lists them")
                );
            }
            for note in
                file.notes.extract_if(.., |note| ids.iter().any(|id| note.id.eq_ignore_ascii_case(id)))
            {
                file.deleted.extend(note.debates.into_iter().map(|debate| (note.id.clone(), debate)));
            }
            Ok(())
        })
    }

    pub(super) fn learn(&self, record: &Record) -> Result<()> {
        let learnt = notes_from(record);
        if learnt.is_empty() && !self.0.exists() {
            return Ok(());
        }
        stored::update(&self.0, FORMAT, |NotesFile { notes, deleted }| {
            for note in notes.iter_mut() {
                _ = note.debates.remove(&record.id);
            }
            for mut note in
                learnt.into_iter().filter(|note| !deleted.contains(&(note.id.clone(), record.id.clone())))
            {
                note.debates
                    .extend(notes.extract_if(.., |old| old.id == note.id).flat_map(|old| old.debates));
                notes.push(note);
            }
            notes.retain(|note| !note.debates.is_empty());
            notes.drain(..notes.len().saturating_sub(KEPT_NOTES));
            Ok(())
        })
    }
}

fn notes_from(record: &Record) -> Vec<RepoNote> {
    let note = |text: String, paths: Vec<String>| {
        let letters: String = text.to_lowercase().chars().filter(|c| !c.is_whitespace()).collect();
        RepoNote {
            id: sha256(letters.as_bytes())[..6].into(),
            text,
            paths,
            debates: [record.id.clone()].into(),
        }
    };
    let paths_of = |candidate: &Candidate| candidate.patch.files.keys().cloned().collect::<Vec<_>>();
    let mut all = Vec::new();
    for candidate in &record.candidates {
        let paths = paths_of(candidate);
        let claim = quoted_after(candidate.claim.as_ref(), ": ").unwrap_or_default();
        if let Some(reason) = quoted_after(candidate.veto.as_ref(), ". The reason: ") {
            all.push(note(format!("The user vetoed a patch to {}{claim}{reason}.", paths.join(", ")), paths));
        } else if record.accepted.as_ref().is_some_and(|accepted| accepted.candidate == Some(candidate.id)) {
            let failing = record.baseline.iter().flat_map(|baseline| &baseline.failing).next();
            let test = quoted_after(failing, " for ").unwrap_or_default();
            all.push(note(format!("The user accepted a fix to {}{test}{claim}.", paths.join(", ")), paths));
        }
    }
    for attack in record.attacks.iter().filter(|attack| attack.ruled_by == Some(Arbiter::User)) {
        let ruling = match attack.state {
            AttackState::Open => continue,
            AttackState::Struck if attack.difference.is_some() => {
                "holds on to behaviour that is meant to change"
            }
            AttackState::Standing => "is right",
            AttackState::Unrelated => "shows another fault",
            _ => "is wrong",
        };
        let claim = quoted_after(attack.claim.as_ref(), ": ");
        let reason = quoted_after(attack.reason.as_ref(), ". The reason: ");
        let felled = record.candidates.iter().filter(|candidate| record.fails(candidate, attack));
        let paths = felled.flat_map(paths_of).chain(record.suspects.first().map(|first| first.path.clone()));
        if claim.is_some() || reason.is_some() {
            let text = format!(
                "The user ruled that a test {ruling}{}{}.",
                claim.unwrap_or_default(),
                reason.unwrap_or_default()
            );
            all.push(note(text, paths.collect::<BTreeSet<_>>().into_iter().collect()));
        }
    }
    all
}

/// `words` on one short line, after `lead`. Blank words give `None`.
fn quoted_after(words: Option<&String>, lead: &str) -> Option<String> {
    let line = text::plain(words?).split_whitespace().collect::<Vec<_>>().join(" ");
    let short: String = line.trim_end_matches('.').chars().take(WORDS_CHARS).collect();
    (!short.is_empty()).then(|| format!("{lead}{short}"))
}
