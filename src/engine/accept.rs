//! Rule 8: accept is the only write to the user's files.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::baseline;
use super::commit_message::commit_message;
use super::matrix::manifests_to_fetch;
use super::review;
use super::sink::snapshot_folder;
use super::spec::DebateSpec;
use super::state::Engine;
use crate::config::Folders;
use crate::problem::{Attempt, Problem, Result};
use crate::record::{
    AcceptAs, Acceptance, Baseline, Candidate, CandidateId, Cell, Column, Destination, Event, Patch, Record,
    Status,
};
use crate::repo::Snapshot;
use crate::rules::differences;
use crate::rules::user::acceptable;
use crate::store::History;
use crate::tamper;
use crate::trial::{Subject, TrialRunner, Trials};
use crate::workspace::Live;
use crate::{patch, repo};

/// Writes a candidate, and returns the events that say so. If any of the user's files `has_changed` since the
/// snapshot, `retest` has to pass the patch on the files as they now are.
pub async fn write_candidate(
    record: &Record,
    history: &History,
    id: CandidateId,
    how: &AcceptAs,
    has_changed: impl FnOnce() -> bool,
    retest: impl AsyncFnOnce(&Patch) -> Result<()>,
) -> Result<Vec<Event>> {
    let candidate = acceptable(record, id)?;
    let tested = if how.keep_attacks { with_attacks(record, candidate) } else { candidate.patch.clone() };
    let check = async |patch: &Patch, is_merged: bool| {
        if is_merged || record.is_partly_tried(id) || has_changed() { retest(patch).await } else { Ok(()) }
    };
    write(record, history, Some(id), &tested, how, &commit_message(record, candidate), check).await
}

/// Writes the tests of a review with no patch, and returns the events that say so. Those that show a fault or a
/// difference fail until the change is mended, so there is nothing to try first.
pub async fn write_tests(record: &Record, history: &History, how: &AcceptAs) -> Result<Vec<Event>> {
    let mut tests = Patch::default();
    for attack in record.tests_to_keep() {
        tests = repo::merge_patches(&tests, &attack.patch).unwrap_or(tests);
    }
    if tests.is_empty() {
        return Err(Problem::new(format!("review {} has no new test to keep", record.id))
            .hint(format!("`rdebate show {}` says what it found", record.id)));
    }
    write(record, history, None, &tests, how, "Add the tests of a review", async |_, _| Ok(())).await
}

/// `check` gets the patch as it would be written, and whether the user's edits had to be merged with it.
async fn write(
    record: &Record,
    history: &History,
    candidate: Option<CandidateId>,
    tested: &Patch,
    how: &AcceptAs,
    commit_message: &str,
    check: impl AsyncFnOnce(&Patch, bool) -> Result<()>,
) -> Result<Vec<Event>> {
    let mut accepted =
        Acceptance { candidate, paths: Vec::new(), merged: false, commit: None, patch_file: None };
    let subject = accepted.subject();
    if let Destination::PatchFile(path) = &how.destination {
        let saved =
            std::fs::File::create_new(path).and_then(|mut file| file.write_all(&patch::git_diff(tested)));
        saved
            .cannot(|| format!("save {}", path.display()))
            .map_err(|problem| problem.hint("choose another name"))?;
        return Ok(vec![Event::Accepted(Acceptance { patch_file: Some(path.clone()), ..accepted })]);
    }

    let patch = repo::onto_working_tree(&history.repo, tested)?;
    if patch.is_empty() {
        return Err(Problem::new(format!("your files already have {subject}"))
            .hint("`rdebate undo` takes an accept back"));
    }
    if how.destination == Destination::Commit {
        repo::check_committable(&history.repo, &patch)?;
    }
    accepted.merged = patch.files.iter().any(|(path, change)| tested.files.get(path) != Some(change));
    check(&patch, accepted.merged).await?;
    accepted.paths = patch.files.keys().cloned().collect();
    history.accepts().write(&record.id, &subject, patch.clone())?;
    let mut declined = None;
    if how.destination == Destination::Commit {
        match repo::commit(&history.repo, &patch, commit_message) {
            Ok(commit) => accepted.commit = Some(commit),
            Err(problem) => declined = Some(Event::Declined { problem }),
        }
    }
    Ok([Event::Accepted(accepted)].into_iter().chain(declined).collect())
}

/// The candidate with the attacks that it passes. Two that are one file are merged, or the later left out.
fn with_attacks(record: &Record, candidate: &Candidate) -> Patch {
    let mut tests = Patch::default();
    for attack in differences::worth_keeping(record, candidate.id) {
        let merged = repo::merge_patches(&tests, &attack.patch);
        tests = merged.unwrap_or(tests);
    }
    tamper::combine(&candidate.patch, &tests)
}

/// Refuses `merged` unless, on the files as they now are, it passes all that its candidate has passed.
async fn retest(
    trials: &dyn Trials,
    record: &Record,
    id: CandidateId,
    merged: &Patch,
    live: &Live,
) -> Result<()> {
    let candidate = acceptable(record, id)?;
    let fetch = manifests_to_fetch(trials.guard(), candidate);
    let subject = Subject { patch: merged, fetch: &fetch, is_on_disk: true };
    let refuse = |what: &str, summary: &str| {
        let (subject, remedy) = if record.is_partly_tried(id) {
            ("", "choose another candidate")
        } else {
            (" with your edits", "take your edits back")
        };
        Problem::new(format!("{id}{subject} does not pass {what}: {summary}"))
            .hint(format!("nothing was written; {remedy}, or hold a new debate"))
    };
    let trial = trials.try_own_command(subject, live).await?;
    if trial.status != Status::Passed {
        return Err(refuse("your tests", &trial.summary));
    }
    for attack in record.survived(candidate.id) {
        let trial = trials.try_entered(subject, attack, &None).await?;
        if trial.status != Status::Passed {
            return Err(refuse(&attack.id.to_string(), &trial.summary));
        }
    }
    Ok(())
}

/// Does what [`retest`] does for a debate that is no longer running. Its baseline is run again first.
pub async fn retest_stored(
    spec: &DebateSpec,
    record: &Record,
    id: CandidateId,
    merged: &Patch,
) -> Result<()> {
    let DebateSpec { settings, folders, history, .. } = spec;
    let snapshot = Arc::new(reopen(history, folders, record)?);
    let mut trials =
        TrialRunner::open(snapshot, &spec.test_command, &spec.test_dir, settings, folders).await?;
    trials.goal = review::goal(record);
    baseline::recall(spec, &mut trials);
    // The names themselves may change from run to run.
    let failing = |baseline: &Option<Baseline>| {
        baseline.as_ref().map(|found| (found.nothing_fails, found.failing.len()))
    };
    if failing(&trials.baseline(&settings.failing, &None).await?.baseline) != failing(&record.baseline) {
        return Err(Problem::new("the tests no longer fail on the debate's snapshot as they did")
            .hint("nothing was written; hold a new debate"));
    }
    retest(&trials, record, id, merged, &None).await
}

fn reopen(history: &History, folders: &Folders, record: &Record) -> Result<Snapshot> {
    let folder = snapshot_folder(&history.find(&record.id)?);
    Snapshot::reopen(&history.repo, &folder, &[&folders.data, &folders.cache])
}

/// This is for a debate that is no longer running. A snapshot that cannot be compared counts as changed.
pub fn have_files_changed(history: &History, folders: &Folders, record: &Record) -> bool {
    reopen(history, folders, record).ok().is_none_or(|snapshot| has_user_edits(&snapshot))
}

/// A file that was only touched, as by a stash and its pop, has not changed.
fn has_user_edits(snapshot: &Snapshot) -> bool {
    let is_same = |(path, copy): (&PathBuf, &Option<PathBuf>)| {
        let before = copy.as_deref().map_or(Ok(None), repo::read_file);
        matches!((before, repo::read_file(&snapshot.root.join(path))), (Ok(before), Ok(now)) if before == now)
    };
    !snapshot.user_edits(Duration::ZERO).is_ok_and(|edits| edits.iter().all(is_same))
}

pub fn retest_notice(record: &Record, id: CandidateId) -> String {
    if record.is_partly_tried(id) {
        return format!("{id} has met only some of your tests. Running all of them first.");
    }
    format!("Your files have changed since the snapshot. Testing {id} again with them.")
}

/// Writes a candidate of the debate that is running.
pub async fn accept(
    engine: &Engine,
    history: &History,
    snapshot: &Snapshot,
    id: CandidateId,
    how: &AcceptAs,
) -> Result<()> {
    let record = engine.read(Record::clone);
    let retest = async |merged: &Patch| {
        engine.sink.notice(retest_notice(&record, id));
        retest(&*engine.trials, &record, id, merged, &engine.sink.live(Cell::new(id, Column::YourTests)))
            .await
    };
    let events = write_candidate(&record, history, id, how, || has_user_edits(snapshot), retest).await?;
    engine.sink.emit_all(events);
    Ok(())
}
