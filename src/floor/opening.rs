//! From a brief to a floor: the seats, the snapshot and the baseline trial.

use std::sync::Arc;

use globset::{Glob, GlobSet};
use tokio::sync::Semaphore;

use super::admit::Proposal;
use super::log::snapshot_folder;
use super::stage::Past;
use super::{Brief, Floor, Log, Memory, review, verdict};
use crate::context::{Case, Excerpt, Leads, Signs, Templates};
use crate::patch::{self, Refusal};
use crate::problem::{Problem, Result};
use crate::record::{Cell, Event, Opening, PATCH_FILE_AUTHOR, Patch, Record, Trial, Verdict};
use crate::repo::Snapshot;
use crate::seat::{self, Panel, Seat};
use crate::trial::Lab;

/// The floor, or the verdict where there is nothing to debate.
pub async fn open(brief: Brief, past: Past, log: Arc<Log>) -> Result<Result<Floor, Verdict>> {
    let (terms, is_fresh) = (brief.terms(), brief.is_fresh());
    let Brief {
        settings,
        folders,
        history,
        complaint,
        test_command,
        test_dir,
        patch_files,
        is_attended,
        review,
        ..
    } = brief;
    if test_command.trim().is_empty() {
        return Err(
            Problem::new("no test command was found").hint("give the one that you use, such as `make check`")
        );
    }
    let allowed_edits = globs(&settings.allow_edit)?;
    let templates = Templates::load(&folders.config)?;
    let Panel { mut seats, mut notices, offers } = match settings.rounds {
        0 => Panel::default(),
        _ => Panel::assemble(&settings).await?,
    };
    admit(&seats, is_attended, &log)?;
    if history.accepts().recover()? {
        notices.push("An earlier accept or undo had been cut off, and is now finished.".into());
    }
    let snapshot = if is_fresh { Snapshot::take } else { Snapshot::reopen };
    let folder = snapshot_folder(&log.folder);
    let mut snapshot = snapshot(&history.repo, &folder, &[&folders.data, &folders.cache])?;
    if let Some(what) = review.filter(|_| is_fresh) {
        log.emit(Event::ChangeEntered(review::gather(&what, &mut snapshot, &folder)?));
    }
    let change = log.read(|record| record.review.clone()).map(|review| review.change);
    let snapshot = Arc::new(snapshot);
    let patches = read_patches(&patch_files, &snapshot)?;
    let mut lab = Lab::open(snapshot.clone(), &test_command, &test_dir, &settings, &folders).await?;

    let mut opening = Opening {
        repo: snapshot.root.clone(),
        head: snapshot.head(),
        uncommitted_files: snapshot.uncommitted_files,
        complaint: complaint.clone(),
        test_command: test_command.clone(),
        test_dir: test_dir.clone(),
        protocol: if change.is_some() { "review".into() } else { settings.protocol.clone() },
        rounds: settings.rounds,
        seed: settings.seed,
        terms,
        seats: seats.iter().map(|seat: &Seat| seat.info.clone()).collect(),
        offers,
        sandbox: lab.confinement(),
    };
    log.emit(Event::Opened(opening.clone()));
    lab.aim = log.read(review::aim);
    settings.notices.iter().cloned().chain(notices).for_each(|text| log.emit(Event::Notice { text }));
    if settings.step {
        log.emit(Event::Paused { next: None });
    }
    let baseline = match reproduce(&lab, &settings.failing, opening.clone(), &log).await? {
        Ok(baseline) => baseline,
        Err(verdict) => return Ok(Err(verdict)),
    };

    let mut leads = Leads::default();
    if !seats.is_empty() {
        let places = change.as_ref().map(Leads::places).unwrap_or_default();
        let words = format!("{test_command}\n{places}{}", complaint.as_deref().unwrap_or_default());
        let signs = Signs { words, recent_paths: snapshot.recent_paths(), calls: lab.calls().await? };
        leads = Leads::find(&*snapshot, &lab.guard, &baseline, &signs);
        log.emit(Event::Suspected { suspects: leads.suspects.iter().map(Excerpt::suspect).collect() });
    }
    let case = Case {
        files: snapshot,
        complaint,
        test_command,
        test_dir,
        runner: lab.runner.name(),
        baseline,
        nothing_fails: log.read(Record::nothing_fails),
        change,
        leads,
    };
    if case.change.is_some() && case.nothing_fails && !seats.iter().any(|seat| seat.can_attack(&case)) {
        let cause = "no seat can attack this change: the built-in search needs examples in its doc comments";
        return Err(Problem::new(cause).hint("add a model with --seat, as in --seat ollama:qwen3:8b"));
    }
    if !seats.is_empty() && !settings.routes.is_empty() {
        let (routed, panel) = Panel::route(&settings, &case).await?;
        seats = panel.seats;
        admit(&seats, is_attended, &log)?;
        opening.seats = seats.iter().map(|seat| seat.info.clone()).collect();
        (opening.terms.seats, opening.terms.judge) = (routed.seats, routed.judge);
        log.emit(Event::Opened(Opening { sandbox: lab.confinement(), ..opening }));
        panel.notices.into_iter().for_each(|text| log.emit(Event::Notice { text }));
    }
    let floor = Floor {
        settings,
        log,
        seats,
        lab,
        case: Arc::new(case),
        templates,
        history,
        allowed_edits,
        is_attended,
        queue: tokio::sync::Mutex::default(),
        steps: Semaphore::new(0),
        memory: Memory { past, ..Memory::default() }.into(),
    };
    for (name, whole) in patches {
        floor.enter_candidate(PATCH_FILE_AUTHOR, Proposal { whole, claim: Some(name), basis: None });
    }
    floor.emit(Event::AttackPathChosen { path: floor.attack_path("u1") });
    Ok(Ok(floor))
}

fn admit(seats: &[Seat], is_attended: bool, log: &Log) -> Result<()> {
    seat::secrets(seats).iter().for_each(|secret| log.secrets.learn(secret));
    if !is_attended && seats.iter().any(|seat| seat.info.is_human()) {
        return Err(Problem::new("the `human` seat needs the screen")
            .hint("use `rdebate` in a terminal, without `run`"));
    }
    Ok(())
}

/// The baseline trial, if something fails in it.
async fn reproduce(
    lab: &Lab,
    picked: &[String],
    opening: Opening,
    log: &Arc<Log>,
) -> Result<Result<Trial, Verdict>> {
    log.emit(Event::TrialBegan { cell: Cell::BASELINE });
    let found = lab.baseline(picked, &log.live(Cell::BASELINE)).await?;
    if lab.confinement() != opening.sandbox {
        log.emit(Event::Opened(Opening { sandbox: lab.confinement(), ..opening }));
    }
    log.emit(Event::TrialEnded { cell: Cell::BASELINE, trial: found.trial.clone() });
    found.warning.into_iter().for_each(|text| log.emit(Event::Notice { text }));
    let Some(baseline) = found.baseline else { return Ok(Err(verdict::not_reproduced(&found.trial))) };
    log.emit(Event::Reproduced(baseline));
    Ok(Ok(log.secrets.mask_all(found.trial)))
}

fn globs(patterns: &[String]) -> Result<GlobSet> {
    let globs: Result<Vec<_>, _> =
        patterns.iter().map(|pattern| Glob::new(pattern.trim_start_matches("./"))).collect();
    globs.and_then(GlobSet::new).map_err(|error| {
        Problem::new(format!("--allow-edit: {error}"))
            .hint("give a pattern from the repo's root, such as 'tests/expected/*'")
    })
}

fn read_patches(files: &[(String, Vec<u8>)], snapshot: &Snapshot) -> Result<Vec<(String, Patch)>> {
    let read = |(name, diff): &(String, Vec<u8>)| match patch::from_diff(diff, snapshot) {
        Ok(applied) => Ok((name.clone(), applied.patch)),
        Err(Refusal(reason)) => Err(Problem::new(format!("{name} cannot be used: {reason}"))
            .hint("give a diff against the files as they are now, with paths from the repo's root")),
    };
    files.iter().map(read).collect()
}
