//! The debate as it is now, and as it was at each earlier moment.

use std::cell::OnceCell;
use std::collections::HashMap;

use super::render::output::Output;
use crate::record::{Attack, Cell, Column, Difference, Event, Piece, Record, Row, SeatId};
use crate::report;

#[derive(Default)]
pub struct Timeline {
    pub now: Record,
    /// The events that the journal keeps.
    stored: Vec<Event>,
    pub moments: Vec<Moment>,
    /// The moment in view, and the record as it was then.
    past: Option<(usize, Record)>,
    /// What each running trial has printed.
    pub printed: HashMap<Cell, Output>,
    /// Why each seat whose request is being sent again had to wait.
    pub retries: HashMap<SeatId, String>,
    /// The default cell is worked out once for each revision, since every key on offer asks for it.
    default_cell: OnceCell<Cell>,
    /// A count that grows whenever the record in view changes by more than streamed text.
    pub revision: u64,
    /// A count that grows whenever the record in view loses something, so that caches start afresh.
    pub epoch: u64,
}

pub struct Moment {
    /// How many stored events lead up to it.
    pub events: usize,
    pub what: String,
}

impl Timeline {
    pub fn push(&mut self, event: &Event) {
        match event {
            Event::Began { .. } => {
                *self = Self { revision: self.revision, epoch: self.epoch + 1, ..Self::default() }
            }
            Event::TurnStreamed { turn, piece: Piece::Retry { reason, .. } } => {
                self.retries.insert(turn.seat, reason.clone());
                self.epoch += 1;
            }
            Event::TurnStreamed { turn, .. } | Event::TurnEnded { turn, .. } => {
                _ = self.retries.remove(&turn.seat)
            }
            Event::TrialPrinted { cell, text } => {
                return self.printed.entry(*cell).or_default().print(text);
            }
            Event::TrialBegan { cell } | Event::TrialEnded { cell, .. } => _ = self.printed.remove(cell),
            _ => {}
        }
        self.now.apply(event);
        if event.is_stored() {
            self.revise();
            self.stored.push(event.clone());
            let what = describe(event, &self.now);
            self.moments.extend(what.map(|what| Moment { events: self.stored.len(), what }));
        }
    }

    fn revise(&mut self) {
        self.revision += 1;
        self.default_cell.take();
    }

    /// The cell that says most about how things stand.
    pub fn default_cell(&self) -> Cell {
        *self.default_cell.get_or_init(|| default_cell(self.record()))
    }

    /// The record in view.
    pub fn record(&self) -> &Record {
        self.past.as_ref().map_or(&self.now, |(_, record)| record)
    }

    /// The index of the moment in view, unless that is now.
    pub fn past(&self) -> Option<usize> {
        self.past.as_ref().map(|(index, _)| *index)
    }

    pub fn position(&self) -> usize {
        self.past().unwrap_or(self.moments.len().saturating_sub(1))
    }

    /// The last moment, and any beyond it, is now.
    pub fn go_to(&mut self, index: usize) {
        self.past = (index < self.moments.len().saturating_sub(1))
            .then(|| (index, self.stored[..self.moments[index].events].iter().collect()));
        self.revise();
        self.epoch += 1;
    }

    /// How many stored events lead up to what is in view.
    pub fn events_in_view(&self) -> usize {
        self.past().map_or(self.stored.len(), |index| self.moments[index].events)
    }
}

/// The rows of the matrix, in the order in which they are shown.
pub fn matrix_rows(record: &Record) -> Vec<Row> {
    let before = record.review.iter().map(|_| Row::BeforeChange);
    before
        .chain([Row::Snapshot])
        .chain(record.candidates.iter().map(|candidate| candidate.id.into()))
        .collect()
}

/// The differences by suspicion and not by their rulings, so that a ruling moves none of them.
pub fn listed_differences(record: &Record) -> Vec<(&Attack, &Difference)> {
    let mut all = report::differences(record);
    all.sort_by_key(|(attack, _)| attack.id);
    all
}

/// Where the test of a difference fails: on the new version.
pub fn cell_of_difference(attack: &Attack) -> Cell {
    Cell::new(attack.versions().1, attack.id)
}

/// The timeline's words for `event`, or `None` if it is no moment of its own.
fn describe(event: &Event, record: &Record) -> Option<String> {
    Some(match event {
        Event::Notice { .. } | Event::Declined { .. } => return None,
        Event::Opened(_) => "the debate opens".into(),
        Event::Steered(steer) => format!("you steer: {}", steer.text),
        Event::CandidateVetoed { candidate, .. } => format!("you veto {candidate}"),
        Event::Concluded(verdict) => format!("the verdict: {}", verdict.outcome),
        Event::Accepted(accepted) => format!("you accept {}", accepted.subject()),
        Event::Undone => "you undo the accept".into(),
        _ => report::progress(event, record)?.trim().to_owned(),
    })
}

fn default_cell(record: &Record) -> Cell {
    let accepted = record.accepted.as_ref().and_then(|accepted| accepted.candidate);
    let named = accepted.or(record.verdict.as_ref().and_then(|verdict| verdict.leader));
    let on_trial = record
        .running
        .iter()
        .find_map(|cell| cell.row.candidate().filter(|_| cell.column == Column::YourTests));
    let named = named.or(on_trial).and_then(|id| record.candidate(id));
    let column_of =
        |attacks: Vec<&Attack>| attacks.first().map_or(Column::YourTests, |attack| attack.id.into());
    let Some(candidate) = named.or(record.leader()).or(record.candidates.last()) else {
        let mut raised = report::raised(record);
        raised.extend(listed_differences(record).into_iter().map(|(attack, _)| attack));
        return Cell::new(Row::Snapshot, column_of(raised));
    };
    if let Some(running) = record.running.iter().find(|cell| cell.row == Row::Candidate(candidate.id)) {
        return *running;
    }
    Cell::new(
        candidate.id,
        if record.passes(candidate) { column_of(record.felled_by(candidate)) } else { Column::YourTests },
    )
}
