//! A debate from its snapshot to the user's last command.

use std::path::Path;
use std::sync::Arc;

use globset::{Glob, GlobSet};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};
use tokio::sync::{Semaphore, watch};

use super::admit::Proposal;
use super::commands::Interruption;
use super::{Floor, Log, verdict};
use crate::config::{Folders, Settings};
use crate::context::{Case, Leads, Templates};
use crate::history::{History, Journal};
use crate::patch::{self, Refusal};
use crate::problem::{Problem, Result};
use crate::record::{Cell, Command, Event, Opening, PATCH_FILE_AUTHOR, Patch, Record, Trial, Verdict};
use crate::repo::Snapshot;
use crate::seat::{Panel, Seat};
use crate::trial::Lab;

/// What the user has asked for.
pub struct Brief {
    pub settings: Settings,
    pub folders: Folders,
    pub history: History,
    pub complaint: Option<String>,
    pub test_command: String,
    /// Where it runs, from the repo's root.
    pub test_dir: String,
    /// The name and content of each `--patch` file.
    pub patch_files: Vec<(String, Vec<u8>)>,
    /// Whether someone is at the screen.
    pub is_attended: bool,
}

/// Holds a debate, and takes commands until their channel closes. An error means that it could not begin.
pub async fn hold(
    brief: Brief,
    protocol: impl AsyncFn(&Floor) -> Result<()>,
    events: UnboundedSender<Event>,
    commands: UnboundedReceiver<Command>,
) -> Result<()> {
    let (id, folder) = brief.history.begin()?;
    let journal = Journal::create(&folder)?;
    let log = Log {
        record: watch::Sender::new(Record::default()),
        journal,
        events,
        failure: watch::Sender::new(None),
    };
    log.emit(Event::Began { id });
    let held = conduct(brief, &folder, Arc::new(log), protocol, commands.into()).await;
    if held.is_err() {
        _ = std::fs::remove_dir_all(&folder);
    }
    held
}

async fn conduct(
    brief: Brief,
    folder: &Path,
    log: Arc<Log>,
    protocol: impl AsyncFn(&Floor) -> Result<()>,
    mut commands: super::commands::Inbox,
) -> Result<()> {
    let time_limit = brief.settings.time_limit;
    let halt = async {
        let mut failure = log.failure.subscribe();
        tokio::select! {
            Ok(failure) = failure.wait_for(Option::is_some) => failure.clone().unwrap_or_else(verdict::cancelled),
            () = tokio::time::sleep(time_limit.unwrap_or_default()), if time_limit.is_some() => {
                Problem::new("the time limit was reached").hint("raise --time-limit")
            }
        }
    };
    tokio::pin!(halt);

    let opened = tokio::select! {
        opened = open(brief, folder, log.clone()) => opened?,
        problem = &mut halt => Err(verdict::stopped_early(problem)),
        () = commands.cancelled() => Err(verdict::stopped_early(verdict::cancelled())),
    };
    let floor = match opened {
        Ok(floor) => floor,
        Err(verdict) => {
            log.emit(Event::Concluded(verdict));
            return Ok(());
        }
    };

    let ending = tokio::select! {
        biased;
        interruption = floor.serve_during(&mut commands) => interruption,
        problem = &mut halt => Interruption::Stop(problem),
        ended = protocol(&floor) => ended.map_or_else(Interruption::Stop, |()| Interruption::None),
    };
    floor.cancel_open_turns();
    floor.serve_after(ending, &mut commands).await;
    Ok(())
}

/// The floor, or the verdict where there is nothing to debate.
async fn open(brief: Brief, folder: &Path, log: Arc<Log>) -> Result<Result<Floor, Verdict>> {
    let Brief { settings, folders, history, complaint, test_command, test_dir, patch_files, is_attended } =
        brief;
    let allowed_edits = globs(&settings.allow_edit)?;
    let templates = Templates::load(&folders.config)?;
    let Panel { seats, mut notices } = match settings.rounds {
        0 => Panel { seats: Vec::new(), notices: Vec::new() },
        _ => Panel::assemble(&settings).await?,
    };
    if history.accepts().recover()? {
        notices.push("An earlier accept or undo had been cut off, and is now finished.".into());
    }
    let snapshot =
        Arc::new(Snapshot::take(&history.repo, &folder.join("snapshot"), &[&folders.data, &folders.cache])?);
    let patches = read_patches(&patch_files, &snapshot)?;
    let lab = Lab::open(snapshot.clone(), &test_command, &test_dir, &settings, &folders).await?;

    let opening = Opening {
        repo: snapshot.root.clone(),
        head: snapshot.head(),
        uncommitted_files: snapshot.uncommitted_files,
        complaint: complaint.clone(),
        test_command: test_command.clone(),
        test_dir: test_dir.clone(),
        protocol: settings.protocol.clone(),
        rounds: settings.rounds,
        seed: settings.seed,
        seats: seats.iter().map(|seat: &Seat| seat.info.clone()).collect(),
        sandbox: lab.confinement(),
    };
    log.emit(Event::Opened(opening.clone()));
    settings.notices.iter().cloned().chain(notices).for_each(|text| log.emit(Event::Notice { text }));
    if settings.step {
        log.emit(Event::Paused { next: None });
    }
    let baseline = match reproduce(&lab, &settings.failing, opening, &log).await? {
        Ok(baseline) => baseline,
        Err(verdict) => return Ok(Err(verdict)),
    };

    let words = format!("{test_command}\n{}", complaint.as_deref().unwrap_or_default());
    let leads = if seats.is_empty() {
        Leads::default()
    } else {
        Leads::find(&*snapshot, &lab.guard, &baseline, &words)
    };
    let case = Case {
        files: snapshot,
        complaint,
        test_command,
        test_dir,
        runner: lab.runner.name(),
        baseline,
        leads,
    };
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
        memory: std::sync::Mutex::default(),
    };
    floor.emit(Event::AttackPathChosen { path: floor.attack_path("u1") });
    for (name, whole) in patches {
        floor.enter_candidate(PATCH_FILE_AUTHOR, Proposal { whole, claim: Some(name), basis: None });
    }
    Ok(Ok(floor))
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
    Ok(Ok(found.trial))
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
