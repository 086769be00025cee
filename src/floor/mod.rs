//! What a protocol may do: ask seats, hold trials, wait for the user. The rules of evidence live here, once.

mod accept;
mod admit;
mod commands;
mod debate;
mod matrix;
mod referee;
mod turn;
mod verdict;

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use accept::write_candidate;
pub use debate::{Brief, hold};
use globset::GlobSet;
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::{Semaphore, oneshot, watch};
pub use turn::Ask;

use crate::config::Settings;
use crate::context::{Case, Templates};
use crate::history::{History, Journal};
use crate::problem::Problem;
use crate::record::{AttackId, Candidate, Event, Record, Role, SeatId, TurnKey};
use crate::seat::Seat;
use crate::trial::Lab;

pub struct Floor {
    pub settings: Settings,
    log: Arc<Log>,
    seats: Vec<Seat>,
    lab: Lab,
    case: Arc<Case>,
    templates: Templates,
    history: History,
    allowed_edits: GlobSet,
    /// Whether someone is there to rule when no seat can.
    is_attended: bool,
    /// Turns wait here in order while the debate is paused.
    queue: tokio::sync::Mutex<()>,
    steps: Semaphore,
    memory: Mutex<Memory>,
}

/// What the floor keeps in mind beside the record.
#[derive(Default)]
struct Memory {
    /// Seats that it is pointless to ask again.
    out: HashSet<SeatId>,
    /// Where the replies go that `human` seats owe.
    awaited: Vec<(TurnKey, oneshot::Sender<String>)>,
    /// Disputes that have been put to the judge since they began.
    heard: HashSet<AttackId>,
}

/// The one way out for events: into the record, the journal and the channel.
struct Log {
    record: watch::Sender<Record>,
    journal: Journal,
    events: UnboundedSender<Event>,
    /// Set when the journal can no longer be written, which ends the debate.
    failure: watch::Sender<Option<Problem>>,
}

impl Log {
    fn emit(&self, event: Event) {
        self.record.send_modify(|record| record.apply(&event));
        if let Err(problem) = self.journal.append(&event) {
            self.failure.send_replace(Some(problem));
        }
        // With no one listening, the closed channel of commands ends the debate.
        _ = self.events.send(event);
    }
}

impl Floor {
    /// Reads the record as it is now.
    pub fn read<T>(&self, look: impl FnOnce(&Record) -> T) -> T {
        look(&self.log.record.borrow())
    }

    pub fn begin_round(&self, round: u32) {
        self.emit(Event::RoundBegan { round });
    }

    /// Those that can still be asked in `role`.
    pub fn seats(&self, role: Role) -> Vec<SeatId> {
        let able = self.seats.iter().map(|seat| &seat.info).filter(|seat| seat.roles.contains(&role));
        able.map(|seat| seat.id).filter(|id| !self.memory().out.contains(id)).collect()
    }

    /// Best first.
    pub fn survivors(&self) -> Vec<Candidate> {
        self.read(|record| {
            record.ranking().into_iter().filter(|each| record.survives(each)).cloned().collect()
        })
    }

    fn emit(&self, event: Event) {
        self.log.emit(event);
    }

    async fn until(&self, condition: impl FnMut(&Record) -> bool) {
        _ = self.log.record.subscribe().wait_for(condition).await;
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
