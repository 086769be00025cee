//! `rdebate apply` and `rdebate undo`.

use super::{complain, say};
use crate::history::{History, Journal};
use crate::problem::{Attempt, Problem, Result};
use crate::record::{AcceptAs, Event, Outcome, Patch};
use crate::{floor, patch, repo, report, text};

/// Nothing was written, or the commit failed.
const REFUSED: u8 = 1;

pub async fn apply(history: &History, name: &str, candidate: Option<String>, how: &AcceptAs) -> Result<u8> {
    history.accepts().recover()?;
    let folder = history.find(name)?;
    let (record, journal) = (Journal::record(&folder)?, Journal::open(&folder)?);
    let fixed = record.verdict.as_ref().filter(|verdict| verdict.outcome == Outcome::Fixed);
    let Some(candidate) = candidate.map(|id| id.to_uppercase()).or_else(|| fixed?.leader.clone()) else {
        let ended = record
            .verdict
            .as_ref()
            .map_or("has no verdict".into(), |verdict| format!("ended {}", verdict.outcome));
        let hint = match record.leader() {
            Some(leader) => format!("to write its best patch all the same, add --candidate {}", leader.id),
            None => "none of its candidates passes your tests".into(),
        };
        return Ok(refuse(&Problem::new(format!("debate {} {ended}", record.id)).hint(hint)));
    };
    // The debate's trees are gone, so a merged patch takes a trial of its own.
    let retest = async |merged: &Patch| {
        let path = folder.join("merged.patch");
        repo::write_whole(&path, &patch::git_diff(merged)).cannot(|| format!("write {}", path.display()))?;
        let command = record.opening.as_ref().map_or("", |opening| &opening.test_command);
        let words = [
            "rdebate",
            "run",
            "--test",
            command,
            "--patch",
            &path.to_string_lossy(),
            "--rounds",
            "0",
            "--apply",
        ];
        Err(Problem::new(format!("you have edited the files of {candidate} since it was tested")).hint(
            format!(
                "the changes merge; to test and write them: {}",
                shlex::try_join(words).unwrap_or_default()
            ),
        ))
    };
    let events = match floor::write_candidate(&record, history, &candidate, how, retest).await {
        Ok(events) => events,
        Err(problem) => return Ok(refuse(&problem)),
    };
    let mut status = 0;
    for event in events {
        match &event {
            Event::Accepted(accepted) => say(report::acceptance(accepted)),
            Event::Declined { problem } => status = refuse(problem),
            _ => {}
        }
        journal.append(&event)?;
    }
    Ok(status)
}

pub fn undo(history: &History) -> Result<u8> {
    let undone = match history.accepts().undo(None) {
        Ok(undone) => undone,
        Err(problem) => return Ok(refuse(&problem)),
    };
    say(text::plain(&format!(
        "Took back {} of debate {}: {}",
        undone.candidate,
        undone.debate,
        undone.paths.join(", ")
    )));
    // The files are back whether or not the debate's journal is still there to hear of it.
    if let Ok(journal) = history.find(&undone.debate).and_then(|folder| Journal::open(&folder)) {
        journal.append(&Event::Undone)?;
    }
    Ok(0)
}

fn refuse(problem: &Problem) -> u8 {
    complain(problem);
    REFUSED
}
