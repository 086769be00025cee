//! The one way out for events: masked, into the record, the journal and the channel.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::watch;

use super::masking::EventMasker;
use super::spec::{DebateSpec, Start};
use crate::problem::{Problem, Result};
use crate::record::{Cell, Event, Record, RememberedRuling};
use crate::repo::Snapshot;
use crate::secrets::Secrets;
use crate::store::{History, Journal, Learning, LiveWriter};
use crate::workspace::{Live, LiveNews};

pub struct EventSink {
    pub secrets: Secrets,
    record: watch::Sender<Record>,
    masker: Mutex<EventMasker>,
    /// A debate without this leaves nothing on disk.
    stored: Option<DebateFolder>,
    /// This is set when the journal can no longer be written, which ends the debate.
    failure: watch::Sender<Option<Problem>>,
    listener: UnboundedSender<Event>,
}

/// A debate's place in the history.
pub struct DebateFolder {
    pub folder: PathBuf,
    journal: Journal,
    /// This is there while the journal is claimed.
    live: Mutex<Option<LiveWriter>>,
    history: History,
    learning: Learning,
}

impl DebateFolder {
    /// Creates or opens the debate's journal, and claims it. Also returns the events that the debate starts with.
    pub fn open(spec: &DebateSpec, secrets: &Secrets) -> Result<(Self, Vec<Event>)> {
        let (mut stored, past) = match &spec.start {
            Start::Afresh | Start::AfterConfirmation => Self::create(spec, &[])?,
            Start::Resume(folder) => {
                (Self::new(spec, folder.clone(), Journal::open(folder)?), Journal::events(folder)?)
            }
            Start::Branch { parent, at } => {
                let (stored, past) = Self::create(spec, shared_events(&Journal::events(parent)?, *at))?;
                Snapshot::duplicate(&snapshot_folder(parent), &snapshot_folder(&stored.folder))?;
                (stored, past)
            }
        };
        stored.journal.claim()?;
        stored.live = Mutex::new(LiveWriter::create(&stored.folder, past.len()));
        // The journal has the command masked, and a resume needs it whole.
        if secrets.mask(&spec.test_command) != spec.test_command {
            History::keep_test_command(&stored.folder, &spec.test_command)?;
        }
        Ok((stored, past))
    }

    fn create(spec: &DebateSpec, shared: &[Event]) -> Result<(Self, Vec<Event>)> {
        let (id, folder) = spec.history.begin()?;
        let journal = Journal::create(&folder)?;
        let past = [&[Event::Began { id }], shared].concat();
        for event in &past {
            journal.append(event)?;
        }
        Ok((Self::new(spec, folder, journal), past))
    }

    fn new(spec: &DebateSpec, folder: PathBuf, journal: Journal) -> Self {
        let learning = Learning::of(&spec.settings);
        Self { folder, journal, live: Mutex::default(), history: spec.history.clone(), learning }
    }
}

/// What a branch at event number `at` shares with its parent. It has an id of its own, and the whole set-up.
fn shared_events(parents: &[Event], at: usize) -> &[Event] {
    let last_of_setup = parents.iter().position(|event| matches!(event, Event::AttackPathChosen { .. }));
    let end = last_of_setup.map_or(parents.len(), |last| at.clamp(last + 1, parents.len()));
    parents.get(1..end).unwrap_or_default()
}

pub fn snapshot_folder(debate: &Path) -> PathBuf {
    debate.join("snapshot")
}

impl EventSink {
    /// `listener` is first told the events of the `past`.
    pub fn new(
        secrets: Secrets,
        stored: Option<DebateFolder>,
        past: &[Event],
        listener: UnboundedSender<Event>,
    ) -> Self {
        for event in past {
            _ = listener.send(event.clone());
        }
        Self {
            secrets,
            record: watch::Sender::new(past.iter().collect()),
            masker: Mutex::default(),
            stored,
            failure: watch::Sender::new(None),
            listener,
        }
    }

    pub fn emit(&self, event: Event) {
        let masked = self.masker.lock().unwrap_or_else(PoisonError::into_inner).mask(event, &self.secrets);
        let Some(event) = masked else { return };
        trace(&event);
        self.record.send_modify(|record| record.apply(&event));
        if let Some(stored) = &self.stored {
            self.store(stored, &event);
        }
        // With no one listening, the closed channel of commands ends the debate.
        _ = self.listener.send(event);
    }

    pub fn emit_all(&self, events: Vec<Event>) {
        for event in events {
            self.emit(event);
        }
    }

    fn store(&self, stored: &DebateFolder, event: &Event) {
        // A short event may fit where a long one did not, and a journal with a gap would resume wrongly.
        let is_whole = self.failure.borrow().is_none();
        if is_whole && let Err(problem) = stored.journal.append(event) {
            self.failure.send_replace(Some(problem));
        }
        if let Some(live) = &mut *stored.live.lock().unwrap_or_else(PoisonError::into_inner) {
            live.pass_on(event);
        }
        if matches!(event, Event::Concluded(_) | Event::Accepted(_) | Event::Undone)
            && let Err(problem) = self.read(|record| stored.history.learn(record, stored.learning))
        {
            self.notice(format!("Ratings and notes were not kept: {}", problem.cause));
        }
    }

    pub fn notice(&self, text: impl Into<String>) {
        self.emit(Event::Notice { text: text.into() });
    }

    /// Turns the failure of something that a debate can do without into a notice.
    pub fn or_notice<T: Default>(&self, found: Result<T>) -> T {
        found.unwrap_or_else(|problem| {
            self.notice(problem.to_string());
            T::default()
        })
    }

    /// What the user has ruled on differences in this repo's earlier debates.
    pub fn earlier_rulings(&self) -> Vec<RememberedRuling> {
        self.stored.as_ref().map_or_else(Vec::new, |stored| self.or_notice(stored.history.rulings().all()))
    }

    /// Passes on what the trial in `cell` prints, as it prints it.
    pub fn live(self: &Arc<Self>, cell: Cell) -> Live {
        let sink = self.clone();
        Some(Arc::new(move |news| {
            sink.emit(match news {
                LiveNews::Printed(text) => Event::TrialPrinted { cell, text },
                LiveNews::Progressed(progress) => Event::TrialProgressed { cell, progress },
            })
        }))
    }

    pub fn read<T>(&self, look: impl FnOnce(&Record) -> T) -> T {
        look(&self.record.borrow())
    }

    /// Returns once the record meets `condition`.
    pub async fn until(&self, condition: impl FnMut(&Record) -> bool) {
        _ = self.record.subscribe().wait_for(condition).await;
    }

    /// Returns only if the journal can no longer be written.
    pub async fn journal_failure(&self) -> Problem {
        let mut changes = self.failure.subscribe();
        loop {
            if let Some(problem) = changes.borrow_and_update().clone() {
                return problem;
            }
            // The sender is ours, so the channel stays open.
            _ = changes.changed().await;
        }
    }

    /// Lets another process take the debate up.
    pub fn release_journal(&self) {
        if let Some(stored) = &self.stored {
            stored.live.lock().unwrap_or_else(PoisonError::into_inner).take();
            stored.journal.release();
        }
    }

    /// Folds events into the record that the journal and the listener have already.
    pub fn replay(&self, events: &[Event]) {
        self.record.send_modify(|record| events.iter().for_each(|event| record.apply(event)));
    }

    pub fn swap_record(&self, record: Record) -> Record {
        self.record.send_replace(record)
    }
}

/// The trace has the course of a debate, and none of the words or code that the journal has.
fn trace(event: &Event) {
    match event {
        Event::TurnBegan { turn, prompt, .. } => {
            tracing::debug!(prompt_bytes = prompt.len(), "began: {}", turn.doing())
        }
        Event::TurnEnded { turn, usage, .. } => {
            tracing::debug!(tokens = usage.most_tokens(), "ended: {}", turn.doing())
        }
        Event::TrialBegan { cell } => tracing::debug!("began: {cell}"),
        Event::TrialEnded { cell, trial } => {
            tracing::debug!(millis = trial.millis, "{}: {cell}", trial.status)
        }
        Event::Checkpoint(checkpoint) => tracing::debug!("{checkpoint:?}"),
        Event::Concluded(verdict) => tracing::info!("concluded: {}", verdict.outcome),
        Event::Declined { problem } => tracing::warn!("declined: {}", problem.cause),
        _ => {}
    }
}
