//! `rdebate apply` and `rdebate undo`.

use std::path::Path;

use super::console::{complain, say};
use super::options::Options;
use super::resume;
use super::workplace::Workplace;
use crate::config::{Settings, SettingsLayer};
use crate::problem::{Problem, Result};
use crate::record::{AcceptAs, Event, Outcome, Patch, Record};
use crate::store::{History, Journal, Learning};
use crate::{engine, report, text};

/// The exit status when nothing was written, or the commit failed.
const REFUSED: u8 = 1;

pub async fn apply(place: &Workplace, name: &str, candidate: Option<String>, how: &AcceptAs) -> Result<u8> {
    let history = &place.history;
    history.accepts().recover()?;
    let folder = history.find(name)?;
    let record = Journal::record(&folder)?;
    let journal = Journal::open(&folder)?;
    let fixed =
        record.verdict.as_ref().filter(|verdict| matches!(verdict.outcome, Outcome::Fixed | Outcome::Faulty));
    let named = match candidate.map(|id| id.parse().map_err(|_| id.to_uppercase())).transpose() {
        Ok(named) => named,
        Err(unknown) => return Ok(refuse(&Problem::new(format!("there is no candidate {unknown}")))),
    };
    let Some(candidate) = named.or_else(|| fixed?.leader) else {
        if record.review.is_some() && how.keep_attacks {
            let written = engine::write_tests(&record, history, how).await;
            let was_written = written.is_ok();
            let status = conclude(written, history, &folder, &journal)?;
            if was_written {
                warn_of_failing_tests(&record);
            }
            return Ok(status);
        }
        let ended = record
            .verdict
            .as_ref()
            .map_or("has no verdict".into(), |verdict| format!("ended {}", verdict.outcome));
        let hint = match record.leader() {
            Some(leader) => format!("to write its best patch all the same, add --candidate {}", leader.id),
            None if record.review.is_some() && !record.tests_to_keep().is_empty() => {
                "it has no patch; to write its tests alone, add --keep-attacks".into()
            }
            None if record.candidates.is_empty() && record.review.is_some() => "it has no patch".into(),
            None => "none of its candidates passes your tests".into(),
        };
        return Ok(refuse(&Problem::new(format!("debate {} {ended}", record.id)).hint(hint)));
    };
    let retest = async |merged: &Patch| {
        say(engine::retest_notice(&record, candidate));
        let spec = resume::spec(place, &record.id, &Options::default(), None, false)?;
        let retested = engine::retest_stored(&spec, &record, candidate, merged).await;
        let secrets = history.secrets(&spec.test_command)?;
        retested.map_err(|problem| secrets.clean_all(problem))
    };
    let has_changed = || engine::have_files_changed(history, &place.folders, &record);
    let written = engine::write_candidate(&record, history, candidate, how, has_changed, retest).await;
    conclude(written, history, &folder, &journal)
}

fn warn_of_failing_tests(record: &Record) {
    let failing = record.tests_to_keep().into_iter().filter(|attack| record.is_exposed_by(attack));
    let failing: Vec<_> = failing.map(|attack| attack.id.to_string()).collect();
    if !failing.is_empty() {
        say(format_args!(
            "The change fails {}. Mend it, or delete the tests of what is meant.",
            text::some_of(&failing)
        ));
    }
}

/// Tells the user and the journal what was written, and returns the exit status.
fn conclude(written: Result<Vec<Event>>, history: &History, folder: &Path, journal: &Journal) -> Result<u8> {
    let events = match written {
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
    learn(history, folder);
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
    let Ok(folder) = history.find(&undone.debate) else { return Ok(0) };
    if let Some(commit) = Journal::record(&folder).ok().and_then(|record| record.accepted?.commit) {
        say(format_args!("The commit stays, as your branches are yours: {commit:.12}."));
    }
    if let Ok(journal) = Journal::open(&folder) {
        journal.append(&Event::Undone)?;
        learn(history, &folder);
    }
    Ok(0)
}

/// The files are written by now, so a failure here changes no exit status.
fn learn(history: &History, debate: &Path) {
    let settings = Settings::load(Some(&history.repo.root), SettingsLayer::default());
    let learnt =
        settings.and_then(|settings| history.learn(&Journal::record(debate)?, Learning::of(&settings)));
    if let Err(problem) = learnt {
        say(text::plain(&format!("Ratings and notes were not kept: {}", problem.cause)));
    }
}

fn refuse(problem: &Problem) -> u8 {
    complain(problem);
    REFUSED
}
