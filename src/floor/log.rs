//! The one way out for events: masked, into the record, the journal and the channel.

use std::path::{Path, PathBuf};

use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::watch;

use super::{Brief, Start};
use crate::history::{History, Journal, Learning};
use crate::problem::{Problem, Result};
use crate::record::{Event, Record};
use crate::repo::Snapshot;
use crate::secrets::Secrets;

pub struct Log {
    pub folder: PathBuf,
    pub record: watch::Sender<Record>,
    pub secrets: Secrets,
    /// Set when the journal can no longer be written, which ends the debate.
    pub failure: watch::Sender<Option<Problem>>,
    pub journal: Journal,
    events: UnboundedSender<Event>,
    history: History,
    learning: Learning,
}

impl Log {
    /// Also returns the events that the debate starts with, which the channel has been told.
    pub fn start(brief: &Brief, events: UnboundedSender<Event>) -> Result<(Self, Vec<Event>)> {
        let secrets = brief.history.secrets(&brief.test_dir)?;
        let begin = |shared: &[Event]| -> Result<_> {
            let (id, folder) = brief.history.begin()?;
            let journal = Journal::create(&folder)?;
            let past = [&[Event::Began { id }], shared].concat();
            past.iter().try_for_each(|event| journal.append(event))?;
            Ok((folder, journal, past))
        };
        let (folder, journal, past) = match &brief.start {
            Start::Afresh | Start::AfterConfirmation => begin(&[])?,
            Start::Resume(folder) => (folder.clone(), Journal::open(folder)?, Journal::events(folder)?),
            Start::Branch { parent, at } => {
                let all = Journal::events(parent)?;
                let opened = all.iter().position(|event| matches!(event, Event::AttackPathChosen { .. }));
                let end = (*at).max(opened.map_or(usize::MAX, |index| index + 1)).min(all.len());
                let (folder, journal, past) = begin(all.get(1..end).unwrap_or_default())?;
                Snapshot::duplicate(&snapshot_folder(parent), &snapshot_folder(&folder))?;
                (folder, journal, past)
            }
        };
        journal.claim()?;
        past.iter().for_each(|event| _ = events.send(event.clone()));
        let (record, failure) = (watch::Sender::new(past.iter().collect()), watch::Sender::new(None));
        let (history, learning) = (brief.history.clone(), Learning::of(&brief.settings));
        Ok((Self { folder, record, secrets, failure, journal, events, history, learning }, past))
    }

    pub fn emit(&self, mut event: Event) {
        // A patch is exact, and the words that come with one are from a reply that was masked.
        if event.is_stored() && event.patches_mut().is_empty() {
            event = self.secrets.mask_all(event);
        }
        self.record.send_modify(|record| record.apply(&event));
        // A short event may fit where a long one did not, and a journal with a gap would resume wrongly.
        let is_whole = self.failure.borrow().is_none();
        if is_whole && let Err(problem) = self.journal.append(&event) {
            self.failure.send_replace(Some(problem));
        }
        if matches!(event, Event::Concluded(_) | Event::Accepted(_) | Event::Undone)
            && let Err(problem) = self.read(|record| self.history.learn(record, self.learning))
        {
            self.emit(Event::Notice { text: format!("Ratings and notes were not kept: {}", problem.cause) });
        }
        // With no one listening, the closed channel of commands ends the debate.
        _ = self.events.send(event);
    }

    /// For what a debate can do without.
    pub fn or_notice<T: Default>(&self, found: Result<T>) -> T {
        found.unwrap_or_else(|problem| {
            self.emit(Event::Notice { text: problem.to_string() });
            T::default()
        })
    }

    pub fn read<T>(&self, look: impl FnOnce(&Record) -> T) -> T {
        look(&self.record.borrow())
    }

    pub async fn until(&self, condition: impl FnMut(&Record) -> bool) {
        _ = self.record.subscribe().wait_for(condition).await;
    }
}

pub fn snapshot_folder(debate: &Path) -> PathBuf {
    debate.join("snapshot")
}
