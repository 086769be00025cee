//! Prepares a debate: the seats, the snapshot, the baseline trial and the case.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use globset::{Glob, GlobSet};

use super::handed_in::HandedIn;
use super::protocol::Protocol;
use super::replay::Replay;
use super::seating::Seating;
use super::sink::{EventSink, snapshot_folder};
use super::spec::{DebateSpec, Start};
use super::state::{Engine, RunState};
use super::{baseline, forecast, review};
use crate::config::Settings;
use crate::problem::{Problem, Result};
use crate::prompt::{Case, Templates};
use crate::record::{Event, Opening, Outcome, Record, Status, Trial, Verdict};
use crate::repo::Snapshot;
use crate::rules::Roster;
use crate::seat::Panel;
use crate::suspects::{Excerpt, Missing, Signs, Suspects};
use crate::trial::TrialRunner;

pub enum Prepared {
    Ready {
        engine: Box<Engine>,
        snapshot: Arc<Snapshot>,
    },
    /// There is nothing to debate.
    Over(Verdict),
}

/// `folder` is where the debate is stored.
pub async fn prepare(
    mut spec: DebateSpec,
    protocol: &dyn Protocol,
    folder: &Path,
    replay: Replay,
    sink: Arc<EventSink>,
) -> Result<Prepared> {
    if spec.test_command.trim().is_empty() {
        return Err(
            Problem::new("no test command was found").hint("give the one that you use, such as `make check`")
        );
    }
    let is_review = spec.review.is_some() || sink.read(|record| record.review.is_some());
    let needs_seats = protocol.needs_seats();
    let protocol = Some(protocol).filter(|_| !is_review);
    if let Some(most) = protocol.and_then(Protocol::most_rounds) {
        let settings = &mut spec.settings;
        settings.rounds =
            if settings.origins.contains_key("rounds") { settings.rounds.min(most) } else { most };
    }
    let DebateSpec { settings, folders, history, test_command, test_dir, .. } = &spec;
    let allowed_edits = globs(&settings.allow_edit)?;
    let templates = Templates::load(&folders.config)?;
    let seating = Seating { spec: &spec, protocol, sink: &sink };
    let panel = if needs_seats { seating.before_case().await? } else { Panel::default() };
    let mut notices = [&settings.notices[..], &panel.notices].concat();
    notices.extend(services_notice(settings));
    if history.accepts().recover()? {
        notices.push("An earlier accept or undo had been cut off, and is now finished.".into());
    }
    let snapshot = Arc::new(snapshot(&spec, folder, &sink)?);
    let mut trials = TrialRunner::open(snapshot.clone(), test_command, test_dir, settings, folders).await?;
    let handed_in = HandedIn::read(&spec, &snapshot, &trials.guard, &templates)?;

    let opening = Opening {
        repo: snapshot.root.clone(),
        head: snapshot.head(),
        uncommitted_files: snapshot.uncommitted_files,
        complaint: spec.complaint.clone(),
        test_command: test_command.clone(),
        test_dir: test_dir.clone(),
        protocol: if is_review { "review".into() } else { settings.protocol.clone() },
        rounds: settings.rounds,
        needs_skeptic: settings.rounds > 0 && protocol.is_some_and(Protocol::attacks),
        seed: settings.seed,
        terms: sink.read(|record| spec.terms(record.opening.as_ref().map(|earlier| &earlier.terms))),
        seats: panel.seats.iter().map(|seat| seat.info.clone()).collect(),
        offers: panel.offers.clone(),
        sandbox: trials.confinement(),
    };
    sink.emit(Event::Opened(opening));
    trials.goal = sink.read(review::goal);
    notices.into_iter().for_each(|text| sink.notice(text));
    if settings.step {
        sink.emit(Event::Paused { next: None });
    }
    let has_start_page = spec.start == Start::AfterConfirmation;
    if has_start_page {
        sink.emit(Event::Forecast { turns: forecast::of(&spec, &panel.seats).await });
    }
    baseline::recall(&spec, &mut trials);
    let trials = Rc::new(trials);
    let (baseline, rest_of_baseline) = match baseline::reproduce(&spec, &trials, &sink).await? {
        Ok(found) => found,
        Err(verdict) => {
            if has_start_page && verdict.outcome == Outcome::NotReproduced {
                ask_what_to_do(&spec, &snapshot, &sink);
            }
            return Ok(Prepared::Over(verdict));
        }
    };
    let case = case(&spec, &trials, baseline, &sink).await?;
    let seats = if needs_seats { seating.for_case(panel, &case).await? } else { Vec::new() };

    let engine = Box::new(Engine {
        settings: spec.settings,
        sink,
        roster: Roster::of(&seats),
        seats,
        trials,
        case,
        templates,
        allowed_edits,
        is_attended: spec.is_attended,
        replay,
        progress: RunState { rest_of_baseline, ..RunState::default() },
    });
    handed_in.enter(&engine);
    engine.emit(Event::AttackPathChosen { path: engine.attack_path("u1") });
    Ok(Prepared::Ready { engine, snapshot })
}

/// With nothing to fix, the start page stays, even for a user who had said to begin once the tests end.
fn ask_what_to_do(spec: &DebateSpec, snapshot: &Snapshot, sink: &EventSink) {
    if sink.read(|record| record.plan.is_none()) {
        sink.emit(Event::Planned(spec.plan()));
    }
    let has_passed =
        sink.read(|record| record.baseline_trial().is_some_and(|it| it.status == Status::Passed));
    if has_passed && let Some(offer) = review::offer(snapshot) {
        sink.emit(Event::ReviewOffered(offer));
    }
}

fn snapshot(spec: &DebateSpec, debate_folder: &Path, sink: &EventSink) -> Result<Snapshot> {
    let DebateSpec { folders, history, .. } = spec;
    let get = if spec.is_fresh() { Snapshot::take } else { Snapshot::reopen };
    let folder = snapshot_folder(debate_folder);
    let mut snapshot = get(&history.repo, &folder, &[&folders.data, &folders.cache])?;
    if let Some(what) = spec.review.as_ref().filter(|_| spec.is_fresh()) {
        sink.emit(Event::ChangeEntered(review::gather(what, spec.review_terms, &mut snapshot, &folder)?));
    }
    Ok(snapshot)
}

async fn case(spec: &DebateSpec, trials: &TrialRunner, baseline: Trial, sink: &EventSink) -> Result<Case> {
    let DebateSpec { settings, complaint, test_command, .. } = spec;
    let files = &*trials.snapshot;
    let change = sink.read(|record| Some(record.review.clone()?.change));
    let mut suspects = Suspects::default();
    let mut missing = None;
    let mut notes = Vec::new();
    if settings.rounds > 0 {
        let places = change.as_ref().map(Suspects::places).unwrap_or_default();
        let words = places + complaint.as_deref().unwrap_or_default();
        let signs = Signs {
            test_command: test_command.clone(),
            words,
            recent_paths: files.recent_paths(),
            calls: trials.calls().await?,
        };
        suspects = Suspects::find(files, &trials.guard, &baseline, &signs);
        sink.emit(Event::Suspected { suspects: suspects.ranked.iter().map(Excerpt::suspect).collect() });
        missing = Missing::find(files, &trials.guard, &baseline, &suspects);
    }
    if settings.notes {
        notes = sink.or_notice(sink.read(|record| spec.history.notes().relevant_to(record)));
    }
    Ok(Case {
        files: trials.snapshot.clone(),
        root: files.root.display().to_string(),
        complaint: complaint.clone(),
        test_command: test_command.clone(),
        test_dir: spec.test_dir.clone(),
        setup: settings.setup.clone(),
        runner: trials.test_command.name(),
        baseline,
        nothing_fails: sink.read(Record::nothing_fails),
        has_given_tests: sink
            .read(|record| record.opening.as_ref().is_some_and(|it| it.terms.has_attack_files)),
        change,
        suspects,
        missing,
        notes,
    })
}

/// What the user should know of the ports that are open.
fn services_notice(settings: &Settings) -> Option<String> {
    let ports: Vec<_> = settings.services.iter().map(u16::to_string).collect();
    let (noun, them) = if ports.len() == 1 { ("port", "it") } else { ("ports", "them") };
    let turns = if settings.trials_at_once() == 1 { " Trials run one at a time." } else { "" };
    (!ports.is_empty()).then(|| {
        format!(
            "Trials, and so model-written tests, reach {noun} {} on this machine; --service none shuts {them}.{turns}",
            ports.join(", ")
        )
    })
}

fn globs(patterns: &[String]) -> Result<GlobSet> {
    let globs: Result<Vec<_>, _> =
        patterns.iter().map(|pattern| Glob::new(pattern.trim_start_matches("./"))).collect();
    globs.and_then(GlobSet::new).map_err(|error| {
        Problem::new(format!("--allow-edit: {error}"))
            .hint("give a pattern from the repo's root, such as 'tests/expected/*'")
    })
}
