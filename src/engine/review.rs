//! What a review needs beside a debate: the change, and a way to run a finding again later.

use std::path::Path;
use std::sync::Arc;

use super::spec::{DebateSpec, Reviewed};
use crate::problem::{Attempt, Problem, Result};
use crate::prompt::Templates;
use crate::record::{Attack, Change, Files, Patch, Record, Review, ReviewOffer, ReviewTerms, Trial};
use crate::repo::{self, Snapshot};
use crate::secrets::is_secret_file;
use crate::trial::{Goal, Subject, TrialRunner, Trials};

/// What the user could have reviewed, if there is any such work and it is not too much.
pub fn offer(snapshot: &Snapshot) -> Option<ReviewOffer> {
    let base = repo::last_pushed(&snapshot.root);
    let (title, change) = work_since(base.as_deref(), snapshot).ok()?;
    (!change.is_empty()).then(|| ReviewOffer { title: title.into(), files: change.files.len() })
}

/// The title and the change.
fn work_since(base: Option<&str>, snapshot: &Snapshot) -> Result<(&'static str, Patch)> {
    let title = if base.is_some() { "unpushed work" } else { "uncommitted work" };
    Ok((title, repo::work_since(base, snapshot, is_secret_file)?))
}

/// Gives the snapshot, which is stored in `folder`, the change to be reviewed if it lacks it.
pub fn gather(what: &Reviewed, terms: ReviewTerms, snapshot: &mut Snapshot, folder: &Path) -> Result<Review> {
    let base = matches!(what, Reviewed::Unpushed).then(|| repo::last_pushed(&snapshot.root)).flatten();
    let (title, change) = match what {
        Reviewed::Uncommitted | Reviewed::Unpushed => work_since(base.as_deref(), snapshot)?,
        Reviewed::Recent(work) => ("the agent's work", work.change(snapshot, is_secret_file)?),
        Reviewed::Revisions(names) => {
            (&**names, repo::committed_change(snapshot, folder, names, is_secret_file)?)
        }
        Reviewed::PatchFile(name, diff) => {
            let mut applied = crate::patch::from_diff(diff, snapshot).map_err(|refusal| {
                Problem::new(format!("{name} cannot be used: {}", Templates::built_in().explain(&refusal)))
                    .hint("if your files have it already, review them without --patch")
            })?;
            snapshot.lay(&applied.patch, folder)?;
            applied.patch.files.retain(|path, _| !is_secret_file(path));
            (&**name, applied.patch)
        }
    };
    if change.is_empty() {
        return Err(Problem::new(format!("{title}: there is no change to review"))
            .hint("`rdebate review HEAD` takes the last commit, and `rdebate review main..` this branch"));
    }
    let messages = match (what, base) {
        (Reviewed::Revisions(names), _) => repo::commit_messages(&snapshot.root, names)?,
        (_, Some(base)) => repo::commit_messages(&snapshot.root, &format!("{base}.."))?,
        (_, None) => Vec::new(),
    };
    Ok(Review { title: title.into(), change, messages, terms })
}

/// What the debate in `record` has asked of the baseline.
pub fn goal(record: &Record) -> Goal {
    let may_reproduce = record.opening.as_ref().is_some_and(|opening| match opening.rounds {
        0 => opening.terms.has_diffs(),
        _ => opening.complaint.is_some() || opening.terms.has_attack_files,
    });
    match &record.review {
        Some(review) => Goal::Review { undo: review.change.reversed() },
        None if may_reproduce => Goal::Reproduce,
        None => Goal::Fix,
    }
}

/// Runs an attack of an earlier debate on the files as they are now.
pub async fn rerun(spec: &DebateSpec, attack: &Attack) -> Result<Trial> {
    let DebateSpec { settings, folders, history, .. } = spec;
    let folder = std::fs::create_dir_all(&folders.cache).and_then(|()| tempfile::tempdir_in(&folders.cache));
    let folder = folder.cannot(|| format!("write in {}", folders.cache.display()))?;
    let snapshot = Arc::new(Snapshot::take(&history.repo, folder.path(), &[&folders.data, &folders.cache])?);
    // Where the attack shares a file with code, its tests go into that file as it is now.
    let since = |(path, change): (&String, &Change)| {
        (path.clone(), Change { before: change.before.clone(), after: snapshot.read(path) })
    };
    let code = Patch { files: attack.patch.files.iter().map(since).collect() };
    let trials = TrialRunner::open(snapshot, &spec.test_command, &spec.test_dir, settings, folders).await?;
    trials.do_without_baseline();
    trials.try_entered(Subject::new(&code), attack, &None).await
}
